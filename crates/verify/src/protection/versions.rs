//! Whether the branch's version of a test would catch on the base's code all that the base's version did.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use acm_base::{Memo, Result, paths};
use acm_inventory::names_in;
use acm_source::{
    Case, Code, Growth, Setting, Source, Taken, is_a_route, is_script, is_script_or_component,
};
use acm_survey::{Diff, OldFile, Survey, Workspace, classify};

use super::configs;

/// Bounds how far one helper is followed into the next.
const MOST_HELPERS: usize = 6;

pub(super) fn is_manual_mock(path: &str) -> bool {
    is_script(path) && paths::has_folder(path, &["__mocks__"])
}

pub(super) struct Versions<'v> {
    workspace: &'v Workspace<'v>,
    diff: &'v Diff,
    /// The test code and the fixtures that the branch changes, by their paths at the base.
    old: HashMap<&'v str, &'v OldFile>,
    /// The base's texts of the changed scripts, by their paths on the branch.
    earlier: HashMap<String, String>,
    /// The key is a helper and one of its exports. The value is `None` where that does more than grow.
    helpers: Memo<Option<Growth>>,
    /// The key is a test file and a word.
    new_words: Memo<bool>,
}

impl<'v> Versions<'v> {
    pub fn new(
        survey: &Survey,
        workspace: &'v Workspace<'v>,
        diff: &'v Diff,
        old: &'v [OldFile],
    ) -> Result<Self> {
        let is_needed = |path: &str| !old.is_empty() && is_script_or_component(path);
        let earlier = diff.old_files(&survey.project, is_needed)?.into_iter();
        Ok(Self {
            workspace,
            diff,
            old: old.iter().map(|it| (it.path.as_str(), it)).collect(),
            earlier: earlier.filter_map(|it| Some((it.now?, it.text))).collect(),
            helpers: Memo::default(),
            new_words: Memo::default(),
        })
    }

    pub fn is_changed_test_code(&self, path: &str) -> bool {
        self.old.contains_key(path)
    }

    pub fn at_base(&self, path: &str) -> Option<Arc<Source>> {
        match self.old.get(path) {
            Some(old) => Some(self.workspace.store.earlier(path, old.text.clone())),
            None if self.diff.paths().any(|it| it == path) => None,
            None => self.workspace.store.get(path).ok(),
        }
    }

    pub fn path_now(&self, path: &str) -> Option<String> {
        self.old.get(path).map_or(Some(path.to_owned()), |old| old.now.clone())
    }

    /// Whether the branch's test does all that the base's did, in the same surroundings.
    pub fn keeps(&self, (was_at, old): (&str, &Case), (is_at, new): (&str, &Case)) -> bool {
        let mut rest = new.statements.iter();
        let is_next = |statement: &Code| {
            rest.find(|other| *other == statement || !other.is_assertion()) == Some(statement)
        };
        let growth = || self.growth((was_at, &old.setting), (is_at, &new.setting), MOST_HELPERS);
        old.head.is_head_of(&new.head)
            && (old.full_name == new.full_name || !configs::filter_by_name(self.workspace, is_at))
            && old.statements.iter().all(is_next)
            && growth()
                .is_some_and(|it| old.only_loops_over(&it.lists) && self.are_new(&it.keys, is_at))
    }

    /// Whether a file that `test` uses without an import does for it what it did.
    pub fn still_serves(&self, path: &str, test: &str) -> bool {
        let growth = self.growth_of_helper(path, None, MOST_HELPERS);
        growth.is_some_and(|it| it.lists.is_empty() && self.are_new(&it.keys, test))
    }

