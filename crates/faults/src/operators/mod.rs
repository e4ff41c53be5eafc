//! An operator looks at one node and adds any number of faults. To add one, write its file, list it in
//! `operators!`, and give it a table in tests/operators.rs.

mod collaborators;
mod equivalents;
mod finder;
mod sorts;
mod template;
mod type_tests;

use acm_source::{Source, Span};
use oxc_ast::AstKind;
use oxc_span::GetSpan;

use self::finder::Finder;
use crate::bindings::Bindings;
use crate::fault::Detail;
use crate::macros;
use crate::quiet::Quiet;

type Operator = for<'a> fn(&mut Finder<'_, 'a>, AstKind<'a>);

/// Declares each operator's module, and lists its `apply` in `OPERATORS`.
macro_rules! operators {
    ($($name:ident,)*) => {
        $(mod $name;)*
        const OPERATORS: &[Operator] = &[$($name::apply),*];
    };
}

// An operator may claim a value, so that those after it leave the value alone.
operators! {
    throw,
    response,
    middleware,
    markup,
    statement,
    value,
    condition,
    operand,
    fallback,
    comparison,
    boundary,
    arithmetic,
    member,
    element,
    argument,
    number,
    text,
    regex,
    optional_chain,
    wrapper,
    chain_link,
    twin,
    lost_await,
    first_only,
    dependency,
    recursion,
}

/// Returns the faults of every operator, in source order.
pub(crate) fn apply_all(source: &Source, bindings: &Bindings, quiet: &Quiet) -> Vec<Detail> {
    let mut finder = Finder::new(source, bindings, quiet);
    let (component, has_macros) = (source.facts().component.as_ref(), macros::are_in(&source.path));
    let mut passed_over = Span::default();
    for node in bindings.semantic.nodes().iter() {
        let (kind, span) = (node.kind(), node.kind().span());
        if passed_over.contains_inclusive(span) {
            continue;
        }
        if quiet.holds(span) || is_for_the_compiler(kind) {
            passed_over = span;
            continue;
        }
        finder.id = node.id();
        if has_macros {
            finder.passed_over.extend(macros::declarations(kind));
            finder.kept.extend(macros::name_in(kind));
        }
        match component {
            Some(component) if component.is_markup(span) => {
                template::apply(&mut finder, component, kind)
            }
            _ => OPERATORS.iter().for_each(|operator| operator(&mut finder, kind)),
        }
    }
    finder.finish()
}

/// Whether a compiler reads the node, so that no switch can stand in it.
fn is_for_the_compiler(node: AstKind) -> bool {
    match node {
        AstKind::TSTypeAnnotation(_)
        | AstKind::TSTypeAliasDeclaration(_)
        | AstKind::TSTypeParameterInstantiation(_)
        | AstKind::TSInterfaceDeclaration(_)
        | AstKind::TSLiteralType(_)
        | AstKind::TSEnumDeclaration(_)
        | AstKind::ImportDeclaration(_) => true,
        AstKind::VariableDeclaration(it) => it.declare,
        // Bundlers and runners read the name of a module from the text.
        AstKind::CallExpression(call) => call.callee.is_specific_id("require"),
        AstKind::ImportExpression(it) => it.source.is_string_literal(),
        _ => false,
    }
}
