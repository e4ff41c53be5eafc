//! Checks whose outcome is known before they are made.
//!
//! Only a variable that is never written again counts, since any call between two checks may change a member.

use std::collections::HashMap;

use acm_source::{Source, Span, with_tree};
use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_semantic::{NodeId, SymbolId};
use oxc_span::GetSpan;

use crate::bindings::Bindings;
use crate::circumstances::{MOST_LOOKED_AT, always_exits};
use crate::{Fault, Kind};

#[derive(Default)]
struct Settled {
    /// The conditions and operands that always hold, or never do.
    truths: HashMap<Span, bool>,
    /// The fallbacks that are never taken.
    unused: Vec<Span>,
}

/// A test as its words and its variables, so that two variables of one name differ. `!==` is written as `===`.
type Claim = (String, Vec<SymbolId>);

struct Reasoner<'r, 'a> {
    bindings: &'r Bindings<'a>,
    known: HashMap<Claim, bool>,
}

impl<'a> Reasoner<'_, 'a> {
    fn constant(&self, value: &Expression) -> Option<SymbolId> {
        let symbol = self.bindings.symbol(value.get_identifier_reference()?)?;
        let may_change = self.bindings.semantic.scoping().symbol_is_mutated(symbol)
            || self.bindings.import(symbol).is_some();
        (!may_change).then_some(symbol)
    }

    /// Gives `None` for a test that may come out otherwise the next time. The flag is false for the claim's opposite.
    fn claim(&self, test: &Expression) -> Option<(Claim, bool)> {
        let side = |value: &Expression| self.claim(value).filter(|it| it.1).map(|it| it.0);
        match test.get_inner_expression() {
            Expression::UnaryExpression(it) if it.operator.is_not() => {
                let ((words, symbols), holds) = self.claim(&it.argument)?;
                Some(((words, symbols), !holds))
            }
            Expression::UnaryExpression(it) if it.operator.is_typeof() => {
                Some((("typeof".to_owned(), vec![self.constant(&it.argument)?]), true))
            }
            Expression::BinaryExpression(it)
                if it.operator.is_equality() || it.operator.is_compare() =>
            {
                let ((left, own), (right, more)) = (side(&it.left)?, side(&it.right)?);
                let operator = it.operator.as_str();
                let words = format!("({left} {} {right})", operator.replacen('!', "=", 1));
                Some(((words, [own, more].concat()), !operator.starts_with('!')))
            }
            Expression::RegExpLiteral(_) => None,
            other if other.is_literal() || other.is_undefined() => {
                Some(((other.span().source_text(self.bindings.text).to_owned(), Vec::new()), true))
            }
            other => Some((("?".to_owned(), vec![self.constant(other)?]), true)),
        }
    }

    fn assume(&mut self, test: &Expression, holds: bool) {
        match test.get_inner_expression() {
            Expression::UnaryExpression(it) if it.operator.is_not() => {
                self.assume(&it.argument, !holds)
            }
            Expression::LogicalExpression(it) => {
                if it.operator.is_and() == holds && !it.operator.is_coalesce() {
                    self.assume(&it.left, holds);
                    self.assume(&it.right, holds);
                }
            }
            other => {
                self.known.extend(self.claim(other).map(|(claim, is_own)| (claim, is_own == holds)))
            }
        }
    }

    /// Takes in the tests that were made on the way to a node.
    fn arrive_at(&mut self, id: NodeId, own: Span) {
        self.known.clear();
        let is_in = |part: Span| part.contains_inclusive(own);
        // A declared function may be called before the lines above it have run.
        let is_hoisted =
            |node: &AstKind| matches!(node, AstKind::Function(it) if it.is_declaration());
        for node in self.bindings.outwards(id).take(MOST_LOOKED_AT).take_while(|it| !is_hoisted(it))
        {
            match node {
                AstKind::IfStatement(it) if !is_in(it.test.span()) => {
                    self.assume(&it.test, is_in(it.consequent.span()));
                }
                AstKind::ConditionalExpression(it) if !is_in(it.test.span()) => {
                    self.assume(&it.test, is_in(it.consequent.span()));
                }
                AstKind::LogicalExpression(it)
                    if is_in(it.right.span()) && !it.operator.is_coalesce() =>
                {
                    self.assume(&it.left, it.operator.is_and());
                }
                AstKind::BlockStatement(it) => self.pass_exits(&it.body, own),
                AstKind::FunctionBody(it) => self.pass_exits(&it.statements, own),
                _ => {}
            }
        }
    }

    fn pass_exits(&mut self, statements: &[Statement], own: Span) {
        let before = statements.partition_point(|it| it.span().end <= own.start);
        for statement in statements[..before].iter().rev().take(MOST_LOOKED_AT) {
            if let Statement::IfStatement(guard) = statement
                && always_exits(&guard.consequent)
            {
                self.assume(&guard.test, false);
            }
        }
    }

    /// What `typeof` gives for a parameter whose type leaves no doubt.
    fn type_of(&self, value: &Expression) -> Option<&'static str> {
        let AstKind::FormalParameter(parameter) = self.bindings.declaration(self.constant(value)?)
        else {
            return None;
        };
        let is_plain = !parameter.optional && parameter.pattern.is_binding_identifier();
        match &parameter.type_annotation.as_ref().filter(|_| is_plain)?.type_annotation {
            TSType::TSStringKeyword(_) => Some("string"),
            TSType::TSNumberKeyword(_) => Some("number"),
            TSType::TSBooleanKeyword(_) => Some("boolean"),
            TSType::TSArrayType(_) => Some("object"),
            _ => None,
        }
    }

    fn is_present(&self, value: &Expression) -> bool {
        self.type_of(value).is_some()
            || self.constant(value).is_some() && self.truth(value) == Some(true)
    }

    fn truth(&self, test: &Expression) -> Option<bool> {
        let earlier =
            self.claim(test).and_then(|(claim, is_own)| Some(*self.known.get(&claim)? == is_own));
        earlier.or_else(|| match test.get_inner_expression() {
            Expression::UnaryExpression(it) if it.operator.is_not() => {
                self.truth(&it.argument).map(|it| !it)
            }
            Expression::BinaryExpression(it) if it.operator.is_equality() => {
                let is_equal = match (&it.left, &it.right) {
                    (value, none) if none.is_null_or_undefined() => {
                        self.is_present(value).then_some(false)?
                    }
                    (Expression::UnaryExpression(of), Expression::StringLiteral(name))
                        if of.operator.is_typeof() =>
                    {
                        self.type_of(&of.argument)? == name.value
                    }
                    _ => return None,
                };
                Some(is_equal != it.operator.as_str().starts_with('!'))
            }
            other => (self.type_of(other) == Some("object")).then_some(true),
        })
    }
}

