//! Reads the tests of a file, and what surrounds each, from its syntax tree.

use std::sync::Arc;

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::blocks::Block;
use super::code::names_a_hook;
use super::{Case, Cases, Code, Scope, Setting, TESTS_FOLLOW, Taken};
use crate::Span;
use crate::calls::links;

const TESTS: [&str; 3] = ["it", "specify", "test"];
const SUITES: [&str; 3] = ["context", "describe", "suite"];
const SKIPPED: [&str; 4] = ["xcontext", "xdescribe", "xit", "xtest"];

pub(crate) fn read(program: &Program) -> Cases {
    let mut reader = Reader::new(program, true);
    reader.scope(&program.body, &[]);
    // For the tests that import a helper, all of each function counts.
    let top = Reader::new(program, false).declared_in(&program.body).0;
    let whole = reader.code(program.span);
    let is_focus = |pair: &&[String]| {
        pair[0] == "." && pair[1] == "only"
            || pair[0] == "only" && pair[1] == ":"
            || ["fit", "fdescribe"].contains(&&*pair[0]) && pair[1] == "("
    };
    let focused = whole.0.windows(2).filter(is_focus).count();
    Cases { all: reader.cases, focused, top }
}

struct Reader<'r, 'a> {
    program: &'r Program<'a>,
    cases: Vec<Case>,
    /// Those of the suites around the statement that is being read.
    titles: Vec<Span>,
    /// Whether the tests in a function count one by one.
    enters_functions: bool,
    is_in_a_function: bool,
    /// The statements by which the tests so far leave a mock in the place of a source.
    left_in_place: Vec<Arc<Code>>,
}

fn makes_tests(code: &Code) -> bool {
    let is_a_test = |it: &[String]| it[0] != "." && TESTS.contains(&&*it[1]) && it[2] == "(";
    code.0.windows(3).any(is_a_test)
}

/// The call of a statement such as `it(…)` or `describe.each(rows)(…)`, with its names from the first to the last.
fn call_in<'s, 'a>(statement: &'s Statement<'a>) -> Option<(&'s CallExpression<'a>, Vec<&'s str>)> {
    let Statement::ExpressionStatement(statement) = statement else { return None };
    let value = match &statement.expression {
        Expression::AwaitExpression(it) => &it.argument,
        other => other,
    };
    let Expression::CallExpression(call) = value else { return None };
    let mut names: Vec<&str> = links(&call.callee).collect();
    names.reverse();
    Some((call, names))
}

/// The body of the function among a call's arguments, with its statements unless it is one expression.
fn body_of<'c, 'a>(call: &'c CallExpression<'a>) -> Option<(Span, Option<&'c [Statement<'a>]>)> {
    let block = |body: &'c FunctionBody<'a>| (body.span, Some(&body.statements[..]));
    call.arguments.iter().skip(1).find_map(|argument| match argument {
        Argument::FunctionExpression(function) => function.body.as_deref().map(block),
        Argument::ArrowFunctionExpression(arrow) => Some(match &arrow.body {
            ArrowFunctionBody::FunctionBody(body) => block(body),
            value => (value.span(), None),
        }),
        _ => None,
    })
}

/// The name in `exports.name = value`.
fn exported_name<'t, 'a>(target: &'t AssignmentTarget<'a>) -> Option<&'t IdentifierName<'a>> {
    let AssignmentTarget::StaticMemberExpression(member) = target else { return None };
    let is_exported = member.object.is_specific_id("exports")
        || member.object.is_specific_member_access("module", "exports");
    is_exported.then_some(&member.property)
}

impl Scope {
    fn declare(&mut self, names: Vec<String>, code: Code, value: Option<&Expression>) {
        let code = Arc::new(code);
        // A spy changes other code, even where nothing uses its name.
        if !value.is_some_and(Expression::is_function) && code.patches() {
            self.context.push(Arc::clone(&code));
        }
        self.declarations.push((names, code));
    }
}

impl<'r, 'a> Reader<'r, 'a> {
    fn new(program: &'r Program<'a>, enters_functions: bool) -> Self {
        Self {
            program,
            cases: Vec::new(),
            titles: Vec::new(),
            enters_functions,
            is_in_a_function: false,
            left_in_place: Vec::new(),
        }
    }

    /// The code of a statement without its block.
    fn around(&self, statement: &Statement, block: &Block) -> Code {
        let Span { start, end, .. } = statement.span();
        self.code_in(&[Span::new(start, block.span.start), Span::new(block.span.end, end)])
    }

