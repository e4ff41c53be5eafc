//! Has a module hand each function that it exports to the run, which notes the calls and can then make its own.

use std::collections::HashMap;

use acm_source::is_hook_name;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use crate::switch::{Insertion, POINT, Turn, start_of};

/// A component, a class or a hook cannot be called by itself.
fn can_be_called(name: &str) -> bool {
    !name.starts_with(char::is_uppercase) && !is_hook_name(name)
}

fn is_module_exports(value: &Expression) -> bool {
    value.as_member_expression().is_some_and(|it| it.is_specific_member_access("module", "exports"))
}

#[derive(Default)]
struct Exports<'e, 'a> {
    /// The key is the name in this module, and the value that which a test uses.
    names: HashMap<&'a str, &'a str>,
    functions: Vec<&'a str>,
    variables: Vec<(&'a str, &'e Expression<'a>)>,
    /// These are exported where they are written.
    unnamed: Vec<(&'a str, &'e Expression<'a>)>,
}

impl<'e, 'a> Exports<'e, 'a> {
    fn declare(&mut self, declaration: &'e Declaration<'a>, is_exported: bool) {
        match declaration {
            Declaration::FunctionDeclaration(it) => self.declare_function(it, is_exported),
            Declaration::VariableDeclaration(all) => {
                for each in &all.declarations {
                    let (Some(name), Some(value)) = (each.id.get_binding_identifier(), &each.init)
                    else {
                        continue;
                    };
                    let name = name.name.as_str();
                    self.variables.push((name, value));
                    self.names.extend(is_exported.then_some((name, name)));
                }
            }
            _ => {}
        }
    }

    fn declare_function(&mut self, function: &Function<'a>, is_exported: bool) {
        // An overload has no body.
        let Some(name) = function.id.as_ref().filter(|_| function.body.is_some()) else { return };
        let name = name.name.as_str();
        self.functions.push(name);
        self.names.extend(is_exported.then_some((name, name)));
    }

    /// Without a name, it is the whole of the module.
    fn export(&mut self, name: Option<&'a str>, value: &'e Expression<'a>) {
        match (value, name) {
            (Expression::Identifier(local), _) => {
                let local = local.name.as_str();
                self.names.entry(local).or_insert(name.unwrap_or(local));
            }
            (Expression::FunctionExpression(function), None) => {
                self.unnamed.extend(function.id.as_ref().map(|it| (it.name.as_str(), value)));
            }
            (_, Some(name)) => self.unnamed.push((name, value)),
            _ => {}
        }
    }

    fn assign(&mut self, assignment: &'e AssignmentExpression<'a>) {
        let Some(target) = assignment.left.as_member_expression() else { return };
        let owner = target.object();
        if owner.is_specific_id("exports") || is_module_exports(owner) {
            return self.export(target.static_property_name(), &assignment.right);
        }
        if !target.is_specific_member_access("module", "exports") {
            return;
        }
        let Expression::ObjectExpression(object) = &assignment.right else {
            return self.export(None, &assignment.right);
        };
        for member in object.properties.iter().filter_map(ObjectPropertyKind::as_property) {
            if let PropertyKey::StaticIdentifier(key) = &member.key
                && member.kind == PropertyKind::Init
                && !member.method
            {
                self.export(Some(key.name.as_str()), &member.value);
            }
        }
    }

    fn read(&mut self, statement: &'e Statement<'a>) {
        match statement {
            Statement::ExportDeclaration(export) => self.declare(&export.declaration, true),
            Statement::ExportNamedDeclaration(export) => {
                let pairs =
                    export.specifiers.iter().map(|it| (it.local.name(), it.exported.name()));
                for (local, name) in pairs {
                    let name = if name == "default" { local } else { name };
                    self.names.entry(local.as_str()).or_insert(name.as_str());
                }
            }
            Statement::ExportDefaultDeclaration(export) => match &export.declaration {
                ExportDefaultDeclarationKind::FunctionDeclaration(it) => {
                    self.declare_function(it, true);
                }
                other => other.as_expression().into_iter().for_each(|it| self.export(None, it)),
            },
            Statement::ExpressionStatement(it) => {
                if let Expression::AssignmentExpression(assignment) = &it.expression {
                    self.assign(assignment);
                }
            }
            other => other.as_declaration().into_iter().for_each(|it| self.declare(it, false)),
        }
    }
}

pub(super) fn offers(program: &Program, number: usize) -> Vec<Insertion> {
    let mut exports = Exports::default();
    program.body.iter().for_each(|statement| exports.read(statement));
    let opening = |name: &str| format!("{POINT}.taps.offer({number},{},", serde_json::json!(name));
    let name_of = |local: &str| exports.names.get(local).copied();
    let mut insertions = Vec::new();
    // A declared function is there from the start, and its name can be given another value.
    let start = program.body.first().map_or(0, start_of);
    for local in &exports.functions {
        let name = name_of(local).filter(|name| can_be_called(name));
        let offer = |name| (start, Turn::Probe, format!(";{local}={}{local});", opening(name)));
        insertions.extend(name.map(offer));
    }
    let named = exports.variables.iter().filter_map(|&(local, it)| Some((name_of(local)?, it)));
    for (name, value) in named.chain(exports.unnamed.iter().copied()) {
        let inner = value.get_inner_expression();
        if can_be_called(name) && (inner.is_function() || inner.is_call_expression()) {
            insertions.push((value.span().start, Turn::OpenExpression, opening(name)));
            insertions.push((value.span().end, Turn::CloseExpression, ")".to_owned()));
        }
    }
    insertions
}
