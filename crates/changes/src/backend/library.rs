//! libgit2. Where it would misread a repository it declines, and the executable answers instead.

use std::cell::RefCell;
use std::collections::{BinaryHeap, HashSet};
use std::path::{Path, PathBuf};

use git2::{Delta, Diff, DiffFile, DiffOptions, ErrorCode, FileMode, Index, Oid, Repository, Tree};

use super::attributes::Attributes;
use super::negations::Negations;
use super::{Answer, Backend, Commit, Difference, Id, scoped_index, trees};

pub(crate) struct Library {
    repo: Repository,
    attributes: Attributes,
    root: PathBuf,
    /// The folder that the repository's index is cut down to.
    scope: RefCell<String>,
}

fn said(error: git2::Error) -> String {
    error.message().to_owned()
}

/// Tells "there is none" from "it cannot be read".
fn optional<T>(result: Result<T, git2::Error>) -> Answer<Option<T>> {
    use ErrorCode::{Ambiguous, InvalidSpec, NotFound, Peel, UnbornBranch};
    match result {
        Ok(found) => Ok(Some(found)),
        Err(error)
            if matches!(error.code(), NotFound | UnbornBranch | InvalidSpec | Ambiguous | Peel) =>
        {
            Ok(None)
        }
        Err(error) => Err(said(error)),
    }
}

fn oid(id: &str) -> Answer<Oid> {
    Oid::from_str(id).map_err(said)
}

fn options(dir: &str) -> DiffOptions {
    let mut options = DiffOptions::new();
    options.ignore_submodules(true).include_typechange(true).skip_binary_check(true);
    if !dir.is_empty() {
        options.pathspec(dir).disable_pathspec_match(true);
    }
    options
}

fn path_of(file: &DiffFile) -> String {
    String::from_utf8_lossy(file.path_bytes().unwrap_or_default()).into_owned()
}

fn differences(diff: &Diff) -> Vec<Difference> {
    let blob = |file: DiffFile| (!file.id().is_zero()).then(|| file.id().to_string());
    diff.deltas()
        .filter(|delta| delta.status() != Delta::Ignored)
        .filter(|delta| {
            ![delta.old_file().mode(), delta.new_file().mode()].contains(&FileMode::Commit)
        })
        .map(|delta| Difference {
            path: path_of(&delta.new_file()),
            old: blob(delta.old_file()),
            new: blob(delta.new_file()),
            is_untracked: delta.status() == Delta::Untracked,
        })
        .collect()
}

impl Library {
    pub fn open(root: &Path) -> Answer<Self> {
        // As git does. Hashing each object again would take a tenth of the time.
        git2::opts::strict_hash_verification(false);
        let repo = Repository::open(root).map_err(said)?;
        if repo.config().and_then(|config| config.get_bool("core.sparseCheckout")).unwrap_or(false)
        {
            return Err("libgit2 takes the files outside a sparse checkout for deleted".to_owned());
        }
        Ok(Self {
            attributes: Attributes::new(&repo, root),
            repo,
            root: root.to_owned(),
            scope: RefCell::default(),
        })
    }

    fn tree(&self, commit: &str) -> Answer<Tree<'_>> {
        self.repo.find_commit(oid(commit)?).and_then(|commit| commit.tree()).map_err(said)
    }

    /// One with at least the entries under `dir`. It becomes the repository's, in memory only, or libgit2
    /// would load the whole to look for attributes.
    fn index(&self, dir: &str) -> Answer<Index> {
        let ignores_case = || {
            self.repo
                .config()
                .and_then(|config| config.get_bool("core.ignoreCase"))
                .unwrap_or(false)
        };
        if *self.scope.borrow() != dir && !ignores_case() {
            let file = self.repo.path().join("index");
            let scoped = Some(dir)
                .filter(|dir| !dir.is_empty())
                .and_then(|dir| scoped_index::read(&file, dir));
            let mut index = scoped.map_or_else(|| Index::open(&file), Ok).map_err(said)?;
            self.repo.set_index(&mut index).map_err(said)?;
            self.scope.replace(dir.to_owned());
        }
        self.repo.index().map_err(said)
    }
}

impl Backend for Library {
    fn resolve(&self, revision: &str) -> Answer<Option<Id>> {
        let commit = self.repo.revparse_single(revision).and_then(|object| object.peel_to_commit());
        Ok(optional(commit)?.map(|commit| commit.id().to_string()))
    }

    fn symbolic_target(&self, name: &str) -> Answer<Option<String>> {
        let found = optional(self.repo.find_reference(name))?;
        let target = found.as_ref().and_then(|found| found.symbolic_target_bytes());
        Ok(target.map(|target| String::from_utf8_lossy(target).into_owned()))
    }

    fn remotes(&self) -> Answer<Vec<String>> {
        let names = self.repo.remotes().map_err(said)?;
        Ok(names.iter_bytes().map(|name| String::from_utf8_lossy(name).into_owned()).collect())
    }

    fn entry(&self, commit: &str, path: &str) -> Answer<Option<Id>> {
        let entry = optional(self.tree(commit)?.get_path(Path::new(path)))?;
        Ok(entry.map(|entry| entry.id().to_string()))
    }

