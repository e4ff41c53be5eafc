//! Puts a fault into words.

use std::sync::LazyLock;

use acm_base::prose::{code, list, shorten};
use acm_base::{Result, Templates};
use acm_source::{Guard, Span};
use minijinja::{Value, context};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Behaviour, Circumstances, Fault, Kind, Trigger};

/// Only the innermost conditions are named, since a sentence with more of them is hard to follow.
const MOST_CONDITIONS: usize = 3;
/// This much code is enough to find it on its line.
const EXCERPT_CHARS: usize = 70;
/// This much text fills an excerpt even where most of it is indentation, so the rest is not looked at.
const MOST_QUOTED_BYTES: usize = 20 * EXCERPT_CHARS;
/// A test cannot meet a condition of which it sees only the start.
const CONDITION_CHARS: usize = 1_000;
/// Of the start that two long texts share, this much is shown before they part.
const LEAD_CHARS: usize = 15;

static TEMPLATES: LazyLock<Templates> = LazyLock::new(|| {
    acm_base::templates!(
        "absorbed.txt",
        "assertion.txt",
        "conditions.txt",
        "fault.txt",
        "untouched.txt"
    )
});

/// A fault as an answer shows it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "Fault")]
pub struct Description {
    /// Stays the same while the code at fault does.
    pub id: String,
    // A plain string in the schema, so that a new kind breaks no client that validates.
    #[schemars(with = "String")]
    pub kind: Kind,
    pub line: u32,
    /// The declaration that holds it; empty at the top of a module.
    pub symbol: String,
    /// The conditions that lead there.
    pub when: String,
    pub description: String,
    pub edit: FaultEdit,
}

/// The change to the source that makes it wrong. Long code is cut short.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct FaultEdit {
    pub line: u32,
    pub original: String,
    pub replacement: String,
    #[serde(skip)]
    is_replacement_cut: bool,
}

impl FaultEdit {
    /// Where both texts would be cut before they differ, their common start is left out.
    pub(crate) fn new(line: u32, original: &str, replacement: &str) -> Self {
        let [original, replacement] = [original, replacement].map(on_one_line);
        let shared = original.chars().zip(replacement.chars()).take_while(|(a, b)| a == b).count();
        let is_long = original.chars().count().max(replacement.chars().count()) > EXCERPT_CHARS;
        let skipped = if is_long && shared > 2 * LEAD_CHARS { shared - LEAD_CHARS } else { 0 };
        let cut = |text: &str| {
            let rest: String = text.chars().skip(skipped).collect();
            shorten(&if skipped > 0 { format!("…{rest}") } else { rest }, EXCERPT_CHARS)
        };
        let shown = cut(&replacement);
        Self {
            line,
            original: cut(&original),
            is_replacement_cut: shown != replacement,
            replacement: shown,
        }
    }
}

fn on_one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether a line holds nothing but a comment, as far as its look tells.
pub(crate) fn is_comment(line: &str) -> bool {
    let line = line.trim().trim_start_matches('{').trim_end_matches('}');
    let has_code_after = line.split_once("*/").is_some_and(|(_, rest)| !rest.trim().is_empty());
    line.starts_with("//")
        || line == "*"
        || ["/*", "* ", "*/"].iter().any(|mark| line.starts_with(mark)) && !has_code_after
}

pub(crate) fn without_comments(code: &str) -> String {
    code.lines().filter(|line| !is_comment(line)).collect::<Vec<_>>().join("\n")
}

/// The text cut short, put on one line and marked as code.
pub(crate) fn quoted(text: &str) -> String {
    code(&shorten(
        &on_one_line(&text[..text.floor_char_boundary(MOST_QUOTED_BYTES)]),
        EXCERPT_CHARS,
    ))
}

