//! Reads the skips, assertions and steps in the body of a test or a hook. The body is not evaluated.

use acm_base::{digest, prose};
use acm_runners::Runner;
use acm_source::Span;
use acm_source::script::{Condition, Expr, ExprKind, Function, Pattern, Stmt, visit_expressions};

use super::api::{Role, SUITES, TESTS};
use super::declare::line_of;
use super::options::annotation;
use super::{Mark, Node};
use crate::State;
use crate::evaluate::{Machine, Value, negated};

/// This text stands for the condition of a mark in a loop, a `case` or a `catch`.
pub(super) const UNSTATED: &str = "(decided at run time)";

/// Whether `body` calls something named like a runner's function with a callback.
pub(crate) fn declares_tests(body: &[Stmt]) -> bool {
    let mut found = false;
    visit_expressions(body, &mut |expression, _| {
        if let ExprKind::Call(callee, arguments) = &expression.kind {
            let is_named = callee
                .path()
                .first()
                .is_some_and(|root| TESTS.contains(root) || SUITES[..2].contains(root));
            found |= is_named
                && arguments.len() > 1
                && arguments.last().is_some_and(|last| last.as_function().is_some());
        }
    });
    found
}

/// Fills in `node`, and says whether the body declares subtests.
pub(super) fn read(machine: &mut Machine, callback: &Value, node: &mut Node) -> bool {
    let Value::Closure(function, outer) = callback else { return false };
    node.body_hash = Some(digest((&function.parameters, &function.body)));
    node.has_empty_body = function.body.is_empty();
    if machine.tree.is(Runner::Playwright)
        || machine.tree.is(Runner::Vitest) && !node.is_parameterized
        || machine.tree.is_test_imported
    {
        node.fixtures = fixtures(function);
    }

    // The body's own variables hide those of the file, and their values are unknown.
    let scope = machine.scope_in(*outer);
    let parameters: Vec<&str> = function.parameters.iter().flat_map(Pattern::names).collect();
    let locals = function.body.iter().flat_map(|statement| {
        if let Stmt::Declare(pattern, _) = statement { pattern.names() } else { Vec::new() }
    });
    parameters
        .iter()
        .copied()
        .chain(locals)
        .for_each(|name| machine.define(name, Value::Unknown, scope));

    let mut reader = Reader { machine, node, parameters, scope, subtests: Vec::new() };
    visit_expressions(&function.body, &mut |expression, conditions| {
        if let ExprKind::Call(callee, arguments) = &expression.kind {
            reader.call(expression.span, &callee.path(), arguments, conditions);
        }
    });
    !reader.subtests.is_empty()
}

fn fixtures(function: &Function) -> Vec<String> {
    let Some(Pattern::Object(entries)) = function.parameters.first() else { return Vec::new() };
    entries.iter().filter_map(|(key, _)| Some(key.as_ref()?.as_text()?.to_owned())).collect()
}

pub(super) fn mark(
    machine: &mut Machine,
    state: State,
    conditions: Vec<String>,
    reason: Option<&Expr>,
    span: Span,
    scope: usize,
) -> Mark {
    let known =
        reason.and_then(|reason| machine.evaluate(reason, scope).as_text().map(str::to_owned));
    let grouped = |condition: &String| {
        if conditions.len() > 1 && condition.contains("||") {
            format!("({condition})")
        } else {
            condition.clone()
        }
    };
    Mark {
        state,
        condition: (!conditions.is_empty()).then(|| {
            prose::shorten(
                &conditions.iter().map(grouped).collect::<Vec<_>>().join(" && "),
                prose::MOST_QUOTED_CHARS,
            )
        }),
        has_dynamic_reason: reason.is_some() && known.is_none(),
        reason: known.or_else(|| Some(machine.excerpt(reason?.span, scope))),
        line: line_of(machine, span, scope),
    }
}

struct Reader<'a, 'm> {
    machine: &'a mut Machine<'m>,
    node: &'a mut Node,
    parameters: Vec<&'a str>,
    scope: usize,
    /// The calls inside these spans belong to subtests, and not to this test.
    subtests: Vec<Span>,
}

impl Reader<'_, '_> {
    /// Tells which of the runner's functions a name stands for, without reading another file.
    fn role(&mut self, name: &str) -> Option<Role> {
        match self.machine.peek(name, self.scope) {
            Value::Api(api) => Some(api.role),
            Value::Foreign(origin) if origin.ends_with(".expect") => Some(Role::Expect),
            Value::Foreign(origin) if origin.ends_with(".test") => Some(Role::Test),
            _ => match name {
                "test" | "it" => Some(Role::Test),
                "expect" | "assert" => Some(Role::Expect),
                _ => None,
            },
        }
    }

