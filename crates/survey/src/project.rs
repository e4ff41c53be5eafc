//! From `cwd` and `workspace` to a repository, its config and the folder in scope.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use acm_base::{Boundary, Cancel, Error, ErrorCode, Result, paths, prose};
use acm_changes::{Git, find_root};
use acm_coverage::Wanted;
use acm_forest::{Config, Package, Repository, forest, repository_at};
use acm_gaps::{Reports, Search};
use acm_runners::TestSetup;
use acm_source::{Cache, Store};

use crate::Inquiry;

static CACHE: LazyLock<Cache> = LazyLock::new(Cache::default);

/// A plugin lies this many folders deep in a repository of workspaces, counting the root.
const LEVELS_TO_ROOT: usize = 5;

/// The top of the git repository, or else of the outermost npm project nearby.
pub fn root_of(cwd: &Path) -> Option<&Path> {
    let home = std::env::home_dir();
    let nearby =
        cwd.ancestors().take(LEVELS_TO_ROOT).take_while(|dir| Some(*dir) != home.as_deref());
    find_root(cwd).or_else(|| nearby.filter(|dir| dir.join("package.json").is_file()).last())
}

pub fn load_config(call: &impl Inquiry, cwd: &Path) -> Result<Config> {
    let config = Config::load(cwd, &call.boundary())?;
    call.warn(config.warnings.iter().cloned());
    Ok(config)
}

pub struct Project {
    pub config: Arc<Config>,
    pub repo: Repository,
    pub store: Store<'static>,
    /// `cwd` and `scope` are relative to the repository's root.
    pub cwd: String,
    pub scope: String,
    /// The packages of the workspace in scope, or of the whole repository.
    pub packages: Vec<Package>,
}

impl Project {
    pub fn open(call: &impl Inquiry, cwd: Option<&str>, workspace: Option<&str>) -> Result<Self> {
        let cwd = call.cwd(cwd)?;
        let config = load_config(call, &cwd)?;
        let root = root_of(&cwd).unwrap_or(&cwd);
        let mut repo = repository_at(root, &config);
        repo.boundary = call.boundary();
        let inner = paths::inside(root, &cwd).unwrap_or_default();
        let mut project = Self {
            store: Store::new(root, call.boundary(), &CACHE),
            scope: inner.clone(),
            cwd: inner,
            packages: Vec::new(),
            config: Arc::new(config),
            repo,
        };
        if let Some(name) = workspace {
            let dir = project.workspace_dir(call, name)?;
            if !paths::contains(&dir, &project.cwd) {
                call.confine("workspace", &project.repo.absolute(&dir))?;
                project.scope = dir;
            }
        }
        project.packages = project.repo.packages_near(&project.scope, call.cancel());
        // A folder inside a package stands for the package.
        if project.in_scope().next().is_none() {
            let around = project
                .packages
                .iter()
                .map(|package| &package.dir)
                .filter(|dir| paths::contains(dir, &project.scope));
            let widened = around
                .max_by_key(|dir| dir.len())
                .filter(|dir| call.confine("cwd", &project.repo.absolute(dir)).is_ok());
            project.scope = widened.cloned().unwrap_or(project.scope);
        }
        call.warn(project.repo.warnings());
        Ok(project)
    }

    /// The same project, in a copy of its files at `root`.
    pub fn copied_to(&self, root: &Path, cancel: &Cancel) -> Self {
        let mut repo = repository_at(root, &self.config);
        repo.kind = self.repo.kind;
        Self {
            config: Arc::clone(&self.config),
            packages: repo.packages_near(&self.scope, cancel),
            repo,
            store: Store::new(root, Boundary::default(), &CACHE),
            cwd: self.cwd.clone(),
            scope: self.scope.clone(),
        }
    }

    /// Finds the named folder under `workspaces/`. A repository without those has its packages searched, because
    /// npm calls a package a workspace.
    fn workspace_dir(&self, call: &impl Inquiry, name: &str) -> Result<String> {
        if find_root(&self.repo.root).is_none() && !self.repo.has_manifest("") {
            return Err(self.not_a_repository());
        }
        let mut known: Vec<(String, String)> = self
            .repo
            .workspaces()
            .into_iter()
            .map(|name| (paths::join("workspaces", &name), name))
            .collect();
        if known.is_empty() {
            let packages = self.repo.packages_near("", call.cancel()).into_iter();
            known = packages
                .flat_map(|package| {
                    [
                        (package.dir.clone(), paths::file_name(&package.dir).to_owned()),
                        (package.dir, package.name),
                    ]
                })
                .collect();
        }
        let names: Vec<&str> =
            known.iter().map(|(_, name)| name.as_str()).filter(|name| !name.is_empty()).collect();
        let found = known.iter().find(|(dir, known)| known == name || dir == name);
        found
            .map(|(dir, _)| dir.clone())
            .ok_or_else(|| Error::unknown_name("workspace", name, &names))
    }

