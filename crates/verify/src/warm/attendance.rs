//! Hands faults to the loaded files of one run. Where a file has much left to do and the machine has room,
//! further runs load *copies* of it, which take faults from the same queue.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::sync::{Mutex, OnceLock, RwLock};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use acm_base::{lock, paths};
use acm_runners::Status;

use super::copy::CopyRun;
use super::loaded::Loaded;
use super::queue::Queue;
use super::room::{Room, Seats};
use super::session::{Session, Silence};
use super::{Candidate, Fallback, Note, Warmth};
use crate::Batch;
use crate::baseline::Baseline;
use crate::bench::{Attendant, Experiment};

/// A copy is started where each copy would otherwise still work for this many times as long as a start takes.
const WORTH_A_START: f64 = 1.5;
/// With this many faults to try, a run of one test file starts a copy of it at once.
const MANY_FAULTS: usize = 100;
/// A file that faults have spoilt is loaded anew in another process up to this often.
const MOST_SUCCESSORS: usize = 4;

pub(crate) struct Attendance<'r, 'w, 'a> {
    pub(super) warmth: &'r Warmth<'w, 'a>,
    pub(super) batch: &'r Batch,
    pub(super) experiment: Experiment<'r>,
    seats: Seats,
    /// For each test file, once it has made its first run.
    pub(super) works: Vec<OnceLock<Work>>,
    pub(super) is_over: AtomicBool,
    started: Instant,
    /// The time from the start of the runner to that of its first test file.
    start_time: OnceLock<Duration>,
}

/// One test file, with all its copies.
pub(super) struct Work {
    /// The file's place among the files of the batch.
    place: usize,
    pub queue: Mutex<Queue>,
    /// How many copies are loading or loaded, counting the file itself.
    copies: AtomicU32,
    /// Each copy reads it while it takes faults, so that the file itself can wait for them.
    pub at_work: RwLock<()>,
    /// How long a new copy takes to make its first run.
    start_time: Duration,
}

/// How a loaded file came to take no more faults.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Leaving {
    Done,
    /// A fault has left something behind, so that the tests fail without it too.
    Spoilt,
    Silent(Silence),
}

impl<'r, 'w, 'a> Attendance<'r, 'w, 'a> {
    pub fn new(
        warmth: &'r Warmth<'w, 'a>,
        batch: &'r Batch,
        experiment: Experiment<'r>,
        room: Room,
    ) -> Self {
        Self {
            warmth,
            batch,
            experiment,
            seats: Seats::new(room),
            works: batch.tests.iter().map(|_| OnceLock::new()).collect(),
            is_over: AtomicBool::new(false),
            started: Instant::now(),
            start_time: OnceLock::new(),
        }
    }

    /// Returns `None` where the file's first run does not pass.
    pub(super) fn load<'l, 's>(&'l self, session: &'l mut Session<'s>) -> Option<Loaded<'l, 's>> {
        let first = session.first_run().ok()?;
        let has_passed = first.failures().is_empty() && first.count(&[Status::Retried]) == 0;
        let baseline = Baseline::of_file(first, self.warmth.probing);
        has_passed.then(|| Loaded::new(session, self.warmth.trial, baseline))
    }

    fn work_for(&self, place: usize, loaded: &Loaded) -> Work {
        let (candidates, file) = (&self.warmth.candidates, &self.batch.tests[place]);
        let start = lock(self.warmth.progress).files.get(file).copied().unwrap_or_default();
        let wanted = candidates.iter().filter(|it| it.index >= start && loaded.reaches(it));
        let end = candidates.last().map_or(0, |last| last.index + 1).max(start);
        let queue = Queue::new(wanted.map(|it| it.index).collect(), end);
        lock(self.warmth.progress).files.insert(file.clone(), queue.frontier());
        let start_time = self.start_time.get().copied().unwrap_or_default() + loaded.load_time();
        Work {
            place,
            queue: Mutex::new(queue),
            copies: AtomicU32::new(1),
            at_work: RwLock::default(),
            start_time,
        }
    }

