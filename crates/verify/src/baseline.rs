//! The runs on the real code: one as it is, and one with points in it that measures.

use std::collections::BTreeSet;

use acm_base::prose::{code, list};
use acm_base::{Warning, WarningCode};
use acm_runners::Status;

use crate::attempt::most_bytes;
use crate::bench::Experiment;
use crate::probing::Probing;
use crate::results::{Ran, Results, TestName};
use crate::trial::{Halt, Proceedings};
use crate::warm::{Attendance, Room, Warmth};
use crate::{Batch, Failure, Obstacle, Tally, Verdict, compiled};

/// After this many starts of a warm run, another costs more than the fresh runs that it would save.
const MOST_WARM_STARTS: usize = 6;
/// The cap on a warm run in a call that goes on from a cursor, and so has no plain run to go by.
const UNMEASURED_BYTES: u64 = 6 << 30;

/// Points make a run take at most this many times as long.
const POINTS_SLOWDOWN: u32 = 2;

/// What the tests do on the real code.
pub(crate) struct Baseline {
    /// The measuring run of each batch.
    pub runs: Vec<Results>,
    /// The tests that assert something, in order.
    pub asserting: Vec<TestName>,
    /// The tests that fail on any text but the file's own, and so say nothing of a fault.
    pub text_bound: BTreeSet<TestName>,
    /// The point that stands before each assertion.
    assertion: u32,
}

impl Baseline {
    /// The baseline of one loaded file, whose tests have all passed.
    pub fn of_file(run: Results, probing: &Probing) -> Self {
        let asserting = probing.asserting_tests(&run);
        Self {
            runs: vec![run],
            asserting,
            text_bound: BTreeSet::new(),
            assertion: probing.assertion,
        }
    }

    /// Whether the file asserts anything, even in a hook or as it loads.
    pub fn asserts_in(&self, file: &str) -> bool {
        let mut assertions = self
            .runs
            .iter()
            .flat_map(|run| &run.hits)
            .filter(|(point, _)| *point == self.assertion);
        assertions.any(|(_, place)| place.file.as_ref().is_none_or(|each| each == file))
    }
}

fn failures(runs: &[Results]) -> Vec<Failure> {
    runs.iter().flat_map(Results::failures).collect()
}

fn tally(runs: &[Results]) -> Tally {
    Tally::of(runs.iter().flat_map(|run| &run.tests))
}

fn halt(verdict: Verdict, failures: Vec<Failure>) -> Halt {
    Halt::Blocked(Obstacle::of_failures(verdict, failures))
}

impl Proceedings<'_, '_> {
    /// A call that goes on from a cursor has its first pass behind it. It still measures, because the guard
    /// needs to see the real code, and a test may have broken meanwhile.
    pub(crate) fn baseline(
        &mut self,
        probing: &Probing,
        warmth: Option<&Warmth>,
    ) -> Result<Baseline, Halt> {
        let mut first_failures = Vec::new();
        if !self.has_passed {
            let plain = self.all_batches(None, None, "Running the tests on the real code")?;
            self.most_bytes = plain.iter().map(most_bytes).max();
            self.plain_times = plain.iter().map(|run| run.duration).collect();
            let batches = plain.iter().zip(&self.trial.scope.batches);
            self.rooms = batches.map(|(run, batch)| Room::beside(run, batch)).collect();
            first_failures = self.judge_first(&plain)?;
            self.has_passed = first_failures.is_empty();
        }
        let warmth = if first_failures.is_empty() { warmth } else { None };
        let measured = match self.all_batches(
            Some(probing),
            warmth,
            "Running the tests again, to see what they reach",
        ) {
            Err(Halt::OutOfTime) if !first_failures.is_empty() => {
                return Err(halt(Verdict::Failing, first_failures));
            }
            other => other?,
        };
        // A build that is out of date may also be why they fail.
        if let Some(obstacle) = compiled::loaded_copy(self.trial.root, self.trial.scope, &measured)
        {
            return Err(Halt::Blocked(obstacle));
        }
        if !first_failures.is_empty() {
            let verdict =
                if failures(&measured).is_empty() { Verdict::Flaky } else { Verdict::Failing };
            return Err(halt(verdict, first_failures));
        }
        self.findings.tally = tally(&measured);
        self.refuse_retries(&measured)?;
        let has_failed = !failures(&measured).is_empty();
        let text_bound =
            if has_failed { self.text_bound(probing, &measured)? } else { BTreeSet::new() };
        let mut asserting: Vec<TestName> =
            measured.iter().flat_map(|run| probing.asserting_tests(run)).collect();
        asserting.retain(|name| !text_bound.contains(name));
        asserting.sort();
        self.account_for_files(&measured)?;
        Ok(Baseline { runs: measured, asserting, text_bound, assertion: probing.assertion })
    }

