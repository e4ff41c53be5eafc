//! Reads the configs of one folder: its config files, and those that its scripts name or imply.

use std::collections::BTreeMap;

use acm_base::paths;
use acm_runners::{Invocation, Runner};

use super::reader::Reader;
use super::{RunnerConfig, jest, jest_fronts, others, playwright, vitest};
use crate::evaluate::Value;
use crate::modules::Modules;

/// A command in a package script that starts a runner.
struct Start {
    invocation: Invocation,
    /// This object holds the command's options by name, and its other words under `spec`.
    given: Value,
    /// This is the path that the command gives as `--config`.
    config: Option<String>,
}

impl Start {
    fn of(invocation: Invocation) -> Self {
        let mut options: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
        for argument in invocation.borp_arguments.as_ref().unwrap_or(&invocation.arguments) {
            let values = options.entry(argument.name.as_deref().unwrap_or("spec")).or_default();
            values.extend(argument.values.iter().map(|value| Value::from(value.as_str())));
            if argument.values.is_empty() {
                values.push(Value::Bool(true));
            }
        }
        let one_or_many = |mut values: Vec<Value>| {
            if values.len() == 1 { values.remove(0) } else { Value::list(values) }
        };
        let given = options.into_iter().map(|(name, values)| (name, one_or_many(values)));
        Self { given: Value::object(given), config: invocation.config(), invocation }
    }

    /// Whether the program makes Jest's config itself, and so does not look for a `jest.config.*`.
    fn has_a_front(&self) -> bool {
        self.invocation.is_react_scripts()
            || self.invocation.is_backstage() && self.config.is_none()
    }
}

struct Folder<'f> {
    modules: &'f Modules<'f>,
    scope: &'f str,
    dir: &'f str,
    /// These are the manifest and the config files in `dir`.
    paths: &'f [&'f str],
    manifest_path: String,
    manifest: Value,
    starts: Vec<Start>,
}

/// `paths` are the manifest and the config files in `dir`. `scope` is the folder whose tests are asked for.
pub(super) fn configs_in(
    modules: &Modules,
    scope: &str,
    dir: &str,
    paths: &[&str],
) -> Vec<RunnerConfig> {
    let manifest_path = paths::join(dir, "package.json");
    let home = modules.repo.folder(dir);
    let json = home.manifest_json();
    let scripts =
        json["scripts"].as_object().into_iter().flatten().filter_map(|(_, script)| script.as_str());
    let starts =
        scripts.flat_map(|script| Invocation::all_in(script, dir)).map(Start::of).collect();
    let manifest = Value::from(json);
    let folder = Folder { modules, scope, dir, paths, manifest_path, manifest, starts };
    let mut configs = folder.made_by_a_front().map(Reader::finish).unwrap_or_default();
    for ((framework, path), is_default) in folder.in_use(!configs.is_empty()) {
        configs.extend(folder.read(framework, &path, is_default));
    }
    configs
}

