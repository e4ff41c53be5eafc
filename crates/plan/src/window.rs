//! The source lines that a brief shows: first what its faults need, then the other open lines.

use std::collections::BTreeSet;

use acm_base::prose::shorten;
use acm_faults::Fault;
use acm_source::{LineKind, RegionKind, Source, Span};

const MOST_LINE_CHARS: usize = 120;
/// Of one statement, condition or list of parameters.
const MOST_LINES_OF_A_PIECE: u32 = 6;
/// A line's number and marks.
const GUTTER_CHARS: usize = 6;

/// What the faults need may make a brief longer than usual.
const ROOM_FOR_FAULTS: usize = 2_000;

/// The text within `room` characters, and how many open lines did not fit.
pub(crate) fn source_window(
    source: &Source,
    open: &[u32],
    faults: &[Fault],
    room: usize,
) -> (String, usize) {
    let facts = source.facts();
    let lines: Vec<&str> = source.text.lines().collect();
    let text_of = |line: u32| lines.get(line as usize - 1).map_or("", |text| text.trim_end());
    let piece = |span: Span| {
        let first = source.line_of(span.start);
        first..=source.line_of(span.end).min(first + MOST_LINES_OF_A_PIECE - 1)
    };
    let tests = |fault: &Fault| {
        let guards = fault.circumstances.conditions.iter().filter_map(|guard| guard.subject());
        guards.map(piece).collect::<Vec<_>>()
    };
    // From the head of each function around it up to its first statement: what a test must pass in.
    let heads = |fault: &Fault| {
        let functions = facts
            .enclosing(fault.region)
            .filter(|&id| facts.regions[id].kind == RegionKind::Function);
        let head = |id: usize| {
            let (first, mut inside) =
                (facts.regions[id].line, facts.regions[id + 1..facts.regions[id].end].iter());
            let body =
                inside.find(|region| region.is_statement()).map_or(first, |region| region.line - 1);
            first..=body.clamp(first, first + 2 * MOST_LINES_OF_A_PIECE)
        };
        functions.map(head).collect::<Vec<_>>()
    };
    let needs = faults
        .iter()
        .flat_map(|fault| [piece(fault.span)].into_iter().chain(tests(fault)))
        .chain(faults.iter().flat_map(heads))
        .chain(faults.iter().flat_map(|fault| inputs(source, fault)).map(piece))
        .chain(
            faults.iter().flat_map(|fault| fault.circumstances.passed.iter().copied().map(piece)),
        );
    let wishes = open.iter().take(500).map(|&line| line.saturating_sub(1).max(1)..=line + 1).chain(
        faults.iter().flat_map(|fault| {
            (1..=30)
                .map(|up| fault.line.saturating_sub(up).max(1))
                .filter(|&line| {
                    line >= source.line_of(fault.circumstances.function.start)
                        && !fault.circumstances.function.is_empty()
                })
                .map(|line| line..=line)
        }),
    );

    let is_worth_showing = |line: u32| match facts.line_kind(line) {
        LineKind::Blank => false,
        LineKind::Inert => !text_of(line).trim_start().starts_with(['/', '*', '#']),
        _ => true,
    };
    let mut shown = BTreeSet::new();
    let mut used = 0;
    for (wish, room) in
        needs.map(|need| (need, ROOM_FOR_FAULTS)).chain(wishes.map(|wish| (wish, room)))
    {
        let added: Vec<u32> =
            wish.filter(|&line| is_worth_showing(line) && !shown.contains(&line)).collect();
        let chars =
            added.iter().map(|&line| text_of(line).len().min(MOST_LINE_CHARS) + GUTTER_CHARS);
        let total = used + chars.sum::<usize>();
        if total <= room {
            used = total;
            shown.extend(added);
        }
    }

    let indent_of =
        |line: u32| text_of(line).len() - text_of(line).trim_start_matches([' ', '\t']).len();
    let indent = shown.iter().map(|&line| indent_of(line)).min().unwrap_or(0);
    let width = shown.last().map_or(1, |last| last.to_string().len());
    let mut window = Vec::new();
    let mut previous = None;
    for &line in &shown {
        if previous.is_some_and(|previous: u32| (previous + 1..line).any(is_worth_showing)) {
            window.push("  …".to_owned());
        }
        let mark = if open.binary_search(&line).is_ok() { '>' } else { ' ' };
        window.push(format!(
            "{mark} {line:>width$} | {}",
            shorten(&text_of(line)[indent..], MOST_LINE_CHARS)
        ));
        previous = Some(line);
    }
    (window.join("\n"), open.iter().filter(|line| !shown.contains(line)).count())
}

pub(crate) fn names_in(code: &str) -> impl Iterator<Item = &str> {
    code.split(|c: char| !c.is_alphanumeric() && !"_$".contains(c)).filter(|word| !word.is_empty())
}

/// The declarations in its function that a fault's conditions and value come from, the nearest first.
fn inputs(source: &Source, fault: &Fault) -> Vec<Span> {
    let (around, text) = (&fault.circumstances, |span: Span| span.source_text(&source.text));
    let uses = around.conditions.iter().filter_map(|guard| guard.subject()).chain([fault.span]);
    let mut wanted: BTreeSet<&str> = uses.flat_map(|span| names_in(text(span))).collect();
    let regions = &source.facts().regions;
    let is_in_scope = |parent: usize| regions[parent].span.contains_inclusive(fault.span);
    let before =
        regions.iter().rev().filter(|region| is_in_scope(region.parent)).filter(|region| {
            region.is_statement()
                && region.span.end <= fault.span.start
                && around.function.contains_inclusive(region.span)
        });
    let mut found = Vec::new();
    for region in before.take(200) {
        let declared = ["const ", "let "]
            .iter()
            .find_map(|word| text(region.span).strip_prefix(word)?.split_once('='));
        if let Some((_, value)) =
            declared.filter(|(names, _)| names_in(names).any(|name| wanted.contains(name)))
        {
            wanted.extend(names_in(value));
            found.push(region.span);
        }
    }
    found
}
