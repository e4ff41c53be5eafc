use std::sync::Arc;

use oxc_ast::AstKind;
use oxc_ast::ast::{
    self, Argument, ArrayExpressionElement, ArrowFunctionBody, ChainElement, Expression,
    MemberExpression, ObjectPropertyKind, PropertyKey, PropertyKind,
};
use oxc_ast_visit::{Visit, walk};
use oxc_span::GetSpan;

use super::lower_statements::{block, parameters};
use super::{Expr, ExprKind, Function, Stmt};
use crate::Span;

pub(super) fn text(value: &str, span: Span) -> Expr {
    Expr { kind: ExprKind::Text(value.to_owned()), span }
}

fn boxed(value: &Expression) -> Box<Expr> {
    Box::new(expression(value))
}

fn name(name: &str, span: Span) -> Box<Expr> {
    Box::new(Expr { kind: ExprKind::Name(name.to_owned()), span })
}

pub(super) fn expression(value: &Expression) -> Expr {
    let span = value.span();
    let kind = match value.get_inner_expression() {
        Expression::NullLiteral(_) => ExprKind::Null,
        Expression::BooleanLiteral(literal) => ExprKind::Bool(literal.value),
        Expression::NumericLiteral(literal) => ExprKind::Number(literal.value.to_bits()),
        Expression::StringLiteral(literal) => ExprKind::Text(literal.value.to_string()),
        Expression::RegExpLiteral(literal) => {
            ExprKind::Regex(literal.regex.pattern.text.to_string(), literal.regex.flags.to_string())
        }
        Expression::TemplateLiteral(literal) if literal.expressions.is_empty() => {
            ExprKind::Text(texts(literal).concat())
        }
        Expression::TemplateLiteral(literal) => template(literal),
        Expression::Identifier(identifier) => ExprKind::Name(identifier.name.to_string()),
        Expression::ThisExpression(_) => ExprKind::Name("this".to_owned()),
        Expression::ImportMeta(_) => ExprKind::Name("import.meta".to_owned()),
        Expression::ImportExpression(import) => {
            ExprKind::Call(name("import", span), vec![expression(&import.source)])
        }
        Expression::ArrayExpression(array) => {
            ExprKind::Array(array.elements.iter().map(element).collect())
        }
        Expression::ObjectExpression(object) => {
            ExprKind::Object(object.properties.iter().map(entry).collect())
        }
        Expression::CallExpression(call) => call_of(&call.callee, &call.arguments),
        Expression::NewExpression(call) => call_of(&call.callee, &call.arguments),
        Expression::TaggedTemplateExpression(tagged) => ExprKind::Tagged(
            boxed(&tagged.tag),
            Box::new(Expr { kind: template(&tagged.quasi), span: tagged.quasi.span }),
        ),
        Expression::ChainExpression(chain) => match &chain.expression {
            ChainElement::CallExpression(call) => call_of(&call.callee, &call.arguments),
            ChainElement::TSNonNullExpression(inner) => expression(&inner.expression).kind,
            link => member(link.to_member_expression()),
        },
        Expression::FunctionExpression(declared) => ExprKind::Function(function(declared)),
        Expression::ArrowFunctionExpression(arrow) => {
            let body = match &arrow.body {
                ArrowFunctionBody::FunctionBody(body) => block(&body.statements),
                result => vec![Stmt::Return(Some(expression(result.to_expression())))],
            };
            ExprKind::Function(Arc::new(Function {
                name: None,
                parameters: parameters(&arrow.params),
                body,
                is_async: arrow.r#async,
            }))
        }
        Expression::AwaitExpression(wait) => ExprKind::Unary("await", boxed(&wait.argument)),
        Expression::UnaryExpression(unary) => {
            ExprKind::Unary(unary.operator.as_str(), boxed(&unary.argument))
        }
        Expression::BinaryExpression(pair) => {
            ExprKind::Binary(pair.operator.as_str(), boxed(&pair.left), boxed(&pair.right))
        }
        Expression::LogicalExpression(pair) => {
            ExprKind::Binary(pair.operator.as_str(), boxed(&pair.left), boxed(&pair.right))
        }
        Expression::ConditionalExpression(choice) => ExprKind::Conditional(
            boxed(&choice.test),
            boxed(&choice.consequent),
            boxed(&choice.alternate),
        ),
        Expression::AssignmentExpression(assignment) => {
            match assignment.left.as_simple_assignment_target() {
                Some(left) => ExprKind::Assign(
                    assignment.operator.as_str(),
                    target(left),
                    boxed(&assignment.right),
                ),
                None => other(|words| walk::walk_assignment_expression(words, assignment)),
            }
        }
        Expression::UpdateExpression(update) => {
            let one = Box::new(Expr { kind: ExprKind::Number(1_f64.to_bits()), span });
            ExprKind::Assign(
                if update.operator.as_str() == "++" { "+=" } else { "-=" },
                target(&update.argument),
                one,
            )
        }
        inner => inner
            .as_member_expression()
            .map_or_else(|| other(|words| walk::walk_expression(words, inner)), member),
    };
    Expr { kind, span }
}

