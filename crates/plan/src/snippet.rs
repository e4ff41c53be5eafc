//! One test of the file to mirror, with each declaration and import that its lines use.

use std::collections::{BTreeMap, BTreeSet};

use acm_base::paths;
use acm_base::prose::shorten;
use acm_faults::{Name, Provider, names_in};
use acm_source::{CallSite, Calls, Source, Span};

use crate::access::specifier;

const MOST_LINES_OF_A_TEST: usize = 12;
/// A hook or a declaration shows this many of its lines. One that only another declaration uses shows its first.
const MOST_LINES_OF_A_HELPER: usize = 6;
const HOOKS: [&str; 4] = ["beforeEach", "beforeAll", "before", "afterEach"];
/// Formatted code is far narrower, so only a line of data is cut.
const LINE_CHARS: usize = 220;

/// How the file at `output` names what `test` imports as `module`.
pub(crate) fn as_seen_from(output: &str, test: &str, module: &str) -> String {
    if !module.starts_with('.') {
        return module.to_owned();
    }
    specifier(output, &paths::normalize(&paths::join(paths::parent(test), module)))
}

/// The shortest test that calls one of `names`, or else the first, and the hook that prepares it.
fn choose(calls: &Calls, names: &BTreeSet<&str>) -> Option<(Span, Option<Span>)> {
    let is_test = |site: &&CallSite| {
        let start = site.receiver.first().unwrap_or(&site.name);
        ["it", "test"].contains(&start.as_str()) && site.arguments.iter().any(|it| it.is_function)
    };
    let named: Vec<Span> = calls
        .sites
        .iter()
        .filter(|it| names.contains(it.name.as_str()))
        .map(|it| it.span)
        .collect();
    let mut tests = calls.sites.iter().filter(is_test);
    let fitting =
        tests.clone().filter(|site| named.iter().any(|it| site.span.contains_inclusive(*it)));
    let chosen = fitting.min_by_key(|site| site.span.size()).or_else(|| tests.next())?;
    let prepares_it = |hook: &&CallSite| {
        HOOKS.contains(&hook.name.as_str())
            && hook
                .within
                .is_none_or(|suite| calls.sites[suite].span.contains_inclusive(chosen.span))
    };
    let hook = calls
        .sites
        .iter()
        .filter(prepares_it)
        .max_by_key(|it| (it.name != "afterEach", it.span.size()));
    Some((chosen.span, hook.map(|it| it.span)))
}

/// The start of one statement.
struct Piece {
    shown: Vec<u32>,
    last_line: u32,
}

struct Snippet<'s> {
    test: &'s Source,
    lines: Vec<&'s str>,
    /// The key is the first line.
    pieces: BTreeMap<u32, Piece>,
}

impl Snippet<'_> {
    fn text_of(&self, line: u32) -> &str {
        self.lines.get(line as usize - 1).copied().unwrap_or_default()
    }

    fn shows(&self, line: u32) -> bool {
        self.pieces.values().any(|it| it.shown.contains(&line))
    }

    /// Returns false where its start is shown already.
    fn add(&mut self, span: Span, most: usize) -> bool {
        let (first, last_line) = (self.test.line_of(span.start), self.test.line_of(span.end));
        let shown = (first..=last_line).filter(|&line| !self.text_of(line).trim().is_empty());
        let piece = Piece { shown: shown.take(most).collect(), last_line };
        !self.shows(first) && self.pieces.insert(first, piece).is_none()
    }

    /// Adds the statements that the lines so far need. Returns false where there are none.
    fn add_needed(&mut self, names: &[Name], most: usize) -> bool {
        let used = names.iter().filter(|name| name.lines.iter().any(|&line| self.shows(line)));
        let needed = used.flat_map(|name| match &name.provider {
            Provider::Statements(spans) => spans.clone(),
            Provider::Import { .. } => Vec::new(),
        });
        Vec::from_iter(needed).into_iter().filter(|span| self.add(*span, most)).count() > 0
    }

    fn imports(&self, names: &[Name], output: &str) -> Vec<String> {
        let mut statements: Vec<(String, bool, Vec<String>, bool)> = Vec::new();
        for name in names.iter().filter(|name| name.lines.iter().any(|&line| self.shows(line))) {
            let Provider::Import { module, taken, is_required } = &name.provider else { continue };
            let (local, module) = (&name.text, as_seen_from(output, &self.test.path, module));
            let (part, is_in_braces) = match (taken.as_deref(), is_required) {
                (None, true) | (Some("default"), false) => (local.clone(), false),
                (None, false) => (format!("* as {local}"), false),
                (Some(taken), _) if taken == local => (local.clone(), true),
                (Some(taken), true) => (format!("{taken}: {local}"), true),
                (Some(taken), false) => (format!("{taken} as {local}"), true),
            };
            match statements.iter_mut().find(|it| it.0 == module && it.1 && is_in_braces) {
                Some((.., parts, _)) => parts.push(part),
                None => statements.push((module, is_in_braces, vec![part], *is_required)),
            }
        }
        let written =
            |(module, is_in_braces, parts, is_required): (String, bool, Vec<String>, bool)| {
                let taken = if is_in_braces {
                    format!("{{ {} }}", parts.join(", "))
                } else {
                    parts.concat()
                };
                let module = module.replace('\\', "\\\\").replace('\'', "\\'");
                if is_required {
                    format!("const {taken} = require('{module}');")
                } else {
                    format!("import {taken} from '{module}';")
                }
            };
        statements.into_iter().map(written).collect()
    }

    fn written(&self, first: u32, piece: &Piece) -> Vec<String> {
        let indent = self.text_of(first).len() - self.text_of(first).trim_start().len();
        let dedent = |&line: &u32| {
            let text = self.text_of(line);
            shorten(text.get(indent..).unwrap_or(text), LINE_CHARS)
        };
        let is_cut = piece.shown.last().is_some_and(|&line| line < piece.last_line);
        let note = is_cut.then(|| format!("  // It goes on to line {}.", piece.last_line));
        piece.shown.iter().map(dedent).chain(note).collect()
    }
}

/// `names` are the functions that the new test at `output` is about.
pub(crate) fn snippet_of(
    test: &Source,
    calls: &Calls,
    names: &BTreeSet<&str>,
    output: &str,
) -> String {
    let Some((chosen, hook)) = choose(calls, names) else { return String::new() };
    let mut snippet = Snippet { test, lines: test.text.lines().collect(), pieces: BTreeMap::new() };
    snippet.add(chosen, MOST_LINES_OF_A_TEST);
    hook.map(|it| snippet.add(it, MOST_LINES_OF_A_HELPER));
    let names = test.view(|| names_in(test));
    snippet.add_needed(&names, MOST_LINES_OF_A_HELPER);
    while snippet.add_needed(&names, 1) {}
    let code = snippet.pieces.iter().flat_map(|(first, piece)| snippet.written(*first, piece));
    Vec::from_iter(snippet.imports(&names, output).into_iter().chain(code)).join("\n")
}
