//! Holds what the readers of all runners' configs share.

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use acm_base::{Globs, Memo, paths};
use acm_runners::{Runner, major_version};

use super::glob::{self, Dialect};
use super::{App, Matcher, RunnerConfig, version};
use crate::evaluate::{Machine, Value};
use crate::modules::{Modules, read_json};
use crate::{Diagnostic, Pattern};

/// Lists and conditions nest at most this deep in one key. The limit ends a list that holds itself.
const MOST_NESTING: usize = 8;
pub(super) const SCRIPT_ENDINGS: &str = "{js,jsx,ts,tsx,mjs,cjs,mts,cts}";

pub(super) struct Reader<'a> {
    pub modules: &'a Modules<'a>,
    /// The caller asked for the tests of this folder.
    pub scope: &'a str,
    pub config: RunnerConfig,
    /// The config lists these other configs as its projects.
    pub members: Vec<RunnerConfig>,
    /// These are the paths of the configs whose lists led to this one.
    pub listers: Vec<String>,
    unknown_keys: BTreeSet<String>,
}

/// Compiles a runner's default glob once, because hundreds of packages share it and compiling is slow.
pub(super) fn usual(base: &str, pattern: &str) -> Matcher {
    static COMPILED: LazyLock<Memo<Globs>> = LazyLock::new(Memo::default);
    Matcher::Glob(
        base.to_owned(),
        COMPILED.get(pattern, || {
            Globs::new(vec![pattern.replace("{ext}", SCRIPT_ENDINGS)]).unwrap_or_default()
        }),
    )
}

impl<'a> Reader<'a> {
    pub fn new(
        modules: &'a Modules<'a>,
        scope: &'a str,
        framework: Runner,
        path: &str,
        dir: &str,
    ) -> Self {
        let version = framework.package().and_then(|name| version::installed(modules, dir, name));
        let config = RunnerConfig {
            path: path.to_owned(),
            framework,
            dir: dir.to_owned(),
            root: None,
            is_started: false,
            is_lost: false,
            major: None,
            version,
            app: App::default(),
            projects: Vec::new(),
            setup: Vec::new(),
            aliases: Vec::new(),
            is_default: true,
            is_certain: true,
            forbids_only: false,
            diagnostics: Vec::new(),
        };
        let (members, listers, unknown_keys) = Default::default();
        let mut reader = Self { modules, scope, config, members, listers, unknown_keys };
        if reader.config.version.is_some() || framework == Runner::Vitest {
            reader.config.major = reader.major();
        }
        reader
    }

    /// Gives the major version of the installed runner, or else of the one that the project asks for.
    pub fn major(&self) -> Option<u32> {
        let config = &self.config;
        let declared = || version::declared(self.modules, &config.dir, config.framework.package()?);
        major_version(&config.version.clone().or_else(declared)?)
    }

    pub fn note_unknown(&mut self, key: &str) {
        self.unknown_keys.insert(key.to_owned());
    }

    /// Gives the configs that this one lists, and then the config itself.
    pub fn finish(mut self) -> Vec<RunnerConfig> {
        if !self.unknown_keys.is_empty() {
            let keys = Vec::from_iter(self.unknown_keys).join(", ");
            let message = format!(
                "These are not known without running it, so files named like tests are listed: {keys}."
            );
            self.config.diagnostics.push(Diagnostic::warning(
                "config-value-unknown",
                &self.config.path,
                message,
            ));
            self.config.is_certain = false;
        }
        self.members.push(self.config);
        self.members
    }

    /// Gives what a config file exports under `name`, or by default. An exported function is called.
    pub fn load(&mut self, path: &str, name: &str) -> Value {
        let Ok(source) = self.modules.store.get(path) else { return Value::Unknown };
        let loaded = match paths::extension(path) {
            "json" | "jsonc" => read_json(self.modules.store, path)
                .ok_or_else(|| "it is not valid JSON".to_owned())
                .map(|json| Value::from(&json)),
            "yaml" | "yml" => serde_yaml::from_str::<serde_json::Value>(&source.text)
                .map(|json| Value::from(&json))
                .map_err(|error| error.to_string()),
            _ => match source.script() {
                Ok(_) => Ok(self.exported(path, name)),
                Err(error) => Err(error.to_string()),
            },
        };
        loaded.unwrap_or_else(|error| {
            self.config.diagnostics.push(Diagnostic::error(
                "parse-error",
                path,
                format!("The config does not parse: {error}."),
            ));
            Value::Unknown
        })
    }

    fn exported(&self, path: &str, name: &str) -> Value {
        let mut machine = Machine::new(self.modules, None);
        machine.cwd = Some(self.config.dir.clone());
        let module = machine.load(path);
        let exported = [name, "default"]
            .iter()
            .map(|name| machine.member(&module, name))
            .find(|value| value.truth() == Some(true) || matches!(value, Value::Either(_)));
        machine.called_if_function(exported.unwrap_or_default())
    }

    /// Gives every value that `key` may hold, from lists and from both sides of unknown conditions.
    pub fn possible(&mut self, owner: &Value, key: &str) -> Vec<Value> {
        let mut found = Vec::new();
        if !gather(&owner.get(key), &mut found, MOST_NESTING) {
            self.note_unknown(key);
        }
        found
    }

