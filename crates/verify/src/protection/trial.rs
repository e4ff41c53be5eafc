//! Finds out what the altered tests caught at the base. That is a check like any other, of the base's code with the
//! base's tests. Both are needed, since a test that is skipped in a hurry is one that fails on the branch's code.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use acm_base::prose::{code, shorten};
use acm_base::{Result, lock, paths};
use acm_faults::Fault;
use acm_inventory::subject_of;
use acm_source::{Case, RegionKind, is_script_or_component};
use acm_survey::{Diff, Examined, Survey, Workspace};

use super::Trying;
use super::altered::Altered;
use super::base_tree::BaseTree;
use super::catches::{Catch, Catches};
use crate::clock::Time;
use crate::job::Launcher;
use crate::launch::{ProjectCopy, with_launcher};
use crate::stored::now_in_millis;
use crate::{Blocked, Check, Settings, Status, Target, Targets, Verdict};

/// A file is tried with only its altered tests, then whole, and then without the tests that fail at the base.
const ROUNDS: usize = 3;
const MOST_QUOTED_CHARS: usize = 240;

pub(super) struct Trial<'t> {
    pub survey: &'t Survey,
    pub workspace: &'t Workspace<'t>,
    pub trying: &'t Trying<'t>,
    /// No test needs to protect these sources, since they are deleted.
    pub gone: &'t BTreeSet<&'t str>,
    /// Whether this call needs to know if a test file catches a fault.
    pub is_due: &'t dyn Fn(&str, &Fault) -> bool,
    pub pause: Option<&'t (dyn Fn() -> Option<Duration> + Sync)>,
}

/// A file that has yet to be decided, and the text that it is tried with.
struct Entrant<'e> {
    altered: &'e Altered,
    text: String,
}

#[derive(Default)]
pub(super) struct Tried {
    /// The key is the path of the test file. Those for which there was no time are absent.
    pub catches: HashMap<String, Catches>,
    pub can_go_on: bool,
}

