use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// An error means that tests may be absent or will not run; a warning, that a value is approximate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    Warning,
}

acm_base::order_by_rank!(Level);

impl Level {
    /// Errors are listed before warnings.
    fn rank(self) -> u8 {
        match self {
            Self::Error => 0,
            Self::Warning => 1,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Diagnostic {
    pub level: Level,
    pub relative_file_path: Option<String>,
    pub line_start: Option<u32>,
    pub code: &'static str,
    pub message: String,
    pub test_id: Option<String>,
}

impl Diagnostic {
    pub(crate) fn error(code: &'static str, path: &str, message: impl Into<String>) -> Self {
        Self {
            level: Level::Error,
            relative_file_path: Some(path.to_owned()),
            line_start: None,
            code,
            message: message.into(),
            test_id: None,
        }
    }

    pub(crate) fn warning(code: &'static str, path: &str, message: impl Into<String>) -> Self {
        Self { level: Level::Warning, ..Self::error(code, path, message) }
    }

    pub(crate) fn at(self, line: u32) -> Self {
        Self { line_start: Some(line), ..self }
    }
}
