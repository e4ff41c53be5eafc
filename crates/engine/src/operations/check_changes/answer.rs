use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Mutex;

use acm_base::prose::line_ranges;
use acm_base::{Result, lock, paths};
use acm_faults::Kind;
use acm_gaps::Evidence;
use acm_plan::{Action, Choice, Task};
use acm_survey::{Examination, Examined, Inquiry, LeftOut, Patch, Protected, Seen, Survey};
use acm_verify::{Failure, FaultState, Findings, Outcome, Status, Tally, Targets, Verdict};
use schemars::JsonSchema;
use serde::Serialize;

use super::summary::Wording;
use crate::call::Call;
use crate::fit;
use crate::operations::checking::{Counts, Narrowing, exemptions_of, left_out_of};
use crate::operations::cursor::{BITS_IN_A_DIGIT, Cursor};
use crate::operations::planning::{Planned, with_planner};

/// The items share this many rows of faults, within these bounds for each.
const FAULTS_OF_ALL_ITEMS: usize = 30;
pub(super) const FAULTS_OF_AN_ITEM: (usize, usize) = (2, 10);
const MOST_RANGES: usize = 8;
const MOST_BLOCKED_TESTS: usize = 5;
const MOST_STOPPED: usize = 8;
const MOST_FAILURES: usize = 2;
/// This room is kept for the cursor and the next step, which are known only once the items are.
const SLACK_CHARS: usize = 700;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Answer {
    summary: String,
    verdict: Verdict,
    /// Absent when there is nothing left to do.
    #[serde(skip_serializing_if = "Option::is_none")]
    next_step: Option<String>,
    /// The most useful first. A file gets its item once all of its tests have run, and on one page only.
    work_items: Vec<Item>,
    /// Tests that give no results, by package and cause.
    blocked: Vec<Blocked>,
    /// The first few faults that the guard stopped. They are undecided, so there is no pass.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Option<Vec<Stopped>>")]
    stopped: Vec<Stopped>,
    /// The files that the verdict does not speak of, by cause.
    pub left_out: Vec<LeftOut>,
    /// In executable lines.
    patch: Patch,
    tests: Tally,
    test_files: TestFiles,
    counts: Counts,
    /// The work items so far, over all pages.
    total: usize,
    /// Goes on with the tests that have yet to run, and the items that were not given yet.
    next_cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Item {
    /// The workItemId of generate_test_plan and verify_tests.
    id: String,
    layer_id: String,
    source_file: String,
    /// `not-in-report` where no test loads the file.
    evidence: Evidence,
    action: Action,
    output_path: String,
    /// As ranges.
    #[serde(skip_serializing_if = "String::is_empty")]
    #[schemars(with = "Option<String>")]
    unrun_lines: String,
    /// The most telling of those that are left.
    faults: Vec<Row>,
    /// All that need a case or an assertion of their own.
    faults_left: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    run_command: Option<String>,
    run_cwd: String,
}

#[derive(Serialize, JsonSchema)]
struct Row {
    id: String,
    #[schemars(with = "String")]
    kind: Kind,
    line: u32,
    outcome: Outcome,
    description: String,
    /// All faults of the row, where it has several.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Option<Vec<String>>")]
    ids: Vec<String>,
    #[serde(flatten)]
    seen: Seen,
    /// What the tests lack, where they run its code.
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
    /// For a fault of unchanged code, the test that caught it at the base.
    #[serde(rename = "wasCaughtBy", skip_serializing_if = "Option::is_none")]
    was_caught_by: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Stopped {
    file: String,
    #[serde(flatten)]
    fault: Row,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Blocked {
    /// The folder of their test script.
    package: String,
    verdict: Verdict,
    next_step: String,
    /// The first few.
    test_files: Vec<String>,
    total: usize,
    failures: Vec<Failure>,
}

#[derive(Serialize, JsonSchema)]
struct TestFiles {
    run: usize,
    /// Their stored results still held.
    reused: usize,
    waiting: usize,
    /// The first of those that are waiting.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(with = "Option<Vec<String>>")]
    next: Vec<String>,
    /// An estimate, once something is done.
    #[serde(rename = "secondsLeft", skip_serializing_if = "Option::is_none")]
    seconds_left: Option<u64>,
}

impl Row {
    fn new(Task { fault, left }: &Task, examined: &Examined) -> Result<Self> {
        let missed = left.filter(|left| left.is_reached);
        Ok(Self {
            id: fault.id(),
            kind: fault.kind,
            line: fault.line,
            outcome: if missed.is_some() { Outcome::Missed } else { Outcome::NotReached },
            description: fault.describe()?.description,
            ids: missed.map(|it| it.shared_ids(&examined.source)).unwrap_or_default(),
            seen: missed.map(|it| it.seen.clone()).unwrap_or_default(),
            hint: left.filter(|it| it.is_reached || it.is_lost).map(|it| it.hint.clone()),
            was_caught_by: examined.protection_of(fault).map(Protected::test),
        })
    }
}

impl Stopped {
    fn first_of(findings: &Findings) -> Result<Vec<Self>> {
        let row = |state: &FaultState| {
            let fault = Row {
                id: state.fault.id(),
                kind: state.fault.kind,
                line: state.fault.line,
                outcome: state.outcome,
                description: state.fault.describe()?.description,
                ids: Vec::new(),
                seen: Seen::default(),
                hint: state.hint()?,
                was_caught_by: state.protector.map(Protected::test),
            };
            Ok(Self { file: state.fault.source.path.clone(), fault })
        };
        findings.faults.iter().filter(|it| it.is_stopped()).take(MOST_STOPPED).map(row).collect()
    }
}

impl Item {
    fn new(planned: &Planned, choice: &Choice, most_faults: usize) -> Result<Self> {
        let (placement, tasks) = (planned.planner.place(choice), planned.planner.tasks_of(choice));
        let dir = placement.command.as_ref().map_or(&choice.subject.package.dir, |it| &it.dir);
        Ok(Self {
            id: choice.id(),
            layer_id: choice.layer.id.clone(),
            source_file: choice.subject.path.clone(),
            evidence: choice.examined.gap.evidence,
            action: placement.action,
            output_path: placement.output,
            unrun_lines: line_ranges(&choice.examined.lines_to_run(), MOST_RANGES),
            faults: tasks
                .iter()
                .take(most_faults)
                .map(|it| Row::new(it, choice.examined))
                .collect::<Result<_>>()?,
            faults_left: planned.planner.count_tasks(choice),
            run_cwd: paths::display(dir).to_owned(),
            run_command: placement.command.map(|command| command.text),
        })
    }
}

impl Blocked {
    /// A test that an item is to extend comes first, and each file's first failure before any second one.
    fn new(blocked: &acm_verify::Blocked, outputs: &HashSet<String>) -> Self {
        let mut tests = blocked.tests.clone();
        tests.sort_by_key(|test| !outputs.contains(test));
        let (mut failures, mut seen) = (blocked.failures.clone(), HashSet::new());
        failures.sort_by_cached_key(|failure| {
            let is_of_an_item = failure.file.as_ref().is_some_and(|file| outputs.contains(file));
            (!seen.insert(failure.file.clone()), !is_of_an_item)
        });
        Self {
            package: paths::display(&blocked.dir).to_owned(),
            verdict: blocked.verdict,
            next_step: super::summary::step_for(blocked),
            test_files: tests.into_iter().take(MOST_BLOCKED_TESTS).collect(),
            total: blocked.tests.len(),
            failures: failures.into_iter().take(MOST_FAILURES).collect(),
        }
    }
}

/// Makes the answers of one call, and remembers which items they gave.
pub(super) struct Page<'p> {
    pub call: &'p Call<'p>,
    pub targets: &'p Targets<'p>,
    pub narrowing: &'p Narrowing,
    pub subject: &'p str,
    /// The test files that tests were moved to.
    pub heirs: &'p BTreeSet<String>,
    pub cursor: &'p Mutex<Cursor>,
}

impl Page<'_> {
    /// `may_go_on` says whether a further call could run the tests that are waiting.
    pub fn answer<T>(
        &self,
        status: Status,
        may_go_on: bool,
        finish: impl FnOnce(Answer, &Wording) -> Result<T>,
    ) -> Result<T> {
        self.call.warn(status.warnings.iter().cloned());
        let mut survey = status.survey.clone();
        survey.exemptions = exemptions_of(self.call, &status, self.targets, self.heirs)?;
        survey.subjects.retain(|subject| self.narrowing.wants(&subject.path));
        survey.passed_over.retain(|(_, path)| self.narrowing.wants(path));
        if survey.subjects.len() < status.survey.subjects.len() {
            survey.description = format!("{} of {}", survey.subjects.len(), survey.description);
        }
        if let Some(share) = &self.narrowing.share {
            survey.description += &format!(", as shard {}", share.shard);
        }
        with_planner(self.call, &survey, |survey, planner| {
            let mut plan = planner.plan(&survey.subjects);
            let unverifiable =
                plan.choices.iter().filter(|it| !planner.can_be_verified(it.subject));
            let unverifiable = unverifiable.filter(|it| it.examined.proof.is_none()).count();
            let mut seen = HashSet::new();
            plan.choices.retain(|choice| {
                choice.has_faults()
                    && choice.examined.proof.is_some()
                    && seen.insert(&choice.subject.path)
            });
            let planned = Planned::of(survey, planner, plan);
            let verdict = verdict_of(&status, self.targets, survey, unverifiable);
            let wording =
                Wording { status: &status, targets: self.targets, planned: &planned, verdict };
            finish(self.fill(&wording, may_go_on)?, &wording)
        })
    }

    /// The changed sources come first, so that they keep their places when the base's tests bring in others.
    fn places(&self) -> HashMap<&str, usize> {
        let mut targets = Vec::from_iter(&self.targets.list);
        targets.sort_by_key(|it| !it.has_changed);
        targets.into_iter().map(|it| it.source.path.as_str()).zip(0..).collect()
    }

    fn fill(&self, wording: &Wording, may_go_on: bool) -> Result<Answer> {
        let Wording { status, planned, verdict, .. } = *wording;
        let (choices, mut cursor) = (&planned.plan.choices, lock(self.cursor));
        let mut outputs = HashSet::new();
        if !status.blocked.is_empty() {
            outputs.extend(
                choices.iter().map(|choice| planned.planner.listed_item(choice).output_path),
            );
        }
        let mut answer = Answer {
            summary: wording.summary(),
            verdict,
            next_step: None,
            work_items: Vec::new(),
            blocked: status.blocked.iter().map(|blocked| Blocked::new(blocked, &outputs)).collect(),
            stopped: Stopped::first_of(&status.findings)?,
            left_out: self.call.left_out(left_out_of(self.targets, planned.survey)),
            patch: Patch::of(&planned.survey.code_files()),
            tests: status.findings.tally,
            test_files: TestFiles {
                run: status.run_tests,
                reused: status.reused_tests,
                waiting: status.waiting_tests,
                next: status.next_tests.clone(),
                seconds_left: status.time_left.map(|time| time.as_secs() + 1),
            },
            counts: Counts::of(&status.findings, self.targets),
            total: choices.len(),
            next_cursor: None,
        };
        let places = self.places();
        let (fewest, most) = FAULTS_OF_AN_ITEM;
        let most_faults = (FAULTS_OF_ALL_ITEMS / choices.len().max(1)).clamp(fewest, most);
        let mut used = fit::size(&answer)
            + fit::size(&self.call.warnings())
            + SLACK_CHARS
            + 2 * places.len() / BITS_IN_A_DIGIT;
        let mut has_more_items = false;
        for choice in choices {
            // An item comes once more if the base's tests add to it.
            let has_lost = choice
                .examined
                .proof
                .as_ref()
                .is_some_and(|it| it.left.iter().any(|left| left.is_lost));
            let place = 2 * places[choice.subject.path.as_str()] + usize::from(has_lost);
            if cursor.given.contains(&place) {
                continue;
            }
            let item = Item::new(planned, choice, most_faults)?;
            used += fit::size(&item) + 1;
            if used > self.call.settings.max_answer_chars && !answer.work_items.is_empty() {
                has_more_items = true;
                break;
            }
            cursor.given.insert(place);
            answer.work_items.push(item);
        }
        let has_more = has_more_items || status.waiting_tests > 0 && may_go_on;
        answer.next_cursor = (has_more && !status.is_outdated).then(|| cursor.write(self.subject));
        answer.next_step = wording.next_step(answer.next_cursor.is_some());
        Ok(answer)
    }
}

/// Code that cannot be read, or a branch whose only work needs a browser or a cluster, is no pass.
fn verdict_of(status: &Status, targets: &Targets, survey: &Survey, unverifiable: usize) -> Verdict {
    let is_pass = matches!(status.verdict, Verdict::Proven | Verdict::NoFaults);
    let mut examinations = survey.subjects.iter().map(|subject| &subject.examination);
    if is_pass && examinations.any(|examination| matches!(examination, Examination::Unreadable(_)))
    {
        Verdict::Incomplete
    } else if is_pass
        && unverifiable > 0
        && targets
            .list
            .iter()
            .all(|it| it.faults.len() == it.protectors.len() && it.lines.is_empty())
    {
        Verdict::SetupRequired
    } else {
        status.verdict
    }
}
