//! Hands faults to the loaded files of one run. Where a file has much left to do and the machine has room,
//! further runs load *copies* of it, which take faults from the same queue.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use acm_base::{lock, paths};
use acm_runners::Status;

use super::loaded::Loaded;
use super::queue::Queue;
use super::session::{Session, Silence};
use super::{Candidate, Fallback, Note, Warmth};
use crate::Batch;
use crate::baseline::Baseline;
use crate::bench::{Attendant, Experiment};
use crate::results::Results;
use crate::running::LONGEST_WARM_RUN;

/// A copy is started where each copy would otherwise still work for this many times as long as a start takes.
const WORTH_A_START: f64 = 1.5;
/// A core in hundredths. A file whose tests mostly wait for timers counts for less, down to `LEAST_SHARE`.
const CORE: usize = 100;
const LEAST_SHARE: usize = 25;
/// Copies may take this part of the machine's memory together.
const MEMORY_DIVISOR: u64 = 4;
/// A file that faults have spoilt is loaded anew in another process up to this often.
const MOST_SUCCESSORS: usize = 4;

/// What copies may use.
#[derive(Clone, Copy, Default)]
pub(crate) struct Room {
    /// In hundredths of a core.
    shares: usize,
    copies: usize,
}

impl Room {
    /// Going by the plain run. There is none where the same tests must not run twice at once.
    pub fn beside(plain: &Results, batch: &Batch) -> Self {
        if plain.is_exclusive || plain.shares_modules || !batch.launcher.only_starts_the_runner() {
            return Self::default();
        }
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let copies = plain.machine_bytes / MEMORY_DIVISOR / plain.peak_bytes.max(1);
        Self { shares: cores * CORE, copies: copies as usize }
    }
}

pub(crate) struct Attendance<'r, 'w, 'a> {
    warmth: &'r Warmth<'w, 'a>,
    batch: &'r Batch,
    experiment: Experiment<'r>,
    room: Room,
    used: Mutex<Room>,
    started: Instant,
    /// From the start of the runner to that of its first test file.
    start_time: OnceLock<Duration>,
}

/// One test file, with all its copies.
struct Work<'k> {
    file: &'k String,
    queue: Mutex<Queue>,
    /// Those that are loading or loaded, and the file itself.
    copies: Mutex<u32>,
    /// What it takes until a new copy has made its first run.
    start_time: Duration,
}

