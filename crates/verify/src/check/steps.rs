//! Which test files run next, and with which faults.
//!
//! A source's nearest tests come before its others: they are mostly quick and catch most, and each fault that
//! they catch need not be tried in a slow test of the whole plugin.

use std::collections::{BTreeMap, BTreeSet};

use acm_inventory::is_own_test;

use crate::standing::{Known, Standing};
use crate::{InScope, Target};

pub(super) struct Schedule<'s> {
    standing: &'s Standing<'s>,
    /// For each target, the tests that it still needs.
    needed: Vec<Vec<&'s str>>,
}

impl<'s> Schedule<'s> {
    pub fn new(standing: &'s Standing<'s>) -> Self {
        Self { standing, needed: (0..standing.rows.len()).map(|it| standing.needed(it)).collect() }
    }

    pub fn is_settled(&self, target: usize) -> bool {
        self.needed[target].is_empty()
    }

    fn is_near(&self, target: usize, test: &str) -> bool {
        let tests = &self.standing.rows[target].tests;
        tests.first().is_some_and(|nearest| nearest == test)
            || is_own_test(test, self.standing.path(target))
    }

    fn near_ones(&self, target: usize) -> impl Iterator<Item = &'s str> {
        self.needed[target].iter().copied().filter(move |test| self.is_near(target, test))
    }

    /// Every test that has yet to run, in the order in which they help. `order` has the most urgent target first.
    pub fn tests(&self, order: &[usize]) -> Vec<&'s str> {
        let mut waiting_on: BTreeMap<&str, Vec<usize>> = BTreeMap::new();
        for &target in order {
            self.needed[target]
                .iter()
                .for_each(|test| waiting_on.entry(test).or_default().push(target));
        }
        let (mut tests, mut seen) = (Vec::new(), BTreeSet::new());
        let mut add = |test: &'s str| {
            if seen.insert(test) {
                tests.push(test);
            }
        };
        for &target in order {
            self.near_ones(target).for_each(&mut add);
            for &test in self.needed[target].iter().filter(|test| !self.is_near(target, test)) {
                let others = waiting_on.remove(test).unwrap_or_default();
                others.into_iter().flat_map(|other| self.near_ones(other)).for_each(&mut add);
                add(test);
            }
        }
        // Tests that have never run can add no catch here, and yet the change may have broken one.
        let never_run = self.standing.rows.iter().flat_map(|row| &row.tests);
        never_run.filter(|test| !self.standing.records.contains_key(*test)).for_each(|it| add(it));
        tests
    }

    /// Whether `test` is the nearest test of no source, and so waits for those that are.
    pub fn is_far(&self, test: &str) -> bool {
        (0..self.needed.len()).all(|target| self.near_ones(target).all(|near| near != test))
    }

    /// The faults of a target that these tests have yet to try. There are none while a nearer test has yet to run.
    fn faults_due(&self, target: usize, tests: &[&str]) -> Vec<usize> {
        let is_in_step = |test: &str| tests.contains(&test);
        let waits_for_nearer =
            self.near_ones(target).next().is_some() && !self.near_ones(target).any(is_in_step);
        if waits_for_nearer || !self.needed[target].iter().copied().any(is_in_step) {
            return Vec::new();
        }
        let is_due = |&place: &usize| match self.standing.known(target, place) {
            Known::Waiting(waiting) => waiting.into_iter().any(is_in_step),
            _ => false,
        };
        (0..self.standing.scope.targets[target].faults.len()).filter(is_due).collect()
    }

    /// Every source that these tests load is measured. Sources add their faults in `order`, while there is room.
    pub fn scope_of<'a>(
        &self,
        tests: &[&str],
        whole: &InScope<'a>,
        order: &[usize],
        mut room: usize,
    ) -> InScope<'a> {
        let mut targets = Vec::new();
        for &target in order {
            let Target { source, lines, faults } = &whole.targets[target];
            let due = if room > 0 { self.faults_due(target, tests) } else { Vec::new() };
            room = room.saturating_sub(due.len());
            let is_loaded =
                self.standing.rows[target].tests.iter().any(|test| tests.contains(&test.as_str()));
            if is_loaded || !due.is_empty() {
                let faults = due.into_iter().map(|place| faults[place].clone()).collect();
                targets.push(Target { source, lines: lines.clone(), faults });
            }
        }
        let tests = BTreeSet::from_iter(tests.iter().map(|&test| test.to_owned()));
        InScope { targets, tests: Vec::from_iter(tests), ..InScope::default() }
    }
}
