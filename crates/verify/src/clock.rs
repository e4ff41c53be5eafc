//! The time of a call. A trial that pauses goes on with the time of the next.

use std::sync::{PoisonError, RwLock};
use std::time::{Duration, Instant};

pub struct Clock(RwLock<Instant>);

impl Clock {
    pub fn new(time: Duration) -> Self {
        Self(RwLock::new(Instant::now() + time))
    }

    /// Blocks during a pause, so that nothing new is begun then.
    pub(crate) fn time_left(&self) -> Duration {
        let deadline = self.0.read().unwrap_or_else(PoisonError::into_inner);
        deadline.saturating_duration_since(Instant::now())
    }

    /// `wait` gives the time of the next call. Returns false where no call goes on.
    pub(crate) fn pause(&self, wait: impl FnOnce() -> Option<Duration>) -> bool {
        let mut deadline = self.0.write().unwrap_or_else(PoisonError::into_inner);
        wait().inspect(|&time| *deadline = Instant::now() + time).is_some()
    }
}
