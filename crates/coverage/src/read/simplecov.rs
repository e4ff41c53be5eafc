//! Reads SimpleCov's `.resultset.json`, old and new, and its JSON formatter's `coverage.json`.

use std::collections::BTreeMap;

use serde_json::Value;

use super::json::Object;
use super::numbers;
use crate::{Branch, Entry, Format, Record, Report, sum};

/// Each suite maps paths to their coverage.
pub(super) fn read(suites: &[Object]) -> Report {
    let mut report = Report::default();
    let mut by_path: BTreeMap<&str, Vec<Record>> = BTreeMap::new();
    for (path, raw) in suites.iter().flatten() {
        match serde_json::from_str(raw.get()).ok().and_then(|file| record_of(&file)) {
            Some(record) => by_path.entry(path).or_default().push(record),
            None => report.skipped_records += 1,
        }
    }
    for (path, records) in by_path {
        // A suite that never loaded the file only guesses which of its lines are code.
        let is_loaded = records.iter().any(|record| record.lines_run() > 0);
        let runs: Vec<&Record> =
            records.iter().filter(|record| !is_loaded || record.lines_run() > 0).collect();
        report.entries.push(Entry { path: path.to_owned(), record: sum(&runs) });
    }
    report
}

fn record_of(file: &Value) -> Option<Record> {
    let lines = file.as_array().or_else(|| file.get("lines")?.as_array())?;
    let mut record =
        Record { line_count: Some(lines.len() as u32), ..Record::new(Format::SimpleCov) };
    record.lines.extend(
        (1..).zip(lines).filter_map(|(line, hits)| Some((line, numbers::hits(hits.as_f64()?)?))),
    );
    record.branches = match file.get("branches") {
        Some(Value::Object(conditions)) => {
            conditions.iter().filter_map(|(key, arms)| condition(key, arms)).collect()
        }
        Some(Value::Array(arms)) => arms.iter().filter_map(formatted_arm).collect(),
        _ => Vec::new(),
    };
    Some(record.sorted())
}

/// A key reads `[:if, 0, 4, 4, 4, 54]`: a type, an id, then the start and the end as line and column.
fn condition(key: &str, arms: &Value) -> Option<Branch> {
    let line = numbers::parse_line(key.rsplit(',').nth(3)?)?;
    let arms =
        arms.as_object()?.values().map(|hits| hits.as_f64().and_then(numbers::hits).unwrap_or(0));
    Some(Branch { line, arms: arms.collect() })
}

fn formatted_arm(arm: &Value) -> Option<Branch> {
    let line = numbers::line(arm.get("start_line")?.as_f64()?)?;
    Some(Branch { line, arms: vec![numbers::hits(arm.get("coverage")?.as_f64()?)?] })
}
