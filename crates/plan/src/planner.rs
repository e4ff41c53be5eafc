use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use acm_base::{Error, Memo};
use acm_faults::Behaviour;
use acm_forest::{FileKind, Layer, LayerMatch, Repository, forest};
use acm_gaps::Evidence;
use acm_inventory::is_own_test;
use acm_source::LineKind;
use acm_survey::{Cause, Examination, Examined, Skip, Subject, Survey, Workspace, layers};
use rayon::prelude::*;

use crate::examples::{Example, Names};
use crate::habit::Contender;
use crate::rank::Risk;

/// A work item before its place and brief are worked out, which is done for one page at a time.
pub struct Choice<'a> {
    pub subject: &'a Subject,
    pub examined: &'a Examined,
    pub layer: &'a Layer,
    found: LayerMatch<'a>,
    risk: Risk,
    /// A cheaper layer that is planned for the same file.
    pub(crate) beside: Option<&'a Layer>,
}

impl<'a> Choice<'a> {
    pub fn id(&self) -> String {
        format!("{}:{}", self.layer.id, self.subject.path)
    }

    /// Whether the item lists faults to catch. A browser spec does not, because it is for failures that no edit of
    /// one line shows. Nor does an item beside a cheaper one, which has the faults.
    pub fn has_faults(&self) -> bool {
        self.beside.is_none() && !self.layer.needs_browser()
    }

    pub(crate) fn reasons(&self) -> Vec<String> {
        let has_playwright =
            self.layer.needs_browser() && self.subject.package.playwright_config.is_some();
        let why_layer = if self.layer.is_custom {
            "the config asks for this layer".to_owned()
        } else if let Some(cheaper) = self.beside {
            format!("the {} layer cannot see it inside the real app", cheaper.id)
        } else {
            "no cheaper layer runs this kind of code".to_owned()
        };
        let of_layer = [
            self.found.by_kind.then(|| format!("file kind {}", self.subject.kind)),
            self.found.by_glob.then(|| "path glob".to_owned()),
            has_playwright.then(|| "workspace has Playwright".to_owned()),
            Some(why_layer),
        ];
        of_layer.into_iter().flatten().chain(self.risk.reasons()).collect()
    }
}

#[derive(Default)]
pub struct Plan<'a> {
    /// The most urgent choice comes first.
    pub choices: Vec<Choice<'a>>,
    /// The rows that deserve a look come first.
    pub skipped: Vec<Skip>,
}

pub struct Planner<'a> {
    workspace: Workspace<'a>,
    pub(crate) examples: Memo<Vec<Arc<Example>>>,
    pub(crate) far_examples: Memo<Example>,
    /// Each test of the repository, with what its path says of it.
    pub(crate) signs: Memo<Vec<(String, Names)>>,
    /// The paths of a folder's tests, from that folder and in lower case. The key is the folder.
    pub(crate) lowered_paths: Memo<Vec<String>>,
    pub(crate) files_of_apps: Memo<HashSet<String>>,
    /// The key is a source's path.
    pub(crate) contenders: Memo<Vec<Contender>>,
}

impl<'a> std::ops::Deref for Planner<'a> {
    type Target = Workspace<'a>;

    fn deref(&self) -> &Workspace<'a> {
        &self.workspace
    }
}

impl<'a> Planner<'a> {
    pub fn new(workspace: Workspace<'a>) -> Self {
        Self {
            workspace,
            examples: Memo::default(),
            far_examples: Memo::default(),
            signs: Memo::default(),
            lowered_paths: Memo::default(),
            files_of_apps: Memo::default(),
            contenders: Memo::default(),
        }
    }

    /// The other clones of the forest, which only a browser brief asks for.
    pub(crate) fn siblings(&self) -> Vec<Repository> {
        let mut clones = forest(&self.repo.absolute(self.cwd), Some(&self.repo.root), self.config);
        clones.retain(|clone| clone.root != self.repo.root && (self.may_read)(&clone.root));
        clones
    }

    /// Every subject ends up in at least one choice, or in `skipped`.
    pub fn plan(&self, subjects: &'a [Subject]) -> Plan<'a> {
        let outcome = |subject: &'a Subject| match &subject.examination {
            Examination::Excluded(skip) | Examination::Unreadable(skip) => Err(skip.clone()),
            Examination::Examined(examined) => self.choices(subject, examined),
        };
        // Each package is one task, so that what its files share is worked out once.
        let packages: Vec<&[Subject]> =
            subjects.chunk_by(|a, b| a.package.dir == b.package.dir).collect();
        let outcomes: Vec<_> = packages
            .into_par_iter()
            .with_max_len(1)
            .flat_map_iter(|files| {
                let files = if self.cancel.is_cancelled() { &[] } else { files };
                files.iter().map(outcome)
            })
            .collect();
        let (mut ranked, mut plan) = (Vec::new(), Plan::default());
        for outcome in outcomes {
            match outcome {
                Ok(choices) => ranked.push(choices),
                Err(skip) => plan.skipped.push(skip),
            }
        }
        ranked.sort_by_key(|choices| Reverse(choices.first().map(|choice| choice.risk.urgency())));
        plan.choices = ranked.into_iter().flatten().collect();
        // One deployment shows all of a workspace's changes, and each file keeps its cheaper item.
        let mut deployed = HashSet::new();
        plan.choices.retain(|choice| {
            let is_extra =
                choice.beside.is_some() && choice.layer.cluster && !choice.layer.is_custom;
            !is_extra || deployed.insert((&choice.layer.id, &choice.subject.package.dir))
        });
        plan.skipped.sort_by_key(Skip::rank);
        plan
    }

