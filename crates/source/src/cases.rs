//! The tests of a file, each with all the code that bears on it. Two tests that agree in this catch the same, whatever
//! their titles, their layout and the other tests around them.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use oxc_ast::ast::*;
use oxc_span::GetSpan;

use crate::Span;
use crate::calls::links;

const TESTS: [&str; 3] = ["it", "specify", "test"];
const SUITES: [&str; 3] = ["context", "describe", "suite"];
const SKIPPED: [&str; 4] = ["xcontext", "xdescribe", "xit", "xtest"];
/// A declaration with one of these words changes other code, even where nothing uses its name.
const PATCHING_WORDS: [&str; 5] = ["method", "replaceProperty", "spyOn", "stub", "useFakeTimers"];

/// Some code as a list of words and marks, without its layout and its comments.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Code(Vec<String>);

/// A name that comes from another module.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Taken {
    pub local: String,
    pub module: String,
    /// `None` is the whole module.
    pub name: Option<String>,
}

/// What surrounds a test.
#[derive(Default)]
pub struct Setting {
    /// Hooks, mocks and whatever else runs without being named.
    pub context: BTreeSet<Arc<Code>>,
    /// The declarations that the test and its context name, directly or not.
    pub declarations: BTreeSet<Arc<Code>>,
    pub imports: BTreeSet<Taken>,
    /// The words that the file declares, and those that it does not, such as a runner's `expect`.
    declared: BTreeSet<String>,
    undeclared: BTreeSet<String>,
}

/// A test, or a statement that makes several.
pub struct Case {
    pub title: Option<String>,
    /// Where `.skip` would keep it from running.
    pub skip_at: Option<u32>,
    /// How it is declared, with its table or its options.
    pub head: Code,
    pub statements: Vec<Code>,
    pub setting: Setting,
}

#[derive(Default)]
pub struct Cases {
    /// A test that is skipped is not among them.
    pub all: Vec<Case>,
    /// How many tests and suites shut out the others.
    pub focused: usize,
    top: Scope,
}

/// The statements of a file or of a suite, apart from its tests.
#[derive(Default)]
struct Scope {
    context: Vec<Arc<Code>>,
    declarations: Vec<(Vec<String>, Arc<Code>)>,
    imports: Vec<Taken>,
}

fn is_in_a_word(letter: char) -> bool {
    letter.is_alphanumeric() || "_$".contains(letter)
}

impl Code {
    pub fn of(text: &str) -> Self {
        let (mut words, mut quote, mut is_escaped) = (Vec::new(), None, false);
        for piece in text.split_inclusive(|it| !is_in_a_word(it)) {
            let (word, mark) = piece.split_at(piece.trim_end_matches(|it| !is_in_a_word(it)).len());
            is_escaped &= word.is_empty();
            let is_quote = ["'", "\"", "`"].contains(&mark) && !is_escaped;
            if is_quote && quote.is_none() {
                quote = Some(mark);
            } else if is_quote && quote == Some(mark) || mark == "\n" && quote != Some("`") {
                quote = None;
            }
            is_escaped = mark == "\\" && !is_escaped;
            // A formatter adds and drops these, and chooses the quotes.
            let is_layout = quote.is_none() && mark.trim_matches([',', ';']).trim().is_empty();
            let mark = if mark == "\"" { "'" } else { mark };
            words.extend([word, if is_layout || mark == "\r" { "" } else { mark }]);
        }
        Self(words.into_iter().filter(|it| !it.is_empty()).map(str::to_owned).collect())
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str).filter(|it| it.starts_with(is_in_a_word))
    }

    pub fn asserts(&self) -> bool {
        self.words().any(|word| {
            word == "should" || word.starts_with("expect") || word.starts_with("assert")
        })
    }

    /// Whether it is a statement that does nothing but assert.
    pub fn is_assertion(&self) -> bool {
        self.words()
            .find(|word| *word != "await")
            .is_some_and(|it| it == "expect" || it == "assert")
    }

    /// The statement that does what this body of an arrow does. The runner waits for a promise that it returns.
    fn into_statement(mut self) -> Self {
        let waits =
            self.words().any(|it| ["eventually", "poll", "rejects", "resolves"].contains(&it));
        if waits || !self.is_assertion() {
            self.0.insert(0, "return".to_owned());
        }
        self
    }

    /// Whether `later` is this code with more in it.
    pub fn grows_into(&self, later: &Self) -> bool {
        let mut rest = later.0.iter();
        self.0.iter().all(|word| rest.any(|other| other == word))
    }
}

