//! The texts of the measuring run, and what its points then say: which code ran, in which test file, and
//! which tests assert anything.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use acm_faults::{Points, instrument};
use acm_gaps::{Gap, Reach};
use acm_source::{Facts, RegionId, Source};

use crate::results::{Results, TestName};
use crate::{Target, Tried};

pub(crate) struct Probing {
    pub served: Vec<(String, String)>,
    /// For each target, its first point and the regions that have one.
    targets: Vec<(u32, Vec<RegionId>)>,
    /// The last point, which stands before every assertion.
    pub assertion: u32,
}

impl Probing {
    pub fn new(targets: &[Target], test_code: &[Arc<Source>]) -> Self {
        let mut probing = Self { served: Vec::new(), targets: Vec::new(), assertion: 0 };
        let mut next = 0;
        for Target { source, .. } in targets {
            let (text, regions) = instrument(
                source,
                &Points { regions: &|id| Some(next + id as u32), switches: &[] },
            )
            .map(|it| (it.text, it.regions))
            .unzip();
            probing.served.extend(text.map(|text| (source.path.clone(), text)));
            probing.targets.push((next, regions.unwrap_or_default()));
            next += source.facts().regions.len() as u32;
        }
        probing.assertion = next;
        for source in test_code {
            let asserting = source.assertions();
            if asserting.is_empty()
                || targets.iter().any(|target| target.source.path == source.path)
            {
                continue;
            }
            let probed = instrument(
                source,
                &Points { regions: &|id| asserting.contains(&id).then_some(next), switches: &[] },
            );
            probing.served.extend(probed.map(|probed| (source.path.clone(), probed.text)));
        }
        probing
    }

    /// The state of a target's lines, after these runs.
    pub fn gap(&self, index: usize, target: &Target, runs: &[Results]) -> Gap {
        let (facts, (first, probed)) = (target.source.facts(), &self.targets[index]);
        let hit: BTreeSet<u32> =
            runs.iter().flat_map(|run| &run.hits).map(|(point, _)| *point).collect();
        let mut observed = vec![Reach::Unknown; facts.regions.len()];
        for &id in probed {
            observed[id] =
                if hit.contains(&(first + id as u32)) { Reach::Ran } else { Reach::NotRun };
        }
        Gap::from_reach(facts, &target.lines, observed)
    }

    /// The points of which a test passes one on its way to a fault.
    pub fn points_before(&self, targets: &[Target], tried: &Tried) -> Vec<u32> {
        if tried.fault.spans_files() {
            return self.targets.iter().map(|(first, _)| first + Facts::MODULE as u32).collect();
        }
        let (first, probed) = &self.targets[tried.target];
        let mut around = targets[tried.target].source.facts().enclosing(tried.fault.region);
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
