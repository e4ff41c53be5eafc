use std::collections::BTreeMap;

use acm_base::{Result, paths, text};

use crate::backend::{Difference, Id};
use crate::git::MAX_FILE_BYTES;
use crate::{Base, Git, renames};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    Added,
    Modified,
    Deleted,
    Untracked,
}

/// The kinds of uncommitted work that count as part of the change.
#[derive(Clone, Copy, Debug)]
pub struct Include {
    pub uncommitted: bool,
    pub untracked: bool,
}

impl Include {
    pub const EVERYTHING: Self = Self { uncommitted: true, untracked: true };
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ChangedFile {
    pub path: String,
    /// A renamed file is `Modified`, under its new name.
    pub status: Status,
    pub renamed_from: Option<String>,
    old: Option<Id>,
    /// This blob is set if the change ends at HEAD, and not in the working tree.
    committed: Option<Id>,
}

impl ChangedFile {
    fn new(difference: Difference, exists: bool, committed: Option<Id>) -> Option<Self> {
        let existed = difference.old.is_some();
        let status = if existed && exists {
            Status::Modified
        } else if existed {
            Status::Deleted
        } else if !exists {
            return None;
        } else if difference.is_untracked {
            Status::Untracked
        } else {
            Status::Added
        };
        Some(Self {
            path: difference.path,
            status,
            renamed_from: None,
            old: difference.old,
            committed,
        })
    }

    /// Treats a renamed file as a new one.
    pub fn without_its_past(self) -> Self {
        Self { status: Status::Added, renamed_from: None, old: None, ..self }
    }

