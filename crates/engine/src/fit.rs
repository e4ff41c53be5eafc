//! The last guard on an answer's size, for a single row that is larger than a page.

use std::collections::BTreeMap;

use acm_base::{Warning, WarningCode};
use serde::Serialize;
use serde_json::Value;

/// Shorter strings are paths and names, which are of no use once cut.
const LEAST_CUT_STRING: usize = 300;

/// The size of a value in bytes of compact JSON, which is never less than its characters.
pub(crate) fn size(value: &impl Serialize) -> usize {
    serde_json::to_vec(value).map_or(0, |json| json.len())
}

/// Halves the largest list or text until the answer fits, and warns of what was left out.
pub(crate) fn shrink(answer: &mut Value, max_chars: usize) {
    let mut left_out: BTreeMap<String, usize> = BTreeMap::new();
    while size(answer) + size(&warning(&left_out)) * usize::from(!left_out.is_empty()) >= max_chars
    {
        let Some((_, pointer)) = largest(answer, String::new()) else { break };
        let (unit, cut) = match answer.pointer_mut(&pointer) {
            Some(Value::Array(items)) => ("entries", items.split_off(items.len() / 2).len()),
            Some(Value::String(text)) => (
                "characters",
                text.split_off(text.floor_char_boundary(text.len() / 2)).chars().count(),
            ),
            _ => break,
        };
        *left_out
            .entry(format!("{unit} of `{}`", pointer.rsplit('/').next().unwrap_or_default()))
            .or_default() += cut;
    }
    if !left_out.is_empty()
        && let Some(warnings) = answer["warnings"].as_array_mut()
    {
        warnings.extend(serde_json::to_value(warning(&left_out)));
    }
}

fn warning(left_out: &BTreeMap<String, usize>) -> Warning {
    let parts: Vec<String> =
        left_out.iter().map(|(what, count)| format!("the last {count} {what}")).collect();
    Warning::new(
        WarningCode::AnswerCut,
        format!(
            "To fit, this answer leaves out {}. Raise --max-answer-chars for all of it.",
            parts.join(", ")
        ),
    )
}

/// The size and JSON pointer of the largest value that can be cut.
fn largest(value: &Value, pointer: String) -> Option<(usize, String)> {
    match value {
        Value::String(text) if text.len() > LEAST_CUT_STRING => Some((text.len(), pointer)),
        Value::Array(items) if items.len() > 1 => Some((size(value), pointer)),
        Value::Array(items) => largest(items.first()?, format!("{pointer}/0")),
        Value::Object(keys) => {
            keys.iter().filter_map(|(key, inner)| largest(inner, format!("{pointer}/{key}"))).max()
        }
        _ => None,
    }
}
