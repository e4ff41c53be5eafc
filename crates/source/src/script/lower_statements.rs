use std::sync::Arc;

use oxc_ast::ast::{
    self, BindingPattern, Declaration, ExportDefaultDeclarationKind, ForStatementInit,
    ForStatementLeft, ImportDeclarationSpecifier, Program, Statement,
};
use oxc_ast_visit::walk;

use super::lower_expressions::{expression, function, key, other, text};
use super::{Expr, ExprKind, Origin, Pattern, Script, Stmt};
use crate::{Span, imports};

const DEFAULT: &str = "default";

pub(crate) fn lower(program: &Program) -> Script {
    let mut script = Script { imports: imports::collect(program), ..Script::default() };
    program.body.iter().for_each(|statement| top_level(statement, &mut script));
    script
}

fn top_level(statement: &Statement, script: &mut Script) {
    let from = |source: &ast::StringLiteral, name: Option<&str>| {
        Origin::Module(source.value.to_string(), name.map(str::to_owned))
    };
    match statement {
        Statement::ImportDeclaration(import) => {
            script
                .side_effects
                .extend(import.specifiers.is_none().then(|| import.source.value.to_string()));
            for specifier in import.specifiers.iter().flatten() {
                let origin = match specifier {
                    ImportDeclarationSpecifier::ImportSpecifier(named) => {
                        from(&import.source, Some(&named.imported.name()))
                    }
                    ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => {
                        from(&import.source, Some(DEFAULT))
                    }
                    ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => {
                        from(&import.source, None)
                    }
                };
                script.bindings.push((specifier.local().name.to_string(), origin));
            }
        }
        Statement::ExportDeclaration(export) => {
            let first = script.body.len();
            declaration(&export.declaration, &mut script.body);
            let names = script.body[first..].iter().flat_map(|declared| match declared {
                Stmt::Declare(pattern, _) => pattern.names(),
                Stmt::Function(function) => function.name.as_deref().into_iter().collect(),
                _ => Vec::new(),
            });
            script
                .exports
                .extend(names.map(|name| (name.to_owned(), Origin::Local(name.to_owned()))));
        }
        Statement::ExportNamedDeclaration(export) => {
            let named = export.specifiers.iter();
            script.exports.extend(named.map(|each| {
                (each.exported.name().to_string(), Origin::Local(each.local.name().to_string()))
            }));
        }
        Statement::ExportFromDeclaration(export) => {
            let named = export.specifiers.iter();
            script.exports.extend(named.map(|each| {
                (each.exported.name().to_string(), from(&export.source, Some(&each.local.name())))
            }));
        }
        Statement::ExportAllDeclaration(export) => match &export.exported {
            Some(name) => {
                script.exports.push((name.name().to_string(), from(&export.source, None)))
            }
            None => script.star_exports.push(export.source.value.to_string()),
        },
        Statement::ExportDefaultDeclaration(export) => {
            let value = match &export.declaration {
                ExportDefaultDeclarationKind::FunctionDeclaration(declared) => {
                    Some(Expr { kind: ExprKind::Function(function(declared)), span: declared.span })
                }
                value => value.as_expression().map(expression),
            };
            script.body.extend(value.map(|value| declare(DEFAULT, value)));
            script.exports.push((DEFAULT.to_owned(), Origin::Local(DEFAULT.to_owned())));
        }
        _ => lower_into(statement, &mut script.body),
    }
}

impl Pattern {
    pub fn names(&self) -> Vec<&str> {
        match self {
            Self::Name(name) => vec![name],
            Self::Array(items) => items.iter().flatten().flat_map(Self::names).collect(),
            Self::Object(entries) => entries.iter().flat_map(|(_, inner)| inner.names()).collect(),
            Self::Rest(inner) | Self::Default(inner, _) => inner.names(),
        }
    }
}

fn declare(name: &str, value: Expr) -> Stmt {
    Stmt::Declare(Pattern::Name(name.to_owned()), Some(Arc::new(value)))
}

