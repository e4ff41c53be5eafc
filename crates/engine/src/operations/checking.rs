//! What the two tools that run tests have in common.

use std::collections::HashSet;
use std::time::Duration;

use acm_base::{Error, ErrorCode, Result, WarningCode, paths};
use acm_plan::Planner;
use acm_survey::{Cause, Survey};
use acm_verify::{Findings, Outcome, Targets};
use schemars::JsonSchema;
use serde::Serialize;

use crate::call::Call;
use crate::operation::{Operation, reply};

/// Clients give up on a call after 60 seconds.
const DEFAULT_TIMEOUT_MS: u32 = 50_000;
/// A source with more tests than this is settled late, so it lets those with fewer go first.
const FEW_TESTS: usize = 8;
/// Where a branch changes no more of a source's tests than this, it has most likely written them for that source.
const FEW_CHANGED_TESTS: usize = 2;

pub(super) fn time_for(timeout_ms: Option<u32>) -> Duration {
    Duration::from_millis(timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS).into())
}

/// Gives the caller an answer for now, and waits. The result is the time of the call that goes on, if one does.
pub(super) fn pause_with<O: Operation>(call: &Call, answer: O::Answer) -> Option<Duration> {
    let reply = reply::<O>(call, answer).ok()?;
    call.retract(|warning| warning.code == WarningCode::AnswerCut);
    Some(time_for(call.host.pause(&serde_json::json!(reply).to_string())?.timeout_ms))
}

/// Puts the test that is most about each change first, and gives the places of the targets by urgency.
pub(super) fn put_in_order(
    planner: &Planner,
    survey: &Survey,
    targets: &Targets,
    related: &mut [Vec<String>],
) -> Vec<usize> {
    let changed: HashSet<&String> =
        survey.subjects.iter().filter(|_| !planner.is_scan).map(|it| &it.path).collect();
    let is_few = |tests: &[String]| {
        tests.iter().filter(|test| changed.contains(test)).count() <= FEW_CHANGED_TESTS
    };
    for (path, tests) in targets.paths().into_iter().zip(related.iter_mut()) {
        if tests.len() > FEW_TESTS {
            let likeliest = planner.likeliest_test(survey, path);
            tests.sort_by_key(|test| Some(test) != likeliest.as_ref());
        }
        if is_few(tests) {
            tests.sort_by_key(|test| !changed.contains(test));
        }
    }
    let mut order = planner.by_urgency(survey, &targets.paths());
    order.sort_by_key(|&target| related[target].len() > FEW_TESTS);
    order
}

/// The files that a verdict leaves out. Unlike a patch, it speaks of code that was only removed or moved, since
/// that is tried undone.
pub(super) fn left_out_of<'s>(targets: &'s Targets, survey: &'s Survey) -> Vec<(Cause, &'s str)> {
    let unserved = targets.set_aside.unserved.iter().map(|subject| subject.path.as_str());
    let judged: HashSet<&str> = unserved.clone().chain(targets.paths()).collect();
    let others = survey
        .left_out()
        .filter(|(cause, path)| *cause == Cause::IgnoreComment || !judged.contains(path));
    unserved.map(|path| (Cause::NoFaultCanBeServed, path)).chain(others).collect()
}

/// The files and folders of `sourceFiles`. Without any, all that is in scope is wanted.
pub(super) struct Narrowing(Vec<String>);

impl Narrowing {
    pub fn new(call: &Call, survey: &Survey, given: Option<&[String]>) -> Result<Self> {
        let resolve = |given: &String| {
            let path = survey.project.path_argument(call, "sourceFiles", given)?;
            if survey.subjects.iter().any(|subject| paths::contains(&path, &subject.path)) {
                return Ok(path);
            }
            Err(Error::new(
                ErrorCode::NotFound,
                format!("`sourceFiles` names {given}, which is not among {}.", survey.description),
                "Pass changed files or their folders, relative to `cwd`. For a file that has not changed, also set `mode` to workspace.",
            ))
        };
        given.unwrap_or_default().iter().map(resolve).collect::<Result<_>>().map(Self)
    }

    pub fn wants(&self, path: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|wanted| paths::contains(wanted, path))
    }
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Counts {
    caught: usize,
    timeout: usize,
    missed: usize,
    not_reached: usize,
    stopped: usize,
    unviable: usize,
    not_tried: usize,
    dismissed: usize,
}

impl Counts {
    pub fn of(findings: &Findings, targets: &Targets) -> Self {
        Self {
            caught: findings.count(Outcome::Caught),
            timeout: findings.count(Outcome::Timeout),
            missed: findings.count(Outcome::Missed),
            not_reached: findings.count(Outcome::NotReached),
            stopped: findings.count(Outcome::Stopped),
            unviable: findings.count(Outcome::Unviable),
            not_tried: findings.count(Outcome::NotTried),
            dismissed: targets.set_aside.dismissed.len(),
        }
    }
}
