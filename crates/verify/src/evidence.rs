//! Stored results as evidence: they give a survey the state of its lines, and a proof for each file.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, UNIX_EPOCH};

use acm_base::prose::count;
use acm_base::{Result, Warning, WarningCode};
use acm_faults::Kind;
use acm_gaps::{Evidence, Gap, Reach};
use acm_plan::Planner;
use acm_source::{Facts, LineKind, RegionKind};
use acm_survey::{Examination, Examined, Hunk, Left, Mode, Proof, Survey};
use rayon::prelude::*;

use crate::standing::{Newcomers, Standing};
use crate::stored::{Cache, Entry, Present, Record, version_of};
use crate::{FaultState, Findings, InScope, Outcome};

/// An answer lists stored results under this name, beside the reports.
const SOURCE_NAME: &str = "stored results";

/// The tests of each target: those that import it, and those that were once seen to load it.
pub(crate) fn related_tests(
    planner: &Planner,
    scope: &InScope,
    records: &[Record],
) -> Result<Vec<Vec<String>>> {
    let mut seen: HashMap<&str, BTreeSet<&String>> = HashMap::new();
    for record in records.iter().filter(|it| planner.repo.absolute(&it.test).is_file()) {
        for (path, _) in record.entries.iter().filter(|(_, entry)| entry.is_loaded()) {
            seen.entry(path).or_default().insert(&record.test);
        }
    }
    let of_target = |path: &str| {
        let mut tests = crate::scope::tests_of(planner, path)?;
        let more = seen.get(path).into_iter().flatten().filter(|test| !tests.contains(test));
        tests.extend(more.map(|&test| test.clone()).collect::<Vec<_>>());
        Ok(tests)
    };
    scope.targets.iter().map(|target| of_target(&target.source.path)).collect()
}

/// The tests that have caught a fault of a source, and those that load it and were edited since they ran. A work
/// item counted on the first, and may have asked for that edit.
pub(crate) fn tests_that_mattered(
    planner: &Planner,
    cache: &Cache,
    source: &str,
) -> BTreeSet<String> {
    let has_mattered = |record: &Record| {
        let Some(entry) = record.entries.get(source) else { return false };
        let has_caught = entry.marks.values().any(|mark| mark.catcher.is_some());
        has_caught && planner.repo.absolute(&record.test).is_file()
            || entry.is_loaded() && is_written_after(planner, &record.test, record.made)
    };
    cache.all().into_iter().filter(has_mattered).map(|record| record.test).collect()
}

/// Builds the standing from those of `records` that are about one of the `related` tests, and still hold.
pub(crate) fn standing_of<'s>(
    survey: &Survey,
    planner: &Planner,
    scope: &'s InScope<'s>,
    related: Vec<Vec<String>>,
    records: Vec<Record>,
) -> Standing<'s> {
    let (tests, present) =
        (HashSet::<&String>::from_iter(related.iter().flatten()), Present::new(planner.repo));
    let holds = |record: &Record| tests.contains(&record.test) && record.holds(&present);
    let records: Vec<Record> = records.into_par_iter().filter(holds).collect();
    let oldest = records.iter().map(|record| record.made).min().unwrap_or(u64::MAX);
    let changed =
        survey.subjects.iter().map(|subject| &subject.path).filter(|path| tests.contains(path));
    let edited = tests.iter().copied().filter(|test| is_written_after(planner, test, oldest));
    let newcomers =
        Newcomers { changed: changed.cloned().collect(), edited: edited.cloned().collect() };
    Standing { newcomers, ..Standing::new(scope, related, records) }
}

/// The innermost function of each line.
fn functions_around(facts: &Facts, lines: &[u32]) -> BTreeSet<usize> {
    let function_of = |&line: &u32| {
        let mut around = facts.enclosing(facts.regions_on(line).last()?);
        around.find(|&id| facts.regions[id].kind == RegionKind::Function)
    };
    lines.iter().filter_map(function_of).collect()
}

