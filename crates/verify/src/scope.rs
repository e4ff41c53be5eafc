//! Which code is verified, by which tests, and under which runners. None of it depends on a coverage
//! report or on the time of a file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use acm_base::prose::{code, list};
use acm_base::{Result, Warning, WarningCode, digest, paths};
use acm_faults::Fault;
use acm_forest::FileKind;
use acm_inventory::is_own_test;
use acm_plan::Planner;
use acm_runners::TestSetup;
use acm_source::{Source, is_script};
use acm_survey::{Examination, Examined, Subject, Survey, classify};

use crate::evidence::tests_that_mattered;
use crate::{Batch, Cache, Obstacle, SetAside, Target, Verdict, compiled};

const COMPONENT_LIMIT: &str =
    "Faults of Vue and Svelte files are tried only under Vitest, and an Angular template has none.";

#[derive(Default)]
pub struct InScope<'a> {
    pub targets: Vec<Target<'a>>,
    pub set_aside: SetAside<'a>,
    pub tests: Vec<String>,
    /// The text of each test.
    pub test_sources: Vec<Arc<Source>>,
    /// The test code that the tests import.
    pub helpers: Vec<Arc<Source>>,
    pub batches: Vec<Batch>,
    /// For a test, why one of the runs in its script cannot be made. It matters if no other takes it up.
    pub refusals: BTreeMap<String, String>,
    /// Why nothing can be run.
    pub obstacle: Option<Obstacle>,
    pub warnings: Vec<Warning>,
}

impl<'a> InScope<'a> {
    /// The scope has every changed line of the item's file. Unless tests are given, they are the item's own, the
    /// nearest others that load the file, and those that stored results name.
    pub fn of_item(
        survey: &'a Survey,
        planner: &Planner<'a>,
        cache: &Cache,
        id: &str,
        given: Vec<String>,
        is_refactor: bool,
    ) -> Result<Self> {
        let choice = planner.find_choice(survey, id)?;
        let item = planner.work_item(&choice)?;
        if choice.layer.needs_browser() || !planner.can_serve(&item.source_file) {
            let how = if choice.layer.needs_browser() {
                "Call run_playwright_test and score_test_quality instead.".to_owned()
            } else if let Some(command) = &item.run_command {
                format!("Run {} in {} instead.", code(command), code(&item.run_cwd))
            } else {
                "Run its test yourself.".to_owned()
            };
            let advice = if choice.subject.kind == FileKind::Component
                && !choice.layer.needs_browser()
            {
                format!("{COMPONENT_LIMIT} {how}")
            } else {
                format!("No fault can be served to a test of the {} layer. {how}", item.layer_id)
            };
            return Ok(Self {
                obstacle: Some(Obstacle::new(Verdict::SetupRequired, advice)),
                ..Self::default()
            });
        }
        let mut scope = Self { tests: given, ..Self::default() };
        scope.aim_at(
            &[(choice.examined, planner.can_be_verified(choice.subject))],
            survey,
            planner,
            is_refactor,
        );
        if scope.tests.is_empty() {
            let exists = planner.repo.absolute(&item.output_path).is_file();
            let mut tests = if exists {
                [vec![item.output_path.clone()], item.related_tests].concat()
            } else {
                Vec::new()
            };
            tests.extend(tests_that_mattered(planner, cache, &item.source_file));
            let mut seen = BTreeSet::new();
            scope.tests = tests.into_iter().filter(|test| seen.insert(test.clone())).collect();
            if scope.tests.is_empty() {
                scope.tests.push(item.output_path.clone());
                let advice = format!(
                    "{} does not exist. Write it, or pass the test as `testFiles`.",
                    code(&item.output_path)
                );
                scope.obstacle = Some(Obstacle::new(Verdict::NoTests, advice));
            }
        }
        Ok(scope)
    }

