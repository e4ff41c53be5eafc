//! Exits, calls and assignments.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::circumstances::always_exits;
use super::incidental::{chain, is_incidental_value, only_observes};
use super::{Deed, Edit, Finder, Flaw, Trigger};
use crate::traits::{is_hook_name, route_of};
use crate::{Guard, Span};

impl<'a> Finder<'a> {
    /// The `if` whose body ends with the statement being looked at, and that body's statements before it.
    fn guard(&self, exit: Span) -> Option<(Edit, &'a [Statement<'a>])> {
        let mut around = self.outwards();
        let (choice, before) = match (around.next()?, around.next()) {
            (AstKind::IfStatement(choice), _) => (choice, &[][..]),
            (AstKind::BlockStatement(block), Some(AstKind::IfStatement(choice))) => {
                (choice, block.body.split_last()?.1)
            }
            _ => return None,
        };
        let edit = Edit::new(choice.test.span(), "false", Flaw::GuardRemoved);
        choice.consequent.span().contains_inclusive(exit).then_some((edit, before))
    }

    pub(super) fn throw(&mut self, exit: &ThrowStatement<'a>) {
        let error = match &exit.argument {
            Expression::NewExpression(error) => error.callee.span(),
            thrown => thrown.span(),
        };
        let removed = || Edit::new(exit.span, "{}", Flaw::Removed);
        // In a `catch`, what follows a guard usually throws too, so there the throw itself goes.
        let is_rethrow = exit.argument.is_identifier_reference();
        let edit = match self.guard(exit.span) {
            Some((edit, _)) if !is_rethrow => edit,
            _ if is_rethrow => {
                Edit::new(exit.argument.span(), "new Error('wrong')", Flaw::WrongValue)
            }
            _ => removed(),
        };
        self.add(exit.span, Deed::Throws(error), edit);
    }

    /// Where other statements come before it, they have the faults.
    pub(super) fn stop(&mut self, span: Span) {
        if let Some((edit, before)) = self.guard(span)
            && before.iter().all(only_observes)
        {
            self.add(span, Deed::Stops, edit);
        }
    }

    pub(super) fn result(&mut self, span: Span, value: Option<&Expression<'a>>) {
        let Some(value) = value.filter(|value| !value.is_undefined()) else {
            return self.stop(span);
        };
        let inner = value.get_inner_expression();
        if self.response(span, inner) || is_incidental_value(inner) {
            return;
        }
        if inner.is_jsx() {
            return self.rendering(span, inner);
        }
        let guard = self.guard(span).filter(|_| inner.is_null() && self.has_jsx);
        if let Some(edit) = guard.map(|(edit, _)| edit).or_else(|| self.wrong_value(value)) {
            // A wrong router, component or query only crashes. What they do has faults of its own.
            let is_machinery = match inner {
                Expression::Identifier(it) => {
                    it.name.ends_with("outer")
                        || it.name.starts_with(char::is_uppercase)
                            && it.name.contains(char::is_lowercase)
                }
                Expression::CallExpression(call) => {
                    call.callee_name().is_some_and(is_hook_name) && takes_a_function(call)
                }
                _ => false,
            };
            let is_minor = is_machinery || self.is_in_callback();
            self.add(span, Deed::Returns(value.span()), edit).is_minor = is_minor;
        }
    }

    /// In a function that a method such as `map` or `sort` calls, or a state setter.
    fn is_in_callback(&self) -> bool {
        let mut around = self.ancestors.iter().rev().skip_while(|node| !node.is_function_like());
        let calls_back = |call: &CallExpression| match call.callee_name().unwrap_or_default() {
            "useMemo" => false,
            name => call.callee.is_member_expression() || name.starts_with("set"),
        };
        matches!(around.nth(1), Some(AstKind::CallExpression(call)) if calls_back(call))
            && self.guard(self.ancestors.last().map_or_else(Span::default, GetSpan::span)).is_none()
    }

    pub(super) fn arrow(&mut self, arrow: &ArrowFunctionExpression<'a>) {
        if matches!(arrow.body, ArrowFunctionBody::FunctionBody(_)) {
            return;
        }
        let value = arrow.body.to_expression();
        let probe =
            self.behaviour(value.span(), Deed::Stops, Edit::new(value.span(), "", Flaw::Removed));
        let starts = |name: &str, verb: &str| {
            name.strip_prefix(verb).is_some_and(|rest| rest.starts_with(char::is_uppercase))
        };
        let is_handler = match probe.trigger {
            Some(Trigger::Event(name, _) | Trigger::Named(name)) => {
                ["on", "handle"].iter().any(|verb| starts(name.source_text(self.text), verb))
            }
            _ => false,
        };
        let is_call =
            matches!(value, Expression::CallExpression(_) | Expression::ChainExpression(_));
        let sets_state = chain(value).next().is_some_and(|name| starts(name, "set"));
        let is_each = matches!(self.outwards().next(), Some(AstKind::CallExpression(call)) if call.callee_name() == Some("forEach"));
        if is_call && (is_handler || sets_state || is_each) || value.is_assignment() {
            self.effect(value);
        } else {
            self.result(value.span(), Some(value));
        }
    }

    pub(super) fn effect(&mut self, effect: &Expression<'a>) {
        let span = effect.span();
        let inner = match effect.get_inner_expression() {
            Expression::AwaitExpression(wait) => wait.argument.get_inner_expression(),
            Expression::UnaryExpression(unary) if unary.operator.is_void() => &unary.argument,
            inner => inner,
        };
        if self.response(span, inner) || is_incidental_value(inner) {
            return;
        }
        let removed = Edit::new(span, "undefined", Flaw::Removed);
        match inner {
            Expression::AssignmentExpression(it) if !is_incidental_value(&it.right) => {
                // A constructor's `this.x = x` is seen through whatever reads it.
                let is_copy = it.right.is_identifier_reference() || it.right.is_member_expression();
                let is_copy = is_copy && it.left.span().source_text(self.text).starts_with("this.");
                let is_observer = it.left.span().source_text(self.text).ends_with("ogger");
                if let Some(edit) = self.wrong_value(&it.right).filter(|_| !is_observer) {
                    self.add(span, Deed::Sets(it.left.span(), it.right.span()), edit).is_minor =
                        is_copy;
                }
            }
            Expression::UpdateExpression(_) => {
                self.add(span, Deed::Calls(span), removed);
            }
            Expression::CallExpression(call) if call.callee.is_super() => {}
            Expression::CallExpression(call) => {
                // What such a call is for lies in its function, which has faults of its own.
                let has_function = route_of(call).is_some() || takes_a_function(call);
                self.middleware(call);
                let is_plumbing = chain(inner).next().is_some_and(|name| {
                    matches!(name, "preventDefault" | "stopPropagation" | "use" | "resolve")
                });
                self.add(span, Deed::Calls(inner.span()), removed).is_minor =
                    has_function || is_plumbing;
            }
            Expression::ChainExpression(_) => {
                self.add(span, Deed::Calls(inner.span()), removed);
            }
            _ => {}
        }
    }

    /// What a route runs before its handler, such as a permission check.
    fn middleware(&mut self, call: &CallExpression<'a>) {
        let Some((method, path)) = route_of(call) else { return };
        let text = self.text;
        let rest = if self.is_typescript { "...all: any[]" } else { "...all" };
        for step in &call.arguments[1..call.arguments.len() - 1] {
            if matches!(step, Argument::CallExpression(_) | Argument::Identifier(_)) {
                let edit = Edit::new(step.span(), format!("({rest}) => all[2]()"), Flaw::Removed);
                let found = self.add(step.span(), Deed::Calls(step.span()), edit);
                found.trigger = Some(Trigger::Route(method.to_uppercase(), path.span()));
                // No test sends enough requests to meet a rate limit.
                found.is_minor = step.span().source_text(text).to_lowercase().contains("limit");
            }
        }
    }

    pub(super) fn skipped_body(&mut self, choice: &IfStatement<'a>) {
        let test = choice.test.span();
        // Running the body for an empty list mostly changes nothing.
        let is_shortcut =
            !always_exits(&choice.consequent) && test.source_text(self.text).contains(".length");
        if choice.alternate.is_none() && !is_shortcut {
            let head = Span::new(choice.span.start, test.end);
            let skip = self.add(head, Deed::Skips, Edit::new(test, "true", Flaw::OtherBranch));
            skip.conditions.push(Guard::Falsy(test));
        }
    }
}

fn takes_a_function(call: &CallExpression) -> bool {
    call.arguments.iter().filter_map(Argument::as_expression).any(has_function)
}

/// A function with statements, or an object that holds one.
fn has_function(value: &Expression) -> bool {
    match value {
        Expression::ArrowFunctionExpression(arrow) => {
            matches!(arrow.body, ArrowFunctionBody::FunctionBody(_))
        }
        Expression::ObjectExpression(object) => object.properties.iter().any(
            |entry| matches!(entry, ObjectPropertyKind::ObjectProperty(it) if it.value.is_function()),
        ),
        _ => value.is_function(),
    }
}
