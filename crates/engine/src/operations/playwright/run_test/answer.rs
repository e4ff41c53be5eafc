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
/// How many failures and tests, how long a message and how many entries in a list, from most to least.
const SIZES: [(usize, usize, usize, usize); 7] = [
    (5, 20, 1_000, 8),
    (5, 10, 600, 4),
    (3, 5, 500, 4),
    (2, 3, 400, 3),
    (1, 1, 400, 3),
    (1, 0, 200, 1),
    (0, 0, 200, 0),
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
    pub(in crate::operations::playwright) fn all(suite: &PlaywrightSetup) -> Vec<Self> {
        suite.native_reports().into_iter().map(|(kind, path)| Self { kind, path }).collect()
    }
}

fn tail(text: &str, most: usize) -> Option<String> {
    let text = plain(text);
    Some(text[text.ceil_char_boundary(text.len().saturating_sub(most))..].to_owned())
        .filter(|text| !text.is_empty())
}

fn status_of(run: &Run, ended: &Ended, spec: &str) -> Status {
    let tests = || run.report.entries.iter().map(|entry| &entry.test);
    // A setup project that passes says nothing of the spec. Its tests may be declared in another file.
    let own: Vec<&Test> = tests().filter(|test| paths::contains(spec, &test.file)).collect();
    let worst = tests().map(|test| test.status).min();
    match worst {
        _ if ended.is_timed_out || run.report.status.as_deref() == Some("timedout") => {
            Status::Timedout
        }
        _ if run.failures.iter().any(|failure| failure.category == Category::Setup) => {
            Status::SetupRequired
        }
        Some(
            status @ (Status::Failed | Status::Timedout | Status::Interrupted | Status::Flaky),
        ) => status,
        _ if run.report.status.as_deref() == Some("interrupted") => Status::Interrupted,
        None => Status::RunnerError,
        _ if ended.exit_code != Some(0) || !run.report.errors.is_empty() => Status::RunnerError,
        _ if tests().all(|test| test.status == Status::Skipped) => Status::Skipped,
        _ if !own.is_empty() && own.iter().all(|test| test.status == Status::Skipped) => {
            Status::Skipped
        }
        _ => Status::Passed,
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
        _ if ended.is_timed_out => {
            "Pass a larger `timeoutMs`, or narrow the run with `project` or `grep`."
        }
        _ if run.failures.iter().any(|failure| failure.diagnostics_sources.is_none()) => {
            "Mend the locator or the wait at `location`. For console errors and failed requests, call again with `trace: true`."
        }
        _ => {
            "Mend the locator or the wait at `location`, unless the browser's errors show that the app is at fault."
        }
    })
}

impl Answer {
    pub(super) fn without_playwright(suite: &PlaywrightSetup, spec: &str) -> Self {
        Self {
            summary: "Setup required: Playwright is not installed in this project.".to_owned(),
            status: Status::SetupRequired,
            next_step: Some(suite.how_to_add("@playwright/test")),
            project_root: suite.project.repo.root.display().to_string(),
            spec_path: spec.to_owned(),
            counts: Counts::default(),
            failures: Vec::new(),
            tests: Vec::new(),
            errors: Vec::new(),
            runner: Runner {
                config_path: suite.config_path(),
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
        suite: &PlaywrightSetup,
        spec: &str,
        run: &Run,
        ended: &Ended,
        is_full: bool,
    ) -> Self {
        let entries = &run.report.entries;
        let of = |status| entries.iter().filter(|entry| entry.test.status == status).count();
        let status = status_of(run, ended, spec);
        let base = Self::without_playwright(suite, spec);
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
                version: suite.playwright().and_then(|found| found.version().map(str::to_owned)),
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
            native_reports: NativeReport::all(suite),
            quality: quality::score(spec, &suite.project.store, &suite.inventory(call))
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
            _ if self.runner.timed_out => "The run was stopped at `timeoutMs`. ",
            _ => "",
        };
        match total {
            0 => format!("{cause}No test ran."),
            _ => format!("{cause}{}: {}.", count(total, "test"), parts.join(", ")),
        }
    }

    /// With as much detail as fits.
    fn fill(&mut self, call: &Call, run: &Run, ended: &Ended, is_full: bool) {
        let entries = &run.report.entries;
        let listed: Vec<&Entry> =
            entries.iter().filter(|entry| is_full || entry.test.status != Status::Passed).collect();
        let row = |entry: &&Entry| Row {
            test: entry.test.clone(),
            attempts: is_full.then(|| entry.attempts()),
        };
        let generous = [(20, usize::MAX, 4_000, 20), (10, 200, 2_000, 10), (5, 50, 1_000, 8)]
            .into_iter()
            .filter(|_| is_full);
        let room = self.output_budget.max_chars.saturating_sub(fit::size(&call.warnings()) + 20);
        for (turn, (failures, tests, chars, entries_each)) in generous.chain(SIZES).enumerate() {
            let shrunk = |failure: &Failure| {
                let mut failure = failure.clone().relative_to(&run.root);
                failure.shrink(chars, entries_each);
                failure
            };
            self.failures = run.failures.iter().take(failures).map(shrunk).collect();
            self.tests = listed.iter().take(tests).map(row).collect();
            self.errors =
                run.report.errors.iter().take(3).map(|error| shorten(error, chars)).collect();
            self.stdout = tail(&ended.stdout, chars).filter(|_| is_full);
            self.stderr =
                tail(&ended.stderr, chars).filter(|_| is_full || self.status != Status::Passed);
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
