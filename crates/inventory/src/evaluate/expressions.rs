use std::rc::Rc;
use std::sync::Arc;

use acm_source::script::{Expr, ExprKind};

use super::{Doubt, List, MOST_ITEMS, Machine, Object, Value, negated};

impl Machine<'_> {
    pub fn evaluate(&mut self, expression: &Expr, scope: usize) -> Value {
        self.steps += 1;
        if self.is_exhausted() {
            return Value::Unknown;
        }
        match &expression.kind {
            ExprKind::Null => Value::Null,
            ExprKind::Bool(flag) => Value::Bool(*flag),
            ExprKind::Number(bits) => Value::Number(f64::from_bits(*bits)),
            ExprKind::Text(text) => text.as_str().into(),
            ExprKind::Regex(source, flags) => {
                Value::Regex(Rc::new((source.clone(), flags.clone())))
            }
            ExprKind::Template(texts, values) => {
                let values: Option<Vec<String>> =
                    values.iter().map(|value| self.evaluate(value, scope).text()).collect();
                let weave = |values: Vec<String>| {
                    texts
                        .iter()
                        .zip(values.iter().map(String::as_str).chain([""]))
                        .flat_map(|(a, b)| [a.as_str(), b])
                        .collect()
                };
                Self::text_value(values.map(weave))
            }
            ExprKind::Name(name) => self.lookup(name, scope),
            ExprKind::Array(items) => self.items(items, scope).into(),
            ExprKind::Object(entries) => self.object(entries, scope),
            ExprKind::Member(object, key) => {
                let object = self.evaluate(object, scope);
                let Some(key) = self.evaluate(key, scope).text() else { return Value::Unknown };
                // Reading from nothing would throw, so the object must be other than it seems.
                if object.is_nullish() { Value::Unknown } else { self.member(&object, &key) }
            }
            ExprKind::Call(callee, arguments) => {
                self.call(expression.span, callee, arguments, scope)
            }
            ExprKind::Tagged(tag, template) => self.tagged(tag, template, scope),
            ExprKind::Function(function) => Value::Closure(Arc::clone(function), scope),
            ExprKind::Unary("delete", target) => {
                self.doubting(Doubt::Condition(None), |this| {
                    this.assign(target, Value::Unknown, scope)
                });
                Value::Unknown
            }
            ExprKind::Unary(operator, operand) => unary(operator, self.evaluate(operand, scope)),
            ExprKind::Binary(operator @ ("&&" | "||" | "??"), left, right) => {
                self.logical(operator, left, right, scope)
            }
            ExprKind::Binary(operator, left, right) => {
                binary(operator, &self.evaluate(left, scope), &self.evaluate(right, scope))
            }
            ExprKind::Conditional(test, yes, no) => match self.evaluate(test, scope).truth() {
                Some(truth) => self.evaluate(if truth { yes } else { no }, scope),
                None => {
                    let condition = self.excerpt(test.span, scope);
                    let yes = self.evaluate_if(condition.clone(), yes, scope);
                    let no = self.evaluate_if(negated(&condition), no, scope);
                    Value::either(condition, yes, no)
                }
            },
            ExprKind::Assign(operator, target, value) => {
                let value = match (operator.trim_end_matches('='), self.evaluate(value, scope)) {
                    ("", value) => value,
                    (operator, value) => binary(operator, &self.evaluate(target, scope), &value),
                };
                self.assign(target, value.clone(), scope);
                value
            }
            ExprKind::Spread(_) | ExprKind::Other(..) => Value::Unknown,
        }
    }

    fn evaluate_if(&mut self, condition: String, expression: &Expr, scope: usize) -> Value {
        self.doubting(Doubt::Condition(Some(condition)), |this| this.evaluate(expression, scope))
    }

    /// Evaluates items and spreads. An unknown spread makes the list open, and the known items stay,
    /// because a config's patterns need them.
    pub(super) fn items(&mut self, given: &[Expr], scope: usize) -> List {
        let mut list = List::default();
        for item in given {
            let ExprKind::Spread(inner) = &item.kind else {
                list.items.push(self.evaluate(item, scope));
                continue;
            };
            let spread = self.evaluate(inner, scope);
            match spread.items().filter(|items| list.items.len() + items.len() <= MOST_ITEMS) {
                Some(items) => {
                    self.steps += items.len();
                    list.items.extend(items);
                }
                None => {
                    list.is_open = true;
                    list.items.push(spread);
                }
            }
        }
        list
    }

    fn object(&mut self, entries: &[(Option<Expr>, Expr)], scope: usize) -> Value {
        let mut object = Object::default();
        for (key, value) in entries {
            let value = self.evaluate(value, scope);
            match key.as_ref().map(|key| self.evaluate(key, scope).text()) {
                Some(Some(key)) => object.set(key.into(), value),
                Some(None) => object.is_open = true,
                None => object.spread(&value),
            }
        }
        self.steps += object.entries.len();
        object.into()
    }

    fn logical(&mut self, operator: &str, left: &Expr, right: &Expr, scope: usize) -> Value {
        let first = self.evaluate(left, scope);
        let goes_on = match operator {
            "&&" => first.truth(),
            "||" => first.truth().map(|truth| !truth),
            _ => first.is_known().then(|| first.is_nullish()),
        };
        match goes_on {
            Some(true) => self.evaluate(right, scope),
            Some(false) => first,
            None => {
                let text = self.excerpt(left.span, scope);
                let condition = if operator == "&&" { text } else { negated(&text) };
                Value::either(condition.clone(), self.evaluate_if(condition, right, scope), first)
            }
        }
    }

    /// An assignment that may not run leaves its target unknown, or one of two values.
    fn assign(&mut self, target: &Expr, value: Value, scope: usize) {
        self.effects += 1;
        match &target.kind {
            ExprKind::Name(name) => {
                let Some(home) = self.scope_of(name, scope) else { return };
                let value = match self.doubts.get(self.scopes[home].doubts..).unwrap_or_default() {
                    [] => value,
                    [Doubt::Condition(Some(condition))] => {
                        Value::either(condition.clone(), value, self.lookup(name, home))
                    }
                    _ => Value::Unknown,
                };
                self.define(name, value, home);
            }
            ExprKind::Member(object, key) => {
                match (self.evaluate(object, scope), self.evaluate(key, scope).text()) {
                    (Value::Object(object), Some(key)) => {
                        object.borrow_mut().is_open |= !self.doubts.is_empty();
                        object.borrow_mut().set(
                            key.into(),
                            if self.doubts.is_empty() { value } else { Value::Unknown },
                        );
                    }
                    (Value::Object(object), None) => object.borrow_mut().is_open = true,
                    (Value::List(list), _) => list.borrow_mut().is_open = true,
                    _ => {}
                }
            }
            _ => {}
        }
    }
}

