use minijinja::Environment;
use serde::Serialize;

use crate::{Error, Result, prose};

/// Wording that is kept in files. The filter `code` marks text as code, whatever it holds.
pub struct Templates(Environment<'static>);

impl Templates {
    /// Each is a name and a text.
    pub fn new(all: &[(&'static str, &'static str)]) -> Self {
        let mut environment = Environment::new();
        environment.set_trim_blocks(true);
        environment.set_lstrip_blocks(true);
        environment.add_filter("code", |text: &str| prose::code(text));
        for (name, text) in all {
            // A template that does not compile is reported when it is rendered, as not found.
            environment.add_template(name, text).ok();
        }
        Self(environment)
    }

    pub fn render(&self, name: &str, values: impl Serialize) -> Result<String> {
        let template = self.0.get_template(name).map_err(Error::internal)?;
        Ok(template.render(values).map_err(Error::internal)?.trim().to_owned())
    }
}
