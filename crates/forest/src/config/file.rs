//! Describes the YAML document, and mends what serde_yaml gets wrong about it.

use std::collections::BTreeMap;

use acm_base::{Error, ErrorCode, Globs, Result, Warning, WarningCode, prose};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_yaml::Value;

use super::{Layer, Locate};

/// The parser's message may quote a whole value. This leaves room for its list of allowed names.
const MOST_CAUSE_CHARS: usize = 600;

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(deny_unknown_fields, title = ".automation-coverage.yaml")]
pub(super) struct File {
    /// The clones of the forest. Default: found by their folder names.
    pub forest: Vec<ForestRow>,
    pub coverage: Coverage,
    pub playwright_mcp: PlaywrightKeys,
    /// For a folder, counted from the repository's root, the command that runs its tests. It takes the place of the `test` script.
    pub test_commands: BTreeMap<String, String>,
    /// Servers whose data a fault may spoil: `host:port`, `host:*`, or the path of a socket.
    pub disposable: Vec<String>,
    /// Faults that no test needs to catch.
    pub dismissed_faults: Vec<DismissedFault>,
    /// Ids of layers to leave out.
    pub disabled_layers: Vec<String>,
    /// A built-in id changes only the keys that are given. A new id adds a layer.
    pub layers: Vec<Layer>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub(super) struct DismissedFault {
    /// The fault's `file`, counted from the repository's root.
    pub file: String,
    /// The fault's `id`.
    pub id: String,
    /// In place of `id`, those of a row that has several.
    pub ids: Vec<String>,
    /// Why no test needs to catch it.
    pub reason: String,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub(super) struct ForestRow {
    pub key: Option<String>,
    /// It may hold `~` and `${VARIABLE}`, and counts from this file.
    pub path: String,
    #[schemars(with = "Option<crate::RepoKind>")]
    pub kind: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub(super) struct Coverage {
    pub targets: Targets,
    /// Paths or globs of reports, from each searched folder.
    pub report_names: Option<Vec<String>>,
    /// Globs of code that needs no test. It replaces the default.
    #[schemars(with = "Option<Vec<String>>")]
    pub ignore: Option<Globs>,
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub(super) struct Targets {
    #[serde(deserialize_with = "number")]
    pub default: Option<f64>,
    /// Quoted in briefs. It gates nothing.
    #[serde(deserialize_with = "number")]
    pub patch: Option<f64>,
}

/// A template or an editor may have put the number in quotes.
fn number<'de, D: serde::Deserializer<'de>>(
    given: D,
) -> std::result::Result<Option<f64>, D::Error> {
    let value = Value::deserialize(given)?;
    let quoted = || value.as_str()?.trim().parse().ok().filter(|it: &f64| it.is_finite());
    match value.as_f64().or_else(quoted) {
        None if !value.is_null() => Err(serde::de::Error::custom("expected a number, such as 80")),
        found => Ok(found),
    }
}

#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(deny_unknown_fields)]
pub(super) struct PlaywrightKeys {
    pub enabled: Option<bool>,
    pub server_name: Option<String>,
    pub testing_caps: Option<bool>,
}

pub(super) struct Document {
    pub file: File,
    /// This is the same content without types, which still tells a key that was given from one that was
    /// not.
    pub tree: Value,
    pub warnings: Vec<Warning>,
}

pub(super) fn invalid(name: &str, line: Option<usize>, cause: &str, hint: &str) -> Error {
    let place = line.map_or_else(|| name.to_owned(), |line| format!("{name}, line {line}"));
    Error::new(
        ErrorCode::ConfigInvalid,
        format!("The config {place}: {}", prose::shorten(cause, MOST_CAUSE_CHARS)),
        hint,
    )
}

pub(super) fn past_limit(name: &str, cause: &str) -> Error {
    let hint = "Shorten it, and use globs in place of long lists and aliases.";
    Error { code: ErrorCode::LimitExceeded, ..invalid(name, None, cause, hint) }
}

pub(super) fn parse(text: &str, name: &str) -> Result<Document> {
    let refuse = |error: serde_yaml::Error| {
        if error.to_string().contains(Globs::PAST_LIMIT) {
            return past_limit(name, &error.to_string());
        }
        let hint = "Mend that line. Indent with spaces, and quote a glob or name that starts with `*`, `!`, `{` or `@`.";
        invalid(name, error.location().map(|place| place.line()), &error.to_string(), hint)
    };
    let mut tree: Value = serde_yaml::from_str(text).map_err(refuse)?;
    tree.apply_merge().map_err(refuse)?;
    if let Some(tag) = tidy(&mut tree) {
        let line = text.lines().position(|line| line.contains(&tag)).map(|index| index + 1);
        return Err(invalid(
            name,
            line,
            &format!("YAML reads `{tag}` as a tag"),
            "Put it in quotes.",
        ));
    }
    if tree.is_null() {
        tree = Value::Mapping(Default::default());
    }
    // A tree has no line numbers, so a mistake is looked for again in the text.
    let file = File::deserialize(&tree)
        .map_err(|error| refuse(serde_yaml::from_str::<File>(text).err().unwrap_or(error)))?;
    let mut warnings = Vec::new();
    unknown_keys(&tree, &every_key(), "", &mut |message| {
        warnings.push(Warning::about(name, WarningCode::ConfigUnknownKey, message))
    });
    Ok(Document { file, tree, warnings })
}

/// Drops keys without a value. Returns the first tag, which is what an unquoted `!glob` turns into.
fn tidy(value: &mut Value) -> Option<String> {
    match value {
        Value::Tagged(tagged) => Some(tagged.tag.to_string()),
        Value::Sequence(items) => items.iter_mut().find_map(tidy),
        Value::Mapping(keys) => {
            keys.retain(|_, value| !value.is_null());
            keys.values_mut().find_map(tidy)
        }
        _ => None,
    }
}

fn every_key() -> Value {
    let layer = Layer { locate: Some(Locate::default()), ..Layer::default() };
    let file = File {
        forest: vec![ForestRow::default()],
        dismissed_faults: vec![DismissedFault::default()],
        layers: vec![layer],
        ..File::default()
    };
    serde_yaml::to_value(file).unwrap_or_default()
}

fn unknown_keys(given: &Value, known: &Value, place: &str, warn: &mut impl FnMut(String)) {
    match (given, known) {
        (Value::Sequence(items), Value::Sequence(sample)) if !sample.is_empty() => {
            for (index, item) in items.iter().enumerate() {
                unknown_keys(
                    item,
                    &sample[0],
                    &format!("{}[{index}].", place.trim_end_matches('.')),
                    warn,
                );
            }
        }
        (Value::Mapping(given), Value::Mapping(known)) if !known.is_empty() => {
            let names: Vec<&str> = known.keys().filter_map(Value::as_str).collect();
            for (key, value) in given.iter().filter_map(|(key, value)| Some((key.as_str()?, value)))
            {
                match known.get(key) {
                    Some(sample) => unknown_keys(value, sample, &format!("{place}{key}."), warn),
                    None => {
                        let nearest = prose::nearest(key, &names).unwrap_or_default();
                        warn(format!(
                            "The key `{place}{key}` is unknown and has no effect. Did you mean `{nearest}`?"
                        ));
                    }
                }
            }
        }
        _ => {}
    }
}

/// Lays `patch` over `base`. Maps merge key by key; anything else is replaced.
pub(super) fn overlay(base: &mut Value, patch: &Value) {
    match (base, patch) {
        (Value::Mapping(base), Value::Mapping(patch)) => {
            for (key, value) in patch {
                overlay(base.entry(key.clone()).or_insert(Value::Null), value);
            }
        }
        (base, patch) => *base = patch.clone(),
    }
}
