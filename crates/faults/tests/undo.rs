//! What undoing a change gives. A case is the text before, the text after, and each fault's edit.
#![expect(clippy::unwrap_used, reason = "test helpers")]

use std::sync::Arc;

use acm_faults::{Before, Dismissals, Fault, Modules, served_alone, undone};
use acm_source::Source;

struct Project;

impl Modules for Project {
    fn resolve(&self, _: &str, module: &str) -> Option<Arc<Source>> {
        let text = match module {
            "./strict" | "./lax" | "./moved" => "export const ok = 1;",
            "./barrel" => "export * from './strict';",
            _ => return None,
        };
        Some(Arc::new(Source::new(&format!("{}.ts", &module[2..]), text.to_owned())))
    }

    fn deleted(&self, _: &str, _: &str) -> Option<Arc<Source>> {
        None
    }

    fn is_changed(&self, path: &str) -> bool {
        path == "moved.ts"
    }
}

/// A `|` in a text is a line break.
fn with_faults<T>(files: &[(&str, &str)], read: impl Fn(&Fault) -> T) -> Vec<T> {
    let source = |at: usize, text: &str| {
        Arc::new(Source::new(&format!("{at}.tsx"), text.replace(" | ", "\n")))
    };
    let versions: Vec<_> = files
        .iter()
        .enumerate()
        .map(|(at, (old, new))| (source(at, old), source(at, new)))
        .collect();
    let removed: Vec<u32> = (1..100).collect();
    let changed: Vec<Before> = versions
        .iter()
        .map(|(old, now)| Before { now, source: old, path: &now.path, removed: &removed })
        .collect();
    undone(&changed, &Project)
        .into_iter()
        .flat_map(Option::unwrap)
        .map(|fault| read(&fault))
        .collect()
}

fn in_function(body: &str) -> String {
    format!("export function f(a, b) {{ | {body} | }}")
}

fn edits(before: &str, after: &str) -> String {
    let edit = |fault: &Fault| {
        let edit = fault.describe().unwrap().edit;
        assert!(fault.obstacle().is_some() || served_alone(fault, 0).is_some());
        if fault.is_joint() {
            return "together".to_owned();
        }
        format!("{} → {}", edit.original, edit.replacement).trim().to_owned()
    };
    with_faults(&[(before, after)], edit).join(" ; ")
}

/// The whole file with its first fault on, where that is no switch.
fn undone_text(before: &str, after: &str) -> String {
    let text = |fault: &Fault| served_alone(fault, 0).unwrap().0.remove(0).1;
    with_faults(&[(before, after)], text).remove(0)
}

#[test]
fn a_hunk_is_undone_and_says_which_input_shows_it() {
    let cases = [
        ("return a >= 18;", "return a > 18;", "`a` is exactly `18`"),
        ("return a > 10;", "return a > 20;", "`a` lies between `10` and `20`"),
        ("return a == b;", "return a === b;", "`a` equals `b` only loosely"),
        ("return a;", "return a || b;", "`b` holds and `a` does not"),
        ("return a || 5;", "return a ?? 5;", "`a` is `0`, `''` or `false`"),
        ("return a.b;", "return a?.b;", "`a` is undefined"),
        ("return /x/.test(a);", "return /x/i.test(a);", "the text has letters of the other case"),
        (
            "return parseInt(a);",
            "return parseInt(a, 10);",
            "the argument `10` changes what `parseInt` does",
        ),
        ("return a;", "return escape(a);", "`escape` changes `a`"),
        ("return [a];", "return b ? [] : [a];", "`b` holds"),
        ("if (a < 0) { | throw b; | } | return a;", "return a;", "`a < 0` holds"),
        ("return a;", "if (!b) return 0; | return a;", "`!b` holds"),
        (
            "if (a) return 0; | return 1;",
            "if (a && b) { | return 0; | } | return 1;",
            "`a` holds and `b` does not",
        ),
        ("b(); | return a;", "if (a) { |   b(); | } | return a;", "`a` does not hold"),
        ("if (a) b(); | return a;", "b(); | return a;", "`a` does not hold"),
        ("b(); | return a;", "return a;", "`b();` would make a difference"),
        ("return a + b;", "return a * b;", "`a * b` and `a + b` differ"),
    ];
    for (before, after, case) in cases {
        let read = |fault: &Fault| (fault.hint().unwrap(), fault.can_switch());
        let found = with_faults(&[(&in_function(before), &in_function(after))], read);
        let [(hint, can_switch)] = &found[..] else { panic!("{after}: {found:?}") };
        assert!(
            hint.starts_with(&format!("Add a case in which {case}, and")) && *can_switch,
            "{after}: {found:?}"
        );
    }
}

