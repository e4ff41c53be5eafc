use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use acm_base::Warning;
use acm_faults::{Fault, Kind};
use acm_gaps::{Gap, Reach};
use acm_source::RegionId;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::measured::Measured;
use crate::results::TestName;
use crate::warm::{Note, Progress};
use crate::{Failure, Fallback, InScope, Tally};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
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

/// An answer lists faults in this order, so that missed ones come before caught ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Missed,
    NotReached,
    Caught,
    Timeout,
    Unviable,
    NotTried,
}

/// Why a fault has its outcome, where that is not plain. A cursor keeps the kind, and not the detail.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Remark {
    /// The guard stopped this act.
    Stopped(Option<String>),
    /// The fault only crashed or hung this test.
    AssertsNothing(Option<String>),
    /// The fault made a test slow, which then passed with more time.
    OnlySlow,
    /// A check has stopped trying the fault, although slow test files were left.
    GivenUp,
}

impl Remark {
    pub(crate) fn without_detail(&self) -> Self {
        match self {
            Self::Stopped(_) => Self::Stopped(None),
            Self::AssertsNothing(_) => Self::AssertsNothing(None),
            other => other.clone(),
        }
    }
}

/// A fault, and what is known of it so far.
#[derive(Clone)]
pub struct FaultState<'a> {
    pub fault: Fault<'a>,
    pub outcome: Outcome,
    pub remark: Option<Remark>,
    pub(crate) catcher: Option<TestName>,
    /// Stands for the `catcher` of an earlier call, until the tests are known again.
    pub(crate) catcher_key: Option<String>,
    /// Why it took a fresh process, where the run was warm.
    pub fallback: Option<Fallback>,
    /// A test that has failed with it once, which is no catch yet.
    pub(crate) lead: Option<TestName>,
    /// Where the measuring run never got to its code, the outermost region around it that did not run.
    pub unrun: Option<RegionId>,
    pub(crate) target: usize,
    /// Its place among the faults of its target.
    pub(crate) place: usize,
    /// An earlier call settled it.
    pub(crate) is_from_cursor: bool,
    /// The time that it took in all test files together.
    pub(crate) spent: Duration,
}

impl FaultState<'_> {
    pub fn caught_by(&self) -> Option<String> {
        self.catcher.as_ref().map(ToString::to_string)
    }

    /// The outermost region around it that did not run, if its own did not.
    pub(crate) fn unrun_around(&self, gap: &Gap) -> Option<RegionId> {
        let around = self.fault.source.facts().enclosing(self.fault.region);
        around.take_while(|&id| gap.reach[id] == Reach::NotRun).last()
    }
}

/// What keeps the faults from deciding the verdict.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Obstacle {
    pub verdict: Verdict,
    /// What to do, where the verdict does not say it.
    pub advice: Option<String>,
    /// What failed on the real code.
    pub failures: Vec<Failure>,
    /// This is set where the tests run, and only this source cannot be tried with them.
    pub(crate) source: Option<String>,
}

impl Obstacle {
    pub(crate) fn new(verdict: Verdict, advice: impl Into<String>) -> Self {
        Self { verdict, advice: Some(advice.into()), failures: Vec::new(), source: None }
    }

    pub(crate) fn of_failures(verdict: Verdict, failures: Vec<Failure>) -> Self {
        Self { verdict, advice: None, failures, source: None }
    }

    /// The part of the obstacle that is about one test file, if that file is known to be a cause.
    pub(crate) fn of_file(&self, test: &str, is_alone: bool) -> Option<Self> {
        let mut failures = self.failures.clone();
        failures.retain(|it| it.file.as_deref().map_or(is_alone, |file| file == test));
        // Where no test ran since one file does not load, that file fails.
        let verdict =
            if self.verdict == Verdict::NoTests { Verdict::Failing } else { self.verdict };
        let is_of_tests = verdict != Verdict::SetupRequired && !failures.is_empty();
        is_of_tests.then(|| Self { verdict, failures, ..self.clone() })
    }

