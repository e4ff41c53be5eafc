//! The tests that the guard keeps from passing even with no fault on. They say nothing of any fault, and the other
//! tests of their file still do.

use std::collections::{BTreeSet, HashMap};

use acm_runners::{Affected, Place, Status};

use super::Baseline;
use crate::StoppedAct;
use crate::results::{Results, TestName};

/// The key is the files that were run together.
pub(super) type Rehearsals = HashMap<Vec<String>, Hindrances>;

#[derive(Clone, Default)]
pub(super) struct Hindrances {
    /// The first thing that got in the way. There is none where all went as on the real code.
    cause: Option<StoppedAct>,
    pub tests: BTreeSet<TestName>,
    hooks: BTreeSet<TestName>,
    /// The places of the stops that came outside any test.
    stops: Vec<Place>,
    has_failed_outside_tests: bool,
    is_total: bool,
}

impl Hindrances {
    /// `run` is a guarded one of `files`, with no fault on.
    pub fn of(run: &Results, files: &[String], baseline: &Baseline) -> Self {
        let with = |run: &Results, status| -> BTreeSet<TestName> {
            let own = run.tests.iter().filter(|it| files.contains(&it.name.file));
            own.filter(|it| it.status == status).map(|it| it.name.clone()).collect()
        };
        let (usual, passed) = (with(&baseline.run, Status::Passed), with(run, Status::Passed));
        let stopped = run.stops.iter().filter_map(|stop| TestName::at(&stop.place));
        let tests: BTreeSet<TestName> = usual.difference(&passed).cloned().chain(stopped).collect();
        let copy = run.effects.iter().find(|effect| effect.on == Affected::File);
        let cause = run.stops.first().map(StoppedAct::of);
        let cause = cause.or_else(|| copy.map(|it| StoppedAct::of_unseen_copy(&it.subject)));
        let places = run.stops.iter().map(|stop| stop.place.clone());
        Self {
            cause: cause.map(|act| StoppedAct { is_the_tests_own: true, ..act }),
            is_total: usual.is_subset(&tests),
            tests,
            hooks: with(run, Status::HookFailed),
            stops: places.filter(|place| place.title.is_none()).collect(),
            has_failed_outside_tests: run.failures().iter().any(|it| it.test.is_none()),
        }
    }

    pub fn of_every_test(&self) -> Option<StoppedAct> {
        self.cause.clone().filter(|_| self.is_total)
    }

    pub fn of_some_test(&self) -> Option<StoppedAct> {
        self.cause.clone().filter(|_| !self.tests.is_empty())
    }

    /// Takes out of a run what would have gone wrong without its fault too.
    pub fn discount(&self, run: &mut Results) {
        let mut known = self.stops.clone();
        run.stops.retain(|stop| match known.iter().position(|place| *place == stop.place) {
            Some(at) => {
                known.remove(at);
                false
            }
            None => TestName::at(&stop.place).is_none_or(|name| !self.tests.contains(&name)),
        });
        let mut has_discounted = self.has_failed_outside_tests;
        for test in run.tests.iter_mut().filter(|test| test.has_failed()) {
            let known = if test.status == Status::HookFailed { &self.hooks } else { &self.tests };
            if known.contains(&test.name) {
                (test.status, has_discounted) = (Status::Skipped, true);
            }
        }
        if self.has_failed_outside_tests {
            run.breakages.clear();
        }
        run.complaint = run.complaint.take().filter(|_| !has_discounted);
    }
}
