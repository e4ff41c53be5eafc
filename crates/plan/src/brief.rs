use std::collections::BTreeSet;

use acm_base::prose::{fence_for, line_ranges, shorten};
use acm_base::{Result, paths};
use acm_source::{LineKind, is_code};
use minijinja::context;

use crate::{Choice, Examined, Planner, WorkItem, wording};

const MOST_SOURCE_CHARS: usize = 1_800;
const MOST_LINE_CHARS: usize = 140;
const MOST_RANGES: usize = 25;

impl Planner<'_> {
    /// The brief, and for a Playwright MCP item its explore-then-write prompt.
    pub(crate) fn briefs(
        &self,
        choice: &Choice,
        item: &WorkItem,
    ) -> Result<(String, Option<String>)> {
        let (layer, gap) = (choice.layer, &choice.examined.gap);
        let half_run: Vec<u32> = gap
            .partial
            .iter()
            .copied()
            .filter(|line| gap.unsure.binary_search(line).is_err())
            .collect();
        let (window, omitted) = source_window(choice.examined, item);
        let language =
            paths::extension(&item.source_file).replace(|c: char| !c.is_alphanumeric(), "");
        let values = context! {
            item,
            generator => layer.generator,
            needs_browser => layer.needs_browser(),
            needs_cluster => layer.cluster,
            beside => choice.beside.map(|cheaper| &cheaper.title),
            is_code => is_code(&item.source_file),
            patch_target => self.config.patch_target.to_string(),
            pct => item.file_pct.map(|pct| pct.to_string()),
            uncovered => line_ranges(&gap.uncovered, MOST_RANGES),
            partial => line_ranges(&half_run, MOST_RANGES),
            unsure => line_ranges(&gap.unsure, MOST_RANGES),
            playwright_config => choice.subject.package.playwright_config,
            mcp => self.config.playwright_mcp,
            language,
            fence => fence_for(&window, 3),
            window,
            omitted,
        };
        let prompt =
            item.playwright_mcp.then(|| wording::render("playwright.md", &values)).transpose()?;
        Ok((wording::render("brief.md", &values)?, prompt))
    }
}

/// The open lines with a line of context, those around the faults first, and how many did not fit.
fn source_window(examined: &Examined, item: &WorkItem) -> (String, usize) {
    let (facts, open) = (examined.source.facts(), examined.gap.open_lines());
    let lines: Vec<&str> = examined.source.text.lines().collect();
    let text_of = |line: u32| shorten(lines[line as usize - 1].trim_end(), MOST_LINE_CHARS);
    let mut shown = BTreeSet::new();
    let mut room = MOST_SOURCE_CHARS;
    let around_faults = item.faults.iter().map(|fault| (fault.line, 2));
    for (center, reach) in around_faults.chain(open.iter().map(|&line| (line, 1))) {
        let is_useful =
            |&line: &u32| line == center || !matches!(facts.line_kind(line), LineKind::Blank);
        let added: Vec<u32> = (center.saturating_sub(reach)..=center + reach)
            .filter(is_useful)
            .filter(|line| !shown.contains(line))
            .collect();
        let Some(left) = room.checked_sub(added.iter().map(|&line| text_of(line).len() + 8).sum())
        else {
            break;
        };
        room = left;
        shown.extend(added);
    }

    let width = shown.last().map_or(1, |last| last.to_string().len());
    let mut window = Vec::new();
    let mut previous = None;
    for &line in &shown {
        if previous.is_some_and(|previous: u32| {
            (previous + 1..line).any(|between| facts.line_kind(between) != LineKind::Blank)
        }) {
            window.push(format!("  {:>width$}", "…"));
        }
        let mark = if open.binary_search(&line).is_ok() { '>' } else { ' ' };
        window.push(format!("{mark} {line:>width$} | {}", text_of(line)));
        previous = Some(line);
    }
    (window.join("\n"), open.iter().filter(|line| !shown.contains(line)).count())
}
