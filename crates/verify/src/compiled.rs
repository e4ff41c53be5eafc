//! Tells a source that no test loads from one whose compiled copy they load in its place. No fault can reach
//! such tests, and a new case would not change that.

use std::cell::LazyCell;
use std::path::Path;

use acm_base::prose::code;
use acm_base::text::{self, MIB};
use acm_base::{Cancel, paths};
use acm_forest::files_under;
use acm_source::Source;

use crate::results::Results;
use crate::{InScope, Obstacle, Verdict};

const BUILD_FOLDERS: [&str; 6] = ["dist", "build", "out", "lib", "esm", "cjs"];
/// A bundle holds many sources, so it may be far larger than any one of them.
const MOST_BUNDLE_BYTES: u64 = 64 * MIB;

/// Whether `path` lies in a build folder beside the folders of `source`.
pub(crate) fn is_in_build(path: &str, source: &str) -> bool {
    paths::ancestors(path).any(|dir| {
        BUILD_FOLDERS.contains(&paths::file_name(dir))
            && !paths::contains(dir, source)
            && !paths::has_folder(dir, &["src"])
            && paths::contains(paths::parent(dir), source)
    })
}

/// Whether `path` is compiled from `source` in place, as `fee.js` lies beside `fee.ts`.
pub(crate) fn is_beside(path: &str, source: &str) -> bool {
    path != source
        && (paths::parent(path), paths::stem(path)) == (paths::parent(source), paths::stem(source))
        && ["js", "mjs", "cjs"].contains(&paths::extension(path))
}

/// The path that a relative import of `test` names, where that is in a build of `source`.
pub(crate) fn imported_build(test: &Source, source: &str) -> Option<String> {
    let relative = test.imports().iter().filter(|import| !import.is_package());
    relative
        .map(|import| paths::normalize(&paths::join(paths::parent(&test.path), &import.module)))
        .find(|path| is_in_build(path, source))
}

fn obstacle(copy: &str, source: &str) -> Obstacle {
    let advice = format!(
        "The tests load the compiled {} in place of {}, so no fault in the source can reach them. Import the source in the tests, or delete the compiled file if it is a leftover.",
        code(copy),
        code(source)
    );
    Obstacle { source: Some(source.to_owned()), ..Obstacle::new(Verdict::SetupRequired, advice) }
}

/// The obstacle where the tests fail because the build that they import has not been made.
pub(crate) fn absent_copy(root: &Path, scope: &InScope) -> Option<Obstacle> {
    scope.targets.iter().find_map(|target| {
        let source = &target.source.path;
        let mut builds = scope.test_sources.iter().filter_map(|test| imported_build(test, source));
        let is_absent = |path: &String| !paths::absolute(root, paths::parent(path)).exists();
        Some(obstacle(&builds.find(is_absent)?, source))
    })
}

/// Among the files that the runs loaded, one that stands in for a source which they did not.
pub(crate) fn loaded_copy(root: &Path, scope: &InScope, runs: &[Results]) -> Option<Obstacle> {
    let loaded: Vec<&String> = runs.iter().flat_map(|run| &run.loaded).collect();
    let unignored = LazyCell::new(|| files_under(root, "", &Cancel::default(), |_| true));
    let sources = scope.targets.iter().map(|target| target.source);
    sources.filter(|source| !loaded.contains(&&source.path)).find_map(|source| {
        let has_its_names = |path: &str| {
            let text =
                text::read(&paths::absolute(root, path), MOST_BUNDLE_BYTES).unwrap_or_default();
            let mut names =
                source.facts().regions.iter().filter_map(|region| region.name.as_ref()).peekable();
            names.peek().is_none() || names.any(|name| text.contains(name))
        };
        // A bundle has another name, and git ignores it.
        let is_built = |path: &String| {
            is_in_build(path, &source.path)
                && has_its_names(path)
                && (paths::stem(path) == paths::stem(&source.path) || !unignored.contains(path))
        };
        let copy = loaded.iter().find(|path| is_beside(path, &source.path) || is_built(path))?;
        Some(obstacle(copy, &source.path))
    })
}
