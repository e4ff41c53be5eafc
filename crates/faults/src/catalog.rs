//! All faults of a file, worked out once, and the choice among them.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use acm_source::{LineKind, Source, Span, with_tree};

use crate::bindings::Bindings;
use crate::fault::Detail;
use crate::quiet::Quiet;
use crate::{Fault, operators};

/// A fault loses this much weight for each better one in its function, up to the limit.
const CROWDING: i32 = 2;
const MOST_CROWDING: i32 = 4;
/// Bounds the search for the fault around a line.
const MOST_LOOKED_BACK: usize = 400;
const ACCESS_WORDS: &[&str] = &[
    "permission",
    "authoriz",
    "authenticat",
    "credential",
    "notallowed",
    "forbidden",
    "authpolicy",
    "isallowed",
    "denied",
];

/// Whether the names in `code` say that it decides who may do something.
pub fn is_about_access(code: &str) -> bool {
    let lower_case = code.to_ascii_lowercase();
    ACCESS_WORDS.iter().any(|word| lower_case.contains(word)) || names_an_admin(code)
}

/// The word must start a name or a part of one, since `loadMinutes` and `badminton` have its letters too.
fn names_an_admin(code: &str) -> bool {
    let starts_a_word = |(at, _): (usize, &str)| !code[..at].ends_with(char::is_alphabetic);
    code.contains("Admin")
        || code.match_indices("admin").chain(code.match_indices("ADMIN")).any(starts_a_word)
}

#[derive(Default)]
pub(crate) struct Catalog {
    /// The faults are in source order.
    pub faults: Vec<Arc<Detail>>,
    /// The logging, telemetry, styling and wording, in source order.
    pub quiet: Vec<Span>,
    pub comments: Vec<Span>,
}

impl Catalog {
    /// The catalog is empty where the file does not parse.
    pub fn of(source: &Source) -> Arc<Self> {
        source.view(|| Self::read(source).unwrap_or_default())
    }

    fn read(source: &Source) -> Option<Self> {
        if !source.facts().is_parsed() {
            return None;
        }
        let component = source.facts().component.as_ref();
        let read = with_tree(&source.path, &source.text, |program, _| {
            let bindings = Bindings::of(program);
            let quiet = Quiet::find(&bindings, component);
            let mut faults = operators::apply_all(source, &bindings, &quiet);
            number_repeats(source, &mut faults);
            let mut comments = Vec::from_iter(program.comments.iter().map(|comment| comment.span));
            comments.extend(component.into_iter().flat_map(|it| &it.comments));
            comments.sort_unstable();
            Self {
                faults: faults.into_iter().map(Arc::new).collect(),
                quiet: quiet.incidental().collect(),
                comments,
            }
        });
        read.ok()
    }
}

/// Tells apart the faults that would otherwise share an id.
pub(crate) fn number_repeats(source: &Source, faults: &mut [Detail]) {
    let mut seen = HashMap::new();
    for fault in faults {
        let symbol = source.facts().declared_name(fault.region);
        let count = seen.entry((symbol, fault.kind, fault.identity(source))).or_insert(0);
        fault.repeat = *count;
        *count += 1;
    }
}

/// Every fault of the code that no comment excludes, in source order.
pub fn in_all_of(source: &Source) -> Vec<Fault<'_>> {
    on_lines(source, &Vec::from_iter(source.facts().lines_of_kind(LineKind::Code)))
}

/// The faults of the code on `lines`, which are ascending, in source order.
pub fn on_lines<'a>(source: &'a Source, lines: &[u32]) -> Vec<Fault<'a>> {
    let (catalog, facts) = (Catalog::of(source), source.facts());
    let is_wanted = |line: u32| lines.binary_search(&line).is_ok();
    let edit_line = |fault: &Detail| source.line_of(fault.edit.span.start);
    let mut is_chosen: Vec<bool> = catalog
        .faults
        .iter()
        .map(|fault| is_wanted(fault.line) || is_wanted(edit_line(fault)))
        .collect();

    // A line in the middle of a long expression is represented by the nearest fault around it.
    let served: HashSet<u32> =
        catalog.faults.iter().flat_map(|fault| [fault.line, edit_line(fault)]).collect();
    let is_bare = |line: &&u32| facts.line_kind(**line) == LineKind::Code && !served.contains(line);
    for &line in lines.iter().filter(is_bare).filter(|&&line| !catalog.is_quiet(source, line)) {
        let before = catalog.faults.partition_point(|fault| fault.line < line);
        let around = (0..before).rev().take(MOST_LOOKED_BACK).find(|&at| {
            let fault = &catalog.faults[at];
            fault.last_line >= line && facts.regions_on(line).any(|id| id == fault.region)
        });
        around.into_iter().for_each(|at| is_chosen[at] = true);
    }

    let chosen = catalog.faults.iter().zip(is_chosen).filter(|(_, is_chosen)| *is_chosen);
    chosen.map(|(detail, _)| Fault { source, detail: Arc::clone(detail) }).collect()
}

impl Catalog {
    /// Whether the line begins in code that gets no fault.
    pub fn is_quiet(&self, source: &Source, line: u32) -> bool {
        let after = self.quiet.partition_point(|span| source.line_of(span.start) <= line);
        self.quiet[..after].last().is_some_and(|span| source.line_of(span.end) >= line)
    }
}

/// Those of `lines` that hold logging, telemetry, styling or wording, and no fault.
pub fn quiet_lines(source: &Source, lines: &[u32]) -> Vec<u32> {
    let catalog = Catalog::of(source);
    let served: HashSet<u32> = catalog.faults.iter().map(|fault| fault.line).collect();
    let is_quiet = |line: &u32| !served.contains(line) && catalog.is_quiet(source, *line);
    lines.iter().copied().filter(is_quiet).collect()
}

/// One fault for each line and each group, the most telling first, and spread over the functions.
pub fn shortlist(mut faults: Vec<Fault>) -> Vec<Fault> {
    faults.sort_by_key(|fault| Reverse(fault.weight));
    let (mut lines, mut groups) = (HashSet::new(), HashSet::new());
    faults.retain(|fault| {
        !groups.contains(&fault.group) && lines.insert(fault.line) && groups.insert(fault.group)
    });
    let mut better: HashMap<Span, i32> = HashMap::new();
    let mut weighed: Vec<(i32, Fault)> = Vec::new();
    for fault in faults {
        let count = better.entry(fault.circumstances.function).or_default();
        weighed.push((fault.weight - (CROWDING * *count).min(MOST_CROWDING), fault));
        *count += 1;
    }
    weighed.sort_by_key(|(weight, _)| Reverse(*weight));
    weighed.into_iter().map(|(_, fault)| fault).collect()
}
