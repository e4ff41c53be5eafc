//! Adds to JSON that may have comments, and leaves every other byte as it is.

use std::collections::HashMap;

use serde_json::value::RawValue;
use serde_json::{Value, json};

/// Comments and trailing commas become spaces, so offsets stay the same.
fn bare(text: &str) -> Result<String, String> {
    let mut bare = text.to_owned();
    json_strip_comments::strip(&mut bare).map_err(|error| error.to_string())?;
    Ok(bare)
}

pub(super) fn parse(text: &str) -> Result<Value, String> {
    let bare = bare(text)?;
    if bare.trim().is_empty() {
        Ok(json!({}))
    } else {
        serde_json::from_str(&bare).map_err(|error| error.to_string())
    }
}

/// Puts `name: entry` first in the object under the top-level `key`, which is made where it is missing.
pub(super) fn insert(text: &str, key: &str, name: &str, entry: &Value) -> Result<String, String> {
    let text = if bare(text)?.trim().is_empty() { &format!("{text}{{}}\n") } else { text };
    let bare = bare(text)?;
    let top: HashMap<String, &RawValue> =
        serde_json::from_str(&bare).map_err(|_| "it is no JSON object")?;
    let (start, depth, member) = match top.get(key).map(|found| found.get()) {
        Some(found) if found.starts_with('{') => {
            (found.as_ptr() as usize - bare.as_ptr() as usize, 1, json!({ name: entry }))
        }
        Some(_) => return Err(format!("`{key}` is no object")),
        None => (bare.len() - bare.trim_start().len(), 0, json!({ key: { name: entry } })),
    };
    let indent_of = |line: &str| line[..line.len() - line.trim_start().len()].to_owned();
    let first_member = bare
        .lines()
        .find(|line| line.trim_start().starts_with('"') && line.starts_with([' ', '\t']));
    let unit = first_member.map_or("  ".to_owned(), indent_of);
    let pretty = format!("{member:#}");
    let lines = pretty.lines().filter(|line| line.starts_with(' '));
    let added: String = lines
        .map(|line| {
            format!("\n{}{}", unit.repeat(depth + indent_of(line).len() / 2), line.trim_start())
        })
        .collect();
    let is_empty = bare[start + 1..].trim_start().starts_with('}');
    let end = if is_empty { format!("\n{}", unit.repeat(depth)) } else { ",".to_owned() };
    Ok(format!("{}{added}{end}{}", &text[..=start], &text[start + 1..]))
}
