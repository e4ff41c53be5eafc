//! The words of an error, and the descriptions in a schema.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_semantic::NodeId;
use oxc_span::GetSpan;

use super::flow::without_acts;
use super::is_among;
use crate::bindings::{Bindings, last_name, links};

const SCHEMA_PACKAGES: &[&str] = &["commander", "joi", "valibot", "yargs", "yup", "zod"];
const DESCRIBING_KEYS: &[&str] = &["describe", "description", "errorMessage", "summary", "title"];
/// These methods take their description or message first, and the next ones second.
const WORDS_FIRST: &str = "datetime describe description email epilog epilogue int integer label message \
    negative nonempty nonnegative positive required summary typeError url usage uuid";
const WORDS_SECOND: &str = "argument command endsWith gt gte includes length lt lte matches max min oneOf \
    option refine regex requiredOption startsWith test";
const SCHEMA_TYPES: &[&str] =
    &["array", "boolean", "integer", "null", "number", "object", "string"];
/// HTTP reports an error with this status and all above it.
const FIRST_ERROR_STATUS: f64 = 400.0;

pub(super) fn pieces<'a>(bindings: &Bindings<'a>, id: NodeId, node: AstKind<'a>) -> Vec<Span> {
    let parent = || bindings.outwards(id).next();
    let (arguments, is_first_a_message) = match node {
        AstKind::NewExpression(made) => {
            let is_error = names_an_error(&made.callee);
            if !is_error && !matches!(parent(), Some(AstKind::ThrowStatement(_))) {
                return Vec::new();
            }
            (
                &made.arguments,
                bindings.is_global(&made.callee) || is_backstage(bindings, &made.callee),
            )
        }
        AstKind::CallExpression(call) if call.callee.is_super() => {
            let class = bindings.outwards(id).find_map(AstKind::as_class);
            let base = class.and_then(|class| class.heritage.as_ref());
            if !base.is_some_and(|base| names_an_error(&base.expression)) {
                return Vec::new();
            }
            (&call.arguments, false)
        }
        AstKind::CallExpression(call) if matches!(parent(), Some(AstKind::ThrowStatement(_))) => {
            (&call.arguments, false)
        }
        AstKind::CallExpression(call) if is_of_a_schema(bindings, call) => {
            let words =
                message_of_a_rule(call).map(out_of_options).filter(|it| is_prose(it)).into_iter();
            return words
                .flat_map(|it| without_acts(bindings, it.span(), [it].into_iter()))
                .collect();
        }
        AstKind::ObjectProperty(it) if describes(bindings, id, it) => {
            return without_acts(bindings, it.span, [&it.value].into_iter());
        }
        _ => return Vec::new(),
    };
    let values = arguments.iter().filter_map(Argument::as_expression).enumerate();
    let words = values.filter(|(at, value)| is_prose(value) || *at == 0 && is_first_a_message);
    words.flat_map(|(_, it)| without_acts(bindings, it.span(), [it].into_iter())).collect()
}

/// The `message` of `{ message: '…' }`, or else the value itself.
fn out_of_options<'e, 'a>(value: &'e Expression<'a>) -> &'e Expression<'a> {
    let Expression::ObjectExpression(options) = value else { return value };
    let mut members = options.properties.iter().filter_map(ObjectPropertyKind::as_property);
    members.find(|it| it.key.is_specific_static_name("message")).map_or(value, |it| &it.value)
}

fn names_an_error(class: &Expression) -> bool {
    last_name(class).is_some_and(|name| name.ends_with("Error") || name.ends_with("Exception"))
}

fn is_backstage<'a>(bindings: &Bindings<'a>, class: &Expression<'a>) -> bool {
    bindings.import_at_root(class).is_some_and(|import| import.module == "@backstage/errors")
}

