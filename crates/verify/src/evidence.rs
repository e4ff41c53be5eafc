//! Stored results as evidence: they give a survey the state of its lines, and a proof for each file.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use acm_base::prose::count;
use acm_base::{Result, Warning, WarningCode};
use acm_faults::Kind;
use acm_gaps::{Evidence, Gap, Reach};
use acm_source::{Facts, LineKind, RegionKind};
use acm_survey::{Examination, Examined, Hunk, Left, Mode, Proof, Survey, Workspace};
use rayon::prelude::*;

use crate::related::related_by;
use crate::standing::Standing;
use crate::stored::{Cache, Entry, Present, Record, version_of};
use crate::{FaultState, Findings, Outcome, Protection, Targets};

/// An answer lists stored results under this name, beside the reports.
const SOURCE_NAME: &str = "stored results";

/// Builds the standing from those of `records` that are about one of `tests`, and still hold.
pub(crate) fn standing_of<'s>(
    workspace: &Workspace,
    targets: &'s Targets<'s>,
    related: Vec<Vec<String>>,
    tests: &[String],
    records: Vec<Record>,
) -> Standing<'s> {
    let (tests, present) = (HashSet::<&String>::from_iter(tests), Present::new(workspace.repo));
    let holds = |record: &Record| tests.contains(&record.turn.file) && record.holds(&present);
    let records: Vec<Record> = records.into_par_iter().filter(holds).collect();
    Standing::new(targets, related, records)
}

/// The innermost function of each line.
fn functions_around(facts: &Facts, lines: &[u32]) -> BTreeSet<usize> {
    let function_of = |&line: &u32| {
        let mut around = facts.enclosing(facts.regions_on(line).last()?);
        around.find(|&id| facts.regions[id].kind == RegionKind::Function)
    };
    lines.iter().filter_map(function_of).collect()
}

/// Returns `None` where nothing that is stored describes the survey's files as they are.
pub fn with_stored_results(
    survey: &Survey,
    workspace: &Workspace,
    cache: &Cache,
) -> Result<Option<(Survey, Vec<Warning>)>> {
    let protection =
        cache.has_catches().then(|| Protection::of(survey, workspace, cache, &|_| true)?.survey());
    let protected = protection.transpose()?.flatten();
    let survey = protected.as_ref().unwrap_or(survey);
    let mut records = cache.all();
    records.retain(|record| record.obstacle.is_none());
    let entries = records.iter().flat_map(|record| &record.entries);
    let stored: HashSet<(&str, &str)> =
        entries.map(|(path, entry)| (path.as_str(), entry.version.as_str())).collect();
    let paths: HashSet<&str> = stored.iter().map(|(path, _)| *path).collect();
    let known: HashSet<&str> = survey
        .examined()
        .filter(|(subject, _)| paths.contains(subject.path.as_str()))
        .filter(|(subject, it)| stored.contains(&(&subject.path, &version_of(&it.source))))
        .map(|(subject, _)| subject.path.as_str())
        .collect();
    if known.is_empty() && protected.is_none() {
        return Ok(None);
    }
    // The fault that undoes the whole change is made from all of its files.
    let is_wanted = |path: &str| survey.mode == Mode::Diff || known.contains(path);
    let targets = Targets::of_sources(survey, workspace, &is_wanted, false);
    let related = related_by(workspace, &targets, &records)?;
    let tests = related.concat();
    let mut standing = standing_of(workspace, &targets, related, &tests, records);
    for target in 0..targets.list.len() {
        let first_turns = standing.unmeasured(target).filter(|due| due.1 == 0);
        let unmeasured: HashSet<String> = first_turns.map(|due| due.0.to_owned()).collect();
        let row = &mut standing.rows[target];
        // A check runs only the specs that it is asked for.
        row.tests.retain(|test| !(unmeasured.contains(test) && workspace.inventory.is_spec(test)));
        row.passed_over.extend(row.tests.extract_if(.., |test| unmeasured.contains(test)));
    }
    // A report may know of tests that no import shows, such as those in a browser.
    let reported: HashSet<&str> = survey
        .examined()
        .filter(|(_, examined)| examined.gap.evidence == Evidence::Measured)
        .map(|(subject, _)| subject.path.as_str())
        .collect();
    let findings = standing.findings();
    let with_work: HashSet<usize> =
        findings.faults.iter().filter(|it| it.asks_for_work()).map(|it| it.target).collect();
    let speaks = |target: usize| {
        let has_tests = !standing.rows[target].tests.is_empty();
        // What may no longer hold can still say which test to write, and never that none is needed.
        let may_be_old = standing
            .tests(target)
            .flat_map(|test| standing.records.of(test))
            .any(|it| it.is_for_one_check);
        !standing.lacks_its_tests(target)
            && (!may_be_old || with_work.contains(&target))
            && (has_tests || !reported.contains(standing.path(target)))
    };
    let spoken: Vec<usize> = (0..targets.list.len()).filter(|&it| speaks(it)).collect();
    let amended = standing.amend(survey, &findings, &spoken)?;
    let warnings = amended.examined().filter_map(|(subject, examined)| {
        let waiting = examined.proof.as_ref()?.waiting_tests;
        let message = format!(
            "Stored results lack {} that may run this file. Call check_changes, or run `check`, before you write a test.",
            count(waiting, "test file")
        );
        (waiting > 0 && examined.needs_work())
            .then(|| Warning::about(&subject.path, WarningCode::StoredInPart, message))
    });
    let warnings = warnings.collect();
    Ok(Some((amended, warnings)))
}

