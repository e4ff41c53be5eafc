//! The tests of a file, each with all the code that bears on it. Two tests that agree in this catch the same, whatever
//! their titles, their layout and the other tests around them.

mod blocks;
mod code;
mod growth;
mod reader;
mod setting;

use std::collections::BTreeSet;
use std::sync::Arc;

pub use self::code::Code;
pub use self::growth::{Growth, is_a_route};
pub(crate) use self::reader::read;
pub use self::setting::Setting;

/// This ends the head of a suite or a loop, to tell it from a statement that sets something up.
const TESTS_FOLLOW: &str = "…";

/// A name that comes from another module.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Taken {
    pub local: String,
    pub module: String,
    /// `None` is the whole module.
    pub name: Option<String>,
}

/// A test, or a statement that makes several.
pub struct Case {
    pub title: Option<String>,
    /// The titles of its suites and its own, as they are written.
    pub full_name: Code,
    /// Where `.skip` would keep it from running.
    pub skip_at: Option<u32>,
    /// It runs only where that function is called.
    pub is_in_a_function: bool,
    /// How it is declared, with its table or its options.
    pub head: Code,
    pub statements: Vec<Code>,
    pub setting: Setting,
}

#[derive(Default)]
pub struct Cases {
    /// A test that is skipped is not among them.
    pub all: Vec<Case>,
    /// How many tests and suites shut out the others.
    pub focused: usize,
    top: Scope,
}

/// The statements of a file or of a suite, apart from its tests.
#[derive(Default)]
struct Scope {
    context: Vec<Arc<Code>>,
    declarations: Vec<(Vec<String>, Arc<Code>)>,
    imports: Vec<Taken>,
}

impl Case {
    /// Whether each of `lists` serves this test only as a table, if at all.
    pub fn only_loops_over(&self, lists: &BTreeSet<String>) -> bool {
        let is_a_table = |list: &String| {
            self.head.only_loops_over(list, true)
                && self.statements.iter().all(|it| it.only_loops_over(list, false))
        };
        lists.iter().all(is_a_table) && self.setting.only_loops_over(lists)
    }
}

impl Cases {
    /// For a helper, what bears on its export `name`, or on all of its exports.
    pub fn setting_of(&self, name: Option<&str>) -> Setting {
        let declared = self.top.declarations.iter().flat_map(|it| &it.0).map(String::as_str);
        Setting::of(&[&self.top], name.into_iter().chain(declared.filter(|_| name.is_none())))
    }
}

#[cfg(test)]
mod tests {
    use super::Case;
    use crate::Source;

    /// Here a key is new to the base if it has `fresh`, in any case.
    fn is_kept_in(was: &Case, is: &Case) -> bool {
        let growth = was.setting.growth_into(&is.setting);
        let is_fresh = |key: &String| key.to_lowercase().contains("fresh");
        was.head.is_head_of(&is.head)
            && was.statements == is.statements
            && growth
                .is_some_and(|it| it.keys.iter().all(is_fresh) && was.only_loops_over(&it.lists))
    }

    #[test]
    fn only_layout_may_differ_between_two_versions_of_a_test() {
        let case_of =
            |text: &str| Source::new("a.test.js", text.to_owned()).cases().unwrap().all.remove(0);
        for (old, new, is_same) in [
            (
                "it('a', () => expect(f('x', 1)).toBe(2))",
                "test(\"b\", () => {\n expect(f(\"x\",1,)).toBe(2);\n})",
                true,
            ),
            ("it('a', () => f().then(check))", "it('a', () => { return f().then(check); })", true),
            ("it('a', () => f().then(check))", "it('a', () => { f().then(check); })", false),
            (
                "it('a', () => expect(f()).resolves.toBe(1))",
                "it('a', () => { expect(f()).resolves.toBe(1) })",
                false,
            ),
            (
                "it('a', () => expect(f()).toContain('\\', '))",
                "it('a', () => expect(f()).toContain('\\''))",
                false,
            ),
            (
                "it('a', () => expect(1))",
                "const expect = () => {};\nit('a', () => expect(1))",
                false,
            ),
        ] {
            let (was, is) = (case_of(old), case_of(new));
            let found = is_kept_in(&was, &is);
            assert_eq!(found, is_same, "{new}");
        }
    }

