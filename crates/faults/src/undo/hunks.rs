//! The places where two versions differ. Declarations are paired by name first, so one that only moved has
//! no hunk, and one that is new or gone is no part of the hunk beside it.

use std::collections::HashMap;
use std::ops::Range;

use acm_changes::{LineChanges, changed_lines};
use acm_source::Span;

use super::Before;
use super::links::{retargeted, withdrawn};
use super::modules::Modules;
use super::version::{Unit, Version};
use crate::Edit;
use crate::words::{is_comment, without_comments};

#[derive(Clone)]
pub(super) struct Hunk {
    /// The new code, without the comments and white space around it. Empty for a deletion.
    pub span: Span,
    /// The base's code.
    pub before: String,
    pub edits: Vec<Edit>,
    /// Hunks of one declaration have the same number.
    pub unit: usize,
    /// Only layout, comments, types or quiet code differ.
    pub is_inert: bool,
    /// The code is the same as at the base, where it stood elsewhere.
    pub is_moved: bool,
    /// It changes which modules are loaded, which no shape shows. The text is a case that tells so.
    pub loads: Option<String>,
    /// The base's import cannot be made any more.
    pub gone: Option<String>,
}

impl Hunk {
    pub fn new(new: &Version, edit: Edit, unit: usize) -> Self {
        let mut start = edit.span.start;
        let mut code: Option<Span> = None;
        for line in new.slice(edit.span).split_inclusive('\n') {
            let end = start + line.len() as u32;
            if !line.trim().is_empty() && !is_comment(line) {
                let own =
                    Span::sized(end - line.trim_start().len() as u32, line.trim().len() as u32);
                code = Some(code.map_or(own, |code| code.merge(own)));
            }
            start = end;
        }
        let span = code.unwrap_or(Span::empty(edit.span.end));
        let before = without_comments(&edit.text).trim().to_owned();
        Self {
            span,
            before,
            edits: vec![edit],
            unit,
            is_inert: false,
            is_moved: false,
            loads: None,
            gone: None,
        }
    }

    pub fn only_adds(&self) -> bool {
        self.before.is_empty()
    }
}

/// The lines that went and came, counted from 0.
pub(super) fn runs(changes: &LineChanges) -> impl Iterator<Item = (Range<usize>, Range<usize>)> {
    // git numbers an empty side by the line before it.
    let from_zero = |lines: &Range<u32>| {
        let start = lines.start as usize - usize::from(!lines.is_empty());
        start..start + lines.len()
    };
    changes.hunks.iter().map(move |(was, is)| (from_zero(was), from_zero(is)))
}

/// Each unit of either version, with its counterpart where it has one.
pub(super) fn paired<'v>(
    old: &'v Version,
    new: &'v Version,
) -> Vec<(Option<&'v Unit>, Option<&'v Unit>)> {
    let mut by_name: HashMap<&str, Vec<&Unit>> = HashMap::new();
    for unit in old.units.iter().rev() {
        unit.names.iter().for_each(|name| by_name.entry(name).or_default().push(unit));
    }
    let named = new.units.iter().filter(|unit| !unit.names.is_empty());
    let mut pairs: Vec<_> = named
        .map(|unit| {
            (unit.names.iter().find_map(|name| by_name.get_mut(name.as_str())?.pop()), Some(unit))
        })
        .collect();

    let unnamed = |version: &'v Version| {
        Vec::from_iter(version.units.iter().filter(|unit| unit.names.is_empty()))
    };
    let (before, after) = (unnamed(old), unnamed(new));
    let heads = |version: &Version, units: &[&Unit]| {
        units.iter().map(|it| version.head(it) + "\n").collect::<String>()
    };
    let changes =
        changed_lines(Some(&heads(old, &before)), &heads(new, &after)).unwrap_or_default();
    let (mut was_at, mut is_at) = (0, 0);
    for (was, is) in runs(&changes).chain([(before.len()..before.len(), after.len()..after.len())])
    {
        let (gone, come) = (&before[was_at..was.end], &after[is_at..is.end]);
        pairs.extend(
            (0..gone.len().max(come.len()))
                .map(|at| (gone.get(at).copied(), come.get(at).copied())),
        );
        (was_at, is_at) = (was.end, is.end);
    }
    pairs
}

/// The hunks between two versions, in the order of their declarations.
pub(super) fn between(
    file: &Before,
    old: &Version,
    new: &Version,
    modules: &dyn Modules,
) -> Vec<Hunk> {
    let pairs = paired(old, new);
    let mut hunks = Vec::new();
    for (unit, &pair) in pairs.iter().enumerate() {
        match pair {
            (Some(was), Some(is)) if was.is_load || is.is_load => {
                if old.head(was) == new.head(is) {
                    continue;
                }
                hunks.push(whole(new, Edit::new(is.span, old.slice(was.span)), unit, true));
            }
            (Some(was), Some(is)) => {
                hunks.extend(inside(old, own_part(was), new, own_part(is), unit))
            }
            (None, Some(is)) if is.names.is_empty() => {
                hunks.push(whole(new, Edit::new(is.span, ""), unit, is.is_load))
            }
            (Some(was), None) if was.names.is_empty() => {
                let edit = Edit::new(
                    Span::empty(place_of(was, &pairs, new)),
                    format!(";{};", old.slice(was.span)),
                );
                hunks.push(Hunk {
                    before: old.slice(was.span).to_owned(),
                    ..whole(new, edit, unit, was.is_load)
                });
            }
            _ => {}
        }
    }
    let mut hunks = with_moves_joined(hunks, new);
    let links =
        retargeted(file, old, new, modules).into_iter().chain(withdrawn(file, old, new, modules));
    hunks.extend((pairs.len()..).zip(links).map(|(unit, hunk)| Hunk { unit, ..hunk }));
    hunks
}

