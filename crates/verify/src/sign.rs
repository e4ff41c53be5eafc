//! What one run with a fault switched on shows, before any of it is confirmed.

use acm_base::paths;
use acm_base::prose::plain;
use acm_faults::Fault;
use acm_runners::{Affected, Place, Status, Stop, Thrown};

use crate::batch::{Baseline, Batch};
use crate::related::TestCode;
use crate::results::{Ran, Results, TestName};
use crate::{Remark, StoppedAct};

/// The title under which a failed hook, or the top level of a test file, catches a fault.
const HOOK: &str = "a hook";

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Sign {
    /// A test failed in a way that counts.
    Failed(TestName),
    /// A test that asserts something did not end.
    Hung(TestName),
    Stopped(StoppedAct),
    /// The tests did not load, or the fault's wrong value only crashed the code that uses it.
    Broke,
    Unnoticed(Option<Remark>),
    Unreached,
    /// The run went wrong before it came to the fault, so something else is to blame.
    Unexplained,
}

impl Sign {
    /// The test that failed or hung.
    pub fn test(&self) -> Option<&TestName> {
        match self {
            Self::Failed(name) | Self::Hung(name) => Some(name),
            _ => None,
        }
    }
}

pub(crate) struct Judge<'j> {
    code: &'j TestCode,
    root: String,
    baseline: &'j Baseline,
    /// The files that were run.
    tests: &'j [String],
    /// The fault puts a value of any type in place of the real one.
    is_wrong_value: bool,
    /// Each test had more time than its own limit.
    is_patient: bool,
}

/// What fails at or after a stop may fail only because of the stop.
fn untouched_by_stops(run: &Results) -> impl Iterator<Item = &Ran> {
    let is_elsewhere =
        |stop: &Stop, test: &Ran| TestName::at(&stop.place).is_some_and(|name| name != test.name);
    let clear =
        run.tests.iter().take_while(|it| run.stops.iter().all(|stop| is_elsewhere(stop, it)));
    let clear = clear.count();
    let had_failed = |test: &Ran| {
        run.stops.first().is_some_and(|first| {
            first.place.file.as_ref().is_none_or(|file| *file == test.name.file)
                && first.failed.contains(&test.name.title)
        })
    };
    run.tests
        .iter()
        .enumerate()
        .filter(move |(at, test)| *at < clear || had_failed(test))
        .map(|it| it.1)
}

/// Some module loaders look for a file natively, and so miss one that exists only in private.
fn copy_not_found<'r>(error: &Thrown, run: &'r Results) -> Option<&'r str> {
    const NOT_FOUND: [&str; 3] = ["Cannot find module", "Failed to load url", "Failed to resolve"];
    let paths = run
        .effects
        .iter()
        .filter(|it| it.on == Affected::File)
        .map(|effect| effect.subject.as_str());
    let mut named = paths.filter(|it| !it.is_empty() && error.message.contains(paths::stem(it)));
    named.next().filter(|_| NOT_FOUND.iter().any(|words| error.message.contains(words)))
}

/// Whether a test failed because it expected an error, and none came.
pub(crate) fn misses_an_error(error: &Thrown) -> bool {
    const WORDS: [&str; 5] = [
        "did not throw",
        "instead of reject",
        "Missing expected",
        "] to throw an error",
        "to be rejected",
    ];
    WORDS.iter().any(|words| plain(&error.message).contains(words))
}

impl<'j> Judge<'j> {
    pub fn new(
        batch: &'j Batch,
        baseline: &'j Baseline,
        fault: &Fault,
        tests: &'j [String],
        is_patient: bool,
    ) -> Self {
        let root = batch.check.settings.workspace.repo.root.to_string_lossy().replace('\\', "/");
        Self {
            code: &batch.code,
            root,
            baseline,
            tests,
            is_wrong_value: fault.may_only_crash(),
            is_patient,
        }
    }

    pub fn sign(&self, run: &Results) -> Sign {
        let asserts_anything = self.tests.iter().any(|file| self.baseline.asserts_in(file));
        match self.sign_of_tests(run) {
            Sign::Failed(_) | Sign::Hung(_) | Sign::Broke if run.hits.is_empty() => {
                Sign::Unexplained
            }
            // Such tests may do all their work as they load.
            Sign::Broke if !asserts_anything => Sign::Unnoticed(Some(Remark::AssertsNothing(None))),
            sign => sign,
        }
    }

    fn sign_of_tests(&self, run: &Results) -> Sign {
        let failed: Vec<&Ran> = untouched_by_stops(run)
            .filter(|test| test.has_failed() && !self.baseline.text_bound.contains(&test.name))
            .collect();
        if let Some(path) = failed.iter().find_map(|test| copy_not_found(&test.error, run)) {
            return Sign::Stopped(StoppedAct::of_unseen_copy(path));
        }
        let is_reached = !run.hits.is_empty();
        if let Some(sign) = failed.iter().find_map(|test| self.of_failure(test, run)) {
            return sign;
        }
        if let Some(stop) = run.stops.first() {
            return Sign::Stopped(StoppedAct::of(stop));
        }
        if let Some(file) = self.asserted_at_load(run) {
            return Sign::Failed(TestName { file, title: HOOK.to_owned() });
        }
        if let Some(sign) = self.of_sudden_end(run) {
            return sign;
        }
        if let Some(test) = failed.iter().find(|test| !self.asserts(test)) {
            return Sign::Unnoticed(Some(Remark::AssertsNothing(Some(test.name.to_string()))));
        }
        if failed.iter().any(|test| test.error.is_timeout) {
            return Sign::Unnoticed(Some(Remark::OnlySlow));
        }
        // Tests that loaded it and passed show that it is viable, whatever else did not load.
        let is_unmoved = |test: &Ran| {
            matches!(test.status, Status::Passed | Status::Retried)
                || self.baseline.text_bound.contains(&test.name)
        };
        let has_passed = run.tests.iter().any(is_unmoved);
        let is_broken = !failed.is_empty() || !has_passed && !run.failures().is_empty();
        let passed_with_it = |(_, place): &(u32, Place)| {
            let is_its_file =
                |test: &&Ran| place.file.as_ref().is_none_or(|file| *file == test.name.file);
            run.tests.iter().filter(is_its_file).any(is_unmoved)
        };
        if is_broken || !run.breakages.is_empty() && !run.hits.iter().any(passed_with_it) {
            Sign::Broke
        } else if is_reached {
            Sign::Unnoticed(None)
        } else {
            Sign::Unreached
        }
    }