    fn merge_base(&self, one: &str, other: &str) -> Answer<Option<Id>> {
        Ok(optional(self.repo.merge_base(oid(one)?, oid(other)?))?.map(|id| id.to_string()))
    }

    fn is_shallow(&self) -> Answer<bool> {
        Ok(self.repo.commondir().join("shallow").exists())
    }

    fn between(&self, from: &str, to: &str, dir: &str) -> Answer<Vec<Difference>> {
        trees::compare(&self.repo, [self.tree(from)?.id(), self.tree(to)?.id()], dir).map_err(said)
    }

    fn staged(&self, from: Option<&str>, dir: &str) -> Answer<Vec<Difference>> {
        let from = from.map(|commit| self.tree(commit)).transpose()?;
        let index = self.index(dir)?;
        Ok(differences(
            &self
                .repo
                .diff_tree_to_index(from.as_ref(), Some(&index), Some(&mut options(dir)))
                .map_err(said)?,
        ))
    }

    fn unstaged(&self, dir: &str) -> Answer<Vec<Difference>> {
        let mut options = options(dir);
        options.include_untracked(true).recurse_untracked_dirs(true).include_ignored(true);
        let index = self.index(dir)?;
        let diff =
            self.repo.diff_index_to_workdir(Some(&index), Some(&mut options)).map_err(said)?;
        let mut negations = Negations::new(&self.root);
        for delta in diff.deltas() {
            let path = path_of(&delta.new_file());
            match delta.status() {
                Delta::Modified => self.attributes.refuse_converted(&self.repo, &path)?,
                Delta::Ignored if negations.bring_back(&path) => {
                    return Err(format!("libgit2 overlooks the `!` rule that brings {path} back"));
                }
                Delta::Deleted
                    if index
                        .get_path(Path::new(&path), 0)
                        .is_some_and(|entry| skips_worktree(&entry)) =>
                {
                    return Err(format!("libgit2 overlooks the skip-worktree flag of {path}"));
                }
                _ => {}
            }
        }
        Ok(differences(&diff))
    }

    fn read(&self, blobs: &[(&str, &str)], max_bytes: u64) -> Answer<Vec<Option<Vec<u8>>>> {
        let objects = self.repo.odb().map_err(said)?;
        let read_one = |&(id, path): &(&str, &str)| {
            self.attributes.refuse_converted(&self.repo, path)?;
            let (size, _) = objects.read_header(oid(id)?).map_err(said)?;
            if size as u64 > max_bytes {
                return Ok(None);
            }
            Ok(Some(objects.read(oid(id)?).map_err(said)?.data().to_vec()))
        };
        blobs.iter().map(read_one).collect()
    }

    fn history_since(&self, head: &str, seconds: i64) -> Answer<Vec<Commit>> {
        let mut history = Vec::new();
        let mut next = Some(self.repo.find_commit(oid(head)?).map_err(said)?);
        while let Some(commit) = next {
            let made = commit.time().seconds();
            history.push(Commit { id: commit.id().to_string(), seconds: made });
            next = commit.parent(0).ok().filter(|_| made >= seconds);
        }
        Ok(history)
    }

    fn recent_changes(&self, head: &str, dir: &str, most: usize) -> Answer<Vec<Vec<String>>> {
        // libgit2's sorted walk reads all of the history before it gives the first commit.
        let head = self.repo.find_commit(oid(head)?).map_err(said)?;
        let mut waiting = BinaryHeap::from([(head.time().seconds(), head.id())]);
        let (mut seen, mut changes) = (HashSet::new(), Vec::new());
        while changes.len() < most
            && let Some((_, id)) = waiting.pop()
        {
            let commit = self.repo.find_commit(id).map_err(said)?;
            let parents: Vec<_> = commit.parents().collect();
            if let [parent] = &parents[..] {
                let trees = [parent.tree_id(), commit.tree_id()];
                let differences = trees::compare(&self.repo, trees, dir).map_err(said)?;
                changes.push(differences.into_iter().map(|each| each.path).collect());
            }
            let unseen = parents.iter().filter(|parent| seen.insert(parent.id()));
            waiting.extend(unseen.map(|parent| (parent.time().seconds(), parent.id())));
        }
        Ok(changes)
    }

    fn checked_out_at(&self, seconds: i64) -> Answer<Option<Id>> {
        // Asking libgit2 for a reflog that does not exist would create it.
        if !self.repo.reference_has_log("HEAD").map_err(said)? {
            return Ok(None);
        }
        let log = self.repo.reflog("HEAD").map_err(said)?;
        let entry = log.iter().find(|entry| entry.committer().when().seconds() <= seconds);
        Ok(entry.map(|entry| entry.id_new().to_string()))
    }

    fn objects_dir(&self) -> Answer<PathBuf> {
        Ok(self.repo.commondir().join("objects"))
    }

    fn git_dir(&self) -> Answer<PathBuf> {
        Ok(self.repo.path().to_owned())
    }
}

fn skips_worktree(entry: &git2::IndexEntry) -> bool {
    git2::IndexEntryExtendedFlag::from_bits_truncate(entry.flags_extended).is_skip_worktree()
}
