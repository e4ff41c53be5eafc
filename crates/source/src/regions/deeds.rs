//! Names what a piece of code does, in the terms that a test would assert.

use oxc_ast::ast::{BindingPattern, Expression, Statement};
use oxc_span::GetSpan;

use crate::Deed;

pub(super) fn of_statement(statement: &Statement) -> Option<Deed> {
    match statement {
        Statement::ThrowStatement(exit) => Some(Deed::Throws(match &exit.argument {
            Expression::NewExpression(error) => error.callee.span(),
            thrown => thrown.span(),
        })),
        Statement::ReturnStatement(exit) => {
            Some(exit.argument.as_ref().map_or(Deed::Returns(None), of_result))
        }
        Statement::ExpressionStatement(effect) => of_effect(&effect.expression),
        _ => None,
    }
}

pub(super) fn of_binding(pattern: &BindingPattern) -> Deed {
    Deed::Assigns(pattern.span())
}

pub(super) fn of_result(value: &Expression) -> Deed {
    rendering(value).unwrap_or(Deed::Returns(Some(value.span())))
}

pub(super) fn of_value(value: &Expression) -> Deed {
    rendering(value).unwrap_or(Deed::Yields(value.span()))
}

fn rendering(value: &Expression) -> Option<Deed> {
    match value.get_inner_expression() {
        Expression::JSXElement(element) => Some(Deed::Renders(element.opening_element.name.span())),
        Expression::JSXFragment(fragment) => {
            Some(Deed::Renders(fragment.opening_fragment.span.shrink(1)))
        }
        _ => None,
    }
}

fn of_effect(effect: &Expression) -> Option<Deed> {
    match effect.get_inner_expression() {
        Expression::AwaitExpression(wait) => of_effect(&wait.argument),
        Expression::AssignmentExpression(assignment) => Some(Deed::Assigns(assignment.left.span())),
        Expression::UpdateExpression(update) => Some(Deed::Assigns(update.argument.span())),
        call @ (Expression::CallExpression(_) | Expression::ChainExpression(_)) => {
            Some(Deed::Calls(call.span()))
        }
        _ => None,
    }
}
