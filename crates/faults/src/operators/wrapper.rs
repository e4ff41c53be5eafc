//! `f(x)` becomes `x`: the step that converts, escapes or cleans a value is forgotten.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use acm_source::is_hook_name;

use super::finder::{Draft, Finder};
use super::sorts::{Sort, is_made_of_parts, sort_of};
use super::type_tests::is_type_predicate;
use crate::bindings::{last_name, links};
use crate::fault::Slip;
use crate::{Behaviour, Edit, Group, Kind};

/// Built-in functions whose result can stand where their argument can.
const CONVERTING: &[&str] = &[
    "Array.from",
    "JSON.parse",
    "JSON.stringify",
    "Math.abs",
    "Math.ceil",
    "Math.floor",
    "Math.round",
    "Math.trunc",
    "Number",
    "Number.parseFloat",
    "Number.parseInt",
    "decodeURI",
    "decodeURIComponent",
    "encodeURI",
    "encodeURIComponent",
    "parseFloat",
    "parseInt",
    "path.normalize",
    "path.resolve",
    "structuredClone",
];
/// These only speed things up, or satisfy a type.
const TRANSPARENT: &[&str] = &["cache", "forwardRef", "memo", "memoize"];

pub(super) fn apply<'a>(finder: &mut Finder<'_, 'a>, node: AstKind<'a>) {
    match node {
        AstKind::CallExpression(call) => call_of(finder, call),
        // `[...new Set(xs)]` and `Array.from(new Set(xs))` drop duplicates.
        AstKind::NewExpression(made) if made.callee.is_specific_id("Set") => {
            let is_listed = match finder.parent() {
                Some(AstKind::CallExpression(call)) => {
                    call.callee.is_specific_member_access("Array", "from")
                }
                other => matches!(other, Some(AstKind::SpreadElement(_))),
            };
            if is_listed
                && let Some(list) = made.arguments.first().and_then(Argument::as_expression)
            {
                let draft = Draft::replacing(
                    Kind::Wrapper,
                    made.span,
                    Behaviour::Computes(made.span),
                    bracketed(finder, list),
                );
                finder.add(draft.needing(format!("{} holds a duplicate", finder.quote(list))));
            }
        }
        _ => {}
    }
}

fn call_of<'a>(finder: &mut Finder<'_, 'a>, call: &CallExpression<'a>) {
    if finder.effects.contains(&call.span) {
        return;
    }
    let name = finder.text(&call.callee);
    let values: Vec<&Expression> =
        call.arguments.iter().filter_map(Argument::as_expression).collect();
    if matches!(name, "Math.min" | "Math.max") && values.len() == 2 {
        for (kept, lost) in [(values[0], values[1]), (values[1], values[0])] {
            let draft = Draft::replacing(
                Kind::Wrapper,
                call.span,
                Behaviour::Computes(call.span),
                bracketed(finder, kept),
            );
            let draft = draft.in_group(Group::Case(lost.span()));
            finder.add(draft.needing(format!(
                "{} is the result, and {} is not",
                finder.quote(lost),
                finder.quote(kept)
            )));
        }
        return;
    }
    let Some(&value) = values.first() else { return };
    let is_used = !matches!(
        finder.parent(),
        Some(
            AstKind::ExpressionStatement(_)
                | AstKind::AwaitExpression(_)
                | AstKind::Decorator(_)
                | AstKind::ThrowStatement(_)
        )
    );
    let is_data = !value.is_literal()
        && !value.is_function()
        && !is_made_of_parts(value)
        && sort_of(value) != Sort::Text;
    let is_own = call.callee.is_identifier_reference()
        && !finder.bindings.is_global(&call.callee)
        && !is_hook_name(name)
        && !TRANSPARENT.contains(&name)
        && values.len() == 1;
    let is_test = finder.condition_around(call.span).is_some() && is_own || is_type_predicate(call);
    let is_listed = name == "Array.from"
        && (values.len() > 1
            || matches!(value, Expression::NewExpression(_) | Expression::LogicalExpression(_)));
    // Code that takes a list mostly takes what is like one, too.
    let is_handed_on = matches!(
        finder.parent(),
        Some(AstKind::CallExpression(_) | AstKind::ConditionalExpression(_))
    );
    let is_for_the_types =
        name == "Number" && !is_likely_text(finder, value) || name == "Array.from" && is_handed_on;
    if !is_used
        || is_for_the_types
        || !is_data
        || is_test
        || is_listed
        || !is_own && !CONVERTING.contains(&name)
    {
        return;
    }
    let edit = Edit::new(call.span, bracketed(finder, value));
    // What a function of the project returns may be of another type than what it takes.
    let slip = if is_own { Slip::Unwrapped } else { Slip::Replaced };
    let draft = Draft::new(Kind::Wrapper, call.span, Behaviour::Computes(call.span), edit, slip);
    if is_own {
        finder.add(draft);
    } else {
        finder.add(draft.needing(format!(
            "{} changes {}",
            finder.quote(&call.callee),
            finder.quote(value)
        )));
    }
}

/// Whether the value may well be text. Any other is mostly a number already, and only a driver or a type says that
/// it might not be.
fn is_likely_text<'a>(finder: &Finder<'_, 'a>, value: &Expression<'a>) -> bool {
    let comes_from_outside =
        |name| matches!(name, "argv" | "env" | "headers" | "params" | "query" | "target");
    let symbol = value.get_identifier_reference().and_then(|name| finder.bindings.symbol(name));
    let is_parameter = symbol.is_some_and(|it| {
        matches!(finder.bindings.declaration(it), AstKind::FormalParameter(it) if it.pattern.is_binding_identifier())
    });
    is_parameter
        || value.is_call_expression()
        || matches!(value, Expression::ComputedMemberExpression(_))
        || links(value).filter_map(last_name).any(comes_from_outside)
}

pub(super) fn bracketed(finder: &Finder, value: &Expression) -> String {
    let binds_tightly = value.is_identifier_reference()
        || value.is_member_expression()
        || value.is_call_expression()
        || value.is_literal();
    if binds_tightly { finder.text(value).to_owned() } else { format!("({})", finder.text(value)) }
}
