use acm_base::paths;
use acm_base::process::Ended;
use acm_base::prose::{count, plain, shorten};
use acm_playwright::quality::{self, Measures};
use acm_playwright::report::{Attempt, Category, Entry, Failure, Status, Test};
use schemars::JsonSchema;
use serde::Serialize;

use crate::call::Call;
use crate::fit;
use crate::operations::playwright::PlaywrightSetup;
use crate::operations::playwright::history::Run;

const SUMMARY_CHARS: usize = 6_000;
const MOST_ERRORS: usize = 3;
/// This room is kept for the `warnings` key.
const SLACK_CHARS: usize = 20;

/// How much detail an answer has.
struct Size {
    failures: usize,
    tests: usize,
    message_chars: usize,
    list_entries: usize,
}

/// `detail: full` tries these sizes before `SUMMARY_SIZES`.
const FULL_SIZES: &[Size] = &[
    Size { failures: 20, tests: usize::MAX, message_chars: 4_000, list_entries: 20 },
    Size { failures: 10, tests: 200, message_chars: 2_000, list_entries: 10 },
    Size { failures: 5, tests: 50, message_chars: 1_000, list_entries: 8 },
];
/// The first size that fits is taken. The list of tests shrinks first, because a failure says what to mend.
const SUMMARY_SIZES: &[Size] = &[
    Size { failures: 5, tests: 20, message_chars: 1_000, list_entries: 8 },
    Size { failures: 5, tests: 10, message_chars: 600, list_entries: 4 },
    Size { failures: 3, tests: 5, message_chars: 500, list_entries: 4 },
    Size { failures: 2, tests: 3, message_chars: 400, list_entries: 3 },
    Size { failures: 1, tests: 1, message_chars: 400, list_entries: 3 },
    Size { failures: 1, tests: 0, message_chars: 200, list_entries: 1 },
    Size { failures: 0, tests: 0, message_chars: 200, list_entries: 0 },
];

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Answer {
    summary: String,
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_step: Option<String>,
    /// Absolute. Other paths count from it.
    project_root: String,
    spec_path: String,
    counts: Counts,
    failures: Vec<Failure>,
    /// Those that did not pass, or with `detail: full` all.
    tests: Vec<Row>,
    /// Outside any test.
    errors: Vec<String>,
    runner: Runner,
    /// What the project's own reporters have written.
    native_reports: Vec<NativeReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    quality: Option<Measures>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stdout: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    stderr: Option<String>,
    output_budget: Budget,
}

#[derive(Default, Serialize, JsonSchema)]
struct Counts {
    total: usize,
    passed: usize,
    failed: usize,
    timedout: usize,
    interrupted: usize,
    flaky: usize,
    skipped: usize,
}

