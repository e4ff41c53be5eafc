use serde::Serialize;

use crate::prose;

/// A hint lists this many known names, which is enough for all built-in layers and a few more.
const MOST_CHOICES_SHOWN: usize = 15;

pub type Result<T> = std::result::Result<T, Error>;

/// Callers branch on these names, so none is ever renamed or removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ErrorCode {
    AmbiguousTest,
    BaseNotFound,
    Cancelled,
    ConfigInvalid,
    InternalError,
    InvalidIdentifier,
    InvalidInput,
    InvalidPath,
    LimitExceeded,
    NotARepository,
    NotFound,
    ProjectRootNotFound,
    ReportAccessDenied,
    ReportMalformed,
    ReportNotFound,
    ReportTooLarge,
    TestNotFailed,
    TestNotFound,
}

#[derive(Clone, Debug, Serialize, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: ErrorCode,
    /// The message gives the cause, and names the file or argument.
    pub message: String,
    /// The hint gives the next step.
    pub hint: String,
}

impl Error {
    pub fn new(code: ErrorCode, message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { code, message: message.into(), hint: hint.into() }
    }

    pub fn invalid_input(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self::new(ErrorCode::InvalidInput, message, hint)
    }

    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new(
            ErrorCode::InternalError,
            format!("Internal error: {cause}"),
            "This is a bug in automation-coverage-mcp. Report it with the arguments of the call.",
        )
    }

    /// Refuses a name that is not among `known`, and offers the nearest one that is.
    pub fn unknown_name(what: &str, given: &str, known: &[&str]) -> Self {
        let choices = prose::list(known, MOST_CHOICES_SHOWN);
        let hint = match prose::nearest(given, known) {
            Some(nearest) => format!("Did you mean `{nearest}`? Known: {choices}."),
            None => format!("There is no {what} here; leave it out."),
        };
        Self::invalid_input(
            format!("Unknown {what} `{}`.", prose::shorten(given, prose::MOST_QUOTED_CHARS)),
            hint,
        )
    }
}