    fn all_batches(
        &mut self,
        probing: Option<&Probing>,
        warmth: Option<&Warmth>,
        message: &str,
    ) -> Result<Vec<Results>, Halt> {
        self.trial.bench.progress(message);
        let mut runs = Vec::new();
        for (place, batch) in self.trial.scope.batches.iter().enumerate() {
            let experiment = Experiment {
                tests: &batch.tests,
                served: probing.map_or(&[], |probing| &probing.served),
                first_point_by_test: probing.map_or(0, |probing| probing.assertion),
                ..Experiment::default()
            };
            let run = match warmth {
                Some(warmth) => {
                    let room = self.rooms.get(place).copied().unwrap_or_default();
                    let run = self.run_warm(batch, experiment, warmth, room)?;
                    // A fresh run gets its time from this one, whose own is mostly that of its faults.
                    let longest = self.plain_times.get(place).map(|plain| *plain * POINTS_SLOWDOWN);
                    Results { duration: run.duration.min(longest.unwrap_or(run.duration)), ..run }
                }
                None => self.run_real(batch, &experiment)?,
            };
            if run.is_timed_out {
                return Err(Halt::OutOfTime);
            }
            if run.refusal.is_some() || !run.has_started {
                let advice = run.refusal.clone().unwrap_or_else(|| {
                    format!(
                        "{} did not get as far as its tests. Mend what `failures` shows. {} work, and a command that starts one must pass on its arguments and NODE_OPTIONS.",
                        batch.launcher.title(),
                        batch.launcher.versions()
                    )
                });
                let failures = if run.refusal.is_some() { Vec::new() } else { run.failures() };
                return Err(Halt::Blocked(Obstacle {
                    failures,
                    ..Obstacle::new(Verdict::SetupRequired, advice)
                }));
            }
            runs.push(run);
        }
        Ok(runs)
    }

    /// A fault may hang or end a worker. The run is then made again, and that fault is left to a fresh process.
    fn run_warm(
        &mut self,
        batch: &Batch,
        experiment: Experiment,
        warmth: &Warmth,
        room: Room,
    ) -> Result<Results, Halt> {
        for _ in 0..MOST_WARM_STARTS {
            let most_bytes = Some(self.most_bytes.unwrap_or(UNMEASURED_BYTES));
            let capped = Experiment { most_bytes, ..experiment };
            let attendance = Attendance::new(warmth, batch, capped, room);
            let attended = Experiment { attendant: Some(&attendance), ..capped };
            let run = attendance.during(|| self.run_real(batch, &attended))?;
            if run.is_timed_out {
                return Ok(run);
            }
            if run.is_abandoned || run.is_out_of_memory {
                continue;
            }
            // What a fault has left running can fail the runner outside any test, as a late log does in Jest.
            let failures = run.failures();
            let may_be_our_doing =
                !failures.is_empty() && failures.iter().all(|it| it.test.is_none());
            return if may_be_our_doing { self.run_real(batch, &experiment) } else { Ok(run) };
        }
        warmth.give_up(&batch.tests);
        self.run_real(batch, &experiment)
    }

