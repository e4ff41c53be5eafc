//! The order of a trial: the real code, then each fault that the tests reach, for as long as there is time.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use acm_base::{Error, lock, paths};
use acm_gaps::Gap;

use crate::attempt::reaching;
use crate::baseline::Baseline;
use crate::bench::Bench;
use crate::cursor::Cursor;
use crate::probing::Probing;
use crate::warm::{Candidate, Note, Progress, Room, Warmth};
use crate::{Clock, Findings, InScope, Obstacle, Outcome, Target, measured};

/// A warm run begins no fault this close to the deadline, so that it can still end by itself.
const TIME_TO_END_A_RUN: Duration = Duration::from_secs(3);
/// In a short call, that margin is at most the time left divided by this, so that faults still get most of it.
const MARGIN_DIVISOR: u32 = 10;

/// Answers with what is known so far, and waits. It gives the time of the call that goes on, if one does.
type Pause<'p> = dyn Fn(Findings) -> Option<Duration> + Sync + 'p;

pub struct Trial<'a> {
    pub root: &'a Path,
    pub bench: &'a dyn Bench,
    pub scope: &'a InScope<'a>,
    pub clock: &'a Clock,
    pub max_faults: usize,
    /// Without a way to pause, a run on the real code is ended when the time is up.
    pub pause: Option<&'a Pause<'a>>,
    /// Each fault gets processes of its own, and no test file stays loaded.
    pub is_fresh: bool,
    /// The trial settles one fault at least, even where that takes more than its time.
    pub must_get_further: bool,
}

/// Why a trial does not go on.
pub(crate) enum Halt {
    OutOfTime,
    Blocked(Obstacle),
    Failed(Error),
}

/// How far a call may go past its time. One that goes on from a cursor must get somewhere with its first fault.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Overtime {
    None,
    /// The call goes on until a test has failed with the fault once, which the cursor can hold.
    UntilLead,
    UntilSettled,
}

/// A trial under way.
pub(crate) struct Proceedings<'t, 'a> {
    pub trial: &'t Trial<'a>,
    pub findings: Findings<'a>,
    pub has_passed: bool,
    pub overtime: Overtime,
    /// The memory that a run with faults may use, once a plain run has shown it.
    pub most_bytes: Option<u64>,
    /// For each batch, what further copies of its files may use, once a plain run has shown it.
    pub rooms: Vec<Room>,
    /// For each batch, how long its plain run took.
    pub plain_times: Vec<Duration>,
    is_measured: bool,
    pub progress: &'t Mutex<Progress>,
    /// This digest changes whenever the code, the tests or the faults do.
    pub subject: &'t str,
}

impl<'a> Trial<'a> {
    pub fn run(&self, cursor: Option<&str>) -> acm_base::Result<Findings<'a>> {
        let subject = self.scope.fingerprint();
        let mut findings = Findings::of(self.scope);
        let earlier = cursor
            .map(|text| Cursor::read(text, &subject, self.scope, &mut findings.faults))
            .transpose()?;
        let had_passed = earlier.as_ref().map(|cursor| cursor.has_passed);
        let progress = Mutex::new(earlier.map(|cursor| cursor.progress).unwrap_or_default());
        let known_before = lock(&progress).clone();
        let mut proceedings = Proceedings {
            trial: self,
            findings,
            has_passed: had_passed == Some(true),
            overtime: Overtime::None,
            most_bytes: None,
            rooms: Vec::new(),
            plain_times: Vec::new(),
            is_measured: false,
            progress: &progress,
            subject: &subject,
        };
        let halt = proceedings.conduct(cursor.is_some()).err();
        let Proceedings { mut findings, has_passed, is_measured, .. } = proceedings;
        let progress = lock(&progress).clone();
        let write = |findings: &Findings| {
            Cursor { has_passed, progress: progress.clone() }.write(
                &findings.faults,
                self.scope,
                &subject,
            )
        };
        match halt {
            Some(Halt::Failed(error)) => return Err(error),
            Some(Halt::Blocked(obstacle)) => findings.obstacle = Some(obstacle),
            Some(Halt::OutOfTime) if !is_measured => {
                findings.is_cut_short = true;
                findings.take_catches(&progress);
                // A cold cache may be why. If a second call gets no further, only more time helps.
                let is_further = had_passed != Some(has_passed) && had_passed != Some(true)
                    || progress.files != known_before.files;
                findings.next_cursor = is_further.then(|| write(&findings));
            }
            Some(Halt::OutOfTime) | None => {
                if findings.count(Outcome::NotTried) > 0 {
                    findings.next_cursor = Some(write(&findings));
                }
            }
        }
        Ok(findings)
    }
}

