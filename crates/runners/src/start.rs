//! One start of a runner by the user's own command. `src-ts/launch/hold.ts` tells of it, and keeps that process
//! waiting. Each run of ours repeats it, with the same options, variables and folder.

use std::path::{Path, PathBuf};

use acm_base::process::{Program, Run};
use acm_base::{Error, Result, digest, paths};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::each::{Additions, node, vitest};
use crate::readiness::{too_old, undriven};
use crate::shell::words_of;
use crate::{Orders, Runner};

/// These variables turn off caches that would keep the served text, or hand out an earlier text in its place.
const CACHE_SWITCHES: [&str; 4] = [
    "BABEL_DISABLE_CACHE",
    "TSX_DISABLE_CACHE",
    "NODE_DISABLE_COMPILE_CACHE",
    "DISABLE_V8_COMPILE_CACHE",
];
/// Each of these would make a runner write files, or take itself for a part of another run.
const UNWANTED: [&str; 3] = ["UPDATE_SNAPSHOT", "NODE_TEST_CONTEXT", "NODE_V8_COVERAGE"];

#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Start {
    /// This is `None` for a runner that cannot be driven.
    pub runner: Option<Runner>,
    pub name: String,
    version: Option<String>,
    node: PathBuf,
    pub(crate) node_options: Vec<String>,
    /// This is the script that Node was given.
    program: String,
    pub(crate) arguments: Vec<String>,
    /// This is what Jest was called with.
    call: Option<Value>,
    pub(crate) cwd: PathBuf,
    /// The runner's tests belong to the package around this folder.
    pub folder: PathBuf,
    env: Vec<(String, String)>,
    umask: u32,
    /// Some other program starts each test file as a process, so more of these follow.
    pub is_one_of_many: bool,
    /// The process has another user, network or file system than ours.
    is_confined: bool,
}

impl Start {
    pub fn title(&self) -> &str {
        self.runner.map_or(&self.name, |runner| runner.title())
    }

