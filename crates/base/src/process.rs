//! What an operation may ask of the front door that called it. Rust decides what to run, and the front
//! door runs it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::{Error, ErrorCode, Result, prose};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Program {
    /// Node is started with these arguments, which no shell sees.
    Node(Vec<String>),
    /// The shell of package scripts runs this line, with `node_modules/.bin` on its `PATH`.
    /// It is stopped as by Ctrl-C, which reaches all of its processes.
    Script(String),
    /// A process is started as an earlier one was, with none of our own variables.
    Again { file: PathBuf, arguments: Vec<String>, env: Vec<(String, String)>, umask: u32 },
}

impl Default for Program {
    fn default() -> Self {
        Self::Node(Vec::new())
    }
}

/// One run of a program. Whatever it starts ends with it.
#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Run {
    pub program: Program,
    pub cwd: PathBuf,
    /// An empty value takes a variable away.
    pub env: Vec<(String, String)>,
    /// Every Node process of the run loads this file before its own code.
    pub preload: Option<PathBuf>,
    pub timeout_ms: u64,
    /// The program gets this long to clean up after an interrupt.
    pub grace_ms: u64,
    /// This folder is removed if the caller dies during the run.
    pub scratch: PathBuf,
    /// The run is stopped once this file exists.
    pub stop: Option<PathBuf>,
    pub watch: Option<Watch>,
}

/// How a run of tests is kept from doing harm, from outside its own processes.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Watch {
    /// What a guarded run has made for itself is removed when it ends.
    pub discards: Option<Discards>,
    /// The run's processes are ended when together they use more memory than this.
    pub most_bytes: Option<u64>,
}

#[derive(Debug, Serialize)]
pub struct Discards {
    /// This file lists the run's temporary folders.
    pub made: PathBuf,
    pub copies: PathBuf,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ended {
    /// This is `None` if a signal ended the program.
    pub exit_code: Option<i32>,
    pub is_timed_out: bool,
    pub is_out_of_memory: bool,
    /// This is the most memory that a watched run was seen to use.
    pub peak_bytes: u64,
    /// Only the end of each stream is kept.
    pub stdout: String,
    pub stderr: String,
    pub millis: u64,
}

impl Ended {
    pub fn duration(&self) -> Duration {
        Duration::from_millis(self.millis)
    }

    /// Gives the end of both streams, where a command of several steps says why it stopped.
    pub fn last_words(&self, most: usize) -> String {
        let end_of = |stream: &String| {
            let text = prose::without_stack(stream);
            text.chars().skip(text.chars().count().saturating_sub(most / 2)).collect::<String>()
        };
        [&self.stdout, &self.stderr].map(end_of).join("\n").trim().to_owned()
    }

    /// Gives the program's error output, or else its normal output, as plain text without stack frames.
    pub fn complaint(&self, most: usize) -> String {
        let stream = if self.stderr.trim().is_empty() { &self.stdout } else { &self.stderr };
        prose::shorten(&prose::without_stack(stream), most)
    }
}

pub trait Host: Sync {
    /// Blocks until the run is over, so it must not be called on a rayon thread. Runs may overlap.
    fn run(&self, run: &Run) -> Result<Ended>;

    fn progress(&self, message: &str);

    /// Gives the caller `reply`, as JSON, and blocks until a later call goes on with this one. The result
    /// is `None` if no call does. A run may be under way meanwhile.
    fn pause(&self, _reply: &str) -> Option<GoAhead> {
        None
    }
}

/// A later call goes on with one that has paused.
pub struct GoAhead {
    pub timeout_ms: Option<u32>,
}

/// A folder outside the user's project, which is removed when this is dropped.
#[derive(Debug)]
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Result<Self> {
        let made = tempfile::Builder::new().prefix("automation-coverage-").tempdir();
        made.map(Self).map_err(unwritable)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Gives the path of a file in the folder, for an argument or a variable.
    pub fn file(&self, name: &str) -> String {
        self.path().join(name).display().to_string()
    }

    pub fn folder(&self, name: &str) -> Result<PathBuf> {
        let folder = self.path().join(name);
        std::fs::create_dir(&folder).map_err(unwritable)?;
        Ok(folder)
    }

    pub fn write(&self, name: &str, text: &str) -> Result<String> {
        std::fs::write(self.path().join(name), text).map_err(unwritable)?;
        Ok(self.file(name))
    }
}

fn unwritable(cause: std::io::Error) -> Error {
    Error::new(
        ErrorCode::InvalidPath,
        format!("Nothing can be written in {}: {cause}.", std::env::temp_dir().display()),
        "Free some space there, or point TMPDIR at a writable folder.",
    )
}

/// The cores that this process may use, which in a container are fewer than the machine's.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
