use oxc_ast::ast::{Argument, CallExpression, Expression, Program};
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TitleKind {
    Describe,
    Test,
}

/// The title of a `describe`, `it` or `test` call, as it is written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Title {
    pub kind: TitleKind,
    pub text: String,
}

const MODIFIERS: &[&str] = &[
    "concurrent",
    "each",
    "fail",
    "failing",
    "fails",
    "fixme",
    "for",
    "only",
    "parallel",
    "runIf",
    "sequential",
    "serial",
    "skip",
    "skipIf",
    "todo",
];

pub(crate) fn collect(program: &Program) -> Vec<Title> {
    let mut collector = Collector { text: program.source_text, titles: Vec::new() };
    collector.visit_program(program);
    collector.titles
}

struct Collector<'a> {
    text: &'a str,
    titles: Vec<Title>,
}

impl<'a> Visit<'a> for Collector<'a> {
    fn visit_call_expression(&mut self, call: &CallExpression<'a>) {
        if let Some(kind) = kind_of(&call.callee) {
            let text = match call.arguments.first() {
                Some(Argument::StringLiteral(literal)) => Some(literal.value.as_str()),
                Some(Argument::TemplateLiteral(literal)) => {
                    Some(literal.span().shrink(1).source_text(self.text))
                }
                _ => None,
            };
            self.titles.extend(text.map(|text| Title { kind, text: text.to_owned() }));
        }
        walk::walk_call_expression(self, call);
    }
}

fn kind_of(callee: &Expression) -> Option<TitleKind> {
    match callee {
        Expression::Identifier(identifier) => match identifier.name.as_str() {
            "describe" | "fdescribe" | "xdescribe" | "suite" => Some(TitleKind::Describe),
            "it" | "fit" | "xit" | "test" | "xtest" => Some(TitleKind::Test),
            _ => None,
        },
        Expression::StaticMemberExpression(member) => match member.property.name.as_str() {
            "describe" => kind_of(&member.object).map(|_| TitleKind::Describe),
            name if MODIFIERS.contains(&name) => kind_of(&member.object),
            _ => None,
        },
        Expression::CallExpression(table) => kind_of(&table.callee),
        Expression::TaggedTemplateExpression(table) => kind_of(&table.tag),
        _ => None,
    }
}
