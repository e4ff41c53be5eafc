//! The order of runs: twice on the real code, and then once for each fault that the tests reach.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::Path;
use std::time::{Duration, Instant};

use acm_base::process::{Ended, Host, Run, Scratch};
use acm_base::{Cancel, Result, paths};
use acm_coverage::Record;
use acm_gaps::{Evidence, Gap, Reach};
use acm_plan::Suspect;
use acm_source::{Flaw, Source};

use crate::cursor::Cursor;
use crate::launch::Purpose;
use crate::results::{self, Results};
use crate::{Failure, Findings, Launcher, Outcome, Tried, Verdict};

/// A fault's run may take this many clean runs, and this much more for a test's own time limit.
const SLOWDOWN: u32 = 3;
const PATIENCE: Duration = Duration::from_secs(7);

/// A source file to verify.
pub struct Target<'a> {
    pub source: &'a Source,
    pub lines: Vec<u32>,
    pub faults: Vec<Suspect<'a>>,
    /// The tests that may load it.
    pub tests: Vec<String>,
}

/// Tests that one command runs.
pub struct Suite {
    pub launcher: Launcher,
    pub tests: Vec<String>,
}

pub struct Limits {
    pub deadline: Instant,
    pub max_faults: usize,
}

pub struct Trial<'a> {
    pub root: &'a Path,
    pub host: &'a dyn Host,
    pub cancel: &'a Cancel,
    pub targets: &'a [Target<'a>],
    pub suites: &'a [Suite],
    pub limits: Limits,
    /// Changes whenever the code, the tests or the faults do.
    pub subject: String,
}

/// All suites, run on the real code.
struct Clean {
    results: Results,
    /// For each suite.
    times: Vec<Duration>,
    coverage: Vec<HashMap<String, Record>>,
}

impl<'a> Findings<'a> {
    /// Before any run: every fault is untried.
    pub fn of(targets: &[Target<'a>]) -> Self {
        let untried = |(target, each): (usize, &Target<'a>)| {
            let fault = |&suspect| Tried {
                suspect,
                outcome: Outcome::NotTried,
                caught_by: None,
                has_run: false,
                target,
            };
            each.faults.iter().map(fault).collect::<Vec<_>>()
        };
        let mut faults: Vec<Tried> = targets.iter().enumerate().flat_map(untried).collect();
        faults.sort_by_key(|fault| Reverse(fault.suspect.weight));
        Self { faults, ..Self::default() }
    }
}

impl<'a> Trial<'a> {
    /// A call that goes on from a cursor runs the real code again, because a test that has broken
    /// meanwhile would seem to catch every fault. It then tries at least one fault.
    pub fn run(&self, cursor: Option<&str>) -> Result<Findings<'a>> {
        let earlier = cursor.map(|text| Cursor::read(text, &self.subject)).transpose()?;
        let is_resumed = earlier.is_some();
        let Cursor { has_passed, outcomes } = earlier.unwrap_or_default();
        let mut findings = Findings::of(self.targets);
        let files: Vec<&str> =
            self.targets.iter().map(|target| target.source.path.as_str()).collect();

        self.host.progress("Running the tests on the real code, with coverage");
        let Some(mut clean) = self.clean(Purpose::Measure(&files))? else {
            findings.is_cut_short = true;
            // A cold cache may be why. If it happens twice, only more time helps.
            findings.next_cursor =
                (!is_resumed).then(|| Cursor::write(false, &[], &[], &self.subject));
            return Ok(findings);
        };
        findings.tally = clean.results.tally;
        findings.failures = std::mem::take(&mut clean.results.failures);
        findings.blocked = match () {
            _ if !clean.results.has_started => Some(Verdict::SetupRequired),
            _ if findings.tally.passed + findings.tally.failed == 0 => Some(Verdict::NoTests),
            _ if has_passed && !findings.failures.is_empty() => Some(Verdict::Flaky),
            _ => None,
        };
        if findings.blocked.is_none() && !has_passed {
            self.repeat(&mut clean, &mut findings)?;
        }
        if findings.blocked.is_none() && !clean.results.retried.is_empty() {
            (findings.blocked, findings.failures) = (Some(Verdict::Flaky), clean.results.retried);
            return Ok(findings);
        }
        if findings.blocked.is_some() {
            return Ok(findings);
        }

