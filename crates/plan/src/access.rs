//! How a test gets at the code: what it imports, and what it may have to mock.

use std::collections::{BTreeMap, BTreeSet};

use acm_base::paths;
use acm_faults::Fault;
use acm_source::script::{Origin, Script};
use acm_source::{Outline, Source, is_hook_name};
use serde::Serialize;

use crate::Choice;
use acm_inventory::names_in;

const MOST_NAMES: usize = 4;
const MOST_COLLABORATORS: usize = 5;
/// The search for an export reads every declaration once for each name, so a huge file needs a bound.
const MOST_FOLLOWED_NAMES: usize = 100;

#[derive(Default, Serialize)]
pub(crate) struct Access {
    /// The import statement, as the test must write it.
    import: Option<String>,
    /// The symbols that are not exported.
    private: Vec<String>,
    /// Imported hooks and local functions that the code calls, by their module as the test would name it.
    collaborators: Vec<(String, Vec<String>)>,
}

/// How the file at `from` names `target` in an import.
pub(crate) fn specifier(from: &str, target: &str) -> String {
    let path = paths::relative(paths::parent(from), target);
    if path.starts_with("..") { path } else { format!("./{path}") }
}

/// The exports through which a test gets to `names`, each with its exported and its local name.
fn exports_over<'s>(
    script: &'s Script,
    outline: &Outline,
    names: &BTreeSet<&str>,
) -> Vec<(&'s str, &'s str)> {
    let mut wanted: Vec<String> = names.iter().map(|&name| name.to_owned()).collect();
    let (mut found, mut next) = (Vec::new(), 0);
    while next < MOST_FOLLOWED_NAMES
        && let Some(name) = wanted.get(next).cloned()
    {
        next += 1;
        let exported = script.exports.iter().find_map(|(exported, origin)| match origin {
            Origin::Local(local) if *local == name => Some((exported.as_str(), local.as_str())),
            _ => None,
        });
        found.extend(exported);
        let users = outline
            .declarations
            .iter()
            .filter(|each| exported.is_none() && each.names.contains(&name));
        let users: Vec<String> =
            users.map(|each| each.own.clone()).filter(|own| !wanted.contains(own)).collect();
        wanted.extend(users);
    }
    found
}

/// The extension that an import of `source` needs. A TypeScript file's own imports show the project's habit.
fn import_ending(source: &Source) -> String {
    let has_import_ending_in = |ending: &str| {
        source
            .imports()
            .iter()
            .any(|import| !import.is_package() && import.module.ends_with(ending))
    };
    let extension = paths::extension(&source.path);
    if matches!(extension, "js" | "mjs" | "cjs") {
        format!(".{extension}")
    } else if extension == "mts" {
        ".mjs".to_owned()
    } else if has_import_ending_in(".js") {
        ".js".to_owned()
    } else if has_import_ending_in(".ts") {
        format!(".{extension}")
    } else {
        String::new()
    }
}

impl Access {
    pub fn of(choice: &Choice, faults: &[Fault], symbols: &[String], output: &str) -> Self {
        let source = &choice.examined.source;
        if !choice.layer.is_neighbor() {
            return Self::default();
        }
        let Ok(script) = source.script() else { return Self::default() };
        let outline = source.outline();
        let owners: BTreeSet<&str> =
            symbols.iter().filter_map(|symbol| symbol.split('.').next()).collect();
        let mut exports = exports_over(script, outline, &owners);
        let private = owners.iter().filter(|owner| {
            !exports.is_empty() && exports.iter().all(|(_, local)| local != *owner)
        });
        let private = private.take(MOST_NAMES).map(|&owner| owner.to_owned()).collect();
        exports.truncate(MOST_NAMES);

        let default = exports
            .iter()
            .find(|(exported, _)| *exported == "default")
            .map(|(_, local)| (*local).to_owned());
        let named: Vec<&str> = exports
            .iter()
            .map(|(exported, _)| *exported)
            .filter(|name| *name != "default")
            .collect();
        let braces = (!named.is_empty()).then(|| format!("{{ {} }}", named.join(", ")));
        let clause: Vec<String> = default.into_iter().chain(braces).collect();
        let ending = import_ending(source);
        let module =
            specifier(output, &paths::join(paths::parent(&source.path), paths::stem(&source.path)))
                + &ending;
        let import = if acm_source::is_component(&source.path) {
            Some(crate::components::import_of(&source.path, output))
        } else {
            (!clause.is_empty()).then(|| {
                format!("import {} from '{}'", clause.join(", "), module.replace('\'', "\\'"))
            })
        };

        let is_run =
            |name: &str| owners.contains(name) || exports.iter().any(|(_, local)| *local == name);
        let used: BTreeSet<&String> = outline
            .declarations
            .iter()
            .filter(|each| is_run(&each.own))
            .flat_map(|each| &each.names)
            .collect();
        // A router's other handlers have collaborators that this test never meets.
        let around =
            faults.iter().map(|fault| fault.circumstances.function.source_text(&source.text));
        let nearby: BTreeSet<&str> = around.flat_map(names_in).collect();
        let mut collaborators: BTreeMap<(bool, String), Vec<String>> = BTreeMap::new();
        for (name, origin) in script.bindings.iter().filter(|(name, _)| used.contains(name)) {
            let Origin::Module(module, _) = origin else { continue };
            let is_local = module.starts_with('.');
            let is_context = is_hook_name(name)
                && module != "react"
                && !name.ends_with("Styles")
                && name != "useTheme";
            if is_context
                || name.ends_with("ApiRef")
                || is_local
                    && name.starts_with(char::is_lowercase)
                    && nearby.contains(name.as_str())
            {
                let target = || {
                    specifier(
                        output,
                        &paths::normalize(&paths::join(paths::parent(&source.path), module)),
                    )
                };
                let module = if is_local { target() } else { module.clone() };
                collaborators.entry((!is_context, module)).or_default().push(name.clone());
            }
        }
        let collaborators =
            collaborators.into_iter().take(MOST_COLLABORATORS).map(|((_, module), mut names)| {
                names.truncate(MOST_NAMES);
                (module, names)
            });
        Self { import, private, collaborators: collaborators.collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_import_ends_as_those_of_the_source_do() {
        for (path, module, ending) in [
            ("a.js", "./b", ".js"),
            ("a.mts", "./b", ".mjs"),
            ("a.ts", "./b", ""),
            ("a.ts", "./b.js", ".js"),
            ("a.tsx", "./b.ts", ".tsx"),
            ("a.ts", "chart.js", ""),
        ] {
            let source = Source::new(path, format!("import {{ b }} from '{module}';\nb();"));
            assert_eq!(import_ending(&source), ending, "{path} imports {module}");
        }
    }
}
