//! Finds the imports that the change leaves without their file or their name. No fault stands for those, and a
//! test notices them only if it loads the importer.

use std::sync::Arc;

use acm_base::prose::code;
use acm_base::{Warning, WarningCode, paths};
use acm_inventory::names_in;
use acm_source::{Import, Source, is_script_or_component};
use acm_survey::{Survey, Workspace, classify};
use rayon::prelude::*;

/// Each warning comes with the path of the file that is gone, or that has lost the name.
pub(crate) fn dangling<'a>(survey: &'a Survey, workspace: &Workspace) -> Vec<(&'a str, Warning)> {
    let Workspace { repo, inventory, store, config, .. } = workspace;
    let shrunk = survey.examined().filter_map(|(_, examined)| {
        let (old, now) = (&*examined.base.as_ref()?.source, &*examined.source);
        (spells_out_its_exports(now) && !examined.base.as_ref()?.removed.is_empty())
            .then_some((old, now))
    });
    let shrunk: Vec<(&Source, &'a Source)> = shrunk.collect();
    if shrunk.is_empty() && survey.gone.is_empty() {
        return Vec::new();
    }
    let loss = |from: &str, import: &Import| {
        let Some(file) = inventory.resolve(from, &import.module) else {
            let gone = survey
                .gone
                .iter()
                .find(|it| inventory.would_resolve(from, &import.module, &it.path))?;
            return Some((gone.path.as_str(), "it".to_owned()));
        };
        let (old, now) = shrunk.iter().find(|(_, now)| now.path == file)?;
        let has = |source: &Source, name: &str| names_in(&source.text).any(|it| it == name);
        let name = import.names.iter().find(|name| has(old, name) && !has(now, name))?;
        Some((now.path.as_str(), format!("its {}", code(name))))
    };
    let is_product = |path: &str| {
        let package = repo.package_of(path);
        classify(path, &package, store).is_source()
            && config.list_that_ignores(path, &package).is_none()
    };
    let first_loss = |importer: Arc<Source>| {
        let mut imports = importer.imports().iter().filter(|it| !it.is_computed);
        let (path, what) = imports.find_map(|import| loss(&importer.path, import))?;
        let message = format!(
            "{} still imports {what}, which the branch removes. Mend that import.",
            code(&importer.path)
        );
        is_product(&importer.path)
            .then(|| (path, Warning::about(path, WarningCode::NotVerified, message)))
    };
    let files = inventory.files(&survey.project.scope);
    let scripts = files.par_iter().filter(|path| is_script_or_component(path));
    // Most files name none of them, and need not be parsed.
    let lost = survey.gone.iter().map(|it| &**it).chain(shrunk.iter().map(|it| it.1));
    let names = Vec::from_iter(lost.map(|it| imported_name(&it.path)));
    let may_import_one = |source: &Arc<Source>| names.iter().any(|name| source.text.contains(name));
    scripts.filter_map(|path| first_loss(store.get(path).ok().filter(may_import_one)?)).collect()
}

fn imported_name(path: &str) -> &str {
    match paths::stem(path) {
        "index" => paths::file_name(paths::parent(path)),
        own => own,
    }
}

/// A file that hands on all of another's exports may have names that it does not spell out.
fn spells_out_its_exports(source: &Source) -> bool {
    let is_common_js = names_in(&source.text).any(|word| word == "exports");
    source.imports().is_empty() || !is_common_js && !source.text.contains("export *")
}
