//! Which test to extend for a source that has none of its own name.

use std::cmp::{Ordering, Reverse};
use std::sync::Arc;

use acm_base::paths;
use acm_base::prose::count;
use acm_base::test_paths::TEST_FOLDERS;
use acm_forest::FileKind;
use acm_inventory::{
    Affinity, Candidate, Topic, is_named_as_test, is_namesake, is_own_test, is_test_of_its_module,
};

use acm_source::is_script_or_component;

use crate::placement::{Site, nearness};
use crate::{Choice, Planner};

/// With this share of tests named for no source, a new file of the source's name would be the odd one out.
const SHARE_OF_A_HABIT: f64 = 0.4;
/// This is on the scale of [`Affinity::score`], and was fitted along with that.
const FOR_HISTORY: f64 = 3.4;
/// History seldom overturns a lead as large as this, so it is not read.
const DECISIVE_LEAD: f64 = 2.5;
/// A sign that is weaker than this is not given as a reason.
const WORTH_A_WORD: f64 = 0.6;
/// The parts of a test's name that say what kind of file it is.
const MARKS: &[&str] = &["browser", "test", "spec", "e2e-spec", "integration", "unit"];

/// A test that loads the source, with what speaks for extending it.
pub(crate) struct Contender {
    pub path: String,
    affinity: Affinity,
    runs_it: bool,
    shared_commits: usize,
    score: f64,
}

impl Contender {
    /// Having run the changed function is measured, and so outweighs every guess.
    fn likelier_first(&self, other: &Self) -> Ordering {
        other.runs_it.cmp(&self.runs_it).then(other.score.total_cmp(&self.score))
    }

    fn reason(&self) -> String {
        let Affinity {
            named_for_function,
            named_for_lines,
            in_its_folder,
            titles,
            code,
            nearby_code,
        } = self.affinity;
        let signs = [
            self.runs_it.then(|| "it runs the changed function".to_owned()),
            (named_for_function.max(named_for_lines) >= WORTH_A_WORD)
                .then(|| "it is named for the changed code".to_owned()),
            (in_its_folder >= WORTH_A_WORD).then(|| "its folder is named for that code".to_owned()),
            (titles >= WORTH_A_WORD).then(|| "its titles share words with that code".to_owned()),
            (code.max(nearby_code) >= WORTH_A_WORD).then(|| "it uses the same names".to_owned()),
            (self.shared_commits > 0).then(|| {
                format!("it changed with the source in {}", count(self.shared_commits, "commit"))
            }),
        ];
        let signs: Vec<String> = signs.into_iter().flatten().collect();
        if signs.is_empty() { "it loads the source".to_owned() } else { signs.join("; ") }
    }
}

