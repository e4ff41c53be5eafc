//! The layer, the rank and the place of work items, in scans of small projects on disk.

use std::path::{Path, PathBuf};

use acm_base::process::Scratch;
use acm_base::{Boundary, Cancel, Result, Warning};
use acm_changes::Include;
use acm_survey::{Inquiry, Mode, ScopeArguments, Survey, Using, Workspace};

use crate::{Action, ListedItem, Planner};

/// Each file is a path and a text.
type Files<'a> = &'a [(&'a str, &'a str)];

const LOGIC: &str = "export function fee(n) {\n  return n * 2;\n}\n";
const MARKUP: &str = "export const Cart = () => <p>Empty</p>;";
const ROUTER: &str = "import express from 'express';\nexport const make = () => express.Router();";
const TEST: &str = "it('works', () => {});";

struct Request {
    folder: Scratch,
    cancel: Cancel,
}

impl Inquiry for Request {
    fn cancel(&self) -> &Cancel {
        &self.cancel
    }

    fn warn(&self, _: impl IntoIterator<Item = Warning>) {}

    fn cwd(&self, _: Option<&str>) -> Result<PathBuf> {
        Ok(self.folder.path().to_owned())
    }

    fn boundary(&self) -> Boundary {
        Boundary::default()
    }

    fn confine(&self, _: &str, _: &Path) -> Result<()> {
        Ok(())
    }
}

/// Plans as for a branch that adds all of `files`, or with `is_scan` as for a scan of them.
fn plan(files: Files, is_scan: bool) -> Vec<ListedItem> {
    let request = Request { folder: Scratch::new().unwrap(), cancel: Cancel::default() };
    request.folder.write("package.json", "{}").unwrap();
    for (path, text) in files {
        let file = request.folder.path().join(path);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }
    let scope =
        ScopeArguments { cwd: None, base: None, mode: Some(Mode::Workspace), workspace: None };
    let survey = Survey::run(&request, &scope, Using::Found, Include::EVERYTHING).unwrap();
    let planner =
        Planner::new(Workspace { is_scan, ..Workspace::of(&survey, &request.cancel, &|_| true) });
    let choices = planner.plan(&survey.subjects).choices;
    choices.iter().map(|choice| planner.listed_item(choice)).collect()
}

#[test]
fn a_file_gets_the_cheapest_layer_that_runs_it() {
    let playwright = ("playwright.config.ts", "export default {};");
    let cases: [(Files, &[&str]); 9] = [
        (&[("src/fee.ts", LOGIC)], &["unit"]),
        (&[("src/feeService.ts", LOGIC)], &["unit"]),
        (&[("src/router.ts", ROUTER)], &["integration"]),
        (&[("src/Cart.tsx", MARKUP), playwright], &["component"]),
        (&[("src/CartPage.tsx", MARKUP)], &["component"]),
        (&[("src/CartPage.tsx", MARKUP), playwright], &["component", "ui"]),
        (&[("src/rates.ts", "export const RATE = 2;")], &[]),
        (&[("src/fee.ts", "export type Fee = number;")], &[]),
        (&[("src/fee.ts", LOGIC), ("src/fee.test.ts", TEST)], &[]),
    ];
    for (files, layers) in cases {
        let planned: Vec<String> =
            plan(files, true).into_iter().map(|item| item.layer_id).collect();
        assert_eq!(planned, layers, "{files:?}");
    }
}

#[test]
fn the_file_with_more_at_risk_comes_first() {
    let body = |code: &str| format!("export function fee(n) {{\n  {code}\n}}\n");
    let branch = body("if (n > 1) return 0;\n  return n;");
    let cases = [
        (body("n = n + 1;\n  return n;"), branch.clone()),
        (branch.clone(), body("if (n > 1) throw new Error('large');\n  return n;")),
        (branch, body("if (n.isAllowed) return 0;\n  return n;")),
        (LOGIC.to_owned(), body(&"n = n + 1;\n".repeat(8))),
    ];
    for (lesser, greater) in cases {
        // Of equal files `a` would come first, so `b` must win by its risk.
        let items = plan(&[("src/a.ts", &lesser), ("src/b.ts", &greater)], false);
        let order: Vec<&str> = items.iter().map(|item| item.source_file.as_str()).collect();
        assert_eq!(order, ["src/b.ts", "src/a.ts"], "{greater}");
    }
}

