//! Checks arguments against a tool's input schema, forgiving the slips that models make.

use acm_base::{Error, Result, prose};
use serde_json::{Map, Value};

pub(crate) fn check(arguments: Value, schema: &Value) -> Result<Map<String, Value>> {
    let given = match arguments {
        Value::Object(given) => given,
        Value::Null => Map::new(),
        _ => {
            return Err(Error::invalid_input(
                "The arguments are not an object.",
                "Pass them by name, such as {\"cwd\": \"…\"}.",
            ));
        }
    };
    let properties = &schema["properties"];
    let mut checked = Map::new();
    for (name, value) in given {
        let Some(property) = properties.get(&name) else {
            let known: Vec<&str> = properties
                .as_object()
                .into_iter()
                .flat_map(Map::keys)
                .map(String::as_str)
                .collect();
            return Err(Error::unknown_name("argument", &name, &known));
        };
        if !value.is_null() && value != "" {
            let value = convert(&name, &value, property)?;
            checked.insert(name, value);
        }
    }
    let mut required =
        schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    match required.find(|name| !checked.contains_key(*name)) {
        Some(name) => Err(Error::invalid_input(
            format!("The argument `{name}` is missing."),
            description(&properties[name]),
        )),
        None => Ok(checked),
    }
}

fn description(property: &Value) -> &str {
    property["description"].as_str().unwrap_or("See the tool's input schema.")
}

fn convert(name: &str, value: &Value, property: &Value) -> Result<Value> {
    let refuse = |wanted: String| {
        let shown = prose::shorten(&value.to_string(), 80);
        Error::invalid_input(
            format!("The argument `{name}` must be {wanted}, not {shown}."),
            description(property),
        )
    };
    let unquoted = value.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    let meant = unquoted.as_ref().unwrap_or(value);
    match property["type"].as_str() {
        Some("boolean") => {
            meant.as_bool().map(Value::from).ok_or_else(|| refuse("true or false".to_owned()))
        }
        Some("integer") => {
            let (least, most) = (
                property["minimum"].as_f64().unwrap_or(0.0),
                property["maximum"].as_f64().unwrap_or(u32::MAX.into()),
            );
            let number = meant
                .as_f64()
                .filter(|number| number.fract() == 0.0 && (least..=most).contains(number));
            number
                .map(|number| Value::from(number as u64))
                .ok_or_else(|| refuse(format!("a whole number from {least} to {most}")))
        }
        Some("object") if meant.is_object() => check(meant.clone(), property).map(Value::Object),
        Some("object") => Err(refuse("a list of objects".to_owned())),
        Some("array") => {
            let items = match (meant, value) {
                (Value::Array(items), _) => items.clone(),
                (_, Value::String(text)) => split_list(text),
                _ => return Err(refuse("a list".to_owned())),
            };
            items.iter().map(|item| convert(name, item, &property["items"])).collect()
        }
        _ => {
            let text = match value {
                Value::String(text) if !text.contains('\0') => text.clone(),
                Value::Number(number) => number.to_string(),
                _ => return Err(refuse("a string".to_owned())),
            };
            let choices: Vec<&str> = property["enum"]
                .as_array()
                .into_iter()
                .flatten()
                .filter_map(Value::as_str)
                .collect();
            if !choices.is_empty() && !choices.contains(&text.as_str()) {
                return Err(Error::unknown_name(name, &text, &choices));
            }
            Ok(text.into())
        }
    }
}

/// Splits at commas, except inside the braces of a glob.
fn split_list(text: &str) -> Vec<Value> {
    let mut depth = 0;
    let is_separator = |c: char| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    };
    text.split(is_separator)
        .map(str::trim)
        .filter(|item| !item.is_empty())
        .map(Value::from)
        .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_slip_is_forgiven_only_where_its_meaning_is_clear() {
        let schema = json!({ "properties": {
            "flag": { "type": "boolean" },
            "limit": { "type": "integer", "minimum": 1, "maximum": 9 },
            "globs": { "type": "array", "items": { "type": "string" } },
            "mode": { "type": "string", "enum": ["diff"] },
        } });
        for (given, meant) in [
            (json!({ "flag": "true" }), Some(json!({ "flag": true }))),
            (json!({ "flag": "yes" }), None),
            (json!({ "limit": "5" }), Some(json!({ "limit": 5 }))),
            (json!({ "limit": 1.5 }), None),
            (json!({ "limit": 10 }), None),
            (json!({ "globs": "a, *.{b,c}" }), Some(json!({ "globs": ["a", "*.{b,c}"] }))),
            (json!({ "mode": "", "flag": null }), Some(json!({}))),
            (json!({ "mode": "all" }), None),
            (json!({ "other": 1 }), None),
        ] {
            assert_eq!(check(given.clone(), &schema).ok().map(Value::Object), meant, "{given}");
        }
    }
}
