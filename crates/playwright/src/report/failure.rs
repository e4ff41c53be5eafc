//! Why one test failed, from its errors, its steps and what the browser did.

use std::path::Path;

use acm_base::prose::{shorten, without_stack};
use acm_base::{Warning, WarningCode, paths};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use schemars::JsonSchema;
use serde::Serialize;

use super::events::{Events, FailedRequest};
use super::json::{Step, TestResult};
use super::{Entry, Test, trace};

const MOST_MESSAGE_CHARS: usize = 4_000;
const MOST_STEPS: usize = 12;
const MOST_LOG_LINES: usize = 12;
/// The first sign in an error's text decides.
const CATEGORIES: &[(&str, Category)] = &[
    ("Executable doesn't exist", Category::Setup),
    ("executable doesn't exist", Category::Setup),
    ("browserType.launch", Category::Setup),
    ("strict mode violation", Category::Locator),
    ("net::ERR_", Category::Network),
    ("ECONNREFUSED", Category::Network),
    ("element(s) not found", Category::Locator),
    ("expect(", Category::Assertion),
    ("waiting for getBy", Category::Locator),
    ("waiting for locator", Category::Locator),
    ("imeout", Category::Timeout),
];
/// A step or a line of the log can quote a whole element, and its start is enough to know it.
const MOST_LINE_CHARS: usize = 200;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    Assertion,
    Locator,
    Timeout,
    Network,
    Setup,
    Error,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Location {
    file: String,
    line: u32,
    column: u32,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Artifacts {
    #[serde(skip_serializing_if = "Option::is_none")]
    screenshot: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    trace: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    video: Option<String>,
    /// The page's accessibility tree at the failure.
    #[serde(skip_serializing_if = "Option::is_none")]
    error_context: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    #[serde(flatten)]
    pub test: Test,
    pub category: Category,
    pub message: String,
    /// Where it was thrown, which may be a page object.
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<Location>,
    last_steps: Vec<String>,
    call_log: Vec<String>,
    #[serde(flatten)]
    events: Events,
    /// `trace` and `fixture`. Absent where neither recorded the browser, so empty lists say nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diagnostics_sources: Option<Vec<&'static str>>,
    artifacts: Artifacts,
}

/// What reading a failure needs of its caller.
pub struct Reading<'a> {
    /// Whether a file may be opened. A report can name any path.
    pub may_open: &'a dyn Fn(&Path) -> bool,
    pub warn: &'a dyn Fn(Warning),
}

/// Adds the steps up to the first that failed, and says whether there was one.
fn flatten(steps: &[Step], labels: &mut Vec<String>) -> bool {
    steps.iter().any(|step| {
        let is_aside = step.category.as_deref() == Some("fixture") || step.title == "After Hooks";
        if is_aside && step.error.is_none() {
            return false;
        }
        labels.extend(step.label());
        flatten(&step.steps, labels) || step.error.is_some()
    })
}

fn attached<'r>(result: &'r TestResult, name: &str) -> Option<&'r String> {
    result.attachments.iter().find(|each| each.name == name)?.path.as_ref()
}

/// The request that a message quotes, as in `page.goto: net::ERR_CONNECTION_REFUSED at http://…`.
fn quoted_request(message: &str) -> Option<FailedRequest> {
    let mut words = message[message.find("net::ERR_")?..].split_whitespace();
    Some(FailedRequest {
        failure: words.next().map(str::to_owned),
        url: words.nth(1)?.to_owned(),
        ..FailedRequest::default()
    })
}

