//! The steps and browser events in a trace archive, whose logs hold one JSON object on each line.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use acm_base::text::MIB;
use serde_json::Value;

use super::events::{ConsoleMessage, Events, FailedRequest, PageError};
use super::json::Step;

/// The logs of one trace may unpack to this much in all.
const MAX_LOG_BYTES: u64 = 256 * MIB;
/// Longer lines are snapshots of the page.
const MAX_LINE_BYTES: u64 = MIB;

#[derive(Default)]
pub(super) struct Trace {
    pub steps: Vec<String>,
    pub events: Events,
    /// The calls that belong to a fixture.
    setup: HashSet<String>,
    is_past_test: bool,
}

/// The error says why it cannot be read.
pub(super) fn read(path: &Path) -> Result<Trace, String> {
    if !path.is_file() {
        return Err("it is gone, as after a later run".to_owned());
    }
    let file = File::open(path).map_err(|error| error.to_string())?;
    let mut archive =
        zip::ZipArchive::new(BufReader::new(file)).map_err(|error| error.to_string())?;
    let logs =
        archive.file_names().filter(|name| name.ends_with(".trace") || name.ends_with(".network"));
    let mut logs: Vec<String> = logs.map(str::to_owned).collect();
    logs.sort();
    let (mut trace, mut room, mut line) = (Trace::default(), MAX_LOG_BYTES, Vec::new());
    for name in logs {
        let mut log = BufReader::new(archive.by_name(&name).map_err(|error| error.to_string())?);
        loop {
            line.clear();
            let length = (&mut log)
                .take(MAX_LINE_BYTES)
                .read_until(b'\n', &mut line)
                .map_err(|error| error.to_string())?;
            if length == 0 {
                break;
            }
            room = room.checked_sub(length as u64).ok_or_else(|| {
                format!("its logs unpack to more than {} MiB", MAX_LOG_BYTES / MIB)
            })?;
            if line.starts_with(b"{") && !line.starts_with(b"{\"type\":\"frame-snapshot\"") {
                serde_json::from_slice(&line)
                    .into_iter()
                    .for_each(|event| trace.add(&event, name == "test.trace"));
            }
        }
    }
    Ok(trace)
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

impl Trace {
    fn add(&mut self, event: &Value, is_of_runner: bool) {
        let mut found = Events::default();
        match event["type"].as_str().unwrap_or_default() {
            "before" if is_of_runner => return self.add_step(event),
            "console" if event["messageType"] == "error" || event["messageType"] == "warning" => {
                found.console_errors.push(ConsoleMessage {
                    level: text(&event["messageType"]),
                    text: text(&event["text"]),
                });
            }
            "event" if event["method"] == "pageError" => {
                let thrown = &event["params"]["error"];
                let message = thrown["error"]["message"]
                    .as_str()
                    .map_or_else(|| thrown["value"].to_string(), str::to_owned);
                found.page_errors.push(PageError { message });
            }
            "resource-snapshot" => {
                let (request, response) =
                    (&event["snapshot"]["request"], &event["snapshot"]["response"]);
                let status = response["status"].as_i64().filter(|&status| status > 0);
                // The browser aborts what is still loading when a page is left.
                let failure = response["_failureText"]
                    .as_str()
                    .filter(|cause| status.is_none() && *cause != "net::ERR_ABORTED");
                let (method, url) = (text(&request["method"]), text(&request["url"]));
                let has_failed = failure.is_some() || status >= Some(400);
                found.failed_requests.extend(has_failed.then(|| FailedRequest {
                    method,
                    url,
                    status,
                    failure: failure.map(str::to_owned),
                    source: String::new(),
                }));
            }
            _ => return,
        }
        self.events.join(found, "trace");
    }

    fn add_step(&mut self, event: &Value) {
        let title = event["title"].as_str().or(event["apiName"].as_str()).unwrap_or_default();
        self.is_past_test |= title == "After Hooks";
        if event["method"] == "fixture" || self.setup.contains(&text(&event["parentId"])) {
            self.setup.insert(text(&event["callId"]));
        } else if !self.is_past_test {
            let category = Some(text(&event["method"])).filter(|method| method != "step");
            let step = Step {
                title: title.to_owned(),
                subtitle: event["subtitle"].as_str().map(str::to_owned),
                category,
                ..Step::default()
            };
            self.steps.extend(step.label());
        }
    }
}