    /// Whether each key is one that the branch brings into its sources. No code of the base can then heed it: not a
    /// source, not the test, and not a library, as a runner heeds `skip`.
    fn are_new(&self, keys: &BTreeSet<String>, test: &str) -> bool {
        let Workspace { inventory, store, .. } = self.workspace;
        let is_new = |key: &str| {
            let has_it = |text: &str| {
                text.contains(key) && (is_a_route(key) || names_in(text).any(|it| it == key))
            };
            let has_it_now = |path: &str| store.get(path).is_ok_and(|it| has_it(&it.text));
            let had_it = |path: &str| match self.earlier.get(path) {
                Some(text) => has_it(text),
                None => has_it_now(path) && !self.diff.paths().any(|it| it == path),
            };
            let mut changed = self.diff.paths().filter(|it| is_script_or_component(it));
            let is_brought_in =
                changed.any(|it| !self.is_test(it) && has_it_now(it) && !had_it(it));
            is_brought_in
                && !had_it(test)
                && inventory.dependencies(test).is_ok_and(|all| !all.iter().any(|it| had_it(it)))
        };
        keys.iter().all(|key| *self.new_words.get(&format!("{test} {key}"), || is_new(key)))
    }

    fn is_test(&self, path: &str) -> bool {
        classify(path, &self.workspace.repo.package_of(path), self.workspace.store).is_test()
    }

    /// What a setting has gained, together with the helpers that it imports.
    fn growth(
        &self,
        (was_at, old): (&str, &Setting),
        (is_at, new): (&str, &Setting),
        steps: usize,
    ) -> Option<Growth> {
        let inventory = &self.workspace.inventory;
        let loads =
            |setting: &Setting| setting.imports.iter().filter(|it| it.local.is_empty()).count();
        let mut growth = old.growth_into(new).filter(|_| loads(old) == loads(new))?;
        for was in &old.imports {
            let gone = || {
                let mut changed = self.diff.paths();
                changed.find(|it| inventory.would_resolve(was_at, &was.module, it)).cloned()
            };
            let file = inventory.resolve(was_at, &was.module).or_else(gone);
            let moved = self.diff.files.iter().find(|it| file.is_some() && it.renamed_from == file);
            let file_now = moved.map(|it| it.path.clone()).or_else(|| file.clone());
            let is_the_same = |is: &&Taken| {
                (&is.local, &is.name) == (&was.local, &was.name)
                    && inventory.resolve(is_at, &is.module) == file_now
                    && (file.is_some() || is.module == was.module)
            };
            new.imports.iter().find(is_the_same)?;
            let Some(file) = file else { continue };
            let Growth { keys, lists } =
                self.growth_of_helper(&file, was.name.as_deref(), steps)?;
            // Behind `export *`, a list keeps its own name.
            let renamed = |list| if was.local.is_empty() { list } else { was.local.clone() };
            growth.add(Growth { keys, lists: lists.into_iter().map(renamed).collect() });
        }
        Some(growth)
    }

    /// What a helper or a fixture has gained. A source is no helper, and may change freely.
    fn growth_of_helper(&self, path: &str, name: Option<&str>, steps: usize) -> Option<Growth> {
        let Some(steps) = steps.checked_sub(1) else { return Some(Growth::default()) };
        let now = || self.workspace.store.get(&self.path_now(path)?).ok();
        let decide = || {
            if !is_script(path) {
                let Some(old) = self.old.get(path) else { return Some(Growth::default()) };
                let now = now()?;
                if path.ends_with(".json") {
                    return Code::of(&old.text).growth_into(&Code::of(&now.text));
                }
                return old.text.lines().eq(now.text.lines()).then(Growth::default);
            }
            if !self.is_test(path) {
                return Some(Growth::default());
            }
            let (was, is) = (self.at_base(path)?, now()?);
            let (old, new) = (was.cases()?.setting_of(name), is.cases()?.setting_of(name));
            let mut growth = self.growth((path, &old), (&is.path, &new), steps)?;
            // A new name of a mock may take the place of the real one.
            growth.keys.extend(old.names_added_in(&new).filter(|_| is_manual_mock(path)).cloned());
            old.only_loops_over(&growth.lists).then_some(growth)
        };
        (*self.helpers.get(&format!("{path} {name:?}"), decide)).clone()
    }
}
