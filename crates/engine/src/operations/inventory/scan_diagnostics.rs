use acm_base::{Result, paths, prose};
use acm_inventory::{Diagnostic, Level};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::filters::allows;
use super::{ScanArguments, Scanned};
use crate::call::Call;
use crate::operation::Operation;
use crate::paging::{Page, Paging};

pub(crate) struct ScanDiagnostics;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Request {
    #[serde(flatten)]
    scan: ScanArguments,
    /// Any of these levels.
    levels: Option<Vec<Level>>,
    /// Any of these codes.
    codes: Option<Vec<String>>,
    /// Only this file or folder.
    path: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Answer {
    summary: String,
    /// Errors first.
    diagnostics: Vec<Diagnostic>,
    #[serde(flatten)]
    page: Page,
    #[serde(flatten)]
    scanned: Scanned,
}

impl Operation for ScanDiagnostics {
    const NAME: &'static str = "scan_diagnostics";
    const TITLE: &'static str = "Problems of the test scan";
    const DESCRIPTION: &'static str = "Why tests may be missing (errors) or approximate (warnings) in the inventory. \
        Mends nothing. Paged. If it fails, check directory.";

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "levels": ["error"] })
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        request.scan.with_scan(call, |scan| {
            let under = request
                .path
                .as_ref()
                .map(|given| scan.project.path_argument(call, "path", given))
                .transpose()?;
            let keeps = |diagnostic: &&Diagnostic| {
                allows(&request.levels, |level| *level == diagnostic.level)
                    && allows(&request.codes, |code| code == diagnostic.code)
                    && under.as_ref().is_none_or(|under| {
                        diagnostic
                            .relative_file_path
                            .as_ref()
                            .is_some_and(|path| paths::contains(under, path))
                    })
            };
            let found: Vec<Diagnostic> = scan.diagnostics.iter().filter(keeps).cloned().collect();
            let errors = found.iter().filter(|diagnostic| diagnostic.level == Level::Error).count();
            let summary = format!(
                "{} and {}.",
                prose::count(errors, "error"),
                prose::count(found.len() - errors, "warning")
            );
            let scanned = Scanned { hint: None, ..scan.scanned(None) };
            let pager = request.paging.over(call, found.len(), &found)?;
            pager.fill_from(found, |diagnostics, page| Answer {
                summary: summary.clone(),
                diagnostics,
                page,
                scanned: scanned.clone(),
            })
        })
    }
}
