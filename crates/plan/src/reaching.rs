//! The tests that already get to a source, and the one among them to extend.

use std::collections::BTreeSet;

use acm_base::paths;
use acm_inventory::{is_named_as_test, is_own_test, is_test_support, subject_of};
use acm_source::Source;

use crate::layer_folder::{topic, words};
use crate::{Choice, Planner};
use acm_inventory::names_in;

const MOST_RELATED: usize = 3;

fn imports_helpers(test: &Source) -> bool {
    test.imports().iter().any(|it| !it.is_package() && is_test_support(&it.module))
}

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
            files.extend(further.map(|(file, distance)| (file, distance + 1)));
        }
        let tests = files.into_iter().filter(|(file, _)| is_named_as_test(file));
        tests.map(|(test, distance)| (test.to_owned(), distance)).collect()
    }

    /// The tests that load a source. Its own test comes first. Then come the tests that are most about it, or that
    /// were seen to run most of it, or else the nearest.
    pub(crate) fn related_tests(&self, choice: &Choice) -> Vec<String> {
        let contenders = self.contenders(choice);
        if !contenders.is_empty() {
            let mut tests: Vec<String> = contenders.iter().map(|test| test.path.clone()).collect();
            tests.sort_by_key(|test| !is_own_test(test, &choice.subject.path));
            tests.truncate(MOST_RELATED);
            return tests;
        }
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

    /// Whether a source bears the test's name, as `cart.ts` does that of `cart.limits.test.ts`.
    pub(crate) fn has_subject(&self, test: &str) -> bool {
        let first_name = paths::file_name(test).split('.').next().unwrap_or_default();
        let shortened = format!(
            "{}.test.{}",
            paths::join(paths::parent(test), first_name),
            paths::extension(test)
        );
        subject_of(test)
            .chain(subject_of(&shortened))
            .any(|path| self.repo.absolute(&path).exists())
    }

    /// The tests that load a source through the package's own helpers, where nothing else says how it is set
    /// up: it is loaded by name, as a migration is, or such a test lies beside it.
    pub(crate) fn tests_that_drive(&self, choice: &Choice) -> Vec<String> {
        let subject = choice.subject;
        let is_loaded_by_name =
            !self.inventory.loaders_by_name(&subject.package.dir, &subject.path).is_empty();
        let drives = |test: &String| {
            let is_beside = paths::parent(test) == paths::parent(&subject.path);
            (is_loaded_by_name || is_beside && !self.has_subject(test))
                && self.store.get(test).is_ok_and(|test| imports_helpers(&test))
        };
        self.loading_tests(choice).into_iter().map(|(test, _)| test).filter(drives).collect()
    }

    /// Finds a test that is about the source, although it is not named for it.
    pub(crate) fn test_to_extend(&self, choice: &Choice) -> Option<String> {
        let (path, facts) = (&choice.subject.path, choice.examined.source.facts());
        let symbols = (0..facts.regions.len()).filter_map(|id| facts.symbol(id));
        let names: BTreeSet<&str> = symbols.filter_map(|it| it.rsplit('.').next()).collect();
        let is_index = paths::stem(path) == "index";
        let fitness = |(test, distance): &(String, usize)| {
            let (source, is_direct) = (self.store.get(test).ok()?, *distance == 1);
            let named = names_in(&source.text).filter(|name| names.contains(name));
            let named = named.collect::<BTreeSet<_>>().len();
            let shared_words = words(paths::stem(test)).intersection(&topic(path)).count();
            let is_beside = paths::parent(test) == paths::parent(path);
            let own_imports =
                source.imports().iter().filter(|it| !it.is_package() && !it.is_mocked);
            let is_only_import = own_imports.filter(|it| !is_test_support(&it.module)).count() <= 1;
            let is_about_it = is_direct && (is_only_import || is_beside || shared_words > 0)
                || is_beside && named > 0 && (shared_words > 0 || is_index);
            is_about_it.then_some((is_beside, is_direct, shared_words, named))
        };
        let mut tests = self.loading_tests(choice);
        tests.retain(|(test, distance)| {
            *distance == 1 || paths::parent(test) == paths::parent(path)
        });
        tests.retain(|(test, _)| !self.has_subject(test));
        let scored = tests.iter().rev().filter_map(|entry| Some((fitness(entry)?, &entry.0)));
        let by_imports = scored.max_by_key(|(fitness, _)| *fitness).map(|(_, test)| test.clone());
        by_imports.or_else(|| self.test_seen_to_run(choice))
    }

    /// A test that was seen to run the source. It counts only where all of the changed code ran, so that it lacks
    /// no more than cases and assertions.
    fn test_seen_to_run(&self, choice: &Choice) -> Option<String> {
        let proof = choice.examined.proof.as_ref()?;
        let is_fit = |test: &&String| {
            self.repo.package_of(test).dir == choice.subject.package.dir
                && self.inventory.test_at(test).is_some_and(|it| it.layer.id == choice.layer.id)
        };
        if choice.examined.gap.uncovered.is_empty() {
            proof.tests.iter().find(is_fit).cloned()
        } else {
            None
        }
    }
}
