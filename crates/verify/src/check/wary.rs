//! Which test files get a plain run before any other.

use acm_base::lock;

use super::Check;
use crate::stored::Turn;

impl Check<'_> {
    /// A run that is ended halfway would leave its data in a disposable server, and a later runner may run a build.
    pub(crate) fn is_wary(&self, turn: &Turn) -> bool {
        self.settings.is_fresh
            || !self.settings.workspace.repo.disposable.is_empty()
            || turn.number > 0 && !self.is_spec(&turn.file)
            || lock(&self.wary).contains(&turn.file)
    }

    pub(crate) fn beware_of(&self, files: &[String]) {
        lock(&self.wary).extend(files.iter().cloned());
    }

    pub(crate) fn beware_of_package(&self, file: &str) {
        let alike = self.packages.iter().filter(|(_, dir)| Some(*dir) == self.packages.get(file));
        lock(&self.wary).extend(alike.map(|(test, _)| test.clone()));
    }
}
