//! Sorts test files into layers, for planning.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use acm_base::{Cancel, Memo, Result, paths};
use acm_forest::{Config, Layer, LayerKind, Package, Repository};
use acm_runners::Runner;
use acm_source::{Import, Source, Store, is_script_or_component};
use rayon::prelude::*;

use crate::collect::declares_tests;
use crate::config::configs_over;
use crate::mentions::Names;
use crate::modules::{Modules, without_extension};
use crate::names::{is_test_support, loose_name};
use crate::{
    Graph, Importers, RunnerConfig, ScanOptions, ScannedFile, Scanner, Vocabularies,
    is_folder_wide, is_named_as_test,
};

#[derive(Clone)]
pub struct TestFile<'a> {
    pub path: String,
    pub layer: &'a Layer,
    pub source: Arc<Source>,
}

/// The tests of one repository. A folder is walked when it is first asked about.
pub struct Inventory<'a> {
    pub(crate) repo: &'a Repository,
    layers: Vec<&'a Layer>,
    pub(crate) store: &'a Store<'a>,
    cancel: &'a Cancel,
    modules: Modules<'a>,
    configs: Memo<Vec<RunnerConfig>>,
    test_paths: Memo<Vec<String>>,
    /// For a test, the place of its layer, and its text.
    tests: Memo<Option<(usize, Arc<Source>)>>,
    importers: Memo<Importers>,
    /// The key is a workspace's folder.
    graphs: Memo<Result<(Vec<ScannedFile>, Graph)>>,
    specs: Memo<Vec<String>>,
    /// The key is the folder that the listed scripts may load.
    loaders: Memo<Vec<String>>,
    /// The key is a package's folder.
    namesakes: Memo<HashMap<String, Vec<String>>>,
    pub(crate) vocabularies: Vocabularies,
    /// The key is a folder.
    pub(crate) feature_shares: Memo<f64>,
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
            graphs: Memo::default(),
            specs: Memo::default(),
            loaders: Memo::default(),
            namesakes: Memo::default(),
            vocabularies: Vocabularies::default(),
            feature_shares: Memo::default(),
        }
    }

    /// Gives the files under `dir` that look like tests by their paths.
    pub fn paths_under(&self, dir: &str) -> Arc<Vec<String>> {
        let is_test =
            |path: &&String| self.layers.iter().any(|layer| layer.test_globs.matches(path));
        self.test_paths.get(dir, || self.files(dir).par_iter().filter(is_test).cloned().collect())
    }

    pub fn files(&self, dir: &str) -> Arc<Vec<String>> {
        self.repo.files(dir, self.cancel)
    }

    /// Gives the repository file that an import in `from` means.
    pub fn resolve(&self, from: &str, specifier: &str) -> Option<String> {
        self.modules.resolve(from, specifier).files.into_iter().next()
    }

    /// Whether an import in `from` would mean `path`, which need not exist any more.
    pub fn would_resolve(&self, from: &str, specifier: &str, path: &str) -> bool {
        let (resolved, bare) = (self.modules.resolve(from, specifier), without_extension(path));
        let is_it = |wanted: &String| {
            wanted == bare || Some(wanted.as_str()) == bare.strip_suffix("/index")
        };
        resolved.files.is_empty() && resolved.wanted.iter().any(is_it)
    }

    /// Works out the imports among the scripts under `dir`, with or without the tests.
    pub fn importers(&self, dir: &str, with_tests: bool) -> Arc<Importers> {
        self.importers.get(&format!("{with_tests} {dir}"), || {
            let is_wanted = |path: &&String| {
                is_script_or_component(path) && (with_tests || !is_named_as_test(path))
            };
            Importers::among(
                &self.modules,
                self.files(dir).iter().filter(is_wanted).cloned().collect(),
            )
        })
    }

    /// Works out the imports among the scripts under `dir` that share a workspace with `path`. Tests are
    /// left out, unless `path` is one.
    pub fn importers_besides_tests(&self, dir: &str, path: &str) -> Arc<Importers> {
        let with_tests = is_named_as_test(path);
        if self.repo.workspace_dir(dir).is_some() || !self.repo.has_workspaces() {
            return self.importers(dir, with_tests);
        }
        self.importers.get(&format!("{with_tests} outside workspaces {dir}"), || {
            let is_wanted = |path: &&String| {
                self.repo.workspace_dir(path).is_none()
                    && is_script_or_component(path)
                    && (with_tests || !is_named_as_test(path))
            };
            let files = self.files(dir).iter().filter(is_wanted).cloned().collect();
            Importers::among(&self.modules, files)
        })
    }

    /// Gives the runner configs at or above `dir`.
    pub fn configs(&self, dir: &str) -> Arc<Vec<RunnerConfig>> {
        self.configs.get(dir, || configs_over(&self.modules, dir))
    }

    /// Whether a config at or above `dir` would run a test at `path`. Only the given Playwright config is
    /// asked, or else those that need no browser. The result is `None` if no config can say.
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

    /// Gives the tests of the workspace that holds `path`, and what they load.
    pub(crate) fn graph_around(&self, path: &str) -> Arc<Result<(Vec<ScannedFile>, Graph)>> {
        let dir = self.repo.workspace_dir(path).unwrap_or("");
        self.graphs.get(dir, || {
            let scanner = Scanner::new(self.repo, self.store, self.cancel, dir);
            let files = scanner.scan(&ScanOptions::default())?;
            let graph = scanner.graph(&files)?;
            Ok((files, graph))
        })
    }

    /// Gives the test files of the same workspace that load `path`, the nearest first.
    pub fn related(&self, path: &str, with_browser: bool) -> Result<Vec<String>> {
        let around = self.graph_around(path);
        let (files, graph) = around.as_ref().as_ref().map_err(Clone::clone)?;
        let changed = [path.to_owned()];
        let mut related = graph.related(files, &changed);
        self.vocabularies.rank_behind_an_entry(&mut related, &changed, self.store);
        let related = related.into_iter().map(|(file, _)| file);
        let wanted = related.filter(|file| with_browser || !file.framework.drives_a_browser());
        Ok(wanted.map(|file| file.path.clone()).collect())
    }

    /// Gives the test files of the workspace around `path` that need no browser, each with its runner.
    pub fn unit_tests_around(&self, path: &str) -> Result<Vec<(String, Runner)>> {
        let around = self.graph_around(path);
        let (files, _) = around.as_ref().as_ref().map_err(Clone::clone)?;
        let own = files.iter().filter(|file| self.is_unit_test_near(file, path));
        Ok(own.map(|file| (file.path.clone(), file.framework)).collect())
    }

    /// Gives the Playwright specs of the workspace around `path`, in order.
    pub fn specs_around(&self, path: &str) -> Arc<Vec<String>> {
        let workspace = self.repo.workspace_dir(path);
        self.specs.get(workspace.unwrap_or(""), || {
            let around = self.graph_around(path);
            let files = around.iter().flat_map(|(files, _)| files);
            let specs =
                files.filter(|it| it.framework == Runner::Playwright).map(|it| it.path.clone());
            let mut own =
                Vec::from_iter(specs.filter(|it| self.repo.workspace_dir(it) == workspace));
            own.sort();
            own
        })
    }

    pub fn is_spec(&self, path: &str) -> bool {
        self.specs_around(path).binary_search_by(|it| it.as_str().cmp(path)).is_ok()
    }

    /// Gives what the Playwright config at `path` starts and opens, where just these variables are set.
    pub fn app_under(&self, path: &str, variables: &[(String, String)]) -> crate::config::App {
        crate::config::app_under(&self.modules, path, variables)
    }

    /// Gives the Playwright config that runs a spec, or else the nearest one.
    pub fn config_of_spec(&self, spec: &str) -> Option<String> {
        let (configs, absolute) =
            (self.configs(paths::parent(spec)), self.repo.absolute_text(spec));
        let own = configs.iter().filter(|config| config.framework == Runner::Playwright);
        let best = own.max_by_key(|config| {
            let is_usual = paths::stem(&config.path) == "playwright.config";
            (!config.projects_running(spec, &absolute).is_empty(), config.dir.len(), is_usual)
        });
        best.map(|config| config.path.clone())
    }

    fn is_unit_test_near(&self, test: &ScannedFile, path: &str) -> bool {
        !test.framework.drives_a_browser()
            && self.repo.workspace_dir(&test.path) == self.repo.workspace_dir(path)
    }

    /// Gives the test files that need no browser and load one of `changed`, which lie in one workspace.
    pub fn loading(&self, changed: &[String]) -> Result<Vec<String>> {
        let Some(first) = changed.first() else { return Ok(Vec::new()) };
        let around = self.graph_around(first);
        let (files, graph) = around.as_ref().as_ref().map_err(Clone::clone)?;
        let tests = graph.related(files, changed).into_iter().map(|(file, _)| file);
        Ok(tests.filter(|it| self.is_unit_test_near(it, first)).map(|it| it.path.clone()).collect())
    }

    /// Like [`Self::loading`], for the tests whose own imports lead to `source`.
    pub fn importing(&self, source: &str) -> Result<Vec<String>> {
        let around = self.graph_around(source);
        let (files, graph) = around.as_ref().as_ref().map_err(Clone::clone)?;
        let tests = graph.importing(files, source).into_iter();
        Ok(tests
            .filter(|it| self.is_unit_test_near(it, source))
            .map(|it| it.path.clone())
            .collect())
    }

    /// Gives each file that a config's alias puts in the place of another, and that other, in the workspace around `path`.
    pub fn stand_ins(&self, path: &str) -> Result<BTreeSet<(String, String)>> {
        let around = self.graph_around(path);
        let (_, graph) = around.as_ref().as_ref().map_err(Clone::clone)?;
        Ok(graph.stand_ins())
    }

    /// Whether a runner's config loads `path` before its tests.
    pub fn is_setup(&self, path: &str) -> bool {
        let names_it = |config: &RunnerConfig| {
            let means_it = |module: &String| {
                self.resolve(&config.path, module).as_deref() == Some(path)
                    || self.would_resolve(&config.path, module, path)
            };
            config.setup.iter().any(means_it)
        };
        self.configs(paths::parent(path)).iter().any(names_it)
    }

    /// The set-up files whose imports lead to `path`.
    pub fn setups_loading(&self, path: &str) -> Result<Vec<String>> {
        let mut found = Vec::new();
        for config in self.configs(paths::parent(path)).iter() {
            for setup in config.setup.iter().filter_map(|it| self.resolve(&config.path, it)) {
                if self.dependencies(&setup)?.iter().any(|it| it == path) {
                    found.push(setup);
                }
            }
        }
        Ok(found)
    }

    /// Like [`Self::loading`], for the tests that may read or start one of `changed`. Some code that they load names
    /// it in a text.
    pub fn naming(&self, changed: &[String]) -> Result<Vec<String>> {
        let Some(first) = changed.first() else { return Ok(Vec::new()) };
        let around = self.graph_around(first);
        let (_, graph) = around.as_ref().as_ref().map_err(Clone::clone)?;
        let names = Names::of(changed, self.repo, graph);
        let scripts: Vec<&String> = graph
            .files()
            .filter(|path| is_script_or_component(path) && !is_folder_wide(path))
            .collect();
        let naming = scripts
            .into_par_iter()
            .filter(|path| self.store.get(path).is_ok_and(|it| names.are_in(&it)));
        self.loading(&naming.cloned().collect::<Vec<_>>())
    }

    /// Gives the files that `test` loads, as far as imports and configs say.
    pub fn dependencies(&self, test: &str) -> Result<Vec<String>> {
        let around = self.graph_around(test);
        let (_, graph) = around.as_ref().as_ref().map_err(Clone::clone)?;
        Ok(graph.dependencies(test))
    }

    /// Gives the tests under `dir` that are named like `source`, apart from case, a plural and suffixes.
    pub fn namesakes(&self, dir: &str, source: &str) -> Vec<String> {
        let index = self.namesakes.get(dir, || {
            let mut index: HashMap<String, Vec<String>> = HashMap::new();
            for test in self.paths_under(dir).iter() {
                index.entry(loose_name(test)).or_default().push(test.clone());
            }
            index
        });
        index.get(&loose_name(source)).cloned().unwrap_or_default()
    }

    /// Finds who may load a file that nothing imports, such as a migration. These are the scripts under
    /// `dir` that name its folder in a string.
    pub fn loaders_by_name(&self, dir: &str, path: &str) -> Arc<Vec<String>> {
        let folder = paths::parent(path);
        let is_plain_folder = folder == dir || paths::file_name(folder) == "src";
        if is_plain_folder || !self.importers(dir, true).of(path).is_empty() {
            return Arc::default();
        }
        self.loaders.get(folder, || {
            let name = paths::file_name(folder);
            let names_it = |source: &Source| {
                let is_import = |it: &Import| it.module.trim_end_matches('/').ends_with(name);
                source.text.contains("dir") | source.text.contains("Dir")
                    && !source.imports().iter().any(is_import)
                    && source.text.match_indices(name).any(|(at, _)| {
                        source.text[..at].ends_with(['\'', '"', '`', '/'])
                            && source.text[at + name.len()..]
                                .trim_start_matches('/')
                                .starts_with(['\'', '"', '`'])
                    })
            };
            let files = self.files(dir);
            let scripts = files
                .par_iter()
                .filter(|file| is_script_or_component(file) && !paths::contains(folder, file));
            scripts
                .filter(|file| self.store.get(file).is_ok_and(|it| names_it(&it)))
                .cloned()
                .collect()
        })
    }

    /// Gives `None` if the file is no test.
    pub fn test_at(&self, path: &str) -> Option<TestFile<'a>> {
        let find = || {
            let TestFile { layer, source, .. } = self.test_file(path)?;
            Some((self.layers.iter().position(|it| it.id == layer.id)?, source))
        };
        let (place, source) = Option::clone(&self.tests.get(path, find))?;
        Some(TestFile { path: path.to_owned(), layer: self.layers[place], source })
    }

    pub fn tests_under(&self, dir: &str) -> Vec<TestFile<'a>> {
        self.paths_under(dir).par_iter().filter_map(|path| self.test_at(path)).collect()
    }

    /// Gives the tests of `layer` that serve `package`: its own, or those in the folder that the layer
    /// names.
    pub fn tests_of(&self, package: &Package, layer: &Layer) -> Vec<TestFile<'a>> {
        let mut tests = self.tests_under(&self.repo.tests_dir(package, layer));
        tests.retain(|test| test.layer.id == layer.id);
        if layer.is_neighbor() {
            tests.retain(|test| self.repo.package_of(&test.path).dir == package.dir);
        }
        tests
    }

    /// Gives `None` for a helper that only lives among tests.
    fn test_file(&self, path: &str) -> Option<TestFile<'a>> {
        let source = self.store.get(path).ok()?;
        let declares = || source.script().is_ok_and(|script| declares_tests(&script.body));
        if is_script_or_component(path) && !is_named_as_test(path) && !declares() {
            return None;
        }
        Some(TestFile { path: path.to_owned(), layer: self.layer_of(&source)?, source })
    }

    /// Gives the layer of a file that a runner runs. If no layer claims the file, the first that suits its
    /// runner does.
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
