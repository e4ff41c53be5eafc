//! The code that gets no fault, because no sensible test would pin it. A name alone never decides: it takes
//! an import, a type, a place in markup, or a name together with the way it is used.

mod flow;
mod observers;
mod output;
mod styling;
mod wiring;
mod wording;

use std::collections::BTreeMap;

use acm_source::Component;
use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

pub(crate) use self::flow::{is_built_in, may_act, only_feeds};
use crate::bindings::Bindings;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Reason {
    /// Logging, telemetry, styling or wording. What only feeds such code is quiet too.
    Incidental,
    /// The code only names things, as a list of exports does.
    Wiring,
}

#[derive(Default)]
pub(crate) struct Quiet {
    /// For the start of each piece, its end. No piece lies inside another.
    pieces: BTreeMap<u32, (u32, Reason)>,
}

/// What only feeds quiet code can itself be fed, so the search is made again, up to this often.
const ROUNDS: usize = 4;

impl Quiet {
    pub fn find(bindings: &Bindings, component: Option<&Component>) -> Self {
        let mut quiet = Self::default();
        for span in component.into_iter().flat_map(|it| styling::in_template(it, bindings.text)) {
            quiet.add(span, Reason::Incidental);
        }
        for node in bindings.semantic.nodes().iter() {
            let (id, node) = (node.id(), node.kind());
            if wiring::is_wiring(node) {
                quiet.add(node.span(), Reason::Wiring);
            }
            let found = observers::pieces(bindings, id, node)
                .into_iter()
                .chain(styling::piece(bindings, id, node))
                .chain(wording::pieces(bindings, id, node));
            found.for_each(|span| quiet.add(span, Reason::Incidental));
        }
        for _ in 0..ROUNDS {
            let before = quiet.size();
            quiet.take_in_statements(bindings);
            flow::follow(bindings, &mut quiet);
            if quiet.size() == before {
                break;
            }
        }
        quiet
    }

    pub fn holds(&self, span: Span) -> bool {
        self.reason(span).is_some()
    }

    pub fn is_incidental(&self, span: Span) -> bool {
        self.reason(span) == Some(Reason::Incidental)
    }

    pub fn incidental(&self) -> impl Iterator<Item = Span> {
        let pieces = self.pieces.iter().filter(|(_, (_, reason))| *reason == Reason::Incidental);
        pieces.map(|(&start, &(end, _))| Span::new(start, end))
    }

    fn reason(&self, span: Span) -> Option<Reason> {
        let (_, &(end, reason)) = self.pieces.range(..=span.start).next_back()?;
        (span.end <= end && span.start < end).then_some(reason)
    }

    fn size(&self) -> u32 {
        self.pieces.iter().map(|(start, (end, _))| end - start).sum()
    }

    fn add(&mut self, span: Span, reason: Reason) {
        if span.is_empty() || self.holds(span) {
            return;
        }
        let inside: Vec<u32> = self.pieces.range(span.start..span.end).map(|(at, _)| *at).collect();
        for start in inside {
            self.pieces.remove(&start);
        }
        self.pieces.insert(span.start, (span.end, reason));
    }

    /// A statement, a choice or a loop that does nothing but quiet things is quiet as a whole.
    fn take_in_statements(&mut self, bindings: &Bindings) {
        if self.pieces.is_empty() {
            return;
        }
        let nodes: Vec<AstKind> = bindings.semantic.nodes().iter().map(|it| it.kind()).collect();
        for &node in nodes.iter().rev() {
            if self.only_wraps_quiet_code(bindings, node) {
                self.add(node.span(), Reason::Incidental);
            }
        }
    }

    fn only_wraps_quiet_code(&self, bindings: &Bindings, node: AstKind) -> bool {
        let is_quiet = |span: Span| self.is_incidental(span);
        let is_idle = |value: &Expression| !flow::may_act(bindings, self, value);
        match node {
            AstKind::ExpressionStatement(it) => is_quiet(it.expression.span()),
            AstKind::ChainExpression(it) => is_quiet(it.expression.span()),
            AstKind::AwaitExpression(it) => is_quiet(it.argument.span()),
            AstKind::UnaryExpression(it) => it.operator.is_void() && is_quiet(it.argument.span()),
            AstKind::BlockStatement(it) => {
                !it.body.is_empty() && it.body.iter().all(|each| is_quiet(each.span()))
            }
            AstKind::IfStatement(it) => {
                is_quiet(it.consequent.span())
                    && it.alternate.as_ref().is_none_or(|other| is_quiet(other.span()))
                    && is_idle(&it.test)
            }
            AstKind::ForOfStatement(it) => is_quiet(it.body.span()) && is_idle(&it.right),
            AstKind::LogicalExpression(it) => {
                is_quiet(it.right.span())
                    && matches!(
                        bindings.outwards(it.node_id.get()).next(),
                        Some(AstKind::ExpressionStatement(_))
                    )
                    && is_idle(&it.left)
            }
            _ => false,
        }
    }
}

/// Whether `module` is one of `packages`, lies in one, or is in a scope that ends with `/`.
fn is_among(module: &str, packages: &[&str]) -> bool {
    packages.iter().any(|package| {
        module
            .strip_prefix(package)
            .is_some_and(|rest| rest.is_empty() || rest.starts_with('/') || package.ends_with('/'))
    })
}