    /// The scope has every changed line of the files that are wanted, and no tests yet.
    pub fn of_sources(
        survey: &'a Survey,
        planner: &Planner,
        is_wanted: &dyn Fn(&str) -> bool,
        is_refactor: bool,
    ) -> Self {
        let has_a_layer = |subject: &Subject| planner.can_be_verified(subject);
        // A file of constants or re-exports needs no test of its own, and yet a change to it can be undone.
        let can_be_served = |&(subject, _): &(&'a Subject, &'a Examined)| {
            let only_declares = matches!(subject.kind, FileKind::Constants | FileKind::Types);
            planner.can_serve(&subject.path) && (only_declares || has_a_layer(subject))
        };
        let (files, mut others): (Vec<_>, Vec<_>) = survey
            .examined()
            .filter(|(subject, _)| is_wanted(&subject.path))
            .partition(can_be_served);
        let aims: Vec<_> =
            files.iter().map(|&(subject, examined)| (examined, has_a_layer(subject))).collect();
        let mut scope = Self::default();
        scope.aim_at(&aims, survey, planner, is_refactor);
        let targets = BTreeSet::from_iter(scope.paths());
        others.extend(files.into_iter().filter(|(subject, _)| !targets.contains(&*subject.path)));
        others.retain(|(_, examined)| examined.gap.has_code() || examined.removes_code);

        let unread = survey.subjects.iter().filter(|subject| {
            is_wanted(&subject.path) && matches!(subject.examination, Examination::Unreadable(_))
        });
        scope.set_aside.unserved =
            others.iter().map(|(subject, _)| *subject).chain(unread).collect();
        // A test could judge these, so the change as a whole is not proven without them.
        let components = others.iter().filter(|(subject, _)| subject.kind == FileKind::Component);
        let components = Vec::from_iter(
            components
                .map(|(subject, _)| subject.path.as_str())
                .filter(|path| !planner.can_serve(path)),
        );
        let why = if components.is_empty() { String::new() } else { format!(" {COMPONENT_LIMIT}") };
        scope.set_aside.unparsed.extend(components);
        let unserved = Vec::from_iter(scope.set_aside.unserved.iter().map(|subject| &subject.path));
        if !unserved.is_empty() {
            let message = format!(
                "The verdict leaves out changed code that no fault can be served for: {}.{why}",
                list(&unserved, 5)
            );
            scope.warnings.push(Warning::new(WarningCode::NotVerified, message));
        }
        scope
    }

    /// Unless tests are given, they are those related to the sources.
    pub fn find_tests(
        &mut self,
        survey: &Survey,
        planner: &Planner,
        given: Vec<String>,
    ) -> Result<()> {
        self.tests = given;
        if self.tests.is_empty() {
            let related = self.paths().into_iter().map(|path| tests_of(planner, path));
            let related = related.collect::<Result<Vec<_>>>()?.into_iter().flatten();
            self.tests = Vec::from_iter(related.collect::<BTreeSet<String>>());
        }
        if self.targets.is_empty() && !self.set_aside.unparsed.is_empty() {
            let advice = format!(
                "{COMPONENT_LIMIT} Run the tests yourself, and see that they fail without the change."
            );
            self.obstacle = Some(Obstacle::new(Verdict::SetupRequired, advice));
        } else if self.tests.is_empty() {
            let advice = if self.targets.is_empty() {
                format!(
                    "There is no code to verify among {}. If you expected some, pass another `base`.",
                    survey.description
                )
            } else {
                "No test is known to load the changed code. Call generate_test_plan, and write its tests. If one reaches it in another way, such as through a child process, pass it as `testFiles`."
                    .to_owned()
            };
            self.obstacle = Some(Obstacle::new(Verdict::NoTests, advice));
        }
        Ok(())
    }