impl Standing<'_> {
    /// A copy of the survey in which these targets have what the records say.
    pub fn amend(&self, survey: &Survey, findings: &Findings, targets: &[usize]) -> Result<Survey> {
        let mut by_target: Vec<Vec<&FaultState>> = vec![Vec::new(); self.rows.len()];
        findings.faults.iter().for_each(|state| by_target[state.target].push(state));
        let mut amended = survey.clone();
        for &target in targets {
            let path = self.path(target);
            let place =
                amended.subjects.binary_search_by(|subject| subject.path.as_str().cmp(path));
            let examination = place.ok().map(|place| &mut amended.subjects[place].examination);
            if let Some(Examination::Examined(examined)) = examination {
                self.amend_lines(target, examined);
                examined.proof = Some(Arc::new(self.proof(target, &by_target[target])?));
            }
        }
        let is_moot = |it: &Examined| it.is_unchanged && (it.proof.is_none() || !it.needs_work());
        amended.subjects.retain(
            |subject| !matches!(&subject.examination, Examination::Examined(it) if is_moot(it)),
        );
        if targets.iter().any(|&target| !self.rows[target].tests.is_empty()) {
            let names = survey.coverage_source.iter().map(String::as_str).chain([SOURCE_NAME]);
            amended.coverage_source = Some(names.collect::<Vec<_>>().join(", "));
        }
        Ok(amended)
    }

    fn amend_lines(&self, target: usize, examined: &mut Examined) {
        if self.rows[target].tests.is_empty() {
            examined.gap.evidence = Evidence::NotInReport;
            return;
        }
        let code: Vec<u32> = examined.source.facts().lines_of_kind(LineKind::Code).collect();
        let run = code.len() - self.gap(target, &code).uncovered.len();
        let file_pct = acm_coverage::percent(run, code.len());
        let gap = Gap { file_pct, ..self.gap(target, &examined.lines) };
        let has_report = examined.gap.evidence == Evidence::Measured;
        examined.gap = if has_report { examined.gap.merged(&gap) } else { gap };
    }

    fn proof(&self, target: usize, faults: &[&FaultState]) -> Result<Proof> {
        let those = |outcome| faults.iter().filter(move |state| state.outcome == outcome);
        let rows = crate::listing::listed(faults.iter().copied()).into_iter();
        let left = rows.filter(|row| row.head.asks_for_work()).map(|row| {
            let state = row.head;
            Ok(Left {
                fault: state.fault.detach(),
                is_reached: state.outcome == Outcome::Missed,
                is_lost: state.protector.is_some(),
                others: row.others.iter().map(|it| it.fault.detach()).collect(),
                hint: state.hint()?.unwrap_or_default(),
                seen: state.seen(),
                is_fruitless: row.is_fruitless(),
            })
        });
        let left = left.collect::<Result<Vec<Left>>>()?;
        let is_undoing = |state: &FaultState| state.fault.kind == Kind::ChangeUndone;
        let hunks = faults.iter().filter(|state| is_undoing(state) && !state.fault.is_joint());
        let hunks =
            hunks.filter(|state| state.is_caught() || state.asks_for_work()).map(|state| Hunk {
                line: state.fault.line,
                last_line: state.fault.last_line,
                is_noticed: state.is_caught(),
            });
        let row = &self.rows[target];
        let regions_run = |test: &str| self.entries(target, test).map(Entry::regions_run).max();
        let mut tests: Vec<String> = self.tests(target).map(str::to_owned).collect();
        let regions = &self.targets.list[target].source.facts().regions;
        let mut functions: Vec<usize> =
            (0..regions.len()).filter(|&id| regions[id].kind == RegionKind::Function).collect();
        if functions.is_empty() {
            functions.push(Facts::MODULE);
        }
        let calls_any =
            |entry: &Entry| functions.iter().any(|&id| entry.reach_of(id) == Reach::Ran);
        tests.retain(|test| self.entries(target, test).any(calls_any));
        tests.sort_by_cached_key(|test| Reverse(regions_run(test)));
        let changed = functions_around(
            self.targets.list[target].source.facts(),
            &self.targets.list[target].lines,
        );
        let calls_changed = |entry: &Entry| {
            let is_inside =
                |region: &usize| changed.iter().any(|&id| (id..regions[id].end).contains(region));
            entry.passed.iter().any(is_inside)
        };
        let of_the_change =
            tests.iter().filter(|test| self.entries(target, test).any(calls_changed));
        let tests_of_the_change = of_the_change.cloned().collect();
        let caught = faults.iter().filter(|state| state.is_caught()).count();
        let has_all_run = self.gap_of(target).uncovered.is_empty();
        Ok(Proof {
            unreached: those(Outcome::NotReached).map(|state| state.fault.detach()).collect(),
            missed: those(Outcome::Missed).map(|state| state.fault.detach()).collect(),
            caught,
            is_whole: those(Outcome::NotTried).all(|state| is_undoing(state)),
            is_proven: caught > 0
                && left.is_empty()
                && has_all_run
                && those(Outcome::Stopped).next().is_none()
                && those(Outcome::NotTried).all(|state| state.fault.spans_files()),
            left,
            excused: self.targets.list[target].excused.clone(),
            tests,
            tests_of_the_change,
            waiting_tests: row.passed_over.len(),
            hunks: hunks.collect(),
        })
    }
}
