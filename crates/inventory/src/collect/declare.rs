//! Turns the calls of a runner's functions into the suites and tests of a tree.

use acm_base::digest;
use acm_runners::Runner;
use acm_source::Span;
use acm_source::script::ExprKind;

use super::api::{Api, Role, Site};
use super::options::{apply_options, mark_if};
use super::{Mark, Node, body, table};
use crate::evaluate::{Doubt, MOST_PASSES, Machine, Value};
use crate::{Diagnostic, State};

/// No real file declares this many tests and suites. The limit bounds the memory that nested tables take.
const MOST_NODES: usize = 20_000;

pub(crate) fn call(machine: &mut Machine, api: &Api, site: &Site) -> Value {
    let first = |machine: &mut Machine| {
        site.arguments.first().map_or(Value::Undefined, |first| machine.evaluate(first, site.scope))
    };
    match (api.role, api.method.as_deref()) {
        (Role::Module, _) => {}
        (Role::Expect, _) => return api.clone().into(),
        (Role::Hook(name), _) => hook(machine, name, site),
        (_, Some("extend")) => return Api::new(Role::Test).into(),
        (_, Some("each" | "for")) => return api.with_table(first(machine)),
        (_, Some(method @ ("skipIf" | "runIf" | "if" | "todoIf" | "failingIf"))) => {
            let state = match method {
                "todoIf" => State::Todo,
                "failingIf" => State::ExpectedToFail,
                _ => State::Skip,
            };
            let (value, mut api) = (first(machine), Api { method: None, ..api.clone() });
            let text = site
                .arguments
                .first()
                .map(|test| machine.excerpt(test.span, site.scope))
                .unwrap_or_default();
            api.marks.extend(mark_if(state, value.truth(), text, matches!(method, "runIf" | "if")));
            return api.into();
        }
        (_, Some("configure")) => {
            let options = first(machine);
            apply_options(&options, None, machine.tree.current());
        }
        (_, Some("setTimeout")) => machine.tree.current().timeout = first(machine).as_number(),
        (_, Some("slow")) => machine.tree.current().is_slow = true,
        (_, Some(_)) => {}
        (_, None) => declare(machine, api, site),
    }
    Value::Unknown
}

pub(super) fn line_of(machine: &Machine, span: Span, scope: usize) -> Option<u32> {
    let source = machine.source(scope);
    Some(source.line_of(span.start))
}

/// A skip or an annotation in a `before` hook holds for the whole suite.
fn hook(machine: &mut Machine, name: &'static str, site: &Site) {
    let callback =
        site.arguments.last().map(|last| machine.evaluate(last, site.scope)).unwrap_or_default();
    let mut found = Node::default();
    body::read(machine, &callback, &mut found);
    let suite = machine.tree.current();
    suite.hooks.push(name);
    if name.starts_with("before") {
        suite.marks.extend(found.marks);
        suite.annotations.extend(found.annotations);
    }
}

/// Playwright's `test.skip(condition, reason)` outside a test holds for the suite or file around it.
fn mark_suite(machine: &mut Machine, state: State, values: &[Value], site: &Site) {
    let opened = machine.tree.current().doubts;
    let mut conditions: Vec<String> = machine
        .doubts
        .iter()
        .skip(opened)
        .map(|doubt| match doubt {
            Doubt::Condition(Some(condition)) => condition.clone(),
            _ => body::UNSTATED.to_owned(),
        })
        .collect();
    let holds = match values.first() {
        None => Some(true),
        // Playwright calls a function with the fixtures, so its result is not known.
        Some(Value::Closure(..)) => None,
        Some(test) => test.truth(),
    };
    match holds {
        Some(false) => return,
        Some(true) => {}
        None => conditions.push(machine.excerpt(site.arguments[0].span, site.scope)),
    }
    let mark = body::mark(machine, state, conditions, site.arguments.get(1), site.span, site.scope);
    machine.tree.current().marks.push(mark);
}

fn declare(machine: &mut Machine, api: &Api, site: &Site) {
    let values: Vec<Value> =
        site.arguments.iter().map(|argument| machine.evaluate(argument, site.scope)).collect();
    let is_function = |value: &Value| matches!(value, Value::Closure(..));
    let has_title = values
        .first()
        .is_some_and(|first| first.as_text().is_some() || values.iter().skip(1).any(is_function));
    // Under other runners, `it.skip(title)` declares a test whose title is not known.
    let is_modifier =
        values.len() != 1 || machine.tree.is(Runner::Playwright) || machine.tree.is_test_imported;
    let marks_suite =
        api.role == Role::Test && !has_title && is_modifier && !machine.tree.is(Runner::Node);
    if marks_suite && let Some(mark) = api.marks.first() {
        return mark_suite(machine, mark.state, &values, site);
    }
    // AVA takes a macro in place of a title and a function, and the macro makes the title.
    let is_macro = |first: &Value| machine.tree.is(Runner::Ava) && first.as_text().is_none();
    let has_title =
        has_title || values.first().is_some_and(|first| !first.is_known() || is_macro(first));
    let rest = usize::from(has_title).min(values.len());
    let callback = values[rest..]
        .iter()
        .find(|value| is_function(value))
        .or_else(|| values[rest..].iter().find(|value| !value.is_known()));
    let mut node = new_node(machine, api, site);
    let title_value = if has_title { values.first() } else { None };
    (node.title, node.written_title) = title(machine, title_value, site, callback);
    node.timeout = values[rest..].last().and_then(Value::as_number);
    for (options, written) in values.iter().zip(site.arguments).skip(rest) {
        apply_options(options, Some((machine, written, site.scope)), &mut node);
    }
    let line = line_of(machine, site.span, site.scope);
    node.marks.iter_mut().for_each(|mark| mark.line = line);
    check(machine, &mut node, callback, site);

    let Some(table) = &api.table else { return add(machine, node, callback, Some(&[])) };
    let Some(rows) = table.items().filter(|rows| rows.len() <= MOST_PASSES) else {
        let node = Node { title: None, is_uncounted: true, ..node };
        return machine.doubting(Doubt::Loop, |machine| add(machine, node, callback, None));
    };
    for (index, row) in rows.iter().enumerate() {
        let title = node
            .title
            .as_deref()
            .and_then(|pattern| table::title(&machine.tree, pattern, &rows, index));
        let arguments =
            if api.keeps_rows { Some(vec![row.clone()]) } else { table::arguments(&rows, index) };
        add(machine, Node { title, ..node.clone() }, callback, arguments.as_deref());
    }
}

