//! The source lines that a brief shows: first what its faults need, then the other open lines.

use std::collections::BTreeSet;

use acm_base::prose::shorten;
use acm_faults::Fault;
use acm_inventory::names_in;
use acm_source::{LineKind, RegionKind, Source, Span};

/// Only a line of data or of minified code is longer.
const MOST_LINE_CHARS: usize = 400;
/// A longer statement or list of parameters is cut to this many lines.
const MOST_LINES_OF_A_PIECE: u32 = 6;
/// A line's number and marks take this much room.
const GUTTER_CHARS: usize = 6;

/// What the faults need may take more room than the other open lines.
const ROOM_FOR_FAULTS: usize = 2_000;
const ROOM: usize = 1_200;
/// A component lists each of its props on a line, so the head of a function gets more room.
const MOST_LINES_OF_A_HEAD: u32 = 2 * MOST_LINES_OF_A_PIECE;
/// The room is full long before this many lines, so later ones are not tried.
const MOST_OPEN_LINES: usize = 500;
/// Room that is left over shows the code that leads up to a fault, as far as a screen would.
const MOST_LINES_ABOVE_A_FAULT: u32 = 30;
/// The search for a fault's inputs ends here, so that a huge function stays quick.
const MOST_EARLIER_STATEMENTS: usize = 200;

pub(crate) struct Window {
    pub text: String,
    /// The open lines that did not fit.
    pub omitted: Vec<u32>,
}

struct Lines<'s> {
    source: &'s Source,
    texts: Vec<&'s str>,
}

impl<'s> Lines<'s> {
    fn of(source: &'s Source) -> Self {
        Self { source, texts: source.text.lines().collect() }
    }

    fn text(&self, line: u32) -> &str {
        self.texts.get(line as usize - 1).map_or("", |text| text.trim_end())
    }

    fn is_worth_showing(&self, line: u32) -> bool {
        match self.source.facts().line_kind(line) {
            LineKind::Blank => false,
            LineKind::Inert => !self.text(line).trim_start().starts_with(['/', '*', '#']),
            _ => true,
        }
    }

    /// Writes the `shown` lines with their numbers, and marks those that are `open`.
    fn render(&self, shown: &BTreeSet<u32>, open: &[u32]) -> String {
        let indent_of = |&line: &u32| {
            self.text(line).len() - self.text(line).trim_start_matches([' ', '\t']).len()
        };
        let indent = shown.iter().map(indent_of).min().unwrap_or(0);
        let width = shown.last().map_or(1, |last| last.to_string().len());
        let mut rows = Vec::new();
        let mut previous = None;
        for &line in shown {
            let mut between = previous.into_iter().flat_map(|previous: u32| previous + 1..line);
            if between.any(|line| self.is_worth_showing(line)) {
                rows.push("  …".to_owned());
            }
            let mark = if open.binary_search(&line).is_ok() { '>' } else { ' ' };
            let text = shorten(&self.text(line)[indent..], MOST_LINE_CHARS);
            rows.push(format!("{mark} {line:>width$} | {text}"));
            previous = Some(line);
        }
        rows.join("\n")
    }
}

fn with_neighbours(line: u32) -> std::ops::RangeInclusive<u32> {
    line.saturating_sub(1).max(1)..=line + 1
}

/// Shows each of `wanted` with the line before and after it.
pub(crate) fn around_lines(source: &Source, open: &[u32], wanted: &[u32]) -> String {
    let lines = Lines::of(source);
    let shown = wanted.iter().copied().flat_map(with_neighbours);
    lines.render(&shown.filter(|&line| lines.is_worth_showing(line)).collect(), open)
}

pub(crate) fn around_faults(source: &Source, open: &[u32], faults: &[Fault]) -> Window {
    let (facts, lines) = (source.facts(), Lines::of(source));
    let piece = |span: Span| {
        let first = source.line_of(span.start);
        first..=source.line_of(span.end).min(first + MOST_LINES_OF_A_PIECE - 1)
    };
    let tests = |fault: &Fault| {
        let guards = fault.circumstances.conditions.iter().filter_map(|guard| guard.subject());
        guards.map(|span| source.line_of(span.start)..=source.line_of(span.end)).collect::<Vec<_>>()
    };
    // The head of each function around a fault, up to its first statement, shows what a test must pass in.
    let heads = |fault: &Fault| {
        let functions = facts
            .enclosing(fault.region)
            .filter(|&id| facts.regions[id].kind == RegionKind::Function);
        let head = |id: usize| {
            let (first, mut inside) =
                (facts.regions[id].line, facts.regions[id + 1..facts.regions[id].end].iter());
            let body =
                inside.find(|region| region.is_statement()).map_or(first, |region| region.line - 1);
            first..=body.clamp(first, first + MOST_LINES_OF_A_HEAD)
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
    let wishes = open.iter().take(MOST_OPEN_LINES).copied().map(with_neighbours).chain(
        faults.iter().flat_map(|fault| {
            (1..=MOST_LINES_ABOVE_A_FAULT)
                .map(|up| fault.line.saturating_sub(up).max(1))
                .filter(|&line| {
                    line >= source.line_of(fault.circumstances.function.start)
                        && !fault.circumstances.function.is_empty()
                })
                .map(|line| line..=line)
        }),
    );

    let mut shown = BTreeSet::new();
    let mut used = 0;
    for (wish, room) in
        needs.map(|need| (need, ROOM_FOR_FAULTS)).chain(wishes.map(|wish| (wish, ROOM)))
    {
        let added: Vec<u32> =
            wish.filter(|&line| lines.is_worth_showing(line) && !shown.contains(&line)).collect();
        let chars =
            added.iter().map(|&line| lines.text(line).len().min(MOST_LINE_CHARS) + GUTTER_CHARS);
        let total = used + chars.sum::<usize>();
        if total <= room {
            used = total;
            shown.extend(added);
        }
    }

    let omitted = open.iter().copied().filter(|line| !shown.contains(line)).collect();
    Window { text: lines.render(&shown, open), omitted }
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
    for region in before.take(MOST_EARLIER_STATEMENTS) {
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
