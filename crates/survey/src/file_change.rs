//! From the lines that differ to the code that changed. Layout, types and moves are no change, and some
//! edits change what runs without adding a line that does.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use acm_base::Result;
use acm_changes::{LineChanges, changed_lines};
use acm_source::{LineKind, Shape, Source};
use rayon::prelude::*;

use crate::Base;

/// One text of a file.
struct Version {
    source: Arc<Source>,
}

pub(super) struct FileChange {
    old: Option<Version>,
    new: Version,
    changes: LineChanges,
    pub is_reformatted: bool,
    pub is_moved: bool,
}

impl Version {
    fn shape(&self) -> Option<&Shape> {
        self.source.shape()
    }

    fn is_code(&self, line: u32) -> bool {
        self.source.facts().line_kind(line) == LineKind::Code
    }

    fn texts<'v>(&'v self, lines: &'v [u32]) -> impl Iterator<Item = &'v str> {
        let all =
            (1..).zip(self.source.text.lines()).take_while(|(line, _)| Some(line) <= lines.last());
        all.filter(|(line, _)| lines.binary_search(line).is_ok()).map(|(_, text)| text)
    }

    /// The first lines of top-level declarations among `lines`, which moving leaves as they are.
    fn heads<'v>(&'v self, lines: &'v [u32]) -> impl Iterator<Item = &'v str> {
        let heads = self.texts(lines).map(|text| text.trim_start_matches("export "));
        heads.filter(|text| {
            ["function", "async", "class", "const"].iter().any(|word| text.starts_with(word))
        })
    }

    /// The top-level declarations that touch `lines`.
    fn declarations_on(&self, lines: &[u32]) -> Vec<(u64, Range<u32>)> {
        let all = self.shape().into_iter().flat_map(|shape| &shape.declarations);
        let touched = all.filter(|each| {
            lines
                .get(lines.partition_point(|&line| line < each.lines.start))
                .is_some_and(|line| each.lines.contains(line))
        });
        touched.map(|each| (each.hash, each.lines.clone())).collect()
    }
}

fn opens_comment(line: &str) -> bool {
    line.contains("/*") && !line.contains("/**") && !line.contains("*/")
        || line.contains("<!--") && !line.contains("-->")
}

/// Whether any were among them.
fn take_out(lines: &mut Vec<u32>, ranges: &[Range<u32>]) -> bool {
    let before = lines.len();
    lines.retain(|line| {
        !ranges
            .get(ranges.partition_point(|range| range.end <= *line))
            .is_some_and(|range| range.contains(line))
    });
    lines.len() < before
}

impl FileChange {
    pub fn new(old: Option<Arc<Source>>, new: Arc<Source>) -> Result<Self> {
        let changes = changed_lines(old.as_ref().map(|old| old.text.as_str()), &new.text)?;
        let (old, new) = (old.map(|source| Version { source }), Version { source: new });
        let mut edit = Self { old, new, changes, is_reformatted: false, is_moved: false };
        let woken = edit.uncommented();
        edit.drop_reformatted();
        edit.changes.added.extend(woken);
        edit.changes.added.sort_unstable();
        Ok(edit)
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.new.source
    }

    pub fn lines(&self) -> &[u32] {
        &self.changes.added
    }

    /// `path` is where the file was.
    pub fn base(&self, path: &str) -> Option<Base> {
        let source = Arc::clone(&self.old.as_ref()?.source);
        Some(Base { source, path: path.to_owned(), removed: self.changes.removed.clone() })
    }

    /// Code whose comment marks were taken away is as new as any, though its own lines are untouched.
    fn uncommented(&self) -> Vec<u32> {
        let LineChanges { added, removed, .. } = &self.changes;
        let Some(old) = self.old.as_ref().filter(|old| old.texts(removed).any(opens_comment))
        else {
            return Vec::new();
        };
        let kept_old = (1..).filter(|line| removed.binary_search(line).is_err());
        let kept_new = (1..=self.new.source.facts().line_count())
            .filter(|line| added.binary_search(line).is_err());
        let woken =
            kept_old.zip(kept_new).filter(|&(was, is)| !old.is_code(was) && self.new.is_code(is));
        woken.map(|(_, is)| is).collect()
    }

    fn drop_reformatted(&mut self) {
        let is_doubtful = !self.changes.removed.is_empty()
            && self.changes.added.iter().any(|&line| self.new.is_code(line));
        let old = self.old.as_ref().filter(|_| is_doubtful).and_then(Version::shape);
        let Some((old, new)) = old.and_then(|old| Some((old, self.new.shape()?))) else { return };
        let is_same = old.is_same(new);
        let same =
            self.changes.hunks.iter().filter(|(was, is)| is_same || old.on(was).eq(new.on(is)));
        let (was, is): (Vec<_>, Vec<_>) = same.cloned().unzip();
        take_out(&mut self.changes.removed, &was);
        self.is_reformatted = take_out(&mut self.changes.added, &is);
    }

    /// Also by commenting code out, moving a brace, adding an `else`, or turning `catch` into `finally`.
    pub fn removes_code(&self) -> bool {
        let Some(old) = &self.old else { return false };
        match (old.shape(), self.new.shape()) {
            (Some(was), Some(is)) if !self.is_moved => !was.is_same(is),
            _ => self.changes.removed.iter().any(|&line| old.is_code(line)),
        }
    }
}

/// Leaves out the declarations that only went from one place to another, in one file or between two.
pub(super) fn drop_moves(edits: &mut [&mut FileChange]) {
    let left: HashSet<&str> = edits
        .iter()
        .filter_map(|edit| Some(edit.old.as_ref()?.heads(&edit.changes.removed)))
        .flatten()
        .collect();
    if left.is_empty() {
        return;
    }
    let heads: HashSet<&str> = edits
        .iter()
        .flat_map(|edit| edit.new.heads(&edit.changes.added))
        .filter(|head| left.contains(head))
        .collect();
    let candidates = |version: &Version, lines: &[u32]| match version
        .heads(lines)
        .any(|head| heads.contains(head))
    {
        true => version.declarations_on(lines),
        false => Vec::new(),
    };
    let (gone, come): (Vec<_>, Vec<_>) = edits
        .par_iter()
        .map(|edit| {
            let gone = edit.old.as_ref().map(|old| candidates(old, &edit.changes.removed));
            (gone.unwrap_or_default(), candidates(&edit.new, &edit.changes.added))
        })
        .unzip();
    let hashes = |all: &[Vec<(u64, Range<u32>)>]| {
        all.iter().flatten().map(|(hash, _)| *hash).collect::<HashSet<_>>()
    };
    let moved = &hashes(&gone) & &hashes(&come);
    let ranges = |found: Vec<(u64, Range<u32>)>| -> Vec<Range<u32>> {
        found.into_iter().filter(|(hash, _)| moved.contains(hash)).map(|(_, lines)| lines).collect()
    };
    for ((edit, gone), come) in edits.iter_mut().zip(gone).zip(come) {
        edit.is_moved = take_out(&mut edit.changes.removed, &ranges(gone))
            | take_out(&mut edit.changes.added, &ranges(come));
    }
}
