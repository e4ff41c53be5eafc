//! Starts a runner for verify as the user's script does, or says why that cannot be done.

use std::path::{Path, PathBuf};

use acm_base::process::{Program, Run};
use acm_base::prose::{code, shell_word, shorten};
use acm_base::text::{self, MIB};
use acm_base::{Error, Result, paths};
use acm_forest::{Installed, Repository, add_command, has_bin};
use serde_json::json;

use crate::each::{Driver, Start};
use crate::shell::{Word, line_of};
use crate::{Invocation, Orders, Runner, TestSetup};

/// The supervisor sets this variable to the option that loads the adapter and the guard.
const PRELOAD: &str = "$AUTOMATION_COVERAGE_PRELOAD";

/// A runner that is installed and can be driven, with all that its script gives it.
pub struct Launcher {
    invocation: Invocation,
    driver: &'static Driver,
    version: Option<(u32, u32)>,
    cwd: PathBuf,
    env: Vec<(String, String)>,
    adapters: PathBuf,
    /// Yarn has to set up the shell, for Plug'n'Play or for its own file of variables.
    needs_yarn: bool,
}

impl TestSetup {
    /// One for each start of a runner. An error says what to do.
    pub fn launchers(
        &self,
        repo: &Repository,
        adapters: &Path,
    ) -> Vec<std::result::Result<Launcher, String>> {
        self.invocations
            .iter()
            .map(|invocation| self.launcher(repo, invocation, adapters))
            .collect()
    }

    fn launcher(
        &self,
        repo: &Repository,
        invocation: &Invocation,
        adapters: &Path,
    ) -> std::result::Result<Launcher, String> {
        let place = code(paths::display(&self.dir));
        let Some(driver) = &invocation.runner.profile().driver else {
            return Err(format!(
                "The tests in {place} run under {}, and only {} can be verified. Make each fault's `edit` yourself, see the test fail, and undo it.",
                invocation.title(),
                supported()
            ));
        };
        if invocation.runs_compiled() {
            return Err(format!(
                "The test script in {place} runs compiled output, which a fault in a source file never reaches. {}",
                self.how_to_state("a command that runs the sources")
            ));
        }
        if let Some(part) =
            invocation.doubts.unknown.clone().or_else(|| shadowed_env_file(repo, invocation))
        {
            return Err(format!(
                "The test script in {place} has a part that is neither kept nor known to be harmless: {}. Without it the tests could reach the wrong data, so nothing was run. {}",
                code(&shorten(&part, 200)),
                self.how_to_state("the command that runs the tests")
            ));
        }
        let has_env_file =
            paths::ancestors(&self.dir).any(|dir| repo.absolute(dir).join(".env.yarn").is_file());
        let is_plug_n_play = repo.plug_n_play_root(&self.dir).is_some();
        let mut invocation = invocation.clone();
        if !is_plug_n_play {
            self.find_program(repo, &mut invocation)?;
        }
        let version = installed_version(repo, &invocation);
        if let Some((major, minor)) = version
            && major < driver.oldest_major
        {
            let title = invocation.runner.title();
            return Err(format!(
                "{title} {major}.{minor} cannot be driven. Upgrade it: {} work.",
                driver.versions
            ));
        }
        Ok(Launcher {
            invocation,
            driver,
            version,
            cwd: repo.absolute(&self.dir),
            env: self.variables(repo),
            adapters: adapters.to_owned(),
            needs_yarn: is_plug_n_play || has_env_file && self.package_manager == "yarn",
        })
    }

    fn how_to_state(&self, what: &str) -> String {
        let setting =
            format!("testCommands: {{ {}: \"<command>\" }}", json!(paths::display(&self.dir)));
        format!("State {what} in .automation-coverage.yaml, as {}.", code(&setting))
    }

    /// A package that has no link in `node_modules/.bin` is started by its path.
    fn find_program(
        &self,
        repo: &Repository,
        invocation: &mut Invocation,
    ) -> std::result::Result<(), String> {
        let (dir, program) = (repo.absolute(&invocation.dir), &invocation.program[0]);
        let is_linked = has_bin(&dir, &program.text);
        if is_linked || invocation.is_opaque || program.is_path() || program.text == "node" {
            return Ok(());
        }
        let package =
            if program.text == "backstage-cli" { "@backstage/cli" } else { &program.text };
        let Some(script) =
            Installed::find(&dir, package).and_then(|found| found.bin(&program.text))
        else {
            let manager = self.package_manager;
            return Err(format!(
                "`{package}` is not installed for {}. Run `{manager} install` there, or `{}` if it is no dependency yet.",
                code(paths::display(&self.dir)),
                add_command(manager, package)
            ));
        };
        invocation.before.push(Word::literal("node"));
        invocation.program[0].raw = quoted(&script.display().to_string());
        Ok(())
    }

    /// What `npm test` adds to the environment, apart from `PATH`. An empty value takes a variable away.
    fn variables(&self, repo: &Repository) -> Vec<(String, String)> {
        let dir = repo.absolute(&self.dir);
        let mut env = vec![
            ("npm_lifecycle_event".to_owned(), self.script.clone()),
            ("npm_package_json".to_owned(), dir.join("package.json").display().to_string()),
            ("INIT_CWD".to_owned(), dir.display().to_string()),
            // Either would make a runner write files, or take itself for a part of our caller's run.
            ("UPDATE_SNAPSHOT".to_owned(), String::new()),
            ("NODE_TEST_CONTEXT".to_owned(), String::new()),
            ("NODE_V8_COVERAGE".to_owned(), String::new()),
        ];
        if let Some(manifest) = &repo.folder(&self.dir).manifest {
            for key in ["name", "version", "config"] {
                flatten(&format!("npm_package_{key}"), manifest.key(key), &mut env);
            }
        }
        let npmrc = paths::ancestors(&self.dir)
            .find_map(|dir| text::read(&repo.absolute(dir).join(".npmrc"), MIB).ok());
        for (key, value) in
            npmrc.iter().flat_map(|text| text.lines()).filter_map(|line| line.split_once('='))
        {
            let (key, value) = (key.trim(), value.trim().trim_matches('"').to_owned());
            if key == "node-options" {
                env.push(("NODE_OPTIONS".to_owned(), value));
            } else if key.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
                && !key.starts_with('_')
            {
                env.push((format!("npm_config_{}", key.replace('-', "_")), value));
            }
        }
        env
    }
}

