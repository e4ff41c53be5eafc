//! The pieces of a script that can be written twice, once as they are and once with a fault.

use std::collections::HashSet;

use acm_source::{Component, Span};
use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use crate::macros;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    Value,
    /// An element inside another.
    Child,
    Statement,
    /// All that stands between two braces.
    Body,
}

impl Form {
    pub fn is_value(self) -> bool {
        matches!(self, Self::Value | Self::Child)
    }
}

pub(crate) struct Holder {
    pub span: Span,
    pub form: Form,
    pub opens_statement: bool,
    parent: Option<usize>,
}

#[derive(Default)]
pub(crate) struct Holders {
    /// A holder comes before those inside it, and otherwise they are in source order.
    pub all: Vec<Holder>,
    /// A bundler reads these arguments. It would also read a faulty copy that is switched off, and may refuse it.
    compiled: Vec<Span>,
}

impl Holders {
    pub fn of(program: &Program, path: &str, component: Option<&Component>) -> Self {
        let mut search =
            Search { component, has_macros: macros::are_in(path), ..Search::default() };
        search.visit_program(program);
        Self { all: search.found, compiled: search.compiled }
    }

    /// The holders around `span`, the innermost first.
    pub fn around(&self, span: Span) -> impl Iterator<Item = (usize, &Holder)> {
        let nearest = self.all.iter().rposition(|holder| holder.span.contains_inclusive(span));
        let nearest =
            nearest.filter(|_| !self.compiled.iter().any(|it| it.contains_inclusive(span)));
        std::iter::successors(nearest, |&index| self.all[index].parent)
            .map(|index| (index, &self.all[index]))
    }

    pub fn has(&self, span: Span, form: Form) -> bool {
        self.around(span).any(|(_, holder)| holder.span == span && holder.form == form)
    }
}

#[derive(Default)]
struct Search<'c> {
    component: Option<&'c Component>,
    has_macros: bool,
    found: Vec<Holder>,
    current: Option<usize>,
    /// Code that would mean something else in brackets or in a block.
    pinned: HashSet<Span>,
    compiled: Vec<Span>,
    statement_start: Option<u32>,
}

impl Search<'_> {
    fn hold(&mut self, span: Span, form: Form, walk: impl FnOnce(&mut Self)) {
        if self.pinned.contains(&span) || self.component.is_some_and(|it| !it.can_replace(span)) {
            return walk(self);
        }
        let parent = self.current;
        let opens_statement = form == Form::Value && self.statement_start == Some(span.start);
        self.current = Some(self.found.len());
        self.found.push(Holder { span, form, opens_statement, parent });
        walk(self);
        self.current = parent;
    }

    /// A method that is called through brackets with a choice in them would lose its `this`.
    fn pin_method(&mut self, callee: &Expression) {
        if !callee.get_inner_expression().is_identifier_reference() || callee.is_specific_id("eval")
        {
            self.pin_with_types(callee);
        }
    }

    /// Pins the value, and each layer of `as` or `!` around it.
    fn pin_with_types(&mut self, value: &Expression) {
        self.pinned.insert(value.span());
        match value {
            Expression::TSAsExpression(it) => self.pin_with_types(&it.expression),
            Expression::TSSatisfiesExpression(it) => self.pin_with_types(&it.expression),
            Expression::TSNonNullExpression(it) => self.pin_with_types(&it.expression),
            Expression::TSTypeAssertion(it) => self.pin_with_types(&it.expression),
            _ => {}
        }
    }

    /// Pins all the links of `a?.b.c()`, of which none may be cut off from the `?.` before it.
    fn pin_chain(&mut self, mut link: &Expression) {
        loop {
            let next = match link {
                Expression::CallExpression(call) => &call.callee,
                Expression::TSNonNullExpression(it) => &it.expression,
                other => match other.as_member_expression() {
                    Some(member) => member.object(),
                    None => return,
                },
            };
            self.pinned.insert(link.span());
            link = next;
        }
    }
}

/// Whether it is like `import.meta.glob(…)` or `require.context(…)`.
fn is_read_by_a_bundler(call: &CallExpression) -> bool {
    call.callee.as_member_expression().is_some_and(|member| {
        matches!(member.object(), Expression::ImportMeta(_))
            || member.is_specific_member_access("require", "context")
    })
}

fn inside(braces: Span) -> Span {
    Span::new(braces.start + 1, braces.end - 1)
}

