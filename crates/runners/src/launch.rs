//! Writes the command line and the variables of one run for verify.

use std::path::{Path, PathBuf};

use acm_base::process::{Program, Run};
use acm_base::prose::shell_word;
use acm_base::{Error, Result, paths};
use acm_forest::Repository;
use serde_json::json;

use crate::each::{Driver, Start};
use crate::shell::{Word, line_of};
use crate::{Invocation, Orders};

/// The supervisor sets this variable to the option that loads the adapter and the guard.
const PRELOAD: &str = "$AUTOMATION_COVERAGE_PRELOAD";

/// A runner that is installed and can be driven, with all that its script gives it.
pub struct Launcher {
    pub(crate) invocation: Invocation,
    pub(crate) driver: &'static Driver,
    pub(crate) version: Option<(u32, u32)>,
    pub(crate) cwd: PathBuf,
    pub(crate) env: Vec<(String, String)>,
    pub(crate) adapters: PathBuf,
    /// Yarn has to set up the shell, for Plug'n'Play or for its own file of variables.
    pub(crate) needs_yarn: bool,
}

/// Quotes a word for the shell that runs scripts on this system.
pub(crate) fn quoted(text: &str) -> String {
    if cfg!(windows) { format!("\"{}\"", text.replace('"', "\"\"")) } else { shell_word(text) }
}

impl Launcher {
    pub fn title(&self) -> &'static str {
        self.invocation.title()
    }

    /// Names the versions of the runner that are known to work.
    pub fn versions(&self) -> &'static str {
        self.driver.versions
    }

    /// This is false if the script surely leaves `test` out. Otherwise only a run can tell.
    pub fn may_run(&self, test: &str) -> bool {
        let mut patterns = self.invocation.patterns().peekable();
        let is_open = patterns.peek().is_none() || patterns.any(|pattern| pattern.starts_with('$'));
        !self.driver.is_given_files || is_open || self.invocation.names(test)
    }

    /// This is false if the command may also start a service, or prepare one.
    pub fn only_starts_the_runner(&self) -> bool {
        let Invocation { prelude, before, is_opaque, .. } = &self.invocation;
        let only_sets =
            |command: &String| command.starts_with("export ") || command.starts_with("cd ");
        !is_opaque && prelude.iter().all(only_sets) && before.iter().all(|word| word.text != "--")
    }

    /// Gives the files of the repository that the command names, such as a config or a file of variables.
    pub fn files_named(&self, repo: &Repository) -> Vec<String> {
        let Invocation { prelude, before, program, arguments, dir, .. } = &self.invocation;
        let options = arguments.iter().filter(|it| it.name.is_some()).flat_map(|it| &it.words);
        let words = before.iter().chain(program).chain(options).map(|word| &word.text);
        let parts = prelude.iter().chain(words).flat_map(|text| text.split([' ', '=', '"', '\'']));
        let named = parts.map(|part| paths::normalize(&paths::join(dir, part)));
        named.filter(|path| repo.absolute(path).is_file()).collect()
    }

    /// Writes the orders into `folder`.
    pub fn run(&self, orders: &Orders, folder: &Path) -> Result<Run> {
        let file = folder.join("orders.json");
        let text = json!({ "runner": self.invocation.runner, "orders": orders }).to_string();
        std::fs::write(&file, text).map_err(Error::internal)?;
        let mut env = self.env.clone();
        env.push(("AUTOMATION_COVERAGE_ORDERS".to_owned(), file.display().to_string()));
        if !orders.served.is_empty() {
            // These variables turn off caches that would keep the served text, or hand out an earlier text
            // in its place.
            let caches = [
                "BABEL_DISABLE_CACHE",
                "TSX_DISABLE_CACHE",
                "NODE_DISABLE_COMPILE_CACHE",
                "DISABLE_V8_COMPILE_CACHE",
            ];
            env.extend(caches.map(|name| (name.to_owned(), "1".to_owned())));
        }
        Ok(Run {
            program: Program::Script(self.script(&orders.tests, folder)),
            cwd: self.cwd.clone(),
            env,
            preload: Some(self.adapters.join("preload.cjs")),
            ..Run::default()
        })
    }

    /// Writes the kept commands of the user's script as they were, and then our arguments.
    pub fn script(&self, tests: &[PathBuf], folder: &Path) -> String {
        let (invocation, driver) = (&self.invocation, self.driver);
        let kept = invocation.arguments.iter().filter(|argument| match argument.name {
            Some(_) => !argument.is_one_of(driver.overruled),
            None => !driver.is_given_files,
        });
        let mut ours = (driver.arguments)(&Start {
            invocation,
            adapters: &self.adapters,
            version: self.version,
        });
        if driver.is_given_files {
            ours.extend(tests.iter().map(|test| test.display().to_string()));
        }
        let words = self.before(folder).into_iter().chain(invocation.program.iter().cloned());
        let words = words.chain(kept.flat_map(|argument| argument.words.clone()));
        let ours = ours.into_iter().map(|text| self.word(text));
        let mut commands = invocation.prelude.clone();
        if !commands.is_empty() && self.has_posix_shell() {
            commands.push(format!("export NODE_OPTIONS=\"$NODE_OPTIONS {PRELOAD}\""));
        }
        commands.push(line_of(&words.chain(ours).collect::<Vec<_>>()));
        let script = commands.join(" && ");
        if self.needs_yarn { format!("yarn exec {}", quoted(&script)) } else { script }
    }

    /// Yarn brings a shell of its own, which is the same on every system.
    fn has_posix_shell(&self) -> bool {
        self.needs_yarn || !cfg!(windows)
    }

    fn word(&self, text: String) -> Word {
        Word { raw: if self.has_posix_shell() { shell_word(&text) } else { quoted(&text) }, text }
    }

    /// Gives the variables and wrappers. A script that sets `NODE_OPTIONS` would unload the guard, so the
    /// guard is added to that value. Under a wrapper such as `cross-env`, the guard puts itself back.
    fn before(&self, folder: &Path) -> Vec<Word> {
        let mut words = self.invocation.before.clone();
        let set_by_shell = words.iter_mut().take_while(|word| word.text != "cross-env");
        for word in set_by_shell.filter(|word| word.assigns() == Some("NODE_OPTIONS")) {
            word.raw += &format!("\" {PRELOAD}\"");
        }
        // nyc would empty the folder that holds the user's last measurement.
        if let Some(at) = words.iter().position(|word| word.program() == "nyc") {
            let text = format!("--temp-dir={}", folder.join("nyc").display());
            words.insert(at + 1, self.word(text));
        }
        words
    }
}
