//! A change as git lists it, with every file of any type.

use acm_base::Result;
use acm_changes::{Base, ChangedFile, Include, Status};

use crate::Project;

#[derive(Clone)]
pub struct Diff {
    pub base: Base,
    pub files: Vec<ChangedFile>,
}

/// One file that the base had.
pub struct OldFile {
    pub path: String,
    pub text: String,
    /// Where it is now, unless it is deleted.
    pub now: Option<String>,
}

impl Diff {
    /// The same change, within another folder.
    pub fn within(&self, project: &Project, dir: &str) -> Result<Self> {
        let files = project.git()?.map(|git| git.changes(&self.base, dir, Include::EVERYTHING));
        Ok(Self { base: self.base.clone(), files: files.transpose()?.unwrap_or_default() })
    }

    /// Every path that the change touches. A file that is moved has two.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.files.iter().flat_map(|file| file.renamed_from.iter().chain([&file.path]))
    }

    /// Reads the changed files whose path at the base is wanted.
    pub fn old_files(
        &self,
        project: &Project,
        is_wanted: impl Fn(&str) -> bool,
    ) -> Result<Vec<OldFile>> {
        let old_path =
            |file: &ChangedFile| file.renamed_from.as_ref().unwrap_or(&file.path).clone();
        let existed =
            |file: &&ChangedFile| matches!(file.status, Status::Modified | Status::Deleted);
        let files: Vec<_> =
            self.files.iter().filter(existed).filter(|it| is_wanted(&old_path(it))).collect();
        let git = if files.is_empty() { None } else { project.git()? };
        let texts = git.map_or(Ok(Vec::new()), |git| git.old_texts(&files))?;
        let old_file = |(file, text): (&ChangedFile, Option<String>)| {
            let now = (file.status != Status::Deleted).then(|| file.path.clone());
            Some(OldFile { path: old_path(file), text: text?, now })
        };
        Ok(files.into_iter().zip(texts).filter_map(old_file).collect())
    }
}
