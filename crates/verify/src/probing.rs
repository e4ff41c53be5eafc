//! The texts of the measuring run, and what its points then say: which code ran, in which test file, and
//! which tests assert anything.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use acm_faults::{Fault, Points, instrument};
use acm_gaps::Reach;
use acm_source::{Facts, RegionId, Source};

use crate::Targets;
use crate::job::Job;
use crate::results::{Results, TestName};
use crate::standing::FaultKey;
use crate::test_code::TestCode;

/// The points of regions come first, then the switches, and last the point of assertions.
pub(crate) struct Probing<'c> {
    pub served: Vec<(String, String)>,
    /// The same files as they are written.
    pub real_texts: Vec<(String, String)>,
    pub targets: Vec<Probed<'c>>,
    /// The most telling fault comes first.
    pub candidates: Vec<Candidate>,
    pub first_switch: u32,
    /// The point that stands before every assertion.
    pub assertion: u32,
}

/// A source with points in it.
pub(crate) struct Probed<'c> {
    pub target: usize,
    pub source: &'c Source,
    pub first_point: u32,
    /// The regions that have a point.
    regions: BTreeSet<RegionId>,
}

/// A fault to try.
pub(crate) struct Candidate {
    pub key: FaultKey,
    pub switch: u32,
    /// This is set where the measuring text has no switch for it. A test passes one of these points on its way to it.
    pub own_load: Option<Vec<u32>>,
}

impl Candidate {
    /// A test that reaches the fault passes one of these.
    pub fn points(&self) -> &[u32] {
        self.own_load.as_deref().unwrap_or(std::slice::from_ref(&self.switch))
    }
}

impl Probed<'_> {
    /// What these points, which were passed, say of each region.
    pub fn observed(&self, hit: &BTreeSet<u32>) -> Vec<Reach> {
        let mut observed = vec![Reach::Unknown; self.source.facts().regions.len()];
        for &id in &self.regions {
            let has_run = hit.contains(&(self.first_point + id as u32));
            observed[id] = if has_run { Reach::Ran } else { Reach::NotRun };
        }
        observed
    }

    fn point_before(&self, region: RegionId) -> u32 {
        let mut around = self.source.facts().enclosing(region);
        self.first_point
            + around.find(|id| self.regions.contains(id)).unwrap_or(Facts::MODULE) as u32
    }
}

impl<'c> Probing<'c> {
    /// Each aim is a target, with the places of the faults to try.
    pub fn new(
        targets: &Targets<'c>,
        aims: &[(usize, Vec<usize>)],
        code: &TestCode,
        has_switches: bool,
    ) -> Self {
        let fault_of =
            |(target, place): FaultKey| -> &Fault { &targets.list[target].faults[place] };
        let source_of = |target: usize| targets.list[target].source;
        let first_switch = aims.iter().map(|it| source_of(it.0).facts().regions.len() as u32).sum();
        let keys =
            aims.iter().flat_map(|(target, places)| places.iter().map(|place| (*target, *place)));
        let numbered: Vec<(u32, FaultKey)> = (first_switch..).zip(keys).collect();
        let assertion = first_switch + numbered.len() as u32;
        let (mut served, mut probed, mut switched) = (Vec::new(), Vec::new(), BTreeSet::new());
        let (mut first_point, mut rest) = (0, &numbered[..]);
        for &(target, ref places) in aims {
            let (source, own) =
                (source_of(target), rest.split_off(..places.len()).unwrap_or_default());
            let own = own.iter().filter(|(_, key)| has_switches && fault_of(*key).can_switch());
            let switches: Vec<_> =
                own.map(|(switch, key)| (*switch, &fault_of(*key).edit)).collect();
            let points =
                Points { regions: &|id| Some(first_point + id as u32), switches: &switches };
            let mut regions = BTreeSet::new();
            if let Some(done) = instrument(source, &points) {
                served.push((source.path.clone(), done.text));
                switched.extend(done.switches);
                regions.extend(done.regions);
            }
            probed.push(Probed { target, source, first_point, regions });
            first_point += source.facts().regions.len() as u32;
        }
        let helpers = code.sources.iter().zip(&code.assertions);
        for (source, asserting) in
            helpers.filter(|it| probed.iter().all(|other| other.source.path != it.0.path))
        {
            let points = Points {
                regions: &|id| asserting.contains(&id).then_some(assertion),
                switches: &[],
            };
            let done = if asserting.is_empty() { None } else { instrument(source, &points) };
            served.extend(done.map(|done| (source.path.clone(), done.text)));
        }
        let points_before = |key: FaultKey| -> Vec<u32> {
            if fault_of(key).spans_files() {
                return probed.iter().map(|it| it.point_before(Facts::MODULE)).collect();
            }
            probed
                .iter()
                .filter(|it| it.target == key.0)
                .map(|it| it.point_before(fault_of(key).region))
                .collect()
        };
        let candidate = |&(switch, key): &(u32, FaultKey)| Candidate {
            key,
            switch,
            own_load: (!switched.contains(&switch)).then(|| points_before(key)),
        };
        let mut candidates: Vec<Candidate> = numbered.iter().map(candidate).collect();
        candidates.sort_by_key(|it| Reverse(fault_of(it.key).weight));
        let sources =
            probed.iter().map(|it| it.source).chain(code.sources.iter().map(AsRef::as_ref));
        let texts: BTreeMap<&String, &String> = sources.map(|it| (&it.path, &it.text)).collect();
        let real_texts =
            served.iter().map(|(path, _)| (path.clone(), texts[path].clone())).collect();
        Self { served, real_texts, targets: probed, candidates, first_switch, assertion }
    }

    pub fn job_for<'j>(&'j self, tests: &'j [String]) -> Job<'j> {
        Job { tests, served: &self.served, first_point_by_test: self.assertion, ..Job::default() }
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
