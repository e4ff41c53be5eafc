use std::collections::BTreeSet;

use acm_base::{Cancel, Globs, paths};
use rayon::prelude::*;

use crate::manifest::Manifest;
use crate::walk::{folders_in, list};
use crate::{RepoKind, Repository};

const ROLES: &[&str] = &[
    "frontend-plugin",
    "backend-plugin",
    "frontend-plugin-module",
    "backend-plugin-module",
    "common-library",
    "node-library",
    "web-library",
    "frontend",
    "backend",
    "cli",
];
const BACKSTAGE_MEMBERS: [&str; 2] = ["plugins/*", "packages/*"];
const OVERLAY_SMOKE_DIR: &str = "smoke-tests-native";
/// A `**` in a member glob reaches this deep, so that it does not walk every folder of source code.
const MAX_MEMBER_DEPTH: usize = 6;
/// Projects that no monorepo declares are looked for as deep as `apps/web`. Deeper manifests are mostly fixtures.
const MAX_PROJECT_DEPTH: usize = 2;

#[derive(Clone, Debug)]
pub struct Package {
    pub id: String,
    pub name: String,
    /// This path counts from the repository's root.
    pub dir: String,
    pub workspace: Option<String>,
    /// This is the package's Backstage role, or `unknown`.
    pub role: &'static str,
    pub is_backstage: bool,
    /// The package has the kit that renders one extension of Backstage's frontend system without an app.
    pub can_test_extensions: bool,
    pub playwright_config: Option<String>,
}

impl Package {
    /// Whether this is a whole Backstage app or backend, and not a part of one.
    pub fn is_app(&self) -> bool {
        matches!(self.role, "frontend" | "backend")
    }

    /// Whether `path` lies in a source folder. There, a folder called `docs`, `deploy` or `test` is a
    /// feature like any other.
    pub fn is_in_sources(&self, path: &str) -> bool {
        let inner = self.inner_path(path);
        paths::has_folder(inner, &["src"])
            || ["app", "pages", "lib"].iter().any(|top| paths::contains(top, inner))
    }

    /// Makes `path` relative to the package, if it lies inside it.
    pub fn inner_path<'a>(&self, path: &'a str) -> &'a str {
        paths::below(&self.dir, path).unwrap_or(path)
    }
}

impl Repository {
    /// Gives the packages of the workspace that holds `dir`, or of the whole repository if none does.
    pub fn packages_near(&self, dir: &str, cancel: &Cancel) -> Vec<Package> {
        let own_workspace = self.workspace_dir(dir);
        let workspaces: Vec<String> = match own_workspace {
            Some(workspace) => vec![workspace.to_owned()],
            None => self.workspaces().iter().map(|name| paths::join("workspaces", name)).collect(),
        };
        let mut dirs: BTreeSet<String> = workspaces
            .par_iter()
            .flat_map_iter(|workspace| self.workspace_members(workspace))
            .collect();
        if own_workspace.is_none() {
            dirs.extend(self.root_members(dirs.is_empty(), cancel));
        }
        dirs.par_iter().map(|dir| self.package_at(dir)).collect()
    }

    /// Gives the package that owns `path`: that of the nearest manifest above it, or else the repository
    /// itself.
    pub fn package_of(&self, path: &str) -> Package {
        self.package_around(paths::parent(path))
    }

    /// Gives the package that owns the files of a folder.
    pub fn package_around(&self, dir: &str) -> Package {
        if self.kind == RepoKind::OverlayWorkspaces
            && let Some(workspace) = self.workspace_dir(dir)
        {
            let suite = self.workspace_members(workspace).pop();
            return self.package_at(suite.as_deref().unwrap_or(workspace));
        }
        let is_package = |dir: &&str| {
            // A nameless manifest inside `src` only sets a module type.
            self.folder(dir).manifest.as_ref().is_some_and(|manifest| {
                manifest.name().is_some() || !paths::has_folder(&paths::join(dir, "x"), &["src"])
            })
        };
        self.package_at(paths::ancestors(dir).find(is_package).unwrap_or(""))
    }

    pub fn package_at(&self, dir: &str) -> Package {
        let folder = self.folder(dir);
        let manifest = folder.manifest.as_ref();
        let workspace = self.workspace_dir(dir).map(paths::file_name);
        let is_overlay = self.kind == RepoKind::OverlayWorkspaces;
        let (place, name) = if is_overlay && let Some(workspace) = workspace {
            let name = dir.ends_with("/e2e-tests").then(|| format!("{workspace}-overlay-e2e"));
            (dir.trim_start_matches("workspaces/"), name)
        } else if is_overlay && dir == OVERLAY_SMOKE_DIR {
            (dir, Some("overlay-native-smoke".to_owned()))
        } else {
            (paths::display(dir), manifest.and_then(Manifest::name).map(str::to_owned))
        };
        let role = manifest.and_then(Manifest::role);
        Package {
            id: format!("{}:{place}", self.key),
            name: name.unwrap_or_else(|| {
                self.absolute(dir).file_name().unwrap_or_default().to_string_lossy().into_owned()
            }),
            dir: dir.to_owned(),
            workspace: workspace.map(str::to_owned),
            role: ROLES.iter().find(|known| Some(**known) == role).unwrap_or(&"unknown"),
            can_test_extensions: self.depends_on(dir, "@backstage/frontend-test-utils"),
            is_backstage: role.is_some(),
            playwright_config: self.playwright_config(dir),
        }
    }

