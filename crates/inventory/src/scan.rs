//! Finds which files under a folder are tests, under which runner, and what they declare.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::collections::HashSet;

use acm_base::{Cancel, Globs, Result, paths};
use acm_forest::Repository;
use acm_runners::{Runner, TestSetup};
use acm_source::script::Origin;
use acm_source::{Source, Store, is_script};
use rayon::prelude::*;

use crate::config::{RunnerProject, discover};
use crate::evaluate::Machine;
use crate::flatten::flatten;
use crate::is_named_as_test;
use crate::modules::Modules;
use crate::{Diagnostic, Level, RunnerConfig, State, Suite, Test};

#[derive(Default)]
pub struct ScanOptions {
    pub framework: Option<Runner>,
    /// These globs match the path below the scanned folder, and pick files whether or not a config runs
    /// them.
    pub patterns: Option<Globs>,
    pub expands_cases: bool,
}

#[derive(Debug)]
pub struct ScannedFile {
    pub path: String,
    pub framework: Runner,
    /// These are the indexes in [`Scanner::configs`] of the configs that run the file, the likeliest first.
    pub configs: Vec<usize>,
    /// The file has hooks at its top level, which Mocha and Jasmine run around the tests of every file.
    pub(crate) has_root_hooks: bool,
    pub suites: Vec<Suite>,
    pub tests: Vec<Test>,
    pub diagnostics: Vec<Diagnostic>,
}

pub struct Scanner<'a> {
    pub(crate) modules: Modules<'a>,
    dir: String,
    scripts: Vec<String>,
    /// The config of the deepest folder comes first.
    pub configs: Vec<RunnerConfig>,
    /// This maps a folder to the indexes of the configs that start in it, or look for tests in it.
    by_folder: HashMap<String, Vec<usize>>,
}

