//! Conditions that hardly ever change what a caller sees when they are forced. What they lead to keeps its
//! faults, so a test must still get there, and a change to them is still undone.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::finder::Finder;
use super::sorts::{is_empty_container, number_in};
use crate::Circumstances;
use crate::bindings::{as_call, last_name};
use crate::circumstances::always_exits;

/// The statement inside a block that holds only one, or else the body itself.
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

/// Whether the test is `a.length`, `!a.length`, or a comparison of it with 0.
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

/// Whether it is like `if (!list || list.length === 0) return []`. Without it, the long way mostly gives the same,
/// or else it crashes in the test that gets here.
pub(super) fn is_shortcut(finder: &Finder, choice: &IfStatement) -> bool {
    let Statement::ReturnStatement(exit) = only_statement(&choice.consequent) else { return false };
    let Some(value) = &exit.argument else { return false };
    let is_vacuous = is_empty_container(value)
        || number_in(value) == Some(0.0)
        || value.is_specific_string_literal("")
        || value.is_undefined()
        // `true` is the answer of `every` for an empty list.
        || matches!(value, Expression::BooleanLiteral(it) if it.value)
        || finder.text(&choice.test).contains(&format!("{}.", finder.text(value)));
    let (mut has_size, mut waiting) = (false, vec![&choice.test]);
    while let Some(test) = waiting.pop() {
        if let Expression::LogicalExpression(it) = test
            && it.operator.is_or()
        {
            waiting.extend([&it.left, &it.right]);
        } else if is_about_size(test) {
            has_size = true;
        } else if !asks_for_absence(test) {
            return false;
        }
    }
    // `if (!isMember) return 0` is a rule, and no shortcut.
    is_vacuous
        && (has_size
            || is_empty_container(value) && !matches!(choice.test, Expression::UnaryExpression(_)))
}

/// Whether it is like `if (total === 0) return []`, or any early exit for an empty list.
pub(super) fn returns_early_for_zero(test: &Expression, body: &Statement) -> bool {
    let is_zero = matches!(test, Expression::BinaryExpression(it)
        if it.operator.as_str().starts_with("==") && number_in(&it.right) == Some(0.0));
    is_about_size(test) && always_exits(body) || is_zero && returns_empty_container(body)
}

fn returns_empty_container(body: &Statement) -> bool {
    let Statement::ReturnStatement(exit) = only_statement(body) else { return false };
    exit.argument.as_ref().is_some_and(is_empty_container)
}

/// Whether it is the second operand of `a && a !== ''`, or the size in `if (n < 1 || !list.length) return []`.
pub(super) fn adds_nothing(
    finder: &Finder,
    logical: &LogicalExpression,
    operand: &Expression,
) -> bool {
    if logical.operator.is_or() {
        let choice = finder.parent().and_then(AstKind::as_if_statement);
        return is_about_size(operand)
            && choice.is_some_and(|it| returns_empty_container(&it.consequent));
    }
    let Expression::BinaryExpression(it) = operand else { return false };
    it.operator.as_str().starts_with("!=")
        && (it.right.is_null_or_undefined() || it.right.is_specific_string_literal(""))
        && finder.text(&it.left) == finder.text(&logical.left)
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
    // `if (!isOn) isOn = true` sets what would be set already.
    let repeats = value == "true" && test == format!("!{target}");
    converts || copies || repeats
}

/// Whether it is like `if (id) { clearTimeout(id); id = null }`. To clear a timer that is not there does nothing.
pub(super) fn only_clears_a_timer(finder: &Finder, choice: &IfStatement) -> bool {
    let statements = match &choice.consequent {
        Statement::BlockStatement(block) => &block.body[..],
        other => std::slice::from_ref(other),
    };
    let Some((Statement::ExpressionStatement(first), rest)) = statements.split_first() else {
        return false;
    };
    let call = as_call(&first.expression).filter(|call| {
        matches!(
            call.callee_name(),
            Some("clearTimeout" | "clearInterval" | "cancelAnimationFrame")
        )
    });
    let Some(timer) = call.and_then(|call| call.arguments.first()) else { return false };
    let (timer, test) = (finder.text(timer), finder.text(&choice.test));
    let forgets_it = |statement: &Statement| {
        only_assignment(statement)
            .is_some_and(|it| finder.text(&it.left) == timer && it.right.is_null_or_undefined())
    };
    let comparison = test.strip_prefix(timer).map(|rest| rest.trim_start_matches([' ', '!', '=']));
    matches!(comparison, Some("" | "null" | "undefined")) && rest.iter().all(forgets_it)
}

/// Whether an earlier exit has made sure that a flag is `value` here, as `if (a) return` does for `!a`.
pub(super) fn is_settled(finder: &Finder, operand: &Expression, value: bool) -> bool {
    let (flag, value) = match operand {
        Expression::UnaryExpression(it) if it.operator.is_not() => (&it.argument, !value),
        other => (other, value),
    };
    let symbol = flag.get_identifier_reference().and_then(|name| finder.bindings.symbol(name));
    if symbol.is_none_or(|it| finder.bindings.semantic.scoping().symbol_is_mutated(it)) {
        return false;
    }
    let exit_test = format!("{}{}", if value { "!" } else { "" }, finder.text(flag));
    let passed = Circumstances::of(&finder.ancestors(), operand.span(), finder.quiet).passed;
    passed.iter().any(|test| finder.text(test) == exit_test)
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
