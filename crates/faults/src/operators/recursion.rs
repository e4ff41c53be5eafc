//! A function that calls itself stops at the first level, and takes what lies deeper as it is.

use acm_source::Span;
use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::finder::{Draft, Finder};
use super::wrapper::bracketed;
use crate::fault::Slip;
use crate::{Behaviour, Edit, Kind};

pub(super) fn apply<'a>(finder: &mut Finder<'_, 'a>, node: AstKind<'a>) {
    let AstKind::CallExpression(call) = node else { return };
    let mut values = call.arguments.iter().filter_map(Argument::as_expression);
    // A call that is a statement is dropped as a whole.
    let is_used = !finder
        .outwards()
        .find(|it| !matches!(it, AstKind::AwaitExpression(_)))
        .is_some_and(|it| matches!(it, AstKind::ExpressionStatement(_)));
    let edit = match values.next() {
        Some(first) if is_used && is_own_function(finder, &call.callee) => {
            Edit::new(call.span, bracketed(finder, first))
        }
        Some(first) if call.callee.is_member_expression() && is_own_function(finder, first) => {
            Edit::new(first.span(), "(it) => it")
        }
        _ => return,
    };
    let behaviour = Behaviour::Computes(edit.span);
    let draft = Draft::new(Kind::Recursion, edit.span, behaviour, edit, Slip::Unwrapped);
    finder.add(
        draft
            .needing("a nested part needs the same treatment as the whole".to_owned())
            .minor_if(true),
    );
}

/// Whether `value` names a function or a method that it stands in.
fn is_own_function<'a>(finder: &Finder<'_, 'a>, value: &Expression<'a>) -> bool {
    let is_around = |body: Span| body.contains_inclusive(value.span());
    match value {
        Expression::Identifier(name) => {
            let function = finder.bindings.symbol(name).and_then(|it| finder.bindings.function(it));
            function.is_some_and(|(_, body)| is_around(body))
        }
        Expression::StaticMemberExpression(it)
            if matches!(it.object, Expression::ThisExpression(_)) =>
        {
            let method = finder.outwards().find_map(AstKind::as_method_definition);
            method.is_some_and(|own| own.key.is_specific_static_name(&it.property.name))
        }
        _ => false,
    }
}
