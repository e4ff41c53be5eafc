//! One link of a chain is dropped, where what is left has the same type.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use acm_source::Span;

use super::finder::{Draft, Finder};
use crate::bindings::as_call;
use crate::fault::Slip;
use crate::{Behaviour, Edit, Kind};

/// These methods refine a string or a list.
const REFINING: &[&str] = &[
    "charAt",
    "concat",
    "filter",
    "flat",
    "normalize",
    "padEnd",
    "padStart",
    "replace",
    "replaceAll",
    "reverse",
    "slice",
    "sort",
    "substr",
    "substring",
    "toLocaleLowerCase",
    "toLocaleUpperCase",
    "toLowerCase",
    "toReversed",
    "toSorted",
    "toUpperCase",
    "trim",
    "trimEnd",
    "trimStart",
];
/// These methods narrow a query or a schema, and stand after another call.
const NARROWING: &[&str] = &[
    "andWhere",
    "distinct",
    "email",
    "groupBy",
    "having",
    "int",
    "limit",
    "max",
    "min",
    "nonempty",
    "nonnegative",
    "nullable",
    "offset",
    "optional",
    "orWhere",
    "orderBy",
    "positive",
    "regex",
    "strict",
    "url",
    "uuid",
    "where",
    "whereIn",
    "whereNot",
    "whereNotIn",
    "whereNotNull",
    "whereNull",
    "whereRaw",
];

pub(super) fn apply<'a>(finder: &mut Finder<'_, 'a>, node: AstKind<'a>) {
    let AstKind::CallExpression(call) = node else { return };
    let Expression::StaticMemberExpression(member) = &call.callee else { return };
    let name = member.property.name.as_str();
    let is_on_an_import = || {
        member.object.is_identifier_reference()
            && finder.bindings.import_at_root(&member.object).is_some()
    };
    let is_link = REFINING.contains(&name)
        && !is_on_an_import()
        && !finder.bindings.is_global(&member.object)
        || NARROWING.contains(&name) && member.object.is_call_expression();
    // A statement that is nothing but this call is dropped as a whole.
    let is_alone = matches!(finder.parent(), Some(AstKind::ExpressionStatement(_)))
        && !member.object.is_call_expression();
    // In zod these two allow an absent value anyway.
    let is_idle = matches!(
        as_call(&member.object).and_then(CallExpression::callee_name),
        Some("any" | "unknown")
    );
    // These make a list of their own, so a copy before them saves nothing.
    let is_needless_copy = name == "slice"
        && call.arguments.is_empty()
        && matches!(finder.parent(), Some(AstKind::StaticMemberExpression(next))
            if ["concat", "filter", "flatMap", "map", "toSorted"].contains(&next.property.name.as_str()));
    if !is_link || is_alone || is_idle || is_needless_copy {
        return;
    }
    let before = finder.text(&Span::new(member.object.span().end, member.property.span.start));
    let Some(dot) = before.rfind(if member.optional { "?." } else { "." }) else { return };
    let link = Span::new(member.object.span().end + dot as u32, call.span.end);
    let draft = Draft::new(
        Kind::ChainLink,
        link,
        Behaviour::Calls(link),
        Edit::new(link, ""),
        Slip::Removed,
    );
    finder.add(draft.needing(format!("{} changes the result", finder.quote(&link))).minor_if(true));
}
