//! Traces a component up through whatever names it, to the routes that show it.

use std::collections::HashSet;

use acm_base::paths;
use acm_inventory::is_named_as_test;
use acm_source::{Mentions, is_script};
use acm_survey::Subject;
use serde::Serialize;

use crate::Planner;

const MOST_ROUTES: usize = 3;
const MOST_FILES: usize = 60;

#[derive(Clone, Serialize)]
pub(crate) struct Route {
    /// The path includes those of the routes around it in its file. It may be an expression.
    pub path: String,
    file: String,
    line: u32,
}

/// The declarations that lead to the component, and the files that hold them.
#[derive(Default)]
struct Trail {
    names: HashSet<String>,
    files: HashSet<String>,
    routes: Vec<Route>,
}

impl Planner<'_> {
    /// The routes that show a component: first the plugin's own, then those at which an app mounts it.
    pub(super) fn routes(&self, subject: &Subject) -> Vec<Route> {
        let Some(source) =
            self.store.get(&subject.path).ok().filter(|source| source.facts().traits.has_jsx)
        else {
            return Vec::new();
        };
        let components = source.outline().declarations.iter().map(|each| each.own.clone());
        let mut trail = Trail {
            names: components.filter(|name| name.starts_with(char::is_uppercase)).collect(),
            files: [subject.path.clone()].into(),
            routes: Vec::new(),
        };
        let importers = self.inventory.importers(&subject.package.dir, false);
        let in_package = importers.of(&subject.path).into_iter().map(|(path, _)| path.to_owned());
        // A plugin's `dev` harness has routes of its own, which no spec visits.
        let in_package =
            in_package.filter(|path| !paths::contains("dev", subject.package.inner_path(path)));
        for path in in_package.take(MOST_FILES).chain(self.host_files(subject)) {
            self.follow(&path, &mut trail);
        }
        let mut seen = HashSet::new();
        trail.routes.retain(|route| seen.insert(route.path.clone()));
        trail.routes.truncate(MOST_ROUTES);
        trail.routes
    }

    /// The scripts of the workspace's apps that may declare routes.
    fn host_files(&self, subject: &Subject) -> Vec<String> {
        let Some(workspace) = self.repo.workspace_dir(&subject.package.dir) else {
            return Vec::new();
        };
        let files = self.inventory.files(&paths::join(workspace, "packages"));
        let scripts = files.iter().filter(|path| {
            is_script(path) && paths::has_folder(path, &["src"]) && !is_named_as_test(path)
        });
        let mut hosts: Vec<String> = scripts
            .filter(|path| self.store.get(path).is_ok_and(|source| source.text.contains("path")))
            .cloned()
            .collect();
        // An entity page is itself mounted by the app.
        hosts.sort_by_key(|path| paths::stem(path) == "App");
        hosts
    }

    fn follow(&self, path: &str, trail: &mut Trail) {
        let Ok(source) = self.store.get(path) else { return };
        let outline = source.outline();
        let leads_there = |each: &Mentions, trail: &Trail| {
            let by_name = each.names.iter().any(|name| trail.names.contains(name));
            let mut loaded =
                each.modules.iter().filter_map(|module| self.inventory.resolve(path, module));
            by_name
                || loaded.any(|file| trail.files.contains(&file) && paths::stem(&file) != "index")
        };
        // The list is walked twice, because a declaration may use a later one.
        for declaration in outline.declarations.iter().chain(&outline.declarations) {
            if leads_there(declaration, trail) {
                trail.names.insert(declaration.own.clone());
                trail.files.insert(path.to_owned());
            }
        }
        let showing: Vec<&Mentions> =
            outline.routes.iter().filter(|route| leads_there(route, trail)).collect();
        let innermost = showing
            .iter()
            .filter(|route| showing.iter().filter(|other| route.contains(other)).count() == 1);
        trail.routes.extend(innermost.map(|route| {
            let around = showing
                .iter()
                .filter(|outer| outer.contains(route))
                .map(|outer| outer.own.as_str());
            let joined = around.fold(String::new(), |outer, inner| {
                if inner.starts_with('/') || outer.is_empty() {
                    inner.to_owned()
                } else {
                    format!("{}/{inner}", outer.trim_end_matches(['/', '*']))
                }
            });
            Route { path: joined, file: path.to_owned(), line: route.line }
        }));
    }
}
