use acm_base::Result;
use acm_changes::Include;
use acm_plan::WorkItem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::planning::{GapArguments, PlanPage, with_plan};
use crate::call::Call;
use crate::operation::Operation;

pub(super) struct GenerateTestPlan;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Request {
    #[serde(flatten)]
    gaps: GapArguments,
    /// Default true.
    include_untracked: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Answer {
    summary: String,
    /// Absolute. Other paths count from it.
    repo_root: String,
    /// The most urgent first.
    work_items: Vec<WorkItem>,
    #[serde(flatten)]
    rest: PlanPage,
}

impl Operation for GenerateTestPlan {
    const NAME: &'static str = "generate_test_plan";
    const TITLE: &'static str = "Plan the tests a branch needs";
    const DESCRIPTION: &'static str = "Start here. Lists the tests that a branch needs, most urgent first: for each, \
        the changed lines that no test runs, the cheapest layer, where the test goes, a test to mirror, the faults \
        to catch and a brief. Runs no tests, so write a coverage report first. Paged. If it fails, call analyze_changes.";

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "cwd": "/repo/workspaces/shop" })
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        let include =
            Include { uncommitted: true, untracked: request.include_untracked.unwrap_or(true) };
        let survey = request.gaps.survey(call, include)?;
        let repo_root = survey.project.repo.root.display().to_string();
        with_plan(call, &survey, |planned| {
            let summary = planned.summary();
            let assemble = |work_items, rest| Answer {
                summary: summary.clone(),
                repo_root: repo_root.clone(),
                work_items,
                rest,
            };
            planned.page(call, &request.gaps.paging, |item| item, assemble)
        })
    }
}