    fn call(&mut self, span: Span, path: &[&str], arguments: &[Expr], conditions: &[Condition]) {
        let ([root, .., last] | [root @ last]) = *path else { return };
        if self.subtests.iter().any(|subtest| subtest.contains_inclusive(span)) {
            return;
        }
        let is_parameter = self.parameters.contains(&root);
        let is_own = root == "this" || is_parameter || self.role(root) == Some(Role::Test);
        let is_direct =
            path.len() == 2 || path[1..].starts_with(&["info", "()"]) && path.len() == 4;
        let first = |this: &mut Self| {
            arguments
                .first()
                .map(|first| this.machine.evaluate(first, this.scope))
                .unwrap_or_default()
        };
        if self.is_assertion(path) {
            self.node.expect_count += 1;
            return;
        }
        match last {
            "pending"
                if path.len() == 1
                    && !self.machine.tree.is(Runner::Vitest)
                    && matches!(self.machine.peek(root, self.scope), Value::Foreign(_)) =>
            {
                self.add_mark(State::Skip, span, arguments, conditions);
            }
            "push" if is_own && path.contains(&"annotations") && conditions.is_empty() => {
                let values: Vec<Value> = arguments
                    .iter()
                    .map(|argument| self.machine.evaluate(argument, self.scope))
                    .collect();
                self.node.annotations.extend(values.iter().filter_map(annotation));
            }
            _ => {}
        }
        let is_about_the_test = is_own && is_direct || is_parameter && path == ["skip"];
        if !is_about_the_test {
            return;
        }
        match last {
            "skip" => self.add_mark(State::Skip, span, arguments, conditions),
            "fixme" => self.add_mark(State::Fixme, span, arguments, conditions),
            "todo" => self.add_mark(State::Todo, span, arguments, conditions),
            // Jest's `done.fail` fails a test, and does not expect it to.
            "fail" if !is_parameter || self.machine.tree.is(Runner::Playwright) => {
                self.add_mark(State::ExpectedToFail, span, arguments, conditions)
            }
            "slow" if root != "this" => self.node.is_slow = true,
            "setTimeout" | "timeout" => {
                self.node.timeout = first(self).as_number().or(self.node.timeout)
            }
            "step" => {
                let title = first(self)
                    .text()
                    .or_else(|| Some(self.machine.excerpt(arguments.first()?.span, self.scope)));
                self.node.steps.extend(title);
            }
            "test"
                if is_parameter
                    && self.machine.tree.framework.is_some_and(Runner::has_subtests) =>
            {
                self.subtests.push(span)
            }
            _ => {}
        }
    }

    /// Accepts `expect(x)`, `assert.equal(a, b)`, `t.assert.ok(x)` and Cypress's `.should(…)`, but not
    /// `expect.any(x)`.
    fn is_assertion(&mut self, path: &[&str]) -> bool {
        match *path {
            [name] | [name, "soft" | "poll"] => {
                self.role(name) == Some(Role::Expect) || name == "expectAsync"
            }
            ["assert", _] | ["assert", "strict", _] | ["test", "expect"] | [.., "should"] => true,
            [context, "assert", _] | [context, "expect"] => self.parameters.contains(&context),
            _ => false,
        }
    }

    /// Reads `skip()`, `skip(reason)` or `skip(condition, reason)`. Only a literal decides a condition,
    /// because a hook may set a variable before the test runs.
    fn add_mark(&mut self, state: State, span: Span, arguments: &[Expr], around: &[Condition]) {
        let excerpt = |span| self.machine.excerpt(span, self.scope);
        let mut conditions: Vec<String> = around
            .iter()
            .map(|condition| match *condition {
                Condition::True(test) => excerpt(test),
                Condition::False(test) => negated(&excerpt(test)),
                Condition::Unstated => UNSTATED.to_owned(),
            })
            .collect();
        let takes_condition = self.machine.tree.is(Runner::Playwright)
            || self.machine.tree.is(Runner::Vitest)
            || self.machine.tree.is_test_imported;
        let reason = match arguments.first().map(|first| (first, &first.kind)) {
            Some((_, ExprKind::Bool(false))) => return,
            Some((_, ExprKind::Bool(true))) => arguments.get(1),
            Some((first, kind))
                if takes_condition
                    && !matches!(kind, ExprKind::Text(_) | ExprKind::Template(..)) =>
            {
                conditions.push(excerpt(first.span));
                arguments.get(1)
            }
            _ => arguments.first(),
        };
        let mark = mark(self.machine, state, conditions, reason, span, self.scope);
        self.node.marks.push(mark);
    }
}
