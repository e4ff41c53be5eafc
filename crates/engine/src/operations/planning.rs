//! What the tools that answer from a plan have in common.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::OnceLock;

use acm_base::{Cancel, Result, digest, prose};
use acm_changes::Include;
use acm_gaps::Evidence;
use acm_plan::{Plan, Planner, WorkItem};
use acm_survey::{Inquiry, Mode, ScopeArguments, Skip, Survey, Workspace};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::evidence::survey_with_evidence;
use crate::call::Call;
use crate::paging::{Page, Paging};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct GapArguments {
    #[serde(flatten)]
    pub scope: ScopeArguments,
    /// Report file, folder or glob, relative to cwd. Default: search.
    pub report_path: Option<String>,
    #[serde(flatten)]
    pub paging: Paging,
}

impl GapArguments {
    pub fn survey(&self, call: &Call, include: Include) -> Result<Survey> {
        survey_with_evidence(call, &self.scope, self.report_path.as_deref(), include)
    }
}

pub(super) struct Planned<'a> {
    pub survey: &'a Survey,
    pub planner: Planner<'a>,
    pub plan: Plan<'a>,
    /// The summary names what was skipped and why, so that an empty plan cannot be taken for "all is tested".
    pub summary: String,
    unproven_lines: usize,
    fingerprint: OnceLock<String>,
}

pub(super) fn planner_of<'a>(
    survey: &'a Survey,
    cancel: &'a Cancel,
    may_read: &'a (dyn Fn(&Path) -> bool + Sync),
) -> Planner<'a> {
    Planner::new(Workspace::of(survey, cancel, may_read))
}

pub(super) fn with_planner<T>(
    call: &Call,
    survey: &Survey,
    work: impl for<'a> FnOnce(&'a Survey, Planner<'a>) -> Result<T>,
) -> Result<T> {
    let may_read = |folder: &Path| call.confine("cwd", folder).is_ok();
    work(survey, planner_of(survey, call.cancel, &may_read))
}

pub(super) fn with_plan<T>(
    call: &Call,
    survey: &Survey,
    answer: impl FnOnce(&Planned) -> Result<T>,
) -> Result<T> {
    with_planner(call, survey, |survey, planner| answer(&Planned::new(call, survey, planner)?))
}

/// The keys that a plan's answer has beside its items.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PlanPage {
    /// The files without a work item. They follow the last work item, under the same cursor.
    skipped: Vec<Skip>,
    /// Over all pages.
    skipped_total: usize,
    /// Changed lines that a test runs. No stored result says whether one would notice them wrong.
    unproven_lines: usize,
    #[serde(flatten)]
    page: Page,
    mode: Mode,
    #[serde(skip_serializing_if = "Option::is_none")]
    coverage_source: Option<String>,
    principles: Vec<&'static str>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Row<T> {
    Item(T),
    Skipped(Skip),
}

impl<'a> Planned<'a> {
    pub fn new(call: &Call, survey: &'a Survey, planner: Planner<'a>) -> Result<Self> {
        let plan = planner.plan(&survey.subjects);
        call.warn(planner.removal_warnings(&plan.skipped)?);
        Ok(Self::of(survey, planner, plan))
    }

    pub fn of(survey: &'a Survey, planner: Planner<'a>, plan: Plan<'a>) -> Self {
        let unproven_lines = unproven_lines(survey);
        let summary = summary(survey, &plan, unproven_lines);
        Self { survey, planner, plan, summary, unproven_lines, fingerprint: OnceLock::new() }
    }

    pub fn fingerprint(&self) -> String {
        // The work is done outside `get_or_init`, because it runs on rayon, which may come back here.
        self.fingerprint.get().cloned().unwrap_or_else(|| {
            let ids: Vec<String> = self.plan.choices.iter().map(|choice| choice.id()).collect();
            let made = digest((self.survey.fingerprint(), ids));
            self.fingerprint.get_or_init(|| made).clone()
        })
    }

