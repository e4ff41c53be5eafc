use acm_base::prose::{code, count};
use acm_base::{Result, Warning, WarningCode};
use acm_plan::Fault;
use acm_survey::Inquiry;
use acm_verify::{Failure, Findings, InScope, Outcome, Remark, Tally, Tried, Verdict};
use schemars::JsonSchema;
use serde::Serialize;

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
    /// What the tests lack, or what the guard stopped.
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

fn asks_for_work(tried: &Tried) -> bool {
    matches!(tried.outcome, Outcome::Missed | Outcome::NotReached)
}

fn hint(tried: &Tried, fault: &Fault) -> Result<Option<String>> {
    let lead = match &tried.remark {
        Some(Remark::Stopped(act)) => {
            let act = act.as_deref().map_or("touch something".to_owned(), code);
            return Ok(Some(format!(
                "The guard stopped it: it would {act}, which the real code does not. To have it tried, point the code at a temporary folder or a mock."
            )));
        }
        Some(Remark::AssertsNothing(test)) => {
            format!(
                "It only breaks {}, which asserts nothing. ",
                test.as_deref().map_or("a test".to_owned(), code)
            )
        }
        Some(Remark::OnlySlow) => "It only makes a test slow, which is no catch. ".to_owned(),
        None => String::new(),
    };
    Ok(match tried.outcome {
        Outcome::Missed => Some(lead + &tried.suspect.lacking_assertion()?),
        Outcome::NotReached => Some(format!(
            "No test gets here. Add a case for when {}, and do not mock this file.",
            fault.when
        )),
        _ => None,
    })
}

fn row(tried: &Tried) -> Result<Row> {
    let fault = tried.suspect.fault()?;
    let hint = hint(tried, &fault)?;
    Ok(Row {
        file: tried.suspect.source.path.clone(),
        fault,
        outcome: tried.outcome,
        caught_by: tried.caught_by(),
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
    pub(super) fn new(call: &Call, scope: &InScope, mut findings: Findings) -> Result<Self> {
        call.warn(findings.warnings.drain(..));
        findings
            .faults
            .sort_by_key(|fault| (!is_stopped(fault) && !asks_for_work(fault), fault.outcome));
        let measured = scope.targets.iter().zip(&findings.gaps).map(|(target, gap)| Lines {
            file: target.source.path.clone(),
            closed: gap.covered.clone(),
            partial: gap.partial.clone(),
            open: gap.uncovered.clone(),
        });
        let mut lines: Vec<Lines> = measured.collect();
        lines.sort_by_key(|lines| lines.open.is_empty());

        let room = call.settings.max_answer_chars;
        let (faults, more_faults) = within(findings.faults.iter().map(row), room / 2)?;
        let (lines, more_lines) = within(lines.into_iter().map(Ok), room / 6)?;
        let (test_files, more_tests) = within(scope.tests.iter().cloned().map(Ok), room / 12)?;
        let more_failures = findings.failures().len().saturating_sub(MOST_FAILURES);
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
            next_step: findings
                .obstacle
                .as_ref()
                .and_then(|obstacle| obstacle.advice.as_deref())
                .or_else(|| next_step(&findings))
                .map(str::to_owned),
            test_files,
            tests: findings.tally,
            failures: findings.failures().iter().take(MOST_FAILURES).cloned().collect(),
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

fn is_stopped(tried: &Tried) -> bool {
    matches!(tried.remark, Some(Remark::Stopped(_)))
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
    let stopped = match findings.faults.iter().filter(|fault| is_stopped(fault)).count() {
        0 => String::new(),
        faults => format!(
            "; the guard stopped {}, of which nothing is known",
            count(faults, "more fault")
        ),
    };
    rest += &stopped;
    match findings.verdict() {
        Verdict::Incomplete if findings.obstacle.is_some() => {
            "Incomplete: a source or a test changed while the tests ran.".to_owned()
        }
        Verdict::SetupRequired if passed > 0 => {
            "Setup required: the tests run, and no fault can be tried on them.".to_owned()
        }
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
            format!(
                "No faults: {tests} passed twice, and there was no viable fault to try{stopped}."
            )
        }
        Verdict::Proven => {
            format!("Proven: {tests} passed twice and caught {caught} of {viable}{stopped}.")
        }
    }
}

fn next_step(findings: &Findings) -> Option<&'static str> {
    Some(match findings.verdict() {
        Verdict::NoTests if !findings.failures().is_empty() => {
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
