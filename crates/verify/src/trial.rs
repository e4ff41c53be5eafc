//! The order of a trial: the real code, then each fault that the tests reach, for as long as there is time.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use acm_base::prose::{code, list};
use acm_base::{Error, lock, paths, text};
use acm_gaps::Reach;
use acm_source::MAX_SOURCE_BYTES;

use crate::attempt::reaching;
use crate::baseline::Baseline;
use crate::bench::{Bench, Experiment};
use crate::cursor::Cursor;
use crate::probing::Probing;
use crate::results::Results;
use crate::warm::{Note, Progress, Warmth};
use crate::{Batch, Findings, InScope, Obstacle, Outcome, Verdict};

/// A warm run begins no fault this close to the deadline, so that it can still end by itself.
const TIME_TO_END_A_RUN: Duration = Duration::from_secs(3);

pub struct Limits {
    pub deadline: Instant,
    pub max_faults: usize,
}

pub struct Trial<'a> {
    pub root: &'a Path,
    pub bench: &'a dyn Bench,
    pub scope: &'a InScope<'a>,
    pub limits: Limits,
    /// Each fault gets processes of its own, and no test file stays loaded.
    pub is_fresh: bool,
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
    /// Until a test has failed with the fault once, which the cursor can hold.
    UntilLead,
    UntilSettled,
}

/// A trial under way.
pub(crate) struct Proceedings<'t, 'a> {
    pub trial: &'t Trial<'a>,
    pub findings: Findings<'a>,
    pub has_passed: bool,
    pub overtime: Overtime,
    /// What a run with faults may use, once a plain run has shown it.
    pub most_bytes: Option<u64>,
    is_measured: bool,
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
            is_measured: false,
        };
        let halt = proceedings.conduct(&progress, cursor.is_some()).err();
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
            _ if findings.count(Outcome::NotTried) > 0 => {
                findings.next_cursor = Some(write(&findings))
            }
            _ => {}
        }
        Ok(findings)
    }
}

