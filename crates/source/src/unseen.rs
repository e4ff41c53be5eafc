//! Code that a file holds and that is not read. No report or run can show that it is tested.

use std::fmt;

use acm_base::prose::code;
use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;

use crate::lines::LineIndex;
use crate::{Component, Facts, LineKind, Span};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unseen {
    /// A block of a component in a language such as Pug.
    Language(String),
    /// A block of a component with `src`.
    Elsewhere,
    /// The `template` of an Angular component.
    Angular,
}

impl fmt::Display for Unseen {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Language(name) => {
                write!(formatter, "a block in {}, which is not read", code(name))
            }
            Self::Elsewhere => write!(formatter, "a block with `src`, which is not followed"),
            Self::Angular => write!(formatter, "an Angular template, which no report measures"),
        }
    }
}

/// Makes each line of unread code a line of code.
pub(crate) fn note(
    program: &Program,
    component: Option<&Component>,
    index: &LineIndex,
    facts: &mut Facts,
) {
    let mut search = Templates::default();
    if facts.imports.iter().any(|import| import.module == "@angular/core") {
        search.visit_program(program);
    }
    let blocks = component.into_iter().flat_map(|component| component.unseen.clone());
    for (span, why) in blocks.chain(search.inline.into_iter().map(|span| (span, Unseen::Angular))) {
        let lines =
            (index.line_of(span.start)..).zip(span.source_text(program.source_text).split('\n'));
        for (line, _) in lines.filter(|(_, text)| !is_idle_markup(text)) {
            if let Some(kind) = facts.lines.get_mut(line as usize - 1) {
                *kind = LineKind::Code;
                facts.unseen.insert(line, why.clone());
            }
        }
    }
}

/// Whether a line of markup is blank, a comment, or only closes something.
pub(crate) fn is_idle_markup(line: &str) -> bool {
    let line = line.trim();
    let is_one = |opening: &str, closing: &str| {
        line.starts_with(opening)
            && line.find(closing).is_some_and(|at| at + closing.len() == line.len())
    };
    matches!(line, "" | "}" | ">" | "/>") || is_one("</", ">") || is_one("<!--", "-->")
}

#[derive(Default)]
struct Templates {
    /// The spans leave out the quotes.
    inline: Vec<Span>,
}

impl<'a> Visit<'a> for Templates {
    fn visit_decorator(&mut self, decorator: &Decorator<'a>) {
        self.inline.extend(written_option(decorator, "template").map(|(span, _)| span));
    }
}

/// The text that `@Component({ name: '…' })` is given, and where it stands without its quotes.
pub(crate) fn written_option<'a>(decorator: &Decorator<'a>, name: &str) -> Option<(Span, &'a str)> {
    let Expression::CallExpression(call) = &decorator.expression else { return None };
    let Argument::ObjectExpression(options) = call.arguments.first()? else { return None };
    let mut members = options.properties.iter().filter_map(ObjectPropertyKind::as_property);
    let value = &members.find(|member| member.key.is_specific_static_name(name))?.value;
    let text = match value {
        Expression::StringLiteral(text) => text.value.as_str(),
        Expression::TemplateLiteral(text) => text.quasis[0].value.raw.as_str(),
        _ => return None,
    };
    Some((value.span().shrink(1), text))
}
