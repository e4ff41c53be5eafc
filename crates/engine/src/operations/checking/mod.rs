//! What the two tools that run tests have in common.

mod narrowing;
mod stages;

use std::collections::{BTreeSet, HashSet};
use std::time::Duration;

use acm_base::{Result, WarningCode};
use acm_plan::Planner;
use acm_survey::{Cause, Exemption, Inquiry, Survey};
use acm_verify::{Findings, Outcome, Status, Targets};
use schemars::JsonSchema;
use serde::Serialize;

pub(super) use self::narrowing::Narrowing;
pub(super) use self::stages::{Protected, Start, first_stage_of};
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

/// All that the branch has taken out of the check. Some of that only shows in a run.
pub(super) fn exemptions_of(
    call: &Call,
    status: &Status,
    targets: &Targets,
    heirs: &BTreeSet<String>,
) -> Result<Vec<Exemption>> {
    let mut all = status.survey.exemptions.clone();
    let dismissed = targets
        .set_aside
        .wholly_dismissed
        .iter()
        .filter(|file| all.iter().all(|it| it.file != **file));
    let dismissed = dismissed.map(|file| Exemption {
        file: (*file).to_owned(),
        means: "dismissing every fault of its change",
    });
    all.extend(Vec::from_iter(dismissed));
    let has_other_command = !status.idle.is_empty() && status.survey.changes_a_test_command()?;
    let is_changed = |test: &String| status.survey.subjects.iter().any(|it| it.path == *test);
    for test in &status.idle {
        let means = if heirs.contains(test) {
            "moving tests to this file, which the test command does not run"
        } else if has_other_command && !is_changed(test) {
            "a new test command, which does not run it"
        } else {
            continue;
        };
        all.push(Exemption { file: test.clone(), means });
    }
    call.warn(all.iter().map(Exemption::warning));
    Ok(all)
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
    let tried = targets.list.iter().filter(|it| !it.faults.is_empty() || !it.lines.is_empty());
    let judged: HashSet<&str> =
        unserved.clone().chain(tried.map(|it| it.source.path.as_str())).collect();
    let others = survey
        .left_out()
        .filter(|(cause, path)| *cause == Cause::IgnoreComment || !judged.contains(path));
    unserved.map(|path| (Cause::NoFaultCanBeServed, path)).chain(others).collect()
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
    /// Those of the missed and the not reached that are in unchanged code, and that a test of the base caught.
    lost: usize,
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
            lost: findings.lost(),
        }
    }
}
