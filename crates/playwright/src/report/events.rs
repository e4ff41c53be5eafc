//! What the browser did during a test. The scaffold's fixture attaches these as JSON.

use acm_base::prose::{plain, shorten};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// This many events of each kind are kept. The rest is only counted.
const MOST_KEPT: usize = 20;
const MOST_CHARS: usize = 300;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct ConsoleMessage {
    /// `error` or `warning`.
    #[serde(rename = "type")]
    pub level: String,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct PageError {
    pub message: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct FailedRequest {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub method: String,
    pub url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<i64>,
    /// Where there was no response.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    /// `trace`, `fixture` or `error_message`.
    pub source: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Events {
    pub console_errors: Vec<ConsoleMessage>,
    pub page_errors: Vec<PageError>,
    pub failed_requests: Vec<FailedRequest>,
    /// How many more events there were.
    #[serde(skip_deserializing)]
    pub events_omitted: usize,
}

fn keep_last<T>(items: &mut Vec<T>, most: usize) -> usize {
    items.drain(..items.len().saturating_sub(most)).count()
}

impl Events {
    /// Adds the events that are new. Each list keeps its latest, and keeps errors before warnings.
    pub(super) fn join(&mut self, other: Self, source: &str) {
        let short = |text: &str| shorten(&plain(text), MOST_CHARS);
        for message in other.console_errors {
            let message =
                ConsoleMessage { text: short(&message.text), level: shorten(&message.level, 10) };
            if !self.console_errors.contains(&message) {
                self.console_errors.push(message);
            }
        }
        for error in other.page_errors {
            let error = PageError { message: short(&error.message) };
            if !self.page_errors.contains(&error) {
                self.page_errors.push(error);
            }
        }
        for request in other.failed_requests {
            let request =
                FailedRequest { url: short(&request.url), source: source.to_owned(), ..request };
            let is_known = self
                .failed_requests
                .iter()
                .any(|known| (&known.url, known.status) == (&request.url, request.status));
            if !is_known {
                self.failed_requests.push(request);
            }
        }
        self.events_omitted += other.events_omitted;
        self.keep(MOST_KEPT);
    }

    pub(super) fn keep(&mut self, most: usize) {
        self.console_errors.sort_by_key(|message| message.level == "error");
        self.events_omitted += keep_last(&mut self.console_errors, most)
            + keep_last(&mut self.page_errors, most)
            + keep_last(&mut self.failed_requests, most);
    }
}
