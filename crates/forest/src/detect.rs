//! Finds the repositories that belong together, and tells what kind each is.

use std::path::{Path, PathBuf};

use acm_base::paths;

use crate::config::MAX_FOLDERS_UP;
use crate::walk::{common_git_dir, folders_in};
use crate::{Config, RepoKind, Repository, declares_members};

/// Each entry is a folder's name, its key and its kind.
const KNOWN_CLONES: &[(&str, &str, RepoKind)] = &[
    ("rhdh-plugins", "plugins", RepoKind::BackstageWorkspaces),
    ("community-plugins", "community", RepoKind::BackstageWorkspaces),
    ("rhdh", "rhdh", RepoKind::RhdhMonorepo),
    ("rhdh-plugin-export-overlays", "overlay", RepoKind::OverlayWorkspaces),
    ("lightspeed-playwright-e2e", "shared-e2e", RepoKind::SharedPlaywright),
    ("rhdh-e2e-test-utils", "e2e-utils", RepoKind::SharedPlaywright),
    ("backstage", "backstage", RepoKind::BackstageMonorepo),
];
const OWN_KEY: &str = "cwd";

/// Gives the repository at `root`, with the key and kind that it has in the forest.
pub fn repository_at(root: &Path, config: &Config) -> Repository {
    let mut repository = identify(root, config);
    repository.test_commands = config.test_commands.clone();
    repository.disposable = config.disposable.clone();
    repository
}

fn identify(root: &Path, config: &Config) -> Repository {
    if let Some(listed) = config.forest.iter().find(|listed| listed.root == root) {
        return Repository::new(&listed.key, root, listed.kind);
    }
    let is_free = |key: &str| config.forest.iter().all(|listed| listed.key != key);
    match KNOWN_CLONES.iter().find(|(name, key, _)| root.ends_with(name) && is_free(key)) {
        Some(&(_, key, kind)) => Repository::new(key, root, kind),
        None => Repository::new(OWN_KEY, root, kind_by_content(root)),
    }
}

/// Gives the configured repositories, or else the sibling clones. The one at `own_root` is always among
/// them.
pub fn forest(cwd: &Path, own_root: Option<&Path>, config: &Config) -> Vec<Repository> {
    let mut forest: Vec<Repository> = config
        .forest
        .iter()
        .map(|each| Repository::new(&each.key, &each.root, each.kind))
        .collect();
    if forest.is_empty() {
        // A folder inside the repository is no sibling, whatever it is called.
        let nearby = own_root.map_or(Some(cwd), Path::parent).map(Path::to_owned);
        let beside_main_clone =
            own_root.and_then(main_clone).and_then(|clone| Some(clone.parent()?.to_owned()));
        forest = nearby
            .into_iter()
            .chain(beside_main_clone)
            .find_map(|start| siblings_above(&start))
            .unwrap_or_default();
    }
    if let Some(own) = own_root.map(|root| repository_at(root, config)) {
        forest.retain(|other| other.root != own.root || other.key == own.key);
        if forest.iter().all(|other| other.root != own.root) {
            forest.insert(0, own);
        }
    }
    forest
}

fn siblings_above(start: &Path) -> Option<Vec<Repository>> {
    start.ancestors().take(MAX_FOLDERS_UP).find_map(|dir| {
        let clones = KNOWN_CLONES.iter().filter_map(|&(name, key, kind)| {
            let root = paths::canonical(&dir.join(name)).ok()?;
            [".git", "package.json", "workspaces"]
                .iter()
                .any(|sign| root.join(sign).exists())
                .then(|| Repository::new(key, &root, kind))
        });
        Some(clones.collect::<Vec<_>>()).filter(|clones| !clones.is_empty())
    })
}

/// Gives the clone that a linked worktree belongs to.
fn main_clone(root: &Path) -> Option<PathBuf> {
    let shared = common_git_dir(root).filter(|dir| dir.ends_with(".git"))?;
    Some(shared.parent().filter(|clone| *clone != root)?.to_owned())
}

fn kind_by_content(root: &Path) -> RepoKind {
    let has = |path: &str| root.join(path).exists();
    let name = root.file_name().unwrap_or_default().to_string_lossy();
    let workspaces = folders_in(&root.join("workspaces"));
    let any_workspace_has = |path: &str| {
        workspaces.iter().any(|workspace| has(&format!("workspaces/{workspace}/{path}")))
    };
    // Under npm or yarn, `workspaces/*` can also be the plain members that a monorepo declares.
    if any_workspace_has("plugins-list.yaml")
        || any_workspace_has("metadata") && !any_workspace_has("package.json")
        || name.contains("overlay") && !workspaces.is_empty()
    {
        RepoKind::OverlayWorkspaces
    } else if (any_workspace_has("plugins") || any_workspace_has("packages"))
        && !declares_members(root)
    {
        RepoKind::BackstageWorkspaces
    } else if has("e2e-tests") && has("plugins") {
        RepoKind::RhdhMonorepo
    } else if has("backstage.json") {
        RepoKind::BackstageMonorepo
    } else if has("src") && name.contains("playwright") {
        RepoKind::SharedPlaywright
    } else {
        RepoKind::Generic
    }
}
