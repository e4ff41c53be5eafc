use acm_base::{Result, prose};
use acm_forest::{Cost, Ladder, LayerKind, PlaywrightMcp};
use acm_survey::{Inquiry, load_config};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::call::Call;
use crate::operation::Operation;
use crate::paging::{Page, Paging};

pub(super) struct ListLayers;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Request {
    /// Folder whose config applies.
    cwd: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Answer {
    summary: String,
    playwright_mcp: PlaywrightMcp,
    disabled_layers: Vec<String>,
    layers: Vec<Layer>,
    #[serde(flatten)]
    page: Page,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Layer {
    id: String,
    title: String,
    ladder: Ladder,
    kind: LayerKind,
    cost: Cost,
    cluster: bool,
    playwright_mcp: bool,
    description: String,
}

impl Operation for ListLayers {
    const NAME: &'static str = "list_layers";
    const TITLE: &'static str = "Test layers";
    const DESCRIPTION: &'static str = "The enabled test layers, built in and from .automation-coverage.yaml. Leaves \
        out their globs; layers://registry has them. If it fails, mend the config line that the error names.";

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "cwd": "/repo" })
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        let config = load_config(call, &call.cwd(request.cwd.as_deref())?)?;
        let ids: Vec<&str> = config.layers.iter().map(|layer| layer.id.as_str()).collect();
        let row = |index: usize| {
            let layer = &config.layers[index];
            Ok(Layer {
                id: layer.id.clone(),
                title: layer.title.clone(),
                ladder: layer.ladder,
                kind: layer.kind,
                cost: layer.cost,
                cluster: layer.cluster,
                playwright_mcp: config.uses_playwright_mcp(layer),
                description: layer.description.clone(),
            })
        };
        request.paging.over(call, ids.len(), &ids)?.fill(row, |layers, page| Answer {
            summary: format!(
                "{} enabled, {} disabled.",
                prose::count(ids.len(), "layer"),
                config.disabled_layers.len()
            ),
            playwright_mcp: config.playwright_mcp.clone(),
            disabled_layers: config.disabled_layers.clone(),
            layers,
            page,
        })
    }
}
