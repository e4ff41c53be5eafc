use std::sync::LazyLock;

use acm_base::{Result, Templates};
use serde::Serialize;

macro_rules! templates {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../templates/", $name)))),*] };
}

static TEMPLATES: LazyLock<Templates> = LazyLock::new(|| {
    Templates::new(&templates!(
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
    ))
});

pub(crate) fn render(name: &str, values: impl Serialize) -> Result<String> {
    TEMPLATES.render(name, values)
}

pub fn principles() -> Vec<&'static str> {
    include_str!("../templates/principles.txt").lines().collect()
}
