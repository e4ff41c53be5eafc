use std::sync::LazyLock;

use acm_base::{Result, Templates, templates};
use serde::Serialize;

static TEMPLATES: LazyLock<Templates> = LazyLock::new(|| {
    templates!(
        "brief.md",
        "playwright.md",
        "target.md",
        "browser.md",
        "source.md",
        "harness.md",
        "libraries.md",
        "part.md",
        "rest.md",
        "failure.txt"
    )
});

pub(crate) fn render(name: &str, values: impl Serialize) -> Result<String> {
    TEMPLATES.render(name, values)
}

pub fn principles() -> Vec<&'static str> {
    include_str!("../templates/principles.txt").lines().collect()
}