impl Setting {
    fn of<'w>(scopes: &[&Scope], words: impl Iterator<Item = &'w str>) -> Self {
        let context = scopes.iter().flat_map(|scope| &scope.context).cloned().collect();
        let mut setting = Self { context, ..Self::default() };
        let mut waiting: Vec<String> = words.map(str::to_owned).collect();
        waiting.extend(setting.context.iter().flat_map(|it| it.words()).map(str::to_owned));
        // An import without a name is for what it does as it loads.
        waiting.push(String::new());
        let mut seen = HashSet::new();
        while let Some(word) = waiting.pop() {
            if !seen.insert(word.clone()) {
                continue;
            }
            for scope in scopes.iter().rev() {
                setting.imports.extend(scope.imports.iter().filter(|it| it.local == word).cloned());
                let mut own =
                    scope.declarations.iter().filter(|it| it.0.contains(&word)).peekable();
                let hides_outer_ones = own.peek().is_some();
                for (_, code) in own {
                    waiting.extend(code.words().map(str::to_owned));
                    setting.declarations.insert(Arc::clone(code));
                }
                if hides_outer_ones {
                    setting.declared.insert(word.clone());
                    break;
                }
            }
        }
        setting.undeclared = seen.into_iter().filter(|it| !setting.declared.contains(it)).collect();
        setting
    }

    /// Whether `later` has the same hooks and mocks, and each name of this one means the same there. It may have more.
    pub fn lives_on_in(&self, later: &Self) -> bool {
        self.context == later.context
            && self.declarations.is_subset(&later.declarations)
            && self.undeclared.is_disjoint(&later.declared)
    }
}

impl Cases {
    /// For a helper, what bears on its export `name`, or on all of its exports.
    pub fn setting_of(&self, name: Option<&str>) -> Setting {
        let declared = self.top.declarations.iter().flat_map(|it| &it.0).map(String::as_str);
        Setting::of(&[&self.top], name.into_iter().chain(declared.filter(|_| name.is_none())))
    }
}

pub(crate) fn read(program: &Program) -> Cases {
    let mut reader = Reader { program, cases: Vec::new() };
    let top = reader.scope(&program.body, &[]);
    let whole = reader.code(program.span);
    let is_focus = |pair: &&[String]| {
        pair[0] == "." && pair[1] == "only"
            || pair[0] == "only" && pair[1] == ":"
            || ["fit", "fdescribe"].contains(&&*pair[0]) && pair[1] == "("
    };
    let focused = whole.0.windows(2).filter(is_focus).count();
    let mut all = reader.cases;
    // Such a file asserts as it loads, or has a helper declare its tests.
    if all.is_empty() {
        let (head, setting) = (Code::of(""), Setting::of(&[&top], [].into_iter()));
        all.push(Case { title: None, skip_at: None, head, statements: Vec::new(), setting });
    }
    Cases { all, focused, top }
}

