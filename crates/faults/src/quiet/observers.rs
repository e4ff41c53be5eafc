//! Logging and telemetry.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_semantic::{NodeId, SymbolId};
use oxc_span::GetSpan;

use super::flow::{may_act, without_acts};
use super::{Quiet, is_among, output};
use crate::bindings::{Bindings, Imported, MOST_STEPS, as_call, last_name, links};

/// In `{ init({ logger }) {} }`, the parameter lies in its list, the function, the member and then the object.
const STEPS_TO_THE_OPTIONS: usize = 4;
/// Everything that these packages export only observes.
const PACKAGES: &[&str] = &[
    "@opentelemetry/",
    "@segment/",
    "@sentry/",
    "applicationinsights",
    "bunyan",
    "consola",
    "dd-trace",
    "debug",
    "depd",
    "hot-shots",
    "log4js",
    "loglevel",
    "mixpanel-browser",
    "newrelic",
    "node:console",
    "npmlog",
    "pino",
    "posthog-js",
    "prom-client",
    "tslog",
    "winston",
];
/// These exports only observe, whichever package they come from.
const EXPORTS: &[&str] = &[
    "AnalyticsApi",
    "AnalyticsTracker",
    "AuditorService",
    "AuditorServiceEvent",
    "FastifyBaseLogger",
    "Logger",
    "LoggerService",
    "RootLoggerService",
    "debuglog",
    "useAnalytics",
];
/// These methods of an observer give the program an answer, or a response to send.
const GIVING_METHODS: &[&str] = &["metrics", "prompt"];
/// A method whose name starts so runs a function that it is given.
const RUNNING_STARTS: &[&str] = &["bind", "startActiveSpan", "with", "wrap"];
/// Where no import or type says what an object is, both its name and the method must be in one of these rows.
const HABITS: &[(&[&str], &[&str])] = &[
    (
        &["log", "logger"],
        &["debug", "error", "fatal", "info", "log", "silly", "trace", "verbose", "warn", "warning"],
    ),
    (
        &["analytics", "analyticsapi", "telemetry"],
        &["capture", "captureEvent", "track", "trackEvent"],
    ),
    (&["auditor", "auditorevent", "auditevent"], &["createEvent", "fail", "success"]),
    (&["span"], &["addEvent", "recordException", "setAttributes", "setStatus"]),
];

/// The parts of a node that only observe.
pub(super) fn pieces<'a>(bindings: &Bindings<'a>, id: NodeId, node: AstKind<'a>) -> Vec<Span> {
    let (callee, arguments) = match node {
        AstKind::CallExpression(call) => (&call.callee, &call.arguments),
        AstKind::NewExpression(made) => (&made.callee, &made.arguments),
        AstKind::ObjectProperty(it) if is_handed_on(bindings, &it.value) => return vec![it.span],
        AstKind::AssignmentExpression(it) if is_handed_on(bindings, &it.right) => {
            return vec![it.span];
        }
        _ => return Vec::new(),
    };
    let values = arguments.iter().filter_map(Argument::as_expression);
    let is_observed = observes(bindings, callee, MOST_STEPS) || is_habit(bindings, id, callee);
    if !is_observed || last_name(callee).is_some_and(|name| GIVING_METHODS.contains(&name)) {
        return values.filter(|value| is_handed_on(bindings, value)).map(GetSpan::span).collect();
    }
    if output::may_be_a_result(bindings, id, node) {
        return Vec::new();
    }
    // A tracer runs the real work in a callback.
    let is_work = |value: &Expression| {
        let symbol = value.get_identifier_reference().and_then(|name| bindings.symbol(name));
        value.is_function() || symbol.is_some_and(|it| bindings.function(it).is_some())
    };
    let runs_its_argument =
        last_name(callee).is_some_and(|name| RUNNING_STARTS.iter().any(|it| name.starts_with(it)));
    if runs_its_argument || values.clone().any(is_work) {
        let is_label = |value: &&Expression| {
            value.is_literal()
                || matches!(value, Expression::TemplateLiteral(_) | Expression::ObjectExpression(_))
        };
        let labels = values.filter(is_label);
        return labels.flat_map(|it| without_acts(bindings, it.span(), [it].into_iter())).collect();
    }
    let is_own_chain = |value: &&Expression<'a>| {
        as_call(value).is_some_and(|it| observes(bindings, &it.callee, MOST_STEPS))
    };
    let all = arguments.iter().map(|argument| match argument {
        Argument::SpreadElement(spread) => &spread.argument,
        other => other.to_expression(),
    });
    without_acts(bindings, node.span(), all.filter(|value| !is_own_chain(value)))
}

/// Whether the value is a logger that is given to other code as it is.
fn is_handed_on<'a>(bindings: &Bindings<'a>, value: &Expression<'a>) -> bool {
    let is_named = matches!(value, Expression::Identifier(_)) || value.is_member_expression();
    is_named && (observes(bindings, value, MOST_STEPS) || is_logger_service(bindings, value))
}

fn is_observer_import(import: &Imported) -> bool {
    let is_export = import.name.as_deref().is_some_and(|name| EXPORTS.contains(&name));
    is_among(&import.module, PACKAGES) || is_export && !import.module.starts_with('.')
}

