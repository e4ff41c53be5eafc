use acm_base::{Error, Result, Warning};
use acm_changes::Include;
use acm_gaps::Evidence;
use acm_plan::{Choice, ListedItem, WorkItem};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeMap;

use super::kept_plan::with_paged_plan;
use super::planning::{GapArguments, PlanPage, Planned};
use crate::call::Call;
use crate::operation::Operation;
use crate::paging::{Page, Paging};

pub(super) struct GenerateTestPlan;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Detail {
    Full,
    List,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Request {
    #[serde(flatten)]
    gaps: GapArguments,
    /// Default true.
    include_untracked: Option<bool>,
    /// list: short items, and skipped files as counts. Default full.
    detail: Option<Detail>,
    /// Only this item, with all its faults.
    work_item_id: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Item {
    Whole(Box<WorkItem>),
    Listed(ListedItem),
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Answer {
    summary: String,
    /// Absolute. Other paths count from it.
    repo_root: String,
    /// The most urgent first.
    work_items: Vec<Item>,
    /// With workItemId: what the brief has no room for, as Markdown for each function or route. It is paged.
    #[serde(skip_serializing_if = "Option::is_none")]
    rest: Option<Vec<String>>,
    /// In a list: how many files were skipped, by code.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<BTreeMap<String, usize>>")]
    skipped_counts: Option<BTreeMap<&'static str, usize>>,
    #[serde(flatten)]
    page: PlanPage,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Piece {
    Item(Box<WorkItem>),
    Section(String),
}

impl Answer {
    fn new(planned: &Planned, work_items: Vec<Item>, page: PlanPage) -> Self {
        Self {
            summary: planned.summary.clone(),
            repo_root: planned.survey.project.repo.root.display().to_string(),
            work_items,
            rest: None,
            skipped_counts: None,
            page,
        }
    }

    fn of_list(call: &Call, planned: &Planned, paging: &Paging) -> Result<Self> {
        let (choices, mut counts) = (&planned.plan.choices, BTreeMap::new());
        planned
            .plan
            .skipped
            .iter()
            .for_each(|skip| *counts.entry(skip.cause.skip_code()).or_default() += 1);
        let row = |index: usize| Ok(Item::Listed(planned.planner.listed_item(&choices[index])));
        paging.over(call, choices.len(), planned.fingerprint())?.fill(row, |items, page| Self {
            skipped_counts: Some(counts.clone()),
            ..Self::new(planned, items, planned.page_without_skipped(page))
        })
    }

    fn of_item(call: &Call, planned: &Planned, paging: &Paging, choice: &Choice) -> Result<Self> {
        let item = planned.planner.work_item(choice)?;
        let is_about_other_files = |warning: &Warning| match &warning.file {
            Some(file) => {
                *file != item.source_file
                    && planned.survey.subjects.iter().any(|it| it.path == *file)
            }
            None => warning.code.is_about_evidence() && item.evidence == Evidence::Measured,
        };
        call.retract(is_about_other_files);
        let sections = planned.planner.rest_of(choice, &item)?;
        let row = |index: usize| match index.checked_sub(1) {
            None => Ok(Piece::Item(Box::new(item.clone()))),
            Some(section) => Ok(Piece::Section(sections[section].clone())),
        };
        paging.over(call, 1 + sections.len(), planned.fingerprint())?.fill(row, |pieces, page| {
            let (mut items, mut rest) = (Vec::new(), Vec::new());
            for piece in pieces {
                match piece {
                    Piece::Item(item) => items.push(Item::Whole(item)),
                    Piece::Section(section) => rest.push(section),
                }
            }
            let page = planned.page_without_skipped(Page { total: 1, ..page });
            Self {
                summary: format!("1 of {}", planned.summary),
                rest: Some(rest),
                ..Self::new(planned, items, page)
            }
        })
    }
}

/// An item that has left the plan is not unknown, so its error says what has become of it.
fn choice_of<'p, 'a>(planned: &'p Planned<'a>, id: &str) -> Result<&'p Choice<'a>> {
    if let Some(choice) = planned.plan.choices.iter().find(|choice| choice.id() == id) {
        return Ok(choice);
    }
    let path = &planned.planner.find_choice(planned.survey, id)?.subject.path;
    let skip = planned.plan.skipped.iter().find(|skip| skip.file == *path);
    let reason = skip.map_or("it is planned at another layer", |skip| &skip.reason);
    Err(Error::invalid_input(
        format!("`workItemId` {id} is not in the plan: {reason}."),
        "Call check_changes to see what is left.",
    ))
}

impl Operation for GenerateTestPlan {
    const NAME: &'static str = "generate_test_plan";
    const TITLE: &'static str = "Plan the tests a branch needs";
    const DESCRIPTION: &'static str = "The tests that a branch needs, most urgent first: for each, the changed lines \
        that no test runs, the cheapest layer, where the test goes, a test to mirror, the faults to catch and a brief. \
        Runs no tests, so call check_changes or write a coverage report first. Paged. If it fails, call analyze_changes.";

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "cwd": "/repo/workspaces/shop" })
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        let include =
            Include { uncommitted: true, untracked: request.include_untracked.unwrap_or(true) };
        let paging = &request.gaps.paging;
        with_paged_plan(call, &request.gaps, include, |planned| {
            if let Some(id) = &request.work_item_id {
                Answer::of_item(call, planned, paging, choice_of(planned, id)?)
            } else if request.detail == Some(Detail::List) {
                Answer::of_list(call, planned, paging)
            } else {
                let whole = |item| Item::Whole(Box::new(item));
                planned.page(call, paging, whole, |items, page| Answer::new(planned, items, page))
            }
        })
    }
}
