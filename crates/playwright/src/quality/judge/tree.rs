//! A file's syntax tree with its bindings, and the ways to move through it.

use std::cell::Cell;

use acm_source::{Source, with_tree};
use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_semantic::{NodeId, Semantic, SemanticBuilder, SymbolId};
use oxc_span::GetSpan;

use super::Names;

/// Bindings can refer to each other in a circle, so the work on one question is bounded.
const MOST_STEPS: u32 = 2_000;
/// Real chains are far shorter, and each step inside another takes room on the stack.
const DEEPEST_STEP: u32 = 100;

pub(super) struct Tree<'a, 'r> {
    semantic: &'r Semantic<'a>,
    pub names: &'r Names,
    steps_left: Cell<u32>,
    depth: Cell<u32>,
}

/// Gives `None` where the file does not parse.
pub(super) fn with_bindings<T>(
    source: &Source,
    names: &Names,
    read: impl FnOnce(&Tree) -> T,
) -> Option<T> {
    let bind = |program: &Program, _| {
        let semantic = SemanticBuilder::new().with_build_nodes(true).build(program).semantic;
        read(&Tree {
            semantic: &semantic,
            names,
            steps_left: Cell::new(MOST_STEPS),
            depth: Cell::new(0),
        })
    };
    with_tree(&source.path, &source.text, bind).ok()
}

/// An argument of a call, without the types and assertions that wrap it.
pub(super) fn argument<'a>(call: &'a CallExpression<'a>, at: usize) -> Option<&'a Expression<'a>> {
    Some(call.arguments.get(at)?.as_expression()?.get_inner_expression())
}

/// The object and the name of `object.name`.
pub(super) fn member<'a>(code: &'a Expression<'a>) -> Option<(&'a Expression<'a>, &'a str)> {
    let member = code.get_inner_expression().get_member_expr()?;
    let name = match member {
        MemberExpression::PrivateFieldExpression(private) => private.field.name.as_str(),
        _ => member.static_property_name()?,
    };
    Some((member.object().get_inner_expression(), name))
}

pub(super) fn as_call<'a>(code: &'a Expression<'a>) -> Option<&'a CallExpression<'a>> {
    match code.get_inner_expression() {
        Expression::CallExpression(call) => Some(call),
        Expression::ChainExpression(chain) => match &chain.expression {
            ChainElement::CallExpression(call) => Some(call),
            _ => None,
        },
        _ => None,
    }
}

pub(super) fn is_async(function: AstKind) -> bool {
    match function {
        AstKind::Function(declared) => declared.r#async,
        AstKind::ArrowFunctionExpression(arrow) => arrow.r#async,
        _ => false,
    }
}

/// The statements of a block, of a function's body or of a `case`.
pub(super) fn statements_of<'a>(block: AstKind<'a>) -> &'a [Statement<'a>] {
    match block {
        AstKind::BlockStatement(block) => &block.body,
        AstKind::FunctionBody(body) => &body.statements,
        AstKind::SwitchCase(case) => &case.consequent,
        _ => &[],
    }
}

/// Whether the code after this statement never runs.
pub(super) fn always_exits(statement: &Statement) -> bool {
    match statement {
        Statement::BlockStatement(block) => block.body.iter().any(always_exits),
        Statement::IfStatement(choice) => {
            always_exits(&choice.consequent) && choice.alternate.as_ref().is_some_and(always_exits)
        }
        Statement::ReturnStatement(_)
        | Statement::ThrowStatement(_)
        | Statement::BreakStatement(_)
        | Statement::ContinueStatement(_) => true,
        _ => false,
    }
}