fn unary(operator: &str, operand: Value) -> Value {
    let known = match operator {
        "await" => Some(operand),
        "void" => Some(Value::Undefined),
        "!" => operand.truth().map(|truth| Value::Bool(!truth)),
        "-" => operand.as_number().map(|number| Value::Number(-number)),
        "+" => operand.as_number().map(Value::Number),
        "typeof" => match operand {
            Value::Undefined => Some("undefined".into()),
            Value::Bool(_) => Some("boolean".into()),
            Value::Number(_) => Some("number".into()),
            Value::Text(_) => Some("string".into()),
            Value::Closure(..) => Some("function".into()),
            Value::Null | Value::List(_) => Some("object".into()),
            _ => None,
        },
        _ => None,
    };
    known.unwrap_or_default()
}

/// Works out `===`, if both sides are known well enough.
pub(super) fn same(left: &Value, right: &Value) -> Option<bool> {
    let is_comparable =
        left.is_known() && right.is_known() && (left.is_primitive() || right.is_primitive());
    is_comparable.then(|| match (left, right) {
        (Value::Number(a), Value::Number(b)) => a == b,
        _ => {
            std::mem::discriminant(left) == std::mem::discriminant(right)
                && left.text() == right.text()
        }
    })
}

/// Works out `==`. A comparison that would convert one side to another type is not known.
fn loosely_same(left: &Value, right: &Value) -> Option<bool> {
    let is_same = same(left, right)?;
    if left.is_nullish() || right.is_nullish() {
        return Some(left.is_nullish() == right.is_nullish());
    }
    (std::mem::discriminant(left) == std::mem::discriminant(right)).then_some(is_same)
}

fn binary(operator: &str, left: &Value, right: &Value) -> Value {
    let equal = match operator {
        "===" | "!==" => same(left, right),
        "==" | "!=" => loosely_same(left, right),
        _ => None,
    };
    if let Some(equal) = equal {
        return Value::Bool(equal != operator.starts_with('!'));
    }
    let (Some(a), Some(b)) = (left.as_number(), right.as_number()) else {
        let joins_text = operator == "+" && (left.as_text().is_some() || right.as_text().is_some());
        if !joins_text {
            return Value::Unknown;
        }
        return Machine::text_value(left.text().zip(right.text()).map(|(a, b)| a + &b));
    };
    match operator {
        "+" => Value::Number(a + b),
        "-" => Value::Number(a - b),
        "*" => Value::Number(a * b),
        "/" => Value::Number(a / b),
        "%" => Value::Number(a % b),
        "**" => Value::Number(a.powf(b)),
        "<" => Value::Bool(a < b),
        "<=" => Value::Bool(a <= b),
        ">" => Value::Bool(a > b),
        ">=" => Value::Bool(a >= b),
        _ => Value::Unknown,
    }
}
