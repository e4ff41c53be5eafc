//! Values that only quiet code reads, such as a duration that is only logged.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_semantic::{NodeId, SymbolId};
use oxc_span::GetSpan;

use super::{Quiet, Reason, is_among};
use crate::bindings::{Bindings, Imported, last_name, links};

/// In `const f = (a) => …`, the parameter lies in its list, the function and then the declarator.
const STEPS_TO_A_NAME: usize = 3;
/// Globals whose functions only compute.
const GLOBALS: &[&str] = &[
    "Array",
    "BigInt",
    "Boolean",
    "Date",
    "Error",
    "JSON",
    "Map",
    "Math",
    "Number",
    "Object",
    "RegExp",
    "Set",
    "String",
    "decodeURIComponent",
    "encodeURI",
    "encodeURIComponent",
    "isFinite",
    "isNaN",
    "parseFloat",
    "parseInt",
    "performance",
];
/// Methods of strings, numbers, arrays and dates that change nothing.
const METHODS: &[&str] = &[
    "at",
    "charAt",
    "charCodeAt",
    "concat",
    "endsWith",
    "every",
    "filter",
    "find",
    "findIndex",
    "flat",
    "flatMap",
    "getTime",
    "has",
    "includes",
    "indexOf",
    "join",
    "lastIndexOf",
    "localeCompare",
    "map",
    "match",
    "padEnd",
    "padStart",
    "reduce",
    "repeat",
    "replace",
    "replaceAll",
    "slice",
    "some",
    "split",
    "startsWith",
    "substr",
    "substring",
    "test",
    "toFixed",
    "toISOString",
    "toLowerCase",
    "toString",
    "toUpperCase",
    "trim",
];

/// The functions of these packages whose names start so only put values into words.
const FORMATTERS: &[(&str, &str)] = &[
    ("@backstage/catalog-model", "stringify"),
    ("@backstage/errors", "stringify"),
    ("@backstage/errors", "serialize"),
    ("chalk", ""),
    ("kleur", ""),
    ("path", ""),
    ("picocolors", ""),
    ("util", "format"),
    ("util", "inspect"),
];

/// Whether it is a function of the language itself that changes nothing.
pub(crate) fn is_built_in<'a>(bindings: &Bindings<'a>, callee: &Expression<'a>) -> bool {
    let callee = callee.get_inner_expression();
    let member = callee.as_member_expression();
    let method = member.and_then(MemberExpression::static_property_name).unwrap_or_default();
    let owner = member.map_or(callee, MemberExpression::object);
    let is_global = bindings.is_global(owner) && GLOBALS.iter().any(|it| owner.is_specific_id(it));
    let changes_its_argument = matches!(method, "assign" | "freeze" | "seal" | "setPrototypeOf")
        || method.starts_with("define");
    is_global && !changes_its_argument
        || METHODS.contains(&method)
            && links(callee).count() > 1
            && bindings.import_at_root(owner).is_none()
}

/// Whether working the value out may do something, beyond what is quiet.
pub(crate) fn may_act<'a>(bindings: &Bindings<'a>, quiet: &Quiet, value: &Expression<'a>) -> bool {
    let mut search = Acts { bindings, quiet, is_found: false };
    if !value.is_function() {
        search.visit_expression(value);
    }
    search.is_found
}

/// What is left of `span` without the code in `values` that acts. A call in a log's arguments is still a call.
pub(super) fn without_acts<'v, 'a: 'v>(
    bindings: &Bindings<'a>,
    span: Span,
    values: impl Iterator<Item = &'v Expression<'a>>,
) -> Vec<Span> {
    let mut search = ActingParts { bindings, found: Vec::new() };
    values.for_each(|value| search.visit_expression(value));
    let starts = [span.start].into_iter().chain(search.found.iter().map(|it| it.end));
    let ends = search.found.iter().map(|it| it.start).chain([span.end]);
    starts.zip(ends).map(|(start, end)| Span::new(start, end)).collect()
}

