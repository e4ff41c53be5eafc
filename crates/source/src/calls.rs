//! Every call in a script, with what becomes of its result and what it lies within.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_ast_visit::Visit;
use oxc_span::GetSpan;

use crate::Span;
use crate::lines::LineIndex;

/// A chain is followed only this far, since each call in it would otherwise list all that come before it.
const MOST_LINKS: usize = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    /// The call is a whole statement, without `await` or `void`.
    Dropped,
    Awaited,
    /// The result is returned, passed on, stored or chained.
    Used,
}

#[derive(Debug)]
pub struct Given {
    pub span: Span,
    /// The text of a string, or of a template with `_` for each value.
    pub text: Option<String>,
    pub is_function: bool,
}

#[derive(Debug)]
pub struct CallSite {
    /// The name of the function or method.
    pub name: String,
    /// The names before it, from the left: `page` and `getByRole` for `page.getByRole().click()`.
    pub receiver: Vec<String>,
    pub span: Span,
    /// The line on which its name stands.
    pub line: u32,
    pub arguments: Vec<Given>,
    pub fate: Fate,
    /// The variable or field that gets its result.
    pub stored_as: Option<String>,
    /// The nearest call that has it among its arguments.
    pub within: Option<usize>,
    /// The nearest function around it that code calls by name, so not one in the options of a call.
    pub owner: Option<String>,
    /// This flag and the next look no further than the nearest function that is no callback of a `Promise`.
    pub is_conditional: bool,
    pub is_in_loop: bool,
}

#[derive(Debug, Default)]
pub struct Calls {
    /// A call comes before those inside it.
    pub sites: Vec<CallSite>,
    /// Each named function, and whether it is `async`.
    pub functions: Vec<(String, bool)>,
}

pub(crate) fn read(program: &Program, index: LineIndex) -> Calls {
    let mut reader =
        Reader { index, ancestors: Vec::new(), open: Vec::new(), calls: Calls::default() };
    reader.visit_program(program);
    reader.calls
}

struct Reader<'a> {
    index: LineIndex,
    ancestors: Vec<AstKind<'a>>,
    /// The calls among `ancestors`.
    open: Vec<usize>,
    calls: Calls,
}

/// The names in a chain such as `a.b().c`, from right to left.
pub(crate) fn links<'e>(start: &'e Expression<'e>) -> impl Iterator<Item = &'e str> {
    let inner = |link: &&'e Expression<'e>| match link.get_inner_expression() {
        Expression::CallExpression(call) => Some(&call.callee),
        Expression::AwaitExpression(wait) => Some(&wait.argument),
        other => other.get_member_expr().map(MemberExpression::object),
    };
    let name = |link: &'e Expression<'e>| match link.get_inner_expression() {
        Expression::Identifier(it) => Some(it.name.as_str()),
        Expression::PrivateFieldExpression(it) => Some(it.field.name.as_str()),
        other => other.get_member_expr()?.static_property_name(),
    };
    std::iter::successors(Some(start), inner).take(MOST_LINKS).filter_map(name)
}

fn given(argument: &Argument) -> Given {
    let value = argument.as_expression().map(Expression::get_inner_expression);
    let text = match value {
        Some(Expression::StringLiteral(it)) => Some(it.value.to_string()),
        Some(Expression::TemplateLiteral(it)) => {
            Some(it.quasis.iter().map(|part| part.value.raw.as_str()).collect::<Vec<_>>().join("_"))
        }
        _ => None,
    };
    Given { span: argument.span(), text, is_function: value.is_some_and(Expression::is_function) }
}

/// What a node calls the value directly inside it.
fn name_given_by(holder: AstKind) -> Option<String> {
    match holder {
        AstKind::VariableDeclarator(it) => it.id.get_identifier_name().map(|name| name.to_string()),
        AstKind::AssignmentExpression(it) => it.left.get_identifier_name().map(str::to_owned),
        AstKind::MethodDefinition(it) if it.kind == MethodDefinitionKind::Method => {
            it.key.name().map(Into::into)
        }
        AstKind::PropertyDefinition(it) => it.key.name().map(Into::into),
        AstKind::ObjectProperty(it) => it.key.name().map(Into::into),
        _ => None,
    }
}

