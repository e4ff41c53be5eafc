//! Loads each test file once. It runs under the guard from its start, with points in the code, then against its
//! faults, and last on the code as it is written. A file that fails so, or has an effect beyond itself, is *wary*:
//! it starts over with a plain run, which shows what the real code does.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use acm_base::lock;
use acm_runners::Status;

use super::measuring::Measuring;
use super::{Baseline, Batch, Halt, Measured};
use crate::job::Job;
use crate::probing::Probing;
use crate::results::Results;
use crate::stored::{Record, today};
use crate::warm::{self, RunSoFar};
use crate::{Fallback, Tally};

pub(crate) struct FirstLoad<'f, 'c> {
    batch: &'f Batch<'f, 'c>,
    probing: &'f Probing<'c>,
    started: Instant,
    /// For each file that stayed loaded, how long its first run took.
    first_runs: Mutex<BTreeMap<String, Duration>>,
    /// When the earliest of those came to its end.
    first_end: Mutex<Option<Duration>>,
    /// The files that have passed on the code as it is written.
    passed: Mutex<BTreeSet<String>>,
}

impl FirstLoad<'_, '_> {
    /// Records a file whose `first` run has passed, so that its outcomes count at once. Returns false for a wary one.
    pub fn takes(&self, file: &String, first: &Results, run: &RunSoFar) -> bool {
        lock(&self.first_end).get_or_insert(self.started.elapsed());
        let mut measured = {
            let so_far = run.results();
            if so_far.effects_of(file).next().is_some() || !so_far.stops.is_empty() {
                return false;
            }
            Measured::of(file, &self.batch.code.files, &so_far, Some(self.probing))
        };
        lock(&self.first_runs).insert(file.clone(), first.duration);
        // Some runners tell their own results only at their end.
        measured.tally = Tally::of(first.tests.iter());
        self.batch.record(file, measured, &self.batch.check.present()).is_ok()
    }

    pub fn lacks_a_pass(&self, file: &str) -> bool {
        self.batch.standing().records.get(self.batch.turn_of(file)).is_none_or(Record::lacks_a_pass)
    }

    pub fn note_pass(&self, file: &str) {
        lock(&self.passed).insert(file.to_owned());
    }

    /// How long `files` would take without their faults, at most.
    fn clean_time(&self, files: &[String], run: &Results) -> Duration {
        let (first_runs, first_end) = (lock(&self.first_runs), *lock(&self.first_end));
        let own: Option<Duration> = files.iter().map(|file| first_runs.get(file)).sum();
        let own = own.map(|own| if run.shares_modules { Duration::ZERO } else { own });
        first_end.zip(own).map_or(run.duration, |(start, own)| run.duration.min(start + own))
    }
}

/// The files that a run which came to its end cannot vouch for.
fn wary_files(files: &[String], run: &Results) -> Vec<String> {
    let failures = run.failures();
    let is_blamed = |file: &String| {
        let may_be_the_cause = |cause: &Option<String>| {
            run.shares_modules || cause.as_ref().is_none_or(|it| it == file || !files.contains(it))
        };
        failures.iter().any(|failure| may_be_the_cause(&failure.file))
    };
    let has_retried = |file: &String| {
        run.tests.iter().any(|it| it.status == Status::Retried && it.name.file == *file)
    };
    let is_wary = |file: &&String| {
        is_blamed(file) || has_retried(file) || run.effects_of(file).next().is_some()
    };
    files.iter().filter(is_wary).cloned().collect()
}

impl<'c> Batch<'_, 'c> {
    /// Gives what is left to fresh processes. What this run leaves open comes up again in a later batch.
    pub(super) fn load_once(
        &self,
        aims: &[(usize, Vec<usize>)],
    ) -> Result<Option<Measuring<'c>>, Halt> {
        let (files, known_before) = (&self.code.files, self.check.amount_known());
        let probing = Probing::new(self.targets(), aims, &self.code, true);
        let first_load = FirstLoad {
            batch: self,
            probing: &probing,
            started: Instant::now(),
            first_runs: Mutex::default(),
            first_end: Mutex::default(),
            passed: Mutex::default(),
        };
        let job =
            Job { most_bytes: Some(self.most_bytes_unmeasured(files)), ..probing.job_for(files) };
        let mut run = warm::with_loaded_files(self, &probing, job, Some(&first_load), |it| {
            self.run_real(it)
        })?;
        *lock(&self.shares_modules) = run.shares_modules;
        if !run.stops.is_empty() {
            // Tests that act come in packages, and each would end a run.
            let stopped = run.stops.iter().flat_map(|stop| match &stop.place.file {
                Some(file) if files.contains(file) => std::slice::from_ref(file),
                _ => files,
            });
            stopped.for_each(|file| self.check.beware_of_package(file));
            return Ok(None);
        }
        let is_cut_short = run.is_abandoned || run.is_out_of_memory;
        if is_cut_short && self.check.amount_known() > known_before {
            return Ok(None);
        }
        if is_cut_short || run.refusal.is_some() || !run.has_started {
            self.check.beware_of(files);
            return Ok(None);
        }
        let wary = wary_files(files, &run);
        self.check.beware_of(&wary);
        let taken = run.files();
        let others = files.iter().filter(|file| !wary.contains(file)).cloned();
        let (clean, left): (Vec<String>, Vec<String>) =
            others.partition(|file| taken.contains(file.as_str()));
        // The runner leaves these out, or they hold no test. A plain run tells which.
        self.check.beware_of(&left);
        let (now, passed) = (self.check.present(), lock(&first_load.passed).clone());
        for file in &clean {
            self.record(file, Measured::of(file, files, &run, Some(&probing)), &now)?;
            if let Some(record) = self.standing().records.get_mut(self.turn_of(file)) {
                record.passed_on = passed.contains(file).then(today).or(record.passed_on);
            }
        }
        run.duration = first_load.clean_time(&clean, &run);
        let baseline = Baseline::new(run, &probing, BTreeSet::new());
        Ok(Some(Measuring { files: clean, probing, baseline, fallback: Fallback::NotWarm }))
    }
}
