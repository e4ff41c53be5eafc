use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum WarningCode {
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
            Self::AnswerCut => 0,
            Self::NoReport => 1,
            Self::ReportUnusable => 2,
            Self::ReportStale => 3,
            Self::NotInReport => 4,
            Self::ReportPathsAmbiguous => 5,
            Self::ReportPathsUnmatched => 6,
            Self::ReportRecordsSkipped => 7,
            Self::NoBranchData => 8,
            Self::ConfigUnknownKey => 9,
            Self::ConfigEntryDropped => 10,
            Self::ConfigNotUtf8 => 11,
            Self::ManifestUnreadable => 12,
            Self::SourceUnreadable => 13,
            Self::SourceNotParsed => 14,
            Self::TemplateNotMeasured => 15,
            Self::CodeRemoved => 16,
            Self::NotVerified => 17,
            Self::NotStored => 18,
            Self::StoredInPart => 19,
            Self::DismissalUnused => 20,
            Self::TraceUnreadable => 21,
            Self::SpecNotMatched => 22,
            Self::InventoriesDiffer => 23,
            Self::InventoryIncomplete => 24,
            Self::StepsSkipped => 25,
            Self::WarningsOmitted => 26,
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
