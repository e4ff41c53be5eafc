//! Evaluates the methods of arrays and strings that tables and titles are built with.

use acm_source::script::Expr;

use super::expressions::same;
use super::statements::Flow;
use super::{List, MOST_ITEMS, MOST_PASSES, Machine, Value};
use crate::Pattern;

/// A replacement may be put in at every character, so a long one would multiply the size of a text.
const MOST_REPLACEMENT_BYTES: usize = 200;
/// These methods change a list in a way that is not followed.
const UNFOLLOWED_CHANGES: &[&str] = &[
    "sort",
    "splice",
    "unshift",
    "shift",
    "pop",
    "reverse",
    "copyWithin",
    "add",
    "set",
    "delete",
    "clear",
];

impl Machine<'_> {
    /// Calls a method. The result is `None` unless `object` is a list, a text or a number.
    pub(super) fn method(
        &mut self,
        object: &Value,
        name: &str,
        arguments: &[Expr],
        scope: usize,
    ) -> Option<Value> {
        if !matches!(object, Value::List(_) | Value::Text(_) | Value::Number(_)) {
            return None;
        }
        let given = self.items(arguments, scope);
        let result = match object {
            Value::List(list) if name == "push" || UNFOLLOWED_CHANGES.contains(&name) => {
                self.effects += 1;
                let mut list = list.borrow_mut();
                list.is_open |= name != "push"
                    || given.is_open
                    || !self.doubts.is_empty()
                    || list.items.len() > MOST_PASSES;
                if name == "push" && list.items.len() <= MOST_PASSES {
                    list.items.extend(given.items);
                }
                None
            }
            Value::List(_) => self.list_method(object, name, &given.items),
            Value::Text(text) if !given.is_open => text_method(text, name, &given.items),
            _ => {
                if name == "toString" && arguments.is_empty() {
                    object.text().map(|text| text.as_str().into())
                } else {
                    None
                }
            }
        };
        Some(result.unwrap_or_default())
    }

    /// Gives the result of `callback` for each item.
    pub(super) fn mapped(
        &mut self,
        items: Option<Vec<Value>>,
        callback: &Value,
    ) -> Option<Vec<Value>> {
        let is_whole = items.as_ref().is_some_and(|items| items.len() <= MOST_PASSES);
        let mut results = Vec::new();
        self.passes(items, |this, item, index| {
            results.push(match callback {
                Value::Foreign(name) => this.builtin(name, &[item], 0).unwrap_or_default(),
                _ => this.invoke(callback, Some(&[item, index, Value::Unknown])),
            });
            Flow::Next
        });
        is_whole.then_some(results)
    }

    fn list_method(&mut self, list: &Value, name: &str, arguments: &[Value]) -> Option<Value> {
        let first = arguments.first().unwrap_or(&Value::Undefined);
        let flattened = |items: Vec<Value>| {
            let mut flat = List::default();
            for item in items {
                flat.is_open |=
                    !item.is_known() || matches!(item, Value::List(_)) && item.items().is_none();
                flat.items.extend(item.one_or_many());
            }
            if !flat.is_open && flat.items.len() > MOST_ITEMS {
                return None;
            }
            Some(Value::from(flat))
        };
        match name {
            "forEach" | "map" => Some(Value::list(self.mapped(list.items(), first)?)),
            "flatMap" => flattened(self.mapped(list.items(), first)?),
            "filter" | "find" | "some" | "every" => {
                let truths = self
                    .mapped(list.items(), first)?
                    .iter()
                    .map(Value::truth)
                    .collect::<Option<Vec<bool>>>()?;
                let mut kept = list
                    .items()?
                    .into_iter()
                    .zip(&truths)
                    .filter(|(_, truth)| **truth)
                    .map(|(item, _)| item);
                Some(match name {
                    "filter" => Value::list(kept),
                    "find" => kept.next().unwrap_or(Value::Undefined),
                    "some" => Value::Bool(truths.contains(&true)),
                    _ => Value::Bool(!truths.contains(&false)),
                })
            }
            "flat" if arguments.is_empty() => flattened(list.items()?),
            "concat" => flattened([std::slice::from_ref(list), arguments].concat()),
            "slice" => Some(Value::list(sliced(&list.items()?, arguments)?.to_vec())),
            "fill" if arguments.len() == 1 => {
                Some(Value::list(vec![first.clone(); list.items()?.len()]))
            }
            "join" => Some(Self::text_value(list.joined(if first.is_nullish() {
                ","
            } else {
                first.as_text()?
            }))),
            "includes" => Some(Value::Bool(
                list.items()?
                    .iter()
                    .map(|item| same(item, first))
                    .collect::<Option<Vec<_>>>()?
                    .contains(&true),
            )),
            "keys" | "entries" => {
                let pairs = (0..).map(|index: u32| Value::Number(index.into())).zip(list.items()?);
                Some(Value::list(pairs.map(|(index, item)| {
                    if name == "keys" { index } else { Value::list([index, item]) }
                })))
            }
            _ => None,
        }
    }
}

fn sliced<'a, T>(items: &'a [T], arguments: &[Value]) -> Option<&'a [T]> {
    let bound = |index: usize, default: usize| match arguments.get(index) {
        None => Some(default),
        Some(given) => given.as_number().map(|at| {
            (if at < 0.0 { items.len() as f64 + at } else { at } as usize).min(items.len())
        }),
    };
    Some(items.get(bound(0, 0)?..bound(1, items.len())?).unwrap_or_default())
}

fn text_method(text: &str, name: &str, arguments: &[Value]) -> Option<Value> {
    let argument = |index: usize| arguments.get(index)?.as_text();
    let chars: Vec<char> = text.chars().collect();
    let result = match name {
        "includes" => return Some(Value::Bool(text.contains(argument(0)?))),
        "startsWith" => return Some(Value::Bool(text.starts_with(argument(0)?))),
        "endsWith" => return Some(Value::Bool(text.ends_with(argument(0)?))),
        "split" if arguments.len() == 1 => {
            return Some(Value::list(
                text.split(argument(0).filter(|by| !by.is_empty())?).map(Value::from),
            ));
        }
        "toString" => text.to_owned(),
        "toUpperCase" => text.to_uppercase(),
        "toLowerCase" => text.to_lowercase(),
        "trim" => text.trim().to_owned(),
        "slice" => sliced(&chars, arguments)?.iter().collect(),
        "charAt" => chars.get(arguments.first()?.as_number()? as usize).into_iter().collect(),
        "replace" | "replaceAll" => {
            let replacement = argument(1).filter(|replacement| {
                !replacement.contains('$') && replacement.len() < MOST_REPLACEMENT_BYTES
            })?;
            match arguments.first()? {
                Value::Regex(regex) => {
                    let most = usize::from(!regex.1.contains('g'));
                    Pattern::new(&regex.0, &regex.1)
                        .ok()?
                        .0
                        .try_replacen(text, most, replacement)
                        .ok()?
                        .into_owned()
                }
                plain => text.replacen(
                    plain.as_text()?,
                    replacement,
                    if name == "replace" { 1 } else { usize::MAX },
                ),
            }
        }
        _ => return None,
    };
    Some(Machine::text_value(Some(result)))
}
