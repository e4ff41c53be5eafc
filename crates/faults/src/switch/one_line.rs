//! Writes code on one line, so that a copy of it moves no line of the file.

use acm_source::{Span, jsx_text, with_tree};
use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use crate::Edit;

/// `code` is one value, or statements. Returns `None` where it does not parse. A line break that has a meaning stays.
pub(super) fn checked(path: &str, code: &str, is_value: bool) -> Option<String> {
    let (opening, closing) =
        if is_value { ("async function*_(){(", "\n)}") } else { ("async function*_(){", "\n}") };
    let span = Span::sized(opening.len() as u32, code.len() as u32);
    let read = with_tree(path, &format!("{opening}{code}{closing}"), |program, errors| {
        (errors == 0).then(|| joined(program, span).unwrap_or_else(|| format!("{code}\n")))
    });
    read.ok()?
}

/// The text of `span` without its line breaks, or `None` where one of them has a meaning.
pub(super) fn joined(program: &Program, span: Span) -> Option<String> {
    let text = program.source_text;
    let mut search = Search { text, span, edits: Vec::new(), has_meaning: false };
    if span.source_text(text).contains('\n') {
        search.visit_program(program);
    }
    let comments =
        program.comments.iter().filter(|it| it.is_line() && span.contains_inclusive(it.span));
    search.edits.extend(comments.map(|comment| Edit::new(comment.span, "")));
    (!search.has_meaning)
        .then(|| Edit::apply_all(&search.edits, text, span).replace(['\n', '\r'], " "))
}

struct Search<'t> {
    text: &'t str,
    span: Span,
    edits: Vec<Edit>,
    has_meaning: bool,
}

impl Search<'_> {
    /// Adds the semicolon that a line break stood for.
    fn end(&mut self, piece: Span) {
        let is_inside = self.span.start < piece.end && piece.end <= self.span.end;
        if is_inside
            && !piece.source_text(self.text).ends_with([';', ','])
            && self.edits.last().is_none_or(|last| last.span != Span::empty(piece.end))
        {
            self.edits.push(Edit::new(Span::empty(piece.end), ";"));
        }
    }

    /// `one_line` writes a literal anew, where it has a way to.
    fn literal(&mut self, piece: Span, one_line: impl Fn(&str) -> Option<String>) {
        let text = piece.source_text(self.text);
        if !text.contains('\n') || piece.end <= self.span.start || self.span.end <= piece.start {
            return;
        }
        if self.span.contains_inclusive(piece)
            && let Some(text) = one_line(text)
        {
            self.edits.push(Edit::new(piece, text));
        } else {
            self.has_meaning = true;
        }
    }
}

impl<'a> Visit<'a> for Search<'_> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        match node {
            AstKind::JSXText(it) => self.literal(it.span, |text| Some(jsx_text(text))),
            AstKind::StringLiteral(it) => self.literal(it.span, |_| None),
            AstKind::TemplateElement(it) => {
                self.literal(it.span, |text| {
                    (!text.contains("\\\n")).then(|| text.replace('\n', "\\n"))
                });
            }
            // A tag may read the text as it is written.
            AstKind::TaggedTemplateExpression(it) => self.literal(it.quasi.span, |_| None),
            AstKind::Directive(it) => self.end(it.span),
            _ => {}
        }
    }

    fn visit_statement(&mut self, statement: &Statement<'a>) {
        if statement.span().start > self.span.end {
            return;
        }
        walk::walk_statement(self, statement);
        let ends_with_its_body = statement.is_iteration_statement()
            && !matches!(statement, Statement::DoWhileStatement(_))
            || matches!(
                statement,
                Statement::BlockStatement(_)
                    | Statement::IfStatement(_)
                    | Statement::LabeledStatement(_)
                    | Statement::SwitchStatement(_)
                    | Statement::TryStatement(_)
                    | Statement::WithStatement(_)
            );
        if !ends_with_its_body {
            self.end(statement.span());
        }
    }

    fn visit_class_element(&mut self, member: &ClassElement<'a>) {
        walk::walk_class_element(self, member);
        self.end(member.span());
    }

    fn visit_ts_signature(&mut self, member: &TSSignature<'a>) {
        walk::walk_ts_signature(self, member);
        self.end(member.span());
    }
}
