//! What is stored of one test file.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{SystemTime, UNIX_EPOCH};

use acm_base::digest;
use acm_faults::Fault;
use acm_gaps::Reach;
use acm_source::{Facts, Source};
use serde::{Deserialize, Serialize};

use super::inputs::{Input, Present, hash};
use crate::{Obstacle, Outcome, Remark, Tally};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    pub test: String,
    pub inputs: BTreeSet<Input>,
    /// The digest of its inputs when the test file ran.
    pub state: String,
    /// When its oldest part was made, in milliseconds.
    pub made: u64,
    pub tally: Tally,
    /// Why it has no results. The cause may lie outside its inputs, so it holds for one check only.
    pub obstacle: Option<Obstacle>,
    /// The key is the path of the source.
    pub entries: BTreeMap<String, Entry>,
}

/// One test file against one text of a source.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// See [`version_of`].
    pub version: String,
    /// A letter for each region.
    pub reach: String,
    /// The regions that are known to have run while this very file did. They only guide where a test goes.
    pub passed: Vec<usize>,
    /// The key is the fault's signature. A fault that the file does not reach needs none.
    pub marks: BTreeMap<String, Mark>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Mark {
    pub outcome: Outcome,
    /// The title of the test that caught it.
    pub catcher: Option<String>,
    pub remark: Option<Remark>,
    /// This file's share of the time that the fault took.
    #[serde(default)]
    pub millis: u64,
}

const LETTERS: [(u8, Reach); 3] =
    [(b'1', Reach::Ran), (b'0', Reach::NotRun), (b'?', Reach::Unknown)];

pub fn now_in_millis() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

/// Another build of this program may cut the same text into other regions.
pub(crate) fn version_of(source: &Source) -> String {
    let spans: Vec<_> = source.facts().regions.iter().map(|region| region.span).collect();
    hash(&source.text) + &digest(spans)
}

impl Entry {
    pub fn new(source: &Source, reach: &[Reach]) -> Self {
        let letter = |reach: &Reach| {
            LETTERS.iter().find(|(_, known)| known == reach).map(|(letter, _)| char::from(*letter))
        };
        Self {
            version: version_of(source),
            reach: reach.iter().filter_map(letter).collect(),
            ..Self::default()
        }
    }

    /// The reach is unknown where the region had no point.
    pub fn reach_of(&self, region: usize) -> Reach {
        let letter = self.reach.as_bytes().get(region);
        LETTERS.iter().find(|(known, _)| Some(known) == letter).map_or(Reach::Unknown, |it| it.1)
    }

    pub fn is_loaded(&self) -> bool {
        self.reach.contains('1')
    }

    pub fn regions_run(&self) -> usize {
        self.reach.matches('1').count()
    }

    /// Whether the file's tests pass the last point before the fault.
    pub fn may_reach(&self, fault: &Fault) -> bool {
        let facts: &Facts = fault.source.facts();
        let mut around = facts.enclosing(fault.region).map(|id| self.reach_of(id));
        fault.spans_files() || around.find(|reach| *reach != Reach::Unknown) != Some(Reach::NotRun)
    }
}

impl Record {
    pub fn holds(&self, present: &Present) -> bool {
        present.state(&self.inputs) == self.state
    }

    /// Keeps what an `earlier` record that still holds knows of other sources and faults.
    pub fn take_over(&mut self, earlier: Self, present: &Present) {
        if self.obstacle.is_some() || earlier.obstacle.is_some() || !earlier.holds(present) {
            return;
        }
        for (path, old) in earlier.entries {
            let entry = self.entries.entry(path).or_insert_with(|| old.clone());
            if entry.version == old.version {
                for (signature, mark) in old.marks {
                    entry.marks.entry(signature).or_insert(mark);
                }
            }
        }
        self.made = self.made.min(earlier.made);
        self.inputs.extend(earlier.inputs);
        self.state = present.state(&self.inputs);
    }
}