    fn is_new(&self) -> bool {
        matches!(self.status, Status::Added | Status::Untracked)
    }
}

impl Git {
    /// Lists the files under `dir` that differ from the base, in path order.
    pub fn changes(&self, base: &Base, dir: &str, include: Include) -> Result<Vec<ChangedFile>> {
        let mut files = if include.uncommitted {
            self.to_working_tree(base.merge_base.as_deref(), dir)?
        } else {
            self.to_head(base, dir)?
        };
        if include.untracked && !include.uncommitted {
            let untracked = self.to_working_tree(self.head.as_deref(), dir)?;
            files.extend(untracked.into_iter().filter(|file| file.status == Status::Untracked));
        }
        let is_wanted = |path: &str| include.untracked && !paths::is_carried_result(path);
        files.retain(|file| file.status != Status::Untracked || is_wanted(&file.path));
        if files.iter().any(ChangedFile::is_new) {
            self.follow_renames(base, dir, &mut files)?;
        }
        files.sort_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    /// Reads each file as it was at the base. One that is new, too large or missing from the clone is
    /// `None`.
    pub fn old_texts(&self, files: &[&ChangedFile]) -> Result<Vec<Option<String>>> {
        let blobs = files.iter().map(|file| {
            Some((file.old.as_deref()?, file.renamed_from.as_deref().unwrap_or(&file.path)))
        });
        self.texts(&blobs.collect::<Vec<_>>())
    }

    /// Reads each file as it is where the change ends. One that cannot be read is `None`.
    pub fn new_texts(&self, files: &[&ChangedFile]) -> Result<Vec<Option<String>>> {
        let blobs: Vec<_> = files
            .iter()
            .map(|file| Some((file.committed.as_deref()?, file.path.as_str())))
            .collect();
        let from_disk = |file: &ChangedFile| {
            let path = paths::absolute(&self.root, &file.path);
            match std::fs::read_link(&path) {
                Ok(target) => Some(target.to_string_lossy().into_owned()),
                Err(_) => text::read(&path, MAX_FILE_BYTES).ok(),
            }
        };
        let texts = self.texts(&blobs)?.into_iter().zip(files);
        Ok(texts
            .map(
                |(committed, file)| {
                    if file.committed.is_some() { committed } else { from_disk(file) }
                },
            )
            .collect())
    }

    fn to_head(&self, base: &Base, dir: &str) -> Result<Vec<ChangedFile>> {
        let (Some(from), Some(head)) = (&base.merge_base, &self.head) else {
            return Ok(Vec::new());
        };
        let files = self.ask(|backend| backend.between(from, head, dir))?.into_iter().filter_map(
            |difference| {
                let committed = difference.new.clone();
                ChangedFile::new(difference, committed.is_some(), committed)
            },
        );
        Ok(files.collect())
    }

    pub(crate) fn to_working_tree(
        &self,
        from: Option<&str>,
        dir: &str,
    ) -> Result<Vec<ChangedFile>> {
        let by_path = |differences: Vec<Difference>| -> BTreeMap<String, Difference> {
            // A nested repository is listed as a folder.
            differences
                .into_iter()
                .filter(|each| !each.path.ends_with('/'))
                .map(|each| (each.path.clone(), each))
                .collect()
        };
        let mut unstaged = by_path(self.ask(|backend| backend.unstaged(dir))?);
        let (mut files, mut changed_twice) = (Vec::new(), Vec::new());
        for (path, staged) in by_path(self.ask(|backend| backend.staged(from, dir))?) {
            match unstaged.remove(&path) {
                Some(_) => changed_twice.extend(ChangedFile::new(staged, self.exists(&path), None)),
                None => {
                    let exists = staged.new.is_some();
                    files.extend(ChangedFile::new(staged, exists, None));
                }
            }
        }
        files.extend(self.without_undone(changed_twice)?);
        files.extend(
            unstaged
                .into_iter()
                .filter_map(|(path, each)| ChangedFile::new(each, self.exists(&path), None)),
        );
        Ok(files)
    }

    fn exists(&self, path: &str) -> bool {
        paths::absolute(&self.root, path)
            .symlink_metadata()
            .is_ok_and(|metadata| !metadata.is_dir())
    }

    /// Drops the files whose second change put back what the base has.
    fn without_undone(&self, files: Vec<ChangedFile>) -> Result<Vec<ChangedFile>> {
        let all: Vec<&ChangedFile> = files.iter().collect();
        let sides = self.old_texts(&all)?.into_iter().zip(self.new_texts(&all)?);
        Ok(files
            .into_iter()
            .zip(sides)
            .filter(|(_, (old, new))| old.is_none() || old != new)
            .map(|(file, _)| file)
            .collect())
    }

    fn follow_renames(&self, base: &Base, dir: &str, files: &mut Vec<ChangedFile>) -> Result<()> {
        let is_deleted = |file: &ChangedFile| file.status == Status::Deleted;
        let mut gone: Vec<ChangedFile> =
            files.iter().filter(|file| is_deleted(file)).cloned().collect();
        if !dir.is_empty() {
            // A committed move may have started outside `dir`.
            gone.extend(
                self.to_head(base, "")?
                    .into_iter()
                    .filter(|file| is_deleted(file) && !paths::contains(dir, &file.path)),
            );
        }
        if gone.is_empty() {
            return Ok(());
        }
        let arrived: Vec<usize> = (0..files.len()).filter(|&index| files[index].is_new()).collect();
        let (old, new): (Vec<_>, Vec<_>) =
            (gone.iter().collect(), arrived.iter().map(|&index| &files[index]).collect());
        let candidates =
            |files: &[&ChangedFile], texts: Vec<Option<String>>| -> Vec<renames::Candidate> {
                let named = files.iter().zip(texts);
                named
                    .map(|(file, text)| renames::Candidate {
                        path: file.path.clone(),
                        text: text.unwrap_or_default(),
                    })
                    .collect()
            };
        let pairs = renames::pair(
            &candidates(&old, self.old_texts(&old)?),
            &candidates(&new, self.new_texts(&new)?),
        );
        for &(from, to) in &pairs {
            let file = &mut files[arrived[to]];
            file.status = Status::Modified;
            file.renamed_from = Some(gone[from].path.clone());
            file.old = gone[from].old.clone();
        }
        let moved: std::collections::HashSet<&str> =
            pairs.iter().map(|&(from, _)| gone[from].path.as_str()).collect();
        files.retain(|file| !(is_deleted(file) && moved.contains(file.path.as_str())));
        Ok(())
    }
}
