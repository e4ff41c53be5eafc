//! One element of a list is wrong or missing.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use acm_source::Span;

use super::dependency::hook_of;
use super::finder::{Draft, Finder};
use super::sorts::is_made_of_parts;
use crate::fault::Slip;
use crate::{Behaviour, Edit, Kind};

pub(super) fn apply<'a>(finder: &mut Finder<'_, 'a>, node: AstKind<'a>) {
    let AstKind::ArrayExpression(list) = node else { return };
    if hook_of(finder).is_some() {
        return finder.passed_over.push(list.span);
    }
    for element in &list.elements {
        let (span, behaviour) = (element.span(), Behaviour::Uses(element.span()));
        let missing = |edit: Span, text| {
            vec![Draft::new(Kind::Element, span, behaviour, Edit::new(edit, text), Slip::Removed)]
        };
        let drafts = match (element, element.as_expression()) {
            // Without its only spread, the list is as wrong as the value around it can be.
            (ArrayExpressionElement::SpreadElement(spread), _) if list.elements.len() > 1 => {
                missing(spread.argument.span(), "[]")
            }
            (_, Some(value)) if value.is_literal() => {
                finder.spoilt(Kind::Element, span, behaviour, value)
            }
            (_, Some(value)) if !is_made_of_parts(value) && !value.is_function() => {
                missing(span, "...[]")
            }
            _ => Vec::new(),
        };
        finder.add_all(drafts.into_iter().map(|draft| draft.minor_if(true)));
    }
}
