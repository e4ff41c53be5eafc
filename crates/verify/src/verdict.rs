//! The outcome of each fault, and the verdict that they lead to.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use acm_faults::{Fault, Kind};
use acm_gaps::{Gap, Reach};
use acm_runners::Stop;
use acm_source::RegionId;
use acm_survey::{Protected, Seen};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::results::TestName;
use crate::sight::Sight;
use crate::standing::FaultKey;
use crate::{Failure, Tally, Targets};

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
    Stopped,
    Caught,
    Timeout,
    Unviable,
    NotTried,
}

/// Why a fault has its outcome, where that is not plain.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Remark {
    Stopped(StoppedAct),
    /// The fault only crashed or hung this test.
    AssertsNothing(Option<String>),
    /// The fault made a test slow, which then passed with more time.
    OnlySlow,
}

/// What the guard did not let a run do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StoppedAct {
    /// These words go on from "It would".
    pub act: String,
    /// The act would go through if this server were listed as disposable.
    pub server: Option<String>,
    /// The tests do it with no fault on too.
    pub is_the_tests_own: bool,
}

impl StoppedAct {
    pub(crate) fn of(stop: &Stop) -> Self {
        Self { act: stop.act.clone(), server: stop.server.clone(), is_the_tests_own: false }
    }

    pub(crate) fn of_unseen_copy(path: &str) -> Self {
        let act = format!("use {path} in a way that a private copy cannot stand in for");
        Self { act, server: None, is_the_tests_own: false }
    }
}

/// Why a fault took a fresh process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Fallback {
    /// Its code also runs where a loaded file cannot switch it on, as in a global set-up or a child process.
    NoSwitch,
    /// Its test file did not stay loaded.
    NotWarm,
    /// No rerun caught it, and its test file cannot be loaded anew in the same process.
    NoReload,
    /// Its tests start programs or send a server more than reads, which only a whole run can repeat.
    Acts,
    /// The passes disagreed, a test ran into its time limit, or it hung or ended the process.
    Unsteady,
}

/// A fault, and what is known of it so far.
#[derive(Clone)]
pub struct FaultState<'a> {
    pub fault: Fault<'a>,
    pub outcome: Outcome,
    pub remark: Option<Remark>,
    pub(crate) catcher: Option<TestName>,
    /// What was seen of it, and in which test file.
    pub(crate) sight: Option<(String, Sight)>,
    /// Why it took a fresh process, where the run was warm.
    pub fallback: Option<Fallback>,
    /// Where the measuring run never got to its code, the outermost region around it that did not run.
    pub unrun: Option<RegionId>,
    /// The test that caught it at the base, where it is a fault of unchanged code.
    pub protector: Option<&'a Protected>,
    pub(crate) target: usize,
    /// Its place among the faults of its target.
    pub(crate) place: usize,
}

impl<'a> FaultState<'a> {
    pub(crate) fn untried(targets: &Targets<'a>, (target, place): FaultKey) -> Self {
        let fault = targets.list[target].faults[place].clone();
        Self {
            outcome: if fault.obstacle().is_some() { Outcome::Unviable } else { Outcome::NotTried },
            fault,
            remark: None,
            catcher: None,
            sight: None,
            fallback: None,
            unrun: None,
            protector: targets.list[target].protector_of(place),
            target,
            place,
        }
    }

    pub(crate) fn key(&self) -> FaultKey {
        (self.target, self.place)
    }

    pub fn sight(&self) -> Option<&Sight> {
        self.sight.as_ref().map(|(_, sight)| sight)
    }

    pub fn seen(&self) -> Seen {
        let Some((file, sight)) = &self.sight else { return Seen::default() };
        let named =
            |title: &str| TestName { file: file.clone(), title: title.to_owned() }.to_string();
        let absorbed_in = sight.absorbed_in().map(named);
        Seen { needs: Some(sight.needs), witness: sight.witness.clone(), absorbed_in }
    }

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
}

impl Obstacle {
    pub fn new(verdict: Verdict, advice: impl Into<String>) -> Self {
        Self { verdict, advice: Some(advice.into()), failures: Vec::new() }
    }

    pub(crate) fn of_failures(verdict: Verdict, failures: Vec<Failure>) -> Self {
        Self { verdict, advice: None, failures }
    }
}

#[derive(Clone, Default)]
pub struct Findings<'a> {
    /// Some tests have yet to run, or cannot.
    pub is_cut_short: bool,
    pub tally: Tally,
    /// The most telling fault comes first.
    pub faults: Vec<FaultState<'a>>,
    /// There is one gap for each target, once a run has measured them.
    pub gaps: Vec<Gap>,
    unparsed: Vec<&'a str>,
}

impl<'a> Findings<'a> {
    /// The findings before any run, in which every fault is untried.
    pub fn of(targets: &Targets<'a>) -> Self {
        let mut faults = Vec::new();
        for (target, each) in targets.list.iter().enumerate() {
            let keys = (0..each.faults.len()).map(|place| (target, place));
            faults.extend(keys.map(|key| FaultState::untried(targets, key)));
        }
        faults.sort_by_key(|state| Reverse(state.fault.weight));
        Self { faults, unparsed: targets.set_aside.unparsed.clone(), ..Self::default() }
    }

    pub(crate) fn cut_short() -> Self {
        Self { is_cut_short: true, ..Self::default() }
    }

    pub fn count(&self, outcome: Outcome) -> usize {
        self.faults.iter().filter(|fault| fault.outcome == outcome).count()
    }

    /// How many faults of unchanged code the base's tests caught, and the branch's do not.
    pub fn lost(&self) -> usize {
        self.faults.iter().filter(|it| it.protector.is_some() && it.asks_for_work()).count()
    }

    pub fn open_lines(&self) -> usize {
        self.gaps.iter().map(|gap| gap.uncovered.len()).sum()
    }

    /// The files of which nothing is known, though they have changed: one that does not parse, or whose
    /// change cannot be undone and has no other fault that was caught.
    pub fn unjudged(&self) -> Vec<&'a str> {
        let judged: BTreeSet<usize> = self
            .faults
            .iter()
            .filter(|state| state.is_caught() && state.protector.is_none())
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
        if has(Outcome::Missed) || has(Outcome::NotReached) || self.open_lines() > 0 {
            Verdict::Weak
        } else if has(Outcome::NotTried)
            || has(Outcome::Stopped)
            || self.is_cut_short
            || !self.unjudged().is_empty()
        {
            Verdict::Incomplete
        } else if has(Outcome::Caught) || has(Outcome::Timeout) {
            Verdict::Proven
        } else {
            Verdict::NoFaults
        }
    }
}
