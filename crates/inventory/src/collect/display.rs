//! Prints values as the runners do in titles. A function gives `None` wherever the exact text is not
//! certain.

use crate::evaluate::Value;

/// No title shows JSON that nests deeper. The limit ends an object that holds itself.
const MOST_DEPTH: usize = 6;
/// Node breaks a longer value over several lines.
const NODE_WIDTH: usize = 72;
/// Vitest shortens a value that is longer than this.
const VITEST_WIDTH: usize = 40;
/// Node sets a list of more items in columns.
const NODE_MOST_ITEMS: usize = 6;
/// Jest and JSON shorten nothing, so this limit only bounds the memory that a title takes.
const MOST_BYTES: usize = 10_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Style {
    Json,
    /// This is the minified form of Jest's `pretty-format`.
    Jest,
    /// This is the form of Node's `inspect`.
    Node,
    Vitest,
}

pub(crate) fn json_text(value: &Value) -> Option<String> {
    if matches!(value, Value::Undefined) {
        return None;
    }
    show(value, Style::Json, MOST_DEPTH)
}

/// Lists and objects are opened `depth` levels deep.
pub(super) fn show(value: &Value, style: Style, depth: usize) -> Option<String> {
    let is_compact = matches!(style, Style::Json | Style::Jest);
    let enclose = |open: &str, parts: Vec<String>, close: &str| {
        let pad = if is_compact || parts.is_empty() { "" } else { " " };
        let whole = format!(
            "{open}{pad}{}{pad}{close}",
            parts.join(if style == Style::Json { "," } else { ", " })
        );
        let fits = match style {
            Style::Node => whole.len() <= NODE_WIDTH && parts.len() <= NODE_MOST_ITEMS,
            Style::Vitest => whole.len() < VITEST_WIDTH,
            _ => whole.len() < MOST_BYTES,
        };
        fits.then_some(whole)
    };
    match value {
        Value::Text(text) => quoted(text, style),
        Value::Undefined if style == Style::Json => Some("null".to_owned()),
        Value::Number(number) if style == Style::Json && !number.is_finite() => {
            Some("null".to_owned())
        }
        Value::Number(number)
            if *number == 0.0
                && style != Style::Json
                && (number.is_sign_negative() || style == Style::Vitest) =>
        {
            Some(if number.is_sign_negative() { "-0" } else { "+0" }.to_owned())
        }
        Value::List(_) | Value::Object(_) if depth == 0 => {
            let is_empty = style == Style::Node && value.entries()?.is_empty();
            let (empty, closed) = if matches!(value, Value::List(_)) {
                ("[]", "[Array]")
            } else {
                ("{}", "[Object]")
            };
            matches!(style, Style::Jest | Style::Node)
                .then(|| if is_empty { empty } else { closed }.to_owned())
        }
        Value::List(_) => enclose(
            "[",
            value
                .items()?
                .iter()
                .map(|item| show(item, style, depth - 1))
                .collect::<Option<_>>()?,
            "]",
        ),
        Value::Object(_) => {
            let mut entries = value.entries()?;
            entries.retain(|(_, value)| style != Style::Json || !matches!(value, Value::Undefined));
            if style == Style::Jest {
                entries.sort_by(|a, b| a.0.cmp(&b.0));
            }
            let entry = |(key, value): &(std::rc::Rc<str>, Value)| {
                let is_plain = key.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
                    && key.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
                let key =
                    if is_plain && !is_compact { key.to_string() } else { quoted(key, style)? };
                Some(format!(
                    "{key}{}{}",
                    if style == Style::Json { ":" } else { ": " },
                    show(value, style, depth - 1)?
                ))
            };
            enclose("{", entries.iter().map(entry).collect::<Option<_>>()?, "}")
        }
        Value::Regex(_) => None,
        primitive => primitive.text(),
    }
}

fn quoted(text: &str, style: Style) -> Option<String> {
    let is_plain = !text.contains(|c: char| c.is_control() || c == '\'' || c == '\\');
    match style {
        Style::Json => serde_json::to_string(text).ok(),
        Style::Jest => Some(format!("\"{}\"", text.replace('\\', "\\\\").replace('"', "\\\""))),
        Style::Node => is_plain.then(|| format!("'{text}'")),
        Style::Vitest => (is_plain && text.len() + 2 < VITEST_WIDTH).then(|| format!("'{text}'")),
    }
}
