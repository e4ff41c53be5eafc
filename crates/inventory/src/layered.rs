//! Test files by layer, for planning.

use std::sync::Arc;

use acm_base::{Cancel, Memo, Result};
use acm_forest::{Config, Layer, LayerKind, Package, Repository};
use acm_runners::Runner;
use acm_source::{Source, Store, is_script};
use rayon::prelude::*;

use crate::collect::declares_tests;
use crate::config::configs_over;
use crate::modules::Modules;
use crate::names::{is_named_as_test, is_test_support};
use crate::{Importers, RunnerConfig, ScanOptions, Scanner};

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
    modules: Modules<'a>,
    configs: Memo<Vec<RunnerConfig>>,
    test_paths: Memo<Vec<String>>,
    tests: Memo<Option<TestFile<'a>>>,
    importers: Memo<Importers>,
}

impl<'a> Inventory<'a> {
    pub fn new(
        repo: &'a Repository,
        config: &'a Config,
        store: &'a Store<'a>,
        cancel: &'a Cancel,
    ) -> Self {
        let layers = config.layers.iter().filter(|layer| layer.applies_in(repo.kind)).collect();
        Self {
            repo,
            layers,
            store,
            cancel,
            modules: Modules::new(repo, store, cancel),
            configs: Memo::default(),
            test_paths: Memo::default(),
            tests: Memo::default(),
            importers: Memo::default(),
        }
    }

    /// The files under `dir` that look like tests by their paths.
    pub fn paths_under(&self, dir: &str) -> Arc<Vec<String>> {
        let is_test =
            |path: &&String| self.layers.iter().any(|layer| layer.test_globs.matches(path));
        self.test_paths.get(dir, || self.files(dir).iter().filter(is_test).cloned().collect())
    }

    pub fn files(&self, dir: &str) -> Arc<Vec<String>> {
        self.repo.files(dir, self.cancel)
    }

    /// The repository file that an import in `from` means.
    pub fn resolve(&self, from: &str, specifier: &str) -> Option<String> {
        self.modules.resolve(from, specifier).files.into_iter().next()
    }

    /// Among the scripts under `dir`, with or without the tests.
    pub fn importers(&self, dir: &str, with_tests: bool) -> Arc<Importers> {
        self.importers.get(&format!("{with_tests} {dir}"), || {
            let is_wanted =
                |path: &&String| is_script(path) && (with_tests || !is_named_as_test(path));
            Importers::among(
                &self.modules,
                self.files(dir).iter().filter(is_wanted).cloned().collect(),
            )
        })
    }

    /// The runner configs at or above `dir`.
    pub fn configs(&self, dir: &str) -> Arc<Vec<RunnerConfig>> {
        self.configs.get(dir, || configs_over(&self.modules, dir))
    }

    /// Whether a config at or above `dir` would run a test at `path`: the Playwright config given, or else
    /// one that needs no browser. `None` where no config can say.
    pub fn would_run(&self, dir: &str, path: &str, playwright: Option<&str>) -> Option<bool> {
        let configs = self.configs(dir);
        let configs: Vec<_> = configs
            .iter()
            .filter(|config| {
                playwright.map_or(!config.framework.drives_a_browser(), |path| config.path == path)
            })
            .collect();
        let absolute = self.repo.absolute_text(path);
        let runs =
            configs.iter().any(|config| config.projects_of(path, &absolute).next().is_some());
        (runs || !configs.is_empty() && configs.iter().all(|config| config.is_certain))
            .then_some(runs)
    }

    /// For each of `changed`, the test files of its workspace that load it, the nearest first.
    pub fn related(&self, changed: &[&str], with_browser: bool) -> Result<Vec<Vec<String>>> {
        let mut related = vec![Vec::new(); changed.len()];
        let workspace = |path| self.repo.workspace_dir(path).unwrap_or("");
        for dir in
            changed.iter().map(|path| workspace(path)).collect::<std::collections::BTreeSet<_>>()
        {
            let scanner = Scanner::new(self.repo, self.store, self.cancel, dir);
            let files = scanner.scan(&ScanOptions::default())?;
            let graph = scanner.graph(&files)?;
            for (path, tests) in
                changed.iter().zip(&mut related).filter(|(path, _)| workspace(path) == dir)
            {
                *tests = graph
                    .related(&files, &[(*path).to_owned()])
                    .into_iter()
                    .filter(|(file, _)| with_browser || !file.framework.drives_a_browser())
                    .map(|(file, _)| file.path.clone())
                    .collect();
            }
        }
        Ok(related)
    }

    pub fn tests_under(&self, dir: &str) -> Vec<TestFile<'a>> {
        let read = |path: &String| Option::clone(&self.tests.get(path, || self.test_file(path)));
        self.paths_under(dir).par_iter().filter_map(read).collect()
    }

    /// The tests of `layer` that serve `package`: its own, or those of the suite that the layer names.
    pub fn tests_of(&self, package: &Package, layer: &Layer) -> Vec<TestFile<'a>> {
        let mut tests = self.tests_under(&self.repo.tests_dir(package, layer));
        tests.retain(|test| test.layer.id == layer.id);
        if layer.is_neighbor() {
            tests.retain(|test| self.repo.package_of(&test.path).dir == package.dir);
        }
        tests
    }

    /// `None` for a helper that only lives among tests.
    fn test_file(&self, path: &str) -> Option<TestFile<'a>> {
        let source = self.store.get(path).ok()?;
        let declares = || source.script().is_ok_and(|script| declares_tests(&script.body));
        if is_script(path) && !is_named_as_test(path) && !declares() {
            return None;
        }
        Some(TestFile { path: path.to_owned(), layer: self.layer_of(&source)?, source })
    }

    /// The layer of a file that a runner runs. One that no layer's globs name goes by its runner.
    pub fn layer_of_run(&self, path: &str, framework: Runner) -> Option<&'a Layer> {
        let is_fit = |layer: &&Layer| {
            layer.needs_browser() == framework.drives_a_browser() || layer.is_custom
        };
        let claimed =
            self.store.get(path).ok().and_then(|source| self.layer_of(&source)).filter(is_fit);
        claimed.or_else(|| self.layers.iter().copied().find(is_fit))
    }

    /// A user's layer, or a suite with a folder of its own, claims a test by path. Among the rest, what
    /// the test imports, itself or through a helper, says more than its name.
    fn layer_of(&self, test: &Arc<Source>) -> Option<&'a Layer> {
        let local = test
            .imports()
            .iter()
            .filter(|import| !import.is_package() && is_test_support(&import.module));
        let helpers = local
            .flat_map(|import| self.modules.resolve(&test.path, &import.module).files)
            .filter_map(|path| self.store.get(&path).ok());
        let sources: Vec<Arc<Source>> = helpers.chain([Arc::clone(test)]).collect();
        let claim = |&layer: &&'a Layer| {
            let by_path = layer.test_globs.specificity(&test.path);
            let imports = |source: &Arc<Source>| {
                layer.test_imports.iter().any(|name| source.imports_name(name))
            };
            let by_import = (imports(test), sources.iter().any(imports));
            let is_suite = matches!(layer.kind, LayerKind::Ui | LayerKind::Smoke);
            let strength =
                (layer.is_custom && by_path.is_some(), is_suite, by_import, by_path, layer.cost);
            (by_path.is_some() || by_import.1).then_some((strength, layer))
        };
        let claims = self
            .layers
            .iter()
            .filter(|layer| !layer.exclude_globs.matches(&test.path))
            .filter_map(claim);
        claims.max_by_key(|(strength, _)| *strength).map(|(_, layer)| layer)
    }
}
