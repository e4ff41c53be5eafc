//! Turns what a trial found into a record for each of its test files.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use acm_base::{Result, Warning, WarningCode, paths};
use acm_gaps::Reach;
use acm_inventory::is_named_as_test;
use acm_plan::Planner;
use acm_runners::Aspect;
use acm_source::is_script_or_component;

use super::Cache;
use super::inputs::{COMMON_VARIABLES, Input, Present};
use super::record::{Entry, Mark, Record, now_in_millis};
use crate::measured::Measured;
use crate::{FaultState, Findings, InScope, Obstacle, Outcome, Verdict};

/// A recorder is made before the trial, so that it can tell what was edited meanwhile.
pub struct Recorder<'r, 'p> {
    planner: &'r Planner<'p>,
    scope: &'r InScope<'r>,
    started: SystemTime,
    before: Present<'r>,
    /// For each test, the inputs that are known without a run.
    foreseen: BTreeMap<&'r str, BTreeSet<Input>>,
}

/// The records of one trial.
#[derive(Default)]
pub struct Recorded {
    pub(crate) records: Vec<Record>,
    /// A module was edited during the trial, so there are no records.
    pub(crate) is_outdated: bool,
    pub(crate) warnings: Vec<Warning>,
}

fn snapshots_of(test: &str) -> [String; 2] {
    let name = format!("__snapshots__/{}.snap", paths::file_name(test));
    [paths::join(paths::parent(test), &name), format!("{test}.snapshot")]
}

fn reaching_files(findings: &Findings, state: &FaultState) -> u64 {
    let ran_it = |it: &&Measured| it.reach[state.target][state.fault.region] != Reach::NotRun;
    findings.measured.values().filter(ran_it).count() as u64
}

impl<'r, 'p> Recorder<'r, 'p> {
    pub fn new(planner: &'r Planner<'p>, scope: &'r InScope<'r>) -> Result<Self> {
        let (started, before) = (SystemTime::now(), Present::new(planner.repo));
        let mut foreseen = BTreeMap::new();
        for test in &scope.tests {
            let modules = planner.inventory.dependencies(test)?.into_iter().chain([test.clone()]);
            let folders = paths::ancestors(paths::parent(test));
            let launchers = scope.batches.iter().filter(|batch| batch.tests.contains(test));
            let named = launchers.flat_map(|batch| batch.launcher.files_named(planner.repo));
            let inputs: BTreeSet<Input> = modules
                .map(Input::Module)
                .chain(snapshots_of(test).into_iter().chain(named).map(Input::Content))
                .chain(folders.map(|dir| Input::Settings(dir.to_owned())))
                .chain(COMMON_VARIABLES.map(|name| Input::Variable(name.to_owned())))
                .chain([Input::Node])
                .collect();
            before.state(&inputs);
            foreseen.insert(test.as_str(), inputs);
        }
        Ok(Self { planner, scope, started, before, foreseen })
    }

    /// Stores what may outlast this call. What was made before `since` is not kept beside it.
    pub fn store(&self, findings: &Findings, cache: &Cache, since: u64) -> Recorded {
        let (now, mut recorded) = (Present::new(self.planner.repo), Recorded::default());
        let has_changed =
            |input: &Input| self.before.sight(input).digest != now.sight(input).digest;
        let mut modules =
            self.foreseen.values().flatten().filter(|it| matches!(it, Input::Module(_)));
        if modules.any(has_changed) {
            return Recorded { is_outdated: true, ..recorded };
        }
        let mut variables = BTreeMap::new();
        for (&test, foreseen) in &self.foreseen {
            let Some(mut record) = self.record_of(test, findings) else { continue };
            record.inputs.extend(foreseen.iter().cloned());
            for input in record.inputs.clone() {
                let Input::Module(path) = input else { continue };
                let named = variables.entry(path).or_insert_with_key(|path| now.variables_in(path));
                record.inputs.extend(named.iter().cloned().map(Input::Variable));
            }
            // Nobody can tell which text of such a file the tests saw. They mostly write it themselves.
            let is_unsteady = |input: &Input| {
                if foreseen.contains(input) {
                    return has_changed(input);
                }
                let written = now.sight(input).written;
                written.is_some_and(|time| (self.started..=SystemTime::now()).contains(&time))
            };
            let unsteady = record.inputs.extract_if(.., is_unsteady).count();
            record.state = now.state(&record.inputs);
            if unsteady > 0 {
                cache.forget(test);
                let message = "Its results are not stored, because a file that it reads was written while it ran. It runs again in each call, so give a check the time to end in one.";
                recorded.warnings.push(Warning::about(test, WarningCode::NotStored, message));
            } else {
                if let Some(earlier) = cache.get(test).filter(|earlier| earlier.made >= since) {
                    record.take_over(earlier, &now);
                }
                if let Err(cause) = cache.put(&record) {
                    let message = format!(
                        "The results cannot be stored, so the next call runs every test again: {cause}. Make the repository's git folder writable."
                    );
                    recorded.warnings.push(Warning::new(WarningCode::NotStored, message));
                }
            }
            recorded.records.push(record);
        }
        cache.prune();
        recorded
    }

