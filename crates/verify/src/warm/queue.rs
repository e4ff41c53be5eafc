//! The faults that one test file has yet to try. Several copies of the file may take from it.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

pub(super) struct Queue {
    /// The places of the waiting faults among all faults. The next one is last.
    waiting: Vec<usize>,
    /// The faults that were taken and are not done.
    taken: BTreeSet<usize>,
    /// One more than the last place.
    end: usize,
    tried: u32,
    spent: Duration,
}

impl Queue {
    /// `places` are ascending, and all below `end`.
    pub fn new(mut places: Vec<usize>, end: usize) -> Self {
        places.reverse();
        Self { waiting: places, taken: BTreeSet::new(), end, tried: 0, spent: Duration::ZERO }
    }

    pub fn take(&mut self) -> Option<usize> {
        let place = self.waiting.pop()?;
        self.taken.insert(place);
        Some(place)
    }

    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }

    /// `started` is absent where the fault did not need to be tried.
    pub fn finish(&mut self, place: usize, started: Option<Instant>) {
        self.taken.remove(&place);
        self.tried += u32::from(started.is_some());
        self.spent += started.map_or(Duration::ZERO, |it| it.elapsed());
    }

    /// The first place that is not dealt with.
    pub fn frontier(&self) -> usize {
        self.taken.first().or(self.waiting.last()).copied().unwrap_or(self.end)
    }

    /// What one copy of the file would need for the rest, going by the faults so far.
    pub fn time_to_go(&self) -> Duration {
        self.spent.checked_div(self.tried).unwrap_or_default() * self.waiting.len() as u32
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_frontier_waits_for_the_slowest_copy() {
        let mut queue = Queue::new(vec![2, 5, 7], 9);
        assert_eq!((queue.take(), queue.take()), (Some(2), Some(5)));
        queue.finish(5, None);
        assert_eq!(queue.frontier(), 2);
        queue.finish(2, None);
        assert_eq!((queue.frontier(), queue.take()), (7, Some(7)));
        queue.finish(7, None);
        assert_eq!((queue.frontier(), queue.take()), (9, None));
    }
}
