//! The order of related tests where the length of their chains of imports says nothing.

use std::collections::BTreeMap;
use std::sync::Arc;

use acm_base::Memo;
use acm_source::Store;
use rayon::prelude::*;

use crate::affinity::Vocabulary;
use crate::{Affinity, ScannedFile, Topic, is_own_test};

/// So few test files are all run anyway.
const FEW_TESTS: usize = 8;

/// A test file, and the files from it to a changed one.
type Related<'f> = (&'f ScannedFile, Vec<String>);

/// The words of each test file, read when first needed.
#[derive(Default)]
pub struct Vocabularies(Memo<Vocabulary>);

impl Vocabularies {
    pub(crate) fn affinities(
        &self,
        topic: &Topic,
        tests: &[&ScannedFile],
        store: &Store,
    ) -> Vec<Affinity> {
        let read = |test: &&ScannedFile| self.0.get(&test.path, || Vocabulary::of(test, store));
        let vocabularies: Vec<Arc<Vocabulary>> = tests.par_iter().map(read).collect();
        Affinity::of_each(topic, &Vec::from_iter(vocabularies.iter().map(|it| &**it)))
    }

    /// Where most tests get to the change through one file, such as a package's entry, puts those that are most
    /// about the changed files first among them. All other tests keep their places.
    pub fn rank_behind_an_entry(&self, related: &mut [Related], changed: &[String], store: &Store) {
        let mut places_through: BTreeMap<&String, Vec<usize>> = BTreeMap::new();
        for (place, (test, chain)) in related.iter().enumerate() {
            if !changed.iter().any(|file| *file == test.path || is_own_test(&test.path, file)) {
                chain
                    .iter()
                    .skip(1)
                    .for_each(|file| places_through.entry(file).or_default().push(place));
            }
        }
        // A changed file is on every chain, and is the entry only if the tests import it themselves.
        for (file, places) in &mut places_through {
            if changed.contains(file) {
                places.retain(|&place| related[place].1.len() == 2);
            }
        }
        let Some(places) = places_through.into_values().max_by_key(Vec::len) else { return };
        if places.len() <= FEW_TESTS || 2 * places.len() <= related.len() {
            return;
        }
        let sources: Vec<_> =
            changed.iter().map(|path| (path.as_str(), store.get(path).ok())).collect();
        let topic =
            Topic::of_files(sources.iter().map(|(path, source)| (*path, source.as_deref())));
        let tests = Vec::from_iter(places.iter().map(|&place| related[place].0));
        let affinities = self.affinities(&topic, &tests, store);
        let mut ranked: Vec<(f64, Related)> = affinities
            .iter()
            .zip(&places)
            .map(|(it, &place)| (it.score(), related[place].clone()))
            .collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
        for (place, (_, test)) in places.into_iter().zip(ranked) {
            related[place] = test;
        }
    }
}
