//! Which version of a runner a folder has, installed or not.

use acm_base::paths;

use crate::modules::{Modules, read_json};

pub(super) fn installed(files: &Modules, dir: &str, package: &str) -> Option<String> {
    paths::ancestors(dir).find_map(|dir| {
        let path = paths::join(dir, &format!("node_modules/{package}/package.json"));
        Some(read_json(files.store, &path)?["version"].as_str()?.to_owned())
    })
}

/// The range in the nearest manifest that has one.
pub(super) fn declared(files: &Modules, dir: &str, package: &str) -> Option<String> {
    let range = paths::ancestors(dir).find_map(|dir| {
        let folder = files.repo.folder(dir);
        let manifest = folder.manifest.as_ref()?;
        let range_in = |key: &str| manifest.key(key)[package].as_str().map(str::to_owned);
        range_in("devDependencies").or_else(|| range_in("dependencies"))
    })?;
    match range.strip_prefix("catalog:") {
        Some(catalog) => in_catalog(files, dir, catalog, package),
        None => Some(range),
    }
}

fn in_catalog(files: &Modules, dir: &str, catalog: &str, package: &str) -> Option<String> {
    let read = |dir| files.store.get(&paths::join(dir, "pnpm-workspace.yaml")).ok();
    let source = paths::ancestors(dir).find_map(read)?;
    let workspace: serde_json::Value = serde_yaml::from_str(&source.text).ok()?;
    let name = if catalog.is_empty() { "default" } else { catalog };
    let ranges = workspace["catalogs"].get(name).unwrap_or(&workspace["catalog"]);
    ranges[package].as_str().map(str::to_owned)
}