impl Planner<'_> {
    /// A route is reached over HTTP, so its tests are named for the API even where all others are named for a file.
    fn names_tests_by_feature(&self, choice: &Choice) -> bool {
        let (subject, layer) = (choice.subject, choice.layer);
        if layer.is_custom || layer.is_placed_by_user || !layer.is_neighbor() {
            return false;
        }
        if subject.kind == FileKind::BackendRouter && !subject.package.is_backstage {
            return true;
        }
        let workspace = self.repo.workspace_dir(&subject.path).unwrap_or("");
        let has_habit = |dir: &str| {
            (self.may_read)(&self.repo.absolute(dir))
                && self.inventory.share_named_by_feature(dir) >= SHARE_OF_A_HABIT
        };
        has_habit(&subject.package.dir) || has_habit(workspace)
    }

    /// The likeliest first. Empty where tests are named for their sources.
    pub(crate) fn contenders(&self, choice: &Choice) -> Arc<Vec<Contender>> {
        if !self.names_tests_by_feature(choice) {
            return Arc::default();
        }
        self.ranked(choice)
    }

    fn ranked(&self, choice: &Choice) -> Arc<Vec<Contender>> {
        self.contenders.get(&choice.subject.path, || self.rank_contenders(choice))
    }

    fn rank_contenders(&self, choice: &Choice) -> Vec<Contender> {
        let (path, examined) = (&choice.subject.path, choice.examined);
        let lines = if self.is_scan { examined.work_lines() } else { examined.lines.clone() };
        let topic = match &examined.base {
            Some(base) if lines.is_empty() => Topic::of(&base.source, &base.removed),
            _ => Topic::of(&examined.source, &lines),
        };
        // It fails only when the call is cancelled, which the caller then finds out for itself.
        let candidates = self.inventory.candidates(path, &topic).unwrap_or_default();
        let seen = examined.proof.as_ref().map_or(&[][..], |proof| &proof.tests_of_the_change);
        let contender = |Candidate { path, affinity }| {
            let runs_it = seen.contains(&path);
            Contender { path, affinity, runs_it, shared_commits: 0, score: affinity.score() }
        };
        let mut contenders: Vec<Contender> = candidates.into_iter().map(contender).collect();
        contenders.retain(|test| (self.may_read)(&self.repo.absolute(&test.path)));
        // The sorts are stable, so the nearest of equals comes first.
        contenders.sort_by_key(|test| Reverse(nearness(&test.path, path)));
        contenders.sort_by(Contender::likelier_first);
        if let [first, second, ..] = &contenders[..]
            && first.score - second.score < DECISIVE_LEAD
        {
            let tests = Vec::from_iter(contenders.iter().map(|test| test.path.as_str()));
            let shared = self.changed_together(path, &tests);
            for (contender, shared) in contenders.iter_mut().zip(shared) {
                contender.shared_commits = shared.commits;
                contender.score += FOR_HISTORY * shared.share;
            }
            contenders.sort_by(Contender::likelier_first);
        }
        contenders
    }

    /// A new source that no test is named for is a new feature, and gets a new file beside the likeliest test.
    pub(crate) fn site_by_habit(&self, choice: &Choice) -> Option<Site> {
        let contenders = self.contenders(choice);
        let best = contenders.first()?;
        let is_new = !self.is_scan && choice.examined.base.is_none();
        if !is_new || best.runs_it || best.affinity.named_for_function >= WORTH_A_WORD {
            return Some(Site::extending(best.path.clone(), best.reason()));
        }
        // Where tests lie among the sources, a new one belongs beside its own.
        if !paths::has_folder(&best.path, TEST_FOLDERS) {
            return None;
        }
        let output =
            paths::join(paths::parent(&best.path), &named_like(&best.path, &choice.subject.path));
        Some(Site {
            output,
            template: Some(best.path.clone()),
            reason: "no test is about this new file, and the nearest in topic lies here".to_owned(),
        })
    }

    /// Even where tests are named for their sources, some are tested under another name. Backstage's are not.
    pub(crate) fn site_by_exception(&self, choice: &Choice) -> Option<Site> {
        let (subject, examined) = (choice.subject, choice.examined);
        if subject.package.is_backstage {
            return None;
        }
        let (path, is_old) = (&subject.path, !self.is_scan && examined.base.is_some());
        let has_one_spec = self.is_among_untested_sources(choice);
        let is_about_it = |test: &&Contender| {
            let is_its_spec = is_test_of_its_module(&test.path, path) && has_one_spec;
            self.repo.package_of(&test.path).dir == subject.package.dir
                && (is_its_spec
                    || is_namesake(&test.path, path) && !self.has_subject(&test.path)
                    || is_old && test.shared_commits > 0)
        };
        let contenders = self.ranked(choice);
        let best = contenders.iter().find(is_about_it)?;
        Some(Site::extending(best.path.clone(), best.reason()))
    }

    /// Whether most other sources of its folder have no test of their own either.
    fn is_among_untested_sources(&self, choice: &Choice) -> bool {
        let (path, package) = (&choice.subject.path, &choice.subject.package);
        let files = self.inventory.files(&package.dir);
        let siblings = files.iter().filter(|it| {
            paths::parent(it) == paths::parent(path)
                && is_script_or_component(it)
                && !is_named_as_test(it)
                && paths::stem(it) != "index"
        });
        let has_its_own = |source: &&String| {
            self.inventory
                .namesakes(&package.dir, source)
                .iter()
                .any(|test| is_own_test(test, source))
        };
        let (tested, untested): (Vec<_>, Vec<_>) = siblings.partition(has_its_own);
        untested.len() > tested.len() + 1
    }
}

/// `fee.browser.test.ts` for `lib/fee.ts`, where `test` is `cart.browser.test.ts`.
fn named_like(test: &str, source: &str) -> String {
    let first_name = paths::file_name(source).split('.').next().unwrap_or_default();
    let name = match first_name.trim_start_matches('+') {
        "index" | "route" | "server" if source.contains('/') => {
            paths::file_name(paths::parent(source))
        }
        own => own,
    };
    let marks = paths::stem(test).split('.').skip(1).filter(|part| MARKS.contains(part));
    let has_jsx = matches!(paths::extension(source), "tsx" | "jsx");
    let extension = paths::extension(if has_jsx { source } else { test });
    let parts = [name].into_iter().chain(marks).chain([extension]);
    parts.collect::<Vec<_>>().join(".")
}

#[cfg(test)]
mod tests {
    use super::named_like;

    #[test]
    fn a_new_test_takes_the_ending_of_its_neighbour() {
        for (test, source, expected) in [
            ("test/res.send.js", "lib/fee.js", "fee.js"),
            ("tests/cart.browser.test.ts", "src/fee/fee.svelte.ts", "fee.browser.test.ts"),
            ("test/api.notes.e2e-spec.ts", "src/fees/fees.controller.ts", "fees.e2e-spec.ts"),
            ("test/cart.test.ts", "src/fee/index.ts", "fee.test.ts"),
            ("test/cart.test.ts", "src/Fee.tsx", "Fee.test.tsx"),
        ] {
            assert_eq!(named_like(test, source), expected);
        }
    }
}