impl<'a> Visit<'a> for Search<'_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::CallExpression(call) => {
                self.pin_method(&call.callee);
                if is_read_by_a_bundler(call) {
                    self.compiled.extend(call.arguments.iter().map(GetSpan::span));
                }
                if self.has_macros {
                    self.pinned.extend(macros::pinned_parts(call));
                }
            }
            AstKind::TaggedTemplateExpression(tagged) => self.pin_method(&tagged.tag),
            AstKind::ChainExpression(chain) => match &chain.expression {
                ChainElement::CallExpression(call) => self.pin_chain(&call.callee),
                ChainElement::TSNonNullExpression(it) => self.pin_chain(&it.expression),
                other => other
                    .as_member_expression()
                    .into_iter()
                    .for_each(|it| self.pin_chain(it.object())),
            },
            AstKind::Decorator(decorator) => {
                self.pin_chain(&decorator.expression);
                self.pinned.insert(decorator.expression.span());
            }
            AstKind::UnaryExpression(it)
                if it.operator.is_delete()
                    || it.operator.is_typeof() && !it.argument.is_call_expression() =>
            {
                self.pin_with_types(&it.argument);
            }
            AstKind::ObjectProperty(it) if it.shorthand => self.pin_with_types(&it.value),
            AstKind::LabeledStatement(it) => drop(self.pinned.insert(it.body.span())),
            // Node finds the names that CommonJS exports in the text of this statement.
            AstKind::AssignmentExpression(it)
                if matches!(it.right, Expression::ObjectExpression(_)) =>
            {
                let target = it.left.as_member_expression();
                if target.is_some_and(|it| it.is_specific_member_access("module", "exports")) {
                    self.pinned.insert(it.right.span());
                }
            }
            // Compilers look for `super(…)` among the constructor's own statements.
            AstKind::MethodDefinition(it) if it.kind.is_constructor() => {
                if let Some(body) = &it.value.body {
                    self.pinned.insert(inside(body.span));
                    for statement in &body.statements {
                        if let Statement::ExpressionStatement(it) = statement
                            && it.expression.is_super_call_expression()
                        {
                            self.pinned.extend([it.span, it.expression.span()]);
                        }
                    }
                }
            }
            _ => {}
        }
    }

    fn visit_statement(&mut self, statement: &Statement<'a>) {
        if self.has_macros {
            self.pinned.extend(macros::pinned_in(statement));
        }
        if matches!(statement, Statement::ExpressionStatement(_)) {
            self.statement_start = Some(statement.span().start);
        }
        if statement.is_declaration() || statement.is_module_declaration() {
            return walk::walk_statement(self, statement);
        }
        self.hold(statement.span(), Form::Statement, |it| walk::walk_statement(it, statement));
    }

    fn visit_expression(&mut self, value: &Expression<'a>) {
        if self.has_macros && macros::is_call(value) {
            self.pin_with_types(value);
        }
        // A function or a class takes its name from where it stands.
        if value.is_anonymous_function_definition() || value.is_super() {
            return walk::walk_expression(self, value);
        }
        self.hold(value.span(), Form::Value, |it| walk::walk_expression(it, value));
    }

    fn visit_property_key(&mut self, key: &PropertyKey<'a>) {
        if !key.as_expression().is_some_and(Expression::is_literal) {
            walk::walk_property_key(self, key);
        }
    }

    fn visit_function_body(&mut self, body: &FunctionBody<'a>) {
        if self.component.is_some_and(|it| it.is_markup(body.span)) {
            return walk::walk_function_body(self, body);
        }
        let start = body.directives.last().map_or(body.span.start + 1, |last| last.span.end);
        self.hold(Span::new(start, body.span.end - 1), Form::Body, |it| {
            walk::walk_function_body(it, body)
        });
    }

    fn visit_block_statement(&mut self, block: &BlockStatement<'a>) {
        if self.component.is_some_and(|it| it.is_markup(block.span)) {
            return walk::walk_block_statement(self, block);
        }
        self.hold(inside(block.span), Form::Body, |it| walk::walk_block_statement(it, block));
    }

    fn visit_jsx_child(&mut self, child: &JSXChild<'a>) {
        match child {
            JSXChild::Element(_) | JSXChild::Fragment(_) => {
                self.hold(child.span(), Form::Child, |it| walk::walk_jsx_child(it, child));
            }
            _ => walk::walk_jsx_child(self, child),
        }
    }

    // A compiler works these out, and would not know a point.
    fn visit_ts_enum_declaration(&mut self, _: &TSEnumDeclaration<'a>) {}
    fn visit_ts_type(&mut self, _: &TSType<'a>) {}
}