impl Settled {
    fn of(source: &Source) -> Self {
        let mut settled = Self::default();
        let read = with_tree(&source.path, &source.text, |program, _| {
            let bindings = Bindings::of(program);
            let mut reasoner = Reasoner { bindings: &bindings, known: HashMap::new() };
            for node in bindings.semantic.nodes().iter() {
                let tests = match node.kind() {
                    AstKind::IfStatement(it) => vec![&it.test],
                    AstKind::ConditionalExpression(it) => vec![&it.test],
                    AstKind::LogicalExpression(it) => vec![&it.left, &it.right],
                    _ => continue,
                };
                reasoner.arrive_at(node.id(), node.kind().span());
                let truths = tests.iter().filter_map(|it| Some((it.span(), reasoner.truth(it)?)));
                settled.truths.extend(truths);
                if let AstKind::LogicalExpression(it) = node.kind()
                    && (it.operator.is_coalesce() && reasoner.is_present(&it.left)
                        || it.operator.is_or() && reasoner.truth(&it.left) == Some(true))
                {
                    settled.unused.push(it.right.span());
                }
            }
        });
        read.map_or_else(|_| Self::default(), |()| settled)
    }
}

pub(super) fn holds(fault: &Fault) -> bool {
    // A guard that throws is there for the callers whom no compiler has checked.
    let is_forced = fault.forces_a_condition() && fault.kind != Kind::Throw;
    if !is_forced && fault.kind != Kind::Fallback {
        return false;
    }
    let (settled, edit) = (fault.source.view(|| Settled::of(fault.source)), &fault.edit);
    is_forced && settled.truths.get(&edit.span) == Some(&(edit.text == "true"))
        || settled.unused.iter().any(|it| it.contains_inclusive(edit.span))
}
