//! Which code is verified, by which tests, and under which runners. None of it depends on a coverage
//! report or on the time of a file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use acm_base::prose::{code, list};
use acm_base::{Error, Result, Warning, WarningCode, digest, paths};
use acm_faults::Fault;
use acm_forest::FileKind;
use acm_plan::{Choice, Planner};
use acm_runners::TestSetup;
use acm_source::{Source, is_script};
use acm_survey::{Examined, Finding, Subject, Survey, classify};

use crate::{Batch, Obstacle, SetAside, Target, Verdict, compiled};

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
    /// Every changed line of the item's file. Unless tests are given, they are the item's own and the others
    /// of its package that load the file.
    pub fn of_item(
        survey: &'a Survey,
        planner: &Planner<'a>,
        id: &str,
        given: Vec<String>,
        is_refactor: bool,
    ) -> Result<Self> {
        let choice = find_item(survey, planner, id)?;
        let item = planner.work_item(&choice)?;
        if choice.layer.needs_browser() || !is_script(&item.source_file) {
            let how = match (&item.run_command, choice.layer.needs_browser()) {
                (_, true) => "Call run_playwright_test and score_test_quality instead.".to_owned(),
                (Some(command), _) => {
                    format!("Run {} in {} instead.", code(command), code(&item.run_cwd))
                }
                (None, _) => "Run its test yourself.".to_owned(),
            };
            let advice =
                format!("No fault can be served to a test of the {} layer. {how}", item.layer_id);
            return Ok(Self {
                obstacle: Some(Obstacle::new(Verdict::SetupRequired, advice)),
                ..Self::default()
            });
        }
        let mut scope = Self { tests: given, ..Self::default() };
        scope.aim_at(&[(choice.examined, true)], survey, planner, is_refactor);
        if scope.tests.is_empty() {
            scope.tests.push(item.output_path.clone());
            if planner.repo.absolute(&item.output_path).is_file() {
                scope.tests.extend(
                    item.related_tests.into_iter().filter(|test| *test != item.output_path),
                );
            } else {
                let advice = format!(
                    "{} does not exist. Write it, or pass the test as `testFiles`.",
                    code(&item.output_path)
                );
                scope.obstacle = Some(Obstacle::new(Verdict::NoTests, advice));
            }
        }
        Ok(scope)
    }

    /// Every changed line. Unless tests are given, they are those related to the change.
    pub fn of_change(
        survey: &'a Survey,
        planner: &Planner<'a>,
        given: Vec<String>,
        is_refactor: bool,
    ) -> Result<Self> {
        let has_a_layer = |subject: &'a Subject, examined: &'a Examined| {
            let choices = planner.possible_choices(subject, examined);
            choices.iter().any(|choice| !choice.layer.needs_browser())
        };
        // A file of constants or re-exports needs no test of its own, and yet a change to it can be undone.
        let can_be_served = |&(subject, examined): &(&'a Subject, &'a Examined)| {
            let only_declares = matches!(subject.kind, FileKind::Constants | FileKind::Types);
            is_script(&subject.path) && (only_declares || has_a_layer(subject, examined))
        };
        let (files, mut others): (Vec<_>, Vec<_>) = survey.examined().partition(can_be_served);
        let aims: Vec<_> = files
            .iter()
            .map(|&(subject, examined)| (examined, has_a_layer(subject, examined)))
            .collect();
        let mut scope = Self { tests: given, ..Self::default() };
        scope.aim_at(&aims, survey, planner, is_refactor);
        let is_target =
            |path: &String| scope.targets.iter().any(|target| target.source.path == *path);
        let (files, idle): (Vec<_>, Vec<_>) =
            files.into_iter().partition(|(subject, _)| is_target(&subject.path));
        others.extend(idle);
        others.retain(|(_, examined)| examined.gap.has_code() || examined.removes_code);

        let unread = survey
            .subjects
            .iter()
            .filter(|subject| matches!(subject.finding, Finding::Unreadable(_)));
        let others = others.iter().map(|(subject, _)| *subject).chain(unread);
        let others: Vec<&str> = others.map(|subject| subject.path.as_str()).collect();
        if !others.is_empty() {
            let message = format!(
                "The verdict leaves out changed code that no fault can be served for: {}.",
                list(&others, 5)
            );
            scope.warnings.push(Warning::new(WarningCode::NotVerified, message));
        }
        if scope.tests.is_empty() {
            let paths: Vec<&str> = files.iter().map(|(subject, _)| subject.path.as_str()).collect();
            let related = files.iter().zip(planner.inventory.related(&paths, false)?);
            let tests = related.flat_map(|((subject, _), tests)| {
                if tests.is_empty() { tests_of_a_build(planner, subject) } else { tests }
            });
            scope.tests = Vec::from_iter(tests.collect::<BTreeSet<String>>());
        }
        if scope.tests.is_empty() {
            let advice = if files.is_empty() {
                format!(
                    "There is no code to verify among {}. If you expected some, pass another `base`.",
                    survey.description
                )
            } else {
                "No test is known to load the changed code. Call generate_test_plan, and write its tests. If one reaches it in another way, such as through a child process, pass it as `testFiles`."
                    .to_owned()
            };
            scope.obstacle = Some(Obstacle::new(Verdict::NoTests, advice));
        }
        Ok(scope)
    }

    /// Reads the tests, and finds the runs of their scripts. `adapters` is the folder of our own scripts.
    pub fn prepare(&mut self, planner: &Planner, adapters: &Path) {
        self.test_sources =
            self.tests.iter().filter_map(|test| planner.store.get(test).ok()).collect();
        self.helpers = helpers_of(planner, &self.test_sources);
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
                        self.batches
                            .extend((!tests.is_empty()).then_some(Batch { launcher, tests }));
                    }
                    Err(advice) => self
                        .refusals
                        .extend(tests.iter().map(|test| (test.clone(), advice.clone()))),
                }
            }
            if let Some(advice) =
                self.refusals.get(&tests[0]).filter(|_| self.batches.len() == earlier)
            {
                self.obstacle = Some(Obstacle::new(Verdict::SetupRequired, advice));
            }
        }
    }

    pub(crate) fn test_code(&self) -> Vec<Arc<Source>> {
        [&self.test_sources[..], &self.helpers].concat()
    }

    /// Changes whenever the code, the tests or the faults do.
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

