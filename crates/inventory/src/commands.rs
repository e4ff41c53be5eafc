//! The commands that run a set of test files.

use std::collections::BTreeSet;

use acm_base::paths;
use acm_base::prose::shell_word;
use acm_forest::Repository;
use acm_runners::{Command, Runner, TestSetup};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{RunnerConfig, ScannedFile, Scanner};

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RunCommand {
    /// Runs these files once, and exits.
    pub command: String,
    /// Where to run it.
    pub cwd: String,
    pub config: Option<String>,
    pub projects: Vec<String>,
    pub files: Vec<String>,
    /// Why it may run other tests, or none.
    pub caveat: Option<&'static str>,
}

/// `config` is given where Playwright would not find it by itself. With `exact_in`, the files are named so
/// that no other path can contain theirs.
pub fn playwright_command(
    dir: &str,
    config: Option<&str>,
    files: &[&str],
    exact_in: Option<&Repository>,
) -> Command {
    let patterns = files.iter().map(|file| match exact_in {
        Some(repo) => exact_spec_pattern(&repo.absolute_text(file)),
        None => escaped(&paths::relative(dir, file)),
    });
    let words: Vec<String> = config
        .map(|config| format!("--config {}", shell_word(&paths::relative(dir, config))))
        .into_iter()
        .chain(patterns.map(|pattern| shell_word(&pattern)))
        .collect();
    Command { text: format!("npx playwright test {}", words.join(" ")), dir: dir.to_owned() }
}

/// Playwright reads each argument as a regular expression.
fn escaped(path: &str) -> String {
    let escape = |c: char| "\\^$*+?()[]{}|".contains(c).then_some('\\').into_iter().chain([c]);
    path.chars().flat_map(escape).collect()
}

/// A regular expression that matches `text` alone.
pub fn literal_pattern(text: &str) -> String {
    escaped(text).replace('.', "\\.")
}

/// The argument that makes Playwright run this one file.
pub fn exact_spec_pattern(absolute: &str) -> String {
    format!("^{}$", literal_pattern(absolute))
}

impl Scanner<'_> {
    /// One for each config, in the order of the files.
    pub fn commands(&self, files: &[&ScannedFile]) -> Vec<RunCommand> {
        let mut groups: Vec<(String, Vec<&ScannedFile>)> = Vec::new();
        for &file in files {
            let config = file.configs.first();
            let dir = config.map_or_else(
                || self.modules.repo.package_of(&file.path).dir,
                |&index| self.configs[index].dir.clone(),
            );
            let is_alike = |other: &ScannedFile| {
                other.configs.first() == config && other.framework == file.framework
            };
            match groups.iter_mut().find(|(known, members)| *known == dir && is_alike(members[0])) {
                Some((_, members)) => members.push(file),
                None => groups.push((dir, vec![file])),
            }
        }
        groups.iter().map(|(dir, members)| self.run_command(dir, members)).collect()
    }

    /// For files that share their config and runner.
    fn run_command(&self, dir: &str, files: &[&ScannedFile]) -> RunCommand {
        let (config, framework) =
            (files[0].configs.first().map(|&index| &self.configs[index]), files[0].framework);
        let paths: Vec<&str> = files.iter().map(|file| file.path.as_str()).collect();
        let projects: BTreeSet<&String> =
            files.iter().flat_map(|file| &file.tests).flat_map(|test| &test.projects).collect();
        let Command { text, dir } = self.command(framework, config, dir, &paths);
        RunCommand {
            command: text,
            cwd: paths::display(&dir).to_owned(),
            config: config.map(|config| config.path.clone()),
            projects: projects.into_iter().cloned().collect(),
            files: paths.iter().map(|&path| path.to_owned()).collect(),
            caveat: match (config, framework) {
                (None, _) => Some("No config was found that surely runs these files."),
                (Some(config), Runner::Mocha) if !config.path.ends_with("package.json") => {
                    Some("Mocha also runs any `spec` files of its config.")
                }
                _ => None,
            },
        }
    }

    fn command(
        &self,
        framework: Runner,
        config: Option<&RunnerConfig>,
        dir: &str,
        files: &[&str],
    ) -> Command {
        let named = config.filter(|config| !config.is_default).map(|config| config.path.as_str());
        if framework == Runner::Playwright {
            return playwright_command(dir, named, files, None);
        }
        let setup = TestSetup::find(self.modules.repo, dir).filter(|setup| {
            setup.runner == framework && framework != Runner::Jasmine && named.is_none()
        });
        // A script above a config's folder may never reach that config.
        if let Some(command) = setup
            .map(|setup| setup.run_files(files))
            .filter(|command| config.is_none() || command.dir == dir)
        {
            return command;
        }
        let word = |path: &str| shell_word(&paths::relative(dir, path));
        let each = |before: &str| {
            files.iter().map(|file| format!("{before}{}", word(file))).collect::<Vec<_>>().join(" ")
        };
        let option = named.map(|config| format!(" --config={}", word(config))).unwrap_or_default();
        let text = match framework {
            Runner::Jest => format!("npx jest{option} --runTestsByPath {}", each("")),
            Runner::Vitest => format!("npx vitest run{option} {}", each("")),
            Runner::Node => format!("node --test {}", each("")),
            Runner::Bun => format!("bun test {}", each("./")),
            Runner::Webdriverio => format!(
                "npx wdio run {} {}",
                config.map_or("wdio.conf.js".to_owned(), |config| word(&config.path)),
                each("--spec ")
            ),
            Runner::Cypress => {
                let specs: Vec<String> =
                    files.iter().map(|file| paths::relative(dir, file)).collect();
                let is_component = config.is_some_and(|config| {
                    config
                        .projects_of(files[0], "")
                        .all(|project| project.name.as_deref() == Some("component"))
                });
                format!(
                    "npx cypress run{} --spec {}",
                    if is_component { " --component" } else { "" },
                    shell_word(&specs.join(","))
                )
            }
            _ => format!("npx {framework}{option} {}", each("")),
        };
        Command { text, dir: dir.to_owned() }
    }
}
