//! How a test gets at the code: what it imports, and what it may have to mock.

use std::collections::{BTreeMap, BTreeSet};

use acm_base::paths;
use acm_faults::Fault;
use acm_source::script::{Origin, Script};
use acm_source::{Outline, is_hook_name};
use serde::Serialize;

use crate::Choice;
use acm_inventory::names_in;

const MOST_NAMES: usize = 4;
const MOST_COLLABORATORS: usize = 5;

#[derive(Default, Serialize)]
pub(crate) struct Access {
    /// As it is written in the test.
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

/// `names`, and the declarations that use one of them, as far as needed to get to an export.
fn exports_over<'s>(
    script: &'s Script,
    outline: &Outline,
    names: &BTreeSet<&str>,
) -> Vec<(&'s str, &'s str)> {
    let mut wanted: Vec<String> = names.iter().map(|&name| name.to_owned()).collect();
    let (mut found, mut next) = (Vec::new(), 0);
    while let Some(name) = wanted.get(next).cloned().filter(|_| next < 100) {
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

impl Access {
    pub fn of(choice: &Choice, faults: &[Fault], symbols: &[String], output: &str) -> Self {
        let source = &choice.examined.source;
        let Some(script) = choice.layer.is_neighbor().then(|| source.script().ok()).flatten()
        else {
            return Self::default();
        };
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
        let own_imports = source.imports().iter().filter(|import| !import.is_package());
        let ending = match paths::extension(&source.path) {
            ending @ ("js" | "mjs" | "cjs") => format!(".{ending}"),
            "mts" => ".mjs".to_owned(),
            _ if own_imports.clone().any(|import| import.module.ends_with(".js")) => {
                ".js".to_owned()
            }
            ending if own_imports.clone().any(|import| import.module.ends_with(".ts")) => {
                format!(".{ending}")
            }
            _ => String::new(),
        };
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
