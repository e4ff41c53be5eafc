//! The faults that each filter leaves out.
#![expect(clippy::unwrap_used, reason = "test helpers")]

mod support;

use std::sync::Arc;

use acm_faults::{Filter, Modules};
use acm_source::Source;

use self::support::{all_faults, edit_of};

/// Every import leads to this file.
struct Library;

impl Modules for Library {
    fn resolve(&self, _: &str, _: &str) -> Option<Arc<Source>> {
        let text = "export function note(n, why) { console.debug(why); return n; }";
        Some(Arc::new(Source::new("note.ts", text.to_owned())))
    }

    fn deleted(&self, _: &str, _: &str) -> Option<Arc<Source>> {
        None
    }

    fn is_changed(&self, _: &str) -> bool {
        false
    }
}

fn check(filter: Filter, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let source = Source::new("a.ts", format!("import {{ note }} from './note';\n{text}"));
        let faults = all_faults(&source);
        let filtered = faults.iter().filter(|it| Filter::of(it, &Library) == Some(filter));
        assert_eq!(Vec::from_iter(filtered.map(edit_of)).join(" ; "), *expected, "{text}");
    }
}

#[test]
fn settled_check() {
    check(
        Filter::SettledCheck,
        &[
            ("function f(a, b) { if (a) return; if (!a && b) go(); }", "!a → true"),
            ("function f(a, b) { if (!a || !b) return; return b ? go() : 1; }", "b → true"),
            ("function f(n) { if (n !== 3) return; if (n === 3) go(); }", "n === 3 → true"),
            ("function f(a) { if (a) return go(a ?? 7); }", "7 → 8"),
            ("function f(s: string) { if (s !== undefined) go(); }", "s !== undefined → true"),
            ("function f(s?: string) { if (s !== undefined) go(); }", ""),
            ("function f(s: string) { if (s == null) throw new Error(); }", ""),
            ("function f(a) { if (!a) return; a = go(); if (a) go(); }", ""),
            ("function f(a) { if (!a.on) return; go(); if (a.on) go(); }", ""),
            ("function f(a, b) { if (!a && !b) return; if (a) go(); }", ""),
            ("function f(a, all) { if (!a) return; all.map((a) => (a ? go() : 1)); }", ""),
            ("function f(a) { g(); if (!a) return; function g() { if (a) go(); } }", ""),
        ],
    );
}

#[test]
fn only_logged() {
    check(
        Filter::OnlyLogged,
        &[
            ("export const f = (n) => note(n, 'why');", "'why' → 'wrong'"),
            ("export const f = (n) => note(n, purge(7));", ""),
            (
                "const g = ({ n, why }) => (console.debug(why), n); export const f = () => g({ n: 1, why: 'x' });",
                "'x' → 'wrong'",
            ),
            (
                "class A { f() { return this.g('x'); } private g(why) { console.debug(why); return 1; } }",
                "'x' → 'wrong'",
            ),
            (
                "class A { f() { return this.g('x'); } g(why) { console.debug(why); return 1; } }",
                "",
            ),
        ],
    );
}
