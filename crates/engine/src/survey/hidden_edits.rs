//! Edits that change what runs without adding a line that does.

use acm_base::digest;
use acm_changes::LineChanges;
use acm_source::{LineKind, Source, is_script};

fn any_of(source: &Source, lines: &[u32], holds: impl Fn(&str) -> bool) -> bool {
    (1..)
        .zip(source.text.lines())
        .any(|(line, text)| lines.binary_search(&line).is_ok() && holds(text.trim()))
}

fn opens_comment(line: &str) -> bool {
    line.contains("/*") && !line.contains("/**") && !line.contains("*/")
}

/// Code whose comment marks were taken away is as new as any, though its own lines are untouched.
pub(super) fn add_uncommented(old: &Source, new: &Source, changes: &mut LineChanges) {
    if !any_of(old, &changes.removed, opens_comment) {
        return;
    }
    let kept_old = (1..).filter(|line| changes.removed.binary_search(line).is_err());
    let kept_new =
        (1..=new.facts().line_count()).filter(|line| changes.added.binary_search(line).is_err());
    let is_code = |source: &Source, line| source.facts().line_kind(line) == LineKind::Code;
    let woken: Vec<u32> = kept_old
        .zip(kept_new)
        .filter(|&(was, is)| !is_code(old, was) && is_code(new, is))
        .map(|(_, is)| is)
        .collect();
    changes.added.extend(woken);
    changes.added.sort_unstable();
}

/// Also by commenting code out, moving a brace, adding an `else`, or turning `catch` into `finally`.
pub(super) fn removes_code(old: &Source, new: &Source, changes: &LineChanges) -> bool {
    let may_regroup =
        |line: &str| line.starts_with('}') || line.starts_with("else") || opens_comment(line);
    let is_suspect =
        any_of(old, &changes.removed, may_regroup) || any_of(new, &changes.added, may_regroup);
    let shape = |source: &Source| source.script().ok().map(|script| digest(&script.body));
    changes.removed.iter().any(|&line| old.facts().line_kind(line) == LineKind::Code)
        || is_script(&new.path) && is_suspect && shape(old) != shape(new)
}
