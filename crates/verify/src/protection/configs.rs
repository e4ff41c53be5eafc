//! Which tests may catch less although they are the same, because of a runner's config.

use std::collections::BTreeSet;

use acm_base::{Result, paths};
use acm_inventory::{is_named_as_test, names_in};
use acm_runners::Runner;
use acm_source::{Code, is_script};
use acm_survey::{Diff, OldFile, Survey, Workspace};
use serde_json::Value;

use super::variables::steered;

/// The keys of a manifest that hold a runner's config.
const RUNNER_KEYS: [&str; 2] = ["jest", "mocha"];
/// These keys and options choose tests by their names.
const NAME_FILTERS: [&str; 3] = ["testNamePattern", "grep", "fgrep"];
const NAME_OPTIONS: [&str; 8] = [
    "-t",
    "-g",
    "-f",
    "--grep",
    "--fgrep",
    "--testNamePattern",
    "--test-name-pattern",
    "--test-skip-pattern",
];

/// The text of a config that the branch changes. Of a manifest, only the runners' keys count.
struct Edit<'e> {
    path: &'e str,
    old: String,
    now: String,
}

fn is_manifest(path: &str) -> bool {
    paths::file_name(path) == "package.json"
}

fn settings_in(path: &str, text: &str) -> String {
    if !is_manifest(path) {
        return text.to_owned();
    }
    let manifest: Value = serde_json::from_str(text).unwrap_or_default();
    RUNNER_KEYS.map(|key| manifest[key].to_string()).join(" ")
}

fn settings_now(workspace: &Workspace, path: &str) -> String {
    settings_in(path, &workspace.store.get(path).unwrap_or_default().text)
}

/// Each word of `settings`, as the import of a file beside the config.
fn modules_in(settings: &str) -> BTreeSet<String> {
    let words = settings.split(|it: char| it.is_whitespace() || "'\"`[],".contains(it));
    let paths = words.filter(|it| it.contains(['/', '.']));
    paths.map(|it| format!("./{}", it.trim_start_matches("<rootDir>/"))).collect()
}

fn has_a_name_filter(settings: &str) -> bool {
    names_in(settings).any(|word| NAME_FILTERS.contains(&word))
}

pub(super) fn leave_out(workspace: &Workspace, test: &str) -> bool {
    workspace.inventory.would_run(paths::parent(test), test, None) == Some(false)
}

/// Whether a test's name may decide if it runs, so that a new title can shut it out.
pub(super) fn filter_by_name(workspace: &Workspace, test: &str) -> bool {
    let in_a_script = |dir: &str| {
        let scripts = workspace.repo.folder(dir).manifest_json()["scripts"].clone();
        let scripts = scripts.as_object().into_iter().flatten();
        let mut of_tests =
            scripts.filter(|it| it.0.contains("test")).filter_map(|it| it.1.as_str());
        of_tests.any(|script| script.split([' ', '=']).any(|word| NAME_OPTIONS.contains(&word)))
    };
    let configs = workspace.inventory.configs(paths::parent(test));
    let mut configs = configs.iter().filter(|it| !it.framework.drives_a_browser());
    configs.any(|it| has_a_name_filter(&settings_now(workspace, &it.path)) || in_a_script(&it.dir))
}

/// The test files that a changed config leaves out, filters by name, robs of a set-up, or gives a stand-in or
/// another variable.
pub(super) fn hampered(survey: &Survey, workspace: &Workspace, diff: &Diff) -> Result<Vec<String>> {
    let is_config = |path: &str| {
        is_manifest(path) || Runner::of_config(path).is_some_and(|(it, _)| !it.drives_a_browser())
    };
    let old_files = diff.old_files(&survey.project, is_config)?;
    let mut tests = Vec::new();
    for path in diff.paths().filter(|path| is_config(path)) {
        let old = old_files.iter().find(|it| it.path == *path).map_or("", |it| &it.text);
        let edit = Edit { path, old: settings_in(path, old), now: settings_now(workspace, path) };
        if edit.old != edit.now {
            tests.extend(edit.shut_out(workspace));
            if edit.drops_assertions((survey, workspace, diff))? {
                tests.extend(edit.unit_tests(workspace));
            }
            tests.extend(edit.given_a_stand_in(workspace)?);
            tests.extend(steered((survey, workspace, diff), path, (&edit.old, &edit.now))?);
        }
    }
    Ok(tests)
}

impl Edit<'_> {
    fn unit_tests(&self, Workspace { inventory, .. }: &Workspace) -> Vec<String> {
        let is_unit_test =
            |test: &&String| inventory.test_at(test).is_some_and(|it| !it.layer.needs_browser());
        inventory
            .paths_under(paths::parent(self.path))
            .iter()
            .filter(is_unit_test)
            .cloned()
            .collect()
    }

    fn shut_out(&self, workspace: &Workspace) -> Vec<String> {
        let is_filtered = has_a_name_filter(&self.now);
        let mut tests = self.unit_tests(workspace);
        tests.retain(|test| is_filtered || leave_out(workspace, test));
        tests
    }

    /// Whether it no longer names a set-up file that asserted something.
    fn drops_assertions(
        &self,
        (survey, workspace, diff): (&Survey, &Workspace, &Diff),
    ) -> Result<bool> {
        let Workspace { inventory, store, .. } = workspace;
        let lost =
            Vec::from_iter(modules_in(&self.old).difference(&modules_in(&self.now)).cloned());
        let was_named =
            |path: &str| lost.iter().any(|it| inventory.would_resolve(self.path, it, path));
        let mut files = diff.old_files(&survey.project, was_named)?;
        files.extend(lost.iter().filter_map(|module| {
            let path = inventory.resolve(self.path, module)?;
            let text = store.get(&path).ok()?.text.clone();
            Some(OldFile { now: Some(path.clone()), path, text })
        }));
        files.retain(|it| is_script(&it.path) && !is_named_as_test(&it.path));
        files.retain(|it| !it.now.as_ref().is_some_and(|now| inventory.is_setup(now)));
        Ok(files.iter().any(|it| Code::of(&it.text).asserts()))
    }

    fn given_a_stand_in(&self, workspace: &Workspace) -> Result<Vec<String>> {
        let has_gained = |file: &str| {
            let name = paths::stem(file);
            self.now.matches(name).count() > self.old.matches(name).count()
        };
        let mut tests = Vec::new();
        for (stand_in, source) in workspace.inventory.stand_ins(self.path)? {
            if has_gained(&stand_in) && is_script(&source) {
                tests.extend(workspace.inventory.importing(&source)?);
            }
        }
        Ok(tests)
    }
}
