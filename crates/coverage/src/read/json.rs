//! Tells the JSON formats apart. Entries stay raw text until their reader takes them, one at a time.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::{Unusable, istanbul, simplecov};
use crate::{Report, Wanted};

pub(super) type Object<'a> = BTreeMap<String, &'a RawValue>;

pub(super) fn object(value: &RawValue) -> Option<Object<'_>> {
    serde_json::from_str(value.get()).ok()
}

pub(super) fn read(text: &str, wanted: &Wanted) -> Result<Report, Unusable> {
    let top: Object = serde_json::from_str(text).map_err(|error| match error.classify() {
        serde_json::error::Category::Eof => Unusable::Truncated,
        serde_json::error::Category::Data => Unusable::UnknownFormat,
        _ => Unusable::Malformed(error.to_string()),
    })?;
    let member = |name: &str| top.get(name).and_then(|value| object(value));
    if let Some(files) = member("coverageMap") {
        return Ok(istanbul::read(&files, wanted));
    }
    if let Some(files) = member("coverage") {
        return Ok(simplecov::read(&[files]));
    }
    let mut members = top.values().filter_map(|value| object(value));
    let has = |object: &Object, keys: &[&str]| keys.iter().any(|key| object.contains_key(*key));
    if top.is_empty() || members.clone().any(|entry| has(&entry, &["statementMap", "l", "data"])) {
        return Ok(istanbul::read(&top, wanted));
    }
    let suites: Vec<Object> =
        members.clone().filter_map(|suite| object(suite.get("coverage")?)).collect();
    if !suites.is_empty() {
        return Ok(simplecov::read(&suites));
    }
    let is_summary = top.contains_key("testResults")
        || members.any(|totals| has(&totals, &["lines", "line", "covered_percent"]));
    Err(if is_summary { Unusable::SummaryOnly } else { Unusable::UnknownFormat })
}
