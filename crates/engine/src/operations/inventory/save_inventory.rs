//! The whole inventory as one document, for the command line to save. Its format is a promise: a later
//! version may add keys, and anything else needs a new `SCHEMA_VERSION` and a migration.

use acm_base::Result;
use acm_inventory::{Diagnostic, Summary, Test};
use acm_runners::Runner;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{ConfigRow, ScanArguments, Scanned};
use crate::call::Call;
use crate::operation::Operation;

pub(super) const SCHEMA_VERSION: u32 = 1;

pub(crate) struct SaveInventory;

#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(super) struct Tool {
    pub name: String,
    pub version: String,
}

impl Tool {
    pub fn this() -> Self {
        Self { name: "automation-coverage-mcp".to_owned(), version: crate::VERSION.to_owned() }
    }
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Document {
    schema_version: u32,
    tool: Tool,
    framework: Option<Runner>,
    framework_version: Option<String>,
    directory: String,
    expand_cases: bool,
    summary: Summary,
    configs: Vec<ConfigRow>,
    files: Vec<Value>,
    suites: Vec<Value>,
    tests: Vec<Test>,
    diagnostics: Vec<Diagnostic>,
}

impl Operation for SaveInventory {
    const NAME: &'static str = "save_inventory";
    const TITLE: &'static str = "The whole inventory";
    const DESCRIPTION: &'static str =
        "Every test, suite, config and diagnostic, for diff_inventories.";

    type Request = ScanArguments;
    type Answer = Document;

    fn example() -> Value {
        json!({})
    }

    fn run(call: &Call, request: ScanArguments) -> Result<Document> {
        request.with_scan(call, |scan| {
            let Scanned { framework, framework_version, .. } = scan.scanned(None);
            let suites: Vec<Value> =
                scan.files.iter().flat_map(|file| &file.suites).map(|suite| json!(suite)).collect();
            let files = scan.files.iter().map(|file| {
                json!({
                    "relativeFilePath": file.path,
                    "framework": file.framework,
                    "testCount": file.tests.len(),
                })
            });
            Ok(Document {
                schema_version: SCHEMA_VERSION,
                tool: Tool::this(),
                framework,
                framework_version,
                directory: acm_base::paths::display(&scan.dir).to_owned(),
                expand_cases: scan.expands_cases,
                summary: Summary::of(
                    &scan.tests().collect::<Vec<_>>(),
                    suites.len(),
                    scan.diagnostics.len(),
                ),
                configs: scan.config_rows(),
                files: files.collect(),
                suites,
                tests: scan.tests().cloned().collect(),
                diagnostics: scan.diagnostics.clone(),
            })
        })
    }
}
