//! Which code is verified, by which tests, and under which runner.

use std::collections::{BTreeMap, BTreeSet};

use acm_base::prose::{code, list};
use acm_base::{Error, ErrorCode, Result, Warning, WarningCode, paths};
use acm_plan::{Choice, Planner, suspects};
use acm_runners::TestSetup;
use acm_source::is_script;
use acm_survey::{Examined, Inquiry, Subject, Survey};
use acm_verify::{Launcher, Suite, Target, Verdict};

use super::Request;
use crate::call::Call;

#[derive(Default)]
pub(super) struct Chosen<'a> {
    pub targets: Vec<Target<'a>>,
    pub tests: Vec<String>,
    pub suites: Vec<Suite>,
    /// Why nothing can be run, and what to do.
    pub obstacle: Option<(Verdict, String)>,
}

pub(super) fn choose<'a>(
    call: &Call,
    survey: &'a Survey,
    planner: &Planner<'a>,
    request: &Request,
) -> Result<Chosen<'a>> {
    let given = request.test_files.iter().flatten().map(|file| test_file(call, survey, file));
    let given = Vec::from_iter(given.collect::<Result<BTreeSet<String>>>()?);
    let mut chosen = match &request.work_item_id {
        Some(id) => for_item(planner, &find_item(survey, planner, id)?, given)?,
        None => for_change(call, survey, planner, given)?,
    };
    if chosen.obstacle.is_none() {
        chosen.find_runners(call, planner);
    }
    Ok(chosen)
}

fn test_file(call: &Call, survey: &Survey, given: &str) -> Result<String> {
    let path = survey.project.path_argument(call, "testFiles", given)?;
    if survey.project.repo.absolute(&path).is_file() {
        return Ok(path);
    }
    Err(Error::new(
        ErrorCode::NotFound,
        format!("`testFiles` names {given}, which is no file."),
        "Pass test files, relative to `cwd`.",
    ))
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

/// With every fault on its changed lines.
fn whole<'a>(examined: &'a Examined, tests: Vec<String>) -> Target<'a> {
    let mut lines = [&examined.gap.covered[..], &examined.gap.open_lines()].concat();
    lines.sort_unstable();
    Target {
        source: &examined.source,
        faults: suspects(&examined.source, &lines, None),
        lines,
        tests,
    }
}

fn for_item<'a>(
    planner: &Planner<'a>,
    choice: &Choice<'a>,
    given: Vec<String>,
) -> Result<Chosen<'a>> {
    let (examined, item) = (choice.examined, planner.work_item(choice)?);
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
        return Ok(Chosen {
            obstacle: Some((Verdict::SetupRequired, advice)),
            ..Chosen::default()
        });
    }
    let is_given = !given.is_empty();
    let mut tests = if is_given { given } else { vec![item.output_path.clone()] };
    let modified = |test: &String| planner.repo.absolute(test).metadata().ok()?.modified().ok();
    let written = tests.iter().filter_map(modified).max();
    // A report that came after the test no longer says which lines the item was about.
    let is_as_planned =
        examined.gap.is_open() && (written.is_none() || examined.measured_at < written);
    if !is_as_planned && !is_given && written.is_some() {
        tests.extend(item.related_tests.into_iter().filter(|test| *test != item.output_path));
    }
    let target = match is_as_planned {
        true => Target {
            source: &examined.source,
            lines: examined.gap.open_lines(),
            faults: choice.suspects(),
            tests: tests.clone(),
        },
        false => whole(examined, tests.clone()),
    };
    let obstacle = written.is_none().then(|| {
        let advice = format!(
            "{} does not exist. Write it, or pass the test as `testFiles`.",
            code(&item.output_path)
        );
        (Verdict::NoTests, advice)
    });
    Ok(Chosen { targets: vec![target], tests, suites: Vec::new(), obstacle })
}

fn for_change<'a>(
    call: &Call,
    survey: &'a Survey,
    planner: &Planner<'a>,
    given: Vec<String>,
) -> Result<Chosen<'a>> {
    let can_be_served = |&(subject, examined): &(&'a Subject, &'a Examined)| {
        let choices = planner.possible_choices(subject, examined);
        is_script(&subject.path) && choices.iter().any(|choice| !choice.layer.needs_browser())
    };
    let (files, others): (Vec<_>, Vec<_>) = survey
        .examined()
        .filter(|(_, examined)| examined.gap.has_code() || examined.removes_code)
        .partition(can_be_served);
    if !others.is_empty() {
        let others: Vec<&str> = others.iter().map(|(subject, _)| subject.path.as_str()).collect();
        let message = format!(
            "The verdict leaves out changed code that no Jest or Vitest layer is for: {}.",
            list(&others, 5)
        );
        call.warn([Warning::new(WarningCode::NotVerified, message)]);
    }
    let paths: Vec<&str> = files.iter().map(|(subject, _)| subject.path.as_str()).collect();
    let mut related = planner.inventory.related(&paths, false)?;
    if !given.is_empty() {
        // Within a package the run itself tells, even of an import that cannot be followed.
        for ((subject, _), related) in files.iter().zip(&mut related) {
            let may_load = |test: &&String| {
                related.contains(test) || paths::contains(&subject.package.dir, test)
            };
            *related = given.iter().filter(may_load).cloned().collect();
        }
    }
    let tests: BTreeSet<&String> = related.iter().flatten().chain(&given).collect();
    let tests: Vec<String> = tests.into_iter().cloned().collect();
    let obstacle = tests.is_empty().then(|| match files.is_empty() {
        true => format!(
            "There is no code to verify among {}. If you expected some, pass another `base`.",
            survey.description
        ),
        false => "No test loads the changed code. Call generate_test_plan, and write its tests."
            .to_owned(),
    });
    let targets = files.iter().zip(related).map(|((_, examined), tests)| whole(examined, tests));
    Ok(Chosen {
        targets: targets.collect(),
        tests,
        suites: Vec::new(),
        obstacle: obstacle.map(|advice| (Verdict::NoTests, advice)),
    })
}

impl Chosen<'_> {
    fn find_runners(&mut self, call: &Call, planner: &Planner) {
        let mut by_dir = BTreeMap::new();
        for test in &self.tests {
            let is_spec =
                planner.store.get(test).is_ok_and(|source| source.imports_name("@playwright/test"));
            let setup = TestSetup::find(planner.repo, paths::parent(test)).filter(|_| !is_spec);
            let dir = setup.as_ref().map(|setup| setup.dir.clone());
            by_dir.entry(dir).or_insert((setup, Vec::new())).1.push(test.clone());
        }
        for (setup, tests) in by_dir.into_values() {
            let unknown = || {
                format!(
                    "No package.json names a Jest or Vitest that runs {}. Add a `test` script, or for a Playwright spec call run_playwright_test.",
                    code(&tests[0])
                )
            };
            let launcher = setup
                .ok_or_else(unknown)
                .and_then(|setup| Launcher::new(planner.repo, setup, &call.settings.helpers));
            match launcher {
                Ok(launcher) => self.suites.push(Suite { launcher, tests }),
                Err(advice) => self.obstacle = Some((Verdict::SetupRequired, advice)),
            }
        }
        // Where no run can say which lines ran, every fault on them must.
        if self.suites.iter().any(|suite| suite.launcher.missing_for_coverage().is_some()) {
            for target in &mut self.targets {
                target.faults = suspects(target.source, &target.lines, None);
            }
        }
    }
}
