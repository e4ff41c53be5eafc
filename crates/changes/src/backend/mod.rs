mod attributes;
mod executable;
mod library;
mod negations;
mod scoped_index;
mod trees;

use std::path::PathBuf;

pub(crate) use executable::Executable;
pub(crate) use library::Library;

/// An object id in hexadecimal.
pub(crate) type Id = String;

/// What the backend said when it could not answer.
pub(crate) type Answer<T> = Result<T, String>;

/// A path that differs between two states. Submodules are never listed.
#[derive(Clone, Debug)]
pub(crate) struct Difference {
    pub path: String,
    /// The blob on the older side, where there is one.
    pub old: Option<Id>,
    /// The blob on the newer side, where that side is a commit.
    pub new: Option<Id>,
    pub is_untracked: bool,
}

pub(crate) struct Commit {
    pub id: Id,
    pub seconds: i64,
}

/// Every `dir` is a literal repository-relative folder, and `""` means all.
pub(crate) trait Backend {
    fn resolve(&self, revision: &str) -> Answer<Option<Id>>;
    /// The full name of the ref that a symbolic one stands for.
    fn symbolic_target(&self, name: &str) -> Answer<Option<String>>;
    fn remotes(&self) -> Answer<Vec<String>>;
    /// The blob, or the commit of a submodule, that `commit` has at `path`.
    fn entry(&self, commit: &str, path: &str) -> Answer<Option<Id>>;
    fn merge_base(&self, one: &str, other: &str) -> Answer<Option<Id>>;
    fn is_shallow(&self) -> Answer<bool>;
    fn between(&self, from: &str, to: &str, dir: &str) -> Answer<Vec<Difference>>;
    /// From a commit, or from nothing, to the index.
    fn staged(&self, from: Option<&str>, dir: &str) -> Answer<Vec<Difference>>;
    /// From the index to the working tree, with untracked files.
    fn unstaged(&self, dir: &str) -> Answer<Vec<Difference>>;
    /// Each `(blob, path)` as it would be checked out, or `None` where it is missing or over `max_bytes`.
    fn read(&self, blobs: &[(&str, &str)], max_bytes: u64) -> Answer<Vec<Option<Vec<u8>>>>;
    /// First parents from `head`, up to and including the first that is older than `seconds`.
    fn history_since(&self, head: &str, seconds: i64) -> Answer<Vec<Commit>>;
    /// The paths under `dir` of each of the latest commits that has one parent.
    fn recent_changes(&self, head: &str, dir: &str, most: usize) -> Answer<Vec<Vec<String>>>;
    /// What HEAD's reflog says was checked out at that time.
    fn checked_out_at(&self, seconds: i64) -> Answer<Option<Id>>;
    fn objects_dir(&self) -> Answer<PathBuf>;
    /// The git folder of this working tree alone.
    fn git_dir(&self) -> Answer<PathBuf>;
}
