//! A regular expression loses a flag, an anchor, a repeat or an alternative, or a class is turned around.

use std::collections::HashMap;

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use acm_source::Span;

use super::finder::{Draft, Finder};
use crate::{Behaviour, Edit, Group, Kind};

/// An edit within the literal, and what the text of a test must be like to show it.
type Change = (Edit, String);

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
    let mut changes = Scan { literal, at: 1, end, uses_extent, found: Vec::new() }.changes();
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

struct Scan<'t> {
    literal: &'t str,
    at: usize,
    /// The closing slash.
    end: usize,
    uses_extent: bool,
    found: Vec<Change>,
}

impl Scan<'_> {
    fn changes(mut self) -> Vec<Change> {
        self.alternatives();
        self.found
    }

    fn rest(&self) -> &str {
        &self.literal[self.at.min(self.end)..self.end]
    }

    fn quote(&self, from: usize, to: usize) -> String {
        crate::words::quoted(&self.literal[from..to])
    }

    /// Scans up to the end of the pattern or of a group.
    fn alternatives(&mut self) {
        let mut bounds = vec![self.at];
        while !self.rest().is_empty() && !self.rest().starts_with(')') {
            if self.rest().starts_with('|') {
                self.at += 1;
                bounds.push(self.at);
            } else {
                self.term();
            }
        }
        let has_alternatives = bounds.len() > 1;
        if !has_alternatives {
            return;
        }
        bounds.push(self.at.min(self.end) + 1);
        for (place, pair) in bounds.windows(2).enumerate() {
            let (from, to) = (pair[0], pair[1] - 1);
            // An alternative with a group stays, since dropping it would give the other groups new numbers.
            if from < to && !self.literal[from..to].contains('(') {
                let dropped =
                    if place == 0 { edit(from, to + 1, "") } else { edit(from - 1, to, "") };
                self.found.push((dropped, format!("only {} matches", self.quote(from, to))));
            }
        }
    }

    fn term(&mut self) {
        let start = self.at;
        let is_wildcard = self.rest().starts_with('.');
        let before = self.literal[..start].trim_end_matches(')');
        let after = self.literal[start..].trim_start_matches(['^', '(']);
        match self.rest().chars().next() {
            // A wildcard reaches the edge by itself.
            Some('^') if !WILDCARDS.iter().any(|it| after.starts_with(it)) => self.anchor("before"),
            Some('$') if !WILDCARDS.iter().any(|it| before.ends_with(it)) => self.anchor("after"),
            Some('[') => self.class(),
            Some('(') => self.group(),
            Some('\\') => self.escape(),
            other => self.at += other.map_or(1, char::len_utf8),
        }
        self.at = self.at.min(self.end);
        self.repeat(start, is_wildcard);
    }

    fn anchor(&mut self, side: &str) {
        self.found
            .push((edit(self.at, self.at + 1, ""), format!("other text stands {side} a match")));
        self.at += 1;
    }

    fn skip_escape(&mut self) {
        self.at += 1;
        self.at += self.rest().chars().next().map_or(0, char::len_utf8);
    }

    fn escape(&mut self) {
        let start = self.at;
        self.skip_escape();
        let name = &self.literal[start + 1..self.at];
        // What may be absent has its repeat taken away, which asks for the same case.
        let is_optional = self.rest().starts_with(['*', '?']);
        if matches!(name, "d" | "s" | "w" | "D" | "S" | "W") && !is_optional {
            let other =
                if name == name.to_lowercase() { name.to_uppercase() } else { name.to_lowercase() };
            let case = format!("the match depends on {}", self.quote(start, self.at));
            self.found.push((edit(start + 1, self.at, &other), case));
        } else if matches!(name, "p" | "P" | "u") && self.rest().starts_with('{') {
            self.at += self.rest().find('}').map_or(0, |close| close + 1);
        }
    }

    fn class(&mut self) {
        let start = self.at;
        self.at += 1;
        let turned = if self.rest().starts_with('^') {
            edit(self.at, self.at + 1, "")
        } else {
            edit(self.at, self.at, "^")
        };
        while let Some(next) = self.rest().chars().next().filter(|&next| next != ']') {
            if next == '\\' { self.skip_escape() } else { self.at += next.len_utf8() }
        }
        self.at = (self.at + 1).min(self.end);
        self.found.push((turned, format!("the match depends on {}", self.quote(start, self.at))));
    }

    fn group(&mut self) {
        self.at += 1;
        let looks = [("?=", "?!"), ("?!", "?="), ("?<=", "?<!"), ("?<!", "?<=")];
        if let Some((look, other)) = looks.iter().find(|(look, _)| self.rest().starts_with(look)) {
            let case = "the match depends on what stands beside it".to_owned();
            self.found.push((edit(self.at, self.at + look.len(), other), case));
            self.at += look.len();
        } else if self.rest().starts_with('?') {
            self.at += self.rest().find([':', '>']).map_or(0, |last| last + 1);
        }
        self.alternatives();
        self.at += 1;
    }

    fn repeat(&mut self, atom: usize, is_wildcard: bool) {
        let start = self.at;
        let is_count = self.rest().starts_with('{')
            && self.rest()[1..].starts_with(|c: char| c.is_ascii_digit());
        let (length, case) = match self.rest().chars().next() {
            Some('+') => (1, "stands more than once"),
            Some('*') => (1, "is absent, or stands more than once"),
            Some('?') => (1, "is absent"),
            Some('{') if is_count => {
                (self.rest().find('}').map_or(1, |close| close + 1), "stands more than once")
            }
            _ => return,
        };
        self.at += length;
        self.at += usize::from(self.rest().starts_with('?'));
        let is_at_edge = atom == 1 || self.at == self.end;
        if !is_wildcard && (self.uses_extent || is_count || !is_at_edge) {
            self.found
                .push((edit(start, self.at, ""), format!("{} {case}", self.quote(atom, start))));
        }
    }
}
