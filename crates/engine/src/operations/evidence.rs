//! What a call knows of the lines in scope: from coverage reports, and from stored results.

use acm_base::{Result, paths};
use acm_changes::Include;
use acm_survey::{Inquiry, Project, ScopeArguments, Survey, Using};
use acm_verify::{Cache, with_stored_results};

use super::planning::with_planner;
use crate::call::Call;

/// The git folder of a linked worktree may lie outside `--root`, and then nothing is stored.
pub(super) fn cache_of(call: &Call, project: &Project) -> Cache {
    let git_dir =
        acm_forest::git_dir(&project.repo.root).and_then(|dir| paths::canonical(&dir).ok());
    Cache::within(git_dir.filter(|dir| call.confine("cwd", dir).is_ok()))
}

/// A `report_path` replaces all other evidence.
pub(super) fn survey_with_evidence(
    call: &Call,
    scope: &ScopeArguments,
    report_path: Option<&str>,
    include: Include,
) -> Result<Survey> {
    let mut survey = Survey::run(call, scope, Using::of(report_path), include)?;
    if report_path.is_none() {
        let cache = cache_of(call, &survey.project);
        let stored = with_planner(call, &survey, |survey, planner| {
            with_stored_results(survey, &planner, &cache)
        })?;
        if let Some((amended, warnings)) = stored {
            survey = amended;
            call.warn(warnings);
        }
    }
    call.warn(survey.evidence_warnings());
    Ok(survey)
}
