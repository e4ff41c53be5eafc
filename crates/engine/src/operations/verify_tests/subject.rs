//! What a call of `verify_tests` is about: which code, and which tests.

use std::collections::BTreeSet;

use acm_base::Result;
use acm_base::prose::code;
use acm_faults::Fault;
use acm_forest::FileKind;
use acm_inventory::is_own_test;
use acm_plan::Planner;
use acm_survey::Survey;
use acm_verify::{
    COMPONENT_LIMIT, Cache, Obstacle, Targets, Verdict, breakable_tests, relate_specs,
    related_tests, specs_to_run, tests_that_mattered,
};

#[derive(Default)]
pub(super) struct Subject<'a> {
    pub targets: Targets<'a>,
    pub tests: Vec<String>,
    /// The tests of each target, the nearest first.
    pub related: Vec<Vec<String>>,
    /// Why nothing can be run.
    pub obstacle: Option<Obstacle>,
}

impl<'a> Subject<'a> {
    /// Takes every changed line of the item's file. Unless tests are given, they are the item's own, the nearest
    /// others that load the file, and those that stored results name.
    pub fn of_item(
        survey: &'a Survey,
        planner: &Planner<'a>,
        cache: &Cache,
        id: &str,
        mut tests: Vec<String>,
        is_refactor: bool,
        slips: &[Fault<'a>],
    ) -> Result<Self> {
        let choice = planner.find_choice(survey, id)?;
        let item = planner.work_item(&choice)?;
        if !planner.can_serve(&item.source_file) {
            let how = match &item.run_command {
                Some(command) => {
                    format!("Run {} in {} instead.", code(command), code(&item.run_cwd))
                }
                None => "Run its test yourself.".to_owned(),
            };
            let advice = if choice.subject.kind == FileKind::Component {
                format!("{COMPONENT_LIMIT} {how}")
            } else {
                format!("No fault can be tried in a test of the {} layer. {how}", item.layer_id)
            };
            return Ok(Self {
                obstacle: Some(Obstacle::new(Verdict::SetupRequired, advice)),
                ..Self::default()
            });
        }
        let mut targets =
            Targets::of_file(survey, planner, (choice.subject, choice.examined), is_refactor);
        targets.propose(slips);
        if tests.is_empty() {
            if planner.repo.absolute(&item.output_path).is_file() {
                tests = [vec![item.output_path.clone()], item.related_tests].concat();
            }
            tests.extend(tests_that_mattered(planner, cache, &item.source_file));
            let mut seen = BTreeSet::new();
            tests.retain(|test| seen.insert(test.clone()));
        }
        if tests.is_empty() {
            let advice = format!(
                "{} does not exist. Write it, or pass the test as `testFiles`.",
                code(&item.output_path)
            );
            let obstacle = Some(Obstacle::new(Verdict::NoTests, advice));
            return Ok(Self {
                targets,
                tests: vec![item.output_path],
                obstacle,
                related: Vec::new(),
            });
        }
        Ok(Self::with_tests(targets, tests))
    }

    /// Unless tests are given, they are those related to the targets, and the others that the change can break.
    pub fn of_targets(
        survey: &Survey,
        planner: &Planner,
        cache: &Cache,
        targets: Targets<'a>,
        given: Vec<String>,
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> Result<Self> {
        let mut subject = if given.is_empty() {
            let mut related = related_tests(planner, &targets, cache)?;
            relate_specs(
                planner,
                &targets,
                &mut related,
                &specs_to_run(survey, planner, &targets, None)?,
            );
            let breakable = breakable_tests(survey, planner, cache, is_wanted)?;
            let all = related.iter().flatten().cloned().chain(breakable);
            let tests = Vec::from_iter(all.collect::<BTreeSet<String>>());
            Self { targets, tests, related, obstacle: None }
        } else {
            Self::with_tests(targets, given)
        };
        let has_no_code = subject.targets.list.is_empty();
        if has_no_code && !subject.targets.set_aside.unparsed.is_empty() {
            let is_component = |it: &&acm_survey::Subject| it.kind == FileKind::Component;
            let limit = if subject.targets.set_aside.unserved.iter().any(is_component) {
                COMPONENT_LIMIT
            } else {
                "Faults are tried only in JavaScript and TypeScript, for a layer that needs no browser."
            };
            let advice = format!(
                "{limit} Run the tests yourself, and see that they fail without the change."
            );
            subject.obstacle = Some(Obstacle::new(Verdict::SetupRequired, advice));
        } else if subject.tests.is_empty()
            && subject.targets.list.iter().all(|it| it.protectors.is_empty())
        {
            let advice = if has_no_code {
                format!(
                    "There is no code to verify among {}. If you expected some, pass another `base`.",
                    survey.description
                )
            } else {
                "No test is known to load the changed code. Call generate_test_plan, and write its tests. If one reaches it in another way, such as through a child process, pass it as `testFiles`."
                    .to_owned()
            };
            subject.obstacle = Some(Obstacle::new(Verdict::NoTests, advice));
        }
        Ok(subject)
    }

    /// Any of these tests may load any target.
    fn with_tests(targets: Targets<'a>, tests: Vec<String>) -> Self {
        let own_first = |path: &str| {
            let mut ordered = tests.clone();
            ordered.sort_by_key(|test| !is_own_test(test, path));
            ordered
        };
        let related = targets.paths().into_iter().map(own_first).collect();
        Self { targets, tests, related, obstacle: None }
    }
}