impl<'f> Folder<'f> {
    fn reader(&self, framework: Runner, path: &str) -> Reader<'f> {
        let mut reader = Reader::new(self.modules, self.scope, framework, path, self.dir);
        reader.config.is_started = self.starts.iter().any(|it| it.invocation.runner == framework);
        reader
    }

    /// Gives the starts of a runner that name a config, or leave the runner to find one.
    fn plain_starts(&self, framework: Runner) -> impl Iterator<Item = &Start> {
        self.starts.iter().filter(move |it| it.invocation.runner == framework && !it.has_a_front())
    }

    fn has_stem(&self, stem: &str) -> bool {
        self.paths.iter().any(|path| paths::stem(path) == stem)
    }

    /// Reads the config that `backstage-cli` or `react-scripts` makes for Jest.
    fn made_by_a_front(&self) -> Option<Reader<'f>> {
        let script = self.manifest.get("scripts").get("test");
        let in_test = Invocation::all_in(script.as_text().unwrap_or_default(), self.dir);
        let by_react: Vec<&Start> =
            self.starts.iter().filter(|it| it.invocation.is_react_scripts()).collect();
        if !by_react.is_empty() {
            let mut reader = self.reader(Runner::Jest, &self.manifest_path);
            let config = jest_fronts::react_scripts(&mut reader, &self.manifest);
            for given in distinct_options(&by_react, &jest::OPTIONS) {
                jest::read(&mut reader, &config, &given);
            }
            return Some(reader);
        }
        in_test.iter().find(|it| it.is_backstage() && it.config().is_none())?;
        let mut reader = self.reader(Runner::Jest, &self.manifest_path);
        // A package's own config file takes the place of Backstage's.
        if !in_test.iter().any(Invocation::is_for_members) && !self.has_stem("jest.config") {
            let config = jest_fronts::backstage(&mut reader, &self.manifest);
            jest::read(&mut reader, &config, &Value::Undefined);
        }
        Some(reader)
    }

    /// Gives the runner and path of each config, and whether the runner finds it without `--config`.
    fn in_use(&self, has_a_front: bool) -> BTreeMap<(Runner, String), bool> {
        let mut wanted = BTreeMap::new();
        for &path in self.paths {
            if let Some((framework, is_default)) = Runner::of_config(path)
                && self.is_read(framework, path)
            {
                wanted.insert((framework, path.to_owned()), is_default);
            }
        }
        for start in self.starts.iter().filter(|start| !start.has_a_front()) {
            let exists = |path: &&String| self.modules.repo.absolute(path).is_file();
            if let Some(path) = start.config.as_ref().filter(exists) {
                let is_default = *path == self.manifest_path;
                wanted.entry((start.invocation.runner, path.clone())).or_insert(is_default);
            }
        }
        // The `jest` key of a Backstage workspace is for its packages.
        let is_for_packages = self.modules.repo.depends_on(self.dir, "@backstage/cli")
            && !self.manifest.get("workspaces").is_nullish();
        let is_keyed = |framework: &Runner| {
            let has_key = !self.manifest.get(&framework.to_string()).is_nullish();
            has_key && (*framework != Runner::Jest || !is_for_packages)
        };
        let keyed = [Runner::Jest, Runner::Mocha, Runner::Ava].into_iter().filter(is_keyed);
        let unnamed = self.starts.iter().filter(|it| it.config.is_none() && !it.has_a_front());
        for framework in keyed.chain(unnamed.map(|start| start.invocation.runner)) {
            let is_covered = framework == Runner::Jest && has_a_front
                || wanted.iter().any(|((known, _), is_default)| *known == framework && *is_default);
            if !is_covered {
                wanted.insert((framework, self.manifest_path.clone()), true);
            }
        }
        // A script may name a config that is missing. The manifest stands in for it, so that it is
        // reported.
        for start in self.starts.iter().filter(|start| !start.has_a_front()) {
            let framework = start.invocation.runner;
            let is_mentioned = framework == Runner::Jest && has_a_front
                || wanted.keys().any(|(known, _)| *known == framework);
            if !is_mentioned {
                wanted.insert((framework, self.manifest_path.clone()), true);
            }
        }
        wanted
    }

    /// Whether a file that is named like a config is one for tests.
    fn is_read(&self, framework: Runner, path: &str) -> bool {
        let is_started = self.plain_starts(framework).next().is_some();
        let mentions = |words: &[&str]| {
            let source = self.modules.store.get(path);
            source.is_ok_and(|source| words.iter().any(|word| source.text.contains(word)))
        };
        let has_workspace = vitest::WORKSPACE_STEMS.iter().any(|stem| self.has_stem(stem));
        match paths::stem(path) {
            "vite.config" => {
                !self.has_stem("vitest.config")
                    && (is_started || has_workspace || mentions(&["vitest", "test:"]))
            }
            // A config beside a workspace file reads that file.
            "vitest.workspace" | "vitest.projects" => {
                !self.has_stem("vitest.config") && !self.has_stem("vite.config")
            }
            "jest.config" => {
                is_started || !self.starts.iter().any(|it| it.invocation.is_react_scripts())
            }
            "bunfig" => is_started || mentions(&["[test]"]),
            _ => true,
        }
    }

    fn load(&self, reader: &mut Reader, path: &str) -> Value {
        let framework = reader.config.framework;
        let is_manifest = path == self.manifest_path;
        match framework {
            Runner::Bun => Value::Undefined,
            Runner::Vitest if vitest::WORKSPACE_STEMS.contains(&paths::stem(path)) => {
                Value::Undefined
            }
            Runner::Vitest if is_manifest => vitest::config_from_above(reader),
            Runner::Jest if !is_manifest => jest::load(reader, path),
            Runner::Webdriverio if !is_manifest => reader.load(path, "config"),
            _ => {
                if is_manifest {
                    self.manifest.get(&framework.to_string())
                } else {
                    reader.load(path, "default")
                }
            }
        }
    }

    fn read(&self, framework: Runner, path: &str, is_default: bool) -> Vec<RunnerConfig> {
        let mut reader = self.reader(framework, path);
        reader.config.is_default = is_default;
        let config = self.load(&mut reader, path);
        let uses_it = |start: &&Start| start.config.as_ref().map_or(is_default, |it| it == path);
        let starts: Vec<&Start> = self.plain_starts(framework).filter(uses_it).collect();
        if path == self.manifest_path
            && starts.is_empty()
            && config.is_nullish()
            && let Some(missing) =
                self.plain_starts(framework).find_map(|it| it.given.get("config").text())
        {
            reader.note_unknown(&format!("--config {missing}"));
        }
        read_for_starts(&mut reader, &config, &starts);
        reader.finish()
    }
}

