use acm_base::{Error, ErrorCode, Result};
use acm_forest::Config;
use serde_json::{Value, json};

use crate::Settings;

const LAYERS: &str = "layers://registry";
const PRINCIPLES: &str = "coverage://principles";

pub(crate) fn describe(settings: &Settings) -> Value {
    if !settings.has_toolset("plan") {
        return json!([]);
    }
    json!([
        { "uri": LAYERS, "name": "layers", "mimeType": "application/json", "description": "The full definition of every enabled test layer." },
        { "uri": PRINCIPLES, "name": "principles", "mimeType": "text/plain", "description": "The rules that plans follow." },
    ])
}

pub(crate) fn read(uri: &str, settings: &Settings) -> Result<String> {
    match uri {
        LAYERS => serde_json::to_string(
            &Config::load(&settings.default_dir(), &settings.boundary())?.layers,
        )
        .map_err(Error::internal),
        PRINCIPLES => Ok(acm_plan::principles().join("\n")),
        _ => Err(Error::new(
            ErrorCode::NotFound,
            format!("There is no resource {uri}."),
            format!("Read {LAYERS} or {PRINCIPLES}."),
        )),
    }
}
