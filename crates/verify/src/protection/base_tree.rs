//! Lays out the project as it was at the base, in a scratch folder. What git does not hold is linked, so nothing is
//! installed or built.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

use acm_base::process::Scratch;
use acm_base::text::MIB;
use acm_base::{Cancel, Error, ErrorCode, Result, paths};
use acm_survey::{Diff, Project};
use rayon::prelude::*;

/// A larger file is data or a tool, and a link to it does as well as a copy.
const MOST_COPIED_BYTES: u64 = MIB;
/// Runners write into these folders of `node_modules`, so the copy gets none.
const CACHES: [&str; 3] = [".cache", ".tmp", ".vite"];

pub(super) struct BaseTree {
    pub root: PathBuf,
    _scratch: Scratch,
}

struct Layout<'l> {
    from: &'l Path,
    to: &'l Path,
    /// The folders that are made, and not linked.
    folders: BTreeSet<&'l str>,
    /// The files that git holds in those, and the changed ones, which the base's text replaces.
    held: BTreeSet<&'l str>,
    changed: BTreeSet<&'l str>,
}

impl BaseTree {
    /// `dirs` are copied whole. Of the folders above them, only the files are.
    pub fn lay_out(
        project: &Project,
        diff: &Diff,
        dirs: &BTreeSet<&str>,
        cancel: &Cancel,
    ) -> Result<Self> {
        let (scratch, repo) = (Scratch::new()?, &project.repo);
        // Some configs go by the name of the project's folder.
        let name = repo.root.file_name().unwrap_or("project".as_ref());
        let root = paths::canonical(scratch.path()).map_err(failure)?.join(name);
        let listings: Vec<_> = dirs.iter().map(|dir| repo.files(dir, cancel)).collect();
        let diffs = dirs.iter().map(|dir| diff.within(project, dir)).collect::<Result<Vec<_>>>()?;
        let mut old = Vec::new();
        for diff in &diffs {
            old.extend(diff.old_files(project, |_| true)?);
        }
        // The text of a binary file is not its bytes, so the branch's version of it stands in.
        let (old, binary): (Vec<_>, Vec<_>) =
            old.into_iter().partition(|it| !it.text.contains(['\0', '\u{fffd}']));
        let held: BTreeSet<&str> =
            listings.iter().flat_map(|it| it.iter()).map(String::as_str).collect();
        let files = held.iter().copied().chain(old.iter().map(|it| it.path.as_str()));
        let changed = diffs
            .iter()
            .flat_map(Diff::paths)
            .filter(|path| binary.iter().all(|it| it.path != **path));
        let layout = Layout {
            from: &repo.root,
            to: &root,
            folders: files.flat_map(|path| paths::ancestors(paths::parent(path))).collect(),
            changed: changed.map(String::as_str).collect(),
            held: held.clone(),
        };
        layout
            .folders
            .iter()
            .try_for_each(|dir| fs::create_dir_all(root.join(dir)))
            .map_err(failure)?;
        layout.folders.par_iter().try_for_each(|dir| layout.fill(dir)).map_err(failure)?;
        let tree = Self { root, _scratch: scratch };
        old.iter().try_for_each(|file| tree.write(&file.path, &file.text))?;
        cancel.check().map(|()| tree)
    }

    /// A link is replaced and not followed, since it leads to the user's own file.
    pub fn write(&self, path: &str, text: &str) -> Result<()> {
        let file = self.root.join(path);
        let folder = paths::canonical(&self.root.join(paths::parent(path))).map_err(failure)?;
        if !folder.starts_with(&self.root) {
            return Ok(());
        }
        fs::remove_file(&file).ok();
        fs::File::create_new(&file)
            .and_then(|mut it| io::Write::write_all(&mut it, text.as_bytes()))
            .map_err(failure)
    }
}

fn failure(cause: io::Error) -> Error {
    Error::new(
        ErrorCode::InvalidPath,
        format!(
            "The base's tests cannot be laid out in {}: {cause}.",
            std::env::temp_dir().display()
        ),
        "Free some space there, or point TMPDIR at a folder in which you may make links.",
    )
}

impl Layout<'_> {
    fn fill(&self, dir: &str) -> io::Result<()> {
        for entry in self.from.join(dir).read_dir().into_iter().flatten().flatten() {
            let path = paths::join(dir, &entry.file_name().to_string_lossy());
            let (from, to) = (entry.path(), self.to.join(dir).join(entry.file_name()));
            let Ok(metadata) = entry.metadata() else { continue };
            if entry.file_name() == ".git"
                || self.folders.contains(&*path)
                || self.changed.contains(&*path)
            {
                continue;
            }
            if entry.file_name() == "node_modules" {
                self.link_packages(&from, &to)?;
            } else if metadata.is_file()
                && (metadata.len() <= MOST_COPIED_BYTES || acm_source::is_code(&path))
            {
                // A file that we may not read is of no use to the tests either.
                fs::copy(&from, &to).map(drop).or_else(|_| self.link(&from, &to))?;
            } else {
                self.link(&from, &to)?;
            }
        }
        Ok(())
    }

    /// Each package gets a link of its own, so that one of the workspace leads to the base's code.
    fn link_packages(&self, from: &Path, to: &Path) -> io::Result<()> {
        fs::create_dir(to)?;
        for entry in from.read_dir().into_iter().flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with('@') {
                self.link_packages(&entry.path(), &to.join(&name))?;
            } else if !CACHES.iter().any(|cache| name.starts_with(cache)) {
                self.link(&entry.path(), &to.join(&name))?;
            }
        }
        Ok(())
    }

    fn link(&self, from: &Path, to: &Path) -> io::Result<()> {
        let real = paths::canonical(from).unwrap_or_else(|_| from.to_owned());
        let inner = paths::inside(self.from, &real)
            .filter(|it| self.folders.contains(&**it) || self.held.contains(&**it) && real != from);
        symlink(&inner.map_or(from.to_owned(), |inner| self.to.join(inner)), to, real.is_dir())
    }
}

#[cfg(unix)]
fn symlink(target: &Path, link: &Path, _: bool) -> io::Result<()> {
    std::os::unix::fs::symlink(target, link)
}

#[cfg(windows)]
fn symlink(target: &Path, link: &Path, is_folder: bool) -> io::Result<()> {
    use std::os::windows::fs::{symlink_dir, symlink_file};
    if is_folder { symlink_dir(target, link) } else { symlink_file(target, link) }
}
