mod answer;
mod rows;
mod slips;
mod subject;
pub(super) mod summary;
mod view;

use std::collections::BTreeSet;

use acm_base::prose::list;
use acm_base::{Error, ErrorCode, Result, Warning, WarningCode};
use acm_changes::Include;
use acm_survey::{Inquiry, LeftOut, Mode, ScopeArguments, Survey, Using};
use acm_verify::{Check, Clock, Settings, Status, Targets, Unfinished};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use self::answer::Answer;
use self::slips::Slip;
use self::subject::Subject;
use self::view::View;
use super::checking::{
    Narrowing, Protected, Start, exemptions_of, first_stage_of, pause_with, put_in_order, time_for,
};
use super::cursor::Cursor;
use super::evidence::{cache_of, survey_with_evidence};
use super::planning::with_planner;
use crate::call::Call;
use crate::operation::Operation;

const DEFAULT_MAX_FAULTS: u32 = 1_000;
/// An answer of the usual size has no room for more rows.
const MOST_WATCHED: usize = 20;

pub(super) struct VerifyTests;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Request {
    #[serde(flatten)]
    scope: ScopeArguments,
    /// A work item's id. Default: all changed lines.
    work_item_id: Option<String>,
    /// Relative to cwd. Default: the work item's, else those related to the change.
    test_files: Option<Vec<String>>,
    /// Only these files or folders, relative to cwd.
    source_files: Option<Vec<String>>,
    /// The reportPath that the work item was planned with.
    report_path: Option<String>,
    /// The change is meant to alter no behaviour, so do not try it undone.
    refactor: Option<bool>,
    /// Wrong versions of your own to try too.
    slips: Option<Vec<Slip>>,
    /// Start the runner anew for each fault. Far slower.
    fresh: Option<bool>,
    /// Most faults to run in this call. Default 1000.
    #[schemars(range(min = 1))]
    max_faults: Option<u32>,
    /// Time for this call. Default 50000.
    #[schemars(range(min = 100, max = 86_400_000))]
    timeout_ms: Option<u32>,
    /// The last answer's nextCursor.
    cursor: Option<String>,
}

impl Request {
    fn test_files(&self, call: &Call, survey: &Survey) -> Result<Vec<String>> {
        let mut files = BTreeSet::new();
        for given in self.test_files.iter().flatten() {
            let path = survey.project.path_argument(call, "testFiles", given)?;
            if !survey.project.repo.absolute(&path).is_file() {
                return Err(Error::new(
                    ErrorCode::NotFound,
                    format!("`testFiles` names {given}, which is no file."),
                    "Pass test files, relative to `cwd`.",
                ));
            }
            files.insert(path);
        }
        Ok(Vec::from_iter(files))
    }

    /// Warns of code that the request asks for and that the verdict does not speak of.
    fn left_out_warnings(
        &self,
        survey: &Survey,
        narrowing: &Narrowing,
        targets: &Targets,
    ) -> Vec<Warning> {
        let is_asked_for = |path: &str| match self.work_item_id {
            Some(_) => targets.paths().contains(&path),
            None => narrowing.wants(path),
        };
        let files =
            survey.left_out().filter(|(cause, path)| cause.hides_code() && is_asked_for(path));
        let warn = |LeftOut { reason, files, .. }| {
            let message = format!("The verdict leaves out code ({reason}): {}.", list(&files, 5));
            Warning::new(WarningCode::NotVerified, message)
        };
        LeftOut::by_cause(files).into_iter().map(warn).collect()
    }

    /// The evidence that an item was planned with says where its test goes.
    fn survey(&self, call: &Call, scope: &ScopeArguments) -> Result<Survey> {
        match self.work_item_id {
            Some(_) => {
                survey_with_evidence(call, scope, self.report_path.as_deref(), Include::EVERYTHING)
            }
            None => Survey::run(call, scope, Using::Nothing, Include::EVERYTHING),
        }
    }

    fn is_item_of(&self, path: &str) -> bool {
        self.work_item_id.as_ref().is_some_and(|id| id.ends_with(&format!(":{path}")))
    }

    /// Tests that are named need not be all that catch a fault, so they answer only for the change or the item.
    fn protected_survey(&self, start: &Start) -> Result<(Protected, Narrowing)> {
        let (call, survey) = (start.call, self.survey(start.call, &self.scope)?);
        let narrowing = Narrowing::new(call, &survey, self.source_files.as_deref())?;
        let is_wanted = |path: &str| match self.work_item_id {
            Some(_) => self.is_item_of(path),
            None => self.test_files.iter().flatten().next().is_none() && narrowing.wants(path),
        };
        let for_now =
            |survey: &Survey, unfinished| answer_before_any_run(start, survey, unfinished);
        let mut protected =
            start.protect::<VerifyTests>(survey, &is_wanted, |_, _| Ok(None), for_now)?;
        let is_in_scope =
            protected.survey.examined().any(|(subject, _)| self.is_item_of(&subject.path));
        let may_be_of_a_scan = self.scope.mode.is_none() && protected.survey.mode == Mode::Diff;
        // The item came from the scan of an untouched branch, which its test has now changed.
        if self.work_item_id.is_some()
            && !is_in_scope
            && may_be_of_a_scan
            && protected.unfinished.is_none()
        {
            let scan = ScopeArguments { mode: Some(Mode::Workspace), ..self.scope.clone() };
            protected.survey = self.survey(call, &scan)?;
        }
        Ok((protected, narrowing))
    }
}

