//! One file for each tool, and one line for it in [`ALL`].

mod analyze_changes;
mod briefs;
mod coverage_gaps;
mod discover_packages;
mod generate_test_plan;
mod get_coverage;
mod help;
mod inventory;
mod inventory_tests;
mod list_layers;
mod planning;
mod recommend_automation;

use std::marker::PhantomData;

use acm_base::prose;
use serde_json::Value;

use crate::operation::{Declared, Tool};

pub(crate) static ALL: &[&dyn Tool] = &[
    &Declared::<generate_test_plan::GenerateTestPlan>(PhantomData),
    &Declared::<recommend_automation::RecommendAutomation>(PhantomData),
    &Declared::<briefs::GenerateLayerBrief>(PhantomData),
    &Declared::<briefs::GeneratePlaywrightBrief>(PhantomData),
    &Declared::<coverage_gaps::CoverageGaps>(PhantomData),
    &Declared::<get_coverage::GetCoverage>(PhantomData),
    &Declared::<analyze_changes::AnalyzeChanges>(PhantomData),
    &Declared::<inventory_tests::InventoryTests>(PhantomData),
    &Declared::<discover_packages::DiscoverPackages>(PhantomData),
    &Declared::<list_layers::ListLayers>(PhantomData),
    &Declared::<inventory::test_summary::TestSummary>(PhantomData),
    &Declared::<inventory::find_tests::FindTests>(PhantomData),
    &Declared::<inventory::get_tests::GetTests>(PhantomData),
    &Declared::<inventory::scan_diagnostics::ScanDiagnostics>(PhantomData),
    &Declared::<inventory::diff_inventories::DiffInventories>(PhantomData),
    &Declared::<help::Help>(PhantomData),
];

/// Their answers are too large for an agent, so only the command line has them.
pub(crate) static COMMANDS: &[&dyn Tool] =
    &[&Declared::<inventory::save_inventory::SaveInventory>(PhantomData)];

/// Puts an answer's summary, warnings and cursor around `body`, so that the text is complete alone.
fn framed(answer: &Value, body: &str) -> String {
    let text = |value: &Value| value.as_str().unwrap_or_default().replace(char::is_control, " ");
    let mut parts = vec![text(&answer["summary"])];
    parts.extend(answer["warnings"].as_array().into_iter().flatten().map(|warning| {
        let file = warning["file"]
            .as_str()
            .map_or_else(String::new, |file| format!(" {}", prose::code(file)));
        format!("Warning {}{file}: {}", text(&warning["code"]), text(&warning["message"]))
    }));
    parts.push(body.to_owned());
    parts.extend(
        answer["nextCursor"]
            .as_str()
            .map(|cursor| format!("There is more: call again with `cursor` set to `{cursor}`.")),
    );
    parts.join("\n\n")
}
