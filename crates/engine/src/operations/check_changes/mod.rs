mod answer;
mod cursor;
mod summary;

use std::sync::Mutex;

use acm_base::{Result, WarningCode};
use acm_changes::Include;
use acm_survey::{Inquiry, Mode, Survey, Using};
use acm_verify::{Check, Clock, InScope, Processes, Status};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

pub(super) use self::answer::Answer;
use self::answer::Page;
use self::cursor::Cursor;
use super::evidence::cache_of;
use super::planning::{Planned, with_planner};
use super::trials::{Narrowing, time_for};
use crate::call::Call;
use crate::operation::{Operation, reply};

pub(super) struct CheckChanges;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Request {
    /// Repository, workspace or package folder.
    cwd: Option<String>,
    /// Ref to diff against. Default: the branch this one merges into.
    base: Option<String>,
    /// diff: changed lines. workspace: all source. Default diff.
    mode: Option<Mode>,
    /// Only this workspace.
    workspace: Option<String>,
    /// Only these files or folders, relative to cwd.
    source_files: Option<Vec<String>>,
    /// The change is meant to alter no behaviour, so do not try it undone.
    refactor: Option<bool>,
    /// Use stored results. Default true.
    cache: Option<bool>,
    /// Time for this call. Default 50000.
    #[schemars(range(min = 100, max = 86_400_000))]
    timeout_ms: Option<u32>,
    /// The last answer's nextCursor.
    cursor: Option<String>,
}

/// `finish` gets the last answer, and the plan that it was made from.
pub(super) fn conduct<T>(
    call: &Call,
    request: &Request,
    finish: impl FnOnce(Answer, &Planned) -> Result<T>,
) -> Result<T> {
    let clock = Clock::new(time_for(request.timeout_ms));
    // A scan runs every test of the workspace, so only `mode` asks for one.
    let arguments = acm_survey::ScopeArguments {
        cwd: request.cwd.clone(),
        base: request.base.clone(),
        mode: request.mode.or(Some(Mode::Diff)),
        workspace: request.workspace.clone(),
    };
    let survey = Survey::run(call, &arguments, Using::Nothing, Include::EVERYTHING)?;
    let narrowing = Narrowing::new(call, &survey, request.source_files.as_deref())?;
    let cursor = Cursor::read(request.cursor.as_deref());
    with_planner(call, &survey, |survey, planner| {
        let is_wanted = |path: &str| narrowing.wants(path);
        let scope =
            InScope::of_sources(survey, &planner, &is_wanted, request.refactor == Some(true));
        call.warn(scope.warnings.clone());
        let check = Check {
            survey,
            planner: &planner,
            scope: &scope,
            cache: &cache_of(call, &survey.project),
            bench: &Processes::new(&survey.project.repo.root, call.host, call.cancel)?,
            clock: &clock,
            adapters: &call.settings.helpers,
            began: cursor.began,
            is_anew: request.cache == Some(false),
            goes_on: request.cursor.is_some(),
        };
        let mut checking = check.begin()?;
        let subject = checking.fingerprint();
        if let Some(text) = &request.cursor {
            cursor.confirm(text, &subject)?;
        }
        let page = Page {
            call,
            scope: &scope,
            narrowing: &narrowing,
            subject: &subject,
            cursor: Mutex::new(cursor),
        };
        let pause = |status: Status| {
            let answer = page.answer(status, true, |answer, _| Ok(answer)).ok()?;
            let reply = reply::<CheckChanges>(call, answer).ok()?;
            call.retract(|warning| warning.code == WarningCode::AnswerCut);
            Some(time_for(call.host.pause(&json!(reply).to_string())?.timeout_ms))
        };
        checking.conduct(call.settings.may_linger.then_some(&pause))?;
        let status = checking.status()?;
        // A cold cache may be why a first call gets nowhere. If a later one does too, only more time helps.
        let is_stored = status.warnings.iter().all(|it| it.code != WarningCode::NotStored);
        let may_go_on = is_stored && (status.has_got_further || request.cursor.is_none());
        page.answer(status, may_go_on, finish)
    })
}

impl Operation for CheckChanges {
    const NAME: &'static str = "check_changes";
    const TITLE: &'static str = "What a branch's tests still lack";
    const DESCRIPTION: &'static str = "Start here, and call again until the verdict is `proven`. Runs the tests \
        related to a branch, tries faults in its changed code, and lists what is left: code that no test runs, and \
        faults that none catches. Needs no coverage report, edits no source, and repeats nothing that still holds. \
        Go on with nextCursor. For an item's brief, pass its id to generate_test_plan. If this fails, call that.";
    const READ_ONLY: bool = false;

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "cwd": "/repo/workspaces/shop" })
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        conduct(call, &request, |answer, _| Ok(answer))
    }
}