#[test]
fn a_test_goes_where_the_script_runs_it() {
    let script = |test: &str| format!(r#"{{ "scripts": {{ "test": "{test}" }} }}"#);
    let cases = [
        ("node --test src/*.test.js", "src/tax.test.js", "src/fee.test.js"),
        ("node --test src/*.test.js", "src/cart/fee.test.js", "src/fee.test.js"),
        ("mocha", "test/tax.spec.js", "test/fee.spec.js"),
    ];
    for (command, test, output) in cases {
        let manifest = script(command);
        let items =
            plan(&[("package.json", &manifest), ("src/cart/fee.js", LOGIC), (test, TEST)], false);
        assert_eq!(items[0].output_path, output, "{command} with {test}");
    }
}

#[test]
fn a_source_joins_the_spec_of_its_module_unless_its_siblings_have_their_own() {
    let loads = |module: &str| format!("import {{ fee }} from '{module}';\n{TEST}");
    let barrel = "export * from './fee';\nexport * from './tax';";
    let cases: [(&[(&str, &str)], &str); 5] = [
        (&[("src/cart/index.test.ts", ".")], "src/cart/index.test.ts"),
        (&[("test/cart.test.ts", "../src/cart")], "test/cart.test.ts"),
        (&[("test/fee.test.ts", "../src/cart")], "test/fee.test.ts"),
        (
            &[("src/cart/index.test.ts", "."), ("src/cart/tax.test.ts", "./tax")],
            "src/cart/fee.test.ts",
        ),
        (&[("src/user/index.test.ts", "../cart")], "src/cart/fee.test.ts"),
    ];
    for (tests, output) in cases {
        let texts = Vec::from_iter(tests.iter().map(|&(test, module)| (test, loads(module))));
        let mut files = vec![
            ("src/cart/fee.ts", LOGIC),
            ("src/cart/tax.ts", LOGIC),
            ("src/cart/index.ts", barrel),
        ];
        files.extend(texts.iter().map(|(test, text)| (*test, text.as_str())));
        let items = plan(&files, false);
        let item = items.iter().find(|it| it.source_file == "src/cart/fee.ts").unwrap();
        assert_eq!(item.output_path, output, "{tests:?}");
    }
}

#[test]
fn a_test_goes_where_its_neighbours_are() {
    let cases: [(&[&str], Action, &str); 8] = [
        (&[], Action::Create, "src/fee.test.ts"),
        (&["src/tax.spec.ts"], Action::Create, "src/fee.spec.ts"),
        (&["src/tax.spec.ts", "src/sum.test.ts"], Action::Create, "src/fee.test.ts"),
        (&["src/__tests__/tax.test.ts"], Action::Create, "src/__tests__/fee.test.ts"),
        (&["src/__tests__/tax.test.ts", "src/sum.test.ts"], Action::Create, "src/fee.test.ts"),
        (&["test/tax.test.ts"], Action::Create, "test/fee.test.ts"),
        (&["src/fee.spec.ts"], Action::Extend, "src/fee.spec.ts"),
        (
            &["src/__tests__/fee.test.ts", "src/tax.test.ts"],
            Action::Extend,
            "src/__tests__/fee.test.ts",
        ),
    ];
    for (tests, action, output) in cases {
        let mut files = vec![("src/fee.ts", LOGIC)];
        files.extend(tests.iter().map(|&test| (test, TEST)));
        let item = &plan(&files, false)[0];
        assert_eq!((item.action, item.output_path.as_str()), (action, output), "{tests:?}");
    }
}