#[derive(Serialize, JsonSchema)]
struct Row {
    #[serde(flatten)]
    test: Test,
    #[serde(skip_serializing_if = "Option::is_none")]
    attempts: Option<Vec<Attempt>>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Runner {
    version: Option<String>,
    config_path: Option<String>,
    exit_code: Option<i32>,
    /// `timeoutMs` ended it.
    timed_out: bool,
    duration_ms: u64,
    /// `added_reporter`: ours runs beside the project's.
    reporter_strategy: &'static str,
    preserved_reporters: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct NativeReport {
    #[serde(rename = "type")]
    kind: &'static str,
    path: String,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Budget {
    max_chars: usize,
    /// Detail was dropped to fit. get_failure_details has it.
    reduced: bool,
    failures_omitted: usize,
    tests_omitted: usize,
}

impl NativeReport {
    pub(in crate::operations::playwright) fn all(setup: &PlaywrightSetup) -> Vec<Self> {
        setup.native_reports().into_iter().map(|(kind, path)| Self { kind, path }).collect()
    }
}

fn tail(text: &str, most: usize) -> Option<String> {
    let text = plain(text);
    Some(text[text.ceil_char_boundary(text.len().saturating_sub(most))..].to_owned())
        .filter(|text| !text.is_empty())
}

fn status_of(run: &Run, ended: &Ended, spec: &str) -> Status {
    let report = &run.report;
    if ended.is_timed_out || report.status.as_deref() == Some("timedout") {
        return Status::Timedout;
    }
    if run.failures.iter().any(|failure| failure.category == Category::Setup) {
        return Status::SetupRequired;
    }
    let failed = report.entries.iter().filter(|entry| entry.has_failure());
    if let Some(worst) = failed.map(|entry| entry.test.status).min_by_key(|status| status.rank()) {
        return worst;
    }
    if report.status.as_deref() == Some("interrupted") {
        return Status::Interrupted;
    }
    if report.entries.is_empty() || ended.exit_code != Some(0) || !report.errors.is_empty() {
        return Status::RunnerError;
    }
    // A setup project that passes says nothing of the spec. The spec's tests may be declared in another file.
    let all = report.entries.iter().map(|entry| &entry.test);
    let mut tests: Vec<&Test> =
        all.clone().filter(|test| paths::contains(spec, &test.file)).collect();
    if tests.is_empty() {
        tests = all.collect();
    }
    if tests.iter().all(|test| test.status == Status::Skipped) {
        Status::Skipped
    } else {
        Status::Passed
    }
}

fn next_step(status: Status, run: &Run, ended: &Ended) -> Option<&'static str> {
    let is_unmatched = run.report.errors.iter().any(|error| error.contains("No tests found"));
    Some(match status {
        Status::Passed => return None,
        Status::SetupRequired => {
            "The browser did not start. Call check_test_prerequisites, and follow its nextSteps."
        }
        Status::RunnerError if is_unmatched && run.report.errors.len() == 1 => {
            "Check that the config's `testDir`, `testMatch` and `grep` take this spec, and that it has a test."
        }
        Status::RunnerError => "Mend what `errors` and `stderr` show.",
        Status::Skipped => {
            "Nothing was tested. Turn `test.fixme` and `test.skip` into `test`, or meet their conditions."
        }
        Status::Failed | Status::Timedout | Status::Interrupted | Status::Flaky => {
            if ended.is_timed_out {
                "Pass a larger `timeoutMs`, or narrow the run with `project` or `grep`."
            } else if run.failures.iter().any(|failure| failure.diagnostics_sources.is_none()) {
                "Mend the locator or the wait at `location`. For console errors and failed requests, call again with `trace: true`."
            } else {
                "Mend the locator or the wait at `location`, unless the browser's errors show that the app is at fault."
            }
        }
    })
}

impl Answer {
    pub(super) fn without_playwright(setup: &PlaywrightSetup, spec: &str) -> Self {
        Self {
            summary: "Setup required: Playwright is not installed in this project.".to_owned(),
            status: Status::SetupRequired,
            next_step: Some(setup.how_to_add("@playwright/test")),
            project_root: setup.project.repo.root.display().to_string(),
            spec_path: spec.to_owned(),
            counts: Counts::default(),
            failures: Vec::new(),
            tests: Vec::new(),
            errors: Vec::new(),
            runner: Runner {
                config_path: setup.config_path(),
                reporter_strategy: "added_reporter",
                ..Runner::default()
            },
            native_reports: Vec::new(),
            quality: None,
            stdout: None,
            stderr: None,
            output_budget: Budget { max_chars: SUMMARY_CHARS, ..Budget::default() },
        }
    }

    pub(super) fn new(
        call: &Call,
        setup: &PlaywrightSetup,
        spec: &str,
        run: &Run,
        ended: &Ended,
        is_full: bool,
    ) -> Self {
        let entries = &run.report.entries;
        let of = |status| entries.iter().filter(|entry| entry.test.status == status).count();
        let status = status_of(run, ended, spec);
        let base = Self::without_playwright(setup, spec);
        let mut answer = Self {
            status,
            next_step: next_step(status, run, ended).map(str::to_owned),
            counts: Counts {
                total: entries.len(),
                passed: of(Status::Passed),
                failed: of(Status::Failed),
                timedout: of(Status::Timedout),
                interrupted: of(Status::Interrupted),
                flaky: of(Status::Flaky),
                skipped: of(Status::Skipped),
            },
            runner: Runner {
                version: setup.playwright().and_then(|found| found.version().map(str::to_owned)),
                exit_code: ended.exit_code,
                timed_out: ended.is_timed_out,
                duration_ms: ended.millis,
                preserved_reporters: run
                    .report
                    .reporters
                    .iter()
                    .map(|name| reporter_name(name))
                    .collect(),
                ..base.runner
            },
            native_reports: NativeReport::all(setup),
            quality: quality::score(spec, &setup.project.store, &setup.inventory(call))
                .ok()
                .map(|it| it.measures),
            ..base
        };
        answer.summary = answer.summary();
        let most = call.settings.max_answer_chars;
        answer.output_budget.max_chars = if is_full { most } else { most.min(SUMMARY_CHARS) };
        answer.fill(call, run, ended, is_full);
        answer
    }

    fn summary(&self) -> String {
        let Counts { total, passed, failed, timedout, interrupted, flaky, skipped } = self.counts;
        let parts = [
            (passed, "passed"),
            (failed, "failed"),
            (timedout, "timed out"),
            (interrupted, "interrupted"),
            (flaky, "flaky"),
            (skipped, "skipped"),
        ];
        let parts: Vec<String> =
            parts.iter().filter(|(n, _)| *n > 0).map(|(n, what)| format!("{n} {what}")).collect();
        let cause = match self.status {
            Status::SetupRequired => "The browser did not start. ",
            Status::RunnerError => "Playwright failed outside any test. ",
            Status::Timedout if self.runner.timed_out => "The run was stopped at `timeoutMs`. ",
            _ => "",
        };
        match total {
            0 => format!("{cause}No test ran."),
            _ => format!("{cause}{}: {}.", count(total, "test"), parts.join(", ")),
        }
    }

    /// Fills the answer with as much detail as fits.
    fn fill(&mut self, call: &Call, run: &Run, ended: &Ended, is_full: bool) {
        let entries = &run.report.entries;
        let listed: Vec<&Entry> =
            entries.iter().filter(|entry| is_full || entry.test.status != Status::Passed).collect();
        let row = |entry: &&Entry| Row {
            test: entry.test.clone(),
            attempts: is_full.then(|| entry.attempts()),
        };
        let larger_sizes = if is_full { FULL_SIZES } else { &[] };
        let room =
            self.output_budget.max_chars.saturating_sub(fit::size(&call.warnings()) + SLACK_CHARS);
        for (turn, size) in larger_sizes.iter().chain(SUMMARY_SIZES).enumerate() {
            let chars = size.message_chars;
            let shrunk = |failure: &Failure| {
                let mut failure = failure.clone().relative_to(&run.root);
                failure.shrink(chars, size.list_entries);
                failure
            };
            self.failures = run.failures.iter().take(size.failures).map(shrunk).collect();
            self.tests = listed.iter().take(size.tests).map(row).collect();
            self.errors = run
                .report
                .errors
                .iter()
                .take(MOST_ERRORS)
                .map(|error| shorten(error, chars))
                .collect();
            if is_full {
                self.stdout = tail(&ended.stdout, chars);
            }
            if is_full || self.status != Status::Passed {
                self.stderr = tail(&ended.stderr, chars);
            }
            self.output_budget.reduced = turn > 0;
            self.output_budget.failures_omitted =
                entries.iter().filter(|entry| entry.has_failure()).count() - self.failures.len();
            self.output_budget.tests_omitted = listed.len() - self.tests.len();
            if fit::size(self) <= room {
                return;
            }
        }
    }
}

/// Playwright turns a package's name into the path of its entry.
fn reporter_name(resolved: &str) -> String {
    let resolved = resolved.replace('\\', "/");
    let Some((_, inside)) = resolved.rsplit_once("node_modules/") else {
        return paths::file_name(&resolved).to_owned();
    };
    inside.split('/').take(1 + usize::from(inside.starts_with('@'))).collect::<Vec<_>>().join("/")
}

#[cfg(test)]
mod tests {
    use acm_playwright::report::Report;
    use serde_json::json;

    use super::*;

    #[test]
    fn a_run_passes_only_if_its_own_spec_did() {
        // Each test is a file and the status that Playwright gives it.
        type Tests<'a> = &'a [(&'a str, &'a str)];
        let cases: [(Tests, i32, Status); 8] = [
            (&[("a.ts", "expected"), ("a.ts", "skipped")], 0, Status::Passed),
            (&[("a.ts", "flaky"), ("a.ts", "unexpected")], 1, Status::Failed),
            (&[("a.ts", "expected"), ("a.ts", "flaky")], 0, Status::Flaky),
            (&[("a.ts", "expected")], 1, Status::RunnerError),
            (&[], 0, Status::RunnerError),
            (&[("setup.ts", "expected"), ("a.ts", "skipped")], 0, Status::Skipped),
            (&[("shared.ts", "skipped")], 0, Status::Skipped),
            (&[("shared.ts", "expected")], 0, Status::Passed),
        ];
        for (tests, exit_code, status) in cases {
            let specs = tests
                .iter()
                .map(|(file, status)| json!({ "file": file, "tests": [{ "status": status }] }));
            let root = std::env::temp_dir();
            let json = json!({ "config": { "rootDir": root }, "suites": [{ "specs": Vec::from_iter(specs) }] });
            let report = Report::parse(&json.to_string(), &root).unwrap();
            let run = Run { root, report, failures: Vec::new() };
            let ended = Ended { exit_code: Some(exit_code), ..Ended::default() };
            assert_eq!(status_of(&run, &ended, "a.ts"), status, "{tests:?}");
        }
    }
}
