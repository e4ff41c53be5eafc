//! How things look.

use acm_source::{Component, Part, Role};
use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_semantic::NodeId;
use oxc_span::GetSpan;

use super::is_among;
use crate::bindings::{Bindings, last_name, links};

/// Everything that these packages export is styling.
const PACKAGES: &[&str] = &[
    "@emotion/",
    "@material-ui/core/styles",
    "@material-ui/styles",
    "@mui/material/styles",
    "@mui/styles",
    "@stitches/",
    "@vanilla-extract/",
    "class-variance-authority",
    "classnames",
    "clsx",
    "styled-components",
    "tailwind-merge",
    "tss-react",
];
/// These exports are styling, whichever package they come from.
const EXPORTS: &[&str] =
    &["createStyles", "createTheme", "keyframes", "makeStyles", "styled", "useTheme", "withStyles"];
/// This many nodes lead from a member to its attribute through three nested objects, as in `slotProps`.
const STEPS_TO_AN_ATTRIBUTE: usize = 8;
const TYPES: &[&str] = &["CSSProperties", "SxProps"];
/// Attributes that style any element.
const ATTRIBUTES: &[&str] = &["class", "className", "classes", "css", "style", "styles", "sx"];
const ENDINGS: &[&str] = &["ClassName", "Style", "Styles", "Sx"];
/// Attributes that style an element of HTML or of a package. To the project's own they may be data.
const LAYOUT: &str = "align alignItems anchorOrigin backgroundColor bgcolor borderRadius bottom colSpan color \
    cursor cx cy direction display dx dy elevation endAngle fill flex flexDirection flexGrow \
    fontSize fontWeight gap height innerRadius justifyContent left lg lineHeight m margin \
    maxHeight maxWidth mb md minHeight minWidth ml mr mt mx my outerRadius p padding pb pl \
    placement position pr pt px py r right rowSpan size sm spacing startAngle stroke strokeWidth \
    textAlign top transform transformOrigin variant width x xl xs y";

/// Where one of these is worked out, it may be the direction of a sort, a place on a map or the size of a page.
const OFTEN_DATA: &[&str] = &["direction", "position", "size"];

/// Whether the value is a literal, or a choice among such.
fn is_written_out(value: &Expression) -> bool {
    match value.get_inner_expression() {
        Expression::ConditionalExpression(it) => {
            is_written_out(&it.consequent) && is_written_out(&it.alternate)
        }
        Expression::ObjectExpression(object) => object
            .properties
            .iter()
            .all(|it| it.as_property().is_some_and(|it| is_written_out(&it.value))),
        other => other.is_literal(),
    }
}

fn is_text(value: &Expression) -> bool {
    match value.get_inner_expression() {
        Expression::ConditionalExpression(it) => is_text(&it.consequent) || is_text(&it.alternate),
        other => other.is_string_literal(),
    }
}

fn is_layout(name: &str) -> bool {
    name.starts_with("grid") || LAYOUT.split(' ').any(|each| each == name)
}

fn names_a_style(name: &str) -> bool {
    ATTRIBUTES.contains(&name) || ENDINGS.iter().any(|ending| name.ends_with(ending))
}

pub(super) fn in_template(component: &Component, text: &str) -> impl Iterator<Item = Span> {
    let is_style = |part: &&Part| {
        let Role::Attribute { name, element, .. } = &part.role else { return false };
        let is_of_html = element
            .source_text(text)
            .bytes()
            .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
        names_a_style(name) || name.ends_with("-class") || is_of_html && is_layout(name)
    };
    component.parts.iter().filter(is_style).map(|part| part.span)
}

