use acm_source::Span;
use acm_source::script::{Expr, ExprKind, Stmt, visit_expressions};

use super::statements::Flow;
use super::{Doubt, MOST_DEPTH, Machine, Value, builtins};
use crate::collect::{self, Site};

const LOOP_METHODS: &[&str] = &["forEach", "map", "flatMap", "each"];

fn fills_a_list(body: &[Stmt]) -> bool {
    let mut found = false;
    visit_expressions(body, &mut |expression, _| {
        found |=
            matches!(&expression.kind, ExprKind::Member(_, key) if key.as_text() == Some("push"))
    });
    found
}

impl Machine<'_> {
    pub(super) fn call(
        &mut self,
        span: Span,
        callee: &Expr,
        arguments: &[Expr],
        scope: usize,
    ) -> Value {
        let (function, method) = match &callee.kind {
            ExprKind::Member(object, key) => {
                let (object, key) = (
                    self.evaluate(object, scope),
                    self.evaluate(key, scope).text().unwrap_or_default(),
                );
                if let Some(result) = self.method(&object, &key, arguments, scope) {
                    return result;
                }
                (self.member(&object, &key), key)
            }
            _ => (self.evaluate(callee, scope), String::new()),
        };
        let site = Site { span, scope, callee, arguments };
        if let Some(api) = collect::api_of(self, &function, &site) {
            return collect::call(self, &api, &site);
        }
        match &function {
            Value::Closure(_, home) => {
                let (values, nodes) = (self.items(arguments, scope), self.tree.nodes);
                self.tree.helpers.push((span, scope));
                let result = self.invoke(&function, (!values.is_open).then_some(&values.items));
                self.tree.helpers.pop();
                // The code under test, as in `app.listen(…)`, calls back in ways that are not followed.
                if !method.is_empty() && self.tree.nodes == nodes && self.is_under_test(*home) {
                    self.opaque_call("", &site);
                }
                result
            }
            Value::Returning(result) => Value::clone(result),
            Value::Foreign(name) if ["require", "import"].contains(&&**name) => {
                let specifier = arguments
                    .first()
                    .map(|specifier| self.evaluate(specifier, scope))
                    .unwrap_or_default();
                match specifier.as_text().map(|specifier| self.import(specifier, scope)) {
                    Some(Value::Module(module)) if self.is_common_js(module) => {
                        self.modules[module].record.get("exports")
                    }
                    other => other.unwrap_or_default(),
                }
            }
            Value::Foreign(name) if builtins::is_known(name) => {
                let values = self.items(arguments, scope);
                if values.is_open {
                    Value::Unknown
                } else {
                    self.builtin(name, &values.items, scope).unwrap_or_default()
                }
            }
            _ => self.opaque_call(&method, &site),
        }
    }

    fn is_under_test(&self, scope: usize) -> bool {
        !self.is_in_entry(scope) && !crate::is_test_support(&self.source(scope).path)
    }

    pub(super) fn is_common_js(&self, module: usize) -> bool {
        self.modules[module]
            .source
            .script()
            .is_ok_and(|script| script.exports.is_empty() && script.star_exports.is_empty())
    }

    /// Nothing is known of the callee, but a callback that it is given may declare tests or
    /// add rows to a table.
    fn opaque_call(&mut self, method: &str, site: &Site) -> Value {
        for argument in site
            .arguments
            .iter()
            .filter(|argument| matches!(argument.kind, ExprKind::Function(_) | ExprKind::Name(_)))
        {
            if LOOP_METHODS.contains(&method) {
                let callback = self.evaluate(argument, site.scope);
                self.passes(None, |this, _, _| (this.invoke(&callback, None), Flow::Next).1);
            } else if argument.as_function().is_some_and(|function| {
                collect::declares_tests(&function.body) || fills_a_list(&function.body)
            }) {
                let callback = self.evaluate(argument, site.scope);
                self.doubting(Doubt::Condition(None), |this| this.invoke(&callback, None));
            }
        }
        Value::Unknown
    }

    /// Follows a function's body. `None` stands for arguments that are all unknown.
    pub fn invoke(&mut self, function: &Value, arguments: Option<&[Value]>) -> Value {
        let Value::Closure(function, scope) = function else { return Value::Unknown };
        if self.depth >= MOST_DEPTH {
            return Value::Unknown;
        }
        self.depth += 1;
        let inner = self.scope_in(*scope);
        self.bind_items(
            &function.parameters.iter().map(Some).collect::<Vec<_>>(),
            arguments,
            inner,
        );
        let flow = self.block(&function.body, inner);
        self.depth -= 1;
        match flow {
            Flow::Return(value) => value,
            Flow::Next => Value::Undefined,
            _ => Value::Unknown,
        }
    }

    /// The one tag that matters is `each`, whose first line names the columns.
    pub(super) fn tagged(&mut self, tag: &Expr, template: &Expr, scope: usize) -> Value {
        let (Value::Api(api), ExprKind::Template(texts, cells)) =
            (self.evaluate(tag, scope), &template.kind)
        else {
            return Value::Unknown;
        };
        let columns: Vec<&str> = texts[0].split('|').map(str::trim).collect();
        let cells = self.items(cells, scope).items;
        let rows = cells
            .chunks(columns.len())
            .map(|row| Value::object(columns.iter().copied().zip(row.iter().cloned())));
        api.with_table(Value::list(rows))
    }
}
