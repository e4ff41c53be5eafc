use std::sync::Arc;
use std::sync::atomic::{AtomicU8, Ordering};

use crate::{Error, ErrorCode, Result};

const RUNNING: u8 = 0;
const INTERRUPTED: u8 = 1;
const CANCELLED: u8 = 2;

/// A flag that the caller sets to stop a request. Long loops poll it.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicU8>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(CANCELLED, Ordering::Relaxed);
    }

    /// Stops the work as `cancel` does, and still wants an answer with what is known.
    pub fn interrupt(&self) {
        self.0.fetch_max(INTERRUPTED, Ordering::Relaxed);
    }

    /// Gives `None` where `work` was interrupted. The request may then go on to make its answer.
    pub fn unless_interrupted<T>(&self, work: Result<T>) -> Result<Option<T>> {
        let order = Ordering::Relaxed;
        let was_interrupted = self.0.compare_exchange(INTERRUPTED, RUNNING, order, order).is_ok();
        if was_interrupted { Ok(None) } else { work.map(Some) }
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed) != RUNNING
    }

    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() {
            return Err(Error::new(
                ErrorCode::Cancelled,
                "The call was cancelled.",
                "Call again to start over.",
            ));
        }
        Ok(())
    }
}
