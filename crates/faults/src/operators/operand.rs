//! One operand of `&&` or `||` no longer counts, or the two operators are swapped.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::condition::is_written_for_if;
use super::equivalents::{adds_nothing, only_saves_a_write};
use super::finder::{Draft, Finder};
use super::sorts::{Sort, sort_of};
use super::type_tests::only_narrows;
use crate::fault::Slip;
use crate::{Behaviour, Edit, Group, Kind};

/// Whether only the truth of the result is used. Otherwise `||` chooses a fallback.
pub(super) fn is_logic(finder: &Finder, logical: &LogicalExpression) -> bool {
    let is_in_logic = || match finder.parent() {
        Some(AstKind::LogicalExpression(outer)) => {
            outer.operator.is_and() && outer.left.span() == logical.span
                || !outer.operator.is_coalesce()
                    && !outer.right.is_literal()
                    && sort_of(&outer.right) == Sort::Boolean
        }
        Some(AstKind::UnaryExpression(outer)) => outer.operator.is_not(),
        Some(AstKind::CallExpression(call)) => call.callee.is_specific_id("Boolean"),
        _ => false,
    };
    !logical.operator.is_coalesce()
        && !logical.right.is_jsx()
        && (finder.condition_around(logical.span).is_some()
            || !logical.right.is_literal() && sort_of(&logical.right) == Sort::Boolean
            || is_in_logic())
}

pub(super) fn apply<'a>(finder: &mut Finder<'_, 'a>, node: AstKind<'a>) {
    let AstKind::LogicalExpression(logical) = node else { return };
    let is_and = logical.operator.is_and();
    let guards_a_value = is_and && !is_written_for_if(finder, logical);
    if !is_logic(finder, logical) && !guards_a_value {
        return;
    }
    let mut has_idle_operand = false;
    for operand in [&logical.left, &logical.right] {
        let is_link =
            matches!(operand, Expression::LogicalExpression(it) if it.operator == logical.operator);
        let is_idle = only_saves_a_write(finder, operand) || adds_nothing(finder, logical, operand);
        has_idle_operand |= is_idle;
        if !is_link && !is_idle && !only_narrows(finder, logical, operand) {
            let span = operand.span();
            let edit = Edit::new(span, if is_and { "true" } else { "false" });
            let draft =
                Draft::new(Kind::Operand, span, Behaviour::Decides(span), edit, Slip::Removed);
            finder.add(draft.in_group(Group::Case(span)));
        }
    }
    // In a longer chain the swap would also regroup it, and each operand has its fault already.
    let is_chain = |side: &Expression| matches!(side, Expression::LogicalExpression(_));
    if !has_idle_operand
        && !is_chain(&logical.left)
        && !is_chain(&logical.right)
        && !matches!(finder.parent(), Some(AstKind::LogicalExpression(_)))
    {
        let sides = [logical.left.span(), logical.right.span()];
        let text = finder.with_operator(logical.span, sides, if is_and { "||" } else { "&&" });
        let draft =
            Draft::replacing(Kind::Operand, logical.span, Behaviour::Computes(logical.span), text);
        let case = format!(
            "only one of {} and {} holds",
            finder.quote(&sides[0]),
            finder.quote(&sides[1])
        );
        finder.add(draft.in_group(Group::Case(sides[0])).needing(case).minor_if(true));
    }
}
