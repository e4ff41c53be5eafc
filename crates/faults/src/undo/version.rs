//! What comparing two texts of a file needs to know of each.

use std::collections::{BTreeMap, BTreeSet};

use acm_source::{LineIndex, Shape, Span, with_component};
use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_semantic::SymbolId;
use oxc_span::GetSpan;

use super::apart::Piece;
use crate::bindings::{Bindings, Imported};
use crate::quiet::Quiet;
use crate::switch::{Holders, start_of};

const STYLESHEETS: &[&str] = &[".css", ".less", ".sass", ".scss"];
/// This much of its start tells a statement without a name from the others.
const HEAD_CHARS: usize = 80;

/// A statement at the top of a module, or a member of a class there.
pub(super) struct Unit {
    /// The span leaves out `export`.
    pub span: Span,
    /// What it declares or defines. Empty for a statement that only does something.
    pub names: Vec<String>,
    /// For a member, its class and its own name.
    pub member: Option<(String, String)>,
    /// It imports a module for what loading it does.
    pub is_load: bool,
    /// Where the statement starts, counting `export` and decorators.
    pub statement_start: u32,
    /// For a class, its opening brace.
    pub body_start: Option<u32>,
}

impl Unit {
    fn new(span: Span, names: Vec<String>, statement_start: u32) -> Self {
        Self { span, names, member: None, is_load: false, statement_start, body_start: None }
    }
}

/// A name that is imported, or exported from another module.
pub(super) struct Link {
    pub import: Imported,
    pub is_required: bool,
    /// Code that matters uses it.
    pub is_used: bool,
    pub span: Span,
    pub statement: Span,
    /// What stands in `span` to set the name free.
    pub renamed: String,
}

/// One use of a name.
pub(super) struct Use {
    pub span: Span,
    /// The whole `a` or `a: b` of an object or a pattern, and its key.
    pub property: Option<(Span, String)>,
}

pub(super) struct Symbol {
    pub name: String,
    pub is_at_top: bool,
    pub is_var: bool,
    pub scope: Span,
    /// The declaration is the first use.
    pub uses: Vec<Use>,
}

/// A parameter, or a name that is taken out of an object.
pub(super) struct Parameter {
    pub span: Span,
    /// Its names, and those of the parameters that would move up without it.
    pub names: Vec<String>,
}

pub(super) struct Version {
    pub text: String,
    lines: LineIndex,
    /// The shape leaves out all quiet code.
    pub shape: Shape,
    pub units: Vec<Unit>,
    /// An exported name is listed as `export name`.
    pub links: BTreeMap<String, Link>,
    /// The symbols are in source order.
    pub symbols: Vec<Symbol>,
    pub parameters: Vec<Parameter>,
    pub globals: BTreeSet<String>,
    pub written_globals: BTreeSet<String>,
    pub unused: BTreeSet<String>,
    /// Errors of syntax and of bindings, and assignments to constants.
    pub errors: usize,
    pub first_statement: u32,
    pub end_of_code: u32,
    /// A component without a script has no place for a declaration.
    pub has_room_for_code: bool,
    pub holders: Holders,
    pub pieces: Vec<Piece>,
}

