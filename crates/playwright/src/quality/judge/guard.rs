//! The conditions under which an assertion runs: never, or only when it is sure to pass.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::assertion::Assertion;
use super::tree::{Tree, always_exits, as_call, member, statements_of};
use super::value::Value;
use crate::quality::vocabulary::READS;

/// Each question to a locator, with the matcher that asks the same and the one that asks the opposite.
const QUESTIONS: &[(&str, &str, &str)] = &[
    ("isVisible", "toBeVisible", "toBeHidden"),
    ("isHidden", "toBeHidden", "toBeVisible"),
    ("isEnabled", "toBeEnabled", "toBeDisabled"),
    ("isDisabled", "toBeDisabled", "toBeEnabled"),
    ("isChecked", "toBeChecked", ""),
    ("isEditable", "toBeEditable", ""),
];

/// A condition that has been decided on the way to some code.
#[derive(Clone, Copy)]
struct Guard<'a> {
    test: &'a Expression<'a>,
    holds: bool,
    /// What runs in place of the code, when the condition goes the other way.
    otherwise: Option<&'a Statement<'a>>,
}

impl<'a> Tree<'a, '_> {
    fn guards(&self, node: AstKind<'a>) -> Vec<Guard<'a>> {
        let mut guards = Vec::new();
        let mut add = |test, holds, otherwise| guards.push(Guard { test, holds, otherwise });
        let is_in = |code: Span| code.contains_inclusive(node.span());
        for outer in self.ancestors(node) {
            match outer {
                AstKind::IfStatement(choice) if is_in(choice.consequent.span()) => {
                    add(&choice.test, true, choice.alternate.as_ref());
                }
                AstKind::IfStatement(choice) if !is_in(choice.test.span()) => {
                    add(&choice.test, false, Some(&choice.consequent));
                }
                AstKind::ConditionalExpression(choice) if !is_in(choice.test.span()) => {
                    add(&choice.test, is_in(choice.consequent.span()), None);
                }
                AstKind::LogicalExpression(pair)
                    if is_in(pair.right.span()) && !pair.operator.is_coalesce() =>
                {
                    add(&pair.left, pair.operator.is_and(), None);
                }
                AstKind::WhileStatement(repeat) if is_in(repeat.body.span()) => {
                    add(&repeat.test, true, None);
                }
                _ => {}
            }
            for earlier in before(outer, node) {
                if let Statement::IfStatement(choice) = earlier
                    && always_exits(&choice.consequent)
                {
                    add(&choice.test, false, Some(&choice.consequent));
                }
            }
        }
        guards
    }

    pub fn is_unreachable(&self, node: AstKind<'a>) -> bool {
        let is_ruled_out = |guard: &Guard<'a>| {
            // A named constant is a switch that someone sets, so only what is written in place counts.
            let is_literal = guard.test.is_literal();
            is_literal && self.value_of(guard.test).truthiness() == Some(!guard.holds)
        };
        let mut follows_exit = false;
        let mut is_hoisted = false;
        for outer in self.ancestors(node) {
            follows_exit |= !is_hoisted && before(outer, node).any(always_exits);
            is_hoisted = outer.as_function().is_some_and(Function::is_declaration);
        }
        follows_exit
            || self.guards(node).iter().any(is_ruled_out)
            || self.ancestors(node).any(|outer| self.is_never_entered(outer, node))
    }

    /// Whether `outer` is a loop over an empty list, or a local function that nothing refers to.
    fn is_never_entered(&self, outer: AstKind<'a>, node: AstKind<'a>) -> bool {
        if let AstKind::ForOfStatement(each) = outer {
            return each.body.span().contains_inclusive(node.span())
                && self.plain_code(&each.right) == "[]";
        }
        outer.is_function_like()
            && self.function_around(outer).is_some()
            && self.symbol_of_function(outer).is_some_and(|it| self.reads(it).next().is_none())
    }

    /// The simple conditions that must hold for this node to run, where the other way fails nothing.
    fn silent_guards(&self, node: AstKind<'a>) -> Vec<Guard<'a>> {
        let mut open = self.guards(node);
        let mut simple = Vec::new();
        while let Some(guard) = open.pop() {
            match guard.test.get_inner_expression() {
                Expression::UnaryExpression(not) if not.operator.is_not() => {
                    open.push(Guard { test: &not.argument, holds: !guard.holds, ..guard });
                }
                Expression::LogicalExpression(pair) if pair.operator.is_and() == guard.holds => {
                    open.extend([&pair.left, &pair.right].map(|test| Guard { test, ..guard }));
                }
                _ => simple.push(guard),
            }
        }
        simple.retain(|&guard| self.is_silent(guard));
        simple
    }

    /// Whether the other branch cannot fail, or only asserts that the condition went its way.
    fn is_silent(&self, guard: Guard<'a>) -> bool {
        let Some(other) = guard.otherwise.map(|other| self.node_of(other)) else { return true };
        let reversed = Guard { holds: !guard.holds, ..guard };
        let calls = self.inside(other).filter_map(AstKind::as_call_expression);
        let mut assertions = calls.filter_map(|call| self.assertion(call)).peekable();
        let only_repeats = assertions.peek().is_some()
            && assertions.all(|it| self.result_under(reversed, &it) == Some(!it.has("not")))
            && !self.inside(other).any(|it| self.acts(it) || it.as_throw_statement().is_some());
        only_repeats || !self.can_fail(other)
    }

    pub fn is_guarded_by_itself(&self, assertion: &Assertion<'a>) -> bool {
        let node = AstKind::CallExpression(assertion.call);
        self.silent_guards(node).into_iter().any(|guard| {
            self.result_under(guard, assertion) == Some(!assertion.has("not"))
                && !self.acts_between(guard, node)
        })
    }

    /// Whether the assertion is passed over in silence on a page that lacks its element.
    pub fn runs_only_if_present(&self, assertion: &Assertion<'a>) -> bool {
        let Some(subject) = assertion.subject else { return false };
        let node = AstKind::CallExpression(assertion.call);
        // A wait for the element to go, or a step that deals with it, is rightly optional.
        let awaits_absence = assertion.has("not")
            || assertion.matcher == "toBeHidden"
            || assertion.expected.is_some_and(Expression::is_number_0);
        let block = self.ancestors_in_function(node).find(|it| it.as_block_statement().is_some());
        if awaits_absence || block.is_some_and(|block| self.inside(block).any(|it| self.acts(it))) {
            return false;
        }
        self.silent_guards(node).into_iter().any(|guard| {
            self.presence_under(guard).is_some_and(|(locator, is_present)| {
                is_present && self.is_same(locator, subject) && !self.acts_between(guard, node)
            })
        })
    }

    /// Whether the page or a variable may have changed since the condition was decided.
    fn acts_between(&self, guard: Guard<'a>, node: AstKind<'a>) -> bool {
        let (from, to) = (guard.test.span().end, node.span().start);
        let is_in_other_branch = |inner: AstKind| {
            guard.otherwise.is_some_and(|other| other.span().contains_inclusive(inner.span()))
        };
        let later = self.following(AstKind::from_expression(guard.test));
        let mut between = later
            .take_while(|inner| inner.span().start < to)
            .filter(|inner| inner.span().start >= from && inner.span().end <= to);
        between.any(|inner| self.acts(inner) && !is_in_other_branch(inner))
    }

    fn acts(&self, node: AstKind<'a>) -> bool {
        match node {
            AstKind::AwaitExpression(wait) => !as_call(&wait.argument).is_some_and(|call| {
                self.assertion(call).is_some()
                    || call.callee_name().is_some_and(|name| READS.contains(&name))
            }),
            AstKind::AssignmentExpression(_) | AstKind::UpdateExpression(_) => true,
            _ => false,
        }
    }

    fn is_same(&self, one: &'a Expression<'a>, other: &'a Expression<'a>) -> bool {
        let is_locator = self.value_of(one) == Value::Locator;
        let code = |it: &'a Expression<'a>| {
            self.plain_code(if is_locator { self.resolved(it) } else { it })
        };
        let first_of = |it: &'a Expression<'a>| match self.question(it) {
            Some((locator, "first")) => locator,
            _ => it,
        };
        code(first_of(one)) == code(first_of(other))
    }

    /// The locator and the method of `await locator.isVisible().catch(…)`, also through a variable.
    pub fn question(&self, code: &'a Expression<'a>) -> Option<(&'a Expression<'a>, &'a str)> {
        let mut code = self.resolved(code);
        if let Expression::AwaitExpression(wait) = code {
            code = &wait.argument;
        }
        match member(&as_call(code)?.callee)? {
            (promise, "catch") => member(&as_call(promise)?.callee),
            asked => Some(asked),
        }
    }

    /// The locator that a condition asks about, and whether it was found.
    fn presence_under(&self, guard: Guard<'a>) -> Option<(&'a Expression<'a>, bool)> {
        let (mut asked, mut is_present) = (guard.test, guard.holds);
        if let Expression::BinaryExpression(pair) = self.resolved(guard.test) {
            asked = &pair.left;
            is_present = match (pair.operator.as_str(), &*self.plain_code(&pair.right)) {
                (">" | "!==" | "!=", "0") | (">=", "1") => guard.holds,
                ("===" | "==", "0") | ("<", "1") => !guard.holds,
                _ => return None,
            };
        }
        match self.question(asked)? {
            (locator, "isVisible" | "count") => Some((locator, is_present)),
            _ => None,
        }
    }

    /// Whether the matcher holds, before any `.not`, given that the condition was decided this way.
    fn result_under(&self, guard: Guard<'a>, assertion: &Assertion<'a>) -> Option<bool> {
        let (subject, matcher) = (assertion.subject?, assertion.matcher);
        let expected = assertion.expected.map(|it| self.plain_code(it));
        if self.is_same(guard.test, subject) {
            return match (matcher, expected.as_deref()) {
                ("toBeTruthy", _) | ("toBe" | "toEqual", Some("true")) => Some(guard.holds),
                ("toBeFalsy", _) | ("toBe" | "toEqual", Some("false")) => Some(!guard.holds),
                ("toBeDefined", _) if guard.holds => Some(true),
                ("toBeNull" | "toBeUndefined", _) if guard.holds => Some(false),
                _ => None,
            };
        }
        if let Some((locator, method)) = self.question(guard.test)
            && let Some((_, same, opposite)) = QUESTIONS.iter().find(|it| it.0 == method)
            && self.is_same(locator, subject)
            && [*same, *opposite].contains(&matcher)
        {
            return Some((matcher == *same) == guard.holds);
        }
        if let Some((locator, is_present)) = self.presence_under(guard)
            && self.is_same(locator, subject)
        {
            return match (matcher, expected.as_deref()) {
                ("toBeAttached", _) if is_present => Some(true),
                ("toHaveCount", Some("0")) if is_present => Some(false),
                _ => None,
            };
        }
        let (left, matchers, right, is_affirmed): (_, &[&str], _, _) =
            match guard.test.get_inner_expression() {
                Expression::BinaryExpression(pair) => {
                    let operator = pair.operator.as_str();
                    let matchers: &[&str] = match operator {
                        "===" | "==" | "!==" | "!=" => &["toBe", "toEqual", "toStrictEqual"],
                        ">" => &["toBeGreaterThan"],
                        ">=" => &["toBeGreaterThanOrEqual"],
                        "<" => &["toBeLessThan"],
                        "<=" => &["toBeLessThanOrEqual"],
                        _ => return None,
                    };
                    (&pair.left, matchers, self.plain_code(&pair.right), !operator.starts_with('!'))
                }
                other => {
                    let call = as_call(other)?;
                    let (whole, "includes") = member(&call.callee)? else { return None };
                    (whole, &["toContain"], self.plain_code(call.arguments.first()?), true)
                }
            };
        let is_repeated =
            self.is_same(left, subject) && matchers.contains(&matcher) && expected == Some(right);
        is_repeated.then_some(guard.holds == is_affirmed)
    }
}

/// The statements of `block` that end before the node.
fn before<'a>(block: AstKind<'a>, node: AstKind<'a>) -> impl Iterator<Item = &'a Statement<'a>> {
    statements_of(block).iter().take_while(move |earlier| earlier.span().end <= node.span().start)
}
