//! The parts of an assertion, under whatever name `expect` goes.

use oxc_ast::AstKind;
use oxc_ast::ast::*;

use super::Outcome;
use super::tree::{Tree, argument, as_call, is_async, member};
use super::value::{Manner, Value};
use crate::quality::Rule;
use crate::quality::vocabulary::{is_matcher, is_retrying_matcher};

const MODIFIERS: &[&str] = &["not", "resolves", "rejects"];

/// `expect(subject).not.matcher(expected)`.
pub(super) struct Assertion<'a> {
    pub call: &'a CallExpression<'a>,
    pub subject: Option<&'a Expression<'a>>,
    pub modifiers: Vec<&'a str>,
    pub matcher: &'a str,
    pub expected: Option<&'a Expression<'a>>,
    pub manner: Manner,
}

impl Assertion<'_> {
    /// An `async` function never throws, and `toThrow` does not wait for its promise.
    pub fn misses_rejection(&self) -> bool {
        self.matcher.starts_with("toThrow")
            && !self.is_async()
            && self.subject.is_some_and(|it| is_async(AstKind::from_expression(it)))
    }

    pub fn has(&self, modifier: &str) -> bool {
        self.modifiers.contains(&modifier)
    }

    pub fn is_async(&self) -> bool {
        self.manner.polls
            || self.has("resolves")
            || self.has("rejects")
            || is_retrying_matcher(self.matcher)
    }
}

/// A call of Node's `assert`, as the matcher that means the same.
fn node_assertion<'a>(call: &'a CallExpression<'a>) -> Option<Assertion<'a>> {
    let (object, method) = member(&call.callee).unwrap_or((&call.callee, "ok"));
    let object = member(object).map_or(object, |(outer, _)| outer);
    if !object.is_specific_id("assert") {
        return None;
    }
    let matcher = match method {
        "ok" => "toBeTruthy",
        "equal" | "strictEqual" | "deepEqual" | "deepStrictEqual" => "toEqual",
        other => other,
    };
    let (subject, expected) = (argument(call, 0), argument(call, 1));
    let (modifiers, manner) = Default::default();
    Some(Assertion { call, subject, modifiers, matcher, expected, manner })
}

impl<'a> Tree<'a, '_> {
    /// The assertion that this call of a matcher completes.
    pub fn assertion(&self, call: &'a CallExpression<'a>) -> Option<Assertion<'a>> {
        if let Some(assertion) = node_assertion(call) {
            return Some(assertion);
        }
        let (mut object, matcher) = member(&call.callee)?;
        object = self.resolved(object);
        // In `shown ? expect(a) : expect(a).not`, either side shows that it is an assertion.
        let is_chosen = matches!(object, Expression::ConditionalExpression(_));
        if let Expression::ConditionalExpression(choice) = object {
            object = &choice.consequent;
        }
        let mut modifiers = Vec::new();
        while let Some((inner, modifier)) = member(object) {
            modifiers.push(modifier);
            object = inner;
        }
        let start = as_call(self.resolved(object))?;
        let manner = match self.value_of(&start.callee) {
            Value::Expect(manner) => manner,
            // A package may export its own `expect` under any name, and the matcher gives it away.
            Value::Unknown if is_matcher(matcher) && !start.arguments.is_empty() => {
                Manner::default()
            }
            _ => return None,
        };
        let subject = if is_chosen { None } else { argument(start, 0) };
        let expected = argument(call, 0);
        Some(Assertion { call, subject, modifiers, matcher, expected, manner })
    }

    /// Whether this is an `expect(…)` whose matcher is missing, or is named and not called.
    pub fn lacks_matcher(&self, call: &'a CallExpression<'a>) -> bool {
        let mut end = AstKind::CallExpression(call);
        let mut matchers = 0;
        while let link @ AstKind::StaticMemberExpression(named) = self.parent(end) {
            matchers += usize::from(!MODIFIERS.contains(&named.property.name.as_str()));
            end = link;
        }
        // Chai's `expect(x).to.be.true` asserts without a call.
        matchers <= 1
            && self.is_unused(end)
            && matches!(self.value_of(&call.callee), Value::Expect(_))
    }

    /// Whether this is a `toPass` around assertions that cannot fail.
    pub fn retries_in_vain(&self, assertion: &Assertion<'a>) -> bool {
        let ("toPass", Some(callback)) = (assertion.matcher, assertion.subject) else {
            return false;
        };
        let callback = AstKind::from_expression(callback);
        let calls = self.inside(callback).filter_map(AstKind::as_call_expression);
        let mut inner = calls.filter_map(|call| self.assertion(call)).peekable();
        inner.peek().is_some()
            && inner.all(|it| matches!(self.outcome_of_assertion(&it), Outcome::Lost(_)))
    }

    pub fn outcome_of_assertion(&self, assertion: &Assertion<'a>) -> Outcome {
        let node = AstKind::CallExpression(assertion.call);
        if self.is_unreachable(node) {
            return Outcome::Lost(Rule::UnreachableAssertion);
        }
        if self.always_passes(assertion) {
            return Outcome::Lost(Rule::ConstantAssertion);
        }
        if self.is_guarded_by_itself(assertion) {
            return Outcome::Lost(Rule::GuardedAssertion);
        }
        if self.runs_only_if_present(assertion) {
            let asks_if_present = assertion.matcher == "toBeVisible";
            return if asks_if_present {
                Outcome::Lost(Rule::GuardedAssertion)
            } else {
                Outcome::Optional
            };
        }
        match self.follow_failure(node, assertion.is_async()) {
            // A soft assertion marks its test as failed and throws nothing, so nothing can catch it.
            Outcome::Answers | Outcome::Lost(Rule::SwallowedAssertion)
                if assertion.manner.is_soft =>
            {
                Outcome::FailsTest
            }
            outcome => outcome,
        }
    }
}
