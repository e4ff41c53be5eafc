use acm_base::{Result, prose};
use acm_faults::Description;
use acm_forest::{Cost, Ladder};
use acm_gaps::Evidence;
use minijinja::context;
use schemars::JsonSchema;
use serde::Serialize;

use crate::faults::MOST_IN_A_BRIEF;
use crate::{Choice, Planner, settings, wording};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Create,
    Extend,
}

/// One test to write.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct WorkItem {
    /// `<layerId>:<sourceFile>`.
    pub id: String,
    pub layer_id: String,
    pub layer_title: String,
    pub ladder: Ladder,
    pub cost: Cost,
    /// Explore with Playwright MCP first, following `playwrightPrompt`.
    pub playwright_mcp: bool,
    pub package_id: String,
    pub package_name: String,
    /// Absolute.
    pub package_path: String,
    pub source_file: String,
    pub evidence: Evidence,
    pub uncovered_changed_lines: Vec<u32>,
    pub partial_changed_lines: Vec<u32>,
    pub file_pct: Option<f64>,
    pub symbols: Vec<String>,
    pub failure_to_catch: String,
    pub faults: Vec<Description>,
    pub action: Action,
    pub output_path: String,
    /// Why that file.
    pub output_reason: String,
    /// An existing test to mirror.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub template: Option<String>,
    /// The tests that load the source and are most about it.
    pub related_tests: Vec<String>,
    /// Absent where no runner was found.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub run_command: Option<String>,
    /// Where `runCommand` runs, relative to the repository's root.
    pub run_cwd: String,
    /// Why this layer, and then why this rank.
    pub reasons: Vec<String>,
    pub brief: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub playwright_prompt: Option<String>,
}

/// A work item in a list. `workItemId` gives all of it.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListedItem {
    pub id: String,
    pub layer_id: String,
    pub source_file: String,
    pub evidence: Evidence,
    pub action: Action,
    pub output_path: String,
    /// How many lines need a test.
    pub open_lines: usize,
}

impl Planner<'_> {
    pub fn listed_item(&self, choice: &Choice) -> ListedItem {
        let output_path = self.site(choice).output;
        ListedItem {
            id: choice.id(),
            layer_id: choice.layer.id.clone(),
            source_file: choice.subject.path.clone(),
            evidence: choice.examined.gap.evidence,
            action: self.action_for(&output_path),
            output_path,
            open_lines: choice.examined.work_lines().len(),
        }
    }

    pub fn work_item(&self, choice: &Choice) -> Result<WorkItem> {
        let (layer, subject, gap) = (choice.layer, choice.subject, &choice.examined.gap);
        let placement = self.place(choice);
        let open_lines = choice.examined.work_lines();
        let source = &choice.examined.source;
        let symbols = if source.facts().is_parsed() {
            source.facts().symbols_on(&open_lines)
        } else {
            settings::names_on(source, &open_lines)
        };
        let browser = layer
            .needs_browser()
            .then(|| self.browser(choice, &placement.output, placement.template.as_deref()));
        let mut chosen = self.tasks_of(choice);
        chosen.truncate(MOST_IN_A_BRIEF);
        let faults = chosen.iter().map(|task| task.fault.describe()).collect::<Result<Vec<_>>>()?;
        let failure_to_catch = match faults.first() {
            Some(best) => best.description.clone(),
            None => wording::render(
                "failure.txt",
                context! {
                    file => acm_base::paths::file_name(&subject.path),
                    symbols,
                    kind => subject.kind,
                    plugin => settings::value_of(source, "packageName"),
                    route => browser.as_ref().and_then(|browser| Some(&browser.routes.first()?.path)),
                    lines => prose::line_ranges(&open_lines, 12),
                    needs_browser => layer.needs_browser(),
                    is_script => acm_source::is_script_or_component(&subject.path),
                    is_parsed => source.facts().is_parsed(),
                },
            )?,
        };
        let mut item = WorkItem {
            id: choice.id(),
            layer_id: layer.id.clone(),
            layer_title: layer.title.clone(),
            ladder: layer.ladder,
            cost: layer.cost,
            playwright_mcp: self.config.uses_playwright_mcp(layer),
            package_id: subject.package.id.clone(),
            package_name: subject.package.name.clone(),
            package_path: self.repo.absolute(&subject.package.dir).display().to_string(),
            source_file: subject.path.clone(),
            evidence: gap.evidence,
            uncovered_changed_lines: gap.uncovered.clone(),
            partial_changed_lines: gap.partial.clone(),
            file_pct: gap.file_pct,
            symbols,
            failure_to_catch,
            faults,
            action: placement.action,
            output_path: placement.output,
            output_reason: placement.reason,
            template: placement.template,
            related_tests: self.related_tests(choice),
            run_cwd: acm_base::paths::display(
                placement.command.as_ref().map_or(&subject.package.dir, |command| &command.dir),
            )
            .to_owned(),
            run_command: placement.command.map(|command| command.text),
            reasons: choice.reasons(),
            brief: String::new(),
            playwright_prompt: None,
        };
        (item.brief, item.playwright_prompt) = self.briefs(choice, &item, &chosen, browser)?;
        Ok(item)
    }
}
