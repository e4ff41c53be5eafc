//! Wrong values, and the expressions that choose between values.

use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::incidental::is_incidental_value;
use super::{Deed, Edit, Finder, Flaw};
use crate::Span;
use crate::traits::is_hook_name;

const GIVE_BOOLEANS: &[&str] =
    &["Boolean", "endsWith", "every", "has", "includes", "isArray", "some", "startsWith", "test"];
const GIVE_NUMBERS: &[&str] = &[
    "Number",
    "abs",
    "ceil",
    "floor",
    "getTime",
    "indexOf",
    "max",
    "min",
    "parseFloat",
    "parseInt",
    "round",
];
const GIVE_LISTS: &[&str] = &["filter", "flat", "flatMap", "map", "sort", "split", "toSorted"];

#[derive(Clone, Copy, PartialEq)]
enum Type {
    Boolean,
    Number,
    List,
    Unknown,
}

/// As far as the syntax tells.
fn type_of(value: &Expression) -> Type {
    match value.get_inner_expression() {
        Expression::BooleanLiteral(_) => Type::Boolean,
        Expression::NumericLiteral(_) => Type::Number,
        Expression::UnaryExpression(it) if it.operator.is_not() => Type::Boolean,
        Expression::UnaryExpression(it) if it.operator.is_arithmetic() => Type::Number,
        Expression::BinaryExpression(it) => match it.operator {
            BinaryOperator::Addition => Type::Unknown,
            operator if operator.is_arithmetic() || operator.is_bitwise() => Type::Number,
            _ => Type::Boolean,
        },
        Expression::LogicalExpression(it) if !it.operator.is_coalesce() => Some(type_of(&it.right))
            .filter(|found| *found == Type::Boolean)
            .unwrap_or(Type::Unknown),
        Expression::StaticMemberExpression(it) if it.property.name == "length" => Type::Number,
        Expression::CallExpression(call) => match call.callee_name().unwrap_or_default() {
            name if GIVE_BOOLEANS.contains(&name) => Type::Boolean,
            name if GIVE_NUMBERS.contains(&name) => Type::Number,
            name if GIVE_LISTS.contains(&name) => Type::List,
            _ => Type::Unknown,
        },
        _ => Type::Unknown,
    }
}

impl<'a> Finder<'a> {
    /// A value that is defined and of the right sort, so that only an exact assertion tells it from the
    /// real one. `None` where its parts have faults of their own.
    pub(super) fn wrong_value(&self, value: &Expression<'a>) -> Option<Edit> {
        let span = value.span();
        let text = span.source_text(self.text);
        // A type-checking transformer such as ts-jest must still accept it.
        let untyped = |text: &str| {
            if self.is_typescript { format!("{text} as any") } else { text.to_owned() }
        };
        let inner = value.get_inner_expression();
        if let Expression::ObjectExpression(object) = inner
            && let Some(edit) = self.wrong_member(object)
        {
            return Some(edit);
        }
        let wrong = match (inner, type_of(value)) {
            (Expression::ConditionalExpression(_) | Expression::ClassExpression(_), _) => {
                return None;
            }
            _ if inner.is_function() => return None,
            (Expression::BooleanLiteral(it), _) => (!it.value).to_string(),
            (Expression::NumericLiteral(it), _) => untyped(&(it.value + 1.0).to_string()),
            (Expression::ArrayExpression(it), _) if it.elements.is_empty() => untyped("['wrong']"),
            (Expression::ArrayExpression(_), _) | (_, Type::List) => untyped("[]"),
            (Expression::ObjectExpression(_), _) => format!("({})", untyped("{ wrong: true }")),
            (Expression::StringLiteral(it), _) if it.value == "wrong" => untyped("'right'"),
            (_, Type::Boolean) => format!("!({text})"),
            (_, Type::Number) => format!("({text}) + 1"),
            _ => untyped("'wrong'"),
        };
        Some(Edit::new(span, wrong, Flaw::WrongValue))
    }

    /// Any assertion at all would notice a whole other object. The last computed member is the likeliest to
    /// have none, and one on the object's first line has no fault of its own.
    fn wrong_member(&self, object: &ObjectExpression<'a>) -> Option<Edit> {
        let first_line = self.index.line_of(object.span.start);
        let mut members: Vec<_> =
            object.properties.iter().filter_map(ObjectPropertyKind::as_property).collect();
        members.sort_by_key(|it| {
            (self.index.line_of(it.span.start) == first_line, !it.value.is_literal())
        });
        members.into_iter().rev().find_map(|member| self.wrong_property(member))
    }

    fn wrong_property(&self, property: &ObjectProperty<'a>) -> Option<Edit> {
        let key = property.key.span().source_text(self.text);
        let is_wanted = !property.value.is_jsx()
            && !key.ends_with("ogger")
            && !is_incidental_value(&property.value);
        let mut edit = self.wrong_value(&property.value).filter(|_| is_wanted)?;
        if property.shorthand {
            edit.text = format!("{key}: {}", edit.text);
        }
        Some(edit)
    }

