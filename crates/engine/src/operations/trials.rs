//! What the two tools that run tests have in common.

use std::collections::HashSet;
use std::time::Duration;

use acm_base::{Error, ErrorCode, Result, paths};
use acm_survey::{Cause, Survey};
use acm_verify::{Findings, InScope, Outcome};
use schemars::JsonSchema;
use serde::Serialize;

use crate::call::Call;

/// Clients give up on a call after 60 seconds.
const DEFAULT_TIMEOUT_MS: u32 = 50_000;

pub(super) fn time_for(timeout_ms: Option<u32>) -> Duration {
    Duration::from_millis(timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS).into())
}

/// The files that a verdict leaves out. Unlike a patch, it speaks of code that was only removed or moved, since
/// that is tried undone.
pub(super) fn left_out_of<'s>(scope: &'s InScope, survey: &'s Survey) -> Vec<(Cause, &'s str)> {
    let unserved = scope.set_aside.unserved.iter().map(|subject| subject.path.as_str());
    let judged: HashSet<&str> = unserved.clone().chain(scope.paths()).collect();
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
    unviable: usize,
    not_tried: usize,
    dismissed: usize,
}

impl Counts {
    pub fn of(findings: &Findings, scope: &InScope) -> Self {
        Self {
            caught: findings.count(Outcome::Caught),
            timeout: findings.count(Outcome::Timeout),
            missed: findings.count(Outcome::Missed),
            not_reached: findings.count(Outcome::NotReached),
            unviable: findings.count(Outcome::Unviable),
            not_tried: findings.count(Outcome::NotTried),
            dismissed: scope.set_aside.dismissed.len(),
        }
    }
}