        findings.gaps = self.targets.iter().map(|target| gap_of(target, &clean)).collect();
        let mut tests = std::mem::take(&mut clean.results.passed);
        tests.sort();
        for (fault, (outcome, catcher)) in findings.faults.iter_mut().zip(outcomes) {
            (fault.outcome, fault.has_run) = (outcome, outcome != Outcome::NotTried);
            fault.caught_by = catcher.and_then(|place| tests.get(place).cloned());
        }
        self.try_faults(&clean, &mut findings, is_resumed)?;
        if findings.blocked.is_none()
            && (findings.is_cut_short || findings.count(Outcome::NotTried) > 0)
        {
            findings.next_cursor =
                Some(Cursor::write(true, &findings.faults, &tests, &self.subject));
        }
        Ok(findings)
    }

    fn time_left(&self) -> Duration {
        self.limits.deadline.saturating_duration_since(Instant::now())
    }

    fn launch(
        &self,
        suite: &Suite,
        tests: &[&str],
        purpose: Purpose,
        limit: Duration,
    ) -> Result<(Ended, Scratch)> {
        let scratch = Scratch::new()?;
        let run = suite.launcher.run(tests, purpose, &scratch)?;
        let ended = self.host.run(&Run { timeout_ms: limit.as_millis() as u64, ..run })?;
        self.cancel.check()?;
        Ok((ended, scratch))
    }

    /// `None` where the time ran out.
    fn clean(&self, purpose: Purpose) -> Result<Option<Clean>> {
        let results = Results { has_started: true, ..Results::default() };
        let mut clean = Clean { results, times: Vec::new(), coverage: Vec::new() };
        for suite in self.suites {
            let tests: Vec<&str> = suite.tests.iter().map(String::as_str).collect();
            let (ended, scratch) = self.launch(suite, &tests, purpose, self.time_left())?;
            if ended.is_timed_out {
                return Ok(None);
            }
            clean.results.join(Results::read(self.root, &scratch, &ended));
            clean.times.push(ended.duration());
            clean.coverage.push(results::coverage(self.root, &scratch));
        }
        Ok(Some(clean))
    }

    fn repeat(&self, first: &mut Clean, findings: &mut Findings) -> Result<()> {
        self.host.progress("Running the tests on the real code again");
        let has_failed = !findings.failures.is_empty();
        let Some(second) = self.clean(Purpose::Repeat)? else {
            findings.is_cut_short = true;
            findings.blocked = has_failed.then_some(Verdict::Failing);
            return Ok(());
        };
        findings.blocked = match (has_failed, !second.results.failures.is_empty()) {
            (true, true) => Some(Verdict::Failing),
            (false, false) => None,
            _ => Some(Verdict::Flaky),
        };
        if !has_failed {
            (findings.tally, findings.failures) = (second.results.tally, second.results.failures);
        }
        first.results.retried.extend(second.results.retried);
        first.times = second.times;
        Ok(())
    }

