//! Runs some test files under one runner, and notes in their records what they show. Most are loaded once, for
//! all that is wanted of them. The others run plainly, then with points to measure them, and then against their faults.

mod baseline;
mod first_load;
mod fresh;
mod hindrances;
mod measured;
mod measuring;
mod process;
mod real_code;

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::time::Duration;

use acm_base::{Error, lock};
use acm_faults::Fault;

pub(crate) use self::baseline::Baseline;
pub(crate) use self::first_load::FirstLoad;
pub(crate) use self::measured::Measured;
use crate::check::Check;
use crate::clock::Time;
use crate::job::{Job, Offer};
use crate::results::Results;
use crate::sight::Sight;
use crate::standing::{FaultKey, Standing};
use crate::stored::{Mark, Recorder, Turn};
use crate::test_code::TestCode;
use crate::{Failure, Obstacle, Targets};

/// A run may outlast its call by this much. Tests that hang would otherwise be paged through for ever.
pub(crate) const LONGEST_WAIT: Duration = Duration::from_secs(600);
/// Each pass of a warm run has a time limit of its own.
pub(crate) const LONGEST_WARM_RUN: Duration = Duration::from_secs(86_400);

/// Why a batch does not go on.
pub(crate) enum Halt {
    OutOfTime,
    /// Something failed, and nothing says which of these files is the cause.
    Unattributed(Vec<String>),
    /// These files were edited, so no result counts.
    Edited(Vec<String>),
    /// A run was cut short after it had changed a server's data, and the tests now fail on the real code.
    LeftData(Vec<Failure>),
    Failed(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub(crate) struct Batch<'b, 'c> {
    pub check: &'b Check<'c>,
    pub time: Time<'b>,
    pub offer: &'b Offer<'b>,
    pub turns: &'b [Turn],
    pub code: TestCode,
    recorder: Recorder<'b>,
    /// The test files that the runner leaves out.
    pub left_out: Mutex<Vec<String>>,
    /// Whether its files see the same copy of a module, once a run has shown it.
    pub shares_modules: Mutex<bool>,
}

impl<'b, 'c> Batch<'b, 'c> {
    pub fn new(
        check: &'b Check<'c>,
        time: Time<'b>,
        offer: &'b Offer<'b>,
        turns: &'b [Turn],
    ) -> Result<Self, Error> {
        let workspace = check.settings.workspace;
        let files: Vec<String> = turns.iter().map(|turn| turn.file.clone()).collect();
        let recorder = Recorder::new(workspace, &files, check.present())?;
        // What was edited since a record was made must not count as known to it.
        lock(&check.standing)
            .records
            .retain(|it| !turns.contains(&it.turn) || it.holds_within_a_check(&recorder.before));
        let code = TestCode::of(workspace, files);
        Ok(Self {
            check,
            time,
            offer,
            turns,
            code,
            recorder,
            left_out: Mutex::default(),
            shares_modules: Mutex::default(),
        })
    }

    /// Without `aims`, the files need only pass. An aim is a target to measure, with the faults to try.
    pub fn run(&self, aims: Option<&[(usize, Vec<usize>)]>) -> Result<(), Halt> {
        if let Some(aims) = aims.filter(|_| !self.turns.iter().any(|it| self.check.is_wary(it))) {
            return self.load_once(aims)?.map_or(Ok(()), |it| self.try_in_fresh_processes(&it));
        }
        let Some(passed) = self.pass_once(aims.is_some())? else { return Ok(()) };
        let Some(aims) = aims else { return Ok(()) };
        let (acting, others): (Vec<String>, Vec<String>) =
            passed.files.iter().cloned().partition(|file| passed.acts(file));
        for (files, is_acting) in [(others, false), (acting, true)] {
            if !files.is_empty()
                && let Some(measured) =
                    self.measure(&files, passed.run.as_ref(), aims, is_acting)?
            {
                self.try_in_fresh_processes(&measured)?;
            }
        }
        Ok(())
    }

    pub fn targets(&self) -> &'c Targets<'c> {
        self.check.settings.targets
    }

    pub fn fault(&self, (target, place): FaultKey) -> &'c Fault<'c> {
        &self.targets().list[target].faults[place]
    }

    pub fn standing(&self) -> std::sync::MutexGuard<'_, Standing<'c>> {
        lock(&self.check.standing)
    }

    /// `file` is one of the batch's own.
    pub fn turn_of(&self, file: &str) -> &'b Turn {
        self.turns.iter().find(|turn| turn.file == file).unwrap_or(&self.turns[0])
    }

    pub fn mark(&self, file: &str, fault: FaultKey, mark: Mark) {
        self.standing().mark(self.turn_of(file), fault, mark);
    }

    pub fn note_sight(&self, file: &str, fault: FaultKey, sight: Sight) {
        let mark = self.standing().mark_of(self.turn_of(file), fault).cloned();
        if let Some(mark) = mark {
            self.mark(file, fault, Mark { sight: Some(Box::new(sight)), ..mark });
        }
    }

    pub fn progress(&self, message: &str) {
        self.check.tell(message);
    }

    fn block(&self, file: &str, obstacle: Obstacle) {
        self.check.block(self.turn_of(file), Some(obstacle), &self.recorder);
    }

    /// A run on the real code takes the time that is left. Where the check may pause, it goes on across calls.
    fn run_real(&self, job: &Job) -> Result<Results, Halt> {
        let more = if job.on_load.is_some() { LONGEST_WARM_RUN } else { LONGEST_WAIT };
        let time_limit =
            self.time.left() + if self.time.can_pause() { more } else { Duration::ZERO };
        let run = self.time.across_calls(|| self.offer.spawner.run(&Job { time_limit, ..*job }))?;
        let run = self.accept(run)?;
        if run.is_timed_out { Err(Halt::OutOfTime) } else { Ok(run) }
    }

    /// No result counts unless the sources and tests are still those of the start. Between two calls the user
    /// may have saved any other file that the run had loaded.
    fn accept(&self, run: Results) -> Result<Results, Halt> {
        let repo = self.check.settings.workspace.repo;
        let sources = self.targets().list.iter().map(|target| target.source);
        let watched = sources.chain(self.code.sources.iter().map(AsRef::as_ref));
        let edited = watched.filter(|source| !crate::targets::is_as_read(repo, source));
        let first_pause = self.time.first_pause_after(self.recorder.started);
        let is_saved_since = |path: &&String| {
            let written = repo.absolute(path).metadata().and_then(|it| it.modified());
            first_pause.is_some_and(|since| written.is_ok_and(|time| time >= since))
        };
        let changed =
            edited.map(|source| &source.path).chain(run.loaded.iter().filter(is_saved_since));
        let changed: BTreeSet<String> = changed.cloned().collect();
        if changed.is_empty() { Ok(run) } else { Err(Halt::Edited(Vec::from_iter(changed))) }
    }
}
