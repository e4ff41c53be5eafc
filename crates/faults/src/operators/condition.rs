//! A condition is forced each way, a loop does not run, or a `case` never matches.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use acm_source::{Guard, Span};

use super::finder::{Draft, Finder};
use super::sorts::{is_empty_container, number_in};
use crate::bindings::last_name;
use crate::circumstances::always_exits;
use crate::fault::Slip;
use crate::{Deed, Edit, Group, Kind};

pub(super) fn apply<'a>(finder: &mut Finder<'_, 'a>, node: AstKind<'a>) {
    match node {
        AstKind::IfStatement(it) => choice(finder, it),
        AstKind::ConditionalExpression(it) => {
            if only_omits_what_is_absent(finder, &it.test, &it.consequent) {
                finder.forbid(Edit::new(it.test.span(), "true"));
            }
            for (arm, forced) in [(&it.consequent, "false"), (&it.alternate, "true")] {
                let deed = match arm.get_inner_expression() {
                    Expression::JSXElement(element) => {
                        Deed::Renders(element.opening_element.name.span())
                    }
                    _ => Deed::Uses(arm.span()),
                };
                finder.add(forced_to(forced, &it.test, arm.span(), deed));
            }
        }
        // `a && <B />` and `a && b()` are written for `if`.
        AstKind::LogicalExpression(it) if it.operator.is_and() && is_written_for_if(finder, it) => {
            if only_omits_what_is_absent(finder, &it.left, &it.right) {
                return;
            }
            let mut draft = forced_to("true", &it.left, it.left.span(), Deed::Skips);
            draft.guard = Some(Guard::Falsy(it.left.span()));
            finder.add(draft.in_group(Group::Case(it.left.span())));
        }
        AstKind::ForStatement(it) => {
            it.test.iter().for_each(|test| idle_loop(finder, test, "false", &it.body))
        }
        AstKind::WhileStatement(it) => idle_loop(finder, &it.test, "false", &it.body),
        AstKind::ForOfStatement(it) => idle_loop(finder, &it.right, "[]", &it.body),
        AstKind::ForInStatement(it) => idle_loop(finder, &it.right, "{}", &it.body),
        AstKind::DoWhileStatement(it) => {
            let draft = forced_to("false", &it.test, it.test.span(), Deed::Decides(it.test.span()));
            finder.add(draft.needing("the loop runs more than once".to_owned()));
        }
        AstKind::SwitchCase(case) if !leads_to_default(finder, case) => {
            if let Some(value) = &case.test {
                let draft = forced_to("Symbol()", value, case.span, Deed::Enters);
                let first = case.consequent.first().map_or(case.span, first_inside);
                finder.add(draft.in_group(finder.outcome_of(first)));
            }
        }
        _ => {}
    }
}

fn forced_to(text: &str, test: &Expression, span: Span, deed: Deed) -> Draft {
    Draft::new(Kind::Condition, span, deed, Edit::new(test.span(), text), Slip::OtherBranch)
}

pub(super) fn is_written_for_if(finder: &Finder, logical: &LogicalExpression) -> bool {
    logical.right.is_jsx()
        || matches!(
            finder.parent(),
            Some(
                AstKind::ExpressionStatement(_)
                    | AstKind::SpreadElement(_)
                    | AstKind::JSXExpressionContainer(_)
            )
        ) && !matches!(finder.outwards().nth(1), Some(AstKind::JSXAttribute(_)))
}

/// Without its test, `...(a && { a })` gives `a: undefined`, which neither JSON nor `toEqual` shows.
fn only_omits_what_is_absent(finder: &Finder, test: &Expression, value: &Expression) -> bool {
    let subject = match test {
        Expression::BinaryExpression(it) if it.right.is_undefined() => &it.left,
        other => other,
    };
    let is_subject = |entry: &ObjectPropertyKind| {
        entry.as_property().is_some_and(|it| finder.text(&it.value) == finder.text(subject))
    };
    matches!(finder.parent(), Some(AstKind::SpreadElement(_)))
        && matches!(value, Expression::ObjectExpression(it) if it.properties.iter().all(is_subject))
}

fn first_inside(body: &Statement) -> Span {
    match body {
        Statement::BlockStatement(block) => block.body.first().map_or(block.span, GetSpan::span),
        other => other.span(),
    }
}

