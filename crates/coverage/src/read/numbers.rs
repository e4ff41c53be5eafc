//! Reads counts and line numbers as the tools really write them.

use serde::{Deserialize, Deserializer};

/// `1.0` and `1e+21` are counts. A negative one is a counter's bug, and proves no run.
pub(super) fn hits(number: f64) -> Option<u64> {
    (!number.is_nan()).then(|| number.ceil() as u64)
}

pub(super) fn parse_hits(text: &str) -> Option<u64> {
    let text = text.trim();
    text.parse().ok().or_else(|| hits(text.parse().ok()?))
}

pub(super) fn line(number: f64) -> Option<u32> {
    (number >= 1.0 && number <= f64::from(u32::MAX) && number.fract() == 0.0)
        .then_some(number as u32)
}

pub(super) fn parse_line(text: &str) -> Option<u32> {
    line(text.trim().parse().ok()?)
}

/// Any JSON value, kept only where it is or spells a number, so that one bad value spoils one record.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Loose(pub Option<f64>);

impl Loose {
    pub fn hits(self) -> Option<u64> {
        hits(self.0?)
    }

    pub fn line(self) -> Option<u32> {
        line(self.0?)
    }
}

impl<'de> Deserialize<'de> for Loose {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = serde_json::Value::deserialize(deserializer)?;
        Ok(Self(value.as_f64().or_else(|| value.as_str()?.parse().ok())))
    }
}
