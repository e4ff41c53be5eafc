//! From a whole change to what is left of it. A check reads the records, and does what is missing, a batch of test
//! files at a time. So a second check, and one that goes on after a time limit, are no different from a first.

mod progress;
mod schedule;
mod status;
#[cfg(test)]
mod tests;
mod wary;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use std::sync::{Mutex, OnceLock};
use std::time::Duration;

use acm_base::process::Host;
use acm_base::prose::list;
use acm_base::{Result, Warning, WarningCode, cores, lock, paths};
use acm_survey::{Survey, Workspace};

use self::progress::Progress;
use self::schedule::{Need, Schedule};
pub use self::status::{Blocked, Status};
use crate::batch::{Batch, Halt};
use crate::clock::Time;
use crate::evidence::standing_of;
use crate::job::{Launched, Launcher, Offer, StartName, Wish};
use crate::launch::with_launcher;
use crate::standing::{FaultKey, Known, Standing};
use crate::stored::{Cache, Installed, Present, Record, Recorder, Turn, now_in_millis};
use crate::{Clock, Findings, Obstacle, Targets};

/// A first batch takes this many test files for each core, so that its workers stay busy.
const FILES_FOR_A_CORE: usize = 2;
/// Each batch may be twice as large as the last, up to this many times the first.
const MOST_SCALE: usize = 8;
/// A call with less time than this may be cut short, and a run that is cut short leaves no record.
const AMPLE_TIME: Duration = Duration::from_secs(3600);

/// Answers with what is known so far, and waits. It gives the time of the call that goes on, if one does.
type Pause<'p> = dyn Fn(Status) -> Option<Duration> + Sync + 'p;

pub struct Settings<'c> {
    pub workspace: &'c Workspace<'c>,
    pub survey: &'c Survey,
    pub targets: &'c Targets<'c>,
    pub cache: &'c Cache,
    pub clock: &'c Clock,
    pub progress: &'c (dyn Fn(&str) + Sync),
    /// When the first call of this check began, in milliseconds.
    pub began: u64,
    /// It goes on from a cursor, so it must get further even where that takes more than its time.
    pub goes_on: bool,
    /// Records from before this check count.
    pub uses_cache: bool,
    /// Every test runs anew and twice, and tries every fault that it reaches.
    pub is_verifying: bool,
    /// Each fault gets processes of its own, and no test file stays loaded.
    pub is_fresh: bool,
    /// This call tries at most this many faults.
    pub most_faults: usize,
    /// For each source, this many rows of missed faults are watched.
    pub most_watched: usize,
}

pub struct Check<'c> {
    pub(crate) settings: Settings<'c>,
    pub(crate) standing: Mutex<Standing<'c>>,
    /// The targets, the most urgent first.
    order: Vec<usize>,
    /// All test files that may run.
    tests: Vec<String>,
    /// Those that load only unchanged sources. They run where a fault needs them, and all others must pass.
    spare: HashSet<String>,
    /// The folder of each test's package.
    packages: HashMap<String, String>,
    /// The faults that this call may try.
    allowed: HashSet<FaultKey>,
    /// How much the records knew when this call began.
    known_at_first: usize,
    /// The test files that this call has begun to run, and those whose batch is under way.
    ran: Mutex<BTreeSet<String>>,
    running: Mutex<Vec<String>>,
    /// See [`Check::is_wary`].
    wary: Mutex<HashSet<String>>,
    installed: Mutex<Installed>,
    pub(crate) progress: Progress,
    /// These files were edited while the check went on.
    edited: OnceLock<Vec<String>>,
    warnings: Mutex<Vec<Warning>>,
}

