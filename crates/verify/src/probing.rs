//! The texts of the measuring run, and what its points then say: which code ran, in which test file, and
//! which tests assert anything.

use std::collections::{BTreeMap, BTreeSet};

use acm_faults::{Points, instrument};
use acm_gaps::Reach;
use acm_source::{Facts, RegionId};

use crate::results::{Results, TestName};
use crate::{FaultState, InScope, Target};

/// The points of regions come first, then the switches, and last the point of assertions.
pub(crate) struct Probing {
    pub served: Vec<(String, String)>,
    /// For each target, its first point and the regions that have one.
    targets: Vec<(u32, BTreeSet<RegionId>)>,
    /// The switch of the first fault. The others follow by their place.
    pub first_switch: u32,
    /// The switches that have a place in the served text.
    pub switches: BTreeSet<u32>,
    /// The point that stands before every assertion.
    pub assertion: u32,
}

impl Probing {
    /// `wanted` are the places among `faults` of those that are to get a switch.
    pub fn new(scope: &InScope, faults: &[FaultState], wanted: &[usize]) -> Self {
        let first_switch =
            scope.targets.iter().map(|it| it.source.facts().regions.len() as u32).sum();
        let assertion = first_switch + faults.len() as u32;
        let mut probing = Self {
            served: Vec::new(),
            targets: Vec::new(),
            first_switch,
            switches: BTreeSet::new(),
            assertion,
        };
        let mut first = 0;
        for (target, Target { source, .. }) in scope.targets.iter().enumerate() {
            let own = wanted.iter().filter(|&&index| {
                faults[index].target == target && faults[index].fault.can_switch()
            });
            let switches: Vec<_> = own
                .map(|&index| (first_switch + index as u32, &faults[index].fault.edit))
                .collect();
            let mut regions = BTreeSet::new();
            if let Some(done) = instrument(
                source,
                &Points { regions: &|id| Some(first + id as u32), switches: &switches },
            ) {
                probing.served.push((source.path.clone(), done.text));
                probing.switches.extend(done.switches);
                regions.extend(done.regions);
            }
            probing.targets.push((first, regions));
            first += source.facts().regions.len() as u32;
        }
        for source in scope.test_code() {
            let asserting = source.assertions();
            if asserting.is_empty()
                || scope.targets.iter().any(|target| target.source.path == source.path)
            {
                continue;
            }
            let points = Points {
                regions: &|id| asserting.contains(&id).then_some(assertion),
                switches: &[],
            };
            probing
                .served
                .extend(instrument(&source, &points).map(|done| (source.path.clone(), done.text)));
        }
        probing
    }

    /// What these points, which were passed, say of each region of a target.
    pub fn observed(&self, index: usize, target: &Target, hit: &BTreeSet<u32>) -> Vec<Reach> {
        let (facts, (first, probed)) = (target.source.facts(), &self.targets[index]);
        let mut observed = vec![Reach::Unknown; facts.regions.len()];
        for &id in probed {
            observed[id] =
                if hit.contains(&(first + id as u32)) { Reach::Ran } else { Reach::NotRun };
        }
        observed
    }

    /// The points of which a test passes one on its way to a fault.
    pub fn points_before(&self, targets: &[Target], state: &FaultState) -> Vec<u32> {
        if state.fault.spans_files() {
            return self.targets.iter().map(|(first, _)| first + Facts::MODULE as u32).collect();
        }
        let (first, probed) = &self.targets[state.target];
        let mut around = targets[state.target].source.facts().enclosing(state.fault.region);
        vec![first + around.find(|id| probed.contains(id)).unwrap_or(Facts::MODULE) as u32]
    }

    /// Where tests share a title, all of them must have asserted.
    pub fn asserting_tests(&self, run: &Results) -> Vec<TestName> {
        let mut asserted: BTreeMap<TestName, usize> = BTreeMap::new();
        for (_, place) in run.hits.iter().filter(|(point, _)| *point == self.assertion) {
            if let Some((file, title)) = place.file.clone().zip(place.title.clone()) {
                *asserted.entry(TestName { file, title }).or_default() += 1;
            }
        }
        let mut namesakes: BTreeMap<&TestName, usize> = BTreeMap::new();
        run.tests.iter().for_each(|test| *namesakes.entry(&test.name).or_default() += 1);
        asserted.retain(|name, times| namesakes.get(name).is_some_and(|tests| *times >= *tests));
        asserted.into_keys().collect()
    }
}
