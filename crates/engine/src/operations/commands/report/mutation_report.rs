//! A check in mutation-testing-report-schema, which Stryker's viewer and dashboard read.

use acm_base::Result;
use acm_faults::Fault;
use acm_source::Source;
use acm_verify::{FaultState, Outcome};
use serde_json::{Map, Value, json};

use super::review::Review;
use crate::operations::check_changes::Wording;

/// A check passes only where every fault is caught. The lower bound is Stryker's own.
const THRESHOLDS: (u8, u8) = (100, 60);

fn position(source: &Source, offset: u32) -> Value {
    let (line, column) = source.position(offset);
    json!({ "line": line, "column": column })
}

fn mutant(fault: &Fault, status: &str, reason: Option<String>) -> Result<Value> {
    let (source, span) = (fault.source, fault.edit.span);
    Ok(json!({
        "id": fault.id(),
        "mutatorName": fault.kind,
        "description": fault.describe()?.description,
        "replacement": fault.edit.text,
        "location": { "start": position(source, span.start), "end": position(source, span.end) },
        "status": status,
        "statusReason": reason.unwrap_or_default(),
    }))
}

fn tried(state: &FaultState) -> Result<Value> {
    let status = match state.outcome {
        Outcome::Caught => "Killed",
        Outcome::Timeout => "Timeout",
        Outcome::Missed => "Survived",
        Outcome::NotReached => "NoCoverage",
        Outcome::Unviable => "RuntimeError",
        Outcome::Stopped | Outcome::NotTried => "Pending",
    };
    mutant(&state.fault, status, state.hint()?.or_else(|| state.caught_by()))
}

pub(super) fn of(wording: &Wording, review: &Review) -> Result<Value> {
    let tried = wording.status.findings.faults.iter().map(|it| (&it.fault, tried(it)));
    let dismissed = wording.targets.set_aside.dismissed.iter();
    let dismissed =
        dismissed.map(|(fault, reason)| (fault, mutant(fault, "Ignored", Some(reason.clone()))));
    let mut files = Map::new();
    for (Fault { source, .. }, mutant) in tried.chain(dismissed) {
        let file = files.entry(&source.path).or_insert_with(|| {
            json!({ "language": language_of(&source.path), "source": source.text, "mutants": [] })
        });
        if let Some(mutants) = file["mutants"].as_array_mut() {
            mutants.push(mutant?);
        }
    }
    Ok(json!({
        "schemaVersion": "2",
        "config": { "verdict": wording.verdict, "summary": wording.summary(), "undone": review.undone },
        "framework": { "name": "automation-coverage-mcp", "version": env!("CARGO_PKG_VERSION") },
        "thresholds": { "high": THRESHOLDS.0, "low": THRESHOLDS.1 },
        "files": files,
    }))
}

fn language_of(path: &str) -> &'static str {
    match acm_base::paths::extension(path) {
        "ts" | "tsx" | "mts" | "cts" => "typescript",
        "vue" => "vue",
        "svelte" => "svelte",
        _ => "javascript",
    }
}
