//! Self-contained HTML pages. Every value in them is escaped.

use acm_base::{Error, Result};
use minijinja::Environment;
use serde::Serialize;

const TEMPLATES: &[(&str, &str)] = &[
    ("page.html", include_str!("../templates/page.html")),
    ("page.css", include_str!("../templates/page.css")),
    ("quality.html", include_str!("../templates/quality.html")),
];

pub(crate) fn render(name: &str, values: impl Serialize) -> Result<String> {
    let mut environment = Environment::new();
    environment.set_trim_blocks(true);
    environment.set_lstrip_blocks(true);
    for (name, text) in TEMPLATES {
        environment.add_template(name, text).map_err(Error::internal)?;
    }
    environment.get_template(name).and_then(|page| page.render(values)).map_err(Error::internal)
}