    /// Names the versions of the runner that are known to work.
    pub fn versions(&self) -> &'static str {
        self.runner.and_then(|it| it.profile().driver.as_ref()).map_or("", |it| it.versions)
    }

    /// Gives the major and the minor version.
    pub(crate) fn version(&self) -> Option<(u32, u32)> {
        let mut numbers = self.version.as_ref()?.split('.').map(str::parse);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    }

    /// This digest tells the starts of one command apart, also in another checkout.
    pub fn name_within(&self, root: &Path) -> String {
        let within = |text: &String| text.replace(&*root.to_string_lossy(), "");
        let words: Vec<String> =
            self.node_options.iter().chain(&self.arguments).map(within).collect();
        digest((&self.name, paths::shown(root, &self.folder), words))
    }

    /// The same start in a copy of the project. `revived` are the test files that only the copy has.
    pub fn moved(&self, from: &Path, to: &Path, revived: &[PathBuf]) -> Self {
        let (old, new) = (from.to_string_lossy(), to.to_string_lossy());
        let text = |text: &String| with_folder(text, &old, &new);
        let path =
            |path: &PathBuf| path.strip_prefix(from).map_or(path.clone(), |inner| to.join(inner));
        let cwd = path(&self.cwd);
        // A shell has put the names of the files that are there in the place of a pattern.
        let named: Vec<PathBuf> = self
            .arguments
            .iter()
            .map(|it| self.cwd.join(it))
            .filter(|it| it.is_file())
            .map(|it| path(&it))
            .collect();
        let is_like_a_named_one = |test: &&PathBuf| {
            named
                .iter()
                .any(|it| (it.parent(), it.extension()) == (test.parent(), test.extension()))
        };
        let is_there =
            |word: &&String| !self.cwd.join(word).is_file() || cwd.join(text(word)).is_file();
        let more = revived.iter().filter(is_like_a_named_one).map(|it| it.display().to_string());
        Self {
            node_options: self.node_options.iter().map(text).collect(),
            arguments: self.arguments.iter().filter(is_there).map(text).chain(more).collect(),
            call: self.call.as_ref().map(|call| with_texts(call, &text)),
            folder: path(&self.folder),
            env: self.env.iter().map(|(name, value)| (name.clone(), text(value))).collect(),
            cwd,
            ..self.clone()
        }
    }

    /// Names its variables that are not among `earlier`, but for those whose value the script spells out.
    pub fn computed_variables_beyond(&self, earlier: &[String]) -> Vec<String> {
        let script = self.env.iter().find(|(name, _)| name == "npm_lifecycle_script");
        let words = script.iter().flat_map(|it| it.1.split([' ', '\t', '\n', ';', '&', '|']));
        let spelt: Vec<String> = words.map(|word| word.replace(['"', '\''], "")).collect();
        // Runners set `NODE_ENV` themselves.
        let is_constant = |name: &str, value: &str| {
            name == "NODE_ENV" || spelt.contains(&format!("{name}={value}"))
        };
        let later = self.env.iter().filter(|(name, _)| !earlier.contains(name));
        later.filter(|(name, value)| !is_constant(name, value)).map(|it| it.0.clone()).collect()
    }

    /// Why the tests in `dir` cannot be verified under it.
    pub fn refusal(&self, dir: &str) -> Option<String> {
        let Some(runner) = self.runner else { return Some(undriven(&self.name, dir)) };
        if self.is_confined {
            return Some(format!(
                "The test command starts {} in a sandbox, which a further run would leave. Start the check itself inside that sandbox, and state the command without it under `testCommands`.",
                self.title()
            ));
        }
        too_old(runner, self.version.as_ref()?)
    }

    /// This is false if it surely leaves `test` out. Otherwise only a run can tell.
    pub fn may_run(&self, test: &Path) -> bool {
        let relative = paths::relative(
            &self.cwd.to_string_lossy().replace('\\', "/"),
            &test.to_string_lossy().replace('\\', "/"),
        );
        self.runner != Some(Runner::Node) || node::takes(self, &relative)
    }

    pub(crate) fn without_overruled(&self, words: &[String]) -> Vec<String> {
        let Some(profile) = self.runner.map(Runner::profile) else { return words.to_vec() };
        let overruled = profile.driver.as_ref().map_or("", |driver| driver.overruled);
        let arguments = profile.syntax.read(&words_of(words)).into_iter();
        let kept = arguments.filter(|argument| !argument.is_one_of(overruled));
        kept.flat_map(|argument| argument.words).map(|word| word.text).collect()
    }

    /// Node's arguments for the same program, with `ours` after its own.
    pub(crate) fn again_with<'w>(&self, ours: impl Iterator<Item = &'w str>) -> Vec<String> {
        let mut words = self.node_options.clone();
        words.push(self.program.clone());
        words.extend(self.without_overruled(&self.arguments));
        words.extend(ours.map(str::to_owned));
        words
    }

    /// Writes the orders into `folder`. `adapters` is the folder of our own scripts.
    pub fn run(&self, orders: &Orders, folder: &Path, adapters: &Path) -> Result<Run> {
        let driver = self.runner.and_then(|runner| runner.profile().driver.as_ref());
        let driver = driver.ok_or_else(|| Error::internal("the runner has no driver"))?;
        let file = folder.join("orders.json");
        let text = json!({ "runner": self.runner, "call": self.call, "orders": orders });
        std::fs::write(&file, text.to_string()).map_err(Error::internal)?;
        let mut env = vec![("AUTOMATION_COVERAGE_ORDERS".to_owned(), file.display().to_string())];
        env.extend(UNWANTED.map(|name| (name.to_owned(), String::new())));
        if !orders.served.is_empty() {
            env.extend(CACHE_SWITCHES.map(|name| (name.to_owned(), "1".to_owned())));
        }
        if self.runner == Some(Runner::Vitest) {
            vitest::write_reporter(folder, adapters).map_err(Error::internal)?;
        }
        let arguments =
            (driver.arguments)(self, &Additions { adapters, folder, tests: &orders.tests });
        Ok(Run {
            program: Program::Again {
                file: self.node.clone(),
                arguments,
                env: self.env.clone(),
                umask: self.umask,
            },
            cwd: self.cwd.clone(),
            env,
            preload: Some(adapters.join("preload.cjs")),
            ..Run::default()
        })
    }
}

/// `text` with `new` in place of the folder `old`. A folder whose name only starts alike stays.
fn with_folder(text: &str, old: &str, new: &str) -> String {
    let mut parts = text.split(old);
    let first = parts.next().unwrap_or_default().to_owned();
    parts.fold(first, |done, rest| {
        let goes_on = rest.starts_with(|it: char| it.is_alphanumeric() || "-_.".contains(it));
        done + if goes_on { old } else { new } + rest
    })
}

fn with_texts(value: &Value, change: &dyn Fn(&String) -> String) -> Value {
    match value {
        Value::String(text) => change(text).into(),
        Value::Array(all) => all.iter().map(|it| with_texts(it, change)).collect(),
        Value::Object(all) => {
            all.iter().map(|(key, it)| (key.clone(), with_texts(it, change))).collect()
        }
        other => other.clone(),
    }
}
