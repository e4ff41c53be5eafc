use acm_base::{Result, digest};
use acm_changes::{ChangedFile, Include, Status, changed_lines};
use acm_forest::FileKind;
use acm_source::LineKind;
use acm_survey::{Mode, Project, Scope, ScopeArguments};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::call::Call;
use crate::operation::Operation;
use crate::paging::{Page, Paging};

/// More lines would crowd a page, and are usually those of a lock file.
const MOST_LINES: usize = 2_000;

pub(super) struct AnalyzeChanges;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Request {
    #[serde(flatten)]
    scope: ScopeArguments,
    /// Default true; false stops at HEAD.
    include_uncommitted: Option<bool>,
    /// Default as includeUncommitted.
    include_untracked: Option<bool>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Answer {
    summary: String,
    repo_root: String,
    /// Null where none was needed, or there is no commit.
    base: Option<String>,
    mode: Mode,
    files: Vec<File>,
    #[serde(flatten)]
    page: Page,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum FileStatus {
    Added,
    Modified,
    Deleted,
    Untracked,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct File {
    rel_path: String,
    status: FileStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    renamed_from: Option<String>,
    file_kind: FileKind,
    package_id: String,
    /// In workspace mode, the executable lines.
    added_lines: Vec<u32>,
    /// How many more there are, past the first 2,000.
    #[serde(skip_serializing_if = "Option::is_none")]
    added_lines_omitted: Option<usize>,
}

impl Operation for AnalyzeChanges {
    const NAME: &'static str = "analyze_changes";
    const TITLE: &'static str = "Changed files";
    const DESCRIPTION: &'static str = "The files that differ between the merge base and the working tree, each with \
        its package, kind and added lines. Reads no coverage. Paged. If it fails, check cwd with discover_packages.";

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "base": "origin/main" })
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        let project =
            Project::open(call, request.scope.cwd.as_deref(), request.scope.workspace.as_deref())?;
        let git = project.git()?;
        let uncommitted = request.include_uncommitted.unwrap_or(true);
        let include =
            Include { uncommitted, untracked: request.include_untracked.unwrap_or(uncommitted) };
        let scope = Scope::resolve(call, &project, git.as_ref(), &request.scope, include)?;

        let stamp = |path: &str| {
            project.repo.absolute(path).metadata().and_then(|file| file.modified()).ok()
        };
        let contents: Vec<String> =
            scope.files.iter().map(|file| digest((&file.path, stamp(&file.path)))).collect();
        let lines_of = |change: &ChangedFile| -> Result<Vec<u32>> {
            let Some(git) = &git else { return Ok(Vec::new()) };
            if change.status == Status::Deleted {
                return Ok(Vec::new());
            }
            let (old, new) = (
                git.old_texts(&[change])?.pop().flatten(),
                git.new_texts(&[change])?.pop().flatten(),
            );
            let text = new.filter(|text| !text.contains('\0'));
            text.map_or(Ok(Vec::new()), |text| Ok(changed_lines(old.as_deref(), &text)?.added))
        };
        let row = |index: usize| {
            let file = &scope.files[index];
            let mut added_lines = match &file.change {
                Some(change) => lines_of(change)?,
                None => project
                    .store
                    .get(&file.path)
                    .map(|source| source.facts().lines_of_kind(LineKind::Code).collect())
                    .unwrap_or_default(),
            };
            let added_lines_omitted =
                (added_lines.len() > MOST_LINES).then(|| added_lines.split_off(MOST_LINES).len());
            Ok(File {
                rel_path: file.path.clone(),
                status: match file.change.as_ref().map(|change| change.status) {
                    Some(Status::Added) => FileStatus::Added,
                    Some(Status::Deleted) => FileStatus::Deleted,
                    Some(Status::Untracked) => FileStatus::Untracked,
                    Some(Status::Modified) | None => FileStatus::Modified,
                },
                renamed_from: file.change.as_ref().and_then(|change| change.renamed_from.clone()),
                file_kind: file.kind,
                package_id: file.package.id.clone(),
                added_lines,
                added_lines_omitted,
            })
        };
        request.paging.over(call, scope.files.len(), contents)?.fill(row, |files, page| Answer {
            summary: format!("{}.", scope.description),
            repo_root: project.repo.root.display().to_string(),
            base: scope.base.clone(),
            mode: scope.mode,
            files,
            page,
        })
    }
}
