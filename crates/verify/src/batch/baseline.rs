//! What the tests do on the real code, which a run with a fault is held against.

use std::collections::BTreeSet;

use acm_base::cores;

use super::Batch;
use crate::probing::Probing;
use crate::results::{Results, TestName};

/// A fault's run may use this many times the memory of a clean one, and this much more.
const MEMORY_FACTOR: u64 = 2;
const MEMORY_MARGIN: u64 = 512 << 20;
/// Where no clean run says how much it needs, each file that is loaded may use this much.
const UNMEASURED_BYTES: u64 = 3 << 30;

pub(crate) struct Baseline {
    /// The measuring run.
    pub run: Results,
    /// The tests that assert something, in order.
    pub asserting: Vec<TestName>,
    /// The tests that fail on any text but the file's own, and so say nothing of a fault.
    pub text_bound: BTreeSet<TestName>,
    /// The point that stands before each assertion.
    assertion: u32,
}

impl Baseline {
    pub fn new(run: Results, probing: &Probing, text_bound: BTreeSet<TestName>) -> Self {
        let mut asserting = probing.asserting_tests(&run);
        asserting.retain(|name| !text_bound.contains(name));
        Self { run, asserting, text_bound, assertion: probing.assertion }
    }

    /// Whether the file asserts anything, even in a hook or as it loads.
    pub fn asserts_in(&self, file: &str) -> bool {
        let mut assertions = self.run.hits.iter().filter(|(point, _)| *point == self.assertion);
        assertions.any(|(_, place)| place.file.as_ref().is_none_or(|each| each == file))
    }
}

/// The memory that a run with faults may use, going by a run without them.
pub(super) fn most_bytes(usual: &Results) -> u64 {
    usual.peak_bytes * MEMORY_FACTOR + MEMORY_MARGIN
}

impl Batch<'_, '_> {
    /// Nobody knows what the servers of a spec need, so only the machine limits those.
    pub(super) fn most_bytes_unmeasured(&self, tests: &[String]) -> u64 {
        if tests.iter().any(|test| self.check.is_spec(test)) {
            return u64::MAX;
        }
        UNMEASURED_BYTES * tests.len().min(cores()) as u64
    }
}
