use std::path::{Path, PathBuf};

use acm_base::text::{self, MIB};
use acm_base::{Error, ErrorCode, Result};

use crate::backend::{Answer, Backend, Executable, Id, Library};

pub(crate) const MAX_FILE_BYTES: u64 = 8 * MIB;

/// The top of the working tree that holds `dir`: a clone, a linked worktree or a submodule.
pub fn find_root(dir: &Path) -> Option<&Path> {
    dir.ancestors().find(|dir| dir.join(".git").is_file() || dir.join(".git/HEAD").exists())
}

pub struct Git {
    pub(crate) root: PathBuf,
    library: Option<Library>,
    executable: Option<Executable>,
    /// `None` before the first commit.
    pub(crate) head: Option<Id>,
}

impl Git {
    pub fn open(root: &Path) -> Result<Self> {
        Self::with(root, Library::open(root).ok(), Some(Executable::new(root)))
    }

    /// For checking the two backends against each other.
    pub fn open_with_library_alone(root: &Path) -> Result<Self> {
        Self::with(root, Library::open(root).ok(), None)
    }

    pub fn open_with_executable_alone(root: &Path) -> Result<Self> {
        Self::with(root, None, Some(Executable::new(root)))
    }

    fn with(root: &Path, library: Option<Library>, executable: Option<Executable>) -> Result<Self> {
        let mut repo = Self { root: root.to_owned(), library, executable, head: None };
        repo.head = repo.ask(|git| git.resolve("HEAD"))?;
        Ok(repo)
    }

    /// Asks libgit2, and the executable where libgit2 fails or declines.
    pub(crate) fn ask<T>(&self, question: impl Fn(&dyn Backend) -> Answer<T>) -> Result<T> {
        let first = self
            .library
            .as_ref()
            .map_or_else(|| Err("libgit2 cannot open it".to_owned()), |git| question(git));
        let answer = match (first, &self.executable) {
            (Err(_), Some(git)) => question(git),
            (answer, _) => answer,
        };
        answer.map_err(|cause| {
            Error::new(
                ErrorCode::NotARepository,
                format!("The git repository at {} cannot be read: {cause}", self.root.display()),
                "Make sure that git is on the server's PATH and that `git status` works in that folder. \
                 A partial clone also needs its remote.",
            )
        })
    }

    /// The decoded text of each `(blob, path)` that is present and not too large.
    pub(crate) fn texts(&self, blobs: &[Option<(&str, &str)>]) -> Result<Vec<Option<String>>> {
        let present: Vec<(&str, &str)> = blobs.iter().flatten().copied().collect();
        if present.is_empty() {
            return Ok(vec![None; blobs.len()]);
        }
        let mut contents = self.ask(|git| git.read(&present, MAX_FILE_BYTES))?.into_iter();
        Ok(blobs
            .iter()
            .map(|blob| blob.and_then(|_| contents.next()?).as_deref().map(text::decode))
            .collect())
    }
}
