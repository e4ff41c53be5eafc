//! Where an imported name is declared, so that a shorter way to the same thing is no change.

use std::sync::Arc;

use acm_base::paths;
use acm_source::Source;
use acm_source::script::Origin;

use crate::bindings::{Imported, MOST_STEPS};

pub trait Modules {
    /// The file of the project that `module` names in the file `from`.
    fn resolve(&self, from: &str, module: &str) -> Option<Arc<Source>>;

    /// The file that `module` named at the base, as it was there, if the change deletes or moves it.
    fn deleted(&self, from: &str, module: &str) -> Option<Arc<Source>>;

    /// Whether the file is new, renamed or edited in this change.
    fn is_changed(&self, path: &str) -> bool;
}

#[derive(PartialEq)]
pub(super) enum Home {
    Package(String, Option<String>),
    File(String, Option<String>),
    /// The project has no such file, or the file no such export.
    Gone,
}

pub(super) fn home(modules: &dyn Modules, from: &str, import: &Imported) -> Home {
    follow(modules, from, &import.module, import.name.as_deref(), MOST_STEPS)
}

fn follow(
    modules: &dyn Modules,
    from: &str,
    module: &str,
    name: Option<&str>,
    steps: usize,
) -> Home {
    let own = || name.map(str::to_owned);
    let Some(file) = modules.resolve(from, module) else {
        let package = module.trim_start_matches("node:").to_owned();
        return if module.starts_with('.') { Home::Gone } else { Home::Package(package, own()) };
    };
    let (Some(name), Ok(script), Some(steps)) = (name, file.script(), steps.checked_sub(1)) else {
        return Home::File(file.path.clone(), own());
    };
    let exported = script.exports.iter().find(|(each, _)| each == name).map(|(_, origin)| origin);
    let imported = |local: &str| {
        script.bindings.iter().find(|(each, _)| each == local).map(|(_, origin)| origin)
    };
    match exported.map(|origin| {
        if let Origin::Local(local) = origin { imported(local).unwrap_or(origin) } else { origin }
    }) {
        Some(Origin::Module(module, name)) => {
            follow(modules, &file.path, module, name.as_deref(), steps)
        }
        Some(Origin::Local(local)) => Home::File(file.path.clone(), Some(local.clone())),
        // What CommonJS exports may be known only when it runs.
        None if file.text.contains("exports") || !acm_source::is_script(&file.path) => {
            Home::File(file.path.clone(), own())
        }
        None => {
            let mut homes = script
                .star_exports
                .iter()
                .map(|module| follow(modules, &file.path, module, Some(name), steps));
            homes.find(|home| *home != Home::Gone).unwrap_or(Home::Gone)
        }
    }
}

/// Whether a file exports `name`, itself or through an `export *`.
pub(super) fn offers(modules: &dyn Modules, file: &Source, name: &str) -> bool {
    file.script().is_ok_and(|script| {
        let is_behind = |module: &String| {
            follow(modules, &file.path, module, Some(name), MOST_STEPS) != Home::Gone
        };
        script.exports.iter().any(|(each, _)| each == name)
            || script.star_exports.iter().any(is_behind)
    })
}

/// Whether an import of the base can neither be made any more, nor be brought back.
pub(super) fn is_lost(modules: &dyn Modules, from: &str, import: &Imported) -> bool {
    home(modules, from, import) == Home::Gone && modules.deleted(from, &import.module).is_none()
}

/// Whether the old import is gone because its code has moved to where the new one points.
pub(super) fn has_moved(modules: &dyn Modules, old: &Home, new: &Home) -> bool {
    *old == Home::Gone && matches!(new, Home::File(path, _) if modules.is_changed(path))
}

/// The statement that brings in `name` as the file did when it was at `was_at`.
pub(super) fn statement(
    name: &str,
    import: &Imported,
    is_required: bool,
    was_at: &str,
    is_at: &str,
) -> String {
    let module = if import.module.starts_with('.') && paths::parent(was_at) != paths::parent(is_at)
    {
        let target = paths::normalize(&paths::join(paths::parent(was_at), &import.module));
        format!("./{}", paths::relative(paths::parent(is_at), &target))
    } else {
        import.module.clone()
    };
    let module = module.replace('\\', "\\\\").replace('\'', "\\'");
    match (name.strip_prefix("export "), import.name.as_deref(), is_required) {
        (Some(name), from, _) => {
            format!("export {{ {} as {name} }} from '{module}';", from.unwrap_or(name))
        }
        (_, Some(from), true) if from == name => {
            format!("const {{ {name} }} = require('{module}');")
        }
        (_, Some(from), true) => format!("const {{ {from}: {name} }} = require('{module}');"),
        (_, None, true) => format!("const {name} = require('{module}');"),
        (_, Some("default"), false) => format!("import {name} from '{module}';"),
        (_, Some(from), false) if from == name => format!("import {{ {name} }} from '{module}';"),
        (_, Some(from), false) => format!("import {{ {from} as {name} }} from '{module}';"),
        (_, None, false) => format!("import * as {name} from '{module}';"),
    }
}
