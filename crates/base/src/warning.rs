use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum WarningCode {
    NotRestored,
    AnswerCut,
    NoReport,
    ReportUnusable,
    ReportStale,
    NotInReport,
    ReportPathsAmbiguous,
    ReportPathsUnmatched,
    ReportRecordsSkipped,
    NoBranchData,
    ConfigUnknownKey,
    ConfigEntryDropped,
    ConfigNotUtf8,
    ManifestUnreadable,
    SourceUnreadable,
    SourceNotParsed,
    TemplateNotMeasured,
    CodeRemoved,
    NotVerified,
    NotStored,
    StoredInPart,
    DismissalUnused,
    TraceUnreadable,
    SpecNotMatched,
    InventoriesDiffer,
    InventoryIncomplete,
    WarningsOmitted,
}

impl WarningCode {
    /// These mean nothing to a call that measures for itself.
    pub fn is_about_evidence(self) -> bool {
        matches!(
            self,
            Self::NoReport
                | Self::ReportUnusable
                | Self::ReportStale
                | Self::NotInReport
                | Self::ReportPathsAmbiguous
                | Self::ReportPathsUnmatched
                | Self::ReportRecordsSkipped
                | Self::NoBranchData
                | Self::StoredInPart
        )
    }
}

/// Something that makes an answer less than whole.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
pub struct Warning {
    // A plain string in the schema, so that a new code breaks no client that validates.
    #[schemars(with = "String")]
    pub code: WarningCode,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub message: String,
}

impl Warning {
    pub fn new(code: WarningCode, message: impl Into<String>) -> Self {
        Self { code, file: None, message: message.into() }
    }

    pub fn about(file: impl Into<String>, code: WarningCode, message: impl Into<String>) -> Self {
        Self { code, file: Some(file.into()), message: message.into() }
    }
}
