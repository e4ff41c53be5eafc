//! One run of a trial: how long it may take, its pauses, and whether its results still count.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, SystemTime};

use acm_base::prose::{code, list};
use acm_base::{lock, paths, text};
use acm_source::{MAX_SOURCE_BYTES, Source};

use crate::bench::Experiment;
use crate::cursor::Cursor;
use crate::results::Results;
use crate::trial::{Halt, Proceedings};
use crate::{Batch, Findings, Obstacle, Verdict};

/// How often a run that may pause looks at the clock.
const LOOK_EVERY: Duration = Duration::from_millis(20);
/// A run may outlast its call by this much. Tests that hang would otherwise be paged through for ever.
const LONGEST_WAIT: Duration = Duration::from_secs(600);
/// Each pass of a warm run has a time limit of its own.
pub(crate) const LONGEST_WARM_RUN: Duration = Duration::from_secs(86_400);

pub(crate) fn is_as_read(root: &Path, source: &Source) -> bool {
    let now = text::read(&paths::absolute(root, &source.path), MAX_SOURCE_BYTES);
    now.is_ok_and(|text| text == source.text)
}

impl<'a> Proceedings<'_, 'a> {
    pub fn time_left(&self) -> Duration {
        self.trial.clock.time_left()
    }

    /// A run on the real code takes the time that is left. Where the trial may pause, it goes on across calls.
    pub fn run_real(&mut self, batch: &Batch, experiment: &Experiment) -> Result<Results, Halt> {
        let Some(pause) = self.trial.pause else {
            return self.run(batch, &Experiment { time_limit: self.time_left(), ..*experiment });
        };
        let more = if experiment.attendant.is_some() { LONGEST_WARM_RUN } else { LONGEST_WAIT };
        let time_limit = self.time_left() + more;
        let (is_over, mut first_pause) = (AtomicBool::new(false), None);
        let results = thread::scope(|threads| {
            threads.spawn(|| {
                while !is_over.load(Ordering::Relaxed) {
                    if self.time_left().is_zero() {
                        first_pause.get_or_insert_with(SystemTime::now);
                        // Whoever gives up on a pause also cancels the run.
                        if !self.trial.clock.pause(|| pause(self.so_far())) {
                            break;
                        }
                    }
                    thread::sleep(LOOK_EVERY);
                }
            });
            let results =
                self.trial.bench.run(&batch.launcher, &Experiment { time_limit, ..*experiment });
            is_over.store(true, Ordering::Relaxed);
            results
        });
        self.accept(results.map_err(Halt::Failed)?, first_pause)
    }

    fn so_far(&self) -> Findings<'a> {
        let (mut findings, progress) = (self.findings.clone(), lock(self.progress).clone());
        findings.is_cut_short = true;
        findings.take_catches(&progress);
        let cursor = Cursor { has_passed: self.has_passed, progress };
        findings.next_cursor = Some(cursor.write(&findings.faults, self.trial.scope, self.subject));
        findings
    }

    pub fn run(&mut self, batch: &Batch, experiment: &Experiment) -> Result<Results, Halt> {
        let results = self.trial.bench.run(&batch.launcher, experiment).map_err(Halt::Failed)?;
        self.accept(results, None)
    }

    /// No result counts unless the sources and tests are still those of the start. Between two calls the user
    /// may have saved any other file that the run had loaded.
    fn accept(
        &mut self,
        results: Results,
        first_pause: Option<SystemTime>,
    ) -> Result<Results, Halt> {
        self.findings.warnings.extend(results.warnings.iter().cloned());
        let (scope, file) = (self.trial.scope, |path: &str| paths::absolute(self.trial.root, path));
        let test_code = scope.test_code();
        let watched = scope
            .targets
            .iter()
            .map(|target| target.source)
            .chain(test_code.iter().map(AsRef::as_ref));
        let edited = watched.filter(|source| !is_as_read(self.trial.root, source));
        let is_saved_since = |path: &&String| {
            first_pause.is_some_and(|since| {
                !file(path).metadata().and_then(|it| it.modified()).is_ok_and(|time| time < since)
            })
        };
        let changed =
            edited.map(|source| &source.path).chain(results.loaded.iter().filter(is_saved_since));
        let changed = Vec::from_iter(changed.map(|path| code(path)).collect::<BTreeSet<String>>());
        if changed.is_empty() {
            return Ok(results);
        }
        let advice = format!(
            "{} changed while the tests ran, so there is no verdict. Call again without `cursor` once it is saved. If the tests write it themselves, stop them doing so.",
            list(&changed, 3)
        );
        Err(Halt::Blocked(Obstacle::new(Verdict::Incomplete, advice)))
    }
}
