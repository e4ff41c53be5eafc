//! What is known of one test file. Records are all the state that a check has.

use std::collections::{BTreeMap, BTreeSet};
use std::time::{SystemTime, UNIX_EPOCH};

use acm_base::{digest, paths};
use acm_faults::Fault;
use acm_gaps::Reach;
use acm_source::{Facts, Source};
use serde::{Deserialize, Serialize};

use super::inputs::{Input, Present, hash};
use crate::job::StartName;
use crate::protocol::Finding;
use crate::sight::Sight;
use crate::{Fallback, Obstacle, Outcome, Remark, Tally, Target};

/// A test file under one runner. A command may run the same file again, with another config or other variables.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Turn {
    pub file: String,
    /// How many runners of the command have run the file before.
    pub number: usize,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Record {
    pub turn: Turn,
    pub start: StartName,
    /// A later runner of the command may run the file too.
    pub may_run_again: bool,
    pub inputs: BTreeSet<Input>,
    /// The digest of its inputs when the test file ran.
    pub state: String,
    /// What the command's steps before the runner may have read, and the digest of that.
    pub preparation: Option<(BTreeSet<Input>, String)>,
    /// When the file last ran, in milliseconds.
    pub made: u64,
    /// The last day on which it passed on the real code as that is written. See [`today`].
    pub passed_on: Option<u64>,
    /// It has passed on the real code with points in it.
    pub has_passed_with_points: bool,
    /// It changes files, starts programs or talks to servers, so a plain run must come before any guarded one.
    pub has_effects: bool,
    pub tally: Tally,
    /// Why it has no results.
    pub obstacle: Option<Obstacle>,
    /// It rests on more than its inputs, so it serves one check with its later calls, and no other.
    pub is_for_one_check: bool,
    /// The key is the path of the source.
    pub entries: BTreeMap<String, Entry>,
}

/// One test file against one text of a source.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Entry {
    /// See [`version_of`].
    pub version: String,
    /// A letter for each region. There are none until the measuring run has come to its end.
    pub reach: String,
    /// The regions that are known to have run while this very file did. They only guide where a test goes.
    pub passed: Vec<usize>,
    /// Why the file says nothing of this source, as when it loads a build of it.
    pub refusal: Option<String>,
    /// The key is the fault's signature. A fault that the file does not reach needs none.
    pub marks: BTreeMap<String, Mark>,
}

/// One test file against one fault.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Mark {
    /// A fault that is `NotTried` waits for a fresh process.
    pub outcome: Outcome,
    /// The title of the test that caught it.
    pub catcher: Option<String>,
    pub remark: Option<Remark>,
    pub fallback: Option<Fallback>,
    /// What was seen of it, where it was missed.
    pub sight: Option<Box<Sight>>,
}

/// The records of all test files, each with its turns in order.
#[derive(Default)]
pub(crate) struct Records(BTreeMap<String, Vec<Record>>);

const LETTERS: [(u8, Reach); 3] =
    [(b'1', Reach::Ran), (b'0', Reach::NotRun), (b'?', Reach::Unknown)];

pub fn now_in_millis() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as u64
}

/// The number of the day, in UTC.
pub(crate) fn today() -> u64 {
    const MILLIS_IN_A_DAY: u64 = 24 * 60 * 60 * 1000;
    now_in_millis() / MILLIS_IN_A_DAY
}

/// Another build of this program may cut the same text into other regions.
pub(crate) fn version_of(source: &Source) -> String {
    let spans: Vec<_> = source.facts().regions.iter().map(|region| region.span).collect();
    hash(&source.text) + &digest(spans)
}

impl Mark {
    pub fn of(finding: Finding) -> Self {
        let (outcome, catcher, remark) = match finding {
            Finding::Caught(outcome, name) => (outcome, Some(name.title), None),
            Finding::Missed(remark) => (Outcome::Missed, None, remark),
            Finding::Unviable => (Outcome::Unviable, None, None),
            Finding::Stopped(act) => (Outcome::Stopped, None, Some(Remark::Stopped(act))),
            Finding::Unreached => (Outcome::NotReached, None, None),
            Finding::Doubt(..) => (Outcome::NotTried, None, None),
        };
        Self { outcome, catcher, remark, fallback: None, sight: None }
    }

    pub fn left_to_fresh(why: Fallback) -> Self {
        Self { outcome: Outcome::NotTried, fallback: Some(why), ..Self::of(Finding::Unreached) }
    }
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

    pub fn is_measured(&self) -> bool {
        !self.reach.is_empty()
    }

    pub fn is_loaded(&self) -> bool {
        self.reach.contains('1')
    }

    pub fn regions_run(&self) -> usize {
        self.reach.matches('1').count()
    }

    /// Where two runs disagree on a fault, it does not count as caught.
    fn join(&mut self, mut other: Self) {
        if !self.is_measured() {
            std::mem::swap(self, &mut other);
        }
        if self.version != other.version {
            return;
        }
        for (signature, mark) in other.marks {
            let gives_way = |own: &Mark| {
                own.outcome == Outcome::NotTried
                    || own.catcher.is_some() && mark.outcome == Outcome::Missed
            };
            if self.marks.get(&signature).is_none_or(gives_way) {
                self.marks.insert(signature, mark);
            }
        }
    }