impl<'a> Scanner<'a> {
    pub fn new(repo: &'a Repository, store: &'a Store<'a>, cancel: &'a Cancel, dir: &str) -> Self {
        let mut modules = Modules::new(repo, store, cancel);
        let mut scripts = repo.files(dir, cancel).to_vec();
        let mut configs = discover(&modules, dir, &scripts);
        configs.sort_by_key(|config| (Reverse(config.dir.len()), !config.is_default));
        modules.aliases = configs
            .iter()
            .flat_map(|config| {
                config.aliases.iter().map(|alias| (config.dir.clone(), alias.clone()))
            })
            .collect();
        scripts.retain(|path| is_script(path) && !path.ends_with(".d.ts"));
        let mut by_folder: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, config) in configs.iter().enumerate() {
            for folder in config.test_dirs().into_iter().chain([config.dir.as_str()]) {
                by_folder.entry(folder.to_owned()).or_default().push(index);
            }
        }
        Self { modules, dir: dir.to_owned(), scripts, configs, by_folder }
    }

    /// Lists the test files in path order. A file that is not run, or not read, has a diagnostic and no
    /// tests.
    pub fn scan(&self, options: &ScanOptions) -> Result<Vec<ScannedFile>> {
        let files = self.scripts.par_iter().filter_map(|path| {
            if self.modules.cancel.is_cancelled() {
                return None;
            }
            self.read(path, options)
        });
        let files = files
            .filter(|file| options.framework.is_none_or(|wanted| wanted == file.framework))
            .collect();
        self.modules.cancel.check().map(|()| files)
    }

    pub fn diagnostics_of_configs(
        &self,
        framework: Option<Runner>,
    ) -> impl Iterator<Item = &Diagnostic> {
        let configs = self
            .configs
            .iter()
            .filter(move |config| framework.is_none_or(|wanted| wanted == config.framework));
        configs.flat_map(|config| &config.diagnostics)
    }

    /// Gives the only configs that may concern a file, so that a scan does not try every config on every
    /// file.
    fn near(&self, path: &str) -> impl Iterator<Item = usize> + Clone + use<> {
        let found = paths::ancestors(path).filter_map(|folder| self.by_folder.get(folder));
        let mut indexes: Vec<usize> = found.flatten().copied().collect();
        indexes.sort_unstable();
        indexes.dedup();
        indexes.into_iter()
    }

    /// Gives the projects that run a file, as a test or for the tests inside it.
    fn projects_in<'s>(
        &'s self,
        config: &'s RunnerConfig,
        path: &'s str,
        absolute: &'s str,
    ) -> impl Iterator<Item = &'s RunnerProject> {
        let store = self.modules.store;
        config.projects_loading(path, absolute, move || {
            store.get(path).is_ok_and(|source| source.text.contains("import.meta.vitest"))
        })
    }

    fn read(&self, path: &str, options: &ScanOptions) -> Option<ScannedFile> {
        let is_picked = options
            .patterns
            .as_ref()
            .map(|globs| globs.matches(paths::below(&self.dir, path).unwrap_or(path)));
        let absolute = self.modules.repo.absolute_text(path);
        let matching: Vec<usize> = self
            .near(path)
            .filter(|&index| {
                self.projects_in(&self.configs[index], path, &absolute).next().is_some()
            })
            .collect();
        let is_expected = !matching.is_empty() || is_named_as_test(path);
        if !is_picked.unwrap_or(is_expected) {
            return None;
        }
        let source = self.modules.store.get(path);
        let framework = self
            .likely_framework(path, source.as_deref().ok(), &matching)
            .or(options.framework)
            .unwrap_or(Runner::Jest);
        let mut file = ScannedFile {
            path: path.to_owned(),
            framework,
            configs: Vec::new(),
            has_root_hooks: false,
            suites: Vec::new(),
            tests: Vec::new(),
            diagnostics: Vec::new(),
        };
        match source.as_deref().map_err(ToString::to_string).map(|source| (source, source.script()))
        {
            Ok((source, Ok(_))) => {
                self.declare(source, &matching, options.expands_cases, &mut file)
            }
            Ok((_, Err(error))) => file.diagnostics.push(Diagnostic {
                line_start: error.line,
                ..Diagnostic::error("parse-error", path, format!("It does not parse: {error}."))
            }),
            Err(error) => file.diagnostics.push(Diagnostic::error(
                "read-error",
                path,
                format!("It cannot be read: {error}."),
            )),
        }
        file.configs = matching
            .into_iter()
            .filter(|&index| self.configs[index].framework == file.framework)
            .collect();
        if file.configs.is_empty() && !file.tests.is_empty() {
            self.mark_unclaimed(&mut file, is_picked.is_some());
        }
        self.apply_configs(&mut file, &absolute);
        let has_news = file.has_root_hooks
            || !file.tests.is_empty()
            || !file.diagnostics.is_empty() && is_expected;
        // A file without tests is still run, and so still related to a change.
        let asserts_as_it_loads = file.framework == Runner::Tap;
        let is_run = !file.configs.is_empty() && (is_named_as_test(path) || asserts_as_it_loads);
        (has_news || is_run).then_some(file)
    }

    /// Picks the runner to assume until an import names one.
    fn likely_framework(
        &self,
        path: &str,
        source: Option<&Source>,
        matching: &[usize],
    ) -> Option<Runner> {
        let bindings = source
            .and_then(|source| source.script().ok())
            .into_iter()
            .flat_map(|script| &script.bindings);
        let imports_test = bindings
            .clone()
            .any(|(_, origin)| matches!(origin, Origin::Module(_, Some(name)) if name == "test"));
        let imported = source
            .into_iter()
            .flat_map(Source::imports)
            .find_map(|import| Runner::of_module(&import.module));
        let around = self
            .near(path)
            .map(|index| &self.configs[index])
            .filter(|config| paths::contains(&config.dir, path));
        let nearby: Vec<Runner> = matching
            .iter()
            .map(|&index| &self.configs[index])
            .chain(around)
            .map(|config| config.framework)
            .collect();
        let by_manifest = || {
            let setup = TestSetup::find(self.modules.repo, paths::parent(path))?;
            Some(setup.runner()).filter(|runner| runner.has_globals())
        };
        let with_fixtures = nearby.iter().copied().find(|framework| {
            imports_test && matches!(framework, Runner::Playwright | Runner::Vitest)
        });
        let with_globals = nearby.iter().copied().find(|framework| framework.has_globals());
        let by_name = path.contains(".cy.").then_some(Runner::Cypress);
        imported
            .filter(|framework| *framework != Runner::Mocha)
            .or(with_fixtures)
            .or(by_name)
            .or(with_globals)
            .or_else(by_manifest)
            .or(imported)
    }

    fn declare(&self, source: &Source, matching: &[usize], expands: bool, file: &mut ScannedFile) {
        let mut machine = Machine::new(&self.modules, Some(file.framework));
        machine.tree.framework_major = matching
            .iter()
            .map(|&index| &self.configs[index])
            .find(|config| config.framework == file.framework)
            .and_then(|config| config.major);
        machine.load(&file.path);
        if machine.is_exhausted() {
            file.diagnostics.push(Diagnostic::error(
                "limit-exceeded",
                &file.path,
                "It declares or computes too much to follow, so later tests are missing.",
            ));
        }
        let mut tree = machine.tree;
        let declared_with = tree.framework.unwrap_or(file.framework);
        // Of two runners that a file imports, the one whose config runs it counts.
        let is_run_by = |runner| matching.iter().any(|&at| self.configs[at].framework == runner);
        let mut imported = source.imports().iter().filter_map(|it| Runner::of_module(&it.module));
        file.framework = if is_run_by(declared_with) {
            declared_with
        } else {
            imported.find(|&runner| is_run_by(runner)).unwrap_or(declared_with)
        };
        file.has_root_hooks = matches!(file.framework, Runner::Mocha | Runner::Jasmine)
            && !tree.current().hooks.is_empty();
        flatten(std::mem::take(tree.current()), source, expands, file);
        file.diagnostics.append(&mut tree.diagnostics);
        if tree.is_rejected {
            reject(file);
        }
    }

    /// Drops the tests of a file that its runner's configs surely leave out, and reports it.
    fn mark_unclaimed(&self, file: &mut ScannedFile, is_picked: bool) {
        let mut around = self.near(&file.path).map(|index| &self.configs[index]).filter(|config| {
            config.framework == file.framework && paths::contains(&config.dir, &file.path)
        });
        if around.clone().any(|config| !config.is_certain) {
            return;
        }
        let Some(nearest) = around.next() else { return };
        if !is_picked {
            (file.tests, file.suites, file.diagnostics) = Default::default();
        }
        file.diagnostics.push(Diagnostic::warning(
            "file-not-run",
            &file.path,
            format!("It has tests, and {} does not run it.", nearest.path),
        ));
    }

    fn apply_configs(&self, file: &mut ScannedFile, absolute: &str) {
        let configs: Vec<&RunnerConfig> =
            file.configs.iter().map(|&index| &self.configs[index]).collect();
        let path = file.path.clone();
        let projects: Vec<_> =
            configs.iter().flat_map(|config| self.projects_in(config, &path, absolute)).collect();
        let mut names = HashSet::new();
        let mut refusals = Vec::new();
        for test in &mut file.tests {
            for name in projects
                .iter()
                .filter(|project| project.keeps(test))
                .filter_map(|project| project.name.clone())
                .collect::<Vec<_>>()
            {
                if !test.projects.contains(&name) {
                    test.projects.push(name);
                }
            }
            if test.is_only && configs.iter().any(|config| config.forbids_only) {
                refusals.push(test.diagnostic(
                    Level::Error,
                    "forbidden-only",
                    "The config forbids `only`, so the run fails.",
                ));
            }
            let is_sure = !test.has_dynamic_title
                && !test.is_in_condition
                && file.framework == Runner::Playwright;
            if is_sure
                && (!names.insert(test.full_name.clone())
                    || test.case_count.is_some_and(|count| count > 1))
            {
                refusals.push(test.diagnostic(
                    Level::Error,
                    "duplicate-title",
                    "Playwright refuses a file with two tests of one name.",
                ));
            }
        }
        if refusals.iter().any(|refusal| refusal.code == "duplicate-title") {
            reject(file);
        }
        file.diagnostics.extend(refusals);
        file.diagnostics.sort();
        file.diagnostics.dedup();
    }
}

fn reject(file: &mut ScannedFile) {
    for test in &mut file.tests {
        test.set_state(State::NotLoaded);
        (test.state_source, test.state_line, test.is_conditional, test.condition, test.reason) =
            (Some("file"), None, false, None, None);
    }
}
