//! What the records of all test files say together of each source and each fault.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use acm_gaps::{Gap, Reach};
use acm_inventory::is_own_test;

use crate::results::TestName;
use crate::stored::{Entry, Mark, Record, version_of};
use crate::{Findings, InScope, Outcome, Remark, Tally, Target};

/// A miss costs a run of every test that reaches the fault, and in a big plugin that is all of them. So once
/// this many files have missed a fault and taken this long over it, only those that may have been written for
/// it still try it. That can ask for a test too many, and never for one too few.
const FILES_TO_GIVE_UP: usize = 3;
const MILLIS_TO_GIVE_UP: u64 = 5_000;
/// On a branch that changes most tests, being changed says little. So only this many get their turn for that.
const CHANGED_FILES_TO_GIVE_UP: usize = 6;

/// The test files that may have been written for the faults that are left.
#[derive(Default)]
pub(crate) struct Newcomers {
    /// The test files that the branch has changed.
    pub changed: HashSet<String>,
    /// The test files that were edited since the oldest record was made.
    pub edited: HashSet<String>,
}

/// One target, and the tests whose results count for it.
pub(crate) struct Row {
    version: String,
    signatures: Vec<String>,
    /// The nearest test comes first.
    pub tests: Vec<String>,
    /// The tests that load the target and do not count, because they cannot run or have not yet.
    pub left_out: Vec<String>,
}

pub(crate) struct Standing<'s> {
    pub scope: &'s InScope<'s>,
    pub rows: Vec<Row>,
    /// The records that still hold, by test file.
    pub records: BTreeMap<String, Record>,
    pub newcomers: Newcomers,
}

pub(crate) enum Known<'k> {
    /// The fault has its outcome. The test file that decides it is named, unless none reaches the fault.
    Settled(Option<(&'k str, &'k Mark)>),
    /// The fault counts as missed, though some test files have not tried it.
    GivenUp,
    /// These test files have yet to try it.
    Waiting(Vec<&'k str>),
}

/// Where test files give a fault different outcomes, the one with the highest rank stands.
fn rank(outcome: Outcome) -> u8 {
    match outcome {
        Outcome::NotTried | Outcome::NotReached => 0,
        Outcome::Unviable => 1,
        Outcome::Missed => 2,
        Outcome::Caught | Outcome::Timeout => 3,
    }
}

impl<'s> Standing<'s> {
    /// `related` has the tests of each target.
    pub fn new(scope: &'s InScope<'s>, related: Vec<Vec<String>>, records: Vec<Record>) -> Self {
        let row = |(target, tests): (&Target, Vec<String>)| Row {
            version: version_of(target.source),
            signatures: target.faults.iter().map(|fault| fault.signature()).collect(),
            tests,
            left_out: Vec::new(),
        };
        Self {
            scope,
            rows: scope.targets.iter().zip(related).map(row).collect(),
            records: records.into_iter().map(|record| (record.test.clone(), record)).collect(),
            newcomers: Newcomers::default(),
        }
    }

