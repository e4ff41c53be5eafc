//! A regular expression loses a flag, an anchor, a repeat or an alternative, or a class is turned around.

use std::collections::HashMap;

use oxc_allocator::Allocator;
use oxc_ast::AstKind;
use oxc_ast::ast::Argument;
use oxc_regular_expression::ast::{
    BoundaryAssertionKind, Disjunction, LookAroundAssertionKind, Quantifier, Term,
};
use oxc_regular_expression::{LiteralParser, Options};
use oxc_span::GetSpan;

use acm_source::Span;

use super::finder::{Draft, Finder};
use crate::{Behaviour, Edit, Group, Kind};

/// An edit within the literal, and what the text of a test must be like to show it.
type Change = (Edit, String);

/// More than this are a list of words, which one table tests, so their faults share a row.
const FEW_ALTERNATIVES: usize = 4;
const WILDCARDS: [&str; 2] = [".*", ".+"];

pub(super) fn apply<'a>(finder: &mut Finder<'_, 'a>, node: AstKind<'a>) {
    let AstKind::RegExpLiteral(regex) = node else { return };
    let literal = finder.text(regex);
    let Some(end) = literal.rfind('/') else { return };
    let method = match finder.parent() {
        Some(AstKind::StaticMemberExpression(member)) => member.property.name.as_str(),
        Some(AstKind::CallExpression(call)) => {
            let removes = call
                .arguments
                .get(1)
                .and_then(Argument::as_expression)
                .is_some_and(|it| it.is_specific_string_literal(""));
            if removes && literal[end..].contains('g') {
                "test"
            } else {
                call.callee_name().unwrap_or_default()
            }
        }
        _ => "",
    };
    // Where only a match is asked for, it makes no difference how far the match reaches.
    let uses_extent =
        matches!(method, "exec" | "match" | "matchAll" | "replace" | "replaceAll" | "split");
    let mut changes = Walk { literal, end, uses_extent, found: Vec::new() }.changes();
    changes.extend(flags(
        literal,
        end,
        matches!(finder.parent(), Some(AstKind::CallExpression(_))),
    ));
    // A part that stands several times, as `\s*` often does, is one row of a test's table.
    let mut first_places = HashMap::new();
    for (edit, case) in changes {
        let own = Span::new(regex.span.start + edit.span.start, regex.span.start + edit.span.end);
        let place = Group::Case(*first_places.entry(case.clone()).or_insert(own));
        let text = Edit::apply_to_whole(&[edit], literal);
        if !text.starts_with("//") && !text.starts_with("/*") {
            let draft =
                Draft::replacing(Kind::Regex, regex.span(), Behaviour::Matches(regex.span), text);
            finder.add(draft.in_group(place).needing(case));
        }
    }
}

fn edit(from: usize, to: usize, text: &str) -> Edit {
    Edit::new(Span::new(from as u32, to as u32), text)
}

fn flags(literal: &str, end: usize, is_argument: bool) -> Vec<Change> {
    let pattern = &literal[1..end];
    let case = |flag| match flag {
        'i' => Some("the text has letters of the other case"),
        'g' if is_argument => Some("the text holds two matches"),
        'm' if pattern.contains(['^', '$']) => Some("the text has several lines"),
        's' if pattern.contains('.') => Some("the text has a line break"),
        _ => None,
    };
    let all = literal.char_indices().skip_while(|(at, _)| *at <= end);
    all.filter_map(|(at, flag)| Some((edit(at, at + 1, ""), case(flag)?.to_owned()))).collect()
}

struct Walk<'t> {
    literal: &'t str,
    /// The closing slash.
    end: usize,
    uses_extent: bool,
    found: Vec<Change>,
}

fn bounds(span: Span) -> (usize, usize) {
    (span.start as usize, span.end as usize)
}

