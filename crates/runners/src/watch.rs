//! What a watched pass has seen of a missed fault. `src-ts/run/watch` is the other end.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// One thing that differs between the real code and a fault.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub struct Witness {
    /// Where it shows.
    pub at: String,
    pub real: String,
    pub faulty: String,
    /// Can be pasted into a test, with `real` as its expected value.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub call: Option<String>,
}

/// One test with the fault on, beside the same test on the real code.
#[derive(Clone, Debug, Deserialize)]
pub struct Comparison {
    /// This is the test's index among the file's tests.
    pub place: usize,
    /// What the test would have seen differently.
    pub witness: Option<Witness>,
    /// Whether the code at the fault did something else, where that can be told.
    pub differs: Option<bool>,
}

/// What a search for an input has come to.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Find {
    pub point: u32,
    pub witness: Option<Witness>,
    /// The tests already make the witness's call.
    pub is_own_call: bool,
    /// How many calls were tried.
    pub calls: usize,
}