pub(super) fn piece<'a>(bindings: &Bindings<'a>, id: NodeId, node: AstKind<'a>) -> Option<Span> {
    let is_style = match node {
        AstKind::CallExpression(call) => {
            // What is worked out from the theme is a colour or a size.
            let first = call.arguments.first().and_then(Argument::as_expression);
            makes_styles(bindings, &call.callee)
                || first.is_some_and(|it| is_the_theme(bindings, it))
                    && !matches!(
                        bindings.outwards(id).next(),
                        Some(AstKind::ExpressionStatement(_) | AstKind::AwaitExpression(_))
                    )
        }
        AstKind::TaggedTemplateExpression(tagged) => makes_styles(bindings, &tagged.tag),
        AstKind::JSXAttribute(attribute) => {
            let name = attribute.name.get_identifier().name.as_str();
            let value = match &attribute.value {
                Some(JSXAttributeValue::ExpressionContainer(it)) => it.expression.as_expression(),
                _ => None,
            };
            let is_word = matches!(attribute.value, Some(JSXAttributeValue::StringLiteral(_)))
                || value.is_some_and(is_text);
            let is_computed = value.is_some_and(|it| !is_written_out(it));
            // React takes a style as an object, so `style="currency"` and `dateStyle="long"` are data.
            let is_data = is_word && name.to_lowercase().ends_with("style")
                || is_computed && OFTEN_DATA.contains(&name);
            !is_data
                && (names_a_style(name) || is_layout(name) && is_on_foreign_element(bindings, id))
        }
        // Outside markup, `style: 'currency'` is data.
        AstKind::ObjectProperty(property) => {
            property.key.static_name().is_some_and(|name| names_a_style(&name))
                && (holds_css(&property.value)
                    || bindings
                        .outwards(id)
                        .take(STEPS_TO_AN_ATTRIBUTE)
                        .any(|it| matches!(it, AstKind::JSXAttribute(_))))
        }
        AstKind::VariableDeclarator(it) => it.type_annotation.as_ref().is_some_and(|declared| {
            let TSType::TSTypeReference(named) = &declared.type_annotation else { return false };
            let name = named.type_name.span().source_text(bindings.text);
            TYPES.iter().any(|each| name.ends_with(each))
        }),
        // This is for an assignment such as `element.style.width = …`.
        AstKind::AssignmentExpression(it) => it.left.as_member_expression().is_some_and(|target| {
            target.object().is_member_expression()
                && last_name(target.object()) == Some("style")
                && target.static_property_name().is_some_and(is_layout)
        }),
        _ => false,
    };
    is_style.then(|| node.span())
}

fn is_the_theme<'a>(bindings: &Bindings<'a>, value: &Expression<'a>) -> bool {
    let made = value
        .get_identifier_reference()
        .and_then(|name| bindings.initial_value(bindings.symbol(name)?));
    let import = made.and_then(|made| bindings.import_at_root(made));
    import.is_some_and(|it| {
        it.name.as_deref() == Some("useTheme") && is_among(&it.module, &["@material-ui/", "@mui/"])
    })
}

fn holds_css(value: &Expression) -> bool {
    let Expression::ObjectExpression(object) = value else { return false };
    let mut keys = object.properties.iter().filter_map(|it| it.as_property()?.key.static_name());
    keys.any(|key| is_layout(&key))
}

/// Whether the callee is a styling function, or a hook that `makeStyles` has made.
fn makes_styles<'a>(bindings: &Bindings<'a>, callee: &Expression<'a>) -> bool {
    let is_imported = |value: &Expression<'a>| {
        bindings.import_at_root(value).is_some_and(|import| {
            let is_export = import.name.as_deref().is_some_and(|name| EXPORTS.contains(&name))
                && !last_name(callee)
                    .is_some_and(|name| name.starts_with("set") || name.starts_with("toggle"));
            is_among(&import.module, PACKAGES) || is_export && !import.module.starts_with('.')
        })
    };
    let made = links(callee).last().and_then(Expression::get_identifier_reference);
    let made = made.and_then(|name| bindings.initial_value(bindings.symbol(name)?));
    is_imported(callee) || made.is_some_and(is_imported)
}

fn is_on_foreign_element(bindings: &Bindings, attribute: NodeId) -> bool {
    let Some(AstKind::JSXOpeningElement(element)) = bindings.outwards(attribute).next() else {
        return false;
    };
    let name = match &element.name {
        JSXElementName::IdentifierReference(name) => Some(&**name),
        JSXElementName::MemberExpression(member) => member.get_identifier(),
        _ => return true,
    };
    let Some(symbol) = name.and_then(|name| bindings.symbol(name)) else { return false };
    match bindings.import(symbol) {
        Some(import) => !import.module.starts_with('.'),
        // A component also counts where a call gives it, as for an icon or for `styled`.
        None => bindings.initial_value(symbol).is_some_and(Expression::is_call_expression),
    }
}
