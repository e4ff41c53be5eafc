//! The part of a change that a call is about.

use acm_base::{Error, ErrorCode, Result, paths};
use acm_survey::Survey;
use acm_verify::Share;

use crate::call::Call;

/// The files and folders of `sourceFiles`. Without any, all that is in scope is wanted.
#[derive(Default)]
pub(in crate::operations) struct Narrowing {
    paths: Vec<String>,
    /// The part of those that one shard answers for.
    pub share: Option<Share>,
}

impl Narrowing {
    pub fn new(call: &Call, survey: &Survey, given: Option<&[String]>) -> Result<Self> {
        let resolve = |given: &String| survey.project.path_argument(call, "sourceFiles", given);
        let paths = given.unwrap_or_default().iter().map(resolve).collect::<Result<_>>()?;
        Ok(Self { paths, share: None })
    }

    /// An unchanged source is in the survey only once the base's tests have been tried.
    pub fn confirm(&self, survey: &Survey) -> Result<()> {
        let is_there =
            |path: &&String| survey.subjects.iter().any(|it| paths::contains(path, &it.path));
        let Some(path) = self.paths.iter().find(|path| !is_there(path)) else { return Ok(()) };
        Err(Error::new(
            ErrorCode::NotFound,
            format!("`sourceFiles` names {path}, which is not among {}.", survey.description),
            "Pass changed files or their folders, relative to `cwd`. For a file that has not changed, also set `mode` to workspace.",
        ))
    }

    /// Whether the check as a whole, over all of its shards, is about a file.
    pub fn covers(&self, path: &str) -> bool {
        self.paths.is_empty() || self.paths.iter().any(|wanted| paths::contains(wanted, path))
    }

    pub fn owns(&self, path: &str) -> bool {
        self.share.as_ref().is_none_or(|share| share.owns(path))
    }

    pub fn wants(&self, path: &str) -> bool {
        self.covers(path) && self.owns(path)
    }
}
