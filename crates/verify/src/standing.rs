//! What the records of all test files say together of each source and each fault.

use std::collections::{BTreeMap, BTreeSet};

use acm_gaps::{Gap, Reach};
use acm_inventory::is_own_test;

use crate::results::TestName;
use crate::stored::{Entry, Mark, Record, version_of};
use crate::{Findings, InScope, Outcome, Tally, Target};

/// One target, and the tests that speak for it.
pub(crate) struct Row {
    version: String,
    signatures: Vec<String>,
    /// The nearest first.
    pub tests: Vec<String>,
    /// Those that load it and do not count, because they cannot run or have not yet.
    pub left_out: Vec<String>,
}

pub(crate) struct Standing<'s> {
    pub scope: &'s InScope<'s>,
    pub rows: Vec<Row>,
    /// Only those that hold.
    pub records: BTreeMap<String, Record>,
}

pub(crate) enum Known<'k> {
    /// With the test file that says so, unless none reaches the fault.
    Settled(Option<(&'k str, &'k Mark)>),
    /// These test files have yet to try it.
    Waiting(Vec<&'k str>),
}

/// Of the outcomes in several files, the highest is the fault's.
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

    /// Without its own test, or without any, a source would be asked for tests that it has.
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
        for test in tests.into_iter().filter(|test| !self.is_idle(test)) {
            let entry = self.entry(target, test);
            match entry.and_then(|entry| entry.marks.get(&row.signatures[place])) {
                Some(mark) if mark.catcher.is_some() => return Known::Settled(Some((test, mark))),
                Some(mark) => {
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
            Known::Settled(best)
        } else {
            Known::Waiting(waiting)
        }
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

    /// As one trial of all the tests would have found it. What is not known yet counts as not tried.
    pub fn findings(&self) -> Findings<'s> {
        let mut findings = Findings::of(self.scope);
        let targets = self.scope.targets.iter().enumerate();
        findings.gaps = targets.map(|(target, it)| self.gap(target, &it.lines)).collect();
        let is_in_doubt: Vec<bool> =
            (0..self.rows.len()).map(|it| self.lacks_its_tests(it)).collect();
        for tried in findings.faults.iter_mut().filter(|it| it.outcome == Outcome::NotTried) {
            match self.known(tried.target, tried.place) {
                Known::Settled(Some((file, mark @ Mark { catcher: Some(title), .. }))) => {
                    tried.outcome = mark.outcome;
                    tried.catcher = Some(TestName { file: file.to_owned(), title: title.clone() });
                }
                Known::Settled(best) if !is_in_doubt[tried.target] => {
                    tried.outcome = best.map_or(Outcome::NotReached, |(_, mark)| mark.outcome);
                    tried.remark = best.and_then(|(_, mark)| mark.remark.clone());
                    if tried.outcome == Outcome::NotReached {
                        tried.unrun = tried.unrun_around(&findings.gaps[tried.target]);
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
