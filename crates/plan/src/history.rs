//! Which tests were committed together with a source.

use std::sync::{Arc, LazyLock};

use acm_base::Memo;
use acm_changes::Git;

use crate::Planner;

/// This is a year or two of a busy repository, and takes some tenths of a second to read.
const MOST_COMMITS: usize = 1_000;
/// A larger commit is a sweep, which ties no test to a source.
const MOST_FILES_OF_A_COMMIT: usize = 20;
/// Each commit of the source counts this much beside the next newer one.
const FADING: f64 = 0.8;
/// This is added to the total, so that a single commit does not pass for a certainty.
const DOUBT: f64 = 0.5;

/// The paths of each commit, the newest first. They are kept by HEAD, so no answer depends on the keeping.
static HISTORIES: LazyLock<Memo<Vec<Vec<String>>>> = LazyLock::new(|| Memo::of_at_most(8));

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Together {
    pub commits: usize,
    /// From 0 to 1: this test's part in the commits that changed the source and a test.
    pub share: f64,
}

impl Planner<'_> {
    /// One for each of `tests`. Without history, as in a shallow clone, all are zero.
    pub(crate) fn changed_together(&self, source: &str, tests: &[&str]) -> Vec<Together> {
        together(&self.history(self.repo.workspace_dir(source).unwrap_or("")), source, tests)
    }

    fn history(&self, dir: &str) -> Arc<Vec<Vec<String>>> {
        let root = &self.repo.root;
        let Ok(git) = Git::open(root) else { return Arc::default() };
        // Deepening a shallow clone adds history, and leaves HEAD where it is.
        let depth = root.join(".git/shallow").metadata().and_then(|file| file.modified()).ok();
        let key = format!("{:?} {depth:?} {dir} {}", git.head(), root.display());
        HISTORIES.get(&key, || {
            let mut commits = git.recent_changes(dir, MOST_COMMITS).unwrap_or_default();
            commits.retain(|paths| (2..=MOST_FILES_OF_A_COMMIT).contains(&paths.len()));
            commits
        })
    }
}

fn together(history: &[Vec<String>], source: &str, tests: &[&str]) -> Vec<Together> {
    let mut found = vec![Together::default(); tests.len()];
    let (mut weight, mut total) = (1.0, DOUBT);
    for paths in history.iter().filter(|paths| paths.iter().any(|path| path == source)) {
        let places: Vec<usize> =
            paths.iter().filter_map(|path| tests.iter().position(|test| test == path)).collect();
        for &place in &places {
            found[place].commits += 1;
            found[place].share += weight / places.len() as f64;
        }
        if !places.is_empty() {
            total += weight;
            weight *= FADING;
        }
    }
    found.iter_mut().for_each(|each| each.share /= total);
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_newer_commit_counts_for_more_and_another_source_for_nothing() {
        let history = ["fee.js new.js", "fee.js old.js", "tax.js other.js"]
            .map(|commit| commit.split(' ').map(str::to_owned).collect());
        let found = together(&history, "fee.js", &["old.js", "new.js", "other.js"]);
        assert!(found[1].share > found[0].share && found[0].commits == 1);
        assert_eq!(found[2], Together::default());
    }
}
