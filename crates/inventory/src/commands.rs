//! The commands that run a set of test files.

use std::collections::BTreeSet;

use acm_base::paths;
use acm_forest::Repository;
use acm_runners::{Command, Runner, Selection, TestSetup};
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
                other.configs.first() == config
                    && other.framework == file.framework
                    && cypress_kind(other) == cypress_kind(file)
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
        let repo = self.modules.repo;
        if let Some(config) = config {
            return config.run_files(repo, TestSetup::find(repo, dir).as_ref(), files, &[]);
        }
        let selection = Selection { files, runner: Some(framework), ..Selection::default() };
        match TestSetup::find(repo, dir) {
            Some(setup) if setup.starts(framework, None) => setup.run_files(repo, &selection),
            _ => framework.run_files(repo, dir, &selection),
        }
    }
}

/// One run of Cypress has either end-to-end specs or component specs.
fn cypress_kind(file: &ScannedFile) -> Option<&String> {
    if file.framework == Runner::Cypress { file.tests.first()?.projects.first() } else { None }
}

impl RunnerConfig {
    /// Whether `setup` starts its runner so that `file` runs.
    pub fn is_started_by(&self, repo: &Repository, setup: &TestSetup, file: &str) -> bool {
        setup.meets(&self.target(repo, &[file]))
    }

    /// Through the `usual` script where that reaches this config, else through another, else directly.
    pub fn run_files(
        &self,
        repo: &Repository,
        usual: Option<&TestSetup>,
        files: &[&str],
        look_alikes: &[String],
    ) -> Command {
        let (target, framework) = (self.target(repo, files), self.framework);
        // WebdriverIO finds no config unasked.
        let is_named = !target.is_default || framework == Runner::Webdriverio;
        let is_component = framework == Runner::Cypress
            && target.projects.iter().flatten().all(|name| name == "component");
        let selection = Selection {
            files,
            runner: Some(framework),
            config: is_named.then_some(target.config),
            project: is_component.then_some("component"),
            look_alikes,
        };
        match TestSetup::meeting(repo, usual, &target) {
            Some(setup) => setup.run_files(repo, &selection),
            None => framework.run_files(repo, target.dir, &selection),
        }
    }
}
