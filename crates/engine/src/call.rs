use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use acm_base::process::Host;
use acm_base::{
    Boundary, Cancel, Error, ErrorCode, Result, Warning, WarningCode, digest, lock, paths, prose,
};
use acm_survey::{Cause, Inquiry, LeftOut};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::fit;

const MOST_WARNINGS_OF_A_KIND: usize = 5;
/// Warnings take a quarter of an answer at most, and the names of left-out files an eighth, so that most of the
/// room is for what was asked.
const WARNINGS_DIVISOR: usize = 4;
const LEFT_OUT_DIVISOR: usize = 8;

/// What `set_project_root` chose, for as long as the process lives.
pub(crate) static PROJECT_ROOT: Mutex<Option<PathBuf>> = Mutex::new(None);

/// What holds for every call of one front door.
#[derive(Clone, Debug, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Settings {
    /// The default `cwd`, and the folder that no path argument may leave.
    pub root: Option<PathBuf>,
    /// The default `cwd` without a `root`. It confines nothing.
    pub project_dir: Option<PathBuf>,
    pub max_answer_chars: usize,
    /// The inventory's defaults.
    pub framework: Option<String>,
    pub patterns: Vec<String>,
    pub is_command_line: bool,
    /// The toolsets that are on. An empty list means all.
    pub toolsets: Vec<String>,
    /// Leaves out every tool that writes or runs code.
    pub read_only: bool,
    pub refuses_aliases: bool,
    /// The folder of the scripts that test runners are made to load.
    pub helpers: PathBuf,
    /// An operation that runs out of time may answer and wait, with its programs still up.
    pub may_linger: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            root: None,
            project_dir: None,
            max_answer_chars: 24_000,
            framework: None,
            patterns: Vec::new(),
            is_command_line: false,
            toolsets: Vec::new(),
            read_only: false,
            refuses_aliases: false,
            helpers: PathBuf::new(),
            may_linger: false,
        }
    }
}

impl Settings {
    pub(crate) fn has_toolset(&self, name: &str) -> bool {
        self.toolsets.is_empty() || self.toolsets.iter().any(|wanted| wanted == name)
    }

    /// With `--root`, refuses a path that resolves outside it.
    pub(crate) fn confine(&self, argument: &str, path: &Path) -> Result<()> {
        let boundary = self.boundary();
        if boundary.holds(path) { Ok(()) } else { Err(boundary.refusal(argument, path)) }
    }

    pub(crate) fn boundary(&self) -> Boundary {
        Boundary::around(self.root.as_deref())
    }

    pub(crate) fn default_dir(&self) -> PathBuf {
        let chosen = lock(&PROJECT_ROOT).clone();
        let given = chosen.as_ref().or(self.root.as_ref()).or(self.project_dir.as_ref());
        std::env::current_dir()
            .unwrap_or_default()
            .join(given.map_or(Path::new(""), PathBuf::as_path))
    }
}

/// The front door that a call came through.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub settings: &'a Settings,
    pub cancel: &'a Cancel,
    pub host: &'a dyn Host,
}

/// One request in progress.
pub(crate) struct Call<'a> {
    pub settings: &'a Settings,
    pub cancel: &'a Cancel,
    pub host: &'a dyn Host,
    /// Identifies the tool and its arguments, apart from those that page.
    pub question: String,
    /// Whether the answer has a cursor to a further page.
    pub next_page: AtomicBool,
    warnings: Mutex<BTreeSet<Warning>>,
}

impl<'a> Call<'a> {
    pub fn new(
        tool: &str,
        arguments: &Map<String, Value>,
        Caller { settings, cancel, host }: Caller<'a>,
    ) -> Self {
        let asked =
            arguments.iter().filter(|(name, _)| !["cursor", "limit"].contains(&name.as_str()));
        let asked: BTreeSet<_> = asked.map(|(name, value)| (name, value.to_string())).collect();
        Self {
            settings,
            cancel,
            host,
            question: digest((tool, asked)),
            next_page: AtomicBool::default(),
            warnings: Mutex::default(),
        }
    }