impl Failure {
    /// Reads the last failed attempt that has a trace, or else the last that failed. The paths in the result are
    /// absolute.
    pub fn of(entry: &Entry, reading: &Reading) -> Option<Self> {
        let failed =
            entry.results.iter().filter(|result| !matches!(&*result.status, "passed" | "skipped"));
        let result = failed
            .max_by_key(|result| attached(result, "trace").is_some())
            .or(entry.results.last())?;
        let texts: Vec<String> =
            result.errors.iter().map(|error| without_stack(error.text())).collect();
        let whole = if !texts.is_empty() {
            texts.join("\n")
        } else if result.status == "passed" {
            "It passed, and `test.fail` says that it must fail.".to_owned()
        } else {
            format!("It ended as {}.", result.status)
        };
        let (message, log) = whole.split_once("Call log:").unwrap_or((&whole, ""));
        let log = log
            .lines()
            .map(str::trim)
            .filter(|line| !line.contains(" |"))
            .filter_map(|line| line.split_once("- "));
        let location = result.errors.iter().find_map(|error| error.location.as_ref());
        let mut failure = Self {
            test: entry.test.clone(),
            category: CATEGORIES
                .iter()
                .find(|(sign, _)| whole.contains(sign))
                .map_or(Category::Error, |found| found.1),
            message: message.trim().to_owned(),
            location: location.map(|at| Location {
                file: at.file.clone(),
                line: at.line,
                column: at.column,
            }),
            last_steps: Vec::new(),
            call_log: log.map(|(_, text)| shorten(text, MOST_LINE_CHARS)).collect(),
            events: Events::default(),
            diagnostics_sources: None,
            artifacts: Artifacts {
                screenshot: attached(result, "screenshot").cloned(),
                trace: attached(result, "trace").cloned(),
                video: attached(result, "video").cloned(),
                error_context: attached(result, "error-context").cloned(),
            },
        };
        flatten(&result.steps, &mut failure.last_steps);
        failure.add_events(result, reading);
        failure.events.join(
            Events { failed_requests: Vec::from_iter(quoted_request(&whole)), ..Events::default() },
            "error_message",
        );
        failure.shrink(MOST_MESSAGE_CHARS, usize::MAX);
        Some(failure)
    }

    fn add_events(&mut self, result: &TestResult, reading: &Reading) {
        let body = result
            .attachments
            .iter()
            .find(|each| each.name == "mcp-diagnostics")
            .and_then(|each| each.body.as_ref());
        if let Some(events) =
            body.and_then(|body| serde_json::from_slice(&STANDARD.decode(body).ok()?).ok())
        {
            self.events.join(events, "fixture");
            self.diagnostics_sources.get_or_insert_default().push("fixture");
        }
        let Some(path) = attached(result, "trace") else { return };
        let read = if (reading.may_open)(Path::new(path)) {
            trace::read(Path::new(path))
        } else {
            Err("it lies outside the server's root".to_owned())
        };
        match read {
            Ok(trace) => {
                self.events.join(trace.events, "trace");
                self.diagnostics_sources.get_or_insert_default().push("trace");
                if result.steps.iter().all(|step| step.category.is_none()) {
                    self.last_steps = trace.steps;
                }
            }
            Err(cause) => (reading.warn)(Warning::about(
                path,
                WarningCode::TraceUnreadable,
                format!("The trace was not read: {cause}."),
            )),
        }
    }

    /// Keeps the start of the message, and the last `entries` of each list.
    pub fn shrink(&mut self, message_chars: usize, entries: usize) {
        self.message = shorten(&self.message, message_chars);
        for (list, most) in
            [(&mut self.last_steps, MOST_STEPS), (&mut self.call_log, MOST_LOG_LINES)]
        {
            list.drain(..list.len().saturating_sub(most.min(entries)));
            list.iter_mut().for_each(|line| *line = shorten(line, MOST_LINE_CHARS));
        }
        self.events.keep(entries);
    }

    pub fn relative_to(mut self, root: &Path) -> Self {
        let Artifacts { screenshot, trace, video, error_context } = &mut self.artifacts;
        let artifacts = [screenshot, trace, video, error_context].into_iter().flatten();
        for path in artifacts.chain(self.location.as_mut().map(|at| &mut at.file)) {
            *path = paths::shown(root, Path::new(path));
        }
        self
    }
}