#[test]
fn what_changes_nothing_has_no_fault() {
    let bodies = [
        ("return g(a, 'x');", "// Why. | return g( | a, | \"x\", | )"),
        ("let c = a; | return c;", "const c: number = a as number; | return c!;"),
        ("const x = a * 3; | return { x };", "const tripled = a * 3; | return { x: tripled };"),
        ("const { id: x } = a; | return x;", "const { id } = a; | return id;"),
        ("return a.map((x) => x.id);", "return a.map((row) => row.id);"),
        ("if (a) b();", "if (a) { | console.warn(a); | b(); | }"),
        ("throw new Error('No a');", "throw new Error(`There is no ${a}`);"),
        ("return <p className=\"x\">Hi</p>;", "return <p className=\"y\" style={b}>Hi</p>;"),
        ("function g() {} | a(); | return g;", "a(); | function g() {} | return g;"),
    ];
    for (before, after) in bodies {
        assert_eq!(edits(&in_function(before), &in_function(after)), "", "{after}");
    }
    let files = [
        (
            "function a() {} | function b() { a(); }",
            "function b() { a(); } | export function a() {}",
        ),
        (
            "const a = () => 1; | export const b = () => a();",
            "const one = () => 1; | export const b = () => one();",
        ),
        ("export const a = 1;", "export const a = 1; | export function b() { return 2; }"),
        ("class A { | b() {} | }", "class A { | private b() {} | c() { d(); } | }"),
        ("import { ok } from './barrel'; | ok();", "import { ok } from './strict'; | ok();"),
        ("import { ok } from './gone'; | ok();", "import { ok } from './moved'; | ok();"),
        (
            "import { ok } from './lax'; | ok();",
            "import { ok as fine } from './lax'; | import './a.css'; | fine();",
        ),
        ("import fs from 'fs'; | fs.a();", "import fs from 'node:fs'; | fs.a();"),
    ];
    for (before, after) in files {
        assert_eq!(edits(before, after), "", "{after}");
    }
}

#[test]
fn a_constant_an_import_and_a_statement_at_the_top_are_undone() {
    let cases = [
        ("exports.MOST = 10;", "exports.MOST = 20;", "exports.MOST = 20 → exports.MOST = 10"),
        ("enum A { | B = 1, | }", "enum A { | B = 2, | }", "B = 2, → B = 1,"),
        (
            "import { ok } from './strict'; | ok();",
            "import { ok } from './lax'; | ok();",
            "import { ok } from './lax'; → import { ok } from './strict';",
        ),
        (
            "const ok = require('./strict'); | ok();",
            "const ok = require('./lax'); | ok();",
            "const ok = require('./lax'); → const ok = require('./strict');",
        ),
        (
            "export { ok } from './strict';",
            "export { ok } from './lax';",
            "export { ok } from './lax'; → export { ok as ok } from './strict';",
        ),
        (
            "function ok() {} | ok();",
            "import { ok } from './lax'; | ok();",
            "import { ok } from './lax'; → function ok() {}",
        ),
        (
            "import { a, b } from 'x'; | a(b);",
            "import { a, b } from 'y'; | a(b);",
            "import { a, b } from 'y'; → import { a } from 'x'; import { b } from 'x';",
        ),
        ("a();", "import './lax'; | a();", "import './lax'; →"),
        ("export { ok } from './strict'; | a();", "a();", "→ export { ok as ok } from './strict';"),
        ("export * from './strict'; | a();", "a();", "→ export * from './strict';"),
        ("export { ok } from './strict';", "export * from './strict';", ""),
        ("export { ok } from './deleted'; | a();", "a();", ""),
        ("app.use(auth); | app.get(a);", "app.get(a);", "→ app.use(auth);"),
    ];
    for (before, after, expected) in cases {
        assert_eq!(edits(before, after), expected);
    }
}

#[test]
fn hunks_are_undone_alone_where_they_can_be_and_then_together() {
    let cases = [
        ("a(1); | b(); | a(2);", "a(3); | b(); | a(4);", "a(3) → a(1) ; a(4) → a(2) ; together"),
        ("a(1); |  | a(2);", "a(3); |  | a(4);", "a(3) → a(1) ; a(4) → a(2) ; together"),
        // The rename is no part of the hunk.
        (
            "const x = a; | b(x); | return x + 1;",
            "const y = a; | b(y); | return y + 2;",
            "y + 2 → y + 1",
        ),
        (
            "return { | 'a-1': 1, | };",
            "return { | // Why. | 'a-2': 1, | };",
            "'a-2': 1, → 'a-1': 1,",
        ),
        // A declaration goes with its use.
        (
            "const { c, d } = a; | b(); | return c + d;",
            "const { c } = a; | b(); | return c;",
            "c → c + d",
        ),
        (
            "const { c } = a; | b(); | return c;",
            "const { c, d } = a; | b(); | return c + d;",
            "c + d → c",
        ),
        ("b(); | return a;", "const c = a(); | b(); | return c;", "c → a ; together"),
        ("const c = a(); | b(); | return c;", "b(); | return a;", "a → c"),
        ("a(); | b(); | b(1);", "b(); | b(1); | a();", "a(); → a(); in its old place"),
    ];
    for (before, after, expected) in cases {
        assert_eq!(edits(&in_function(before), &in_function(after)), expected, "{after}");
    }
    let taking = |parameters: &str, value: &str| {
        format!("function f({parameters}) {{ | g(); | return {value}; | }}")
    };
    assert_eq!(edits(&taking("{ a }", "a"), &taking("{ b, a }, c?: C", "c")), "c → a");
    assert_eq!(
        edits(&taking("a", "a"), &taking("b, a", "a")),
        "function f(b, a) { → function f(a) {"
    );
    let file = |n: u8| format!("export const a = () => {n};");
    let joints =
        with_faults(&[(&file(1), &file(2)), (&file(3), &file(4))], |fault| fault.spans_files());
    assert_eq!(joints, [false, true, false]);
}