impl Version {
    pub fn read(path: &str, text: &str) -> Option<Self> {
        let read = with_component(path, text, |program, errors, component| {
            let component = component.as_ref();
            let bindings = Bindings::checked(program);
            let (quiet, scoping) = (Quiet::find(&bindings, component), bindings.semantic.scoping());
            let is_overwritten = |&id: &SymbolId| {
                scoping.symbol_flags(id).is_const_variable()
                    && scoping.get_resolved_references(id).any(|it| it.is_write())
            };
            let is_value = |ids: &[oxc_semantic::ReferenceId]| {
                ids.iter().any(|&id| scoping.get_reference(id).is_value())
            };
            let globals =
                scoping.root_unresolved_references().iter().filter(|(_, ids)| is_value(ids));
            let is_written = |ids: &[oxc_semantic::ReferenceId]| {
                ids.iter().any(|&id| scoping.get_reference(id).is_write())
            };
            let written = globals.clone().filter(|(_, ids)| is_written(ids));
            let unused = scoping.symbol_ids().filter(|&id| scoping.symbol_is_unused(id));
            let is_markup = |span| component.is_some_and(|it| it.is_markup(span));
            // Declarations go back into a script, and where there are two, into the one that sees both.
            let script = component.and_then(|it| it.scripts.last()).map(|script| script.span);
            let end_of_code =
                script.or(program.body.last().map(GetSpan::span)).map_or(0, |span| span.end);
            let mut units: Vec<Unit> =
                program.body.iter().flat_map(|statement| units(statement, text)).collect();
            for unit in units.iter_mut().filter(|unit| is_markup(unit.span)) {
                unit.statement_start = end_of_code;
            }
            Self {
                text: text.to_owned(),
                lines: LineIndex::new(text),
                shape: Shape::without(program, component, &|span| quiet.holds(span)),
                units,
                links: links(program, &bindings, &quiet),
                symbols: symbols(&bindings),
                parameters: bindings
                    .semantic
                    .nodes()
                    .iter()
                    .flat_map(|node| parameters(node.kind()))
                    .collect(),
                globals: globals.map(|(name, _)| name.to_string()).collect(),
                written_globals: written.map(|(name, _)| name.to_string()).collect(),
                unused: unused.map(|id| scoping.symbol_name(id).to_owned()).collect(),
                errors: errors
                    + bindings.errors
                    + scoping.symbol_ids().filter(is_overwritten).count(),
                first_statement: script
                    .map(|it| it.start)
                    .or(program.body.first().map(start_of))
                    .unwrap_or(0),
                end_of_code,
                has_room_for_code: component.is_none() || script.is_some(),
                holders: Holders::of(program, path, component),
                pieces: bindings
                    .semantic
                    .nodes()
                    .iter()
                    .filter(|node| {
                        node.kind().as_if_statement().is_some() || !is_markup(node.kind().span())
                    })
                    .filter_map(|node| Piece::of(node.kind()))
                    .collect(),
            }
        });
        read.ok()
    }

    pub fn slice(&self, span: Span) -> &str {
        span.source_text(&self.text)
    }

    pub fn line_of(&self, offset: u32) -> u32 {
        self.lines.line_of(offset)
    }

    pub fn declares(&self, name: &str) -> Option<&Unit> {
        self.units
            .iter()
            .find(|unit| unit.member.is_none() && unit.names.iter().any(|each| each == name))
    }

    /// The start of a statement without a name, such as `router.get('/a'`.
    pub fn head(&self, unit: &Unit) -> String {
        let start = self.slice(unit.span).split([',', '{']).next().unwrap_or_default();
        start
            .chars()
            .filter(|c| !c.is_whitespace() && !"'\"`;".contains(*c))
            .take(HEAD_CHARS)
            .collect()
    }
}

