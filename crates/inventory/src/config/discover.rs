//! Finds the configs that apply in a folder: config files, and those that package scripts imply.

use std::collections::{BTreeMap, BTreeSet};

use acm_base::paths;
use acm_runners::{Invocation, Runner};
use rayon::prelude::*;

use super::reader::Reader;
use super::{RunnerConfig, jest, others, playwright, vitest};
use crate::evaluate::Value;
use crate::modules::{Modules, read_json};

fn names_in(files: &Modules, dir: &str) -> Vec<String> {
    let entries = files.repo.absolute(dir).read_dir().into_iter().flatten().flatten();
    entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .map(|name| paths::join(dir, &name))
        .collect()
}

fn has_config(files: &Modules, dir: &str, framework: Runner) -> bool {
    names_in(files, dir)
        .iter()
        .any(|path| Runner::of_config(path).is_some_and(|(found, _)| found == framework))
}

pub(super) fn has_jest_config(files: &Modules, dir: &str) -> bool {
    has_config(files, dir, Runner::Jest)
        || read_json(files.store, &paths::join(dir, "package.json"))
            .is_some_and(|manifest| manifest["jest"].is_object())
}

pub(super) fn has_vitest_config(files: &Modules, dir: &str) -> bool {
    has_config(files, dir, Runner::Vitest)
}

/// The configs in `dir` and in the folders above it.
pub(crate) fn configs_over(files: &Modules, dir: &str) -> Vec<RunnerConfig> {
    discover(files, &paths::join(dir, "_"), &[])
}

/// From `found`, the files under `dir`, and from the folders above it.
pub(crate) fn discover(files: &Modules, dir: &str, found: &[String]) -> Vec<RunnerConfig> {
    let above = paths::ancestors(dir).skip(1).flat_map(|dir| {
        [names_in(files, dir), names_in(files, &paths::join(dir, "spec/support"))].concat()
    });
    let is_wanted = |path: &String| {
        paths::file_name(path) == "package.json" || Runner::of_config(path).is_some()
    };
    let all: BTreeSet<String> = found
        .iter()
        .filter(|path| is_wanted(path))
        .cloned()
        .chain(above.filter(is_wanted))
        .collect();
    let mut by_dir: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for path in &all {
        let dir = paths::parent(path);
        by_dir
            .entry(dir.strip_suffix("spec/support").map_or(dir, |top| top.trim_end_matches('/')))
            .or_default()
            .push(path);
    }
    by_dir.into_par_iter().flat_map_iter(|(dir, paths)| configs_in(files, dir, &paths)).collect()
}

/// A command in a package script that starts a runner.
struct Start {
    framework: Runner,
    /// Its options by name, and its other words under `spec`.
    given: Value,
}

impl Start {
    fn of(invocation: &Invocation) -> Self {
        let mut options: BTreeMap<&str, Vec<Value>> = BTreeMap::new();
        for argument in &invocation.arguments {
            let values = options.entry(argument.name.as_deref().unwrap_or("spec")).or_default();
            values.extend(argument.values.iter().map(|value| Value::from(value.as_str())));
            values.extend(argument.values.is_empty().then_some(Value::Bool(true)));
        }
        let one_or_many = |mut values: Vec<Value>| {
            if values.len() == 1 { values.remove(0) } else { Value::list(values) }
        };
        let given = options.into_iter().map(|(name, values)| (name, one_or_many(values)));
        Self { framework: invocation.runner, given: Value::object(given) }
    }
}

