//! What JSX shows and wires up is missing. Elements that only lay others out have no fault of their own.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use acm_source::Span;

use super::finder::{Draft, Finder};
use super::sorts::is_constant;
use crate::fault::Slip;
use crate::{Behaviour, Edit, Group, Kind};

/// A user notices these attributes, as well as any handler.
pub(super) const TELLING: &[&str] =
    &["aria-label", "checked", "disabled", "href", "isDisabled", "label", "title", "to"];
pub(super) const UNSEEN: &[&str] = &[
    "aria-controls",
    "aria-describedby",
    "aria-labelledby",
    "component",
    "data-testid",
    "id",
    "key",
    "ref",
];
/// A prop that starts with one of these words names a state that a component is not in until it is told so.
const OFF_BY_DEFAULT: &[&str] = &[
    "active", "disable", "error", "expanded", "full", "has", "hidden", "hide", "is", "loading",
    "multiple", "no", "open", "read", "required", "selected",
];
const DECORATIONS: &[&str] = &["Icon", "Divider", "Skeleton", "Spacer", "br", "hr", "path", "svg"];
/// In `if (a) { return <B />; }`, the element lies in a `return`, a block and then the `if`.
const STEPS_TO_A_GUARD: usize = 3;

pub(super) fn apply<'a>(finder: &mut Finder<'_, 'a>, node: AstKind<'a>) {
    let (behaviour, children) = match node {
        AstKind::JSXElement(it) => {
            attributes(finder, &it.opening_element);
            (Behaviour::Renders(it.opening_element.name.span()), &it.children)
        }
        AstKind::JSXFragment(it) if !it.children.is_empty() => {
            (Behaviour::Shows(it.span), &it.children)
        }
        _ => return,
    };
    rendering(finder, node.span(), behaviour, children);
    if !is_decoration(finder, behaviour) {
        children.iter().for_each(|each| child(finder, each));
    }
}

pub(super) fn is_decoration(finder: &Finder, behaviour: Behaviour) -> bool {
    matches!(behaviour, Behaviour::Renders(name) if DECORATIONS.iter().any(|word| finder.text(&name).ends_with(word)))
}

/// Adds the fault that removes all that a `return` or a branch renders.
fn rendering(finder: &mut Finder, element: Span, behaviour: Behaviour, children: &[JSXChild]) {
    let (span, is_branch) = match finder.parent() {
        Some(AstKind::ReturnStatement(exit)) => (exit.span, false),
        Some(AstKind::ArrowFunctionExpression(_)) => (element, false),
        Some(AstKind::LogicalExpression(_)) => (element, true),
        _ => return,
    };
    if is_branch && is_decoration(finder, behaviour) {
        return;
    }
    let is_wrapper = children.iter().any(|child| matches!(child, JSXChild::Element(_)));
    let is_guarded = finder
        .outwards()
        .take(STEPS_TO_A_GUARD)
        .any(|node| matches!(node, AstKind::IfStatement(_)));
    let draft =
        Draft::new(Kind::Markup, span, behaviour, Edit::new(element, "<></>"), Slip::Removed);
    finder.add(draft.minor_if(is_wrapper && !is_branch && !is_guarded));
}

fn attributes<'a>(finder: &mut Finder<'_, 'a>, element: &JSXOpeningElement<'a>) {
    for attribute in element.attributes.iter().filter_map(|item| item.as_attribute()) {
        let key = attribute.name.get_identifier().name.as_str();
        let (container, value) = match &attribute.value {
            Some(JSXAttributeValue::ExpressionContainer(it)) => {
                (it.span, it.expression.as_expression())
            }
            _ => (attribute.span, None),
        };
        let is_handler =
            key.strip_prefix("on").is_some_and(|rest| rest.starts_with(char::is_uppercase));
        let is_telling =
            TELLING.contains(&key) || is_handler && !value.is_some_and(Expression::is_function);
        let turns_off = matches!(value, Some(Expression::BooleanLiteral(it)) if !it.value)
            && !matches!(element.name, JSXElementName::Identifier(_))
            && may_be_on_by_default(key);
        let is_data = value.is_some_and(|value| {
            !is_written_out(value)
                && !value.is_function()
                && !value.is_jsx()
                && !matches!(value, Expression::ObjectExpression(_))
        });
        // Such an object tunes the parts of a library's component.
        let tunes =
            key.ends_with("Props") && matches!(value, Some(Expression::ObjectExpression(_)));
        if tunes {
            value.into_iter().for_each(|value| pass_over_literals(finder, value));
        } else if UNSEEN.contains(&key) {
            finder.passed_over.push(attribute.span);
        } else if is_telling || is_data || turns_off {
            let edit = match value {
                Some(value) => Edit::new(value.span(), "undefined"),
                None => Edit::new(attribute.span, ""),
            };
            let behaviour = Behaviour::Passes(attribute.span, element.name.span());
            let draft = Draft::new(Kind::Markup, attribute.span, behaviour, edit, Slip::Removed);
            finder.add(draft.in_group(Group::Case(container)).minor_if(!is_telling));
        } else if value.is_some_and(is_written_out) {
            // A number that is written into markup is nearly always a size.
            finder.passed_over.push(attribute.span);
        }
    }
}

fn may_be_on_by_default(prop: &str) -> bool {
    let first_word = prop.split(char::is_uppercase).next().unwrap_or_default();
    !OFF_BY_DEFAULT.contains(&first_word)
}

fn pass_over_literals(finder: &mut Finder, value: &Expression) {
    match value {
        Expression::ObjectExpression(object) => {
            let members = object.properties.iter().filter_map(ObjectPropertyKind::as_property);
            members.for_each(|member| pass_over_literals(finder, &member.value));
        }
        _ => {
            if is_written_out(value) {
                finder.passed_over.push(value.span());
            }
        }
    }
}

pub(super) fn is_written_out(value: &Expression) -> bool {
    value.get_inner_expression().is_literal() || is_constant(value)
}

fn child<'a>(finder: &mut Finder<'_, 'a>, child: &JSXChild<'a>) {
    let (behaviour, edit) = match child {
        JSXChild::Text(text)
            if text.value.replace("&nbsp;", "").contains(char::is_alphanumeric) =>
        {
            let raw = finder.text(&text.span);
            let start = text.span.end - raw.trim_start().len() as u32;
            let words = Span::sized(start, raw.trim().len() as u32);
            (Behaviour::Shows(words), Edit::new(words, ""))
        }
        JSXChild::ExpressionContainer(it) => match it.expression.as_expression() {
            Some(value) if is_plain(value) => {
                (Behaviour::Shows(value.span()), Edit::new(value.span(), "null"))
            }
            _ => return,
        },
        JSXChild::Element(it) if it.closing_element.is_none() => {
            (Behaviour::Renders(it.opening_element.name.span()), Edit::new(it.span, "<></>"))
        }
        _ => return,
    };
    if !is_decoration(finder, behaviour) {
        let draft = Draft::new(Kind::Markup, edit.span, behaviour, edit, Slip::Removed);
        finder.add(draft.in_group(Group::Case(child.span())));
    }
}

/// Branches have their own faults, and `{' '}` is layout.
pub(super) fn is_plain(value: &Expression) -> bool {
    !matches!(value, Expression::ConditionalExpression(_) | Expression::StringLiteral(_))
        && !matches!(value, Expression::LogicalExpression(it) if it.operator.is_and())
        && !value.is_function()
}
