//! The kind of a file and why it is left out, in small projects on disk.

use std::sync::LazyLock;

use acm_base::process::Scratch;
use acm_base::{Boundary, Cancel};
use acm_forest::{Config, FileKind, repository_at};
use acm_source::{Cache, Store};

use super::Judge;
use crate::{Cause, Project};

static CACHE: LazyLock<Cache> = LazyLock::new(Cache::default);

const LOGIC: &str = "export function fee(n) { return n > 1 ? n * 2 : 0; }";
const MARKUP: &str = "export const Cart = () => <p>Empty</p>;";

/// Judges the first of `files`, each of which is a path and a text.
fn judge_first(files: &[(&str, &str)]) -> (FileKind, Option<Cause>) {
    let folder = Scratch::new().unwrap();
    let root = folder.path();
    for (path, text) in [("package.json", "{}")].iter().chain(files) {
        std::fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
        folder.write(path, text).unwrap();
    }
    let config = Config::load(root, &Boundary::default()).unwrap();
    let project = Project {
        repo: repository_at(root, &config),
        store: Store::new(root, Boundary::default(), &CACHE),
        config: config.into(),
        cwd: String::new(),
        scope: String::new(),
        packages: Vec::new(),
    };
    let (path, cancel) = (files[0].0, Cancel::default());
    let (kind, skip) = Judge::new(&project, &cancel).judge(path, &project.repo.package_of(path));
    (kind, skip.map(|skip| skip.cause))
}

#[test]
fn the_code_decides_the_kind_and_the_path_helps() {
    let router = "import express from 'express';\nexport const make = () => express.Router();";
    for (path, text, kind) in [
        ("src/fee.ts", LOGIC, FileKind::UnitLogic),
        ("src/fee.ts", "export const RATE = 2;", FileKind::Constants),
        ("src/fee.ts", "export type Fee = number;", FileKind::Types),
        ("src/fee.ts", "export function fee( {", FileKind::UnitLogic),
        ("src/feeService.ts", LOGIC, FileKind::BackendService),
        ("src/api/fee.ts", LOGIC, FileKind::FrontendApi),
        ("src/fee.ts", "export const load = () => fetch('/fee');", FileKind::FrontendApi),
        ("src/fee.ts", "export function useFee() { return useState(0); }", FileKind::FrontendHook),
        ("src/router.ts", router, FileKind::BackendRouter),
        ("src/fee.ts", "api.get('/fee', (req, res) => res.end());", FileKind::BackendRouter),
        ("src/fee.ts", "cache.get('fee', (error, found) => use(found));", FileKind::UnitLogic),
        ("pages/api/fee.ts", LOGIC, FileKind::BackendRouter),
        ("src/Cart.tsx", MARKUP, FileKind::ReactComponent),
        ("src/PageSize.tsx", MARKUP, FileKind::ReactComponent),
        ("src/CartPage.tsx", MARKUP, FileKind::ReactPage),
        ("src/pages/Cart.tsx", MARKUP, FileKind::ReactPage),
        ("src/Cart.vue", "<template><p /></template>", FileKind::Component),
        ("src/fee.test.ts", LOGIC, FileKind::UnitTest),
        ("src/fee/test.ts", "it('doubles', () => {});", FileKind::UnitTest),
        ("feeSpec.js", "it('doubles', () => {});", FileKind::UnitTest),
        ("src/ab-test.ts", "export const is = (id) => /a/.test('a' + id);", FileKind::UnitLogic),
        ("src/fee.test-d.ts", LOGIC, FileKind::UnitTest),
        ("e2e/cart.spec.ts", LOGIC, FileKind::E2eTest),
        ("docs/sample.ts", LOGIC, FileKind::Docs),
        ("src/docs/viewer.ts", LOGIC, FileKind::UnitLogic),
        ("vite.config.ts", LOGIC, FileKind::Config),
        ("metadata/shop.yaml", "a: 1", FileKind::OverlayMetadata),
        ("charts/values.yaml", "a: 1", FileKind::Platform),
        (".ci/start.sh", "helm upgrade shop", FileKind::Platform),
        (".ci/start.sh", "npm test", FileKind::Other),
        (".ci/notes.txt", "helm upgrade shop", FileKind::Other),
    ] {
        assert_eq!(judge_first(&[(path, text)]).0, kind, "{path}: {text}");
    }
}

