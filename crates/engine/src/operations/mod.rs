//! One file for each tool, and one line for it in [`TOOLSETS`].

mod analyze_changes;
mod briefs;
mod check_changes;
mod checking;
mod commands;
mod coverage_gaps;
mod cursor;
mod discover_packages;
mod dismiss_faults;
mod evidence;
mod generate_test_plan;
mod get_coverage;
mod help;
mod inventory;
mod inventory_tests;
mod kept_plan;
mod list_layers;
mod planning;
mod playwright;
mod recommend_automation;
mod verify_tests;

use std::marker::PhantomData;

use acm_base::prose;
use serde_json::Value;

use crate::Settings;
use crate::operation::{Declared, Operation, Tool};

const fn tool<O: Operation + 'static>() -> &'static dyn Tool {
    &Declared::<O>(PhantomData)
}

pub(crate) static TOOLSETS: &[(&str, &[&dyn Tool])] = &[
    (
        "verify",
        &[
            tool::<check_changes::CheckChanges>(),
            tool::<verify_tests::VerifyTests>(),
            tool::<dismiss_faults::DismissFaults>(),
        ],
    ),
    (
        "plan",
        &[
            tool::<generate_test_plan::GenerateTestPlan>(),
            tool::<recommend_automation::RecommendAutomation>(),
            tool::<briefs::GenerateLayerBrief>(),
            tool::<briefs::GeneratePlaywrightBrief>(),
            tool::<coverage_gaps::CoverageGaps>(),
            tool::<get_coverage::GetCoverage>(),
            tool::<analyze_changes::AnalyzeChanges>(),
            tool::<inventory_tests::InventoryTests>(),
            tool::<discover_packages::DiscoverPackages>(),
            tool::<list_layers::ListLayers>(),
            tool::<help::Help>(),
        ],
    ),
    (
        "inventory",
        &[
            tool::<inventory::test_summary::TestSummary>(),
            tool::<inventory::find_tests::FindTests>(),
            tool::<inventory::get_tests::GetTests>(),
            tool::<inventory::scan_diagnostics::ScanDiagnostics>(),
            tool::<inventory::diff_inventories::DiffInventories>(),
        ],
    ),
    (
        "playwright",
        &[
            tool::<playwright::scaffold::ScaffoldTestDomain>(),
            tool::<playwright::run_test::RunPlaywrightTest>(),
            tool::<playwright::score_quality::ScoreTestQuality>(),
            tool::<playwright::failure_details::GetFailureDetails>(),
            tool::<playwright::generate_report::GenerateTestReport>(),
            tool::<playwright::check_config::CheckPlaywrightConfig>(),
            tool::<playwright::check_prerequisites::CheckTestPrerequisites>(),
            tool::<playwright::set_project_root::SetProjectRoot>(),
        ],
    ),
];

/// The tools that `settings` leave on.
pub(crate) fn enabled(settings: &Settings) -> impl Iterator<Item = &'static dyn Tool> {
    let sets = TOOLSETS.iter().filter(|(name, _)| settings.has_toolset(name));
    sets.flat_map(|(_, tools)| *tools)
        .copied()
        .filter(|tool| tool.is_read_only() || !settings.read_only)
}

/// Only the command line has these: they are for a person, or too large for an agent.
pub(crate) static COMMANDS: &[&dyn Tool] = &[
    tool::<inventory::save_inventory::SaveInventory>(),
    tool::<commands::report::RenderReport>(),
    tool::<commands::report::RenderCheck>(),
    tool::<commands::output_file::OutputFile>(),
    tool::<commands::doctor::Doctor>(),
    tool::<commands::init::Init>(),
    tool::<commands::stop_hook::StopHook>(),
];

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
