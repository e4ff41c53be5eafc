//! A fault as a row of an answer.

use acm_base::Result;
use acm_faults::{Description, Fault};
use acm_survey::{Protected, Seen};
use acm_verify::{Fallback, Outcome};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Row {
    file: String,
    #[serde(flatten)]
    fault: Description,
    outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    caught_by: Option<String>,
    /// For a fault of unchanged code, the test that caught it at the base.
    #[serde(skip_serializing_if = "Option::is_none")]
    was_caught_by: Option<String>,
    /// What the tests lack, or why it could not be tried.
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
    /// Why it took a process of its own, which is slow.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    fresh: Option<Fallback>,
    /// How many more faults the same test would catch. They have no row.
    #[serde(skip_serializing_if = "Option::is_none")]
    alike: Option<usize>,
    /// All faults of the row, where it has several.
    #[serde(skip_serializing_if = "Option::is_none")]
    ids: Option<Vec<String>>,
    #[serde(flatten)]
    seen: Seen,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Dismissed {
    file: String,
    #[serde(flatten)]
    fault: Description,
    reason: String,
}

impl Dismissed {
    pub fn new((fault, reason): &(Fault, String)) -> Result<Self> {
        Ok(Self {
            file: fault.source.path.clone(),
            fault: fault.describe()?,
            reason: reason.clone(),
        })
    }
}

impl Row {
    pub fn new(row: acm_verify::Row) -> Result<Self> {
        let (state, alike) = (row.head, row.others.len());
        let fault = state.fault.describe()?;
        Ok(Self {
            file: state.fault.source.path.clone(),
            hint: state.hint()?,
            fault,
            outcome: state.outcome,
            caught_by: state.caught_by(),
            was_caught_by: state.protector.map(Protected::test),
            fresh: state.fallback,
            alike: (alike > 0).then_some(alike),
            ids: (alike > 0).then(|| row.ids()),
            seen: state.seen(),
        })
    }
}