    pub fn in_scope(&self) -> impl Iterator<Item = &Package> {
        self.packages.iter().filter(|package| paths::contains(&self.scope, &package.dir))
    }

    /// Whether a file lies in another workspace than the scope. What its move took from there is that one's concern.
    pub fn is_elsewhere(&self, path: &str) -> bool {
        let inside = paths::join(&self.scope, "package.json");
        !paths::contains(&self.scope, path)
            && self.repo.workspace_dir(path) != self.repo.workspace_dir(&inside)
    }

    /// How answers name the scope.
    pub fn scope_name(&self) -> &str {
        if self.scope.is_empty() { "the repository" } else { &self.scope }
    }

    pub fn git(&self) -> Result<Option<Git>> {
        find_root(&self.repo.root).map(Git::open).transpose()
    }

    pub fn not_a_repository(&self) -> Error {
        let cwd = self.repo.absolute(&self.cwd);
        let clones: Vec<PathBuf> =
            forest(&cwd, None, &self.config).into_iter().map(|clone| clone.root).collect();
        let clones: Vec<_> = clones.iter().map(|root| root.display()).collect();
        let hint = if clones.is_empty() {
            "Pass a folder inside your clone as `cwd`.".to_owned()
        } else {
            format!("Pass a folder inside one clone as `cwd`: {}.", prose::list(&clones, 7))
        };
        Error::new(
            ErrorCode::NotARepository,
            format!("{} is not inside a git repository.", cwd.display()),
            hint,
        )
    }

    /// A path argument, which counts from `cwd`, as a repository path.
    pub fn path_argument(&self, call: &impl Inquiry, name: &str, given: &str) -> Result<String> {
        let from_cwd = self.repo.absolute(&self.cwd).join(given);
        // Answers give paths from the root, and an agent passes them back as they are.
        let from_root = self.repo.root.join(given);
        let path = if from_root.exists() && !from_cwd.exists() { from_root } else { from_cwd };
        call.confine(name, &path)?;
        let real = paths::canonical(&path)
            .unwrap_or_else(|_| paths::normalize(&path.to_string_lossy()).into());
        paths::inside(&self.repo.root, &real).ok_or_else(|| {
            let hint =
                format!("Pass a path inside {}, or another `cwd`.", self.repo.root.display());
            Error::new(
                ErrorCode::InvalidPath,
                format!("`{name}` is outside the repository: {given}"),
                hint,
            )
        })
    }

    /// The folders in which reports are looked for: the scope, the packages in it that `wanted` accepts, and the
    /// projects above those. A sibling workspace is never among them.
    pub fn report_folders(&self, wanted: impl Fn(&Package) -> bool) -> BTreeSet<String> {
        let dirs = self
            .in_scope()
            .filter(|package| wanted(package))
            .map(|package| &package.dir)
            .chain([&self.scope]);
        let can_run_tests = |dir: &&str| {
            dir.is_empty()
                || self.repo.workspace_dir(dir) == Some(dir)
                || self.repo.has_manifest(dir)
        };
        let above = |dir| paths::ancestors(dir).skip(1).filter(can_run_tests);
        dirs.flat_map(|dir| above(dir).chain([dir.as_str()])).map(str::to_owned).collect()
    }

    pub fn reports(
        &self,
        call: &impl Inquiry,
        report_path: Option<&str>,
        folders: &BTreeSet<String>,
        wanted: &Wanted,
    ) -> Result<Reports> {
        if let Some(given) = report_path {
            call.confine("reportPath", &self.repo.absolute(&self.cwd).join(given))?;
        }
        let around = self.packages.iter().flat_map(|package| {
            [Some(package.dir.as_str()), self.repo.workspace_dir(&package.dir)]
        });
        let search = Search {
            root: &self.repo.root,
            boundary: &self.repo.boundary,
            cwd: &self.cwd,
            report_path,
            names: &self.config.report_names,
            folders,
            wanted,
            project_folders: &around
                .flatten()
                .map(str::to_owned)
                .chain(self.nx_projects(call))
                .collect(),
        };
        let mut reports = Reports::load(&search, call.cancel())?;
        call.warn(std::mem::take(&mut reports.warnings));
        Ok(reports)
    }

    /// A project of Nx has a `project.json`, and often no manifest.
    fn nx_projects(&self, call: &impl Inquiry) -> Vec<String> {
        if !self.repo.absolute("nx.json").is_file() {
            return Vec::new();
        }
        let files = self.repo.files("", call.cancel());
        let projects = files.iter().filter(|path| paths::file_name(path) == "project.json");
        projects.map(|path| paths::parent(path).to_owned()).collect()
    }

    /// How to write a report for the code in `dir`.
    pub fn how_to_measure(&self, dir: &str) -> String {
        format!("Run {}", self.measuring_command(dir))
    }

    pub(crate) fn measuring_command(&self, dir: &str) -> String {
        match TestSetup::find(&self.repo, dir) {
            Some(setup) => setup.write_report(&self.repo).to_string(),
            None => "the tests with coverage".to_owned(),
        }
    }
}
