use std::borrow::Cow;
use std::collections::BTreeMap;

use rayon::prelude::*;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::json::Object;
use super::numbers::{self, Loose};
use crate::{Branch, Entry, Format, Function, Record, Report, Statement, Wanted};

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Key<'a>(#[serde(borrow)] Cow<'a, str>);

type ById<'a, T> = BTreeMap<Key<'a>, T>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct File<'a> {
    path: Option<String>,
    /// The fields are in here if a `FileCoverage` was serialised without `toJSON`.
    #[serde(borrow)]
    data: Option<Box<File<'a>>>,
    statement_map: Option<ById<'a, Option<Location>>>,
    fn_map: ById<'a, Option<Declared>>,
    branch_map: ById<'a, Option<Declared>>,
    s: ById<'a, Loose>,
    f: ById<'a, Loose>,
    b: ById<'a, Option<Vec<Loose>>>,
    l: Option<ById<'a, Loose>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Location {
    start: Option<Position>,
    end: Option<Position>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Position {
    line: Loose,
    column: Loose,
}

/// A function or a branch.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Declared {
    name: Option<String>,
    decl: Option<Location>,
    loc: Option<Location>,
    locations: Vec<Option<Location>>,
    line: Loose,
}

/// A line and a column.
type Place = (u32, i64);

impl Location {
    fn place(&self) -> Option<Place> {
        let start = self.start.as_ref()?;
        Some((start.line.line()?, start.column.0.unwrap_or(0.0) as i64))
    }
}

impl Declared {
    fn place(&self) -> Option<Place> {
        let locations = [&self.decl, &self.loc].into_iter().chain(&self.locations);
        locations.flatten().find_map(Location::place).or_else(|| Some((self.line.line()?, 0)))
    }
}

/// Reads one entry, and counts the records that it had to skip.
fn entry_of(key: &str, raw: &RawValue, wanted: &Wanted) -> (Option<Entry>, usize) {
    if !wanted.may_be(key) {
        return (Some(Entry { path: key.to_owned(), record: Record::default() }), 0);
    }
    let file = serde_json::from_str::<File>(raw.get())
        .map(|mut file| file.data.take().map_or(file, |inner| *inner));
    match file {
        Ok(file) if file.statement_map.is_some() || file.l.is_some() => {
            let mut skipped = 0;
            let record = record_of(&file, &mut skipped);
            let record = Record { is_damaged: skipped > 0, ..record };
            (Some(Entry { path: file.path.unwrap_or_else(|| key.to_owned()), record }), skipped)
        }
        _ => (None, 1),
    }
}

pub(super) fn read(files: &Object, wanted: &Wanted) -> Report {
    let (entries, skipped): (Vec<_>, Vec<_>) =
        files.par_iter().map(|(key, raw)| entry_of(key, raw, wanted)).unzip();
    Report {
        entries: entries.into_iter().flatten().collect(),
        skipped_records: skipped.iter().sum(),
        ..Report::default()
    }
}

/// Gives the well-formed items of a map in source order. Ids are not in that order, but they break ties.
fn in_source_order<'a, T, U>(
    map: &'a ById<'a, Option<T>>,
    skipped: &mut usize,
    convert: impl Fn(&'a Key<'a>, &T) -> Option<(Place, U)>,
) -> Vec<U> {
    let convert = |(id, item): (&'a Key<'a>, &Option<T>)| {
        let (place, converted) = convert(id, item.as_ref()?)?;
        Some(((place, id.0.parse::<u32>().ok()), converted))
    };
    let mut items: Vec<_> = map.iter().filter_map(convert).collect();
    *skipped += map.len() - items.len();
    items.sort_by_key(|item| item.0);
    items.into_iter().map(|item| item.1).collect()
}

fn record_of(file: &File, skipped: &mut usize) -> Record {
    let mut record = Record::new(Format::Istanbul);
    if let Some(statements) = &file.statement_map {
        record.statements = in_source_order(statements, skipped, |id, location| {
            let place = location.place()?;
            Some((place, Statement { line: place.0, hits: file.s.get(id)?.hits()? }))
        });
    }
    record.functions = in_source_order(&file.fn_map, skipped, |id, function| {
        let (place, name) = (function.place()?, function.name.clone().unwrap_or_default());
        Some((place, Function { line: place.0, name, hits: file.f.get(id)?.hits()? }))
    });
    record.branches = in_source_order(&file.branch_map, skipped, |id, branch| {
        let (place, arms) = (branch.place()?, file.b.get(id)?.as_ref()?);
        Some((
            place,
            Branch {
                line: place.0,
                arms: arms.iter().map(|arm| arm.hits().unwrap_or(0)).collect(),
            },
        ))
    });

    let unrun_range = |(id, branch): (&Key, &Option<Declared>)| {
        let [only] = file.b.get(id)?.as_deref()? else { return None };
        if only.hits() != Some(0) {
            return None;
        }
        let range = branch.as_ref()?.loc.as_ref()?;
        Some((range.place()?.0, range.end.as_ref()?.line.line()?))
    };
    record.unrun_ranges = file.branch_map.iter().filter_map(unrun_range).collect();

    // A statement counts on its first line only: that it ran says nothing of the statements inside it.
    for statement in &record.statements {
        let hits = record.lines.entry(statement.line).or_default();
        *hits = statement.hits.max(*hits);
    }
    if record.statements.is_empty() {
        let lines = file.l.iter().flatten();
        record.lines.extend(
            lines.filter_map(|(line, hits)| Some((numbers::parse_line(&line.0)?, hits.hits()?))),
        );
    }
    record
}