    /// Whether the file's tests pass the last point before the fault.
    pub fn may_reach(&self, fault: &Fault) -> bool {
        let facts: &Facts = fault.source.facts();
        let mut around = facts.enclosing(fault.region).map(|id| self.reach_of(id));
        fault.spans_files() || around.find(|reach| *reach != Reach::Unknown) != Some(Reach::NotRun)
    }
}

impl Record {
    /// Whether its file read, listed or loaded `path`.
    pub fn rests_on(&self, path: &str) -> bool {
        let (own, folder) = (|| path.to_owned(), paths::parent(path).to_owned());
        let inputs = [
            Input::Module(own()),
            Input::Content(own()),
            Input::Presence(own()),
            Input::Listing(folder),
        ];
        inputs.iter().any(|input| self.inputs.contains(input))
    }

    pub fn holds(&self, present: &Present) -> bool {
        self.holds_within_a_check(present)
            && self.preparation.iter().all(|(inputs, state)| present.state(inputs) == *state)
    }

    /// The command's later steps may write what its earlier ones read, and those do not run again.
    pub fn holds_within_a_check(&self, present: &Present) -> bool {
        present.state(&self.inputs) == self.state
    }

    /// A file in which no test runs reaches nothing, whatever the source is.
    pub fn is_idle(&self) -> bool {
        self.obstacle.is_none() && self.tally.passed == 0
    }

    /// A pass holds for its own day, since no run shows which tests heed the date.
    pub fn has_passed(&self) -> bool {
        self.passed_on == Some(today())
    }

    /// Whether it has passed only with points in the code, or on another day.
    pub fn lacks_a_pass(&self) -> bool {
        !self.has_passed() && (self.has_passed_with_points || self.passed_on.is_some())
    }

    /// Takes in a measurement, and keeps the marks that still say something.
    pub fn measure(&mut self, target: &Target, mut entry: Entry) {
        let earlier =
            self.entries.remove(&target.source.path).filter(|it| it.version == entry.version);
        entry.marks = earlier.map(|it| it.marks).unwrap_or_default();
        for fault in
            target.faults.iter().filter(|fault| !entry.may_reach(fault)).collect::<Vec<_>>()
        {
            entry.marks.remove(&fault.signature());
        }
        self.entries.insert(target.source.path.clone(), entry);
    }

    pub fn can_be_reused(&self, present: &Present) -> bool {
        !self.is_for_one_check && self.holds(present)
    }

    /// Adds all that `other` knows. Both still hold.
    pub fn join(&mut self, other: Self, present: &Present) {
        for (path, entry) in other.entries {
            let own = self.entries.entry(path).or_default();
            own.join(entry);
        }
        self.passed_on = self.passed_on.max(other.passed_on);
        self.has_passed_with_points |= other.has_passed_with_points;
        self.has_effects |= other.has_effects;
        self.is_for_one_check |= other.is_for_one_check;
        self.inputs.extend(other.inputs);
        self.state = present.state(&self.inputs);
    }

    /// Keeps what `other`, which still holds, knows of the sources that `is_foreign` accepts.
    pub fn take_over(&mut self, other: Self, is_foreign: impl Fn(&str) -> bool, present: &Present) {
        let mut entries = other.entries;
        entries.retain(|path, _| is_foreign(path) && !self.entries.contains_key(path));
        if !entries.is_empty() {
            self.entries.extend(entries);
            self.inputs.extend(other.inputs);
            self.state = present.state(&self.inputs);
        }
    }
}

impl Records {
    pub fn new(mut records: Vec<Record>) -> Self {
        records.sort_by(|a, b| a.turn.cmp(&b.turn));
        let mut all = Self::default();
        records.into_iter().for_each(|record| all.insert(record));
        all
    }

    pub fn of(&self, file: &str) -> &[Record] {
        self.0.get(file).map_or(&[], Vec::as_slice)
    }

    pub fn get(&self, turn: &Turn) -> Option<&Record> {
        self.of(&turn.file).get(turn.number)
    }

    pub fn get_mut(&mut self, turn: &Turn) -> Option<&mut Record> {
        self.0.get_mut(&turn.file)?.get_mut(turn.number)
    }

    /// A turn counts only after those before it.
    pub fn insert(&mut self, record: Record) {
        let turns = self.0.entry(record.turn.file.clone()).or_default();
        match record.turn.number {
            number if number < turns.len() => turns[number] = record,
            number if number == turns.len() => turns.push(record),
            _ => {}
        }
    }

    /// Drops each record that `is_kept` refuses, with the later turns of its file.
    pub fn retain(&mut self, is_kept: impl Fn(&Record) -> bool) {
        for turns in self.0.values_mut() {
            turns.truncate(turns.iter().take_while(|record| is_kept(record)).count());
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Record> {
        self.0.values().flatten()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pass_of_another_day_must_be_repeated() {
        let passed_on = |day| Record { passed_on: Some(day), ..Record::default() };
        assert!(!passed_on(today()).lacks_a_pass());
        assert!(passed_on(today() - 1).lacks_a_pass());
    }
}
