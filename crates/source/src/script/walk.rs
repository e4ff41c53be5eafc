use super::{Expr, ExprKind, Stmt};
use crate::Span;

/// Something that must hold for code to run.
#[derive(Clone, Copy, Debug)]
pub enum Condition {
    True(Span),
    False(Span),
    /// A loop, a `case` or a `catch`.
    Unstated,
}

/// Calls `visit` on every expression in `body`, nested functions included, with the conditions around it.
pub fn visit_expressions<'a>(body: &'a [Stmt], visit: &mut dyn FnMut(&'a Expr, &[Condition])) {
    Walker { conditions: Vec::new(), visit }.block(body);
}

struct Walker<'a, 'v> {
    conditions: Vec<Condition>,
    visit: &'v mut dyn FnMut(&'a Expr, &[Condition]),
}

impl<'a> Walker<'a, '_> {
    fn under(&mut self, condition: Condition, walk: impl FnOnce(&mut Self)) {
        self.conditions.push(condition);
        walk(self);
        self.conditions.pop();
    }

    fn block(&mut self, body: &'a [Stmt]) {
        for statement in body {
            match statement {
                Stmt::Expr(value) | Stmt::Throw(value) | Stmt::Return(Some(value)) => {
                    self.expression(value)
                }
                Stmt::Declare(_, Some(value)) => self.expression(value),
                Stmt::Function(function) => self.block(&function.body),
                Stmt::Block(inner) | Stmt::Try(inner) => self.block(inner),
                Stmt::If(test, then, otherwise) => {
                    self.expression(test);
                    self.under(Condition::True(test.span), |this| this.block(then));
                    self.under(Condition::False(test.span), |this| this.block(otherwise));
                }
                Stmt::Each { over, body, .. } => {
                    self.expression(over);
                    self.under(Condition::Unstated, |this| this.block(body));
                }
                Stmt::Loop { body, .. } | Stmt::Maybe(body) => {
                    self.under(Condition::Unstated, |this| this.block(body))
                }
                Stmt::Declare(_, None) | Stmt::Return(None) | Stmt::Break | Stmt::Continue => {}
            }
        }
    }

    fn all(&mut self, expressions: impl IntoIterator<Item = &'a Expr>) {
        expressions.into_iter().for_each(|expression| self.expression(expression));
    }

    fn expression(&mut self, expression: &'a Expr) {
        (self.visit)(expression, &self.conditions);
        match &expression.kind {
            ExprKind::Template(_, inner) | ExprKind::Array(inner) | ExprKind::Other(_, inner) => {
                self.all(inner)
            }
            ExprKind::Object(entries) => self.all(entries.iter().map(|(_, value)| value)),
            ExprKind::Spread(inner) | ExprKind::Unary(_, inner) => self.expression(inner),
            ExprKind::Binary(operator @ ("&&" | "||"), left, right) => {
                self.expression(left);
                let condition = if *operator == "&&" {
                    Condition::True(left.span)
                } else {
                    Condition::False(left.span)
                };
                self.under(condition, |this| this.expression(right));
            }
            ExprKind::Member(a, b)
            | ExprKind::Tagged(a, b)
            | ExprKind::Binary(_, a, b)
            | ExprKind::Assign(_, a, b) => self.all([&**a, b]),
            ExprKind::Call(callee, arguments) => {
                self.all(std::iter::once(&**callee).chain(arguments))
            }
            ExprKind::Function(function) => self.block(&function.body),
            ExprKind::Conditional(test, then, otherwise) => {
                self.expression(test);
                self.under(Condition::True(test.span), |this| this.expression(then));
                self.under(Condition::False(test.span), |this| this.expression(otherwise));
            }
            _ => {}
        }
    }
}
