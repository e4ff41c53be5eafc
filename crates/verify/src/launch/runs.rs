//! Makes runs of a runner that the user's command has started, each as a process of its own.

use std::fs;
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::thread;
use std::time::Duration;

use acm_base::process::{Discards, Ended, Host, Run, Scratch, Watch};
use acm_base::{Cancel, Result, paths};
use acm_runners::{Event, Orders, Start, Warm};

use crate::job::{Job, OnLoad, Spawner, real_path};
use crate::results::{Results, TestName};
use crate::warm::{RunSoFar, Session};

/// A warm run is ended once a file of this name appears in its folder.
const STOP: &str = "stop";
/// How often a warm run is asked whether another test file has started, and whether it is still needed.
const LOOK_EVERY: Duration = Duration::from_millis(5);

/// What the runs of one check share.
pub(super) struct Runs<'r> {
    pub origin: &'r Path,
    pub disposable: &'r [String],
    pub host: &'r dyn Host,
    pub cancel: &'r Cancel,
    /// The folder of our own scripts.
    pub adapters: &'r Path,
    pub scratch: Scratch,
    pub count: AtomicUsize,
}

pub(super) struct RunsOf<'r> {
    pub runs: &'r Runs<'r>,
    pub start: &'r Start,
    /// The project, or a copy of it.
    pub root: &'r Path,
}

impl Runs<'_> {
    fn orders(&self, root: &Path, job: &Job, serial: usize, folder: &Path) -> Result<Orders> {
        let witness = |name: &TestName| (paths::absolute(root, &name.file), name.title.clone());
        let warm = self.scratch.folder(&format!("{serial}/warm"))?;
        let copies = self.scratch.folder(&format!("{serial}/copies"))?;
        let mut orders = Orders {
            root: root.to_owned(),
            origin: self.origin.to_owned(),
            tests: job.tests.iter().map(|test| real_path(root, test)).collect(),
            fault: job.fault,
            is_guarded: job.is_guarded || job.fault.is_some() || job.on_load.is_some(),
            pretends: job.pretends,
            halted: job.halted.iter().map(witness).collect(),
            disposable: self.disposable.to_vec(),
            first_point_by_test: job.first_point_by_test,
            witnesses: job.witnesses.iter().map(witness).collect(),
            patience_ms: job.patience.as_millis() as u64,
            warm: job.on_load.map(|it| Warm {
                folder: warm,
                first_switch: it.first_switch(),
                fills_cores: it.fills_cores(),
            }),
            serial,
            events: folder.join("events"),
            record: self.scratch.path().join("record"),
            made: folder.join("made"),
            copies: paths::canonical(&copies).unwrap_or(copies),
            ..Orders::default()
        };
        for (index, (path, text)) in job.served.iter().enumerate() {
            let copy = self.scratch.write(&format!("{serial}/served-{index}"), text)?;
            orders.served.insert(real_path(root, path), copy.into());
        }
        Ok(orders)
    }

    fn run_warm(
        &self,
        root: &Path,
        run: &Run,
        tests: &[String],
        folder: &Path,
        on_load: &dyn OnLoad,
    ) -> Result<Ended> {
        let (is_over, so_far) = (AtomicBool::new(false), RunSoFar::new(root, folder));
        let stop = || fs::write(folder.join(STOP), "").ok();
        thread::scope(|scope| {
            scope.spawn(|| {
                let mut waiting: Vec<(usize, &String)> = tests.iter().enumerate().collect();
                while !is_over.load(Ordering::Relaxed) {
                    if on_load.is_needless(&so_far) {
                        stop();
                    }
                    waiting.retain(|(place, test)| {
                        let Some(session) = Session::open(&so_far, test, *place, &is_over) else {
                            return true;
                        };
                        scope.spawn(move || on_load.work_on(session) || stop().is_some());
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

impl Spawner for RunsOf<'_> {
    fn run(&self, job: &Job) -> Result<Results> {
        let runs = self.runs;
        let serial = runs.count.fetch_add(1, Ordering::Relaxed);
        let folder = runs.scratch.folder(&serial.to_string())?;
        let orders = runs.orders(self.root, job, serial, &folder)?;
        let run = Run {
            timeout_ms: job.time_limit.as_millis() as u64,
            scratch: runs.scratch.path().to_owned(),
            stop: job.on_load.map(|_| folder.join(STOP)),
            watch: Some(Watch {
                discards: orders
                    .is_guarded
                    .then(|| Discards { made: orders.made.clone(), copies: orders.copies.clone() }),
                most_bytes: job.most_bytes,
            }),
            ..self.start.run(&orders, &folder, runs.adapters)?
        };
        let ended = match job.on_load {
            Some(on_load) => runs.run_warm(self.root, &run, job.tests, &folder, on_load)?,
            None => runs.host.run(&run)?,
        };
        runs.cancel.check()?;
        let mut results = Results::read(self.root, Event::read_all(&orders.events), &ended);
        results.is_guarded = orders.is_guarded;
        results.is_abandoned = folder.join(STOP).exists();
        // The scratch folder takes whatever is left with it.
        fs::remove_dir_all(folder).ok();
        Ok(results)
    }

    fn advice(&self) -> String {
        let (title, versions) = (self.start.title(), self.start.versions());
        format!(
            "{title} did not get as far as its tests. Mend what `failures` shows. {versions} work."
        )
    }
}
