//! The records of tests and suites, as answers and saved inventories show them.

use acm_runners::Runner;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum State {
    Active,
    Skip,
    Fixme,
    Todo,
    ExpectedToFail,
    NotLoaded,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
pub struct Annotation {
    #[serde(rename = "type")]
    pub kind: String,
    pub description: Option<String>,
}

#[derive(Clone, Debug, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Test {
    /// Stays the same until its file, describes or title change.
    pub id: String,
    /// Ignores formatting. Comparable only within one version of this tool.
    pub body_hash: Option<String>,
    pub suite_id: Option<String>,
    pub parent_test_id: Option<String>,
    pub framework: Runner,
    pub relative_file_path: String,
    pub file_name: String,
    pub line_start: u32,
    pub line_end: u32,
    pub column_start: u32,
    pub column_end: u32,
    /// `path:line`, where a helper in another file declares it.
    pub declared_at: Option<String>,
    pub title: String,
    pub title_without_tags: String,
    /// Its title or a describe's is given as written, and is not the runner's name for it.
    pub has_dynamic_title: bool,
    pub suite_path: Vec<String>,
    pub full_name: String,
    pub state: State,
    pub is_active: bool,
    pub is_skipped: bool,
    pub is_fixme: bool,
    pub is_todo: bool,
    pub is_expected_to_fail: bool,
    pub is_not_loaded: bool,
    pub is_only: bool,
    pub is_conditional: bool,
    /// Source text. The state applies only when it holds.
    pub condition: Option<String>,
    pub reason: Option<String>,
    pub has_dynamic_reason: bool,
    /// `test`, `suite` or `file`.
    pub state_source: Option<&'static str>,
    pub state_line: Option<u32>,
    pub tags: Vec<String>,
    pub annotations: Vec<Annotation>,
    pub projects: Vec<String>,
    pub is_parallel: bool,
    pub is_serial: bool,
    pub hooks: Vec<&'static str>,
    /// As set in the test file, like `retries`.
    pub timeout: Option<u64>,
    pub retries: Option<u64>,
    pub is_slow: bool,
    pub fixtures: Vec<String>,
    /// Assertions in its own body, not in helpers.
    pub expect_count: u32,
    pub has_empty_body: bool,
    pub steps: Vec<String>,
    pub is_parameterized: bool,
    /// How many cases it stands for; null where that is not known.
    pub case_count: Option<usize>,
    /// Set with `expandCases`.
    pub case_index: Option<usize>,
    pub is_in_loop: bool,
    pub is_in_condition: bool,
    pub is_in_function: bool,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Suite {
    pub id: String,
    pub parent_id: Option<String>,
    pub relative_file_path: String,
    pub line_start: u32,
    pub title: String,
}