impl<'c> Check<'c> {
    /// Takes in what is stored, and runs nothing. `related` has the tests of each target, the nearest first, and
    /// `more` further tests that must pass. `order` has the most urgent target first.
    pub fn new(
        settings: Settings<'c>,
        related: Vec<Vec<String>>,
        more: &[String],
        order: Vec<usize>,
    ) -> Self {
        let Settings { workspace, targets, began, .. } = settings;
        let tests = Vec::from_iter(
            related.iter().flatten().chain(more).cloned().collect::<BTreeSet<String>>(),
        );
        let of_changed = targets.list.iter().zip(&related).filter(|it| it.0.has_changed);
        let breakable: HashSet<&String> = of_changed.flat_map(|it| it.1).chain(more).collect();
        let spare = tests.iter().filter(|test| !breakable.contains(test)).cloned().collect();
        let reuses = settings.uses_cache && !settings.is_verifying;
        let mut records = settings.cache.all();
        let acting = records.iter().filter(|it| it.has_effects);
        let wary = Mutex::new(acting.map(|it| it.turn.file.clone()).collect());
        let is_of_this_check = |it: &Record| it.made >= began && (settings.goes_on || reuses);
        records.retain(|it| is_of_this_check(it) || reuses && !it.is_for_one_check);
        let standing = standing_of(workspace, targets, related, &tests, records);
        let by_weight =
            Findings::of(targets).faults.into_iter().map(|state| (state.target, state.place));
        let untried = by_weight.filter(|&fault| matches!(standing.known(fault), Known::Waiting(_)));
        Self {
            allowed: untried.take(settings.most_faults).collect(),
            known_at_first: amount_known(&standing),
            packages: tests
                .iter()
                .map(|test| (test.clone(), workspace.repo.package_of(test).dir))
                .collect(),
            progress: Progress::new(&standing),
            standing: Mutex::new(standing),
            settings,
            order,
            tests,
            spare,
            ran: Mutex::default(),
            running: Mutex::default(),
            wary,
            installed: Mutex::default(),
            edited: OnceLock::new(),
            warnings: Mutex::default(),
        }
    }

    /// The tests that `is_own` refuses run only where a fault needs them, since another shard sees that they pass.
    pub fn answering_for(mut self, is_own: impl Fn(&str) -> bool) -> Self {
        self.spare.extend(self.tests.iter().filter(|test| !is_own(test)).cloned());
        self
    }

    /// Runs tests until nothing is left to try, or the time is up. `adapters` is the folder of our own scripts.
    pub fn run(&self, host: &dyn Host, adapters: &Path, pause: Option<&Pause>) -> Result<()> {
        let Settings { workspace, targets, clock, .. } = self.settings;
        let answer_and_wait = || pause?(self.status().ok()?);
        let time = Time { clock, answer_and_wait: pause.is_some().then_some(&answer_and_wait) };
        let work = |launcher: &mut dyn Launcher| self.run_with(launcher, time);
        let ended = with_launcher(workspace, host, adapters, &targets.paths(), None, work);
        if let Some(((), warnings)) = workspace.cancel.unless_interrupted(ended)? {
            self.warn(warnings);
        }
        Ok(())
    }

    pub(crate) fn is_spec(&self, test: &str) -> bool {
        self.settings.workspace.inventory.is_spec(test)
    }

    fn is_allowed(&self, fault: FaultKey) -> bool {
        self.settings.most_faults == usize::MAX || self.allowed.contains(&fault)
    }

    /// A spec waits for all other tests, since each fault that they catch saves a run of it.
    fn next_in_line(&self) -> Vec<(Turn, Need)> {
        let waiting =
            Schedule::new(self, &lock(&self.standing), &|it| self.is_allowed(it)).waiting();
        let (specs, others): (Vec<_>, Vec<_>) =
            waiting.into_iter().partition(|it| self.is_spec(&it.0.file));
        if others.is_empty() { specs } else { others }
    }

