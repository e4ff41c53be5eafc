//! The hunks of imports and re-exports. No shape shows those, since they only say which code runs.

use std::sync::Arc;

use acm_source::{Source, Span};

use super::Before;
use super::hunks::{Hunk, paired, place_of};
use super::modules::{Home, Modules, has_moved, home, is_lost, offers, statement};
use super::version::{Unit, Version};
use crate::Edit;
use crate::words::quoted;

/// Whether some of its lines are gone, and did not move to another file.
fn has_left(file: &Before, old: &Version, unit: &Unit) -> bool {
    let lines = old.line_of(unit.span.start)..=old.line_of(unit.span.end);
    file.removed.iter().any(|line| lines.contains(line))
}

/// `case` says when a test could tell the two links apart.
fn hunk_at(span: Span, before: String, edits: Vec<Edit>, case: String) -> Hunk {
    Hunk {
        span,
        before,
        edits,
        unit: 0,
        is_inert: false,
        is_moved: false,
        loads: Some(case),
        gone: None,
    }
}

/// Names that stand for something else now: another import, or an import in place of a declaration.
pub(super) fn retargeted(
    file: &Before,
    old: &Version,
    new: &Version,
    modules: &dyn Modules,
) -> Vec<Hunk> {
    let mut hunks = Vec::new();
    for (name, link) in new.links.iter().filter(|(_, link)| link.is_used) {
        let now = home(modules, &file.now.path, &link.import);
        let (before, place, gone) = match (old.links.get(name), old.declares(name)) {
            (Some(was), _) => {
                let then = home(modules, file.path, &was.import);
                if then == now
                    || was.import == link.import && file.path == file.now.path
                    || has_moved(modules, &then, &now)
                {
                    continue;
                }
                let before =
                    statement(name, &was.import, was.is_required, file.path, &file.now.path);
                (
                    before,
                    new.first_statement,
                    is_lost(modules, file.path, &was.import).then(|| was.import.module.clone()),
                )
            }
            (None, Some(was)) if has_left(file, old, was) => {
                (old.slice(was.span).to_owned(), place_of(was, &paired(old, new), new), None)
            }
            _ => continue,
        };
        let edits = vec![
            Edit::new(link.span, &link.renamed),
            Edit::new(Span::empty(place), format!(";{before};")),
        ];
        let case = format!(
            "{} of {} differs from the one that it replaces",
            quoted(name.trim_start_matches("export ")),
            quoted(&link.import.module)
        );
        hunks.push(Hunk { gone, ..hunk_at(link.statement, before, edits, case) });
    }
    // The names of one statement are one change.
    hunks.sort_by_key(|hunk| hunk.span);
    hunks.dedup_by(|next, first| {
        let is_same = next.span == first.span && next.gone.is_some() == first.gone.is_some();
        if is_same {
            first.edits.append(&mut next.edits);
            first.before = format!("{} {}", first.before, next.before);
        }
        is_same
    });
    // A declaration may also have taken the place of an import.
    for (name, was) in
        old.links.iter().filter(|(name, link)| link.is_used && !new.links.contains_key(*name))
    {
        let declared = new.symbols.iter().find(|symbol| symbol.is_at_top && symbol.name == *name);
        let (Some(symbol), Some(unit)) = (declared, new.declares(name)) else { continue };
        if home(modules, file.path, &was.import) != Home::Gone
            && unit.span.start == unit.statement_start
        {
            let before = statement(name, &was.import, was.is_required, file.path, &file.now.path);
            let edits = vec![
                Edit::new(symbol.uses[0].span, format!("{name}$now")),
                Edit::new(Span::empty(new.first_statement), format!(";{before};")),
            ];
            let case =
                format!("{} differs from that of {}", quoted(name), quoted(&was.import.module));
            hunks.push(hunk_at(unit.span, before, edits, case));
        }
    }
    hunks
}

/// Re-exports that are gone, although what they led to is still there. Whoever imports them now gets nothing.
pub(super) fn withdrawn(
    file: &Before,
    old: &Version,
    new: &Version,
    modules: &dyn Modules,
) -> Option<Hunk> {
    let (was_at, is_at) = (file.path, file.now.path.as_str());
    let named = old.links.iter().filter_map(|(name, link)| {
        let exported = name.strip_prefix("export ")?;
        let is_offered = offers(modules, file.now, exported);
        let is_there = home(modules, was_at, &link.import) != Home::Gone;
        (is_there && !is_offered).then(|| statement(name, &link.import, false, was_at, is_at))
    });
    let (before, after) = (file.source.script().ok()?, file.now.script().ok()?);
    let kept: Vec<_> =
        after.star_exports.iter().filter_map(|it| modules.resolve(is_at, it)).collect();
    let whole = before.star_exports.iter().filter(|module| {
        let is_withdrawn = |other: Arc<Source>| {
            let names = other.script().map_or(&[][..], |script| &script.exports);
            kept.iter().all(|it| it.path != other.path)
                && names
                    .iter()
                    .any(|(name, _)| name != "default" && !offers(modules, file.now, name))
        };
        was_at == is_at && modules.resolve(was_at, module).is_some_and(is_withdrawn)
    });
    let whole = whole.map(|module| format!("export * from '{module}';"));
    let before = named.chain(whole).collect::<Vec<_>>().join(" ");
    let edit = Edit::new(Span::empty(new.end_of_code), format!(";{before}"));
    let loads = Some("it matters that the module no longer exports this".to_owned());
    (!before.is_empty()).then(|| Hunk { before, loads, ..Hunk::new(new, edit, 0) })
}
