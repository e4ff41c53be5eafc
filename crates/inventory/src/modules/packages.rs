//! Finds the source behind a package's entry. A manifest often names only a build, which may not be there.

use acm_base::paths;
use serde_json::Value;

use super::{Modules, without_extension};

const OUTPUT_FOLDERS: [&str; 6] = ["dist", "lib", "build", "out", "esm", "cjs"];
/// Below an output folder, these only tell one format of a build from another.
const FORMAT_FOLDERS: [&str; 6] = ["esm", "cjs", "es", "commonjs", "mjs", "src"];
/// Svelte's packager builds `src/lib`.
const SOURCE_FOLDERS: [&str; 4] = ["src", "src/lib", "source", "lib"];

impl Modules<'_> {
    /// Gives the paths that `subpath` of the package may stand for. A source comes before its build.
    pub(super) fn entries_of(&self, package: &str, subpath: &str) -> Vec<String> {
        let folder = self.repo.folder(package);
        let targets = declared_targets(folder.manifest_json(), subpath);
        let sources = targets.iter().flat_map(|target| sources_of(target));
        let (built, plain): (Vec<_>, Vec<_>) = targets.iter().cloned().partition(|it| is_built(it));
        let is_checked_in = |target: &String| {
            // `lib` is as often the source itself, beside a `src` that holds something else.
            paths::contains("lib", target)
                && !self.repo.absolute(&paths::join(package, "src")).is_dir()
        };
        let guesses = [
            paths::join("src", subpath),
            paths::join("src/lib", subpath),
            paths::join(subpath, "index"),
        ];
        let all = built
            .iter()
            .filter(|it| is_checked_in(it))
            .cloned()
            .chain(sources)
            .chain(plain)
            .chain(guesses);
        all.chain([subpath.to_owned()])
            .chain(built.iter().cloned())
            .map(|inner| paths::join(package, &inner))
            .collect()
    }
}

fn is_built(target: &str) -> bool {
    OUTPUT_FOLDERS.iter().any(|top| paths::contains(top, target))
}

/// Gives the places where the source of a built file may be. All paths count from the package.
pub(super) fn sources_of(target: &str) -> Vec<String> {
    let Some((_, rest)) = target.split_once('/').filter(|(top, _)| OUTPUT_FOLDERS.contains(top))
    else {
        return Vec::new();
    };
    let rest = without_extension(rest);
    let inner = rest.split_once('/').filter(|(top, _)| FORMAT_FOLDERS.contains(top));
    let names = [rest].into_iter().chain(inner.map(|(_, inner)| inner));
    let below = names.flat_map(|name| SOURCE_FOLDERS.map(|folder| paths::join(folder, name)));
    // A compiler whose root is the package keeps the source's folder, as in `build/lib/fee.js`.
    let whole = SOURCE_FOLDERS.iter().any(|folder| paths::contains(folder, rest));
    below.chain(whole.then(|| rest.to_owned())).collect()
}

fn declared_targets(manifest: &Value, subpath: &str) -> Vec<String> {
    let mut targets = Vec::new();
    let key = if subpath.is_empty() { ".".to_owned() } else { format!("./{subpath}") };
    let exports = manifest["exports"].as_object().into_iter().flatten();
    let by_pattern = exports.filter_map(|(pattern, targets)| {
        let (start, end) = pattern.split_once('*')?;
        Some((start.len(), key.strip_prefix(start)?.strip_suffix(end)?, targets))
    });
    if let Some(exact) = manifest["exports"].get(&key) {
        texts_in(exact, &mut targets);
    } else if let Some((_, star, found)) = by_pattern.max_by_key(|(length, ..)| *length) {
        texts_in(found, &mut targets);
        targets.iter_mut().for_each(|target| *target = target.replace('*', star));
    } else if subpath.is_empty() {
        for key in ["exports", "source", "svelte", "main", "module"] {
            texts_in(&manifest[key], &mut targets);
        }
    } else {
        targets.push(subpath.to_owned());
    }
    targets.iter().map(|target| paths::normalize(target)).collect()
}

/// Collects the targets of an `exports` entry under every condition but `types`.
fn texts_in(value: &Value, texts: &mut Vec<String>) {
    texts.extend(value.as_str().map(str::to_owned));
    value.as_array().into_iter().flatten().for_each(|fallback| texts_in(fallback, texts));
    let conditions = value
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(condition, _)| *condition != "types" && !condition.starts_with('.'));
    conditions.for_each(|(_, inner)| texts_in(inner, texts));
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_manifest_names_the_targets_of_a_subpath() {
        let manifest = json!({ "exports": {
            ".": { "types": "./dist/index.d.ts", "default": ["./dist/index.js"] },
            "./*": "./dist/*.js",
            "./adapters/*": { "import": "./dist/esm/adapters/*/index.mjs" },
        } });
        for (subpath, expected) in [
            ("", "dist/index.js"),
            ("fee", "dist/fee.js"),
            ("adapters/ws", "dist/esm/adapters/ws/index.mjs"),
        ] {
            assert_eq!(declared_targets(&manifest, subpath), [expected]);
        }
    }

    #[test]
    fn a_build_has_its_source_in_a_usual_folder() {
        assert!(sources_of("dist/esm/a/index.mjs").contains(&"src/a/index".to_owned()));
        assert!(sources_of("dist/index.js").contains(&"src/lib/index".to_owned()));
        assert!(sources_of("build/lib/fee.js").contains(&"lib/fee".to_owned()));
        assert!(sources_of("bin/cli.js").is_empty());
    }
}
