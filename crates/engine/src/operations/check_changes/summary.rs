//! A check in words, and what to do about it.

use acm_base::paths;
use acm_base::prose::{code, count, list};
use acm_survey::Exemption;
use acm_verify::{Blocked, Outcome, Status, Targets, Verdict};

use crate::operations::checking::left_out_of;
use crate::operations::planning::Planned;
use crate::operations::verify_tests::summary::{
    FAILING_STEP, FLAKY_STEP, STOPPED_STEP, catches, reservations,
};

const MOST_NAMED: usize = 2;
/// A longer wait is told in minutes.
const MOST_SECONDS: u64 = 100;

#[derive(Clone, Copy)]
pub(in crate::operations) struct Wording<'w, 'p> {
    pub status: &'w Status<'w>,
    pub targets: &'w Targets<'w>,
    pub planned: &'w Planned<'p>,
    pub verdict: Verdict,
}

pub(super) fn step_for(blocked: &Blocked) -> String {
    let usual = if blocked.verdict == Verdict::Flaky { FLAKY_STEP } else { FAILING_STEP };
    blocked.advice.clone().unwrap_or_else(|| usual.to_owned())
}

pub(in crate::operations) fn title_of(verdict: Verdict) -> &'static str {
    match verdict {
        Verdict::SetupRequired => "Setup required",
        Verdict::NoTests => "No tests",
        Verdict::Failing => "Failing",
        Verdict::Flaky => "Flaky",
        Verdict::Weak => "Weak",
        Verdict::Incomplete => "Incomplete",
        Verdict::NoFaults => "No faults",
        Verdict::Proven => "Proven",
    }
}

fn trouble_of(blocked: &Blocked) -> String {
    let state = match blocked.verdict {
        Verdict::Failing => "failing",
        Verdict::Flaky => "flaky",
        _ => "unable to run",
    };
    format!(
        "{} {state} in {}",
        count(blocked.tests.len(), "test file"),
        code(paths::display(&blocked.dir))
    )
}

fn wait_in_words(status: &Status) -> String {
    let Status { waiting_tests, next_tests, time_left, .. } = status;
    let mut names: Vec<String> =
        next_tests.iter().take(MOST_NAMED).map(|test| code(paths::file_name(test))).collect();
    if !names.is_empty() && *waiting_tests > names.len() {
        names.push("…".to_owned());
    }
    let names = if names.is_empty() { String::new() } else { format!(" ({})", names.join(", ")) };
    let time = time_left.map_or(String::new(), |time| match time.as_secs() + 1 {
        seconds @ ..MOST_SECONDS => format!(", in about {seconds} s"),
        seconds => format!(", in about {} min", seconds.div_ceil(60)),
    });
    format!("{} yet to run{names}{time}", count(*waiting_tests, "test file"))
}

impl Wording<'_, '_> {
    pub fn summary(&self) -> String {
        Exemption::lead(&self.planned.survey.exemptions) + &self.verdict_in_words()
    }

    fn verdict_in_words(&self) -> String {
        let Self { status, targets, planned, verdict } = *self;
        let (title, description) = (title_of(verdict), &planned.survey.description);
        if status.is_outdated {
            return format!(
                "{title}: a source, a test or a file that they load changed while the tests ran."
            );
        }
        let left_out = left_out_of(targets, planned.survey);
        let unserved = left_out.iter().filter(|(cause, _)| cause.hides_code()).count();
        let unserved =
            (unserved > 0).then(|| format!("code in {} left out", count(unserved, "file")));
        let unjudged: Vec<String> = status.findings.unjudged().into_iter().map(code).collect();
        let unjudged = (!unjudged.is_empty() && status.unsettled.is_empty())
            .then(|| format!("the change to {} cannot be judged", list(&unjudged, 3)));
        let troubles: Vec<String> = status.blocked.iter().map(trouble_of).collect();
        let troubles = (!troubles.is_empty()).then(|| list(&troubles, 3));
        let waiting = (status.waiting_tests > 0).then(|| wait_in_words(status));
        if targets.list.is_empty() {
            let passed = status.findings.tally.passed;
            let has_begun = status.run_tests + status.reused_tests > 0 || status.waiting_tests == 0;
            let lead =
                if has_begun { "there is no code to try among" } else { "nothing is known yet of" };
            let passed = (passed > 0).then(|| format!("{} passed", count(passed, "test")));
            let clauses = [passed, troubles, waiting, unjudged, unserved].into_iter().flatten();
            let clauses: String = clauses.map(|clause| format!("; {clause}")).collect();
            let reservations = reservations(&status.findings, &targets.set_aside);
            return format!("{title}: {lead} {description}{clauses}{reservations}.");
        }
        let items = count(planned.plan.choices.len(), "work item");
        let so_far = if status.waiting_tests > 0 { " so far" } else { "" };
        // The total leaves these out, so it would shrink between calls for no stated reason.
        let unviable = status
            .findings
            .faults
            .iter()
            .filter(|it| it.outcome == Outcome::Unviable && !it.is_not_undone());
        let unviable = unviable.count();
        let clauses = [
            Some(catches(&status.findings)),
            (unviable > 0).then(|| format!("{unviable} more only broke the code")),
            troubles,
            waiting,
            (!status.unsettled.is_empty())
                .then(|| format!("{} not judged", count(status.unsettled.len(), "source"))),
            unjudged,
            unserved,
        ];
        let clauses: Vec<String> = clauses.into_iter().flatten().collect();
        let reservations = reservations(&status.findings, &targets.set_aside);
        format!("{title}: {items}{so_far} for {description}; {}{reservations}.", clauses.join("; "))
    }

    pub fn next_step(&self, has_cursor: bool) -> Option<String> {
        let Self { status, targets, planned, verdict } = *self;
        if status.is_outdated {
            return Some("Call again without `cursor` once the files are saved. If the tests write them, stop them doing so.".to_owned());
        }
        let steps = [
            (has_cursor, "Call again with `cursor` set to `nextCursor`, for the rest."),
            (
                !has_cursor && status.waiting_tests > 0,
                "Pass a larger `timeoutMs`, or fewer `sourceFiles`. The `check` command has no time limit.",
            ),
            (!status.blocked.is_empty(), "Follow each `nextStep` in `blocked`."),
            (status.findings.count(Outcome::Stopped) > 0, STOPPED_STEP),
            (
                !planned.plan.choices.is_empty(),
                "For each work item, call generate_test_plan with the same scope and its id as `workItemId`, and write the test that it describes. Then call this again without `cursor`. Where a fault changes nothing that a caller can see, call dismiss_faults with its `id` and the reason, and tell the user.",
            ),
        ];
        let steps: Vec<&str> =
            steps.iter().filter(|(applies, _)| *applies).map(|it| it.1).collect();
        if !steps.is_empty() {
            return Some(steps.join(" "));
        }
        let step = match verdict {
            Verdict::Incomplete => {
                "Mend what each warning names. For a file that cannot be judged, call verify_tests with it as `sourceFiles`, which says why. Code that only other tests can judge, as in another language, belongs in `coverage.ignore`, if the user agrees."
            }
            Verdict::NoFaults if !targets.list.is_empty() => {
                "No fault was tried, so this does not show that a test would catch a bug here."
            }
            _ => {
                if targets.set_aside.unserved.is_empty() {
                    return None;
                }
                "Call generate_test_plan for the files that were left out: they may need a browser or a cluster."
            }
        };
        Some(step.to_owned())
    }
}
