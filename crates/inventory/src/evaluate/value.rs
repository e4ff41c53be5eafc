use std::cell::RefCell;
use std::rc::Rc;
use std::sync::Arc;

use acm_source::script::Function;

use crate::collect::Api;

/// No real dotted name is this long. The limit stops `node = node.parent` from growing one in a loop.
const MOST_NAME_BYTES: usize = 200;
/// JavaScript prints a number outside these two bounds with an exponent.
const EXPONENT_FROM: f64 = 1e21;
const EXPONENT_BELOW: f64 = 1e-6;

/// A JavaScript value, as far as it is known without running anything.
#[derive(Clone, Debug, Default)]
pub(crate) enum Value {
    #[default]
    Unknown,
    Undefined,
    Null,
    Bool(bool),
    Number(f64),
    Text(Rc<str>),
    /// The pair holds the source and the flags.
    Regex(Rc<(String, String)>),
    List(Rc<RefCell<List>>),
    Object(Rc<RefCell<Object>>),
    Closure(Arc<Function>, usize),
    /// A package's function that returns this value, whatever its arguments.
    Returning(Rc<Value>),
    /// A repository file, by its place among the machine's modules.
    Module(usize),
    /// A global or part of a package, by its dotted name: `Object.keys`, `path.join`.
    Foreign(Rc<str>),
    /// A runner's `test`, `describe` or the like.
    Api(Rc<Api>),
    /// One of two values, by a condition that is not known.
    Either(Rc<Either>),
}

#[derive(Debug, Default)]
pub(crate) struct List {
    pub items: Vec<Value>,
    /// There may be more items, or other ones.
    pub is_open: bool,
}

#[derive(Debug, Default)]
pub(crate) struct Object {
    pub entries: Vec<(Rc<str>, Value)>,
    /// There may be more keys.
    pub is_open: bool,
}

#[derive(Debug)]
pub(crate) struct Either {
    pub condition: String,
    pub yes: Value,
    pub no: Value,
}

impl Object {
    pub fn set(&mut self, key: Rc<str>, value: Value) {
        match self.entries.iter_mut().find(|(known, _)| *known == key) {
            Some(entry) => entry.1 = value,
            None => {
                // JavaScript lists integer keys first, ascending.
                let rank = |key: &str| key.parse::<u32>().map_or(u64::MAX, u64::from);
                let place = self.entries.partition_point(|(known, _)| rank(known) <= rank(&key));
                self.entries.insert(place, (key, value));
            }
        }
    }

    /// Adds the keys of `other`, as `{ ...this, ...other }` does.
    pub fn spread(&mut self, other: &Value) {
        match other {
            Value::Object(other) => {
                let other = other.borrow();
                other
                    .entries
                    .iter()
                    .for_each(|(key, value)| self.set(Rc::clone(key), value.clone()));
                self.is_open |= other.is_open;
            }
            Value::Undefined | Value::Null | Value::Bool(_) => {}
            _ => self.is_open = true,
        }
    }
}

impl From<&str> for Value {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl From<List> for Value {
    fn from(list: List) -> Self {
        Self::List(Rc::new(RefCell::new(list)))
    }
}

impl From<Object> for Value {
    fn from(object: Object) -> Self {
        Self::Object(Rc::new(RefCell::new(object)))
    }
}

impl From<&serde_json::Value> for Value {
    fn from(json: &serde_json::Value) -> Self {
        match json {
            serde_json::Value::Null => Self::Null,
            serde_json::Value::Bool(flag) => Self::Bool(*flag),
            serde_json::Value::Number(number) => {
                number.as_f64().map_or(Self::Unknown, Self::Number)
            }
            serde_json::Value::String(text) => text.as_str().into(),
            serde_json::Value::Array(items) => Self::list(items.iter().map(Self::from)),
            serde_json::Value::Object(keys) => {
                Self::object(keys.iter().map(|(key, value)| (key.as_str(), value.into())))
            }
        }
    }
}

impl Value {
    pub fn list(items: impl IntoIterator<Item = Self>) -> Self {
        List { items: items.into_iter().collect(), is_open: false }.into()
    }

