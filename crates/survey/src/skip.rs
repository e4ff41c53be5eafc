use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use crate::Cause;

/// Answers list skipped files in this order, so that those which may still need a test come first.
const CODES: [&str; 10] = [
    "no-layer",
    "deletion-only",
    "ignored",
    "has-test",
    "covered",
    "no-code-change",
    "moved",
    "deleted",
    "generated",
    "non-source",
];

/// Why a file gets no work item.
#[derive(Clone, Debug, Hash, Serialize, JsonSchema)]
pub struct Skip {
    pub file: String,
    #[serde(rename = "code", serialize_with = "as_code")]
    #[schemars(with = "String", extend("enum" = CODES))]
    pub cause: Cause,
    pub reason: String,
}

fn as_code<S: Serializer>(cause: &Cause, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(cause.skip_code())
}

impl Cause {
    /// A plan tells fewer causes apart than a gate does.
    pub fn skip_code(self) -> &'static str {
        use Cause::*;
        match self {
            NoLayer | NoFaultCanBeServed => "no-layer",
            OnlyRemoves => "deletion-only",
            IgnoreComment | IgnoredByConfig | Tooling | Wiring | HostApp | DevApp | Story
            | Built | Unreadable => "ignored",
            HasTest => "has-test",
            Covered => "covered",
            NoCodeChange => "no-code-change",
            Moved => "moved",
            Deleted => "deleted",
            GeneratorMarker | GeneratedByAttribute | GeneratorOutput => "generated",
            Link | Submodule | ToolConfig | NotCode | Test => "non-source",
        }
    }
}

impl Skip {
    pub fn new(file: &str, cause: Cause, reason: impl Into<String>) -> Self {
        Self { file: file.to_owned(), cause, reason: reason.into() }
    }

    pub fn rank(&self) -> Option<usize> {
        CODES.iter().position(|code| *code == self.cause.skip_code())
    }
}
