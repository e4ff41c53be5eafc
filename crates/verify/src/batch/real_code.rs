//! The runs on the real code: one as it is, and one with points in it that measures.

use std::collections::{BTreeMap, BTreeSet};

use acm_base::prose::list;
use acm_base::{Warning, WarningCode, lock};
use acm_runners::{Affected, Status};

use super::baseline::most_bytes;
use super::{Baseline, Batch, Halt, Measured};
use crate::job::Job;
use crate::probing::Probing;
use crate::results::{Ran, Results, TestName};
use crate::stored::{Present, Record, Turn, now_in_millis};
use crate::warm::{self, Room};
use crate::{Failure, Fallback, Obstacle, Tally, Verdict, compiled};

/// After this many starts of a warm run, another costs more than the fresh runs that it would save.
const MOST_WARM_STARTS: usize = 6;
/// The cap on a warm run in a call that goes on from an earlier one, and so has no plain run to go by.
const UNMEASURED_BYTES: u64 = 6 << 30;
/// Points make a run take at most this many times as long.
const POINTS_SLOWDOWN: u32 = 2;

/// The files that pass on the real code.
pub(super) struct Passed {
    pub files: Vec<String>,
    /// A call that goes on from an earlier one does not repeat that one's run.
    pub run: Option<Results>,
}

impl Passed {
    /// Whether a file starts programs or changes a server's data. It is then measured for real and never stays
    /// loaded, since only a whole run can repeat that, and a second real run shows which of its values vary.
    pub fn acts(&self, file: &str) -> bool {
        self.run.iter().flat_map(|run| &run.effects).any(|effect| match &effect.file {
            Some(own) => own == file && effect.on != Affected::File,
            None => effect.on == Affected::Server,
        })
    }
}

/// What is left to fresh processes after the measuring run.
pub(super) struct Measuring<'c> {
    pub files: Vec<String>,
    pub probing: Probing<'c>,
    pub baseline: Baseline,
    /// Why a fault that no loaded file has given a reason for needs a fresh process.
    pub fallback: Fallback,
}

type Blame = BTreeMap<String, Vec<Failure>>;

