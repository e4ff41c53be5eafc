//! Reads runner configs, as far as they say which files are tests and what those load. A config is
//! evaluated statically and never executed.

mod discover;
mod folder;
mod glob;
mod jest;
mod jest_fronts;
mod members;
mod others;
mod playwright;
mod reader;
mod version;
mod vitest;

pub(crate) use self::playwright::app_under;

use std::collections::HashSet;
use std::sync::Arc;

use acm_base::{Globs, paths};
use acm_forest::Repository;
use acm_runners::{Runner, Target};

pub(crate) use self::discover::{configs_over, discover};
use crate::modules::Alias;
use crate::{Diagnostic, Pattern, Test};

#[derive(Clone, Debug)]
pub(crate) enum Matcher {
    /// The glob is matched against the path below the folder.
    Glob(String, Arc<Globs>),
    /// This is like `Glob`, for a glob that needs a regular expression.
    Extglob(String, Arc<Pattern>),
    /// The pattern is matched against the absolute path.
    Regex(Pattern),
    /// The last matcher that matches says whether the path is kept.
    LastOf(Vec<(Matcher, bool)>),
}

/// One set of test files that a config selects.
#[derive(Clone, Debug, Default)]
pub(crate) struct RunnerProject {
    pub name: Option<String>,
    /// A file must lie under one of these folders.
    pub roots: Vec<String>,
    pub include: Vec<Matcher>,
    pub exclude: Vec<Matcher>,
    /// If this is set, Jest sees only the files that have one of these endings.
    pub endings: Option<Vec<String>>,
    /// Vitest also runs these source files, if they mention `import.meta.vitest`.
    pub sources: Option<Box<RunnerProject>>,
    pub grep: Vec<Pattern>,
    pub grep_invert: Vec<Pattern>,
}

/// What a Playwright config says of the app under test. `$NAME` stands for an environment variable.
#[derive(Debug, Default)]
pub struct App {
    /// The first address that is set at run time is the one that counts.
    pub base_urls: Vec<String>,
    /// Each entry is a command and the address that it serves.
    pub servers: Vec<(String, Option<String>)>,
}

/// The config that a runner is started with, where that lists another among its projects.
#[derive(Clone, Debug)]
struct Root {
    path: String,
    dir: String,
    is_default: bool,
}

#[derive(Debug)]
pub struct RunnerConfig {
    /// This is a config file, or the `package.json` whose scripts imply one.
    pub path: String,
    pub framework: Runner,
    /// The config governs this folder. The runner starts here, unless the config has a `root`.
    pub dir: String,
    root: Option<Root>,
    /// A script in the config's folder starts its runner.
    is_started: bool,
    /// The config lists `projects`, and none of them was found.
    is_lost: bool,
    /// This is the version of the installed runner.
    pub version: Option<String>,
    pub app: App,
    pub(crate) major: Option<u32>,
    pub(crate) projects: Vec<RunnerProject>,
    /// The runner loads these absolute paths before any test.
    pub(crate) setup: Vec<String>,
    pub(crate) aliases: Vec<Alias>,
    /// The runner finds the config without `--config`.
    pub(crate) is_default: bool,
    /// Every value that selects files is known.
    pub(crate) is_certain: bool,
    pub(crate) forbids_only: bool,
    pub(crate) diagnostics: Vec<Diagnostic>,
}

impl Matcher {
    fn matches(&self, path: &str, absolute: &str) -> bool {
        match self {
            Self::Glob(base, globs) => paths::below(base, path).is_some_and(|it| globs.matches(it)),
            Self::Extglob(base, pattern) => {
                paths::below(base, path).is_some_and(|it| pattern.is_match(it))
            }
            Self::Regex(pattern) => pattern.is_match(absolute),
            Self::LastOf(rules) => {
                let last = rules.iter().rfind(|(matcher, _)| matcher.matches(path, absolute));
                last.is_some_and(|&(_, is_kept)| is_kept)
            }
        }
    }
}

impl RunnerProject {
    fn runs(&self, path: &str, absolute: &str) -> bool {
        let matches = |matcher: &Matcher| matcher.matches(path, absolute);
        let has_ending = |endings: &Vec<String>| endings.iter().any(|it| path.ends_with(it));
        self.roots.iter().any(|root| paths::contains(root, path))
            && self.include.iter().any(matches)
            && !self.exclude.iter().any(matches)
            && self.endings.as_ref().is_none_or(has_ending)
    }

    /// Playwright's `grep` sees the project, the file, the titles and the tags.
    pub fn keeps(&self, test: &Test) -> bool {
        let text = || {
            let titles = [&test.suite_path[..], std::slice::from_ref(&test.title)].concat();
            format!(
                "{} {} {} {}",
                self.name.as_deref().unwrap_or(""),
                test.file_name,
                titles.join(" "),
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
    ) -> impl Iterator<Item = &'a RunnerProject> {
        self.projects.iter().filter(move |project| project.runs(path, absolute))
    }

    /// Gives the projects of `projects_of`, and those that run the tests inside a source file.
    /// `has_inner_tests` is asked last, because it reads the file.
    pub(crate) fn projects_loading<'a>(
        &'a self,
        path: &'a str,
        absolute: &'a str,
        has_inner_tests: impl Fn() -> bool + 'a,
    ) -> impl Iterator<Item = &'a RunnerProject> {
        self.projects.iter().filter(move |project| {
            project.runs(path, absolute)
                || project.sources.as_ref().is_some_and(|it| it.runs(path, absolute))
                    && has_inner_tests()
        })
    }

    /// Gives the folder in which the runner starts.
    pub fn start_dir(&self) -> &str {
        self.root.as_ref().map_or(&self.dir, |root| &root.dir)
    }

    /// Says how the runner has to start for these files to run.
    pub(crate) fn target(&self, repo: &Repository, files: &[&str]) -> Target<'_> {
        let (config, is_default) = match &self.root {
            Some(root) => (&root.path, root.is_default),
            None => (&self.path, self.is_default),
        };
        let names = |path: &&str| {
            let absolute = repo.absolute_text(path);
            let projects = self.projects_loading(path, &absolute, || true);
            projects.filter_map(|project| project.name.clone()).collect()
        };
        let projects = files.iter().map(names).collect();
        Target { runner: self.framework, dir: self.start_dir(), config, is_default, projects }
    }

    /// Gives the name, if any, of each project that runs a file.
    pub fn projects_running(&self, path: &str, absolute: &str) -> Vec<Option<String>> {
        self.projects_of(path, absolute).map(|project| project.name.clone()).collect()
    }

    /// Gives the folders that the config's tests lie in.
    pub fn test_dirs(&self) -> Vec<&str> {
        let mut dirs: Vec<&str> =
            self.projects.iter().flat_map(|project| &project.roots).map(String::as_str).collect();
        dirs.dedup();
        dirs
    }

    /// Gives the pattern that a title must match in the first project that runs a file.
    pub fn title_filter(&self, path: &str, absolute: &str) -> Option<String> {
        Some(self.projects_of(path, absolute).next()?.grep.first()?.0.as_str().to_owned())
    }

    pub fn project_names(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        let names = self.projects.iter().filter_map(|project| project.name.as_ref());
        names.filter(|name| seen.insert(*name)).cloned().collect()
    }
}
