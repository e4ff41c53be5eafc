//! Reads the options that a test or a suite is declared with.

use acm_source::script::{Expr, ExprKind};

use super::{Mark, Mode, Node, body};
use crate::evaluate::{Machine, Value, negated};
use crate::{Annotation, State};

/// Makes a mark that applies when a condition is true, or with `is_reversed` when it is false.
pub(super) fn mark_if(
    state: State,
    truth: Option<bool>,
    condition: String,
    is_reversed: bool,
) -> Option<Mark> {
    match truth {
        Some(truth) => (truth != is_reversed).then(|| Mark::new(state)),
        None => Some(Mark {
            condition: Some(if is_reversed { negated(&condition) } else { condition }),
            ..Mark::new(state)
        }),
    }
}

/// Reads an options object of Playwright, Vitest, node:test, Bun or Cypress. Their keys do not clash.
pub(super) fn apply_options(
    options: &Value,
    written: Option<(&Machine, &Expr, usize)>,
    node: &mut Node,
) {
    let Value::Object(object) = options else { return };
    for (key, value) in object.borrow().entries.iter() {
        let state =
            [("skip", State::Skip), ("todo", State::Todo), ("fails", State::ExpectedToFail)]
                .into_iter()
                .find(|(name, _)| *name == &**key);
        if let Some((_, state)) = state {
            let condition = match value {
                Value::Either(either) if either.no.truth() != Some(true) => {
                    Some(either.condition.clone())
                }
                _ => written.and_then(|(machine, options, scope)| {
                    Some(machine.excerpt(entry(options, key)?.span, scope))
                }),
            };
            let reason = if let Value::Either(either) = value { &either.yes } else { value }
                .as_text()
                .map(str::to_owned);
            let mark = mark_if(
                state,
                value.truth(),
                condition.unwrap_or_else(|| body::UNSTATED.to_owned()),
                false,
            );
            node.marks.extend(mark.map(|mark| Mark { reason, ..mark }));
        }
        match (&**key, value.as_text()) {
            ("only", _) => node.is_only |= value.truth() == Some(true),
            ("tag" | "tags", _) => node.tags.extend(
                value.one_or_many().iter().filter_map(|tag| tag.as_text().map(str::to_owned)),
            ),
            ("annotation", _) => {
                node.annotations.extend(value.one_or_many().iter().filter_map(annotation))
            }
            ("timeout", _) => node.timeout = value.as_number(),
            ("retry" | "retries", _) => node.retries = value.as_number(),
            ("mode", Some("serial")) => node.mode = Some(Mode::Serial),
            ("mode", Some("parallel")) => node.mode = Some(Mode::Parallel),
            ("concurrent", _) if value.truth() == Some(true) => node.mode = Some(Mode::Parallel),
            _ => {}
        }
    }
}

fn entry<'a>(object: &'a Expr, name: &str) -> Option<&'a Expr> {
    let ExprKind::Object(entries) = &object.kind else { return None };
    entries
        .iter()
        .find(|(key, _)| key.as_ref().and_then(Expr::as_text) == Some(name))
        .map(|(_, value)| value)
}

pub(super) fn annotation(value: &Value) -> Option<Annotation> {
    let text = |key| value.get(key).as_text().map(str::to_owned);
    Some(Annotation { kind: text("type")?, description: text("description") })
}
