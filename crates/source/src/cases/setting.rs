//! What surrounds a test, and how that may differ between two versions of it.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::sync::Arc;

use super::{Code, Growth, Scope, Taken};

#[derive(Default)]
pub struct Setting {
    /// Hooks, mocks and whatever else runs without being named.
    pub context: BTreeSet<Arc<Code>>,
    /// The declarations that the test and its context name, directly or not.
    pub declarations: BTreeSet<Arc<Code>>,
    pub imports: BTreeSet<Taken>,
    /// How often the file declares each of the words that it does declare.
    declared: BTreeMap<String, usize>,
    /// The other words, such as a runner's `expect`.
    undeclared: BTreeSet<String>,
}

impl Setting {
    pub(super) fn of<'w>(scopes: &[&Scope], words: impl Iterator<Item = &'w str>) -> Self {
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
                    *setting.declared.entry(word.clone()).or_default() += 1;
                }
                if hides_outer_ones {
                    break;
                }
            }
        }
        setting.undeclared =
            seen.into_iter().filter(|it| !setting.declared.contains_key(it)).collect();
        setting
    }

    /// What the data of `later` has gained. It is `None` unless that has the same hooks and mocks, and each name of
    /// this one otherwise means the same there. It may have more names.
    pub fn growth_into(&self, later: &Self) -> Option<Growth> {
        let is_declared_again = |(name, times): (&String, &usize)| {
            self.undeclared.contains(name) || self.declared.get(name).is_some_and(|it| times > it)
        };
        if self.context.len() != later.context.len() || later.declared.iter().any(is_declared_again)
        {
            return None;
        }
        let mut growth = Growth::default();
        for old in self.context.difference(&later.context) {
            let mut come = later.context.difference(&self.context);
            if old.exports() {
                let mut gained = come.find_map(|new| old.growth_into(new))?;
                gained.keys.retain(|key| !self.names_added_in(later).any(|it| it == key));
                growth.add(gained);
            } else if !old.is_followed_by_tests() || !come.any(|new| old.is_head_of(new)) {
                return None;
            }
        }
        for old in self.declarations.difference(&later.declarations) {
            let mut come = later.declarations.difference(&self.declarations);
            growth.add(come.find_map(|new| old.growth_into(new))?);
        }
        Some(growth)
    }

    pub fn names_added_in<'l>(&'l self, later: &'l Self) -> impl Iterator<Item = &'l String> {
        later.declared.keys().filter(|name| !self.declared.contains_key(*name))
    }

    /// Whether each of `lists` serves only as a table, if at all.
    pub fn only_loops_over(&self, lists: &BTreeSet<String>) -> bool {
        lists.iter().all(|list| {
            let others = self.declarations.iter().filter(|it| it.0.first() != Some(list));
            let mut users = others.chain(&self.context).filter(|it| !it.exports());
            users.all(|it| it.only_loops_over(list, false))
        })
    }

    /// Those of a test's statements that replace a part of a source for the tests after it.
    pub(super) fn mocks_left_by(&self, statements: &[Code]) -> Vec<Arc<Code>> {
        let code = statements.iter().chain(self.context.iter().map(Arc::as_ref));
        if code.flat_map(Code::words).any(|word| word.to_lowercase().contains("restore")) {
            return Vec::new();
        }
        let own = Vec::from_iter(self.imports.iter().filter(|it| it.module.starts_with('.')));
        let mocks = statements
            .iter()
            .filter(|it| own.iter().any(|own| it.replaces_a_member_of(&own.local)));
        mocks.map(|it| Arc::new(Code(it.0.clone()))).collect()
    }
}