#[test]
fn a_statement_that_moved_asks_for_a_case_about_order() {
    let files = [(&*in_function("a(); | b(); | b(1);"), &*in_function("b(); | b(1); | a();"))];
    let hints = with_faults(&files, |fault| fault.hint().unwrap());
    assert!(hints[0].contains("in which it matters when `a();` runs"), "{hints:?}");
}

#[test]
fn a_brief_gets_the_base_code_only_where_the_description_cuts_it() {
    let long = format!("b({});", "a, ".repeat(80) + "a");
    for (removed, expected) in [("b(a);", None), (long.as_str(), Some(long.clone()))] {
        let files =
            [(&*in_function(&format!("{removed} | return a;")), &*in_function("return a;"))];
        let base_code = with_faults(&files, |fault| fault.long_base_code().map(str::to_owned));
        assert_eq!(base_code, [expected]);
    }
}

#[test]
fn what_the_old_code_needs_comes_back() {
    let text = undone_text(
        "import { ok } from './lax'; | const K = 2; | const g = () => ok * K; | export const f = () => g();",
        "export const f = () => 1;",
    );
    let places = ["import { ok } from './lax'", "const K = 2", "const g =", "f = () => g()"]
        .map(|part| text.find(part).unwrap());
    assert!(places[1..].is_sorted(), "{text}");

    let text = undone_text(
        "class A { | f() { return this.g(); } | g() { return 1; } | }",
        "class A { | f() { return 2; } | }",
    );
    assert!(text.contains("g() { return 1; }") && text.contains("this.g()"), "{text}");
}

#[test]
fn code_that_needs_what_is_gone_is_known_not_to_load() {
    let cases = [
        (
            "import { ok } from './gone'; | export const f = () => ok();",
            "export const f = () => 1;",
        ),
        ("import { ok } from './gone'; | ok();", "import { ok } from './lax'; | ok();"),
        (
            "import { absent } from './lax'; | export const f = () => absent();",
            "export const f = () => 1;",
        ),
    ];
    for files in cases {
        let obstacles =
            with_faults(&[files], |fault| fault.obstacle().map(|it| it.ends_with("is gone")));
        assert_eq!(obstacles, [Some(true)], "{files:?}");
    }
}

#[test]
fn a_comment_above_a_hunk_dismisses_it_and_leaves_its_id_alone() {
    let cases = [
        ("b(); | return a;", "b(); | NOTE | return -a;"),
        ("b(); | c(); | return a;", "b(); | NOTE | return a;"),
    ];
    for (before, after) in cases {
        let read = |note: &str| {
            let files = [(&*in_function(before), &*in_function(&after.replace("NOTE", note)))];
            with_faults(&files, |fault| {
                (fault.id(), Dismissals::of(fault.source, [].into_iter()).reason(fault).is_some())
            })
        };
        let (id, _) = read("").remove(0);
        for note in ["// dismiss-fault change-undone: the same", "// Stryker disable next-line all"]
        {
            assert_eq!(read(note), [(id.clone(), true)], "{after}");
        }
    }
}

#[test]
fn a_large_file_gets_the_faults_that_its_parts_would_get_alone() {
    let parts = [
        ("function f(a) { | return a > 1; | }", "function f(a) { | return a >= 1; | }"),
        ("const f = async (a) => { | await a(); | };", "const f = async (a) => { | a(); | };"),
        (
            "class C { | async m(a) { | return await a(1); | } | }",
            "class C { | async m(a) { | return await a(2); | } | }",
        ),
        ("export const k = 1;", "export const k = 2;"),
        (
            "const o = { | m(a) { | a(); | return 1; | }, | };",
            "const o = { | m(a) { | return 1; | }, | };",
        ),
        // The old code needs a declaration that is gone, or a variable that is now a constant.
        ("const g = 1; | function f() { | return g; | }", "function f() { | return 2; | }"),
        (
            "let v = 1; | function f() { | return (v += 1); | }",
            "const v = 1; | function f() { | return v; | }",
        ),
        ("function f(a) { | return a('x'); | }", "function f(a) { | return a(\"x\"); | }"),
    ];
    let padding = format!(" | /* {} */", "x".repeat(300_000));
    let describe = |fault: &Fault| {
        let served = served_alone(fault, 0).map(|it| it.0[0].1.replace(&padding[3..], ""));
        (fault.id(), fault.describe().unwrap().description, served.map(|it| it.trim().to_owned()))
    };
    for (before, after) in parts {
        let faults = |end: &str| {
            let [before, after] = [before, after].map(|text| text.to_owned() + end);
            with_faults(&[(&before, &after)], describe)
        };
        assert_eq!(faults(&padding), faults(""), "{after}");
    }
}
