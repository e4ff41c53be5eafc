//! The runs of one fault, each in a process of its own and under the guard.

use std::time::Duration;

use acm_faults::{Fault, served_alone, served_as_edited};
use acm_runners::Affected;

use super::baseline::most_bytes;
use super::hindrances::Hindrances;
use super::{Baseline, Batch, Halt};
use crate::job::Job;
use crate::protocol::{Finding, Off, Runner, patience, time_limit, try_fault};
use crate::results::{Results, TestName};
use crate::sign::{Judge, Sign, misses_an_error};
use crate::{Failure, StoppedAct};

/// The point that a fault is switched by.
const SWITCH: u32 = 0;
/// The first real run after a cut one may fail on what that left, and clear it up as it does.
const RUNS_TO_RECOVER: usize = 2;

pub(super) struct FreshProcess<'f, 'c> {
    batch: &'f Batch<'f, 'c>,
    baseline: &'f Baseline,
    fault: &'f Fault<'f>,
    served_on: Vec<(String, String)>,
    served_off: Vec<(String, String)>,
    pub hindrances: Hindrances,
    /// These tests fail as they come to the fault, whether it is on or off.
    halted: Vec<TestName>,
    /// The tests that the guard stopped in the last run with the fault, if some other test failed there too.
    worth_halting: Vec<TestName>,
    pub is_second_round: bool,
    /// It may go past the time of the call, which would otherwise get nowhere.
    is_overtime: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    On,
    Pretending,
    Off,
    /// The fault is off, and there is no guard.
    Real,
}

impl<'f, 'c> FreshProcess<'f, 'c> {
    /// Returns `None` where no text can hold the fault.
    pub fn new(batch: &'f Batch<'f, 'c>, baseline: &'f Baseline, fault: &'f Fault) -> Option<Self> {
        let (served_on, served_off) = served_alone(fault, SWITCH)?;
        Some(Self {
            batch,
            baseline,
            fault,
            served_on,
            served_off,
            hindrances: Hindrances::default(),
            halted: Vec::new(),
            worth_halting: Vec::new(),
            is_second_round: false,
            is_overtime: !batch.time.can_pause() && batch.check.must_get_further(),
        })
    }

    /// Goes over to texts without a switch. Returns false where they had none.
    pub fn drop_the_switch(&mut self) -> bool {
        let has_switch = self.served_on == self.served_off;
        let Some(texts) = served_as_edited(self.fault, SWITCH).filter(|_| has_switch) else {
            return false;
        };
        (self.served_on, self.served_off) = texts;
        true
    }

    /// Finds out what the guard alone does to the tests, unless the measuring run has shown it.
    pub fn rehearse(&self, tests: &[String]) -> Result<Hindrances, Halt> {
        let usual = &self.baseline.run;
        if usual.is_guarded || usual.effects.is_empty() {
            return Ok(Hindrances::default());
        }
        let mut run = self.run(tests, Way::Off, true)?;
        if run.may_be_hindered() {
            // These files may act differently when they run without the others.
            if !self.failures_of(&self.run(tests, Way::Real, true)?).is_empty() {
                return Ok(Hindrances::default());
            }
            run = self.run(tests, Way::Off, true)?;
        }
        let is_hindered = run.may_be_hindered();
        Ok(if is_hindered {
            Hindrances::of(&run, tests, self.baseline)
        } else {
            Hindrances::default()
        })
    }

    /// What hinders a test that gets to the fault on the real code, and so might have caught it.
    pub fn hindrance_in_its_way(&self, tests: &[String]) -> Result<Option<StoppedAct>, Halt> {
        let Some(cause) = self.hindrances.of_some_test() else { return Ok(None) };
        let is_hindered = |name: TestName| self.hindrances.tests.contains(&name);
        let hits = self.run(tests, Way::Real, true)?.hits;
        Ok(hits
            .iter()
            .any(|(_, place)| TestName::at(place).is_none_or(is_hindered))
            .then_some(cause))
    }

    /// A test that fails after a stop may only depend on the stopped one. It has caught the fault if it passes
    /// without the fault when that test ends early too.
    pub fn catch_beside_the_stops(&mut self, tests: &Vec<String>) -> Result<Option<Finding>, Halt> {
        self.halted = std::mem::take(&mut self.worth_halting);
        if self.halted.is_empty() {
            return Ok(None);
        }
        self.hindrances = Hindrances::of(&self.run(tests, Way::Off, true)?, tests, self.baseline);
        Ok(Some(try_fault(self, tests, false)?).filter(|it| matches!(it, Finding::Caught(..))))
    }

    fn spawn(
        &self,
        tests: &[String],
        way: Way,
        is_patient: bool,
        time_limit: Duration,
    ) -> Result<Results, Halt> {
        let is_on = matches!(way, Way::On | Way::Pretending);
        let mut witnesses = self.baseline.asserting.clone();
        witnesses.retain(|name| !self.hindrances.tests.contains(name));
        let job = Job {
            tests,
            served: if is_on { &self.served_on } else { &self.served_off },
            fault: is_on.then_some(SWITCH),
            is_guarded: way != Way::Real,
            pretends: way == Way::Pretending,
            halted: if way == Way::Real { &[] } else { &self.halted },
            first_point_by_test: SWITCH,
            witnesses: &witnesses,
            patience: patience(is_patient),
            time_limit,
            most_bytes: Some(most_bytes(&self.baseline.run)),
            on_load: None,
        };
        Ok(self.batch.offer.spawner.run(&job)?)
    }

