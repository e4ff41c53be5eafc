//! Which of the base's tests the branch does not keep as they were. Only those can have lost it anything, so a branch
//! that adds, moves, renames or extends tests costs no run of the base.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;

use acm_base::Result;
use acm_faults::Edit;
use acm_forest::FileKind;
use acm_inventory::is_named_as_test;
use acm_runners::Runner;
use acm_source::{Case, Cases, Code, Source, Span, is_script};
use acm_survey::{Diff, Survey, Workspace, classify};

use super::versions::{Versions, is_manual_mock};
use super::{configs, setup};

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
    let versions = Versions::new(survey, workspace, diff, &old)?;
    let search = Search { workspace, diff, versions };

    // The key is a test file of the base, and the value says whether any of its tests can count as kept.
    let mut suspects: BTreeMap<String, bool> = BTreeMap::new();
    for file in &old {
        let (path, is_script) = (std::slice::from_ref(&file.path), is_script(&file.path));
        let loading = workspace.inventory.loading(path)?;
        // No import tells how a test uses these two kinds of file.
        let mut users = if is_script { Vec::new() } else { workspace.inventory.naming(path)? };
        users.retain(|test| !loading.contains(test));
        if is_manual_mock(&file.path) {
            users.extend(loading.iter().cloned());
        }
        for test in loading.into_iter().chain(is_script.then(|| file.path.clone())) {
            suspects.entry(test).or_insert(true);
        }
        users.retain(|test| !search.versions.still_serves(&file.path, test));
        suspects.extend(users.into_iter().map(|test| (test, false)));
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
    versions: Versions<'s>,
}

impl Search<'_> {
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
            if focused(store.get(&test).ok()) > focused(self.versions.at_base(&test)) {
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
            .extend(suspects.keys().filter(|it| !self.versions.is_changed_test_code(it)).cloned());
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
                self.versions.at_base(&path).and_then(|it| Some((Arc::clone(&it), it.cases()?)))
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
                    *focused <= cases.focused && self.versions.keeps((&path, case), (now, twin))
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
                    || self.versions.path_now(&path).is_none();
                found.files.push(Altered {
                    now: self.versions.path_now(&path),
                    source,
                    cases,
                    kept,
                    loses_an_assertion,
                });
            }
        }
        Ok(found)
    }
}
