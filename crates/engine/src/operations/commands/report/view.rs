//! What the templates of a report are given.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use acm_base::prose::{line_ranges, shorten};
use acm_base::{Result, Warning};
use acm_faults::Description;
use acm_forest::Layer;
use acm_gaps::Evidence;
use acm_plan::WorkItem;
use acm_source::{LineKind, Source};
use acm_survey::{Examined, Hunk, Left, Patch, Skip, Subject, Survey};
use rayon::prelude::*;
use serde::Serialize;

use crate::call::Call;
use crate::operations::planning::Planned;

/// A browser still handles a page of this size.
const MOST_ITEMS: usize = 500;
const MOST_ROWS: usize = 30_000;
const MOST_LINE_CHARS: usize = 240;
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
    /// The most urgent item comes first.
    items: Vec<WorkItem>,
    omitted: usize,
    /// Each layer with its number of items. The cheapest comes first.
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
    /// How the file's tests did, where stored results say so.
    proof: Option<Proof>,
}

#[derive(Serialize)]
struct Proof {
    is_proven: bool,
    caught: usize,
    missed_faults: usize,
    /// The rows of the missed faults, in the order of their lines.
    missed: Vec<Remark>,
    /// How many hunks were tried undone, and how many of those a test noticed.
    hunks: usize,
    noticed: usize,
}

/// What is said under a line.
#[derive(Clone, Serialize)]
struct Remark {
    line: u32,
    /// A fault is `missed`, or `open` where no test reaches it. A hunk is `noticed` or `unnoticed`.
    kind: &'static str,
    text: String,
    hint: Option<String>,
    /// A test of the base caught it, which the hint names.
    is_lost: bool,
    /// The line as it is, so that a comment can show it.
    code: String,
}

#[derive(Serialize)]
struct Row {
    line: u32,
    text: String,
    state: Option<&'static str>,
    follows_a_gap: bool,
    remarks: Vec<Remark>,
}

fn states_of(Examined { gap, proof, .. }: &Examined) -> BTreeMap<u32, &'static str> {
    let is_known = gap.evidence == Evidence::Measured || proof.is_some();
    let unrun = if is_known { "uncovered" } else { "unmeasured" };
    let lists = [(&gap.covered, "covered"), (&gap.partial, "partial"), (&gap.uncovered, unrun)];
    lists
        .into_iter()
        .flat_map(|(lines, state)| lines.iter().map(move |&line| (line, state)))
        .collect()
}

impl Remark {
    fn new(examined: &Examined, line: u32, kind: &'static str, text: String) -> Self {
        Self { line, kind, text, hint: None, is_lost: false, code: code_at(&examined.source, line) }
    }
}

pub(super) fn code_at(source: &Source, line: u32) -> String {
    shorten(source.text.lines().nth(line as usize - 1).unwrap_or_default().trim(), MOST_LINE_CHARS)
}

fn proof_of(examined: &Examined) -> Result<Option<Proof>> {
    let Some(proof) = &examined.proof else { return Ok(None) };
    let remark = |left: &Left| {
        let fault = left.fault.within(&examined.source);
        let remark = Remark::new(examined, fault.line, "missed", fault.describe()?.description);
        Ok(Remark { hint: Some(left.hint.clone()), is_lost: left.is_lost, ..remark })
    };
    let mut missed: Vec<Remark> = proof
        .left
        .iter()
        .filter(|left| left.is_reached || left.is_lost)
        .map(remark)
        .collect::<Result<_>>()?;
    missed.sort_by_key(|remark| remark.line);
    Ok(Some(Proof {
        is_proven: proof.is_proven,
        caught: proof.caught,
        missed_faults: proof.missed.len(),
        missed,
        hunks: proof.hunks.len(),
        noticed: proof.hunks.iter().filter(|hunk| hunk.is_noticed).count(),
    }))
}

/// Makes a remark for each missed fault, each hunk, and each fault that a brief names in code that does not run.
fn remarks_of(examined: &Examined, file: &File, planned: &[&Description]) -> Vec<Remark> {
    let mut remarks = file.proof.as_ref().map_or(Vec::new(), |proof| proof.missed.clone());
    for fault in planned {
        if remarks.iter().all(|remark| remark.text != fault.description) {
            remarks.push(Remark::new(examined, fault.line, "open", fault.description.clone()));
        }
    }
    for Hunk { line, last_line, is_noticed } in examined.proof.iter().flat_map(|it| &it.hunks) {
        let lines = if line < last_line {
            format!("lines {line}-{last_line}")
        } else {
            format!("line {line}")
        };
        let (kind, text) = if *is_noticed {
            ("noticed", format!("A test fails when the change at {lines} is undone."))
        } else {
            ("unnoticed", format!("No test fails when the change at {lines} is undone."))
        };
        remarks.insert(0, Remark::new(examined, *line, kind, text));
    }
    remarks
}

fn rows_of(examined: &Examined, remarks: &[Remark]) -> Vec<Row> {
    let states = states_of(examined);
    let around = |&line: &u32| line.saturating_sub(CONTEXT_LINES)..=line + CONTEXT_LINES;
    let shown: BTreeSet<u32> =
        states.keys().chain(remarks.iter().map(|remark| &remark.line)).flat_map(around).collect();
    let lines = (1..).zip(examined.source.text.lines()).filter(|(line, _)| shown.contains(line));
    let row = |(line, text): (u32, &str)| Row {
        line,
        text: shorten(text, MOST_LINE_CHARS),
        state: states.get(&line).copied(),
        follows_a_gap: !shown.contains(&(line - 1)) && shown.first() != Some(&line),
        remarks: remarks.iter().filter(|remark| remark.line == line).cloned().collect(),
    };
    lines.map(row).collect()
}

fn file_of(subject: &Subject, examined: &Examined) -> Result<File> {
    let (gap, facts) = (&examined.gap, examined.source.facts());
    let open: Vec<_> =
        states_of(examined).into_iter().filter(|(_, state)| *state != "covered").collect();
    let continues = |one: &(u32, &str), next: &(u32, &str)| {
        one.1 == next.1 && (one.0 + 1..next.0).all(|line| facts.line_kind(line) != LineKind::Code)
    };
    Ok(File {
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
        proof: proof_of(examined)?,
    })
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
        summary: planned.summary.clone(),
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
    // A change that only removes code has no line to cover, and can still be undone.
    let has_only_hunks = |it: &Examined| !it.gap.has_code() && it.proof.is_some();
    code.extend(survey.examined().filter(|(_, examined)| has_only_hunks(examined)));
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
        let mut file = file_of(subject, examined)?;
        if with_source && rows < MOST_ROWS {
            let own = items().filter(|item| item.source_file == subject.path);
            let planned: Vec<&Description> = own.flat_map(|item| &item.faults).collect();
            file.rows = rows_of(examined, &remarks_of(examined, &file, &planned));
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
