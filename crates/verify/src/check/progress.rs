//! How far a check has got, and how long the rest may take.

use std::collections::HashSet;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use acm_base::lock;
use acm_base::prose::count;

use super::Check;
use crate::standing::{Known, Standing};

/// Counting looks at every fault, and a fault may take less than a millisecond.
const COUNT_EVERY: Duration = Duration::from_millis(250);

pub(crate) struct Progress {
    started: Instant,
    faults: usize,
    open_at_first: usize,
    /// The latest count of the faults that are open, and when it was made.
    open: Mutex<(usize, Instant)>,
    /// The test files that have had a turn in this call.
    finished: Mutex<HashSet<String>>,
}

fn open_faults(standing: &Standing) -> usize {
    let of_target = |(target, it): (usize, &crate::Target)| {
        let is_open = |&place: &usize| matches!(standing.known((target, place)), Known::Waiting(_));
        (0..it.faults.len()).filter(is_open).count()
    };
    standing.targets.list.iter().enumerate().map(of_target).sum()
}

impl Progress {
    pub fn new(standing: &Standing) -> Self {
        let (started, open_at_first) = (Instant::now(), open_faults(standing));
        Self {
            started,
            faults: standing.targets.list.iter().map(|target| target.faults.len()).sum(),
            open_at_first,
            open: Mutex::new((open_at_first, started)),
            finished: Mutex::default(),
        }
    }

    pub fn finish(&self, file: &str) {
        lock(&self.finished).insert(file.to_owned());
    }

    /// Goes by the share of the faults and of the test files that are done. There is none before any is.
    pub fn time_left(&self, standing: &Standing, waiting: &[String]) -> Option<Duration> {
        let finished = lock(&self.finished);
        let done = finished.iter().filter(|file| !waiting.contains(file)).count();
        let mut shares = vec![done as f64 / (done + waiting.len()).max(1) as f64];
        if self.open_at_first > 0 {
            shares.push(1.0 - open_faults(standing) as f64 / self.open_at_first as f64);
        }
        let share = shares.iter().sum::<f64>() / shares.len() as f64;
        (share > 0.0 && !waiting.is_empty())
            .then(|| self.started.elapsed().mul_f64(1.0 / share - 1.0))
    }
}

impl Check<'_> {
    /// Tells the caller of a step, after a count whose total stays the same.
    pub(crate) fn tell(&self, step: &str) {
        let Progress { faults, open, .. } = &self.progress;
        if lock(open).1.elapsed() > COUNT_EVERY {
            let counted = open_faults(&lock(&self.standing));
            *lock(open) = (counted, Instant::now());
        }
        let decided = faults - lock(open).0;
        (self.settings.progress)(&format!(
            "{decided} of {} decided. {step}",
            count(*faults, "fault")
        ));
    }
}