    /// Gives the values that `key` holds under every condition. Only these may exclude a file.
    pub fn certain(owner: &Value, key: &str) -> Vec<Value> {
        let values = match owner.get(key) {
            Value::List(list) => list.borrow().items.clone(),
            single => vec![single],
        };
        values
            .into_iter()
            .filter(|value| matches!(value, Value::Text(_) | Value::Regex(_)))
            .collect()
    }

    pub fn texts(&mut self, owner: &Value, key: &str) -> Vec<String> {
        self.possible(owner, key)
            .iter()
            .filter_map(|value| value.as_text().map(str::to_owned))
            .collect()
    }

    /// Turns a config's path into a repository path. `<rootDir>` and relative paths count from `base`.
    pub fn path(&self, base: &str, given: &str) -> String {
        let given =
            given.strip_prefix("<rootDir>").map_or(given, |rest| rest.trim_start_matches('/'));
        paths::inside(&self.modules.repo.root, given.as_ref())
            .unwrap_or_else(|| paths::normalize(&paths::join(base, given)))
    }

    pub fn absolute(&self, base: &str, given: &str) -> String {
        self.modules.repo.absolute(&self.path(base, given)).to_string_lossy().into_owned()
    }

    pub fn add_setup(&mut self, owner: &Value, base: &str, keys: &[&str]) {
        let mut found = Vec::new();
        for key in keys {
            gather(&owner.get(key), &mut found, MOST_NESTING);
        }
        let paths: Vec<String> = found
            .iter()
            .filter_map(Value::as_text)
            .map(|given| self.absolute(base, given))
            .collect();
        self.config.setup.extend(paths);
    }

    /// Compiles a regular expression, or a glob that counts from `base`.
    pub fn matcher(&mut self, base: &str, value: &Value) -> Option<Matcher> {
        let built = match value {
            Value::Regex(regex) => Pattern::new(&regex.0, &regex.1).map(Matcher::Regex),
            _ => self.glob(base, value.as_text()?)?,
        };
        built.map_err(|error| self.unknown_keys.insert(error)).ok()
    }

    /// Gives `None` for a glob that leads out of the repository.
    fn glob(&self, base: &str, given: &str) -> Option<Result<Matcher, String>> {
        // In a path, a backslash would be read as a separator.
        let as_class =
            |glob: String, sign| glob.replace(&format!("\\{sign}"), &format!("[{sign}]"));
        let whole = self.path(base, &"[]()".chars().fold(given.to_owned(), as_class));
        // The folder is kept out of the glob, where a bracket in its name would be syntax.
        let base = paths::ancestors(base).find(|dir| paths::contains(dir, &whole))?.to_owned();
        let inner = paths::below(&base, &whole)?;
        let dialect = match self.config.framework {
            Runner::Jest | Runner::Vitest => Dialect::Picomatch,
            Runner::Playwright => Dialect::MinimatchInAnyCase,
            _ => Dialect::Minimatch,
        };
        Some(if inner.contains('(') || dialect == Dialect::MinimatchInAnyCase {
            glob::compiled(inner, dialect).map(|pattern| Matcher::Extglob(base, pattern))
        } else {
            Globs::new(vec![inner.to_owned()]).map(|globs| Matcher::Glob(base, Arc::new(globs)))
        })
    }

    pub fn matchers(&mut self, base: &str, values: &[Value]) -> Vec<Matcher> {
        values.iter().filter_map(|value| self.matcher(base, value)).collect()
    }

    /// Gives the globs that include files and those that start with `!`. The runner's default includes
    /// files where `key` may be unset.
    pub fn globs(
        &mut self,
        owner: &Value,
        key: &str,
        base: &str,
        default: &[&str],
    ) -> (Vec<Matcher>, Vec<Matcher>) {
        let given = self.possible(owner, key);
        let negated: Vec<Value> = given
            .iter()
            .filter_map(|glob| Some(glob.as_text()?.strip_prefix('!')?.into()))
            .collect();
        let plain: Vec<Value> = given
            .into_iter()
            .filter(|glob| !glob.as_text().is_some_and(|glob| glob.starts_with('!')))
            .collect();
        let mut include = self.matchers(base, &plain);
        if include.is_empty() || owner.get(key).may_be_unset() {
            include.extend(default.iter().map(|glob| usual(base, glob)));
        }
        (include, self.matchers(base, &negated))
    }
}

/// Adds the possible values to `found`, and says whether all of them were known.
fn gather(value: &Value, found: &mut Vec<Value>, depth: usize) -> bool {
    if depth == 0 {
        return false;
    }
    match value {
        Value::List(list) => {
            let mut is_known = true;
            for item in &list.borrow().items {
                is_known &= gather(item, found, depth - 1);
            }
            is_known
        }
        Value::Either(either) => {
            gather(&either.yes, found, depth - 1) & gather(&either.no, found, depth - 1)
        }
        Value::Undefined | Value::Null | Value::Bool(_) => true,
        Value::Unknown | Value::Foreign(_) | Value::Closure(..) | Value::Module(_) => false,
        known => {
            found.push(known.clone());
            true
        }
    }
}
