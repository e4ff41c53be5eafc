//! What the adapter and the guard are told of one run. `src-ts/run/orders.ts` reads it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Serialize;

/// Paths are absolute.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Orders {
    pub root: PathBuf,
    pub tests: Vec<PathBuf>,
    /// For a file, the one that holds the text which the module loader gets in its place.
    pub served: BTreeMap<PathBuf, PathBuf>,
    /// The point in the served text that is switched on. The guard then stops what the real code did not do.
    pub fault: Option<u32>,
    /// Points from this one on are told once for each test, and the others once for each test file.
    pub first_point_by_test: u32,
    /// Under a fault, the failure of one of these tests, each a file and a title, skips the rest.
    pub witnesses: Vec<(PathBuf, String)>,
    /// How much longer than its own limit a test may take.
    pub patience_ms: u64,
    /// Set where each test file is to stay loaded after its first run.
    pub warm: Option<Warm>,
    /// Tells the runs of one trial apart.
    pub serial: usize,
    /// Where the run's events go.
    pub events: PathBuf,
    /// What all runs on the real code have done so far.
    pub record: PathBuf,
    /// The folder that holds what is needed to undo this run.
    pub journal: PathBuf,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Warm {
    /// Each test file has two ledgers here, named by its place in `tests`.
    pub folder: PathBuf,
    /// The points from this one up to `first_point_by_test` are switches.
    pub first_switch: u32,
}

/// One more run of tests in a file that has stayed loaded.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Pass {
    pub fault: Option<u32>,
    /// By their place in the file.
    pub tests: Vec<usize>,
    /// The test file and the project's modules are evaluated anew first.
    pub reloads: bool,
    /// As in `Orders`, in whose place these stand until the next reload.
    pub served: BTreeMap<PathBuf, PathBuf>,
    pub patience_ms: u64,
    /// A test that passes more points than this is in a runaway loop.
    pub most_steps: u64,
}

impl Pass {
    /// In place of a pass, it lets the runner go on to its next file.
    pub const END: &str = "\"end\"\n";

    pub fn line(&self) -> String {
        format!("{}\n", serde_json::json!(self))
    }
}
