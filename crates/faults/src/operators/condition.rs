//! A condition is forced each way, a loop does not run, or a `case` never matches.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use acm_source::{Guard, Span};

use super::equivalents::{
    is_harmless_to_run, is_shortcut, only_clears_a_timer, only_goes_through_the_list,
    only_omits_what_is_absent, only_statement, returns_early_for_zero,
};
use super::finder::{Draft, Finder};
use super::type_tests::is_type_test;
use crate::fault::Slip;
use crate::{Behaviour, Edit, Group, Kind};

pub(super) fn apply<'a>(finder: &mut Finder<'_, 'a>, node: AstKind<'a>) {
    match node {
        AstKind::IfStatement(it) => choice(finder, it),
        AstKind::ConditionalExpression(it) => {
            if only_omits_what_is_absent(finder, &it.test, &it.consequent) {
                finder.forbid(Edit::new(it.test.span(), "true"));
            }
            for (arm, forced) in [(&it.consequent, "false"), (&it.alternate, "true")] {
                let behaviour = match arm.get_inner_expression() {
                    Expression::JSXElement(element) => {
                        Behaviour::Renders(element.opening_element.name.span())
                    }
                    _ => Behaviour::Uses(arm.span()),
                };
                let draft = forced_to(forced, &it.test, arm.span(), behaviour)
                    .spare_if(forced == "false" && is_type_test(&it.test));
                match first_choice_by(finder, &it.test) {
                    Some(first) if forced == "true" => {
                        finder.add(draft.in_group(Group::Case(first)))
                    }
                    _ => finder.add(draft),
                }
            }
        }
        // `a && <B />` and `a && b()` are written for `if`.
        AstKind::LogicalExpression(it) if it.operator.is_and() && is_written_for_if(finder, it) => {
            if only_omits_what_is_absent(finder, &it.left, &it.right) {
                return;
            }
            let mut draft = forced_to("true", &it.left, it.left.span(), Behaviour::Skips);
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
            let draft =
                forced_to("false", &it.test, it.test.span(), Behaviour::Decides(it.test.span()));
            finder.add(draft.needing("the loop runs more than once".to_owned()));
        }
        AstKind::SwitchCase(case) if !leads_to_default(finder, case) => {
            if let Some(value) = &case.test {
                let draft = forced_to("Symbol()", value, case.span, Behaviour::Enters);
                // Labels that share a body are one table of inputs.
                let first = body_of(finder, case).and_then(|it| it.consequent.first());
                let first = first.map_or(case.span, first_inside);
                finder.add(draft.in_group(finder.outcome_of(first)));
            }
        }
        _ => {}
    }
}

/// Where attributes of one element choose by the same test, the first of those tests. One case shows them all.
fn first_choice_by(finder: &Finder, test: &Expression) -> Option<Span> {
    let AstKind::JSXOpeningElement(element) = finder.outwards().nth(2)? else { return None };
    element.attributes.iter().find_map(|item| {
        let JSXAttributeValue::ExpressionContainer(value) = item.as_attribute()?.value.as_ref()?
        else {
            return None;
        };
        let JSXExpression::ConditionalExpression(choice) = &value.expression else { return None };
        (finder.text(&choice.test) == finder.text(test)).then(|| choice.test.span())
    })
}

fn forced_to(text: &str, test: &Expression, span: Span, behaviour: Behaviour) -> Draft {
    Draft::new(Kind::Condition, span, behaviour, Edit::new(test.span(), text), Slip::OtherBranch)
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

fn first_inside(body: &Statement) -> Span {
    match body {
        Statement::BlockStatement(block) => block.body.first().map_or(block.span, GetSpan::span),
        other => other.span(),
    }
}

/// The fault that keeps a body from running falls to any assertion on what that body does.
fn never_enters(finder: &Finder, test: &Expression, text: &str, body: &Statement) -> Draft {
    forced_to(text, test, body.span(), Behaviour::Enters)
        .in_group(finder.outcome_of(first_inside(body)))
}

/// Where a body only returns a value, the same edit is better described as a guard that is removed.
fn early_return(finder: &Finder, test: &Expression, body: &Statement) -> Option<Draft> {
    let Statement::ReturnStatement(exit) = only_statement(body) else { return None };
    let (behaviour, edit) =
        (Behaviour::Returns(exit.argument.as_ref()?.span()), Edit::new(test.span(), "false"));
    let draft = Draft::new(Kind::Condition, exit.span, behaviour, edit, Slip::GuardRemoved);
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

fn idle_loop(finder: &mut Finder, head: &Expression, text: &str, body: &Statement) {
    finder.add(never_enters(finder, head, text, body).minor_if(true));
}

fn choice<'a>(finder: &mut Finder<'_, 'a>, choice: &IfStatement<'a>) {
    let (test, body) = (&choice.test, &choice.consequent);
    // This also keeps the operators of its operands away.
    if is_shortcut(finder, choice)
        || choice.alternate.is_none() && is_harmless_to_run(finder, choice)
    {
        return finder.passed_over.push(test.span());
    }
    if !finder.quiet.holds(body.span()) {
        let draft = early_return(finder, test, body)
            .unwrap_or_else(|| never_enters(finder, test, "false", body));
        // Where a test pins what such a body does and still misses this, the long way gives the same.
        finder.add(draft.spare_if(is_type_test(test) || returns_early_for_zero(test, body)));
    }
    match &choice.alternate {
        Some(other) => finder.add(never_enters(finder, test, "true", other)),
        None if only_goes_through_the_list(finder, choice)
            || only_clears_a_timer(finder, choice) => {}
        None => {
            let mut draft = forced_to(
                "true",
                test,
                Span::new(choice.span.start, test.span().end),
                Behaviour::Skips,
            );
            draft.guard = Some(Guard::Falsy(test.span()));
            finder.add(draft.in_group(Group::Case(test.span())));
        }
    }
}

/// The case itself, or the first after it that has statements or is the default.
fn body_of<'a>(finder: &Finder<'_, 'a>, case: &SwitchCase) -> Option<&'a SwitchCase<'a>> {
    let switch = finder.parent()?.as_switch_statement()?;
    let mut from_here = switch.cases.iter().skip_while(|each| each.span != case.span);
    from_here.find(|each| each.test.is_none() || !each.consequent.is_empty())
}

/// A case without statements before `default` only documents.
fn leads_to_default(finder: &Finder, case: &SwitchCase) -> bool {
    body_of(finder, case).is_some_and(|it| it.test.is_none())
}