    pub(crate) fn run_with(&self, launcher: &mut dyn Launcher, time: Time) -> Result<()> {
        let mut left_by: HashMap<String, Vec<StartName>> = HashMap::new();
        let (mut last_start, mut size) = (None, 0);
        loop {
            let waiting = self.next_in_line();
            if waiting.is_empty() || !time.go_on() {
                return self.settings.workspace.cancel.check();
            }
            let wish = |(turn, _): &(Turn, Need)| Wish {
                file: turn.file.clone(),
                run_by: lock(&self.standing).records.of(&turn.file)[..turn.number]
                    .iter()
                    .map(|it| it.start.clone())
                    .collect(),
                left_by: left_by.get(&turn.file).cloned().unwrap_or_default(),
            };
            let wishes: Vec<Wish> = waiting.iter().map(wish).collect();
            let offer = match launcher.launch(&wishes, &|| time.go_on())? {
                Launched::Runner(offer) => offer,
                Launched::OutOfTime => return self.settings.workspace.cancel.check(),
                Launched::Nothing(files, obstacle) => {
                    let turns = waiting
                        .into_iter()
                        .map(|it| it.0)
                        .filter(|turn| files.contains(&turn.file));
                    self.close(&Vec::from_iter(turns), obstacle)?;
                    continue;
                }
            };
            if last_start.replace(offer.name.clone()).as_ref() != Some(&offer.name) {
                size =
                    if time.left() > AMPLE_TIME { MOST_SCALE * first_size() } else { first_size() };
                // The command may have installed or generated something on its way to the runner.
                *lock(&self.installed) = Installed::default();
                if self.drop_what_the_command_changed() {
                    continue;
                }
            }
            let has_time = time.can_pause() || time.left() > AMPLE_TIME;
            // Each batch of specs starts the app.
            let most = if self.is_spec(&waiting[0].0.file) { usize::MAX } else { size };
            let (turns, need) = self.next_batch(&waiting, &offer, most, has_time);
            let names: Vec<&str> = turns.iter().map(|turn| paths::file_name(&turn.file)).collect();
            self.tell(&format!("Running {}", list(&names, 4)));
            let known_before = (self.amount_known(), lock(&self.wary).len());
            let ran = match self.run_batch(&turns, need, &offer, time) {
                Ok(ran) => ran,
                Err(Halt::Failed(error)) => return Err(error),
                Err(Halt::Edited(files)) => {
                    self.edited.set(files).ok();
                    return Ok(());
                }
                Err(Halt::OutOfTime | Halt::Unattributed(_) | Halt::LeftData(_)) => return Ok(()),
            };
            if ran.left_out.is_empty()
                && (self.amount_known(), lock(&self.wary).len()) == known_before
                && self.next_in_line() == waiting
            {
                return Ok(());
            }
            ran.left_out
                .into_iter()
                .for_each(|file| left_by.entry(file).or_default().push(offer.name.clone()));
            // A runner that loads all files whichever it is asked for gains nothing from small batches.
            size = if ran.shares_modules {
                usize::MAX
            } else {
                size.saturating_mul(2).min(MOST_SCALE * first_size())
            };
        }
    }

    /// Takes the most urgent files that the runner may run. Those that need only pass go together where time allows.
    fn next_batch(
        &self,
        waiting: &[(Turn, Need)],
        offer: &Offer,
        size: usize,
        has_time: bool,
    ) -> (Vec<Turn>, Need) {
        let offered: HashSet<&String> = offer.files.iter().map(|(file, _)| file).collect();
        let offered = waiting.iter().filter(|(turn, _)| offered.contains(&turn.file));
        let need = offered.clone().map(|it| it.1).min().unwrap_or(Need::Pass);
        let mut turns = Vec::from_iter(
            offered.filter(|it| it.1 == need || self.is_spec(&it.0.file)).map(|it| it.0.clone()),
        );
        if need != Need::Pass {
            let is_wary = turns.first().is_some_and(|turn| self.is_wary(turn));
            turns.retain(|turn| self.is_wary(turn) == is_wary);
        }
        turns.truncate(if need == Need::Pass && has_time { usize::MAX } else { size });
        (turns, need)
    }

    /// A build or a generator may have rewritten what a stored record rests on. Returns true if it has.
    fn drop_what_the_command_changed(&self) -> bool {
        let present = self.present();
        let (mut standing, ran) = (lock(&self.standing), lock(&self.ran));
        let before = standing.records.iter().count();
        standing.records.retain(|record| ran.contains(&record.turn.file) || record.holds(&present));
        standing.records.iter().count() < before
    }

    /// Where nothing says which file is the cause of a failure, each half runs by itself.
    fn run_batch(
        &self,
        turns: &[Turn],
        need: Need,
        offer: &Offer,
        time: Time,
    ) -> std::result::Result<Ran, Halt> {
        let batch = Batch::new(self, time, offer, turns)?;
        let offered: Vec<&str> = offer.files.iter().map(|it| it.0.as_str()).collect();
        let aims = Schedule::new(self, &lock(&self.standing), &|fault| self.is_allowed(fault))
            .aims(turns, &offered);
        lock(&self.ran).extend(batch.code.files.iter().cloned());
        lock(&self.running).clone_from(&batch.code.files);
        let ended = batch.run((need != Need::Pass).then_some(&aims));
        lock(&self.running).clear();
        batch.code.files.iter().for_each(|file| self.progress.finish(file));
        if !matches!(ended, Err(Halt::Edited(_))) {
            self.store(turns);
        }
        let mut ran = Ran {
            left_out: lock(&batch.left_out).clone(),
            shares_modules: *lock(&batch.shares_modules),
        };
        match ended {
            Err(Halt::Unattributed(files)) => {
                let turns: Vec<Turn> =
                    turns.iter().filter(|it| files.contains(&it.file)).cloned().collect();
                for half in turns.chunks(turns.len().div_ceil(2)) {
                    ran.left_out.extend(self.run_batch(half, need, offer, time)?.left_out);
                }
            }
            other => other?,
        }
        Ok(ran)
    }

