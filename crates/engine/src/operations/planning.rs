//! What the tools that answer from a plan have in common.

use std::collections::BTreeMap;

use acm_base::{Result, prose};
use acm_changes::Include;
use acm_gaps::Evidence;
use acm_inventory::Inventory;
use acm_plan::{Plan, Planner, Sources, WorkItem};
use acm_survey::{Inquiry, Mode, ScopeArguments, Skip, Survey, Using};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
        Survey::run(call, &self.scope, Using::of(self.report_path.as_deref()), include)
    }
}

pub(super) struct Planned<'a> {
    pub survey: &'a Survey,
    pub planner: Planner<'a>,
    pub plan: Plan<'a>,
}

pub(super) fn with_plan<T>(
    call: &Call,
    survey: &Survey,
    answer: impl FnOnce(Planned) -> Result<T>,
) -> Result<T> {
    with_planner(call, survey, |survey, planner| {
        let plan = planner.plan(&survey.subjects);
        call.warn(planner.removal_warnings(&plan.skipped)?);
        answer(Planned { survey, planner, plan })
    })
}

pub(super) fn with_planner<T>(
    call: &Call,
    survey: &Survey,
    work: impl for<'a> FnOnce(&'a Survey, Planner<'a>) -> Result<T>,
) -> Result<T> {
    let project = &survey.project;
    let inventory = Inventory::new(&project.repo, &project.config, &project.store, call.cancel);
    let siblings = || project.siblings(call);
    work(
        survey,
        Planner::new(Sources {
            repo: &project.repo,
            config: &project.config,
            store: &project.store,
            inventory: &inventory,
            cancel: call.cancel,
            siblings: &siblings,
            is_scan: survey.mode == Mode::Workspace,
        }),
    )
}

/// The keys that a plan's answer has beside its items.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct PlanPage {
    /// The files without a work item. They follow the last work item, under the same cursor.
    skipped: Vec<Skip>,
    /// Over all pages.
    skipped_total: usize,
    /// Changed lines that a test runs. Only verify_tests can tell whether one would notice them wrong.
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

impl Planned<'_> {
    pub fn fingerprint(&self) -> (String, Vec<String>) {
        (self.survey.fingerprint(), self.plan.choices.iter().map(|choice| choice.id()).collect())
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
        paging.over(call, choices.len() + skipped.len(), self.fingerprint())?.fill(
            row,
            |rows, page| {
                let mut rest = PlanPage {
                    skipped: Vec::new(),
                    skipped_total: skipped.len(),
                    unproven_lines: self.unproven_lines(),
                    page: Page { total: choices.len(), ..page },
                    mode: self.survey.mode,
                    coverage_source: self.survey.coverage_source.clone(),
                    principles: acm_plan::principles(),
                };
                let mut items = Vec::new();
                for row in rows {
                    match row {
                        Row::Item(item) => items.push(item),
                        Row::Skipped(skip) => rest.skipped.push(skip),
                    }
                }
                assemble(items, rest)
            },
        )
    }

    fn unproven_lines(&self) -> usize {
        let scripts =
            self.survey.examined().filter(|(subject, _)| acm_source::is_script(&subject.path));
        let covered = scripts.map(|(_, examined)| examined.gap.covered.len());
        if self.survey.mode == Mode::Diff { covered.sum() } else { 0 }
    }

    /// An empty plan names what was skipped and why, so that it cannot be taken for "all is tested".
    pub fn summary(&self) -> String {
        let Plan { choices, skipped, .. } = &self.plan;
        let mut summary =
            format!("{} for {}", prose::count(choices.len(), "work item"), self.survey.description);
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
            .filter(|choice| self.survey.project.config.uses_playwright_mcp(choice.layer))
            .count();
        let assumed = choices
            .iter()
            .filter(|choice| choice.examined.gap.evidence != Evidence::Measured)
            .count();
        let clauses = [
            (explored, format!("{explored} with Playwright MCP")),
            (assumed, format!("{assumed} without measured coverage")),
            (
                skipped.len(),
                format!(
                    "{} skipped ({})",
                    skipped.len(),
                    tally(skipped.iter().map(|skip| (skip.code, skip.code)))
                ),
            ),
        ];
        for (_, clause) in clauses.iter().filter(|(count, _)| *count > 0) {
            summary += &format!("; {clause}");
        }
        summary += ".";
        let unproven = self.unproven_lines();
        if unproven > 0 {
            summary += &format!(
                " Covered but unproven: {}. To find out, call verify_tests or run `verify`.",
                prose::count(unproven, "changed line")
            );
        }
        summary
    }
}

/// "2 unit, 1 component", in the order of the keys.
fn tally<K: Ord, N: std::fmt::Display>(named: impl Iterator<Item = (K, N)>) -> String {
    let mut counts: BTreeMap<K, (usize, N)> = BTreeMap::new();
    named.for_each(|(key, name)| counts.entry(key).or_insert((0, name)).0 += 1);
    counts.values().map(|(count, name)| format!("{count} {name}")).collect::<Vec<_>>().join(", ")
}
