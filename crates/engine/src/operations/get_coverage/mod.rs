mod files;
mod views;

use acm_base::{Error, ErrorCode, Result, paths, prose};
use acm_survey::Project;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::files::{Measured, Query, Status};
use self::views::{File, View};
use crate::call::Call;
use crate::operation::Operation;
use crate::paging::{Page, Paging};

pub(super) struct GetCoverage;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum SortOrder {
    Ascending,
    Descending,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum OnStale {
    Off,
    Error,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Request {
    /// Repository, workspace or package folder.
    cwd: Option<String>,
    /// Report file, folder or glob, relative to cwd. Default: search.
    report_path: Option<String>,
    /// Only this package.
    package_path: Option<String>,
    /// Only this file or folder.
    path: Option<String>,
    /// Default uncovered with path or reportPath, else summary. detailed and raw give hits by line.
    view: Option<View>,
    /// By percentage. Default ascending.
    sort_order: Option<SortOrder>,
    /// Also list these files where no report has them.
    tracked_globs: Option<Vec<String>>,
    /// error: fail if any file's status is not ok.
    stale: Option<OnStale>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Answer {
    summary: String,
    /// The reports that were read.
    #[serde(skip_serializing_if = "Option::is_none")]
    source: Option<String>,
    view: View,
    file_count: usize,
    counts: Counts,
    /// A file with more lines than a page holds continues in further rows.
    files: Vec<File>,
    /// Set where no report was found.
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
    /// Where it was looked for.
    #[serde(skip_serializing_if = "Option::is_none")]
    searched: Option<Vec<String>>,
    #[serde(flatten)]
    page: Page,
}

/// In files, over all pages.
#[derive(Clone, Copy, Default, Serialize, JsonSchema)]
struct Counts {
    total: usize,
    ok: usize,
    stale: usize,
}

impl Operation for GetCoverage {
    const NAME: &'static str = "get_coverage";
    const TITLE: &'static str = "Query coverage reports";
    const DESCRIPTION: &'static str = "Coverage by file as the runner counted it, from Istanbul JSON, LCOV, Cobertura, \
        Clover or SimpleCov, with each file's staleness. Ignores the diff; coverage_gaps uses it. Paged. If no \
        report is found, run the command that it gives.";

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "path": "src/price.ts", "view": "detailed" })
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        let mut project = Project::open(call, request.cwd.as_deref(), None)?;
        let argument = |name, given: &Option<String>| {
            given.as_ref().map(|given| project.path_argument(call, name, given)).transpose()
        };
        let (package, path) =
            (argument("packagePath", &request.package_path)?, argument("path", &request.path)?);
        if let Some(missing) = package.as_ref().filter(|dir| !project.repo.absolute(dir).exists()) {
            return Err(Error::new(
                ErrorCode::InvalidPath,
                format!("`packagePath` does not exist: {missing}"),
                "Take a path from discover_packages.",
            ));
        }
        let is_narrowed = package.is_some() || path.is_some();
        if let Some(narrow) = path.clone().or(package) {
            project.packages = project.repo.packages_near(&narrow, call.cancel);
            project.scope = narrow;
        }
        let folders = project.report_folders(|_| true);
        let reports = project.reports(
            call,
            request.report_path.as_deref(),
            &folders,
            &acm_coverage::Wanted::All,
        )?;
        let view = request.view.unwrap_or(if path.is_some() || request.report_path.is_some() {
            View::Uncovered
        } else {
            View::Summary
        });
        if reports.names.is_empty() {
            return no_report(&project, &folders, view, request.stale == Some(OnStale::Error));
        }

        let query = Query { is_narrowed, tracked_globs: request.tracked_globs.unwrap_or_default() };
        let mut files = files::measure(call, &project, &reports, query)?;
        if let Some(path) =
            path.filter(|path| files.is_empty() && !project.repo.absolute(path).exists())
        {
            let hint = "Pass a path relative to `cwd`, or leave `path` out to list every file.";
            return Err(Error::new(
                ErrorCode::NotFound,
                format!("`path` is neither in a report nor on disk: {path}"),
                hint,
            ));
        }
        refuse_stale(&project, &files, request.stale)?;
        files.sort_by(|a, b| match request.sort_order {
            Some(SortOrder::Descending) => b.record.pct().total_cmp(&a.record.pct()),
            _ => a.record.pct().total_cmp(&b.record.pct()),
        });

        let ok = files.iter().filter(|file| file.status == Status::Ok).count();
        let counts = Counts { total: files.len(), ok, stale: files.len() - ok };
        let summary = summary(&project, &files);
        let rows: Vec<File> = files.iter().flat_map(|file| views::rows(call, file, view)).collect();
        let contents: Vec<_> = files.iter().map(|file| (&file.path, &file.record.lines)).collect();
        request.paging.over(call, rows.len(), contents)?.fill_from(rows, |files, page| Answer {
            summary: summary.clone(),
            source: Some(prose::list(&reports.names, 12)),
            view,
            file_count: counts.total,
            counts,
            files,
            page,
            ..Answer::default()
        })
    }

    fn text(answer: &Value) -> Option<String> {
        (answer["view"] == "table" && answer["error"].is_null())
            .then(|| super::framed(answer, &views::table(&answer["files"])))
    }
}

fn no_report(
    project: &Project,
    folders: &std::collections::BTreeSet<String>,
    view: View,
    is_error: bool,
) -> Result<Answer> {
    let message = format!("No coverage report was found for {}.", project.scope_name());
    let hint = format!("{}, or pass `reportPath`.", project.how_to_measure(&project.scope));
    if is_error {
        return Err(Error::new(ErrorCode::ReportNotFound, message, hint));
    }
    let folders = folders.iter().rev().filter(|dir| project.repo.absolute(dir).is_dir());
    let searched = folders
        .flat_map(|dir| project.config.report_names.iter().map(|name| paths::join(dir, name)));
    Ok(Answer {
        error: Some(format!("{message} {hint}")),
        summary: message,
        searched: Some(searched.collect()),
        view,
        ..Answer::default()
    })
}

fn refuse_stale(project: &Project, files: &[Measured], on_stale: Option<OnStale>) -> Result<()> {
    if on_stale != Some(OnStale::Error) {
        return Ok(());
    }
    let stale: Vec<&Measured> = files.iter().filter(|file| file.status != Status::Ok).collect();
    let Some(first) = stale.first() else { return Ok(()) };
    let named: Vec<String> =
        stale.iter().map(|file| format!("{} ({})", file.path, file.status)).collect();
    Err(Error::new(
        ErrorCode::ReportNotFound,
        format!(
            "The coverage is stale for {}: {}.",
            prose::count(stale.len(), "file"),
            prose::list(&named, 10)
        ),
        format!("{}, or pass `stale: off`.", project.how_to_measure(&first.home)),
    ))
}

fn summary(project: &Project, files: &[Measured]) -> String {
    let (current, others): (Vec<&Measured>, Vec<&Measured>) =
        files.iter().partition(|file| file.status == Status::Ok);
    let run: usize = current.iter().map(|file| file.record.lines_run()).sum();
    let all: usize = current.iter().map(|file| file.record.lines.len()).sum();
    let pct = acm_coverage::percent(run, all).map_or_else(String::new, |pct| format!(" ({pct}%)"));
    let rest = if others.is_empty() {
        String::new()
    } else {
        format!(", and the coverage of {} more is stale or missing", others.len())
    };
    format!(
        "{run} of {all} lines ran{pct} in {} of {}{rest}.",
        prose::count(current.len(), "measured file"),
        project.scope_name()
    )
}
