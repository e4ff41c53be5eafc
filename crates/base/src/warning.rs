use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum WarningCode {
    ExemptedByBranch,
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
    StepsSkipped,
    WarningsOmitted,
}

crate::order_by_rank!(WarningCode);

impl WarningCode {
    /// An answer lists its warnings from the lowest rank up.
    fn rank(self) -> u8 {
        match self {
            Self::ExemptedByBranch => 0,
            Self::AnswerCut => 1,
            Self::NoReport => 2,
            Self::ReportUnusable => 3,
            Self::ReportStale => 4,
            Self::NotInReport => 5,
            Self::ReportPathsAmbiguous => 6,
            Self::ReportPathsUnmatched => 7,
            Self::ReportRecordsSkipped => 8,
            Self::NoBranchData => 9,
            Self::ConfigUnknownKey => 10,
            Self::ConfigEntryDropped => 11,
            Self::ConfigNotUtf8 => 12,
            Self::ManifestUnreadable => 13,
            Self::SourceUnreadable => 14,
            Self::SourceNotParsed => 15,
            Self::TemplateNotMeasured => 16,
            Self::CodeRemoved => 17,
            Self::NotVerified => 18,
            Self::NotStored => 19,
            Self::StoredInPart => 20,
            Self::DismissalUnused => 21,
            Self::TraceUnreadable => 22,
            Self::SpecNotMatched => 23,
            Self::InventoriesDiffer => 24,
            Self::InventoryIncomplete => 25,
            Self::StepsSkipped => 26,
            Self::WarningsOmitted => 27,
        }
    }

    /// Whether the warning is about existing measurements, and so means nothing to a call that measures for
    /// itself.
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
