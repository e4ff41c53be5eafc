//! Conditions that change nothing that a caller sees when they are forced. What they lead to keeps its
//! faults, so a test must still get there, and a change to them is still undone.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::finder::Finder;
use super::sorts::{is_empty_container, number_in};
use crate::bindings::{as_call, last_name};
use crate::circumstances::always_exits;

/// These elements show nothing while they are empty. An alert or a button does.
const BARE_FRAMES: &[&str] =
    &["Box", "Grid", "Text", "Typography", "b", "div", "em", "i", "p", "small", "span", "strong"];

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

/// The `a` of `a.length`, `!a.length`, or a comparison of it with 0.
fn sized<'e, 'a>(test: &'e Expression<'a>) -> Option<&'e Expression<'a>> {
    match test.get_inner_expression() {
        Expression::UnaryExpression(it) => sized(&it.argument),
        Expression::BinaryExpression(it) if number_in(&it.right) == Some(0.0) => sized(&it.left),
        Expression::ChainExpression(chain) if is_about_size(test) => {
            Some(chain.expression.as_member_expression()?.object())
        }
        other => other
            .as_member_expression()
            .filter(|_| is_about_size(other))
            .map(MemberExpression::object),
    }
}

/// Whether it is like `if (!list || list.length === 0) return []`, where the long way gives the same for an empty
/// list, and crashes without one. With one operand, a test that pins what it returns settles the condition too.
pub(super) fn is_shortcut(finder: &Finder, choice: &IfStatement) -> bool {
    let Statement::ReturnStatement(exit) = only_statement(&choice.consequent) else { return false };
    let Some(value) = &exit.argument else { return false };
    let (mut operands, mut waiting) = (Vec::new(), vec![&choice.test]);
    while let Some(test) = waiting.pop() {
        match test {
            Expression::LogicalExpression(it) if it.operator.is_or() => {
                waiting.extend([&it.left, &it.right])
            }
            other => operands.push(other),
        }
    }
    let Some(list) = operands.iter().find_map(|test| sized(test)).map(|it| finder.text(it)) else {
        return false;
    };
    let is_about_it = |test: &&Expression| {
        sized(test).or_else(|| absent(test)).is_some_and(|it| finder.text(it) == list)
    };
    operands.iter().all(is_about_it) && gives_the_same_when_empty(finder, choice, list, value)
}

/// Whether the statement after `choice` returns `value` for an empty `list`, as `return list.map(f)` returns `[]`.
fn gives_the_same_when_empty(
    finder: &Finder,
    choice: &IfStatement,
    list: &str,
    value: &Expression,
) -> bool {
    let statements = finder.outwards().find_map(|node| match node {
        AstKind::FunctionBody(body) => Some(&body.statements),
        AstKind::BlockStatement(block) => Some(&block.body),
        _ => None,
    });
    let next = statements.and_then(|all| all.iter().find(|it| it.span().start >= choice.span.end));
    let Some(Statement::ReturnStatement(exit)) = next else { return false };
    let Some(Expression::CallExpression(last)) = &exit.argument else { return false };
    let keeps_it_empty = |method: &str| {
        ["filter", "flat", "flatMap", "map", "slice", "sort", "toSorted"].contains(&method)
    };
    let mut owner = last.callee.as_member_expression().map(MemberExpression::object);
    while let Some(Expression::CallExpression(call)) = owner
        && call.callee_name().is_some_and(keeps_it_empty)
    {
        owner = call.callee.as_member_expression().map(MemberExpression::object);
    }
    let result = match last.callee_name().unwrap_or_default() {
        "every" => "true",
        "includes" | "some" => "false",
        "find" => "undefined",
        "join" if value.is_specific_string_literal("") => finder.text(value),
        "reduce" => last.arguments.get(1).map_or("", |start| finder.text(start)),
        method if keeps_it_empty(method) => "[]",
        _ => "",
    };
    let is_same = finder.text(value) == result || result == "[]" && finder.text(value) == list;
    is_same && owner.is_some_and(|it| finder.text(it) == list)
}