fn units(statement: &Statement, text: &str) -> Vec<Unit> {
    let statement_start = start_of(statement);
    let unit = |span, names| Unit::new(span, names, statement_start);
    let declaration = match statement {
        Statement::ExportDeclaration(export) => &export.declaration,
        Statement::ExportDefaultDeclaration(export) => {
            return match &export.declaration {
                ExportDefaultDeclarationKind::ClassDeclaration(class) => {
                    class_units(class, statement_start)
                }
                ExportDefaultDeclarationKind::FunctionDeclaration(it) if it.body.is_none() => {
                    Vec::new()
                }
                ExportDefaultDeclarationKind::FunctionDeclaration(it) => {
                    vec![unit(
                        it.span,
                        vec![it.name().map_or("default".to_owned(), |name| name.to_string())],
                    )]
                }
                other => Vec::from_iter(
                    other.as_expression().map(|it| unit(it.span(), vec!["default".to_owned()])),
                ),
            };
        }
        Statement::ImportDeclaration(import) => {
            let is_stylesheet =
                STYLESHEETS.iter().any(|ending| import.source.value.ends_with(ending));
            let is_load = import.specifiers.is_none() && !is_stylesheet;
            return Vec::from_iter(
                is_load.then(|| Unit { is_load, ..unit(import.span, Vec::new()) }),
            );
        }
        Statement::ExpressionStatement(it) => {
            return vec![unit(it.span, Vec::from_iter(defined(&it.expression, text)))];
        }
        _ => match statement.as_declaration() {
            Some(declaration) => declaration,
            None if statement.is_module_declaration() => return Vec::new(),
            None => return vec![unit(statement.span(), Vec::new())],
        },
    };
    let names = match declaration {
        Declaration::ClassDeclaration(class) => return class_units(class, statement_start),
        Declaration::FunctionDeclaration(it) if it.body.is_none() => return Vec::new(),
        Declaration::TSTypeAliasDeclaration(_) | Declaration::TSInterfaceDeclaration(_) => {
            return Vec::new();
        }
        Declaration::VariableDeclaration(it) => {
            let is_import = |each: &VariableDeclarator| matches!(&each.init, Some(Expression::CallExpression(call)) if call.is_require_call());
            if it.declarations.iter().all(is_import) {
                return Vec::new();
            }
            let names = it.declarations.iter().flat_map(|each| each.id.get_binding_identifiers());
            names.map(|name| name.name.to_string()).collect()
        }
        other => Vec::from_iter(other.id().map(|name| name.name.to_string())),
    };
    vec![unit(declaration.span(), names)]
}

/// The target of `exports.a = …`, or of `a.b = function …`.
fn defined(effect: &Expression, text: &str) -> Option<String> {
    let Expression::AssignmentExpression(assignment) = effect else { return None };
    let target = assignment.left.span().source_text(text);
    let is_export = target.starts_with("exports.") || target.starts_with("module.exports");
    (is_export || assignment.right.is_function()).then(|| format!("{target} ="))
}