    pub(crate) fn flaky(failures: Vec<Failure>) -> Self {
        Self::of_failures(Verdict::Flaky, failures)
    }
}

#[derive(Clone, Default)]
pub struct Findings<'a> {
    pub obstacle: Option<Obstacle>,
    /// The runs on the real code did not both fit the time.
    pub is_cut_short: bool,
    pub tally: Tally,
    /// The most telling fault comes first.
    pub faults: Vec<FaultState<'a>>,
    /// There is one gap for each target, once a run has measured them.
    pub gaps: Vec<Gap>,
    /// The key is a test file that a run has measured.
    pub(crate) measured: BTreeMap<String, Measured>,
    unparsed: Vec<&'a str>,
    pub warnings: Vec<Warning>,
    pub next_cursor: Option<String>,
}

impl<'a> Findings<'a> {
    /// The findings before any run, in which every fault is untried.
    pub fn of(scope: &InScope<'a>) -> Self {
        let mut faults = Vec::new();
        for (target, each) in scope.targets.iter().enumerate() {
            faults.extend(each.faults.iter().enumerate().map(|(place, fault)| FaultState {
                fault: fault.clone(),
                outcome: if fault.obstacle().is_some() {
                    Outcome::Unviable
                } else {
                    Outcome::NotTried
                },
                remark: None,
                catcher: None,
                catcher_key: None,
                fallback: None,
                lead: None,
                unrun: None,
                target,
                place,
                is_from_cursor: false,
                spent: Duration::ZERO,
            }));
        }
        faults.sort_by_key(|state| Reverse(state.fault.weight));
        Self { faults, unparsed: scope.set_aside.unparsed.clone(), ..Self::default() }
    }

    pub fn blocked(scope: &InScope<'a>, obstacle: Obstacle) -> Self {
        Self { obstacle: Some(obstacle), ..Self::of(scope) }
    }

    /// A catch in a warm file stands, even where the run around it did not come to its end.
    pub(crate) fn take_catches(&mut self, progress: &Progress) {
        for (&index, note) in &progress.notes {
            if let Note::Caught(outcome, name) = note {
                (self.faults[index].outcome, self.faults[index].catcher) =
                    (*outcome, Some(name.clone()));
            }
        }
    }

    pub fn count(&self, outcome: Outcome) -> usize {
        self.faults.iter().filter(|fault| fault.outcome == outcome).count()
    }

    pub fn open_lines(&self) -> usize {
        self.gaps.iter().map(|gap| gap.uncovered.len()).sum()
    }

    pub fn failures(&self) -> &[Failure] {
        self.obstacle.as_ref().map_or(&[], |obstacle| &obstacle.failures)
    }

    /// The files of which nothing is known, though they have changed: one that does not parse, or whose
    /// change cannot be undone and has no other fault that was caught.
    pub fn unjudged(&self) -> Vec<&'a str> {
        let judged: BTreeSet<usize> = self
            .faults
            .iter()
            .filter(|state| state.is_caught())
            .map(|state| state.target)
            .collect();
        let is_in_doubt = |state: &&FaultState| {
            state.fault.kind == Kind::ChangeUndone
                && state.outcome == Outcome::Unviable
                && !judged.contains(&state.target)
        };
        let in_doubt =
            self.faults.iter().filter(is_in_doubt).map(|state| state.fault.source.path.as_str());
        Vec::from_iter(in_doubt.chain(self.unparsed.iter().copied()).collect::<BTreeSet<_>>())
    }

    pub fn verdict(&self) -> Verdict {
        let has = |outcome| self.count(outcome) > 0;
        if let Some(obstacle) = &self.obstacle {
            obstacle.verdict
        } else if has(Outcome::Missed) || has(Outcome::NotReached) || self.open_lines() > 0 {
            Verdict::Weak
        } else if has(Outcome::NotTried) || self.is_cut_short || !self.unjudged().is_empty() {
            Verdict::Incomplete
        } else if has(Outcome::Caught) || has(Outcome::Timeout) {
            Verdict::Proven
        } else {
            Verdict::NoFaults
        }
    }
}
