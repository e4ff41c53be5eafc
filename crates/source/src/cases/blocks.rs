//! Finds the one block of a statement, in which tests may be declared.

use oxc_ast::ast::*;

use crate::Span;

pub(super) struct Block<'b, 'a> {
    pub span: Span,
    pub statements: &'b [Statement<'a>],
    /// The name of the function, where the block is the body of one that the statement declares.
    pub function: Option<&'b str>,
}

impl<'b, 'a> Block<'b, 'a> {
    /// That of a loop, of an `if` without an `else`, of a function, or of a call's callback.
    pub fn of(statement: &'b Statement<'a>) -> Option<Self> {
        match statement {
            Statement::BlockStatement(it) => {
                Some(Self { span: it.span, statements: &it.body, function: None })
            }
            Statement::ForStatement(it) => Self::of(&it.body),
            Statement::ForOfStatement(it) => Self::of(&it.body),
            Statement::ForInStatement(it) => Self::of(&it.body),
            Statement::IfStatement(it) if it.alternate.is_none() => Self::of(&it.consequent),
            Statement::FunctionDeclaration(it) => {
                Some(Self::of_body(it.body.as_ref()?).named(it.id.as_ref()?))
            }
            Statement::VariableDeclaration(it) => {
                let [only] = &it.declarations[..] else { return None };
                Some(
                    Self::of_function(only.init.as_ref()?)?
                        .named(only.id.get_binding_identifier()?),
                )
            }
            Statement::ExpressionStatement(it) => {
                let Expression::CallExpression(call) = &it.expression else { return None };
                Self::of_function(call.arguments.last()?.as_expression()?)
            }
            _ => None,
        }
    }

    fn of_function(value: &'b Expression<'a>) -> Option<Self> {
        match value {
            Expression::FunctionExpression(it) => Some(Self::of_body(it.body.as_ref()?)),
            Expression::ArrowFunctionExpression(it) => match &it.body {
                ArrowFunctionBody::FunctionBody(body) => Some(Self::of_body(body)),
                _ => None,
            },
            _ => None,
        }
    }

    fn of_body(body: &'b FunctionBody<'a>) -> Self {
        Self { span: body.span, statements: &body.statements, function: None }
    }

    fn named(self, name: &'b BindingIdentifier<'a>) -> Self {
        Self { function: Some(name.name.as_str()), ..self }
    }
}
