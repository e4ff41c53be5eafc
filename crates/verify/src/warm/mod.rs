//! Tries faults inside the measuring run. The runner takes its test files in its own order and with its own
//! number of workers. Each file stays loaded after its first run, until every fault that it reaches and that
//! no other file has caught has been tried in it. Where a file has much left to do and the machine has room,
//! further runs load *copies* of it, which take faults from the same queue.

mod choice;
mod copy;
mod feed;
mod loaded;
mod session;
mod slots;
mod watching;

use std::collections::{BTreeSet, VecDeque};
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Mutex, OnceLock};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use acm_base::{cores, lock, paths};
use acm_runners::Status;

use self::copy::CopyRun;
pub(crate) use self::feed::RunSoFar;
use self::loaded::LoadedFile;
pub(crate) use self::session::Session;
use self::session::Silence;
use self::slots::Slots;
use crate::batch::{Baseline, Batch, FirstLoad, LONGEST_WAIT};
use crate::job::{Job, OnLoad};
use crate::probing::{Candidate, Probing};
use crate::protocol::Finding;
use crate::results::Results;
use crate::stored::Mark;
use crate::{Fallback, Outcome, Remark};

/// A copy is started where each copy would otherwise still work for this many times as long as a start takes.
const WORTH_A_START: f64 = 1.5;
/// A file that faults have spoilt is loaded anew in another process up to this often.
const MOST_SUCCESSORS: usize = 4;

struct WarmRun<'w, 'c> {
    batch: &'w Batch<'w, 'c>,
    probing: &'w Probing<'c>,
    job: Job<'w>,
    /// This is set where no run on the real code has come before.
    first_load: Option<&'w FirstLoad<'w, 'c>>,
    slots: Slots,
    started: Instant,
    /// The time from the start of the runner to that of its first test file.
    start_time: OnceLock<Duration>,
}

/// The faults that one test file has yet to try, with all its copies.
struct Queue<'w> {
    /// The file's place among the files of the run.
    place: usize,
    waiting: Mutex<VecDeque<&'w Candidate>>,
    /// How many faults were tried, and how long they took.
    spent: Mutex<(u32, Duration)>,
    /// How many copies are loading or loaded, counting the file itself.
    copies: AtomicU32,
    /// How long a new copy takes to make its first run.
    start_time: Duration,
}

/// How a loaded file came to take no more faults.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Stop {
    Done,
    /// A fault has left something behind, so that the tests fail without it too.
    Spoilt,
    Silent(Silence),
}

/// `run` makes the run of the job that it is given. A fault that no loaded file settles is left without an outcome.
pub(crate) fn with_loaded_files<'c, T>(
    batch: &Batch<'_, 'c>,
    probing: &Probing<'c>,
    job: Job,
    first_load: Option<&FirstLoad<'_, 'c>>,
    run: impl FnOnce(&Job) -> T,
) -> T {
    let warm = WarmRun {
        batch,
        probing,
        job,
        first_load,
        slots: Slots::new(cores()),
        started: Instant::now(),
        start_time: OnceLock::new(),
    };
    run(&Job { on_load: Some(&warm), ..job })
}

fn has_passed(first: &Results) -> bool {
    first.failures().is_empty() && first.stops.is_empty() && first.count(&[Status::Retried]) == 0
}

impl Queue<'_> {
    fn is_empty(&self) -> bool {
        lock(&self.waiting).is_empty()
    }

    /// What each copy of the file would need for the rest, going by the faults so far.
    fn time_to_go(&self) -> Duration {
        let ((tried, spent), left) = (*lock(&self.spent), lock(&self.waiting).len() as u32);
        spent.checked_div(tried).unwrap_or_default() * left / self.copies.load(Ordering::Relaxed)
    }
}

impl<'w, 'c> WarmRun<'w, 'c> {
    /// A check that may pause is never out of time: this call waits until its pause is over.
    fn is_out_of_time(&self) -> bool {
        let time = self.batch.time;
        time.left().is_zero() && !time.can_pause()
            || self.batch.check.settings.workspace.cancel.is_cancelled()
    }

