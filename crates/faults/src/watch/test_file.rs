//! Puts a tap on each value that a test gets: from a call, from an `await`, and on its way into an assertion.

use std::cell::RefCell;
use std::collections::HashMap;

use acm_base::prose::shorten;
use acm_source::{Source, Span};
use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_semantic::NodeId;
use oxc_span::GetSpan;
use serde::Serialize;

use super::tap;
use crate::Points;
use crate::bindings::{Bindings, last_name, links};
use crate::switch::{Form, Holders, Insertion, instrument_with};

const LABEL_CHARS: usize = 100;
/// What a runner or an assertion library gives is not the product's. A compiler may also move these calls.
const OF_THE_RUNNER: &[&str] = &[
    "after",
    "afterAll",
    "afterEach",
    "assert",
    "before",
    "beforeAll",
    "beforeEach",
    "chai",
    "describe",
    "expect",
    "expectTypeOf",
    "it",
    "jest",
    "mock",
    "require",
    "sinon",
    "suite",
    "test",
    "vi",
];
const MOCKING: &[&str] = &["jest", "mock", "sinon", "vi"];
const MAKERS: &[&str] = &["fake", "fn", "method", "spy", "spyOn", "stub"];

/// One tapped expression.
#[derive(Clone, Debug, Serialize)]
pub struct Site {
    label: String,
    /// The variables that it is given, which it may change.
    given: Vec<String>,
}

struct Tapper<'t, 'a> {
    source: &'t Source,
    bindings: &'t Bindings<'a>,
    /// The place of each holder of a value, until it is tapped.
    holders: HashMap<Span, usize>,
    /// Where an `await` or a `yield` starts, in source order.
    pauses: Vec<u32>,
    sites: Vec<Site>,
    insertions: Vec<Insertion>,
}

fn root_of<'e, 'a>(value: &'e Expression<'a>) -> Option<&'e IdentifierReference<'a>> {
    links(value).last()?.get_identifier_reference()
}

fn makes_a_mock(call: &CallExpression) -> bool {
    let owner = call.callee.as_member_expression().and_then(|it| last_name(it.object()));
    owner.is_some_and(|it| MOCKING.contains(&it))
        && call.callee_name().is_some_and(|it| MAKERS.contains(&it))
}

fn is_assertion(call: &CallExpression) -> bool {
    call.callee.is_specific_id("expect")
        || links(&call.callee).take(2).any(|link| last_name(link) == Some("assert"))
}

impl<'a> Tapper<'_, 'a> {
    fn label_of(&self, span: Span) -> String {
        shorten(&self.source.excerpt(span), LABEL_CHARS)
    }

    /// `form` stands between the number of the site and the value.
    fn add(&mut self, span: Span, name: &str, form: &str, site: Site) {
        let Some(holder) = self.holders.remove(&span) else { return };
        let given = format!(",()=>[{}])", site.given.join(","));
        let closing = if site.given.is_empty() { ")" } else { &given };
        let opening = format!("{name}({},{form}", self.sites.len());
        self.insertions.extend(tap(holder, span, &opening, closing));
        self.sites.push(site);
    }

    fn add_plain(&mut self, span: Span, name: &str, label: String) {
        self.add(span, name, "", Site { label, given: Vec::new() });
    }

    /// A callback keeps its text, since that may go into a call that is pasted.
    fn may_be_the_products(&self, value: &Expression) -> bool {
        let Some(root) = root_of(value) else { return false };
        let is_parameter =
            |it| matches!(self.bindings.declaration(it), AstKind::FormalParameter(_));
        !OF_THE_RUNNER.contains(&root.name.as_str())
            && self.bindings.symbol(root).map_or(root.name == "fetch", |it| !is_parameter(it))
    }

    fn call(&mut self, span: Span, callee: &Expression, arguments: &[Argument]) {
        if !self.may_be_the_products(callee) {
            return;
        }
        let (label, next) =
            (self.label_of(span), self.pauses.partition_point(|&at| at < span.start));
        if self.pauses.get(next).is_some_and(|&at| at < span.end) {
            return self.add_plain(span, "got", label);
        }
        let values = arguments.iter().filter_map(Argument::as_expression);
        let variables = values.filter(|it| !self.bindings.is_global(it));
        let given = variables.filter_map(Expression::get_identifier_reference);
        let given = given.map(|it| it.name.to_string()).collect();
        self.add(span, "call", "()=>", Site { label, given });
    }

    fn name_of_mock(&self, id: NodeId, call: &CallExpression) -> String {
        if let [owner, Argument::StringLiteral(method), ..] = &call.arguments[..] {
            return format!("{}.{}", self.label_of(owner.span()), method.value);
        }
        let mut around = self.bindings.outwards(id).take_while(|it| !it.is_function_like());
        let name = around.find_map(|node| match node {
            AstKind::VariableDeclarator(it) => Some(it.id.span()),
            AstKind::ObjectProperty(it) => Some(it.key.span()),
            AstKind::AssignmentExpression(it) => Some(it.left.span()),
            _ => None,
        });
        self.label_of(name.unwrap_or(call.span))
    }

    fn read(&mut self, id: NodeId, node: AstKind<'a>) {
        match node {
            AstKind::CallExpression(call) if makes_a_mock(call) => {
                self.add_plain(call.span, "mock", self.name_of_mock(id, call));
            }
            AstKind::CallExpression(call) if is_assertion(call) => {
                let subject = call.arguments.first().and_then(Argument::as_expression);
                let Some(span) = subject.filter(|it| !it.is_function()).map(GetSpan::span) else {
                    return;
                };
                // The value may be a call too, whose own tap then stands inside this one.
                let holder = self.holders.get(&span).copied();
                self.add_plain(span, "asserted", self.label_of(span));
                self.holders.extend(holder.map(|it| (span, it)));
            }
            AstKind::CallExpression(call) => self.call(call.span, &call.callee, &call.arguments),
            AstKind::NewExpression(made) => self.call(made.span, &made.callee, &made.arguments),
            AstKind::AwaitExpression(wait) if self.may_be_the_products(&wait.argument) => {
                self.add_plain(wait.span, "got", self.label_of(wait.span));
            }
            _ => {}
        }
    }
}

/// The text with its taps, and what each of those stands for.
pub fn watched_test(source: &Source) -> Option<(String, Vec<Site>)> {
    let sites = RefCell::default();
    let more = |program: &Program| {
        let (bindings, holders) = (Bindings::of(program), Holders::of(program, &source.path, None));
        let values = holders.all.iter().zip(0..).filter(|(it, _)| it.form == Form::Value);
        let nodes = bindings.semantic.nodes();
        let is_pause = |node: &AstKind| {
            matches!(node, AstKind::AwaitExpression(_) | AstKind::YieldExpression(_))
        };
        let pauses = nodes.iter().map(|it| it.kind()).filter(is_pause);
        let mut tapper = Tapper {
            source,
            bindings: &bindings,
            holders: values.map(|(it, place)| (it.span, place)).collect(),
            pauses: pauses.map(|it| it.span().start).collect(),
            sites: Vec::new(),
            insertions: Vec::new(),
        };
        nodes.iter().for_each(|node| tapper.read(node.id(), node.kind()));
        sites.replace(tapper.sites);
        // Of the closings at one offset, the inner one must stand first.
        let (mut closings, openings): (Vec<_>, Vec<_>) =
            tapper.insertions.into_iter().partition(|it| it.2.starts_with(')'));
        closings.reverse();
        [openings, closings].concat()
    };
    let done = instrument_with(source, &Points { regions: &|_| None, switches: &[] }, &more)?;
    Some((done.text, sites.take()))
}