    pub fn object<'a>(entries: impl IntoIterator<Item = (&'a str, Self)>) -> Self {
        let mut object = Object::default();
        entries.into_iter().for_each(|(key, value)| object.set(key.into(), value));
        object.into()
    }

    pub fn texts(texts: &[&str]) -> Self {
        Self::list(texts.iter().map(|&text| text.into()))
    }

    /// Merges objects as `{ ...first, ...second }` does.
    pub fn overlaid<'a>(layers: impl IntoIterator<Item = &'a Self>) -> Self {
        let mut object = Object::default();
        layers.into_iter().for_each(|layer| object.spread(layer));
        object.into()
    }

    /// Gives an object that has only the keys which this value is known to have.
    pub fn known_part(&self) -> Self {
        let mut object = Object::default();
        object.spread(self);
        Object { is_open: false, ..object }.into()
    }

    /// Whether the key is written there, though its value may be unknown.
    pub fn has_own(&self, key: &str) -> bool {
        !self.known_part().get(key).is_nullish()
    }

    /// Whether the value may be missing at run time, so that a default would apply.
    pub fn may_be_unset(&self) -> bool {
        match self {
            Self::Either(either) => either.yes.may_be_unset() || either.no.may_be_unset(),
            _ => self.is_nullish() || !self.is_known(),
        }
    }

    pub fn is_known(&self) -> bool {
        !matches!(self, Self::Unknown | Self::Foreign(_) | Self::Either(_))
    }

    pub fn is_nullish(&self) -> bool {
        matches!(self, Self::Undefined | Self::Null)
    }

    pub fn is_primitive(&self) -> bool {
        matches!(
            self,
            Self::Undefined | Self::Null | Self::Bool(_) | Self::Number(_) | Self::Text(_)
        )
    }

    pub fn truth(&self) -> Option<bool> {
        match self {
            Self::Undefined | Self::Null => Some(false),
            Self::Bool(flag) => Some(*flag),
            Self::Number(number) => Some(*number != 0.0 && !number.is_nan()),
            Self::Text(text) => Some(!text.is_empty()),
            other => other.is_known().then_some(true),
        }
    }

    pub fn as_text(&self) -> Option<&str> {
        match self {
            Self::Text(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_number(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            _ => None,
        }
    }

    /// Gives the items of a list or the characters of a text, if all of them are known to be there.
    pub fn items(&self) -> Option<Vec<Self>> {
        match self {
            Self::List(list) => (!list.borrow().is_open).then(|| list.borrow().items.clone()),
            Self::Text(text) => Some(text.chars().map(|c| c.to_string().as_str().into()).collect()),
            _ => None,
        }
    }

    /// Gives the items of a list that is known in full, or else the value alone.
    pub fn one_or_many(&self) -> Vec<Self> {
        match self {
            Self::List(list) if !list.borrow().is_open => list.borrow().items.clone(),
            _ => vec![self.clone()],
        }
    }

    pub fn entries(&self) -> Option<Vec<(Rc<str>, Self)>> {
        match self {
            Self::Object(object) => {
                (!object.borrow().is_open).then(|| object.borrow().entries.clone())
            }
            _ => Some(
                (0..)
                    .zip(self.items()?)
                    .map(|(index, item): (u32, _)| (index.to_string().into(), item))
                    .collect(),
            ),
        }
    }

    /// Reads a property of plain data. Modules and runner functions need `Machine::member`.
    pub fn get(&self, key: &str) -> Self {
        let absent = |is_open| if is_open { Self::Unknown } else { Self::Undefined };
        match self {
            Self::Object(object) => {
                let object = object.borrow();
                object
                    .entries
                    .iter()
                    .find(|(known, _)| **known == *key)
                    .map_or(absent(object.is_open), |(_, value)| value.clone())
            }
            Self::List(_) | Self::Text(_) => match (key, key.parse::<usize>(), self.items()) {
                ("length", _, Some(items)) => Self::Number(
                    self.as_text().map_or(items.len(), |text| text.encode_utf16().count()) as f64,
                ),
                (_, Ok(index), Some(items)) => items.get(index).cloned().unwrap_or(Self::Undefined),
                _ => Self::Unknown,
            },
            Self::Closure(function, _) if key == "name" => {
                function.name.as_deref().map_or(Self::Unknown, Self::from)
            }
            Self::Foreign(name) if name.len() < MOST_NAME_BYTES => {
                Self::Foreign(format!("{name}.{key}").into())
            }
            Self::Either(either) => {
                Self::either(either.condition.clone(), either.yes.get(key), either.no.get(key))
            }
            Self::Undefined | Self::Null => Self::Undefined,
            _ => Self::Unknown,
        }
    }

    /// Nesting is cut short, so that a loop cannot double a value's size with each pass.
    pub fn either(condition: String, yes: Self, no: Self) -> Self {
        let is_either = |value: &Self| matches!(value, Self::Either(_));
        let is_deep = |value: &Self| match value {
            Self::Either(inner) => is_either(&inner.yes) || is_either(&inner.no),
            _ => false,
        };
        if matches!((&yes, &no), (Self::Undefined, Self::Undefined)) {
            return Self::Undefined;
        }
        if is_deep(&yes) || is_deep(&no) {
            return Self::Unknown;
        }
        Self::Either(Rc::new(Either { condition, yes, no }))
    }

    /// Converts the value as `String(value)` does.
    pub fn text(&self) -> Option<String> {
        match self {
            Self::Undefined => Some("undefined".to_owned()),
            Self::Null => Some("null".to_owned()),
            Self::Bool(flag) => Some(flag.to_string()),
            Self::Number(number) => number_text(*number),
            Self::Text(text) => Some(text.to_string()),
            Self::Regex(regex) => Some(format!("/{}/{}", regex.0, regex.1)),
            Self::List(_) => self.joined(","),
            _ => None,
        }
    }

    pub fn joined(&self, separator: &str) -> Option<String> {
        let part = |item: &Self| {
            if item.is_nullish() {
                Some(String::new())
            } else if item.is_primitive() {
                item.text()
            } else {
                None
            }
        };
        Some(self.items()?.iter().map(part).collect::<Option<Vec<_>>>()?.join(separator))
    }
}

fn number_text(number: f64) -> Option<String> {
    match number.abs() {
        0.0 => Some("0".to_owned()),
        f64::INFINITY => Some(if number > 0.0 { "Infinity" } else { "-Infinity" }.to_owned()),
        size if size >= EXPONENT_FROM => Some(format!("{number:e}").replace('e', "e+")),
        size if size < EXPONENT_BELOW => Some(format!("{number:e}")),
        _ => Some(number.to_string()),
    }
}
