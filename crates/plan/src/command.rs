//! The command that runs one test file, once.

use acm_base::paths;
use acm_base::prose::shell_word;
use acm_inventory::playwright_command;
use acm_runners::{Command, Runner, TestSetup};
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
        let mut command = setup.run_files(&[output]);
        if setup.runner == Runner::Vitest {
            for other in self.look_alikes(&command.dir, output) {
                command.text += &format!(" --exclude {}", shell_word(&other));
            }
        }
        Some(command)
    }

    fn spec_command(&self, config_path: &str, output: &str) -> Command {
        let dir = paths::parent(config_path);
        let named = Some(config_path).filter(|path| paths::stem(path) != "playwright.config");
        let is_ambiguous = !self.look_alikes(dir, output).is_empty();
        let absolute = self.repo.absolute_text(output);
        let mut command =
            playwright_command(dir, named, &[output], is_ambiguous.then_some(self.repo));
        let configs = self.inventory.configs(dir);
        let config = configs.iter().find(|config| config.path == config_path);
        if let Some([Some(first), _, ..]) =
            config.map(|config| config.projects_running(output, &absolute)).as_deref()
        {
            command.text += &format!(" {}", shell_word(&format!("--project={first}")));
        }
        command
    }

    /// Vitest and Playwright run every test whose path contains the one given.
    fn look_alikes(&self, dir: &str, output: &str) -> Vec<String> {
        let wanted = paths::relative(dir, output).to_lowercase();
        let tests = self.inventory.paths_under(dir);
        let others =
            tests.iter().filter(|test| *test != output).map(|test| paths::relative(dir, test));
        others.filter(|other| other.to_lowercase().contains(&wanted)).collect()
    }
}