impl<'a> Proceedings<'_, 'a> {
    fn conduct(&mut self, progress: &Mutex<Progress>, goes_on: bool) -> Result<(), Halt> {
        let (trial, scope) = (self.trial, self.trial.scope);
        let untried = self.untried();
        let wanted = if trial.is_fresh { &[][..] } else { &untried };
        let probing = Probing::new(scope, &self.findings.faults, wanted);
        let switched = wanted.iter().map(|&index| (index, probing.first_switch + index as u32));
        let switched = switched.filter(|(_, switch)| probing.switches.contains(switch));
        let warmth = Warmth {
            trial,
            probing: &probing,
            faults: switched
                .map(|(index, switch)| (index, switch, self.findings.faults[index].fault.clone()))
                .collect(),
            total: self.findings.faults.len(),
            progress,
            until: trial.limits.deadline - (self.time_left() / 10).min(TIME_TO_END_A_RUN),
            attended: Mutex::default(),
        };
        let baseline = self.baseline(&probing, Some(&warmth).filter(|it| !it.faults.is_empty()))?;
        self.is_measured = true;
        let hits: BTreeSet<u32> =
            baseline.runs.iter().flat_map(|run| &run.hits).map(|(point, _)| *point).collect();
        self.take_in(&probing, &baseline, &hits);

        let mut left = Vec::new();
        for index in
            self.untried().into_iter().filter(|index| trial.is_fresh || untried.contains(index))
        {
            let tried = &mut self.findings.faults[index];
            let points = probing.points_before(&scope.targets, tried);
            let batches = scope.batches.iter().zip(&baseline.runs);
            let files: Vec<String> =
                batches.flat_map(|(batch, usual)| reaching(batch, usual, &points)).collect();
            let is_hit_elsewhere = hits.contains(&(probing.first_switch + index as u32));
            match warmth.verdict(index, &files, is_hit_elsewhere) {
                Some(Note::Caught(outcome, name)) => {
                    (tried.outcome, tried.catcher) = (outcome, Some(name))
                }
                Some(Note::Missed(remark)) => {
                    (tried.outcome, tried.remark) = (Outcome::Missed, remark)
                }
                Some(Note::Unviable) => tried.outcome = Outcome::Unviable,
                Some(Note::Unreached) => tried.outcome = Outcome::NotReached,
                Some(Note::Fresh(why)) => left.push((index, points, why)),
                None => {}
            }
        }
        // What a warm file has settled is progress enough for one call.
        if let Some((first, ..)) = left.first()
            && goes_on
            && self.untried().first()
                == untried.iter().find(|&&index| !self.findings.faults[index].is_unrun)
        {
            let has_lead = self.findings.faults[*first].lead.is_some();
            self.overtime = if has_lead { Overtime::UntilSettled } else { Overtime::UntilLead };
        }
        for (index, points, why) in left {
            let (fault, total) = (&self.findings.faults[index].fault, self.findings.faults.len());
            let place = format!("{}:{}", paths::file_name(&fault.source.path), fault.line);
            trial.bench.progress(&format!(
                "Trying fault {} of {total}, at {place}, in a fresh process",
                index + 1
            ));
            let settled = self.try_fault(index, &points, &baseline)?;
            let tried = &mut self.findings.faults[index];
            (tried.outcome, tried.catcher, tried.remark) =
                (settled.outcome, settled.catcher, settled.remark);
            tried.fallback = (!trial.is_fresh).then_some(why);
            self.overtime = Overtime::None;
        }
        Ok(())
    }

    /// The places of as many as this call may try.
    fn untried(&self) -> Vec<usize> {
        let faults = &self.findings.faults;
        let untried = (0..faults.len()).filter(|&index| faults[index].outcome == Outcome::NotTried);
        untried.take(self.trial.limits.max_faults).collect()
    }

    /// What the measuring run settles: the state of each line, and the faults that no test gets to.
    fn take_in(&mut self, probing: &Probing, baseline: &Baseline, hits: &BTreeSet<u32>) {
        let targets = self.trial.scope.targets.iter().enumerate();
        let gaps: Vec<_> =
            targets.map(|(index, target)| probing.gap(index, target, hits)).collect();
        Cursor::name_catchers(&mut self.findings.faults, &baseline.runs);
        for tried in &mut self.findings.faults {
            let is_unrun = gaps[tried.target].reach[tried.fault.region] == Reach::NotRun;
            if is_unrun && tried.fault.obstacle().is_none() && !tried.fault.spans_files() {
                (tried.outcome, tried.is_unrun) = (Outcome::NotReached, true);
            }
        }
        self.findings.gaps = gaps;
    }

    pub fn time_left(&self) -> Duration {
        self.trial.limits.deadline.saturating_duration_since(Instant::now())
    }

    /// No result counts unless the sources and tests are still those of the start.
    pub fn run(&mut self, batch: &Batch, experiment: &Experiment) -> Result<Results, Halt> {
        let results = self.trial.bench.run(&batch.launcher, experiment).map_err(Halt::Failed)?;
        self.findings.warnings.extend(results.warnings.iter().cloned());
        let scope = self.trial.scope;
        let test_code = scope.test_code();
        let watched = scope
            .targets
            .iter()
            .map(|target| target.source)
            .chain(test_code.iter().map(AsRef::as_ref));
        let changed = watched.filter(|source| {
            let now = text::read(&paths::absolute(self.trial.root, &source.path), MAX_SOURCE_BYTES);
            !now.is_ok_and(|text| text == source.text)
        });
        let changed: Vec<String> = changed.map(|source| code(&source.path)).collect();
        if changed.is_empty() {
            return Ok(results);
        }
        let advice = format!(
            "{} changed while the tests ran, so there is no verdict. Call again without `cursor` once it is saved. If the tests write it themselves, stop them doing so.",
            list(&changed, 3)
        );
        Err(Halt::Blocked(Obstacle::new(Verdict::Incomplete, advice)))
    }
}