fn flatten(name: &str, value: &serde_json::Value, env: &mut Vec<(String, String)>) {
    match value {
        serde_json::Value::Null => {}
        serde_json::Value::Object(keys) => {
            keys.iter().for_each(|(key, value)| flatten(&format!("{name}_{key}"), value, env));
        }
        serde_json::Value::String(text) => env.push((name.to_owned(), text.clone())),
        other => env.push((name.to_owned(), other.to_string())),
    }
}

fn supported() -> String {
    let drivers = Runner::ALL.into_iter().filter_map(|runner| runner.profile().driver.as_ref());
    drivers.map(|driver| driver.versions).collect::<Vec<_>>().join(", ")
}

/// The major and the minor version of the runner's package.
fn installed_version(repo: &Repository, invocation: &Invocation) -> Option<(u32, u32)> {
    let package = invocation.runner.package()?;
    let major_and_minor = |version: &str| {
        let mut numbers = version.split('.').map(str::parse);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    };
    match Installed::find(&repo.absolute(&invocation.dir), package) {
        Some(installed) => major_and_minor(installed.version()?),
        // Under Plug'n'Play only the lock file tells.
        None => {
            let lock = repo.absolute(repo.plug_n_play_root(&invocation.dir)?).join("yarn.lock");
            let lock = text::read(&lock, 64 * MIB).ok()?;
            major_and_minor(lock.split_once(&format!("resolution: \"{package}@npm:"))?.1)
        }
    }
}

/// Node ignores the `NODE_OPTIONS` of an `--env-file` where that variable is set, as it is here.
fn shadowed_env_file(repo: &Repository, invocation: &Invocation) -> Option<String> {
    let arguments = invocation.arguments.iter().flat_map(|argument| &argument.words);
    let words: Vec<&Word> = invocation.before.iter().chain(arguments).collect();
    words.iter().enumerate().find_map(|(at, word)| {
        let rest = word.text.strip_prefix("--env-file")?;
        let file = rest
            .split_once('=')
            .map(|(_, file)| file)
            .or(words.get(at + 1).map(|next| next.text.as_str()))?;
        let text = text::read(&repo.absolute(&invocation.dir).join(file), MIB).ok()?;
        text.lines()
            .any(|line| line.starts_with("NODE_OPTIONS"))
            .then(|| format!("NODE_OPTIONS in {file}"))
    })
}

/// For the shell that runs scripts on this system.
fn quoted(text: &str) -> String {
    if cfg!(windows) { format!("\"{text}\"") } else { shell_word(text) }
}

impl Launcher {
    pub fn title(&self) -> &'static str {
        self.invocation.title()
    }

    /// The versions of its runner that are known to work.
    pub fn versions(&self) -> &'static str {
        self.driver.versions
    }

    /// False where the script surely leaves `test` out. Otherwise only a run can tell.
    pub fn may_run(&self, test: &str) -> bool {
        let mut patterns = self.invocation.patterns().peekable();
        let is_open = patterns.peek().is_none() || patterns.any(|pattern| pattern.starts_with('$'));
        !self.driver.is_given_files || is_open || self.invocation.names(test)
    }

    /// Writes the orders into `folder`.
    pub fn run(&self, orders: &Orders, folder: &Path) -> Result<Run> {
        let file = folder.join("orders.json");
        let text = json!({ "runner": self.invocation.runner, "orders": orders }).to_string();
        std::fs::write(&file, text).map_err(Error::internal)?;
        let mut env = self.env.clone();
        env.push(("AUTOMATION_COVERAGE_ORDERS".to_owned(), file.display().to_string()));
        if !orders.served.is_empty() {
            // These would keep the served text, or hand out an earlier text in its place.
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

    /// The kept commands of the user's script, as they were written, and then our arguments.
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
        let ours = ours.into_iter().map(|text| Word { raw: quoted(&text), text });
        let mut commands = invocation.prelude.clone();
        if !commands.is_empty() && !cfg!(windows) {
            commands.push(format!("export NODE_OPTIONS=\"$NODE_OPTIONS {PRELOAD}\""));
        }
        commands.push(line_of(&words.chain(ours).collect::<Vec<_>>()));
        let script = commands.join(" && ");
        if self.needs_yarn { format!("yarn exec {}", quoted(&script)) } else { script }
    }

    /// A script that sets `NODE_OPTIONS` would unload the guard. A wrapper that runs under Node has the
    /// guard, which puts itself back.
    fn before(&self, folder: &Path) -> Vec<Word> {
        let mut words = self.invocation.before.clone();
        let set_by_shell = words.iter_mut().take_while(|word| word.text != "cross-env");
        for word in set_by_shell.filter(|word| word.assigns() == Some("NODE_OPTIONS")) {
            word.raw += &format!("\" {PRELOAD}\"");
        }
        // nyc would empty the folder that holds the user's last measurement.
        if let Some(at) = words.iter().position(|word| word.program() == "nyc") {
            let text = format!("--temp-dir={}", folder.join("nyc").display());
            words.insert(at + 1, Word { raw: quoted(&text), text });
        }
        words
    }
}
