use acm_base::prose::count;
use acm_base::{Result, Warning, WarningCode};
use acm_plan::Fault;
use acm_survey::Inquiry;
use acm_verify::{Failure, Findings, Outcome, Tally, Tried, Verdict};
use schemars::JsonSchema;
use serde::Serialize;

use super::choose::Chosen;
use crate::call::Call;
use crate::fit;

const MOST_FAILURES: usize = 5;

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
    /// Missed ones first, and the best first among equals.
    faults: Vec<Row>,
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

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Row {
    file: String,
    #[serde(flatten)]
    fault: Fault,
    outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    caught_by: Option<String>,
    /// What the tests lack.
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Counts {
    caught: usize,
    timeout: usize,
    missed: usize,
    not_reached: usize,
    unviable: usize,
    not_tried: usize,
}

fn row(tried: &Tried) -> Result<Row> {
    let fault = tried.suspect.fault()?;
    let hint = match tried.outcome {
        Outcome::Missed => Some(tried.suspect.lacking_assertion()?),
        Outcome::NotReached => Some(format!(
            "No test gets here. Add a case for when {}, and do not mock this file.",
            fault.when
        )),
        _ => None,
    };
    Ok(Row {
        file: tried.suspect.source.path.clone(),
        fault,
        outcome: tried.outcome,
        caught_by: tried.caught_by.clone(),
        hint,
    })
}

/// As many as fit into `room` characters, and how many do not.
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
        chosen: &Chosen,
        mut findings: Findings,
        advice: Option<&str>,
    ) -> Result<Self> {
        warn_of_unmeasured(call, chosen, &findings);
        findings.faults.sort_by_key(|fault| fault.outcome);
        let measured = chosen.targets.iter().zip(&findings.gaps).filter_map(|(target, gap)| {
            let gap = gap.clone()?;
            Some(Lines {
                file: target.source.path.clone(),
                closed: gap.covered,
                partial: gap.partial,
                open: gap.uncovered,
            })
        });
        let mut lines: Vec<Lines> = measured.collect();
        lines.sort_by_key(|lines| lines.open.is_empty());

        let room = call.settings.max_answer_chars;
        let (faults, more_faults) = within(findings.faults.iter().map(row), room / 2)?;
        let (lines, more_lines) = within(lines.into_iter().map(Ok), room / 6)?;
        let (test_files, more_tests) = within(chosen.tests.iter().cloned().map(Ok), room / 12)?;
        let more_failures = findings.failures.len().saturating_sub(MOST_FAILURES);
        let cuts = [
            (more_faults, "faults"),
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
            summary: summary(&findings),
            verdict: findings.verdict(),
            next_step: advice.or_else(|| next_step(&findings)).map(str::to_owned),
            test_files,
            tests: findings.tally,
            failures: findings.failures.iter().take(MOST_FAILURES).cloned().collect(),
            lines,
            faults,
            counts: Counts {
                caught: findings.count(Outcome::Caught),
                timeout: findings.count(Outcome::Timeout),
                missed: findings.count(Outcome::Missed),
                not_reached: findings.count(Outcome::NotReached),
                unviable: findings.count(Outcome::Unviable),
                not_tried: findings.count(Outcome::NotTried),
            },
            total: findings.faults.len(),
            next_cursor: findings.next_cursor,
        })
    }
}

fn warn_of_unmeasured(call: &Call, chosen: &Chosen, findings: &Findings) {
    let remedy = match chosen.suites.iter().find_map(|suite| suite.launcher.missing_for_coverage())
    {
        Some(command) => format!("Run `{command}` to have them measured."),
        None => "The runner's config may leave it out of coverage.".to_owned(),
    };
    let unmeasured = chosen.targets.iter().zip(&findings.gaps).filter(|(_, gap)| gap.is_none());
    call.warn(unmeasured.map(|(target, _)| {
        let message =
            format!("The run did not measure its lines, so only its faults count. {remedy}");
        Warning::about(&target.source.path, WarningCode::NotVerified, message)
    }));
}

fn summary(findings: &Findings) -> String {
    let Tally { passed, failed, skipped } = findings.tally;
    let (tests, of) = (count(passed, "test"), |outcome| findings.count(outcome));
    let caught = of(Outcome::Caught) + of(Outcome::Timeout);
    let viable = count(findings.faults.len() - of(Outcome::Unviable), "fault");
    let rest = [
        (of(Outcome::Missed), "missed"),
        (of(Outcome::NotReached), "not reached"),
        (of(Outcome::NotTried), "not tried"),
    ];
    let mut rest: String =
        rest.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!(", {n} {what}")).collect();
    if findings.open_lines() > 0 {
        rest += &format!("; {} in scope did not run", count(findings.open_lines(), "line"));
    }
    match findings.verdict() {
        Verdict::SetupRequired => "Setup required: the tests cannot be run.".to_owned(),
        Verdict::NoTests if skipped > 0 => format!("No tests ran: {skipped} skipped."),
        Verdict::NoTests => "No tests ran.".to_owned(),
        Verdict::Failing if failed == 0 => {
            "Failing: the run fails on the real code, outside any test.".to_owned()
        }
        Verdict::Failing => format!("Failing: {} failed on the real code.", count(failed, "test")),
        Verdict::Flaky => {
            "Flaky: the tests pass in one run on the real code, and fail in another.".to_owned()
        }
        Verdict::Weak => format!("Weak: {tests} caught {caught} of {viable}{rest}."),
        Verdict::Incomplete if passed == 0 => {
            "Incomplete: the time ran out during the first run of the tests.".to_owned()
        }
        Verdict::Incomplete => {
            format!("Incomplete: so far {tests} caught {caught} of {viable}{rest}.")
        }
        Verdict::NoFaults => {
            format!("No faults: {tests} passed twice, and there was no viable fault to try.")
        }
        Verdict::Proven => format!("Proven: {tests} passed twice and caught {caught} of {viable}."),
    }
}

fn next_step(findings: &Findings) -> Option<&'static str> {
    Some(match findings.verdict() {
        Verdict::NoTests if !findings.failures.is_empty() => {
            "Mend what `failures` shows, so that the tests load."
        }
        Verdict::SetupRequired | Verdict::NoTests => {
            "Take out `skip` and `todo`, and check that the runner's config matches the test files."
        }
        Verdict::Failing => {
            "Mend the tests in `failures`. If one has found a bug, report it and leave the test as it is. A new snapshot is never written here: run its test once yourself."
        }
        Verdict::Flaky => {
            "Take time, order, chance and shared state out of the tests in `failures`."
        }
        Verdict::Weak => {
            "Follow each `hint` and run the `open` lines, then call again without `cursor`. Where an `edit` changes nothing that a caller can see, say so and leave it."
        }
        Verdict::Incomplete if findings.next_cursor.is_some() => {
            "Call again with `cursor` set to `nextCursor`."
        }
        Verdict::Incomplete => {
            "Pass a larger `timeoutMs`, or fewer `testFiles`. The `verify` command has no time limit."
        }
        Verdict::NoFaults => {
            "This shows only that the lines run. Check for yourself that the tests assert what they do."
        }
        Verdict::Proven => return None,
    })
}