/// Whether the value is text of several words. One word may well be a code.
fn is_prose(value: &Expression) -> bool {
    match value.get_inner_expression() {
        Expression::StringLiteral(text) => text.value.contains(' '),
        Expression::TemplateLiteral(text) => {
            text.quasis.iter().any(|it| it.value.raw.contains(' '))
        }
        Expression::BinaryExpression(it) => is_prose(&it.left) || is_prose(&it.right),
        Expression::ConditionalExpression(it) => {
            is_prose(&it.consequent) && is_prose(&it.alternate)
        }
        _ => false,
    }
}

/// Whether a text holds no value, such as an amount.
fn is_fixed(text: &Expression) -> bool {
    match text.get_inner_expression() {
        Expression::TemplateLiteral(it) => it.expressions.is_empty(),
        Expression::BinaryExpression(it) => is_fixed(&it.left) && is_fixed(&it.right),
        other => other.is_string_literal(),
    }
}

/// Whether the call is like `z.string().describe('…')`, or is a rule with a message, such as `.min(1, '…')`.
fn is_of_a_schema<'a>(bindings: &Bindings<'a>, call: &CallExpression<'a>) -> bool {
    let is_imported = || {
        bindings
            .import_at_root(&call.callee)
            .is_some_and(|it| is_among(&it.module, SCHEMA_PACKAGES))
    };
    // Backstage hands zod to a callback, so there is no import to go by.
    let is_described_type =
        || call.callee_name() == Some("describe") && links(&call.callee).count() > 2;
    call.callee.is_member_expression() && (is_imported() || is_described_type())
}

/// In `.startsWith('Dear ')` and `.option('-p <port>')`, the words are the rule itself.
fn message_of_a_rule<'c, 'a>(call: &'c CallExpression<'a>) -> Option<&'c Expression<'a>> {
    let is_among =
        |methods: &str| methods.split_whitespace().any(|it| Some(it) == call.callee_name());
    let place = [WORDS_FIRST, WORDS_SECOND].into_iter().position(is_among)?;
    call.arguments.get(place)?.as_expression()
}

/// Whether the member is a fixed description in a schema, or the message of a response that reports an error.
fn describes(bindings: &Bindings, id: NodeId, property: &ObjectProperty) -> bool {
    if !is_prose(&property.value) {
        return false;
    }
    let Some(key) = property.key.static_name() else { return false };
    let mut around = bindings.outwards(id);
    let Some(AstKind::ObjectExpression(object)) = around.next() else { return false };
    let has = |keys: &[&str]| {
        let mut all = object.properties.iter().filter_map(|it| it.as_property()?.key.static_name());
        all.any(|key| keys.contains(&key.as_ref()))
    };
    let callee = around.next().and_then(AstKind::as_call_expression).map(|call| &call.callee);
    let sets_error_status = |link: &Expression| {
        let Expression::CallExpression(call) = link else { return false };
        matches!(call.callee_name(), Some("status" | "code"))
            && matches!(call.arguments.first(), Some(Argument::NumericLiteral(it)) if it.value >= FIRST_ERROR_STATUS)
    };
    let is_schema_type = |member: &ObjectPropertyKind| {
        let value = member.as_property().filter(|it| it.key.is_specific_static_name("type"));
        value.is_some_and(|it| match it.value.get_inner_expression() {
            Expression::StringLiteral(name) => SCHEMA_TYPES.contains(&name.value.as_str()),
            other => bindings.is_global(other),
        })
    };
    let is_in_schema = || {
        has(&["schema", "inputSchema", "parameters"])
            || key != "title" && object.properties.iter().any(is_schema_type)
            || callee.is_some_and(|it| {
                matches!(
                    last_name(it),
                    Some("string" | "number" | "boolean" | "object" | "array" | "enum")
                )
            })
    };
    DESCRIBING_KEYS.contains(&key.as_ref()) && is_fixed(&property.value) && is_in_schema()
        || matches!(key.as_ref(), "error" | "message")
            && callee.is_some_and(|it| links(it).any(sets_error_status))
}
