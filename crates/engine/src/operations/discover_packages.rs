use acm_base::{Error, Result, paths, prose};
use acm_forest::{Package, RepoKind, Repository, forest};
use acm_survey::{Inquiry, Project, root_of};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::call::{Call, no_project};
use crate::operation::Operation;
use crate::paging::{Page, Paging};

pub(super) struct DiscoverPackages;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Request {
    /// Lists the packages under or around this folder.
    cwd: Option<String>,
    /// Lists this workspace's packages in every clone.
    workspace: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Answer {
    summary: String,
    forest: Vec<RepositoryRow>,
    count: usize,
    packages: Vec<PackageRow>,
    #[serde(flatten)]
    page: Page,
}

#[derive(Serialize, JsonSchema)]
struct RepositoryRow {
    key: String,
    path: String,
    kind: RepoKind,
}

#[derive(Clone, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct PackageRow {
    id: String,
    name: String,
    /// Absolute.
    path: String,
    repo_key: String,
    repo_kind: RepoKind,
    #[serde(skip_serializing_if = "Option::is_none")]
    workspace: Option<String>,
    /// Its Backstage role, or `unknown`.
    role: &'static str,
    has_playwright: bool,
}

impl PackageRow {
    pub fn new(repo: &Repository, package: &Package) -> Self {
        Self {
            id: package.id.clone(),
            name: package.name.clone(),
            path: repo.absolute(&package.dir).display().to_string(),
            repo_key: repo.key.clone(),
            repo_kind: repo.kind,
            workspace: package.workspace.clone(),
            role: package.role,
            has_playwright: package.playwright_config.is_some(),
        }
    }
}

impl Operation for DiscoverPackages {
    const NAME: &'static str = "discover_packages";
    const TITLE: &'static str = "Packages and sibling clones";
    const DESCRIPTION: &'static str = "The packages of a repository, from its manifests, and the Backstage and RHDH \
        clones beside it. Reads no source. Paged. If it fails, pass cwd.";

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "workspace": "shop" })
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        let project = Project::open(call, request.cwd.as_deref(), None)?;
        let cwd = project.repo.absolute(&project.cwd);
        let forest = forest(&cwd, root_of(&cwd), &project.config);
        if forest.is_empty() {
            return Err(no_project("cwd", &cwd));
        }
        let rows_of = |repo: &Repository| -> Vec<PackageRow> {
            let packages = match &request.workspace {
                Some(name) if repo.workspaces().contains(name) => {
                    repo.packages_near(&paths::join("workspaces", name), call.cancel)
                }
                None if repo.root == project.repo.root => project.in_scope().cloned().collect(),
                None if repo.root.starts_with(&cwd) || root_of(&cwd).is_none() => {
                    repo.packages_near("", call.cancel)
                }
                _ => Vec::new(),
            };
            call.warn(repo.warnings());
            packages.iter().map(|package| PackageRow::new(repo, package)).collect()
        };
        let allowed: Vec<&Repository> = forest
            .iter()
            .filter(|repo| {
                repo.root == project.repo.root || call.confine("cwd", &repo.root).is_ok()
            })
            .collect();
        let mut rows: Vec<PackageRow> =
            allowed.par_iter().flat_map_iter(|repo| rows_of(repo)).collect();

        let workspaces: Vec<String> = allowed.iter().flat_map(|repo| repo.workspaces()).collect();
        if let Some(name) = request
            .workspace
            .as_deref()
            .filter(|name| !workspaces.iter().any(|known| known == name))
        {
            if !project.repo.workspaces().is_empty() || root_of(&cwd).is_none() {
                return Err(Error::unknown_name(
                    "workspace",
                    name,
                    &workspaces.iter().map(String::as_str).collect::<Vec<_>>(),
                ));
            }
            let narrowed = Project::open(call, request.cwd.as_deref(), Some(name))?;
            rows = narrowed
                .in_scope()
                .map(|package| PackageRow::new(&narrowed.repo, package))
                .collect();
        }

        let count = rows.len();
        request.paging.over(call, count, &rows)?.fill_from(rows, |packages, page| Answer {
            summary: format!(
                "{} in scope, in a forest of {}.",
                prose::count(count, "package"),
                prose::count(forest.len(), "repository")
            ),
            forest: forest
                .iter()
                .map(|repo| RepositoryRow {
                    key: repo.key.clone(),
                    path: repo.root.display().to_string(),
                    kind: repo.kind,
                })
                .collect(),
            count,
            packages,
            page,
        })
    }
}
