//! What one test file of the base caught there.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Catches {
    pub(super) all: BTreeSet<Catch>,
    /// For each source, the lineages of the faults that no call has needed so far, and that were not tried.
    pub(super) passed_over: BTreeMap<String, BTreeSet<String>>,
    /// Why some of its tests gave no results, in words that go on from "its version at the base". The cause may be
    /// gone by the next check.
    pub(super) untried: Option<String>,
    /// When it was tried, in milliseconds.
    pub(super) made: u64,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Catch {
    pub source: String,
    /// See `Fault::lineage`.
    pub lineage: String,
    /// See `Protected::title`.
    pub title: Option<String>,
}

impl Catches {
    pub(super) fn has_passed_over(&self, source: &str, lineage: &str) -> bool {
        self.passed_over.get(source).is_some_and(|lineages| lineages.contains(lineage))
    }

    /// Adds what another trial of the same file has found, such as that of another shard.
    pub fn join(mut self, other: Self) -> Self {
        for (source, lineages) in &mut self.passed_over {
            lineages.retain(|lineage| other.has_passed_over(source, lineage));
        }
        self.all.extend(other.all);
        Self { untried: self.untried.or(other.untried), made: self.made.max(other.made), ..self }
    }
}
