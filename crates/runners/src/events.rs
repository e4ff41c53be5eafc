//! The events of a run, which are the same under every runner. `src-ts/run/events.ts` writes them.

use std::path::Path;

use acm_base::text::{self, MIB};
use serde::Deserialize;

use crate::{Comparison, Find};

/// The events of a run are held in memory whole, so a larger file is not read.
const MAX_EVENTS_BYTES: u64 = 512 * MIB;

#[derive(Debug, Deserialize)]
#[serde(tag = "event", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Event {
    /// The runner got as far as its tests.
    Started {
        /// The test files see the same copy of a module, so one may depend on what another did.
        shares_modules: bool,
    },
    /// The adapter cannot drive the runner as it is set up.
    Refused {
        message: String,
    },
    /// The pages ran scripts that no served text can get into.
    Unserved {
        message: String,
    },
    /// A file of the project was loaded as a module.
    Loaded {
        path: String,
    },
    /// A test, or the runner for all of them, looked at a path.
    Read(Reading),
    /// The served text came to one of its points.
    Hit {
        point: u32,
        #[serde(flatten)]
        place: Place,
    },
    /// A point was passed where no loaded file can switch a fault on, as in a global set-up or a child process.
    Elsewhere {
        point: u32,
        /// This test file was running at the time.
        file: Option<String>,
    },
    /// Outside the tests, these switches were reached only as the same process loaded other test files.
    OfOthers {
        points: Vec<u32>,
    },
    Result(TestResult),
    /// A test file did not load, or the run failed outside any test.
    Broke {
        file: Option<String>,
        error: Thrown,
    },
    /// A test was still running when `Orders::patience_ms` ran out.
    Hung,
    Stopped(Stop),
    /// An act was taken as done, as `Orders::pretends` asks.
    Pretended,
    Effect(Effect),
    /// The tests use something that a second run of them at the same time would share, or are set to run one
    /// file at a time.
    Exclusive,
    Spent(Spent),
    Compared(Comparison),
    Searched(Find),
    /// A file that stays loaded has ended a pass.
    Ready {
        can_reload: bool,
        /// A loop outside any test had to be ended, or a fault's text was served only in part.
        is_void: bool,
        /// The machine has the memory for another process of this size.
        has_room: bool,
        /// Each pass loads all modules anew, and the runner looks at the pages by itself.
        #[serde(default)]
        is_in_browser: bool,
        /// How long the file's first run took, where that was over before the file stayed loaded.
        millis: Option<f64>,
    },
    Finished,
}

/// The guard has stopped an act.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Stop {
    /// These words go on from "It would".
    pub act: String,
    /// The act would go through if this server were listed as disposable.
    pub server: Option<String>,
    /// The real code did nothing to any program or server in this test.
    pub can_pretend: bool,
    /// These tests of the same file had failed before, so the stop is not their cause.
    pub failed: Vec<String>,
    #[serde(flatten)]
    pub place: Place,
}

/// The run has changed something that it did not make, or a private copy of it.
#[derive(Clone, Debug, Deserialize)]
pub struct Effect {
    pub on: Affected,
    /// This is the path of a file, or the command of a program that may talk to a server. Otherwise it is empty.
    pub subject: String,
    /// This test file was running at the time.
    pub file: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Affected {
    File,
    Program,
    Server,
}

#[derive(Clone, Debug, Deserialize)]
pub struct Reading {
    pub path: String,
    pub aspect: Aspect,
    /// This test file was running at the time.
    pub file: Option<String>,
}

/// What a test looked at. The first four are parts of a path's state.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Aspect {
    Content,
    Listing,
    Presence,
    /// The test may depend on anything in or below a folder.
    Tree,
    /// The path is the folder of an installed package.
    Package,
    /// The path is the name of an environment variable.
    Variable,
    /// The test listed the names of all variables.
    Variables,
    /// The test talked to a server that the run did not start.
    Server,
}

/// What one test of a loaded file did. Without a `place`, it describes the file's hooks or its loading.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Spent {
    /// This is the test's index among the file's tests.
    pub place: Option<usize>,
    pub title: Option<String>,
    /// The test reached these switches.
    pub points: Vec<u32>,
    /// The test passed a point this many times.
    pub steps: u64,
    pub millis: f64,
}

/// The test that was running, as far as it is known.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct Place {
    pub file: Option<String>,
    pub title: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Status {
    Passed,
    /// The test failed, and passed when the runner tried it again.
    Retried,
    Failed,
    /// A hook failed. The title is that of its suite.
    HookFailed,
    Skipped,
}

#[derive(Debug, Deserialize)]
pub struct TestResult {
    pub file: String,
    pub title: String,
    pub status: Status,
    pub error: Option<Thrown>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Thrown {
    pub name: String,
    pub message: String,
    pub stack: String,
    /// The runner ended the test because it took too long.
    pub is_timeout: bool,
}

impl Event {
    /// Reads the events in the order in which they were written. A process that was killed may have left
    /// half a line.
    pub fn read_all(file: &Path) -> Vec<Self> {
        let text = text::read(file, MAX_EVENTS_BYTES).unwrap_or_default();
        text.lines().filter_map(|line| Self::read(line.as_bytes())).collect()
    }

    pub fn read(line: &[u8]) -> Option<Self> {
        serde_json::from_slice(line).ok()
    }
}
