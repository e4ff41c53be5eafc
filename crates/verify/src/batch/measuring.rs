//! The run with points that follows a plain one.

use std::collections::BTreeSet;

use acm_base::prose::list;
use acm_base::{Warning, WarningCode};

use super::baseline::most_bytes;
use super::real_code::blame;
use super::{Baseline, Batch, Halt, Measured};
use crate::job::Job;
use crate::probing::Probing;
use crate::results::{Results, TestName};
use crate::{Failure, Fallback, Obstacle, Verdict, warm};

/// After this many starts of a warm run, another costs more than the fresh runs that it would save.
const MOST_WARM_STARTS: usize = 6;
/// Points make a run take at most this many times as long.
const POINTS_SLOWDOWN: u32 = 2;

/// What is left to fresh processes after the measuring run.
pub(super) struct Measuring<'c> {
    pub files: Vec<String>,
    pub probing: Probing<'c>,
    pub baseline: Baseline,
    /// Why a fault that no loaded file has given a reason for needs a fresh process.
    pub fallback: Fallback,
}

fn has_not_loaded(run: &Results) -> bool {
    let has_tests = |file: &String| run.tests.iter().any(|test| test.name.file == *file);
    run.breakages.iter().any(|(file, _)| file.as_ref().is_some_and(|file| !has_tests(file)))
        || run.tests.is_empty()
}

fn failed_tests(run: &Results, file: &str) -> BTreeSet<TestName> {
    let own = run.tests.iter().filter(|test| test.has_failed() && test.name.file == file);
    own.map(|test| test.name.clone()).collect()
}

impl<'c> Batch<'_, 'c> {
    /// Runs the files with points, and tries faults in those that stay loaded.
    pub(super) fn measure(
        &self,
        files: &[String],
        plain: Option<&Results>,
        aims: &[(usize, Vec<usize>)],
        is_acting: bool,
    ) -> Result<Option<Measuring<'c>>, Halt> {
        let is_warm = !self.check.settings.is_fresh && !is_acting;
        self.progress("Running the tests again, to see what they reach");
        let mut probing = Probing::new(self.targets(), aims, &self.code, is_warm);
        let mut run = if !is_warm || probing.candidates.is_empty() {
            self.run_real(&probing.job_for(files))?
        } else {
            self.run_warm(&probing.job_for(files), &probing, plain)?
        };
        // A compiler plugin that needs some code as it is written refuses a switch in it.
        if is_warm
            && has_not_loaded(&run)
            && has_not_loaded(&self.run_real(&probing.job_for(files))?)
        {
            probing = Probing::new(self.targets(), aims, &self.code, false);
            run = self.run_real(&probing.job_for(files))?;
        }
        let job = probing.job_for(files);
        let Some(mut run) = self.started(files, run) else { return Ok(None) };
        // A fresh run gets its time from this one, whose own is mostly that of its faults.
        run.duration =
            plain.map_or(run.duration, |plain| run.duration.min(plain.duration * POINTS_SLOWDOWN));
        let (text_bound, mut blocked) = self.text_bound(&job, &run)?;
        blocked.extend(files.iter().filter(|file| self.block_retried(file, &run)).cloned());
        // No file of such a run stays loaded beside one that fails, so the others are better run again.
        if run.shares_modules && !blocked.is_empty() {
            return Ok(None);
        }
        let passing: Vec<String> =
            files.iter().filter(|file| !blocked.contains(file)).cloned().collect();
        let now = self.check.present();
        for file in &passing {
            let mut measured = Measured::of(file, files, &run, Some(&probing));
            measured.tally.passed += std::mem::take(&mut measured.tally.failed);
            self.record(file, measured, &now)?;
        }
        let baseline = Baseline::new(run, &probing, text_bound);
        let fallback = if is_acting { Fallback::Acts } else { Fallback::NotWarm };
        Ok(Some(Measuring { files: passing, probing, baseline, fallback }))
    }

    /// A fault may hang or end a worker. The run is then made again, and that fault is left to a fresh process.
    fn run_warm(
        &self,
        job: &Job,
        probing: &Probing<'c>,
        plain: Option<&Results>,
    ) -> Result<Results, Halt> {
        let cap = plain.map_or(self.most_bytes_unmeasured(job.tests), most_bytes);
        let capped = Job { most_bytes: Some(cap), ..*job };
        for _ in 0..MOST_WARM_STARTS {
            let run =
                warm::with_loaded_files(self, probing, capped, None, |job| self.run_real(job))?;
            // What a fault has left running can fail the runner outside any test, as a late log does in Jest.
            let failures = run.failures();
            let may_be_our_doing = run.may_be_hindered()
                || !failures.is_empty() && failures.iter().all(|it| it.test.is_none());
            if run.is_abandoned || run.is_out_of_memory {
                continue;
            }
            return if may_be_our_doing { self.run_real(job) } else { Ok(run) };
        }
        self.run_real(job)
    }

    /// Tests that fail with points in the code are flaky, unless they do so again and then pass without. Gives
    /// those that do, and the files that are now blocked.
    fn text_bound(
        &self,
        job: &Job,
        measured: &Results,
    ) -> Result<(BTreeSet<TestName>, Vec<String>), Halt> {
        let failed = blame(job.tests, measured)?;
        let (mut bound, mut blocked) = (BTreeSet::new(), Vec::new());
        for (file, failures) in failed {
            self.progress("Running the tests again, since one of two runs failed");
            let tests = std::slice::from_ref(&file);
            let again = self.run_real(&Job { tests, ..*job })?;
            let repeats = !again.failures().is_empty()
                && failed_tests(&again, &file) == failed_tests(measured, &file);
            let plainly = if repeats {
                self.run_real(&Job { tests, ..Job::default() })?.failures()
            } else {
                failures.clone()
            };
            let outside: Vec<Failure> =
                failures.into_iter().filter(|it| it.test.is_none()).collect();
            let obstacle = if !plainly.is_empty() {
                Obstacle::of_failures(Verdict::Flaky, plainly)
            } else if !outside.is_empty() {
                let advice = "The tests pass on the real code, and do not load once it is marked to be measured. Make each fault's `edit` yourself, see a test fail, and undo it.";
                Obstacle { failures: outside, ..Obstacle::new(Verdict::SetupRequired, advice) }
            } else {
                bound.extend(failed_tests(measured, &file));
                continue;
            };
            self.block(&file, obstacle);
            blocked.push(file);
        }
        if !bound.is_empty() {
            let names = list(&Vec::from_iter(&bound), 3);
            let message = format!(
                "These tests fail on any change to the source's text, so they earn nothing: {names}."
            );
            self.check.warn([Warning::new(WarningCode::NotVerified, message)]);
        }
        Ok((bound, blocked))
    }
}
