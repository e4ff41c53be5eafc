//! Puts a fault behind a switch. A run with it on and a run with it off then load the same text, so a test
//! can tell them apart only by what the code does.

use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use super::{point, unchecked};
use crate::parse::{complaints, parse};
use crate::{Source, Span};

/// The source, in which `span` is `replacement` while the point `number` is on. `None` where that is no
/// valid code.
pub fn with_switch(source: &Source, span: Span, replacement: &str, number: u32) -> Option<String> {
    let (path, text) = (&source.path, &source.text);
    let slice = |start: u32, end: u32| &text[start as usize..end as usize];
    let usual = complaints(path, text);
    let switched = parse(path, text, |program, _| {
        let mut finder = Finder { span, text, holders: Vec::new(), statement: None };
        finder.visit_program(program);
        // The fault takes on the type of the real code, so that no other file notices it.
        let cast = if program.source_type.is_typescript() { " as never" } else { "" };
        let on = point(number);
        let mut texts = finder.holders.iter().rev().map(|&(holder, is_statement)| {
            let real = holder.source_text(text);
            let faulty =
                [slice(holder.start, span.start), replacement, slice(span.end, holder.end)]
                    .concat();
            let both = if is_statement {
                format!("{{if (!{on}) {{{real}}} else {{{faulty}}}}}")
            } else {
                format!("(!{on} ? ({real}) : ({faulty}){cast})")
            };
            [slice(0, holder.start), &both, &text[holder.end as usize..]].concat()
        });
        texts.find(|text| complaints(path, text) <= usual).map(|text| unchecked(program, text))
    });
    switched.ok()?
}

/// Finds the pieces of code around a span that can be written twice.
struct Finder<'t> {
    span: Span,
    text: &'t str,
    /// The outermost first, each with whether it is a statement.
    holders: Vec<(Span, bool)>,
    /// The innermost statement around.
    statement: Option<Span>,
}

impl<'a> Visit<'a> for Finder<'_> {
    fn visit_statement(&mut self, statement: &Statement<'a>) {
        if !statement.span().contains_inclusive(self.span) {
            return;
        }
        if !statement.is_declaration() && !statement.is_module_declaration() {
            self.holders.push((statement.span(), true));
        }
        self.statement = Some(statement.span());
        walk::walk_statement(self, statement);
    }

    fn visit_expression(&mut self, value: &Expression<'a>) {
        let span = value.span();
        if !span.contains_inclusive(self.span) {
            return;
        }
        let statement = self.statement.unwrap_or_default();
        // A bracket would go on from a line without a semicolon.
        let opens_statement = span.start == statement.start;
        // Node finds the names that CommonJS exports in the text of this statement.
        let lists_exports = statement.source_text(self.text).starts_with("module.exports")
            && matches!(value, Expression::ObjectExpression(_));
        if !opens_statement && !lists_exports {
            self.holders.push((span, false));
        }
        walk::walk_expression(self, value);
    }
}