    /// Tries faults until none is left. `between` is called after each.
    pub(super) fn drain(&self, work: &Work, loaded: &mut Loaded, between: &dyn Fn()) -> Leaving {
        let Warmth { candidates, progress, .. } = self.warmth;
        let file = &self.batch.tests[work.place];
        // Each file tries at least one fault, however little time is left.
        let mut has_begun = false;
        while !(self.warmth.is_out_of_time() && has_begun) {
            let Some(index) = lock(&work.queue).take() else { break };
            let candidate = &candidates[candidates.partition_point(|it| it.index < index)];
            let (mut started, mut leaving) = (None, None);
            if !lock(progress).is_closed(index) {
                (has_begun, started) = (true, Some(Instant::now()));
                self.tell_of(candidate, file);
                let note = match loaded.try_fault(candidate) {
                    Ok(note) => note,
                    Err(silence) if self.warmth.is_out_of_time() => {
                        return Leaving::Silent(silence);
                    }
                    Err(silence) => {
                        leaving = Some(Leaving::Silent(silence));
                        Note::Fresh(Fallback::Unsteady)
                    }
                };
                let mut progress = lock(progress);
                progress.add(index, note);
                *progress.spent.entry(index).or_default() +=
                    started.map_or(Duration::ZERO, |it| it.elapsed());
            }
            let mut queue = lock(&work.queue);
            queue.finish(index, started);
            lock(progress).files.insert(file.clone(), queue.frontier());
            drop(queue);
            if let Some(leaving) = leaving {
                return leaving;
            }
            if loaded.is_spoilt() && self.seats.allows_copies() {
                return Leaving::Spoilt;
            }
            between();
        }
        Leaving::Done
    }

    fn tell_of(&self, candidate: &Candidate, file: &str) {
        let (fault, test) = (&candidate.fault, paths::file_name(file));
        let place = format!("{}:{}", paths::file_name(&fault.source.path), fault.line);
        let (number, total) = (candidate.index + 1, self.warmth.total);
        let message = format!("Trying fault {number} of {total}, at {place}, in {test}");
        self.warmth.trial.bench.progress(&message);
    }

    fn start_copy_if_due<'s>(&'s self, work: &'s Work, threads: &'s Scope<'s, '_>) {
        let time_left = self.warmth.trial.clock.time_left();
        let time_to_go = lock(&work.queue).time_to_go() / work.copies.load(Ordering::Relaxed);
        if time_to_go.min(time_left) > work.start_time.mul_f64(WORTH_A_START)
            && let Some(seat) = self.seats.take_for_a_copy()
        {
            work.copies.fetch_add(1, Ordering::Relaxed);
            threads.spawn(move || {
                CopyRun::new(self, seat, work.place).run();
                work.copies.fetch_sub(1, Ordering::Relaxed);
            });
        }
    }

    /// Lets other processes go on with a spoilt file. Returns false where faults are left over.
    fn succeed(&self, work: &Work) -> bool {
        let is_over = || lock(&work.queue).is_empty() || self.warmth.is_out_of_time();
        for _ in 0..MOST_SUCCESSORS {
            let copy = CopyRun::new(self, self.seats.take(), work.place);
            if is_over() || copy.into_successor().run().is_none() {
                break;
            }
        }
        is_over()
    }

    /// `run` makes the run that this attends.
    pub fn during<T>(&self, run: impl FnOnce() -> T) -> T {
        let is_early = self.batch.tests.len() == 1 && self.warmth.candidates.len() >= MANY_FAULTS;
        // The file itself comes first, though it takes its seat only once the runner is up.
        let own = self.seats.take();
        let seat = if is_early { self.seats.take_for_a_copy() } else { None };
        drop(own);
        thread::scope(|threads| {
            if let Some(seat) = seat {
                threads.spawn(move || CopyRun::new(self, seat, 0).run());
            }
            let ended = run();
            self.is_over.store(true, Ordering::Relaxed);
            ended
        })
    }
}

impl Attendant for Attendance<'_, '_, '_> {
    fn first_switch(&self) -> u32 {
        self.warmth.probing.first_switch
    }

    fn attend(&self, mut session: Session) -> bool {
        self.start_time.get_or_init(|| self.started.elapsed());
        let Some(place) = self.batch.tests.iter().position(|it| it == session.file) else {
            return true;
        };
        let (file, mut seat) = (&self.batch.tests[place], self.seats.take());
        let Some(mut loaded) = self.load(&mut session) else { return true };
        lock(&self.warmth.attended).insert(file.clone(), loaded.points());
        seat.shrink_to(loaded.busy_share());
        let work = self.works[place].get_or_init(|| self.work_for(place, &loaded));
        let leaving = thread::scope(|threads| {
            let _seat = seat;
            self.drain(work, &mut loaded, &|| self.start_copy_if_due(work, threads))
        });
        drop(work.at_work.write());
        let is_left = match leaving {
            Leaving::Spoilt => !self.succeed(work),
            other => other == Leaving::Silent(Silence::Closed),
        };
        if is_left {
            lock(&self.warmth.attended).remove(file);
        }
        leaving != Leaving::Silent(Silence::Lost)
    }
}
