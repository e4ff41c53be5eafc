//! Faults that a user has set aside for good, by a comment or by id in the config.

use std::ops::RangeInclusive;

use acm_base::prose::{code, nearest};
use acm_base::{Warning, WarningCode};
use acm_source::{LineKind, Role, Source, Span};
use serde::Deserialize;
use serde::de::IntoDeserializer;
use serde::de::value::{Error, StrDeserializer};

use crate::catalog::Catalog;
use crate::heads::Heads;
use crate::{Fault, Kind};

const MARK: &str = "dismiss-fault";
/// A shorter word of hex digits, such as `dead`, is more likely a mistaken kind than an id.
const LEAST_ID_CHARS: usize = 9;
/// The kinds that stand for each of StrykerJS's mutators.
const STRYKER: &[(&str, &[Kind])] = &[
    ("ArithmeticOperator", &[Kind::Arithmetic]),
    ("ArrayDeclaration", &[Kind::Element, Kind::Value]),
    ("ArrowFunction", &[Kind::Value]),
    ("AssignmentOperator", &[Kind::Arithmetic]),
    ("BlockStatement", &[Kind::Statement, Kind::Throw]),
    ("BooleanLiteral", &[Kind::Value, Kind::Argument, Kind::Member, Kind::Fallback]),
    ("CallExpression", &[Kind::Statement]),
    ("ConditionalExpression", &[Kind::Condition, Kind::Operand, Kind::Throw]),
    ("EqualityOperator", &[Kind::Boundary, Kind::Comparison]),
    ("LogicalOperator", &[Kind::Operand, Kind::Fallback]),
    ("MethodExpression", &[Kind::ChainLink, Kind::Twin]),
    ("ObjectLiteral", &[Kind::Member]),
    ("OptionalChaining", &[Kind::OptionalChain]),
    ("Regex", &[Kind::Regex]),
    (
        "StringLiteral",
        &[Kind::Text, Kind::Value, Kind::Argument, Kind::Member, Kind::Element, Kind::Fallback],
    ),
    ("UnaryOperator", &[Kind::Arithmetic]),
    ("UpdateOperator", &[Kind::Arithmetic]),
];

/// Whether a line holds one of our own comments that dismiss, and nothing else.
pub fn is_only_a_dismissal(line: &str) -> bool {
    let line = line.trim();
    let of_markup =
        || line.strip_prefix("<!--")?.strip_suffix("-->").filter(|it| !it.contains("-->"));
    line.strip_prefix("//")
        .or_else(of_markup)
        .is_some_and(|rest| rest.trim_start().starts_with(MARK))
}

/// An entry of the config, for one file.
#[derive(Clone, Copy)]
pub struct Listed<'a> {
    pub id: &'a str,
    pub reason: &'a str,
}

#[derive(Clone, PartialEq)]
enum Names {
    All,
    Kinds(Vec<Kind>),
    Id(String),
}

struct Rule {
    names: Names,
    lines: RangeInclusive<u32>,
    /// The head of the statement below its comment, which may go on past `lines`.
    head: Option<Span>,
    reason: String,
    /// The line of its comment, or `None` for an entry of the config.
    written_at: Option<u32>,
    /// The comment is written for Stryker, which may have its own use for it.
    is_strykers: bool,
}

/// All that applies to one file.
pub struct Dismissals<'a> {
    source: &'a Source,
    rules: Vec<Rule>,
    /// Comments that were meant to dismiss and cannot.
    mistakes: Vec<(u32, String)>,
}

