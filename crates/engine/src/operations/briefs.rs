//! The two tools whose text is Markdown. They differ only in which work items they take.

use acm_base::{Result, prose};
use acm_changes::Include;
use acm_forest::Layer;
use acm_plan::WorkItem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::kept_plan::with_paged_plan;
use super::planning::{GapArguments, Planned};
use crate::call::Call;
use crate::operation::Operation;
use crate::paging::{Page, Paging};

pub(super) struct GenerateLayerBrief;
pub(super) struct GeneratePlaywrightBrief;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct LayerRequest {
    /// A layer from list_layers, such as unit.
    layer_id: String,
    #[serde(flatten)]
    gaps: GapArguments,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Answer {
    summary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    layer_id: Option<String>,
    items: Vec<Item>,
    /// Why there is no item.
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    #[serde(flatten)]
    page: Page,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Item {
    id: String,
    source_file: String,
    output_path: String,
    /// Markdown.
    brief: String,
}

struct Selection<'a> {
    layer_id: Option<&'a str>,
    noun: String,
    takes: &'a dyn Fn(&Layer) -> bool,
    /// The answer says this when no item is taken.
    reason: &'a str,
}

fn answer(
    call: &Call,
    planned: &Planned,
    paging: &Paging,
    selection: &Selection,
) -> Result<Answer> {
    let choices: Vec<_> =
        planned.plan.choices.iter().filter(|choice| (selection.takes)(choice.layer)).collect();
    let summary = format!(
        "{} for {}.",
        prose::count(choices.len(), &selection.noun),
        planned.survey.description
    );
    let note = choices
        .is_empty()
        .then(|| format!("{} The whole plan has {}", selection.reason, planned.summary));
    let row = |index: usize| {
        let WorkItem { id, source_file, output_path, brief, playwright_prompt, .. } =
            planned.planner.work_item(choices[index])?;
        Ok(Item { id, source_file, output_path, brief: playwright_prompt.unwrap_or(brief) })
    };
    paging.over(call, choices.len(), planned.fingerprint())?.fill(row, |items, page| Answer {
        summary: summary.clone(),
        layer_id: selection.layer_id.map(str::to_owned),
        items,
        note: note.clone(),
        page,
    })
}

/// Without items the text stays JSON, which carries the note.
fn markdown(answer: &Value, separator: &str) -> Option<String> {
    let briefs: Vec<&str> =
        answer["items"].as_array()?.iter().filter_map(|item| item["brief"].as_str()).collect();
    (!briefs.is_empty())
        .then(|| super::framed(answer, &briefs.join(&format!("\n\n{separator}\n\n"))))
}

impl Operation for GenerateLayerBrief {
    const NAME: &'static str = "generate_layer_brief";
    const TITLE: &'static str = "Briefs for one layer";
    const DESCRIPTION: &'static str = "The Markdown briefs of the test plan for one layer. Leaves out other layers \
        and skipped files. Paged. If it fails, call list_layers.";

    type Request = LayerRequest;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "layerId": "unit" })
    }

    fn run(call: &Call, request: LayerRequest) -> Result<Answer> {
        with_paged_plan(call, &request.gaps, Include::EVERYTHING, |planned| {
            let wanted = planned.survey.project.config.layer(&request.layer_id)?;
            let selection = Selection {
                layer_id: Some(&wanted.id),
                noun: format!("{} brief", wanted.id),
                takes: &|layer| layer.id == wanted.id,
                reason: "No gap is planned at this layer.",
            };
            answer(call, planned, &request.gaps.paging, &selection)
        })
    }

    fn text(answer: &Value) -> Option<String> {
        markdown(answer, "---")
    }
}

impl Operation for GeneratePlaywrightBrief {
    const NAME: &'static str = "generate_playwright_brief";
    const TITLE: &'static str = "Playwright briefs";
    const DESCRIPTION: &'static str = "Explore-then-write prompts for the UI gaps in the test plan, to follow with \
        Playwright MCP (--caps=testing). Drives no browser itself. Paged. If it has none, call generate_test_plan.";

    type Request = GapArguments;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "workspace": "shop" })
    }

    fn run(call: &Call, request: GapArguments) -> Result<Answer> {
        with_paged_plan(call, &request, Include::EVERYTHING, |planned| {
            let survey = planned.survey;
            let config = &survey.project.config;
            let reason = if !config.playwright_mcp.enabled {
                "Playwright MCP is turned off by `playwrightMcp.enabled` in the config."
            } else if survey
                .subjects
                .iter()
                .all(|subject| subject.package.playwright_config.is_none())
            {
                "Browser specs are planned only where there is a Playwright config, and these files have none."
            } else {
                "No gap needs a browser."
            };
            let selection = Selection {
                layer_id: None,
                noun: "Playwright brief".to_owned(),
                takes: &|layer| config.uses_playwright_mcp(layer),
                reason,
            };
            answer(call, planned, &request.paging, &selection)
        })
    }

    fn text(answer: &Value) -> Option<String> {
        markdown(answer, "========== NEXT SCENARIO ==========")
    }
}
