//! What one run showed. Jest and Vitest report in the same shape.

use std::collections::HashMap;
use std::path::Path;

use acm_base::paths;
use acm_base::process::{Ended, Scratch};
use acm_base::prose::{plain, shorten, without_stack};
use acm_base::text::{self, MIB};
use acm_coverage::{Record, Wanted};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::launch::{COVERAGE, LOADED, RESULTS};

const MESSAGE_CHARS: usize = 700;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    test_results: Vec<FileResult>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct FileResult {
    name: String,
    message: Option<String>,
    assertion_results: Vec<TestResult>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct TestResult {
    full_name: String,
    status: String,
    failure_messages: Option<Vec<String>>,
    invocations: u32,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Failure {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Absent where the file did not load, or the run failed outside any test.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub test: Option<String>,
    pub message: String,
    /// The code under test threw a `TypeError` before the test could assert anything.
    #[serde(skip)]
    pub(crate) is_crash: bool,
}

/// The tests of a run on the real code.
#[derive(Clone, Copy, Debug, Default, Serialize, JsonSchema)]
pub struct Tally {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
}

#[derive(Default)]
pub(crate) struct Results {
    /// The runner got as far as running tests.
    pub has_started: bool,
    pub tally: Tally,
    /// As `file › title`.
    pub passed: Vec<String>,
    pub failures: Vec<Failure>,
    /// Those that passed only when the runner tried again.
    pub retried: Vec<Failure>,
    pub has_loaded_fault: bool,
}

impl Failure {
    pub(crate) fn of_run(message: String) -> Self {
        Self { file: None, test: None, message, is_crash: false }
    }

    pub(crate) fn name(&self) -> Option<String> {
        Some(format!("{} › {}", self.file.as_ref()?, self.test.as_ref()?))
    }
}

fn is_crash(test: &str, message: &str) -> bool {
    let message = plain(message);
    let thrower = message
        .lines()
        .map(str::trim)
        .find(|line| line.starts_with("at ") && line.contains(['/', '\\']));
    message.starts_with("TypeError")
        && thrower.is_some_and(|frame| !frame.contains(paths::file_name(test)))
}

fn repository_path(root: &Path, path: &str) -> String {
    paths::shown(root, &paths::canonical(Path::new(path)).unwrap_or_else(|_| path.into()))
}

impl Results {
    pub fn read(root: &Path, scratch: &Scratch, ended: &Ended) -> Self {
        let text = text::read(&scratch.path().join(RESULTS), 256 * MIB).ok();
        let report = text.and_then(|text| serde_json::from_str::<Report>(&text).ok());
        let mut results = Self {
            has_started: report.is_some(),
            has_loaded_fault: scratch.path().join(LOADED).exists(),
            ..Self::default()
        };
        for file in report.into_iter().flat_map(|report| report.test_results) {
            results.add(&repository_path(root, &file.name), file);
        }
        // A coverage threshold of the user's is about a whole run, and this is a part of one.
        let is_threshold =
            ended.stderr.contains("does not meet") && !ended.stderr.contains("Unhandled");
        if results.failures.is_empty() && ended.exit_code != Some(0) && !is_threshold {
            let message = Some(ended.complaint(2 * MESSAGE_CHARS)).filter(|text| !text.is_empty());
            let message = message.unwrap_or_else(|| {
                "The run failed outside any test, such as by an unhandled rejection.".to_owned()
            });
            results.failures.push(Failure::of_run(message));
        }
        results
    }

    fn add(&mut self, path: &str, file: FileResult) {
        let failure = |test: Option<&str>, message: &str| Failure {
            is_crash: is_crash(path, message),
            file: Some(path.to_owned()),
            test: test.map(|title| shorten(title.trim(), 200)),
            message: shorten(&without_stack(message), MESSAGE_CHARS),
        };
        for test in &file.assertion_results {
            let message = test.failure_messages.iter().flatten().next();
            let outcome = failure(
                Some(&test.full_name),
                message.map_or("It passed only when it was retried.", String::as_str),
            );
            match test.status.as_str() {
                "passed" => {
                    self.tally.passed += 1;
                    self.passed.extend(outcome.name());
                    self.retried
                        .extend((test.invocations > 1 || message.is_some()).then_some(outcome));
                }
                "failed" => {
                    self.tally.failed += 1;
                    self.failures.push(outcome);
                }
                _ => self.tally.skipped += 1,
            }
        }
        let has_no_test = |message: &str| {
            message.contains("must contain at least one test")
                || message.contains("No test suite found")
                || message.contains("No test found in suite")
        };
        let broken = file.message.filter(|message| !message.is_empty() && !has_no_test(message));
        self.failures.extend(broken.map(|message| failure(None, &message)));
    }

    pub fn join(&mut self, other: Self) {
        self.has_started &= other.has_started;
        self.tally.passed += other.tally.passed;
        self.tally.failed += other.tally.failed;
        self.tally.skipped += other.tally.skipped;
        self.passed.extend(other.passed);
        self.failures.extend(other.failures);
        self.retried.extend(other.retried);
    }
}

/// By repository path. Empty where the run wrote no report.
pub(crate) fn coverage(root: &Path, scratch: &Scratch) -> HashMap<String, Record> {
    let report = acm_coverage::read(
        &scratch.path().join(COVERAGE).join("coverage-final.json"),
        "",
        &Wanted::All,
    );
    let entries = report.into_iter().flat_map(|report| report.entries);
    entries.map(|entry| (repository_path(root, &entry.path), entry.record)).collect()
}
