//! Where a test file asserts something.

use std::collections::HashSet;

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};

use crate::Span;
use crate::calls::links;

/// Whatever is taken from one of these asserts when it is called.
const LIBRARIES: [&str; 5] = ["assert", "assert/strict", "power-assert", "uvu/assert", "should"];
const WORDS: [&str; 3] = ["expect", "assert", "should"];
/// These follow `expect.` and check nothing themselves.
const PREPARATIONS: [&str; 5] =
    ["extend", "assertions", "hasAssertions", "addSnapshotSerializer", "addEqualityTesters"];
/// Testing Library's queries that throw where they find nothing.
const QUERIES: [&str; 4] = ["getBy", "getAllBy", "findBy", "findAllBy"];
const QUERIED: [&str; 8] =
    ["Role", "Text", "LabelText", "PlaceholderText", "AltText", "DisplayValue", "Title", "TestId"];

pub(crate) fn find(program: &Program, is_product: &dyn Fn(&str) -> bool) -> Vec<Span> {
    let asserters = WORDS.map(str::to_owned).into();
    let mut finder =
        Finder { is_product, asserters, of_product: HashSet::new(), found: Vec::new() };
    finder.visit_program(program);
    finder.found
}

struct Finder<'f> {
    /// Whether an import leads to the code under test.
    is_product: &'f dyn Fn(&str) -> bool,
    /// Names that stand for an assertion, or for an object of them.
    asserters: HashSet<String>,
    /// Names that stand for the code under test. A parser's own `expect` is no assertion.
    of_product: HashSet<String>,
    found: Vec<Span>,
}

fn is_library(module: &str) -> bool {
    LIBRARIES.contains(&module.trim_start_matches("node:"))
}

fn is_query(name: &str) -> bool {
    QUERIES.iter().filter_map(|start| name.strip_prefix(start)).any(|rest| QUERIED.contains(&rest))
}

/// Whether the call is like `assert.ok(true)` or `expect(1).toBe(1)`, which say nothing of any code.
fn is_about_a_constant(call: &CallExpression) -> bool {
    let mut first = call;
    let mut link = &call.callee;
    loop {
        link = match (link, link.as_member_expression()) {
            (Expression::CallExpression(inner), _) => {
                first = inner;
                &inner.callee
            }
            (_, Some(member)) => member.object(),
            _ => break,
        };
    }
    let is_literal =
        |argument: &Argument| argument.as_expression().is_some_and(Expression::is_literal);
    let is_asserter =
        link.get_identifier_reference().is_some_and(|it| WORDS.contains(&it.name.as_str()));
    is_asserter && [first, call].iter().all(|each| each.arguments.iter().all(is_literal))
}

impl Finder<'_> {
    /// Whether a chain such as `new Parser(text).expect` starts at the code under test.
    fn comes_from_product(&self, value: &Expression) -> bool {
        match value.get_inner_expression() {
            Expression::Identifier(it) => self.of_product.contains(it.name.as_str()),
            Expression::AwaitExpression(it) => self.comes_from_product(&it.argument),
            Expression::NewExpression(made) => self.comes_from_product(&made.callee),
            Expression::CallExpression(call) => match call.common_js_require() {
                Some(module) => (self.is_product)(&module.value),
                None => self.comes_from_product(&call.callee),
            },
            other => {
                other.as_member_expression().is_some_and(|it| self.comes_from_product(it.object()))
            }
        }
    }

    /// Whether the value stands for an assertion, as in `const same = require('assert').deepEqual`.
    fn is_alias(&self, value: &Expression) -> bool {
        match value.get_inner_expression() {
            Expression::Identifier(it) => self.asserters.contains(it.name.as_str()),
            Expression::CallExpression(call) => {
                call.common_js_require().is_some_and(|it| is_library(&it.value))
            }
            other => {
                other.as_member_expression().is_some_and(|member| self.is_alias(member.object()))
            }
        }
    }
}

impl<'a> Visit<'a> for Finder<'_> {
    fn visit_import_declaration(&mut self, import: &ImportDeclaration<'a>) {
        let names = import.specifiers.iter().flatten().map(|it| it.local().name.to_string());
        if is_library(&import.source.value) {
            self.asserters.extend(names);
        } else if (self.is_product)(&import.source.value) {
            self.of_product.extend(names);
        }
    }

    fn visit_variable_declarator(&mut self, declarator: &VariableDeclarator<'a>) {
        let names =
            declarator.id.get_binding_identifiers().into_iter().map(|it| it.name.to_string());
        match &declarator.init {
            Some(value) if self.comes_from_product(value) => self.of_product.extend(names),
            Some(value) if self.is_alias(value) => self.asserters.extend(names),
            _ => {}
        }
        walk::walk_variable_declarator(self, declarator);
    }

    fn visit_expression_statement(&mut self, statement: &ExpressionStatement<'a>) {
        match &statement.expression {
            // Without a matcher, `expect` checks nothing.
            Expression::CallExpression(call) if call.callee.is_specific_id("expect") => {
                return self.visit_arguments(&call.arguments);
            }
            // A getter can assert too, as in `list.should.be.empty`.
            value if value.is_member_expression() && links(value).any(|name| name == "should") => {
                self.found.push(statement.span);
            }
            _ => {}
        }
        walk::walk_expression_statement(self, statement);
    }

    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        let names: Vec<&str> = links(&call.callee).collect();
        let asserts = match names[..] {
            [] => false,
            [last, "expect"] if PREPARATIONS.contains(&last) => false,
            ["should"] | ["should", "chai" | "require"] => false,
            // Chai adds `should` to every object, the product's too.
            [_, ref owners @ ..] if owners.len() > 1 && owners.contains(&"should") => true,
            _ if self.comes_from_product(&call.callee) => false,
            [last, ..] if is_query(last) => true,
            _ => {
                let names_an_asserter = names.iter().any(|name| WORDS.contains(name))
                    || names.last().is_some_and(|first| self.asserters.contains(*first));
                names_an_asserter && !is_about_a_constant(call)
            }
        };
        if asserts {
            self.found.push(call.span);
        }
        walk::walk_call_expression(self, call);
    }
}