/// How a loaded file came to take no more faults.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Leaving {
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
        let (used, start_time) = (Mutex::default(), OnceLock::new());
        Self { warmth, batch, experiment, room, used, started: Instant::now(), start_time }
    }

    /// `None` where the file's first run does not pass.
    fn load<'l, 's>(&'l self, session: &'l mut Session<'s>) -> Option<Loaded<'l, 's>> {
        let first = session.first_run().ok()?;
        let has_passed = first.failures().is_empty() && first.count(&[Status::Retried]) == 0;
        let baseline = Baseline::of_file(first, self.warmth.probing);
        has_passed.then(|| Loaded::new(session, self.warmth.trial, baseline))
    }

    fn work_for<'k>(&self, file: &'k String, loaded: &Loaded) -> Work<'k> {
        let candidates = &self.warmth.candidates;
        let start = lock(self.warmth.progress).files.get(file).copied().unwrap_or_default();
        let wanted = candidates.iter().filter(|it| it.index >= start && loaded.reaches(it));
        let end = candidates.last().map_or(0, |last| last.index + 1).max(start);
        let queue = Queue::new(wanted.map(|it| it.index).collect(), end);
        lock(self.warmth.progress).files.insert(file.clone(), queue.frontier());
        let start_time = self.start_time.get().copied().unwrap_or_default() + loaded.load_time();
        Work { file, queue: Mutex::new(queue), copies: Mutex::new(1), start_time }
    }

    /// Tries faults until none is left. `between` is called after each.
    fn drain(&self, work: &Work, loaded: &mut Loaded, between: &dyn Fn()) -> Leaving {
        let Warmth { candidates, progress, .. } = self.warmth;
        // Each file gets somewhere, however little time is left.
        let mut has_begun = false;
        while !(self.warmth.is_out_of_time() && has_begun) {
            let Some(index) = lock(&work.queue).take() else { break };
            let candidate = &candidates[candidates.partition_point(|it| it.index < index)];
            let (mut started, mut leaving) = (None, None);
            if !lock(progress).is_closed(index) {
                (has_begun, started) = (true, Some(Instant::now()));
                self.tell_of(candidate, work.file);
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
                lock(progress).add(index, note);
            }
            let mut queue = lock(&work.queue);
            queue.finish(index, started);
            lock(progress).files.insert(work.file.clone(), queue.frontier());
            drop(queue);
            if let Some(leaving) = leaving {
                return leaving;
            }
            if loaded.is_spoilt() && self.room.copies > 0 {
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
        let (mut used, mut copies) = (lock(&self.used), lock(&work.copies));
        let time_to_go = (lock(&work.queue).time_to_go() / *copies).min(time_left);
        // Half a core is enough to load in.
        let has_room = used.shares + CORE / 2 <= self.room.shares && used.copies < self.room.copies;
        if has_room && time_to_go > work.start_time.mul_f64(WORTH_A_START) {
            (used.shares, used.copies, *copies) =
                (used.shares + CORE, used.copies + 1, *copies + 1);
            threads.spawn(move || {
                self.run_copy(work, false);
                lock(&self.used).copies -= 1;
                *lock(&work.copies) -= 1;
            });
        }
    }

    /// The caller has counted a core for it. `None` where it did not get as far as a fault.
    fn run_copy(&self, work: &Work, is_successor: bool) -> Option<Leaving> {
        let copy = CopyRun {
            attendance: self,
            work,
            is_successor,
            is_loaded: AtomicBool::new(false),
            leaving: OnceLock::new(),
        };
        let experiment = Experiment {
            tests: std::slice::from_ref(work.file),
            time_limit: LONGEST_WARM_RUN,
            attendant: Some(&copy),
            ..self.experiment
        };
        // Its tests touch nothing that lasts, so its passes are all that it has to tell.
        self.warmth.trial.bench.run(&self.batch.launcher, &experiment).ok();
        if !copy.is_loaded.load(Ordering::Relaxed) {
            lock(&self.used).shares -= CORE;
        }
        copy.leaving.get().copied()
    }

    /// Counts a loaded file by how busy its tests are, in place of the core that it had while it loaded.
    fn occupying(&self, loaded: &mut Loaded, work: impl FnOnce(&mut Loaded) -> Leaving) -> Leaving {
        let share = ((loaded.busy_share() * CORE as f64) as usize).clamp(LEAST_SHARE, CORE);
        lock(&self.used).shares -= CORE - share;
        let leaving = work(loaded);
        lock(&self.used).shares -= share;
        leaving
    }

    /// Other processes go on with a spoilt file. False where faults are left over.
    fn succeed(&self, work: &Work) -> bool {
        for _ in 0..MOST_SUCCESSORS {
            if lock(&work.queue).is_empty() || self.warmth.is_out_of_time() {
                return true;
            }
            lock(&self.used).shares += CORE;
            if self.run_copy(work, true).is_none() {
                break;
            }
        }
        lock(&work.queue).is_empty() || self.warmth.is_out_of_time()
    }
}

impl Attendant for Attendance<'_, '_, '_> {
    fn first_switch(&self) -> u32 {
        self.warmth.probing.first_switch
    }

    fn attend(&self, mut session: Session) -> bool {
        self.start_time.get_or_init(|| self.started.elapsed());
        let file = &session.file.to_owned();
        lock(&self.used).shares += CORE;
        let Some(mut loaded) = self.load(&mut session) else {
            lock(&self.used).shares -= CORE;
            return true;
        };
        lock(&self.warmth.attended).insert(file.clone(), loaded.points());
        let work = self.work_for(file, &loaded);
        let leaving = thread::scope(|threads| {
            let between = || self.start_copy_if_due(&work, threads);
            self.occupying(&mut loaded, |loaded| self.drain(&work, loaded, &between))
        });
        let is_left = match leaving {
            Leaving::Spoilt => !self.succeed(&work),
            other => other == Leaving::Silent(Silence::Closed),
        };
        if is_left {
            lock(&self.warmth.attended).remove(file);
        }
        leaving != Leaving::Silent(Silence::Lost)
    }
}

/// Attends the run of one more copy of a file.
struct CopyRun<'c, 'r, 'w, 'a> {
    attendance: &'c Attendance<'r, 'w, 'a>,
    work: &'c Work<'c>,
    /// It takes over from a spoilt file, so it first finds out whether a reload can work at all.
    is_successor: bool,
    is_loaded: AtomicBool,
    leaving: OnceLock<Leaving>,
}

impl Attendant for CopyRun<'_, '_, '_, '_> {
    fn first_switch(&self) -> u32 {
        self.attendance.first_switch()
    }

    fn attend(&self, mut session: Session) -> bool {
        let Self { attendance, work, .. } = self;
        let Some(mut loaded) = attendance.load(&mut session) else { return true };
        if self.is_successor && loaded.try_reload().is_err() {
            return false;
        }
        self.is_loaded.store(true, Ordering::SeqCst);
        let leaving = attendance.occupying(&mut loaded, |it| attendance.drain(work, it, &|| ()));
        self.leaving.set(leaving).ok();
        leaving != Leaving::Silent(Silence::Lost)
    }

    fn is_dismissed(&self) -> bool {
        // In this order, since a copy is loaded before it takes a fault.
        let has_come_too_late =
            lock(&self.work.queue).is_empty() && !self.is_loaded.load(Ordering::SeqCst);
        has_come_too_late || self.attendance.warmth.is_out_of_time()
    }
}