/// Sorts the failures of a run by the file that is their cause.
fn blame(files: &[String], run: &Results) -> Result<Blame, Halt> {
    let mut blamed = Blame::new();
    for failure in run.failures() {
        let causes =
            match failure.file.as_ref().and_then(|file| files.iter().position(|it| it == file)) {
                Some(place) => &files[place..=place],
                // Such a runner loads all files whichever it is asked for, so fewer would fail as well.
                None if files.len() == 1 || run.shares_modules && run.tests.is_empty() => files,
                None => return Err(Halt::Unattributed(files.to_vec())),
            };
        causes
            .iter()
            .for_each(|file| blamed.entry(file.clone()).or_default().push(failure.clone()));
    }
    Ok(blamed)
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
    pub(super) fn pass_once(&self, is_measured_next: bool) -> Result<Option<Passed>, Halt> {
        let mut files = self.code.files.clone();
        if is_measured_next
            && self.turns.iter().all(|turn| self.check.has_passed_in_an_earlier_call(turn))
        {
            return Ok(Some(Passed { files, run: None }));
        }
        self.progress("Running the tests on the real code");
        let Some(run) =
            self.started(&files, self.run_real(&Job { tests: &files, ..Job::default() })?)
        else {
            return Ok(None);
        };
        *lock(&self.shares_modules) = run.shares_modules;
        if self.is_a_repeat_on_a_build(&run) {
            let offered = self.offer.files.iter().map(|(file, _)| file);
            let repeated = offered.filter(|file| !self.standing().records.of(file).is_empty());
            lock(&self.left_out).extend(repeated.cloned().collect::<Vec<_>>());
            return Ok(None);
        }
        let failed = blame(&files, &run)?;
        self.block_failed(&failed, &run)?;
        files.retain(|file| !failed.contains_key(file) && !self.block_retried(file, &run));
        // A runner that a failure has ended early has not left the other files out.
        let taken = run.files();
        let left = files.extract_if(.., |file| !taken.contains(file.as_str()));
        lock(&self.left_out).extend(left.filter(|_| failed.is_empty()).collect::<Vec<_>>());
        let now = Present::new(self.check.settings.workspace.repo);
        for file in &files {
            self.record(file, Measured::of(file, &self.code.files, &run, None), 1, &now)?;
        }
        files.retain(|file| !self.standing().is_idle(self.turn_of(file)));
        Ok((!files.is_empty()).then_some(Passed { files, run: Some(run) }))
    }

    /// A runner that runs tests again on a build says nothing of the sources, whether they pass or fail.
    fn is_a_repeat_on_a_build(&self, run: &Results) -> bool {
        let (workspace, sources) =
            (self.check.settings.workspace, || self.targets().list.iter().map(|it| it.source));
        self.turns.iter().all(|turn| turn.number > 0)
            && sources().all(|source| !run.loaded.contains(&source.path))
            && sources()
                .any(|source| compiled::loaded_copy(workspace, source, &run.loaded).is_some())
    }

    /// Blocks the files unless the runner got as far as its tests.
    fn started(&self, files: &[String], run: Results) -> Option<Results> {
        if run.refusal.is_none() && run.has_started {
            return Some(run);
        }
        let obstacle = match &run.refusal {
            Some(advice) => Obstacle::new(Verdict::SetupRequired, advice),
            None => Obstacle {
                failures: run.failures(),
                ..Obstacle::new(Verdict::SetupRequired, self.offer.spawner.advice())
            },
        };
        files.iter().for_each(|file| self.block(file, obstacle.clone()));
        // A runner that does not get to its files fails whichever they are.
        let others = self.offer.files.iter().map(|(file, _)| file).filter(|_| !run.has_started);
        for file in others.filter(|file| self.standing().records.of(file).is_empty()) {
            self.check.block(
                &Turn { file: file.clone(), number: 0 },
                Some(obstacle.clone()),
                &self.recorder,
            );
        }
        None
    }

    /// A second run tells a file that fails from one that is flaky.
    fn block_failed(&self, failed: &Blame, first: &Results) -> Result<(), Halt> {
        let mut files = Vec::new();
        for file in failed.keys() {
            // A build that is absent or out of date may be why it fails.
            let is_first_turn = self.turn_of(file).number == 0;
            let setup = is_first_turn.then_some(&self.offer.setup);
            let mut sources = self
                .targets()
                .list
                .iter()
                .enumerate()
                .filter(|(at, _)| self.standing().rows[*at].tests.contains(file));
            let workspace = self.check.settings.workspace;
            match sources.find_map(|(_, it)| {
                compiled::cause_of_failure(workspace, it.source, file, &first.loaded, setup)
            }) {
                Some(_) if !is_first_turn => {
                    self.check.block(self.turn_of(file), None, &self.recorder)
                }
                Some(advice) => self.block(file, Obstacle::new(Verdict::SetupRequired, advice)),
                None => files.push(file.clone()),
            }
        }
        if files.is_empty() {
            return Ok(());
        }
        self.progress("Running the tests again, since they failed");
        let again = match self.run_real(&Job { tests: &files, ..Job::default() }) {
            Err(Halt::OutOfTime) => None,
            other => Some(other?.failures()),
        };
        for file in &files {
            let is_its_own = |failure: &Failure| {
                failure.file.as_ref().is_none_or(|it| it == file || !files.contains(it))
            };
            let fails_again = again.as_ref().is_none_or(|failures| failures.iter().any(is_its_own));
            let verdict = if fails_again { Verdict::Failing } else { Verdict::Flaky };
            self.block_with_tally(
                file,
                Obstacle::of_failures(verdict, failed[file].clone()),
                first,
            );
        }
        Ok(())
    }

    fn block_with_tally(&self, file: &str, obstacle: Obstacle, run: &Results) {
        self.block(file, obstacle);
        if let Some(record) = self.standing().records.get_mut(self.turn_of(file)) {
            record.tally = Tally::of(run.tests.iter().filter(|it| it.name.file == file));
        }
    }

    fn block_retried(&self, file: &str, run: &Results) -> bool {
        let retried =
            run.tests.iter().filter(|it| it.status == Status::Retried && it.name.file == file);
        let failures: Vec<Failure> = retried.map(Ran::failure).collect();
        let has_retried = !failures.is_empty();
        if has_retried {
            self.block_with_tally(file, Obstacle::of_failures(Verdict::Flaky, failures), run);
        }
        has_retried
    }

    /// Notes what a file did in its `passes`th run.
    fn record(
        &self,
        file: &str,
        mut measured: Measured,
        passes: u8,
        now: &Present,
    ) -> Result<(), Halt> {
        let (turn, workspace) = (self.turn_of(file), self.check.settings.workspace);
        let earlier = self.standing().records.get(turn).cloned();
        let mut record =
            earlier.unwrap_or_else(|| Record { turn: turn.clone(), ..Record::default() });
        // A run with points tells apart what each file has loaded, which a plain one cannot.
        if passes > 1 {
            record.inputs.clear();
        }
        for (target, mut entry) in std::mem::take(&mut measured.entries) {
            let source = self.targets().list[target].source;
            entry.refusal =
                compiled::why_no_evidence(workspace, source, file, &measured, &self.offer.setup);
            record.measure(&self.targets().list[target], entry);
        }
        let was_for_one_check = record.is_for_one_check;
        self.recorder.seal(&mut record, Some(&measured), now).map_err(Halt::Edited)?;
        if record.is_for_one_check && !was_for_one_check {
            let message = "Its results serve only this check, because a file that it reads was written while it ran.";
            self.check.warn([Warning::about(file, WarningCode::NotStored, message)]);
        }
        record.is_for_one_check |= measured.asks_a_server;
        record.start = self.offer.name.clone();
        record.may_run_again = self.offer.files.iter().any(|(it, again)| it == file && *again);
        (record.tally, record.passes, record.made) =
            (measured.tally, passes.max(record.passes), now_in_millis());
        self.standing().records.insert(record);
        Ok(())
    }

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
        let now = Present::new(self.check.settings.workspace.repo);
        for file in &passing {
            let mut measured = Measured::of(file, files, &run, Some(&probing));
            measured.tally.passed += std::mem::take(&mut measured.tally.failed);
            self.record(file, measured, 2, &now)?;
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
        let capped = Job { most_bytes: Some(plain.map_or(UNMEASURED_BYTES, most_bytes)), ..*job };
        for _ in 0..MOST_WARM_STARTS {
            let room = plain.map(Room::beside).unwrap_or_default();
            let run =
                warm::with_loaded_files(self, probing, capped, room, |job| self.run_real(job))?;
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
