//! What a program prints as its result. That is no log, although `console` prints it.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_semantic::NodeId;
use oxc_span::GetSpan;

use super::is_built_in;
use crate::bindings::{Bindings, links};

/// These methods of `console` write to the standard output.
const PRINTING_METHODS: &[&str] = &["dir", "info", "log", "table"];
/// A file with one of these texts is a command, or a part of one.
const SIGNS_OF_A_COMMAND: &[&str] =
    &["process.argv", "process.exit", "require.main", "parseArgs", "commander", "yargs"];

pub(super) fn prints(bindings: &Bindings, call: &CallExpression) -> bool {
    call.callee.as_member_expression().is_some_and(|member| {
        member.object().is_specific_id("console")
            && bindings.is_global(member.object())
            && member.static_property_name().is_some_and(|name| PRINTING_METHODS.contains(&name))
    })
}

/// A print is surely a log only outside a command. There its function returns the result, or the print only tells
/// what its function has been asked to do.
pub(super) fn may_be_a_result<'a>(bindings: &Bindings<'a>, id: NodeId, node: AstKind<'a>) -> bool {
    let Some(call) = node.as_call_expression().filter(|call| prints(bindings, call)) else {
        return false;
    };
    let is_command = bindings.text.starts_with("#!")
        || SIGNS_OF_A_COMMAND.iter().any(|sign| bindings.text.contains(sign));
    let mut functions = bindings.outwards(id).filter(|node| node.is_function_like());
    let tells_of_work = || {
        let function = bindings.outwards(id).find(|node| node.is_function_like());
        only_echoes(bindings, call) && function.is_none_or(|it| calls_other_code(bindings, it))
    };
    is_command
        || !(functions.any(|function| returns_a_value(bindings, function)) || tells_of_work())
}

/// Whether it is like `console.log('Saving', order.id)`: a label, and what a function was given.
fn only_echoes<'a>(bindings: &Bindings<'a>, call: &CallExpression<'a>) -> bool {
    let is_given = |value: &Expression<'a>| {
        let is_plain =
            links(value).all(|it| it.is_identifier_reference() || it.is_member_expression());
        let root = links(value).last().and_then(Expression::get_identifier_reference);
        let declaration =
            root.and_then(|name| bindings.symbol(name)).map(|it| bindings.declaration(it));
        is_plain
            && matches!(declaration, Some(AstKind::FormalParameter(_) | AstKind::CatchParameter(_)))
    };
    let is_echo = |(place, argument): (usize, &Argument<'a>)| match argument {
        Argument::StringLiteral(_) => true,
        Argument::TemplateLiteral(text) => text.expressions.iter().all(is_given),
        other => place > 0 && other.as_expression().is_some_and(is_given),
    };
    call.arguments.iter().enumerate().all(is_echo)
}

/// The nodes of a function, without those of the functions inside it.
fn nodes_of<'a>(
    bindings: &Bindings<'a>,
    function: AstKind<'a>,
) -> impl Iterator<Item = AstKind<'a>> {
    let inside = bindings
        .semantic
        .nodes()
        .iter()
        .filter(move |it| function.span().contains_inclusive(it.kind().span()));
    let own = inside.filter(move |node| {
        bindings.outwards(node.id()).find(|it| it.is_function_like()).map(|it| it.span())
            == Some(function.span())
    });
    own.map(|node| node.kind())
}

fn calls_other_code<'a>(bindings: &Bindings<'a>, function: AstKind<'a>) -> bool {
    nodes_of(bindings, function).filter_map(AstKind::as_call_expression).any(|call| {
        let owner = call.callee.as_member_expression().map(MemberExpression::object);
        !owner.is_some_and(|it| it.is_specific_id("console"))
            && !is_built_in(bindings, &call.callee)
    })
}

/// A literal may be an exit code.
fn returns_a_value<'a>(bindings: &Bindings<'a>, function: AstKind<'a>) -> bool {
    let mut exits = nodes_of(bindings, function).filter_map(AstKind::as_return_statement);
    exits.any(|exit| exit.argument.as_ref().is_some_and(|value| !value.is_literal()))
}
