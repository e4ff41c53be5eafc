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
            return Some(self.spec_command(playwright?, output));
        }
        let setup =
            TestSetup::find(self.repo, paths::parent(output)).filter(|_| is_script(output))?;
        // The file's config says which run is its own, where the script has several.
        let configs = (setup.invocations().len() > 1).then(|| self.inventory.configs(&setup.dir));
        let absolute = self.repo.absolute_text(output);
        let own = configs.iter().flat_map(|configs| configs.iter()).find(|config| {
            setup.starts(config.framework, config.named_path())
                && !config.projects_running(output, &absolute).is_empty()
        });
        let matches_by_part = setup.starts(Runner::Vitest, None);
        let selection = Selection {
            files: &[output],
            runner: own.map(|config| config.framework),
            config: own.and_then(RunnerConfig::named_path),
            project: None,
            look_alikes: &if matches_by_part {
                self.look_alikes(&setup.dir, output)
            } else {
                Vec::new()
            },
        };
        Some(setup.run_files(self.repo, &selection))
    }

    fn spec_command(&self, config_path: &str, output: &str) -> Command {
        let dir = paths::parent(config_path);
        let configs = self.inventory.configs(dir);
        let config = configs.iter().find(|config| config.path == config_path);
        let absolute = self.repo.absolute_text(output);
        let projects = config.map(|config| config.projects_running(output, &absolute));
        let selection = Selection {
            files: &[output],
            runner: None,
            config: Some(config_path).filter(|path| paths::stem(path) != "playwright.config"),
            project: match projects.as_deref() {
                Some([first, _, ..]) => first.as_deref(),
                _ => None,
            },
            look_alikes: &self.look_alikes(dir, output),
        };
        Runner::Playwright.run_files(self.repo, dir, &selection)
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