    pub fn path(&self, target: usize) -> &'s str {
        &self.scope.targets[target].source.path
    }

    pub fn leave_out(&mut self, target: usize, is_left_out: impl Fn(&String) -> bool) {
        let row = &mut self.rows[target];
        row.left_out.extend(row.tests.extract_if(.., |test| is_left_out(test)));
    }

    pub fn entry(&self, target: usize, test: &str) -> Option<&Entry> {
        let entry = self.records.get(test)?.entries.get(self.path(target))?;
        (entry.version == self.rows[target].version).then_some(entry)
    }

    /// A file in which no test runs reaches nothing, whatever the source is.
    pub fn is_idle(&self, test: &str) -> bool {
        self.records.get(test).is_some_and(|it| it.obstacle.is_none() && it.tally.passed == 0)
    }

    pub fn unmeasured(&self, target: usize) -> impl Iterator<Item = &str> {
        let tests = self.rows[target].tests.iter().map(String::as_str);
        tests.filter(move |test| self.entry(target, test).is_none() && !self.is_idle(test))
    }

    /// Whether the source's own test, or every test of it, is left out. An answer would then ask for tests that exist.
    pub fn lacks_its_tests(&self, target: usize) -> bool {
        let Row { tests, left_out, .. } = &self.rows[target];
        left_out.iter().any(|test| is_own_test(test, self.path(target)))
            || tests.is_empty() && !left_out.is_empty()
    }

    pub fn known(&self, target: usize, place: usize) -> Known<'_> {
        let (fault, row) = (&self.scope.targets[target].faults[place], &self.rows[target]);
        let mut tests: Vec<&String> = row.tests.iter().collect();
        if fault.spans_files() {
            let files: BTreeSet<&str> = fault.other_files().collect();
            let others = (0..self.rows.len()).filter(|&other| files.contains(self.path(other)));
            let more: BTreeSet<&String> =
                others.flat_map(|other| &self.rows[other].tests).collect();
            tests.extend(more.into_iter().filter(|test| !row.tests.contains(test)));
        }
        let (mut best, mut waiting) = (None::<(&str, &Mark)>, Vec::new());
        let (mut misses, mut millis) = (Vec::new(), 0);
        for test in tests.into_iter().filter(|test| !self.is_idle(test)) {
            let entry = self.entry(target, test);
            match entry.and_then(|entry| entry.marks.get(&row.signatures[place])) {
                Some(mark) if mark.catcher.is_some() => return Known::Settled(Some((test, mark))),
                Some(mark) => {
                    if mark.outcome == Outcome::Missed {
                        misses.push(test);
                    }
                    millis += mark.millis;
                    if best.is_none_or(|(_, known)| rank(mark.outcome) > rank(known.outcome)) {
                        best = Some((test, mark));
                    }
                }
                None => {
                    if entry.is_none_or(|entry| entry.may_reach(fault)) {
                        waiting.push(test.as_str());
                    }
                }
            }
        }
        if waiting.is_empty() || fault.obstacle().is_some() {
            return Known::Settled(best);
        }
        if misses.len() >= FILES_TO_GIVE_UP && millis >= MILLIS_TO_GIVE_UP {
            let Newcomers { changed, edited } = &self.newcomers;
            let changed_misses = misses.iter().filter(|test| changed.contains(**test)).count();
            waiting.retain(|&test| {
                is_own_test(test, self.path(target))
                    || edited.contains(test)
                    || changed.contains(test) && changed_misses < CHANGED_FILES_TO_GIVE_UP
            });
        }
        if waiting.is_empty() { Known::GivenUp } else { Known::Waiting(waiting) }
    }

    /// The state of `lines` under the tests that have run.
    pub fn gap(&self, target: usize, lines: &[u32]) -> Gap {
        let facts = self.scope.targets[target].source.facts();
        let tests = self.rows[target].tests.iter();
        let entries: Vec<&Entry> = tests.filter_map(|test| self.entry(target, test)).collect();
        let best =
            |id| entries.iter().map(|entry| entry.reach_of(id)).max().unwrap_or(Reach::NotRun);
        Gap::from_reach(facts, lines, (0..facts.regions.len()).map(best).collect())
    }

    /// The tests without which nobody can say what is left of a target, the nearest first.
    pub fn needed(&self, target: usize) -> Vec<&str> {
        let Target { lines, faults, .. } = &self.scope.targets[target];
        let mut needed: BTreeSet<&str> = self.unmeasured(target).collect();
        if !needed.is_empty() && self.gap(target, lines).uncovered.is_empty() {
            needed.clear();
        }
        for place in 0..faults.len() {
            if let Known::Waiting(tests) = self.known(target, place) {
                needed.extend(tests);
            }
        }
        let own = self.rows[target].tests.iter().map(String::as_str);
        let mut ordered: Vec<&str> = own.filter(|test| needed.remove(test)).collect();
        ordered.extend(needed);
        ordered
    }

    /// The findings that one trial of all the tests would have had. What is not known yet counts as not tried.
    pub fn findings(&self) -> Findings<'s> {
        let mut findings = Findings::of(self.scope);
        let targets = self.scope.targets.iter().enumerate();
        findings.gaps = targets.map(|(target, it)| self.gap(target, &it.lines)).collect();
        let is_in_doubt: Vec<bool> =
            (0..self.rows.len()).map(|it| self.lacks_its_tests(it)).collect();
        for state in findings.faults.iter_mut().filter(|it| it.outcome == Outcome::NotTried) {
            match self.known(state.target, state.place) {
                Known::Settled(Some((file, mark @ Mark { catcher: Some(title), .. }))) => {
                    state.outcome = mark.outcome;
                    state.catcher = Some(TestName { file: file.to_owned(), title: title.clone() });
                }
                Known::Settled(best) if !is_in_doubt[state.target] => {
                    state.outcome = best.map_or(Outcome::NotReached, |(_, mark)| mark.outcome);
                    state.remark = best.and_then(|(_, mark)| mark.remark.clone());
                    if state.outcome == Outcome::NotReached {
                        state.unrun = state.unrun_around(&findings.gaps[state.target]);
                    }
                }
                Known::GivenUp if !is_in_doubt[state.target] => {
                    (state.outcome, state.remark) = (Outcome::Missed, Some(Remark::GivenUp));
                }
                _ => {}
            }
        }
        for (target, gap) in findings.gaps.iter_mut().enumerate() {
            if is_in_doubt[target] || self.unmeasured(target).next().is_some() {
                gap.uncovered.clear();
            }
        }
        let tests: BTreeSet<&String> = self.rows.iter().flat_map(|row| &row.tests).collect();
        for Record { tally, .. } in tests.into_iter().filter_map(|test| self.records.get(test)) {
            findings.tally = Tally {
                passed: findings.tally.passed + tally.passed,
                failed: findings.tally.failed + tally.failed,
                skipped: findings.tally.skipped + tally.skipped,
            };
        }
        findings
    }
}

