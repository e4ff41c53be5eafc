//! The protection that a branch must not lose: the faults of unchanged code which the base's tests caught, where the
//! branch alters, skips or deletes those tests. They become faults of the check, so that any test may catch them.

mod altered;
mod base_tree;
mod catches;
mod configs;
mod setup;
mod trial;
mod variables;
mod versions;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::time::Duration;

use acm_base::process::Host;
use acm_base::{Memo, Result, Warning, WarningCode};
use acm_faults::Fault;
use acm_gaps::Gap;
use acm_survey::{Examination, Protected, Subject, Survey, Workspace};

use self::altered::{Alterations, Altered};
use self::catches::Catch;
pub(crate) use self::catches::Catches;
use self::trial::Trial;
use crate::{Cache, Clock};

/// What the base's tests are tried with. `Settings` explains the keys.
pub struct Trying<'t> {
    pub host: &'t dyn Host,
    pub adapters: &'t Path,
    pub cache: &'t Cache,
    pub clock: &'t Clock,
    pub began: u64,
    pub goes_on: bool,
    pub uses_cache: bool,
    pub is_fresh: bool,
}

/// The time is up before all of the base's tests have been tried.
#[derive(Clone, Copy)]
pub struct Unfinished {
    pub tests: usize,
    /// A call in a new process could go on from here.
    pub can_go_on: bool,
}

pub struct Protection<'p> {
    survey: &'p Survey,
    workspace: &'p Workspace<'p>,
    is_wanted: &'p dyn Fn(&str) -> bool,
    alterations: Alterations,
    /// No test needs to protect these sources, since they are deleted with all of their code.
    gone: BTreeSet<&'p str>,
    changed: BTreeSet<&'p str>,
    /// The sources that code was moved to.
    moved: Vec<&'p str>,
    /// For each source, the lineages of the faults that it has on the branch.
    lineages: Memo<HashSet<String>>,
    /// The key is the path of the test file.
    known: HashMap<String, Catches>,
}

impl<'p> Protection<'p> {
    /// Takes in what is stored, and runs nothing.
    pub fn of(
        survey: &'p Survey,
        workspace: &'p Workspace<'p>,
        cache: &Cache,
        is_wanted: &'p dyn Fn(&str) -> bool,
    ) -> Result<Self> {
        let renames =
            survey.diff.iter().flat_map(|diff| &diff.files).filter(|it| it.renamed_from.is_some());
        let renames: BTreeSet<&str> = renames
            .flat_map(|it| it.renamed_from.iter().chain([&it.path]))
            .map(String::as_str)
            .collect();
        let has_moved_code =
            survey.examined().any(|(subject, it)| it.is_moved && !renames.contains(&*subject.path));
        let deleted = survey
            .gone
            .iter()
            .map(|it| it.path.as_str())
            .filter(|it| !renames.contains(it) && !has_moved_code);
        let alterations = altered::find(survey, workspace)?;
        let mut protection = Self {
            survey,
            workspace,
            is_wanted,
            alterations,
            gone: deleted.collect(),
            changed: survey.diff.iter().flat_map(|diff| diff.paths()).map(String::as_str).collect(),
            moved: survey.examined().filter(|it| it.1.is_moved).map(|it| &*it.0.path).collect(),
            lineages: Memo::default(),
            known: HashMap::new(),
        };
        let stored = |file: &Altered| {
            Some((file.source.path.clone(), cache.catches(&protection.key_of(file))?))
        };
        protection.known = protection.alterations.files.iter().filter_map(stored).collect();
        Ok(protection)
    }

    /// Forgets what was stored before this check, unless that may count.
    pub fn renewed_for(mut self, trying: &Trying) -> Self {
        let is_of_this_check = |it: &Catches| trying.goes_on && it.made >= trying.began;
        self.known
            .retain(|_, it| is_of_this_check(it) || trying.uses_cache && it.untried.is_none());
        self
    }

    fn key_of(&self, file: &Altered) -> String {
        let commit = self.survey.diff.as_ref().and_then(|diff| diff.base.commit());
        format!(
            "{:?}",
            (commit, &file.source.path, file.narrowed_text(), file.loses_an_assertion, &self.gone)
        )
    }

    /// The keys under which the catches of the altered tests are stored.
    pub fn keys(&self) -> Vec<String> {
        self.alterations.files.iter().map(|file| self.key_of(file)).collect()
    }

    /// The test files that tests were moved to.
    pub fn heirs(&self) -> &BTreeSet<String> {
        &self.alterations.heirs
    }

    fn bears_on_what_is_wanted(&self, file: &Altered) -> Result<bool> {
        let (inventory, test) = (&self.workspace.inventory, &file.source.path);
        let imported =
            file.source.imports().iter().filter_map(|it| inventory.resolve(test, &it.module));
        let loaded = file.now.as_ref().map(|now| inventory.dependencies(now)).transpose()?;
        let own = [test.clone()].into_iter().chain(file.now.clone());
        Ok(own
            .chain(imported)
            .chain(loaded.into_iter().flatten())
            .any(|path| (self.is_wanted)(&path)))
    }

    /// The wanted files that may hold the code of a source of the base.
    fn homes_of<'h>(&'h self, source: &'h str) -> impl Iterator<Item = &'h str> {
        let elsewhere = self.moved.iter().copied().filter(|_| self.changed.contains(source));
        elsewhere.chain([source]).filter(|path| (self.is_wanted)(path))
    }