fn function_name(holder: AstKind, node: AstKind) -> Option<(String, bool)> {
    match node {
        AstKind::Function(it) => Some((
            it.name().map(|name| name.to_string()).or_else(|| name_given_by(holder))?,
            it.r#async,
        )),
        AstKind::ArrowFunctionExpression(it) => Some((name_given_by(holder)?, it.r#async)),
        _ => None,
    }
}

impl<'a> Reader<'a> {
    fn site(&self, call: &CallExpression<'a>) -> CallSite {
        let mut receiver: Vec<String> = links(&call.callee).map(str::to_owned).collect();
        receiver.reverse();
        let mut outwards = self.ancestors.iter().rev().copied().filter(|node| {
            !matches!(
                node,
                AstKind::ChainExpression(_)
                    | AstKind::TSNonNullExpression(_)
                    | AstKind::TSAsExpression(_)
            )
        });
        let (fate, holder) = match outwards.next() {
            Some(AstKind::ExpressionStatement(_)) => (Fate::Dropped, None),
            Some(AstKind::AwaitExpression(_)) => (Fate::Awaited, outwards.next()),
            other => (Fate::Used, other),
        };
        let ends_function = |pair: &[AstKind]| {
            pair[1].is_function_like() && !matches!(pair[0], AstKind::NewExpression(_))
        };
        let nearby = || {
            self.ancestors
                .windows(2)
                .rev()
                .take_while(|pair| !ends_function(pair))
                .map(|pair| pair[1])
        };
        let is_option = |nodes: &&[AstKind]| {
            matches!(
                nodes[..3],
                [
                    AstKind::CallExpression(_),
                    AstKind::ObjectExpression(_),
                    AstKind::ObjectProperty(_)
                ]
            )
        };
        let called = |end: usize| {
            let nodes = &self.ancestors[..=end];
            let is_given = nodes.get(end.wrapping_sub(3)..).filter(is_option).is_some();
            if is_given { None } else { function_name(nodes[end - 1], nodes[end]) }
        };
        let is_around = |&index: &usize| {
            self.calls.sites[index]
                .arguments
                .iter()
                .any(|each| each.span.contains_inclusive(call.span))
        };
        CallSite {
            name: receiver.pop().unwrap_or_default(),
            receiver,
            span: call.span,
            line: self.index.line_of(call.callee.span().end),
            arguments: call.arguments.iter().map(given).collect(),
            fate,
            stored_as: holder.and_then(name_given_by),
            within: self.open.iter().rev().copied().find(is_around),
            owner: (1..self.ancestors.len()).rev().find_map(called).map(|found| found.0),
            is_conditional: nearby().any(|node| {
                matches!(
                    node,
                    AstKind::IfStatement(_)
                        | AstKind::ConditionalExpression(_)
                        | AstKind::LogicalExpression(_)
                        | AstKind::SwitchCase(_)
                        | AstKind::CatchClause(_)
                )
            }),
            is_in_loop: nearby().any(AstKind::is_iteration_statement),
        }
    }
}

impl<'a> Visit<'a> for Reader<'a> {
    fn enter_node(&mut self, node: AstKind<'a>) {
        if let AstKind::CallExpression(call) = node {
            let site = self.site(call);
            self.open.push(self.calls.sites.len());
            self.calls.sites.push(site);
        }
        self.calls
            .functions
            .extend(self.ancestors.last().and_then(|&holder| function_name(holder, node)));
        self.ancestors.push(node);
    }

    fn leave_node(&mut self, node: AstKind<'a>) {
        self.ancestors.pop();
        if matches!(node, AstKind::CallExpression(_)) {
            self.open.pop();
        }
    }
}
