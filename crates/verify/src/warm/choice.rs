//! Which tests of a loaded file run for a fault, going by what each did on the real code.

use std::collections::{BTreeSet, HashMap};

use acm_runners::Spent;

use crate::batch::Baseline;
use crate::results::{Results, TestName};
use crate::sign::Sign;

/// Running more tests than a fault needs is worth it, as long as they take no longer than this together.
const CHEAP_MS: f64 = 40.0;
/// A whole file is also cheap where it takes at most this many times as long as the tests that reach the fault.
const CHEAP_FACTOR: f64 = 2.0;

/// A test is known by its place in this list.
pub(super) struct Tests {
    /// What each test reached on the real code, in the order of the file.
    pub spent: Vec<Spent>,
    /// The points that a hook reached, or the file as it loaded.
    pub outside: BTreeSet<u32>,
    asserting: Vec<bool>,
    /// For a test, the line of the last fault that it caught.
    pub last_catches: HashMap<usize, u32>,
}

impl Tests {
    pub fn of(file: &str, baseline: &Baseline) -> Self {
        let (spent, outside): (Vec<Spent>, Vec<Spent>) =
            baseline.run.spent.iter().cloned().partition(|it| it.place.is_some());
        let asserts = |test: &Spent| {
            let name =
                TestName { file: file.to_owned(), title: test.title.clone().unwrap_or_default() };
            baseline.asserting.binary_search(&name).is_ok()
        };
        Self {
            asserting: spent.iter().map(asserts).collect(),
            outside: outside.into_iter().flat_map(|it| it.points).collect(),
            spent,
            last_catches: HashMap::new(),
        }
    }

    pub fn all(&self) -> Vec<usize> {
        Vec::from_iter(0..self.spent.len())
    }

    pub fn millis(&self, tests: &[usize]) -> f64 {
        tests.iter().map(|&test| self.spent[test].millis).sum()
    }

    pub fn reaching(&self, switch: u32) -> Vec<usize> {
        (0..self.spent.len()).filter(|&test| self.spent[test].points.contains(&switch)).collect()
    }

    /// Whether each test of `run` took the way that it took at first.
    pub fn go_as_before(&self, run: &Results) -> bool {
        let set = |spent: &Spent| spent.points.iter().copied().collect::<BTreeSet<u32>>();
        run.spent.iter().filter(|now| now.place.is_some()).all(|now| {
            self.spent.iter().any(|first| {
                first.place == now.place && first.steps == now.steps && set(first) == set(now)
            })
        })
    }

    /// The tests that have the title which failed, or all of `tests` where a hook failed.
    pub fn catchers(&self, sign: &Sign, tests: &[usize]) -> Vec<usize> {
        let is_it = |test: &usize| {
            sign.test().is_some_and(|name| self.spent[*test].title.as_ref() == Some(&name.title))
        };
        let named: Vec<usize> = tests.iter().copied().filter(is_it).collect();
        if named.is_empty() { tests.to_vec() } else { named }
    }

    /// The reruns to make of `tests`, for a fault at `line`: the best test alone, then others. Where a reload will
    /// run them all anyway, only as many as cost little.
    pub fn likeliest(&self, mut tests: Vec<usize>, line: u32, can_reload: bool) -> Vec<Vec<usize>> {
        tests.retain(|&test| self.asserting[test]);
        // A test that caught a fault nearby is the best guess, and then one that runs little else.
        tests.sort_by_key(|test| {
            let distance = self.last_catches.get(test).map_or(u32::MAX, |last| last.abs_diff(line));
            (distance, self.spent[*test].points.len(), self.spent[*test].millis as u64)
        });
        let Some((&best, others)) = tests.split_first() else { return Vec::new() };
        let mut spent = 0.0;
        let fits = |test: &usize| {
            spent += self.spent[*test].millis;
            spent <= CHEAP_MS || !can_reload
        };
        let mut others: Vec<usize> = others.iter().copied().take_while(fits).collect();
        others.sort_unstable();
        [vec![best], others].into_iter().filter(|tests| !tests.is_empty()).collect()
    }

    /// The tests that a fault can make fail. One that does not reach it can only through what another has
    /// left, so it is taken along where that is cheap, or where it looks as if it lives on that.
    pub fn affected(&self, switch: u32) -> Vec<usize> {
        let (mut tests, reaching) = (self.all(), self.reaching(switch));
        if self.millis(&tests) > CHEAP_MS + CHEAP_FACTOR * self.millis(&reaching) {
            let is_later = |test: usize| reaching.first().is_some_and(|&first| test > first);
            let follows_a_set_up =
                |test: usize| reaching.contains(&(test - 1)) && !self.asserting[test - 1];
            tests.retain(|&test| {
                reaching.contains(&test)
                    || is_later(test)
                        && (self.spent[test].points.is_empty() || follows_a_set_up(test))
            });
        }
        tests
    }
}
