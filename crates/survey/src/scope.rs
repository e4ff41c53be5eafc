use acm_base::{Result, paths, prose};
use acm_changes::{Base, ChangedFile, Include, Repo};
use acm_forest::{FileKind, Package, RepoKind};
use acm_source::is_code;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::skip::exclusion;
use crate::{Inquiry, Project, Skip, SkipCode, classify};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Diff,
    Workspace,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct ScopeArguments {
    /// Repository, workspace or package folder.
    pub cwd: Option<String>,
    /// Ref to diff against. Default origin/main.
    pub base: Option<String>,
    /// diff: changed lines. workspace: all source. Default diff, or workspace if nothing changed.
    pub mode: Option<Mode>,
    /// Only this workspace.
    pub workspace: Option<String>,
}

pub struct ScopedFile {
    pub path: String,
    pub kind: FileKind,
    pub package: Package,
    /// `None` in workspace mode.
    pub change: Option<ChangedFile>,
}

/// The files that a call is about.
pub struct Scope {
    pub mode: Mode,
    pub base: Option<String>,
    pub files: Vec<ScopedFile>,
    /// Names the files, and why these, for a summary.
    pub description: String,
}

impl Scope {
    pub fn resolve(
        call: &impl Inquiry,
        project: &Project,
        git: Option<&Repo>,
        arguments: &ScopeArguments,
        include: Include,
    ) -> Result<Self> {
        if arguments.mode == Some(Mode::Workspace) && arguments.base.is_none() {
            return Ok(Self::scan(call, project, None, ""));
        }
        let git = git.ok_or_else(|| project.not_a_repository())?;
        let base = git.base(arguments.base.as_deref())?;
        if arguments.mode == Some(Mode::Workspace) {
            return Ok(Self::scan(call, project, base.name, ""));
        }
        let changes = git.changes(&base, &project.scope, include)?;
        call.cancel().check()?;
        let elsewhere = match changes.is_empty() {
            true => git.changes(&base, "", Include::EVERYTHING)?.len(),
            false => 0,
        };
        if changes.is_empty() && elsewhere == 0 && arguments.mode.is_none() {
            let why =
                format!(", scanned as a workspace because nothing has changed{}", against(&base));
            return Ok(Self::scan(call, project, base.name, &why));
        }
        let files: Vec<ScopedFile> = changes
            .into_par_iter()
            .map(|change| scoped(project, change.path.clone(), Some(change)))
            .collect();
        let mut description = format!(
            "{} in {}{}",
            prose::count(files.len(), "changed file"),
            project.scope_name(),
            against(&base)
        );
        if elsewhere > 0 {
            description += &format!(" ({elsewhere} outside this scope)");
        }
        Ok(Self { mode: Mode::Diff, base: base.name, files, description })
    }

    fn scan(call: &impl Inquiry, project: &Project, base: Option<String>, why: &str) -> Self {
        let all = project.repo.files(&project.scope, call.cancel());
        let found = all.par_iter().filter(|path| is_code(path) && !call.cancel().is_cancelled());
        let files = found.map(|path| scoped(project, path.clone(), None));
        let files: Vec<ScopedFile> = files.filter(|file| file.is_product(project)).collect();
        let description = format!(
            "{} in {}{why}",
            prose::count(files.len(), "source file"),
            project.scope_name()
        );
        Self { mode: Mode::Workspace, base, files, description }
    }
}

fn against(base: &Base) -> String {
    base.name.as_ref().map_or_else(String::new, |name| format!(" against {name}"))
}

fn scoped(project: &Project, path: String, change: Option<ChangedFile>) -> ScopedFile {
    let package = project.repo.package_of(&path);
    ScopedFile { kind: classify(&path, &package, &project.store), path, package, change }
}

impl ScopedFile {
    pub fn exclusion(&self, project: &Project) -> Option<Skip> {
        let package = &self.package;
        let is_dev_host = project.repo.kind == RepoKind::BackstageWorkspaces
            && package.is_app()
            && package.dir != project.scope;
        let reason = "the app that its workspace only develops plugins in";
        exclusion(&project.config, &self.path, self.kind, package)
            .or_else(|| is_dev_host.then(|| Skip::new(&self.path, SkipCode::Ignored, reason)))
    }

    /// A scan leaves out tests and tooling.
    fn is_product(&self, project: &Project) -> bool {
        let is_in_src = paths::contains("src", self.package.inner_path(&self.path));
        (is_in_src || !self.package.is_backstage) && self.exclusion(project).is_none()
    }
}
