//! A verdict in words, and what to do about it.

use acm_base::prose::{code, count, list};
use acm_verify::{Findings, Outcome, SetAside, Tally, Verdict};

use super::view::View;

pub(crate) const FAILING_STEP: &str = "Mend the tests in `failures`. If one has found a bug, report it and leave the test as it is. A new snapshot is never written here: run its test once yourself.";
pub(crate) const STOPPED_STEP: &str = "Follow the `hint` of each `stopped` fault. It was not tried to its end, since it could have harmed the user's data.";
pub(crate) const FLAKY_STEP: &str = "Take time, order, chance and shared state out of the tests in `failures`. If one only ran into its time limit on a busy machine, call again.";

/// What the verdict does not speak of, as clauses that go on from a sentence.
pub(crate) fn reservations(findings: &Findings, set_aside: &SetAside) -> String {
    let not_undone = findings.faults.iter().filter(|it| it.is_not_undone()).count();
    let (dismissed, quiet) = (set_aside.dismissed.len(), set_aside.quiet_lines);
    let filtered =
        Vec::from_iter(set_aside.filtered.iter().map(|(name, faults)| format!("{faults} {name}")));
    let clauses = [
        (not_undone > 0).then(|| format!("{} could not be undone", count(not_undone, "change"))),
        (dismissed > 0).then(|| format!("{} dismissed", count(dismissed, "fault"))),
        set_aside.undoing.map(|faults| {
            format!("as a refactor, it was not tried undone ({} left out)", count(faults, "fault"))
        }),
        (!filtered.is_empty()).then(|| format!("filtered out: {}", filtered.join(", "))),
        (quiet > 0).then(|| {
            format!("no fault for {} of logging, styling or wording", count(quiet, "line"))
        }),
    ];
    clauses.into_iter().flatten().map(|clause| format!("; {clause}")).collect()
}

/// Whether the only thing against a pass is a change that no fault could be tried for.
fn is_unjudged(findings: &Findings) -> bool {
    !findings.unjudged().is_empty()
        && findings.count(Outcome::NotTried) == 0
        && !findings.is_cut_short
}

/// Whether all that could be tried has been, and the guard has left some of it undecided.
fn is_only_stopped(findings: &Findings) -> bool {
    findings.count(Outcome::Stopped) > 0
        && findings.count(Outcome::NotTried) == 0
        && !findings.is_cut_short
}

/// Counts the outcomes, as in "3 tests caught 2 of 9 faults, 7 missed".
pub(crate) fn catches(findings: &Findings) -> String {
    let (tests, of) = (count(findings.tally.passed, "test"), |outcome| findings.count(outcome));
    let caught = of(Outcome::Caught) + of(Outcome::Timeout);
    let viable = count(findings.faults.len() - of(Outcome::Unviable), "fault");
    let rest = [
        (of(Outcome::Missed), "missed"),
        (of(Outcome::NotReached), "not reached"),
        (of(Outcome::Stopped), "stopped by the guard"),
        (of(Outcome::NotTried), "not tried"),
    ];
    let mut rest: String =
        rest.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!(", {n} {what}")).collect();
    if findings.lost() > 0 {
        rest +=
            &format!("; the base's tests caught {} of those, in unchanged code", findings.lost());
    }
    if findings.open_lines() > 0 {
        rest += &format!("; {} in scope did not run", count(findings.open_lines(), "line"));
    }
    format!("{tests} caught {caught} of {viable}{rest}")
}

pub(super) fn summary(view: &View, set_aside: &SetAside) -> String {
    let findings = &view.findings;
    let Tally { passed, failed, skipped } = findings.tally;
    let (tests, catches) = (count(passed, "test"), catches(findings));
    let reservations = reservations(findings, set_aside);
    match view.verdict {
        Verdict::Incomplete if view.is_outdated => {
            "Incomplete: a source or a test changed while the tests ran.".to_owned()
        }
        Verdict::Incomplete if is_unjudged(findings) => {
            let files: Vec<String> = findings.unjudged().into_iter().map(code).collect();
            format!(
                "Incomplete: the change to {} cannot be judged. Elsewhere {catches}{reservations}.",
                list(&files, 3)
            )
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
        Verdict::Weak => format!("Weak: {catches}{reservations}."),
        Verdict::Incomplete if is_only_stopped(findings) => {
            format!("Incomplete: {catches}{reservations}.")
        }
        Verdict::Incomplete if passed == 0 => {
            "Incomplete: the time ran out during the first run of the tests.".to_owned()
        }
        Verdict::Incomplete => {
            format!("Incomplete: so far {catches}{reservations}.")
        }
        Verdict::NoFaults => {
            format!(
                "No faults: {tests} passed twice, and there was no viable fault to try{reservations}."
            )
        }
        Verdict::Proven => {
            let caught = findings.faults.iter().filter(|state| state.is_caught()).count();
            let viable = count(caught, "fault");
            format!("Proven: {tests} passed twice and caught {caught} of {viable}{reservations}.")
        }
    }
}

pub(super) fn next_step(view: &View) -> Option<String> {
    let findings = &view.findings;
    let step = match view.verdict {
        Verdict::NoTests if !view.failures.is_empty() => {
            "Mend what `failures` shows, so that the tests load."
        }
        Verdict::SetupRequired | Verdict::NoTests => {
            "Take out `skip` and `todo`, and check that the runner's config matches the test files."
        }
        Verdict::Failing => FAILING_STEP,
        Verdict::Flaky => FLAKY_STEP,
        Verdict::Weak => {
            "Follow each `hint` and run the `open` lines, then call again without `cursor`. Where an `edit` changes nothing that a caller can see, call dismiss_faults with its `id` and the reason, and tell the user."
        }
        Verdict::Incomplete if is_unjudged(findings) => {
            "Follow the `hint` of each `unviable` fault. Where a file does not parse, now or at the base, or a warning names it, check its tests yourself. For one that only did not at the base, pass `refactor`."
        }
        Verdict::Incomplete if is_only_stopped(findings) => STOPPED_STEP,
        Verdict::Incomplete if view.next_cursor.is_some() => {
            "Call again with `cursor` set to `nextCursor`."
        }
        Verdict::Incomplete => {
            "Pass a larger `timeoutMs`, or fewer `testFiles`. The `verify` command has no time limit."
        }
        Verdict::NoFaults => {
            "No fault was tried, so this does not show that a test would catch a bug here."
        }
        Verdict::Proven => return None,
    };
    Some(step.to_owned())
}
