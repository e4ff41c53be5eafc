//! The tests that already get to a source, and the one among them to extend.

use std::collections::BTreeSet;

use acm_base::paths;
use acm_inventory::{is_named_as_test, is_own_test, subject_of};

use crate::suite::words;
use crate::window::names_in;
use crate::{Choice, Planner};

const MOST_RELATED: usize = 3;
/// A test that imports a folder's index is this far from the files in it.
const THROUGH_AN_INDEX: usize = 2;

impl Planner<'_> {
    /// The tests of its package that load a source, each with the length of its chain of imports.
    fn loading_tests(&self, choice: &Choice) -> Vec<(String, usize)> {
        let (path, dir) = (&choice.subject.path, &choice.subject.package.dir);
        if !choice.examined.source.facts().is_parsed() || !choice.layer.is_neighbor() {
            return Vec::new();
        }
        let importers = self.inventory.importers(dir, true);
        let mut files = importers.of(path);
        for loader in self.inventory.loaders_by_name(dir, path).iter() {
            let further = importers.of(loader).into_iter();
            files.extend(further.map(|(file, distance)| (file, distance + THROUGH_AN_INDEX)));
        }
        let tests = files.into_iter().filter(|(file, _)| is_named_as_test(file));
        tests.map(|(test, distance)| (test.to_owned(), distance)).collect()
    }

    /// Those that were seen to run most of it, or else its own and then the nearest.
    pub(crate) fn related_tests(&self, choice: &Choice) -> Vec<String> {
        let (path, mut tests) = (&choice.subject.path, self.loading_tests(choice));
        let seen = choice.examined.proof.as_ref().map_or(&[][..], |proof| &proof.tests);
        tests.sort_by_cached_key(|(test, distance)| {
            let place = seen.iter().position(|it| it == test).unwrap_or(seen.len());
            (!is_own_test(test, path), place, *distance, test.clone())
        });
        let mut tests: Vec<String> = tests.into_iter().map(|(test, _)| test).collect();
        tests.dedup();
        tests.truncate(MOST_RELATED);
        tests
    }

    pub(crate) fn has_subject(&self, test: &str) -> bool {
        subject_of(test).any(|path| self.repo.absolute(&path).exists())
    }

    /// For a source without a test of its own name: a test that is about it all the same.
    pub(crate) fn test_to_extend(&self, choice: &Choice) -> Option<String> {
        let (subject, facts) = (choice.subject, choice.examined.source.facts());
        let symbols = facts.symbols_on(&choice.examined.lines);
        let names: BTreeSet<&str> = symbols.iter().filter_map(|it| it.rsplit('.').next()).collect();
        let own_words = words(paths::stem(&subject.path));
        let fitness = |(test, distance): &(String, usize)| {
            let source = self.store.get(test).ok()?;
            let named = names_in(&source.text).filter(|name| names.contains(name));
            let named = named.collect::<BTreeSet<_>>().len();
            let shared_words = words(paths::stem(test)).intersection(&own_words).count();
            let is_beside = paths::parent(test) == paths::parent(&subject.path);
            let is_about_it = *distance == 1 || is_beside && named > 0 && shared_words > 0;
            is_about_it.then_some((*distance == 1, shared_words, named, is_beside))
        };
        let mut tests = self.loading_tests(choice);
        tests.retain(|(test, distance)| *distance <= THROUGH_AN_INDEX && !self.has_subject(test));
        let scored = tests.iter().rev().filter_map(|entry| Some((fitness(entry)?, &entry.0)));
        let by_imports = scored.max_by_key(|(fitness, _)| *fitness).map(|(_, test)| test.clone());
        by_imports.or_else(|| {
            let is_fit = |test: &&String| {
                self.repo.package_of(test).dir == subject.package.dir
                    && self.inventory.test_at(test).is_some_and(|it| it.layer.id == choice.layer.id)
            };
            choice.examined.proof.as_ref()?.tests.iter().find(is_fit).cloned()
        })
    }
}
