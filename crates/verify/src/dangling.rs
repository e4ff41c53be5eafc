//! Finds the imports that the change leaves without their file or their name. No fault stands for those, and a
//! test notices them only if it loads the importer.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use acm_base::prose::code;
use acm_base::{Memo, Warning, WarningCode, paths};
use acm_inventory::names_in;
use acm_source::{Import, Source, is_script_or_component};
use acm_survey::{OldFile, Survey, Workspace, classify};
use rayon::prelude::*;

/// Each warning comes with the path of the file that is gone, or that has lost the name.
pub(crate) fn dangling<'a>(survey: &'a Survey, workspace: &Workspace) -> Vec<(&'a str, Warning)> {
    let Some(diff) = &survey.diff else { return Vec::new() };
    let Workspace { repo, inventory, store, config, .. } = workspace;
    let is_product = |path: &str| {
        let package = repo.package_of(path);
        is_script_or_component(path)
            && classify(path, &package, store).is_source()
            && config.list_that_ignores(path, &package).is_none()
    };
    // The survey has read the base already, and has reported any failure.
    let old = diff.old_files(&survey.project, is_product).unwrap_or_default();
    let earlier =
        |file: &OldFile| (file.path.clone(), store.earlier(&file.path, file.text.clone()));
    let exports = Exports {
        survey,
        workspace,
        earlier: old.iter().map(earlier).collect(),
        lost: Memo::default(),
    };
    let changed = diff.paths().filter(|path| exports.earlier.contains_key(*path));
    let losses = Vec::from_iter(changed.map(|path| (path.as_str(), exports.lost_by(path))));
    let lost_names = losses.iter().flat_map(|(_, names)| names.iter().map(String::as_str));
    let gone_names = survey.gone.iter().map(|it| imported_name(&it.path));
    let clues: HashSet<&str> = lost_names.chain(gone_names.flat_map(names_in)).collect();
    if clues.is_empty() && survey.gone.is_empty() {
        return Vec::new();
    }
    let loss = |from: &str, import: &Import| {
        let Some(file) = inventory.resolve(from, &import.module) else {
            return Some((exports.gone_file(from, import)?, "it".to_owned()));
        };
        import.names.iter().chain(&import.handed_on).find_map(|name| {
            let (path, _) = losses.iter().find(|(_, names)| names.contains(name))?;
            let is_lost = exports.lost_by(&file).contains(name);
            is_lost.then(|| (*path, format!("its {}", code(name))))
        })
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
    // Most files name nothing that is lost, and need not be parsed.
    let has_a_clue = |source: &Arc<Source>| names_in(&source.text).any(|it| clues.contains(it));
    scripts.filter_map(|path| first_loss(store.get(path).ok().filter(has_a_clue)?)).collect()
}

fn imported_name(path: &str) -> &str {
    match paths::stem(path) {
        "index" => paths::file_name(paths::parent(path)),
        own => own,
    }
}

/// CommonJS has many ways to hand a module on, so any counts but `exports.name` and an object without a spread.
fn may_hand_on(text: &str) -> bool {
    let lists_names = |rest: &str| {
        let value = rest.trim_start().strip_prefix('=').unwrap_or_default().trim_start();
        rest.starts_with('.') || value.starts_with('{') && !value.contains("...")
    };
    names_in(text).any(|word| word == "exports") && !text.split("exports").skip(1).all(lists_names)
}

/// The names that a file may export are the words in it, and in the files that it hands on whole.
struct Exports<'a, 'w> {
    survey: &'a Survey,
    workspace: &'w Workspace<'w>,
    /// The base's versions of the changed sources.
    earlier: HashMap<String, Arc<Source>>,
    lost: Memo<HashSet<String>>,
}

impl<'a> Exports<'a, '_> {
    fn gone_file(&self, from: &str, import: &Import) -> Option<&'a str> {
        let mut gone = self.survey.gone.iter().map(|it| it.path.as_str());
        gone.find(|path| self.workspace.inventory.would_resolve(from, &import.module, path))
    }

    /// The names that `path` may have exported at the base, and cannot export now.
    fn lost_by(&self, path: &str) -> Arc<HashSet<String>> {
        self.lost.get(path, || {
            let now = |path: &str| self.workspace.store.get(path).ok();
            let (is, packages_now) = self.behind(path, &now);
            let (was, packages) =
                self.behind(path, &|path| self.earlier.get(path).cloned().or_else(|| now(path)));
            // The name may have moved to an installed package.
            if !packages_now.is_subset(&packages) {
                return HashSet::new();
            }
            let kept: HashSet<&str> = is.iter().flat_map(|it| names_in(&it.text)).collect();
            let names = was.iter().flat_map(|it| names_in(&it.text));
            names.filter(|it| !kept.contains(it)).map(str::to_owned).collect()
        })
    }

    /// The file at `path`, and all that it hands on whole: the project's files, and the other modules by name.
    fn behind(
        &self,
        path: &str,
        read: &dyn Fn(&str) -> Option<Arc<Source>>,
    ) -> (Vec<Arc<Source>>, HashSet<String>) {
        let (mut sources, mut packages) = (Vec::new(), HashSet::new());
        let (mut waiting, mut seen) = (vec![path.to_owned()], HashSet::new());
        while let Some(path) = waiting.pop() {
            let Some(source) = read(&path).filter(|_| seen.insert(path.clone())) else { continue };
            let hands_on = may_hand_on(&source.text);
            let is_whole = |it: &&Import| it.handed_on == ["*"] || hands_on && it.names.is_empty();
            for import in source.imports().iter().filter(is_whole) {
                let gone = || self.gone_file(&path, import).map(str::to_owned);
                match self.workspace.inventory.resolve(&path, &import.module).or_else(gone) {
                    Some(file) => waiting.push(file),
                    None => packages.extend([import.module.clone()]),
                }
            }
            sources.push(source);
        }
        (sources, packages)
    }
}
