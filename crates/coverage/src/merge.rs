//! Merges the records of one file. Neither function depends on the order of its input.

use std::collections::BTreeMap;

use crate::{Format, Record};

/// Drops the copies of a run that was written in several formats, and keeps the richest. Equal records in
/// one format are separate runs, such as two shards that only loaded the file.
pub fn distinct_runs<'a>(records: impl IntoIterator<Item = &'a Record>) -> Vec<&'a Record> {
    let mut groups: BTreeMap<&BTreeMap<u32, u64>, BTreeMap<Format, Vec<&Record>>> = BTreeMap::new();
    for record in records {
        groups.entry(&record.lines).or_default().entry(record.format).or_default().push(record);
    }
    let by_formats = groups.into_values();
    let mut runs: Vec<&Record> = by_formats
        .flat_map(|formats| formats.into_values().rev().max_by_key(Vec::len))
        .flatten()
        .collect();
    runs.sort();
    runs
}

/// Adds runs up. Statements, functions and branches are paired by their line and their place on it.
pub fn sum(runs: &[&Record]) -> Record {
    if let [only] = runs {
        return (*only).clone();
    }
    let mut runs = runs.to_vec();
    runs.sort();
    let mut total = Record::new(runs.first().map(|run| run.format).unwrap_or_default());
    for run in &runs {
        run.lines.iter().for_each(|(&line, &hits)| total.add_hits(line, hits));
        total.is_damaged |= run.is_damaged;
        total.line_count = total.line_count.max(run.line_count);
        // Two tallies may count the same arm, so only the larger is certain.
        for (&line, &tally) in &run.tallies {
            total
                .tallies
                .entry(line)
                .and_modify(|known| *known = tally.max(*known))
                .or_insert(tally);
        }
    }
    let add = |total: &mut u64, hits: u64| *total = total.saturating_add(hits);
    total.statements = pair_up(
        runs.iter().map(|run| &run.statements),
        |each| (each.line, 0),
        |total, each| add(&mut total.hits, each.hits),
    );
    total.functions = pair_up(
        runs.iter().map(|run| &run.functions),
        |each| (each.line, 0),
        |total, each| add(&mut total.hits, each.hits),
    );
    total.branches = pair_up(
        runs.iter().map(|run| &run.branches),
        |each| (each.line, each.arms.len()),
        |total, each| {
            total.arms.iter_mut().zip(&each.arms).for_each(|(total, &hits)| add(total, hits))
        },
    );
    total
}

/// `shape` gives an item's line, and whatever else two items must share to be the same one.
fn pair_up<'a, T: Clone + 'a>(
    lists: impl Iterator<Item = &'a Vec<T>>,
    shape: impl Fn(&T) -> (u32, usize),
    add: impl Fn(&mut T, &T),
) -> Vec<T> {
    let mut merged: BTreeMap<(u32, usize, usize), T> = BTreeMap::new();
    for on_line in lists.flat_map(|list| list.chunk_by(|a, b| shape(a).0 == shape(b).0)) {
        for (place, item) in on_line.iter().enumerate() {
            let (line, rest) = shape(item);
            merged
                .entry((line, place, rest))
                .and_modify(|total| add(total, item))
                .or_insert_with(|| item.clone());
        }
    }
    merged.into_values().collect()
}
