//! The order of a trial: the real code, then each fault that the tests reach, for as long as there is time.

use std::path::Path;
use std::time::{Duration, Instant};

use acm_base::prose::{code, list};
use acm_base::{Error, paths, text};
use acm_gaps::Reach;
use acm_source::MAX_SOURCE_BYTES;

use crate::baseline::Baseline;
use crate::bench::{Bench, Experiment};
use crate::catch::HOOK;
use crate::cursor::Cursor;
use crate::probing::Probing;
use crate::results::{Results, TestName};
use crate::{Batch, Findings, InScope, Obstacle, Outcome, Verdict};

pub struct Limits {
    pub deadline: Instant,
    pub max_faults: usize,
}

pub struct Trial<'a> {
    pub root: &'a Path,
    pub bench: &'a dyn Bench,
    pub scope: &'a InScope<'a>,
    pub limits: Limits,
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
    /// Every test and hook that can catch a fault, in order. Empty until the measuring run is over.
    catchers: Vec<TestName>,
}

impl<'a> Trial<'a> {
    pub fn run(&self, cursor: Option<&str>) -> acm_base::Result<Findings<'a>> {
        let subject = self.scope.fingerprint();
        let earlier = cursor.map(|text| Cursor::read(text, &subject)).transpose()?;
        let had_passed = earlier.as_ref().map(|cursor| cursor.has_passed);
        let mut proceedings = Proceedings {
            trial: self,
            findings: Findings::of(self.scope),
            has_passed: had_passed == Some(true),
            overtime: Overtime::None,
            catchers: Vec::new(),
        };
        let halt = proceedings.conduct(earlier).err();
        let Proceedings { mut findings, has_passed, catchers, .. } = proceedings;
        match halt {
            Some(Halt::Failed(error)) => return Err(error),
            Some(Halt::Blocked(obstacle)) => findings.obstacle = Some(obstacle),
            Some(Halt::OutOfTime) if catchers.is_empty() => {
                findings.is_cut_short = true;
                // A cold cache may be why. If a second call gets no further, only more time helps.
                let is_further = had_passed != Some(has_passed) && had_passed != Some(true);
                findings.next_cursor =
                    is_further.then(|| Cursor::write(has_passed, &[], &[], &subject));
            }
            _ if findings.count(Outcome::NotTried) > 0 => {
                findings.next_cursor =
                    Some(Cursor::write(true, &findings.faults, &catchers, &subject));
            }
            _ => {}
        }
        Ok(findings)
    }
}

impl Proceedings<'_, '_> {
    fn conduct(&mut self, earlier: Option<Cursor>) -> Result<(), Halt> {
        let scope = self.trial.scope;
        let probing = Probing::new(&scope.targets, &scope.test_code());
        let baseline = self.baseline(&probing)?;
        let targets = scope.targets.iter().enumerate();
        let gaps: Vec<_> =
            targets.map(|(index, target)| probing.gap(index, target, &baseline.runs)).collect();
        self.catchers = catchers(&baseline);
        if let Some(cursor) = &earlier {
            cursor.restore(&mut self.findings.faults, &self.catchers);
        }
        for fault in &mut self.findings.faults {
            let is_unrun = gaps[fault.target].reach[fault.fault.region] == Reach::NotRun;
            if is_unrun && fault.fault.obstacle().is_none() && !fault.fault.spans_files() {
                (fault.outcome, fault.is_unrun) = (Outcome::NotReached, true);
            }
        }
        self.findings.gaps = gaps;

        let faults = &self.findings.faults;
        let untried = (0..faults.len()).filter(|&index| faults[index].outcome == Outcome::NotTried);
        let untried: Vec<usize> = untried.take(self.trial.limits.max_faults).collect();
        if let Some(&first) = untried.first()
            && earlier.is_some()
        {
            let has_lead = faults[first].lead.is_some();
            self.overtime = if has_lead { Overtime::UntilSettled } else { Overtime::UntilLead };
        }
        for index in untried {
            let (fault, total) = (&self.findings.faults[index], self.findings.faults.len());
            let (source, line) = (fault.fault.source, fault.fault.line);
            let place = format!("{}:{line}", paths::file_name(&source.path));
            self.trial
                .bench
                .progress(&format!("Trying fault {} of {total}, at {place}", index + 1));
            let points = probing.points_before(&scope.targets, fault);
            let settled = self.try_fault(index, &points, &baseline)?;
            let fault = &mut self.findings.faults[index];
            (fault.outcome, fault.catcher, fault.remark) =
                (settled.outcome, settled.catcher, settled.remark);
            self.overtime = Overtime::None;
        }
        Ok(())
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

fn catchers(baseline: &Baseline) -> Vec<TestName> {
    let tests = baseline.runs.iter().flat_map(|run| &run.tests).map(|test| &test.name);
    let with_hook =
        |name: &TestName| [name.clone(), TestName { title: HOOK.to_owned(), ..name.clone() }];
    let mut names: Vec<TestName> = tests.flat_map(with_hook).collect();
    names.sort();
    names.dedup();
    names
}
