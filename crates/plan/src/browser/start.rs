//! The start of Playwright under which a source is loaded. A project may run its specs against several apps.

use std::collections::HashSet;

use acm_base::paths;
use acm_runners::{SpecStart, TestCommand, backstage_apps_of};

use crate::Planner;

impl Planner<'_> {
    /// Where no app is known to load `source`, the project's first start is given.
    pub(crate) fn start_for(&self, source: &str, config: &str, spec: &str) -> Option<SpecStart> {
        let mut starts = TestCommand::for_spec(self.repo, config, spec).starts_of(self.repo, spec);
        let dir = paths::parent(config);
        let loads_it = |start: &SpecStart| {
            let servers = self.inventory.app_under(config, &start.variables).servers;
            let names: Vec<String> =
                servers.iter().flat_map(|(line, _)| backstage_apps_of(self.repo, dir, line)).collect();
            let apps = self.repo.packages_near(dir, self.cancel).into_iter();
            let mut apps = apps.filter(|it| names.contains(&it.name) && paths::contains(dir, &it.dir));
            apps.any(|app| self.files_of_app(&app.dir).contains(source))
        };
        let place = if starts.len() > 1 { starts.iter().position(loads_it) } else { None };
        starts.drain(..).nth(place.unwrap_or(0))
    }

    /// The files that the entry of the app in `dir` imports, itself or through others.
    fn files_of_app(&self, dir: &str) -> std::sync::Arc<HashSet<String>> {
        self.files_of_apps.get(dir, || {
            let entry = self.inventory.resolve(&paths::join(dir, "package.json"), "./src/index");
            let (mut seen, mut waiting) = (HashSet::new(), Vec::from_iter(entry));
            while let Some(path) = waiting.pop() {
                let Some(source) = self.store.get(&path).ok().filter(|_| seen.insert(path.clone())) else {
                    continue;
                };
                waiting.extend(source.imports().iter().filter_map(|it| self.inventory.resolve(&path, &it.module)));
            }
            seen
        })
    }
}
