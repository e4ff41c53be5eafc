//! The tests that could take a new case for some code, and how a repository names its tests.

use std::collections::HashMap;

use acm_base::test_paths::{BROWSER_FOLDERS, SUPPORT_FOLDERS};
use acm_base::{Result, paths};
use acm_source::is_script_or_component;

use crate::names::loose_name;
use crate::{Affinity, Inventory, Topic};

/// Fewer tests than this show no habit.
const LEAST_TESTS: usize = 4;

/// A test file that loads a source.
pub struct Candidate {
    pub path: String,
    pub affinity: Affinity,
}

impl Inventory<'_> {
    /// The test files of its workspace that import `source`, have tests, and need no browser driver.
    pub fn candidates(&self, source: &str, topic: &Topic) -> Result<Vec<Candidate>> {
        let around = self.graph_around(source);
        let (files, graph) = around.as_ref().as_ref().map_err(Clone::clone)?;
        let mut tests = graph.importing(files, source);
        tests.retain(|file| !file.framework.drives_a_browser() && !file.tests.is_empty());
        let affinities = self.vocabularies.affinities(topic, &tests, self.store);
        let candidates = tests.into_iter().zip(affinities);
        let candidates =
            candidates.map(|(file, affinity)| Candidate { path: file.path.clone(), affinity });
        Ok(candidates.collect())
    }

    /// The share of the tests under `dir` that are named for no source of their own package. Only names are read.
    pub fn share_named_by_feature(&self, dir: &str) -> f64 {
        *self.feature_shares.get(dir, || {
            let (all, files) = (self.paths_under(dir), self.files(dir));
            let key = |path: &str| {
                let package =
                    paths::ancestors(paths::parent(path)).find(|it| self.repo.has_manifest(it));
                paths::join(package.unwrap_or(""), &loose_name(path))
            };
            let is_test = |path: &&String| all.binary_search(path).is_ok();
            let sources =
                files.iter().filter(|path| is_script_or_component(path) && !is_test(path));
            let subjects: Vec<String> = sources.map(|path| key(path)).collect();
            let tests = all.iter().filter(|path| {
                is_script_or_component(path)
                    && !paths::has_folder(path, BROWSER_FOLDERS)
                    && !paths::has_folder(path, SUPPORT_FOLDERS)
            });
            let keys: Vec<String> = tests.map(|path| key(path)).collect();
            let mut free: HashMap<&String, usize> = HashMap::new();
            subjects.iter().for_each(|subject| *free.entry(subject).or_default() += 1);
            // Of `command.help.test.js` and `command.parse.test.js`, only one can be the test of `command.js`.
            let mut by_feature = 0;
            for key in &keys {
                match free.get_mut(key) {
                    Some(left) if *left > 0 => *left -= 1,
                    _ => by_feature += 1,
                }
            }
            if by_feature < LEAST_TESTS { 0.0 } else { by_feature as f64 / keys.len() as f64 }
        })
    }
}