/// `steps` bounds how far the functions of this file are followed.
fn is_act<'a>(bindings: &Bindings<'a>, node: AstKind<'a>, steps: usize) -> bool {
    match node {
        AstKind::CallExpression(call) => !only_computes(bindings, &call.callee, steps),
        AstKind::NewExpression(made) => !is_built_in(bindings, &made.callee),
        AstKind::UnaryExpression(it) => it.operator.is_delete(),
        AstKind::AssignmentExpression(_)
        | AstKind::AwaitExpression(_)
        | AstKind::TaggedTemplateExpression(_)
        | AstKind::ThrowStatement(_)
        | AstKind::UpdateExpression(_)
        | AstKind::YieldExpression(_) => true,
        _ => false,
    }
}

fn only_computes<'a>(bindings: &Bindings<'a>, callee: &Expression<'a>, steps: usize) -> bool {
    let formats = |import: Imported| {
        let name = last_name(callee).unwrap_or_default();
        FORMATTERS.iter().any(|(package, start)| {
            is_among(import.module.trim_start_matches("node:"), &[package])
                && name.starts_with(start)
        })
    };
    let is_idle_function = || {
        let (_, body) = bindings.function(bindings.symbol(callee.get_identifier_reference()?)?)?;
        let steps = steps.checked_sub(1)?;
        let nodes = bindings.semantic.nodes().iter().map(|it| it.kind());
        let mut inside = nodes.filter(|node| body.contains_inclusive(node.span()));
        Some(!inside.any(|node| is_act(bindings, node, steps)))
    };
    is_built_in(bindings, callee)
        || callee.is_specific_id("useMemo")
        || bindings.import_at_root(callee).is_some_and(formats)
        || is_idle_function() == Some(true)
}

struct Acts<'s, 'a> {
    bindings: &'s Bindings<'a>,
    quiet: &'s Quiet,
    is_found: bool,
}

impl<'a> Visit<'a> for Acts<'_, 'a> {
    fn visit_expression(&mut self, value: &Expression<'a>) {
        if !self.is_found && !self.quiet.holds(value.span()) {
            walk::walk_expression(self, value);
        }
    }

    fn enter_node(&mut self, node: AstKind<'a>) {
        self.is_found = self.is_found || is_act(self.bindings, node, 1);
    }
}

/// Finds each act, with whatever decides whether it happens.
struct ActingParts<'s, 'a> {
    bindings: &'s Bindings<'a>,
    found: Vec<Span>,
}

impl<'a> Visit<'a> for ActingParts<'_, 'a> {
    fn visit_expression(&mut self, value: &Expression<'a>) {
        if !acts_when_called(self.bindings, &Quiet::default(), value) {
            return;
        }
        let only_holds_others = match value.get_inner_expression() {
            Expression::CallExpression(call) => {
                only_computes(self.bindings, &call.callee, 1)
                    && !call
                        .arguments
                        .iter()
                        .filter_map(Argument::as_expression)
                        .any(Expression::is_function)
            }
            Expression::NewExpression(made) => is_built_in(self.bindings, &made.callee),
            Expression::ArrayExpression(_)
            | Expression::BinaryExpression(_)
            | Expression::ObjectExpression(_)
            | Expression::TemplateLiteral(_) => true,
            other => other.is_member_expression(),
        };
        if only_holds_others {
            walk::walk_expression(self, value)
        } else {
            self.found.push(value.span())
        }
    }
}

/// Adds the declarations, assignments and arguments whose values only quiet code reads.
pub(super) fn follow(bindings: &Bindings, quiet: &mut Quiet) {
    if quiet.pieces.is_empty() {
        return;
    }
    for symbol in bindings.semantic.scoping().symbol_ids() {
        if only_feeds(bindings, quiet, symbol) {
            sources_of(bindings, quiet, symbol)
                .into_iter()
                .for_each(|span| quiet.add(span, Reason::Incidental));
        }
    }
}

pub(crate) fn only_feeds(bindings: &Bindings, quiet: &Quiet, symbol: SymbolId) -> bool {
    let semantic = &bindings.semantic;
    let is_statement =
        |id: NodeId| matches!(bindings.outwards(id).nth(1), Some(AstKind::ExpressionStatement(_)));
    // `count += 1` reads the variable only to write it.
    let mut reads = semantic
        .symbol_references(symbol)
        .filter(|it| it.is_read() && !(it.is_write() && is_statement(it.node_id())))
        .peekable();
    reads.peek().is_some() && reads.all(|it| quiet.is_incidental(semantic.reference_span(it)))
}

