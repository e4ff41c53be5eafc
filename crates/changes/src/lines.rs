use acm_base::{Error, Result};
use git2::{DiffOptions, Patch};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LineChanges {
    /// Ascending, numbered as in the new text.
    pub added: Vec<u32>,
    /// Ascending, numbered as in the old text.
    pub removed: Vec<u32>,
}

/// The lines that `git diff -U0` would show.
pub fn changed_lines(old: Option<&str>, new: &str) -> Result<LineChanges> {
    let Some(old) = old else {
        return Ok(LineChanges {
            added: (1..=new.lines().count() as u32).collect(),
            removed: Vec::new(),
        });
    };
    let mut options = DiffOptions::new();
    options.context_lines(0).interhunk_lines(0).indent_heuristic(true).force_text(true);
    let patch = Patch::from_buffers(old.as_bytes(), None, new.as_bytes(), None, Some(&mut options))
        .map_err(Error::internal)?;
    let mut changes = LineChanges::default();
    for index in 0..patch.num_hunks() {
        let (hunk, _) = patch.hunk(index).map_err(Error::internal)?;
        changes.added.extend(hunk.new_start()..hunk.new_start() + hunk.new_lines());
        changes.removed.extend(hunk.old_start()..hunk.old_start() + hunk.old_lines());
    }
    Ok(changes)
}
