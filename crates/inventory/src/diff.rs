//! Finds what changed between two saved inventories. Records are plain JSON, so those of any version can be
//! read.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

const STATE_KEYS: [&str; 3] = ["state", "condition", "reason"];
const METADATA_KEYS: [&str; 11] = [
    "annotations",
    "projects",
    "isOnly",
    "isParallel",
    "isSerial",
    "hooks",
    "timeout",
    "retries",
    "isSlow",
    "caseCount",
    "framework",
];

/// These are the ways to pair records, the surest first. Each has a name, and the keys that must be equal.
const MATCHES: [(&str, &[&str]); 6] = [
    ("id", &["id"]),
    ("bodyHash", &["bodyHash"]),
    ("bodyHashAndFile", &["bodyHash", "relativeFilePath"]),
    ("bodyHashAndSuite", &["bodyHash", "suitePath"]),
    ("bodyHashAndTitle", &["bodyHash", "suitePath", "title"]),
    ("fullName", &["fullName"]),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum ChangeKind {
    Added,
    Removed,
    Moved,
    Renamed,
    BodyChanged,
    NewlySkipped,
    ReEnabled,
    StateChanged,
    TagsChanged,
    MetadataChanged,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Change {
    pub kinds: Vec<ChangeKind>,
    /// What the two records were paired by.
    #[serde(rename = "match")]
    pub paired_by: Option<&'static str>,
    pub before: Option<serde_json::Map<String, Value>>,
    pub after: Option<serde_json::Map<String, Value>>,
    pub changed_fields: Vec<&'static str>,
}

/// Lists the changes in the order of the later inventory, and then the removals. Records that cannot be
/// paired uniquely are an addition and a removal. A move to another line is no change.
pub fn diff(before: &[Value], after: &[Value], compares_hashes: bool) -> Vec<Change> {
    let mut partners: Vec<Option<(usize, &str)>> = vec![None; after.len()];
    let mut is_taken = vec![false; before.len()];
    for (name, keys) in
        MATCHES.into_iter().filter(|(_, keys)| compares_hashes || !keys.contains(&"bodyHash"))
    {
        let old = unique_by(before, keys, |index| !is_taken[index]);
        for (key, new_index) in unique_by(after, keys, |index| partners[index].is_none()) {
            if let Some((&Some(old_index), new_index)) = old.get(&key).zip(new_index) {
                (partners[new_index], is_taken[old_index]) = (Some((old_index, name)), true);
            }
        }
    }
    let alone = |kind, before: Option<&Value>, after: Option<&Value>| Change {
        kinds: vec![kind],
        paired_by: None,
        before: copy(before),
        after: copy(after),
        changed_fields: Vec::new(),
    };
    let changed = after.iter().zip(partners).filter_map(|(new, partner)| match partner {
        Some((old, name)) => compare(&before[old], new, name, compares_hashes),
        None => Some(alone(ChangeKind::Added, None, Some(new))),
    });
    let removed = before
        .iter()
        .zip(is_taken)
        .filter(|(_, is_taken)| !is_taken)
        .map(|(old, _)| alone(ChangeKind::Removed, Some(old), None));
    changed.chain(removed).collect()
}

fn copy(record: Option<&Value>) -> Option<serde_json::Map<String, Value>> {
    record?.as_object().cloned()
}

/// Maps each key to its one record, or to `None` where several share it. Two empty bodies do not count as
/// alike.
fn unique_by(
    records: &[Value],
    keys: &[&str],
    is_free: impl Fn(usize) -> bool,
) -> HashMap<String, Option<usize>> {
    let mut found: HashMap<String, Option<usize>> = HashMap::new();
    let is_telling = |record: &Value| {
        keys.iter().all(|key| !record[key].is_null())
            && !(keys.contains(&"bodyHash") && record["hasEmptyBody"] == true)
    };
    for (index, record) in
        records.iter().enumerate().filter(|&(index, record)| is_free(index) && is_telling(record))
    {
        let key = keys.iter().map(|key| record[key].to_string()).collect();
        found.entry(key).and_modify(|only| *only = None).or_insert(Some(index));
    }
    found
}

fn compare(
    old: &Value,
    new: &Value,
    paired_by: &'static str,
    compares_hashes: bool,
) -> Option<Change> {
    let is_off = |record: &Value| {
        ["skip", "fixme", "todo", "notLoaded"].iter().any(|state| record["state"] == *state)
    };
    // A skip that loses its condition is newly a skip wherever the condition did not hold.
    let lost_condition = is_off(old) && !old["condition"].is_null() && new["condition"].is_null();
    let state_kind = if is_off(new) && (!is_off(old) || lost_condition) {
        ChangeKind::NewlySkipped
    } else if is_off(old) && !is_off(new) {
        ChangeKind::ReEnabled
    } else {
        ChangeKind::StateChanged
    };
    let hashes: &[&str] = if compares_hashes { &["bodyHash"] } else { &[] };
    let aspects: [(ChangeKind, &[&'static str]); 6] = [
        (ChangeKind::Moved, &["relativeFilePath", "suitePath"]),
        (ChangeKind::Renamed, &["titleWithoutTags"]),
        (ChangeKind::BodyChanged, hashes),
        (state_kind, &STATE_KEYS),
        (ChangeKind::TagsChanged, &["tags"]),
        (ChangeKind::MetadataChanged, &METADATA_KEYS),
    ];
    let mut change = Change {
        kinds: Vec::new(),
        paired_by: Some(paired_by),
        before: None,
        after: None,
        changed_fields: Vec::new(),
    };
    for (kind, keys) in aspects {
        // A key is compared only if both records have it, since another version may not write it.
        let differing: Vec<&str> = keys
            .iter()
            .copied()
            .filter(|key| old.get(key).zip(new.get(key)).is_some_and(|(a, b)| a != b))
            .collect();
        if !differing.is_empty() {
            change.kinds.push(kind);
        }
        change.changed_fields.extend(differing);
    }
    (!change.kinds.is_empty()).then(|| Change {
        before: copy(Some(old)),
        after: copy(Some(new)),
        ..change
    })
}
