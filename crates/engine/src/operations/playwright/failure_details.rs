use std::sync::Arc;

use acm_base::prose::{list, shorten};
use acm_base::{Error, ErrorCode, Result, paths};
use acm_playwright::report::{Attempt, Entry, Failure, Report};
use acm_survey::{Inquiry, root_of};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::history::{self, Run};
use crate::call::Call;
use crate::operation::Operation;

pub(crate) struct GetFailureDetails;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Request {
    /// From a run's answer. Default: its one failure.
    test_id: Option<String>,
    /// The test's title, in place of testId.
    test_title: Option<String>,
    /// A Playwright JSON report, relative to cwd. Default: the latest runs.
    report_path: Option<String>,
    /// A folder of the project.
    cwd: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Answer {
    summary: String,
    /// Its location and artifacts are absolute.
    failure: Failure,
    attempts: Vec<Attempt>,
}

impl Request {
    fn matches(&self, entry: &Entry) -> bool {
        let title = &entry.test.title;
        match (&self.test_id, &self.test_title) {
            (Some(id), _) => *id == entry.test.test_id,
            (_, Some(given)) => title == given || title.ends_with(&format!(" › {given}")),
            _ => entry.has_failure(),
        }
    }

    fn runs(&self, call: &Call) -> Result<Vec<Arc<Run>>> {
        if self.report_path.is_none() && self.cwd.is_none() {
            return Ok(history::runs());
        }
        let cwd = call.cwd(self.cwd.as_deref())?;
        let root = root_of(&cwd).unwrap_or(&cwd).to_owned();
        let Some(given) = &self.report_path else {
            return Ok(history::runs().into_iter().filter(|run| run.root == root).collect());
        };
        let path = cwd.join(paths::with_home(given));
        call.confine("reportPath", &path)?;
        Ok(vec![Run { report: Report::read(&path, &root)?, root, failures: Vec::new() }.into()])
    }
}

fn choices<'a>(entries: impl Iterator<Item = &'a Entry>) -> String {
    let named: Vec<String> = entries
        .map(|entry| format!("{} ({})", entry.test.test_id, shorten(&entry.test.title, 80)))
        .collect();
    if named.is_empty() {
        "No test of the latest run failed.".to_owned()
    } else {
        format!("Pass one as `testId`: {}.", list(&named, 10))
    }
}

impl Operation for GetFailureDetails {
    const NAME: &'static str = "get_failure_details";
    const TITLE: &'static str = "Why a spec failed";
    const DESCRIPTION: &'static str = "One failed Playwright test in full: error, steps, call log, browser errors \
        and artifacts. Reads the last 20 runs, and runs nothing. If it fails, call run_playwright_test.";

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "testTitle": "pays" })
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        let runs = request.runs(call)?;
        let Some(latest) = runs.first() else {
            let hint =
                "Call run_playwright_test first, or pass a Playwright JSON report as `reportPath`.";
            return Err(Error::new(
                ErrorCode::ReportNotFound,
                "This process has run no spec of this project.",
                hint,
            ));
        };
        let is_named = request.test_id.is_some() || request.test_title.is_some();
        let has_it = |run: &&Arc<Run>| {
            is_named && run.report.entries.iter().any(|entry| request.matches(entry))
        };
        let run = runs.iter().find(has_it).unwrap_or(latest);
        let (all, found) = (run.report.entries.iter(), || {
            run.report.entries.iter().filter(|entry| request.matches(entry))
        });
        let refuse = |code, message: &str, hint| Err(Error::new(code, message, hint));
        let failed: Vec<&Entry> = found().filter(|entry| entry.has_failure()).collect();
        let failures = || choices(all.clone().filter(|entry| entry.has_failure()));
        let entry = match failed[..] {
            [entry] => entry,
            [] if is_named && found().next().is_none() => {
                return refuse(ErrorCode::TestNotFound, "No run has such a test.", failures());
            }
            [] => {
                return refuse(
                    ErrorCode::TestNotFailed,
                    "Nothing that was asked for failed in its latest run.",
                    failures(),
                );
            }
            _ => {
                return refuse(
                    ErrorCode::AmbiguousTest,
                    "Several failed tests fit.",
                    choices(failed.into_iter()),
                );
            }
        };
        let known =
            run.failures.iter().find(|failure| failure.test.test_id == entry.test.test_id).cloned();
        let Some(failure) = known.or_else(|| history::failure_of(call, entry)) else {
            return refuse(ErrorCode::TestNotFailed, "The test never started.", failures());
        };
        let cause = shorten(failure.message.lines().next().unwrap_or_default(), 160);
        Ok(Answer {
            summary: format!("{} failed: {cause}", entry.test.title),
            failure,
            attempts: entry.attempts(),
        })
    }
}