    fn load<'l, 's>(
        &'l self,
        session: &'l mut Session<'s>,
        first: Results,
    ) -> LoadedFile<'l, 's, 'c> {
        LoadedFile::new(session, self.batch, Baseline::new(first, self.probing, BTreeSet::new()))
    }

    /// Settles the faults that the file does not reach. A fault whose code also ran where the file cannot switch
    /// it on is left to a fresh process, since a real edit would be there too.
    fn queue_for(&self, place: usize, loaded: &LoadedFile, elsewhere: &BTreeSet<u32>) -> Queue<'w> {
        let (file, mut waiting) = (&self.job.tests[place], VecDeque::new());
        for candidate in &self.probing.candidates {
            if !self.is_due(file, candidate) {
                continue;
            }
            if candidate.points().iter().any(|point| elsewhere.contains(point)) {
                self.batch.mark(file, candidate.key, Mark::left_to_fresh(Fallback::NoSwitch));
            } else if loaded.reaches(candidate) {
                waiting.push_back(candidate);
            } else {
                self.batch.mark(file, candidate.key, Mark::of(Finding::Unreached));
            }
        }
        Queue {
            place,
            waiting: Mutex::new(waiting),
            spent: Mutex::default(),
            copies: AtomicU32::new(1),
            start_time: self.start_time.get().copied().unwrap_or_default() + loaded.load_time(),
        }
    }

    fn is_due(&self, file: &str, candidate: &Candidate) -> bool {
        let (standing, turn) = (self.batch.standing(), self.batch.turn_of(file));
        standing.mark_of(turn, candidate.key).is_none() && standing.waits_for(turn, candidate.key)
    }

    /// A fault that has ended one process would end the next.
    fn is_unsteady(&self, candidate: &Candidate) -> bool {
        let standing = self.batch.standing();
        let mut marks =
            self.batch.turns.iter().filter_map(|turn| standing.mark_of(turn, candidate.key));
        marks.any(|mark| mark.fallback == Some(Fallback::Unsteady))
    }

    /// Tries faults until none is left. `between` is called after each.
    fn drain(&self, queue: &Queue, loaded: &mut LoadedFile, between: &dyn Fn(&LoadedFile)) -> Stop {
        let file = &self.job.tests[queue.place];
        while !self.is_out_of_time() {
            let Some(candidate) = lock(&queue.waiting).pop_front() else { break };
            if !self.is_due(file, candidate) || self.is_unsteady(candidate) {
                continue;
            }
            let (started, fault) = (Instant::now(), self.batch.fault(candidate.key));
            let (source, test) = (paths::file_name(&fault.source.path), paths::file_name(file));
            self.batch.progress(&format!("Trying a fault at {source}:{}, in {test}", fault.line));
            let (mark, silence) = match loaded.try_fault(fault, candidate) {
                Ok(mark) => (mark, None),
                Err(silence) if self.is_out_of_time() => return Stop::Silent(silence),
                Err(silence) => (Mark::left_to_fresh(Fallback::Unsteady), Some(silence)),
            };
            if self.first_load.is_some() && loaded.is_run_stopped() {
                return Stop::Silent(Silence::Lost);
            }
            self.batch.mark(file, candidate.key, mark);
            let mut spent = lock(&queue.spent);
            *spent = (spent.0 + 1, spent.1 + started.elapsed());
            drop(spent);
            if let Some(silence) = silence {
                return Stop::Silent(silence);
            }
            if loaded.is_spoilt() && loaded.may_have_copies() {
                return Stop::Spoilt;
            }
            between(loaded);
        }
        Stop::Done
    }

    fn start_copy_if_due<'s>(
        &'s self,
        queue: &'s Queue<'w>,
        loaded: &LoadedFile,
        threads: &'s Scope<'s, '_>,
    ) {
        if queue.time_to_go().min(self.batch.time.left()) > queue.start_time.mul_f64(WORTH_A_START)
            && loaded.has_room_for_a_copy()
            && loaded.may_have_copies()
            && let Some(slot) = self.slots.take_for_a_copy()
        {
            queue.copies.fetch_add(1, Ordering::Relaxed);
            threads.spawn(move || {
                CopyRun::new(self, queue, slot).run();
                queue.copies.fetch_sub(1, Ordering::Relaxed);
            });
        }
    }

    /// A pass that fails here may fail on what the faults have left, so the file then gets a plain run.
    fn try_as_written(&self, file: &str, loaded: &mut LoadedFile) -> Stop {
        let is_due = |it: &&FirstLoad| it.lacks_a_pass(file) && !self.is_out_of_time();
        let Some(first_load) = self.first_load.filter(is_due) else { return Stop::Done };
        match loaded.passes_as_written(&self.probing.real_texts) {
            Ok(true) => first_load.note_pass(file),
            Ok(false) => {}
            Err(silence) => return Stop::Silent(silence),
        }
        Stop::Done
    }

    /// This comes last, since a made-up input may leave anything behind in the process.
    fn watch(
        &self,
        file: &str,
        loaded: &mut LoadedFile<'_, '_, 'c>,
        mut tried: Vec<&Candidate>,
    ) -> Stop {
        tried.retain(|candidate| {
            let standing = self.batch.standing();
            let mark = standing.mark_of(self.batch.turn_of(file), candidate.key);
            mark.is_some_and(|it| {
                it.outcome == Outcome::Missed && it.remark != Some(Remark::OnlySlow)
            })
        });
        let has_time = || !self.is_out_of_time();
        watching::watch(self.batch, self.probing, loaded, file, &tried, &has_time)
            .map_or_else(Stop::Silent, |()| Stop::Done)
    }

    /// Lets other processes go on with a spoilt file.
    fn succeed(&self, queue: &Queue<'w>) {
        for _ in 0..MOST_SUCCESSORS {
            let copy = CopyRun::new(self, queue, self.slots.take());
            if queue.is_empty() || self.is_out_of_time() || !copy.into_successor().run() {
                break;
            }
        }
    }
}

