//! The latest runs of this process. Their traces are read at once, because the next run deletes them.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use acm_base::lock;
use acm_playwright::report::{Entry, Failure, Reading, Report};
use acm_survey::Inquiry;

use crate::call::Call;

const MOST_RUNS: usize = 20;
/// Any further failure is read when it is asked for.
const MOST_READ_AT_ONCE: usize = 20;

static RUNS: Mutex<VecDeque<Arc<Run>>> = Mutex::new(VecDeque::new());

pub(super) struct Run {
    pub root: PathBuf,
    pub report: Report,
    pub failures: Vec<Failure>,
}

pub(super) fn failure_of(call: &Call, entry: &Entry) -> Option<Failure> {
    let may_open = |path: &Path| call.confine("trace", path).is_ok();
    Failure::of(entry, &Reading { may_open: &may_open, warn: &|warning| call.warn([warning]) })
}

pub(super) fn remember(call: &Call, root: &Path, mut report: Report) -> Arc<Run> {
    report.entries.sort_by_key(|entry| entry.test.status.rank());
    let failed = report.entries.iter().filter(|entry| entry.has_failure()).take(MOST_READ_AT_ONCE);
    let failures = failed.filter_map(|entry| failure_of(call, entry)).collect();
    let run = Arc::new(Run { root: root.to_owned(), report, failures });
    let mut runs = lock(&RUNS);
    runs.push_front(Arc::clone(&run));
    runs.truncate(MOST_RUNS);
    run
}

/// The latest run comes first.
pub(super) fn runs() -> Vec<Arc<Run>> {
    lock(&RUNS).iter().cloned().collect()
}
