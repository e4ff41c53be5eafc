//! The tools of the test inventory, and the scan that they share.

pub(super) mod diff_inventories;
mod filters;
pub(super) mod find_tests;
pub(super) mod get_tests;
pub(super) mod save_inventory;
pub(super) mod scan_diagnostics;
pub(super) mod test_summary;

use std::collections::BTreeSet;
use std::path::Path;

use acm_base::{Error, ErrorCode, Globs, Result, paths, prose};
use acm_inventory::{Diagnostic, Level, RunnerConfig, ScanOptions, ScannedFile, Scanner, Test};
use acm_runners::Runner;
use acm_survey::{Project, root_of};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::call::{Call, no_project};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ScanArguments {
    /// Project folder.
    cwd: Option<String>,
    /// Folder to scan, from cwd.
    directory: Option<String>,
    /// Only this runner.
    framework: Option<Runner>,
    /// Test file globs, from directory.
    patterns: Option<Vec<String>>,
    /// One record per table row or loop pass.
    expand_cases: Option<bool>,
}

/// The keys that every answer from a scan has.
#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Scanned {
    /// Null unless one runner has all the tests.
    framework: Option<Runner>,
    /// As installed.
    framework_version: Option<String>,
    frameworks: Vec<Runner>,
    /// Problems that may leave tests out; scan_diagnostics lists them.
    scan_errors: usize,
    /// What to do next.
    hint: Option<String>,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ConfigRow {
    relative_file_path: String,
    framework: Runner,
    projects: Vec<String>,
}

pub(crate) struct Scan<'a> {
    project: &'a Project,
    scanner: Scanner<'a>,
    files: Vec<ScannedFile>,
    /// Errors come before warnings.
    diagnostics: Vec<Diagnostic>,
    dir: String,
    expands_cases: bool,
}

fn patterns(given: &[String]) -> Result<Option<Globs>> {
    if given.is_empty() {
        return Ok(None);
    }
    if let Some(outside) = given.iter().find(|glob| {
        glob.split(['/', '\\', '{', '}', ',', '(', ')', '|', '!']).any(|part| part == "..")
            || Path::new(glob).is_absolute()
    }) {
        let hint = "Give patterns relative to `directory`, without `..`.";
        return Err(Error::new(
            ErrorCode::InvalidPath,
            format!("The pattern {outside} reaches outside the scanned folder."),
            hint,
        ));
    }
    let mut all = given.to_vec();
    // Patterns that only exclude start from every file.
    if given.iter().all(|glob| glob.starts_with('!')) {
        all.push("**/*.{test,spec,cy}.*".to_owned());
    }
    let globs = Globs::new(all).map_err(|cause| {
        Error::invalid_input(format!("`patterns`: {cause}."), "Mend the pattern.")
    })?;
    Ok(Some(globs))
}

impl ScanArguments {
    fn with_scan<T>(&self, call: &Call, answer: impl FnOnce(&Scan) -> Result<T>) -> Result<T> {
        let project = Project::open(call, self.cwd.as_deref(), None)?;
        let cwd = project.repo.absolute(&project.cwd);
        if root_of(&cwd).is_none()
            && self.cwd.is_none()
            && call.settings.root.is_none()
            && self.directory.is_none()
        {
            return Err(no_project("cwd", &cwd));
        }
        let dir = self.directory.as_ref().map_or(Ok(project.cwd.clone()), |given| {
            project.path_argument(call, "directory", given)
        })?;
        if !project.repo.absolute(&dir).is_dir() {
            return Err(Error::new(
                ErrorCode::InvalidPath,
                format!("`directory` is not a folder that exists: {dir}"),
                "Pass a folder relative to `cwd`.",
            ));
        }
        let default_framework =
            call.settings.framework.as_deref().map(framework_named).transpose()?;
        let options = ScanOptions {
            framework: self.framework.or(default_framework),
            patterns: patterns(
                self.patterns
                    .as_ref()
                    .filter(|given| !given.is_empty())
                    .unwrap_or(&call.settings.patterns),
            )?,
            expands_cases: self.expand_cases.unwrap_or(false),
        };
        let scanner = Scanner::new(&project.repo, &project.store, call.cancel, &dir);
        let files = scanner.scan(&options)?;
        let mut diagnostics: Vec<Diagnostic> = files
            .iter()
            .flat_map(|file| &file.diagnostics)
            .chain(scanner.diagnostics_of_configs(options.framework))
            .cloned()
            .collect();
        if files.is_empty() {
            let message = format!("No test file was found in {}.", paths::display(&dir));
            diagnostics.push(Diagnostic {
                level: Level::Warning,
                relative_file_path: None,
                line_start: None,
                code: "no-files-matched",
                message,
                test_id: None,
            });
        }
        diagnostics.sort();
        answer(&Scan {
            project: &project,
            scanner,
            files,
            diagnostics,
            dir,
            expands_cases: options.expands_cases,
        })
    }
}

fn framework_named(name: &str) -> Result<Runner> {
    serde_json::from_value(name.into()).map_err(|error| {
        Error::invalid_input(format!("--framework: {error}."), "Mend the server's arguments.")
    })
}

impl Scan<'_> {
    fn tests(&self) -> impl Iterator<Item = &Test> {
        self.files.iter().flat_map(|file| &file.tests)
    }

    /// The configs that run any of the files, in the order of their paths.
    fn configs(&self) -> Vec<&RunnerConfig> {
        let used: BTreeSet<usize> =
            self.files.iter().flat_map(|file| file.configs.iter().copied()).collect();
        let mut configs: Vec<&RunnerConfig> =
            used.into_iter().map(|index| &self.scanner.configs[index]).collect();
        configs.sort_by_key(|config| &config.path);
        configs
    }

    fn config_rows(&self) -> Vec<ConfigRow> {
        let row = |config: &RunnerConfig| ConfigRow {
            relative_file_path: config.path.clone(),
            framework: config.framework,
            projects: config.project_names(),
        };
        self.configs().into_iter().map(row).collect()
    }

    fn scanned(&self, advice: Option<String>) -> Scanned {
        let frameworks =
            Vec::from_iter(self.tests().map(|test| test.framework).collect::<BTreeSet<_>>());
        let framework = if let [only] = frameworks[..] { Some(only) } else { None };
        let scan_errors =
            self.diagnostics.iter().filter(|diagnostic| diagnostic.level == Level::Error).count();
        let hints = [
            (scan_errors > 0).then(|| {
                format!(
                    "The scan has {}, so tests may be missing: call scan_diagnostics.",
                    prose::count(scan_errors, "error")
                )
            }),
            frameworks.is_empty().then(|| {
                format!(
                    "No test was found in {}. Check `directory`, `framework` and `patterns`.",
                    paths::display(&self.dir)
                )
            }),
            advice,
        ];
        Scanned {
            framework_version: self
                .configs()
                .iter()
                .filter(|config| Some(config.framework) == framework)
                .find_map(|config| config.version.clone()),
            framework,
            frameworks,
            scan_errors,
            hint: Some(hints.into_iter().flatten().collect::<Vec<_>>().join(" "))
                .filter(|hint| !hint.is_empty()),
        }
    }
}