    fn try_faults(&self, clean: &Clean, findings: &mut Findings, is_resumed: bool) -> Result<()> {
        let Findings { faults, gaps, .. } = findings;
        let reach = |fault: &Tried| Some(gaps[fault.target].as_ref()?.reach[fault.suspect.region]);
        for fault in faults.iter_mut().filter(|fault| {
            fault.outcome == Outcome::NotTried && reach(fault) == Some(Reach::NotRun)
        }) {
            fault.outcome = Outcome::NotReached;
        }
        let total = faults.len();
        let untried =
            faults.iter_mut().enumerate().filter(|(_, fault)| fault.outcome == Outcome::NotTried);
        for (turn, (index, fault)) in untried.take(self.limits.max_faults).enumerate() {
            let (path, line) = (&fault.suspect.source.path, fault.suspect.behaviour.line);
            self.host.progress(&format!(
                "Trying fault {} of {total}, at {}:{line}",
                index + 1,
                paths::file_name(path)
            ));
            match self.try_fault(clean, fault, is_resumed && turn == 0)? {
                Step::Settled(Outcome::NotReached, _) if reach(fault) == Some(Reach::Ran) => {
                    let message = format!(
                        "The tests run {path}, and its faulty text was never loaded. The runner must read that file itself, and not a build or a cache of it."
                    );
                    (findings.blocked, findings.failures) =
                        (Some(Verdict::SetupRequired), vec![Failure::of_run(message)]);
                    break;
                }
                Step::Settled(outcome, catcher) => {
                    (fault.outcome, fault.caught_by, fault.has_run) = (outcome, catcher, true);
                }
                Step::OutOfTime => break,
                Step::Flaked(results) => {
                    (findings.blocked, findings.failures) =
                        (Some(Verdict::Flaky), results.failures);
                    break;
                }
            }
        }
        Ok(())
    }

    fn try_fault(&self, clean: &Clean, fault: &Tried, must_finish: bool) -> Result<Step> {
        let target = &self.targets[fault.target];
        let faulty = Source::new(&target.source.path, fault.suspect.faulty_text());
        if faulty.is_broken() {
            return Ok(Step::Settled(Outcome::Unviable, None));
        }
        let mut outcome = Outcome::NotReached;
        for (suite, &usual) in self.suites.iter().zip(&clean.times) {
            let tests = target.tests.iter().filter(|test| suite.tests.contains(test));
            let tests: Vec<&str> = tests.map(String::as_str).collect();
            if tests.is_empty() {
                continue;
            }
            let limit = usual * SLOWDOWN + PATIENCE;
            let allowed = if must_finish { limit } else { limit.min(self.time_left()) };
            if allowed < usual {
                return Ok(Step::OutOfTime);
            }
            let (ended, scratch) =
                self.launch(suite, &tests, Purpose::Fault(&faulty.path, &faulty.text), allowed)?;
            let results = Results::read(self.root, &scratch, &ended);
            // A wrong value that only crashes its user shows nothing of what the test asserts.
            let tells = |failure: &&Failure| {
                !failure.is_crash || fault.suspect.behaviour.edit.flaw != Flaw::WrongValue
            };
            let catcher = results.failures.iter().filter(tells).find_map(Failure::name);
            outcome = match (results.has_loaded_fault, ended.is_timed_out) {
                (true, _) if catcher.is_some() => {
                    return Ok(Step::Settled(Outcome::Caught, catcher));
                }
                (_, true) if allowed < limit => return Ok(Step::OutOfTime),
                (true, true) => return Ok(Step::Settled(Outcome::Timeout, None)),
                (false, _) if results.failures.is_empty() => outcome,
                (false, _) => return Ok(Step::Flaked(results)),
                // Tests that loaded it and passed show that it is viable, whatever else did not load.
                _ if outcome == Outcome::Missed
                    || results.tally.passed > 0 && results.tally.failed == 0 =>
                {
                    Outcome::Missed
                }
                _ => Outcome::Unviable,
            };
        }
        Ok(Step::Settled(outcome, None))
    }
}

enum Step {
    Settled(Outcome, Option<String>),
    OutOfTime,
    /// The tests failed without having loaded the fault.
    Flaked(Results),
}

fn gap_of(target: &Target, clean: &Clean) -> Option<Gap> {
    let records: Vec<&Record> =
        clean.coverage.iter().filter_map(|run| run.get(&target.source.path)).collect();
    // No test loads it, which needs no report to tell.
    let is_known = !records.is_empty() || target.tests.is_empty();
    is_known.then(|| {
        Gap::from_records(target.source.facts(), &target.lines, Evidence::Measured, records)
    })
}