impl<'a> Dismissals<'a> {
    pub fn of<'c>(source: &'a Source, listed: impl Iterator<Item = Listed<'c>>) -> Self {
        let of_config = |entry: Listed| Rule {
            names: Names::Id(entry.id.to_owned()),
            lines: 0..=u32::MAX,
            head: None,
            reason: entry.reason.to_owned(),
            written_at: None,
            is_strykers: false,
        };
        let mut all = Self { source, rules: listed.map(of_config).collect(), mistakes: Vec::new() };
        if source.text.contains(MARK) || source.text.contains("Stryker") {
            Catalog::of(source).comments.iter().for_each(|&comment| all.read(comment));
        }
        all
    }

    fn read(&mut self, comment: Span) {
        let words = comment.source_text(&self.source.text);
        let words = words.trim_start_matches("<!--").trim_end_matches("-->");
        let words = words.trim_start_matches(['/', '*']).trim_end_matches("*/").trim();
        let (order, reason) = words.split_once(':').unwrap_or((words, ""));
        let (line, reason) = (self.source.line_of(comment.start), reason.trim());
        let mut order = order.split([' ', ',']).filter(|word| !word.is_empty()).peekable();
        match order.next() {
            Some(MARK) => self.read_own(comment, order.collect(), reason),
            Some("Stryker") => {
                let verb = order.next();
                let is_next_line = order.next_if_eq(&"next-line").is_some();
                let next = self.line_after(comment);
                let lines = if is_next_line { next..=next } else { line..=u32::MAX };
                for names in order.filter_map(strykers_names) {
                    match verb {
                        Some("disable") => self.rules.push(Rule {
                            names,
                            lines: lines.clone(),
                            head: None,
                            reason: if reason.is_empty() { "a Stryker comment" } else { reason }
                                .to_owned(),
                            written_at: Some(line),
                            is_strykers: true,
                        }),
                        Some("restore") => self.restore(&names, &lines),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }

    /// Takes `lines`, and `names` on them, out of Stryker's earlier comments.
    fn restore(&mut self, names: &Names, lines: &RangeInclusive<u32>) {
        let mut rest = Vec::new();
        let is_open = |rule: &&mut Rule| rule.is_strykers && rule.lines.contains(lines.start());
        for rule in self.rules.iter_mut().filter(is_open) {
            // Where only some kinds of `all` come back, all do. That asks for more, and never for less.
            if *names == Names::All || rule.names == Names::All || rule.names == *names {
                let after = lines.end().checked_add(1).map(|start| start..=*rule.lines.end());
                rest.extend(after.map(|lines| Rule {
                    names: rule.names.clone(),
                    reason: rule.reason.clone(),
                    lines,
                    ..*rule
                }));
                rule.lines = *rule.lines.start()..=lines.start() - 1;
            }
        }
        self.rules.extend(rest);
    }

    fn read_own(&mut self, comment: Span, words: Vec<&str>, reason: &str) {
        let line = self.source.line_of(comment.start);
        if reason.is_empty() {
            let advice = format!(
                "It needs a reason, as in {}.",
                code("// dismiss-fault boundary: both give 0")
            );
            return self.mistakes.push((line, advice));
        }
        let before =
            self.source.text[..comment.start as usize].rsplit('\n').next().unwrap_or_default();
        let stands_alone = before.trim().trim_start_matches('{').is_empty();
        let target = if stands_alone { self.line_after(comment) } else { line };
        let last = if stands_alone { self.end_of_tag_on(target).unwrap_or(target) } else { line };
        let heads = self.source.view(|| Heads::of(self.source));
        let head = heads.on(self.source, target).filter(|_| stands_alone);
        let rule = |names| Rule {
            names,
            head,
            lines: target..=last,
            reason: reason.to_owned(),
            written_at: Some(line),
            is_strykers: false,
        };
        if words.is_empty() {
            self.rules.push(rule(Names::All));
        }
        for word in words {
            let reader: StrDeserializer<Error> = word.into_deserializer();
            match Kind::deserialize(reader) {
                Ok(kind) => self.rules.push(rule(Names::Kinds(vec![kind]))),
                Err(_)
                    if word.len() >= LEAST_ID_CHARS
                        && word.chars().all(|c| c.is_ascii_hexdigit()) =>
                {
                    self.rules.push(rule(Names::Id(word.to_owned())))
                }
                Err(_) => self.mistakes.push((line, unknown_kind(word))),
            }
        }
    }

    /// No comment can stand among the attributes of a template's tag, so one above it speaks for them all.
    fn end_of_tag_on(&self, line: u32) -> Option<u32> {
        let parts = &self.source.facts().component.as_ref()?.parts;
        let ends = parts.iter().filter_map(|part| match part.role {
            Role::Element { tag_end, .. } if self.source.line_of(part.span.start) == line => {
                Some(tag_end)
            }
            _ => None,
        });
        ends.max().map(|end| self.source.line_of(end))
    }

    /// The first line after the comment that is more than another comment.
    fn line_after(&self, comment: Span) -> u32 {
        let (text, comments) = (&self.source.text, &Catalog::of(self.source).comments);
        let next_line = text[comment.end as usize..].find('\n').map(|at| comment.end as usize + at);
        let mut at = next_line.unwrap_or(text.len());
        loop {
            let code = text.len() - text[at..].trim_start().len();
            // In JSX a comment stands in braces.
            let inner = text[code..].strip_prefix('{').filter(|rest| rest.starts_with("/*"));
            let start = (code + usize::from(inner.is_some())) as u32;
            let Ok(found) = comments.binary_search_by_key(&start, |it| it.start) else {
                return self.source.line_of(code as u32);
            };
            at = comments[found].end as usize;
            at += usize::from(inner.is_some() && text[at..].starts_with('}'));
        }
    }

    /// Whether a comment that names no kind and no id speaks for the line.
    pub fn speak_for_all_of(&self, line: u32) -> bool {
        self.rules.iter().any(|rule| rule.names == Names::All && rule.lines.contains(&line))
    }

    /// The lines of the comments that dismiss without saying what, or without an end in sight.
    pub fn blankets(&self) -> impl Iterator<Item = u32> {
        let is_blanket = |rule: &&Rule| {
            rule.names == Names::All || rule.is_strykers && rule.lines.start() != rule.lines.end()
        };
        self.rules.iter().filter(is_blanket).filter_map(|rule| rule.written_at)
    }

    /// Why the fault is dismissed, if it is.
    pub fn reason(&self, fault: &Fault) -> Option<&str> {
        self.rules.iter().find(|rule| rule.applies_to(fault)).map(|rule| rule.reason.as_str())
    }

    /// Warns of the dismissals that name none of `faults`, which are all of the file's.
    pub fn warnings(&self, faults: &[Fault]) -> Vec<Warning> {
        let is_used = |rule: &Rule| {
            let is_quiet = rule.is_strykers
                && Catalog::of(self.source).is_quiet(self.source, *rule.lines.start());
            // A line without a fault must still run, unless such a comment says why it cannot.
            let excuses_a_line = rule.names == Names::All
                && !rule.is_strykers
                && self.source.facts().line_kind(*rule.lines.start()) == LineKind::Code;
            is_quiet || excuses_a_line || faults.iter().any(|fault| rule.applies_to(fault))
        };
        let is_same_comment = |one: &Rule, other: &Rule| {
            one.written_at.is_some() && one.written_at == other.written_at
        };
        let unused = self.rules.iter().filter(|rule| {
            !is_used(rule)
                && !self.rules.iter().any(|other| is_same_comment(rule, other) && is_used(other))
        });
        let unused = unused.map(|rule| match (rule.written_at, &rule.names) {
            (Some(line), _) => format!("The comment on line {line} dismisses no fault. Remove it, or put it above the fault's line."),
            (None, Names::Id(id)) => format!("`dismissedFaults` in the config names {}, which this file no longer has. Remove that entry.", code(id)),
            (None, _) => String::new(),
        });
        let mistaken = self.mistakes.iter().map(|(line, advice)| {
            format!("The comment on line {line} dismisses nothing. {advice}")
        });
        let warning =
            |message| Warning::about(&self.source.path, WarningCode::DismissalUnused, message);
        unused.chain(mistaken).map(warning).collect()
    }
}

impl Rule {
    fn applies_to(&self, fault: &Fault) -> bool {
        let source = fault.source;
        let end = self.head.map_or(0, |head| source.line_of(head.end)).max(*self.lines.end());
        let with_head = *self.lines.start()..=end;
        let is_on_its_line = || match fault.kind {
            // One comment does not speak for the rest of a longer change.
            Kind::ChangeUndone if self.names == Names::All => {
                !fault.is_joint()
                    && with_head.contains(&fault.line)
                    && with_head.contains(&fault.last_line)
            }
            Kind::ChangeUndone => with_head.contains(&fault.line) && !fault.is_joint(),
            _ => {
                [fault.line, source.line_of(fault.edit.span.start)]
                    .iter()
                    .any(|line| self.lines.contains(line))
                    || self.head.is_some_and(|head| head.contains_inclusive(fault.edit.span))
            }
        };
        match &self.names {
            Names::All => is_on_its_line(),
            Names::Kinds(kinds) => kinds.contains(&fault.kind) && is_on_its_line(),
            Names::Id(id) => fault.id() == *id,
        }
    }
}

fn strykers_names(word: &str) -> Option<Names> {
    if word.eq_ignore_ascii_case("all") {
        return Some(Names::All);
    }
    let (_, kinds) = STRYKER.iter().find(|(name, _)| name.eq_ignore_ascii_case(word))?;
    Some(Names::Kinds(kinds.to_vec()))
}

fn unknown_kind(word: &str) -> String {
    let schema = schemars::schema_for!(Kind);
    let names = schema.get("enum").and_then(|names| names.as_array());
    let names: Vec<&str> = names.into_iter().flatten().filter_map(|name| name.as_str()).collect();
    match nearest(word, &names) {
        Some(name) => format!("{} is no kind of fault. Did you mean {}?", code(word), code(name)),
        None => format!(
            "{} is no kind of fault. Name the fault's `kind` or `id`, then a colon and the reason.",
            code(word)
        ),
    }
}
