//! How many test files of one run are loaded, and whether one more copy has a core.

use std::sync::atomic::{AtomicUsize, Ordering};

pub(super) struct Slots {
    cores: usize,
    taken: AtomicUsize,
}

/// What one loaded file takes, until this is dropped.
pub(super) struct Slot<'s>(&'s Slots);

impl Slots {
    pub fn new(cores: usize) -> Self {
        Self { cores, taken: AtomicUsize::new(0) }
    }

    /// Takes a slot for a file that runs whether there is room or not.
    pub fn take(&self) -> Slot<'_> {
        self.taken.fetch_add(1, Ordering::Relaxed);
        Slot(self)
    }

    pub fn take_for_a_copy(&self) -> Option<Slot<'_>> {
        let slot = self.take();
        (self.taken.load(Ordering::Relaxed) <= self.cores).then_some(slot)
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        self.0.taken.fetch_sub(1, Ordering::Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_copy_needs_a_core_of_its_own() {
        let slots = Slots::new(2);
        let (_file, copy) = (slots.take(), slots.take_for_a_copy().unwrap());
        assert!(slots.take_for_a_copy().is_none());
        drop(copy);
        assert!(slots.take_for_a_copy().is_some());
    }
}
