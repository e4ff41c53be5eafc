//! Whether an agent may stop. `src-ts/cli/hook.ts` speaks each client's protocol.

use std::fs;
use std::path::PathBuf;

use acm_base::{Error, Result, digest};
use acm_changes::Include;
use acm_survey::{Mode, ScopeArguments, Survey, Using};
use acm_verify::Verdict;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::call::Call;
use crate::operation::Operation;
use crate::operations::check_changes;
use crate::operations::evidence::cache_of;
use crate::pages;

/// `init` gives the hook this long, and a check needs some of it to stop its servers.
pub(super) const TIME_LIMIT_SECONDS: u32 = 300;
const CHECK_MS: u32 = (TIME_LIMIT_SECONDS - 60) * 1000;
/// An agent that edits and gets nowhere is let go after this many holds in a row.
const MOST_HOLDS: u32 = 5;

pub(crate) struct StopHook;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Request {
    /// Repository, workspace or package folder. Default: the agent's.
    cwd: Option<String>,
    /// Time for the check. Default 240000.
    #[schemars(range(min = 100, max = 86_400_000))]
    timeout_ms: Option<u32>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Answer {
    /// What the agent must do before it stops.
    #[serde(skip_serializing_if = "Option::is_none")]
    hold: Option<String>,
    /// What the user should know.
    #[serde(skip_serializing_if = "Option::is_none")]
    notice: Option<String>,
}

/// What the hook last saw of one folder.
#[derive(Default, Serialize, Deserialize)]
struct Memory {
    branch: String,
    summary: String,
    /// How often in a row it has held the agent back.
    holds: u32,
}

/// A digest of the branch as it is now, and the file in which the hook remembers it.
fn look(call: &Call, cwd: Option<&String>) -> Result<(String, Option<PathBuf>)> {
    let scope =
        ScopeArguments { cwd: cwd.cloned(), base: None, mode: Some(Mode::Diff), workspace: None };
    let survey = Survey::run(call, &scope, Using::Nothing, Include::EVERYTHING)?;
    let project = &survey.project;
    let paths = survey.diff.iter().flat_map(|diff| diff.paths());
    let state = |path| {
        let written = project.repo.absolute(path).metadata().and_then(|it| it.modified()).ok();
        // The text outlasts a checkout or a formatter, and a large file has none.
        project.store.get(path).map_or_else(|_| digest(written), |it| digest(&it.text))
    };
    let branch = digest(Vec::from_iter(paths.map(|path| (path, state(path)))));
    let name = format!("hook-{}.json", digest(&project.scope));
    Ok((branch, cache_of(call, project).dir().map(|dir| dir.join(name))))
}

/// Gives the summary, and what the agent could do about it.
fn check(call: &Call, request: &Request) -> Result<(Verdict, String, Option<String>)> {
    let time = request.timeout_ms.unwrap_or(CHECK_MS);
    check_changes::conduct(
        call,
        &check_changes::Request::within(request.cwd.clone(), time),
        |answer, wording| {
            let has_work =
                !wording.planned.plan.choices.is_empty() || !wording.status.blocked.is_empty();
            let check = serde_json::to_value(answer).map_err(Error::internal)?;
            if wording.verdict == Verdict::SetupRequired {
                let (summary, blocked) = (wording.summary(), &check["blocked"][0]);
                let said = [&blocked["nextStep"], &blocked["failures"][0]["message"]];
                let lines = [summary.as_str()]
                    .into_iter()
                    .chain(said.into_iter().filter_map(Value::as_str));
                return Ok((wording.verdict, Vec::from_iter(lines).join("\n"), None));
            }
            let hold = has_work
                .then(|| pages::render("hold.md", json!({ "check": check })))
                .transpose()?;
            Ok((wording.verdict, wording.summary(), hold))
        },
    )
}

impl Operation for StopHook {
    const NAME: &'static str = "stop_hook";
    const TITLE: &'static str = "Decide whether an agent may stop";
    const DESCRIPTION: &'static str =
        "Checks the branch, unless nothing has changed since the last call.";
    const READ_ONLY: bool = false;
    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({})
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        let (branch, file) = look(call, request.cwd.as_ref())?;
        let text = file.as_ref().and_then(|file| fs::read_to_string(file).ok());
        let last: Memory =
            text.and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default();
        let remember = |memory: &Memory| {
            let file = file.as_ref()?;
            fs::create_dir_all(file.parent()?).ok()?;
            fs::write(file, json!(memory).to_string()).ok()
        };
        if last.branch == branch {
            let notice = (last.holds > 0).then(|| {
                format!("The agent has changed nothing since this check. {}", last.summary)
            });
            remember(&Memory { holds: 0, ..last });
            return Ok(Answer { hold: None, notice });
        }
        let checked = check(call, &request);
        // The tests may have written files.
        let (branch, _) = look(call, request.cwd.as_ref())?;
        let (verdict, summary, hold) = checked.inspect_err(|_| {
            remember(&Memory { branch: branch.clone(), ..Memory::default() });
        })?;
        let hold = hold.filter(|_| last.holds < MOST_HOLDS);
        let holds = if hold.is_some() { last.holds + 1 } else { 0 };
        // A hook that cannot remember would hold the agent back for ever.
        let hold = remember(&Memory { branch, summary: summary.clone(), holds }).and(hold);
        let is_news = hold.is_none() && verdict != Verdict::NoFaults;
        Ok(Answer { hold, notice: is_news.then_some(summary) })
    }
}
