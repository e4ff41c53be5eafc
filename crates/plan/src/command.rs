//! The command that runs one test file, once.

use acm_base::paths;
use acm_base::prose::shell_word;
use acm_inventory::RunnerConfig;
use acm_runners::{Command, Runner, Selection, TestSetup};
use acm_source::is_script;

use crate::naming::fill;
use crate::{Choice, Planner};

impl Planner<'_> {
    pub(crate) fn command(&self, choice: &Choice, output: &str) -> Option<Command> {
        let (layer, package) = (choice.layer, &choice.subject.package);
        let playwright = self.repo.config_of_specs(package, layer);
        if let Some(text) = &layer.run_command {
            let nearest =
                || paths::ancestors(paths::parent(output)).find(|dir| self.repo.has_manifest(dir));
            let dir = playwright.map(paths::parent).or_else(nearest).unwrap_or("");
            let text = fill(text, choice, shell_word)
                .replace("{file}", &shell_word(&paths::relative(dir, output)));
            return Some(Command { text, dir: dir.to_owned() });
        }
        if layer.needs_browser() {
            return Some(self.spec_command(&choice.subject.path, playwright?, output));
        }
        if !is_script(output) {
            return None;
        }
        let usual = TestSetup::find(self.repo, paths::parent(output));
        let files = &[output];
        let is_one_backstage_run =
            |it: &&TestSetup| it.is_backstage() && it.invocations().len() == 1;
        if let Some(setup) = usual.as_ref().filter(is_one_backstage_run) {
            return Some(setup.run_files(self.repo, &Selection { files, ..Selection::default() }));
        }
        let look_alikes = |is_vitest: bool, dir: &str| {
            if is_vitest { self.look_alikes(dir, output) } else { Vec::new() }
        };
        // The file's config says which run is its own, and that may not be the `test` script's.
        let configs = self.inventory.configs(&self.repo.package_of(output).dir);
        if let Some(config) = self.config_running(&configs, usual.as_ref(), output) {
            let alike = look_alikes(config.framework == Runner::Vitest, config.start_dir());
            return Some(config.run_files(self.repo, usual.as_ref(), files, &alike));
        }
        let Some(setup) = usual else { return Command::under_angular(self.repo, output) };
        let look_alikes = &look_alikes(setup.starts(Runner::Vitest, None), &setup.dir);
        Some(setup.run_files(self.repo, &Selection { files, look_alikes, ..Selection::default() }))
    }

    /// The config that runs `output`: the one that the usual script starts, or else the nearest. A config that
    /// needs a browser comes last.
    fn config_running<'c>(
        &self,
        configs: &'c [RunnerConfig],
        usual: Option<&TestSetup>,
        output: &str,
    ) -> Option<&'c RunnerConfig> {
        let absolute = self.repo.absolute_text(output);
        let stated = usual.filter(|it| self.repo.stated_test_command(&it.dir).is_some());
        let may_serve = |config: &&RunnerConfig| match (stated, config.framework) {
            (Some(stated), framework) => stated.starts(framework, None),
            (None, Runner::Cypress) => usual.is_none(),
            (None, framework) => !framework.drives_a_browser(),
        };
        let runs_it =
            |config: &&RunnerConfig| !config.projects_running(output, &absolute).is_empty();
        configs.iter().filter(may_serve).filter(runs_it).max_by_key(|config| {
            let is_usual = usual.is_some_and(|it| config.is_started_by(self.repo, it, output));
            (is_usual, !config.framework.drives_a_browser(), config.dir.len())
        })
    }

    fn spec_command(&self, source: &str, config_path: &str, output: &str) -> Command {
        let dir = paths::parent(config_path);
        let configs = self.inventory.configs(dir);
        let config = configs.iter().find(|config| config.path == config_path);
        let absolute = self.repo.absolute_text(output);
        let projects = config.map(|config| config.projects_running(output, &absolute));
        let is_found_unnamed = paths::stem(config_path) == "playwright.config";
        let selection = Selection {
            files: &[output],
            runner: None,
            config: if is_found_unnamed { None } else { Some(config_path) },
            project: match projects.as_deref() {
                Some([first, _, ..]) => first.as_deref(),
                _ => None,
            },
            look_alikes: &self.look_alikes(dir, output),
        };
        match self.start_for(source, config_path, output).filter(|it| !it.variables.is_empty()) {
            Some(start) => start.setup.run_files(self.repo, &selection),
            None => Runner::Playwright.run_files(self.repo, dir, &selection),
        }
    }

    /// Vitest and Playwright run every test whose path contains the one given.
    fn look_alikes(&self, dir: &str, output: &str) -> Vec<String> {
        let lowered = |path: &str| paths::relative(dir, path).to_lowercase();
        let tests = self.inventory.paths_under(dir);
        let (all, wanted) = (
            self.lowered_paths.get(dir, || tests.iter().map(|it| lowered(it)).collect()),
            lowered(output),
        );
        let alike = tests
            .iter()
            .zip(all.iter())
            .filter(|(test, it)| *test != output && it.contains(&wanted));
        alike.map(|(test, _)| test.clone()).collect()
    }
}