/// Whether a value is a logger or a tracker, or comes from one.
fn observes<'a>(bindings: &Bindings<'a>, value: &Expression<'a>, steps: usize) -> bool {
    let Some(steps) = steps.checked_sub(1) else { return false };
    let takes_a_function = |link: &Expression| {
        as_call(link).is_some_and(|call| {
            call.arguments.iter().filter_map(Argument::as_expression).any(Expression::is_function)
        })
    };
    // What a traced callback returns is the program's own.
    if links(value).any(takes_a_function) {
        return false;
    }
    let has_its_type = |link: &Expression<'a>| {
        let declared = bindings.declared_type(link, MOST_STEPS);
        declared
            .and_then(|it| bindings.import_of_type(it))
            .is_some_and(|it| is_observer_import(&it))
    };
    if bindings.import_at_root(value).is_some_and(|import| is_observer_import(&import))
        || links(value).any(has_its_type)
    {
        return true;
    }
    let Some(Expression::Identifier(root)) = links(value).last() else { return false };
    match bindings.symbol(root) {
        None => root.name == "console",
        Some(symbol) => {
            is_injected_logger(bindings, symbol)
                || bindings.initial_value(symbol).is_some_and(|it| observes(bindings, it, steps))
                || only_logs(bindings, symbol, steps)
        }
    }
}

/// Whether the value is `coreServices.logger`, as a Backstage plugin asks for it.
fn is_logger_service<'a>(bindings: &Bindings<'a>, value: &Expression<'a>) -> bool {
    matches!(last_name(value), Some("logger" | "rootLogger" | "auditor"))
        && bindings
            .import_at_root(value)
            .is_some_and(|it| it.name.as_deref() == Some("coreServices"))
}

/// Whether the symbol is a name in `init({ logger })` that the `deps` beside it fill with a logger.
fn is_injected_logger(bindings: &Bindings, symbol: SymbolId) -> bool {
    let node = bindings.semantic.symbol_declaration(symbol);
    if !matches!(node.kind(), AstKind::FormalParameter(_)) {
        return false;
    }
    let name = bindings.semantic.scoping().symbol_name(symbol);
    let Some(options) = bindings
        .outwards(node.id())
        .take(STEPS_TO_THE_OPTIONS)
        .find_map(AstKind::as_object_expression)
    else {
        return false;
    };
    let Some(Expression::ObjectExpression(deps)) = member(options, "deps") else { return false };
    member(deps, name).is_some_and(|value| is_logger_service(bindings, value))
}

fn member<'e, 'a>(object: &'e ObjectExpression<'a>, key: &str) -> Option<&'e Expression<'a>> {
    let mut members = object.properties.iter().filter_map(ObjectPropertyKind::as_property);
    Some(&members.find(|it| it.key.is_specific_static_name(key))?.value)
}

/// Whether the symbol is a function of this file whose every statement logs.
fn only_logs<'a>(bindings: &Bindings<'a>, symbol: SymbolId, steps: usize) -> bool {
    let logs = |value: &Expression<'a>| {
        as_call(value).is_some_and(|call| {
            let mut values = call.arguments.iter().filter_map(Argument::as_expression);
            observes(bindings, &call.callee, steps)
                && !output::prints(bindings, call)
                && !values.any(|it| may_act(bindings, &Quiet::default(), it))
        })
    };
    let body = match (bindings.declaration(symbol), bindings.initial_value(symbol)) {
        (AstKind::Function(function), _) => function.body.as_deref(),
        (_, Some(Expression::ArrowFunctionExpression(arrow))) => match &arrow.body {
            ArrowFunctionBody::FunctionBody(body) => Some(&**body),
            value => return logs(value.to_expression()),
        },
        _ => None,
    };
    body.is_some_and(|body| {
        let is_log = |each: &Statement<'a>| matches!(each, Statement::ExpressionStatement(it) if logs(&it.expression));
        !body.statements.is_empty() && body.statements.iter().all(is_log)
    })
}

/// Whether it is a call such as `ctx.logger.warn(…)` whose result is not used, on an object that this file does not
/// build.
fn is_habit<'a>(bindings: &Bindings<'a>, id: NodeId, callee: &Expression<'a>) -> bool {
    let Some(member) = callee.get_inner_expression().as_member_expression() else { return false };
    let Some(method) = member.static_property_name() else { return false };
    let Some((names, _)) = HABITS.iter().find(|(_, methods)| methods.contains(&method)) else {
        return false;
    };
    let is_named = |name: &str| {
        let name = name.trim_start_matches('_').to_lowercase();
        names.contains(&name.as_str()) || names.contains(&"logger") && name.ends_with("logger")
    };
    // A child logger may be made on the way: `logger.child({ id }).info(…)`.
    let mut owners = links(member.object()).filter_map(last_name).filter(|name| *name != "child");
    let is_built_here = member.object().get_identifier_reference().is_some_and(|name| {
        let value = bindings.symbol(name).and_then(|symbol| bindings.initial_value(symbol));
        matches!(value, Some(Expression::ObjectExpression(_) | Expression::ArrayExpression(_)))
    });
    let is_passage = |node: &AstKind| {
        matches!(
            node,
            AstKind::ChainExpression(_)
                | AstKind::AwaitExpression(_)
                | AstKind::LogicalExpression(_)
        )
    };
    let is_unused = matches!(
        bindings.outwards(id).find(|node| !is_passage(node)),
        Some(AstKind::ExpressionStatement(_) | AstKind::ArrowFunctionExpression(_))
    );
    owners.next().is_some_and(is_named) && !is_built_here && (is_unused || method == "createEvent")
}
