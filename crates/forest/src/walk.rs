//! Lists files as git sees them. The `ignore` crate's own walker would start threads and compile every
//! `.gitignore` above a folder for each walk, and a call makes many small ones.

use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock, Mutex};

use acm_base::text::{self, MIB};
use acm_base::{Cancel, Memo, lock, paths};
use ignore::gitignore::{Gitignore, GitignoreBuilder, gitconfig_excludes_path};
use rayon::prelude::*;

/// The cache holds the rules of several repositories, and stays small in a server that runs for days.
const MOST_REMEMBERED: usize = 256;
const NEVER_SOURCE: &[&str] = &["node_modules", ".git", ".yarn"];

/// The key is a file's whole text, since the workspaces of a repository mostly have the same rules.
static COMPILED: LazyLock<Memo<Gitignore>> = LazyLock::new(|| Memo::of_at_most(MOST_REMEMBERED));

/// Each set of rules with the folder that it counts from, the weakest first.
type Rules = Vec<(String, Arc<Gitignore>)>;

fn rules_in(file: &Path, dir: &str) -> Option<(String, Arc<Gitignore>)> {
    let text = text::read(file, MIB).ok()?;
    let compile = || {
        let mut rules = GitignoreBuilder::new(".");
        // Git passes over a malformed rule too.
        text.lines().for_each(|line| drop(rules.add_line(None, line)));
        rules.build().unwrap_or_else(|_| Gitignore::empty())
    };
    Some((dir.to_owned(), COMPILED.get(&text, compile)))
}

/// Finds the git folder of the working tree at `root`.
pub fn git_dir(root: &Path) -> Option<PathBuf> {
    let Ok(link) = text::read(&root.join(".git"), MIB) else {
        return Some(root.join(".git")).filter(|dir| dir.is_dir());
    };
    Some(root.join(link.strip_prefix("gitdir:")?.trim()))
}

/// Finds the git folder that all worktrees of a clone share.
pub(crate) fn common_git_dir(root: &Path) -> Option<PathBuf> {
    let own = git_dir(root)?;
    let shared = text::read(&own.join("commondir"), MIB).unwrap_or_default();
    paths::canonical(&own.join(shared.trim())).ok()
}

struct Walk<'a> {
    root: &'a Path,
    cancel: &'a Cancel,
    /// Outside a repository, a `.gitignore` means nothing.
    is_repository: bool,
    /// The walk goes this many folders deep.
    depth: usize,
    wanted: &'a (dyn Fn(&str) -> bool + Sync),
    bare_folders: Mutex<Vec<String>>,
}

/// What a walk found.
pub(crate) struct Listing {
    pub files: Vec<String>,
    /// These folders hold none of the files.
    pub bare_folders: Vec<String>,
}

impl Walk<'_> {
    fn own_rules(&self, dir: &str) -> Option<(String, Arc<Gitignore>)> {
        if !self.is_repository {
            return None;
        }
        rules_in(&paths::absolute(self.root, dir).join(".gitignore"), dir)
    }

    fn files(&self, dir: &str, above: &Rules, depth: usize) -> Vec<String> {
        let entries = paths::absolute(self.root, dir).read_dir().into_iter().flatten().flatten();
        let entries: Vec<_> = entries
            .filter_map(|entry| {
                Some((entry.file_name().into_string().ok()?, entry.file_type().ok()?))
            })
            .collect();
        let has = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
        if depth > 0 && has(".git") || self.cancel.is_cancelled() {
            return Vec::new();
        }
        let own = if has(".gitignore") { self.own_rules(dir) } else { None };
        let rules = own.map(|own| [&above[..], &[own]].concat());
        let rules = rules.as_ref().unwrap_or(above);
        let is_kept = |path: &str, is_dir| {
            let mut matches = rules
                .iter()
                .rev()
                .map(|(dir, rules)| rules.matched(paths::below(dir, path).unwrap_or(path), is_dir));
            !matches.find(|found| !found.is_none()).is_some_and(|found| found.is_ignore())
        };
        let (mut files, mut folders) = (Vec::new(), Vec::new());
        for (name, kind) in &entries {
            let path = paths::join(dir, name);
            if kind.is_file() && (self.wanted)(&path) && is_kept(&path, false) {
                files.push(path);
            } else if kind.is_dir()
                && depth < self.depth
                && !NEVER_SOURCE.contains(&name.as_str())
                && is_kept(&path, true)
            {
                folders.push(path);
            }
        }
        files.par_extend(
            folders.par_iter().flat_map_iter(|folder| self.files(folder, rules, depth + 1)),
        );
        if files.is_empty() {
            lock(&self.bare_folders).push(dir.to_owned());
        }
        files
    }
}

/// Lists the regular files under `dir` that git would not ignore and that `wanted` accepts, in path order.
/// Symbolic links and nested repositories are not entered.
pub fn files_under(
    root: &Path,
    dir: &str,
    cancel: &Cancel,
    wanted: impl Fn(&str) -> bool + Sync,
) -> Vec<String> {
    list(root, dir, usize::MAX, cancel, wanted).files
}

pub(crate) fn list(
    root: &Path,
    dir: &str,
    depth: usize,
    cancel: &Cancel,
    wanted: impl Fn(&str) -> bool + Sync,
) -> Listing {
    static PERSONAL: LazyLock<Option<PathBuf>> = LazyLock::new(gitconfig_excludes_path);
    let git_dir = common_git_dir(root);
    let walk = Walk {
        root,
        cancel,
        is_repository: git_dir.is_some(),
        depth,
        wanted: &wanted,
        bare_folders: Mutex::default(),
    };
    let excludes = git_dir
        .into_iter()
        .flat_map(|git_dir| PERSONAL.clone().into_iter().chain([git_dir.join("info/exclude")]));
    let mut above: Rules =
        paths::ancestors(dir).skip(1).filter_map(|dir| walk.own_rules(dir)).collect();
    above.reverse();
    above.splice(..0, excludes.filter_map(|file| rules_in(&file, "")));
    let mut files = walk.files(dir, &above, 0);
    files.par_sort_unstable();
    Listing { files, bare_folders: std::mem::take(&mut lock(&walk.bare_folders)) }
}

/// Lists the names of the folders in `dir`, sorted, without hidden ones and installed packages.
pub(crate) fn folders_in(dir: &Path) -> Vec<String> {
    let entries = dir.read_dir().into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut names: Vec<String> =
        folders.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.retain(|name| !name.starts_with('.') && name != "node_modules");
    names.sort();
    names
}
