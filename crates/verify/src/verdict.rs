use acm_gaps::Gap;
use acm_plan::Suspect;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Failure, Tally};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    SetupRequired,
    NoTests,
    Failing,
    Flaky,
    Weak,
    Incomplete,
    NoFaults,
    Proven,
}

/// Those that ask for work come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Missed,
    NotReached,
    Caught,
    Timeout,
    Unviable,
    NotTried,
}

pub struct Tried<'a> {
    pub suspect: Suspect<'a>,
    pub outcome: Outcome,
    pub caught_by: Option<String>,
    /// A run settled it, in this call or an earlier one.
    pub(crate) has_run: bool,
    pub(crate) target: usize,
}

#[derive(Default)]
pub struct Findings<'a> {
    /// What the runs on the real code showed, where that leaves nothing to try.
    pub blocked: Option<Verdict>,
    /// The runs on the real code did not both fit the time.
    pub is_cut_short: bool,
    pub tally: Tally,
    pub failures: Vec<Failure>,
    /// The best first.
    pub faults: Vec<Tried<'a>>,
    /// For each target. `None` where the run did not measure it.
    pub gaps: Vec<Option<Gap>>,
    pub next_cursor: Option<String>,
}

impl Findings<'_> {
    pub fn count(&self, outcome: Outcome) -> usize {
        self.faults.iter().filter(|fault| fault.outcome == outcome).count()
    }

    pub fn open_lines(&self) -> usize {
        self.gaps.iter().flatten().map(|gap| gap.uncovered.len()).sum()
    }

    pub fn verdict(&self) -> Verdict {
        let has = |outcome| self.count(outcome) > 0;
        self.blocked.unwrap_or(match () {
            _ if has(Outcome::Missed) || has(Outcome::NotReached) || self.open_lines() > 0 => {
                Verdict::Weak
            }
            _ if has(Outcome::NotTried) || self.is_cut_short => Verdict::Incomplete,
            _ if has(Outcome::Caught) || has(Outcome::Timeout) => Verdict::Proven,
            _ => Verdict::NoFaults,
        })
    }
}
