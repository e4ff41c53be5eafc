//! The run on the real code as it is written, with no guard.

use std::collections::BTreeMap;

use acm_base::lock;
use acm_runners::{Affected, Status};

use super::{Batch, Halt, Measured};
use crate::job::Job;
use crate::results::{Ran, Results};
use crate::stored::Turn;
use crate::{Failure, Obstacle, Tally, Verdict, compiled};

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
        self.run.iter().flat_map(|run| run.effects_of(file)).any(|it| it.on != Affected::File)
    }
}

type Blame = BTreeMap<String, Vec<Failure>>;

/// Sorts the failures of a run by the file that is their cause.
pub(super) fn blame(files: &[String], run: &Results) -> Result<Blame, Halt> {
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

impl Batch<'_, '_> {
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
        let now = self.check.present();
        for file in &files {
            self.record(file, Measured::of(file, &self.code.files, &run, None), &now)?;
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
    pub(super) fn started(&self, files: &[String], run: Results) -> Option<Results> {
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

    pub(super) fn block_retried(&self, file: &str, run: &Results) -> bool {
        let retried =
            run.tests.iter().filter(|it| it.status == Status::Retried && it.name.file == file);
        let failures: Vec<Failure> = retried.map(Ran::failure).collect();
        let has_retried = !failures.is_empty();
        if has_retried {
            self.block_with_tally(file, Obstacle::of_failures(Verdict::Flaky, failures), run);
        }
        has_retried
    }
}
