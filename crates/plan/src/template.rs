//! Which existing test to mirror. The tests of similar code each suggest what the new one must set up, and the
//! test that sets up most nearly that is taken.

use crate::examples::{Example, Imports, Names, overlap};
use crate::placement::nearness;
use crate::{Choice, Planner};

/// The tests of this many sources, those most like ours, make the suggestions.
const VOTERS: usize = 20;
/// How much the likeness of a source counts where it is of another kind, in our package, or in our workspace.
const OTHER_KIND: f64 = 0.4;
const SAME_PACKAGE: f64 = 3.0;
const SAME_WORKSPACE: f64 = 2.0;
/// Sources that share nothing are still a little alike, and more so for each folder that they share.
const LEAST_LIKENESS: f64 = 0.05;
const FOR_A_SHARED_FOLDER: f64 = 0.03;
const MOST_SHARED_FOLDERS: usize = 8;
/// Beside its agreement with the suggestions, a test gains this much of its source's likeness.
const FOR_LIKENESS: f64 = 0.2;
/// The user's `templateHints` outweigh everything else.
const FOR_A_HINT: f64 = 10.0;

/// The package of a module, such as `@scope/name` for `@scope/name/alpha`.
fn package_name(module: &str) -> &str {
    let mut slashes = module.match_indices('/').map(|(at, _)| at);
    &module[..slashes.nth(usize::from(module.starts_with('@'))).unwrap_or(module.len())]
}

impl Planner<'_> {
    fn likeness(&self, choice: &Choice, ours: &Imports, example: &Example) -> f64 {
        let subject = choice.subject;
        let by_kind = if example.kind == Some(subject.kind) { 1.0 } else { OTHER_KIND };
        let by_home = if example.package_dir == subject.package.dir {
            SAME_PACKAGE
        } else if self.repo.workspace_dir(&example.path) == self.repo.workspace_dir(&subject.path) {
            SAME_WORKSPACE
        } else {
            1.0
        };
        let shared_folders = nearness(&example.path, &subject.path).min(MOST_SHARED_FOLDERS);
        let by_imports = f64::midpoint(
            overlap(&ours.names, &example.subject.names),
            overlap(&ours.packages, &example.subject.packages),
        );
        by_kind
            * by_home
            * (LEAST_LIKENESS + FOR_A_SHARED_FOLDER * shared_folders as f64 + by_imports)
    }

    /// What `voter` sets up, without what only its own source needs or only its own package has.
    fn suggestion(&self, choice: &Choice, ours: &Imports, voter: &Example) -> Names {
        let is_needless = |module: &str| {
            let name = package_name(module);
            voter.subject.packages.contains(module) && !ours.packages.contains(module)
                || self.repo.depends_on(&voter.package_dir, name)
                    && !self.repo.depends_on(&choice.subject.package.dir, name)
        };
        voter.setup.iter().filter(|module| !is_needless(module)).cloned().collect()
    }

    pub(crate) fn template(&self, choice: &Choice) -> Option<String> {
        let (examples, ours) = (self.examples(choice), Imports::of(&choice.examined.source));
        let mut ranked: Vec<(f64, &Example)> =
            examples.iter().map(|each| (self.likeness(choice, &ours, each), &**each)).collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0));

        // A package is followed where most tests of the sources that import it import it too.
        let is_followed = |package: &&String| {
            let users = examples.iter().filter(|each| each.subject.packages.contains(*package));
            2 * users.clone().filter(|each| each.setup.contains(*package)).count() > users.count()
        };
        let followed: Names = ours.packages.iter().filter(is_followed).cloned().collect();
        let vote = |&(likeness, voter): &(f64, &Example)| {
            (
                likeness.powi(2),
                voter.harness.clone(),
                &self.suggestion(choice, &ours, voter) | &followed,
            )
        };
        let votes: Vec<(f64, Vec<bool>, Names)> = ranked.iter().take(VOTERS).map(vote).collect();
        let total: f64 = votes.iter().map(|(weight, ..)| weight).sum();
        let fitness = |&(likeness, candidate): &(f64, &Example)| {
            let agreement = votes.iter().map(|(weight, harness, setup)| {
                weight
                    * (overlap(setup, &candidate.setup) + f64::from(*harness == candidate.harness))
            });
            let is_hinted =
                choice.layer.template_hints.iter().any(|hint| candidate.path.contains(hint));
            FOR_A_HINT * f64::from(is_hinted)
                + agreement.sum::<f64>() / total
                + FOR_LIKENESS * likeness
        };
        // A test that already runs the source has set up all that it needs.
        let neighbours = self.tests_that_drive(choice);
        if ranked.iter().any(|(_, example)| neighbours.contains(&example.path)) {
            ranked.retain(|(_, example)| neighbours.contains(&example.path));
        }
        let scored = ranked.iter().rev().map(|entry| (fitness(entry), entry.1));
        scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, best)| best.path.clone())
    }
}
