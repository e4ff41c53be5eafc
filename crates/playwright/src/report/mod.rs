//! The tests of one run, from Playwright's JSON report or from ours, which has the same shape.

mod events;
mod failure;
mod json;
mod trace;

use std::io::ErrorKind;
use std::path::Path;

use acm_base::text::{self, MIB};
use acm_base::{Error, ErrorCode, Result, paths, prose};
use schemars::JsonSchema;
use serde::Serialize;

pub use self::failure::{Category, Failure, Reading};

const MAX_REPORT_BYTES: u64 = 50 * MIB;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Failed,
    Timedout,
    Interrupted,
    Flaky,
    Skipped,
    Passed,
    RunnerError,
    SetupRequired,
}

impl Status {
    /// Tests are listed by this rank, the worst first. The last two are states of a run, and never of a test.
    pub fn rank(self) -> u8 {
        match self {
            Self::Failed => 0,
            Self::Timedout => 1,
            Self::Interrupted => 2,
            Self::Flaky => 3,
            Self::Skipped => 4,
            Self::Passed => 5,
            Self::RunnerError => 6,
            Self::SetupRequired => 7,
        }
    }
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Test {
    /// `specId:projectId`.
    pub test_id: String,
    /// With those of the groups around it.
    pub title: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub project: String,
    pub file: String,
    pub line: u32,
    pub status: Status,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Attempt {
    retry: usize,
    status: String,
    duration_ms: u64,
}

pub struct Entry {
    pub test: Test,
    results: Vec<json::TestResult>,
}

#[derive(Default)]
pub struct Report {
    pub entries: Vec<Entry>,
    /// The errors outside any test, such as a spec that does not compile.
    pub errors: Vec<String>,
    /// The status of the whole run, which only our own reports have.
    pub status: Option<String>,
    pub reporters: Vec<String>,
}

fn status_of(test: &json::Test) -> Status {
    let last = test.results.last().map_or("", |result| &result.status);
    match (test.status.as_str(), last) {
        ("expected", _) => Status::Passed,
        ("flaky", _) => Status::Flaky,
        (_, "interrupted") => Status::Interrupted,
        ("skipped", _) => Status::Skipped,
        (_, "timedOut") => Status::Timedout,
        _ => Status::Failed,
    }
}

impl Report {
    /// Reads a report, and makes its paths relative to `root`.
    pub fn read(path: &Path, root: &Path) -> Result<Self> {
        let name = paths::shown(root, path);
        let hint =
            "Pass the file that Playwright's `json` reporter wrote, or call run_playwright_test.";
        let text = text::read(path, MAX_REPORT_BYTES).map_err(|error| {
            let code = match error.kind() {
                ErrorKind::FileTooLarge => ErrorCode::ReportTooLarge,
                ErrorKind::PermissionDenied => ErrorCode::ReportAccessDenied,
                _ => ErrorCode::ReportNotFound,
            };
            Error::new(code, format!("The report {name} cannot be read: {error}."), hint)
        })?;
        Self::parse(&text, root).map_err(|cause| {
            Error::new(
                ErrorCode::ReportMalformed,
                format!("{name} is no Playwright JSON report: {cause}."),
                hint,
            )
        })
    }

    pub fn parse(text: &str, root: &Path) -> serde_json::Result<Self> {
        let json: json::Report = serde_json::from_str(text)?;
        let mut report = Self {
            entries: Vec::new(),
            errors: json.errors.iter().map(|error| prose::without_stack(error.text())).collect(),
            status: json.status,
            reporters: json
                .config
                .reporter
                .iter()
                .filter_map(|entry| Some(entry[0].as_str()?.to_owned()))
                .collect(),
        };
        let shown = |file: &str| paths::shown(root, &Path::new(&json.config.root_dir).join(file));
        json.suites.into_iter().for_each(|file| report.add(file, "", &shown));
        Ok(report)
    }

    fn add(&mut self, suite: json::Group, titles: &str, shown: &dyn Fn(&str) -> String) {
        for spec in suite.specs {
            self.entries.extend(spec.tests.into_iter().map(|test| Entry {
                test: Test {
                    test_id: format!("{}:{}", spec.id, test.project_id),
                    title: prose::shorten(&format!("{titles}{}", spec.title), 250),
                    file: shown(&spec.file),
                    line: spec.line,
                    status: status_of(&test),
                    project: test.project_name,
                },
                results: test.results,
            }));
        }
        for group in suite.suites {
            let titles = format!("{titles}{} › ", group.title);
            self.add(group, &titles, shown);
        }
    }
}

impl Entry {
    pub fn attempts(&self) -> Vec<Attempt> {
        let attempt = |(retry, result): (usize, &json::TestResult)| Attempt {
            retry,
            status: result.status.clone(),
            duration_ms: result.duration as u64,
        };
        self.results.iter().enumerate().map(attempt).collect()
    }

    pub fn has_failure(&self) -> bool {
        matches!(
            self.test.status,
            Status::Failed | Status::Timedout | Status::Flaky | Status::Interrupted
        )
    }
}