fn new_node(machine: &mut Machine, api: &Api, site: &Site) -> Node {
    let calls: Vec<(Span, usize)> =
        machine.tree.helpers.iter().copied().chain([(site.span, site.scope)]).collect();
    let places: Vec<(&str, u32)> = calls
        .iter()
        .map(|&(span, scope)| (machine.source(scope).path.as_str(), span.start))
        .collect();
    let elsewhere = || {
        Some(format!(
            "{}:{}",
            machine.source(site.scope).path,
            line_of(machine, site.span, site.scope)?
        ))
    };
    let is_in_unknown_loop = machine.doubts.iter().any(|doubt| matches!(doubt, Doubt::Loop));
    Node {
        is_test: api.role == Role::Test,
        site: digest(places),
        span: calls
            .iter()
            .rev()
            .find(|&&(_, scope)| machine.is_in_entry(scope))
            .map(|&(span, _)| span)
            .unwrap_or_default(),
        declared_at: if machine.is_in_entry(site.scope) { None } else { elsewhere() },
        marks: api.marks.clone(),
        is_only: api.is_only,
        mode: api.mode,
        is_parameterized: api.table.is_some(),
        is_in_loop: machine.tree.loops > 0,
        is_in_condition: machine.doubts.iter().any(|doubt| matches!(doubt, Doubt::Condition(_))),
        is_in_function: !machine.tree.helpers.is_empty(),
        is_uncounted: is_in_unknown_loop,
        ..Node::default()
    }
}

/// Gives the title's value if that is known, and the title as it is written.
fn title(
    machine: &Machine,
    value: Option<&Value>,
    site: &Site,
    callback: Option<&Value>,
) -> (Option<String>, String) {
    let Some((value, written)) = value.zip(site.arguments.first()) else {
        let name = callback
            .and_then(|callback| callback.get("name").text())
            .unwrap_or_else(|| "<anonymous>".to_owned());
        let name = if machine.tree.is(Runner::Node) { name } else { String::new() };
        return (Some(name.clone()), name);
    };
    // A function or a class stands for its name.
    let known = if value.is_primitive() {
        value.text()
    } else if value.is_known() {
        value.get("name").as_text().map(str::to_owned)
    } else {
        None
    };
    let text = machine.excerpt(written.span, site.scope);
    let written = match &written.kind {
        ExprKind::Text(literal) => literal.clone(),
        ExprKind::Template(..) => text
            .strip_prefix('`')
            .map_or(text.as_str(), |rest| rest.strip_suffix('`').unwrap_or(rest))
            .to_owned(),
        _ => text,
    };
    (known, written)
}

/// Reports a declaration for which the runner refuses the file, and gives a test without a body its state.
fn check(machine: &mut Machine, node: &mut Node, callback: Option<&Value>, site: &Site) {
    let (path, line) =
        (machine.source(site.scope).path.clone(), line_of(machine, site.span, site.scope));
    let framework = machine.tree.framework.unwrap_or(Runner::Jest);
    let is_async = matches!(callback, Some(Value::Closure(function, _)) if function.is_async);
    let lacks_body = node.is_test && callback.is_none() && node.marks.is_empty();
    let refusal = match framework {
        Runner::Jest if is_async && !node.is_test => {
            Some(("async-describe", "Jest refuses a `describe` whose callback is async."))
        }
        Runner::Jest | Runner::Playwright if lacks_body => {
            Some(("test-without-body", "The runner refuses a test without a function."))
        }
        Runner::Playwright if node.tags.iter().any(|tag| !tag.starts_with('@')) => {
            Some(("tag-without-at", "Playwright refuses a tag that does not start with @."))
        }
        _ => None,
    };
    if let Some((code, message)) = refusal {
        machine
            .tree
            .diagnostics
            .push(Diagnostic { line_start: line, ..Diagnostic::error(code, &path, message) });
        machine.tree.is_rejected = true;
    } else if lacks_body && !matches!(framework, Runner::Node | Runner::Ava) {
        let state = if matches!(framework, Runner::Vitest | Runner::Bun) {
            State::Todo
        } else {
            State::Skip
        };
        node.marks.push(Mark { line, ..Mark::new(state) });
    }
}

fn add(
    machine: &mut Machine,
    mut node: Node,
    callback: Option<&Value>,
    arguments: Option<&[Value]>,
) {
    if machine.tree.nodes >= MOST_NODES {
        return machine.exhaust();
    }
    machine.effects += 1;
    node.doubts = machine.doubts.len();
    let (is_test, callback) = (node.is_test, callback.unwrap_or(&Value::Undefined));
    let has_subtests = is_test && body::read(machine, callback, &mut node);
    machine.tree.open(node);
    if has_subtests {
        // The context's `test` declares subtests. The context's `skip` was already read with the body.
        machine.invoke(callback, Some(&[Value::object([("test", Api::new(Role::Test).into())])]));
    } else if !is_test {
        machine.invoke(callback, arguments);
    }
    machine.tree.close();
}
