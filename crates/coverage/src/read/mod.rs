//! Recognises a report by its content and hands it to the reader of that format.

mod istanbul;
mod json;
mod lcov;
mod numbers;
mod simplecov;
mod xml;

use std::io::ErrorKind;
use std::path::Path;

use acm_base::text::{self, MIB};
use acm_base::{Error, ErrorCode, Result, prose};

use crate::{Report, Wanted};

const MAX_REPORT_BYTES: u64 = 1024 * MIB;
/// No source file that is read can have more lines.
const MAX_LINE: u32 = 10_000_000;
const LINE_REPORTERS: &str = "Turn on a reporter with line data: `--coverageReporters=json` (coverage-final.json) or \
    `lcov` (lcov.info) in Jest, `--coverage.reporter=json` in Vitest, `--reporter=json` in c8 and nyc.";

/// Why a text is no usable report.
#[derive(Debug)]
enum Unusable {
    Empty,
    Truncated,
    SummaryOnly,
    Malformed(String),
    UnknownFormat,
}

/// `name` is how errors call the file.
pub fn read(path: &Path, name: &str, wanted: &Wanted) -> Result<Report> {
    let text = text::read_exactly(path, MAX_REPORT_BYTES).map_err(|error| {
        let (code, hint) = match error.kind() {
            ErrorKind::NotFound => {
                (ErrorCode::ReportNotFound, "Run the tests with coverage, then call again.")
            }
            ErrorKind::PermissionDenied => {
                (ErrorCode::ReportAccessDenied, "Give the server's user read access to it.")
            }
            ErrorKind::FileTooLarge => (
                ErrorCode::LimitExceeded,
                "Write one report for each workspace, or use LCOV, which is smaller.",
            ),
            _ => (ErrorCode::ReportMalformed, LINE_REPORTERS),
        };
        Error::new(code, format!("The coverage report {name} cannot be read: {error}."), hint)
    })?;
    parse_wanted(&text, name, wanted)
}

pub fn parse(text: &str, name: &str) -> Result<Report> {
    parse_wanted(text, name, &Wanted::All)
}

fn parse_wanted(text: &str, name: &str, wanted: &Wanted) -> Result<Report> {
    let body = text.trim_start();
    let report = match body.bytes().next() {
        None => Err(Unusable::Empty),
        Some(b'{' | b'[') => json::read(text, wanted),
        Some(b'<') => xml::read(body),
        Some(_) => lcov::read(body, wanted),
    };
    let report = report.map(|mut report| {
        // With every line lost, an entry would read as a file that has nothing to cover.
        report.entries.retain(|entry| !(entry.record.is_damaged && entry.record.lines.is_empty()));
        report
    });
    if let Some(entry) = report
        .iter()
        .flat_map(|report| &report.entries)
        .find(|entry| entry.record.last_line() > MAX_LINE)
    {
        return Err(Error::new(
            ErrorCode::LimitExceeded,
            format!(
                "The coverage report {name} names line {} of {}, and the limit is {MAX_LINE}.",
                entry.record.last_line(),
                prose::shorten(&entry.path, 200)
            ),
            "The report is damaged. Run the tests with coverage again.",
        ));
    }
    report.map_err(|flaw| {
        let run_again = format!("Let the test run finish, or run it again. {LINE_REPORTERS}");
        let (problem, hint) = match flaw {
            Unusable::Empty => ("is empty".to_owned(), run_again),
            Unusable::Truncated => {
                ("is truncated: it ends in the middle of a record".to_owned(), run_again)
            }
            Unusable::Malformed(cause) => (format!("is malformed: {cause}"), run_again),
            Unusable::SummaryOnly => (
                "is only a summary: it does not say which lines ran".to_owned(),
                LINE_REPORTERS.to_owned(),
            ),
            Unusable::UnknownFormat => (
                "is not Istanbul JSON, LCOV, Cobertura, Clover or SimpleCov".to_owned(),
                LINE_REPORTERS.to_owned(),
            ),
        };
        Error::new(
            ErrorCode::ReportMalformed,
            format!("The coverage report {name} {problem}."),
            hint,
        )
    })
}
