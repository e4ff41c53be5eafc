//! Puts a fault into words.

use acm_base::Result;
use acm_base::prose::{code, shorten};
use acm_source::{Deed, Flaw, Guard, Span, Trigger};
use minijinja::{Value, context};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Suspect, wording};

const MOST_CONDITIONS: usize = 3;
const EXCERPT_CHARS: usize = 70;

/// The change to the source that makes it wrong. Long code is cut short.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct FaultEdit {
    pub line: u32,
    pub original: String,
    pub replacement: String,
}

impl FaultEdit {
    pub(crate) fn of(suspect: &Suspect) -> Self {
        let edit = &suspect.behaviour.edit;
        Self {
            line: suspect.source.line_of(edit.span.start),
            original: excerpt(suspect, edit.span),
            replacement: shorten(
                &edit.text.split_whitespace().collect::<Vec<_>>().join(" "),
                EXCERPT_CHARS,
            ),
        }
    }
}

fn excerpt(suspect: &Suspect, span: Span) -> String {
    shorten(&suspect.source.excerpt(span), EXCERPT_CHARS)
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

fn condition(suspect: &Suspect, guard: Guard) -> Value {
    let subject = guard.subject().map(|span| excerpt(suspect, span));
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
    context! { kind, subject, value => value.map(|span| excerpt(suspect, span)) }
}

fn when(suspect: &Suspect) -> Result<String> {
    let behaviour = suspect.behaviour;
    let own = &behaviour.conditions[behaviour.conditions.len().saturating_sub(MOST_CONDITIONS)..];
    // A piece with conditions of its own is found by those; early exits only explain what is left.
    let passed = if own.is_empty() { &behaviour.passed[..] } else { &[] };
    let (guards, exits): (Vec<Guard>, Vec<u32>) = match passed {
        [only] => (vec![Guard::Falsy(*only)], Vec::new()),
        _ => (own.to_vec(), passed.iter().map(|test| suspect.source.line_of(test.start)).collect()),
    };
    let guards: Vec<Value> = guards.into_iter().map(|guard| condition(suspect, guard)).collect();
    let exits = acm_base::prose::list(&exits, 5);
    wording::render(
        "conditions.txt",
        context! { guards, exits, is_in_function => !behaviour.function.is_empty() },
    )
}

fn trigger(suspect: &Suspect) -> Option<String> {
    let text = |span| excerpt(suspect, span);
    Some(match suspect.behaviour.trigger.as_ref()? {
        Trigger::Route(method, path) => {
            code(&format!("{method} {}", text(*path).trim_matches(['\'', '"', '`'])))
        }
        Trigger::Event(name, element) => code(&format!("<{} {}>", text(*element), text(*name))),
        Trigger::Effect => code("useEffect"),
        Trigger::Named(name) => code(&text(*name)),
    })
}

fn values(suspect: &Suspect) -> Value {
    let (deed, what, other) = match suspect.behaviour.deed {
        Deed::Throws(error) => ("throws", Some(error), None),
        Deed::Responds { status, body } => ("responds", body, status),
        Deed::Forwards(error) => ("forwards", Some(error), None),
        Deed::Returns(value) => ("returns", Some(value), None),
        Deed::Stops => ("stops", Some(suspect.behaviour.span), None),
        Deed::Renders(name) => ("renders", Some(name), None),
        Deed::Shows(text) => ("shows", Some(text), None),
        Deed::Passes(attribute, element) => ("passes", Some(attribute), Some(element)),
        Deed::Calls(call) => ("calls", Some(call), None),
        Deed::Sets(target, value) => ("sets", Some(target), Some(value)),
        Deed::Uses(value) => ("uses", Some(value), None),
        Deed::Decides(operand) => ("decides", Some(operand), None),
        Deed::Skips => ("skips", None, None),
    };
    let flaw = match suspect.behaviour.edit.flaw {
        Flaw::GuardRemoved => "guard",
        Flaw::Removed => "removed",
        Flaw::WrongValue => "value",
        Flaw::WrongStatus => "status",
        Flaw::OtherBranch => "branch",
    };
    let text = |span: Option<Span>| span.map(|span| excerpt(suspect, span));
    context! { deed, flaw, what => text(what), other => text(other), replacement => suspect.behaviour.edit.text }
}

/// Its conditions, and the whole sentence.
pub(crate) fn describe(suspect: &Suspect) -> Result<(String, String)> {
    let (when, behaviour) = (when(suspect)?, suspect.behaviour);
    let is_plain = behaviour.conditions.is_empty() && behaviour.passed.is_empty();
    let place = context! { symbol => suspect.symbol(), trigger => trigger(suspect), line => behaviour.line };
    let sentence =
        wording::render("fault.txt", context! { when, is_plain, place, ..values(suspect) })?;
    Ok((when, sentence))
}

impl Suspect<'_> {
    /// The assertion that a test lacks when it passes with this fault.
    pub fn lacking_assertion(&self) -> Result<String> {
        wording::render("assertion.txt", values(self))
    }
}
