//! What must happen for a piece of code to run.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::{Behaviour, Trigger};
use crate::traits::route_of;
use crate::{Guard, Span};

/// Bounds the work for each piece in a huge function, or deep in a chain of operators.
const MOST_LOOKED_AT: usize = 60;

pub(super) fn fill(ancestors: &[AstKind], behaviour: &mut Behaviour) {
    let piece = behaviour.span;
    let mut function = None;
    for (at, &node) in ancestors.iter().enumerate().rev().take(MOST_LOOKED_AT) {
        let outer = &ancestors[..at];
        behaviour.conditions.extend(condition(node, outer, piece));
        let statements = match node {
            AstKind::BlockStatement(block) => &block.body[..],
            AstKind::FunctionBody(body) => &body.statements[..],
            _ => &[],
        };
        if function.is_none() {
            behaviour.passed.extend(exits_before(statements, piece));
        }
        if node.is_function_like() {
            function.get_or_insert(node.span());
            // A route says more than the name of a helper inside it.
            let found = trigger(outer);
            if behaviour.trigger.is_none() || matches!(found, Some(Trigger::Route(..))) {
                behaviour.trigger = found;
            }
        }
    }
    behaviour.function = function.unwrap_or_default();
    behaviour.conditions.reverse();
    behaviour.passed.reverse();
}

fn condition(node: AstKind, outer: &[AstKind], piece: Span) -> Option<Guard> {
    let holds = |part: Span| part.contains_inclusive(piece);
    let either = |test: &Expression, then: Span, otherwise: Option<Span>| match holds(then) {
        true => Some(Guard::Truthy(test.span())),
        false => otherwise.filter(|&span| holds(span)).map(|_| Guard::Falsy(test.span())),
    };
    match (node, outer.last()) {
        (AstKind::IfStatement(it), _) => {
            either(&it.test, it.consequent.span(), it.alternate.as_ref().map(GetSpan::span))
        }
        (AstKind::ConditionalExpression(it), _) => {
            either(&it.test, it.consequent.span(), Some(it.alternate.span()))
        }
        (AstKind::LogicalExpression(it), _) if holds(it.right.span()) => {
            Some(Guard::of_right_operand(it))
        }
        (AstKind::SwitchCase(case), Some(AstKind::SwitchStatement(switch))) => Some(Guard::Case {
            subject: switch.discriminant.span(),
            value: case.test.as_ref().map(GetSpan::span),
        }),
        (AstKind::CatchClause(_), Some(AstKind::TryStatement(attempt))) => {
            Some(Guard::Caught(first_awaited(&attempt.block.body)))
        }
        (_, Some(AstKind::CallExpression(call)))
            if node.is_function_like() && call.callee_name() == Some("catch") =>
        {
            let promise = call.callee.as_member_expression().map(|member| member.object().span());
            Some(Guard::Caught(promise))
        }
        (AstKind::AssignmentPattern(it), _) if holds(it.right.span()) => {
            Some(Guard::Omitted(it.left.span()))
        }
        (AstKind::FormalParameter(it), _) => {
            let default = it.initializer.as_ref().filter(|value| holds(value.span()));
            default.map(|_| Guard::Omitted(it.pattern.span()))
        }
        _ => None,
    }
}

/// The likeliest thing to fail in a `try` block: its first awaited call, else its first call.
fn first_awaited(statements: &[Statement]) -> Option<Span> {
    fn value_of<'s, 'a>(statement: &'s Statement<'a>) -> Option<&'s Expression<'a>> {
        let value = match statement {
            Statement::ExpressionStatement(it) => match &it.expression {
                Expression::AssignmentExpression(assignment) => &assignment.right,
                other => other,
            },
            Statement::ReturnStatement(it) => it.argument.as_ref()?,
            Statement::VariableDeclaration(it) => it.declarations.first()?.init.as_ref()?,
            _ => return None,
        };
        Some(value.get_inner_expression())
    }
    let callee = |value: &Expression| match value {
        Expression::CallExpression(call) if !super::incidental::is_incidental_call(call) => {
            Some(call.callee.span())
        }
        Expression::NewExpression(made) => Some(made.span),
        _ => None,
    };
    let values = || statements.iter().take(MOST_LOOKED_AT).filter_map(value_of);
    let awaited = values().find_map(|value| match value {
        Expression::AwaitExpression(wait) => callee(&wait.argument),
        _ => None,
    });
    awaited.or_else(|| values().find_map(callee))
}

pub(super) fn always_exits(statement: &Statement) -> bool {
    match statement {
        Statement::BlockStatement(block) => block.body.last().is_some_and(always_exits),
        _ => statement.is_jump_statement(),
    }
}

/// The nearest first.
fn exits_before(statements: &[Statement], piece: Span) -> impl Iterator<Item = Span> {
    let before = statements.partition_point(|statement| statement.span().end <= piece.start);
    statements[..before].iter().rev().take(MOST_LOOKED_AT).filter_map(|statement| match statement {
        Statement::IfStatement(guard) if always_exits(&guard.consequent) => Some(guard.test.span()),
        _ => None,
    })
}

/// From the nodes around a function.
fn trigger(outer: &[AstKind]) -> Option<Trigger> {
    let is_nested = outer.iter().rev().take(MOST_LOOKED_AT).any(|node| node.is_function_like());
    for (at, node) in outer.iter().enumerate().rev().take(3) {
        match *node {
            AstKind::CallExpression(call) => match (route_of(call), call.callee_name()) {
                (Some((method, path)), _) => {
                    return Some(Trigger::Route(method.to_uppercase(), path.span()));
                }
                (_, Some("useEffect" | "useLayoutEffect")) => return Some(Trigger::Effect),
                // A wrapper, such as `useCallback` or an async handler's.
                _ if call.callee.is_identifier_reference() => {}
                _ => return None,
            },
            AstKind::JSXExpressionContainer(_) => {}
            AstKind::JSXAttribute(attribute) => {
                let AstKind::JSXOpeningElement(element) = outer[..at].last()? else { return None };
                return Some(Trigger::Event(attribute.name.span(), element.name.span()));
            }
            AstKind::VariableDeclarator(it) if is_nested && it.id.is_binding_identifier() => {
                return Some(Trigger::Named(it.id.span()));
            }
            AstKind::ObjectProperty(it) => return Some(Trigger::Named(it.key.span())),
            _ => return None,
        }
    }
    None
}
