//! The way of a failure from a call up to its test, as an exception or inside a promise.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::Outcome;
use super::tree::{Tree, argument, as_call, is_async, member};
use super::value::Value;
use crate::quality::Rule;

pub(super) const SWALLOWED: Outcome = Outcome::Lost(Rule::SwallowedAssertion);
const TIMERS: &[&str] = &["setTimeout", "setInterval", "setImmediate"];
/// These methods of a list do not wait for a promise from their callback.
const IMPATIENT: &[&str] = &["forEach", "filter", "some", "every", "find"];

impl<'a> Tree<'a, '_> {
    /// The outcome of a call that is no assertion, but may be a wait or lead to one.
    pub fn outcome_of_call(&self, call: &'a CallExpression<'a>) -> Outcome {
        let node = AstKind::CallExpression(call);
        if self.is_unreachable(node) {
            return Outcome::Lost(Rule::UnreachableAssertion);
        }
        let is_promise = matches!(self.value_of_call(call), Value::Promise(_))
            || matches!(self.chained_call(node), Some((_, "then" | "catch")))
            || matches!(self.parent(node), AstKind::ArrayExpression(_));
        self.follow_failure(node, is_promise)
    }

    pub fn follow_failure(&self, node: AstKind<'a>, is_promise: bool) -> Outcome {
        self.step(|| {
            if is_promise { self.follow_rejection(node) } else { self.follow_exception(node) }
        })
    }

    fn follow_exception(&self, node: AstKind<'a>) -> Outcome {
        for outer in self.ancestors(node) {
            if outer.is_function_like() {
                return self.leave_function(outer, is_async(outer));
            }
            if let AstKind::TryStatement(attempt) = outer
                && let Some(outcome) = self.stopped_by_try(attempt, node)
            {
                return outcome;
            }
        }
        Outcome::FailsTest
    }

    /// `promise` is an expression whose promise rejects, or a list that holds such a promise.
    fn follow_rejection(&self, promise: AstKind<'a>) -> Outcome {
        if let Some((next, method @ ("then" | "catch" | "finally"))) = self.chained_call(promise) {
            let handler = match method {
                "catch" => argument(next, 0),
                "then" => argument(next, 1),
                _ => None,
            };
            let stopped = handler.and_then(|handler| self.stopped_by_callback(handler, next));
            return stopped
                .unwrap_or_else(|| self.follow_failure(AstKind::CallExpression(next), true));
        }
        match self.parent(promise) {
            outer @ AstKind::AwaitExpression(_)
                if self.is_list(promise) && self.is_unused(outer) =>
            {
                Outcome::Unawaited
            }
            outer @ AstKind::AwaitExpression(_) => self.follow_failure(outer, false),
            AstKind::ExpressionStatement(_) | AstKind::UnaryExpression(_) => Outcome::Unawaited,
            AstKind::ReturnStatement(_) | AstKind::ArrowFunctionExpression(_) => self
                .function_around(promise)
                .map_or(Outcome::FailsTest, |function| self.leave_function(function, true)),
            outer @ (AstKind::ArrayExpression(_)
            | AstKind::SpreadElement(_)
            | AstKind::ConditionalExpression(_)
            | AstKind::LogicalExpression(_)) => self.follow_failure(outer, true),
            AstKind::CallExpression(call) => self.follow_argument(call),
            AstKind::VariableDeclarator(declared) if self.function_around(promise).is_some() => {
                let symbols = declared.id.get_symbol_ids().into_iter();
                let reads = symbols.flat_map(|symbol| self.reads(symbol));
                best_of(reads.map(|read| self.follow_failure(read, true)), Outcome::Unawaited)
            }
            _ => Outcome::FailsTest,
        }
    }

    fn is_list(&self, node: AstKind<'a>) -> bool {
        let method = node.as_call_expression().and_then(CallExpression::callee_name);
        node.as_array_expression().is_some() || matches!(method, Some("map" | "flatMap"))
    }

    /// Follows a promise that rejects and is an argument of this call.
    fn follow_argument(&self, call: &'a CallExpression<'a>) -> Outcome {
        let node = AstKind::CallExpression(call);
        let Some((object, method)) = member(&call.callee) else { return Outcome::FailsTest };
        if !object.is_specific_id("Promise") {
            return Outcome::FailsTest;
        }
        let is_settled_unseen = method == "allSettled" && self.is_unused(node);
        let is_outrun = matches!(method, "race" | "any") && self.races_a_pause(call);
        if is_settled_unseen || is_outrun && self.is_unused(node) {
            return SWALLOWED;
        }
        self.follow_failure(node, true)
    }

    fn races_a_pause(&self, race: &'a CallExpression<'a>) -> bool {
        let Some(Expression::ArrayExpression(rivals)) = argument(race, 0) else { return false };
        let is_pause = |rival: &'a Expression<'a>| match self.resolved(rival) {
            Expression::NewExpression(made) => {
                let code = self.plain_code(&**made);
                code.contains("setTimeout(") && !code.contains("rej") && !code.contains("Error(")
            }
            other => matches!(
                as_call(other).and_then(CallExpression::callee_name),
                Some("waitForTimeout" | "sleep" | "delay" | "setTimeout" | "resolve")
            ),
        };
        rivals.elements.iter().filter_map(ArrayExpressionElement::as_expression).any(is_pause)
    }

    /// The failure leaves a function, whose caller then has it.
    fn leave_function(&self, function: AstKind<'a>, is_promise: bool) -> Outcome {
        let AstKind::CallExpression(call) = self.parent(function) else {
            return Outcome::FailsTest;
        };
        let node = AstKind::CallExpression(call);
        if call.callee.span().contains_inclusive(function.span()) {
            return self.follow_failure(node, is_promise);
        }
        if matches!(self.value_of(&call.callee), Value::Expect(_)) {
            return self.leave_expect(call);
        }
        let name = call.callee_name().unwrap_or_default();
        if self.names.is_swallowing(name) {
            return SWALLOWED;
        }
        if TIMERS.contains(&name) {
            let mut around = self.ancestors(node);
            let is_promised = around.any(|outer| outer.as_new_expression().is_some());
            return if is_promised { Outcome::FailsTest } else { Outcome::Unawaited };
        }
        if IMPATIENT.contains(&name) {
            return if is_promise { Outcome::Unawaited } else { self.follow_failure(node, false) };
        }
        match name {
            "map" | "flatMap" => self.follow_failure(node, is_promise),
            "then" | "catch" | "finally" | "step" => self.follow_failure(node, true),
            _ => Outcome::FailsTest,
        }
    }

    /// The failure is in the callback of `expect(callback).toPass()` or `expect.poll(callback)`.
    fn leave_expect(&self, start: &'a CallExpression<'a>) -> Outcome {
        if self.lacks_matcher(start) {
            return Outcome::Lost(Rule::UnreachableAssertion);
        }
        let mut around = self.ancestors(AstKind::CallExpression(start));
        let end = around.find(|outer| outer.as_static_member_expression().is_none());
        let assertion = end.and_then(AstKind::as_call_expression).and_then(|it| self.assertion(it));
        assertion.map_or(Outcome::FailsTest, |it| {
            if it.misses_rejection() {
                return Outcome::Unawaited;
            }
            self.follow_failure(AstKind::CallExpression(it.call), it.is_async())
        })
    }
}

/// The outcome of a failure that takes several ways. One way that fails the test is enough.
fn best_of(outcomes: impl Iterator<Item = Outcome>, otherwise: Outcome) -> Outcome {
    let better = |one, other| if other == Outcome::FailsTest { other } else { one };
    outcomes.reduce(better).unwrap_or(otherwise)
}
