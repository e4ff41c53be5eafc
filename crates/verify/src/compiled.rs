//! Tells a source that no test loads from one whose compiled copy they load in its place.

use acm_base::paths;

const BUILD_FOLDERS: [&str; 6] = ["dist", "build", "out", "lib", "esm", "cjs"];

/// The build folder on the way to `path`, unless `source` lies in it too.
pub(crate) fn build_folder<'p>(path: &'p str, source: &str) -> Option<&'p str> {
    let is_build = |dir: &&str| {
        BUILD_FOLDERS.contains(&paths::file_name(dir)) && !paths::contains(dir, source)
    };
    let is_beside_sources = |dir: &&str| {
        paths::contains(paths::parent(dir), source) && !paths::has_folder(dir, &["src"])
    };
    paths::ancestors(path).filter(is_build).find(is_beside_sources)
}

/// Among the files that a run loaded, the one that stands in for `source`.
pub(crate) fn copy_of<'l>(
    source: &str,
    loaded: &[&'l String],
    is_its_bundle: impl Fn(&str) -> bool,
) -> Option<&'l String> {
    let is_namesake = |path: &str| path != source && paths::stem(path) == paths::stem(source);
    let is_beside = |path: &str| {
        paths::parent(path) == paths::parent(source)
            && ["js", "mjs", "cjs"].contains(&paths::extension(path))
    };
    let is_built = |path: &str| build_folder(path, source).is_some();
    let namesake =
        loaded.iter().find(|path| is_namesake(path) && (is_beside(path) || is_built(path)));
    let bundle = || loaded.iter().find(|path| is_built(path) && is_its_bundle(path));
    namesake.or_else(bundle).copied()
}
