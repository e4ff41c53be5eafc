//! What the adapter and the guard are told of one run. `src-ts/run/orders.ts` reads it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

/// The orders for one run. All paths are absolute.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Orders {
    pub root: PathBuf,
    /// This is `root`, unless that is a copy of the project. What the real code did here counts for the copy too.
    pub origin: PathBuf,
    pub tests: Vec<PathBuf>,
    /// The key is a source file, and the value is the file whose text the module loader gets in its place.
    pub served: BTreeMap<PathBuf, PathBuf>,
    /// This point of the served text is switched on.
    pub fault: Option<u32>,
    /// The run changes only private copies, and may do to programs and servers only what `record` lists.
    pub is_guarded: bool,
    /// Where the real code did nothing in a test, an act is not stopped but taken as done.
    pub pretends: bool,
    /// Each of these tests, a file and a title, fails as it comes to a point.
    pub halted: Vec<(PathBuf, String)>,
    /// Anything may be sent to these servers.
    pub disposable: Vec<String>,
    /// Points from this one on are reported once for each test, and the others once for each test file.
    pub first_point_by_test: u32,
    /// Under a fault, the failure of one of these tests, each a file and a title, skips the rest.
    pub witnesses: Vec<(PathBuf, String)>,
    /// A test may take this much longer than its own limit.
    pub patience_ms: u64,
    /// This is set if each test file is to stay loaded after its first run.
    pub warm: Option<Warm>,
    /// This number tells the runs of one call apart.
    pub serial: usize,
    /// The run writes its events to this file.
    pub events: PathBuf,
    /// This file lists what all runs on the real code have done so far.
    pub record: PathBuf,
    /// This file lists what the run has made for itself.
    pub made: PathBuf,
    /// This folder holds its private copies.
    pub copies: PathBuf,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Warm {
    /// Each test file has two ledgers here, named by its place in `tests`.
    pub folder: PathBuf,
    /// The points from this one up to `first_point_by_test` are switches.
    pub first_switch: u32,
    /// Unless the project has chosen a number, the runner gets a worker for each core.
    pub fills_cores: bool,
}

/// One more run of tests in a file that has stayed loaded.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pass {
    pub fault: Option<u32>,
    /// These are the indexes of the tests in the file.
    pub tests: Vec<usize>,
    /// The test file and the project's modules are evaluated anew first.
    pub reloads: bool,
    /// This replaces `Orders::served` until the next reload.
    pub served: BTreeMap<PathBuf, PathBuf>,
    pub patience_ms: u64,
    /// A test that passes more points than this is in a runaway loop.
    pub most_steps: u64,
    /// This is set where the pass only looks at what a fault changes.
    pub watch: Option<serde_json::Value>,
}

impl Pass {
    /// This line is sent in place of a pass, and lets the runner go on to its next file.
    pub const END: &str = "\"end\"\n";

    pub fn line(&self) -> String {
        format!("{}\n", serde_json::json!(self))
    }
}
