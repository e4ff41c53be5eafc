//! Reads `baseUrl` and `paths`. oxc_resolver cannot do it, because it gives up on a tsconfig that extends a
//! package which is not installed, as every Backstage workspace's does on a fresh clone.

use acm_base::paths;
use acm_source::Store;
use serde_json::Value;

/// Real chains of `extends` are two or three long. The limit ends a cycle.
const MOST_EXTENDS: usize = 8;

#[derive(Debug, Default)]
pub(super) struct TsPaths {
    base_url: Option<String>,
    /// The pair holds the folder of the config that declares the patterns, and the patterns.
    paths: Option<(String, serde_json::Map<String, Value>)>,
}

/// Reads JSON that may have comments and trailing commas.
pub(crate) fn read_json(store: &Store, path: &str) -> Option<Value> {
    let mut text = store.get(path).ok()?.text.clone();
    json_strip_comments::strip(&mut text).ok()?;
    serde_json::from_str(&text).ok()
}

impl TsPaths {
    pub fn read(store: &Store, dir: &str) -> Option<Self> {
        let mut found = Self::default();
        let names = ["tsconfig.json", "jsconfig.json", "tsconfig.base.json"];
        names.iter().find_map(|name| found.fill(store, &paths::join(dir, name), MOST_EXTENDS))?;
        Some(found)
    }

    /// A value that is already set wins, so a config is read before those that it extends.
    fn fill(&mut self, store: &Store, path: &str, depth: usize) -> Option<()> {
        let (json, dir) = (read_json(store, path)?, paths::parent(path));
        let near = |other: &str| paths::normalize(&paths::join(dir, other));
        let options = &json["compilerOptions"];
        self.base_url = self.base_url.take().or_else(|| options["baseUrl"].as_str().map(near));
        self.paths = self
            .paths
            .take()
            .or_else(|| Some((dir.to_owned(), options["paths"].as_object()?.clone())));
        if depth == 0 {
            return Some(());
        }
        let parents =
            json["extends"].as_array().into_iter().flatten().rev().chain([&json["extends"]]);
        // A root config often only lists the configs that hold the options.
        let references = if options.is_null() { json["references"].as_array() } else { None };
        let references = references.into_iter().flatten().map(|each| &each["path"]);
        for other in parents
            .chain(references)
            .filter_map(Value::as_str)
            .filter(|other| other.starts_with('.'))
        {
            [near(other), near(other) + ".json"]
                .iter()
                .find_map(|other| self.fill(store, other, depth - 1));
        }
        Some(())
    }

    /// Gives the repository paths that `specifier` may stand for, the best first.
    pub fn candidates(&self, specifier: &str) -> Vec<String> {
        let mut candidates = Vec::new();
        if let Some((dir, patterns)) = &self.paths {
            let matches =
                patterns.iter().filter_map(|(pattern, targets)| match pattern.split_once('*') {
                    Some((start, end)) => Some((
                        start.len(),
                        specifier.strip_prefix(start)?.strip_suffix(end)?,
                        targets,
                    )),
                    None => (pattern == specifier).then_some((usize::MAX, "", targets)),
                });
            if let Some((_, star, targets)) = matches.max_by_key(|(length, ..)| *length) {
                let targets = targets.as_array().into_iter().flatten().filter_map(Value::as_str);
                candidates.extend(targets.map(|target| {
                    paths::join(self.base_url.as_ref().unwrap_or(dir), &target.replace('*', star))
                }));
            }
        }
        candidates.extend(self.base_url.iter().map(|base| paths::join(base, specifier)));
        candidates
    }
}
