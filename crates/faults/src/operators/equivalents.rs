//! Conditions that hardly ever change what a caller sees when they are forced. What they lead to keeps its
//! faults, so a test must still get there, and a change to them is still undone.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::finder::Finder;
use super::sorts::{is_empty_container, number_in};
use crate::bindings::last_name;

/// Without its braces, where a block holds one statement.
pub(super) fn only_statement<'s, 'a>(body: &'s Statement<'a>) -> &'s Statement<'a> {
    match body {
        Statement::BlockStatement(block) if block.body.len() == 1 => &block.body[0],
        other => other,
    }
}

pub(super) fn only_assignment<'s, 'a>(
    body: &'s Statement<'a>,
) -> Option<&'s AssignmentExpression<'a>> {
    let Statement::ExpressionStatement(only) = only_statement(body) else { return None };
    match &only.expression {
        Expression::AssignmentExpression(it) if it.operator.is_assign() => Some(it),
        _ => None,
    }
}

/// `a.length`, `!a.length`, or a comparison of it with 0.
pub(super) fn is_about_size(test: &Expression) -> bool {
    match test.get_inner_expression() {
        Expression::UnaryExpression(it) => is_about_size(&it.argument),
        Expression::BinaryExpression(it) => {
            number_in(&it.right) == Some(0.0) && is_about_size(&it.left)
        }
        other => {
            matches!(last_name(other), Some("length" | "size")) && !other.is_identifier_reference()
        }
    }
}

/// `if (!list || list.length === 0) return []`. Without it, the long way mostly gives the same, or else it
/// crashes in the test that gets here.
pub(super) fn is_shortcut(finder: &Finder, choice: &IfStatement) -> bool {
    let Statement::ReturnStatement(exit) = only_statement(&choice.consequent) else { return false };
    let Some(value) = &exit.argument else { return false };
    let is_vacuous = is_empty_container(value)
        || number_in(value) == Some(0.0)
        || value.is_specific_string_literal("")
        // All of no elements pass.
        || matches!(value, Expression::BooleanLiteral(it) if it.value)
        || finder.text(&choice.test).contains(&format!("{}.", finder.text(value)));
    let (mut has_size, mut waiting) = (false, vec![&choice.test]);
    while let Some(test) = waiting.pop() {
        match test {
            Expression::LogicalExpression(it) if it.operator.is_or() => {
                waiting.extend([&it.left, &it.right])
            }
            _ if is_about_size(test) => has_size = true,
            _ if asks_for_absence(test) => {}
            _ => return false,
        }
    }
    // `if (!isMember) return 0` is a rule, and no shortcut.
    is_vacuous
        && (has_size
            || is_empty_container(value) && !matches!(choice.test, Expression::UnaryExpression(_)))
}

fn asks_for_absence(test: &Expression) -> bool {
    match test {
        Expression::UnaryExpression(it) if it.operator.is_not() => match &it.argument {
            Expression::CallExpression(call) => call.callee_name() == Some("isArray"),
            other => other.is_identifier_reference(),
        },
        Expression::BinaryExpression(it) => {
            it.operator.as_str().starts_with("==") && it.right.is_null_or_undefined()
        }
        Expression::CallExpression(call) => call.callee_name() == Some("isNil"),
        _ => false,
    }
}

/// Whether it makes no difference to run the body when the test is false.
pub(super) fn is_harmless_to_run(finder: &Finder, choice: &IfStatement) -> bool {
    let Some(assignment) = only_assignment(&choice.consequent) else { return false };
    let (test, target) = (finder.text(&choice.test), finder.text(&assignment.left));
    let value = finder.text(assignment.right.get_inner_expression());
    // `if (typeof a !== 'number') a = Number(a)`: a conversion leaves alone what needs none.
    let asks_for_type =
        test.contains(&format!("typeof {target} ")) || test.ends_with(&format!("({target})"));
    let converts = asks_for_type && value.ends_with(&format!("({target})"));
    // `if (a.b) c.b = a.b`: neither JSON nor `toEqual` shows a member that is undefined.
    let copies = assignment.left.is_member_expression()
        && (test == value
            || test.ends_with(&format!("&& {value}"))
            || test == format!("{value} !== undefined"));
    converts || copies
}

/// In `if (!isOn && a) isOn = true`, the first operand only saves the assignment.
pub(super) fn only_saves_a_write(finder: &Finder, operand: &Expression) -> bool {
    let choice = finder.outwards().find(|node| !matches!(node, AstKind::LogicalExpression(_)));
    let assignment =
        choice.and_then(AstKind::as_if_statement).and_then(|it| only_assignment(&it.consequent));
    assignment.is_some_and(|it| {
        finder.text(&it.right) == "true"
            && finder.text(operand) == format!("!{}", finder.text(&it.left))
    })
}

/// Whether `value` comes to nothing by itself where `test` is false: `...(a && { a })`, or `a && <p>{a}</p>`.
pub(super) fn only_omits_what_is_absent(
    finder: &Finder,
    test: &Expression,
    value: &Expression,
) -> bool {
    let subject = finder.text(match test {
        Expression::BinaryExpression(it) if it.right.is_undefined() => &it.left,
        other => other,
    });
    match value {
        Expression::ObjectExpression(object) => {
            let is_subject = |entry: &ObjectPropertyKind| {
                entry.as_property().is_some_and(|it| finder.text(&it.value) == subject)
            };
            matches!(finder.parent(), Some(AstKind::SpreadElement(_)))
                && object.properties.iter().all(is_subject)
        }
        Expression::JSXElement(element) => only_frames(finder, element, subject),
        _ => false,
    }
}

/// Whether all that it shows, however deep, is `subject`.
fn only_frames(finder: &Finder, element: &JSXElement, subject: &str) -> bool {
    let is_frame_or_subject = |child: &JSXChild| match child {
        JSXChild::Text(text) => text.value.trim().is_empty(),
        JSXChild::Element(inner) => only_frames(finder, inner, subject),
        JSXChild::ExpressionContainer(it) => finder.text(&it.expression.span()) == subject,
        _ => false,
    };
    !element.children.is_empty() && element.children.iter().all(is_frame_or_subject)
}
