//! Which calls are assertions, and whether the failure of a call would fail its test.

mod assertion;
mod constant;
mod expressions;
mod failure;
mod guard;
mod handler;
mod names;
mod tree;
mod value;
mod variables;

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
    /// The failure becomes a value for the caller to judge, as in `.catch(() => false)`.
    Answers,
    /// Nothing waits for the call, so the test may be over before it settles.
    Unawaited,
    /// The call is passed over on a page that lacks its element.
    Optional,
    /// The call cannot fail the test. The rule says why.
    Lost(Rule),
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Judgement {
    pub is_assertion: bool,
    /// Whether the call is an assertion, or calls a helper that is named like one.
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
            Some(assertion) => {
                // A `toPass` that retries in vain gets no finding, because the assertions inside it do.
                if self.retries_in_vain(assertion) {
                    Outcome::Answers
                } else {
                    self.outcome_of_assertion(assertion)
                }
            }
            None if is_unfinished => Outcome::Lost(Rule::MissingMatcher),
            None => self.outcome_of_call(call),
        };
        let is_assertion = assertion.is_some() || is_unfinished;
        let is_meant_to_assert =
            is_assertion || claims_to_assert(name) && self.promises_check(name);
        let is_dropped = matches!(self.parent(node), AstKind::ExpressionStatement(_))
            || matches!(self.parent(node), AstKind::AwaitExpression(_)) && self.is_unused(node);

        let mut broken_rule = None;
        if is_meant_to_assert {
            broken_rule = match outcome {
                Outcome::Lost(rule) => Some(rule),
                Outcome::Unawaited => Some(Rule::MissingAwait),
                Outcome::Optional => Some(Rule::ConditionalAssertion),
                Outcome::Answers | Outcome::FailsTest => None,
            };
        } else if is_dropped && self.only_makes_locator(call) {
            broken_rule = Some(Rule::UnusedLocator);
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

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;

    fn broken_rules(code: &str) -> Vec<Rule> {
        let text = format!(
            "test('t', async ({{ page, request }}) => {{ const a = page.locator('a'); {code} }});"
        );
        let source = Arc::new(Source::new("a.spec.ts", text));
        let judgements = calls_of(&source, &Names::of(&[Arc::clone(&source)]));
        assert!(!judgements.is_empty(), "{code} does not parse");
        judgements.values().filter_map(|it| it.broken_rule).collect()
    }

    #[test]
    fn each_mistake_has_its_rule() {
        let cases = [
            (
                "if (await a.isVisible()) await expect(a).toHaveText('x');",
                Rule::ConditionalAssertion,
            ),
            ("expect((await request.get('/')).ok).toBeTruthy();", Rule::ConstantAssertion),
            (
                "const r = await page.goto('/'); expect(r?.ok).toBeTruthy();",
                Rule::ConstantAssertion,
            ),
            ("const b: Page = await open(); expect(b).toBeDefined();", Rule::ConstantAssertion),
            ("[1].forEach(async () => { await expect(a).toBeVisible(); });", Rule::MissingAwait),
            ("await [1].map(() => expect(a).toBeVisible());", Rule::MissingAwait),
            ("page.title().then((title) => expect(title).toBe('x'));", Rule::MissingAwait),
            ("const shows = (it) => expect(it).toBeTruthy(); shows(a);", Rule::ConstantAssertion),
            ("expect(async () => { await a.click(); }).not.toThrow();", Rule::ConstantAssertion),
            ("void expect(a).toBeVisible();", Rule::MissingAwait),
            ("const unread = expect(a).toBeVisible();", Rule::MissingAwait),
            ("await Promise.race([expect(a).toBeVisible(), sleep(9)]);", Rule::SwallowedAssertion),
            ("try { await ui.verifyHeading('x'); } catch {}", Rule::SwallowedAssertion),
        ];
        for (code, rule) in cases {
            assert_eq!(broken_rules(code), [rule], "{code}");
        }
    }

    #[test]
    fn sound_code_breaks_no_rule() {
        let cases = [
            "if (await a.isVisible()) await expect(a).toBeHidden();",
            "if (await a.isVisible()) { await expect(a).toBeEnabled(); await a.click(); }",
            "if (await a.isVisible()) { await page.reload(); await expect(a).toBeVisible(); }",
            "expect((await fetch('/')).ok).toBeTruthy();",
            "{ const request = agent(); expect((await request.get('/')).ok).toBeTruthy(); }",
            "const b: Locator = (await a.all())[0]; expect(b).toBeDefined();",
            "class Own { async get() {} } expect(new Map().get('k')).toBeDefined();",
            "expect(await page.title()).to.be.ok;",
            "[1].forEach((n) => { expect(n).toBe(read()); });",
            "try { await ensureClosed(); } catch {}",
            "const b = c, c = b; expect(b).toBeTruthy();",
            "function again() { return again() || again(); } expect(again()).toBeTruthy();",
        ];
        for code in cases {
            assert_eq!(broken_rules(code), [], "{code}");
        }
    }
}