impl<'a> Proceedings<'_, 'a> {
    fn conduct(&mut self, goes_on: bool) -> Result<(), Halt> {
        let (trial, scope) = (self.trial, self.trial.scope);
        let untried = self.untried();
        let wanted = if trial.is_fresh { &[][..] } else { &untried };
        let probing = Probing::new(scope, &self.findings.faults, wanted);
        let candidates = wanted.iter().map(|&index| {
            let (state, switch) =
                (&self.findings.faults[index], probing.first_switch + index as u32);
            let own_load = (!probing.switches.contains(&switch))
                .then(|| probing.points_before(&scope.targets, state));
            Candidate { index, fault: state.fault.clone(), switch, own_load }
        });
        let warmth = Warmth {
            trial,
            probing: &probing,
            candidates: candidates.collect(),
            total: self.findings.faults.len(),
            progress: self.progress,
            margin: if trial.pause.is_some() {
                Duration::ZERO
            } else {
                (self.time_left() / MARGIN_DIVISOR).min(TIME_TO_END_A_RUN)
            },
            attended: Mutex::default(),
        };
        let baseline = self.baseline(&probing, (!wanted.is_empty()).then_some(&warmth))?;
        self.is_measured = true;
        let hits: BTreeSet<u32> =
            baseline.runs.iter().flat_map(|run| &run.hits).map(|(point, _)| *point).collect();
        self.take_in(&probing, &baseline, &hits);

        let mut left = Vec::new();
        for index in
            self.untried().into_iter().filter(|index| trial.is_fresh || untried.contains(index))
        {
            let state = &mut self.findings.faults[index];
            state.spent = lock(self.progress).spent.get(&index).copied().unwrap_or_default();
            let points = probing.points_before(&scope.targets, state);
            let batches = scope.batches.iter().zip(&baseline.runs);
            let files: Vec<String> =
                batches.flat_map(|(batch, usual)| reaching(batch, usual, &points)).collect();
            let is_hit_elsewhere = hits.contains(&(probing.first_switch + index as u32));
            match warmth.verdict(index, &files, is_hit_elsewhere) {
                Some(Note::Caught(outcome, name)) => {
                    (state.outcome, state.catcher) = (outcome, Some(name))
                }
                Some(Note::Missed(remark)) => {
                    (state.outcome, state.remark) = (Outcome::Missed, remark)
                }
                Some(Note::Unviable) => state.outcome = Outcome::Unviable,
                Some(Note::Unreached) => state.outcome = Outcome::NotReached,
                Some(Note::Fresh(why)) => left.push((index, points, why)),
                None => {}
            }
        }
        // What a warm file has settled is progress enough for one call.
        if let Some((first, ..)) = left.first()
            && (goes_on || trial.must_get_further)
            && self.untried().first()
                == untried.iter().find(|&&index| self.findings.faults[index].unrun.is_none())
        {
            let has_lead = self.findings.faults[*first].lead.is_some();
            self.overtime = if has_lead || trial.must_get_further {
                Overtime::UntilSettled
            } else {
                Overtime::UntilLead
            };
        }
        for (index, points, why) in left {
            let (fault, total) = (&self.findings.faults[index].fault, self.findings.faults.len());
            let place = format!("{}:{}", paths::file_name(&fault.source.path), fault.line);
            trial.bench.progress(&format!(
                "Trying fault {} of {total}, at {place}, in a fresh process",
                index + 1
            ));
            let started = Instant::now();
            let settled = self.try_fault(index, &points, &baseline)?;
            let state = &mut self.findings.faults[index];
            state.spent += started.elapsed();
            (state.outcome, state.catcher, state.remark) =
                (settled.outcome, settled.catcher, settled.remark);
            state.fallback = (!trial.is_fresh).then_some(why);
            self.overtime = Overtime::None;
        }
        Ok(())
    }

    /// The places of as many untried faults as this call may try.
    fn untried(&self) -> Vec<usize> {
        let faults = &self.findings.faults;
        let untried = (0..faults.len()).filter(|&index| faults[index].outcome == Outcome::NotTried);
        untried.take(self.trial.max_faults).collect()
    }

    /// What the measuring run settles: the state of each line, and the faults that no test gets to.
    fn take_in(&mut self, probing: &Probing, baseline: &Baseline, hits: &BTreeSet<u32>) {
        let targets = self.trial.scope.targets.iter().enumerate();
        let gap = |(index, target): (usize, &Target)| {
            let observed = probing.observed(index, target, hits);
            Gap::from_reach(target.source.facts(), &target.lines, observed)
        };
        let gaps: Vec<Gap> = targets.map(gap).collect();
        self.findings.measured = measured::by_file(self.trial.scope, probing, &baseline.runs);
        Cursor::name_catchers(&mut self.findings.faults, &baseline.runs);
        for state in &mut self.findings.faults {
            let unrun = state.unrun_around(&gaps[state.target]);
            if unrun.is_some() && state.fault.obstacle().is_none() && !state.fault.spans_files() {
                (state.outcome, state.unrun) = (Outcome::NotReached, unrun);
            }
        }
        self.findings.gaps = gaps;
    }
}
