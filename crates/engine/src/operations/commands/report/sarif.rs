//! A check in SARIF 2.1, for code scanning.

use acm_base::prose::{code, line_ranges};
use acm_base::{Result, Warning};
use acm_verify::Verdict;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::review::Review;
use crate::operations::check_changes::Wording;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');
const MOST_RANGES: usize = 8;
const RULES: [(&str, &str); 6] = [
    ("missed-fault", "The tests would not notice a fault in this code"),
    ("unreached-code", "No test runs this code"),
    ("lost-protection", "A test of the base caught this fault, and none of the branch does"),
    ("stopped-fault", "The guard kept a fault from being tried"),
    ("blocked-test", "A test file fails, is flaky or cannot be run"),
    ("dismissed-fault", "A fault is dismissed"),
];

/// `print` stays the same while the code does, wherever that moves in its file.
fn result(rule: &str, (file, line): (&str, u32), text: &str, print: &str) -> Value {
    // Brackets in a message would make a link, and braces a placeholder.
    let text = text.replace('[', "\\[").replace(']', "\\]").replace('{', "{{").replace('}', "}}");
    let uri = utf8_percent_encode(file, ESCAPED).to_string();
    json!({
        "ruleId": rule,
        "level": if rule == "dismissed-fault" { "note" } else { "error" },
        "message": { "text": text },
        "locations": [{ "physicalLocation": { "artifactLocation": { "uri": uri }, "region": { "startLine": line } } }],
        "partialFingerprints": { "automationCoverage/v1": print },
    })
}

fn results(Wording { status, planned, .. }: &Wording, review: &Review) -> Result<Vec<Value>> {
    let mut all = Vec::new();
    for blocked in &status.blocked {
        for test in &blocked.tests {
            let own =
                blocked.failures.iter().find(|it| it.file.as_ref().is_none_or(|file| file == test));
            let text = blocked.advice.as_ref().or(own.map(|it| &it.message));
            all.push(result(
                "blocked-test",
                (test, 1),
                text.map_or("It gives no results.", |it| it),
                test,
            ));
        }
    }
    for row in &review.rows {
        let rule = match (&row.was_caught_by, row.is_reached) {
            (Some(_), _) => "lost-protection",
            (None, true) => "missed-fault",
            (None, false) => "unreached-code",
        };
        all.push(result(
            rule,
            (&row.file, row.line),
            &format!("{} {}", row.description, row.hint),
            &row.id,
        ));
    }
    for choice in &planned.plan.choices {
        let (path, lines) = (&choice.subject.path, choice.examined.lines_to_run());
        if let Some(&first) =
            lines.first().filter(|_| review.rows.iter().all(|it| it.file != *path))
        {
            let text =
                format!("No test runs {} at {}.", code(path), line_ranges(&lines, MOST_RANGES));
            all.push(result("unreached-code", (path, first), &text, path));
        }
    }
    for state in status.findings.faults.iter().filter(|it| it.is_stopped()) {
        let place = (state.fault.source.path.as_str(), state.fault.line);
        all.push(result(
            "stopped-fault",
            place,
            &state.hint()?.unwrap_or_default(),
            &state.fault.id(),
        ));
    }
    for it in &review.dismissals {
        let mut dismissed = result("dismissed-fault", (&it.file, it.line), &it.reason, &it.id);
        dismissed["suppressions"] = json!([{ "kind": "inSource", "justification": it.reason }]);
        all.push(dismissed);
    }
    Ok(all)
}

pub(super) fn of(wording: &Wording, review: &Review, warnings: &[Warning]) -> Result<Value> {
    let rules = RULES.map(|(id, text)| json!({ "id": id, "shortDescription": { "text": text } }));
    let is_decided = !matches!(wording.verdict, Verdict::Incomplete | Verdict::SetupRequired);
    Ok(json!({
        "version": "2.1.0",
        "runs": [{
            "properties": { "verdict": wording.verdict, "summary": wording.summary(), "undone": review.undone, "warnings": warnings },
            "tool": { "driver": { "name": "automation-coverage-mcp", "version": env!("CARGO_PKG_VERSION"), "rules": rules } },
            "invocations": [{ "executionSuccessful": is_decided }],
            "results": results(wording, review)?,
        }],
    }))
}