pub(super) fn function(declared: &ast::Function) -> Arc<Function> {
    Arc::new(Function {
        name: declared.id.as_ref().map(|id| id.name.to_string()),
        parameters: parameters(&declared.params),
        body: declared.body.as_ref().map(|body| block(&body.statements)).unwrap_or_default(),
        is_async: declared.r#async,
    })
}

fn texts(literal: &ast::TemplateLiteral) -> Vec<String> {
    literal
        .quasis
        .iter()
        .map(|part| part.value.cooked.unwrap_or(part.value.raw).to_string())
        .collect()
}

fn template(literal: &ast::TemplateLiteral) -> ExprKind {
    ExprKind::Template(texts(literal), literal.expressions.iter().map(expression).collect())
}

fn spread(element: &ast::SpreadElement) -> Expr {
    Expr { kind: ExprKind::Spread(boxed(&element.argument)), span: element.span }
}

fn element(element: &ArrayExpressionElement) -> Expr {
    match element {
        ArrayExpressionElement::SpreadElement(inner) => spread(inner),
        ArrayExpressionElement::Elision(hole) => *name("undefined", hole.span),
        value => expression(value.to_expression()),
    }
}

fn call_of(callee: &Expression, arguments: &[Argument]) -> ExprKind {
    let lower = |argument: &Argument| match argument {
        Argument::SpreadElement(inner) => spread(inner),
        value => expression(value.to_expression()),
    };
    ExprKind::Call(boxed(callee), arguments.iter().map(lower).collect())
}

pub(super) fn key(key: &PropertyKey) -> Expr {
    match key.as_expression() {
        Some(computed) => expression(computed),
        None => text(&key.name().unwrap_or_default(), key.span()),
    }
}

fn entry(entry: &ObjectPropertyKind) -> (Option<Expr>, Expr) {
    match entry {
        ObjectPropertyKind::SpreadProperty(inner) => (None, expression(&inner.argument)),
        ObjectPropertyKind::ObjectProperty(property) if property.kind == PropertyKind::Init => {
            (Some(key(&property.key)), expression(&property.value))
        }
        ObjectPropertyKind::ObjectProperty(accessor) => {
            let kind = ExprKind::Other("accessor".to_owned(), vec![expression(&accessor.value)]);
            (Some(key(&accessor.key)), Expr { kind, span: accessor.span })
        }
    }
}

fn member(member: &MemberExpression) -> ExprKind {
    let key = match member {
        MemberExpression::ComputedMemberExpression(computed) => expression(&computed.expression),
        MemberExpression::StaticMemberExpression(named) => {
            text(&named.property.name, named.property.span)
        }
        MemberExpression::PrivateFieldExpression(private) => {
            text(&private.field.name, private.field.span)
        }
    };
    ExprKind::Member(boxed(member.object()), Box::new(key))
}

fn target(target: &ast::SimpleAssignmentTarget) -> Box<Expr> {
    match (target.as_member_expression(), target.get_expression()) {
        (Some(inner), _) => Box::new(Expr { kind: member(inner), span: target.span() }),
        (_, Some(typed)) => boxed(typed),
        _ => name(target.get_identifier_name().unwrap_or_default(), target.span()),
    }
}

/// Reduces syntax that is never evaluated to its words and inner expressions, so that it still hashes.
pub(super) fn other(walk: impl FnOnce(&mut Words)) -> ExprKind {
    let mut words = Words::default();
    walk(&mut words);
    ExprKind::Other(words.text, words.inner)
}

#[derive(Default)]
pub(super) struct Words {
    text: String,
    inner: Vec<Expr>,
}

impl<'a> Visit<'a> for Words {
    fn enter_node(&mut self, node: AstKind<'a>) {
        let word = match node {
            AstKind::JSXIdentifier(name) => name.name.as_str(),
            AstKind::IdentifierName(name) => name.name.as_str(),
            AstKind::IdentifierReference(name) => name.name.as_str(),
            AstKind::BindingIdentifier(name) => name.name.as_str(),
            AstKind::StringLiteral(literal) => literal.value.as_str(),
            AstKind::BigIntLiteral(literal) => literal.value.as_str(),
            AstKind::JSXText(text) => text.value.as_str(),
            _ => return,
        };
        self.text.extend(word.split_whitespace().flat_map(|word| [word, " "]));
    }

    fn visit_expression(&mut self, inner: &Expression<'a>) {
        // A formatter writes `{' '}` wherever it breaks a line of JSX.
        if !matches!(inner, Expression::StringLiteral(space) if space.value == " ") {
            self.inner.push(expression(inner));
        }
    }

    fn visit_ts_type(&mut self, _: &ast::TSType<'a>) {}
}
