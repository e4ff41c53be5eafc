//! Which of the base's tests the branch does not keep as they were. Only those can have lost it anything, so a branch
//! that adds, moves, renames or extends tests costs no run of the base.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use acm_base::{Memo, Result, paths};
use acm_faults::Edit;
use acm_forest::FileKind;
use acm_inventory::is_named_as_test;
use acm_runners::Runner;
use acm_source::{Case, Cases, Code, Setting, Source, Span, Taken, is_script};
use acm_survey::{Diff, OldFile, Survey, Workspace, classify};

use super::{configs, setup};

/// Bounds how far one helper is followed into the next.
const MOST_HELPERS: usize = 6;

/// A test file of the base, of which the branch alters, skips or deletes some tests.
pub(super) struct Altered {
    pub source: Arc<Source>,
    /// Where the file is now, unless it is deleted.
    pub now: Option<String>,
    pub cases: Cases,
    /// The places among `cases` of those that the branch keeps.
    pub kept: BTreeSet<usize>,
    /// Some assertion of it is in no test of the branch.
    pub loses_an_assertion: bool,
}

#[derive(Default)]
pub(super) struct Alterations {
    pub files: Vec<Altered>,
    /// The test files that tests were moved to. That keeps those only if the test command runs them.
    pub heirs: BTreeSet<String>,
}

impl Altered {
    /// Its text, in which the tests that `is_skipped` accepts by their places do not run.
    pub fn text_without(&self, is_skipped: impl Fn(usize, &Case) -> bool) -> String {
        let skipped = self.cases.all.iter().enumerate().filter(|(at, case)| is_skipped(*at, case));
        let edits: Vec<Edit> = skipped
            .filter_map(|(_, case)| Some(Edit::new(Span::empty(case.skip_at?), ".skip")))
            .collect();
        Edit::apply_to_whole(&edits, &self.source.text)
    }

    pub fn narrowed_text(&self) -> String {
        self.text_without(|at, _| self.kept.contains(&at))
    }

    /// The names in the tests that are not kept, and in the code around them.
    pub fn words(&self) -> HashSet<&str> {
        let lost = self.cases.all.iter().enumerate().filter(|(at, _)| !self.kept.contains(at));
        let code = lost.flat_map(|(_, Case { head, statements, setting, .. })| {
            let around = setting.context.iter().chain(&setting.declarations).map(Arc::as_ref);
            statements.iter().chain([head]).chain(around)
        });
        code.flat_map(Code::words).collect()
    }
}

pub(super) fn find(survey: &Survey, workspace: &Workspace) -> Result<Alterations> {
    let Some(diff) = &survey.diff else { return Ok(Alterations::default()) };
    let is_test_code = |path: &str| {
        classify(path, &workspace.repo.package_of(path), workspace.store) == FileKind::UnitTest
            && !path.contains(".snap")
    };
    let old = diff.old_files(&survey.project, is_test_code)?;
    let search = Search {
        workspace,
        diff,
        old: old.iter().map(|it| (it.path.as_str(), it)).collect(),
        helpers: Memo::default(),
    };

    // The key is a test file of the base, and the value says whether any of its tests can count as kept.
    let mut suspects: BTreeMap<String, bool> = BTreeMap::new();
    for file in &old {
        let path = std::slice::from_ref(&file.path);
        if is_script(&file.path) {
            suspects.insert(file.path.clone(), true);
        }
        for test in workspace.inventory.loading(path)? {
            suspects.entry(test).or_insert(true);
        }
        if !is_script(&file.path) && !search.only_grows(file) {
            suspects
                .extend(workspace.inventory.naming(path)?.into_iter().map(|test| (test, false)));
        }
    }
    for file in
        old.iter().filter(|it| is_script(&it.path) && paths::has_folder(&it.path, &["__mocks__"]))
    {
        if !search.still_helps(&file.path, None, MOST_HELPERS) {
            let tests = workspace.inventory.loading(std::slice::from_ref(&file.path))?;
            suspects.extend(tests.into_iter().map(|test| (test, false)));
        }
    }
    let hampered = [
        setup::hampered(survey, workspace, diff)?,
        configs::hampered(survey, workspace, diff)?,
        search.shut_out_by_an_only()?,
    ];
    suspects.extend(hampered.into_iter().flatten().map(|test| (test, false)));
    suspects.retain(|test, _| !survey.project.is_elsewhere(test));
    search.compare(suspects)
}

