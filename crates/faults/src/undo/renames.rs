//! Gives the base's variables the names that they have now, so that a rename is no difference. Any consistent
//! renaming keeps what the code does, so a wrong guess only makes a hunk larger.

use std::collections::HashSet;

use acm_changes::changed_lines;
use acm_source::Span;

use super::Before;
use super::hunks::{paired, runs};
use super::modules::{Home, Modules, home};
use super::version::{Symbol, Version};
use crate::Edit;

pub(super) fn aligned(
    file: &Before,
    old: Version,
    new: &Version,
    modules: &dyn Modules,
) -> Version {
    // Declarations are paired by name, so the names at the top come first.
    let edits = at_top(file, &old, new, modules);
    let old = edited(file, old, &edits);
    let mut edits = Vec::new();
    for (was, is) in paired(&old, new).into_iter().filter_map(|(was, is)| was.zip(is)) {
        // Each member of a class is a unit of its own.
        if was.body_start.is_none() && old.slice(was.span) != new.slice(is.span) {
            edits.extend(locals(&old, was.span, new, is.span));
        }
    }
    edited(file, old, &edits)
}

fn edited(file: &Before, old: Version, edits: &[Edit]) -> Version {
    if edits.is_empty() {
        return old;
    }
    let text = Edit::apply_to_whole(edits, &old.text);
    let is_sound =
        |renamed: &Version| renamed.errors <= old.errors && renamed.globals == old.globals;
    Version::read(&file.now.path, &text).filter(is_sound).unwrap_or(old)
}

/// There are no edits where the name would clash with another in the symbol's scope.
fn renamed(old: &Version, symbol: &Symbol, name: &str) -> Vec<Edit> {
    let is_near =
        |other: &Symbol| other.uses.iter().any(|it| symbol.scope.contains_inclusive(it.span));
    if old.globals.contains(name)
        || old.symbols.iter().any(|other| other.name == name && is_near(other))
    {
        return Vec::new();
    }
    let edits = symbol.uses.iter().map(|each| match &each.property {
        Some((whole, key)) if key == name => Edit::new(*whole, name),
        Some((whole, key)) => Edit::new(*whole, format!("{key}: {name}")),
        None => Edit::new(each.span, name),
    });
    edits.collect()
}

/// Pairs the names that went with those that came, by their order of declaration.
fn locals(old: &Version, was: Span, new: &Version, is: Span) -> Vec<Edit> {
    fn within(version: &Version, unit: Span) -> Vec<&Symbol> {
        version
            .symbols
            .iter()
            .filter(|it| !it.is_at_top && unit.contains_inclusive(it.uses[0].span))
            .collect()
    }
    let (before, after) = (within(old, was), within(new, is));
    let listed =
        |symbols: &[&Symbol]| symbols.iter().map(|it| format!("{}\n", it.name)).collect::<String>();
    let changes = changed_lines(Some(&listed(&before)), &listed(&after)).unwrap_or_default();
    let mut edits = Vec::new();
    for (gone, come) in runs(&changes).filter(|(gone, come)| gone.len() == come.len()) {
        // A name that is taken out of an object under another key is another value.
        let key = |symbol: &Symbol| symbol.uses[0].property.clone().map(|(_, key)| key);
        let pairs =
            before[gone].iter().zip(&after[come]).filter(|(one, other)| key(one) == key(other));
        edits.extend(pairs.flat_map(|(symbol, other)| renamed(old, symbol, &other.name)));
    }
    edits
}

/// At the top of a module a name counts as renamed only where it stands for the same.
fn at_top(file: &Before, old: &Version, new: &Version, modules: &dyn Modules) -> Vec<Edit> {
    fn only_in<'v>(one: &'v Version, other: &Version) -> Vec<&'v Symbol> {
        let known: HashSet<&str> =
            other.symbols.iter().filter(|it| it.is_at_top).map(|it| it.name.as_str()).collect();
        one.symbols.iter().filter(|it| it.is_at_top && !known.contains(it.name.as_str())).collect()
    }
    let is_same =
        |gone: &Symbol, come: &Symbol| match (old.links.get(&gone.name), new.links.get(&come.name))
        {
            (Some(was), Some(is)) => {
                let before = home(modules, file.path, &was.import);
                before == home(modules, &file.now.path, &is.import)
                    || before == Home::Gone && was.import.module == is.import.module
            }
            (None, None) => {
                old.declares(&gone.name).zip(new.declares(&come.name)).is_some_and(|(was, is)| {
                    old.slice(was.span).replace(&gone.name, &come.name) == new.slice(is.span)
                })
            }
            _ => false,
        };
    let (mut come, mut edits) = (only_in(new, old), Vec::new());
    for gone in only_in(old, new) {
        let Some(place) = come.iter().position(|each| is_same(gone, each)) else { continue };
        let name = &come.remove(place).name;
        let mut own = renamed(old, gone, name);
        // An import keeps the name that its module exports.
        if let (Some(link), Some(declaration)) = (old.links.get(&gone.name), own.first_mut())
            && link.renamed.contains(" as ")
        {
            declaration.text = format!("{} as {name}", gone.name);
        }
        edits.extend(own);
    }
    edits
}
