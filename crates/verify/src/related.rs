//! Which tests may load a source.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, UNIX_EPOCH};

use acm_base::{Result, paths};
use acm_inventory::is_own_test;
use acm_survey::Workspace;

use crate::stored::Record;
use crate::{Cache, Targets, compiled};

/// The tests of each target, the nearest first: those that import it, and those that were once seen to load it.
pub fn related_tests(
    workspace: &Workspace,
    targets: &Targets,
    cache: &Cache,
) -> Result<Vec<Vec<String>>> {
    related_by(workspace, targets, &cache.all())
}

pub(crate) fn related_by(
    workspace: &Workspace,
    targets: &Targets,
    records: &[Record],
) -> Result<Vec<Vec<String>>> {
    let mut seen: HashMap<&str, BTreeSet<&String>> = HashMap::new();
    for record in records.iter().filter(|it| workspace.repo.absolute(&it.turn.file).is_file()) {
        for (path, _) in record.entries.iter().filter(|(_, entry)| entry.is_loaded()) {
            seen.entry(path).or_default().insert(&record.turn.file);
        }
    }
    let of_target = |path: &str| {
        let mut tests = tests_of(workspace, path)?;
        let more = seen.get(path).into_iter().flatten().filter(|test| !tests.contains(test));
        tests.extend(more.map(|&test| test.clone()).collect::<Vec<_>>());
        Ok(tests)
    };
    targets.paths().into_iter().map(of_target).collect()
}

/// The tests that have caught a fault of a source, and those that load it and were edited since they ran. A work
/// item counted on the first, and may have asked for that edit.
pub fn tests_that_mattered(workspace: &Workspace, cache: &Cache, source: &str) -> BTreeSet<String> {
    let has_mattered = |record: &Record| {
        let Some(entry) = record.entries.get(source) else { return false };
        let has_caught = entry.marks.values().any(|mark| mark.catcher.is_some());
        has_caught && workspace.repo.absolute(&record.turn.file).is_file()
            || entry.is_loaded() && is_written_after(workspace, &record.turn.file, record.made)
    };
    cache.all().into_iter().filter(has_mattered).map(|record| record.turn.file).collect()
}

fn is_written_after(workspace: &Workspace, path: &str, millis: u64) -> bool {
    let written = workspace.repo.absolute(path).metadata().and_then(|it| it.modified()).ok();
    let since_epoch = written.and_then(|time| time.duration_since(UNIX_EPOCH).ok());
    since_epoch.is_some_and(|time| time > Duration::from_millis(millis))
}

/// The tests that may load a source, the nearest first. Its own test may start it as a program.
fn tests_of(workspace: &Workspace, path: &str) -> Result<Vec<String>> {
    let dir = workspace.repo.package_of(path).dir;
    let mut tests = workspace.inventory.related(path, false)?;
    if tests.is_empty() {
        tests = tests_of_a_build(workspace, path, &dir);
        // A test may start it as a program. Too many texts name an `index`.
        if paths::stem(path) != "index" {
            let more = workspace.inventory.naming(&[path.to_owned()])?.into_iter();
            tests.extend(more.filter(|test| !tests.contains(test)).collect::<Vec<_>>());
        }
        for loader in workspace.inventory.loaders_by_name(&dir, path).iter() {
            let more = workspace.inventory.related(loader, false)?.into_iter();
            tests.extend(more.filter(|test| !tests.contains(test)).collect::<Vec<_>>());
        }
    }
    let mut own = workspace.inventory.namesakes(&dir, path);
    own.retain(|test| {
        let needs_browser =
            workspace.inventory.test_at(test).is_none_or(|it| it.layer.needs_browser());
        is_own_test(test, path) && !needs_browser && !tests.contains(test)
    });
    Ok([own, tests].concat())
}

/// The tests of its package that import from a build folder. A run of them tells what they really load.
fn tests_of_a_build(workspace: &Workspace, path: &str, dir: &str) -> Vec<String> {
    let imports_a_build = |test: &&String| {
        let Ok(source) = workspace.store.get(test) else { return false };
        let is_copy = |other: String| {
            compiled::is_in_build(&other, path) || compiled::is_beside(&other, path)
        };
        let mut resolved = source
            .imports()
            .iter()
            .filter_map(|import| workspace.inventory.resolve(test, &import.module));
        compiled::imported_build(&source, path).is_some() || resolved.any(is_copy)
    };
    workspace.inventory.paths_under(dir).iter().filter(imports_a_build).cloned().collect()
}
