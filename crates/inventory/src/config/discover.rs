//! Finds the configs that apply in a folder: config files, and those that package scripts imply.

use std::collections::{BTreeMap, BTreeSet};

use acm_base::paths;
use acm_runners::Runner;
use rayon::prelude::*;

use super::RunnerConfig;
use super::folder::configs_in;
use crate::modules::Modules;

pub(super) fn names_in(modules: &Modules, dir: &str) -> Vec<String> {
    let entries = modules.repo.absolute(dir).read_dir().into_iter().flatten().flatten();
    entries
        .filter_map(|entry| entry.file_name().into_string().ok())
        .map(|name| paths::join(dir, &name))
        .collect()
}

/// Finds the configs in `dir` and in the folders above it.
pub(crate) fn configs_over(modules: &Modules, dir: &str) -> Vec<RunnerConfig> {
    discover(modules, &paths::join(dir, "_"), &[])
}

/// Finds the configs among `found`, which are the files under `dir`, and in the folders above `dir`.
pub(crate) fn discover(modules: &Modules, dir: &str, found: &[String]) -> Vec<RunnerConfig> {
    let above = paths::ancestors(dir).skip(1).flat_map(|dir| {
        [names_in(modules, dir), names_in(modules, &paths::join(dir, "spec/support"))].concat()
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
    let in_folder = |(folder, paths): (&str, Vec<&str>)| configs_in(modules, dir, folder, &paths);
    once_each(by_dir.into_par_iter().flat_map_iter(in_folder).collect())
}

/// Drops duplicates. A config that another lists is found twice, and stands alone only if a script of its
/// own can run it.
fn once_each(mut configs: Vec<RunnerConfig>) -> Vec<RunnerConfig> {
    let key = |config: &RunnerConfig| (config.framework, config.path.clone());
    let stands_alone = |it: &RunnerConfig| it.root.is_none() && it.is_started && !it.is_lost;
    let alone: BTreeSet<_> = configs.iter().filter(|it| stands_alone(it)).map(key).collect();
    let listed: BTreeSet<_> = configs.iter().filter(|it| it.root.is_some()).map(key).collect();
    let mut seen = BTreeSet::new();
    configs.retain(|config| match config.root {
        Some(_) => !alone.contains(&key(config)) && seen.insert(key(config)),
        None => stands_alone(config) || !listed.contains(&key(config)),
    });
    configs
}
