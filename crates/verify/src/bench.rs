//! Where tests are run. A trial asks for runs and reads their results, and does not know whether a process
//! was started for them.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use acm_base::process::{Ended, Host, Run, Scratch, Watch};
use acm_base::{Cancel, Result, paths};
use acm_runners::{Event, Launcher, Orders, Warm};

use crate::results::{Results, TestName};
use crate::warm::Session;

/// A warm run is ended once a file of this name appears in its folder.
const STOP: &str = "stop";
/// How often a warm run is asked whether another test file has started, and whether it is still needed.
const LOOK_EVERY: Duration = Duration::from_millis(5);

/// Test files that one start of a runner is asked to run.
pub struct Batch {
    pub launcher: Launcher,
    pub tests: Vec<String>,
}

/// One run of tests.
#[derive(Clone, Copy, Default)]
pub struct Experiment<'e> {
    pub tests: &'e [String],
    /// Files, and the text that the module loader gets for each.
    pub served: &'e [(String, String)],
    /// The point in that text that is switched on.
    pub fault: Option<u32>,
    pub first_point_by_test: u32,
    /// The failure of one of these ends the run early.
    pub witnesses: &'e [TestName],
    /// How much longer than its own limit a test may take.
    pub patience: Duration,
    pub time_limit: Duration,
    pub most_bytes: Option<u64>,
    /// The attendant is handed each test file that stays loaded after its first run.
    pub attendant: Option<&'e dyn Attendant>,
}

pub trait Attendant: Sync {
    fn first_switch(&self) -> u32;

    /// Each file has a thread of its own. Returns false where the run can no longer come to its end.
    fn attend(&self, session: Session) -> bool;

    /// Whether the run is of no more use.
    fn is_dismissed(&self) -> bool {
        false
    }
}

pub trait Bench: Sync {
    /// Nothing that a fault changed is left when this returns.
    fn run(&self, launcher: &Launcher, experiment: &Experiment) -> Result<Results>;

    fn progress(&self, message: &str);
}

/// A test may be named through a link, and a runner knows it by its real path.
pub(crate) fn real_path(root: &Path, path: &str) -> PathBuf {
    let file = paths::absolute(root, path);
    paths::canonical(&file).unwrap_or(file)
}

/// Starts the runner anew for each experiment.
pub struct Processes<'f> {
    root: &'f Path,
    host: &'f dyn Host,
    cancel: &'f Cancel,
    scratch: Scratch,
    runs: AtomicUsize,
}

impl<'f> Processes<'f> {
    pub fn new(root: &'f Path, host: &'f dyn Host, cancel: &'f Cancel) -> Result<Self> {
        Ok(Self { root, host, cancel, scratch: Scratch::new()?, runs: AtomicUsize::new(0) })
    }

    fn run_attended(
        &self,
        run: &Run,
        tests: &[String],
        folder: &Path,
        attendant: &dyn Attendant,
    ) -> Result<Ended> {
        let is_over = AtomicBool::new(false);
        thread::scope(|scope| {
            scope.spawn(|| {
                let mut waiting: Vec<(usize, &String)> = tests.iter().enumerate().collect();
                while !is_over.load(Ordering::Relaxed) {
                    if attendant.is_dismissed() {
                        fs::write(folder.join(STOP), "").ok();
                    }
                    waiting.retain(|(place, test)| {
                        let session = Session::open(
                            self.root,
                            test,
                            &folder.join(place.to_string()),
                            &is_over,
                        );
                        let Some(session) = session else { return true };
                        scope.spawn(move || {
                            if !attendant.attend(session) {
                                fs::write(folder.join(STOP), "").ok();
                            }
                        });
                        false
                    });
                    thread::sleep(LOOK_EVERY);
                }
            });
            let ended = self.host.run(run);
            is_over.store(true, Ordering::Relaxed);
            ended
        })
    }
}

impl Bench for Processes<'_> {
    fn run(&self, launcher: &Launcher, experiment: &Experiment) -> Result<Results> {
        let serial = self.runs.fetch_add(1, Ordering::Relaxed);
        let folder = self.scratch.folder(&serial.to_string())?;
        let mut orders = Orders {
            root: self.root.to_owned(),
            tests: experiment.tests.iter().map(|test| real_path(self.root, test)).collect(),
            fault: experiment.fault,
            first_point_by_test: experiment.first_point_by_test,
            patience_ms: experiment.patience.as_millis() as u64,
            serial,
            events: folder.join("events"),
            record: self.scratch.path().join("record"),
            journal: self.scratch.folder(&format!("{serial}/journal"))?,
            ..Orders::default()
        };
        for (index, (path, text)) in experiment.served.iter().enumerate() {
            let copy = self.scratch.write(&format!("{serial}/served-{index}"), text)?;
            orders.served.insert(real_path(self.root, path), copy.into());
        }
        let witness =
            |name: &TestName| (paths::absolute(self.root, &name.file), name.title.clone());
        orders.witnesses = experiment.witnesses.iter().map(witness).collect();
        let warm = self.scratch.folder(&format!("{serial}/warm"))?;
        orders.warm = experiment
            .attendant
            .map(|it| Warm { folder: warm.clone(), first_switch: it.first_switch() });

        let run = Run {
            timeout_ms: experiment.time_limit.as_millis() as u64,
            scratch: self.scratch.path().to_owned(),
            watch: Some(Watch {
                journal: orders.journal.clone(),
                events: orders.events.clone(),
                is_always_undone: experiment.fault.is_some(),
                most_bytes: experiment.most_bytes,
                stop: warm.join(STOP),
            }),
            ..launcher.run(&orders, &folder)?
        };
        let ended = match experiment.attendant {
            Some(attendant) => self.run_attended(&run, experiment.tests, &warm, attendant)?,
            None => self.host.run(&run)?,
        };
        self.cancel.check()?;
        let mut results = Results::read(self.root, Event::read_all(&orders.events), &ended);
        results.is_abandoned = warm.join(STOP).exists();
        // The scratch folder takes whatever is left with it.
        fs::remove_dir_all(folder).ok();
        Ok(results)
    }

    fn progress(&self, message: &str) {
        self.host.progress(message);
    }
}
