//! Works out the value of an expression.

use oxc_ast::AstKind;
use oxc_ast::ast::*;

use super::tree::{Tree, argument, as_call, is_async, member};
use super::value::{Manner, Value, comparison};
use crate::quality::vocabulary::{NARROWING, is_locator_maker, is_page_promise};

/// What a method of a page or a locator gives.
fn playwright_result(name: &str) -> Value {
    match name {
        "count" => Value::AnyCount.promised(),
        "isVisible" | "isHidden" => Value::AnyFlag.promised(),
        "all" | "allTextContents" | "allInnerTexts" | "$$" => Value::AnyList.promised(),
        "title" | "content" => Value::AnyWords.promised(),
        "waitForResponse" => Value::Response.promised(),
        "screenshot" => Value::Truthy.promised(),
        "url" => Value::Truthy,
        _ => {
            if is_page_promise(name) {
                Value::Unknown.promised()
            } else {
                Value::Unknown
            }
        }
    }
}

impl<'a> Tree<'a, '_> {
    pub fn value_of(&self, code: &'a Expression<'a>) -> Value {
        self.step(|| self.evaluate(code))
    }

    fn evaluate(&self, code: &'a Expression<'a>) -> Value {
        if let Some(call) = as_call(code) {
            return self.value_of_call(call);
        }
        if let Some((object, name)) = member(code) {
            return self.value_of_member(object, name);
        }
        match code.get_inner_expression() {
            Expression::NullLiteral(_) => Value::Null,
            Expression::BooleanLiteral(literal) => Value::Flag(literal.value),
            Expression::NumericLiteral(literal) => Value::Number(literal.value),
            Expression::StringLiteral(literal) => Value::Words(literal.value.to_string()),
            Expression::TemplateLiteral(literal) => {
                literal.single_quasi().map_or(Value::AnyWords, |it| Value::Words(it.to_string()))
            }
            Expression::ArrayExpression(_) => Value::AnyList,
            Expression::ObjectExpression(object)
                if object.properties.iter().any(ObjectPropertyKind::is_spread) =>
            {
                Value::Truthy
            }
            Expression::ObjectExpression(_) | Expression::ThisExpression(_) => Value::OwnObject,
            Expression::NewExpression(made) => self.value_of_new(&made.callee),
            Expression::Identifier(name) => self.value_of_name(name),
            Expression::AwaitExpression(wait) => self.value_of(&wait.argument).awaited(),
            Expression::UnaryExpression(unary) => self.value_of_unary(unary),
            Expression::BinaryExpression(pair) => self.value_of_binary(pair),
            Expression::LogicalExpression(pair) => self.value_of_logical(pair),
            Expression::ConditionalExpression(choice) => {
                self.value_of(&choice.consequent).or_else(self.value_of(&choice.alternate))
            }
            inner if inner.is_function() => self.value_of_function(AstKind::from_expression(inner)),
            _ => Value::Unknown,
        }
    }

    pub fn value_of_function(&self, function: AstKind<'a>) -> Value {
        let results = self.results(function).into_iter();
        let result =
            Value::any_of(results.map(|it| it.map_or(Value::Unknown, |it| self.value_of(it))));
        // A helper that returns a literal may be the very code that is under test.
        let result = if result.is_literal() { Value::Unknown } else { result };
        Value::Function(Box::new(if is_async(function) { result.promised() } else { result }))
    }

    pub fn value_of_type(&self, annotation: Option<&TSTypeAnnotation>) -> Value {
        let Some(TSType::TSTypeReference(named)) = annotation.map(|it| &it.type_annotation) else {
            return Value::Unknown;
        };
        match named.type_name.to_string().as_str() {
            "Locator" | "FrameLocator" => Value::Locator,
            "Page" => Value::Page,
            class => self.names.export(class).returned(),
        }
    }

    fn value_of_new(&self, class: &'a Expression<'a>) -> Value {
        let name = class.get_identifier_reference().map_or("", |it| it.name.as_str());
        if name == "Promise" {
            return Value::Unknown.promised();
        }
        let made = self.value_of(class).or_guess(|| self.names.export(name)).returned();
        made.or_guess(|| Value::Truthy)
    }

    fn value_of_unary(&self, unary: &'a UnaryExpression<'a>) -> Value {
        match (unary.operator, self.value_of(&unary.argument)) {
            (UnaryOperator::LogicalNot, inner) => {
                inner.truthiness().map_or(Value::AnyFlag, |is_truthy| Value::Flag(!is_truthy))
            }
            (UnaryOperator::UnaryNegation, Value::Number(number)) => Value::Number(-number),
            (UnaryOperator::Typeof, Value::AnyFlag) => Value::Words("boolean".to_owned()),
            (UnaryOperator::Typeof, Value::AnyCount) => Value::Words("number".to_owned()),
            (UnaryOperator::Typeof, Value::AnyWords) => Value::Words("string".to_owned()),
            (UnaryOperator::Typeof, _) => Value::Truthy,
            _ => Value::Unknown,
        }
    }

    fn value_of_binary(&self, pair: &'a BinaryExpression<'a>) -> Value {
        let (left, right) = (self.value_of(&pair.left), self.value_of(&pair.right));
        let operator = pair.operator.as_str();
        if pair.operator.is_equality() {
            let is_equal = self.equality(&pair.left, &left, &pair.right);
            // `==` converts its operands, so it can join values that differ.
            let is_certain = is_equal == Some(true) || operator.len() == 3 || !left.is_literal();
            return match is_equal {
                Some(is_equal) if is_certain => Value::Flag(is_equal == operator.starts_with('=')),
                _ => Value::AnyFlag,
            };
        }
        match (&left, operator, &right) {
            (Value::Number(left), "+", Value::Number(right)) => Value::Number(left + right),
            (Value::AnyCount, "+", Value::AnyCount) => Value::AnyCount,
            (_, ">" | ">=" | "<" | "<=", _) => {
                comparison(&left, operator, &right).map_or(Value::AnyFlag, Value::Flag)
            }
            _ => Value::Unknown,
        }
    }

    fn value_of_logical(&self, pair: &'a LogicalExpression<'a>) -> Value {
        let (left, right) = (self.value_of(&pair.left), self.value_of(&pair.right));
        let (one, other) = (self.plain_code(&pair.left), self.plain_code(&pair.right));
        let is_opposite = other.strip_prefix('!') == Some(&one)
            || one != other && one.replace(".isVisible(", ".isHidden(") == other;
        match (pair.operator, left.truthiness(), right.truthiness()) {
            (LogicalOperator::And, Some(true), _) => right,
            (LogicalOperator::And, Some(false), _) => left,
            (LogicalOperator::Or | LogicalOperator::Coalesce, Some(true), _) => left,
            (LogicalOperator::Or, ..) if is_opposite || right == Value::Flag(true) => {
                Value::Flag(true)
            }
            (LogicalOperator::Or, _, Some(true)) => Value::Truthy,
            _ => left.or_else(right),
        }
    }

    pub fn value_of_member(&self, object: &'a Expression<'a>, name: &str) -> Value {
        // `goto` may give null, so its result is known only once a member of it is read.
        let is_navigation = matches!(self.question(object), Some((_, "goto" | "reload")));
        match (if is_navigation { Value::Response } else { self.value_of(object) }, name) {
            (Value::Expect(manner), "soft") => Value::Expect(Manner { is_soft: true, ..manner }),
            (Value::Expect(manner), "poll") => Value::Expect(Manner { polls: true, ..manner }),
            (Value::Response, "ok" | "status") => Value::Function(Box::default()),
            (Value::Response, "json" | "text" | "body") => {
                Value::Function(Box::new(Value::Unknown.promised()))
            }
            (Value::Page | Value::Locator, _) => match playwright_result(name) {
                Value::Unknown => Value::Unknown,
                result => Value::Function(Box::new(result)),
            },
            (_, "length") => Value::AnyCount,
            (Value::OwnObject, _) => self.names.member(name).or_guess(|| Value::by_name(name)),
            // `test.expect` is one, and the `.expect(200)` of an HTTP client's chain is not.
            (_, "expect") if object.is_identifier_reference() => Value::by_name(name),
            _ => Value::Unknown,
        }
    }

    pub fn value_of_call(&self, call: &'a CallExpression<'a>) -> Value {
        let Some((object, name)) = member(&call.callee) else {
            return match call.callee_name() {
                Some("mergeExpects") => Value::Expect(Manner::default()),
                Some("Boolean") => {
                    let inner = argument(call, 0).and_then(|it| self.value_of(it).truthiness());
                    inner.map_or(Value::AnyFlag, Value::Flag)
                }
                _ => self.value_of(&call.callee).returned(),
            };
        };
        if is_locator_maker(name) {
            return Value::Locator;
        }
        if object.is_specific_id("Promise") {
            return Value::Unknown.promised();
        }
        let is_request = self.is_parameter(object, "request")
            || member(object).is_some_and(|(_, field)| field == "request");
        match (self.value_of(object), name) {
            (Value::Expect(manner), "extend") => Value::Expect(manner),
            (Value::Expect(manner), "configure") => {
                let is_soft = argument(call, 0)
                    .is_some_and(|it| self.plain_code(self.resolved(it)).contains("soft:true"));
                Value::Expect(Manner { is_soft: is_soft || manner.is_soft, ..manner })
            }
            (Value::Locator, _) if NARROWING.contains(&name) => Value::Locator,
            (Value::Page | Value::Locator, _) => playwright_result(name),
            (Value::Response, "json" | "text" | "body") => Value::Unknown.promised(),
            (Value::Promise(inner), "catch") => {
                let fallback = argument(call, 0).map(AstKind::from_expression);
                let results = fallback.map(|it| self.results(it)).unwrap_or_default().into_iter();
                let others = results.map(|it| it.map_or(Value::Unknown, |it| self.value_of(it)));
                others.fold(*inner, Value::or_else).promised()
            }
            (Value::Promise(_), "then" | "finally") => Value::Unknown.promised(),
            (Value::OwnObject, _) => self.names.member(name).returned(),
            (_, "newPage") => Value::Page.promised(),
            (_, "get" | "post" | "put" | "patch" | "delete" | "fetch") if is_request => {
                Value::Response.promised()
            }
            (_, "isVisible" | "isHidden") => playwright_result(name),
            _ => Value::Unknown,
        }
    }
}
