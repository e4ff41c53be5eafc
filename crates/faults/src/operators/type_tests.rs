//! Tests of a value's type or presence. They steer a value to code that can handle it, so a test that gets
//! there mostly settles them too.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use acm_source::Span;

use super::finder::Finder;
use crate::bindings::MOST_STEPS;

/// What the language, Node and the common utility packages call their tests of a type.
const PREDICATES: &str = "isArguments isArray isArrayLike isArrayLikeObject isBoolean isBuffer isDate \
    isFunction isMap isNil isNull isNumber isObject isObjectLike isPlainObject isPrimitive isRegExp \
    isSet isString isSymbol isTypedArray isUndefined";

pub(super) fn is_type_predicate(call: &CallExpression) -> bool {
    let name = call.callee_name().unwrap_or_default();
    call.arguments.len() == 1 && PREDICATES.split(' ').any(|each| each == name)
}

/// The `a` of `typeof a === 'string'`.
fn typeof_subject<'e, 'a>(test: &'e Expression<'a>) -> Option<&'e Expression<'a>> {
    let Expression::BinaryExpression(comparison) = test else { return None };
    match &comparison.left {
        Expression::UnaryExpression(it) if it.operator.is_typeof() => Some(&it.argument),
        _ => None,
    }
}

/// The `a` of `typeof a === 'string'`, `a == null` or `Array.isArray(a)`, also behind a `!`.
fn subject<'e, 'a>(test: &'e Expression<'a>) -> Option<&'e Expression<'a>> {
    match test.get_inner_expression() {
        Expression::UnaryExpression(it) if it.operator.is_not() => subject(&it.argument),
        Expression::BinaryExpression(it) if it.right.is_null_or_undefined() => Some(&it.left),
        Expression::CallExpression(call) if is_type_predicate(call) => {
            call.arguments[0].as_expression()
        }
        other => typeof_subject(other),
    }
}

/// Whether it is a test of a type, or several that are joined by `&&` or `||`.
pub(super) fn is_type_test(test: &Expression) -> bool {
    let mut waiting = vec![test];
    while let Some(next) = waiting.pop() {
        if let Expression::LogicalExpression(it) = next {
            waiting.extend([&it.left, &it.right]);
        } else if subject(next).is_none() {
            return false;
        }
    }
    true
}

/// `typeof Blob !== 'undefined'` asks about the platform, which a test does not choose.
pub(super) fn asks_for_a_global(finder: &Finder, test: &BinaryExpression) -> bool {
    let Expression::UnaryExpression(left) = &test.left else { return false };
    left.operator.is_typeof() && finder.bindings.is_global(&left.argument)
}

/// In `a && a.b`, TypeScript either demands the first operand or knows that it always holds.
pub(super) fn only_narrows<'a>(
    finder: &Finder<'_, 'a>,
    logical: &LogicalExpression<'a>,
    operand: &Expression<'a>,
) -> bool {
    let test = match operand {
        Expression::UnaryExpression(it) if it.operator.is_not() => &it.argument,
        other => other,
    };
    let narrowed = match test {
        Expression::BinaryExpression(it) if it.operator.is_in() => &it.right,
        other => subject(other).unwrap_or(other),
    };
    let is_name = narrowed.is_identifier_reference() || narrowed.is_member_expression();
    let is_unchecked = matches!(
        finder.bindings.declared_type(narrowed, MOST_STEPS),
        Some(TSType::TSAnyKeyword(_))
    );
    if !finder.is_typescript() || !is_name || is_unchecked {
        return false;
    }
    let name = finder.text(narrowed);
    let (later, body) = what_follows(finder, logical, operand);
    let needs_its_type = typeof_subject(test).is_some()
        && (later.contains(&format!("({name})"))
            || is_followed_by(later, name, &[" in ", " === '"]));
    // `typeof` tells `undefined` from anything else by itself.
    let is_implied =
        finder.text(test).ends_with("undefined") && later.contains(&format!("typeof {name} "));
    is_followed_by(later, name, &[".", "["])
        || later.contains(&format!(" in {name}"))
        || needs_its_type
        || is_implied
        || is_followed_by(body, name, &["("])
}

/// The text of the later operands, and that of the `if` body which they lead to.
fn what_follows<'a>(
    finder: &Finder<'_, 'a>,
    logical: &LogicalExpression,
    operand: &Expression,
) -> (&'a str, &'a str) {
    let mut chain = logical.span;
    let mut body = "";
    for outer in finder.outwards() {
        match outer {
            AstKind::LogicalExpression(it) if it.operator == logical.operator => chain = it.span,
            AstKind::IfStatement(it) if logical.operator.is_and() => {
                body = finder.text(&it.consequent);
                break;
            }
            _ => break,
        }
    }
    (finder.text(&Span::new(operand.span().end, chain.end)), body)
}

fn is_followed_by(code: &str, name: &str, marks: &[&str]) -> bool {
    code.match_indices(name).any(|(at, _)| {
        let is_part_of_another =
            code[..at].ends_with(|c: char| c.is_alphanumeric() || "_$.".contains(c));
        !is_part_of_another && marks.iter().any(|mark| code[at + name.len()..].starts_with(mark))
    })
}