    /// Whether the branch still has this fault of the base, in a file that this call answers for.
    fn can_lose(&self, source: &str, lineage: &str) -> bool {
        let lineages_of = |path: &str| {
            let source = self.workspace.store.get(path).ok();
            source.iter().flat_map(|it| acm_faults::in_all_of(it)).map(|it| it.lineage()).collect()
        };
        self.homes_of(source)
            .any(|path| self.lineages.get(path, || lineages_of(path)).contains(lineage))
    }

    fn is_due(&self, test: &str, fault: &Fault) -> bool {
        let (source, lineage) = (&fault.source.path, &fault.lineage());
        self.known.get(test).is_none_or(|it| it.has_passed_over(source, lineage))
            && self.can_lose(source, lineage)
    }

    fn due_files(&self) -> Result<Vec<&Altered>> {
        let can_lose_any = |(source, lineages): (&String, &BTreeSet<String>)| {
            lineages.iter().any(|lineage| self.can_lose(source, lineage))
        };
        let mut files = Vec::new();
        for file in &self.alterations.files {
            let is_due = match self.known.get(&file.source.path) {
                Some(catches) => catches.passed_over.iter().any(can_lose_any),
                None => self.bears_on_what_is_wanted(file)?,
            };
            files.extend(is_due.then_some(file));
        }
        Ok(files)
    }

    /// How many test files of the base have yet to be tried.
    pub fn count_due(&self) -> Result<usize> {
        Ok(self.due_files()?.len())
    }

    /// Tries the altered tests of which not enough is known. `pause` is given the number of those.
    pub fn find_out(
        &mut self,
        trying: &Trying,
        pause: Option<&(dyn Fn(Unfinished) -> Option<Duration> + Sync)>,
    ) -> Result<Option<Unfinished>> {
        let files = self.due_files()?;
        let Some(diff) = self.survey.diff.as_ref().filter(|_| !files.is_empty()) else {
            return Ok(None);
        };
        let tests = files.len();
        let wait = || pause?(Unfinished { tests, can_go_on: true });
        let trial = Trial {
            survey: self.survey,
            workspace: self.workspace,
            trying,
            gone: &self.gone,
            is_due: &|test, fault| self.is_due(test, fault),
            pause: pause.is_some().then_some(&wait),
        };
        let Some(tried) = self.workspace.cancel.unless_interrupted(trial.run(diff, &files))? else {
            return Ok(Some(Unfinished { tests, can_go_on: true }));
        };
        let (left, mut found) = (tests - tried.catches.len(), tried.catches);
        for file in &self.alterations.files {
            let Some((test, new)) = found.remove_entry(&file.source.path) else { continue };
            let whole = self.known.remove(&test).into_iter().fold(new, Catches::join);
            // Where nothing can be stored, the check itself says so.
            trying.cache.put_catches(&self.key_of(file), &whole).ok();
            self.known.insert(test, whole);
        }
        Ok((left > 0).then_some(Unfinished { tests: left, can_go_on: tried.can_go_on }))
    }

    pub fn warnings(&self) -> Vec<Warning> {
        let warning = |(test, catches): (&String, &Catches)| {
            let message = format!(
                "Not all that it used to catch is known, since its version at the base {}. See for yourself that this branch does not weaken it.",
                catches.untried.as_ref()?
            );
            Some(Warning::about(test, WarningCode::NotVerified, message))
        };
        self.known.iter().filter_map(warning).collect()
    }

    /// The survey with the protected faults in their files, which need be no part of the change. It is `None` where
    /// there are none.
    pub fn survey(&self) -> Result<Option<Survey>> {
        let mut by_source: BTreeMap<String, HashMap<&str, (&String, &Catch)>> = BTreeMap::new();
        let tests = self
            .alterations
            .files
            .iter()
            .filter_map(|it| self.known.get_key_value(&it.source.path));
        for (test, catch) in
            tests.flat_map(|(test, catches)| catches.all.iter().map(move |it| (test, it)))
        {
            for path in self.homes_of(&catch.source) {
                by_source
                    .entry(path.to_owned())
                    .or_default()
                    .entry(&catch.lineage)
                    .or_insert((test, catch));
            }
        }
        if by_source.is_empty() {
            return Ok(None);
        }
        let mut survey = self.survey.clone();
        let is_listed =
            |path: &String| survey.subjects.binary_search_by(|it| it.path.cmp(path)).is_ok();
        let others = by_source
            .keys()
            .filter(|path| !is_listed(path) && self.workspace.repo.absolute(path).is_file());
        let others = Survey::of_files(
            &survey.project,
            self.workspace.cancel,
            &Vec::from_iter(others.cloned()),
        )?;
        survey.subjects.extend(others.subjects.into_iter().filter_map(as_unchanged));
        survey.subjects.sort_by(|a, b| a.path.cmp(&b.path));
        for subject in &mut survey.subjects {
            let (Examination::Examined(examined), Some(catches)) =
                (&mut subject.examination, by_source.get(&subject.path))
            else {
                continue;
            };
            let protect = |fault: Fault| {
                let (test, catch) = catches.get(fault.lineage().as_str())?;
                Some(Protected {
                    fault: fault.detach(),
                    file: (*test).clone(),
                    title: catch.title.clone(),
                })
            };
            examined.protected =
                acm_faults::in_all_of(&examined.source).into_iter().filter_map(protect).collect();
        }
        Ok(Some(survey))
    }
}

/// None of its lines needs to run, and none counts towards the patch.
fn as_unchanged(mut subject: Subject) -> Option<Subject> {
    let Examination::Examined(examined) = &mut subject.examination else { return None };
    let gap = &examined.gap;
    examined.gap = Gap {
        evidence: gap.evidence,
        ..Gap::from_reach(examined.source.facts(), &[], gap.reach.clone())
    };
    (examined.lines, examined.is_unchanged) = (Vec::new(), true);
    Some(subject)
}