impl Trial<'_> {
    pub fn run(&self, diff: &Diff, files: &[&Altered]) -> Result<Tried> {
        let (repo, Trying { host, adapters, .. }) = (self.workspace.repo, self.trying);
        host.progress(
            "Laying out the base, to see what the tests that this branch alters caught there",
        );
        let dirs =
            files.iter().map(|it| repo.workspace_dir(&it.source.path).unwrap_or("")).collect();
        let tree = BaseTree::lay_out(&self.survey.project, diff, &dirs, self.workspace.cancel)?;
        let paths = files.iter().map(|it| &it.source.path);
        let revived =
            paths.filter(|path| !repo.absolute(path).exists()).map(|it| tree.root.join(it));
        let copy = ProjectCopy::new(tree.root.clone(), revived.collect());
        let work = |launcher: &mut dyn Launcher| {
            let mut entrants = Vec::from_iter(
                files.iter().map(|&altered| Entrant { altered, text: altered.narrowed_text() }),
            );
            let mut tried = Tried::default();
            for round in 1..=ROUNDS {
                entrants.iter().try_for_each(|it| tree.write(&it.altered.source.path, &it.text))?;
                entrants = self.round(launcher, &copy, entrants, round == ROUNDS, &mut tried)?;
            }
            Ok(tried)
        };
        Ok(with_launcher(self.workspace, *host, adapters, &[], Some(&copy), work)?.0)
    }

    /// A deleted source needs none, and nor does a file that git ignores, such as a build.
    fn needs_protection(&self, path: &str) -> bool {
        let Workspace { repo, inventory, .. } = self.workspace;
        let files = inventory.files(&repo.package_of(path).dir);
        let is_listed = files.binary_search_by(|it| it.as_str().cmp(path)).is_ok();
        !self.gone.contains(path) && (is_listed || !repo.absolute(path).exists())
    }

    /// Each of `reaches` is told of its faults that are not tried.
    fn target_in<'a>(&self, examined: &'a Examined, reaches: &mut [Reach]) -> Option<Target<'a>> {
        let mut faults = Vec::new();
        for fault in acm_faults::in_all_of(&examined.source) {
            let near = Vec::from_iter(reaches.iter_mut().filter(|it| it.may_catch(&fault)));
            if near.iter().any(|it| (self.is_due)(it.test, &fault)) {
                faults.push(fault);
                continue;
            }
            for reach in near {
                let lineages = reach.passed_over.entry(fault.source.path.clone()).or_default();
                lineages.insert(fault.lineage());
            }
        }
        let has_faults = !faults.is_empty();
        has_faults.then(|| Target { faults, ..Target::of(&examined.source) })
    }

    /// Returns the files that get another round.
    fn round<'e>(
        &self,
        launcher: &mut dyn Launcher,
        copy: &ProjectCopy,
        entrants: Vec<Entrant<'e>>,
        is_last: bool,
        tried: &mut Tried,
    ) -> Result<Vec<Entrant<'e>>> {
        if entrants.is_empty() {
            return Ok(entrants);
        }
        let (cancel, trying) = (self.workspace.cancel, self.trying);
        let project = Arc::new(self.survey.project.copied_to(&copy.root, cancel));
        let bare = Survey::of_files(&project, cancel, &[])?;
        let workspace = Workspace::of(&bare, cancel, self.workspace.may_read);
        let mut reaches = entrants
            .iter()
            .map(|it| Reach::of(it.altered, &workspace, &|path| self.needs_protection(path)))
            .collect::<Result<Vec<_>>>()?;
        let sources: BTreeSet<&String> = reaches.iter().flat_map(|it| &it.sources).collect();
        let survey =
            Survey::of_files(&project, cancel, &Vec::from_iter(sources.into_iter().cloned()))?;
        let served = survey.examined().filter(|(subject, _)| workspace.can_serve(&subject.path));
        let list: Vec<Target> =
            served.filter_map(|(_, examined)| self.target_in(examined, &mut reaches)).collect();
        let tests_of = |target: &Target| {
            let loading = reaches.iter().filter(|it| it.sources.contains(&target.source.path));
            let mut tests = Vec::from_iter(loading);
            tests.sort_by_key(|it| !it.nearest.contains(&target.source.path));
            Vec::from_iter(tests.iter().map(|it| it.test.to_owned()))
        };
        let (related, order) = (list.iter().map(tests_of).collect(), Vec::from_iter(0..list.len()));
        let (targets, cache) = (Targets { list, ..Targets::default() }, trying.cache.of_the_base());
        let settings = Settings {
            workspace: &workspace,
            survey: &survey,
            targets: &targets,
            cache: &cache,
            clock: trying.clock,
            progress: &|message| trying.host.progress(&format!("At the base: {message}")),
            began: trying.began,
            goes_on: trying.goes_on,
            uses_cache: trying.uses_cache,
            is_verifying: false,
            is_fresh: trying.is_fresh,
            most_faults: usize::MAX,
            most_watched: 0,
        };
        // A test of the base need not pass, so it runs only for a fault that no other has caught.
        let check = Check::new(settings, related, &[], order).answering_for(|_| false);
        check.run_with(launcher, Time { clock: trying.clock, answer_and_wait: self.pause })?;
        let status = check.status()?;
        if status.waiting_tests > 0 && !status.is_outdated {
            tried.can_go_on = status.can_go_on;
            return Ok(Vec::new());
        }
        let mut again = Vec::new();
        for (entrant, reach) in entrants.into_iter().zip(&reaches) {
            let blocked =
                status.blocked.iter().find(|it| it.tests.iter().any(|test| test == reach.test));
            let is_stopped = lock(&copy.stopped).contains(reach.test);
            match blocked.and_then(|it| entrant.next_text(it, is_stopped)).filter(|_| !is_last) {
                Some(text) => again.push(Entrant { text, ..entrant }),
                None => {
                    let untried = why_untried(&status, blocked, is_stopped);
                    let catches =
                        reach.catches(&status, untried, entrant.altered.loses_an_assertion);
                    tried.catches.insert(reach.test.to_owned(), catches);
                }
            }
        }
        Ok(again)
    }
}

fn why_untried(status: &Status, blocked: Option<&Blocked>, is_stopped: bool) -> Option<String> {
    if is_stopped {
        return Some("was stopped by the guard".to_owned());
    }
    let Some(blocked) = blocked else {
        return status.is_outdated.then(|| "changes a file that it loads".to_owned());
    };
    let said = blocked.failures.first().map(|it| &it.message).or(blocked.advice.as_ref());
    let words = Vec::from_iter(said.into_iter().flat_map(|it| it.split_whitespace())).join(" ");
    Some(format!("does not pass here: {}", code(&shorten(&words, MOST_QUOTED_CHARS))))
}

