//! Tries one fault. A catch is a test that fails with it on, passes with it off, and fails with it on again.
//! The second failure comes straight after a pass, so nothing that an earlier fault left can explain it.

use std::time::Duration;

use acm_base::prose::code;
use acm_faults::{Fault, Kind, served_alone};

use crate::baseline::Baseline;
use crate::bench::Experiment;
use crate::catch::{Judge, Sign};
use crate::results::{Results, TestName};
use crate::trial::{Halt, Overtime, Proceedings};
use crate::{Batch, Failure, Obstacle, Outcome, Remark, Verdict};

/// The point that a fault is switched by.
const SWITCH: u32 = 0;
/// A fault's run may take this many clean runs, and this much more for a test's own time limit.
pub(crate) const SLOWDOWN: u32 = 3;
pub(crate) const GRACE: Duration = Duration::from_secs(7);
/// What a test gets beyond its own limit when it is tried again, to tell a slow one from one that hangs.
pub(crate) const PATIENCE: Duration = Duration::from_secs(10);
/// A fault's run may use this many times the memory of a clean one, and this much more.
const MEMORY_FACTOR: u64 = 2;
const MEMORY_MARGIN: u64 = 512 << 20;
/// Runs that disagree are tried once more before the tests are called flaky.
const ROUNDS: usize = 2;

pub(crate) struct Settled {
    pub outcome: Outcome,
    pub catcher: Option<TestName>,
    pub remark: Option<Remark>,
}

impl Settled {
    fn new(outcome: Outcome) -> Self {
        Self { outcome, catcher: None, remark: None }
    }
}

/// One fault under one batch.
struct Attempt<'a> {
    batch: &'a Batch,
    usual: &'a Results,
    baseline: &'a Baseline,
    fault: &'a Fault<'a>,
    served_on: &'a [(String, String)],
    served_off: &'a [(String, String)],
    /// The test files that reach the fault.
    tests: Vec<String>,
}

impl Proceedings<'_, '_> {
    /// `points` are those that the measuring run passed on its way to the fault.
    pub(crate) fn try_fault(
        &mut self,
        index: usize,
        points: &[u32],
        baseline: &Baseline,
    ) -> Result<Settled, Halt> {
        let fault = &self.findings.faults[index].fault.clone();
        let Some((on, off)) = served_alone(fault, SWITCH) else {
            return Ok(Settled::new(Outcome::Unviable));
        };
        let mut best = Settled::new(Outcome::NotReached);
        for (batch, usual) in self.trial.scope.batches.iter().zip(&baseline.runs) {
            let tests = reaching(batch, usual, points);
            if tests.is_empty() {
                continue;
            }
            let attempt =
                Attempt { batch, usual, baseline, fault, served_on: &on, served_off: &off, tests };
            let settled = self.settle(index, &attempt)?;
            match (settled.outcome, best.outcome) {
                (Outcome::Caught | Outcome::Timeout, _) => return Ok(settled),
                (Outcome::NotReached, _) | (_, Outcome::Missed) => {}
                _ => best = settled,
            }
        }
        Ok(best)
    }

    fn settle(&mut self, index: usize, attempt: &Attempt) -> Result<Settled, Halt> {
        let mut doubt = Obstacle::flaky(Vec::new());
        let mut was_slow = false;
        for round in 0..ROUNDS {
            let lead =
                self.findings.faults[index].lead.take_if(|name| attempt.tests.contains(&name.file));
            let (first, run) = match lead {
                Some(name) => (Sign::Failed(name), Results::default()),
                None => self.switched_on(attempt, &attempt.tests, round > 0)?,
            };
            let tests = match &first {
                Sign::Unreached => return Ok(Settled::new(Outcome::NotReached)),
                Sign::Unnoticed(remark) => {
                    let remark = remark.clone().or(was_slow.then_some(Remark::OnlySlow));
                    return Ok(Settled { remark, ..Settled::new(Outcome::Missed) });
                }
                Sign::Failed(name) | Sign::Hung(name) => {
                    // If the time runs out now, the next call goes on from here.
                    self.findings.faults[index].lead = Some(name.clone());
                    if self.overtime == Overtime::UntilLead {
                        self.overtime = Overtime::None;
                    }
                    // A file that shares its modules may depend on others, which the second round finds out.
                    if attempt.usual.shares_modules && round > 0 {
                        attempt.tests.clone()
                    } else {
                        vec![name.file.clone()]
                    }
                }
                Sign::Stopped(_) | Sign::Broke | Sign::Unexplained => attempt.tests.clone(),
            };
            was_slow = matches!(first, Sign::Hung(_));
            let confirmed = self.confirm(attempt, &tests, first, &run)?;
            self.findings.faults[index].lead = None;
            match confirmed {
                Ok(settled) => return Ok(settled),
                Err(obstacle) => doubt = obstacle,
            }
        }
        Err(Halt::Blocked(doubt))
    }