    fn of_failure(&self, test: &Ran, run: &Results) -> Option<Sign> {
        let mut name = test.name.clone();
        if test.status == Status::HookFailed {
            name.title = HOOK.to_owned();
        }
        if test.error.is_timeout {
            let was_only_slow = self.is_patient && !run.has_hung;
            return (self.asserts(test) && !was_only_slow).then_some(Sign::Hung(name));
        }
        let counts = if self.asserts(test) {
            !self.is_mere_crash(&test.error)
        } else {
            self.is_deliberate(&test.error)
        };
        counts.then_some(Sign::Failed(name))
    }

    /// The sign of a run that was ended, or ended itself, in the middle of a test.
    fn of_sudden_end(&self, run: &Results) -> Option<Sign> {
        let is_runaway = run.is_timed_out || run.is_out_of_memory;
        let unfinished = run.hits.iter().rev().find_map(|(_, place)| {
            let name = TestName::at(place)?;
            run.tests.iter().all(|test| test.name != name).then_some(name)
        });
        let Some(name) = unfinished else {
            return if is_runaway { self.of_hang_outside_tests(run) } else { None };
        };
        if self.baseline.asserting.binary_search(&name).is_err() {
            return Some(Sign::Unnoticed(Some(Remark::AssertsNothing(Some(name.to_string())))));
        }
        Some(if is_runaway { Sign::Hung(name) } else { Sign::Failed(name) })
    }

    /// The sign of a run in which a hook, or code that runs at load, kept tests that assert something from running.
    fn of_hang_outside_tests(&self, run: &Results) -> Option<Sign> {
        let (_, place) = run.hits.last().filter(|(_, place)| place.title.is_none())?;
        let is_kept_waiting = |name: &&TestName| {
            self.tests.contains(&name.file)
                && place.file.as_ref().is_none_or(|file| *file == name.file)
                && run.tests.iter().all(|test| test.name != **name)
        };
        let file = self.baseline.asserting.iter().find(is_kept_waiting)?.file.clone();
        Some(Sign::Hung(TestName { file, title: HOOK.to_owned() }))
    }

    fn asserted_at_load(&self, run: &Results) -> Option<String> {
        let is_assertion = |error: &Thrown| is_assertion(error) && self.is_deliberate(error);
        run.breakages.iter().find(|(_, error)| is_assertion(error))?.0.clone()
    }

    /// Whether the test asserted anything on the real code. A hook's failure keeps every test of its suite from
    /// passing.
    fn asserts(&self, test: &Ran) -> bool {
        let is_inside = |name: &TestName| {
            name.file == test.name.file && name.title.starts_with(&test.name.title)
        };
        match test.status {
            Status::HookFailed => self.baseline.asserting.iter().any(is_inside),
            _ => self.baseline.asserting.binary_search(&test.name).is_ok(),
        }
    }

    /// A wrong value that only crashes its user shows nothing of what the test asserts.
    fn is_mere_crash(&self, error: &Thrown) -> bool {
        let thrower = self.frames(error).into_iter().next();
        self.is_wrong_value
            && error.name == "TypeError"
            && thrower.is_some_and(|frame| !self.is_test_code(&frame))
    }

    /// Whether the test's own code checked something and threw, in a way that was not seen on the real code.
    fn is_deliberate(&self, error: &Thrown) -> bool {
        let frames = self.frames(error);
        let own = frames
            .iter()
            .find(|frame| frame.contains(&self.root) && !frame.contains("node_modules"));
        let is_thrown_by_test = error.name == "Error"
            && plain(&error.stack)
                .lines()
                .find(|line| line.trim_start().starts_with("at "))
                .is_some_and(|top| self.is_test_code(top));
        own.is_some_and(|frame| self.is_test_code(frame))
            && (is_assertion(error) || is_thrown_by_test)
    }

    /// The lines of the stack that name a file, the innermost first.
    fn frames(&self, error: &Thrown) -> Vec<String> {
        let stack = plain(&error.stack).replace('\\', "/");
        let lines = stack.lines().map(str::trim);
        lines
            .filter(|line| line.starts_with("at ") && line.contains('/'))
            .map(str::to_owned)
            .collect()
    }

    fn is_test_code(&self, frame: &str) -> bool {
        let is_named = |path: &str| {
            frame.contains(&format!("/{}:", paths::file_name(path)))
                && frame.contains(paths::parent(path))
        };
        self.code.sources.iter().any(|source| is_named(&source.path))
    }
}

/// The adapters give this name to the errors of a runner's own `expect`.
fn is_assertion(error: &Thrown) -> bool {
    error.name.contains("Assert") || error.name == "TestingLibraryElementError"
}
