use std::cmp::Reverse;
use std::sync::Arc;

use acm_forest::{Config, FileKind, Layer, Package, Repository};
use acm_gaps::{Evidence, Gap};
use acm_inventory::{Inventory, is_own_test};
use acm_source::{LineKind, Source, Store};

use crate::{Skip, SkipCode, layers, rank};

/// A file in scope.
pub struct Subject {
    pub path: String,
    pub kind: FileKind,
    pub package: Package,
    pub finding: Finding,
}

impl Subject {
    pub fn is_excluded_as(&self, code: SkipCode) -> bool {
        matches!(&self.finding, Finding::Excluded(skip) if skip.code == code)
    }
}

pub enum Finding {
    Excluded(Skip),
    Examined(Examined),
}

pub struct Examined {
    pub source: Arc<Source>,
    /// The changed lines, or in workspace mode all of them.
    pub lines: Vec<u32>,
    pub gap: Gap,
    pub is_renamed: bool,
    /// Set only where no code was added.
    pub removes_code: bool,
}

/// A work item before its place and brief are worked out, which is done for one page at a time.
pub struct Choice<'a> {
    pub subject: &'a Subject,
    pub examined: &'a Examined,
    pub layer: &'a Layer,
    pub(crate) reasons: Vec<String>,
    /// A cheaper layer that is planned for the same file.
    pub(crate) beside: Option<&'a Layer>,
}

impl Choice<'_> {
    pub fn id(&self) -> String {
        format!("{}:{}", self.layer.id, self.subject.path)
    }
}

#[derive(Default)]
pub struct Plan<'a> {
    /// The most urgent first.
    pub choices: Vec<Choice<'a>>,
    /// The rows that deserve a look come first.
    pub skipped: Vec<Skip>,
}

pub struct Planner<'a> {
    pub repo: &'a Repository,
    pub config: &'a Config,
    pub store: &'a Store<'a>,
    pub inventory: &'a Inventory<'a>,
    /// Workspace mode: whole files are examined, not a change.
    pub is_scan: bool,
}

impl<'a> Planner<'a> {
    /// Every subject ends up in at least one choice, or in `skipped`.
    pub fn plan(&self, subjects: &'a [Subject]) -> Plan<'a> {
        let mut plan = Plan::default();
        let mut ranked = Vec::new();
        for subject in subjects {
            let outcome = match &subject.finding {
                Finding::Excluded(skip) => Err(skip.clone()),
                Finding::Examined(examined) => self
                    .choices(subject, examined)
                    .map(|choices| (rank::urgency(subject, examined), choices)),
            };
            match outcome {
                Ok(choices) => ranked.push(choices),
                Err(skip) => plan.skipped.push(skip),
            }
        }
        ranked.sort_by_key(|(urgency, _)| Reverse(*urgency));
        plan.choices = ranked.into_iter().flat_map(|(_, choices)| choices).collect();
        plan.skipped.sort_by_key(|skip| skip.code);
        plan
    }

    fn choices(
        &self,
        subject: &'a Subject,
        examined: &'a Examined,
    ) -> Result<Vec<Choice<'a>>, Skip> {
        let skip = |code, reason: &str| Skip::new(&subject.path, code, reason);
        if !examined.gap.is_open() {
            let (code, reason) = why_closed(examined);
            return Err(skip(code, reason));
        }
        let matches = layers::choose(self.config, self.repo.kind, subject);
        let Some(cheapest) = matches.first().map(|found| found.layer) else {
            return Err(skip(SkipCode::NoLayer, "no matching test layer"));
        };
        let mut excuse = None;
        let mut choices = Vec::new();
        for found in matches {
            if self.is_excused(subject, examined, found.layer) {
                excuse.get_or_insert_with(|| {
                    skip(
                        SkipCode::HasTest,
                        &format!("already has {} neighbor test", found.layer.id),
                    )
                });
                continue;
            }
            let reasons = [
                found.by_kind.then(|| format!("file kind {}", subject.kind)),
                found.by_glob.then(|| "path glob".to_owned()),
                (found.layer.needs_browser() && subject.package.playwright_config.is_some())
                    .then(|| "workspace has Playwright".to_owned()),
            ];
            let beside = Some(cheapest).filter(|cheapest| cheapest.cost < found.layer.cost);
            choices.push(Choice {
                subject,
                examined,
                layer: found.layer,
                reasons: reasons.into_iter().flatten().collect(),
                beside,
            });
        }
        excuse.filter(|_| choices.is_empty()).map_or(Ok(choices), Err)
    }

    /// A test of its own excuses a file only in a scan, and only where nothing measured it.
    fn is_excused(&self, subject: &Subject, examined: &Examined, layer: &Layer) -> bool {
        if !self.is_scan || matches!(examined.gap.evidence, Evidence::Measured | Evidence::Stale) {
            return false;
        }
        let tests = self.inventory.paths_under(&subject.package.dir);
        let mut own = tests.iter().filter(|test| is_own_test(test, &subject.path));
        own.any(|test| !layer.is_custom && layer.is_neighbor() || layer.test_globs.matches(test))
    }
}

/// Why a file has no line that needs a test.
fn why_closed(examined: &Examined) -> (SkipCode, &'static str) {
    let facts = examined.source.facts();
    if examined.gap.has_code() {
        (SkipCode::Covered, "changed lines already covered")
    } else if examined.lines.iter().any(|&line| facts.line_kind(line) == LineKind::Excluded) {
        (SkipCode::Ignored, "changed lines are excluded by a coverage ignore comment")
    } else if examined.removes_code {
        (SkipCode::DeletionOnly, "the change only removes or regroups code")
    } else if examined.is_renamed {
        (SkipCode::Moved, "moved without a change to its code")
    } else {
        (SkipCode::NoCodeChange, "no code that runs, only comments, types, imports or blank lines")
    }
}