impl Walk<'_> {
    fn changes(mut self) -> Vec<Change> {
        let (pattern, flags) = (&self.literal[1..self.end], &self.literal[self.end + 1..]);
        let (allocator, options) =
            (Allocator::default(), Options { pattern_span_offset: 1, ..Options::default() });
        // Node would not load a file with a pattern that does not parse.
        if let Ok(parsed) = LiteralParser::new(&allocator, pattern, Some(flags), options).parse() {
            self.alternatives(&parsed.body);
        }
        self.found
    }

    /// Without the `u` flag, each half of an emoji is a term of its own.
    fn quote(&self, from: usize, to: usize) -> String {
        let (from, to) =
            (self.literal.floor_char_boundary(from), self.literal.ceil_char_boundary(to));
        crate::words::quoted(&self.literal[from..to])
    }

    fn alternatives(&mut self, all: &Disjunction) {
        all.body.iter().flat_map(|it| &it.body).for_each(|term| self.term(term));
        for (place, alternative) in all.body.iter().enumerate().filter(|_| all.body.len() > 1) {
            let (from, to) = bounds(alternative.span);
            // An alternative with a group stays, since dropping it would give the other groups new numbers.
            if from < to && !self.literal[from..to].contains('(') {
                let dropped =
                    if place == 0 { edit(from, to + 1, "") } else { edit(from - 1, to, "") };
                let case = if all.body.len() > FEW_ALTERNATIVES {
                    "each of its alternatives in turn is the one that matches".to_owned()
                } else {
                    format!("only {} matches", self.quote(from, to))
                };
                self.found.push((dropped, case));
            }
        }
    }

    fn term(&mut self, term: &Term) {
        let (from, to) = bounds(term.span());
        let depends = |walk: &Self| format!("the match depends on {}", walk.quote(from, to));
        match term {
            Term::BoundaryAssertion(anchor) => self.anchor(&anchor.kind, from),
            Term::CharacterClass(class) => {
                let turned = if class.negative {
                    edit(from + 1, from + 2, "")
                } else {
                    edit(from + 1, from + 1, "^")
                };
                self.found.push((turned, depends(self)));
            }
            // What may be absent has its repeat taken away, which asks for the same case.
            Term::CharacterClassEscape(_) if !self.literal[to..].starts_with(['*', '?']) => {
                let name = &self.literal[from + 1..to];
                let other = if name == name.to_lowercase() {
                    name.to_uppercase()
                } else {
                    name.to_lowercase()
                };
                self.found.push((edit(from + 1, to, &other), depends(self)));
            }
            Term::LookAroundAssertion(look) => {
                let other = match look.kind {
                    LookAroundAssertionKind::Lookahead => "?!",
                    LookAroundAssertionKind::NegativeLookahead => "?=",
                    LookAroundAssertionKind::Lookbehind => "?<!",
                    LookAroundAssertionKind::NegativeLookbehind => "?<=",
                };
                let case = "the match depends on what stands beside it".to_owned();
                self.found.push((edit(from + 1, from + 1 + other.len(), other), case));
                self.alternatives(&look.body);
            }
            Term::CapturingGroup(group) => self.alternatives(&group.body),
            Term::IgnoreGroup(group) => self.alternatives(&group.body),
            Term::Quantifier(repeat) => self.repeat(repeat),
            _ => {}
        }
    }

    /// A wildcard reaches the edge by itself.
    fn anchor(&mut self, kind: &BoundaryAssertionKind, at: usize) {
        let before = self.literal[..at].trim_end_matches(')');
        let after = self.literal[at..].trim_start_matches(['^', '(']);
        let side = match kind {
            BoundaryAssertionKind::Start if !WILDCARDS.iter().any(|it| after.starts_with(it)) => {
                "before"
            }
            BoundaryAssertionKind::End if !WILDCARDS.iter().any(|it| before.ends_with(it)) => {
                "after"
            }
            _ => return,
        };
        self.found.push((edit(at, at + 1, ""), format!("other text stands {side} a match")));
    }

    fn repeat(&mut self, repeat: &Quantifier) {
        self.term(&repeat.body);
        let ((atom, start), (_, end)) = (bounds(repeat.body.span()), bounds(repeat.span));
        let is_count = self.literal[start..].starts_with('{');
        let case = match (is_count, repeat.min, repeat.max) {
            (false, 0, None) => "is absent, or stands more than once",
            (false, 0, Some(_)) => "is absent",
            _ => "stands more than once",
        };
        let (is_wildcard, is_at_edge) =
            (matches!(repeat.body, Term::Dot(_)), atom == 1 || end == self.end);
        if !is_wildcard && (self.uses_extent || is_count || !is_at_edge) {
            self.found.push((edit(start, end, ""), format!("{} {case}", self.quote(atom, start))));
        }
    }
}
