//! Names for the changed lines of files that are no scripts: YAML, and shell.

use acm_base::paths;
use acm_source::Source;

const MOST_NAMES: usize = 4;
const MOST_KEYS_DEEP: usize = 3;

/// The keys, or the shell functions, that hold `lines`.
pub(crate) fn names_on(source: &Source, lines: &[u32]) -> Vec<String> {
    let is_yaml = matches!(paths::extension(&source.path), "yaml" | "yml");
    let mut around: Vec<(usize, &str)> = Vec::new();
    let mut names: Vec<String> = Vec::new();
    for (line, text) in (1..).zip(source.text.lines()) {
        let words = text.trim_start_matches([' ', '-']);
        let indent = text.len() - words.len();
        let name = if is_yaml {
            words.split_once(':').map(|(key, _)| key).filter(|key| !key.contains([' ', '#']))
        } else {
            text.trim_start_matches("function ").strip_suffix("() {")
        };
        if name.is_some() || text == "}" {
            around.retain(|&(outer, _)| outer < indent);
        }
        around.extend(name.map(|name| (indent, name)));
        if lines.binary_search(&line).is_ok() && !around.is_empty() {
            let keys: Vec<&str> = around.iter().take(MOST_KEYS_DEEP).map(|(_, key)| *key).collect();
            let name = keys.join(".");
            if !names.contains(&name) {
                names.push(name);
            }
        }
        if names.len() == MOST_NAMES {
            break;
        }
    }
    names
}

/// The first value of a YAML key, at any depth.
pub(crate) fn value_of<'a>(source: &'a Source, key: &str) -> Option<&'a str> {
    let mut values = source
        .text
        .lines()
        .filter_map(|line| line.trim_start().strip_prefix(key)?.strip_prefix(':'));
    values
        .next()
        .map(|value| value.trim().trim_matches(['"', '\'']))
        .filter(|value| !value.is_empty())
}
