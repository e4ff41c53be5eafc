//! What an expression is, as far as that is certain whatever the page shows.

use oxc_ast::AstKind;
use oxc_ast::ast::*;

use super::tree::{Tree, argument, as_call, is_async, member};
use crate::quality::vocabulary::{NARROWING, is_locator_maker, is_page_promise};

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Value {
    #[default]
    Unknown,
    Undefined,
    Null,
    Flag(bool),
    Number(f64),
    Words(String),
    AnyFlag,
    /// A number that is never negative.
    AnyCount,
    AnyWords,
    AnyList,
    /// Nothing more is known than that it is truthy.
    Truthy,
    Page,
    Locator,
    Response,
    /// An object whose members are written in the scored files, such as a page object.
    OwnObject,
    /// A function, with what it returns.
    Function(Box<Value>),
    Promise(Box<Value>),
    Expect(Manner),
}

/// How an `expect` differs from the plain one.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Manner {
    pub is_soft: bool,
    pub polls: bool,
}

impl Value {
    pub fn is_literal(&self) -> bool {
        matches!(
            self,
            Self::Undefined | Self::Null | Self::Flag(_) | Self::Number(_) | Self::Words(_)
        )
    }

    pub fn truthiness(&self) -> Option<bool> {
        match self {
            Self::Unknown | Self::AnyFlag | Self::AnyCount | Self::AnyWords => None,
            Self::Undefined | Self::Null => Some(false),
            Self::Flag(flag) => Some(*flag),
            Self::Number(number) => Some(*number != 0.0),
            Self::Words(words) => Some(!words.is_empty()),
            _ => Some(true),
        }
    }

    pub fn awaited(self) -> Self {
        match self {
            Self::Promise(inner) => *inner,
            other => other,
        }
    }

    pub fn returned(self) -> Self {
        match self {
            Self::Function(result) => *result,
            _ => Self::Unknown,
        }
    }

    fn promised(self) -> Self {
        Self::Promise(Box::new(self.awaited()))
    }

    /// What is certain of a value that may be either.
    pub fn or_else(self, other: Self) -> Self {
        match (self, other) {
            (one, other) if one == other => one,
            (Self::Flag(_) | Self::AnyFlag, Self::Flag(_) | Self::AnyFlag) => Self::AnyFlag,
            (Self::AnyCount, Self::Number(number)) if number >= 0.0 => Self::AnyCount,
            (Self::Function(one), Self::Function(other)) => {
                Self::Function(Box::new(one.or_else(*other)))
            }
            (Self::Promise(one), Self::Promise(other)) => one.or_else(*other).promised(),
            _ => Self::Unknown,
        }
    }

    fn any_of(values: impl IntoIterator<Item = Self>) -> Self {
        values.into_iter().reduce(Self::or_else).unwrap_or_default()
    }

    /// What a name suggests, where nothing shows what it holds.
    fn by_name(name: &str) -> Self {
        if name == "page" {
            Self::Page
        } else if name == "expect" || name.ends_with("Expect") {
            Self::Expect(Manner::default())
        } else {
            Self::Unknown
        }
    }

    pub fn of_type(annotation: Option<&TSTypeAnnotation>) -> Self {
        let Some(TSType::TSTypeReference(named)) = annotation.map(|it| &it.type_annotation) else {
            return Self::Unknown;
        };
        match named.type_name.to_string().as_str() {
            "Locator" | "FrameLocator" => Self::Locator,
            "Page" => Self::Page,
            _ => Self::Unknown,
        }
    }

    fn or_guess(self, guess: impl FnOnce() -> Self) -> Self {
        if self == Self::Unknown { guess() } else { self }
    }
}

/// How two numbers compare, where that is certain.
pub(super) fn comparison(left: &Value, operator: &str, right: &Value) -> Option<bool> {
    match (left, right) {
        (Value::Number(left), Value::Number(right)) => match operator {
            ">" => Some(left > right),
            ">=" => Some(left >= right),
            "<" => Some(left < right),
            "<=" => Some(left <= right),
            _ => None,
        },
        (Value::AnyCount, Value::Number(_)) => {
            // What holds for the least count and for an endless one holds for all.
            let least = comparison(&Value::Number(0.0), operator, right)?;
            let most = comparison(&Value::Number(f64::INFINITY), operator, right)?;
            (least == most).then_some(least)
        }
        _ => None,
    }
}

/// What a method of a page or a locator gives.
fn playwright_result(name: &str) -> Value {
    match name {
        "count" => Value::AnyCount.promised(),
        "isVisible" | "isHidden" => Value::AnyFlag.promised(),
        "all" | "allTextContents" | "allInnerTexts" | "$$" => Value::AnyList.promised(),
        "title" | "content" => Value::AnyWords.promised(),
        "waitForResponse" => Value::Response.promised(),
        "url" => Value::Truthy,
        _ if is_page_promise(name) => Value::Unknown.promised(),
        _ => Value::Unknown,
    }
}