fn is_written_after(planner: &Planner, path: &str, millis: u64) -> bool {
    let written = planner.repo.absolute(path).metadata().and_then(|it| it.modified()).ok();
    let since_epoch = written.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    since_epoch.is_some_and(|time| time > Duration::from_millis(millis))
}

/// Returns `None` where nothing that is stored describes the survey's files as they are.
pub fn with_stored_results(
    survey: &Survey,
    planner: &Planner,
    cache: &Cache,
) -> Result<Option<(Survey, Vec<Warning>)>> {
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
    if known.is_empty() {
        return Ok(None);
    }
    // The fault that undoes the whole change is made from all of its files.
    let is_wanted = |path: &str| survey.mode == Mode::Diff || known.contains(path);
    let scope = InScope::of_sources(survey, planner, &is_wanted, false);
    let related = related_tests(planner, &scope, &records)?;
    let mut standing = standing_of(survey, planner, &scope, related, records);
    for target in 0..scope.targets.len() {
        let unmeasured: HashSet<String> = standing.unmeasured(target).map(str::to_owned).collect();
        standing.leave_out(target, |test| unmeasured.contains(test));
    }
    // A report may know of tests that no import shows, such as those in a browser.
    let reported: HashSet<&str> = survey
        .examined()
        .filter(|(_, examined)| examined.gap.evidence == Evidence::Measured)
        .map(|(subject, _)| subject.path.as_str())
        .collect();
    let speaks = |target: usize| {
        let has_tests = !standing.rows[target].tests.is_empty();
        !standing.lacks_its_tests(target)
            && (has_tests || !reported.contains(standing.path(target)))
    };
    let targets: Vec<usize> = (0..scope.targets.len()).filter(|&it| speaks(it)).collect();
    let amended = standing.amend(survey, &standing.findings(), &targets)?;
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
        let left = rows.filter(|(state, _)| state.asks_for_work()).map(|(state, alike)| {
            Ok(Left {
                fault: state.fault.detach(),
                is_reached: state.outcome == Outcome::Missed,
                alike,
                hint: state.hint()?.unwrap_or_default(),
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
        let regions_run = |test: &str| self.entry(target, test).map_or(0, |it| it.regions_run());
        let mut tests: Vec<String> = row.tests.clone();
        let regions = &self.scope.targets[target].source.facts().regions;
        let mut functions: Vec<usize> =
            (0..regions.len()).filter(|&id| regions[id].kind == RegionKind::Function).collect();
        if functions.is_empty() {
            functions.push(Facts::MODULE);
        }
        let calls_any =
            |entry: &Entry| functions.iter().any(|&id| entry.reach_of(id) == Reach::Ran);
        tests.retain(|test| self.entry(target, test).is_some_and(calls_any));
        tests.sort_by_cached_key(|test| Reverse(regions_run(test)));
        let changed = functions_around(
            self.scope.targets[target].source.facts(),
            &self.scope.targets[target].lines,
        );
        let calls_changed = |entry: &Entry| {
            let is_inside =
                |region: &usize| changed.iter().any(|&id| (id..regions[id].end).contains(region));
            entry.passed.iter().any(is_inside)
        };
        let of_the_change =
            tests.iter().filter(|test| self.entry(target, test).is_some_and(calls_changed));
        let tests_of_the_change = of_the_change.cloned().collect();
        let caught = faults.iter().filter(|state| state.is_caught()).count();
        let has_all_run = self.gap(target, &self.scope.targets[target].lines).uncovered.is_empty();
        Ok(Proof {
            unreached: those(Outcome::NotReached).map(|state| state.fault.detach()).collect(),
            missed: those(Outcome::Missed).map(|state| state.fault.detach()).collect(),
            caught,
            is_whole: those(Outcome::NotTried).all(|state| is_undoing(state)),
            is_proven: caught > 0
                && left.is_empty()
                && has_all_run
                && those(Outcome::NotTried).all(|state| state.fault.spans_files()),
            left,
            tests,
            tests_of_the_change,
            waiting_tests: row.left_out.len(),
            hunks: hunks.collect(),
        })
    }
}
