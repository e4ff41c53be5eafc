//! The events of a file that another process is still writing.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard};

use acm_base::lock;
use acm_runners::Event;

use crate::results::Results;

pub(super) struct Feed {
    reader: BufReader<File>,
    /// A line of which only the start has been written.
    unfinished: Vec<u8>,
}

impl Feed {
    pub fn open(file: &Path) -> Option<Self> {
        Some(Self { reader: BufReader::new(File::open(file).ok()?), unfinished: Vec::new() })
    }

    /// Returns `None` where no more has been written so far.
    pub fn next_event(&mut self) -> Option<Event> {
        loop {
            self.reader.read_until(b'\n', &mut self.unfinished).ok()?;
            if self.unfinished.last() != Some(&b'\n') {
                return None;
            }
            if let Some(event) = Event::read(&std::mem::take(&mut self.unfinished)) {
                return Some(event);
            }
        }
    }
}

/// What a warm run has shown of the real code, while it is still under way.
pub(crate) struct RunSoFar<'r> {
    pub(super) root: &'r Path,
    pub(super) folder: &'r Path,
    feed: Mutex<Option<Feed>>,
    results: Mutex<Results>,
}

impl<'r> RunSoFar<'r> {
    /// `folder` is that of the run.
    pub fn new(root: &'r Path, folder: &'r Path) -> Self {
        Self { root, folder, feed: Mutex::default(), results: Mutex::default() }
    }

    fn events(&self) -> PathBuf {
        self.folder.join("events")
    }

    pub fn results(&self) -> MutexGuard<'_, Results> {
        let (mut feed, mut results) = (lock(&self.feed), lock(&self.results));
        *feed = feed.take().or_else(|| Feed::open(&self.events()));
        while let Some(event) = feed.as_mut().and_then(Feed::next_event) {
            results.take_in(self.root, event);
        }
        results
    }

    /// Whether the guard has stopped something outside the passes.
    pub fn is_stopped(&self) -> bool {
        self.events().with_extension("stopped").exists()
    }
}
