//! What a check asks of the outside: a runner for its test files, and runs of it. Tests put fakes in their place.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use acm_base::{Result, paths};
use serde::{Deserialize, Serialize};

use crate::Obstacle;
use crate::results::{Results, TestName};
use crate::warm::{RunSoFar, Session};

/// One run of tests.
#[derive(Clone, Copy, Default)]
pub(crate) struct Job<'j> {
    pub tests: &'j [String],
    /// Files, and the text that the module loader gets for each.
    pub served: &'j [(String, String)],
    /// The point in that text that is switched on.
    pub fault: Option<u32>,
    /// Only a run on the real code may leave this off. See `Orders` for this key and the next two.
    pub is_guarded: bool,
    pub pretends: bool,
    pub halted: &'j [TestName],
    pub first_point_by_test: u32,
    /// The failure of one of these ends the run early.
    pub witnesses: &'j [TestName],
    /// How much longer than its own limit a test may take.
    pub patience: Duration,
    pub time_limit: Duration,
    pub most_bytes: Option<u64>,
    /// This is handed each test file that stays loaded after its first run.
    pub on_load: Option<&'j dyn OnLoad>,
}

pub(crate) trait OnLoad: Sync {
    fn first_switch(&self) -> u32;

    /// Each file has a thread of its own. Returns false where the run can no longer come to its end.
    fn work_on(&self, session: Session) -> bool;

    /// See `Warm::fills_cores`.
    fn fills_cores(&self) -> bool {
        false
    }

    /// Whether the run is of no more use.
    fn is_needless(&self, run: &RunSoFar) -> bool;
}

/// Repeats one start of a runner.
pub(crate) trait Spawner: Sync {
    fn run(&self, job: &Job) -> Result<Results>;

    /// What to do where a run does not get as far as its tests.
    fn advice(&self) -> String;
}

/// Tells one start of a runner from the others, in any check.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct StartName {
    /// The folder of the command that made it.
    pub dir: String,
    pub digest: String,
}

/// A test file that needs a runner.
pub(crate) struct Wish {
    pub file: String,
    /// These starts have run it, so only a later one of the same command is wanted.
    pub run_by: Vec<StartName>,
    /// These starts have left it out.
    pub left_by: Vec<StartName>,
}

/// A runner that may run some of the files that were wished for.
pub(crate) struct Offer<'o> {
    pub spawner: Box<dyn Spawner + 'o>,
    pub name: StartName,
    /// Each file comes with whether a later runner may run it too.
    pub files: Vec<(String, bool)>,
    pub setup: Setup,
}

/// What the command did before it started the runner.
#[derive(Default)]
pub(crate) struct Setup {
    pub began: Option<SystemTime>,
    pub ran: Vec<EarlyRun>,
}

/// A source that a step before the runner has run.
pub(crate) struct EarlyRun {
    pub source: String,
    pub program: String,
    /// The runner's variables that were set afterwards, and so may hold what the source gave.
    pub later_variables: Vec<String>,
}

pub(crate) enum Launched<'l> {
    Runner(Offer<'l>),
    /// No runner is left for these files. Without an obstacle, the command only leaves them out.
    Nothing(Vec<String>, Option<Obstacle>),
    OutOfTime,
}

pub(crate) trait Launcher {
    /// The first wish is the most urgent. `has_time` may block, until a later call goes on.
    fn launch(&mut self, wishes: &[Wish], has_time: &dyn Fn() -> bool) -> Result<Launched<'_>>;
}

/// A test may be named through a link, and a runner knows it by its real path.
pub(crate) fn real_path(root: &Path, path: &str) -> PathBuf {
    let file = paths::absolute(root, path);
    paths::canonical(&file).unwrap_or(file)
}