    /// The inner error says why the runs disagree.
    fn confirm(
        &mut self,
        attempt: &Attempt,
        tests: &[String],
        first: Sign,
        first_run: &Results,
    ) -> Result<Result<Settled, Obstacle>, Halt> {
        let off = self.switched(attempt, tests, None, true)?;
        let is_bound = |failure: &Failure| {
            let name = failure.file.clone().zip(failure.test.clone());
            name.is_some_and(|(file, title)| {
                attempt.baseline.text_bound.contains(&TestName { file, title })
            })
        };
        let mut unexplained = off.failures();
        unexplained.retain(|failure| !is_bound(failure));
        if matches!(first, Sign::Broke | Sign::Unexplained)
            && unexplained.iter().any(|failure| failure.test.is_none())
        {
            let advice = format!(
                "The tests do not load {} once it holds a fault, even one that is switched off. Make each fault's `edit` yourself, see a test fail, and undo it.",
                code(&attempt.fault.source.path)
            );
            return Ok(Err(Obstacle {
                failures: unexplained,
                ..Obstacle::new(Verdict::SetupRequired, advice)
            }));
        }
        if !unexplained.is_empty() {
            let advice = "The tests passed at first, and now fail on the real code. Take time, order, chance and shared state out of those in `failures`. A fault's run may have left what the guard cannot put back, such as rows in a database, so run them once yourself.";
            return Ok(Err(Obstacle {
                failures: unexplained,
                ..Obstacle::new(Verdict::Flaky, advice)
            }));
        }
        if let Sign::Stopped(act) = &first
            && (off.has_strayed || first_run.is_stopped_before_hit)
        {
            let advice = format!(
                "The tests start or reach something else on each run, so the guard cannot tell a fault's doing from theirs. It stopped an attempt to {}. Mock that, or make it the same on each run.",
                code(act)
            );
            return Ok(Err(Obstacle::new(Verdict::SetupRequired, advice)));
        }
        if let Sign::Stopped(act) = first {
            return Ok(Ok(Settled {
                remark: Some(Remark::Stopped(Some(act))),
                ..Settled::new(Outcome::Unviable)
            }));
        }
        let caught = |outcome, name| Ok(Settled { catcher: Some(name), ..Settled::new(outcome) });
        Ok(match (&first, self.switched_on(attempt, tests, true)?.0) {
            (Sign::Broke, Sign::Broke) => Ok(Settled::new(Outcome::Unviable)),
            (Sign::Failed(_) | Sign::Hung(_), Sign::Failed(name)) => caught(Outcome::Caught, name),
            (Sign::Failed(_) | Sign::Hung(_), Sign::Hung(name)) => caught(Outcome::Timeout, name),
            _ => {
                if attempt.fault.kind == Kind::Await {
                    // Without its `await` the code is a race, which says nothing against the tests.
                    Ok(Settled::new(Outcome::Missed))
                } else {
                    Err(Obstacle::flaky(first_run.failures()))
                }
            }
        })
    }

    fn switched_on(
        &mut self,
        attempt: &Attempt,
        tests: &[String],
        is_patient: bool,
    ) -> Result<(Sign, Results), Halt> {
        let run = self.switched(attempt, tests, Some(SWITCH), is_patient)?;
        let judge = Judge {
            scope: self.trial.scope,
            root: &self.trial.root.to_string_lossy().replace('\\', "/"),
            baseline: attempt.baseline,
            tests,
            is_wrong_value: attempt.fault.may_only_crash(),
            is_patient,
        };
        Ok((judge.sign(&run), run))
    }

    fn switched(
        &mut self,
        attempt: &Attempt,
        tests: &[String],
        fault: Option<u32>,
        is_patient: bool,
    ) -> Result<Results, Halt> {
        let patience = if is_patient { PATIENCE } else { Duration::ZERO };
        let limit = attempt.usual.duration * SLOWDOWN + GRACE + patience;
        let allowed =
            if self.overtime == Overtime::None { limit.min(self.time_left()) } else { limit };
        if allowed < attempt.usual.duration {
            return Err(Halt::OutOfTime);
        }
        let experiment = Experiment {
            tests,
            served: if fault.is_some() { attempt.served_on } else { attempt.served_off },
            fault,
            first_point_by_test: SWITCH,
            witnesses: &attempt.baseline.asserting,
            patience,
            time_limit: allowed,
            most_bytes: Some(most_bytes(attempt.usual)),
            attendant: None,
        };
        let run = self.run(attempt.batch, &experiment)?;
        if run.is_timed_out && allowed < limit {
            return Err(Halt::OutOfTime);
        }
        Ok(run)
    }
}

/// The memory that a run with faults may use, going by a run without them.
pub(crate) fn most_bytes(usual: &Results) -> u64 {
    usual.peak_bytes * MEMORY_FACTOR + MEMORY_MARGIN
}

/// The files of a batch whose tests may get to one of `points`.
pub(crate) fn reaching(batch: &Batch, usual: &Results, points: &[u32]) -> Vec<String> {
    let files: Vec<Option<&String>> = usual
        .hits
        .iter()
        .filter(|(hit, _)| points.contains(hit))
        .map(|(_, place)| place.file.as_ref())
        .collect();
    let is_any = files.contains(&None) || usual.shares_modules && !files.is_empty();
    let taken = usual.files();
    let reaches =
        |test: &&String| taken.contains(test.as_str()) && (is_any || files.contains(&Some(test)));
    batch.tests.iter().filter(reaches).cloned().collect()
}
