use std::io::ErrorKind;

use acm_base::text::{self, MIB};
use acm_base::{Error, ErrorCode, Result, Warning, WarningCode, digest, prose};
use acm_inventory::{Change, ChangeKind, diff};
use acm_survey::{Inquiry, Project};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::save_inventory::{SCHEMA_VERSION, Tool};
use crate::call::Call;
use crate::operation::Operation;
use crate::paging::{Page, Paging};

const MAX_INVENTORY_BYTES: u64 = 128 * MIB;
const HOW_TO_SAVE: &str = "Save one with `automation-coverage-mcp inventory --output <file>`.";
const OTHER_VERSION: &str =
    "They were saved by different versions, so changed bodies and renames are not seen.";
const OTHER_SCAN: &str = "They were saved with another directory or `expandCases`, so some \
    additions and removals are not real.";

pub(crate) struct DiffInventories;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Request {
    /// The earlier saved inventory, from cwd.
    before: String,
    /// The later one.
    after: String,
    /// Project folder.
    cwd: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Saved {
    schema_version: u32,
    tool: Tool,
    framework: Option<String>,
    directory: Option<String>,
    expand_cases: Option<bool>,
    tests: Vec<Value>,
    #[serde(default)]
    diagnostics: Vec<Value>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Answer {
    summary: Summary,
    changes: Vec<Change>,
    #[serde(flatten)]
    page: Page,
    schema_version: u32,
    tool: Tool,
    framework: Option<String>,
    before_tool_version: String,
    after_tool_version: String,
    /// Where false, changed bodies and renames are not seen.
    hashes_comparable: bool,
    hint: Option<&'static str>,
}

/// A test may change in several ways.
#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Summary {
    before_test_count: usize,
    after_test_count: usize,
    added_count: usize,
    removed_count: usize,
    moved_count: usize,
    renamed_count: usize,
    body_changed_count: usize,
    newly_skipped_count: usize,
    re_enabled_count: usize,
    state_changed_count: usize,
    tags_changed_count: usize,
    metadata_changed_count: usize,
}

impl Operation for DiffInventories {
    const NAME: &'static str = "diff_inventories";
    const TITLE: &'static str = "Compare saved inventories";
    const DESCRIPTION: &'static str = "Tests added, removed, renamed, moved or newly skipped between two saved \
        inventories of up to 128 MiB. Scans nothing. Paged. If a file is refused, save it with the `inventory` command.";

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "before": "main.json", "after": "branch.json" })
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        let project = Project::open(call, request.cwd.as_deref(), None)?;
        let (before, after) = (
            read(call, &project, "before", &request.before)?,
            read(call, &project, "after", &request.after)?,
        );
        let hashes_comparable = before.tool == after.tool;
        let differ = |message: &str| Warning::new(WarningCode::InventoriesDiffer, message);
        call.warn((!hashes_comparable).then(|| differ(OTHER_VERSION)));
        let is_other_scan =
            before.directory.as_ref().zip(after.directory.as_ref()).is_some_and(|(a, b)| a != b)
                || before.expand_cases.zip(after.expand_cases).is_some_and(|(a, b)| a != b);
        call.warn(is_other_scan.then(|| differ(OTHER_SCAN)));

        let changes = diff(&before.tests, &after.tests, hashes_comparable);
        let count = |kind| changes.iter().filter(|change| change.kinds.contains(&kind)).count();
        let summary = Summary {
            before_test_count: before.tests.len(),
            after_test_count: after.tests.len(),
            added_count: count(ChangeKind::Added),
            removed_count: count(ChangeKind::Removed),
            moved_count: count(ChangeKind::Moved),
            renamed_count: count(ChangeKind::Renamed),
            body_changed_count: count(ChangeKind::BodyChanged),
            newly_skipped_count: count(ChangeKind::NewlySkipped),
            re_enabled_count: count(ChangeKind::ReEnabled),
            state_changed_count: count(ChangeKind::StateChanged),
            tags_changed_count: count(ChangeKind::TagsChanged),
            metadata_changed_count: count(ChangeKind::MetadataChanged),
        };
        let hint = changes.is_empty().then_some("No test changed.");
        let pager = request.paging.over(
            call,
            changes.len(),
            changes.iter().map(|change| digest(json!(change).to_string())).collect::<Vec<_>>(),
        )?;
        pager.fill_from(changes, |changes, page| Answer {
            summary: summary.clone(),
            changes,
            page,
            schema_version: SCHEMA_VERSION,
            tool: Tool::this(),
            framework: if before.framework == after.framework {
                after.framework.clone()
            } else {
                None
            },
            before_tool_version: before.tool.version.clone(),
            after_tool_version: after.tool.version.clone(),
            hashes_comparable,
            hint,
        })
    }
}

fn read(call: &Call, project: &Project, argument: &str, given: &str) -> Result<Saved> {
    let file = project.repo.absolute(&project.path_argument(call, argument, given)?);
    let text = text::read_exactly(&file, MAX_INVENTORY_BYTES).map_err(|error| {
        let code = match error.kind() {
            ErrorKind::NotFound => ErrorCode::NotFound,
            ErrorKind::FileTooLarge => ErrorCode::LimitExceeded,
            _ => ErrorCode::InvalidPath,
        };
        Error::new(code, format!("The inventory {given} cannot be read: {error}."), HOW_TO_SAVE)
    })?;
    let refuse = |cause: String| {
        Error::invalid_input(
            format!("{given} is not a whole saved inventory: {}.", prose::shorten(&cause, 200)),
            HOW_TO_SAVE,
        )
    };
    let saved: Saved = serde_json::from_str(&text).map_err(|error| refuse(error.to_string()))?;
    if saved.schema_version != SCHEMA_VERSION {
        let message = format!(
            "{given} has schemaVersion {}, and this version reads {SCHEMA_VERSION}.",
            saved.schema_version
        );
        return Err(Error::invalid_input(
            message,
            "Upgrade automation-coverage-mcp, or save the inventory again.",
        ));
    }
    if let Some(key) = ["id", "relativeFilePath", "fullName", "state"]
        .iter()
        .find(|key| saved.tests.iter().any(|test| !test[key].is_string()))
    {
        return Err(refuse(format!("a test has no `{key}`")));
    }
    let errors =
        saved.diagnostics.iter().filter(|diagnostic| diagnostic["level"] == "error").count();
    let message =
        format!("Its scan had {}, so tests may be missing from it.", prose::count(errors, "error"));
    call.warn(
        (errors > 0).then(|| Warning::about(given, WarningCode::InventoryIncomplete, message)),
    );
    Ok(saved)
}
