//! A runner's function with the modifiers that have been chained onto it.

use std::rc::Rc;

use acm_runners::Runner;
use acm_source::Span;
use acm_source::script::Expr;

use super::{Mark, Mode};
use crate::evaluate::{Machine, Value, negated};
use crate::{Diagnostic, State};

pub(super) const TESTS: &[&str] = &["it", "test", "specify"];
pub(super) const SUITES: &[&str] = &["describe", "suite", "context"];
const HOOKS: &[&str] = &[
    "beforeAll",
    "beforeEach",
    "afterEach",
    "afterAll",
    "before",
    "after",
    "setup",
    "teardown",
    "suiteSetup",
    "suiteTeardown",
];
/// Each of these takes arguments and gives a test function back.
const FACTORIES: &[&str] =
    &["each", "for", "skipIf", "runIf", "if", "todoIf", "failingIf", "extend"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Module,
    Test,
    Suite,
    Hook(&'static str),
    Expect,
}

#[derive(Clone, Debug)]
pub(crate) struct Api {
    pub(super) role: Role,
    pub(super) marks: Vec<Mark>,
    pub(super) is_only: bool,
    pub(super) mode: Option<Mode>,
    /// This is the last member in the chain, if that is no modifier: `each` or `configure`.
    pub(super) method: Option<String>,
    pub(super) table: Option<Value>,
    /// `.for` hands over a row whole, where `.each` spreads it.
    pub(super) keeps_rows: bool,
}

/// A call as it is written in the source, with the scope that it is evaluated in.
pub(crate) struct Site<'a> {
    pub span: Span,
    pub scope: usize,
    pub callee: &'a Expr,
    pub arguments: &'a [Expr],
}

impl From<Api> for Value {
    fn from(api: Api) -> Self {
        Self::Api(Rc::new(api))
    }
}

impl Api {
    pub(super) fn new(role: Role) -> Self {
        Self {
            role,
            marks: Vec::new(),
            is_only: false,
            mode: None,
            method: None,
            table: None,
            keeps_rows: false,
        }
    }

    fn named(name: &str) -> Option<Self> {
        let declaring = |name: &str| {
            [(TESTS, Role::Test), (SUITES, Role::Suite)]
                .iter()
                .find(|(names, _)| names.contains(&name))
                .map(|&(_, role)| Self::new(role))
        };
        let prefixed = || match name.split_at_checked(1)? {
            ("x", rest) => Some(Self { marks: vec![Mark::new(State::Skip)], ..declaring(rest)? }),
            ("f", rest) => Some(Self { is_only: true, ..declaring(rest)? }),
            _ => None,
        };
        let hook =
            || HOOKS.iter().find(|hook| **hook == name).map(|hook| Self::new(Role::Hook(hook)));
        declaring(name)
            .or_else(prefixed)
            .or_else(hook)
            .or_else(|| ["expect", "assert"].contains(&name).then(|| Self::new(Role::Expect)))
    }

    pub fn member(&self, name: &str) -> Value {
        let mut api = self.clone();
        match (self.role, name) {
            (Role::Hook(_) | Role::Expect, "soft" | "poll" | "extend" | "configure") => {}
            (Role::Hook(_) | Role::Expect, _) => return Value::Unknown,
            (_, "default") => api = Self::new(Role::Test),
            (_, "mergeTests") => {
                api = Self { method: Some("extend".to_owned()), ..Self::new(Role::Test) }
            }
            _ => return named_api(name).unwrap_or_else(|| self.modified(name)),
        }
        api.into()
    }

    /// Applies a member that is no function of the runner, such as `skip` or `each`.
    fn modified(&self, name: &str) -> Value {
        let mut api = self.clone();
        match (self.role, name) {
            (Role::Module, "skip" | "todo" | "only") => return Self::new(Role::Test).member(name),
            (Role::Module, _) => return Value::Foreign(format!("runner.{name}").into()),
            (_, "skip") => api.marks.push(Mark::new(State::Skip)),
            (_, "todo") => api.marks.push(Mark::new(State::Todo)),
            (_, "fixme") => api.marks.push(Mark::new(State::Fixme)),
            (_, "fail" | "fails" | "failing") => api.marks.push(Mark::new(State::ExpectedToFail)),
            (_, "only") => api.is_only = true,
            (_, "concurrent" | "parallel") => api.mode = Some(Mode::Parallel),
            (_, "serial" | "sequential") => api.mode = Some(Mode::Serial),
            (_, "shuffle") => {}
            _ => api.method = Some(name.to_owned()),
        }
        api.into()
    }

