//! What an expression is, as far as that is certain whatever the page shows.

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

    pub fn promised(self) -> Self {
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

    pub fn any_of(values: impl IntoIterator<Item = Self>) -> Self {
        values.into_iter().reduce(Self::or_else).unwrap_or_default()
    }

    /// What a name suggests, where nothing shows what it holds.
    pub fn by_name(name: &str) -> Self {
        if name == "page" {
            Self::Page
        } else if name == "expect" || name.ends_with("Expect") {
            Self::Expect(Manner::default())
        } else {
            Self::Unknown
        }
    }

    pub fn or_guess(self, guess: impl FnOnce() -> Self) -> Self {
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
