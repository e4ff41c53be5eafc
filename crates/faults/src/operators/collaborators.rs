//! What code works with, as opposed to what it works on. There is no other value to hand on in its place.

use oxc_ast::AstKind;
use oxc_ast::ast::*;

use super::finder::Finder;
use crate::bindings::{MOST_STEPS, as_call};

const ROUTER_MAKERS: &[&str] = &["Router", "PromiseRouter", "createOpenApiRouter", "express"];
const SERVICE_HOOKS: &[&str] = &["useApi", "useIntl", "useTranslation", "useTranslationRef"];
/// The endings of the types that stand for a service.
const SERVICE_TYPES: &[&str] = &[
    "Api",
    "Client",
    "Config",
    "Database",
    "Evaluator",
    "Registry",
    "Resolver",
    "Service",
    "Store",
];

/// A wrong function, router or component only crashes. What it does has faults of its own.
pub(super) fn is_machinery<'a>(finder: &Finder<'_, 'a>, value: &Expression<'a>) -> bool {
    let name = value.get_inner_expression().get_identifier_reference();
    let Some(symbol) = name.and_then(|name| finder.bindings.symbol(name)) else { return false };
    let made = finder.bindings.initial_value(symbol).and_then(as_call);
    finder.bindings.function(symbol).is_some()
        || matches!(finder.bindings.declaration(symbol), AstKind::Class(_))
        || made.and_then(CallExpression::callee_name).is_some_and(|it| ROUTER_MAKERS.contains(&it))
}

/// Whether the value is the `t` of `useTranslation()`, or a field with the type of a service. TypeScript sees to it
/// that the right one is handed on.
pub(super) fn is_service<'a>(finder: &Finder<'_, 'a>, value: &Expression<'a>) -> bool {
    finder.is_typescript() && (comes_from_a_hook(finder, value) || is_service_field(finder, value))
}

fn comes_from_a_hook(finder: &Finder, value: &Expression) -> bool {
    let symbol = value.get_identifier_reference().and_then(|name| finder.bindings.symbol(name));
    let Some(AstKind::VariableDeclarator(declarator)) =
        symbol.map(|it| finder.bindings.declaration(it))
    else {
        return false;
    };
    let hook = declarator.init.as_ref().and_then(as_call).and_then(CallExpression::callee_name);
    hook.is_some_and(|name| SERVICE_HOOKS.contains(&name))
}

fn is_service_field<'a>(finder: &Finder<'_, 'a>, value: &Expression<'a>) -> bool {
    let is_field = value
        .as_member_expression()
        .is_some_and(|member| matches!(member.object(), Expression::ThisExpression(_)));
    let declared = finder.bindings.declared_type(value, MOST_STEPS);
    let name = declared.and_then(|it| finder.bindings.import_of_type(it)?.name);
    is_field && name.is_some_and(|name| SERVICE_TYPES.iter().any(|ending| name.ends_with(ending)))
}

/// Whether it is like `this.store = options.store`, which TypeScript demands of a constructor unless the field is
/// optional.
pub(super) fn only_keeps_a_parameter(finder: &Finder, assignment: &AssignmentExpression) -> bool {
    let Some(field) = finder.text(&assignment.left).strip_prefix("this.") else { return false };
    let source = finder.text(&assignment.right).rsplit('.').next().unwrap_or_default();
    let mut around = finder.outwards();
    let (Some(AstKind::FunctionBody(_)), Some(AstKind::MethodDefinition(method))) =
        (around.next(), around.nth(1))
    else {
        return false;
    };
    let is_demanded = |member: &ClassElement| match member {
        ClassElement::PropertyDefinition(it) => {
            finder.text(&it.key) == field && !it.optional && !it.definite && it.value.is_none()
        }
        _ => false,
    };
    let class = around.find_map(AstKind::as_class);
    finder.is_typescript()
        && method.kind.is_constructor()
        && source == field.trim_start_matches('#')
        && class.is_some_and(|class| class.body.body.iter().any(is_demanded))
}