impl<'a> Tree<'a, '_> {
    /// Starts a new question, with all its steps.
    pub fn afresh(&self) -> &Self {
        self.steps_left.set(MOST_STEPS);
        self
    }

    /// Takes one step of a question. Past the limits, the answer is the default, which blames no code.
    pub fn step<T: Default>(&self, answer: impl FnOnce() -> T) -> T {
        let (steps_left, depth) = (self.steps_left.get(), self.depth.get());
        if steps_left == 0 || depth == DEEPEST_STEP {
            return T::default();
        }
        self.steps_left.set(steps_left - 1);
        self.depth.set(depth + 1);
        let found = answer();
        self.depth.set(depth);
        found
    }

    pub fn nodes(&self) -> impl Iterator<Item = AstKind<'a>> {
        self.semantic.nodes().iter().map(|node| node.kind())
    }

    pub fn node_of(&self, statement: &Statement) -> AstKind<'a> {
        self.semantic.nodes().kind(statement.node_id())
    }

    /// The node, and all that come after its start.
    pub fn following(&self, node: AstKind<'a>) -> impl Iterator<Item = AstKind<'a>> {
        let nodes = self.semantic.nodes();
        (node.node_id().index()..nodes.len()).map(|index| nodes.kind(NodeId::new(index)))
    }

    /// The node, and then every node inside it.
    pub fn inside(&self, outer: AstKind<'a>) -> impl Iterator<Item = AstKind<'a>> {
        self.following(outer).take_while(move |node| outer.span().contains_inclusive(node.span()))
    }

    /// The nodes around this one from the nearest, without those that leave a value as it is.
    pub fn ancestors(&self, node: AstKind<'a>) -> impl Iterator<Item = AstKind<'a>> {
        self.semantic.nodes().ancestor_kinds(node.node_id()).filter(|outer| {
            !matches!(
                outer,
                AstKind::ChainExpression(_)
                    | AstKind::TSNonNullExpression(_)
                    | AstKind::TSAsExpression(_)
                    | AstKind::TSSatisfiesExpression(_)
            )
        })
    }

    /// The program is its own parent.
    pub fn parent(&self, node: AstKind<'a>) -> AstKind<'a> {
        self.ancestors(node).next().unwrap_or(node)
    }

    pub fn ancestors_in_function(&self, node: AstKind<'a>) -> impl Iterator<Item = AstKind<'a>> {
        self.ancestors(node).take_while(|outer| !outer.is_function_like())
    }

    pub fn function_around(&self, node: AstKind<'a>) -> Option<AstKind<'a>> {
        self.ancestors(node).find(|outer| outer.is_function_like())
    }

    /// The call of a method on this node, with the method's name.
    pub fn chained_call(&self, node: AstKind<'a>) -> Option<(&'a CallExpression<'a>, &'a str)> {
        let link = self.parent(node).as_static_member_expression()?;
        let call = self.parent(self.parent(node)).as_call_expression()?;
        let is_callee = call.callee.span().contains_inclusive(link.span);
        is_callee.then_some((call, link.property.name.as_str()))
    }

    /// The code without its spacing and its choice of quotes, for comparing.
    pub fn plain_code(&self, code: &impl GetSpan) -> String {
        let mut quote = None;
        let mut plain = String::new();
        for letter in code.span().source_text(self.semantic.source_text()).chars() {
            if matches!(letter, '\'' | '"' | '`') && quote.is_none_or(|open| open == letter) {
                quote = quote.xor(Some(letter));
                plain.push('"');
            } else if quote.is_some() || !letter.is_whitespace() {
                plain.push(letter);
            }
        }
        plain
    }

    pub fn symbol_of(&self, name: &IdentifierReference) -> Option<SymbolId> {
        self.semantic.scoping().get_reference(name.reference_id.get()?).symbol_id()
    }

    /// The name of a declared function, or of the variable that a function is given to.
    pub fn symbol_of_function(&self, function: AstKind<'a>) -> Option<SymbolId> {
        let name = match (function, self.parent(function)) {
            (AstKind::Function(declared), _) if declared.is_declaration() => declared.id.as_ref(),
            (_, AstKind::VariableDeclarator(declared)) => declared.id.get_binding_identifier(),
            _ => None,
        };
        name?.symbol_id.get()
    }

    pub fn declaration(&self, symbol: SymbolId) -> AstKind<'a> {
        self.semantic.symbol_declaration(symbol).kind()
    }

    pub fn reads(&self, symbol: SymbolId) -> impl Iterator<Item = AstKind<'a>> {
        let reads = self.semantic.symbol_references(symbol).filter(|each| each.is_read());
        reads.map(|each| self.semantic.nodes().kind(each.node_id()))
    }

    pub fn writes(&self, symbol: SymbolId) -> impl Iterator<Item = AstKind<'a>> {
        let writes = self.semantic.symbol_references(symbol).filter(|each| each.is_write());
        writes.map(|each| self.semantic.nodes().kind(each.node_id()))
    }

    /// The expression that a variable holds for all its life, or else the code itself.
    pub fn resolved(&self, code: &'a Expression<'a>) -> &'a Expression<'a> {
        let initial = || {
            let symbol = self.symbol_of(code.get_identifier_reference()?)?;
            let declared = self.declaration(symbol).as_variable_declarator()?;
            if !declared.id.is_binding_identifier() || self.writes(symbol).next().is_some() {
                return None;
            }
            declared.init.as_ref()
        };
        initial().unwrap_or(code).get_inner_expression()
    }

    /// Whether nothing looks at the value of this expression, but perhaps a log.
    pub fn is_unused(&self, node: AstKind<'a>) -> bool {
        if let Some((next, "then" | "catch" | "finally")) = self.chained_call(node) {
            return self.is_unused(AstKind::CallExpression(next));
        }
        match self.parent(node) {
            AstKind::ExpressionStatement(_) => true,
            AstKind::UnaryExpression(unary) => unary.operator == UnaryOperator::Void,
            AstKind::VariableDeclarator(declared) => {
                let symbols = declared.id.get_symbol_ids().into_iter();
                symbols.flat_map(|symbol| self.reads(symbol)).all(|read| self.is_logged(read))
            }
            outer @ AstKind::AwaitExpression(_) => self.is_unused(outer),
            _ => false,
        }
    }

    pub fn is_logged(&self, node: AstKind<'a>) -> bool {
        let mut calls = self.ancestors_in_function(node).filter_map(AstKind::as_call_expression);
        calls.any(|call| member(&call.callee).is_some_and(|(on, _)| on.is_specific_id("console")))
    }

    /// What a function returns. `None` stands for a bare `return`, or for reaching its end.
    pub fn results(&self, function: AstKind<'a>) -> Vec<Option<&'a Expression<'a>>> {
        let body = match function {
            AstKind::Function(declared) => declared.body.as_deref(),
            AstKind::ArrowFunctionExpression(arrow) => match arrow.get_expression() {
                Some(result) => return vec![Some(result)],
                None => arrow.get_function_body(),
            },
            _ => None,
        };
        let is_own = |node: &AstKind<'a>| {
            self.function_around(*node).is_some_and(|around| around.span() == function.span())
        };
        let exits = self.inside(function).filter(|node| node.as_return_statement().is_some());
        let exits = exits.filter(is_own).filter_map(AstKind::as_return_statement);
        let mut results: Vec<_> = exits.map(|exit| exit.argument.as_ref()).collect();
        if !body.is_some_and(|body| body.statements.iter().any(always_exits)) {
            results.push(None);
        }
        results
    }
}