fn find_item<'a>(survey: &'a Survey, planner: &Planner<'a>, id: &str) -> Result<Choice<'a>> {
    let named = survey
        .examined()
        .filter(|(subject, examined)| id.ends_with(&subject.path) && examined.gap.has_code());
    let mut choices =
        named.flat_map(|(subject, examined)| planner.possible_choices(subject, examined));
    choices.find(|choice| choice.id() == id).ok_or_else(|| {
        let ids: Vec<String> =
            planner.plan(&survey.subjects).choices.iter().map(Choice::id).collect();
        Error::unknown_name("workItemId", id, &ids.iter().map(String::as_str).collect::<Vec<_>>())
    })
}

/// The tests of its package that import from a build folder. A run of them tells what they really load.
fn tests_of_a_build(planner: &Planner, subject: &Subject) -> Vec<String> {
    let imports_a_build = |test: &&String| {
        let Ok(source) = planner.store.get(test) else { return false };
        let is_copy = |path: String| {
            compiled::is_in_build(&path, &subject.path) || compiled::is_beside(&path, &subject.path)
        };
        let mut resolved = source
            .imports()
            .iter()
            .filter_map(|import| planner.inventory.resolve(test, &import.module));
        compiled::imported_build(&source, &subject.path).is_some() || resolved.any(is_copy)
    };
    planner
        .inventory
        .paths_under(&subject.package.dir)
        .iter()
        .filter(imports_a_build)
        .cloned()
        .collect()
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
