//! Code that only names things, and tests inside a source.

use oxc_ast::AstKind;
use oxc_ast::ast::*;

pub(super) fn is_wiring(node: AstKind) -> bool {
    match node {
        AstKind::ExpressionStatement(it) => only_names(&it.expression),
        AstKind::IfStatement(choice) => holds_tests(&choice.test),
        _ => false,
    }
}

/// Vitest runs the tests that a source file holds under `if (import.meta.vitest)`.
fn holds_tests(condition: &Expression) -> bool {
    condition.as_member_expression().is_some_and(|member| {
        matches!(member.object(), Expression::ImportMeta(_))
            && member.static_property_name() == Some("vitest")
    })
}

/// `module.exports = { a, b }` and `exports.a = a` do what `export { a, b }` does. A `displayName` is for
/// React's developer tools.
fn only_names(effect: &Expression) -> bool {
    let Expression::AssignmentExpression(assignment) = effect else { return false };
    let Some(target) = assignment.left.as_member_expression() else { return false };
    let name = target.static_property_name().unwrap_or_default();
    let is_on_exports = target.object().is_specific_id("exports")
        || target.object().is_specific_member_access("module", "exports");
    let is_component = target
        .object()
        .get_identifier_reference()
        .is_some_and(|it| it.name.starts_with(char::is_uppercase));
    match &assignment.right {
        Expression::ObjectExpression(object) => {
            target.is_specific_member_access("module", "exports")
                && object
                    .properties
                    .iter()
                    .all(|it| it.as_property().is_some_and(|it| it.shorthand))
        }
        Expression::StringLiteral(_) => is_component && name == "displayName",
        value => is_on_exports && value.is_specific_id(name),
    }
}