fn read_for_starts(reader: &mut Reader, config: &Value, starts: &[&Start]) {
    match reader.config.framework {
        Runner::Jest => {
            starts.iter().for_each(|start| jest::add_setup_of_script(reader, &start.given));
            for given in distinct_options(starts, &jest::OPTIONS) {
                jest::read(reader, config, &given);
            }
        }
        Runner::Vitest => {
            for given in distinct_options(starts, &vitest::OPTIONS) {
                vitest::read(reader, config, &given);
            }
        }
        Runner::Playwright => playwright::read(reader, config),
        Runner::Mocha if starts.is_empty() => others::mocha(reader, config, &Value::Undefined),
        Runner::Mocha => {
            starts.iter().for_each(|start| others::mocha(reader, config, &start.given))
        }
        Runner::Node if starts.is_empty() => others::borp(reader, config, &Value::Undefined),
        Runner::Node => {
            for start in starts {
                match start.invocation.borp_arguments {
                    Some(_) => others::borp(reader, config, &start.given),
                    None => others::node(reader, &start.given),
                }
            }
        }
        Runner::Jasmine => others::jasmine(reader, config),
        Runner::Cypress => others::cypress(reader, config),
        Runner::Webdriverio => others::webdriverio(reader, config),
        Runner::Bun => others::bun(reader),
        Runner::Ava => others::ava(reader, config),
        Runner::Tap | Runner::Tape => others::tap(reader, starts.iter().map(|start| &start.given)),
    }
}

/// Gives each different set of the options in `names` that the scripts pass. `Undefined` stands for no
/// options, so the list is never empty.
fn distinct_options(starts: &[&Start], names: &[&str]) -> Vec<Value> {
    let mut distinct = BTreeMap::new();
    for start in starts {
        let options = names.iter().map(|&name| (name, start.given.get(name)));
        let options: Vec<(&str, Value)> = options.filter(|(_, it)| !it.is_nullish()).collect();
        let texts: Vec<_> = options.iter().map(|(name, value)| (*name, value.text())).collect();
        let given = if options.is_empty() { Value::Undefined } else { Value::object(options) };
        distinct.insert(texts, given);
    }
    if distinct.is_empty() { vec![Value::Undefined] } else { distinct.into_values().collect() }
}