    /// A loop's head, a `case` or an `if` with an `else`. What they lead to mostly has better faults.
    pub(super) fn steering(&mut self, node: AstKind<'a>) {
        let instead = |span: Span, text: String| {
            (span, Deed::Decides(span), Edit::new(span, text, Flaw::OtherBranch))
        };
        let never = |test: &Expression| instead(test.span(), "false".to_owned());
        let other = |value: &Expression, text: &str| {
            (
                value.span(),
                Deed::Uses(value.span()),
                Edit::new(value.span(), text, Flaw::WrongValue),
            )
        };
        let found = match node {
            AstKind::ForStatement(it) => it.test.as_ref().map(never),
            AstKind::WhileStatement(it) => Some(never(&it.test)),
            AstKind::ForOfStatement(it) => Some(other(&it.right, "[]")),
            AstKind::SwitchCase(it) => it.test.as_ref().map(|value| other(value, "Symbol()")),
            AstKind::IfStatement(it) if it.alternate.is_some() => Some(instead(
                it.test.span(),
                format!("!({})", it.test.span().source_text(self.text)),
            )),
            _ => None,
        };
        if let Some((span, deed, edit)) = found {
            self.add(span, deed, edit).is_minor = true;
        }
    }

    pub(super) fn constant(&mut self, declarator: &'a VariableDeclarator<'a>) {
        let (Some(name), Some(value)) = (declarator.id.get_identifier_name(), &declarator.init)
        else {
            return;
        };
        // Breaking these only crashes, which any test notices. A `let` is often overwritten unread.
        let is_machinery = match value.get_inner_expression() {
            Expression::CallExpression(call) => call.callee_name().is_none_or(|name| {
                is_hook_name(name)
                    || name.starts_with("create")
                    || matches!(name, "require" | "Router" | "memo" | "forwardRef" | "lazy")
            }),
            inner => matches!(inner, Expression::NewExpression(_)) || inner.is_jsx(),
        };
        let mut around = self.outwards();
        let is_const =
            matches!(around.next(), Some(AstKind::VariableDeclaration(it)) if it.kind.is_const());
        let is_exported = matches!(around.next(), Some(AstKind::ExportDeclaration(_)));
        drop(around);
        let is_wanted = is_const && !is_machinery && !is_incidental_value(value);
        if let Some(edit) = self.wrong_value(value).filter(|_| is_wanted) {
            let deed = Deed::Sets(declarator.id.span(), value.span());
            let mut behaviour = self.behaviour(declarator.span, deed, edit);
            behaviour.is_minor = true;
            self.used.extend(is_exported.then_some(name.as_str()));
            self.constants.push((name.as_str(), behaviour));
        }
    }

    pub(super) fn property(&mut self, property: &ObjectProperty<'a>) {
        let value = &property.value;
        let is_nested = matches!(value, Expression::ObjectExpression(_));
        let is_part = |node: &AstKind| {
            matches!(
                node,
                AstKind::ObjectExpression(_)
                    | AstKind::ObjectProperty(_)
                    | AstKind::TSAsExpression(_)
                    | AstKind::TSSatisfiesExpression(_)
            )
        };
        let is_result = match self.outwards().take(20).find(|node| !is_part(node)) {
            Some(AstKind::ReturnStatement(_) | AstKind::ArrowFunctionExpression(_)) => true,
            Some(AstKind::CallExpression(call)) => call.callee_name() == Some("json"),
            _ => false,
        };
        if let Some(edit) = self.wrong_property(property).filter(|_| !is_nested) {
            self.add(property.span, Deed::Sets(property.key.span(), value.span()), edit).is_minor =
                !is_result;
        }
    }

    pub(super) fn choice(&mut self, choice: &ConditionalExpression<'a>) {
        for (arm, forced) in [(&choice.consequent, "false"), (&choice.alternate, "true")] {
            let edit = Edit::new(choice.test.span(), forced, Flaw::OtherBranch);
            match arm.get_inner_expression() {
                Expression::ConditionalExpression(_) => {}
                Expression::JSXElement(it) => {
                    self.add(arm.span(), Deed::Renders(it.opening_element.name.span()), edit);
                }
                _ => {
                    self.add(arm.span(), Deed::Uses(arm.span()), edit);
                }
            }
        }
    }

    pub(super) fn logical(&mut self, logical: &LogicalExpression<'a>) {
        let (right, span) = (logical.right.get_inner_expression(), logical.right.span());
        let is_link = |node: &AstKind| {
            matches!(node, AstKind::UnaryExpression(_) | AstKind::LogicalExpression(_))
        };
        let owner = self.outwards().take(20).find(|node| !is_link(node));
        let test = match owner {
            Some(AstKind::IfStatement(it)) => Some(it.test.span()),
            Some(AstKind::ConditionalExpression(it)) => Some(it.test.span()),
            Some(AstKind::WhileStatement(it)) => Some(it.test.span()),
            _ => None,
        };
        let is_left = matches!(self.outwards().next(), Some(AstKind::LogicalExpression(it)) if it.operator.is_and() && it.left.span() == logical.span);
        let is_test = test.is_some_and(|test| test.contains_inclusive(span))
            || is_left
            || type_of(right) == Type::Boolean;
        if right.is_jsx() {
            self.rendering(span, right);
        } else if is_test && !logical.operator.is_coalesce() {
            let neutral = if logical.operator.is_and() { "true" } else { "false" };
            self.add(span, Deed::Decides(span), Edit::new(span, neutral, Flaw::Removed));
        } else if matches!(owner, Some(AstKind::ExpressionStatement(_))) {
            self.effect(&logical.right);
        } else {
            self.fallback(&logical.right);
        }
    }

    pub(super) fn fallback(&mut self, value: &Expression<'a>) {
        // An empty object only keeps a lookup from crashing, and so would any other.
        let is_empty = matches!(value.get_inner_expression(), Expression::ObjectExpression(it) if it.properties.is_empty());
        if let Some(edit) = self.wrong_value(value).filter(|_| !is_empty) {
            self.add(value.span(), Deed::Uses(value.span()), edit);
        }
    }
}
