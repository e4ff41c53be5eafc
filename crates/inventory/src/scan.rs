use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};

use acm_base::{Cancel, paths};
use acm_forest::{Config, Layer, LayerKind, Package, Repository, files_under};
use acm_source::{Source, Store, is_script};
use rayon::prelude::*;

#[derive(Clone)]
pub struct TestFile<'a> {
    pub path: String,
    pub layer: &'a Layer,
    pub source: Arc<Source>,
}

/// The tests of one repository. A folder is walked when it is first asked about.
pub struct Inventory<'a> {
    repo: &'a Repository,
    layers: Vec<&'a Layer>,
    store: &'a Store<'a>,
    cancel: &'a Cancel,
    walked: Mutex<HashMap<String, Arc<[String]>>>,
}

impl<'a> Inventory<'a> {
    pub fn new(
        repo: &'a Repository,
        config: &'a Config,
        store: &'a Store<'a>,
        cancel: &'a Cancel,
    ) -> Self {
        let layers = config.layers.iter().filter(|layer| layer.applies_in(repo.kind)).collect();
        Self { repo, layers, store, cancel, walked: Mutex::default() }
    }

    /// The files under `dir` that look like tests by their paths.
    pub fn paths_under(&self, dir: &str) -> Arc<[String]> {
        let lock = || self.walked.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = lock().get(dir) {
            return Arc::clone(known);
        }
        let is_test = |path: &str| self.layers.iter().any(|layer| layer.test_globs.matches(path));
        let found: Arc<[String]> = files_under(&self.repo.root, dir, self.cancel, is_test).into();
        lock().insert(dir.to_owned(), Arc::clone(&found));
        found
    }

    pub fn tests_under(&self, dir: &str) -> Vec<TestFile<'a>> {
        self.paths_under(dir).par_iter().filter_map(|path| self.test_file(path)).collect()
    }

    /// The tests of `layer` that serve `package`: its own, or those of the suite that the layer names.
    pub fn tests_of(&self, package: &Package, layer: &Layer) -> Vec<TestFile<'a>> {
        let mut tests = match &package.playwright_config {
            _ if layer.is_neighbor() => self.tests_under(&package.dir),
            Some(config) if layer.needs_browser() => self.tests_under(paths::parent(config)),
            _ => self.tests_under(&self.repo.suite_dir(package, layer)),
        };
        tests.retain(|test| test.layer.id == layer.id);
        if layer.is_neighbor() {
            tests.retain(|test| self.repo.package_of(&test.path).dir == package.dir);
        }
        tests
    }

    /// `None` for a helper that only lives among tests.
    pub fn test_file(&self, path: &str) -> Option<TestFile<'a>> {
        let source = self.store.get(path).ok()?;
        let is_named_as_test =
            [".test.", ".spec."].iter().any(|mark| paths::file_name(path).contains(mark));
        if is_script(path) && !is_named_as_test && source.facts().titles.is_empty() {
            return None;
        }
        Some(TestFile { path: path.to_owned(), layer: self.layer_of(path, &source)?, source })
    }

    /// A user's layer, or a suite with a folder of its own, claims a test by path. Among the rest, what
    /// the test imports says more than its name.
    fn layer_of(&self, path: &str, source: &Source) -> Option<&'a Layer> {
        let claims =
            self.layers.iter().filter(|layer| !layer.exclude_globs.matches(path)).filter_map(
                |&layer| {
                    let by_path = layer.test_globs.specificity(path);
                    let by_import =
                        layer.test_imports.iter().any(|name| source.facts().imports_name(name));
                    let is_suite = matches!(layer.kind, LayerKind::Ui | LayerKind::Smoke);
                    let strength = (
                        layer.is_custom && by_path.is_some(),
                        is_suite,
                        by_import,
                        by_path,
                        layer.cost,
                    );
                    (by_path.is_some() || by_import).then_some((strength, layer))
                },
            );
        claims.max_by_key(|(strength, _)| *strength).map(|(_, layer)| layer)
    }
}
