use acm_base::prose::shell_word;

use super::{Profile, config_named};
use crate::Selection;
use crate::arguments::Syntax;
use crate::command::Writer;

pub(crate) static PROFILE: Profile = Profile {
    title: "Playwright",
    package: Some("@playwright/test"),
    has_globals: false,
    drives_a_browser: true,
    exports_tests: |module| {
        ["@playwright/test", "playwright/test"].contains(&module)
            || module.starts_with("@playwright/experimental-ct")
    },
    config: |path| config_named(path, "playwright", ".config"),
    program: "playwright test",
    syntax: Syntax { choosers: "config", ..Syntax::PLAIN },
    run_files,
    ..Profile::USUAL
};

/// Playwright runs every test whose path matches an argument, so beside a look-alike the whole path is given.
fn run_files(writer: &Writer, selection: &Selection) -> String {
    let pattern = |file: &&str| {
        if selection.look_alikes.is_empty() {
            escaped(&writer.relative(file))
        } else {
            exact_spec_pattern(&writer.repo.absolute_text(file))
        }
    };
    let config = selection.config.map(|config| writer.each("--config ", &[config]));
    let project = selection.project.map(|name| format!("--project={name}"));
    let words = selection.files.iter().map(pattern).chain(project).map(|word| shell_word(&word));
    writer.around_options(&config.unwrap_or_default(), &words.collect::<Vec<_>>().join(" "))
}

/// Playwright reads each argument as a regular expression.
fn escaped(path: &str) -> String {
    let escape = |c: char| "\\^$*+?()[]{}|".contains(c).then_some('\\').into_iter().chain([c]);
    path.chars().flat_map(escape).collect()
}

/// Writes a regular expression that matches `text` literally.
pub fn literal_pattern(text: &str) -> String {
    escaped(text).replace('.', "\\.")
}

/// Writes the argument that makes Playwright run this one file.
pub fn exact_spec_pattern(absolute: &str) -> String {
    format!("^{}$", literal_pattern(absolute))
}