pub(super) fn block(statements: &[Statement]) -> Vec<Stmt> {
    let mut body = Vec::with_capacity(statements.len());
    statements.iter().for_each(|statement| lower_into(statement, &mut body));
    body
}

/// Braces around one statement make no difference.
fn nested(statement: &Statement) -> Vec<Stmt> {
    match statement {
        Statement::BlockStatement(inner) => block(&inner.body),
        single => block(std::slice::from_ref(single)),
    }
}

fn lower_into(statement: &Statement, body: &mut Vec<Stmt>) {
    let lowered = match statement {
        Statement::ExpressionStatement(effect) => Stmt::Expr(expression(&effect.expression)),
        Statement::BlockStatement(inner) => Stmt::Block(block(&inner.body)),
        Statement::LabeledStatement(labeled) => Stmt::Maybe(nested(&labeled.body)),
        Statement::IfStatement(choice) => Stmt::If(
            expression(&choice.test),
            nested(&choice.consequent),
            choice.alternate.as_ref().map(nested).unwrap_or_default(),
        ),
        Statement::ForOfStatement(each) => Stmt::Each {
            item: loop_item(&each.left),
            over: expression(&each.right),
            is_keys: false,
            body: nested(&each.body),
        },
        Statement::ForInStatement(each) => Stmt::Each {
            item: loop_item(&each.left),
            over: expression(&each.right),
            is_keys: true,
            body: nested(&each.body),
        },
        Statement::ForStatement(repeat) => {
            let mut whole = Vec::new();
            match &repeat.init {
                Some(ForStatementInit::VariableDeclaration(declared)) => {
                    variables(declared, &mut whole)
                }
                init => whole
                    .extend(init.iter().map(|init| Stmt::Expr(expression(init.to_expression())))),
            }
            whole.push(Stmt::Loop {
                test: repeat.test.as_ref().map(expression),
                update: repeat.update.as_ref().map(expression),
                body: nested(&repeat.body),
            });
            Stmt::Block(whole)
        }
        Statement::WhileStatement(repeat) => Stmt::Loop {
            test: Some(expression(&repeat.test)),
            update: None,
            body: nested(&repeat.body),
        },
        Statement::DoWhileStatement(repeat) => {
            let mut body = nested(&repeat.body);
            body.push(Stmt::If(expression(&repeat.test), Vec::new(), vec![Stmt::Break]));
            Stmt::Loop { test: None, update: None, body }
        }
        Statement::SwitchStatement(switch) => {
            let cases = switch.cases.iter().flat_map(|case| {
                let test = case.test.iter().map(|test| Stmt::Expr(expression(test)));
                test.chain([Stmt::Maybe(block(&case.consequent))])
            });
            Stmt::Block(
                std::iter::once(Stmt::Expr(expression(&switch.discriminant)))
                    .chain(cases)
                    .collect(),
            )
        }
        Statement::TryStatement(attempt) => {
            body.push(Stmt::Try(block(&attempt.block.body)));
            body.extend(
                attempt.handler.iter().map(|handler| Stmt::Maybe(block(&handler.body.body))),
            );
            return body.extend(
                attempt.finalizer.iter().map(|finalizer| Stmt::Block(block(&finalizer.body))),
            );
        }
        Statement::ReturnStatement(exit) => Stmt::Return(exit.argument.as_ref().map(expression)),
        Statement::ThrowStatement(exit) => Stmt::Throw(expression(&exit.argument)),
        Statement::BreakStatement(_) => Stmt::Break,
        Statement::ContinueStatement(_) => Stmt::Continue,
        _ => {
            return statement
                .as_declaration()
                .into_iter()
                .for_each(|declared| declaration(declared, body));
        }
    };
    body.push(lowered);
}

