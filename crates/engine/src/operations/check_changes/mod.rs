mod answer;
mod branch;
mod sharing;
mod summary;

use std::sync::Mutex;

use acm_base::Result;
use acm_changes::Include;
use acm_survey::{Mode, Survey, Using};
use acm_verify::{Clock, Shard};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

pub(super) use self::answer::Answer;
use self::branch::Branch;
use self::sharing::{Results, share_of};
pub(super) use self::summary::{Wording, title_of};
use super::checking::{Narrowing, Protected, Start, time_for};
use super::cursor::Cursor;
use super::evidence::cache_of;
use crate::call::Call;
use crate::operation::Operation;

pub(super) struct CheckChanges;

#[derive(Default, Deserialize, JsonSchema)]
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
    /// Run all Playwright specs, or none. Default: the changed ones.
    browser: Option<bool>,
    /// Use stored results. Default true.
    cache: Option<bool>,
    /// K/N: only the Kth of N shares, for CI.
    shard: Option<String>,
    /// Folder of results that CI carries between machines.
    results: Option<String>,
    /// Time for this call. Default 50000.
    #[schemars(range(min = 100, max = 86_400_000))]
    timeout_ms: Option<u32>,
    /// The last answer's nextCursor.
    cursor: Option<String>,
}

impl Request {
    pub fn within(cwd: Option<String>, timeout_ms: u32) -> Self {
        Self { cwd, timeout_ms: Some(timeout_ms), ..Self::default() }
    }
}

/// `finish` gets the last answer, and all that it was made from.
pub(super) fn conduct<T>(
    call: &Call,
    request: &Request,
    finish: impl FnOnce(Answer, &Wording) -> Result<T>,
) -> Result<T> {
    let start = Start {
        call,
        clock: Clock::new(time_for(request.timeout_ms)),
        cursor: Cursor::read(request.cursor.as_deref()),
        given: request.cursor.as_deref(),
        uses_cache: request.cache != Some(false),
        is_fresh: false,
    };
    // A scan runs every test of the workspace, so only `mode` asks for one.
    let arguments = acm_survey::ScopeArguments {
        cwd: request.cwd.clone(),
        base: request.base.clone(),
        mode: request.mode.or(Some(Mode::Diff)),
        workspace: request.workspace.clone(),
    };
    let shard = request.shard.as_deref().map(str::parse::<Shard>).transpose()?;
    let survey = Survey::run(call, &arguments, Using::Nothing, Include::EVERYTHING)?;
    let (project, is_refactor) = (survey.project.clone(), request.refactor == Some(true));
    let cache = cache_of(call, &project);
    let mut narrowing = Narrowing::new(call, &survey, request.source_files.as_deref())?;
    narrowing.share = shard
        .map(|it| share_of(call, &survey, &narrowing, it, is_refactor, request.browser))
        .transpose()?;
    let results = request.results.as_deref();
    let results = results
        .map(|it| Results::open(&start, &project, &cache, it, shard.is_some()))
        .transpose()?;
    let branch = Branch {
        start: &start,
        narrowing: &narrowing,
        cache: &cache,
        is_refactor,
        browser: request.browser,
        cursor: Mutex::new(start.cursor.clone()),
        has_run: false.into(),
    };
    let Protected { survey, heirs, keys, unfinished } = start.protect::<CheckChanges>(
        survey,
        &|path| narrowing.wants(path),
        |survey, tests| branch.go_ahead_of(survey, tests),
        |survey, unfinished| branch.answer_for_now(survey, unfinished, |answer, _| Ok(answer)),
    )?;
    let put_back = || results.map_or(Ok(()), |it| it.put_back(&keys));
    if let Some(unfinished) = unfinished {
        put_back()?;
        return branch.answer_for_now(&survey, unfinished, finish);
    }
    // An unchanged source may be another shard's, and is then not in the survey.
    if shard.is_none() {
        narrowing.confirm(&survey)?;
    }
    branch.run_to_the_end(&survey, &heirs, put_back, finish)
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
