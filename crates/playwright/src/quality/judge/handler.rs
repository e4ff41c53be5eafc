//! Whether a `catch` or a `finally` keeps a failure from the test. Each answer is `None` where the
//! failure goes on.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::Outcome;
use super::failure::SWALLOWED;
use super::tree::{Tree, always_exits, member, statements_of};
use crate::quality::vocabulary::{claims_to_assert, is_wait};

/// A function whose name starts with one of these is taken to end the test as failed.
const FAILING: &[&str] = &["fail", "reject", "throw", "rethrow", "exit"];

impl<'a> Tree<'a, '_> {
    pub fn stopped_by_try(
        &self,
        attempt: &'a TryStatement<'a>,
        origin: AstKind<'a>,
    ) -> Option<Outcome> {
        let is_in = |block: &BlockStatement| block.span.contains_inclusive(origin.span());
        let overrides = |statement: &Statement| {
            always_exits(statement) && !matches!(statement, Statement::ThrowStatement(_))
        };
        if let Some(last) = &attempt.finalizer
            && !is_in(last)
            && last.body.iter().any(overrides)
        {
            return Some(SWALLOWED);
        }
        let handler = AstKind::CatchClause(attempt.handler.as_ref()?);
        let node = AstKind::TryStatement(attempt);
        if !is_in(&attempt.block) || self.can_fail(handler) {
            return None;
        }
        let leaves_on_success = attempt.block.body.iter().any(always_exits);
        if self.takes_note(node, origin.span().end)
            || leaves_on_success && self.can_fail_after(node)
        {
            return None;
        }
        let mut exits = self.inside(node).filter_map(AstKind::as_return_statement);
        let gives_answer = exits.any(|exit| exit.argument.is_some());
        Some(if gives_answer { Outcome::Answers } else { SWALLOWED })
    }

    /// `call` is the `.catch(handler)` or `.then(_, handler)` of a promise.
    pub fn stopped_by_callback(
        &self,
        handler: &'a Expression<'a>,
        call: &'a CallExpression<'a>,
    ) -> Option<Outcome> {
        let function = AstKind::from_expression(self.resolved(handler));
        let name = member(handler)
            .map(|(_, name)| name)
            .or_else(|| Some(handler.get_identifier_reference()?.name.as_str()));
        let is_inline = function.is_function_like();
        if name.is_some_and(|name| self.fails_by_name(name))
            || is_inline && (self.can_fail(function) || self.takes_note(function, 0))
        {
            return None;
        }
        let is_unused = self.is_unused(AstKind::CallExpression(call));
        let gives_nothing = is_inline && self.results(function).iter().all(Option::is_none);
        Some(if is_unused || gives_nothing { SWALLOWED } else { Outcome::Answers })
    }

    /// Whether a function calls the callback that it is given, and always drops its failure.
    pub fn swallows_callback(&self, function: AstKind<'a>) -> bool {
        let Some(parameters) = self.inside(function).find_map(AstKind::as_formal_parameters) else {
            return false;
        };
        let symbols = parameters.items.iter().flat_map(|it| it.pattern.get_symbol_ids());
        let call_of = |read: AstKind<'a>| {
            self.parent(read).as_call_expression().filter(|call| call.callee.span() == read.span())
        };
        let mut calls =
            symbols.flat_map(|symbol| self.reads(symbol)).filter_map(call_of).peekable();
        calls.peek().is_some() && calls.all(|call| self.outcome_of_call(call) == SWALLOWED)
    }

    fn fails_by_name(&self, name: &str) -> bool {
        self.names.is_failing(name)
            || claims_to_assert(name)
            || is_wait(name)
            || FAILING.iter().any(|verb| name.starts_with(verb))
    }

    /// Whether this code throws, asserts or waits, in a way that gets out of it.
    pub fn can_fail(&self, code: AstKind<'a>) -> bool {
        let is_caught_inside = |node: AstKind<'a>| {
            let around = self.ancestors(node).take_while(|it| it.node_id() != code.node_id());
            let mut attempts = around.filter_map(AstKind::as_try_statement);
            let is_tried = attempts.any(|attempt| {
                attempt.handler.is_some() && attempt.block.span.contains_inclusive(node.span())
            });
            is_tried || matches!(self.chained_call(node), Some((_, "catch")))
        };
        let fails = |node: AstKind<'a>| match node {
            AstKind::ThrowStatement(_) => true,
            AstKind::CallExpression(call) => match self.assertion(call) {
                Some(assertion) => !self.always_passes(&assertion),
                None => call.callee_name().is_some_and(|name| self.fails_by_name(name)),
            },
            _ => false,
        };
        self.inside(code).any(|node| fails(node) && !is_caught_inside(node))
    }

    /// Whether the code that a failed try leads to can fail, as after the last turn of a retry loop.
    fn can_fail_after(&self, attempt: AstKind<'a>) -> bool {
        let end = attempt.span().end;
        self.ancestors_in_function(attempt).any(|block| {
            let mut later = statements_of(block).iter().filter(|it| it.span().start >= end);
            later.any(|statement| self.can_fail(self.node_of(statement)))
        })
    }

    /// Whether this code, from an offset on, sets or adds to something that other code then looks at.
    fn takes_note(&self, code: AstKind<'a>, from: u32) -> bool {
        let is_read_later = |name: &IdentifierReference| {
            let mut reads = self.symbol_of(name).into_iter().flat_map(|symbol| self.reads(symbol));
            reads.any(|read| {
                let is_tested_by_loop = self.ancestors_in_function(read).any(|outer| {
                    outer.is_iteration_statement() && outer.span().contains_inclusive(code.span())
                });
                let is_outside = !code.span().contains_inclusive(read.span());
                let is_later = read.span().start >= code.span().end || is_tested_by_loop;
                is_outside && is_later && self.decides_failure(read)
            })
        };
        self.inside(code).any(|node| match node {
            AstKind::IdentifierReference(name) => {
                let is_written = match self.parent(node) {
                    AstKind::AssignmentExpression(set) => set.left.span() == name.span,
                    AstKind::UpdateExpression(_) => true,
                    _ => matches!(self.chained_call(node), Some((_, "push" | "add" | "set"))),
                };
                name.span.start >= from && is_written && is_read_later(name)
            }
            _ => false,
        })
    }

    /// Whether a value is asserted, thrown or returned, or picks a branch that can fail.
    fn decides_failure(&self, read: AstKind<'a>) -> bool {
        let statement = self
            .ancestors(read)
            .find(|outer| outer.is_statement() || matches!(outer, AstKind::VariableDeclaration(_)));
        match statement {
            Some(AstKind::ReturnStatement(_) | AstKind::VariableDeclaration(_)) => true,
            Some(other) => self.can_fail(other),
            None => false,
        }
    }
}
