//! The tests of a file, each with all the code that bears on it. Two tests that agree in this catch the same, whatever
//! their titles, their layout and the other tests around them.

mod code;
mod reader;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

pub use self::code::Code;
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

    /// Whether `later` has the same hooks and mocks, and each name of this one means the same there. It may have more.
    pub fn lives_on_in(&self, later: &Self) -> bool {
        self.context == later.context
            && self.declarations.is_subset(&later.declarations)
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
}