/// The class as a whole, and then each member.
fn class_units(class: &Class, statement_start: u32) -> Vec<Unit> {
    let name = class.id.as_ref().map_or("default".to_owned(), |id| id.name.to_string());
    let members = class.body.body.iter().filter_map(|member| {
        let kind = match member {
            ClassElement::MethodDefinition(it) if it.value.body.is_none() => return None,
            ClassElement::MethodDefinition(it) if it.kind.is_set() => "set",
            ClassElement::TSIndexSignature(_) => return None,
            _ => "",
        };
        let own =
            member.property_key().and_then(PropertyKey::name).unwrap_or_default().into_owned();
        let names = vec![format!("{name}.{own} {kind} {}", member.r#static())];
        Some(Unit {
            member: Some((name.clone(), own)),
            ..Unit::new(member.span(), names, statement_start)
        })
    });
    let whole = Unit {
        body_start: Some(class.body.span.start),
        ..Unit::new(class.span, vec![name.clone()], statement_start)
    };
    [whole].into_iter().chain(members).collect()
}

fn links(program: &Program, bindings: &Bindings, quiet: &Quiet) -> BTreeMap<String, Link> {
    let (semantic, scoping) = (&bindings.semantic, bindings.semantic.scoping());
    let mut links = BTreeMap::new();
    let statement_around = |span: Span| {
        program
            .body
            .iter()
            .map(GetSpan::span)
            .find(|it| it.contains_inclusive(span))
            .unwrap_or(span)
    };
    for symbol in scoping.iter_bindings_in(scoping.root_scope_id()) {
        let Some(import) = bindings.import(symbol) else { continue };
        let (name, own) = (scoping.symbol_name(symbol), scoping.symbol_span(symbol));
        let declaration = bindings.declaration(symbol);
        let is_required = matches!(declaration, AstKind::VariableDeclarator(_));
        let is_bare =
            |after: &str| !bindings.text[..own.start as usize].trim_end().ends_with(after);
        let renamed = match declaration {
            AstKind::ImportSpecifier(it) if it.imported.span() == own => {
                format!("{name} as {name}$now")
            }
            AstKind::VariableDeclarator(_) if import.name.is_some() && is_bare(":") => {
                format!("{name}: {name}$now")
            }
            _ => format!("{name}$now"),
        };
        let is_used = semantic
            .symbol_references(symbol)
            .any(|it| it.is_value() && !quiet.is_incidental(semantic.reference_span(it)));
        links.insert(
            name.to_owned(),
            Link {
                import,
                is_required,
                is_used,
                span: own,
                statement: statement_around(own),
                renamed,
            },
        );
    }
    for statement in &program.body {
        let Statement::ExportFromDeclaration(export) = statement else { continue };
        for each in export
            .specifiers
            .iter()
            .filter(|it| it.export_kind.is_value() && export.export_kind.is_value())
        {
            let (local, name) = (each.local.name().to_string(), each.exported.name());
            let renamed = format!("{local} as {name}$now");
            let import = Imported { module: export.source.value.to_string(), name: Some(local) };
            links.insert(
                format!("export {name}"),
                Link {
                    import,
                    is_required: false,
                    is_used: true,
                    span: each.span,
                    statement: export.span,
                    renamed,
                },
            );
        }
    }
    links
}

fn parameters(node: AstKind) -> Vec<Parameter> {
    let names = |pattern: &BindingPattern| {
        Vec::from_iter(pattern.get_binding_identifiers().iter().map(|it| it.name.to_string()))
    };
    match node {
        AstKind::ObjectPattern(object) if object.rest.is_none() => object
            .properties
            .iter()
            .map(|it| Parameter { span: it.span, names: names(&it.value) })
            .collect(),
        AstKind::FormalParameters(list) => {
            let plain =
                list.items.iter().enumerate().filter(|(_, item)| item.accessibility.is_none());
            let parameter = |(at, item): (usize, &FormalParameter)| {
                let rest = list.rest.iter().map(|it| &it.rest.argument);
                let later = list.items[at..].iter().map(|it| &it.pattern).chain(rest);
                Parameter { span: item.span, names: later.flat_map(names).collect() }
            };
            plain.map(parameter).collect()
        }
        _ => Vec::new(),
    }
}

fn symbols(bindings: &Bindings) -> Vec<Symbol> {
    let (semantic, scoping) = (&bindings.semantic, bindings.semantic.scoping());
    let mut properties = BTreeMap::new();
    for node in semantic.nodes().iter() {
        let (key, value) = match node.kind() {
            AstKind::ObjectProperty(it) if it.value.is_identifier_reference() => {
                (it.key.span(), it.value.span())
            }
            AstKind::BindingProperty(it) => match it.value.get_binding_identifier() {
                Some(name) => (it.key.span(), name.span),
                None => continue,
            },
            AstKind::AssignmentTargetPropertyIdentifier(it) => (it.binding.span, it.binding.span),
            _ => continue,
        };
        let is_computed = bindings.text[..key.start as usize].trim_end().ends_with('[');
        if !is_computed {
            properties.insert(value, (key.merge(value), key.source_text(bindings.text).to_owned()));
        }
    }
    let symbol = |id: SymbolId| {
        let references = semantic.symbol_references(id).map(|it| semantic.reference_span(it));
        let uses = [scoping.symbol_span(id)].into_iter().chain(references);
        let scope = scoping.symbol_scope_id(id);
        Symbol {
            name: scoping.symbol_name(id).to_owned(),
            is_at_top: scope == scoping.root_scope_id(),
            is_var: scoping.symbol_flags(id).is_function_scoped_declaration(),
            scope: semantic.nodes().kind(scoping.get_node_id(scope)).span(),
            uses: uses.map(|span| Use { span, property: properties.get(&span).cloned() }).collect(),
        }
    };
    let mut all: Vec<Symbol> = scoping
        .symbol_ids()
        .filter(|&id| !scoping.symbol_flags(id).is_type_parameter())
        .map(symbol)
        .collect();
    all.sort_by_key(|symbol| symbol.uses[0].span.start);
    all
}
