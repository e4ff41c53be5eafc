use acm_base::{Error, Result, prose};
use acm_inventory::{Diagnostic, Test};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{ScanArguments, Scanned};
use crate::call::Call;
use crate::fit;
use crate::operation::Operation;

const MOST_IDS: usize = 20;
/// This room is kept for all of the answer but its tests and their diagnostics.
const OTHER_CHARS: usize = 1_200;
const WHY_NOT_FOUND: &str =
    "An id changes with the test's file, describes and title, and with `expandCases`.";

pub(crate) struct GetTests;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Request {
    /// 1 to 20 ids from find_tests.
    ids: Vec<String>,
    #[serde(flatten)]
    scan: ScanArguments,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Answer {
    summary: String,
    tests: Vec<Test>,
    /// About these tests, or their files as a whole.
    diagnostics: Vec<Diagnostic>,
    not_found: Vec<String>,
    /// The ids that did not fit. Ask for them again.
    remaining: Vec<String>,
    #[serde(flatten)]
    scanned: Scanned,
}

impl Operation for GetTests {
    const NAME: &'static str = "get_tests";
    const TITLE: &'static str = "Tests in full";
    const DESCRIPTION: &'static str = "Every key of up to 20 tests, with their diagnostics. Searches nothing. If an id is \
        not found, call find_tests with the same expandCases.";

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "ids": ["dbb8916ae393be67"] })
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        if !(1..=MOST_IDS).contains(&request.ids.len()) {
            return Err(Error::invalid_input(
                format!("`ids` must hold 1 to {MOST_IDS} ids, not {}.", request.ids.len()),
                "Take them from find_tests.",
            ));
        }
        request.scan.with_scan(call, |scan| {
            let (mut tests, mut diagnostics, mut not_found, mut remaining) =
                (Vec::<Test>::new(), Vec::new(), Vec::new(), Vec::new());
            let mut used = OTHER_CHARS + fit::size(&call.warnings());
            for id in request
                .ids
                .iter()
                .enumerate()
                .filter(|(at, id)| !request.ids[..*at].contains(id))
                .map(|(_, id)| id)
            {
                let Some(test) = scan.tests().find(|test| test.id == *id) else {
                    not_found.push(prose::shorten(id, 40));
                    continue;
                };
                let is_about = |diagnostic: &&Diagnostic| {
                    diagnostic.relative_file_path.as_ref() == Some(&test.relative_file_path)
                        && diagnostic.test_id.as_ref().is_none_or(|about| about == id)
                };
                let about: Vec<Diagnostic> = scan
                    .diagnostics
                    .iter()
                    .filter(is_about)
                    .filter(|each| !diagnostics.contains(*each))
                    .cloned()
                    .collect();
                used += fit::size(&(test, &about));
                if used > call.settings.max_answer_chars && !tests.is_empty() {
                    remaining.push(id.clone());
                } else {
                    tests.push(test.clone());
                    diagnostics.extend(about);
                }
            }
            let advice = (!not_found.is_empty()).then(|| WHY_NOT_FOUND.to_owned());
            let summary = format!(
                "{}, {} not found and {} remaining.",
                prose::count(tests.len(), "test"),
                not_found.len(),
                remaining.len()
            );
            Ok(Answer {
                summary,
                tests,
                diagnostics,
                not_found,
                remaining,
                scanned: scan.scanned(advice),
            })
        })
    }
}