impl Entrant<'_> {
    /// An altered test may need one that was skipped, and a test that fails at the base has caught nothing.
    fn next_text(&self, blocked: &Blocked, is_stopped: bool) -> Option<String> {
        let Altered { source, kept, .. } = self.altered;
        let own = blocked.failures.iter().filter(|it| it.file.as_ref() == Some(&source.path));
        let failed: Vec<&String> = own.filter_map(|failure| failure.test.as_ref()).collect();
        let is_narrowed = self.text != source.text && self.text == self.altered.narrowed_text();
        if failed.is_empty() || blocked.verdict == Verdict::SetupRequired {
            // What we took for a test may have no `skip`.
            return is_narrowed.then(|| source.text.clone());
        }
        let has_failed = |case: &Case| {
            case.title.as_ref().is_some_and(|title| failed.iter().any(|it| it.ends_with(title)))
        };
        let mut cases = self.altered.cases.all.iter().enumerate();
        let needs_no_other =
            is_narrowed || cases.all(|(at, case)| kept.contains(&at) || has_failed(case));
        let text = if is_narrowed && !is_stopped {
            source.text.clone()
        } else {
            self.altered
                .text_without(|at, case| has_failed(case) || needs_no_other && kept.contains(&at))
        };
        (text != self.text).then_some(text)
    }
}

/// The code that one altered test file may catch faults in.
struct Reach<'r> {
    test: &'r str,
    sources: BTreeSet<String>,
    /// The sources that it imports itself, or is named after.
    nearest: BTreeSet<String>,
    own_words: HashSet<&'r str>,
    /// The names that the nearest sources import.
    near_names: HashSet<String>,
    /// See `Catches::passed_over`.
    passed_over: BTreeMap<String, BTreeSet<String>>,
}

impl<'r> Reach<'r> {
    fn of(
        altered: &'r Altered,
        workspace: &Workspace,
        needs_protection: &dyn Fn(&str) -> bool,
    ) -> Result<Self> {
        let (Workspace { repo, inventory, store, .. }, test) =
            (workspace, altered.source.path.as_str());
        let imported =
            altered.source.imports().iter().filter_map(|it| inventory.resolve(test, &it.module));
        let files = inventory.files(&repo.package_of(test).dir);
        // A test may start a source as a program.
        let named = files.iter().filter(|it| {
            store.is_script(it)
                && altered.source.text.contains(&format!("/{}", paths::file_name(it)))
                && paths::stem(it) != "index"
        });
        let own = subject_of(test).filter(|path| repo.absolute(path).is_file());
        let nearest: BTreeSet<String> = imported.chain(own).chain(named.cloned()).collect();
        let is_kept = |path: &String| {
            (is_script_or_component(path) || store.is_script(path)) && needs_protection(path)
        };
        let sources = inventory
            .dependencies(test)?
            .into_iter()
            .chain(nearest.iter().cloned())
            .filter(is_kept)
            .collect();
        let near = nearest.iter().filter_map(|path| store.get(path).ok());
        let near_names = near
            .flat_map(|it| Vec::from_iter(it.imports().iter().flat_map(|it| it.names.clone())))
            .collect();
        let (own_words, passed_over) = (altered.words(), BTreeMap::new());
        Ok(Self { test, sources, nearest, own_words, near_names, passed_over })
    }

    /// Every test gets to the code that runs as a module loads, and each fault of that costs a load of its own. So
    /// only the declarations that the test is near to count.
    fn may_catch(&self, fault: &Fault) -> bool {
        let (path, facts) = (&fault.source.path, fault.source.facts());
        let is_in_a_function =
            facts.enclosing(fault.region).any(|id| facts.regions[id].kind == RegionKind::Function);
        let is_named =
            self.own_words.contains(fault.symbol()) || self.near_names.contains(fault.symbol());
        self.sources.contains(path) && (is_in_a_function || is_named || self.nearest.contains(path))
    }

    /// Where some of its tests could not be tried and an assertion is gone, they may have caught any fault of what
    /// they name.
    fn catches(
        &self,
        status: &Status,
        untried: Option<String>,
        loses_an_assertion: bool,
    ) -> Catches {
        let catch = |fault: &Fault, title| Catch {
            source: fault.source.path.clone(),
            lineage: fault.lineage(),
            title,
        };
        let is_named = |fault: &Fault| {
            fault
                .declared_name()
                .split('.')
                .any(|name| name.is_empty() || self.own_words.contains(name))
        };
        let found = status.findings.faults.iter().filter_map(|state| match &state.catcher {
            Some(test) if test.file == self.test => {
                Some(catch(&state.fault, Some(test.title.clone())))
            }
            None if untried.is_some()
                && loses_an_assertion
                && self.nearest.contains(&state.fault.source.path)
                && is_named(&state.fault) =>
            {
                Some(catch(&state.fault, None))
            }
            _ => None,
        });
        let passed_over = self.passed_over.clone();
        Catches { all: found.collect(), passed_over, untried, made: now_in_millis() }
    }
}
