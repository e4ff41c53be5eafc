//! Calls that Vue's or Svelte's compiler reads and replaces. It knows them only in their usual place and form.

use acm_source::{Guard, is_component};
use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::{GetSpan, Span};

/// Their arguments declare what a component takes and gives.
const DECLARATIONS: &[&str] = &[
    "defineEmits",
    "defineModel",
    "defineOptions",
    "definePageMeta",
    "defineProps",
    "defineSlots",
];
const OTHER_MACROS: &[&str] = &[
    "$bindable",
    "$derived",
    "$effect",
    "$host",
    "$inspect",
    "$props",
    "$state",
    "defineExpose",
    "withDefaults",
];
/// Members of a Vue component that declare, as the macros do.
const OPTIONS: &[&str] = &["components", "directives", "emits", "inheritAttrs", "name", "props"];
/// Members of a declaration that are code.
const CODE_MEMBERS: &[&str] = &["default", "get", "set"];

/// Whether a file can have macros. Svelte also compiles `name.svelte.ts`.
pub(crate) fn are_in(path: &str) -> bool {
    is_component(path) || path.ends_with(".svelte.ts") || path.ends_with(".svelte.js")
}

/// `$state` for `$state(…)` and for `$state.raw(…)`.
fn name_of<'a>(call: &CallExpression<'a>) -> Option<&'a str> {
    let root = call.callee.as_member_expression().map_or(&call.callee, MemberExpression::object);
    let name = root.get_identifier_reference()?.name.as_str();
    (DECLARATIONS.contains(&name) || OTHER_MACROS.contains(&name)).then_some(name)
}

pub(crate) fn is_call(value: &Expression) -> bool {
    matches!(value.get_inner_expression(), Expression::CallExpression(call) if name_of(call).is_some())
}

/// Vue reads the members of a macro's arguments.
pub(crate) fn pinned_parts(call: &CallExpression) -> Vec<Span> {
    match name_of(call) {
        Some(name) if name.starts_with('$') => vec![call.callee.span()],
        Some(_) => call.arguments.iter().map(GetSpan::span).chain([call.callee.span()]).collect(),
        None => Vec::new(),
    }
}

/// The code of a statement that must stay as it is written, although its parts need not.
pub(crate) fn pinned_in(statement: &Statement) -> Vec<Span> {
    match statement {
        Statement::ExpressionStatement(it) => match &it.expression {
            Expression::AssignmentExpression(set) if is_call(&set.right) => vec![it.span, set.span],
            Expression::CallExpression(call)
                if name_of(call).is_some_and(|name| name != "$effect") =>
            {
                vec![it.span]
            }
            _ => Vec::new(),
        },
        // Svelte's `$: total = …` also declares `total`.
        Statement::LabeledStatement(it) if it.label.name == "$" => match &it.body {
            Statement::ExpressionStatement(body) => vec![it.span, body.expression.span()],
            _ => vec![it.span],
        },
        _ => Vec::new(),
    }
}

/// In Svelte's `export let size = 2`, the value is a default. `ancestors` are the nodes around `piece`.
pub(crate) fn omitted_prop(ancestors: &[AstKind], piece: Span) -> Option<Guard> {
    let [_, AstKind::ExportDeclaration(_), AstKind::VariableDeclaration(variables), ..] = ancestors
    else {
        return None;
    };
    let prop = variables.declarations.iter().find(|it| it.span.contains_inclusive(piece))?;
    (!variables.kind.is_const()).then(|| Guard::Omitted(prop.id.span()))
}

/// The name of the macro that `node` calls. No fault may take that away, unless the macro is an effect.
pub(crate) fn name_in(node: AstKind) -> Option<Span> {
    let call = node.as_call_expression()?;
    if name_of(call)? == "$effect" { None } else { Some(call.callee.span()) }
}

/// The code at `node` that only declares: the types of props, the names of events, and debugging aids.
pub(crate) fn declarations(node: AstKind) -> Vec<Span> {
    match node {
        AstKind::CallExpression(call) => match name_of(call) {
            Some("$inspect") => vec![call.span],
            Some(name) if DECLARATIONS.contains(&name) => call
                .arguments
                .iter()
                .filter_map(Argument::as_expression)
                .flat_map(declaring_parts)
                .collect(),
            _ => Vec::new(),
        },
        AstKind::ExportDefaultDeclaration(export) => {
            let options = match export.declaration.as_expression() {
                Some(Expression::CallExpression(call)) => {
                    call.arguments.first().and_then(Argument::as_expression)
                }
                other => other,
            };
            let Some(Expression::ObjectExpression(options)) = options else { return Vec::new() };
            members(options, OPTIONS).flat_map(|option| declaring_parts(&option.value)).collect()
        }
        _ => Vec::new(),
    }
}

fn members<'o, 'a>(
    object: &'o ObjectExpression<'a>,
    names: &[&str],
) -> impl Iterator<Item = &'o ObjectProperty<'a>> {
    let all = object.properties.iter().filter_map(ObjectPropertyKind::as_property);
    all.filter(|member| member.key.static_name().is_some_and(|name| names.contains(&&*name)))
}

fn declaring_parts(value: &Expression) -> Vec<Span> {
    let Expression::ObjectExpression(object) = value else { return vec![value.span()] };
    let code = Vec::from_iter(members(object, CODE_MEMBERS).map(|member| member.span));
    let all = object.properties.iter().filter_map(ObjectPropertyKind::as_property);
    let of_member = |member: &ObjectProperty| match &member.value {
        Expression::ObjectExpression(_) => declaring_parts(&member.value),
        _ => vec![member.span],
    };
    all.filter(|member| !code.contains(&member.span)).flat_map(of_member).collect()
}