    fn workspace_members(&self, workspace: &str) -> Vec<String> {
        match self.kind {
            RepoKind::OverlayWorkspaces => self.existing(paths::join(workspace, "e2e-tests")),
            _ => self.members(workspace, &BACKSTAGE_MEMBERS),
        }
    }

    fn existing(&self, dir: String) -> Vec<String> {
        if self.absolute(&dir).is_dir() { vec![dir] } else { Vec::new() }
    }

    fn root_members(&self, has_no_others: bool, cancel: &Cancel) -> Vec<String> {
        let mut members = match self.kind {
            RepoKind::OverlayWorkspaces => return self.existing(OVERLAY_SMOKE_DIR.to_owned()),
            RepoKind::RhdhMonorepo | RepoKind::BackstageMonorepo => {
                self.members("", &BACKSTAGE_MEMBERS)
            }
            _ => self.members("", &[]),
        };
        let is_alone = has_no_others && members.is_empty();
        let has_own_code = self.has_manifest("") && self.absolute("src").is_dir();
        if has_own_code || is_alone && self.has_manifest("") {
            members.push(String::new());
        }
        if is_alone && !has_own_code {
            // The repository may hold unrelated projects side by side, such as `frontend/` and `backend/`.
            let is_manifest = |path: &str| paths::file_name(path) == "package.json";
            for project in list(&self.root, "", MAX_PROJECT_DEPTH, cancel, is_manifest)
                .files
                .iter()
                .map(|path| paths::parent(path))
            {
                members.extend(self.members(project, &[]));
                members.push(project.to_owned());
            }
        }
        members
    }

    /// Gives the folders that have a manifest, and that the monorepo in `dir` declares or `usual` matches.
    fn members(&self, dir: &str, usual: &[&str]) -> Vec<String> {
        let declared =
            Manifest::member_globs(self.folder(dir).manifest.as_ref(), &self.absolute(dir));
        let patterns: Vec<String> = declared
            .iter()
            .map(String::as_str)
            .chain(usual.iter().copied())
            .map(paths::normalize)
            .collect();
        let (excluded, included): (BTreeSet<String>, BTreeSet<String>) =
            patterns.into_iter().partition(|glob| glob.starts_with('!'));
        let excluded = excluded
            .iter()
            .flat_map(|glob| [glob[1..].to_owned(), glob[1..].trim_end_matches("/**").to_owned()]);
        let excluded = Globs::new(excluded.collect()).unwrap_or_default();
        let found = included.iter().flat_map(|glob| self.folders_matching(dir, glob));
        let kept = found.filter(|member| !member.starts_with("..") && !excluded.matches(member));
        kept.map(|member| paths::join(dir, &member))
            .filter(|member| self.has_manifest(member))
            .collect()
    }

    /// Finds the folders that `glob` names. The glob and the results count from `dir`.
    pub fn folders_matching(&self, dir: &str, glob: &str) -> Vec<String> {
        let is_literal = |part: &&str| !part.contains(['*', '?', '[', '{', '(']);
        let start = glob.split('/').take_while(is_literal).collect::<Vec<_>>().join("/");
        let rest = paths::below(&start, glob).unwrap_or(glob);
        let depth =
            if rest.contains("**") { MAX_MEMBER_DEPTH } else { rest.split_terminator('/').count() };
        let mut level = vec![start];
        let mut found = Vec::new();
        for _ in 0..depth {
            let inside = |parent: &String| -> Vec<String> {
                folders_in(&self.absolute(&paths::join(dir, parent)))
                    .iter()
                    .map(|name| paths::join(parent, name))
                    .collect()
            };
            level = level.iter().flat_map(inside).collect();
            found.extend(level.iter().cloned());
        }
        // The usual shapes need no matcher, which is slow to build.
        if matches!(rest, "" | "*") {
            level.retain(|folder| self.absolute(&paths::join(dir, folder)).is_dir());
            return level;
        }
        let matcher = Globs::new(vec![glob.to_owned()]).unwrap_or_default();
        found.retain(|folder| matcher.matches(folder));
        found
    }
}
