//! The catch protocol. A catch is a test that fails with the fault on, passes with it off, and fails with it on
//! again. The second failure comes straight after a pass, so nothing that an earlier fault left can explain it.

use std::time::Duration;

use crate::results::TestName;
use crate::sign::Sign;
use crate::{Failure, Outcome, Remark, StoppedAct};

/// What a test gets beyond its own limit when it is tried again, to tell a slow one from one that hangs.
const PATIENCE: Duration = Duration::from_secs(10);
/// A fault's run may take this many clean runs, and this much more for a test's own time limit.
const SLOWDOWN: u32 = 3;
const GRACE: Duration = Duration::from_secs(7);

pub(crate) fn patience(is_patient: bool) -> Duration {
    if is_patient { PATIENCE } else { Duration::ZERO }
}

/// The time for a run of tests that take `usual` on the real code.
pub(crate) fn time_limit(usual: Duration, patience: Duration) -> Duration {
    usual * SLOWDOWN + GRACE + patience
}

/// Runs tests with one fault on or off. A loaded file and a fresh process are runners.
pub(crate) trait Runner {
    type Tests;
    /// Why a run says nothing at all.
    type Halt;

    /// Gives what the run shows, and all that failed in it.
    fn on(
        &mut self,
        tests: &Self::Tests,
        is_patient: bool,
    ) -> Result<(Sign, Vec<Failure>), Self::Halt>;

    fn off(&mut self, tests: &Self::Tests) -> Result<Off, Self::Halt>;

    /// The choices of tests that could confirm what `tests` have shown, the cheapest first.
    fn to_confirm(
        &mut self,
        tests: &Self::Tests,
        sign: &Sign,
    ) -> Result<Vec<Self::Tests>, Self::Halt>;
}

/// A run with the fault off.
pub(crate) enum Off {
    Passed,
    Stopped(StoppedAct),
    Failed(Vec<Failure>),
}

#[derive(Debug, PartialEq)]
pub(crate) enum Finding {
    Caught(Outcome, TestName),
    Missed(Option<Remark>),
    Unviable,
    Stopped(StoppedAct),
    Unreached,
    /// The runs disagree. The sign is that of the first.
    Doubt(Sign, Doubt),
}

#[derive(Debug, PartialEq)]
pub(crate) enum Doubt {
    FailsWhenOff(Vec<Failure>),
    /// These are the failures of the first run.
    DoesNotRepeat(Vec<Failure>),
    /// The guard stops the tests with no fault on too.
    StoppedWhenOff(StoppedAct),
}

pub(crate) fn try_fault<R: Runner>(
    runner: &mut R,
    tests: &R::Tests,
    is_patient: bool,
) -> Result<Finding, R::Halt> {
    let (first, failures) = match runner.on(tests, is_patient)? {
        (Sign::Unreached, _) => return Ok(Finding::Unreached),
        (Sign::Unnoticed(remark), _) => return Ok(Finding::Missed(remark)),
        other => other,
    };
    let mut doubt = Doubt::DoesNotRepeat(failures.clone());
    for tests in runner.to_confirm(tests, &first)? {
        doubt = match (&first, runner.off(&tests)?) {
            (Sign::Stopped(act), Off::Passed) => return Ok(Finding::Stopped(act.clone())),
            (_, Off::Failed(failures)) => Doubt::FailsWhenOff(failures),
            (_, Off::Stopped(act)) => Doubt::StoppedWhenOff(act),
            _ => match (&first, runner.on(&tests, true)?.0) {
                (Sign::Broke, Sign::Broke) => return Ok(Finding::Unviable),
                (Sign::Failed(_) | Sign::Hung(_), Sign::Failed(name)) => {
                    return Ok(Finding::Caught(Outcome::Caught, name));
                }
                (Sign::Failed(_) | Sign::Hung(_), Sign::Hung(name)) => {
                    return Ok(Finding::Caught(Outcome::Timeout, name));
                }
                _ => Doubt::DoesNotRepeat(failures.clone()),
            },
        };
    }
    Ok(Finding::Doubt(first, doubt))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each word is one run, and what it shows. It has two choices of tests to confirm with.
    struct Fake(std::str::SplitWhitespace<'static>);

    fn name() -> TestName {
        TestName { file: "a.test.js".to_owned(), title: "works".to_owned() }
    }

    fn act() -> StoppedAct {
        StoppedAct { act: "run rm".to_owned(), server: None, is_the_tests_own: false }
    }

    impl Runner for Fake {
        type Tests = ();
        type Halt = &'static str;

        fn on(&mut self, (): &(), _: bool) -> Result<(Sign, Vec<Failure>), &'static str> {
            let sign = match self.0.next().ok_or("one more run")? {
                "on:fail" => Sign::Failed(name()),
                "on:hang" => Sign::Hung(name()),
                "on:pass" => Sign::Unnoticed(None),
                "on:break" => Sign::Broke,
                "on:far" => Sign::Unreached,
                "on:stop" => Sign::Stopped(act()),
                other => return Err(other),
            };
            Ok((sign, Vec::new()))
        }

        fn off(&mut self, (): &()) -> Result<Off, &'static str> {
            match self.0.next().ok_or("one more run")? {
                "off:pass" => Ok(Off::Passed),
                "off:stop" => Ok(Off::Stopped(act())),
                "off:fail" => Ok(Off::Failed(Vec::new())),
                other => Err(other),
            }
        }

        fn to_confirm(&mut self, (): &(), _: &Sign) -> Result<Vec<()>, &'static str> {
            Ok(vec![(), ()])
        }
    }

    #[test]
    fn a_catch_fails_passes_and_fails_again() {
        let caught = |outcome| Finding::Caught(outcome, name());
        let doubted = |doubt| Finding::Doubt(Sign::Failed(name()), doubt);
        let cases = [
            ("on:fail off:pass on:fail", caught(Outcome::Caught)),
            ("on:fail off:pass on:hang", caught(Outcome::Timeout)),
            ("on:fail off:fail off:pass on:fail", caught(Outcome::Caught)),
            ("on:pass", Finding::Missed(None)),
            ("on:far", Finding::Unreached),
            ("on:break off:pass on:break", Finding::Unviable),
            ("on:stop off:pass", Finding::Stopped(act())),
            ("on:fail off:stop off:stop", doubted(Doubt::StoppedWhenOff(act()))),
            ("on:fail off:fail off:fail", doubted(Doubt::FailsWhenOff(Vec::new()))),
            (
                "on:fail off:pass on:pass off:pass on:break",
                doubted(Doubt::DoesNotRepeat(Vec::new())),
            ),
        ];
        for (runs, finding) in cases {
            let mut fake = Fake(runs.split_whitespace());
            assert_eq!(
                (try_fault(&mut fake, &(), false), fake.0.next()),
                (Ok(finding), None),
                "{runs}"
            );
        }
    }
}
