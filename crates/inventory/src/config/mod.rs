//! Runner configs, as far as they say which files are tests and what those load. They are evaluated
//! statically and never executed.

mod discover;
mod jest;
mod others;
mod playwright;
mod reader;
mod vitest;

use std::sync::Arc;

use acm_base::{Globs, paths};
use acm_runners::Runner;

pub(crate) use self::discover::{configs_over, discover};
use crate::modules::Alias;
use crate::{Diagnostic, Pattern, Test};

#[derive(Clone, Debug)]
pub(crate) enum Matcher {
    /// Against the path below a folder.
    Glob(String, Arc<Globs>),
    /// Against the absolute path.
    Regex(Pattern),
}

/// One set of test files.
#[derive(Clone, Debug, Default)]
pub(crate) struct Project {
    pub name: Option<String>,
    /// A file must lie under one of these folders.
    pub roots: Vec<String>,
    pub include: Vec<Matcher>,
    pub exclude: Vec<Matcher>,
    pub grep: Vec<Pattern>,
    pub grep_invert: Vec<Pattern>,
}

/// What a Playwright config says of the app under test. `$NAME` stands for an environment variable.
#[derive(Debug, Default)]
pub struct App {
    /// The first that is set counts.
    pub base_urls: Vec<String>,
    /// Each command, and the address that it serves.
    pub servers: Vec<(String, Option<String>)>,
}

#[derive(Debug)]
pub struct RunnerConfig {
    /// A config file, or the `package.json` whose scripts imply one.
    pub path: String,
    pub framework: Runner,
    /// The runner starts here.
    pub dir: String,
    /// As installed.
    pub version: Option<String>,
    pub app: App,
    pub(crate) major: Option<u32>,
    pub(crate) projects: Vec<Project>,
    /// The absolute paths of what is loaded before any test.
    pub(crate) setup: Vec<String>,
    pub(crate) aliases: Vec<Alias>,
    /// The runner finds it without `--config`.
    pub(crate) is_default: bool,
    /// Every value that selects files is known.
    pub(crate) is_certain: bool,
    pub(crate) forbids_only: bool,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Project {
    fn runs(&self, path: &str, absolute: &str) -> bool {
        let matches = |matcher: &Matcher| match matcher {
            Matcher::Glob(base, globs) => {
                paths::below(base, path).is_some_and(|inner| globs.matches(inner))
            }
            Matcher::Regex(pattern) => pattern.is_match(absolute),
        };
        self.roots.iter().any(|root| paths::contains(root, path))
            && self.include.iter().any(matches)
            && !self.exclude.iter().any(matches)
    }

    /// Playwright's `grep` sees the project, the file, the titles and the tags.
    pub fn keeps(&self, test: &Test) -> bool {
        let text = || {
            format!(
                "{} {} {} {}",
                self.name.as_deref().unwrap_or(""),
                test.file_name,
                test.full_name.replace(" > ", " "),
                test.tags.join(" ")
            )
        };
        let any = |patterns: &[Pattern]| {
            patterns.iter().any(|pattern| pattern.is_match(text().trim_end()))
        };
        (self.grep.is_empty() || any(&self.grep)) && !any(&self.grep_invert)
    }
}

impl RunnerConfig {
    pub(crate) fn projects_of<'a>(
        &'a self,
        path: &'a str,
        absolute: &'a str,
    ) -> impl Iterator<Item = &'a Project> {
        self.projects.iter().filter(move |project| project.runs(path, absolute))
    }

    /// Its path, where the runner must be told of it.
    pub fn named_path(&self) -> Option<&str> {
        (!self.is_default).then_some(&self.path)
    }

    /// The name, if any, of each project that runs a file.
    pub fn projects_running(&self, path: &str, absolute: &str) -> Vec<Option<String>> {
        self.projects_of(path, absolute).map(|project| project.name.clone()).collect()
    }

    /// The folders that its tests lie in.
    pub fn test_dirs(&self) -> Vec<&str> {
        let mut dirs: Vec<&str> =
            self.projects.iter().flat_map(|project| &project.roots).map(String::as_str).collect();
        dirs.dedup();
        dirs
    }

    /// What a title must match to be run in the first project that runs a file.
    pub fn title_filter(&self, path: &str, absolute: &str) -> Option<String> {
        Some(self.projects_of(path, absolute).next()?.grep.first()?.0.as_str().to_owned())
    }

    pub fn project_names(&self) -> Vec<String> {
        self.projects.iter().filter_map(|project| project.name.clone()).collect()
    }
}