struct Search<'s> {
    workspace: &'s Workspace<'s>,
    diff: &'s Diff,
    /// The test code and the fixtures that the branch changes, by their paths at the base.
    old: HashMap<&'s str, &'s OldFile>,
    /// The key is a helper and one of its exports. The value says whether that still does what it did.
    helpers: Memo<bool>,
}

impl Search<'_> {
    fn at_base(&self, path: &str) -> Option<Arc<Source>> {
        match self.old.get(path) {
            Some(old) => Some(self.workspace.store.earlier(path, old.text.clone())),
            None if self.diff.paths().any(|it| it == path) => None,
            None => self.workspace.store.get(path).ok(),
        }
    }

    fn path_now(&self, path: &str) -> Option<String> {
        self.old.get(path).map_or(Some(path.to_owned()), |old| old.now.clone())
    }

    fn only_grows(&self, file: &OldFile) -> bool {
        let now = file.now.as_ref().and_then(|path| self.workspace.store.get(path).ok());
        now.is_some_and(|now| Code::of(&file.text).grows_into(&Code::of(&now.text)))
    }

    /// The changed test files that the branch's runners take, each with its runner.
    fn changed_tests(&self) -> Result<HashMap<String, Runner>> {
        let scripts = self.diff.files.iter().map(|it| &it.path).filter(|path| is_script(path));
        let by_workspace: HashMap<_, _> =
            scripts.clone().map(|it| (self.workspace.repo.workspace_dir(it), it)).collect();
        let (changed, mut tests) = (HashSet::<&String>::from_iter(scripts), HashMap::new());
        for path in by_workspace.into_values() {
            let all = self.workspace.inventory.unit_tests_around(path)?.into_iter();
            tests.extend(all.filter(|(test, _)| {
                changed.contains(test) && !configs::leave_out(self.workspace, test)
            }));
        }
        Ok(tests)
    }

    /// The test files that run no more under Mocha, since another file has gained an `only`.
    fn shut_out_by_an_only(&self) -> Result<Vec<String>> {
        let (Workspace { repo, inventory, store, .. }, mut tests) = (self.workspace, Vec::new());
        let focused = |source: Option<Arc<Source>>| {
            source.and_then(|it| it.cases()).map_or(0, |it| it.focused)
        };
        for (test, _) in self.changed_tests()?.into_iter().filter(|it| it.1 == Runner::Mocha) {
            if focused(store.get(&test).ok()) > focused(self.at_base(&test)) {
                let others = inventory.unit_tests_around(&test)?.into_iter().map(|it| it.0);
                tests.extend(
                    others.filter(|it| repo.package_of(it).dir == repo.package_of(&test).dir),
                );
            }
        }
        Ok(tests)
    }

    fn compare(&self, suspects: BTreeMap<String, bool>) -> Result<Alterations> {
        let mut found = Alterations::default();
        if suspects.is_empty() {
            return Ok(found);
        }
        let store = self.workspace.store;
        let mut on_the_branch: BTreeSet<String> = self.changed_tests()?.into_keys().collect();
        on_the_branch
            .extend(suspects.keys().filter(|it| !self.old.contains_key(it.as_str())).cloned());
        let versions =
            on_the_branch.iter().filter_map(|path| Some((path, store.get(path).ok()?.cases()?)));
        let versions: Vec<(&String, Cases)> = versions.collect();
        let mut twins: HashMap<&Code, Vec<(&String, usize, &Case)>> = HashMap::new();
        for (path, cases) in &versions {
            for case in &cases.all {
                let parts = case.statements.iter().chain([&case.head]);
                parts.for_each(|code| {
                    twins.entry(code).or_default().push((path, cases.focused, case))
                });
            }
        }
        for (path, may_keep) in suspects {
            let Some((source, cases)) =
                self.at_base(&path).and_then(|it| Some((Arc::clone(&it), it.cases()?)))
            else {
                continue;
            };
            let declares_tests = cases
                .all
                .iter()
                .filter(|case| !case.is_in_a_function)
                .any(|case| case.head != Code::of("") || !case.statements.is_empty());
            if !declares_tests && !is_named_as_test(&path) {
                continue;
            }
            let mut kept = BTreeSet::new();
            for (at, case) in cases.all.iter().enumerate().filter(|_| may_keep) {
                let candidates =
                    twins.get(case.statements.first().unwrap_or(&case.head)).into_iter().flatten();
                let mut keeping = candidates.filter(|(now, focused, twin)| {
                    *focused <= cases.focused && self.keeps((&path, case), (now, twin))
                });
                if let Some((now, ..)) =
                    keeping.clone().find(|it| *it.0 == path).or_else(|| keeping.next())
                {
                    kept.insert(at);
                    found.heirs.extend((**now != path).then(|| (*now).clone()));
                }
            }
            if kept.len() < cases.all.len() {
                let mut assertions =
                    cases.all.iter().flat_map(|it| &it.statements).filter(|it| it.asserts());
                let loses_an_assertion = !may_keep
                    || assertions.any(|it| !twins.contains_key(it))
                    || self.path_now(&path).is_none();
                found.files.push(Altered {
                    now: self.path_now(&path),
                    source,
                    cases,
                    kept,
                    loses_an_assertion,
                });
            }
        }
        Ok(found)
    }

    /// Whether the branch's test does all that the base's did, in the same surroundings.
    fn keeps(&self, (was_at, old): (&str, &Case), (is_at, new): (&str, &Case)) -> bool {
        let mut rest = new.statements.iter();
        let is_next = |statement: &Code| {
            rest.find(|other| *other == statement || !other.is_assertion()) == Some(statement)
        };
        old.head.is_head_of(&new.head)
            && (old.full_name == new.full_name || !configs::filter_by_name(self.workspace, is_at))
            && old.setting.lives_on_in(&new.setting)
            && old.statements.iter().all(is_next)
            && self.has_same_imports((was_at, &old.setting), (is_at, &new.setting), MOST_HELPERS)
    }

    fn has_same_imports(
        &self,
        (was_at, old): (&str, &Setting),
        (is_at, new): (&str, &Setting),
        steps: usize,
    ) -> bool {
        let inventory = &self.workspace.inventory;
        let loads =
            |setting: &Setting| setting.imports.iter().filter(|it| it.local.is_empty()).count();
        let is_kept = |was: &Taken| {
            let gone = || {
                self.diff
                    .paths()
                    .find(|it| inventory.would_resolve(was_at, &was.module, it))
                    .cloned()
            };
            let file = inventory.resolve(was_at, &was.module).or_else(gone);
            let moved = self.diff.files.iter().find(|it| file.is_some() && it.renamed_from == file);
            let file_now = moved.map(|it| it.path.clone()).or_else(|| file.clone());
            let is_the_same = |is: &Taken| {
                (&is.local, &is.name) == (&was.local, &was.name)
                    && inventory.resolve(is_at, &is.module) == file_now
                    && (file.is_some() || is.module == was.module)
            };
            new.imports.iter().any(is_the_same)
                && file.is_none_or(|file| self.still_helps(&file, was.name.as_deref(), steps))
        };
        loads(old) == loads(new) && old.imports.iter().all(is_kept)
    }

    /// A helper or a fixture may grow, as one does for a new provider or a new field. Code that asserts must stay as
    /// it is. A source is no helper, and may change freely.
    fn still_helps(&self, path: &str, name: Option<&str>, steps: usize) -> bool {
        let Workspace { repo, store, .. } = self.workspace;
        let Some(steps) = steps.checked_sub(1) else { return true };
        let decide = || {
            if !is_script(path) {
                return self.old.get(path).is_none_or(|file| self.only_grows(file));
            }
            if !classify(path, &repo.package_of(path), store).is_test() {
                return true;
            }
            let setting_in = |source: Arc<Source>| Some(source.cases()?.setting_of(name));
            let now =
                self.path_now(path).and_then(|it| Some((setting_in(store.get(&it).ok()?)?, it)));
            let Some((old, (new, is_at))) = self.at_base(path).and_then(setting_in).zip(now) else {
                return false;
            };
            let is_kept = |code: &Arc<Code>| {
                let mut later = new.context.iter().chain(&new.declarations);
                later.any(|other| code == other || !code.asserts() && code.grows_into(other))
            };
            old.context.iter().chain(&old.declarations).all(is_kept)
                && self.has_same_imports((path, &old), (&is_at, &new), steps)
        };
        *self.helpers.get(&format!("{path} {name:?}"), decide)
    }
}
