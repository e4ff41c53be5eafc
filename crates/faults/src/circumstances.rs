//! What must happen for a piece of code to run.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use acm_source::{Guard, Span, route_of};

use crate::quiet::Quiet;

/// Bounds the work for each fault in a huge function, or deep in a chain of operators.
pub(crate) const MOST_LOOKED_AT: usize = 60;
/// In `onClick={wrap(() => …)}`, the function lies in a call, the braces and then the attribute.
const STEPS_TO_A_TRIGGER: usize = 3;

/// What sets off the function that holds a fault.
#[derive(Clone, Debug)]
pub enum Trigger {
    /// A method and a path.
    Route(String, Span),
    /// An attribute, and its element.
    Event(Span, Span),
    Effect,
    /// A function inside another.
    Named(Span),
}

#[derive(Clone, Debug, Default)]
pub struct Circumstances {
    pub trigger: Option<Trigger>,
    /// The outermost condition comes first.
    pub conditions: Vec<Guard>,
    /// The tests of the early exits that come before it, in source order.
    pub passed: Vec<Span>,
    /// The function that holds it. Empty at the top of a module.
    pub function: Span,
}

impl Circumstances {
    /// `ancestors` are the nodes around `piece`, outermost first.
    pub(crate) fn of(ancestors: &[AstKind], piece: Span, quiet: &Quiet) -> Self {
        let mut found = Self::default();
        for (at, &node) in ancestors.iter().enumerate().rev() {
            let outer = &ancestors[..at];
            found.conditions.extend(condition(node, outer, piece, quiet));
            let statements = match node {
                AstKind::BlockStatement(block) => &block.body[..],
                AstKind::FunctionBody(body) => &body.statements[..],
                _ => &[],
            };
            if found.function.is_empty() {
                found.passed.extend(exits_before(statements, piece));
            }
            if node.is_function_like() {
                if found.function.is_empty() {
                    found.function = node.span();
                }
                // A route says more than the name of a helper inside it.
                let trigger = trigger(outer);
                if found.trigger.is_none() || matches!(trigger, Some(Trigger::Route(..))) {
                    found.trigger = trigger;
                }
            }
        }
        found.conditions.reverse();
        found.passed.reverse();
        found
    }
}

fn condition(node: AstKind, outer: &[AstKind], piece: Span, quiet: &Quiet) -> Option<Guard> {
    let holds = |part: Span| part.contains_inclusive(piece);
    let either = |test: &Expression, then: Span, otherwise: Option<Span>| {
        if holds(then) {
            return Some(Guard::Truthy(test.span()));
        }
        otherwise.is_some_and(holds).then(|| Guard::Falsy(test.span()))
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
            Some(Guard::Caught(first_awaited(&attempt.block.body, quiet)))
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
        (AstKind::FormalParameter(it), _)
            if it.initializer.as_ref().is_some_and(|value| holds(value.span())) =>
        {
            Some(Guard::Omitted(it.pattern.span()))
        }
        _ => None,
    }
}

/// The likeliest thing to fail in a `try` block: its first awaited call, else its first call.
fn first_awaited(statements: &[Statement], quiet: &Quiet) -> Option<Span> {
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
        Expression::CallExpression(call) if !quiet.holds(call.span) => Some(call.callee.span()),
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

pub(crate) fn always_exits(statement: &Statement) -> bool {
    match statement {
        Statement::BlockStatement(block) => block.body.last().is_some_and(always_exits),
        _ => statement.is_jump_statement(),
    }
}

/// The tests of the early exits before `piece`, the nearest first.
fn exits_before(statements: &[Statement], piece: Span) -> impl Iterator<Item = Span> {
    let before = statements.partition_point(|statement| statement.span().end <= piece.start);
    statements[..before].iter().rev().take(MOST_LOOKED_AT).filter_map(|statement| match statement {
        Statement::IfStatement(guard) if always_exits(&guard.consequent) => Some(guard.test.span()),
        _ => None,
    })
}

/// Works out what sets off a function, from the nodes around it.
pub(crate) fn trigger(outer: &[AstKind]) -> Option<Trigger> {
    let is_nested = outer.iter().rev().take(MOST_LOOKED_AT).any(|node| node.is_function_like());
    for (at, node) in outer.iter().enumerate().rev().take(STEPS_TO_A_TRIGGER) {
        match *node {
            AstKind::CallExpression(call) => match (route_of(call), call.callee_name()) {
                (Some((method, path)), _) => {
                    return Some(Trigger::Route(method.to_uppercase(), path.span()));
                }
                (_, Some("useEffect" | "useLayoutEffect")) => return Some(Trigger::Effect),
                _ => {
                    // The search goes on past a wrapper, such as `useCallback` or an async handler's.
                    if !call.callee.is_identifier_reference() {
                        return None;
                    }
                }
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
