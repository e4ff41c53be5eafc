use acm_base::Result;
use acm_changes::Include;
use acm_forest::{Cost, Ladder};
use acm_gaps::Evidence;
use acm_plan::{Action, WorkItem};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::kept_plan::with_paged_plan;
use super::planning::{GapArguments, PlanPage};
use crate::call::Call;
use crate::operation::Operation;

pub(super) struct RecommendAutomation;

#[derive(Serialize, JsonSchema)]
pub(super) struct Answer {
    summary: String,
    items: Vec<Item>,
    #[serde(flatten)]
    rest: PlanPage,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Item {
    id: String,
    layer_id: String,
    ladder: Ladder,
    cost: Cost,
    playwright_mcp: bool,
    package_name: String,
    source_file: String,
    evidence: Evidence,
    file_pct: Option<f64>,
    uncovered_changed_lines: Vec<u32>,
    partial_changed_lines: Vec<u32>,
    action: Action,
    output_path: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    template: Option<String>,
    failure_to_catch: String,
}

impl From<WorkItem> for Item {
    fn from(item: WorkItem) -> Self {
        Self {
            id: item.id,
            layer_id: item.layer_id,
            ladder: item.ladder,
            cost: item.cost,
            playwright_mcp: item.playwright_mcp,
            package_name: item.package_name,
            source_file: item.source_file,
            evidence: item.evidence,
            file_pct: item.file_pct,
            uncovered_changed_lines: item.uncovered_changed_lines,
            partial_changed_lines: item.partial_changed_lines,
            action: item.action,
            output_path: item.output_path,
            template: item.template,
            failure_to_catch: item.failure_to_catch,
        }
    }
}

impl Operation for RecommendAutomation {
    const NAME: &'static str = "recommend_automation";
    const TITLE: &'static str = "Recommend test layers";
    const DESCRIPTION: &'static str = "The test plan in short: the cheapest layer for each untested change, and \
        whether it needs Playwright MCP. Has no briefs or commands; generate_test_plan does. Paged. If it fails, \
        call analyze_changes.";

    type Request = GapArguments;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "workspace": "shop" })
    }

    fn run(call: &Call, request: GapArguments) -> Result<Answer> {
        with_paged_plan(call, &request, Include::EVERYTHING, |planned| {
            planned.page(call, &request.paging, Item::from, |items, rest| Answer {
                summary: planned.summary.clone(),
                items,
                rest,
            })
        })
    }
}