fn sources_of(bindings: &Bindings, quiet: &Quiet, symbol: SymbolId) -> Vec<Span> {
    let node = bindings.semantic.symbol_declaration(symbol);
    let is_export = |it: AstKind| {
        matches!(it, AstKind::ExportDeclaration(_) | AstKind::ExportDefaultDeclaration(_))
    };
    let is_idle = |value: &Expression| !may_act(bindings, quiet, value);
    let own = match node.kind() {
        AstKind::FormalParameter(it)
            if it.pattern.is_binding_identifier() && it.accessibility.is_none() =>
        {
            return arguments_for(bindings, node.id(), it)
                .into_iter()
                .filter(|it| is_idle(it))
                .map(GetSpan::span)
                .collect();
        }
        AstKind::VariableDeclarator(it) if it.id.is_binding_identifier() => {
            let mut around = bindings.outwards(node.id());
            let Some(AstKind::VariableDeclaration(all)) = around.next() else { return Vec::new() };
            let is_loop_head =
                |it: AstKind| matches!(it, AstKind::ForOfStatement(_) | AstKind::ForInStatement(_));
            if around.next().is_some_and(|it| is_export(it) || is_loop_head(it)) {
                return Vec::new();
            }
            // What a function does is no value, so one that logging calls may still matter.
            let is_plain = it
                .init
                .as_ref()
                .is_none_or(|it| is_idle(it) && !acts_when_called(bindings, quiet, it));
            is_plain.then_some(if all.declarations.len() == 1 { all.span } else { it.span })
        }
        AstKind::FormalParameter(FormalParameter { pattern, .. })
        | AstKind::VariableDeclarator(VariableDeclarator { id: pattern, .. }) => {
            default_in(pattern, symbol).filter(|it| is_idle(it)).map(GetSpan::span)
        }
        _ => return Vec::new(),
    };
    let writes = bindings.semantic.symbol_references(symbol).filter(|it| it.is_write());
    let writes = writes.filter_map(|it| match bindings.outwards(it.node_id()).next()? {
        AstKind::UpdateExpression(update) => Some(update.span),
        AstKind::AssignmentExpression(it) if is_idle(&it.right) => Some(it.span),
        _ => None,
    });
    own.into_iter().chain(writes).collect()
}

/// The `1` of `{ width = 1 }`.
fn default_in<'p, 'a>(
    pattern: &'p BindingPattern<'a>,
    symbol: SymbolId,
) -> Option<&'p Expression<'a>> {
    let BindingPattern::ObjectPattern(object) = pattern else { return None };
    object.properties.iter().find_map(|property| {
        let BindingPattern::AssignmentPattern(it) = &property.value else { return None };
        (it.left.get_binding_identifier()?.symbol_id.get() == Some(symbol)).then_some(&it.right)
    })
}

fn acts_when_called<'a>(bindings: &Bindings<'a>, quiet: &Quiet, value: &Expression<'a>) -> bool {
    let mut search = Acts { bindings, quiet, is_found: false };
    search.visit_expression(value);
    search.is_found
}

/// What the calls in this file give to a parameter of a function that has a name.
fn arguments_for<'a>(
    bindings: &Bindings<'a>,
    id: NodeId,
    parameter: &FormalParameter,
) -> Vec<&'a Expression<'a>> {
    let owner = bindings.outwards(id).take(STEPS_TO_A_NAME).find_map(|node| match node {
        AstKind::Function(function) => function.id.as_ref(),
        AstKind::VariableDeclarator(it) => it.id.get_binding_identifier(),
        _ => None,
    });
    let Some(symbol) = owner.and_then(|name| name.symbol_id.get()) else { return Vec::new() };
    let all = bindings.function(symbol).map(|(parameters, _)| &parameters.items);
    let Some(place) = all.and_then(|all| all.iter().position(|it| it.span == parameter.span))
    else {
        return Vec::new();
    };
    let calls = bindings.semantic.symbol_references(symbol).filter_map(|reference| {
        let call = bindings.outwards(reference.node_id()).next()?.as_call_expression()?;
        let is_callee = call.callee.span() == bindings.semantic.reference_span(reference);
        let has_spread = call.arguments.iter().any(Argument::is_spread);
        if !is_callee || has_spread {
            return None;
        }
        call.arguments.get(place)?.as_expression()
    });
    calls.collect()
}
