//! What the records of all test files say together of each source and each fault.

use std::collections::BTreeSet;

use acm_gaps::{Gap, Reach};
use acm_inventory::is_own_test;

use crate::results::TestName;
use crate::sight::Sight;
use crate::stored::{Entry, Mark, Record, Records, Turn, version_of};
use crate::{Findings, Outcome, Target, Targets};

/// The place of a target, and that of a fault among its faults.
pub(crate) type FaultKey = (usize, usize);
/// A test file, and the number of one of its turns.
pub(crate) type Due<'d> = (&'d str, usize);

/// One target, and the tests that may load it.
pub(crate) struct Row {
    version: String,
    signatures: Vec<String>,
    /// The nearest test comes first.
    pub tests: Vec<String>,
    /// The tests that are not waited for, although they have yet to run.
    pub passed_over: Vec<String>,
}

pub(crate) struct Standing<'s> {
    pub targets: &'s Targets<'s>,
    pub rows: Vec<Row>,
    /// The records that still hold.
    pub records: Records,
}

pub(crate) enum Known<'k> {
    /// The fault has its outcome. The test file that decides it is named, unless none reaches the fault.
    Settled(Option<(&'k str, &'k Mark)>),
    /// These have yet to try it.
    Waiting(Vec<Due<'k>>),
}

/// Where test files give a fault different outcomes, the one with the highest rank stands.
fn rank(outcome: Outcome) -> u8 {
    match outcome {
        Outcome::NotTried | Outcome::NotReached => 0,
        Outcome::Missed => 1,
        // A real edit would fail the run, whichever other tests pass.
        Outcome::Unviable => 2,
        Outcome::Stopped => 3,
        Outcome::Caught | Outcome::Timeout => 4,
    }
}

impl<'s> Standing<'s> {
    /// `related` has the tests of each target.
    pub fn new(targets: &'s Targets<'s>, related: Vec<Vec<String>>, records: Vec<Record>) -> Self {
        let row = |(target, tests): (&Target, Vec<String>)| Row {
            version: version_of(target.source),
            signatures: target.faults.iter().map(|fault| fault.signature()).collect(),
            tests,
            passed_over: Vec::new(),
        };
        let rows = targets.list.iter().zip(related).map(row).collect();
        Self { targets, rows, records: Records::new(records) }
    }

