//! The measuring run, file by file: what each test file ran, loaded and read.

use std::collections::{BTreeMap, BTreeSet};

use acm_gaps::Reach;
use acm_runners::Reading;
use acm_source::Facts;

use crate::probing::Probing;
use crate::results::Results;
use crate::{InScope, Tally};

#[derive(Clone, Default)]
pub(crate) struct Measured {
    pub tally: Tally,
    /// For each target, what its points say of each region.
    pub reach: Vec<Vec<Reach>>,
    /// For each target, the regions that ran while this very file did. Unlike `reach`, it may leave some out.
    pub passed: Vec<Vec<usize>>,
    pub loaded: BTreeSet<String>,
    pub readings: Vec<Reading>,
}

/// Where modules are shared, or a point was passed outside any file, what one file did may be another's doing.
fn is_entangled(run: &Results) -> bool {
    run.shares_modules || run.hits.iter().any(|(_, place)| place.file.is_none())
}

/// `runs` are those of the scope's batches.
pub(crate) fn by_file(
    scope: &InScope,
    probing: &Probing,
    runs: &[Results],
) -> BTreeMap<String, Measured> {
    let of_file = |test: &String| {
        let own = || runs.iter().filter(|run| run.tests.iter().any(|it| it.name.file == *test));
        let is_own = |run: &Results, file: &Option<String>| {
            is_entangled(run) || file.as_ref().is_none_or(|file| file == test)
        };
        let (mut hits, mut measured) = (BTreeSet::new(), Measured::default());
        for run in own() {
            let passed = run.hits.iter().filter(|(_, place)| is_own(run, &place.file));
            hits.extend(passed.map(|(point, _)| *point));
            let read = run.readings.iter().filter(|reading| is_own(run, &reading.file));
            measured.readings.extend(read.cloned());
        }
        let targets = scope.targets.iter().enumerate();
        measured.reach = targets.map(|(at, target)| probing.observed(at, target, &hits)).collect();
        let own_hits =
            own().flat_map(|run| &run.hits).filter(|(_, it)| it.file.as_ref() == Some(test));
        let own_hits: BTreeSet<u32> = own_hits.map(|(point, _)| *point).collect();
        for (at, target) in scope.targets.iter().enumerate() {
            let observed = probing.observed(at, target, &own_hits).into_iter().enumerate();
            measured.passed.push(observed.filter(|it| it.1 == Reach::Ran).map(|it| it.0).collect());
        }

        // A runner loads a module once for all files, so only these two kinds can be told apart.
        let unloaded = scope.targets.iter().zip(&measured.reach);
        let unloaded =
            unloaded.filter(|(_, reach)| reach.get(Facts::MODULE) == Some(&Reach::NotRun));
        let mut foreign: BTreeSet<&String> = unloaded.map(|(it, _)| &it.source.path).collect();
        foreign.extend(scope.tests.iter().filter(|other| *other != test));
        for run in own() {
            if is_entangled(run) {
                measured.loaded.extend(run.loaded.iter().chain(&scope.tests).cloned());
            } else {
                measured
                    .loaded
                    .extend(run.loaded.iter().filter(|it| !foreign.contains(it)).cloned());
            }
        }
        let ran = runs.iter().flat_map(|run| &run.tests);
        measured.tally = Tally::of(ran.filter(|it| it.name.file == *test));
        (test.clone(), measured)
    };
    scope.tests.iter().map(of_file).collect()
}