    /// The block of a function that declares tests.
    fn suite_function<'s>(&self, statement: &'s Statement<'a>) -> Option<(&'s str, Block<'s, 'a>)> {
        let block = Block::of(statement).filter(|_| self.enters_functions)?;
        let is_a_test = |it: &Statement| {
            call_in(it).is_some_and(|(call, names)| {
                names.first().is_some_and(|name| TESTS.contains(name) || SUITES.contains(name))
                    && body_of(call).is_some()
            })
        };
        let name = block.function?;
        block.statements.iter().any(is_a_test).then_some((name, block))
    }

    fn code(&self, span: Span) -> Code {
        self.code_in(&[span])
    }

    fn code_in(&self, spans: &[Span]) -> Code {
        let (source, comments, mut text) =
            (self.program.source_text, &self.program.comments, String::new());
        for span in spans {
            let first = comments.partition_point(|it| it.span.start < span.start);
            let mut at = span.start;
            for comment in comments[first..].iter().take_while(|it| it.span.end <= span.end) {
                text += Span::new(at, comment.span.start).source_text(source);
                at = comment.span.end;
            }
            text = text + Span::new(at, span.end).source_text(source) + " ";
        }
        Code::of(&text)
    }

    /// A call without its title and the statements of its function.
    fn head_of(&self, call: &CallExpression) -> Code {
        let after_title = call
            .arguments
            .first()
            .filter(|it| matches!(it, Argument::StringLiteral(_) | Argument::TemplateLiteral(_)));
        let start = after_title.map_or(call.callee.span().end, |title| title.span().end);
        let Some((body, _)) = body_of(call) else { return self.code(call.span) };
        let mut rest =
            self.code_in(&[Span::new(start, body.start), Span::new(body.end, call.span.end)]);
        rest.0.retain(|word| {
            !["async", "function", "=", ">", "(", ")", ","].contains(&word.as_str())
        });
        // The first name is `it`, `test` or the like, which all do the same.
        Code(self.code(call.callee.span()).0.into_iter().skip(1).chain(rest.0).collect())
    }

    /// Parts the statements that declare tests from all others.
    fn declared_in<'s>(&self, statements: &'s [Statement<'a>]) -> (Scope, Vec<&'s Statement<'a>>) {
        let (mut scope, mut with_tests) = (Scope::default(), Vec::new());
        for statement in statements {
            let first_name = call_in(statement).and_then(|(_, names)| names.first().copied());
            let is_of_tests = |name: &str| {
                [&TESTS[..], &SUITES, &SKIPPED, &["fit", "fdescribe"]].concat().contains(&name)
            };
            let is_hook = call_in(statement)
                .is_some_and(|(_, names)| names.last().copied().is_some_and(names_a_hook));
            if first_name.is_some_and(is_of_tests) && !is_hook {
                with_tests.push(statement);
            } else if let Some((name, block)) = self.suite_function(statement) {
                scope
                    .declarations
                    .push((vec![name.to_owned()], Arc::new(self.around(statement, &block))));
                with_tests.push(statement);
            } else if !self.declare(statement, &mut scope) {
                let code = self.code(statement.span());
                if makes_tests(&code) {
                    with_tests.push(statement)
                } else {
                    scope.context.push(Arc::new(code))
                }
            }
        }
        (scope, with_tests)
    }

    fn scope(&mut self, statements: &[Statement<'a>], outer: &[&Scope]) {
        let (scope, with_tests) = self.declared_in(statements);
        let (scopes, known) = ([outer, &[&scope]].concat(), self.cases.len());
        with_tests.into_iter().for_each(|statement| self.tests(statement, &scopes));
        // Such code asserts as it loads, or has a helper declare its tests.
        if self.cases.len() == known
            && (outer.is_empty() || scope.context.iter().any(|it| !it.is_hook()))
        {
            self.cases.push(Case {
                title: None,
                full_name: self.code_in(&self.titles),
                skip_at: None,
                is_in_a_function: self.is_in_a_function,
                head: Code::of(""),
                statements: Vec::new(),
                setting: Setting::of(&scopes, [].into_iter()),
            });
        }
    }

    /// Reads a block whose tests depend on `head`, the code around it.
    fn inner_scope(&mut self, head: Option<Code>, statements: &[Statement<'a>], scopes: &[&Scope]) {
        let head =
            head.map(|head| Arc::new(Code([head.0, vec![TESTS_FOLLOW.to_owned()]].concat())));
        let own = Scope { context: Vec::from_iter(head), ..Scope::default() };
        self.scope(statements, &[scopes, &[&own]].concat());
    }

    fn tests(&mut self, statement: &Statement<'a>, scopes: &[&Scope]) {
        let (call, names) =
            call_in(statement).map_or((None, Vec::new()), |(call, names)| (Some(call), names));
        let first = names.first().copied().unwrap_or_default();
        if SKIPPED.contains(&first) || names.contains(&"skip") || names.contains(&"todo") {
            return;
        }
        let title_at = call.and_then(|call| call.arguments.first()).map(GetSpan::span);
        let (title, skip_at, head, statements) = match (call, call.and_then(body_of)) {
            (Some(call), Some((_, Some(body)))) if SUITES.contains(&first) => {
                let head = Some(self.head_of(call)).filter(|it| !it.0.is_empty());
                self.titles.extend(title_at);
                self.inner_scope(head, body, scopes);
                self.titles.pop();
                return;
            }
            (Some(call), body) if TESTS.contains(&first) => {
                let title = match call.arguments.first() {
                    Some(Argument::StringLiteral(title)) => Some(title.value.to_string()),
                    _ => None,
                };
                // A helper may be named `test` too.
                let can_skip = body.is_some() && matches!(names[..], [_] | [_, "each"]);
                let statements = body.into_iter().flat_map(|(span, statements)| match statements {
                    Some(all) => all.iter().map(|it| self.code(it.span())).collect(),
                    None => vec![self.code(span).into_statement()],
                });
                (
                    title,
                    can_skip.then_some(call.span.start + first.len() as u32),
                    self.head_of(call),
                    statements.collect(),
                )
            }
            _ => match Block::of(statement) {
                Some(block) => {
                    let was_in_a_function = self.is_in_a_function;
                    self.is_in_a_function |= block.function.is_some();
                    self.inner_scope(
                        Some(self.around(statement, &block)),
                        block.statements,
                        scopes,
                    );
                    self.is_in_a_function = was_in_a_function;
                    return;
                }
                None => (None, None, self.code(statement.span()), Vec::new()),
            },
        };
        let words = statements.iter().chain([&head]).flat_map(Code::words);
        let mut setting = Setting::of(scopes, words.chain([first]));
        // A test may go from one of a runner's names to another.
        setting
            .imports
            .retain(|it| it.local != first || it.module.starts_with('.') || first.is_empty());
        setting.context.extend(self.left_in_place.iter().cloned());
        self.left_in_place.extend(setting.mocks_left_by(&statements));
        let full_name = self.code_in(&[&self.titles[..], title_at.as_slice()].concat());
        // A function may be called from a suite that is not kept, and its tests must then run.
        let (is_in_a_function, skip_at) =
            (self.is_in_a_function, skip_at.filter(|_| !self.is_in_a_function));
        self.cases.push(Case {
            title,
            full_name,
            skip_at,
            is_in_a_function,
            head,
            statements,
            setting,
        });
    }

    /// Returns false for a statement that does more than declare.
    fn declare(&self, statement: &Statement, scope: &mut Scope) -> bool {
        let taken = |local: &str, module: &StringLiteral, name: Option<&str>| Taken {
            local: local.to_owned(),
            module: module.value.to_string(),
            name: name.map(str::to_owned),
        };
        let declaration = match statement {
            Statement::ImportDeclaration(import) => {
                let Some(specifiers) = &import.specifiers else {
                    scope.imports.push(taken("", &import.source, None));
                    return true;
                };
                let values = specifiers.iter().filter(|_| import.import_kind.is_value());
                scope.imports.extend(values.map(|each| match each {
                    ImportDeclarationSpecifier::ImportSpecifier(it) => {
                        taken(&it.local.name, &import.source, Some(&it.imported.name()))
                    }
                    other => taken(&other.local().name, &import.source, None),
                }));
                return true;
            }
            Statement::ExportFromDeclaration(export) => {
                let names = export.specifiers.iter();
                scope.imports.extend(
                    names.map(|it| {
                        taken(&it.exported.name(), &export.source, Some(&it.local.name()))
                    }),
                );
                return true;
            }
            Statement::ExportAllDeclaration(export) => {
                scope.imports.push(taken("", &export.source, None));
                return true;
            }
            Statement::ExpressionStatement(it) => {
                let Expression::AssignmentExpression(set) = &it.expression else { return false };
                let Some(name) = exported_name(&set.left) else { return false };
                let code = self.code(Span::new(name.span.start, set.span.end));
                scope.declare(vec![name.name.to_string()], code, Some(&set.right));
                return true;
            }
            Statement::EmptyStatement(_) => return true,
            Statement::ExportDeclaration(export) => &export.declaration,
            other => match other.as_declaration() {
                Some(declaration) => declaration,
                None => return false,
            },
        };
        let Declaration::VariableDeclaration(variables) = declaration else {
            let is_type = matches!(
                declaration,
                Declaration::TSInterfaceDeclaration(_) | Declaration::TSTypeAliasDeclaration(_)
            );
            let names = declaration.id().filter(|_| !is_type).map(|it| it.name.to_string());
            scope
                .declarations
                .push((Vec::from_iter(names), Arc::new(self.code(declaration.span()))));
            return true;
        };
        for each in &variables.declarations {
            let names = Vec::from_iter(
                each.id.get_binding_identifiers().iter().map(|it| it.name.to_string()),
            );
            let required = each.init.as_ref().and_then(|value| match value {
                Expression::CallExpression(call) => call.common_js_require(),
                _ => None,
            });
            if let Some(module) = required {
                scope.imports.extend(names.iter().map(|name| taken(name, module, None)));
                continue;
            }
            let code = self.code(each.init.as_ref().map_or(each.id.span(), |_| each.span));
            scope.declare(names, code, each.init.as_ref());
        }
        true
    }
}