fn configs_in(files: &Modules, dir: &str, paths: &[&str]) -> Vec<RunnerConfig> {
    let manifest_path = paths::join(dir, "package.json");
    let json = read_json(files.store, &manifest_path).unwrap_or_default();
    let manifest = Value::from(&json);
    let scripts =
        json["scripts"].as_object().into_iter().flatten().filter_map(|(_, script)| script.as_str());
    let invocations: Vec<Invocation> =
        scripts.flat_map(|script| Invocation::all_in(script, dir)).collect();
    let starts: Vec<Start> =
        invocations.iter().filter(|each| !each.is_backstage()).map(Start::of).collect();

    let in_test = Invocation::all_in(json["scripts"]["test"].as_str().unwrap_or_default(), dir);
    let is_backstage = in_test.iter().any(Invocation::is_backstage);
    let mut configs = Vec::new();
    if is_backstage {
        let mut reader = Reader::new(files, Runner::Jest, &manifest_path, dir, true);
        if !in_test.iter().any(Invocation::is_for_members) {
            jest::read_backstage(&mut reader, &manifest);
        }
        configs.push(reader.finish());
    }

    let mut wanted: BTreeMap<(Runner, String), bool> = BTreeMap::new();
    let has_stem = |stem: &str| paths.iter().any(|path| paths::stem(path) == stem);
    for &path in paths {
        let Some((framework, is_default)) = Runner::of_config(path) else { continue };
        let is_started = starts.iter().any(|start| start.framework == framework);
        let mentions = |words: &[&str]| {
            files
                .store
                .get(path)
                .is_ok_and(|source| words.iter().any(|word| source.text.contains(word)))
        };
        let is_in_use = match paths::stem(path) {
            "vite.config" => {
                !has_stem("vitest.config") && (is_started || mentions(&["vitest", "test:"]))
            }
            "bunfig" => is_started || mentions(&["[test]"]),
            _ => true,
        };
        wanted.extend(is_in_use.then(|| ((framework, path.to_owned()), is_default)));
    }
    let keyed = [(Runner::Jest, "jest"), (Runner::Mocha, "mocha")]
        .into_iter()
        .filter(|(_, key)| json[key].is_object());
    let plain_starts = starts
        .iter()
        .filter(|start| start.given.get("config").is_nullish())
        .map(|start| start.framework);
    for framework in keyed.map(|(framework, _)| framework).chain(plain_starts) {
        let is_covered = framework == Runner::Jest && is_backstage
            || wanted.iter().any(|((known, _), is_default)| *known == framework && *is_default);
        wanted.extend((!is_covered).then(|| ((framework, manifest_path.clone()), true)));
    }
    for start in &starts {
        let named = start
            .given
            .get("config")
            .as_text()
            .map(|path| paths::normalize(&paths::join(dir, path)));
        if let Some(path) = named.filter(|path| files.repo.absolute(path).is_file()) {
            wanted.entry((start.framework, path)).or_insert(false);
        }
    }

    for ((framework, path), is_default) in wanted {
        let mut reader = Reader::new(files, framework, &path, dir, is_default);
        let config = match framework {
            _ if path == manifest_path => manifest.get(&framework.to_string()),
            Runner::Bun => Value::Undefined,
            _ => reader
                .load(&path, if framework == Runner::Webdriverio { "config" } else { "default" }),
        };
        let given: Vec<&Value> = starts
            .iter()
            .filter(|start| start.framework == framework)
            .map(|start| &start.given)
            .collect();
        read(&mut reader, &config, if given.is_empty() { &[&Value::Undefined] } else { &given });
        configs.push(reader.finish());
    }
    configs
}

fn read(reader: &mut Reader, config: &Value, starts: &[&Value]) {
    match reader.config.framework {
        Runner::Jest => {
            jest::read(reader, config);
            let dir = reader.config.dir.clone();
            starts.iter().for_each(|given| reader.add_setup(given, &dir, &jest::SETUP_KEYS));
        }
        Runner::Vitest => vitest::read(reader, config),
        Runner::Playwright => playwright::read(reader, config),
        Runner::Mocha => starts.iter().for_each(|given| others::mocha(reader, config, given)),
        Runner::Node => starts.iter().for_each(|given| others::node(reader, given)),
        Runner::Jasmine => others::jasmine(reader, config),
        Runner::Cypress => others::cypress(reader, config),
        Runner::Webdriverio => others::webdriverio(reader, config),
        Runner::Bun => others::bun(reader),
    }
}
