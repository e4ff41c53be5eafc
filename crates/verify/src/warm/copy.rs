//! A run of its own that loads one test file once more, and takes faults from that file's queue.

use std::sync::atomic::{AtomicBool, Ordering};

use super::session::{Session, Silence};
use super::slots::Slot;
use super::{Queue, RunSoFar, Stop, WarmRun, has_passed};
use crate::batch::LONGEST_WARM_RUN;
use crate::job::{Job, OnLoad};

pub(super) struct CopyRun<'r, 'w, 'c> {
    warm: &'r WarmRun<'w, 'c>,
    queue: &'r Queue<'w>,
    _slot: Slot<'r>,
    is_successor: bool,
    is_working: AtomicBool,
}

impl<'r, 'w, 'c> CopyRun<'r, 'w, 'c> {
    pub fn new(warm: &'r WarmRun<'w, 'c>, queue: &'r Queue<'w>, slot: Slot<'r>) -> Self {
        Self { warm, queue, _slot: slot, is_successor: false, is_working: false.into() }
    }

    /// It takes over from a spoilt file, so it first finds out whether a reload can work at all.
    pub fn into_successor(self) -> Self {
        Self { is_successor: true, ..self }
    }

    /// Returns false where the copy did not get as far as the queue.
    pub fn run(self) -> bool {
        let WarmRun { batch, job, .. } = self.warm;
        let tests = &job.tests[self.queue.place..=self.queue.place];
        // It is guarded from its start, so its passes are all that it has to tell.
        batch
            .offer
            .spawner
            .run(&Job { tests, time_limit: LONGEST_WARM_RUN, on_load: Some(&self), ..*job })
            .ok();
        self.is_working.load(Ordering::SeqCst)
    }
}

impl OnLoad for CopyRun<'_, '_, '_> {
    fn first_switch(&self) -> u32 {
        self.warm.first_switch()
    }

    fn work_on(&self, mut session: Session) -> bool {
        let Some(first) = session.first_run(LONGEST_WARM_RUN).ok().filter(has_passed) else {
            return true;
        };
        let mut loaded = self.warm.load(&mut session, first);
        if self.is_successor && loaded.try_reload().is_err() {
            return false;
        }
        self.is_working.store(true, Ordering::SeqCst);
        self.warm.drain(self.queue, &mut loaded, &|_| ()) != Stop::Silent(Silence::Lost)
    }

    fn is_needless(&self, _: &RunSoFar) -> bool {
        // The queue must be read first, since a copy is at work before it takes a fault.
        self.queue.is_empty() && !self.is_working.load(Ordering::SeqCst)
            || self.warm.is_out_of_time()
    }
}