    pub fn paths(&self) -> Vec<&'a str> {
        self.targets.iter().map(|target| target.source.path.as_str()).collect()
    }

    /// Reads the tests, and finds the runs of their scripts. `adapters` is the folder of our own scripts.
    pub fn prepare(&mut self, planner: &Planner, adapters: &Path) {
        self.test_sources =
            self.tests.iter().filter_map(|test| planner.store.get(test).ok()).collect();
        self.helpers = helpers_of(planner, &self.test_sources);
        self.find_runs(planner, adapters);
    }

    pub(crate) fn find_runs(&mut self, planner: &Planner, adapters: &Path) {
        let mut by_dir = BTreeMap::new();
        for test in &self.tests {
            let is_spec =
                planner.store.get(test).is_ok_and(|source| source.imports_name("@playwright/test"));
            let setup =
                if is_spec { None } else { TestSetup::find(planner.repo, paths::parent(test)) };
            let dir = setup.as_ref().map(|setup| setup.dir.clone());
            by_dir.entry(dir).or_insert((setup, Vec::new())).1.push(test.clone());
        }
        for (setup, tests) in by_dir.into_values() {
            let launchers = setup.map_or_else(
                || {
                    vec![Err(format!(
                        "No package.json names a runner for {}. Add a `test` script that starts Jest, Vitest, Mocha or `node --test`, or state a command under `testCommands` in the config. For a Playwright spec, call run_playwright_test.",
                        code(&tests[0])
                    ))]
                },
                |setup| setup.launchers(planner.repo, adapters),
            );
            let earlier = self.batches.len();
            for launcher in launchers {
                match launcher {
                    Ok(launcher) => {
                        let tests: Vec<String> =
                            tests.iter().filter(|test| launcher.may_run(test)).cloned().collect();
                        if !tests.is_empty() {
                            self.batches.push(Batch { launcher, tests });
                        }
                    }
                    Err(advice) => self
                        .refusals
                        .extend(tests.iter().map(|test| (test.clone(), advice.clone()))),
                }
            }
            if self.batches.len() == earlier
                && let Some(advice) = self.refusals.get(&tests[0])
            {
                self.obstacle = Some(Obstacle::new(Verdict::SetupRequired, advice));
            }
        }
    }

    pub(crate) fn test_code(&self) -> Vec<Arc<Source>> {
        [&self.test_sources[..], &self.helpers].concat()
    }

    /// This digest changes whenever the code, the tests or the faults do.
    pub(crate) fn fingerprint(&self) -> String {
        let code = self.test_code();
        let texts: Vec<&String> = code.iter().map(|source| &source.text).collect();
        let targets = self.targets.iter().map(|target| {
            (
                &target.source.text,
                &target.lines,
                Vec::from_iter(target.faults.iter().map(Fault::id)),
            )
        });
        digest((&self.tests, texts, targets.collect::<Vec<_>>()))
    }
}

/// The tests that may load a source, the nearest first. Its own test may start it as a program.
pub(crate) fn tests_of(planner: &Planner, path: &str) -> Result<Vec<String>> {
    let dir = planner.repo.package_of(path).dir;
    let mut tests = planner.inventory.related(path, false)?;
    if tests.is_empty() {
        tests = tests_of_a_build(planner, path, &dir);
        for loader in planner.inventory.loaders_by_name(&dir, path).iter() {
            let more = planner.inventory.related(loader, false)?.into_iter();
            tests.extend(more.filter(|test| !tests.contains(test)).collect::<Vec<_>>());
        }
    }
    let mut own = planner.inventory.namesakes(&dir, path);
    own.retain(|test| {
        let needs_browser =
            planner.inventory.test_at(test).is_none_or(|it| it.layer.needs_browser());
        is_own_test(test, path) && !needs_browser && !tests.contains(test)
    });
    Ok([own, tests].concat())
}

/// The tests of its package that import from a build folder. A run of them tells what they really load.
fn tests_of_a_build(planner: &Planner, path: &str, dir: &str) -> Vec<String> {
    let imports_a_build = |test: &&String| {
        let Ok(source) = planner.store.get(test) else { return false };
        let is_copy = |other: String| {
            compiled::is_in_build(&other, path) || compiled::is_beside(&other, path)
        };
        let mut resolved = source
            .imports()
            .iter()
            .filter_map(|import| planner.inventory.resolve(test, &import.module));
        compiled::imported_build(&source, path).is_some() || resolved.any(is_copy)
    };
    planner.inventory.paths_under(dir).iter().filter(imports_a_build).cloned().collect()
}

/// Files in a folder of tests, and those that use `expect`, as far as the tests lead to them.
fn helpers_of(planner: &Planner, tests: &[Arc<Source>]) -> Vec<Arc<Source>> {
    let mut seen: BTreeSet<String> = tests.iter().map(|test| test.path.clone()).collect();
    let (mut helpers, mut waiting) = (Vec::new(), tests.to_vec());
    while let Some(source) = waiting.pop() {
        let imported = source
            .imports()
            .iter()
            .filter_map(|import| planner.inventory.resolve(&source.path, &import.module));
        for path in imported.filter(|path| is_script(path) && seen.insert(path.clone())) {
            let Ok(helper) = planner.store.get(&path) else { continue };
            let kind = classify(&path, &planner.repo.package_of(&path), planner.store);
            if kind.is_test() || helper.text.contains("expect(") {
                helpers.push(Arc::clone(&helper));
                waiting.push(helper);
            }
        }
    }
    helpers
}
