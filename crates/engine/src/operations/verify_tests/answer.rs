use acm_base::{Result, Warning, WarningCode};
use acm_survey::{Exemption, Inquiry};
use acm_verify::{Failure, Tally, Verdict, listed};
use schemars::JsonSchema;
use serde::Serialize;

use super::rows::{Dismissed, Row};
use super::subject::Subject;
use super::summary::{next_step, summary};
use super::view::View;
use crate::call::Call;
use crate::fit;
use crate::operations::checking::Counts;

const MOST_FAILURES: usize = 5;
/// The faults say what to do next, so they get half of the answer.
const FAULTS_DIVISOR: usize = 2;
/// The lines get a sixth.
const LINES_DIVISOR: usize = 6;
/// The dismissed faults and the test files get a twelfth each, which leaves a sixth for all other keys.
const SHORT_LIST_DIVISOR: usize = 12;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Answer {
    summary: String,
    verdict: Verdict,
    /// Absent when there is nothing left to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_step: Option<String>,
    test_files: Vec<String>,
    tests: Tally,
    /// On the real code.
    failures: Vec<Failure>,
    /// For each measured file, those with open lines first.
    lines: Vec<Lines>,
    /// Missed ones first. Of those that one assertion would catch, the most telling stands for all.
    faults: Vec<Row>,
    /// Faults that a comment or the config sets aside. They are not tried, and not in `total`.
    dismissed: Vec<Dismissed>,
    counts: Counts,
    /// All faults, also those that `faults` has no room for.
    total: usize,
    /// Goes on with the untried faults.
    next_cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Lines {
    file: String,
    /// The lines in scope that these tests run.
    closed: Vec<u32>,
    partial: Vec<u32>,
    open: Vec<u32>,
}

/// The rows that fit into `room` characters, and the number of those that do not.
fn within<T: Serialize>(
    rows: impl ExactSizeIterator<Item = Result<T>>,
    mut room: usize,
) -> Result<(Vec<T>, usize)> {
    let (total, mut kept) = (rows.len(), Vec::new());
    for row in rows {
        let row = row?;
        room = room.saturating_sub(fit::size(&row));
        if room == 0 && !kept.is_empty() {
            break;
        }
        kept.push(row);
    }
    let left_out = total - kept.len();
    Ok((kept, left_out))
}

impl Answer {
    pub(super) fn new(
        call: &Call,
        Subject { targets, tests, .. }: &Subject,
        view: View,
        exemptions: &[Exemption],
    ) -> Result<Self> {
        let findings = &view.findings;
        let all = targets.list.iter().zip(&findings.gaps).zip(&view.is_measured);
        let measured =
            all.filter(|(_, is_measured)| **is_measured).map(|((target, gap), _)| Lines {
                file: target.source.path.clone(),
                closed: gap.covered.clone(),
                partial: gap.partial.clone(),
                open: gap.uncovered.clone(),
            });
        let mut lines: Vec<Lines> = measured.collect();
        lines.sort_by_key(|lines| lines.open.is_empty());

        let cursor_chars = view.next_cursor.as_ref().map_or(0, String::len);
        let room = call.settings.max_answer_chars.saturating_sub(cursor_chars);
        let (faults, more_faults) = within(
            listed(findings.faults.iter()).into_iter().map(Row::new),
            room / FAULTS_DIVISOR,
        )?;
        let (dismissed, more_dismissed) = within(
            targets.set_aside.dismissed.iter().map(Dismissed::new),
            room / SHORT_LIST_DIVISOR,
        )?;
        let (lines, more_lines) = within(lines.into_iter().map(Ok), room / LINES_DIVISOR)?;
        let (test_files, more_tests) =
            within(tests.iter().cloned().map(Ok), room / SHORT_LIST_DIVISOR)?;
        let more_failures = view.failures.len().saturating_sub(MOST_FAILURES);
        let cuts = [
            (more_faults, "faults"),
            (more_dismissed, "dismissed"),
            (more_lines, "lines"),
            (more_tests, "testFiles"),
            (more_failures, "failures"),
        ];
        call.warn(cuts.iter().filter(|(more, _)| *more > 0).map(|(more, key)| {
            Warning::new(
                WarningCode::AnswerCut,
                format!(
                    "`{key}` leaves out its last {more}. One `workItemId` at a time shows fewer."
                ),
            )
        }));
        Ok(Self {
            summary: Exemption::lead(exemptions) + &summary(&view, &targets.set_aside),
            verdict: view.verdict,
            next_step: view.advice.clone().or_else(|| next_step(&view)),
            test_files,
            tests: findings.tally,
            failures: view.failures.iter().take(MOST_FAILURES).cloned().collect(),
            lines,
            faults,
            dismissed,
            counts: Counts::of(findings, targets),
            total: findings.faults.len(),
            next_cursor: view.next_cursor,
        })
    }
}