    pub fn with_table(&self, table: Value) -> Value {
        Self {
            keeps_rows: self.method.as_deref() == Some("for"),
            method: None,
            table: Some(table),
            ..self.clone()
        }
        .into()
    }
}

/// Gives the runner's global function of this name, such as `describe` or `xit`.
pub(crate) fn named_api(name: &str) -> Option<Value> {
    Api::named(name).map(Value::from)
}

pub(crate) fn module_api(machine: &mut Machine, specifier: &str) -> Option<Value> {
    let framework = Runner::of_module(specifier)?;
    // Cypress and WebdriverIO run on Mocha.
    let is_host =
        framework == Runner::Mocha && machine.tree.framework.is_some_and(Runner::drives_a_browser);
    if machine.tree.nodes == 0 && !is_host {
        machine.tree.framework = Some(framework);
    }
    let is_callable = matches!(framework, Runner::Node | Runner::Ava | Runner::Tape);
    Some(Api::new(if is_callable { Role::Test } else { Role::Module }).into())
}

/// Gives the runner's function that `callee` stands for, if any.
pub(crate) fn api_of(machine: &mut Machine, callee: &Value, site: &Site) -> Option<Api> {
    match callee {
        Value::Api(api) => Some((**api).clone()),
        // This case reads code such as `const maybe = hasDocker ? describe : describe.skip`.
        Value::Either(either) => {
            let (yes, no) =
                (api_of(machine, &either.yes, site)?, api_of(machine, &either.no, site)?);
            let under = |api: &Api, condition: String| -> Vec<Mark> {
                api.marks
                    .iter()
                    .map(|mark| Mark { condition: Some(condition.clone()), ..mark.clone() })
                    .collect()
            };
            let marks =
                [under(&yes, either.condition.clone()), under(&no, negated(&either.condition))]
                    .concat();
            Some(Api { marks, is_only: yes.is_only && no.is_only, ..yes })
        }
        Value::Unknown | Value::Foreign(_) => by_name(machine, callee, site),
        _ => None,
    }
}

/// Recognises a `test` by its name where it cannot be traced to a runner, as with a package of fixtures.
fn by_name(machine: &mut Machine, callee: &Value, site: &Site) -> Option<Api> {
    let written = site.callee.path();
    let (root, members) = written.split_first()?;
    let is_declaring = |name: &&str| ["test", "it", "describe"].contains(name);
    let origin = machine.lookup(root, site.scope);
    let exported = match &origin {
        Value::Foreign(name) if machine.is_imported(root, site.scope) || is_declaring(root) => {
            name.rsplit('.').next().filter(is_declaring)
        }
        _ => None,
    };
    if origin.is_known() || members.contains(&"()") {
        return None;
    }
    let name = exported.or(Some(*root).filter(is_declaring))?;
    let api =
        members.iter().try_fold(Api::named(name)?, |api, member| match api.member(member) {
            Value::Api(next) => Some((*next).clone()),
            _ => None,
        })?;
    // A variable that is only named `test`, as in `test.run()` in a loop, is not the runner's function.
    let is_package = matches!(callee, Value::Foreign(_));
    let takes_callback = site.arguments.iter().any(|argument| argument.as_function().is_some());
    let is_factory = api.method.as_deref().is_some_and(|method| FACTORIES.contains(&method));
    if !(is_package
        || is_factory
        || !api.marks.is_empty()
        || api.method.is_none() && takes_callback)
    {
        return None;
    }
    machine.tree.is_test_imported |= is_package || machine.is_imported(root, site.scope);
    if matches!(&origin, Value::Foreign(name) if name.starts_with('.')) {
        let message = format!(
            "The file that `{root}` comes from was not found, so it is assumed to be the runner's."
        );
        let diagnostic = Diagnostic::warning(
            "unresolved-test-import",
            &machine.source(site.scope).path,
            message,
        );
        machine.tree.diagnostics.push(diagnostic);
    }
    Some(api)
}
