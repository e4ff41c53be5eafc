//! The Playwright toolset, and the project that its tools share.

pub(super) mod check_config;
pub(super) mod check_prerequisites;
pub(super) mod failure_details;
pub(super) mod generate_report;
mod history;
pub(super) mod run_test;
pub(super) mod scaffold;
pub(super) mod score_quality;
pub(super) mod set_project_root;

use std::path::PathBuf;
use std::sync::Arc;

use acm_base::prose::code;
use acm_base::{Error, ErrorCode, Result, paths};
use acm_forest::{Installed, add_command, declares_members};
use acm_inventory::Inventory;
use acm_playwright::config::Config;
use acm_source::Source;
use acm_survey::{Project, root_of};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::call::{Call, no_project};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Place {
    /// A folder of the Playwright project.
    cwd: Option<String>,
    /// Relative to cwd. Default: the nearest.
    config_path: Option<String>,
}

struct PlaywrightSetup {
    project: Project,
    config: Option<Arc<Source>>,
    /// Where Playwright starts: the config's folder, else the package's.
    dir: String,
}

impl PlaywrightSetup {
    fn open(call: &Call, place: &Place) -> Result<Self> {
        let project = Self::project(call, place.cwd.as_deref())?;
        let near = project.cwd.clone();
        Self::around(call, project, place, &near)
    }

    fn project(call: &Call, cwd: Option<&str>) -> Result<Project> {
        Self::if_a_project("cwd", Project::open(call, cwd, None)?)
    }

    /// Refuses a folder that is in no project. `argument` is the name under which the folder was given.
    fn if_a_project(argument: &str, project: Project) -> Result<Project> {
        let is_one =
            root_of(&project.repo.root).is_some() || project.repo.playwright_config("").is_some();
        if is_one { Ok(project) } else { Err(no_project(argument, &project.repo.root)) }
    }

    fn around(call: &Call, project: Project, place: &Place, near: &str) -> Result<Self> {
        let given = place
            .config_path
            .as_deref()
            .map(|path| project.path_argument(call, "configPath", path));
        let path = given.transpose()?.or_else(|| project.repo.nearest_playwright_config(near));
        let read = |path: String| {
            project.store.get(&path).map_err(|cause| {
                Error::new(
                    ErrorCode::NotFound,
                    format!("The Playwright config {path} cannot be read: {cause}."),
                    "Pass a config file as `configPath`.",
                )
            })
        };
        let config = path.map(read).transpose()?;
        let package =
            || paths::ancestors(near).find(|dir| project.repo.has_manifest(dir)).unwrap_or("");
        let dir =
            config.as_ref().map_or_else(package, |config| paths::parent(&config.path)).to_owned();
        Ok(Self { project, config, dir })
    }

    fn config_path(&self) -> Option<String> {
        self.config.as_ref().map(|config| config.path.clone())
    }

    /// What the config says, or `None` where there is none or it does not parse.
    fn settings(&self) -> Option<Config<'_>> {
        Config::read(self.config.as_ref()?).ok()
    }

    fn absolute_dir(&self) -> PathBuf {
        self.project.repo.absolute(&self.dir)
    }

    /// The nearest folder with a manifest, from which Playwright counts its default outputs.
    fn package_dir(&self) -> &str {
        paths::ancestors(&self.dir)
            .find(|dir| self.project.repo.has_manifest(dir))
            .unwrap_or(&self.dir)
    }

    fn inventory<'a>(&'a self, call: &'a Call) -> Inventory<'a> {
        Inventory::new(&self.project.repo, &self.project.config, &self.project.store, call.cancel)
    }

    /// Finds a package in the project, its git repository or the monorepo around it. Other folders above do not
    /// count.
    fn installed(&self, package: &str) -> Option<Installed> {
        let (root, own) = (&self.project.repo.root, self.project.repo.absolute(self.package_dir()));
        let is_ours = |found: &Installed| {
            found.home.starts_with(&own)
                || found.home.starts_with(root) && root.join(".git").exists()
                || declares_members(&found.home)
        };
        Installed::find(&self.absolute_dir(), package).filter(is_ours)
    }

    fn playwright(&self) -> Option<Installed> {
        self.installed("@playwright/test").or_else(|| self.installed("playwright"))
    }

    fn how_to_add(&self, packages: &str) -> String {
        let manager = self.project.repo.package_manager(&self.dir).unwrap_or("npm");
        let place = code(paths::display(self.package_dir()));
        format!(
            "Run `{manager} install` in {place}, or `{}` if it is no dependency yet.",
            add_command(manager, packages)
        )
    }

    /// The reports that the project's own reporters have written, by type.
    fn native_reports(&self) -> Vec<(&'static str, String)> {
        let settings = self.settings();
        let place = |reporter, key, usual: &str| match settings
            .as_ref()
            .and_then(|it| it.reporter_option(reporter, key))
        {
            Some(given) => self.inside(given),
            None => {
                paths::join(if reporter == "html" { self.package_dir() } else { &self.dir }, usual)
            }
        };
        let found = [
            (
                "html",
                paths::join(&place("html", "outputFolder", "playwright-report"), "index.html"),
            ),
            ("allure-results", place("allure-playwright", "resultsDir", "allure-results")),
            ("json", place("json", "outputFile", "results.json")),
        ];
        let is_there = |(kind, path): &(&str, String)| {
            let is_configured = *kind != "json"
                || settings
                    .as_ref()
                    .is_some_and(|it| it.reporter_option("json", "outputFile").is_some());
            is_configured && self.project.repo.root.join(path).exists()
        };
        found.into_iter().filter(is_there).collect()
    }

    /// A path in the config, as answers show it.
    fn inside(&self, given: &str) -> String {
        let path = paths::normalize(&self.absolute_dir().join(given).to_string_lossy());
        paths::shown(&self.project.repo.root, path.as_ref())
    }
}

fn spec_argument(call: &Call, project: &Project, given: &str) -> Result<String> {
    let path = project.path_argument(call, "specPath", given)?;
    if project.repo.absolute(&path).exists() {
        return Ok(path);
    }
    Err(Error::new(
        ErrorCode::NotFound,
        format!("`specPath` does not exist: {given}"),
        "Pass the spec's path, relative to `cwd`. It is no pattern.",
    ))
}