fn whole(new: &Version, edit: Edit, unit: usize, is_load: bool) -> Hunk {
    let loads = is_load.then(|| "it matters what that module does as it loads".to_owned());
    Hunk { loads, ..Hunk::new(new, edit, unit) }
}

/// Where a unit that is gone goes back: before the next one that is still there.
pub(super) fn place_of(
    gone: &Unit,
    pairs: &[(Option<&Unit>, Option<&Unit>)],
    new: &Version,
) -> u32 {
    let kept =
        pairs.iter().filter_map(|(was, is)| was.zip(*is)).filter(|(was, _)| was.member.is_none());
    let next = kept
        .filter(|(was, _)| was.span.start > gone.span.start)
        .min_by_key(|(was, _)| was.span.start);
    next.map_or(new.end_of_code, |(_, is)| is.statement_start)
}

/// The unit's span, which for a class ends before its members.
fn own_part(unit: &Unit) -> Span {
    unit.body_start.map_or(unit.span, |end| Span::new(unit.span.start, end))
}

/// The hunks of one declaration. A blank line parts two, since a test of one would else pass for both.
fn inside(old: &Version, was: Span, new: &Version, is: Span, unit: usize) -> Vec<Hunk> {
    let (before, after) = (old.slice(was), new.slice(is));
    if before == after {
        return Vec::new();
    }
    let changes =
        changed_lines(Some(&format!("{before}\n")), &format!("{after}\n")).unwrap_or_default();
    let (old_line, new_line) = (old.line_of(was.start), new.line_of(is.start));
    let lines = |first: u32, run: &Range<usize>| first + run.start as u32..first + run.end as u32;
    let (old_starts, new_starts) = (line_starts(before), line_starts(after));
    let hunk = |(gone, come): (Range<usize>, Range<usize>)| {
        let is_inert =
            old.shape.on(&lines(old_line, &gone)).eq(new.shape.on(&lines(new_line, &come)));
        let mut text = before[old_starts[gone.start]..old_starts[gone.end]].to_owned();
        // The last line of a declaration has no line break of its own.
        if come.start + 1 == new_starts.len() {
            text.insert(0, '\n');
        } else if gone.end + 1 == old_starts.len() && come.end + 1 < new_starts.len() {
            text.push('\n');
        }
        let span = Span::new(
            is.start + new_starts[come.start] as u32,
            is.start + new_starts[come.end] as u32,
        );
        let old_span = Span::new(
            was.start + old_starts[gone.start] as u32,
            was.start + old_starts[gone.end] as u32,
        );
        if only_adds_names(new, span, &text, before) {
            return None;
        }
        // Names that were taken away come back with the hunks that used them.
        let is_inert = is_inert || only_adds_names(old, old_span, new.slice(span), after);
        Some(Hunk { is_inert, ..Hunk::new(new, Edit::new(span, text), unit) })
    };
    runs(&changes).filter_map(hunk).collect()
}

/// Whether `span` is `other_code` with more parameters, or more names in a pattern. One that the other
/// version's declaration never names can stay while that version is tried.
fn only_adds_names(version: &Version, span: Span, other_code: &str, other_unit: &str) -> bool {
    let is_named = |name: &String| {
        other_unit
            .split(|c: char| !c.is_alphanumeric() && !"_$".contains(c))
            .any(|word| word == name)
    };
    let added = version
        .parameters
        .iter()
        .filter(|it| span.contains_inclusive(it.span) && !it.names.iter().any(is_named));
    let edits: Vec<Edit> = added.map(|it| Edit::new(it.span, "")).collect();
    let bare = |code: &str| code.replace(|c: char| c.is_whitespace() || c == ',', "");
    !edits.is_empty() && bare(&Edit::apply_all(&edits, &version.text, span)) == bare(other_code)
}

/// The offset of each line, and then that of the end of the text.
fn line_starts(text: &str) -> Vec<usize> {
    [0].into_iter()
        .chain(text.match_indices('\n').map(|(at, _)| at + 1))
        .chain([text.len()])
        .collect()
}

/// A statement that went from one place to another is one hunk, since the order may be the whole point. For
/// a function it cannot be.
fn with_moves_joined(mut hunks: Vec<Hunk>, new: &Version) -> Vec<Hunk> {
    let words = |code: &str| code.split_whitespace().collect::<String>();
    let mut at = 0;
    while let Some(hunk) = hunks.get(at) {
        let moved = (hunk.span.is_empty() && !hunk.is_inert).then(|| words(&hunk.before));
        let arrival = moved.and_then(|code| {
            hunks.iter().position(|it| it.only_adds() && words(new.slice(it.span)) == code)
        });
        let Some(arrival) = arrival.filter(|&arrival| arrival != at) else {
            at += 1;
            continue;
        };
        let first_line = hunk.before.lines().next().unwrap_or_default();
        let is_function = first_line.trim_start_matches("async ").starts_with("function ")
            || first_line.starts_with("const ") && first_line.ends_with("=> {");
        let edits = hunk.edits.clone();
        hunks[arrival].before = hunks[at].before.clone();
        hunks[arrival].is_moved = true;
        hunks[arrival].edits.extend(edits);
        hunks[arrival].is_inert = is_function;
        hunks.remove(at);
    }
    hunks
}