    /// The folder that the call is about. `argument` is the name under which it was given.
    pub fn folder(&self, argument: &str, given: Option<&str>) -> Result<PathBuf> {
        let default = self.settings.default_dir();
        let wanted = given.map_or(default.clone(), |given| default.join(paths::with_home(given)));
        let Some(cwd) = paths::canonical(&wanted).ok().filter(|cwd| cwd.is_dir()) else {
            let message = format!("`{argument}` is not a folder that exists: {}", wanted.display());
            return Err(Error::new(
                ErrorCode::InvalidPath,
                message,
                how_to_name_a_project(argument),
            ));
        };
        self.confine(argument, &cwd)?;
        let is_home = std::env::home_dir()
            .and_then(|home| paths::canonical(&home).ok())
            .is_some_and(|home| home == cwd);
        let is_project = [".git", "package.json"].iter().all(|sign| cwd.join(sign).exists());
        if !is_project && (cwd.parent().is_none() || is_home && given.is_none()) {
            return Err(no_project(argument, &cwd));
        }
        Ok(cwd)
    }

    pub fn has_next_page(&self) -> bool {
        self.next_page.load(Ordering::Relaxed)
    }

    pub fn all_warnings(&self) -> Vec<Warning> {
        lock(&self.warnings).iter().cloned().collect()
    }

    /// Groups left-out files by cause, with as many names as fit their share of the answer.
    pub fn left_out<'f>(&self, files: impl IntoIterator<Item = (Cause, &'f str)>) -> Vec<LeftOut> {
        LeftOut::within(LeftOut::by_cause(files), self.settings.max_answer_chars / LEFT_OUT_DIVISOR)
    }

    /// Forgets the warnings so far that say nothing about this answer.
    pub fn retract(&self, is_moot: impl Fn(&Warning) -> bool) {
        lock(&self.warnings).retain(|each| !is_moot(each));
    }

    /// The warnings that fit their share of the answer: a few of each kind, and the gravest kinds first.
    pub fn warnings(&self) -> Vec<Warning> {
        let all = self.all_warnings();
        let kinds: Vec<&[Warning]> = all.chunk_by(|a, b| a.code == b.code).collect();
        let mut room = self.settings.max_answer_chars / WARNINGS_DIVISOR;
        let mut kept = Vec::new();
        for warning in (0..MOST_WARNINGS_OF_A_KIND)
            .flat_map(|turn| kinds.iter().filter_map(move |kind| kind.get(turn)))
        {
            if let Some(left) = room.checked_sub(fit::size(warning)) {
                room = left;
                kept.push(warning.clone());
            }
        }
        kept.sort();
        if kept.len() < all.len() {
            let omitted = prose::count(all.len() - kept.len(), "more warning");
            kept.push(Warning::new(
                WarningCode::WarningsOmitted,
                format!("Left out {omitted}. A narrower `cwd` shows them."),
            ));
        }
        kept
    }
}

impl Inquiry for Call<'_> {
    fn cancel(&self) -> &Cancel {
        self.cancel
    }

    fn warn(&self, warnings: impl IntoIterator<Item = Warning>) {
        let warnings: Vec<Warning> = warnings.into_iter().collect();
        lock(&self.warnings).extend(warnings);
    }

    fn cwd(&self, given: Option<&str>) -> Result<PathBuf> {
        self.folder("cwd", given)
    }

    fn boundary(&self) -> Boundary {
        self.settings.boundary()
    }

    fn confine(&self, argument: &str, path: &Path) -> Result<()> {
        self.settings.confine(argument, path)
    }
}

fn how_to_name_a_project(argument: &str) -> String {
    format!("Pass the absolute path of your workspace or repository as `{argument}`.")
}

pub(crate) fn no_project(argument: &str, dir: &Path) -> Error {
    Error::new(
        ErrorCode::ProjectRootNotFound,
        format!("{} is not a project, so nothing was scanned.", dir.display()),
        how_to_name_a_project(argument),
    )
}