    /// A run that ends early leaves a server with the rows that its tests would have cleared up. The real code
    /// does that for it, however late it is.
    fn recover(&self, tests: &[String], cut: &Results) -> Result<(), Halt> {
        let was_whole = cut.stops.is_empty() && cut.failures().is_empty();
        let may_have_left_rows = cut.effects.iter().any(|effect| match effect.on {
            Affected::File => false,
            Affected::Program => !effect.subject.is_empty(),
            Affected::Server => true,
        });
        if was_whole || !may_have_left_rows {
            return Ok(());
        }
        let limit = time_limit(self.baseline.run.duration, patience(true));
        let mut failures = Vec::new();
        for _ in 0..RUNS_TO_RECOVER {
            failures = self.failures_of(&self.spawn(tests, Way::Real, true, limit)?);
            if failures.is_empty() {
                return Ok(());
            }
        }
        Err(Halt::LeftData(failures))
    }

    /// No run goes on between two calls. The first after a pause gets all the time that it needs, and so does a
    /// real one, which nothing would recover from.
    fn run(&self, tests: &[String], way: Way, is_patient: bool) -> Result<Results, Halt> {
        let (usual, time) = (self.baseline.run.duration, self.batch.time);
        let limit = time_limit(usual, patience(is_patient));
        let is_unhurried = self.is_overtime || way == Way::Real;
        let mut allowed = if is_unhurried { limit } else { limit.min(time.left()) };
        loop {
            if allowed >= usual {
                let run = self.spawn(tests, way, is_patient, allowed)?;
                if way != Way::Real {
                    self.recover(tests, &run)?;
                }
                let run = self.batch.accept(run)?;
                if !run.is_timed_out || allowed == limit {
                    return Ok(run);
                }
            }
            if !time.pause() {
                return Err(Halt::OutOfTime);
            }
            allowed = limit;
        }
    }

    fn discounted(&self, tests: &[String], way: Way, is_patient: bool) -> Result<Results, Halt> {
        let mut run = self.run(tests, way, is_patient)?;
        self.hindrances.discount(&mut run);
        Ok(run)
    }

    fn failures_of(&self, run: &Results) -> Vec<Failure> {
        let is_bound = |failure: &Failure| {
            let name = failure.file.clone().zip(failure.test.clone());
            name.is_some_and(|(file, title)| {
                self.baseline.text_bound.contains(&TestName { file, title })
            })
        };
        run.failures().into_iter().filter(|it| !is_bound(it)).collect()
    }

    /// The test that expects the real code to throw before it acts, and fails whether the act is refused or
    /// taken as done.
    fn fails_either_way(
        &self,
        tests: &[String],
        refused: &Results,
    ) -> Result<Option<TestName>, Halt> {
        let stop = refused.stops.first().filter(|stop| stop.can_pretend);
        let Some(name) = stop.and_then(|stop| TestName::at(&stop.place)) else { return Ok(None) };
        if !refused.tests.iter().any(|test| test.name == name && test.has_failed()) {
            return Ok(None);
        }
        let run = self.discounted(tests, Way::Pretending, false)?;
        let is_unstopped = run.stops.iter().all(|stop| stop.failed.contains(&name.title));
        let own = run.tests.iter().find(|test| test.name == name && test.has_failed());
        let has_failed = own.is_some_and(|test| misses_an_error(&test.error));
        Ok((run.has_pretended && is_unstopped && has_failed).then_some(name))
    }
}

impl Runner for FreshProcess<'_, '_> {
    type Tests = Vec<String>;
    type Halt = Halt;

    fn on(&mut self, tests: &Vec<String>, is_patient: bool) -> Result<(Sign, Vec<Failure>), Halt> {
        let run = self.discounted(tests, Way::On, is_patient)?;
        let mut sign =
            Judge::new(self.batch, self.baseline, self.fault, tests, is_patient).sign(&run);
        // A text that a compiler refuses never comes to its point.
        let is_refused =
            self.served_on != self.served_off && run.hits.is_empty() && !run.is_timed_out;
        if sign == Sign::Unexplained && is_refused {
            sign = Sign::Broke;
        }
        if matches!(sign, Sign::Stopped(_)) {
            let stopped: Vec<TestName> =
                run.stops.iter().filter_map(|it| TestName::at(&it.place)).collect();
            let has_another_failed =
                run.tests.iter().any(|test| test.has_failed() && !stopped.contains(&test.name));
            self.worth_halting = if has_another_failed { stopped } else { Vec::new() };
            sign = self.fails_either_way(tests, &run)?.map_or(sign, Sign::Failed);
        }
        Ok((sign, run.failures()))
    }

    fn off(&mut self, tests: &Vec<String>) -> Result<Off, Halt> {
        let run = self.discounted(tests, Way::Off, true)?;
        let failures = self.failures_of(&run);
        Ok(match run.stops.first() {
            Some(stop) => Off::Stopped(StoppedAct::of(stop)),
            None if failures.is_empty() => Off::Passed,
            None => Off::Failed(failures),
        })
    }

    fn to_confirm(&mut self, tests: &Vec<String>, sign: &Sign) -> Result<Vec<Vec<String>>, Halt> {
        // A file that shares its modules may depend on others, which the second round finds out.
        let usual = &self.baseline.run;
        let needs_all =
            usual.shares_modules && (self.is_second_round || usual.affects(Affected::Server));
        Ok(vec![match sign.test() {
            Some(name) if !needs_all && tests.contains(&name.file) => vec![name.file.clone()],
            _ => tests.clone(),
        }])
    }
}