fn declaration(declared: &Declaration, body: &mut Vec<Stmt>) {
    let object = |entries, span| Expr { kind: ExprKind::Object(entries), span };
    match declared {
        Declaration::VariableDeclaration(declared) if !declared.declare => {
            variables(declared, body)
        }
        Declaration::FunctionDeclaration(declared) if declared.body.is_some() => {
            body.push(Stmt::Function(function(declared)))
        }
        // All that is known of a class is its name, which `describe` takes as a title.
        Declaration::ClassDeclaration(class) => body.extend(class.id.iter().map(|id| {
            let members =
                Expr { kind: other(|words| walk::walk_class(words, class)), span: class.span };
            declare(
                &id.name,
                object(
                    vec![(None, members), (Some(text("name", id.span)), text(&id.name, id.span))],
                    class.span,
                ),
            )
        })),
        Declaration::TSEnumDeclaration(declared) => {
            body.push(declare(&declared.id.name, object(enum_entries(declared), declared.span)))
        }
        _ => {}
    }
}

fn enum_entries(declared: &ast::TSEnumDeclaration) -> Vec<(Option<Expr>, Expr)> {
    let mut entries = Vec::new();
    let mut next = Some(0.0);
    for member in &declared.body.members {
        let (name, span): (_, Span) = (member.id.static_name(), member.span);
        let counted = || Expr {
            kind: next.map_or(ExprKind::Other(String::new(), Vec::new()), |n: f64| {
                ExprKind::Number(n.to_bits())
            }),
            span,
        };
        let value = member.initializer.as_ref().map_or_else(counted, expression);
        next = None;
        if let ExprKind::Number(bits) = value.kind {
            next = Some(f64::from_bits(bits) + 1.0);
            entries.push((Some(Expr { kind: ExprKind::Number(bits), span }), text(&name, span)));
        }
        entries.push((Some(text(&name, span)), value));
    }
    entries
}

fn variables(declared: &ast::VariableDeclaration, body: &mut Vec<Stmt>) {
    let lower = |each: &ast::VariableDeclarator| {
        Stmt::Declare(pattern(&each.id), each.init.as_ref().map(|init| Arc::new(expression(init))))
    };
    body.extend(declared.declarations.iter().map(lower));
}

fn loop_item(left: &ForStatementLeft) -> Pattern {
    match left {
        ForStatementLeft::VariableDeclaration(declared) => declared
            .declarations
            .first()
            .map_or(Pattern::Array(Vec::new()), |each| pattern(&each.id)),
        target => Pattern::Name(
            target.to_assignment_target().get_identifier_name().unwrap_or_default().to_owned(),
        ),
    }
}

fn rest(element: &ast::BindingRestElement) -> Pattern {
    Pattern::Rest(Box::new(pattern(&element.argument)))
}

fn pattern(given: &BindingPattern) -> Pattern {
    match given {
        BindingPattern::BindingIdentifier(id) => Pattern::Name(id.name.to_string()),
        BindingPattern::AssignmentPattern(fallback) => {
            Pattern::Default(Box::new(pattern(&fallback.left)), expression(&fallback.right))
        }
        BindingPattern::ArrayPattern(array) => {
            let items = array.elements.iter().map(|item| item.as_ref().map(pattern));
            Pattern::Array(items.chain(array.rest.iter().map(|last| Some(rest(last)))).collect())
        }
        BindingPattern::ObjectPattern(object) => {
            let entries = object
                .properties
                .iter()
                .map(|entry| (Some(key(&entry.key)), pattern(&entry.value)));
            Pattern::Object(
                entries.chain(object.rest.iter().map(|last| (None, rest(last)))).collect(),
            )
        }
    }
}

pub(super) fn parameters(given: &ast::FormalParameters) -> Vec<Pattern> {
    let named = given.items.iter().map(|parameter| match &parameter.initializer {
        Some(fallback) => {
            Pattern::Default(Box::new(pattern(&parameter.pattern)), expression(fallback))
        }
        None => pattern(&parameter.pattern),
    });
    named.chain(given.rest.iter().map(|last| rest(&last.rest))).collect()
}
