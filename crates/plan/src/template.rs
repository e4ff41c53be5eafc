//! Which existing test to mirror. The tests of similar code vote on what the new one must set up, and the
//! test that sets up most nearly that is taken.

use std::collections::BTreeSet;
use std::sync::Arc;

use acm_forest::{FileKind, Layer};
use acm_inventory::{TestFile, subject_of};
use acm_source::{Source, is_script};
use acm_survey::classify;
use rayon::prelude::*;

use crate::placement::nearness;
use crate::{Choice, Planner};

/// A package with fewer tests of the source's kind borrows from its workspace.
const ENOUGH_EXAMPLES: usize = 12;
const VOTERS: usize = 12;

type Names = BTreeSet<String>;

/// An existing test, and the code that it is for.
pub(crate) struct Example {
    pub path: String,
    pub kind: Option<FileKind>,
    /// Which of its layer's `testImports` it has.
    harness: Vec<bool>,
    /// The packages that it imports or mocks.
    setup: Names,
    subject: Profile,
}

#[derive(Default)]
struct Profile {
    packages: Names,
    /// Those, and every name that it imports.
    names: Names,
}

impl Profile {
    fn of(source: &Source) -> Self {
        let imports = source.imports().iter();
        let packages: Names = imports
            .clone()
            .filter(|each| each.is_package())
            .map(|each| each.module.clone())
            .collect();
        let names = imports.flat_map(|each| &each.names).chain(&packages).cloned().collect();
        Self { packages, names }
    }
}

fn overlap(one: &Names, other: &Names) -> f64 {
    let shared = one.intersection(other).count();
    match one.len() + other.len() - shared {
        0 => 1.0,
        all => shared as f64 / all as f64,
    }
}

impl Planner<'_> {
    fn example(&self, test: &TestFile) -> Example {
        let subject = subject_of(&test.path).find_map(|path| self.store.get(&path).ok());
        let kind = |source: &Source| {
            classify(&source.path, &self.repo.package_of(&source.path), self.store)
        };
        Example {
            path: test.path.clone(),
            kind: subject.as_deref().map(kind),
            harness: test
                .layer
                .test_imports
                .iter()
                .map(|name| test.source.imports_name(name))
                .collect(),
            setup: Profile::of(&test.source).packages,
            subject: subject.as_deref().map(Profile::of).unwrap_or_default(),
        }
    }

    fn examples_under(&self, dir: &str, layer: &Layer) -> Arc<Vec<Example>> {
        self.examples.get(&format!("{} {dir}", layer.id), || {
            let tests = self.inventory.tests_under(dir).into_par_iter();
            tests
                .filter(|test| test.layer.id == layer.id && is_script(&test.path))
                .map(|test| self.example(&test))
                .collect()
        })
    }

    /// The tests of the choice's layer that are near enough to learn from.
    pub(crate) fn examples(&self, choice: &Choice) -> Arc<Vec<Example>> {
        let dir = &choice.subject.package.dir;
        let own = self.examples_under(dir, choice.layer);
        let alike = own.iter().filter(|example| example.kind == Some(choice.subject.kind));
        let around =
            self.repo.workspace_dir(dir).or(self.repo.workspaces().is_empty().then_some(""));
        match around.filter(|_| alike.count() < ENOUGH_EXAMPLES) {
            Some(around) => self.examples_under(around, choice.layer),
            None => own,
        }
    }

    pub(crate) fn template(&self, choice: &Choice) -> Option<String> {
        let (subject, examples) = (choice.subject, self.examples(choice));
        let ours = Profile::of(&choice.examined.source);
        let likeness = |example: &Example| {
            let by_kind = if example.kind == Some(subject.kind) { 1.0 } else { 0.4 };
            let by_place = 0.02 * nearness(&example.path, &subject.path).min(8) as f64;
            let by_imports = overlap(&ours.names, &example.subject.names)
                + overlap(&ours.packages, &example.subject.packages);
            by_kind * (0.05 + by_place + by_imports / 2.0)
        };
        let mut ranked: Vec<(f64, &Example)> =
            examples.iter().map(|each| (likeness(each), each)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));

        // What our source imports, and tests tend to import along with their subject.
        let is_followed = |package: &&String| {
            let users = examples.iter().filter(|each| each.subject.packages.contains(*package));
            2 * users.clone().filter(|each| each.setup.contains(*package)).count() > users.count()
        };
        let followed: Names = ours.packages.iter().filter(is_followed).cloned().collect();
        let votes: Vec<(f64, &Example, Names)> = ranked
            .iter()
            .take(VOTERS)
            .map(|&(likeness, voter)| {
                let theirs_alone = &voter.subject.packages - &ours.packages;
                (likeness.powi(2), voter, &(&voter.setup - &theirs_alone) | &followed)
            })
            .collect();
        let total: f64 = votes.iter().map(|(weight, ..)| weight).sum();
        let fitness = |&(likeness, candidate): &(f64, &Example)| {
            let agreement = votes.iter().map(|(weight, voter, setup)| {
                weight
                    * (overlap(setup, &candidate.setup)
                        + f64::from(voter.harness == candidate.harness))
            });
            let is_hinted =
                choice.layer.template_hints.iter().any(|hint| candidate.path.contains(hint));
            10.0 * f64::from(is_hinted) + agreement.sum::<f64>() / total + 0.2 * likeness
        };
        let scored = ranked.iter().rev().map(|entry| (fitness(entry), entry.1));
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, best)| best.path.clone())
    }
}
