//! The part of a change that a call is about.

use acm_base::{Error, ErrorCode, Result, paths};
use acm_survey::Survey;

use crate::call::Call;

/// The files and folders of `sourceFiles`. Without any, all that is in scope is wanted.
#[derive(Default)]
pub(in crate::operations) struct Narrowing(Vec<String>);

impl Narrowing {
    pub fn new(call: &Call, survey: &Survey, given: Option<&[String]>) -> Result<Self> {
        let resolve = |given: &String| survey.project.path_argument(call, "sourceFiles", given);
        given.unwrap_or_default().iter().map(resolve).collect::<Result<_>>().map(Self)
    }

    /// An unchanged source is in the survey only once the base's tests have been tried.
    pub fn confirm(&self, survey: &Survey) -> Result<()> {
        let is_there =
            |path: &&String| survey.subjects.iter().any(|it| paths::contains(path, &it.path));
        let Some(path) = self.0.iter().find(|path| !is_there(path)) else { return Ok(()) };
        Err(Error::new(
            ErrorCode::NotFound,
            format!("`sourceFiles` names {path}, which is not among {}.", survey.description),
            "Pass changed files or their folders, relative to `cwd`. For a file that has not changed, also set `mode` to workspace.",
        ))
    }

    pub fn wants(&self, path: &str) -> bool {
        self.0.is_empty() || self.0.iter().any(|wanted| paths::contains(wanted, path))
    }
}
