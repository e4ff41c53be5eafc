//! What one run with a fault switched on shows, before any of it is confirmed.

use acm_base::paths;
use acm_base::prose::plain;
use acm_faults::Fault;
use acm_runners::{Affected, Place, Status, Stop, Thrown};

use crate::batch::{Baseline, Batch};
use crate::results::{Ran, Results, TestName};
use crate::test_code::TestCode;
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
        if !failed.is_empty() {
            return Sign::Broke;
        }
        let has_run = |file: &String| run.tests.iter().any(|test| test.name.file == *file);
        let mut unloaded = run
            .breakages
            .iter()
            .filter_map(|it| it.0.as_ref())
            .filter(|it| !has_run(it))
            .peekable();
        if unloaded.peek().is_some() {
            let asserts = unloaded.any(|file| self.baseline.asserts_in(file));
            return if asserts {
                Sign::Broke
            } else {
                Sign::Unnoticed(Some(Remark::AssertsNothing(None)))
            };
        }
        let has_escaped = run.failures().iter().any(|it| it.test.is_none());
        if run.tests.is_empty() && has_escaped {
            Sign::Broke
        } else if !is_reached {
            Sign::Unreached
        } else if has_escaped && !run.is_timed_out && !run.is_out_of_memory {
            self.of_escape(run)
        } else {
            Sign::Unnoticed(None)
        }
    }

    /// The sign of a run that fails although its tests pass, as it does for a rejection that nothing handles. The
    /// test that came to the fault has caught it.
    fn of_escape(&self, run: &Results) -> Sign {
        if run.breakages.iter().any(|(_, error)| self.is_mere_crash(error)) {
            return Sign::Broke;
        }
        let came_to_it = |test: &&Ran| {
            run.hits.iter().any(|(_, Place { file, title })| {
                file.as_ref().is_none_or(|file| *file == test.name.file)
                    && title.as_ref().is_none_or(|title| *title == test.name.title)
            })
        };
        let mut tests =
            run.tests.iter().filter(|it| it.status == Status::Passed).filter(came_to_it);
        match (tests.clone().find(|test| self.asserts(test)), tests.next()) {
            (Some(test), _) => Sign::Failed(test.name.clone()),
            (None, first) => {
                Sign::Unnoticed(Some(Remark::AssertsNothing(first.map(|it| it.name.to_string()))))
            }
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
        let thrower = frames(error).into_iter().find(|file| file.contains('/'));
        self.is_wrong_value
            && error.name == "TypeError"
            && thrower.is_some_and(|file| !self.code.has_file(&file))
    }

    /// Whether the test's own code checked something and threw, in a way that was not seen on the real code.
    fn is_deliberate(&self, error: &Thrown) -> bool {
        let files = frames(error);
        let is_own = |file: &&String| {
            paths::below(&self.root, file)
                .is_some_and(|it| !paths::has_folder(it, &["node_modules"]))
        };
        let is_thrown_by_test =
            error.name == "Error" && files.first().is_some_and(|top| self.code.has_file(top));
        files.iter().find(is_own).is_some_and(|file| self.code.has_file(file))
            && (is_assertion(error) || is_thrown_by_test)
    }
}

/// The file of each frame, the innermost first.
fn frames(error: &Thrown) -> Vec<String> {
    let stack = plain(&error.stack).replace('\\', "/");
    let frames = stack.lines().filter_map(|line| line.trim().strip_prefix("at "));
    frames.map(|frame| file_in(frame).to_owned()).collect()
}

/// A frame is `name (place)`, or the place alone. The name has no slash, and the path may have brackets.
fn file_in(frame: &str) -> &str {
    let frame = frame.trim_end_matches(" {").trim_start_matches("async ");
    let named = frame.strip_suffix(')').and_then(|it| it.split_once(" ("));
    let place = named.map_or(frame, |it| it.1);
    let file = place.trim_end_matches(|c: char| c == ':' || c.is_ascii_digit());
    let file = file.strip_prefix("file://").unwrap_or(file);
    // In a URL, a slash stands before the drive of a Windows path.
    file.strip_prefix('/').filter(|rest| rest.get(1..2) == Some(":")).unwrap_or(file)
}

/// The adapters give this name to the errors of a runner's own `expect`.
fn is_assertion(error: &Thrown) -> bool {
    error.name.contains("Assert") || error.name == "TestingLibraryElementError"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_names_its_whole_file() {
        for (frame, file) in [
            ("Object.<anonymous> (/shop/src/fee.test.js:3:9)", "/shop/src/fee.test.js"),
            ("async file:///shop/(app) 2/fee.test.js:3:9 {", "/shop/(app) 2/fee.test.js"),
            ("fee [as run] (/shop (old)/fee.js:1:2)", "/shop (old)/fee.js"),
            ("file:///C:/shop/fee.js:1:2", "C:/shop/fee.js"),
            ("Array.map (<anonymous>)", "<anonymous>"),
        ] {
            assert_eq!(file_in(frame), file);
        }
    }
}
