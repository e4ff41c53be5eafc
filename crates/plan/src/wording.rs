use std::sync::LazyLock;

use acm_base::{Error, Result, prose};
use minijinja::Environment;
use serde::Serialize;

macro_rules! templates {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../templates/", $name)))),*] };
}

static TEMPLATES: LazyLock<Environment> = LazyLock::new(|| {
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    environment.add_filter("code", |text: &str| prose::code(text));
    let all = templates!(
        "brief.md",
        "playwright.md",
        "target.md",
        "browser.md",
        "assertion.txt",
        "source.md",
        "fault.txt",
        "conditions.txt",
        "failure.txt"
    );
    for (name, text) in all {
        // A template that does not compile is reported when it is rendered, as not found.
        environment.add_template(name, text).ok();
    }
    environment
});

pub(crate) fn render(name: &str, values: impl Serialize) -> Result<String> {
    let text = TEMPLATES
        .get_template(name)
        .and_then(|template| template.render(values))
        .map_err(Error::internal)?;
    Ok(text.trim().to_owned())
}

pub fn principles() -> Vec<&'static str> {
    include_str!("../templates/principles.txt").lines().collect()
}
