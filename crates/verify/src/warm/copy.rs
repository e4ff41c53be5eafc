//! A run of its own that loads one test file once more, and takes faults from that file's queue.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::Duration;

use acm_base::lock;

use super::session::{Session, Silence};
use super::slots::Slot;
use super::{Queue, Stop, WarmRun};
use crate::batch::LONGEST_WARM_RUN;
use crate::job::{Job, OnLoad};

/// How often a copy that has loaded before the file itself looks for its queue.
const LOOK_EVERY: Duration = Duration::from_millis(5);

pub(super) struct CopyRun<'r, 'w, 'c> {
    warm: &'r WarmRun<'w, 'c>,
    slot: Mutex<Slot<'r>>,
    /// The place of its file among the files of the run.
    place: usize,
    is_successor: bool,
    is_working: AtomicBool,
}

impl<'r, 'w, 'c> CopyRun<'r, 'w, 'c> {
    pub fn new(warm: &'r WarmRun<'w, 'c>, slot: Slot<'r>, place: usize) -> Self {
        Self { warm, slot: Mutex::new(slot), place, is_successor: false, is_working: false.into() }
    }

    /// It takes over from a spoilt file, so it first finds out whether a reload can work at all.
    pub fn into_successor(self) -> Self {
        Self { is_successor: true, ..self }
    }

    /// Returns false where the copy did not get as far as the queue.
    pub fn run(self) -> bool {
        let WarmRun { batch, job, .. } = self.warm;
        let tests = &job.tests[self.place..=self.place];
        // It is guarded from its start, so its passes are all that it has to tell.
        batch
            .offer
            .spawner
            .run(&Job { tests, time_limit: LONGEST_WARM_RUN, on_load: Some(&self), ..*job })
            .ok();
        self.is_working.load(Ordering::SeqCst)
    }

    fn queue(&self) -> Option<&'r Queue<'w>> {
        self.warm.queues[self.place].get()
    }
}

impl OnLoad for CopyRun<'_, '_, '_> {
    fn first_switch(&self) -> u32 {
        self.warm.first_switch()
    }

    fn work_on(&self, mut session: Session) -> bool {
        let Some(mut loaded) = self.warm.load(&mut session) else { return true };
        if self.is_successor && loaded.try_reload().is_err() {
            return false;
        }
        while self.queue().is_none() && !self.is_needless() {
            sleep(LOOK_EVERY);
        }
        let Some(queue) = self.queue() else { return true };
        let _at_work = queue.at_work.read();
        self.is_working.store(true, Ordering::SeqCst);
        lock(&self.slot).shrink_to(loaded.busy_share());
        self.warm.drain(queue, &mut loaded, &|| ()) != Stop::Silent(Silence::Lost)
    }

    fn is_needless(&self) -> bool {
        // The queue must be read first, since a copy is at work before it takes a fault.
        self.queue().is_some_and(Queue::is_empty) && !self.is_working.load(Ordering::SeqCst)
            || self.warm.is_over.load(Ordering::Relaxed)
            || self.warm.is_out_of_time()
    }
}
