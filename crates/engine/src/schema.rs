//! JSON Schemas in the plain form that every MCP client accepts: no references or number formats, and no
//! union in an input.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Value, json};

pub(crate) fn input<T: JsonSchema>(example: Value) -> Value {
    let mut schema = generate::<T>(SchemaSettings::draft2020_12().for_deserialize());
    close(&mut schema);
    schema["examples"] = json!([example]);
    schema
}

/// An optional argument is left out, not null, and an unknown one is refused.
fn close(schema: &mut Value) {
    let properties = schema.get_mut("properties").and_then(Value::as_object_mut);
    for property in properties.into_iter().flat_map(|properties| properties.values_mut()) {
        if let Some(first) = property["type"].as_array().and_then(|types| types.first()) {
            property["type"] = first.clone();
        }
        if let Some(choices) = property.get_mut("enum").and_then(Value::as_array_mut) {
            choices.retain(|choice| !choice.is_null());
        }
        property.get_mut("items").filter(|it| it["type"] == "object").into_iter().for_each(close);
    }
    schema["additionalProperties"] = json!(false);
}

pub(crate) fn output<T: JsonSchema>() -> Value {
    generate::<T>(SchemaSettings::draft2020_12().for_serialize())
}

fn generate<T: JsonSchema>(mut settings: SchemaSettings) -> Value {
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let mut schema = settings.into_generator().into_root_schema_for::<T>().to_value();
    if let Some(top) = schema.as_object_mut() {
        top.retain(|key, _| key != "title" && key != "description");
    }
    simplify(&mut schema);
    schema
}

fn simplify(schema: &mut Value) {
    let Some(keys) = schema.as_object_mut() else { return };
    keys.retain(|key, value| {
        !(key == "format" || key == "default" || key == "minimum" && *value == 0)
    });
    if let Some(Value::String(description)) = keys.get_mut("description") {
        *description = description.replace('\n', " ");
    }
    for inner in ["items", "additionalProperties"] {
        keys.get_mut(inner).into_iter().for_each(simplify);
    }
    keys.get_mut("anyOf").and_then(Value::as_array_mut).into_iter().flatten().for_each(simplify);
    let properties = keys.get_mut("properties").and_then(Value::as_object_mut);
    properties.into_iter().flat_map(|properties| properties.values_mut()).for_each(simplify);
}
