//! The only way in which an operation writes into a project.

use std::fs;
use std::io::Write;
use std::path::PathBuf;

use acm_base::{Error, ErrorCode, Result, paths};
use acm_survey::{Inquiry, Project};

use crate::call::Call;

/// The absolute path, unless it or a link on the way to it leaves the repository.
pub(crate) fn writable(call: &Call, project: &Project, path: &str) -> Result<PathBuf> {
    let file = project.repo.absolute(path);
    call.confine("the file to write", &file)?;
    let existing = file.ancestors().find(|start| start.symlink_metadata().is_ok());
    let real = existing.and_then(|start| paths::canonical(start).ok());
    if real.is_some_and(|real| real.starts_with(&project.repo.root))
        && !paths::normalize(path).starts_with("..")
    {
        return Ok(file);
    }
    let message = format!("{path} leads outside the repository, so nothing was written.");
    Err(Error::new(
        ErrorCode::InvalidPath,
        message,
        "Replace the link on its way with a folder, or choose a folder inside.",
    ))
}

/// Writes through a rename, so that a failed write leaves an earlier file whole.
pub(crate) fn write(call: &Call, project: &Project, path: &str, text: &str) -> Result<()> {
    let file = writable(call, project, path)?;
    let file = paths::canonical(&file).unwrap_or(file);
    let save = || -> std::io::Result<()> {
        let folder = file.parent().unwrap_or(&file);
        fs::create_dir_all(folder)?;
        // A file that is made this way gets the user's usual rights, and not a temporary file's narrow ones.
        let mut draft =
            tempfile::Builder::new().make_in(folder, |path| fs::File::create_new(path))?;
        // The rights come before the text, which may hold secrets.
        if let Ok(old) = file.metadata() {
            draft.as_file().set_permissions(old.permissions())?;
        }
        draft.write_all(text.as_bytes())?;
        draft.persist(&file)?;
        Ok(())
    };
    save().map_err(|cause| {
        Error::new(
            ErrorCode::InvalidPath,
            format!("{path} cannot be written: {cause}."),
            "Make its folder writable, and call again.",
        )
    })
}
