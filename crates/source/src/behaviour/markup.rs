//! What JSX shows and wires up. Elements that only lay others out have no fault of their own.

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::{Deed, Edit, Finder, Flaw};
use crate::Span;

/// Attributes that a user meets. So does any handler.
const TELLING: &[&str] = &["checked", "disabled", "href", "isDisabled", "label", "title", "to"];
const UNSEEN: &[&str] = &["key", "ref", "id", "component", "data-testid"];
const DECORATIONS: &[&str] = &["Icon", "Divider", "Skeleton", "Spacer", "br", "hr", "path", "svg"];

impl<'a> Finder<'a> {
    /// `value` is all that a `return` or a branch renders.
    pub(super) fn rendering(&mut self, span: Span, value: &Expression<'a>) {
        let (deed, children) = match value {
            Expression::JSXElement(it) => {
                (Deed::Renders(it.opening_element.name.span()), &it.children)
            }
            Expression::JSXFragment(it) if !it.children.is_empty() => {
                (Deed::Shows(it.span), &it.children)
            }
            _ => return,
        };
        let is_wrapper = children.iter().any(|child| matches!(child, JSXChild::Element(_)));
        let rendering = self.add(span, deed, Edit::new(value.span(), "<></>", Flaw::Removed));
        rendering.is_minor = is_wrapper && rendering.conditions.is_empty();
    }

    pub(super) fn element(&mut self, element: &JSXElement<'a>) {
        let name = element.opening_element.name.span();
        for attribute in
            element.opening_element.attributes.iter().filter_map(|item| item.as_attribute())
        {
            let key = attribute.name.get_identifier().name.as_str();
            let is_handler =
                key.strip_prefix("on").is_some_and(|rest| rest.starts_with(char::is_uppercase));
            let value = match &attribute.value {
                Some(JSXAttributeValue::ExpressionContainer(it)) => it.expression.as_expression(),
                _ => None,
            };
            let is_telling =
                TELLING.contains(&key) || is_handler && !value.is_some_and(Expression::is_function);
            let is_data = value.is_some_and(|value| !value.is_literal() && !value.is_function())
                || key.starts_with("aria-");
            let is_style =
                super::incidental::is_incidental(oxc_ast::AstKind::JSXAttribute(attribute));
            if (is_telling || is_data) && !is_style && !UNSEEN.contains(&key) {
                let edit = Edit::new(attribute.span, "", Flaw::Removed);
                self.add(attribute.span, Deed::Passes(attribute.span, name), edit).is_minor =
                    !is_telling;
            }
        }
        self.children(&element.children);
    }

    pub(super) fn children(&mut self, children: &[JSXChild<'a>]) {
        for child in children {
            let (span, deed) = match child {
                JSXChild::Text(text) if text.value.contains(char::is_alphanumeric) => {
                    let raw = text.span.source_text(self.text);
                    let start = text.span.end - raw.trim_start().len() as u32;
                    let words = Span::sized(start, raw.trim().len() as u32);
                    (words, Deed::Shows(words))
                }
                JSXChild::ExpressionContainer(it) => match it.expression.as_expression() {
                    Some(value) if is_plain(value) => (it.span, Deed::Shows(value.span())),
                    _ => continue,
                },
                JSXChild::Element(it) if it.closing_element.is_none() => {
                    let name = it.opening_element.name.span();
                    if DECORATIONS.iter().any(|word| name.source_text(self.text).ends_with(word)) {
                        continue;
                    }
                    (it.span, Deed::Renders(name))
                }
                _ => continue,
            };
            self.add(span, deed, Edit::new(span, "", Flaw::Removed));
        }
    }
}

/// Branches have their own faults, and `{' '}` is layout.
fn is_plain(value: &Expression) -> bool {
    !matches!(value, Expression::ConditionalExpression(_) | Expression::StringLiteral(_))
        && !matches!(value, Expression::LogicalExpression(it) if it.operator.is_and())
        && !value.is_function()
}