    pub fn path(&self, target: usize) -> &'s str {
        &self.targets.list[target].source.path
    }

    fn entry_in<'r>(&self, record: &'r Record, target: usize) -> Option<&'r Entry> {
        record.entries.get(self.path(target)).filter(|it| it.version == self.rows[target].version)
    }

    /// What the turns of a file that have been measured say of a target.
    pub fn entries(&self, target: usize, test: &str) -> impl Iterator<Item = &Entry> {
        let all =
            self.records.of(test).iter().filter_map(move |record| self.entry_in(record, target));
        all.filter(|entry| entry.is_measured() && entry.refusal.is_none())
    }

    pub fn is_idle(&self, turn: &Turn) -> bool {
        self.records.get(turn).is_some_and(Record::is_idle)
    }

    pub fn is_blocked(&self, test: &str) -> bool {
        self.records.of(test).iter().any(|record| record.obstacle.is_some())
    }

    /// The tests of a target whose results count.
    pub fn tests(&self, target: usize) -> impl Iterator<Item = &str> {
        self.rows[target].tests.iter().map(String::as_str).filter(|test| !self.is_blocked(test))
    }

    /// The turns of a file that may bear on a target, with the entry of each. The last may have no record yet.
    fn turns<'t>(
        &'t self,
        target: usize,
        test: &'t str,
    ) -> impl Iterator<Item = (Due<'t>, Option<&'t Entry>)> {
        let records = self.records.of(test);
        let known = records.iter().filter(|record| !record.is_idle());
        let known =
            known.map(move |record| ((test, record.turn.number), self.entry_in(record, target)));
        let next = records
            .last()
            .is_none_or(|last| last.may_run_again)
            .then_some(((test, records.len()), None));
        known.chain(next).filter(|(_, entry)| entry.is_none_or(|it| it.refusal.is_none()))
    }

    pub fn unmeasured(&self, target: usize) -> impl Iterator<Item = Due<'_>> {
        let turns = self.tests(target).flat_map(move |test| self.turns(target, test));
        turns.filter(|(_, entry)| !entry.is_some_and(Entry::is_measured)).map(|(due, _)| due)
    }

    /// Why tests say nothing of a target, and which those are. It matters only where no other test loads it.
    pub fn refusal(&self, target: usize) -> Option<(&str, Vec<&str>)> {
        let refusal_of =
            |test| self.entry_in(self.records.of(test).first()?, target)?.refusal.as_deref();
        let refused: Vec<&str> =
            self.tests(target).filter(|test| refusal_of(test).is_some()).collect();
        let advice = refusal_of(refused.first()?)?;
        let is_loaded =
            self.tests(target).any(|test| self.entries(target, test).any(Entry::is_loaded));
        (!is_loaded && self.unmeasured(target).next().is_none()).then_some((advice, refused))
    }

    /// Whether the source's own test, its likeliest, or every test of it does not count. An answer would then ask for tests
    /// that exist.
    pub fn lacks_its_tests(&self, target: usize) -> bool {
        let Row { tests, passed_over, .. } = &self.rows[target];
        let lost: Vec<&String> =
            tests.iter().filter(|test| self.is_blocked(test)).chain(passed_over).collect();
        lost.iter().any(|test| is_own_test(test, self.path(target)))
            || tests.first().is_some_and(|likeliest| self.is_blocked(likeliest))
            || self.tests(target).next().is_none() && !lost.is_empty()
            || self.refusal(target).is_some()
    }

    pub fn mark_of(&self, turn: &Turn, (target, place): FaultKey) -> Option<&Mark> {
        self.entry_in(self.records.get(turn)?, target)?
            .marks
            .get(&self.rows[target].signatures[place])
    }

    pub fn mark(&mut self, turn: &Turn, (target, place): FaultKey, mark: Mark) {
        let (path, Row { version, signatures, .. }) = (self.path(target), &self.rows[target]);
        let Some(record) = self.records.get_mut(turn) else { return };
        let entry = record.entries.entry(path.to_owned()).or_default();
        if entry.version != *version {
            *entry = Entry { version: version.clone(), ..Entry::default() };
        }
        entry.marks.insert(signatures[place].clone(), mark);
    }

    /// What each test file has seen of a fault, the nearest first.
    fn sights(&self, (target, place): FaultKey) -> impl Iterator<Item = (&str, Option<&Sight>)> {
        let signature = &self.rows[target].signatures[place];
        self.tests(target).map(move |test| {
            let mut marks = self.entries(target, test).filter_map(|it| it.marks.get(signature));
            (test, marks.find_map(|mark| mark.sight.as_deref()))
        })
    }

    /// It does not if it is caught, or if a nearer file has been watched.
    pub fn wants_a_sight(&self, file: &str, fault: FaultKey) -> bool {
        let is_caught =
            matches!(self.known(fault), Known::Settled(Some((_, it))) if it.catcher.is_some());
        !is_caught && self.sights(fault).take_while(|it| it.0 != file).all(|it| it.1.is_none())
    }

    pub fn waits_for(&self, turn: &Turn, fault: FaultKey) -> bool {
        matches!(self.known(fault), Known::Waiting(due) if due.contains(&(&turn.file, turn.number)))
    }

    /// One catch settles a fault, and a miss needs every test that reaches it.
    pub fn known(&self, (target, place): FaultKey) -> Known<'_> {
        let (fault, row) = (&self.targets.list[target].faults[place], &self.rows[target]);
        let mut tests: Vec<&str> = self.tests(target).collect();
        if fault.spans_files() {
            let files: BTreeSet<&str> = fault.other_files().collect();
            let others = (0..self.rows.len()).filter(|&other| files.contains(self.path(other)));
            let more: BTreeSet<&str> = others.flat_map(|other| self.tests(other)).collect();
            tests.extend(more.into_iter().filter(|test| !row.tests.iter().any(|it| it == test)));
        }
        let (mut best, mut waiting) = (None::<(&str, &Mark)>, Vec::new());
        for (due, entry) in tests.into_iter().flat_map(|test| self.turns(target, test)) {
            let mark = entry.and_then(|entry| entry.marks.get(&row.signatures[place]));
            match mark.filter(|mark| mark.outcome != Outcome::NotTried) {
                Some(mark) if mark.catcher.is_some() => return Known::Settled(Some((due.0, mark))),
                Some(mark) => {
                    if best.is_none_or(|(_, known)| rank(mark.outcome) > rank(known.outcome)) {
                        best = Some((due.0, mark));
                    }
                }
                None => {
                    waiting.extend(entry.is_none_or(|entry| entry.may_reach(fault)).then_some(due))
                }
            }
        }
        if waiting.is_empty() || fault.obstacle().is_some() {
            return Known::Settled(best);
        }
        Known::Waiting(waiting)
    }

    /// The state of `lines` under the tests that have run.
    pub fn gap(&self, target: usize, lines: &[u32]) -> Gap {
        let facts = self.targets.list[target].source.facts();
        let entries: Vec<&Entry> =
            self.tests(target).flat_map(|test| self.entries(target, test)).collect();
        let best =
            |id| entries.iter().map(|entry| entry.reach_of(id)).max().unwrap_or(Reach::NotRun);
        Gap::from_reach(facts, lines, (0..facts.regions.len()).map(best).collect())
    }

    /// The state of the lines that a test must run.
    pub fn gap_of(&self, target: usize) -> Gap {
        let Target { lines, excused, .. } = &self.targets.list[target];
        let mut gap = self.gap(target, lines);
        gap.uncovered.retain(|line| !excused.contains(line));
        gap
    }

    /// The turns without which nobody can say what is left of a target, the nearest first. Only the faults that
    /// `is_wanted` accepts count.
    pub fn needed(&self, target: usize, is_wanted: &dyn Fn(FaultKey) -> bool) -> Vec<Due<'_>> {
        let Target { faults, .. } = &self.targets.list[target];
        let mut needed: BTreeSet<Due> = self.unmeasured(target).collect();
        if !needed.is_empty() && self.gap_of(target).uncovered.is_empty() {
            needed.clear();
        }
        for fault in (0..faults.len()).map(|place| (target, place)).filter(|it| is_wanted(*it)) {
            if let Known::Waiting(due) = self.known(fault) {
                needed.extend(due);
            }
        }
        let tests = &self.rows[target].tests;
        let mut ordered = Vec::from_iter(needed);
        ordered.sort_by_cached_key(|due| {
            tests.iter().position(|it| it == due.0).unwrap_or(tests.len())
        });
        ordered
    }

    /// What is not known yet counts as not tried.
    pub fn findings(&self) -> Findings<'s> {
        let mut findings = Findings::of(self.targets);
        findings.gaps = (0..self.rows.len()).map(|target| self.gap_of(target)).collect();
        let is_in_doubt: Vec<bool> =
            (0..self.rows.len()).map(|it| self.lacks_its_tests(it)).collect();
        for state in findings.faults.iter_mut().filter(|it| it.outcome == Outcome::NotTried) {
            match self.known((state.target, state.place)) {
                Known::Settled(Some((file, mark @ Mark { catcher: Some(title), .. }))) => {
                    (state.outcome, state.fallback) = (mark.outcome, mark.fallback);
                    state.catcher = Some(TestName { file: file.to_owned(), title: title.clone() });
                }
                Known::Settled(best) if !is_in_doubt[state.target] => {
                    state.outcome = best.map_or(Outcome::NotReached, |(_, mark)| mark.outcome);
                    state.remark = best.and_then(|(_, mark)| mark.remark.clone());
                    state.fallback = best.and_then(|(_, mark)| mark.fallback);
                    if state.outcome == Outcome::Missed {
                        let mut sights = self.sights(state.key());
                        state.sight =
                            sights.find_map(|(file, it)| Some((file.to_owned(), it?.clone())));
                    }
                    if state.outcome == Outcome::NotReached {
                        state.unrun = state.unrun_around(&findings.gaps[state.target]);
                    }
                }
                _ => {}
            }
        }
        for (target, gap) in findings.gaps.iter_mut().enumerate() {
            if is_in_doubt[target] || self.unmeasured(target).next().is_some() {
                gap.uncovered.clear();
            }
        }
        // A file that runs again has the same tests.
        for record in self.records.iter().filter(|record| record.turn.number == 0) {
            findings.tally += record.tally;
        }
        findings
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use acm_source::Source;

    use super::*;
    use crate::Tally;
    use crate::protocol::Finding;

    /// Each word is a test file, the nearest first: `-` has not run, `far` does not reach the one fault, and
    /// `catch` and `miss` have tried it. The others have yet to.
    fn outcome_under(files: &str) -> Outcome {
        let source = Source::new("a.js", "export const a = (n) => n.size;\n".to_owned());
        let faults = acm_faults::on_lines(&source, &[1]);
        let signature = faults[0].signature();
        let list = vec![Target { lines: vec![1], faults, ..Target::of(&source) }];
        let targets = Targets { list, ..Targets::default() };
        let record = |(place, word): (usize, &str)| {
            let reach = if word == "far" { Reach::NotRun } else { Reach::Ran };
            let mut entry = Entry::new(&source, &vec![reach; source.facts().regions.len()]);
            let (outcome, catcher) = if word == "catch" {
                (Outcome::Caught, Some("it".to_owned()))
            } else {
                (Outcome::Missed, None)
            };
            if ["catch", "miss"].contains(&word) {
                let mark = Mark { outcome, catcher, ..Mark::of(Finding::Unreached) };
                entry.marks.insert(signature.clone(), mark);
            }
            (word != "-").then(|| Record {
                turn: Turn { file: format!("{place}.test.js"), number: 0 },
                tally: Tally { passed: 1, ..Tally::default() },
                entries: BTreeMap::from([("a.js".to_owned(), entry)]),
                ..Record::default()
            })
        };
        let words = files.split(' ').enumerate();
        let tests = words.clone().map(|(place, _)| format!("{place}.test.js")).collect();
        let standing = Standing::new(&targets, vec![tests], words.filter_map(record).collect());
        standing.findings().faults[0].outcome
    }

    #[test]
    fn one_catch_settles_a_fault_and_a_miss_waits_for_every_file_that_reaches_it() {
        let cases = [
            ("miss - catch", Outcome::Caught),
            ("miss far", Outcome::Missed),
            ("far far", Outcome::NotReached),
            ("far -", Outcome::NotTried),
            ("miss new", Outcome::NotTried),
            ("miss miss miss miss new", Outcome::NotTried),
        ];
        for (files, outcome) in cases {
            assert_eq!(outcome_under(files), outcome, "{files}");
        }
    }
}
