//! Runs in a copy of the project, which holds the base's tests. The user's command would not run those, so no run of
//! them is without the guard: they may do to programs and servers only what the branch's tests do.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Mutex;

use acm_base::{Result, lock};

use super::runs::RunsOf;
use crate::job::{Job, Spawner};
use crate::results::Results;

/// A second real run shows which of the values that a server gives vary.
const REAL_RUNS: usize = 2;

pub(crate) struct ProjectCopy {
    pub root: PathBuf,
    /// The test files that only the copy has.
    pub revived: Vec<PathBuf>,
    /// The test files that the guard has stopped with no fault on.
    pub stopped: Mutex<BTreeSet<String>>,
    /// The test files whose version on the branch has run, to show what they may do.
    rehearsed: Mutex<BTreeSet<String>>,
}

impl ProjectCopy {
    pub fn new(root: PathBuf, revived: Vec<PathBuf>) -> Self {
        Self { root, revived, stopped: Mutex::default(), rehearsed: Mutex::default() }
    }
}

pub(super) struct RunsInCopy<'r> {
    pub copy: &'r ProjectCopy,
    pub there: RunsOf<'r>,
    pub here: RunsOf<'r>,
}

impl Spawner for RunsInCopy<'_> {
    fn run(&self, job: &Job) -> Result<Results> {
        let guarded = Job { is_guarded: true, ..*job };
        let mut run = self.there.run(&guarded)?;
        if run.stops.is_empty() || !job.served.is_empty() {
            return Ok(run);
        }
        let is_due = |test: &&String| {
            self.here.root.join(test).is_file()
                && lock(&self.copy.rehearsed).insert((*test).clone())
        };
        let tests: Vec<String> = job.tests.iter().filter(is_due).cloned().collect();
        if !tests.is_empty() {
            for _ in 0..REAL_RUNS {
                self.here.run(&Job {
                    tests: &tests,
                    time_limit: job.time_limit,
                    ..Job::default()
                })?;
            }
            run = self.there.run(&guarded)?;
        }
        let files = run.stops.iter().flat_map(|stop| match &stop.place.file {
            Some(file) => std::slice::from_ref(file),
            None => job.tests,
        });
        lock(&self.copy.stopped).extend(files.cloned());
        Ok(run)
    }

    fn advice(&self) -> String {
        self.there.advice()
    }
}