fn answer_before_any_run(start: &Start, survey: &Survey, unfinished: Unfinished) -> Result<Answer> {
    let cursor = unfinished.can_go_on.then(|| start.cursor.write(&first_stage_of(survey)));
    let view = View::of_status(Status::before_any_run(survey, unfinished), cursor);
    Answer::new(start.call, &Subject::default(), view, &survey.exemptions)
}

impl Operation for VerifyTests {
    const NAME: &'static str = "verify_tests";
    const TITLE: &'static str = "Prove that tests catch the faults";
    const DESCRIPTION: &'static str = "After writing a test, proves that it fails when the code is wrong: runs it \
        twice, then against each fault and the change undone, behind a guard. Edits no source. Jest, backstage-cli, Vitest, Mocha, node:test, Playwright. \
        If `incomplete`, call again with nextCursor. If it fails, call generate_test_plan.";
    const READ_ONLY: bool = false;

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "workItemId": "unit:src/fee.ts" })
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        let start = Start {
            call,
            clock: Clock::new(time_for(request.timeout_ms)),
            cursor: Cursor::read(request.cursor.as_deref()),
            given: request.cursor.as_deref(),
            uses_cache: true,
            is_fresh: request.fresh == Some(true),
        };
        let (Protected { survey, heirs, unfinished, .. }, narrowing) =
            request.protected_survey(&start)?;
        // A check measures the lines itself, so warnings about reports do not apply.
        call.retract(|warning| warning.code.is_about_evidence());
        if let Some(unfinished) = unfinished {
            return answer_before_any_run(&start, &survey, unfinished);
        }
        narrowing.confirm(&survey)?;
        with_planner(call, &survey, |survey, planner| {
            let given = request.test_files(call, survey)?;
            let cache = cache_of(call, &survey.project);
            let is_refactor = request.refactor == Some(true);
            let slips = request.slips.iter().flatten();
            let sources = slips.clone().map(|it| it.source(call, survey, &planner));
            let sources = sources.collect::<Result<Vec<_>>>()?;
            let slips = slips.zip(&sources).map(|(slip, source)| slip.fault_in(source));
            let slips = slips.collect::<Result<Vec<_>>>()?;
            let mut subject = match &request.work_item_id {
                Some(id) => {
                    Subject::of_item(survey, &planner, &cache, id, given, is_refactor, &slips)?
                }
                None => {
                    let is_wanted = |path: &str| narrowing.wants(path);
                    let mut targets =
                        Targets::of_sources(survey, &planner, &is_wanted, is_refactor);
                    targets.propose(&slips);
                    Subject::of_targets(survey, &planner, &cache, targets, given, &is_wanted)?
                }
            };
            let mut related = std::mem::take(&mut subject.related);
            let Subject { targets, tests, obstacle, .. } = &subject;
            call.warn(targets.warnings.clone());
            call.warn(request.left_out_warnings(survey, &narrowing, targets));
            if let Some(obstacle) = obstacle {
                return Answer::new(
                    call,
                    &subject,
                    View::of_obstacle(targets, obstacle.clone()),
                    &survey.exemptions,
                );
            }
            let cursor = &start.cursor;
            let settings = Settings {
                workspace: &planner,
                survey,
                targets,
                cache: &cache,
                clock: &start.clock,
                progress: &|message| call.host.progress(message),
                began: cursor.began,
                goes_on: request.cursor.is_some(),
                uses_cache: true,
                is_verifying: true,
                is_fresh: start.is_fresh,
                most_faults: request.max_faults.unwrap_or(DEFAULT_MAX_FAULTS) as usize,
                most_watched: MOST_WATCHED,
            };
            let order = put_in_order(&planner, survey, targets, &mut related);
            let check = Check::new(settings, related, tests, order);
            let fingerprint = check.fingerprint();
            start.confirm_cursor(survey, &fingerprint)?;
            let answer = |status: Status, can_go_on: bool| {
                call.warn(status.warnings.clone());
                let exemptions = exemptions_of(call, &status, targets, &heirs)?;
                Answer::new(
                    call,
                    &subject,
                    View::of_status(status, can_go_on.then(|| cursor.write(&fingerprint))),
                    &exemptions,
                )
            };
            let pause = |status: Status| pause_with::<Self>(call, answer(status, true).ok()?);
            check.run(
                call.host,
                &call.settings.helpers,
                call.settings.may_linger.then_some(&pause),
            )?;
            let status = check.status()?;
            let can_go_on = status.can_go_on;
            answer(status, can_go_on)
        })
    }
}
