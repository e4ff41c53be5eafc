//! Which calls are assertions, and whether the failure of a call would fail its test.

mod assertion;
mod constant;
mod failure;
mod guard;
mod handler;
mod names;
mod tree;
mod value;

use std::collections::HashMap;

use acm_source::{Source, Span};
use oxc_ast::AstKind;
use oxc_ast::ast::CallExpression;

pub(super) use self::names::Names;
use self::tree::{Tree, with_bindings};
use self::value::Value;
use super::Rule;
use super::vocabulary::claims_to_assert;

/// What becomes of a call that fails.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Outcome {
    #[default]
    FailsTest,
    /// It becomes a value for the caller to judge, as in `.catch(() => false)`.
    Answers,
    /// Nothing waits for it, so the test may be over before it settles.
    Unawaited,
    /// It cannot fail the test. The rule says why.
    Lost(Rule),
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Judgement {
    pub is_assertion: bool,
    /// It is an assertion, or the call of a helper that is named like one.
    pub is_meant_to_assert: bool,
    pub outcome: Outcome,
    pub broken_rule: Option<Rule>,
}

/// The judgement of each call in a file, by the call's span.
pub(super) fn calls_of(source: &Source, names: &Names) -> HashMap<Span, Judgement> {
    let judge_all = |tree: &Tree| {
        let calls = tree.nodes().filter_map(AstKind::as_call_expression);
        calls.map(|call| (call.span, tree.afresh().judge(call))).collect()
    };
    with_bindings(source, names, judge_all).unwrap_or_default()
}

impl<'a> Tree<'a, '_> {
    fn judge(&self, call: &'a CallExpression<'a>) -> Judgement {
        let node = AstKind::CallExpression(call);
        let name = call.callee_name().unwrap_or_default();
        let assertion = self.assertion(call);
        let is_unfinished = self.lacks_matcher(call);
        let outcome = match &assertion {
            Some(assertion) => self.outcome_of_assertion(assertion),
            None if is_unfinished => Outcome::Lost(Rule::MissingMatcher),
            None => self.outcome_of_call(call),
        };
        let is_assertion = assertion.is_some() || is_unfinished;
        let is_meant_to_assert = is_assertion || claims_to_assert(name) && self.promises_check(name);
        let is_dropped = matches!(self.parent(node), AstKind::ExpressionStatement(_))
            || matches!(self.parent(node), AstKind::AwaitExpression(_)) && self.is_unused(node);

        let mut broken_rule = None;
        if is_meant_to_assert {
            broken_rule = match outcome {
                Outcome::Lost(rule) => Some(rule),
                Outcome::Unawaited => Some(Rule::MissingAwait),
                Outcome::Answers | Outcome::FailsTest => None,
            };
        } else if is_dropped && self.only_makes_locator(call) {
            broken_rule = Some(Rule::UnusedLocator);
        }
        if outcome == Outcome::FailsTest && assertion.is_some_and(|it| self.runs_only_if_present(&it)) {
            broken_rule = Some(Rule::ConditionalAssertion);
        }
        Judgement { is_assertion, is_meant_to_assert, outcome, broken_rule }
    }

    /// `ensureX` also names a step that sets things up, and a clean-up may rightly ignore its failure.
    fn promises_check(&self, name: &str) -> bool {
        !name.starts_with("ensure") && (self.names.is_failing(name) || !self.names.has(name))
    }

    /// A helper that returns a locator may also act on it, so only Playwright's own methods count.
    fn only_makes_locator(&self, call: &'a CallExpression<'a>) -> bool {
        let Some(callee) = call.callee.get_member_expr() else { return false };
        matches!(self.value_of(callee.object()), Value::Page | Value::Locator)
            && self.value_of_call(call) == Value::Locator
    }
}