#[cfg(test)]
mod tests {
    use acm_source::Source;

    use super::*;

    /// Each word is a test file, the nearest first: `-` has not run, `far` does not reach the one fault, and
    /// `catch`, `miss` and `slow` have tried it. The others have yet to.
    fn outcome_under(files: &str) -> (Outcome, Option<Remark>) {
        let source = Source::new("a.js", "export const a = (n) => n.size;\n".to_owned());
        let faults = acm_faults::on_lines(&source, &[1]);
        let signature = faults[0].signature();
        let scope = InScope {
            targets: vec![Target { source: &source, lines: vec![1], faults }],
            ..InScope::default()
        };
        let record = |(place, word): (usize, &str)| {
            let reach = if word == "far" { Reach::NotRun } else { Reach::Ran };
            let mut entry = Entry::new(&source, &vec![reach; source.facts().regions.len()]);
            let (outcome, catcher) = if word == "catch" {
                (Outcome::Caught, Some("it".to_owned()))
            } else {
                (Outcome::Missed, None)
            };
            if ["catch", "miss", "slow"].contains(&word) {
                let millis = if word == "slow" { MILLIS_TO_GIVE_UP } else { 1 };
                entry
                    .marks
                    .insert(signature.clone(), Mark { outcome, catcher, remark: None, millis });
            }
            (word != "-").then(|| Record {
                test: format!("{place}.test.js"),
                tally: Tally { passed: 1, ..Tally::default() },
                entries: BTreeMap::from([("a.js".to_owned(), entry)]),
                ..Record::default()
            })
        };
        let words = files.split(' ').enumerate();
        let tests = words.clone().map(|(place, _)| format!("{place}.test.js")).collect();
        let mut standing =
            Standing::new(&scope, vec![tests], words.clone().filter_map(record).collect());
        let those = |wanted| {
            words.clone().filter(move |it| it.1 == wanted).map(|it| format!("{}.test.js", it.0))
        };
        standing.newcomers =
            Newcomers { changed: those("changed").collect(), edited: those("edited").collect() };
        let state = standing.findings().faults.remove(0);
        (state.outcome, state.remark)
    }

    #[test]
    fn one_catch_settles_a_fault_and_a_miss_waits_for_every_file_that_reaches_it() {
        let cases = [
            ("miss - catch", Outcome::Caught, None),
            ("miss far", Outcome::Missed, None),
            ("far far", Outcome::NotReached, None),
            ("far -", Outcome::NotTried, None),
            ("miss new", Outcome::NotTried, None),
            ("miss miss miss new", Outcome::NotTried, None),
            ("slow slow new", Outcome::NotTried, None),
            ("miss miss slow new - far", Outcome::Missed, Some(Remark::GivenUp)),
            ("miss miss slow edited", Outcome::NotTried, None),
            ("miss miss slow changed", Outcome::NotTried, None),
        ];
        for (files, outcome, remark) in cases {
            assert_eq!(outcome_under(files), (outcome, remark), "{files}");
        }
    }
}
