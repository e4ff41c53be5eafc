use std::ops::Range;

use acm_base::{Error, Result};
use git2::{DiffOptions, Patch};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LineChanges {
    /// These lines ascend, and are numbered as in the new text.
    pub added: Vec<u32>,
    /// These lines ascend, and are numbered as in the old text.
    pub removed: Vec<u32>,
    /// Each hunk has its lines in the old text and its lines in the new.
    pub hunks: Vec<(Range<u32>, Range<u32>)>,
}

/// Finds the lines that `git diff -U0` would show.
pub fn changed_lines(old: Option<&str>, new: &str) -> Result<LineChanges> {
    let Some(old) = old else {
        let breaks = new.bytes().map(|byte| u32::from(byte == b'\n')).sum::<u32>();
        let lines = breaks + u32::from(!new.is_empty() && !new.ends_with('\n'));
        return Ok(LineChanges { added: (1..=lines).collect(), ..LineChanges::default() });
    };
    let mut options = DiffOptions::new();
    options.context_lines(0).interhunk_lines(0).indent_heuristic(true).force_text(true);
    let patch = Patch::from_buffers(old.as_bytes(), None, new.as_bytes(), None, Some(&mut options))
        .map_err(Error::internal)?;
    let mut changes = LineChanges::default();
    for index in 0..patch.num_hunks() {
        let (hunk, _) = patch.hunk(index).map_err(Error::internal)?;
        let old = hunk.old_start()..hunk.old_start() + hunk.old_lines();
        let new = hunk.new_start()..hunk.new_start() + hunk.new_lines();
        changes.added.extend(new.clone());
        changes.removed.extend(old.clone());
        changes.hunks.push((old, new));
    }
    Ok(changes)
}
