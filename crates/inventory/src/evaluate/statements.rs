use std::sync::Arc;

use acm_source::script::{Expr, Pattern, Stmt};

use super::{Doubt, MOST_PASSES, Machine, Object, Slot, Value, negated};

#[derive(Debug)]
pub(crate) enum Flow {
    Next,
    Return(Value),
    Throw,
    Break,
    Continue,
    /// The code may have left the function or the loop, so what follows is in doubt.
    MayHaveLeft,
}

impl Machine<'_> {
    pub(super) fn block(&mut self, body: &[Stmt], scope: usize) -> Flow {
        for statement in body {
            if let Stmt::Function(function) = statement {
                self.define(
                    function.name.as_deref().unwrap_or_default(),
                    Value::Closure(Arc::clone(function), scope),
                    scope,
                );
            }
        }
        let doubts = self.doubts.len();
        let mut outcome = Flow::Next;
        for statement in body {
            match self.statement(statement, scope) {
                Flow::Next => {}
                Flow::MayHaveLeft => {
                    self.doubts.push(Doubt::Condition(None));
                    outcome = Flow::MayHaveLeft;
                }
                left => {
                    outcome = if matches!(outcome, Flow::Next) { left } else { outcome };
                    break;
                }
            }
        }
        self.doubts.truncate(doubts);
        outcome
    }

    fn inner_block(&mut self, body: &[Stmt], scope: usize) -> Flow {
        let inner = self.scope_in(scope);
        self.block(body, inner)
    }

    /// Follows a block that may not run, and says whether it may leave early. A `throw` there is taken for
    /// a guard against misuse, and casts no doubt on what follows.
    fn maybe(&mut self, doubt: Doubt, body: &[Stmt], scope: usize) -> bool {
        !matches!(
            self.doubting(doubt, |this| this.inner_block(body, scope)),
            Flow::Next | Flow::Throw
        )
    }

    fn statement(&mut self, statement: &Stmt, scope: usize) -> Flow {
        self.steps += 1;
        if self.is_exhausted() {
            return Flow::Return(Value::Unknown);
        }
        let left_if = |may_have_left| if may_have_left { Flow::MayHaveLeft } else { Flow::Next };
        match statement {
            Stmt::Expr(effect) => drop(self.evaluate(effect, scope)),
            Stmt::Declare(pattern, initial) => self.declare(pattern, initial.as_ref(), scope),
            Stmt::Function(_) => {}
            Stmt::Try(body) => match self.inner_block(body, scope) {
                Flow::Throw => {}
                flow => return flow,
            },
            Stmt::Block(body) => return self.inner_block(body, scope),
            Stmt::If(test, then, otherwise) => {
                let Some(truth) = self.evaluate(test, scope).truth() else {
                    let condition = self.excerpt(test.span, scope);
                    let sides = [(condition.clone(), then), (negated(&condition), otherwise)];
                    return left_if(
                        sides
                            .map(|(when, body)| {
                                self.maybe(Doubt::Condition(Some(when)), body, scope)
                            })
                            .contains(&true),
                    );
                };
                return self.inner_block(if truth { then } else { otherwise }, scope);
            }
            Stmt::Each { item, over, is_keys, body } => {
                let over = self.evaluate(over, scope);
                let items = if *is_keys {
                    over.entries()
                        .map(|all| all.into_iter().map(|(key, _)| Value::Text(key)).collect())
                } else {
                    over.items()
                };
                return self.passes(items, |this, value, _| {
                    let inner = this.scope_in(scope);
                    this.bind(item, value, inner);
                    this.block(body, inner)
                });
            }
            Stmt::Loop { test, update, body } => {
                return self.repeat(test.as_ref(), update.as_ref(), body, scope);
            }
            Stmt::Maybe(body) => {
                let is_case_end = matches!(body.last(), Some(Stmt::Break));
                return left_if(self.maybe(Doubt::Condition(None), body, scope) && !is_case_end);
            }
            Stmt::Return(result) => {
                return Flow::Return(
                    result.as_ref().map_or(Value::Undefined, |result| self.evaluate(result, scope)),
                );
            }
            Stmt::Throw(_) => return Flow::Throw,
            Stmt::Break => return Flow::Break,
            Stmt::Continue => return Flow::Continue,
        }
        Flow::Next
    }

    /// Makes one pass for each item and its index, or a single doubtful pass if the items are unknown or
    /// too many.
    pub(super) fn passes(
        &mut self,
        items: Option<Vec<Value>>,
        mut pass: impl FnMut(&mut Self, Value, Value) -> Flow,
    ) -> Flow {
        self.tree.loops += 1;
        let doubts = self.doubts.len();
        let items: Vec<(Value, Value)> = match items.filter(|items| items.len() <= MOST_PASSES) {
            Some(items) => {
                items.into_iter().zip((0..).map(|index: u32| Value::Number(index.into()))).collect()
            }
            None => {
                self.doubts.push(Doubt::Loop);
                vec![(Value::Unknown, Value::Unknown)]
            }
        };
        let is_certain = self.doubts.len() == doubts;
        let mut outcome = Flow::Next;
        for (item, index) in items {
            match pass(self, item, index) {
                Flow::Next | Flow::Continue => {}
                Flow::Break => break,
                Flow::Return(value) if is_certain && self.doubts.len() == doubts => {
                    outcome = Flow::Return(value);
                    break;
                }
                _ => {
                    self.doubts.push(Doubt::Condition(None));
                    outcome = Flow::MayHaveLeft;
                }
            }
        }
        self.doubts.truncate(doubts);
        self.tree.loops -= 1;
        outcome
    }

    /// A `for` or `while` goes on while its test is known to hold, and ends with a doubtful pass if it is not.
    fn repeat(
        &mut self,
        test: Option<&Expr>,
        update: Option<&Expr>,
        body: &[Stmt],
        scope: usize,
    ) -> Flow {
        let mut is_unfinished = true;
        let flow = self.passes(Some(vec![Value::Unknown; MOST_PASSES]), |this, _, _| {
            let holds = test.map_or(Some(true), |test| this.evaluate(test, scope).truth());
            if holds != Some(true) {
                is_unfinished = holds.is_none();
                return Flow::Break;
            }
            let flow = this.inner_block(body, scope);
            is_unfinished = !matches!(flow, Flow::Break | Flow::Return(_));
            update.iter().for_each(|update| drop(this.evaluate(update, scope)));
            if matches!(flow, Flow::MayHaveLeft) { Flow::Break } else { flow }
        });
        if !is_unfinished {
            return flow;
        }
        self.passes(None, |this, _, _| {
            // The update comes first, so that the counter is unknown in the body.
            update.iter().for_each(|update| drop(this.evaluate(update, scope)));
            this.inner_block(body, scope)
        })
    }

    fn declare(&mut self, pattern: &Pattern, initial: Option<&Arc<Expr>>, scope: usize) {
        let (Pattern::Name(name), Some(initial), None) = (pattern, initial, self.needs_import)
        else {
            let value = initial.map_or(Value::Undefined, |initial| self.evaluate(initial, scope));
            return self.bind(pattern, value, scope);
        };
        let effects = self.effects;
        self.needs_import = Some(false);
        let value = self.evaluate(initial, scope);
        let is_deferred = self.needs_import.take() == Some(true) && self.effects == effects;
        let slot =
            if is_deferred { Slot::Deferred(Arc::clone(initial)) } else { Slot::Value(value) };
        self.scopes[scope].names.insert(name.clone(), slot);
    }

    pub(super) fn bind(&mut self, pattern: &Pattern, value: Value, scope: usize) {
        match pattern {
            Pattern::Name(name) => self.define(name, value, scope),
            Pattern::Rest(inner) => self.bind(inner, value, scope),
            Pattern::Default(inner, fallback) => {
                let value = if matches!(value, Value::Undefined) {
                    self.evaluate(fallback, scope)
                } else {
                    value
                };
                self.bind(inner, value, scope);
            }
            Pattern::Array(patterns) => {
                let patterns: Vec<_> = patterns.iter().map(Option::as_ref).collect();
                self.bind_items(&patterns, value.items().as_deref(), scope);
            }
            Pattern::Object(entries) => {
                let mut taken = Vec::new();
                for (key, inner) in entries {
                    let part = match key.as_ref().map(|key| self.evaluate(key, scope).text()) {
                        Some(Some(key)) => {
                            taken.push(key.clone());
                            self.member(&value, &key)
                        }
                        Some(None) => Value::Unknown,
                        None => value.entries().map_or(Value::Unknown, |mut entries| {
                            entries.retain(|(key, _)| !taken.iter().any(|taken| **key == *taken));
                            Object { entries, is_open: false }.into()
                        }),
                    };
                    self.bind(inner, part, scope);
                }
            }
        }
    }

    /// Binds the names of an array pattern, or a function's parameters.
    pub(super) fn bind_items(
        &mut self,
        patterns: &[Option<&Pattern>],
        items: Option<&[Value]>,
        scope: usize,
    ) {
        for (index, pattern) in
            patterns.iter().enumerate().filter_map(|(index, pattern)| Some((index, (*pattern)?)))
        {
            let value = items.map_or(Value::Unknown, |items| match pattern {
                Pattern::Rest(_) => Value::list(items.iter().skip(index).cloned()),
                _ => items.get(index).cloned().unwrap_or(Value::Undefined),
            });
            self.bind(pattern, value, scope);
        }
    }
}