/// The fault that keeps a body from running falls to any assertion on what that body does.
fn never_enters(finder: &Finder, test: &Expression, text: &str, body: &Statement) -> Draft {
    forced_to(text, test, body.span(), Deed::Enters).in_group(finder.outcome_of(first_inside(body)))
}

/// For a body that does nothing but return a value, which is better words for the same edit.
fn early_return(finder: &Finder, test: &Expression, body: &Statement) -> Option<Draft> {
    let Statement::ReturnStatement(exit) = only_statement(body) else { return None };
    let (deed, edit) =
        (Deed::Returns(exit.argument.as_ref()?.span()), Edit::new(test.span(), "false"));
    let draft = Draft::new(Kind::Condition, exit.span, deed, edit, Slip::GuardRemoved);
    Some(
        draft
            .minor_if(true)
            .needing(format!(
                "{} holds and what follows would give another result",
                finder.quote(test)
            ))
            .in_group(finder.outcome_of(exit.span)),
    )
}

/// Without its braces, where a block holds one statement.
pub(super) fn only_statement<'s, 'a>(body: &'s Statement<'a>) -> &'s Statement<'a> {
    match body {
        Statement::BlockStatement(block) if block.body.len() == 1 => &block.body[0],
        other => other,
    }
}

fn idle_loop(finder: &mut Finder, head: &Expression, text: &str, body: &Statement) {
    finder.add(never_enters(finder, head, text, body).minor_if(true));
}

fn choice<'a>(finder: &mut Finder<'_, 'a>, choice: &IfStatement<'a>) {
    let (test, body) = (&choice.test, &choice.consequent);
    let tests_size = is_about_size(test);
    // Without a shortcut for an empty list, the long way gives the same.
    let is_shortcut = tests_size && only_returns_nothing_new(finder, body, test);
    if is_shortcut {
        finder.forbid(Edit::new(test.span(), "false"));
    } else if !finder.quiet.holds(body.span()) {
        finder.add(
            early_return(finder, test, body)
                .unwrap_or_else(|| never_enters(finder, test, "false", body)),
        );
    }
    match &choice.alternate {
        Some(other) => finder.add(never_enters(finder, test, "true", other)),
        // Running the body for an empty list mostly changes nothing.
        None if tests_size && !always_exits(body) => {}
        None if only_normalises(finder, test, body) => {}
        None => {
            let mut draft =
                forced_to("true", test, Span::new(choice.span.start, test.span().end), Deed::Skips);
            draft.guard = Some(Guard::Falsy(test.span()));
            finder.add(draft.in_group(Group::Case(test.span())));
        }
    }
}

/// In `if (!isList(a)) a = toList(a)`, the conversion mostly leaves alone what needs none.
fn only_normalises(finder: &Finder, test: &Expression, body: &Statement) -> bool {
    let Statement::ExpressionStatement(only) = only_statement(body) else { return false };
    let Expression::AssignmentExpression(assignment) = &only.expression else { return false };
    let argument = format!("({})", finder.text(&assignment.left));
    finder.text(test).ends_with(&argument) && finder.text(&assignment.right).ends_with(&argument)
}

/// `a.length`, `!a.length`, or a comparison of it with 0.
fn is_about_size(test: &Expression) -> bool {
    match test.get_inner_expression() {
        Expression::UnaryExpression(it) => is_about_size(&it.argument),
        Expression::BinaryExpression(it) => {
            number_in(&it.right) == Some(0.0) && is_about_size(&it.left)
        }
        other => {
            matches!(last_name(other), Some("length" | "size")) && !other.is_identifier_reference()
        }
    }
}

fn only_returns_nothing_new(finder: &Finder, body: &Statement, test: &Expression) -> bool {
    let Statement::ReturnStatement(exit) = only_statement(body) else { return false };
    exit.argument.as_ref().is_some_and(|value| {
        // All of no elements pass.
        matches!(value, Expression::BooleanLiteral(it) if it.value)
            || is_empty_container(value)
            || finder.text(test).contains(&format!("{}.", finder.text(value)))
    })
}

/// A case without statements before `default` only documents.
fn leads_to_default(finder: &Finder, case: &SwitchCase) -> bool {
    let Some(AstKind::SwitchStatement(switch)) = finder.parent() else { return false };
    let mut from_here = switch.cases.iter().skip_while(|each| each.span != case.span);
    from_here
        .find(|each| each.test.is_none() || !each.consequent.is_empty())
        .is_some_and(|each| each.test.is_none())
}
