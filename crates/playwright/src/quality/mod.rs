//! How sound a spec is, together with the page objects and fixtures that it imports.

mod call_graph;
mod judge;
mod rule;
mod rules;
mod selectors;
#[cfg(test)]
mod tests;
mod vocabulary;

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use acm_base::prose::shorten;
use acm_base::{Error, ErrorCode, Result, Warning, WarningCode};
use acm_inventory::Inventory;
use acm_source::{CallSite, Calls, Source, Span, Store, is_script};
use schemars::JsonSchema;
use serde::Serialize;

use self::call_graph::CallGraph;
use self::judge::{Judgement, Names};
pub use self::rule::{Rule, Severity};
use crate::scaffold::{SKELETON_MARK, TODO_MARK};

const MOST_FILES: usize = 300;
/// An imported file is scored when it holds one of these.
const BROWSER_SIGNS: &[&str] =
    &["playwright", "page.", "getBy", "locator", "expect(", ".toBe", ".toHave", TODO_MARK];
/// Semantic locators earn up to 40 points. They get the smaller part, since a brittle test still fails when the
/// page is wrong.
const POINTS_PER_SEMANTIC_PCT: f64 = 0.4;
/// A spec without findings earns the other 60 points.
const POINTS_FOR_SOUNDNESS: f64 = 60.0;
/// Findings of this total weight halve those points. Each further finding costs less, so that a long spec is not 0
/// for its length.
const WEIGHT_THAT_HALVES: f64 = 25.0;
/// A finding in a helper that the spec never calls cannot affect it, so its weight is divided by this.
const UNREACHED_DISCOUNT: f64 = 10.0;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Finding {
    pub rule: Rule,
    pub severity: Severity,
    pub file: String,
    pub line: u32,
    pub code: String,
    pub remedy: &'static str,
    /// False in a helper that this spec never calls. Such a finding weighs little.
    pub is_reached: bool,
}

#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Locators {
    /// By role, label, placeholder, text, alt text, title or test id.
    pub semantic: usize,
    pub total: usize,
    /// Null without locators.
    pub semantic_pct: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Assertions {
    pub tests: usize,
    /// In the tests, and in the helpers that they call, without those that cannot fail.
    pub total: usize,
    /// Null without tests.
    pub per_test: Option<f64>,
}