impl OnLoad for WarmRun<'_, '_> {
    fn first_switch(&self) -> u32 {
        self.probing.first_switch
    }

    fn fills_cores(&self) -> bool {
        self.first_load.is_some()
    }

    fn work_on(&self, mut session: Session) -> bool {
        self.start_time.get_or_init(|| self.started.elapsed());
        let Some(place) = self.job.tests.iter().position(|it| it == session.file) else {
            return true;
        };
        let (file, slot) = (&self.job.tests[place], self.slots.take());
        // Nothing has shown yet that the file comes to an end at all.
        let time_limit = self.first_load.map_or(Duration::MAX, |_| LONGEST_WAIT);
        let first = match session.first_run(time_limit) {
            Ok(first) if has_passed(&first) => first,
            Err(Silence::Lost) => return session.is_over(),
            _ => return true,
        };
        if self.first_load.is_some_and(|it| !it.takes(file, &first, session.run)) {
            return true;
        }
        let mut loaded = self.load(&mut session, first);
        let queue = &self.queue_for(place, &loaded, &loaded.points_elsewhere());
        let tried = Vec::from_iter(lock(&queue.waiting).iter().copied());
        let mut stop = thread::scope(|threads| {
            let _slot = slot;
            match self.drain(queue, &mut loaded, &|it| self.start_copy_if_due(queue, it, threads)) {
                Stop::Done => self.try_as_written(file, &mut loaded),
                other => other,
            }
        });
        if stop == Stop::Done {
            stop = self.watch(file, &mut loaded, tried);
        }
        if stop == Stop::Spoilt {
            self.succeed(queue);
        }
        self.batch.check.progress.finish(file);
        stop != Stop::Silent(Silence::Lost)
    }

    /// A stop outside the passes voids all later ones, and only a plain run can show that the act is the real code's.
    fn is_needless(&self, run: &RunSoFar) -> bool {
        self.first_load.is_some() && run.is_stopped()
    }
}
