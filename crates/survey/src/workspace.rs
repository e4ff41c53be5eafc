//! The project as planning and verifying both see it: its files, its config and its tests.

use std::path::Path;

use acm_base::{Cancel, paths};
use acm_faults::{Dismissals, Listed};
use acm_forest::{Config, FileKind, Repository};
use acm_inventory::Inventory;
use acm_runners::{Runner, TestSetup};
use acm_source::{Source, Store, is_component};

use crate::{Mode, Project, Subject, Survey, layers};

pub struct Workspace<'a> {
    pub repo: &'a Repository,
    pub config: &'a Config,
    pub store: &'a Store<'a>,
    pub inventory: Inventory<'a>,
    pub cancel: &'a Cancel,
    /// The folder that the call is about, from the repository's root.
    pub cwd: &'a str,
    /// Whether the call may look into a folder outside its scope.
    pub may_read: &'a (dyn Fn(&Path) -> bool + Sync),
    /// Whether whole files are examined, as in workspace mode, and not a change.
    pub is_scan: bool,
}

impl<'a> Workspace<'a> {
    pub fn of(
        survey: &'a Survey,
        cancel: &'a Cancel,
        may_read: &'a (dyn Fn(&Path) -> bool + Sync),
    ) -> Self {
        let Project { repo, config, store, cwd, .. } = &*survey.project;
        let inventory = Inventory::new(repo, config, store, cancel);
        let is_scan = survey.mode == Mode::Workspace;
        Self { repo, config, store, inventory, cancel, cwd, may_read, is_scan }
    }

    pub fn dismissals<'s>(&self, source: &'s Source) -> Dismissals<'s> {
        let own = self.config.dismissed_faults.iter().filter(|entry| entry.file == source.path);
        let listed =
            own.flat_map(|entry| entry.ids.iter().map(|id| Listed { id, reason: &entry.reason }));
        Dismissals::of(source, listed)
    }

    /// Whether a layer that needs no browser has tests for a file. Wiring has none, but the logic in it does.
    pub fn can_be_verified(&self, subject: &Subject) -> bool {
        let matches = layers::choose(self.config, self.repo.kind, subject);
        matches.iter().any(|found| !found.layer.needs_browser())
            || subject.kind == FileKind::PluginWiring
                && self.store.get(&subject.path).is_ok_and(|it| it.holds_logic())
                && layers::fallback(self.config, self.repo.kind, subject).is_some()
    }

    /// Whether a runner can be handed a faulty text of this file. Only Vitest's plugins compile a component so.
    pub fn can_serve(&self, path: &str) -> bool {
        let is_under_vitest = || {
            // Where there is no runner yet, the check says how to set one up.
            TestSetup::find(self.repo, paths::parent(path)).is_none_or(|setup| {
                setup.invocations().iter().any(|it| it.runner == Runner::Vitest)
            })
        };
        self.store.is_script(path) || is_component(path) && is_under_vitest()
    }
}
