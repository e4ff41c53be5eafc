use schemars::JsonSchema;
use serde::Serialize;

use crate::Cause;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SkipCode {
    NoLayer,
    DeletionOnly,
    Ignored,
    HasTest,
    Covered,
    NoCodeChange,
    Moved,
    Deleted,
    Generated,
    NonSource,
}

impl std::fmt::Display for SkipCode {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

/// Why a file gets no work item.
#[derive(Clone, Debug, Hash, Serialize, JsonSchema)]
pub struct Skip {
    pub file: String,
    pub code: SkipCode,
    pub reason: String,
    /// For a file that is not examined.
    #[serde(skip)]
    pub(crate) cause: Cause,
}

impl Skip {
    pub fn new(file: &str, code: SkipCode, reason: impl Into<String>) -> Self {
        Self { file: file.to_owned(), code, reason: reason.into(), cause: Cause::NoCodeChange }
    }

    pub(crate) fn because(self, cause: Cause) -> Self {
        Self { cause, ..self }
    }
}
