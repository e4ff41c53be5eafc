//! What the templates of a report are given.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use acm_base::prose::{line_ranges, shorten};
use acm_base::{Result, Warning};
use acm_faults::Description;
use acm_forest::Layer;
use acm_gaps::Evidence;
use acm_plan::WorkItem;
use acm_source::LineKind;
use acm_survey::{Examined, Patch, Skip, Subject, Survey};
use rayon::prelude::*;
use serde::Serialize;

use crate::call::Call;
use crate::operations::planning::Planned;

/// A browser still handles a page of this size.
const MOST_ITEMS: usize = 500;
const MOST_ROWS: usize = 30_000;
const CONTEXT_LINES: u32 = 3;

#[derive(Serialize)]
pub(super) struct View {
    summary: String,
    patch: Patch,
    packages: Vec<(String, Patch)>,
    files: Vec<File>,
    plan: Option<Plan>,
    warnings: Vec<Warning>,
}

#[derive(Serialize)]
struct Plan {
    summary: String,
    /// The most urgent first.
    items: Vec<WorkItem>,
    omitted: usize,
    /// The cheapest first, each with its number of items.
    ladder: Vec<(Layer, usize)>,
    skipped: Vec<Skip>,
}

#[derive(Serialize)]
struct File {
    path: String,
    package: String,
    evidence: Evidence,
    patch: Patch,
    uncovered: String,
    partial: String,
    /// The first line, the last line and the state of each stretch of open lines.
    stretches: Vec<(u32, u32, &'static str)>,
    rows: Vec<Row>,
}

#[derive(Serialize)]
struct Row {
    line: u32,
    text: String,
    state: Option<&'static str>,
    follows_a_gap: bool,
    faults: Vec<Description>,
}

fn states_of(Examined { gap, .. }: &Examined) -> BTreeMap<u32, &'static str> {
    let unrun = if gap.evidence == Evidence::Measured { "uncovered" } else { "unmeasured" };
    let lists = [(&gap.covered, "covered"), (&gap.partial, "partial"), (&gap.uncovered, unrun)];
    lists
        .into_iter()
        .flat_map(|(lines, state)| lines.iter().map(move |&line| (line, state)))
        .collect()
}

fn rows_of(examined: &Examined, faults: &[&Description]) -> Vec<Row> {
    let states = states_of(examined);
    let around = |&line: &u32| line.saturating_sub(CONTEXT_LINES)..=line + CONTEXT_LINES;
    let shown: BTreeSet<u32> =
        states.keys().chain(faults.iter().map(|fault| &fault.line)).flat_map(around).collect();
    let lines = (1..).zip(examined.source.text.lines()).filter(|(line, _)| shown.contains(line));
    let row = |(line, text): (u32, &str)| Row {
        line,
        text: shorten(text, 240),
        state: states.get(&line).copied(),
        follows_a_gap: !shown.contains(&(line - 1)) && shown.first() != Some(&line),
        faults: faults
            .iter()
            .filter(|fault| fault.line == line)
            .map(|&fault| fault.clone())
            .collect(),
    };
    lines.map(row).collect()
}

fn file_of(subject: &Subject, examined: &Examined) -> File {
    let (gap, facts) = (&examined.gap, examined.source.facts());
    let open: Vec<_> =
        states_of(examined).into_iter().filter(|(_, state)| *state != "covered").collect();
    let continues = |one: &(u32, &str), next: &(u32, &str)| {
        one.1 == next.1 && (one.0 + 1..next.0).all(|line| facts.line_kind(line) != LineKind::Code)
    };
    File {
        path: subject.path.clone(),
        package: subject.package.name.clone(),
        evidence: gap.evidence,
        patch: Patch::of(&[(subject, examined)]),
        uncovered: line_ranges(&gap.uncovered, 12),
        partial: line_ranges(&gap.partial, 12),
        stretches: open
            .chunk_by(continues)
            .map(|run| (run[0].0, run[run.len() - 1].0, run[0].1))
            .collect(),
        rows: Vec::new(),
    }
}

fn plan_of(planned: &Planned) -> Result<Plan> {
    let (choices, project) = (&planned.plan.choices, &planned.survey.project);
    let items = choices.par_iter().take(MOST_ITEMS).map(|choice| planned.planner.work_item(choice));
    let layers = project.config.layers.iter().filter(|layer| layer.applies_in(project.repo.kind));
    let count = |layer: &Layer| choices.iter().filter(|choice| choice.layer.id == layer.id).count();
    let mut ladder: Vec<(Layer, usize)> =
        layers.map(|layer| (layer.clone(), count(layer))).collect();
    ladder.sort_by_key(|(layer, _)| layer.cost);
    Ok(Plan {
        summary: planned.summary(),
        items: items.collect::<Result<_>>()?,
        omitted: choices.len().saturating_sub(MOST_ITEMS),
        ladder,
        skipped: planned.plan.skipped.clone(),
    })
}

pub(super) fn of(
    call: &Call,
    survey: &Survey,
    planned: Option<&Planned>,
    with_source: bool,
) -> Result<View> {
    let (mut code, plan) = (survey.code_files(), planned.map(plan_of).transpose()?);
    let items = || plan.iter().flat_map(|plan| &plan.items);
    let ranks: HashMap<&str, usize> =
        items().map(|item| item.source_file.as_str()).zip(0..).collect();
    code.sort_by_key(|(subject, _)| {
        ranks.get(subject.path.as_str()).copied().unwrap_or(usize::MAX)
    });

    let mut by_package: BTreeMap<&str, Vec<(&Subject, &Examined)>> = BTreeMap::new();
    let (mut files, mut rows) = (Vec::new(), 0);
    for &(subject, examined) in &code {
        by_package.entry(&subject.package.name).or_default().push((subject, examined));
        let mut file = file_of(subject, examined);
        if with_source && rows < MOST_ROWS {
            let own = items().filter(|item| item.source_file == subject.path);
            file.rows = rows_of(examined, &own.flat_map(|item| &item.faults).collect::<Vec<_>>());
            rows += file.rows.len();
        }
        files.push(file);
    }
    let mut packages: Vec<(String, Patch)> =
        by_package.iter().map(|(name, files)| ((*name).to_owned(), Patch::of(files))).collect();
    packages.sort_by(|a, b| a.1.pct.unwrap_or(0.0).total_cmp(&b.1.pct.unwrap_or(0.0)));
    Ok(View {
        summary: survey.patch_summary(),
        patch: Patch::of(&code),
        packages,
        files,
        plan,
        warnings: call.warnings(),
    })
}
