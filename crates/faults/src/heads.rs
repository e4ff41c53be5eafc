//! The head of a statement: all of it that comes before any block, such as the long condition of an `if`.

use acm_source::{Source, Span, with_tree};
use oxc_ast::AstKind;
use oxc_ast::ast::Statement;
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

/// The heads of a source, in source order.
#[derive(Default)]
pub(crate) struct Heads(Vec<Span>);

struct Search<'s> {
    source: &'s Source,
    heads: Vec<Span>,
    /// The place of the head that has not met a block yet.
    open: Option<usize>,
}

impl Search<'_> {
    fn close_at(&mut self, offset: u32) {
        if let Some(head) = self.open.take().map(|at| &mut self.heads[at]) {
            head.end = head.end.min(offset);
        }
    }
}

impl<'a> Visit<'a> for Search<'_> {
    fn visit_statement(&mut self, statement: &Statement<'a>) {
        self.close_at(statement.span().start);
        self.open = Some(self.heads.len());
        self.heads.push(statement.span());
        walk::walk_statement(self, statement);
        self.open = None;
    }

    fn enter_node(&mut self, node: AstKind<'a>) {
        let span = node.span();
        let holds_other_code = node.is_function_like()
            || matches!(
                node,
                AstKind::ArrayExpression(_)
                    | AstKind::ClassBody(_)
                    | AstKind::JSXElement(_)
                    | AstKind::JSXFragment(_)
                    | AstKind::ObjectExpression(_)
                    | AstKind::TemplateLiteral(_)
            );
        let has_lines = || self.source.line_of(span.start) < self.source.line_of(span.end);
        if matches!(node, AstKind::SwitchCase(_)) || holds_other_code && has_lines() {
            self.close_at(span.start);
        }
    }
}

impl Heads {
    pub fn of(source: &Source) -> Self {
        let mut search = Search { source, heads: Vec::new(), open: None };
        with_tree(&source.path, &source.text, |program, _| search.visit_program(program)).ok();
        Self(search.heads)
    }

    /// The head of the first statement that starts on `line`.
    pub fn on(&self, source: &Source, line: u32) -> Option<Span> {
        self.0.iter().copied().find(|head| source.line_of(head.start) == line)
    }
}
