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
    /// See `Examined::moved_lines`.
    pub moved_lines: Vec<u32>,
}

impl Version {
    fn shape(&self) -> Option<&Shape> {
        self.source.shape()
    }

    /// No shape holds the list of exports.
    fn exports(&self) -> usize {
        self.source.script().map_or(0, |script| script.exports.len() + script.star_exports.len())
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

/// Takes the lines in `ranges` out of `lines`, and says whether there were any.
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
        let mut file = Self {
            old,
            new,
            changes,
            is_reformatted: false,
            is_moved: false,
            moved_lines: Vec::new(),
        };
        let woken = file.uncommented();
        file.drop_reformatted();
        file.changes.added.extend(woken);
        file.changes.added.sort_unstable();
        Ok(file)
    }

    pub fn source(&self) -> &Arc<Source> {
        &self.new.source
    }

    pub fn lines(&self) -> &[u32] {
        &self.changes.added
    }

    /// The file as it was at the base, where its path was `path`.
    pub fn base(&self, path: &str) -> Option<Base> {
        let source = Arc::clone(&self.old.as_ref()?.source);
        Some(Base { source, path: path.to_owned(), removed: self.changes.removed.clone() })
    }

    /// The lines whose comment marks were taken away. They count as new code, although their own text is untouched.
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
        let may_be_reformatted = !self.changes.removed.is_empty()
            && self.changes.added.iter().any(|&line| self.new.is_code(line));
        if !may_be_reformatted {
            return;
        }
        let Some(old) = self.old.as_ref().and_then(Version::shape) else { return };
        let Some(new) = self.new.shape() else { return };
        let is_same = old.is_same(new);
        let same =
            self.changes.hunks.iter().filter(|(was, is)| is_same || old.on(was).eq(new.on(is)));
        let (was, is): (Vec<_>, Vec<_>) = same.cloned().unzip();
        take_out(&mut self.changes.removed, &was);
        self.is_reformatted = take_out(&mut self.changes.added, &is);
    }

    /// Whether the change takes code away. Commenting code out counts too, as does moving a brace, adding an
    /// `else`, or turning `catch` into `finally`.
    pub fn removes_code(&self) -> bool {
        let Some(old) = &self.old else { return false };
        match (old.shape(), self.new.shape()) {
            (Some(was), Some(is)) if !self.is_moved => {
                !was.is_same(is) || old.exports() > self.new.exports()
            }
            _ => self.changes.removed.iter().any(|&line| old.is_code(line)),
        }
    }
}

/// Leaves out the declarations that only went from one place to another, in one file or between two.
pub(super) fn drop_moves(files: &mut [&mut FileChange]) {
    let left: HashSet<&str> = files
        .iter()
        .filter_map(|file| Some(file.old.as_ref()?.heads(&file.changes.removed)))
        .flatten()
        .collect();
    if left.is_empty() {
        return;
    }
    let heads: HashSet<&str> = files
        .iter()
        .flat_map(|file| file.new.heads(&file.changes.added))
        .filter(|head| left.contains(head))
        .collect();
    let candidates = |version: &Version, lines: &[u32]| {
        if version.heads(lines).any(|head| heads.contains(head)) {
            version.declarations_on(lines)
        } else {
            Vec::new()
        }
    };
    let (gone, come): (Vec<_>, Vec<_>) = files
        .par_iter()
        .map(|file| {
            let gone = file.old.as_ref().map(|old| candidates(old, &file.changes.removed));
            (gone.unwrap_or_default(), candidates(&file.new, &file.changes.added))
        })
        .unzip();
    let hashes = |all: &[Vec<(u64, Range<u32>)>]| {
        all.iter().flatten().map(|(hash, _)| *hash).collect::<HashSet<_>>()
    };
    let moved = &hashes(&gone) & &hashes(&come);
    let ranges = |found: Vec<(u64, Range<u32>)>| -> Vec<Range<u32>> {
        found.into_iter().filter(|(hash, _)| moved.contains(hash)).map(|(_, lines)| lines).collect()
    };
    for ((file, gone), come) in files.iter_mut().zip(gone).zip(come) {
        let arrived = ranges(come);
        file.moved_lines = arrived.iter().cloned().flatten().collect();
        file.is_moved = take_out(&mut file.changes.removed, &ranges(gone))
            | take_out(&mut file.changes.added, &arrived);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change(old: &str, new: &str) -> FileChange {
        let source = |text: &str| Arc::new(Source::new("a.ts", text.to_owned()));
        FileChange::new(Some(source(old)), source(new)).unwrap()
    }

    #[test]
    fn only_code_that_runs_differently_counts_as_changed() {
        let cases: [(&str, &str, &[u32]); 4] = [
            ("a();\nb(1);\n", "a();\nb(2);\n", &[2]),
            ("a(1, 2);\n", "a(\n  1,\n  2,\n);\n", &[]),
            ("const n = a();\n", "const n: number = a();\n", &[]),
            ("/*\na();\n*/\n", "a();\n", &[1]),
        ];
        for (old, new, lines) in cases {
            assert_eq!(change(old, new).lines(), lines, "{new}");
        }
    }

    #[test]
    fn code_that_is_deleted_or_commented_out_is_removed() {
        for (new, is_removed) in
            [("a();\n", true), ("a();\n// b();\n", true), ("a();\nb();\n", false)]
        {
            assert_eq!(change("a();\n// Note.\nb();\n", new).removes_code(), is_removed, "{new}");
        }
    }

    #[test]
    fn a_function_has_moved_only_if_it_arrives_unchanged() {
        let function = |result: u8| format!("function fee() {{\n  return {result};\n}}\n");
        for (result, is_moved) in [(1, true), (2, false)] {
            let (mut from, mut to) = (change(&function(1), ""), change("", &function(result)));
            drop_moves(&mut [&mut from, &mut to]);
            assert_eq!((to.is_moved, to.lines().is_empty()), (is_moved, is_moved));
        }
    }
}