impl<'a> Tree<'a, '_> {
    pub fn value_of(&self, code: &'a Expression<'a>) -> Value {
        if self.is_exhausted() {
            return Value::Unknown;
        }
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
            Expression::ObjectExpression(_) | Expression::ThisExpression(_) => Value::OwnObject,
            Expression::NewExpression(made) if made.callee.is_specific_id("Promise") => {
                Value::Unknown.promised()
            }
            Expression::NewExpression(_) => Value::OwnObject,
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
        let is_opposite = self.plain_code(&pair.right).strip_prefix('!')
            == Some(self.plain_code(&pair.left).as_str());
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

    pub fn value_of_name(&self, name: &IdentifierReference) -> Value {
        let Some(symbol) = self.symbol_of(name) else {
            return if name.name == "undefined" {
                Value::Undefined
            } else {
                Value::by_name(&name.name)
            };
        };
        let declaration = self.declaration(symbol);
        let mut values = Vec::new();
        let is_assigned_later = declaration.as_variable_declarator().is_some_and(|declared| {
            declared.init.is_none()
                && !self.parent(self.parent(declaration)).is_iteration_statement()
        });
        if !is_assigned_later {
            values.push(self.value_declared(declaration, &name.name));
        }
        for write in self.writes(symbol) {
            let is_certain = !is_assigned_later || !self.may_be_passed_over(write);
            values.push(match self.parent(write) {
                AstKind::AssignmentExpression(set) if set.operator.is_assign() && is_certain => {
                    self.value_of(&set.right)
                }
                _ => Value::Unknown,
            });
        }
        let value = Value::any_of(values);
        // A callback that sets a variable may never be called, and a test may ask just that.
        let is_set_by_callback =
            is_assigned_later && !matches!(value, Value::Locator | Value::Page | Value::OwnObject);
        let is_mere_name = name.name == "page" && declaration.as_variable_declarator().is_some();
        if is_set_by_callback || value == Value::Unknown {
            return if is_mere_name { Value::Unknown } else { Value::by_name(&name.name) };
        }
        value
    }

    /// Whether a branch, a loop or a callback other than a `before…` hook lies around the node.
    fn may_be_passed_over(&self, node: AstKind<'a>) -> bool {
        let is_branch = |outer: AstKind| {
            outer.is_iteration_statement()
                || matches!(
                    outer,
                    AstKind::IfStatement(_) | AstKind::SwitchCase(_) | AstKind::TryStatement(_)
                )
        };
        let caller = self.function_around(node).and_then(|it| self.parent(it).as_call_expression());
        let is_callback = caller.and_then(CallExpression::callee_name).is_some_and(|name| {
            !matches!(name, "beforeEach" | "beforeAll" | "test" | "it" | "step")
        });
        is_callback || self.ancestors_in_function(node).any(is_branch)
    }

    fn value_declared(&self, declaration: AstKind<'a>, name: &str) -> Value {
        match declaration {
            AstKind::VariableDeclarator(declared) => match (&declared.id, &declared.init) {
                (BindingPattern::BindingIdentifier(_), Some(initial)) => self.value_of(initial),
                (BindingPattern::ObjectPattern(pattern), Some(initial)) => {
                    let Some(key) = key_bound_to(pattern, name) else { return Value::Unknown };
                    if as_call(initial).is_some_and(CallExpression::is_require_call) {
                        return self.value_imported(&key);
                    }
                    self.value_of_member(initial, &key)
                }
                (BindingPattern::BindingIdentifier(_), None) => {
                    match self.parent(self.parent(declaration)) {
                        AstKind::ForOfStatement(each) => self.value_of_item(&each.right),
                        _ => Value::Unknown,
                    }
                }
                _ => Value::Unknown,
            },
            AstKind::FormalParameter(parameter) => self.value_of_parameter(parameter, name),
            AstKind::Function(_) => self.value_of_function(declaration),
            AstKind::ImportSpecifier(import) => self.value_imported(&import.imported.name()),
            AstKind::CatchParameter(caught) if caught.pattern.is_binding_identifier() => {
                Value::Truthy
            }
            _ => Value::Unknown,
        }
    }

    pub fn value_imported(&self, name: &str) -> Value {
        self.names.export(name).or_guess(|| Value::by_name(name))
    }

    fn value_of_item(&self, list: &'a Expression<'a>) -> Value {
        match self.resolved(list) {
            Expression::ArrayExpression(items) => {
                let items = items.elements.iter().map(ArrayExpressionElement::as_expression);
                let item = Value::any_of(
                    items.map(|it| it.map_or(Value::Unknown, |it| self.value_of(it))),
                );
                if item == Value::Locator { item } else { Value::Unknown }
            }
            Expression::AwaitExpression(wait) => match as_call(&wait.argument).map(|it| &it.callee)
            {
                Some(callee) if self.is_method_of_locator(callee, "all") => Value::Locator,
                _ => Value::Unknown,
            },
            _ => Value::Unknown,
        }
    }

    fn is_method_of_locator(&self, callee: &'a Expression<'a>, wanted: &str) -> bool {
        member(callee).is_some_and(|(on, name)| name == wanted && self.value_of(on) == Value::Locator)
    }

    fn value_of_parameter(&self, parameter: &'a FormalParameter<'a>, name: &str) -> Value {
        if parameter.optional {
            return Value::Unknown;
        }
        let BindingPattern::ObjectPattern(pattern) = &parameter.pattern else {
            return Value::of_type(parameter.type_annotation.as_deref());
        };
        let Some(key) = key_bound_to(pattern, name) else { return Value::Unknown };
        Value::by_name(&key).or_guess(|| self.names.fixture(&key))
    }

    fn value_of_member(&self, object: &'a Expression<'a>, name: &str) -> Value {
        match (self.value_of(object), name) {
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
        let is_request = object.is_specific_id("request")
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

/// The key whose value a pattern gives to this variable, unless the pattern has a default for it.
fn key_bound_to(pattern: &ObjectPattern, variable: &str) -> Option<String> {
    let binds = |entry: &&BindingProperty| match &entry.value {
        BindingPattern::BindingIdentifier(bound) => bound.name == variable,
        _ => false,
    };
    Some(pattern.properties.iter().find(binds)?.key.static_name()?.into_owned())
}