    /// Ends turns that no runner takes. Without an obstacle, they only count for nothing.
    fn close(&self, turns: &[Turn], obstacle: Option<Obstacle>) -> Result<()> {
        let files: Vec<String> = turns.iter().map(|turn| turn.file.clone()).collect();
        let recorder = Recorder::new(self.settings.workspace, &files, self.present())?;
        turns.iter().for_each(|turn| self.block(turn, obstacle.clone(), &recorder));
        self.store(turns);
        Ok(())
    }

    /// The cause of an obstacle may lie outside the inputs of a record, so it holds for one check only.
    pub(crate) fn block(&self, turn: &Turn, obstacle: Option<Obstacle>, recorder: &Recorder) {
        let is_for_one_check = obstacle.is_some();
        let mut record = Record {
            turn: turn.clone(),
            made: now_in_millis(),
            obstacle,
            is_for_one_check,
            ..Record::default()
        };
        recorder.seal(&mut record, None, &recorder.before).ok();
        lock(&self.standing).records.insert(record);
    }

    fn store(&self, turns: &[Turn]) {
        let Settings { cache, targets, .. } = self.settings;
        let (present, sources) = (self.present(), targets.paths());
        for turn in turns {
            let Some(mut record) = lock(&self.standing).records.get(turn).cloned() else {
                continue;
            };
            let can_merge = |it: &Record| it.can_be_reused(&present);
            if let Some(other) = cache
                .get(turn)
                .filter(|it| self.settings.uses_cache && can_merge(it) && can_merge(&record))
            {
                record.take_over(other, |path| !sources.contains(&path), &present);
            }
            if let Err(cause) = cache.put(&record) {
                let message = format!(
                    "The results cannot be stored, so the next call runs every test again: {cause}. Make the repository's git folder writable."
                );
                self.warn([Warning::new(WarningCode::NotStored, message)]);
            }
        }
        cache.prune();
    }

    /// The project as it is now, apart from the installed packages that were looked at before.
    pub(crate) fn present(&self) -> Present<'c> {
        Present::with(self.settings.workspace.repo, lock(&self.installed).clone())
    }

    pub(crate) fn amount_known(&self) -> usize {
        amount_known(&lock(&self.standing))
    }

    pub(crate) fn warn(&self, warnings: impl IntoIterator<Item = Warning>) {
        lock(&self.warnings).extend(warnings);
    }

    pub(crate) fn has_passed_in_an_earlier_call(&self, turn: &Turn) -> bool {
        let is_of_this_check =
            |record: &Record| record.has_passed() && record.made >= self.settings.began;
        self.settings.goes_on
            && lock(&self.standing).records.get(turn).is_some_and(is_of_this_check)
    }

    pub(crate) fn must_get_further(&self) -> bool {
        self.settings.goes_on && self.amount_known() <= self.known_at_first
    }
}

/// What a batch has shown of its runner.
struct Ran {
    /// The test files that it leaves out.
    left_out: Vec<String>,
    shares_modules: bool,
}

fn first_size() -> usize {
    FILES_FOR_A_CORE * cores()
}

/// This number grows with each thing that is learnt.
fn amount_known(standing: &Standing) -> usize {
    let of_record = |record: &Record| {
        let of_entry = |entry: &crate::stored::Entry| {
            let settled =
                entry.marks.values().filter(|mark| mark.outcome != crate::Outcome::NotReached);
            usize::from(entry.is_measured())
                + settled
                    .map(|mark| 1 + usize::from(mark.outcome != crate::Outcome::NotTried))
                    .sum::<usize>()
        };
        1 + usize::from(record.has_passed())
            + usize::from(record.has_passed_with_points)
            + record.entries.values().map(of_entry).sum::<usize>()
    };
    standing.records.iter().map(of_record).sum()
}