    pub fn page_without_skipped(&self, page: Page) -> PlanPage {
        PlanPage {
            skipped: Vec::new(),
            skipped_total: self.plan.skipped.len(),
            unproven_lines: self.unproven_lines,
            page,
            mode: self.survey.mode,
            coverage_source: self.survey.coverage_source.clone(),
            principles: acm_plan::principles(),
        }
    }

    /// One page of the work items, each as `shape` makes it, and then of the skipped files.
    pub fn page<T: Serialize, A: Serialize>(
        &self,
        call: &Call,
        paging: &Paging,
        shape: impl Fn(WorkItem) -> T,
        assemble: impl Fn(Vec<T>, PlanPage) -> A,
    ) -> Result<A> {
        let Plan { choices, skipped, .. } = &self.plan;
        let row = |index: usize| match choices.get(index) {
            Some(choice) => Ok(Row::Item(shape(self.planner.work_item(choice)?))),
            None => Ok(Row::Skipped(skipped[index - choices.len()].clone())),
        };
        paging
            .over(call, choices.len() + skipped.len(), self.fingerprint())?
            .with_costly(choices.len())
            .fill(row, |rows, page| {
                let mut rest = self.page_without_skipped(Page { total: choices.len(), ..page });
                let mut items = Vec::new();
                for row in rows {
                    match row {
                        Row::Item(item) => items.push(item),
                        Row::Skipped(skip) => rest.skipped.push(skip),
                    }
                }
                assemble(items, rest)
            })
    }
}

fn unproven_lines(survey: &Survey) -> usize {
    let scripts =
        survey.examined().filter(|(subject, _)| acm_source::is_script_or_component(&subject.path));
    let untried = scripts.filter(|(_, it)| it.proof.as_ref().is_none_or(|proof| !proof.is_whole));
    let covered = untried.map(|(_, examined)| examined.gap.covered.len());
    if survey.mode == Mode::Diff { covered.sum() } else { 0 }
}

fn summary(survey: &Survey, Plan { choices, skipped }: &Plan, unproven: usize) -> String {
    let mut summary =
        format!("{} for {}", prose::count(choices.len(), "work item"), survey.description);
    if !choices.is_empty() {
        summary += &format!(
            ": {}",
            tally(
                choices
                    .iter()
                    .map(|choice| ((choice.layer.cost, &choice.layer.id), &choice.layer.id))
            )
        );
    }
    let explored = choices
        .iter()
        .filter(|choice| survey.project.config.uses_playwright_mcp(choice.layer))
        .count();
    let assumed =
        choices.iter().filter(|choice| choice.examined.gap.evidence != Evidence::Measured).count();
    let clauses = [
        (explored, format!("{explored} with Playwright MCP")),
        (assumed, format!("{assumed} without measured coverage")),
        (
            skipped.len(),
            format!(
                "{} skipped ({})",
                skipped.len(),
                tally(skipped.iter().map(|skip| (skip.rank(), skip.cause.skip_code())))
            ),
        ),
    ];
    for (_, clause) in clauses.iter().filter(|(count, _)| *count > 0) {
        summary += &format!("; {clause}");
    }
    summary += ".";
    if unproven > 0 {
        summary += &format!(
            " Covered but unproven: {}. To find out, call check_changes or run `check`.",
            prose::count(unproven, "changed line")
        );
    }
    summary
}

/// Counts names in the order of their keys, as in "2 unit, 1 component".
fn tally<K: Ord, N: std::fmt::Display>(named: impl Iterator<Item = (K, N)>) -> String {
    let mut counts: BTreeMap<K, (usize, N)> = BTreeMap::new();
    named.for_each(|(key, name)| counts.entry(key).or_insert((0, name)).0 += 1);
    counts.values().map(|(count, name)| format!("{count} {name}")).collect::<Vec<_>>().join(", ")
}
