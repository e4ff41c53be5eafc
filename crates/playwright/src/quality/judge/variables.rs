//! What a variable holds, from its declaration and from all that is assigned to it.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::tree::{Tree, argument, as_call, member};
use super::value::Value;

impl<'a> Tree<'a, '_> {
    pub fn value_of_name(&self, name: &IdentifierReference) -> Value {
        let Some(symbol) = self.symbol_of(name) else {
            return if name.name == "undefined" {
                Value::Undefined
            } else {
                Value::by_name(&name.name)
            };
        };
        let declaration = self.declaration(symbol);
        let typed = || {
            let declared = declaration.as_variable_declarator();
            let value = self.value_of_type(declared.and_then(|it| it.type_annotation.as_deref()));
            // The type `Locator` also admits `rows[0]`, which may be missing.
            if value == Value::Locator { Value::Unknown } else { value }
        };
        let mut values = Vec::new();
        let is_assigned_later = declaration.as_variable_declarator().is_some_and(|declared| {
            declared.init.is_none()
                && !self.parent(self.parent(declaration)).is_iteration_statement()
        });
        if !is_assigned_later {
            values.push(self.value_declared(declaration, &name.name).or_guess(typed));
        }
        for write in self.writes(symbol) {
            let is_certain = !is_assigned_later || !self.may_be_passed_over(write);
            values.push(match self.parent(write) {
                AstKind::AssignmentExpression(set) if set.operator.is_assign() && is_certain => {
                    self.value_of(&set.right).or_guess(typed)
                }
                _ => Value::Unknown,
            });
        }
        let value = Value::any_of(values);
        // A callback that sets a variable may never be called, and a test may ask just that.
        let is_set_by_callback =
            is_assigned_later && !matches!(value, Value::Locator | Value::Page | Value::OwnObject);
        let is_mere_name = name.name == "page" && declaration.as_variable_declarator().is_some();
        if is_set_by_callback || value == Value::Unknown {
            return if is_mere_name { Value::Unknown } else { Value::by_name(&name.name) };
        }
        value
    }

    /// Whether a branch, a loop or a callback other than a `before…` hook lies around the node.
    fn may_be_passed_over(&self, node: AstKind<'a>) -> bool {
        let is_branch = |outer: AstKind| {
            outer.is_iteration_statement()
                || matches!(
                    outer,
                    AstKind::IfStatement(_) | AstKind::SwitchCase(_) | AstKind::TryStatement(_)
                )
        };
        let caller = self.function_around(node).and_then(|it| self.parent(it).as_call_expression());
        let is_callback = caller.and_then(CallExpression::callee_name).is_some_and(|name| {
            !matches!(name, "beforeEach" | "beforeAll" | "test" | "it" | "step")
        });
        is_callback || self.ancestors_in_function(node).any(is_branch)
    }

    fn value_declared(&self, declaration: AstKind<'a>, name: &str) -> Value {
        match declaration {
            AstKind::VariableDeclarator(declared) => match (&declared.id, &declared.init) {
                (BindingPattern::BindingIdentifier(_), Some(initial)) => self.value_of(initial),
                (BindingPattern::ObjectPattern(pattern), Some(initial)) => {
                    let Some(key) = key_bound_to(pattern, name) else { return Value::Unknown };
                    if as_call(initial).is_some_and(CallExpression::is_require_call) {
                        return self.value_imported(&key);
                    }
                    self.value_of_member(initial, &key)
                }
                (BindingPattern::BindingIdentifier(_), None) => {
                    match self.parent(self.parent(declaration)) {
                        AstKind::ForOfStatement(each) => self.value_of_item(&each.right),
                        _ => Value::Unknown,
                    }
                }
                _ => Value::Unknown,
            },
            AstKind::FormalParameter(parameter) => self.value_of_parameter(parameter, name),
            AstKind::Function(_) => self.value_of_function(declaration),
            AstKind::ImportSpecifier(import) => self.value_imported(&import.imported.name()),
            AstKind::CatchParameter(caught) if caught.pattern.is_binding_identifier() => {
                Value::Truthy
            }
            _ => Value::Unknown,
        }
    }

    pub fn value_imported(&self, name: &str) -> Value {
        self.names.export(name).or_guess(|| Value::by_name(name))
    }

    fn value_of_item(&self, list: &'a Expression<'a>) -> Value {
        match self.resolved(list) {
            Expression::ArrayExpression(items) => {
                let items = items.elements.iter().map(ArrayExpressionElement::as_expression);
                let item = Value::any_of(
                    items.map(|it| it.map_or(Value::Unknown, |it| self.value_of(it))),
                );
                if item == Value::Locator { item } else { Value::Unknown }
            }
            Expression::AwaitExpression(wait) => match as_call(&wait.argument).map(|it| &it.callee)
            {
                Some(callee) if self.is_method_of_locator(callee, "all") => Value::Locator,
                _ => Value::Unknown,
            },
            _ => Value::Unknown,
        }
    }

    pub fn is_parameter(&self, code: &Expression, name: &str) -> bool {
        let symbol = code.get_identifier_reference().and_then(|it| self.symbol_of(it));
        code.is_specific_id(name)
            && symbol.is_some_and(|it| self.declaration(it).as_formal_parameter().is_some())
    }

    fn is_method_of_locator(&self, callee: &'a Expression<'a>, wanted: &str) -> bool {
        member(callee)
            .is_some_and(|(on, name)| name == wanted && self.value_of(on) == Value::Locator)
    }

    /// A parameter is a locator when every use of its function in this file passes one.
    fn locator_passed_for(&self, parameter: &'a FormalParameter<'a>) -> Option<Value> {
        let node = AstKind::FormalParameter(parameter);
        let all = &self.parent(node).as_formal_parameters()?.items;
        let place = all.iter().position(|it| it.span == parameter.span)?;
        let passed = |read: AstKind<'a>| {
            let call = self.parent(read).as_call_expression()?;
            let is_callee = call.callee.span() == read.span();
            if is_callee { Some(self.value_of(argument(call, place)?)) } else { None }
        };
        let uses = self.reads(self.symbol_of_function(self.function_around(node)?)?);
        let value = Value::any_of(uses.map(|read| passed(read).unwrap_or_default()));
        (value == Value::Locator).then_some(value)
    }

    fn value_of_parameter(&self, parameter: &'a FormalParameter<'a>, name: &str) -> Value {
        if parameter.optional {
            return Value::Unknown;
        }
        let BindingPattern::ObjectPattern(pattern) = &parameter.pattern else {
            let typed = self.value_of_type(parameter.type_annotation.as_deref());
            return typed.or_guess(|| self.locator_passed_for(parameter).unwrap_or_default());
        };
        let Some(key) = key_bound_to(pattern, name) else { return Value::Unknown };
        Value::by_name(&key).or_guess(|| self.names.fixture(&key))
    }
}

/// The key whose value a pattern gives to this variable, unless the pattern has a default for it.
fn key_bound_to(pattern: &ObjectPattern, variable: &str) -> Option<String> {
    let binds = |entry: &&BindingProperty| match &entry.value {
        BindingPattern::BindingIdentifier(bound) => bound.name == variable,
        _ => false,
    };
    Some(pattern.properties.iter().find(binds)?.key.static_name()?.into_owned())
}
