//! The tests that a change can break, whatever the type of its files. They must all pass.

use std::collections::{BTreeMap, BTreeSet};

use acm_base::{Memo, Result, paths};
use acm_changes::Status;
use acm_forest::FileKind;
use acm_runners::TestCommand;
use acm_survey::{Cause, Diff, Survey, Workspace, classify};

use crate::Cache;

/// Most hidden files are for git, an editor or a linter. Those that start so are read as the tests run.
const HIDDEN_SETTINGS: [&str; 4] = [".browserslistrc", ".env", ".mocharc", ".npmrc"];

/// Gives the tests that the change touches, and those that may load, read or start one of its files.
pub fn breakable_tests(
    survey: &Survey,
    workspace: &Workspace,
    cache: &Cache,
    is_wanted: &dyn Fn(&str) -> bool,
) -> Result<Vec<String>> {
    let Some(diff) = &survey.diff else { return Ok(Vec::new()) };
    let (repo, inventory) = (workspace.repo, &workspace.inventory);
    let mut by_workspace: BTreeMap<Option<&str>, Vec<String>> = BTreeMap::new();
    for file in diff.files.iter().filter(|file| is_wanted(&file.path)) {
        for path in file
            .renamed_from
            .iter()
            .filter(|it| !survey.project.is_elsewhere(it))
            .chain([&file.path])
        {
            by_workspace.entry(repo.workspace_dir(path)).or_default().push(path.clone());
        }
    }
    let known = Memo::default();
    let commands_of = |test: &str| {
        let dir = paths::parent(test);
        known.get(dir, || TestCommand::all_for(repo, dir).unwrap_or_default())
    };
    let tools = survey.left_out().filter(|it| matches!(it.0, Cause::Tooling | Cause::ToolConfig));
    let tools: Vec<&str> = tools.map(|it| it.1).filter(|path| is_wanted(path)).collect();
    let (records, mut tests) = (cache.all(), BTreeSet::new());
    for changed in by_workspace.values() {
        tests.extend(inventory.loading(changed)?);
        tests.extend(inventory.naming(changed)?);
        let mut packages = BTreeSet::new();
        for path in changed.iter().filter(|path| is_data(workspace, diff, path)) {
            if inventory.loading(std::slice::from_ref(path))?.is_empty() {
                packages.insert(repo.package_of(path).dir);
            }
        }
        let has_read_one = records.iter().filter(|it| changed.iter().any(|path| it.rests_on(path)));
        let readers: BTreeSet<&String> = has_read_one.map(|record| &record.turn.file).collect();
        // A build or a generator before the runner may use any of the project's tools.
        let is_affected = |command: &TestCommand| {
            changed.iter().any(|path| command.files().contains(path))
                || command.prepares() && tools.iter().any(|it| paths::contains(&command.dir, it))
        };
        let all = inventory.unit_tests_around(&changed[0])?.into_iter().map(|(test, _)| test);
        tests.extend(all.filter(|test| {
            readers.contains(test)
                || packages.contains(&repo.package_of(test).dir)
                || commands_of(test).iter().any(is_affected)
        }));
    }
    // A test that no command runs cannot make one fail.
    Ok(tests.into_iter().filter(|test| !commands_of(test).is_empty()).collect())
}

/// Whether a library may find the file by itself, as it does a template, a schema or its own settings. Any test of
/// the package may then depend on it.
fn is_data(workspace: &Workspace, diff: &Diff, path: &str) -> bool {
    let is_hidden = path.split('/').any(|name| name.starts_with('.'));
    let is_setting = HIDDEN_SETTINGS.iter().any(|start| paths::file_name(path).starts_with(start));
    let is_stray = diff.files.iter().any(|it| it.path == path && it.status == Status::Untracked);
    let kind = classify(path, &workspace.repo.package_of(path), workspace.store);
    !acm_source::is_code(path)
        && !workspace.store.is_script(path)
        && !matches!(kind, FileKind::Docs | FileKind::E2eTest | FileKind::Platform)
        && (is_setting || !is_hidden && !is_stray)
}
