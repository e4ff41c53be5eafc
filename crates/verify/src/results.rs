//! What one run showed, from its events.

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;
use std::time::Duration;

use acm_base::paths;
use acm_base::process::Ended;
use acm_base::prose::{shorten, without_stack};
use acm_runners::{
    Affected, Comparison, Effect, Event, Find, Place, Reading, Spent, Status, Stop, Thrown,
};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// This much of a failure shows an assertion with its diff, and leaves room in the answer for other failures.
const MESSAGE_CHARS: usize = 700;
/// What a runner prints starts with its own banner, so it gets more room than one message.
pub(crate) const COMPLAINT_CHARS: usize = 2 * MESSAGE_CHARS;
const TITLE_CHARS: usize = 200;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TestName {
    pub file: String,
    pub title: String,
}

impl TestName {
    pub(crate) fn at(place: &Place) -> Option<Self> {
        Some(Self { file: place.file.clone()?, title: place.title.clone()? })
    }
}

impl fmt::Display for TestName {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} › {}", self.file, shorten(&self.title, TITLE_CHARS))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Failure {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Absent where the file did not load, or the run failed outside any test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    pub message: String,
}

impl Failure {
    pub(crate) fn of_run(message: impl Into<String>) -> Self {
        Self { file: None, test: None, message: message.into() }
    }

    fn new(file: Option<&str>, test: Option<&str>, error: &Thrown) -> Self {
        Self {
            file: file.map(str::to_owned),
            test: test.map(|title| shorten(title, TITLE_CHARS)),
            message: shorten(&without_stack(&error.message), MESSAGE_CHARS),
        }
    }
}

/// The tests of a run on the real code.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct Tally {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.passed += other.passed;
        self.failed += other.failed;
        self.skipped += other.skipped;
    }
}

impl Tally {
    pub(crate) fn of<'r>(tests: impl Iterator<Item = &'r Ran> + Clone) -> Self {
        let count = |statuses: &[Status]| {
            tests.clone().filter(|test| statuses.contains(&test.status)).count()
        };
        Self {
            passed: count(&[Status::Passed, Status::Retried]),
            failed: count(&[Status::Failed]),
            skipped: count(&[Status::Skipped]),
        }
    }
}

#[derive(Debug)]
pub struct Ran {
    pub name: TestName,
    pub status: Status,
    pub error: Thrown,
}

impl Ran {
    pub fn has_failed(&self) -> bool {
        matches!(self.status, Status::Failed | Status::HookFailed)
    }

    pub fn failure(&self) -> Failure {
        let title = Some(self.name.title.as_str()).filter(|title| !title.is_empty());
        let mut failure = Failure::new(Some(&self.name.file), title, &self.error);
        if self.status == Status::Retried {
            failure.message = "It passed only when it was retried.".to_owned();
        }
        failure
    }
}

#[derive(Debug, Default)]
pub struct Results {
    pub has_started: bool,
    pub has_finished: bool,
    pub shares_modules: bool,
    pub refusal: Option<String>,
    /// Why it says nothing of a source that only a page would load.
    pub unserved: Option<String>,
    /// The tests are in the order in which they ended.
    pub tests: Vec<Ran>,
    /// What failed outside any test, and in which file.
    pub breakages: Vec<(Option<String>, Thrown)>,
    pub hits: Vec<(u32, Place)>,
    /// The points that were passed where no fault can be switched on, each with the file that was running.
    pub elsewhere: Vec<(u32, Option<String>)>,
    /// See `Event::OfOthers`.
    pub of_others: BTreeSet<u32>,
    pub loaded: BTreeSet<String>,
    pub readings: Vec<Reading>,
    /// What each test reached and how long it took, for a pass in a loaded file.
    pub spent: Vec<Spent>,
    /// What a watched pass has seen.
    pub comparisons: Vec<Comparison>,
    pub finds: Vec<Find>,
    pub can_reload: bool,
    /// See `Event::Ready`.
    pub is_in_browser: bool,
    /// The pass says nothing of its fault.
    pub is_void: bool,
    /// The machine has the memory for another copy of its loaded file.
    pub has_room: bool,
    /// Its tests must not run twice at once.
    pub is_exclusive: bool,
    /// The run was ended because a fault had hung or killed one of its loaded files.
    pub is_abandoned: bool,
    pub is_guarded: bool,
    pub stops: Vec<Stop>,
    pub has_pretended: bool,
    pub effects: Vec<Effect>,
    /// A test outlasted all the patience.
    pub has_hung: bool,
    pub is_timed_out: bool,
    pub is_out_of_memory: bool,
    pub duration: Duration,
    pub peak_bytes: u64,
    /// What the run printed, where its exit code says that something went wrong.
    pub complaint: Option<String>,
}