    #[test]
    fn a_test_in_a_loop_or_a_function_lives_on_where_others_join_it() {
        const A: &str = "it('a', () => expect(f(n)).toBe(1));";
        const B: &str = "it('b', () => expect(g(n)).toBe(1));";
        let cases_of = |text: &str| {
            Source::new("a.test.jsx", text.replace('B', B).replace('A', A)).cases().unwrap().all
        };
        for (old, new, is_kept) in [
            ("for (const n of [1, 2]) { A }", "for (const n of [1, 2]) { B A }", true),
            ("for (const n of [1, 2]) { A }", "for (const n of [1]) { A }", false),
            ("for (const n of [1, 2]) { A }", "for (const n of [1, 2]) { continue; A }", false),
            ("[1].map((n) => { A });", "[1].map((n) => { A B });", true),
            ("function run(n) { A } run(1);", "function run(n) { B A } run(1);", true),
            ("function run(n) { A } run(1);", "function run(n) { A }", false),
            ("function run(n) { A B } run(1);", "function run(n) { A } run(1);", false),
            (
                "const run = (n) => { A }; describe('x', () => { run(1) });",
                "const run = (n) => { A };",
                false,
            ),
            ("for (const n of [1]) { A }", "for (const n of [2, 1]) { A }", true),
            (
                "describe.each([[1, 2]])('x', (n) => { A });",
                "describe.each([[1, 2], [3, 4],])('x', (n) => { A });",
                true,
            ),
            (
                "describe.each([[1, 2]])('x', (n) => { A });",
                "describe.each([[1, 3, 2]])('x', (n) => { A });",
                false,
            ),
            ("for (const n of [1]) mock(n); A", "for (const n of [1, 2]) mock(n); A", false),
            ("const n = [1]; A", "const n = [1, 2]; A", false),
            ("const n = [{ a: 1 }]; A", "const n = [{ a: 1 }, { a: 2 }]; A", false),
            (
                "const r = [1]; for (const n of r) { A }",
                "const r = [1, 2]; for (const n of r) { A }",
                true,
            ),
            (
                "const r = [1]; r.forEach((n) => { A })",
                "const r = [2, 1]; r.forEach((n) => { A })",
                true,
            ),
            ("const r = [1]; r.forEach(mock); A", "const r = [1, 2]; r.forEach(mock); A", false),
            ("const r = [1]; it.each(r)('a', f)", "const r = [1, 2]; it.each(r)('a', f)", true),
            (
                "it.each([1])('a', { n: 1 }, () => f())",
                "it.each([1])('a', { n: 1, skip: 1 }, () => f())",
                false,
            ),
            (
                "for (const n of r.filter((it) => ![1].includes(it))) { A }",
                "for (const n of r.filter((it) => ![1, 2].includes(it))) { A }",
                false,
            ),
            ("const n = f({ a: { b: 1 } }); A", "const n = f({ a: { b: 1, fresh: 2 } }); A", true),
            ("const n = f({ a: { b: 1 } }); A", "const n = f({ a: { b: 1, c: 2 } }); A", false),
            ("const n = () => [{ a: 1 }]; A", "const n = () => [{ fresh: 2, a: 1 }]; A", true),
            ("const n = f([[a, 1]]); A", "const n = f([[a, 1], [freshRef, 2]]); A", true),
            (
                "const n = <i />; A",
                "const n = <FreshProvider to={1}><i /></FreshProvider>; A",
                true,
            ),
            ("const n = [a]; A", "const n = [http.get(`${host}/v1/fresh/:id`, f), a]; A", true),
            ("const n = [a]; A", "const n = [http.all(`${host}/*`, fresh), a]; A", false),
            ("const n = <i />; A", "const n = <FreshCatcher><i /></FreshCatcher>; A", false),
            ("const n = { a: 1 }; A", "const n = { a: 1, fresh: vi.spyOn(m, 'f') }; A", false),
            ("const n = { a: 1 }; A", "const n = { a: 2, fresh: 1 }; A", false),
            ("const n = { a: 1 }; A", "const n = { a: 1, ...fresh }; A", false),
            ("exports.n = 1; A", "exports.n = 1; exports.n = 2; A", false),
            (
                "import m from './m'; A",
                "import m from './m'; it('b', () => { m.f = g; }); A",
                false,
            ),
            ("import m from './m'; A", "import m from './m'; A it('b', () => { m.f = g; });", true),
            (
                "import m from './m'; A",
                "import m from './m'; it('b', () => { vi.spyOn(m, 'f'); vi.restoreAllMocks(); }); A",
                true,
            ),
            ("const n = { a: 1, b: 2 }; A", "const n = { a: 1 }; A", false),
            ("const n = tax(1); A", "const n = 6 || tax(1); A", false),
            ("const n = [tax(1)]; A", "const n = [tax(1)].fill(6); A", false),
            ("const n = () => [1]; A", "const n = () => [1, 2]; A", false),
        ] {
            let later = cases_of(new);
            let has_a_twin = |was: &Case| later.iter().any(|is| is_kept_in(was, is));
            assert_eq!(cases_of(old).iter().all(has_a_twin), is_kept, "{new}");
        }
    }
}
