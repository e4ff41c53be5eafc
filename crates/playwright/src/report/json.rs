//! The parts of a JSON report that are read.

use serde::Deserialize;
use serde_json::Value;

#[derive(Deserialize)]
pub(super) struct Report {
    #[serde(default)]
    pub config: Config,
    pub suites: Vec<Group>,
    #[serde(default)]
    pub errors: Vec<TestError>,
    pub status: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Config {
    pub root_dir: String,
    pub reporter: Vec<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Group {
    pub title: String,
    pub specs: Vec<Spec>,
    pub suites: Vec<Group>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Spec {
    pub id: String,
    pub title: String,
    pub file: String,
    pub line: u32,
    pub tests: Vec<Test>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Test {
    pub project_id: String,
    pub project_name: String,
    pub status: String,
    pub results: Vec<TestResult>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TestResult {
    pub status: String,
    pub duration: f64,
    pub errors: Vec<TestError>,
    pub attachments: Vec<Attachment>,
    pub steps: Vec<Step>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct TestError {
    message: Option<String>,
    /// What was thrown, where that is no `Error`.
    value: Option<String>,
    pub location: Option<Location>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Location {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Attachment {
    pub name: String,
    pub path: Option<String>,
    /// The body is in base64.
    pub body: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Step {
    pub title: String,
    pub subtitle: Option<String>,
    /// Playwright's own report has no category, since all of its steps are `test.step`.
    pub category: Option<String>,
    pub error: Option<Value>,
    pub steps: Vec<Step>,
}

impl TestError {
    pub fn text(&self) -> &str {
        self.message.as_deref().or(self.value.as_deref()).unwrap_or_default()
    }
}

impl Step {
    /// The words for a step that the test took. A step that set the test up or answered a request has none.
    pub fn label(&self) -> Option<String> {
        let is_action = self
            .category
            .as_deref()
            .is_none_or(|kind| matches!(kind, "pw:api" | "expect" | "test.step"));
        let is_plumbing =
            ["Fulfill request", "Abort request", "Continue request"].contains(&self.title.as_str());
        let detail = self.subtitle.as_ref().map_or_else(String::new, |detail| format!(" {detail}"));
        (is_action && !is_plumbing).then(|| format!("{}{detail}", self.title))
    }
}
