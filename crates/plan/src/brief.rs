use acm_base::prose::{fence_for, line_ranges};
use acm_base::{Result, paths};
use acm_faults::Fault;
use acm_source::{LineKind, Source, is_code, is_script};
use minijinja::context;

use crate::access::Access;
use crate::browser::Browser;
use crate::settings::value_of;
use crate::window::source_window;
use crate::{Choice, Planner, WorkItem, wording};

/// The source lines get what the facts leave of this, within their own bounds.
const BRIEF_CHARS: usize = 3_000;
const SOURCE_CHARS: std::ops::RangeInclusive<usize> = 700..=1_900;
const MOST_RANGES: usize = 12;

impl Planner<'_> {
    /// The brief, and for a Playwright MCP item its explore-then-write prompt.
    pub(crate) fn briefs(
        &self,
        choice: &Choice,
        item: &WorkItem,
        faults: &[Fault],
        browser: Option<Browser>,
    ) -> Result<(String, Option<String>)> {
        let (layer, gap, source) = (choice.layer, &choice.examined.gap, &choice.examined.source);
        let is_sure = |line: &u32| gap.unsure.binary_search(line).is_err();
        let half_run: Vec<u32> = gap.partial.iter().copied().filter(is_sure).collect();
        let is_named =
            |test: &&String| **test == item.output_path || Some(*test) == item.template.as_ref();
        let facts = context! {
            item,
            browser,
            access => Access::of(choice, faults, &item.symbols, &item.output_path),
            related => item.related_tests.iter().filter(|test| !is_named(test)).take(2).map(|test| choice.subject.package.inner_path(test)).collect::<Vec<_>>(),
            artifact => value_of(source, "dynamicArtifact"),
            generator => layer.generator,
            needs_cluster => layer.cluster,
            beside => choice.beside.map(|cheaper| &cheaper.title),
            can_verify => !layer.needs_browser() && is_script(&item.source_file),
            is_code => is_code(&item.source_file),
            patch_target => self.config.patch_target.to_string(),
            pct => item.file_pct.map(|pct| pct.to_string()),
            uncovered => line_ranges(&bridged(source, &gap.uncovered), MOST_RANGES),
            partial => line_ranges(&half_run, MOST_RANGES),
            unsure => line_ranges(&gap.unsure, MOST_RANGES),
            mcp => self.config.playwright_mcp,
            language => paths::extension(&item.source_file).replace(|c: char| !c.is_alphanumeric(), ""),
        };
        let render = |template: &str| {
            let room = BRIEF_CHARS.saturating_sub(wording::render(template, &facts)?.len());
            let room = room.clamp(*SOURCE_CHARS.start(), *SOURCE_CHARS.end());
            let (window, omitted) = source_window(source, &gap.open_lines(), faults, room);
            wording::render(
                template,
                context! { fence => fence_for(&window, 3), window, omitted, ..facts.clone() },
            )
        };
        Ok((render("brief.md")?, item.playwright_mcp.then(|| render("playwright.md")).transpose()?))
    }
}

/// With the lines between them that hold no code, so that they read as few ranges.
fn bridged(source: &Source, lines: &[u32]) -> Vec<u32> {
    let is_code = |line| source.facts().line_kind(line) == LineKind::Code;
    let runs = lines.chunk_by(|&one, &next| !(one + 1..next).any(is_code));
    runs.flat_map(|run| run[0]..=run[run.len() - 1]).collect()
}
