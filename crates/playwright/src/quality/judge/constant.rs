//! Assertions that pass whatever the page shows.

use oxc_ast::AstKind;
use oxc_ast::ast::*;

use super::assertion::Assertion;
use super::tree::{Tree, member};
use super::value::{Value, comparison};
use crate::quality::vocabulary::{NARROWING, READS, is_locator_maker};

/// Every text matches these patterns.
const MATCH_ALL: &[&str] = &[".*", "^.*$", "^.*", ".*$", "(.*)", "(?:)", "^", "$", "[\\s\\S]*"];

/// Whether a value equals a literal, where that is certain.
fn equals_literal(value: &Value, literal: &Value) -> Option<bool> {
    if value.is_literal() {
        return Some(value == literal);
    }
    let can_equal = match (value, literal) {
        (Value::Unknown, _)
        | (Value::AnyFlag, Value::Flag(_))
        | (Value::AnyWords, Value::Words(_)) => true,
        (Value::AnyCount, Value::Number(number)) => *number >= 0.0,
        (Value::Truthy, _) => literal.truthiness() == Some(true),
        _ => false,
    };
    (!can_equal).then_some(false)
}

impl<'a> Tree<'a, '_> {
    pub fn always_passes(&self, assertion: &Assertion<'a>) -> bool {
        self.certain_result(assertion) == Some(!assertion.has("not"))
    }

    /// Whether the matcher holds, before any `.not`.
    fn certain_result(&self, assertion: &Assertion<'a>) -> Option<bool> {
        let subject = assertion.subject?;
        let mut value = self.value_of(subject);
        if assertion.manner.polls {
            value = value.returned().awaited();
        }
        if assertion.misses_rejection() {
            return Some(false);
        }
        if assertion.has("rejects") {
            return None;
        }
        if assertion.has("resolves") {
            value = value.awaited();
        }
        let compared = |operator| comparison(&value, operator, &self.value_of(assertion.expected?));
        match assertion.matcher {
            "toBeTruthy" => value.truthiness(),
            "toBeFalsy" => value.truthiness().map(|is_truthy| !is_truthy),
            "toBeDefined" => equals_literal(&value, &Value::Undefined).map(|is_equal| !is_equal),
            "toBeUndefined" => equals_literal(&value, &Value::Undefined),
            "toBeNull" => equals_literal(&value, &Value::Null),
            "toBe" | "toEqual" | "toStrictEqual" => {
                self.equality(subject, &value, assertion.expected?)
            }
            "toBeGreaterThan" => compared(">"),
            "toBeGreaterThanOrEqual" => compared(">="),
            "toBeLessThan" => compared("<"),
            "toBeLessThanOrEqual" => compared("<="),
            "toBeInstanceOf" => {
                let class = assertion.expected?.get_identifier_reference()?.name.as_str();
                let is_instance = matches!(
                    (&value, class),
                    (Value::AnyList, "Array")
                        | (Value::Promise(_), "Promise")
                        | (Value::Locator | Value::Page | Value::Promise(_), "Object")
                );
                is_instance.then_some(true)
            }
            "toContain" => self.containment(subject, &value, assertion.expected?),
            "toMatch" => self.matches_any_text(assertion.expected?).then_some(true),
            "toHaveURL" | "toHaveTitle" => {
                let expected = assertion.expected?;
                let is_own_url =
                    self.plain_code(expected) == format!("{}.url()", self.plain_code(subject));
                let is_pattern = matches!(expected, Expression::RegExpLiteral(_));
                (is_own_url || is_pattern && self.matches_any_text(expected)).then_some(true)
            }
            _ => None,
        }
    }

    /// Whether `subject`, whose value is given, equals `other`.
    pub fn equality(
        &self,
        subject: &'a Expression<'a>,
        value: &Value,
        other: &'a Expression<'a>,
    ) -> Option<bool> {
        if self.plain_code(subject) == self.plain_code(other) && self.only_reads(subject) {
            return Some(true);
        }
        if self.plain_code(other) == "expect.anything()" {
            return (*value != Value::Unknown)
                .then_some(!matches!(value, Value::Null | Value::Undefined));
        }
        let is_of_type = matches!(
            (value, &*self.plain_code(other)),
            (Value::AnyFlag, "expect.any(Boolean)")
                | (Value::AnyCount, "expect.any(Number)")
                | (Value::AnyWords, "expect.any(String)")
        );
        if is_of_type {
            return Some(true);
        }
        let other = self.value_of(other);
        if other.is_literal() { equals_literal(value, &other) } else { None }
    }

    /// Whether the code only reads from the page. Two calls of any other function can differ, and a test of a cache
    /// asks just that.
    fn only_reads(&self, code: &'a Expression<'a>) -> bool {
        let is_read = |name: &str| {
            READS.contains(&name)
                || NARROWING.contains(&name)
                || is_locator_maker(name)
                || matches!(name, "url" | "title" | "status")
        };
        let mut calls =
            self.inside(AstKind::from_expression(code)).filter_map(AstKind::as_call_expression);
        calls.all(|call| member(&call.callee).is_some_and(|(_, name)| is_read(name)))
    }

    fn containment(
        &self,
        subject: &'a Expression<'a>,
        value: &Value,
        part: &'a Expression<'a>,
    ) -> Option<bool> {
        match (value, self.value_of(part), subject) {
            (Value::Words(whole), Value::Words(part), _) => Some(whole.contains(&part)),
            (Value::AnyList, Value::AnyFlag, Expression::ArrayExpression(_)) => {
                let items = self.plain_code(subject);
                matches!(&*items, "[true,false]" | "[false,true]").then_some(true)
            }
            (Value::AnyList, ..) => None,
            (_, Value::Words(part), _) => part.is_empty().then_some(true),
            _ => self.equality(subject, &Value::Unknown, part),
        }
    }

    fn matches_any_text(&self, pattern: &'a Expression<'a>) -> bool {
        match self.resolved(pattern) {
            Expression::RegExpLiteral(literal) => {
                MATCH_ALL.contains(&literal.regex.pattern.text.as_str())
            }
            other => other.is_specific_string_literal(""),
        }
    }
}