/// The opposite of a test, where that reads as well as the test does.
fn negated(test: &str) -> Option<String> {
    let is_one_operand = !test.contains('…')
        && ![" && ", " || ", " ?", "==", "!=", " <", " >", " in ", " instanceof "]
            .iter()
            .any(|operator| test.contains(operator));
    match test.split(' ').collect::<Vec<_>>()[..] {
        [_, ..] if is_one_operand && test.starts_with('!') => Some(test[1..].to_owned()),
        [_] if is_one_operand => Some(format!("!{test}")),
        [left, "===", right] => Some(format!("{left} !== {right}")),
        [left, "!==", right] => Some(format!("{left} === {right}")),
        _ => None,
    }
}

impl Fault<'_> {
    fn in_words(&self, place: Value) -> Result<String> {
        let (when, circumstances) = (self.when()?, &self.circumstances);
        let is_plain = circumstances.conditions.is_empty() && circumstances.passed.is_empty();
        TEMPLATES.render("fault.txt", context! { when, is_plain, place, ..self.values() })
    }

    /// Its description, for a reader who knows which function it is in.
    pub fn sentence(&self) -> Result<String> {
        self.in_words(context! { line => self.line })
    }

    pub fn describe(&self) -> Result<Description> {
        let place =
            context! { symbol => self.symbol(), trigger => self.trigger(), line => self.line };
        Ok(Description {
            id: self.id(),
            kind: self.kind,
            line: self.line,
            symbol: self.symbol().to_owned(),
            description: self.in_words(place)?,
            when: self.when()?,
            edit: self.shown_edit(),
        })
    }

    /// The base's code, where its description has no room for all of it.
    pub fn long_base_code(&self) -> Option<&str> {
        let undoing = self.undoing.as_ref().filter(|it| !it.is_joint())?;
        undoing.shown.is_replacement_cut.then_some(&undoing.before)
    }

    /// Whether its hint names an input, and so says more than its description.
    pub fn needs_a_case(&self) -> bool {
        self.case.is_some()
            || matches!(
                self.behaviour,
                Behaviour::Decides(_) | Behaviour::Skips | Behaviour::Computes(_)
            )
    }

    /// What to add where a test makes it differ, to no effect.
    pub fn hint_if_absorbed(&self) -> Result<String> {
        let Circumstances { trigger, function, .. } = &self.circumstances;
        let is_returned =
            self.source.text[..function.start as usize].trim_end().ends_with("return");
        let is_clean_up = is_returned && matches!(trigger, Some(Trigger::Effect));
        TEMPLATES.render(
            "absorbed.txt",
            context! { is_clean_up, is_forced => self.forces_a_condition(), ..self.values() },
        )
    }

    /// What to add where no test makes it differ.
    pub fn hint_if_untouched(&self) -> Result<String> {
        TEMPLATES.render("untouched.txt", self.values())
    }

    /// The case or the assertion that a test lacks when it passes with this fault.
    pub fn hint(&self) -> Result<String> {
        TEMPLATES.render("assertion.txt", self.values())
    }

    fn shown_edit(&self) -> FaultEdit {
        match &self.undoing {
            Some(undoing) => undoing.shown.clone(),
            None => {
                let (line, original) = (
                    self.source.line_of(self.edit.span.start),
                    self.edit.span.source_text(&self.source.text),
                );
                FaultEdit::new(line, original, &self.edit.text)
            }
        }
    }

    fn excerpt(&self, span: Span) -> String {
        shorten(&self.source.excerpt(span), EXCERPT_CHARS)
    }

    fn whole(&self, span: Span) -> String {
        shorten(&self.source.excerpt(span), CONDITION_CHARS)
    }

    fn condition(&self, guard: Guard) -> Value {
        let subject = guard.subject().map(|span| self.whole(span));
        let opposite = subject.as_deref().and_then(negated);
        let (kind, subject, value) = match guard {
            Guard::Truthy(_) | Guard::Always => ("truthy", subject, None),
            Guard::Falsy(_) if opposite.is_some() => ("truthy", opposite, None),
            Guard::Falsy(_) => ("falsy", subject, None),
            Guard::Nullish(_) => ("nullish", subject, None),
            Guard::Omitted(_) => ("omitted", subject, None),
            Guard::Case { value, .. } => ("case", subject, value),
            Guard::Caught(_) => ("caught", subject, None),
        };
        context! { kind, subject, value => value.map(|span| self.excerpt(span)) }
    }

    pub fn when(&self) -> Result<String> {
        let all = &self.circumstances.conditions;
        let own = &all[all.len().saturating_sub(MOST_CONDITIONS)..];
        // Code with conditions of its own is found by those; early exits only explain what is left.
        let passed = if own.is_empty() { &self.circumstances.passed[..] } else { &[] };
        let (guards, exits): (Vec<Guard>, Vec<u32>) = match passed {
            [only] => (vec![Guard::Falsy(*only)], Vec::new()),
            _ => {
                (own.to_vec(), passed.iter().map(|test| self.source.line_of(test.start)).collect())
            }
        };
        let guards: Vec<Value> = guards.into_iter().map(|guard| self.condition(guard)).collect();
        let is_in_function = !self.circumstances.function.is_empty();
        let component = self.source.facts().component.as_ref();
        let is_rendered = component.is_some_and(|it| {
            let function = self.circumstances.function;
            let is_handler = it
                .parts
                .iter()
                .any(|part| part.span.contains_inclusive(function) && part.span != it.template);
            it.is_markup(function) && !is_handler || !is_in_function
        });
        TEMPLATES.render(
            "conditions.txt",
            context! { guards, exits => list(&exits, 5), is_in_function, is_rendered },
        )
    }

    fn trigger(&self) -> Option<String> {
        let text = |span| self.excerpt(span);
        Some(match self.circumstances.trigger.as_ref()? {
            Trigger::Route(method, path) => {
                code(&format!("{method} {}", text(*path).trim_matches(['\'', '"', '`'])))
            }
            Trigger::Event(name, element) => code(&format!("<{} {}>", text(*element), text(*name))),
            Trigger::Effect => code("useEffect"),
            Trigger::Named(name) => code(&text(*name)),
        })
    }

    fn values(&self) -> Value {
        let (behaviour, what, other) = match self.behaviour {
            Behaviour::Throws(error) => ("throws", Some(error), None),
            Behaviour::Responds { status, body } => ("responds", body, status),
            Behaviour::Forwards(error) => ("forwards", Some(error), None),
            Behaviour::Returns(value) => ("returns", Some(value), None),
            Behaviour::Stops => ("stops", Some(self.span), None),
            Behaviour::Renders(name) => ("renders", Some(name), None),
            Behaviour::Shows(text) => ("shows", Some(text), None),
            Behaviour::Hides(name) => ("hides", Some(name), None),
            Behaviour::Passes(attribute, element) => ("passes", Some(attribute), Some(element)),
            Behaviour::Calls(call) => ("calls", Some(call), None),
            Behaviour::Gives(argument, function) => ("gives", Some(argument), Some(function)),
            Behaviour::Sets(target, value) => ("sets", Some(target), Some(value)),
            Behaviour::Does(effect) => ("does", Some(effect), None),
            Behaviour::Uses(value) => ("uses", Some(value), None),
            Behaviour::Decides(operand) => ("decides", Some(operand), None),
            Behaviour::Compares(left, right) => ("compares", Some(left), Some(right)),
            Behaviour::Computes(value) => ("computes", Some(value), None),
            Behaviour::Matches(regex) => ("matches", Some(regex), None),
            Behaviour::Tolerates(value) => ("tolerates", Some(value), None),
            Behaviour::Waits(function) => ("waits", Some(function), None),
            Behaviour::Enters => ("enters", None, None),
            Behaviour::Skips => ("skips", None, None),
            Behaviour::Changed => ("changed", None, None),
        };
        let is_condition = matches!(
            self.behaviour,
            Behaviour::Decides(_) | Behaviour::Compares(..) | Behaviour::Matches(_)
        );
        let text = |span: Option<Span>| {
            span.map(|span| if is_condition { self.whole(span) } else { self.excerpt(span) })
        };
        context! {
            behaviour,
            slip => self.slip,
            case => self.case,
            what => text(what),
            other => text(other),
            edit => self.shown_edit(),
            joint => self.undoing.as_ref().and_then(|undoing| undoing.joint.as_deref()),
        }
    }
}
