//! The tests of a file, each with all the code that bears on it. Two tests that agree in this catch the same, whatever
//! their titles, their layout and the other tests around them.

mod blocks;
mod code;
mod growth;
mod reader;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

pub use self::code::Code;

/// This ends the head of a suite or a loop, to tell it from a statement that sets something up.
const TESTS_FOLLOW: &str = "…";
pub(crate) use self::reader::read;

/// A name that comes from another module.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Taken {
    pub local: String,
    pub module: String,
    /// `None` is the whole module.
    pub name: Option<String>,
}

/// What surrounds a test.
#[derive(Default)]
pub struct Setting {
    /// Hooks, mocks and whatever else runs without being named.
    pub context: BTreeSet<Arc<Code>>,
    /// The declarations that the test and its context name, directly or not.
    pub declarations: BTreeSet<Arc<Code>>,
    pub imports: BTreeSet<Taken>,
    /// The words that the file declares, and those that it does not, such as a runner's `expect`.
    declared: BTreeSet<String>,
    undeclared: BTreeSet<String>,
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

impl Setting {
    fn of<'w>(scopes: &[&Scope], words: impl Iterator<Item = &'w str>) -> Self {
        let context = scopes.iter().flat_map(|scope| &scope.context).cloned().collect();
        let mut setting = Self { context, ..Self::default() };
        let mut waiting: Vec<String> = words.map(str::to_owned).collect();
        waiting.extend(setting.context.iter().flat_map(|it| it.words()).map(str::to_owned));
        // An import without a name is for what it does as it loads.
        waiting.push(String::new());
        let mut seen = HashSet::new();
        while let Some(word) = waiting.pop() {
            if !seen.insert(word.clone()) {
                continue;
            }
            for scope in scopes.iter().rev() {
                setting.imports.extend(scope.imports.iter().filter(|it| it.local == word).cloned());
                let mut own =
                    scope.declarations.iter().filter(|it| it.0.contains(&word)).peekable();
                let hides_outer_ones = own.peek().is_some();
                for (_, code) in own {
                    waiting.extend(code.words().map(str::to_owned));
                    setting.declarations.insert(Arc::clone(code));
                }
                if hides_outer_ones {
                    setting.declared.insert(word.clone());
                    break;
                }
            }
        }
        setting.undeclared = seen.into_iter().filter(|it| !setting.declared.contains(it)).collect();
        setting
    }

    /// Whether `later` has the same hooks and mocks, and each name of this one means the same there. It may have more,
    /// and its data may have more members.
    pub fn lives_on_in(&self, later: &Self) -> bool {
        let has_grown =
            |old: &Arc<Code>| later.declarations.iter().any(|new| old.is_data_that_grows_into(new));
        let (mut gone, come) = (
            self.context.difference(&later.context),
            Vec::from_iter(later.context.difference(&self.context)),
        );
        self.context.len() == later.context.len()
            && gone.all(|old| {
                old.0.last().is_some_and(|it| it == TESTS_FOLLOW)
                    && come.iter().any(|new| old.is_head_of(new))
            })
            && self.declarations.difference(&later.declarations).all(has_grown)
            && self.undeclared.is_disjoint(&later.declared)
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
    use crate::Source;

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
            let found = was.statements == is.statements && was.setting.lives_on_in(&is.setting);
            assert_eq!(found, is_same, "{new}");
        }
    }

    #[test]
    fn a_test_in_a_loop_or_a_function_lives_on_where_others_join_it() {
        const A: &str = "it('a', () => expect(f(n)).toBe(1));";
        const B: &str = "it('b', () => expect(g(n)).toBe(1));";
        let cases_of = |text: &str| {
            Source::new("a.test.js", text.replace('B', B).replace('A', A)).cases().unwrap().all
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
            ("const n = [{ a: 1 }]; A", "const n = [{ a: 1 }, { a: 2 }]; A", true),
            ("const n = f({ a: { b: 1 } }); A", "const n = f({ a: { b: 1, c: 2 } }); A", true),
            ("const n = { a: 1 }; A", "const n = { a: 2, b: 1 }; A", false),
            ("const n = { a: 1 }; A", "const n = { a: 1, ...m }; A", false),
            ("const n = { a: 1 }; A", "const n = { a: 1, b: [2] }; A", true),
            ("const n = { a: 1, b: 2 }; A", "const n = { a: 1 }; A", false),
            ("const n = tax(1); A", "const n = 6 || tax(1); A", false),
            ("const n = [tax(1)]; A", "const n = [tax(1)].fill(6); A", false),
            ("const n = () => [1]; A", "const n = () => [1, 2]; A", false),
        ] {
            let later = cases_of(new);
            let has_a_twin = |was: &super::Case| {
                later.iter().any(|is| {
                    was.statements == is.statements && was.setting.lives_on_in(&is.setting)
                })
            };
            assert_eq!(cases_of(old).iter().all(has_a_twin), is_kept, "{new}");
        }
    }
}