    fn choices(
        &self,
        subject: &'a Subject,
        examined: &'a Examined,
    ) -> Result<Vec<Choice<'a>>, Skip> {
        let skip = |cause, reason: &str| Skip::new(&subject.path, cause, reason);
        if !examined.needs_work() {
            let (cause, reason) = why_closed(examined);
            return Err(skip(cause, reason));
        }
        let mut matches = layers::choose(self.config, self.repo.kind, subject);
        let Some(cheapest) = matches.first().map(|found| found.layer) else {
            return Err(skip(Cause::NoLayer, why_no_layer(subject.kind)));
        };
        let costs_more = |layer: &Layer| cheapest.cost < layer.cost;
        matches.retain(|found| {
            found.layer.is_custom
                || !costs_more(found.layer)
                || self.is_scan
                || shows_in_a_browser(examined)
        });
        matches.retain(|found| !self.is_excused(subject, examined, found.layer));
        if matches.is_empty() {
            return Err(skip(
                Cause::HasTest,
                &format!("already has {} neighbor test", cheapest.id),
            ));
        }
        let risk = self.risk(subject, examined);
        let choice = |found: LayerMatch<'a>| {
            let beside = if costs_more(found.layer) { Some(cheapest) } else { None };
            Choice { subject, examined, layer: found.layer, found, risk, beside }
        };
        Ok(matches.into_iter().map(choice).collect())
    }

    /// Where tests are named by feature, the one that is most about the change to `path`.
    pub fn likeliest_test(&self, survey: &Survey, path: &str) -> Option<String> {
        let (subject, examined) = survey.examined().find(|(subject, _)| subject.path == path)?;
        let found = layers::choose(self.config, self.repo.kind, subject).into_iter().next()?;
        let risk = self.risk(subject, examined);
        let choice = Choice { subject, examined, layer: found.layer, found, risk, beside: None };
        self.contenders(&choice).first().map(|test| test.path.clone())
    }

    /// The indexes of `paths`, sorted so that the file with most at risk comes first.
    pub fn by_urgency(&self, survey: &Survey, paths: &[&str]) -> Vec<usize> {
        let examined: HashMap<&str, _> =
            survey.examined().map(|it| (it.0.path.as_str(), it)).collect();
        let urgency =
            |path| examined.get(path).map(|(subject, it)| self.risk(subject, it).urgency());
        let mut places = Vec::from_iter(0..paths.len());
        places.sort_by_cached_key(|&place| Reverse(urgency(paths[place])));
        places
    }

    /// The work item with this id, even where its file needs no work any more.
    pub fn find_choice(&self, survey: &'a Survey, id: &str) -> acm_base::Result<Choice<'a>> {
        let named = survey.examined().filter(|(subject, _)| id.ends_with(&subject.path));
        let mut choices = named.flat_map(|(subject, examined)| {
            let risk = self.risk(subject, examined);
            let matches = layers::choose(self.config, self.repo.kind, subject).into_iter();
            matches.chain(layers::fallback(self.config, self.repo.kind, subject)).map(
                move |found| Choice {
                    subject,
                    examined,
                    layer: found.layer,
                    found,
                    risk,
                    beside: None,
                },
            )
        });
        choices.find(|choice| choice.id() == id).ok_or_else(|| {
            let ids: Vec<String> =
                self.plan(&survey.subjects).choices.iter().map(Choice::id).collect();
            Error::unknown_name("workItemId", id, &Vec::from_iter(ids.iter().map(String::as_str)))
        })
    }

    /// Whether a file needs no item because it has a test of its own. That counts only in a scan, and only where
    /// nothing measured the file.
    fn is_excused(&self, subject: &Subject, examined: &Examined, layer: &Layer) -> bool {
        if !self.is_scan || matches!(examined.gap.evidence, Evidence::Measured | Evidence::Stale) {
            return false;
        }
        let tests = self.inventory.namesakes(&subject.package.dir, &subject.path);
        let mut own = tests.iter().filter(|test| is_own_test(test, &subject.path));
        own.any(|test| !layer.is_custom && layer.is_neighbor() || layer.test_globs.matches(test))
    }
}

/// Whether the change is to what a page renders. A change to its logic alone fails no differently in a browser than
/// in a cheaper test.
fn shows_in_a_browser(examined: &Examined) -> bool {
    !examined.source.facts().is_parsed()
        || acm_faults::on_lines(&examined.source, &examined.lines).iter().any(|each| {
            matches!(
                each.behaviour,
                Behaviour::Renders(_) | Behaviour::Shows(_) | Behaviour::Passes(..)
            )
        })
}

fn why_no_layer(kind: FileKind) -> &'static str {
    match kind {
        FileKind::Constants => {
            "no matching test layer: only constants, which a test would merely repeat"
        }
        FileKind::PluginWiring => "no matching test layer: wiring, which only a running app shows",
        _ => "no matching test layer",
    }
}

/// Why a file has no line that needs a test.
fn why_closed(examined: &Examined) -> (Cause, &'static str) {
    let facts = examined.source.facts();
    if examined.proof.as_ref().is_some_and(|proof| proof.is_proven) {
        (Cause::Covered, "proven: its tests catch every fault of the change")
    } else if examined.gap.has_code() {
        (Cause::Covered, "changed lines already covered")
    } else if examined.lines.iter().any(|&line| facts.line_kind(line) == LineKind::Excluded) {
        (Cause::IgnoreComment, "changed lines are excluded by a coverage ignore comment")
    } else if examined.removes_code {
        (Cause::OnlyRemoves, "the change only removes or regroups code")
    } else if examined.is_moved {
        (Cause::Moved, "moved without a change to its code")
    } else if examined.is_reformatted {
        (Cause::NoCodeChange, "only the formatting, comments or types of its code changed")
    } else {
        (Cause::NoCodeChange, "no code that runs, only comments, types, imports or blank lines")
    }
}
