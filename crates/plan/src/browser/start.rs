//! The start of Playwright under which a source is loaded. A project may run its specs against several apps.

use std::collections::HashSet;
use std::sync::Arc;

use acm_base::paths;
use acm_runners::{SpecStart, TestCommand, backstage_apps_of};
use acm_source::{Import, Source};

use crate::Planner;

const EVERYTHING: &str = "*";

impl Planner<'_> {
    /// Where no app is known to load `source`, the project's first start is given.
    pub(crate) fn start_for(&self, source: &str, config: &str, spec: &str) -> Option<SpecStart> {
        let mut starts = TestCommand::for_spec(self.repo, config, spec).starts_of(self.repo, spec);
        let dir = paths::parent(config);
        let loads_it = |start: &SpecStart| {
            let servers = self.inventory.app_under(config, &start.variables).servers;
            let names: Vec<String> = servers
                .iter()
                .flat_map(|(line, _)| backstage_apps_of(self.repo, dir, line))
                .collect();
            let apps = self.repo.packages_near(dir, self.cancel).into_iter();
            let mut apps =
                apps.filter(|it| names.contains(&it.name) && paths::contains(dir, &it.dir));
            apps.any(|app| self.files_of_app(&app.dir).contains(source))
        };
        let place = if starts.len() > 1 { starts.iter().position(loads_it) } else { None };
        starts.drain(..).nth(place.unwrap_or(0))
    }

    /// The files of which the app in `dir` uses something. A bundler leaves out the rest of what a barrel exports.
    fn files_of_app(&self, dir: &str) -> Arc<HashSet<String>> {
        self.files_of_apps.get(dir, || {
            let entry = self.inventory.resolve(&paths::join(dir, "package.json"), "./src/index");
            let mut waiting = Vec::from_iter(entry.map(|path| (path, EVERYTHING.to_owned())));
            let (mut seen, mut used) = (HashSet::new(), HashSet::new());
            while let Some(wish) = waiting.pop() {
                let Some(source) =
                    self.store.get(&wish.0).ok().filter(|_| seen.insert(wish.clone()))
                else {
                    continue;
                };
                let (path, name) = wish;
                if name == EVERYTHING
                    || source.outline().declarations.iter().any(|it| it.own == name)
                {
                    used.insert(path.clone());
                }
                for (module, name) in needed_for(&source, &name) {
                    waiting.extend(self.inventory.resolve(&path, module).map(|file| (file, name)));
                }
            }
            used
        })
    }
}

/// The modules that one export of a file needs, each with a name that it takes from there.
fn needed_for<'s>(source: &'s Source, export: &str) -> Vec<(&'s str, String)> {
    let is_whole = export == EVERYTHING;
    let (mut names, mut loaded) = (HashSet::from([export]), HashSet::new());
    let mut rest = Vec::from_iter(&source.outline().declarations);
    while let Some(place) = rest.iter().position(|it| names.contains(it.own.as_str())) {
        let declaration = rest.swap_remove(place);
        names.extend(declaration.names.iter().map(String::as_str));
        loaded.extend(&declaration.modules);
    }
    let mut needed = Vec::new();
    for Import { module, names: taken, .. } in source.imports() {
        if loaded.contains(module) || taken.iter().any(|it| it == "default") {
            needed.push((module.as_str(), EVERYTHING.to_owned()));
        } else if taken.is_empty() {
            needed.push((module, export.to_owned()));
        }
        let live = taken.iter().filter(|it| is_whole || names.contains(it.as_str()));
        needed.extend(live.map(|name| (module.as_str(), name.clone())));
    }
    needed
}
