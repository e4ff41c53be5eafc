//! Logging, telemetry and styling: code that no test should be asked to pin.

use oxc_ast::AstKind;
use oxc_ast::ast::*;

/// Objects whose every method is incidental, in lower case. So is any `…Logger`.
const OBSERVERS: &[&str] = &[
    "console",
    "log",
    "analytics",
    "analyticsapi",
    "auditor",
    "auditorevent",
    "auditevent",
    "telemetry",
    "tracer",
    "span",
    "sentry",
    "meter",
    "histogram",
    "gauge",
    "statsd",
    "theme",
];
const FUNCTIONS: &[&str] = &[
    "debug",
    "log",
    "makeStyles",
    "withStyles",
    "createStyles",
    "createTheme",
    "styled",
    "css",
    "keyframes",
    "clsx",
    "classNames",
    "classnames",
    "captureEvent",
    "trackEvent",
    "useAnalytics",
    "useTheme",
];
const LOG_VERBS: &[&str] = &["Error", "Warning", "Warn", "Info", "Debug", "Event", "Message"];
const STYLE_NAMES: &[&str] = &[
    "sx",
    "css",
    "style",
    "styles",
    "className",
    "classes",
    "color",
    "backgroundColor",
    "fill",
    "stroke",
    "variant",
    "elevation",
    "spacing",
    "gap",
    "padding",
    "margin",
    "fontSize",
    "fontWeight",
    "width",
    "height",
    "minWidth",
    "maxWidth",
    "minHeight",
    "maxHeight",
    "xs",
    "sm",
    "md",
    "lg",
    "xl",
];
/// Outside markup these words often name data, such as a threshold's colour.
const ALWAYS_STYLE: usize = 6;

/// Each name in a chain such as `this.logger?.child(x).info`, the last first.
pub(super) fn chain<'e, 'a>(start: &'e Expression<'a>) -> impl Iterator<Item = &'e str> {
    let links = std::iter::successors(Some(start.get_inner_expression()), |link| {
        let next = match link {
            Expression::CallExpression(call) => &call.callee,
            Expression::ChainExpression(chain) => match &chain.expression {
                ChainElement::CallExpression(call) => &call.callee,
                other => other.as_member_expression()?.object(),
            },
            _ => link.as_member_expression()?.object(),
        };
        Some(next.get_inner_expression())
    });
    links.take(12).filter_map(|link| match link {
        Expression::Identifier(name) => Some(name.name.as_str()),
        Expression::PrivateFieldExpression(member) => Some(member.field.name.as_str()),
        _ => link.as_member_expression()?.static_property_name(),
    })
}

fn is_incidental_callee(callee: &Expression) -> bool {
    let names: Vec<&str> = chain(callee).collect();
    let is_observer = |name: &&str| {
        let name = name.trim_start_matches('_').to_lowercase();
        OBSERVERS.contains(&name.as_str()) || name.ends_with("logger")
    };
    let is_function = |name: &&str| {
        FUNCTIONS.contains(name) && !names.contains(&"Math")
            || name.starts_with("use") && name.ends_with("Styles")
            || name
                .strip_prefix("log")
                .is_some_and(|rest| LOG_VERBS.iter().any(|verb| rest.starts_with(verb)))
    };
    names.iter().skip(1).any(is_observer) || names.last().is_some_and(is_function)
}

pub(super) fn is_incidental_call(call: &CallExpression) -> bool {
    is_incidental_callee(&call.callee)
}

fn names_a_style(name: &str, known: &[&str]) -> bool {
    known.contains(&name)
        || ["Style", "Styles", "Sx", "ClassName"].iter().any(|ending| name.ends_with(ending))
}

/// Vitest runs the tests that a source file holds under `if (import.meta.vitest)`.
fn holds_tests(condition: &Expression) -> bool {
    condition.as_member_expression().is_some_and(|member| {
        matches!(member.object(), Expression::ImportMeta(_))
            && member.static_property_name() == Some("vitest")
    })
}

/// `module.exports = { a, b }` and `exports.a = a` only name things, as `export { a, b }` does.
fn is_export_list(effect: &Expression) -> bool {
    let Expression::AssignmentExpression(assignment) = effect else { return false };
    let Some(target) = assignment.left.as_member_expression() else { return false };
    let is_exports = target.is_specific_member_access("module", "exports")
        || target.object().is_specific_id("exports")
        || target.object().is_specific_member_access("module", "exports");
    let is_name = |entry: &ObjectPropertyKind| {
        entry.as_property().is_some_and(|it| it.value.is_identifier_reference())
    };
    is_exports
        && match &assignment.right {
            Expression::ObjectExpression(object) => object.properties.iter().all(is_name),
            value => value.is_identifier_reference(),
        }
}

pub(super) fn is_incidental(node: AstKind) -> bool {
    let outside_markup = &STYLE_NAMES[..ALWAYS_STYLE];
    match node {
        AstKind::CallExpression(call) => is_incidental_call(call),
        AstKind::TaggedTemplateExpression(tagged) => is_incidental_callee(&tagged.tag),
        AstKind::JSXAttribute(attribute) => {
            names_a_style(&attribute.name.get_identifier().name, STYLE_NAMES)
        }
        AstKind::ObjectProperty(property) => {
            property.key.static_name().is_some_and(|name| names_a_style(&name, outside_markup))
        }
        AstKind::VariableDeclarator(it) => {
            it.id.get_identifier_name().is_some_and(|name| names_a_style(&name, outside_markup))
        }
        AstKind::ExpressionStatement(it) => is_export_list(&it.expression),
        AstKind::IfStatement(choice) if holds_tests(&choice.test) => true,
        AstKind::IfStatement(choice) => {
            only_observes(&choice.consequent) && choice.alternate.as_ref().is_none_or(only_observes)
        }
        _ => false,
    }
}

pub(super) fn is_incidental_value(value: &Expression) -> bool {
    match value.get_inner_expression() {
        Expression::AwaitExpression(wait) => is_incidental_value(&wait.argument),
        Expression::TaggedTemplateExpression(tagged) => is_incidental_callee(&tagged.tag),
        call @ (Expression::CallExpression(_) | Expression::ChainExpression(_)) => {
            is_incidental_callee(call)
        }
        _ => false,
    }
}

pub(super) fn only_observes(statement: &Statement) -> bool {
    match statement {
        Statement::BlockStatement(block) => block.body.iter().all(only_observes),
        Statement::ExpressionStatement(it) => is_incidental_value(&it.expression),
        _ => false,
    }
}
