//! Which existing test to mirror.

use std::collections::BTreeSet;

use acm_inventory::{TestFile, subject_of};
use acm_source::{Source, is_script};

use crate::placement::nearness;
use crate::{Choice, Planner, classify};

/// The packages that a file imports, and the names that it takes from them.
fn dependencies(source: &Source) -> BTreeSet<&str> {
    let imports = source.imports().iter().filter(|import| import.is_package());
    imports
        .flat_map(|import| import.names.iter().chain([&import.module]))
        .map(String::as_str)
        .collect()
}

impl Planner<'_> {
    /// The test whose subject is most like the source. A package without one borrows from its workspace.
    pub(crate) fn template(
        &self,
        choice: &Choice,
        tests: &[TestFile],
        wants_script: bool,
    ) -> Option<String> {
        let best = |tests: &[TestFile]| {
            let usable = tests.iter().rev().filter(|test| {
                test.layer.id == choice.layer.id && is_script(&test.path) == wants_script
            });
            usable.max_by_key(|test| self.fitness(choice, test)).map(|test| test.path.clone())
        };
        best(tests).or_else(|| {
            let dir = &choice.subject.package.dir;
            let around = self
                .repo
                .workspace_dir(dir)
                .or((!self.repo.workspaces().is_empty()).then_some(dir))
                .unwrap_or("");
            choice.layer.is_neighbor().then(|| best(&self.inventory.tests_under(around)))?
        })
    }

    fn fitness(&self, choice: &Choice, test: &TestFile) -> (bool, bool, usize, usize) {
        let subject = choice.subject;
        let is_hinted = choice.layer.template_hints.iter().any(|hint| test.path.contains(hint));
        let near = nearness(&test.path, &subject.path);
        let Some((path, theirs)) = subject_of(&test.path)
            .find_map(|path| self.store.get(&path).ok().map(|source| (path, source)))
        else {
            return (is_hinted, false, 0, near);
        };
        let is_same_kind =
            classify(&path, &self.repo.package_of(&path), self.store) == subject.kind;
        let (ours, theirs) = (dependencies(&choice.examined.source), dependencies(&theirs));
        let likeness = match ours.union(&theirs).count() {
            0 => 100,
            all => 100 * ours.intersection(&theirs).count() / all,
        };
        (is_hinted, is_same_kind, likeness + 5 * near, near)
    }
}