/// Whether it is like `if (list.length > 0) list.forEach(save)`, whose body does nothing for an empty list.
pub(super) fn only_goes_through_the_list(finder: &Finder, choice: &IfStatement) -> bool {
    let Some(list) = sized(&choice.test).map(|it| finder.text(it)) else { return false };
    match only_statement(&choice.consequent) {
        Statement::ForOfStatement(each) => finder.text(&each.right) == list,
        Statement::ExpressionStatement(only) => as_call(&only.expression).is_some_and(|call| {
            let spreads_it = matches!(&call.arguments[..], [Argument::SpreadElement(it)] if finder.text(&it.argument) == list);
            finder.text(&call.callee) == format!("{list}.forEach") || spreads_it && call.callee_name() == Some("push")
        }),
        _ => false,
    }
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

/// Whether it is the second operand of `a && a !== ''`, or the size in `if (n < 1 || !list.length) return []` where
/// the long way gives the same.
pub(super) fn adds_nothing(
    finder: &Finder,
    logical: &LogicalExpression,
    operand: &Expression,
) -> bool {
    if logical.operator.is_or() {
        let Some(choice) = finder.parent().and_then(AstKind::as_if_statement) else { return false };
        let Statement::ReturnStatement(exit) = only_statement(&choice.consequent) else {
            return false;
        };
        return sized(operand).zip(exit.argument.as_ref()).is_some_and(|(list, value)| {
            gives_the_same_when_empty(finder, choice, finder.text(list), value)
        });
    }
    let Expression::BinaryExpression(it) = operand else { return false };
    if it.span == logical.left.span() && only_keeps_within_bounds(finder, it, &logical.right) {
        return true;
    }
    it.operator.as_str().starts_with("!=")
        && (it.right.is_null_or_undefined() || it.right.is_specific_string_literal(""))
        && finder.text(&it.left) == finder.text(&logical.left)
}

/// Whether `bound` is the first half of `i < a.length && a[i] === '-'`. Past the end, the second half is false too.
fn only_keeps_within_bounds(finder: &Finder, bound: &BinaryExpression, test: &Expression) -> bool {
    let Expression::BinaryExpression(equality) = test else { return false };
    let Expression::ComputedMemberExpression(element) = &equality.left else { return false };
    let (list, index) = (finder.text(&element.object), finder.text(&element.expression));
    let (left, right) = (finder.text(&bound.left), finder.text(&bound.right));
    let is_its_bound = match bound.operator {
        BinaryOperator::LessThan => left == index && right == format!("{list}.length"),
        BinaryOperator::GreaterThan => right == "0" && index == format!("{left} - 1"),
        _ => false,
    };
    is_its_bound
        && equality.operator == BinaryOperator::StrictEquality
        && (equality.right.is_string_literal() || equality.right.is_number_literal())
}

/// The `a` of `!a`, `a == null`, `isNil(a)` or `!Array.isArray(a)`.
fn absent<'e, 'a>(test: &'e Expression<'a>) -> Option<&'e Expression<'a>> {
    let argument_of = |value: &'e Expression<'a>, name| {
        as_call(value)
            .filter(|call| call.callee_name() == Some(name))?
            .arguments
            .first()?
            .as_expression()
    };
    match test {
        Expression::UnaryExpression(it) if it.operator.is_not() => {
            argument_of(&it.argument, "isArray").or(Some(&it.argument))
        }
        Expression::BinaryExpression(it) => (it.operator.as_str().starts_with("==")
            && it.right.is_null_or_undefined())
        .then_some(&it.left),
        other => argument_of(other, "isNil"),
    }
}

/// Whether none of `members` can have given the object a value under one of `keys`.
fn leave_free(members: &[ObjectPropertyKind], keys: &[&str]) -> bool {
    members.iter().all(|member| match member {
        ObjectPropertyKind::ObjectProperty(it) => it.key.static_name().is_some_and(|key| !keys.contains(&&*key)),
        ObjectPropertyKind::SpreadProperty(spread) => match &spread.argument {
            Expression::LogicalExpression(it) => matches!(&it.right, Expression::ObjectExpression(inner) if leave_free(&inner.properties, keys)),
            Expression::ConditionalExpression(it) => [&it.consequent, &it.alternate].into_iter().all(|arm| matches!(arm, Expression::ObjectExpression(inner) if leave_free(&inner.properties, keys))),
            _ => false,
        },
    })
}

/// Whether the target is a member of an object that this code has made without it. Otherwise it may hold a default.
fn is_new_member(finder: &Finder, target: &AssignmentTarget) -> bool {
    let is_new = || {
        let member = target.as_member_expression()?;
        let symbol = finder.bindings.symbol(member.object().get_identifier_reference()?)?;
        let Expression::ObjectExpression(made) =
            finder.bindings.initial_value(symbol)?.get_inner_expression()
        else {
            return None;
        };
        Some(leave_free(&made.properties, &[member.static_property_name()?]))
    };
    is_new() == Some(true)
}

/// Whether it makes no difference to run the body when the test is false.
pub(super) fn is_harmless_to_run(finder: &Finder, choice: &IfStatement) -> bool {
    let Some(assignment) = only_assignment(&choice.consequent) else { return false };
    let (test, target) = (finder.text(&choice.test), finder.text(&assignment.left));
    let value = finder.text(assignment.right.get_inner_expression());
    // `if (typeof a !== 'number') a = Number(a)`: a conversion leaves alone what needs none.
    let converts = ["Number", "String", "Boolean", "BigInt"].iter().any(|name| {
        let other_type = format!("typeof {target} !== '{}'", name.to_lowercase());
        test.replace('"', "'") == other_type && value == format!("{name}({target})")
    });
    // `if (a.b) c.b = a.b`: neither JSON nor `toEqual` shows a member that is undefined.
    let copies = is_new_member(finder, &assignment.left)
        && (test == value
            || test
                .strip_suffix(&format!(" && {value}"))
                .is_some_and(|owner| value.starts_with(owner))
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
            let keys: Vec<_> = object
                .properties
                .iter()
                .filter_map(|it| it.as_property()?.key.static_name())
                .collect();
            let keys: Vec<&str> = keys.iter().map(AsRef::as_ref).collect();
            let overrides_nothing = finder
                .outwards()
                .nth(1)
                .and_then(AstKind::as_object_expression)
                .is_some_and(|outer| {
                    let earlier =
                        outer.properties.partition_point(|it| it.span().end <= test.span().start);
                    leave_free(&outer.properties[..earlier], &keys)
                });
            matches!(finder.parent(), Some(AstKind::SpreadElement(_)))
                && overrides_nothing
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
    let opening = &element.opening_element;
    let has_role = opening
        .attributes
        .iter()
        .any(|it| it.as_attribute().is_some_and(|it| it.is_identifier("role")));
    BARE_FRAMES.contains(&finder.text(&opening.name.span()))
        && !has_role
        && !element.children.is_empty()
        && element.children.iter().all(is_frame_or_subject)
}
