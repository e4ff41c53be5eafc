//! Which test files run next, and with which faults.
//!
//! A source's nearest tests come before its others: they are mostly quick and catch most, and each fault that
//! they catch need not be tried in a slow test of the whole plugin. A file that no fault needs only has to pass.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use acm_inventory::is_own_test;

use super::Check;
use crate::standing::{Due, FaultKey, Known, Standing};
use crate::stored::{Record, Turn};

/// What a test file is needed for. Files run in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Need {
    /// It is the nearest test of a source of which not all is known.
    Near,
    Far,
    /// It can add no catch, and yet the change may have broken it.
    Pass,
}

pub(super) struct Schedule<'s, 'c> {
    check: &'s Check<'c>,
    standing: &'s Standing<'s>,
    is_wanted: &'s dyn Fn(FaultKey) -> bool,
    /// For each target, the turns that it still needs.
    needed: Vec<Vec<Due<'s>>>,
}

impl<'s, 'c> Schedule<'s, 'c> {
    pub fn new(
        check: &'s Check<'c>,
        standing: &'s Standing<'s>,
        is_wanted: &'s dyn Fn(FaultKey) -> bool,
    ) -> Self {
        let needed =
            (0..standing.rows.len()).map(|target| standing.needed(target, is_wanted)).collect();
        Self { check, standing, is_wanted, needed }
    }

    pub fn is_settled(&self, target: usize) -> bool {
        self.needed[target].is_empty()
    }

    fn is_near(&self, target: usize, test: &str) -> bool {
        self.check.is_spec(test)
            || self.standing.tests(target).next() == Some(test)
            || is_own_test(test, self.standing.path(target))
    }

    fn near_ones(&self, target: usize) -> impl Iterator<Item = Due<'s>> {
        self.needed[target].iter().copied().filter(move |due| self.is_near(target, due.0))
    }

    /// The next turn of every file that has one to come, in the order in which they help.
    pub fn waiting(&self) -> Vec<(Turn, Need)> {
        let mut waiting: Vec<(Due, Need)> = Vec::new();
        for &target in &self.check.order {
            let need_of =
                |due: Due| if self.is_near(target, due.0) { Need::Near } else { Need::Far };
            waiting.extend(self.needed[target].iter().map(|&due| (due, need_of(due))));
        }
        for test in self.check.tests.iter().filter(|test| !self.standing.is_blocked(test)) {
            let records = self.standing.records.of(test);
            if records.is_empty() && self.check.spare.contains(test) {
                continue;
            }
            let is_measured = |it: &Record| it.has_passed_with_points || it.is_idle();
            if self.check.settings.is_verifying && !records.first().is_some_and(is_measured) {
                waiting.push(((test, 0), Need::Far));
            } else if records.first().is_none_or(Record::lacks_a_pass) {
                waiting.push(((test, 0), Need::Pass));
            }
        }
        let (late, mut seen) = (self.late_packages(), HashSet::new());
        waiting.sort_by_key(|&((_, number), need)| (number, need));
        waiting.retain(|((file, _), _)| seen.insert(*file));
        waiting.sort_by_cached_key(|((file, _), _)| late.contains(&self.package_of(file)));
        let owned =
            |((file, number), need): (Due, Need)| (Turn { file: file.to_owned(), number }, need);
        waiting.into_iter().map(owned).collect()
    }

    fn package_of(&self, test: &str) -> &'s str {
        self.check.packages.get(test).map_or("", String::as_str)
    }

    /// The packages whose tests would try faults before the nearest test of those, which lies in another.
    fn late_packages(&self) -> BTreeSet<&'s str> {
        let mut late = BTreeSet::new();
        for (target, needed) in self.needed.iter().enumerate() {
            if let Some((nearest, _)) = self.near_ones(target).next() {
                let packages = needed.iter().map(|due| self.package_of(due.0));
                late.extend(packages.filter(|it| *it != self.package_of(nearest)));
            }
        }
        late
    }

    /// The targets that these turns measure, each with the places of the faults that they try. A target's faults
    /// wait while a nearer test among `offered` has yet to run.
    pub fn aims(&self, turns: &[Turn], offered: &[&str]) -> Vec<(usize, Vec<usize>)> {
        let numbers: BTreeMap<&str, usize> =
            turns.iter().map(|it| (it.file.as_str(), it.number)).collect();
        let is_in_batch = |due: Due| numbers.get(due.0) == Some(&due.1);
        let aim = |&target: &usize| {
            let waits_for_nearer =
                self.near_ones(target).any(|due| due.1 == 0 && offered.contains(&due.0))
                    && !self.near_ones(target).any(is_in_batch);
            let is_due = |&place: &usize| match self.standing.known((target, place)) {
                Known::Waiting(due) => {
                    (self.is_wanted)((target, place)) && due.into_iter().any(is_in_batch)
                }
                _ => false,
            };
            let is_needed = self.needed[target].iter().copied().any(is_in_batch);
            let count = if is_needed && !waits_for_nearer {
                self.standing.targets.list[target].faults.len()
            } else {
                0
            };
            let is_loaded = self.standing.tests(target).any(|test| numbers.contains_key(test));
            (is_needed || is_loaded).then(|| (target, (0..count).filter(is_due).collect()))
        };
        self.check.order.iter().filter_map(aim).collect()
    }
}