#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
pub struct Scaffold {
    /// It is still what scaffold_test_domain wrote, and tests nothing.
    pub skeleton: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Measures {
    /// From 0 to 100.
    pub score: u32,
    pub locators: Locators,
    pub assertions: Assertions,
    pub scaffold: Scaffold,
}

pub struct Quality {
    pub measures: Measures,
    /// How many of the tests that run have no assertion that can be relied on to fail.
    pub idle_tests: usize,
    /// The files that were scored. The spec comes first.
    pub files: Vec<String>,
    /// The gravest finding comes first.
    pub findings: Vec<Finding>,
    pub warnings: Vec<Warning>,
}

struct File {
    source: Arc<Source>,
    calls: Arc<Calls>,
    judgements: HashMap<Span, Judgement>,
}

impl File {
    fn judgement(&self, site: &CallSite) -> Judgement {
        self.judgements.get(&site.span).copied().unwrap_or_default()
    }
}

/// The spec, and the files that it imports, directly or not, which have to do with a browser.
fn files_of(
    spec: &str,
    store: &Store,
    inventory: &Inventory,
    warnings: &mut Vec<Warning>,
) -> Vec<File> {
    let (mut queue, mut files, mut declaring) = (vec![spec.to_owned()], Vec::new(), Vec::new());
    let mut seen: BTreeSet<String> = queue.iter().cloned().collect();
    let mut next = 0;
    while let Some(path) = queue.get(next).cloned() {
        next += 1;
        let mut leave_out = |why: String| {
            warnings.push(Warning::about(
                &path,
                WarningCode::SourceNotParsed,
                format!("It is not scored: {why}."),
            ));
        };
        if next > MOST_FILES {
            leave_out(format!("the spec imports more than {MOST_FILES} files"));
            break;
        }
        let read = store.get(&path).map_err(|error| error.to_string());
        let parsed = read
            .and_then(|source| Ok((source.calls().map_err(|error| error.to_string())?, source)));
        let Ok((calls, source)) = parsed.map_err(leave_out) else {
            continue;
        };
        let imported =
            source.imports().iter().filter_map(|import| inventory.resolve(&path, &import.module));
        queue.extend(imported.filter(|path| is_script(path) && seen.insert(path.clone())));
        let is_scored = next == 1
            || source.imports_name("expect")
            || BROWSER_SIGNS.iter().any(|sign| source.text.contains(sign));
        // A `catch` may hand its error to a helper that has nothing to do with a browser.
        if is_scored || source.text.contains("throw ") {
            declaring.push(Arc::clone(&source));
        }
        if is_scored {
            files.push((source, calls));
        }
    }
    let names = Names::of(&declaring);
    let judged = |(source, calls): (Arc<Source>, _)| File {
        judgements: judge::calls_of(&source, &names),
        source,
        calls,
    };
    files.into_iter().map(judged).collect()
}

/// `part` over `whole`, times `scale` and rounded to one decimal.
fn ratio(part: usize, whole: usize, scale: f64) -> Option<f64> {
    (whole > 0).then(|| (10.0 * scale * part as f64 / whole as f64).round() / 10.0)
}

/// The score from 0 to 100. Only the share of the tests that can fail earns points.
fn points(asserting_pct: f64, semantic_pct: Option<f64>, findings: &[Finding]) -> u32 {
    let weight = |finding: &Finding| {
        let weight = finding.severity.weight();
        if finding.is_reached { weight } else { weight / UNREACHED_DISCOUNT }
    };
    let soundness = 1.0 / (1.0 + findings.iter().map(weight).sum::<f64>() / WEIGHT_THAT_HALVES);
    let for_locators = POINTS_PER_SEMANTIC_PCT * semantic_pct.unwrap_or(100.0);
    (asserting_pct / 100.0 * (for_locators + POINTS_FOR_SOUNDNESS * soundness)) as u32
}

pub fn score(spec: &str, store: &Store, inventory: &Inventory) -> Result<Quality> {
    let mut warnings = Vec::new();
    let files = files_of(spec, store, inventory, &mut warnings);
    if files.first().is_none_or(|file| file.source.path != spec) {
        let cause = warnings.first().map_or("", |warning| &warning.message);
        return Err(Error::new(
            ErrorCode::InvalidInput,
            format!("{spec} cannot be read as a spec. {cause}"),
            "Pass a JavaScript or TypeScript spec without syntax errors as `specPath`.",
        ));
    }
    let graph = CallGraph::new(&files);
    let (mut locators, mut findings) = (Locators::default(), Vec::new());
    let finding = |file: &File, index: usize, rule: Rule| {
        let site = &file.calls.sites[index];
        let code = file.source.text.lines().nth(site.line as usize - 1).unwrap_or_default();
        Finding {
            rule,
            severity: rule.severity(),
            file: file.source.path.clone(),
            line: site.line,
            code: shorten(code.trim(), 140),
            remedy: rule.remedy(),
            is_reached: file.source.path == spec || graph.is_reached(site),
        }
    };
    for file in &files {
        for (index, site) in file.calls.sites.iter().enumerate() {
            let is_semantic = vocabulary::is_semantic(&site.name);
            locators.semantic += usize::from(is_semantic);
            locators.total += usize::from(is_semantic || selectors::selector_of(site).is_some());
            findings.extend(
                rules::broken_by(file, index, &graph).map(|rule| finding(file, index, rule)),
            );
        }
    }
    locators.semantic_pct = ratio(locators.semantic, locators.total, 100.0);

    let tests = graph.tests();
    let idle: Vec<_> =
        tests.iter().filter(|test| test.is_active && !test.checks.can_fail).collect();
    let unexplained = idle.iter().filter(|test| !test.checks.has_flawed_assertion);
    findings
        .extend(unexplained.map(|test| finding(&files[test.file], test.site, Rule::NoAssertion)));
    findings.sort_by(|a, b| {
        let key = |it: &Finding| {
            (
                !it.is_reached,
                it.severity.rank(),
                it.file != spec,
                it.file.clone(),
                it.line,
                it.rule.rank(),
            )
        };
        key(a).cmp(&key(b))
    });
    findings.dedup_by(|a, b| (a.rule, a.line, &a.file) == (b.rule, b.line, &b.file));

    let total = tests.iter().map(|test| test.checks.assertions).sum();
    let active = tests.iter().filter(|test| test.is_active).count();
    let has_mark = |file: &File| {
        file.source.text.contains(SKELETON_MARK) || file.source.text.contains(TODO_MARK)
    };
    let is_scaffolded =
        files.iter().any(|file| file.source.path.ends_with("diagnostics.fixture.ts"));
    let skeleton = files.iter().any(has_mark) || is_scaffolded && active == 0;
    let asserting_pct = ratio(active - idle.len(), active, 100.0).unwrap_or(0.0);
    let score = if skeleton { 0 } else { points(asserting_pct, locators.semantic_pct, &findings) };
    let assertions =
        Assertions { tests: tests.len(), total, per_test: ratio(total, tests.len(), 1.0) };
    Ok(Quality {
        measures: Measures { score, locators, assertions, scaffold: Scaffold { skeleton } },
        idle_tests: idle.len(),
        files: files.iter().map(|file| file.source.path.clone()).collect(),
        findings,
        warnings,
    })
}
