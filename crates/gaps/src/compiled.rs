//! Takes the branches that a compiler made out of a record. No test can take their other arm.

use std::borrow::Cow;

use acm_coverage::{Branch, Record};
use acm_source::{Facts, Guard};

use crate::observe::on_line;

/// Bounds the search among the records of one line.
const MOST_RECORDS: usize = 24;

pub(crate) fn without_compiler_branches<'r>(
    facts: &Facts,
    record: &'r Record,
    is_physical: bool,
) -> Cow<'r, Record> {
    if !facts.is_parsed() || facts.component.is_some() {
        return Cow::Borrowed(record);
    }
    let recorded = |line| on_line(&record.branches, line, |branch| branch.line);
    let is_decorated = |line: u32| facts.decorated_lines.binary_search(&line).is_ok();
    // A spare record may be a real one that the source map has moved, unless none is missing elsewhere.
    let is_complete = !is_physical
        && facts.branches.chunk_by(|one, next| one.line == next.line).all(|own| {
            let arms: usize = own.iter().map(|branch| branch.arms.len()).sum();
            recorded(own[0].line).len() >= own.len()
                || record.tallies.get(&own[0].line).is_some_and(|it| it.total as usize >= arms)
        });
    let has_no_choice = |line: u32| {
        let is_in_a_value = |id: usize| {
            facts.regions[id].is_value || facts.regions[id].guard == Some(Guard::Always)
        };
        facts.branches_on(line).is_empty() && !facts.regions_on(line).any(is_in_a_value)
    };
    let is_optional = |line: u32| facts.optional_lines.binary_search(&line).is_ok();
    let is_all_made = |line: u32| {
        (is_decorated(line) || is_complete) && has_no_choice(line) && !is_optional(line)
    };

    let mut kept = Vec::new();
    for found in record.branches.chunk_by(|one, next| one.line == next.line) {
        let line = found[0].line;
        if is_decorated(line)
            && !is_optional(line)
            && !is_physical
            && !has_no_choice(line)
            && found.len() <= MOST_RECORDS
        {
            let arms =
                Vec::from_iter(facts.branches_on(line).iter().map(|branch| branch.arms.len()));
            kept.extend(own_among(found, &arms).unwrap_or_else(|| found.iter().collect()));
        } else if !is_all_made(line) {
            kept.extend(found);
        }
    }
    if kept.len() == record.branches.len() && !record.tallies.keys().any(|&line| is_all_made(line))
    {
        return Cow::Borrowed(record);
    }
    let mut cleaned = Record { branches: kept.into_iter().cloned().collect(), ..record.clone() };
    cleaned.tallies.retain(|&line, _| !is_all_made(line));
    // Without any branch, the record would seem to be of a format that has none.
    if cleaned.has_branch_data() || facts.branches.is_empty() {
        Cow::Owned(cleaned)
    } else {
        Cow::Borrowed(record)
    }
}

/// The records of the branches that have these numbers of arms, where all others are a decorator's tests of
/// types. Of several such choices it is the one with the most arms that were not taken.
fn own_among<'r>(recorded: &'r [Branch], arms: &[usize]) -> Option<Vec<&'r Branch>> {
    let Some((first, rest)) = recorded.split_first() else { return arms.is_empty().then(Vec::new) };
    if recorded.len() < arms.len() {
        return None;
    }
    let as_own = arms
        .split_first()
        .filter(|(count, _)| **count == first.arms.len())
        .and_then(|(_, others)| Some([vec![first], own_among(rest, others)?].concat()));
    // A type is the same at each load. SWC and Babel test it with `?:`, and TypeScript adds an `&&`.
    let after_test = match first.arms[..] {
        [0, _] | [_, 0] => own_among(rest, arms),
        _ => None,
    };
    let after_pair = match (&first.arms[..], rest.first().map(|next| &next.arms[..])) {
        ([loads, 0] | [0, loads], Some([left, right])) if left == loads && right == loads => {
            own_among(&rest[1..], arms)
        }
        _ => None,
    };
    let misses = |own: &Vec<&Branch>| {
        own.iter().flat_map(|branch| &branch.arms).filter(|hits| **hits == 0).count()
    };
    [as_own, after_test, after_pair].into_iter().flatten().max_by_key(misses)
}