struct Reader<'r, 'a> {
    program: &'r Program<'a>,
    cases: Vec<Case>,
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

impl<'a> Reader<'_, 'a> {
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
        rest.0.retain(|word| !["async", "function", "=", ">", "(", ")"].contains(&word.as_str()));
        // The first name is `it`, `test` or the like, which all do the same.
        Code(self.code(call.callee.span()).0.into_iter().skip(1).chain(rest.0).collect())
    }

    fn scope(&mut self, statements: &[Statement<'a>], outer: &[&Scope]) -> Scope {
        let (mut scope, mut with_tests) = (Scope::default(), Vec::new());
        for statement in statements {
            let first_name = call_in(statement).and_then(|(_, names)| names.first().copied());
            let is_of_tests = |name: &str| {
                [&TESTS[..], &SUITES, &SKIPPED, &["fit", "fdescribe"]].concat().contains(&name)
            };
            let is_hook = call_in(statement).is_some_and(|(_, names)| {
                names.last().is_some_and(|it| it.starts_with("before") || it.starts_with("after"))
            });
            if first_name.is_some_and(is_of_tests) && !is_hook {
                with_tests.push(statement);
            } else if !self.declare(statement, &mut scope) {
                let code = self.code(statement.span());
                let makes_tests = code
                    .0
                    .windows(3)
                    .any(|it| it[0] != "." && TESTS.contains(&&*it[1]) && it[2] == "(");
                if makes_tests {
                    with_tests.push(statement)
                } else {
                    scope.context.push(Arc::new(code))
                }
            }
        }
        let scopes = [outer, &[&scope]].concat();
        with_tests.into_iter().for_each(|statement| self.tests(statement, &scopes));
        scope
    }

    fn tests(&mut self, statement: &Statement<'a>, scopes: &[&Scope]) {
        let (call, names) =
            call_in(statement).map_or((None, Vec::new()), |(call, names)| (Some(call), names));
        let first = names.first().copied().unwrap_or_default();
        if SKIPPED.contains(&first) || names.contains(&"skip") || names.contains(&"todo") {
            return;
        }
        let (title, skip_at, head, statements) = match (call, call.and_then(body_of)) {
            (Some(call), Some((_, Some(body)))) if SUITES.contains(&first) => {
                let head = Some(self.head_of(call)).filter(|it| !it.0.is_empty());
                let own = Scope { context: Vec::from_iter(head.map(Arc::new)), ..Scope::default() };
                self.scope(body, &[scopes, &[&own]].concat());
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
            _ => (None, None, self.code(statement.span()), Vec::new()),
        };
        let words = statements.iter().chain([&head]).flat_map(Code::words);
        let mut setting = Setting::of(scopes, words.chain([first]));
        // A test may go from one of a runner's names to another.
        setting
            .imports
            .retain(|it| it.local != first || it.module.starts_with('.') || first.is_empty());
        self.cases.push(Case { title, skip_at, head, statements, setting });
    }

    /// Returns false for a statement that does more than declare.
    fn declare(&self, statement: &Statement, scope: &mut Scope) -> bool {
        let taken = |local: &str, module: &StringLiteral, name: Option<&str>| Taken {
            local: local.to_owned(),
            module: module.value.to_string(),
            name: name.map(str::to_owned),
        };
        let declaration =
            match statement {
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
                    scope.imports.extend(names.map(|it| {
                        taken(&it.exported.name(), &export.source, Some(&it.local.name()))
                    }));
                    return true;
                }
                Statement::ExportAllDeclaration(export) => {
                    scope.imports.push(taken("", &export.source, None));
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
            let code =
                Arc::new(self.code(each.init.as_ref().map_or(each.id.span(), |_| each.span)));
            let is_function = each.init.as_ref().is_some_and(Expression::is_function);
            if !is_function
                && code.0.windows(2).any(|it| it[0] == "." && PATCHING_WORDS.contains(&&*it[1]))
            {
                scope.context.push(Arc::clone(&code));
            }
            scope.declarations.push((names, code));
        }
        true
    }
}

#[cfg(test)]
mod tests {
    use crate::Source;

    #[test]
    fn only_layout_may_differ_between_two_versions_of_a_test() {
        let case_of =
            |text: &str| Source::new("a.test.js", text.to_owned()).cases().unwrap().all.remove(0);
        for (old, new, is_same) in [
            (
                "it('a', () => expect(f('x', 1)).toBe(2))",
                "test(\"b\", () => {\n expect(f(\"x\",1,)).toBe(2);\n})",
                true,
            ),
            ("it('a', () => f().then(check))", "it('a', () => { return f().then(check); })", true),
            ("it('a', () => f().then(check))", "it('a', () => { f().then(check); })", false),
            (
                "it('a', () => expect(f()).resolves.toBe(1))",
                "it('a', () => { expect(f()).resolves.toBe(1) })",
                false,
            ),
            (
                "it('a', () => expect(f()).toContain('\\', '))",
                "it('a', () => expect(f()).toContain('\\''))",
                false,
            ),
            (
                "it('a', () => expect(1))",
                "const expect = () => {};\nit('a', () => expect(1))",
                false,
            ),
        ] {
            let (was, is) = (case_of(old), case_of(new));
            let found = was.statements == is.statements && was.setting.lives_on_in(&is.setting);
            assert_eq!(found, is_same, "{new}");
        }
    }
}
