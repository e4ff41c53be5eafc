//! Playwright specs. No import shows what a spec loads, so it may load any source of its workspace.

use std::collections::BTreeSet;

use acm_base::{Result, paths};
use acm_runners::TestCommand;
use acm_survey::{Survey, Workspace, classify};

use crate::Targets;

/// The specs that a check runs. Unless `wanted` says all or none, they are those that the branch adds or changes,
/// itself or in a helper.
pub fn specs_to_run(
    survey: &Survey,
    workspace: &Workspace,
    targets: &Targets,
    wanted: Option<bool>,
) -> Result<Vec<String>> {
    let (repo, inventory) = (workspace.repo, &workspace.inventory);
    let changed = survey.diff.iter().flat_map(|diff| &diff.files).map(|file| file.path.as_str());
    let is_of_tests = |path: &&str| {
        repo.absolute(path).is_file()
            && classify(path, &repo.package_of(path), workspace.store).is_test()
    };
    let changed: BTreeSet<&str> = changed.filter(is_of_tests).collect();
    let places = match wanted {
        Some(false) => Vec::new(),
        Some(true) => targets.paths().into_iter().chain(changed.iter().copied()).collect(),
        None => Vec::from_iter(changed.iter().copied()),
    };
    let all: BTreeSet<String> =
        places.iter().flat_map(|it| inventory.specs_around(it).to_vec()).collect();
    let mut specs = Vec::new();
    for spec in all {
        let own = inventory.dependencies(&spec)?.into_iter().chain([spec.clone()]);
        if wanted.is_some() || own.into_iter().any(|path| changed.contains(path.as_str())) {
            specs.push(spec);
        }
    }
    Ok(specs)
}

/// Puts `specs` last among the tests of each target, in place of any others that were once seen to load it.
pub fn relate_specs(
    workspace: &Workspace,
    targets: &Targets,
    related: &mut [Vec<String>],
    specs: &[String],
) {
    let workspace_of = |path: &str| workspace.repo.workspace_dir(path).map(str::to_owned);
    for (path, tests) in targets.paths().into_iter().zip(related) {
        tests.retain(|test| !workspace.inventory.is_spec(test));
        tests.extend(specs.iter().filter(|spec| workspace_of(spec) == workspace_of(path)).cloned());
    }
}

/// The commands that may run `test`, in the order in which to try them. See `TestCommand::all_among`.
pub(crate) fn commands_for(
    workspace: &Workspace,
    test: &str,
    has_company: bool,
) -> std::result::Result<Vec<TestCommand>, String> {
    let Workspace { repo, inventory, .. } = workspace;
    if !inventory.is_spec(test) {
        return TestCommand::all_among(repo, paths::parent(test), has_company);
    }
    let config = inventory.config_of_spec(test).ok_or(
        "No Playwright config was found for these specs. Add one with a `webServer` that starts the dev server.",
    )?;
    Ok(vec![TestCommand::for_spec(repo, &config, test)])
}

/// Tests with the same key have the same commands.
pub(crate) fn key_of_commands<'t>(workspace: &Workspace, test: &'t str) -> &'t str {
    if workspace.inventory.is_spec(test) { test } else { paths::parent(test) }
}
