//! One file for each runner, each of which fills in a [`Profile`].

pub(crate) mod borp;
pub(crate) mod bun;
pub(crate) mod cypress;
pub(crate) mod jasmine;
pub(crate) mod jest;
pub(crate) mod mocha;
pub(crate) mod node;
pub(crate) mod playwright;
pub(crate) mod vitest;
pub(crate) mod webdriverio;

use std::path::Path;

use acm_base::paths;

use crate::arguments::Syntax;
use crate::command::Writer;
use crate::shell::Word;
use crate::{Invocation, Selection};

pub(crate) struct Profile {
    pub title: &'static str,
    pub package: Option<&'static str>,
    pub has_globals: bool,
    pub drives_a_browser: bool,
    /// Whether a module of this name exports its test functions.
    pub exports_tests: fn(&str) -> bool,
    /// For a path that is its config, whether it finds that unasked.
    pub config: fn(&str) -> Option<bool>,
    /// The words that start it where no script does.
    pub program: &'static str,
    /// How many of the first words of a command start it. Its arguments follow.
    pub program_length: fn(&[Word]) -> Option<usize>,
    pub syntax: Syntax,
    pub run_files: fn(&Writer, &Selection) -> String,
    pub write_report: fn(&Writer) -> String,
    /// It writes a report only with one of these, if there are any.
    pub coverage_packages: &'static [&'static str],
    /// `None` where tests cannot be verified under it.
    pub driver: Option<Driver>,
}

/// How verify starts a runner. The adapter of the same name in `src-ts/run/adapters` does the rest.
pub(crate) struct Driver {
    pub oldest_major: u32,
    /// The versions that are known to work, for a message.
    pub versions: &'static str,
    /// The options of a script that write files, or choose how a run reports and ends.
    pub overruled: &'static str,
    /// It is given the test files in place of the script's patterns. Otherwise its adapter picks them out
    /// of those that the script would run.
    pub is_given_files: bool,
    /// What is added to the script's arguments.
    pub arguments: fn(&Start) -> Vec<String>,
}

/// What a driver's arguments may depend on.
pub(crate) struct Start<'s> {
    pub invocation: &'s Invocation,
    /// The folder of our reporters.
    pub adapters: &'s Path,
    /// Of the installed runner.
    pub version: Option<(u32, u32)>,
}

impl Profile {
    const USUAL: Self = Self {
        title: "",
        package: None,
        has_globals: true,
        drives_a_browser: false,
        exports_tests: |_| false,
        config: |_| None,
        program: "",
        program_length: |_| None,
        syntax: Syntax::PLAIN,
        run_files: |writer, selection| writer.around_options("", &writer.each("", selection.files)),
        write_report: |writer| writer.report_through_c8(),
        coverage_packages: &[],
        driver: None,
    };
}

fn is_code(path: &str) -> bool {
    let endings = ["ts", "tsx", "mts", "cts", "js", "jsx", "mjs", "cjs"];
    endings.contains(&paths::extension(path)) && !path.ends_with(".d.ts")
}

/// For names such as `playwright.ci.config.ts`. Only `playwright.config.ts` is found unasked.
fn config_named(path: &str, start: &str, mark: &str) -> Option<bool> {
    let stem = paths::stem(path);
    let is_a_part = stem.contains("shared") || stem.contains("base");
    let is_config = is_code(path) && !is_a_part && stem.starts_with(start) && stem.contains(mark);
    is_config.then(|| stem == format!("{start}{mark}"))
}

/// The text of the word at `index`, or nothing.
fn text_at(words: &[Word], index: usize) -> &str {
    words.get(index).map_or("", |word| &word.text)
}
