//! Where each name that a script uses comes from, so that a piece of it can be shown with all that it needs.

use acm_source::{Source, Span, with_tree};
use oxc_ast::AstKind;
use oxc_semantic::{NodeId, SymbolId};
use oxc_span::GetSpan;

use crate::bindings::Bindings;

#[derive(Clone)]
pub enum Provider {
    /// `taken` is the export, or `None` for the whole module.
    Import { module: String, taken: Option<String>, is_required: bool },
    /// The declaration, and the hooks that give it its value.
    Statements(Vec<Span>),
}

pub struct Name {
    pub text: String,
    pub provider: Provider,
    /// The lines that use it.
    pub lines: Vec<u32>,
}

fn hook_around(bindings: &Bindings, id: NodeId) -> Option<Span> {
    let mut calls = bindings.outwards(id).filter_map(AstKind::as_call_expression);
    calls
        .find(|it| it.callee_name().is_some_and(|name| name.starts_with("before")))
        .map(|it| it.span)
}

fn provider_of(bindings: &Bindings, symbol: SymbolId) -> Provider {
    let node = bindings.semantic.symbol_declaration(symbol);
    if let Some(import) = bindings.import(symbol) {
        let is_required = matches!(node.kind(), AstKind::VariableDeclarator(_));
        return Provider::Import { module: import.module, taken: import.name, is_required };
    }
    let own = match node.kind() {
        AstKind::FormalParameter(it) => it.span,
        AstKind::VariableDeclarator(it) => {
            bindings.outwards(node.id()).next().map_or(it.span, |all| all.span())
        }
        other => other.span(),
    };
    let writes = bindings.semantic.symbol_references(symbol).filter(|it| it.is_write());
    let hook = writes.filter_map(|it| hook_around(bindings, it.node_id())).next();
    Provider::Statements([own].into_iter().chain(hook).collect())
}

/// Every name that the script declares or imports, in source order.
pub fn names_in(source: &Source) -> Vec<Name> {
    let read = with_tree(&source.path, &source.text, |program, _| {
        let bindings = Bindings::of(program);
        let semantic = &bindings.semantic;
        let name = |symbol: SymbolId| {
            let uses = semantic.symbol_references(symbol).map(|it| semantic.reference_span(it));
            Name {
                text: semantic.scoping().symbol_name(symbol).to_owned(),
                provider: provider_of(&bindings, symbol),
                lines: uses.map(|it| source.line_of(it.start)).collect(),
            }
        };
        let mut symbols = Vec::from_iter(semantic.scoping().symbol_ids());
        symbols.sort_by_key(|it| semantic.scoping().symbol_span(*it).start);
        symbols.into_iter().map(name).collect()
    });
    read.unwrap_or_default()
}
