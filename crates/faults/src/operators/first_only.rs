//! Only the first of a list is handled. A test whose lists have one element cannot tell.

use acm_source::Span;
use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::finder::{Draft, Finder};
use super::sorts::{Sort, sort_of};
use crate::bindings::{MOST_STEPS, as_call};
use crate::fault::Slip;
use crate::{Behaviour, Edit, Kind};

/// These give their callback an index in second place.
const WALKING: &[&str] = &["every", "filter", "find", "flatMap", "forEach", "map", "some"];

pub(super) fn apply<'a>(finder: &mut Finder<'_, 'a>, node: AstKind<'a>) {
    match node {
        AstKind::ComputedMemberExpression(it) if is_index(finder, &it.expression) => {
            let case = format!("{} has several elements that differ", finder.quote(&it.object));
            add(finder, it.span, Edit::new(it.expression.span(), "0"), case);
        }
        AstKind::ForOfStatement(it) if !it.r#await && !is_written_out(finder, &it.right) => {
            let text = format!("Array.from({}).slice(0, 1)", finder.text(&it.right));
            let case = format!(
                "{} has several elements, and a later one matters",
                finder.quote(&it.right)
            );
            add(finder, it.right.span(), Edit::new(it.right.span(), text), case);
        }
        AstKind::CallExpression(call) => search(finder, call),
        _ => {}
    }
}

fn add(finder: &mut Finder, span: Span, edit: Edit, case: String) {
    let draft = Draft::new(Kind::FirstOnly, span, Behaviour::Computes(span), edit, Slip::Replaced);
    finder.add(draft.needing(case).minor_if(true));
}

fn search<'a>(finder: &mut Finder<'_, 'a>, call: &CallExpression<'a>) {
    let (Expression::StaticMemberExpression(member), [argument]) =
        (&call.callee, &call.arguments[..])
    else {
        return;
    };
    let (list, name) = (&member.object, member.property.name.as_str());
    let takes_a_function = argument.as_expression().is_some_and(Expression::is_function);
    let case = match name {
        "includes" if !is_text(finder, list) => "the one that is looked for is not the first in",
        "some" => "only a later element passes, in",
        "find" | "findIndex" if takes_a_function => {
            "the one that is looked for is not the first in"
        }
        "every" => "only a later element fails, in",
        // A map and a set have this method too, and no `slice`.
        "forEach" if is_list(finder, list) => "a later element matters, in",
        _ => return,
    };
    if !is_written_out(finder, list) && !finder.bindings.is_global(list) {
        let (at, link) = (member.property.span, Span::new(list.span().start, call.span.end));
        let case = format!("{case} {}", finder.quote(list));
        add(finder, link, Edit::new(at, format!("slice(0, 1).{name}")), case);
    }
}

/// The value itself, or that of the constant which it names.
fn origin<'e, 'a: 'e>(finder: &Finder<'_, 'a>, value: &'e Expression<'a>) -> &'e Expression<'a> {
    let (value, bindings) = (value.get_inner_expression(), finder.bindings);
    let symbol = value.get_identifier_reference().and_then(|name| bindings.symbol(name));
    let symbol = symbol.filter(|it| !bindings.semantic.scoping().symbol_is_mutated(*it));
    symbol.and_then(|it| bindings.initial_value(it)).map_or(value, Expression::get_inner_expression)
}

/// Each element of such a list has a fault of its own.
fn is_written_out<'a>(finder: &Finder<'_, 'a>, list: &Expression<'a>) -> bool {
    matches!(origin(finder, list), Expression::ArrayExpression(it)
        if !it.elements.is_empty() && !it.elements.iter().any(ArrayExpressionElement::is_spread))
}

fn is_text<'a>(finder: &Finder<'_, 'a>, value: &Expression<'a>) -> bool {
    let name = as_call(origin(finder, value)).and_then(CallExpression::callee_name);
    sort_of(origin(finder, value)) == Sort::Text
        || matches!(
            name,
            Some("toLowerCase" | "toLocaleLowerCase" | "toUpperCase" | "trim" | "String")
        )
        || matches!(
            finder.bindings.declared_type(value, MOST_STEPS),
            Some(TSType::TSStringKeyword(_))
        )
}

fn is_list<'a>(finder: &Finder<'_, 'a>, value: &Expression<'a>) -> bool {
    let is_of_object =
        as_call(origin(finder, value)).and_then(|it| it.callee.as_member_expression());
    sort_of(origin(finder, value)) == Sort::List
        || is_of_object.is_some_and(|it| it.object().is_specific_id("Object"))
        || matches!(finder.bindings.declared_type(value, MOST_STEPS), Some(TSType::TSArrayType(_)))
}

/// Whether it names the counter of a `for` loop, or the index that a method of a list hands to its callback.
fn is_index(finder: &Finder, value: &Expression) -> bool {
    let bindings = finder.bindings;
    let Some(symbol) = value.get_identifier_reference().and_then(|it| bindings.symbol(it)) else {
        return false;
    };
    let node = bindings.semantic.symbol_declaration(symbol);
    let around = Vec::from_iter(bindings.outwards(node.id()).take(3));
    match (node.kind(), &around[..]) {
        (AstKind::VariableDeclarator(_), [_, AstKind::ForStatement(repeat), ..]) => {
            let counts = |step: &Expression| finder.text(step).contains(finder.text(value));
            repeat.update.as_ref().is_some_and(counts)
        }
        (
            AstKind::FormalParameter(own),
            [AstKind::FormalParameters(all), _, AstKind::CallExpression(call)],
        ) => {
            all.items.get(1).is_some_and(|it| it.span == own.span)
                && call.callee_name().is_some_and(|name| WALKING.contains(&name))
        }
        _ => false,
    }
}
