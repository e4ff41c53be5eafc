//! What the names that cross files stand for. They are matched by name alone, so a name is known only
//! as far as all that bear it agree.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use acm_source::Source;
use oxc_ast::AstKind;
use oxc_ast::ast::*;

use super::tree::{Tree, argument, member, with_bindings};
use super::value::Value;

/// The second reading follows a name to what the first learnt, as in `this.first = this.rows.first()`.
const READINGS: usize = 2;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Export,
    Member,
    Fixture,
}

#[derive(Default)]
pub(in crate::quality) struct Names {
    values: HashMap<(Place, String), Value>,
    /// The functions that throw or assert.
    failing: HashSet<String>,
    /// The functions that drop the failure of their callback.
    swallowing: HashSet<String>,
}

/// Plain data is left unknown, since other code may change it, and a test may be about it.
fn lasting(value: Value) -> Value {
    match value {
        Value::Page | Value::Locator | Value::OwnObject | Value::Function(_) | Value::Expect(_) => {
            value
        }
        _ => Value::Unknown,
    }
}

impl Names {
    pub fn of(sources: &[Arc<Source>]) -> Self {
        let mut known = Self::default();
        for _ in 0..READINGS {
            let mut next = Self::default();
            for source in sources {
                with_bindings(source, &known, |tree| {
                    tree.nodes().for_each(|node| next.learn(tree.afresh(), node));
                });
            }
            known = next;
        }
        known
    }

    fn learn<'a>(&mut self, tree: &Tree<'a, '_>, node: AstKind<'a>) {
        if let Some((place, name, value)) = tree.definition(node) {
            let value = lasting(value);
            self.values
                .entry((place, name))
                .and_modify(|known| *known = known.clone().or_else(value.clone()))
                .or_insert(value);
        }
        if node.is_function_like()
            && let Some(name) = tree.name_of_function(node)
        {
            if tree.afresh().can_fail(node) {
                self.failing.insert(name);
            } else if tree.afresh().swallows_callback(node) {
                self.swallowing.insert(name);
            }
        }
    }

    fn get(&self, place: Place, name: &str) -> Value {
        self.values.get(&(place, name.to_owned())).cloned().unwrap_or_default()
    }

    pub(super) fn export(&self, name: &str) -> Value {
        self.get(Place::Export, name)
    }

    pub(super) fn member(&self, name: &str) -> Value {
        self.get(Place::Member, name)
    }

    pub(super) fn fixture(&self, name: &str) -> Value {
        self.get(Place::Fixture, name)
    }

    pub(super) fn has(&self, name: &str) -> bool {
        [Place::Export, Place::Member]
            .iter()
            .any(|&it| self.values.contains_key(&(it, name.to_owned())))
    }

    pub(super) fn is_swallowing(&self, function: &str) -> bool {
        self.swallowing.contains(function)
    }

    pub(super) fn is_failing(&self, function: &str) -> bool {
        self.failing.contains(function)
    }
}

impl<'a> Tree<'a, '_> {
    fn name_of_function(&self, function: AstKind<'a>) -> Option<String> {
        if let Some(name) = function.as_function().and_then(Function::name) {
            return Some(name.to_string());
        }
        match self.parent(function) {
            AstKind::VariableDeclarator(it) => Some(it.id.get_identifier_name()?.to_string()),
            AstKind::MethodDefinition(it) => Some(it.key.name()?.into_owned()),
            AstKind::PropertyDefinition(it) => Some(it.key.name()?.into_owned()),
            AstKind::ObjectProperty(it) => Some(it.key.name()?.into_owned()),
            _ => None,
        }
    }

    /// The name that this node gives a value to, if other files can use it.
    fn definition(&self, node: AstKind<'a>) -> Option<(Place, String, Value)> {
        let is_top_level = || self.function_around(node).is_none();
        let (place, name, value) = match node {
            AstKind::VariableDeclarator(it) if is_top_level() => {
                let value = self.value_of(it.init.as_ref()?);
                (Place::Export, it.id.get_identifier_name()?.to_string(), value)
            }
            AstKind::Function(it) if it.is_declaration() && is_top_level() => {
                (Place::Export, it.name()?.to_string(), self.value_of_function(node))
            }
            AstKind::Class(it) => {
                (Place::Export, it.name()?.to_string(), Value::Function(Box::new(Value::OwnObject)))
            }
            AstKind::ExportSpecifier(it) if it.local.name() != it.exported.name() => {
                let value = match &it.local {
                    ModuleExportName::IdentifierReference(local) => self.value_of_name(local),
                    other => self.value_imported(&other.name()),
                };
                (Place::Export, it.exported.name().to_string(), value)
            }
            AstKind::MethodDefinition(it) => {
                let method = self.value_of_function(AstKind::Function(&it.value));
                let value = if it.kind.is_get() { method.returned() } else { method };
                (Place::Member, it.key.name()?.into_owned(), value)
            }
            AstKind::PropertyDefinition(it) => {
                (Place::Member, it.key.name()?.into_owned(), self.value_of_field(it)?)
            }
            AstKind::FormalParameter(it) if it.has_modifier() && !it.optional => {
                let value = self.value_of_type(it.type_annotation.as_deref());
                (Place::Member, it.pattern.get_identifier_name()?.to_string(), value)
            }
            AstKind::AssignmentExpression(it) => {
                let target = it.left.as_member_expression()?;
                (Place::Member, target.static_property_name()?.to_owned(), self.value_of(&it.right))
            }
            AstKind::ObjectProperty(it) if !self.is_option(node) => {
                let value = self.value_of(&it.value);
                let value = if it.kind == PropertyKind::Get { value.returned() } else { value };
                (Place::Member, it.key.name()?.into_owned(), value)
            }
            AstKind::CallExpression(call) => {
                let value = self.value_of(argument(call, 0)?);
                (Place::Fixture, self.fixture_provided_by(call)?, value)
            }
            _ => return None,
        };
        Some((place, name, value))
    }

    /// Gives `None` for a field that only its assignments tell about.
    fn value_of_field(&self, field: &'a PropertyDefinition<'a>) -> Option<Value> {
        if field.optional {
            return Some(Value::Unknown);
        }
        if let Some(initial) = &field.value {
            return Some(self.value_of(initial));
        }
        match &field.type_annotation.as_ref()?.type_annotation {
            TSType::TSTypeReference(_) => None,
            _ => Some(Value::Unknown),
        }
    }

    /// Whether a property is one of the options of a call, such as the `name` of a role.
    fn is_option(&self, property: AstKind<'a>) -> bool {
        let call = self.parent(self.parent(property)).as_call_expression();
        call.and_then(|call| member(&call.callee)).is_some_and(|(_, name)| name != "freeze")
    }

    /// The fixture that a call provides: `cart` for the `use` in `cart: async ({ page }, use) => use(new
    /// Cart(page))`.
    fn fixture_provided_by(&self, call: &'a CallExpression<'a>) -> Option<String> {
        let declaration =
            self.declaration(self.symbol_of(call.callee.get_identifier_reference()?)?);
        declaration.as_formal_parameter()?;
        let mut around = self.ancestors(self.function_around(declaration)?);
        let property = around.find(|outer| outer.as_array_expression().is_none())?;
        Some(property.as_object_property()?.key.name()?.into_owned())
    }
}
