//! What the other clones of the forest already have for a plugin: the overlay's specs, and the shared page
//! objects that those use.

use std::sync::Arc;

use acm_base::paths;
use acm_forest::{RepoKind, Repository};
use acm_inventory::is_named_as_test;
use acm_source::{Source, is_script};
use acm_survey::Subject;
use serde::Serialize;

use super::is_page_object;
use crate::Planner;
use crate::settings::value_of;

const MOST_FILES: usize = 3;

/// These paths are absolute, since they lie outside the repository.
#[derive(Default, Serialize)]
pub(super) struct Elsewhere {
    specs: Vec<String>,
    page_objects: Vec<String>,
}

impl Planner<'_> {
    fn sources_in(&self, clone: &Repository, dir: &str) -> Vec<Arc<Source>> {
        let store = self.store.beside(&clone.root);
        let files = clone.files(dir, self.cancel);
        let wanted = files.iter().filter(|path| is_script(path) || path.ends_with(".yaml"));
        wanted.filter_map(|path| store.get(path).ok()).collect()
    }

    /// The overlay workspace that publishes the package. Most have the name of the package's own.
    fn overlay_workspace(&self, overlay: &Repository, subject: &Subject) -> Option<String> {
        let mut names = overlay.workspaces();
        names.sort_by_key(|name| Some(name) != subject.package.workspace.as_ref());
        let mut dirs = names.iter().map(|name| paths::join("workspaces", name));
        dirs.find(|dir| {
            let metadata = || self.sources_in(overlay, &paths::join(dir, "metadata"));
            overlay.absolute(dir).join("e2e-tests").is_dir()
                && metadata()
                    .iter()
                    .any(|file| value_of(file, "packageName") == Some(&subject.package.name))
        })
    }

    pub(super) fn elsewhere(&self, subject: &Subject) -> Elsewhere {
        let clones = self.siblings();
        let of_kind = |kind| clones.iter().filter(move |clone| clone.kind == kind);
        let found = of_kind(RepoKind::OverlayWorkspaces)
            .find_map(|clone| Some((clone, self.overlay_workspace(clone, subject)?)));
        let Some((overlay, workspace)) = found else { return Elsewhere::default() };
        let suite = self.sources_in(overlay, &paths::join(&workspace, "e2e-tests"));
        let specs = suite.iter().filter(|file| is_named_as_test(&file.path));

        let imports = suite.iter().flat_map(|file| file.imports());
        let shared: Vec<&String> = imports
            .filter(|each| each.is_package() && each.module.contains("e2e"))
            .flat_map(|each| &each.names)
            .collect();
        let declares_one = |file: &Source| {
            shared.iter().any(|name| file.text.contains(&format!("export class {name} ")))
        };
        let local = suite.iter().filter(|file| {
            is_script(&file.path) && !is_named_as_test(&file.path) && is_page_object(file)
        });
        let mut page_objects: Vec<String> =
            local.take(MOST_FILES).map(|file| overlay.absolute_text(&file.path)).collect();
        for clone in of_kind(RepoKind::SharedPlaywright) {
            let files = self.sources_in(clone, "src");
            let used = files.iter().filter(|file| is_page_object(file) && declares_one(file));
            page_objects.extend(used.take(MOST_FILES).map(|file| clone.absolute_text(&file.path)));
        }
        Elsewhere {
            specs: specs.take(MOST_FILES).map(|file| overlay.absolute_text(&file.path)).collect(),
            page_objects,
        }
    }
}
