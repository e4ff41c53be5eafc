//! Tries faults inside the measuring run. The runner takes its test files in its own order and with its own
//! number of workers. Each file stays loaded after its first run, until every fault that it reaches and that
//! no other file has caught has been tried in it.

mod attendance;
mod copy;
mod loaded;
mod notes;
mod queue;
mod room;
mod session;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::Duration;

use acm_base::lock;
use acm_faults::Fault;

pub(crate) use self::attendance::Attendance;
pub use self::notes::Fallback;
pub(crate) use self::notes::{Note, Progress};
pub(crate) use self::room::Room;
pub use self::session::Session;
use crate::Trial;
use crate::probing::Probing;

/// A fault to try in this call.
pub(crate) struct Candidate<'a> {
    /// Its place among all faults.
    pub index: usize,
    pub fault: Fault<'a>,
    pub switch: u32,
    /// This is set where the measuring text has no switch for it. A test passes one of these points on its way to it.
    pub own_load: Option<Vec<u32>>,
}

pub(crate) struct Warmth<'w, 'a> {
    pub trial: &'w Trial<'a>,
    pub probing: &'w Probing,
    /// The candidates are sorted by `index`.
    pub candidates: Vec<Candidate<'a>>,
    pub total: usize,
    pub progress: &'w Mutex<Progress>,
    /// No fault is begun with less time than this left.
    pub margin: Duration,
    /// The files that stayed loaded and were not left early, and the points that each passed in its own thread.
    pub attended: Mutex<BTreeMap<String, BTreeSet<u32>>>,
}

impl Warmth<'_, '_> {
    /// A trial that may pause is never out of time: this call waits until its pause is over.
    fn is_out_of_time(&self) -> bool {
        self.trial.clock.time_left() <= self.margin && self.trial.pause.is_none()
    }

    pub fn give_up(&self, files: &[String]) {
        lock(&self.attended).retain(|file, _| !files.contains(file));
    }

    /// What the warm files settle of a fault that these test `files` may reach. `None` while one of them has
    /// not got as far as it. `is_hit_elsewhere` says that a child process or a thread reached its switch.
    pub fn verdict(&self, index: usize, files: &[String], is_hit_elsewhere: bool) -> Option<Note> {
        let (progress, attended) = (lock(self.progress), lock(&self.attended));
        let note = progress.notes.get(&index).cloned();
        if matches!(note, Some(Note::Caught(..))) {
            return note;
        }
        let Ok(place) = self.candidates.binary_search_by_key(&index, |it| it.index) else {
            return Some(Note::Fresh(Fallback::NotWarm));
        };
        if is_hit_elsewhere || files.iter().any(|file| !attended.contains_key(file)) {
            return Some(Note::Fresh(Fallback::NotWarm));
        }
        if let Some(points) = &self.candidates[place].own_load
            && files.iter().any(|file| !points.iter().any(|it| attended[file].contains(it)))
        {
            return Some(Note::Fresh(Fallback::NoSwitch));
        }
        let is_done = |file: &String| progress.files.get(file).is_some_and(|&next| next > index);
        attended.keys().all(is_done).then(|| note.unwrap_or(Note::Unreached))
    }
}
