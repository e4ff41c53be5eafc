use minijinja::functions::Function;
use minijinja::value::{FunctionArgs, FunctionResult};
use minijinja::{AutoEscape, Environment};
use serde::Serialize;

use crate::{Error, Result, prose};

/// Builds [`Templates`] from these files in the calling crate's `templates` folder.
#[macro_export]
macro_rules! templates {
    ($($name:literal),* $(,)?) => {
        $crate::Templates::new(&[$(
            ($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/templates/", $name)))
        ),*])
    };
}

/// Wording that is kept in files. The filter `code` marks text as code, whatever it holds, and a `.html`
/// template escapes its values.
pub struct Templates(Environment<'static>);

impl Templates {
    /// Each entry is a name and a text.
    pub fn new(all: &[(&'static str, &'static str)]) -> Self {
        let mut environment = Environment::new();
        environment.set_trim_blocks(true);
        environment.set_lstrip_blocks(true);
        environment.set_auto_escape_callback(|name| {
            if name.ends_with(".html") { AutoEscape::Html } else { AutoEscape::None }
        });
        for (name, text) in all {
            // A template that does not compile is reported when it is rendered, as not found.
            environment.add_template(name, text).ok();
        }
        Self(environment).with_filter("code", |text: &str| prose::code(text))
    }

    pub fn with_filter<F, Value, Arguments>(mut self, name: &'static str, filter: F) -> Self
    where
        F: Function<Value, Arguments>,
        Value: FunctionResult,
        Arguments: for<'a> FunctionArgs<'a>,
    {
        self.0.add_filter(name, filter);
        self
    }

    pub fn render(&self, name: &str, values: impl Serialize) -> Result<String> {
        let template = self.0.get_template(name).map_err(Error::internal)?;
        Ok(template.render(values).map_err(Error::internal)?.trim().to_owned())
    }
}