    /// Returns the failures of the first run, or halts where a second run could tell nothing more.
    fn judge_first(&mut self, runs: &[Results]) -> Result<Vec<Failure>, Halt> {
        self.findings.tally = tally(runs);
        let has_failed_hook = runs.iter().any(|run| run.count(&[Status::HookFailed]) > 0);
        let failures = failures(runs);
        if !failures.is_empty()
            && let Some(obstacle) = compiled::absent_copy(self.trial.root, self.trial.scope)
        {
            return Err(Halt::Blocked(obstacle));
        }
        if self.findings.tally.passed + self.findings.tally.failed == 0 && !has_failed_hook {
            if failures.is_empty() {
                self.account_for_files(runs)?;
            }
            return Err(halt(Verdict::NoTests, failures));
        }
        if failures.is_empty() {
            self.refuse_retries(runs)?;
        }
        Ok(failures)
    }

    fn refuse_retries(&self, runs: &[Results]) -> Result<(), Halt> {
        let tests = runs.iter().flat_map(|run| &run.tests);
        let retried: Vec<Failure> =
            tests.filter(|test| test.status == Status::Retried).map(Ran::failure).collect();
        if retried.is_empty() { Ok(()) } else { Err(halt(Verdict::Flaky, retried)) }
    }

    /// Tests that fail with points in the code are flaky, unless they do so again and then pass without.
    fn text_bound(
        &mut self,
        probing: &Probing,
        measured: &[Results],
    ) -> Result<BTreeSet<TestName>, Halt> {
        let failed = |runs: &[Results]| -> BTreeSet<TestName> {
            let tests = runs.iter().flat_map(|run| &run.tests);
            tests.filter(|test| test.has_failed()).map(|test| test.name.clone()).collect()
        };
        let message = "Running the tests again, since one of two runs failed";
        let again = self.all_batches(Some(probing), None, message)?;
        if failures(&again).is_empty() || failed(&again) != failed(measured) {
            return Err(halt(Verdict::Flaky, failures(measured)));
        }
        let plain = self.all_batches(None, None, message)?;
        if !failures(&plain).is_empty() {
            return Err(halt(Verdict::Flaky, failures(&plain)));
        }
        self.findings.tally = tally(&plain);
        let outside: Vec<Failure> =
            failures(measured).into_iter().filter(|each| each.test.is_none()).collect();
        if !outside.is_empty() {
            let advice = "The tests pass on the real code, and do not load once it is marked to be measured. Make each fault's `edit` yourself, see a test fail, and undo it.";
            return Err(Halt::Blocked(Obstacle {
                failures: outside,
                ..Obstacle::new(Verdict::SetupRequired, advice)
            }));
        }
        let bound = failed(measured);
        let message = format!(
            "These tests fail on any change to the source's text, so they earn nothing: {}.",
            list(&Vec::from_iter(&bound), 3)
        );
        self.findings.warnings.push(Warning::new(WarningCode::NotVerified, message));
        Ok(bound)
    }

    /// Says which of the files that were asked for no run took up.
    fn account_for_files(&mut self, runs: &[Results]) -> Result<(), Halt> {
        let scope = self.trial.scope;
        let taken: BTreeSet<&str> = runs.iter().flat_map(Results::files).collect();
        let left: Vec<&String> =
            scope.tests.iter().filter(|test| !taken.contains(test.as_str())).collect();
        if let Some(advice) = left.iter().find_map(|test| scope.refusals.get(*test)) {
            return Err(Halt::Blocked(Obstacle::new(Verdict::SetupRequired, advice)));
        }
        if !left.is_empty() {
            let names: Vec<String> = left.iter().map(|test| code(test)).collect();
            let message = format!(
                "No test ran in {}: there is none, or the test script and its config leave the file out. `testCommands` in the config can state another command.",
                list(&names, 3)
            );
            self.findings.warnings.push(Warning::new(WarningCode::NotVerified, message));
        }
        Ok(())
    }
}
