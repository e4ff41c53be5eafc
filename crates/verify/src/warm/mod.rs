//! Tries faults inside the measuring run. The runner takes its test files in its own order and with its own
//! number of workers. Each file stays loaded after its first run, until every fault that it reaches and that
//! no other file has caught has been tried in it. Where a file has much left to do and the machine has room,
//! further runs load *copies* of it, which take faults from the same queue.

mod choice;
mod copy;
mod loaded;
mod session;
mod slots;

use std::collections::{BTreeSet, VecDeque};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Mutex, OnceLock, RwLock};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use acm_base::{lock, paths};
use acm_runners::Status;

use self::copy::CopyRun;
use self::loaded::LoadedFile;
pub(crate) use self::session::Session;
use self::session::Silence;
pub(crate) use self::slots::Room;
use self::slots::Slots;
use crate::Fallback;
use crate::batch::{Baseline, Batch};
use crate::job::{Job, OnLoad};
use crate::probing::{Candidate, Probing};
use crate::protocol::Finding;
use crate::stored::Mark;

/// A copy is started where each copy would otherwise still work for this many times as long as a start takes.
const WORTH_A_START: f64 = 1.5;
/// With this many faults to try, a run of one test file starts a copy of it at once.
const MANY_FAULTS: usize = 100;
/// A file that faults have spoilt is loaded anew in another process up to this often.
const MOST_SUCCESSORS: usize = 4;

struct WarmRun<'w, 'c> {
    batch: &'w Batch<'w, 'c>,
    probing: &'w Probing<'c>,
    job: Job<'w>,
    slots: Slots,
    /// For each test file, once it has made its first run.
    queues: Vec<OnceLock<Queue<'w>>>,
    is_over: AtomicBool,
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
    /// Each copy reads it while it takes faults, so that the file itself can wait for them.
    at_work: RwLock<()>,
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
    room: Room,
    run: impl FnOnce(&Job) -> T,
) -> T {
    let warm = WarmRun {
        batch,
        probing,
        job,
        slots: Slots::new(room),
        queues: job.tests.iter().map(|_| OnceLock::new()).collect(),
        is_over: AtomicBool::new(false),
        started: Instant::now(),
        start_time: OnceLock::new(),
    };
    let is_early = job.tests.len() == 1 && probing.candidates.len() >= MANY_FAULTS;
    // The file itself comes first, though it takes its slot only once the runner is up.
    let own = warm.slots.take();
    let slot = if is_early { warm.slots.take_for_a_copy() } else { None };
    drop(own);
    thread::scope(|threads| {
        if let Some(slot) = slot {
            threads.spawn(|| CopyRun::new(&warm, slot, 0).run());
        }
        let ended = run(&Job { on_load: Some(&warm), ..job });
        warm.is_over.store(true, Ordering::Relaxed);
        ended
    })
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

    /// Returns `None` where the file's first run does not pass.
    fn load<'l, 's>(&'l self, session: &'l mut Session<'s>) -> Option<LoadedFile<'l, 's, 'c>> {
        let first = session.first_run().ok()?;
        let has_passed = first.failures().is_empty()
            && first.stops.is_empty()
            && first.count(&[Status::Retried]) == 0;
        let baseline = Baseline::new(first, self.probing, BTreeSet::new());
        has_passed.then(|| LoadedFile::new(session, self.batch, baseline))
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
            at_work: RwLock::default(),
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
    fn drain(&self, queue: &Queue, loaded: &mut LoadedFile, between: &dyn Fn()) -> Stop {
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
            self.batch.mark(
                file,
                candidate.key,
                Mark { millis: started.elapsed().as_millis() as u64, ..mark },
            );
            let mut spent = lock(&queue.spent);
            *spent = (spent.0 + 1, spent.1 + started.elapsed());
            drop(spent);
            if let Some(silence) = silence {
                return Stop::Silent(silence);
            }
            if loaded.is_spoilt() && self.slots.allows_copies() {
                return Stop::Spoilt;
            }
            between();
        }
        Stop::Done
    }

    fn start_copy_if_due<'s>(&'s self, queue: &'s Queue, threads: &'s Scope<'s, '_>) {
        if queue.time_to_go().min(self.batch.time.left()) > queue.start_time.mul_f64(WORTH_A_START)
            && let Some(slot) = self.slots.take_for_a_copy()
        {
            queue.copies.fetch_add(1, Ordering::Relaxed);
            threads.spawn(move || {
                CopyRun::new(self, slot, queue.place).run();
                queue.copies.fetch_sub(1, Ordering::Relaxed);
            });
        }
    }

    /// Lets other processes go on with a spoilt file.
    fn succeed(&self, queue: &Queue) {
        for _ in 0..MOST_SUCCESSORS {
            let copy = CopyRun::new(self, self.slots.take(), queue.place);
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

    fn work_on(&self, mut session: Session) -> bool {
        self.start_time.get_or_init(|| self.started.elapsed());
        let Some(place) = self.job.tests.iter().position(|it| it == session.file) else {
            return true;
        };
        let mut slot = self.slots.take();
        let Some(mut loaded) = self.load(&mut session) else { return true };
        slot.shrink_to(loaded.busy_share());
        let queue = self.queues[place]
            .get_or_init(|| self.queue_for(place, &loaded, &loaded.points_elsewhere()));
        let stop = thread::scope(|threads| {
            let _slot = slot;
            self.drain(queue, &mut loaded, &|| self.start_copy_if_due(queue, threads))
        });
        drop(queue.at_work.write());
        if stop == Stop::Spoilt {
            self.succeed(queue);
        }
        stop != Stop::Silent(Silence::Lost)
    }
}
