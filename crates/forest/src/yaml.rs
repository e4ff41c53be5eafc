//! Refuses YAML that would take long to read, or much memory once its aliases are expanded.

use std::cell::Cell;
use std::fmt;

use serde::de::{self, DeserializeSeed, EnumAccess, MapAccess, SeqAccess, VariantAccess, Visitor};

/// A value counts as its text and this much more.
const BYTES_PER_VALUE: usize = 64;
/// This is eight times the largest file that is read, which leaves room for any ordinary use of aliases.
const MAX_EXPANDED_BYTES: usize = 8 << 20;
/// The scanner's time grows with the square of the brackets' depth. Only scanning can tell that depth, so
/// their number is limited instead.
const MAX_BRACKETS: usize = 5_000;

/// The bytes that a document may still expand to. Reading a document with it counts them and builds
/// nothing.
#[derive(Clone, Copy)]
struct Allowance<'a>(&'a Cell<Option<usize>>);

impl Allowance<'_> {
    fn spend<E: de::Error>(self, bytes: usize) -> Result<(), E> {
        self.0.set(self.0.get().and_then(|left| left.checked_sub(BYTES_PER_VALUE + bytes)));
        self.0.get().map(drop).ok_or_else(|| E::custom("too large"))
    }
}

impl<'de> DeserializeSeed<'de> for Allowance<'_> {
    type Value = ();

    fn deserialize<D: de::Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        self.spend(0)?;
        deserializer.deserialize_any(self)
    }
}

macro_rules! accept {
    ($($method:ident($($kind:ty)?)),*) => {
        $(fn $method<E>(self $(, _: $kind)?) -> Result<(), E> { Ok(()) })*
    };
}

impl<'de> Visitor<'de> for Allowance<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("YAML")
    }

    accept!(
        visit_unit(),
        visit_none(),
        visit_bool(bool),
        visit_i64(i64),
        visit_u64(u64),
        visit_i128(i128),
        visit_u128(u128),
        visit_f64(f64)
    );

    fn visit_str<E: de::Error>(self, text: &str) -> Result<(), E> {
        self.spend(text.len())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        while items.next_element_seed(self)?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        while entries.next_entry_seed(self, self)?.is_some() {}
        Ok(())
    }

    fn visit_enum<A: EnumAccess<'de>>(self, tagged: A) -> Result<(), A::Error> {
        tagged.variant_seed(self)?.1.newtype_variant_seed(self)
    }
}

/// Names the limit that `text` is past, if any. A syntax error is left for the real reading to report.
pub(crate) fn excess(text: &str) -> Option<String> {
    if text.matches(['[', '{']).count() > MAX_BRACKETS {
        return Some(format!("it has more than {MAX_BRACKETS} brackets"));
    }
    let left = Cell::new(Some(MAX_EXPANDED_BYTES));
    let cause =
        Allowance(&left).deserialize(serde_yaml::Deserializer::from_str(text)).err()?.to_string();
    if left.get().is_none() || cause.contains("repetition limit") {
        return Some(format!(
            "with its aliases expanded, it is larger than {} MiB",
            MAX_EXPANDED_BYTES >> 20
        ));
    }
    cause.contains("recursion limit").then(|| "it nests more than 128 deep".to_owned())
}
