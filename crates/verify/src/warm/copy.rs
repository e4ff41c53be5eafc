//! A run of its own that loads one test file once more, and takes faults from that file's queue.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock};
use std::thread::sleep;
use std::time::Duration;

use acm_base::lock;

use super::attendance::{Attendance, Leaving, Work};
use super::room::Seat;
use super::session::{Session, Silence};
use crate::bench::{Attendant, Experiment};
use crate::running::LONGEST_WARM_RUN;

/// How often a copy that has loaded before the file itself looks for its work.
const LOOK_EVERY: Duration = Duration::from_millis(5);

pub(super) struct CopyRun<'c, 'r, 'w, 'a> {
    attendance: &'c Attendance<'r, 'w, 'a>,
    seat: Mutex<Seat<'c>>,
    /// The place of its file among the files of the batch.
    place: usize,
    is_successor: bool,
    is_working: AtomicBool,
    leaving: OnceLock<Leaving>,
}

impl<'c, 'r, 'w, 'a> CopyRun<'c, 'r, 'w, 'a> {
    pub fn new(attendance: &'c Attendance<'r, 'w, 'a>, seat: Seat<'c>, place: usize) -> Self {
        Self {
            attendance,
            seat: Mutex::new(seat),
            place,
            is_successor: false,
            is_working: AtomicBool::new(false),
            leaving: OnceLock::new(),
        }
    }

    /// It takes over from a spoilt file, so it first finds out whether a reload can work at all.
    pub fn into_successor(self) -> Self {
        Self { is_successor: true, ..self }
    }

    /// Returns `None` where the copy did not get as far as the queue.
    pub fn run(self) -> Option<Leaving> {
        let Attendance { warmth, batch, experiment, .. } = self.attendance;
        let experiment = Experiment {
            tests: &batch.tests[self.place..=self.place],
            time_limit: LONGEST_WARM_RUN,
            attendant: Some(&self),
            ..*experiment
        };
        // Its tests touch nothing that lasts, so its passes are all that it has to tell.
        warmth.trial.bench.run(&batch.launcher, &experiment).ok();
        self.leaving.get().copied()
    }

    fn work(&self) -> Option<&'c Work> {
        self.attendance.works[self.place].get()
    }
}

impl Attendant for CopyRun<'_, '_, '_, '_> {
    fn first_switch(&self) -> u32 {
        self.attendance.first_switch()
    }

    fn attend(&self, mut session: Session) -> bool {
        let Some(mut loaded) = self.attendance.load(&mut session) else { return true };
        if self.is_successor && loaded.try_reload().is_err() {
            return false;
        }
        while self.work().is_none() && !self.is_dismissed() {
            sleep(LOOK_EVERY);
        }
        let Some(work) = self.work() else { return true };
        let _at_work = work.at_work.read();
        self.is_working.store(true, Ordering::SeqCst);
        lock(&self.seat).shrink_to(loaded.busy_share());
        let leaving =
            *self.leaving.get_or_init(|| self.attendance.drain(work, &mut loaded, &|| ()));
        leaving != Leaving::Silent(Silence::Lost)
    }

    fn is_dismissed(&self) -> bool {
        let is_empty = self.work().is_some_and(|work| lock(&work.queue).is_empty());
        // The queue must be read first, since a copy is at work before it takes a fault.
        is_empty && !self.is_working.load(Ordering::SeqCst)
            || self.attendance.is_over.load(Ordering::Relaxed)
            || self.attendance.warmth.is_out_of_time()
    }
}
