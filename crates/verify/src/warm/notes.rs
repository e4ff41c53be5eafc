//! What the loaded files have shown of each fault.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;

use crate::results::TestName;
use crate::{Outcome, Remark};

/// Why a fault took a fresh process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Fallback {
    /// It cannot be a switch, and no loaded file could take its text.
    NoSwitch,
    /// Its test file did not stay loaded.
    NotWarm,
    /// No rerun caught it, and its test file cannot be loaded anew in the same process.
    NoReload,
    /// Its tests start programs, or write outside their own temporary folders, which a warm process cannot undo.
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
    /// The note as a cursor keeps it.
    pub fn without_detail(&self) -> Self {
        match self {
            Self::Missed(remark) => Self::Missed(remark.as_ref().map(Remark::without_detail)),
            Self::Fresh(_) => Self::Fresh(Fallback::Unsteady),
            other => other.clone(),
        }
    }

    /// Where two files show different things of a fault, the note with the higher rank stays.
    fn rank(&self) -> u8 {
        match self {
            Self::Unviable | Self::Unreached => 0,
            Self::Missed(_) => 1,
            Self::Fresh(_) => 2,
            Self::Caught(..) => 3,
        }
    }
}

/// What the warm files have found so far. It outlives a run, and a cursor takes it to the next call.
#[derive(Clone, Default)]
pub(crate) struct Progress {
    /// The key is the fault's place among all faults.
    pub notes: BTreeMap<usize, Note>,
    /// For a test file, the place of the first fault that it has not dealt with.
    pub files: BTreeMap<String, usize>,
    /// For each fault's place, the time that all files have taken over it.
    pub spent: BTreeMap<usize, Duration>,
}

impl Progress {
    pub fn add(&mut self, index: usize, note: Note) {
        if self.notes.get(&index).is_none_or(|known| note.rank() > known.rank()) {
            self.notes.insert(index, note);
        }
    }

    /// Whether there is no point in trying the fault in another warm file.
    pub fn is_closed(&self, index: usize) -> bool {
        matches!(self.notes.get(&index), Some(Note::Caught(..) | Note::Fresh(Fallback::Unsteady)))
    }
}