#[test]
fn a_file_is_left_out_only_for_a_cause() {
    for (path, text, cause) in [
        ("src/fee.ts", LOGIC, None),
        ("src/fee.test.ts", LOGIC, Some(Cause::Test)),
        ("README.md", "# Shop", Some(Cause::NotCode)),
        ("vite.config.ts", LOGIC, Some(Cause::ToolConfig)),
        ("auth.config.ts", LOGIC, None),
        ("scripts/release.js", LOGIC, Some(Cause::Tooling)),
        ("src/Cart.stories.tsx", MARKUP, Some(Cause::Story)),
        ("dist/fee.js", LOGIC, Some(Cause::Built)),
        ("src/fee.ts", "// @generated\nexport const fee = () => 1;", Some(Cause::GeneratorMarker)),
        ("src/generated/fee.ts", LOGIC, None),
        ("server/routes/test/start.js", LOGIC, None),
        ("server/routes/test/start.js", "it('starts', () => {});", Some(Cause::Test)),
    ] {
        assert_eq!(judge_first(&[(path, text)]).1, cause, "{path}: {text}");
    }
}

#[test]
fn another_file_can_overrule_what_a_path_suggests() {
    let importer = "import { fee } from '../scripts/fee.js';\nexport const total = () => fee(2);";
    let sets_up = r#"{ "jest": { "setupFiles": ["./src/setup.js"] } }"#;
    let generates = r#"{ "scripts": { "generate": "make-client --out src/generated" } }"#;
    for (path, other, cause) in [
        ("scripts/fee.js", ("src/total.js", importer), None),
        (
            "scripts/fee.js",
            ("src/load.js", "export const load = (n) => import('../scripts/' + n);"),
            None,
        ),
        (
            "scripts/fee.js",
            ("load.js", "export const load = (n) => import('./' + n);"),
            Some(Cause::Tooling),
        ),
        ("scripts/fee.js", ("src/total.test.js", importer), Some(Cause::Tooling)),
        ("scripts/fee.js", ("package.json", r#"{ "bin": "scripts/fee.js" }"#), None),
        ("src/setup.js", ("package.json", sets_up), Some(Cause::Test)),
        ("src/setupShop.js", ("package.json", sets_up), None),
        ("src/generated/fee.js", ("package.json", generates), Some(Cause::GeneratorOutput)),
        (
            "src/fee.js",
            (".gitattributes", "src/fee.js linguist-generated"),
            Some(Cause::GeneratedByAttribute),
        ),
        (
            "src/fee.js",
            (".automation-coverage.yaml", "coverage: { ignore: ['src/fee.js'] }"),
            Some(Cause::IgnoredByConfig),
        ),
    ] {
        assert_eq!(judge_first(&[(path, LOGIC), other]).1, cause, "{path} beside {other:?}");
    }
}

#[test]
fn an_alias_does_not_hide_that_product_code_imports_a_file() {
    let importer = ("src/total.js", "import { fee } from '#money';\nexport const total = fee(2);");
    let by_manifest = r##"{ "imports": { "#money": "./scripts/fee.js" } }"##;
    let by_tsconfig = r##"{ "compilerOptions": { "paths": { "#money": ["./scripts"] } } }"##;
    for (path, config, cause) in [
        ("scripts/fee.js", ("package.json", by_manifest), None),
        ("scripts/index.js", ("tsconfig.json", by_tsconfig), None),
        ("scripts/release.js", ("package.json", by_manifest), Some(Cause::Tooling)),
    ] {
        assert_eq!(judge_first(&[(path, LOGIC), importer, config]).1, cause, "{path}");
    }
}
