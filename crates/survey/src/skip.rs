use schemars::JsonSchema;
use serde::Serialize;

use crate::Cause;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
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

impl SkipCode {
    /// Answers list skipped files by this rank, so that those which may still need a test come first.
    fn rank(self) -> u8 {
        match self {
            Self::NoLayer => 0,
            Self::DeletionOnly => 1,
            Self::Ignored => 2,
            Self::HasTest => 3,
            Self::Covered => 4,
            Self::NoCodeChange => 5,
            Self::Moved => 6,
            Self::Deleted => 7,
            Self::Generated => 8,
            Self::NonSource => 9,
        }
    }
}

acm_base::order_by_rank!(SkipCode);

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