    /// Returns `None` where the trial says nothing of this file.
    fn record_of(&self, test: &str, findings: &Findings) -> Option<Record> {
        let empty = Record { test: test.to_owned(), made: now_in_millis(), ..Record::default() };
        match &findings.obstacle {
            Some(Obstacle { verdict: Verdict::NoTests, failures, .. }) if failures.is_empty() => {
                Some(empty)
            }
            Some(obstacle) => Some(Record {
                obstacle: Some(obstacle.of_file(test, self.scope.tests.len() == 1)?),
                ..empty
            }),
            None => {
                let measured = findings.measured.get(test)?;
                Some(Record {
                    inputs: self.inputs_seen(test, measured),
                    tally: measured.tally,
                    entries: self.entries(test, measured, findings),
                    ..empty
                })
            }
        }
    }

    fn inputs_seen(&self, test: &str, measured: &Measured) -> BTreeSet<Input> {
        let modules = measured.loaded.iter().cloned().map(Input::Module);
        // A compiler may read every file of the project, and no test depends on that of another test.
        let readings =
            measured.readings.iter().filter(|it| it.path == test || !is_named_as_test(&it.path));
        let read = readings.map(|reading| {
            let path = reading.path.clone();
            match reading.aspect {
                Aspect::Content if is_script_or_component(&path) => Input::Module(path),
                Aspect::Content => Input::Content(path),
                Aspect::Listing => Input::Listing(path),
                Aspect::Presence => Input::Presence(path),
                Aspect::Tree => Input::Tree(path),
            }
        });
        modules.chain(read).collect()
    }

    /// A catch belongs to one file. Any other outcome is that of every file which reaches the fault.
    fn entries(
        &self,
        test: &str,
        measured: &Measured,
        findings: &Findings,
    ) -> BTreeMap<String, Entry> {
        let targets = self.scope.targets.iter().zip(&measured.reach).zip(&measured.passed);
        let mut entries: Vec<Entry> = targets
            .map(|((target, reach), passed)| Entry {
                passed: passed.clone(),
                ..Entry::new(target.source, reach)
            })
            .collect();
        for state in findings.faults.iter().filter(|state| !state.is_from_cursor) {
            let entry = &mut entries[state.target];
            let is_known = match state.outcome {
                Outcome::NotTried => false,
                Outcome::Caught | Outcome::Timeout => {
                    state.catcher.as_ref().is_some_and(|name| name.file == test)
                }
                _ => entry.may_reach(&state.fault),
            };
            if is_known {
                let mark = Mark {
                    outcome: state.outcome,
                    catcher: state.catcher.as_ref().map(|name| name.title.clone()),
                    remark: state.remark.clone(),
                    millis: state.spent.as_millis() as u64 / reaching_files(findings, state).max(1),
                };
                entry.marks.insert(state.fault.signature(), mark);
            }
        }
        self.scope.targets.iter().map(|target| target.source.path.clone()).zip(entries).collect()
    }
}
