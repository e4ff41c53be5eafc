//! A client's config as a syntax tree, so that an edit keeps its comments, order and layout.

use std::path::Path;

use acm_base::text::{self, MIB};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

const BYTE_ORDER_MARK: &str = "\u{FEFF}";
const MOST_BYTES: u64 = 8 * MIB;

/// No client reads more than JSON with comments and trailing commas.
const JSONC: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// A file as it was saved. A missing one is empty.
pub(super) struct Saved {
    mark: &'static str,
    pub text: String,
}

impl Saved {
    /// An error is the cause, as part of a sentence.
    pub fn read(file: &Path) -> Result<Self, String> {
        if !file.exists() {
            return Ok(Self { mark: "", text: String::new() });
        }
        let decoded = text::read(file, MOST_BYTES).map_err(|error| error.to_string())?;
        // Decoding evens out line ends and drops the mark, so UTF-8 is edited as it was saved.
        let bytes = std::fs::read(file).map_err(|error| error.to_string())?;
        if bytes.starts_with(&[0xFF, 0xFE]) || bytes.starts_with(&[0xFE, 0xFF]) {
            return Ok(Self { mark: "", text: decoded });
        }
        let text = String::from_utf8(bytes).map_err(|_| "it is not saved as UTF-8")?;
        Ok(match text.strip_prefix(BYTE_ORDER_MARK) {
            Some(rest) => Self { mark: BYTE_ORDER_MARK, text: rest.to_owned() },
            None => Self { mark: "", text },
        })
    }

    pub fn with_text(&self, text: impl std::fmt::Display) -> String {
        format!("{}{text}", self.mark)
    }

    /// Gives the whole tree, and the object at its top.
    pub fn as_json(&self) -> Result<(CstRootNode, CstObject), String> {
        let root = CstRootNode::parse(&self.text, &JSONC).map_err(|error| error.to_string())?;
        let top = root.object_value_or_create().ok_or("it is no JSON object")?;
        Ok((root, top))
    }
}

/// Of two members with one name, a client reads the last.
pub(super) fn member(object: &CstObject, name: &str) -> Option<CstObjectProp> {
    object.properties().into_iter().rfind(|member| member.decoded_name().as_deref() == Some(name))
}

/// A new member goes first, because a last one would need a comma on one of the user's lines.
pub(super) fn member_or(object: &CstObject, name: &str, usual: &Value) -> CstObjectProp {
    member(object, name).unwrap_or_else(|| object.insert(0, name, input_of(usual)))
}

pub(super) fn input_of(value: &Value) -> CstInputValue {
    match value {
        Value::String(text) => text.as_str().into(),
        Value::Array(all) => CstInputValue::Array(all.iter().map(input_of).collect()),
        Value::Object(all) => {
            CstInputValue::Object(all.iter().map(|(key, it)| (key.clone(), input_of(it))).collect())
        }
        other => CstInputValue::Number(other.to_string()),
    }
}
