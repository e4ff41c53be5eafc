//! The placeholders in a layer's `naming` and `runCommand`.

use acm_base::paths;
use acm_forest::Layer;
use acm_source::is_script;

use crate::Choice;
use crate::components::test_extension;

pub(crate) fn file_name(choice: &Choice) -> String {
    let naming = choice.layer.locate.as_ref().and_then(|locate| locate.naming.clone());
    let naming = naming
        .or_else(|| naming_from_globs(choice.layer))
        .unwrap_or_else(|| "{basename}.test.{ext}".to_owned());
    fill(&naming, choice, str::to_owned)
}

/// `**/*.contract.test.ts` says how its tests are named.
fn naming_from_globs(layer: &Layer) -> Option<String> {
    let mut endings = layer
        .test_globs
        .patterns()
        .iter()
        .filter_map(|glob| paths::file_name(glob).strip_prefix('*'));
    endings
        .find(|ending| ending.starts_with('.') && !ending.contains(['*', '?', '[', '{', '(']))
        .map(|ending| format!("{{basename}}{ending}"))
}

/// Fills placeholders in one pass, so that a file's name is never read as one.
pub(crate) fn fill(pattern: &str, choice: &Choice, quote: fn(&str) -> String) -> String {
    let (path, package) = (&choice.subject.path, &choice.subject.package);
    let value_of = |name: &str| match name {
        // SvelteKit refuses any file that starts with a plus and is none of its own.
        "basename" | "feature" => Some(paths::stem(path).trim_start_matches('+')),
        "plugin" => Some(paths::file_name(&package.name)),
        "workspace" => Some(package.workspace.as_deref().unwrap_or("")),
        "ext" => Some(if is_script(path) {
            paths::extension(path)
        } else {
            test_extension(&choice.examined.source)
        }),
        _ => None,
    };
    let mut parts = pattern.split('{');
    let mut filled = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        match part.split_once('}').and_then(|(name, rest)| Some((value_of(name)?, rest))) {
            Some((value, rest)) => filled += &(quote(value) + rest),
            None => filled += &format!("{{{part}"),
        }
    }
    filled
}
