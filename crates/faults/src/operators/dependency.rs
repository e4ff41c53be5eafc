//! A hook lacks one of its dependencies, and so keeps what it worked out for the first render.

use acm_source::{Span, is_hook_name};
use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::collaborators::is_service;
use super::finder::{Draft, Finder};
use crate::bindings::{as_call, last_name, links};
use crate::fault::Slip;
use crate::{Behaviour, Edit, Group, Kind};

pub(super) fn apply<'a>(finder: &mut Finder<'_, 'a>, node: AstKind<'a>) {
    let AstKind::ArrayExpression(list) = node else { return };
    let Some(hook) = hook_of(finder) else { return };
    for value in list.elements.iter().filter_map(ArrayExpressionElement::as_expression) {
        if can_change(finder, value) {
            let (span, behaviour) = (value.span(), Behaviour::Gives(value.span(), hook));
            let draft = Draft::new(
                Kind::Dependency,
                span,
                behaviour,
                Edit::new(span, "...[]"),
                Slip::Removed,
            );
            let case = format!("it is rendered again, with only {} changed", finder.quote(value));
            finder.add(draft.in_group(Group::Case(list.span)).needing(case).minor_if(true));
        }
    }
}

/// The name of the hook, where the list that is being looked at is that of its dependencies.
pub(super) fn hook_of(finder: &Finder) -> Option<Span> {
    let call = finder.parent()?.as_call_expression()?;
    let first = call
        .arguments
        .iter()
        .filter_map(Argument::as_expression)
        .position(Expression::is_function)?;
    (call.callee_name().is_some_and(is_hook_name) && first + 1 < call.arguments.len())
        .then(|| call.callee.span())
}

/// Whether it is a prop, an argument or a state. Services, handlers and setters stay the same in nearly every app.
fn can_change<'a>(finder: &Finder<'_, 'a>, value: &Expression<'a>) -> bool {
    let starts_with = |word: &str| {
        let rest = last_name(value).and_then(|name| name.strip_prefix(word));
        rest.is_some_and(|it| it.starts_with(char::is_uppercase))
    };
    let root = links(value).last().and_then(Expression::get_identifier_reference);
    let Some(symbol) = root.and_then(|name| finder.bindings.symbol(name)) else { return false };
    let is_called = finder.bindings.semantic.symbol_references(symbol).any(|reference| {
        let call = finder
            .bindings
            .outwards(reference.node_id())
            .next()
            .and_then(AstKind::as_call_expression);
        call.is_some_and(|it| finder.text(&it.callee) == finder.text(value))
    });
    let is_input = match finder.bindings.declaration(symbol) {
        AstKind::FormalParameter(_) => true,
        AstKind::VariableDeclarator(it) => it.init.as_ref().is_some_and(|from| {
            from.is_specific_id("props")
                || matches!(
                    as_call(from).and_then(CallExpression::callee_name),
                    Some("useState" | "useParams")
                )
        }),
        _ => false,
    };
    is_input
        && !is_called
        && !is_service(finder, value)
        && !["on", "set", "handle"].into_iter().any(starts_with)
}
