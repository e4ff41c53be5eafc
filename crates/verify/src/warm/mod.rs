//! Tries faults inside the measuring run. The runner takes its test files in its own order and with its own
//! number of workers. Each file stays loaded after its first run, until every fault that it reaches and that
//! no other file has caught has been tried in it.

mod loaded;
mod session;

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::Duration;

use acm_base::{lock, paths};
use acm_faults::Fault;
use schemars::JsonSchema;
use serde::Serialize;

use self::loaded::Loaded;
pub use self::session::Session;
use self::session::Silence;
use crate::baseline::Baseline;
use crate::bench::Attendant;
use crate::probing::Probing;
use crate::results::TestName;
use crate::{Outcome, Remark, Trial};

/// Why a fault took a fresh process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Fallback {
    /// It changes an import or a declaration, and cannot be a switch.
    NoSwitch,
    /// Its test file did not stay loaded.
    NotWarm,
    /// No rerun caught it, and its test file cannot be loaded anew in the same process.
    NoReload,
    /// Its tests write files or start programs, which a warm process cannot undo.
    Acts,
    /// The passes disagreed, a test ran into its time limit, or it hung or ended the process.
    Unsteady,
}

/// What the warm files have shown of a fault so far.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Note {
    Caught(Outcome, TestName),
    Fresh(Fallback),
    Missed(Option<Remark>),
    Unviable,
    Unreached,
}

impl Note {
    /// As a cursor keeps it.
    pub fn without_detail(&self) -> Self {
        match self {
            Self::Missed(remark) => Self::Missed(remark.as_ref().map(Remark::without_detail)),
            Self::Fresh(_) => Self::Fresh(Fallback::Unsteady),
            other => other.clone(),
        }
    }

    /// What one file shows gives way to what another does, where that is higher.
    fn rank(&self) -> u8 {
        match self {
            Self::Unviable | Self::Unreached => 0,
            Self::Missed(_) => 1,
            Self::Fresh(_) => 2,
            Self::Caught(..) => 3,
        }
    }
}

/// What outlives a run, and a call.
#[derive(Clone, Default)]
pub(crate) struct Progress {
    /// By the fault's place among all.
    pub notes: BTreeMap<usize, Note>,
    /// For a test file, the place of the first fault that it has not dealt with.
    pub files: BTreeMap<String, usize>,
}

impl Progress {
    fn add(&mut self, index: usize, note: Note) {
        if self.notes.get(&index).is_none_or(|known| note.rank() > known.rank()) {
            self.notes.insert(index, note);
        }
    }

    /// Whether nothing that another warm file shows could settle it.
    fn is_closed(&self, index: usize) -> bool {
        matches!(self.notes.get(&index), Some(Note::Caught(..) | Note::Fresh(Fallback::Unsteady)))
    }
}

pub(crate) struct Warmth<'w, 'a> {
    pub trial: &'w Trial<'a>,
    pub probing: &'w Probing,
    /// The faults to try in this call: the place of each among all, and its switch.
    pub faults: Vec<(usize, u32, Fault<'a>)>,
    pub total: usize,
    pub progress: &'w Mutex<Progress>,
    /// No fault is begun with less time than this left.
    pub margin: Duration,
    /// The files that stayed loaded, and were not left before their faults were tried.
    pub attended: Mutex<Vec<String>>,
}

impl Warmth<'_, '_> {
    /// A trial that may pause never is. This waits out its pause.
    fn is_out_of_time(&self) -> bool {
        self.trial.clock.time_left() <= self.margin && self.trial.pause.is_none()
    }

    pub fn give_up(&self, files: &[String]) {
        lock(&self.attended).retain(|file| !files.contains(file));
    }

    /// What the warm files settle of a fault that these test `files` may reach. `None` while one of them has
    /// not got as far as it. `is_hit_elsewhere` says that a child process or a thread reached its switch.
    pub fn verdict(&self, index: usize, files: &[String], is_hit_elsewhere: bool) -> Option<Note> {
        let (progress, attended) = (lock(self.progress), lock(&self.attended));
        let note = progress.notes.get(&index).cloned();
        if matches!(note, Some(Note::Caught(..))) {
            return note;
        }
        if !self.faults.iter().any(|(each, ..)| *each == index) {
            return Some(Note::Fresh(Fallback::NoSwitch));
        }
        if is_hit_elsewhere || files.iter().any(|file| !attended.contains(file)) {
            return Some(Note::Fresh(Fallback::NotWarm));
        }
        let is_done = |file: &String| progress.files.get(file).is_some_and(|&next| next > index);
        attended.iter().all(is_done).then(|| note.unwrap_or(Note::Unreached))
    }
}

impl Attendant for Warmth<'_, '_> {
    fn first_switch(&self) -> u32 {
        self.probing.first_switch
    }

    fn attend(&self, mut session: Session) -> bool {
        let file = session.file;
        let Ok(first) = session.first_run() else { return true };
        let was_retried = first.count(&[acm_runners::Status::Retried]) > 0;
        if !first.failures().is_empty() || was_retried {
            return true;
        }
        lock(&self.attended).push(file.to_owned());
        let root = self.trial.root.to_string_lossy().replace('\\', "/");
        let mut loaded = Loaded::new(
            &mut session,
            self.trial.scope,
            &root,
            Baseline::of_file(first, self.probing),
        );
        let start = lock(self.progress).files.get(file).copied().unwrap_or_default();
        let mut has_begun = false;
        for (index, switch, fault) in self.faults.iter().filter(|(index, ..)| *index >= start) {
            if loaded.reaches(*switch) && !lock(self.progress).is_closed(*index) {
                // Each file gets somewhere, however little time is left.
                if self.is_out_of_time() && has_begun {
                    return true;
                }
                has_begun = true;
                let place = format!("{}:{}", paths::file_name(&fault.source.path), fault.line);
                let test = paths::file_name(file);
                self.trial.bench.progress(&format!(
                    "Trying fault {} of {}, at {place}, in {test}",
                    index + 1,
                    self.total
                ));
                match loaded.try_fault(fault, *switch) {
                    Ok(note) => lock(self.progress).add(*index, note),
                    Err(Silence::Closed) => {
                        lock(&self.attended).retain(|each| each != file);
                        return true;
                    }
                    Err(Silence::Lost) => {
                        if !self.is_out_of_time() {
                            lock(self.progress).add(*index, Note::Fresh(Fallback::Unsteady));
                        }
                        return false;
                    }
                }
            }
            lock(self.progress).files.insert(file.to_owned(), index + 1);
        }
        true
    }
}
