//! One test file that stays loaded, and the passes that it makes. `src-ts/run/warm/session.ts` is the other
//! end. Both append lines to files, which works from any worker of any runner.

use std::collections::BTreeMap;
use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::sleep;
use std::time::{Duration, Instant};

use acm_base::process::Ended;
use acm_runners::{Event, Pass, Stop};

use super::feed::{Feed, RunSoFar};
use crate::job::real_path;
use crate::results::Results;
use crate::stored::hash;

/// A pass often takes less than a millisecond, so the first looks for its end come quickly.
const SHORTEST_NAP: Duration = Duration::from_micros(100);
const LONGEST_NAP: Duration = Duration::from_millis(10);
/// A nap is the time waited so far divided by this, so that napping adds little to a pass of any length.
const NAP_DIVISOR: u32 = 20;

pub(crate) struct Session<'s> {
    pub file: &'s str,
    pub run: &'s RunSoFar<'s>,
    events: Feed,
    passes: PathBuf,
    /// The copy of each text that it has been served, by the digest of its path and its text.
    copies: BTreeMap<String, PathBuf>,
    /// The run has ended, so no more will come.
    is_over: &'s AtomicBool,
}

/// Why a pass has no results.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Silence {
    /// The file has come to its end, as one that cannot stay loaded does.
    Closed,
    /// It hangs, or its process has died.
    Lost,
}

impl<'s> Session<'s> {
    /// Returns `None` until the file has started. `place` is that of the file in the run.
    pub(crate) fn open(
        run: &'s RunSoFar<'s>,
        file: &'s str,
        place: usize,
        is_over: &'s AtomicBool,
    ) -> Option<Self> {
        let stem = run.folder.join("warm").join(place.to_string());
        let events = Feed::open(&stem.with_extension("events"))?;
        Some(Self {
            file,
            run,
            events,
            passes: stem.with_extension("passes"),
            copies: BTreeMap::new(),
            is_over,
        })
    }

    /// The file's first run, which is on the real code.
    pub(crate) fn first_run(&mut self, time_limit: Duration) -> Result<Results, Silence> {
        self.results(time_limit)
    }

    pub(crate) fn is_over(&self) -> bool {
        self.is_over.load(Ordering::Relaxed)
    }

    pub(crate) fn make(&mut self, pass: &Pass, time_limit: Duration) -> Result<Results, Silence> {
        self.send(&pass.line())?;
        let mut results = self.results(time_limit)?;
        // Another process of the run, such as a server of a global set-up, may have acted for this pass.
        if self.run.is_stopped() {
            results.stops.push(Stop::default());
        }
        Ok(results)
    }

    /// Writes each text to a file of its own, and maps the real file's path to that one. A text that comes again has
    /// the same file, so that a runner need not compile it again.
    pub(crate) fn serve(
        &mut self,
        texts: &[(String, String)],
    ) -> Result<BTreeMap<PathBuf, PathBuf>, Silence> {
        let mut served = BTreeMap::new();
        for (path, text) in texts {
            let next = self.passes.with_extension(format!("text-{}", self.copies.len()));
            let copy = self.copies.entry(hash(format!("{path}\n{text}"))).or_insert(next).clone();
            if !copy.exists() {
                fs::write(&copy, text).map_err(|_| Silence::Lost)?;
            }
            served.insert(real_path(self.run.root, path), copy);
        }
        Ok(served)
    }

    fn send(&self, line: &str) -> Result<(), Silence> {
        let ledger = OpenOptions::new().create(true).append(true).open(&self.passes);
        ledger.and_then(|mut ledger| ledger.write_all(line.as_bytes())).map_err(|_| Silence::Lost)
    }

    fn results(&mut self, time_limit: Duration) -> Result<Results, Silence> {
        let (started, mut events) = (Instant::now(), Vec::new());
        loop {
            let was_over = self.is_over();
            while let Some(event) = self.events.next_event() {
                match event {
                    Event::Finished => return Err(Silence::Closed),
                    Event::Ready { .. } => {
                        events.extend([event, Event::Finished]);
                        let ended = Ended { exit_code: Some(0), ..Ended::default() };
                        let results = Results::read(self.run.root, events, &ended);
                        return Ok(Results {
                            duration: started.elapsed().max(results.duration),
                            ..results
                        });
                    }
                    other => events.push(other),
                }
            }
            if was_over || started.elapsed() > time_limit {
                return Err(Silence::Lost);
            }
            sleep((started.elapsed() / NAP_DIVISOR).clamp(SHORTEST_NAP, LONGEST_NAP));
        }
    }
}

/// The runner goes on to its next file, whatever has gone wrong on our side.
impl Drop for Session<'_> {
    fn drop(&mut self) {
        self.send(Pass::END).ok();
    }
}