impl Results {
    pub(crate) fn read(root: &Path, events: Vec<Event>, ended: &Ended) -> Self {
        let mut results = Self {
            is_timed_out: ended.is_timed_out,
            is_out_of_memory: ended.is_out_of_memory,
            duration: ended.duration(),
            peak_bytes: ended.peak_bytes,
            complaint: (ended.exit_code != Some(0)).then(|| ended.complaint(COMPLAINT_CHARS)),
            ..Self::default()
        };
        events.into_iter().for_each(|event| results.take_in(root, event));
        results
    }

    pub(crate) fn take_in(&mut self, root: &Path, event: Event) {
        let shown = |path: String| paths::shown(root, Path::new(&path));
        let placed = |place: Place| Place { file: place.file.map(shown), ..place };
        match event {
            Event::Started { shares_modules } => {
                self.has_started = true;
                self.shares_modules |= shares_modules;
            }
            Event::Refused { message } => self.refusal = Some(message),
            Event::Unserved { message } => self.unserved = Some(message),
            Event::Loaded { path } => drop(self.loaded.insert(shown(path))),
            Event::Read(reading) => self.readings.push(Reading {
                path: shown(reading.path),
                file: reading.file.map(shown),
                ..reading
            }),
            Event::Hit { point, place } => self.hits.push((point, placed(place))),
            Event::Elsewhere { point, file } => self.elsewhere.push((point, file.map(shown))),
            Event::OfOthers { points } => self.of_others.extend(points),
            Event::Result(test) => self.tests.push(Ran {
                name: TestName { file: shown(test.file), title: test.title },
                status: test.status,
                error: test.error.unwrap_or_default(),
            }),
            Event::Broke { file, error } => self.breakages.push((file.map(shown), error)),
            Event::Exclusive => self.is_exclusive = true,
            Event::Hung => self.has_hung = true,
            Event::Stopped(stop) => {
                self.stops.push(Stop { place: placed(stop.place), ..stop });
            }
            Event::Pretended => self.has_pretended = true,
            Event::Effect(effect) => {
                self.effects.push(Effect { file: effect.file.map(shown), ..effect });
            }
            Event::Spent(spent) => self.spent.push(spent),
            Event::Compared(comparison) => self.comparisons.push(comparison),
            Event::Searched(find) => self.finds.push(find),
            Event::Ready { can_reload, is_void, has_room, is_in_browser, millis } => {
                self.is_in_browser = is_in_browser;
                self.duration += Duration::from_millis(millis.unwrap_or_default() as u64);
                (self.can_reload, self.is_void, self.has_room) = (can_reload, is_void, has_room);
            }
            Event::Finished => self.has_finished = true,
        }
    }

    pub(crate) fn count(&self, statuses: &[Status]) -> usize {
        self.tests.iter().filter(|test| statuses.contains(&test.status)).count()
    }

    pub(crate) fn affects(&self, what: Affected) -> bool {
        self.effects.iter().any(|effect| effect.on == what)
    }

    /// The effects that may be of this test file's making. Outside any file, a runner keeps caches and starts tools.
    pub(crate) fn effects_of(&self, file: &str) -> impl Iterator<Item = &Effect> {
        self.effects.iter().filter(move |effect| match &effect.file {
            Some(own) => own == file,
            None => effect.on == Affected::Server,
        })
    }

    /// Whether the guard may be why the run did not pass.
    pub(crate) fn may_be_hindered(&self) -> bool {
        !self.stops.is_empty() || self.affects(Affected::File) && !self.failures().is_empty()
    }

    /// All that keeps the run from being a pass. A test that was retried is not among it.
    pub(crate) fn failures(&self) -> Vec<Failure> {
        let of_tests = self.tests.iter().filter(|test| test.has_failed()).map(Ran::failure);
        let outside =
            self.breakages.iter().map(|(file, error)| Failure::new(file.as_deref(), None, error));
        let mut failures: Vec<Failure> = of_tests.chain(outside).collect();
        if failures.is_empty() && (self.complaint.is_some() || !self.has_finished) {
            let printed = self.complaint.as_deref().filter(|text| !text.is_empty());
            failures.push(Failure::of_run(
                printed.unwrap_or(
                    "The run ended before its tests did, or failed outside any of them.",
                ),
            ));
        }
        failures
    }

    /// The test files that the runner took up.
    pub(crate) fn files(&self) -> BTreeSet<&str> {
        let broken = self.breakages.iter().filter_map(|(file, _)| file.as_deref());
        self.tests.iter().map(|test| test.name.file.as_str()).chain(broken).collect()
    }
}
