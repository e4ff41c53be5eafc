//! Each runner has one file here, which fills in a [`Profile`].

pub(crate) mod ava;
pub(crate) mod borp;
pub(crate) mod bun;
pub(crate) mod cypress;
pub(crate) mod jasmine;
pub(crate) mod jest;
pub(crate) mod mocha;
pub(crate) mod node;
pub(crate) mod playwright;
pub(crate) mod tap;
pub(crate) mod tape;
pub(crate) mod vitest;
pub(crate) mod webdriverio;

use std::path::{Path, PathBuf};

use acm_base::paths;

use crate::arguments::Syntax;
use crate::command::Writer;
use crate::shell::Word;
use crate::{Selection, Start};

pub(crate) struct Profile {
    pub title: &'static str,
    pub package: Option<&'static str>,
    pub has_globals: bool,
    pub drives_a_browser: bool,
    /// Whether a module of this name exports its test functions.
    pub exports_tests: fn(&str) -> bool,
    /// This gives `None` unless the path is a config, and then whether the runner finds it without
    /// `--config`.
    pub config: fn(&str) -> Option<bool>,
    /// These words start the runner where no script does.
    pub program: &'static str,
    /// This tells how many of a command's first words start the runner. The runner's arguments follow them.
    pub program_length: fn(&[Word]) -> Option<usize>,
    pub syntax: Syntax,
    pub run_files: fn(&Writer, &Selection) -> String,
    pub write_report: fn(&Writer) -> String,
    /// If this list has packages, the runner needs one of them to write a report.
    pub coverage_packages: &'static [&'static str],
    /// This is `None` if tests cannot be verified under the runner.
    pub driver: Option<Driver>,
}

/// How a check runs a runner again. The adapter of the same name in `src-ts/run/adapters` does the rest.
pub(crate) struct Driver {
    pub oldest_major: u32,
    /// Messages name these versions, which are known to work.
    pub versions: &'static str,
    /// A run drops these options of a script, because they write files, or choose how a run reports and
    /// ends.
    pub overruled: &'static str,
    /// This gives Node's arguments for one run, from those that the runner was started with.
    pub arguments: fn(&Start, &Additions) -> Vec<String>,
}

/// What a run has beside the start that it repeats.
pub(crate) struct Additions<'a> {
    /// This folder holds our reporters.
    pub adapters: &'a Path,
    /// This folder is the run's own.
    pub folder: &'a Path,
    pub tests: &'a [PathBuf],
}

impl Additions<'_> {
    fn adapter(&self, name: &str) -> String {
        self.adapters.join(name).display().to_string()
    }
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

/// Recognises a config such as `playwright.ci.config.ts`. The runner finds only `playwright.config.ts` by
/// itself.
fn config_named(path: &str, start: &str, mark: &str) -> Option<bool> {
    let stem = paths::stem(path);
    let is_a_part = stem.contains("shared") || stem.contains("base");
    let is_config = is_code(path) && !is_a_part && stem.starts_with(start) && stem.contains(mark);
    is_config.then(|| stem == format!("{start}{mark}"))
}

/// Gives the text of the word at `index`, or an empty text.
fn text_at(words: &[Word], index: usize) -> &str {
    words.get(index).map_or("", |word| &word.text)
}
