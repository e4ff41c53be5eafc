//! Tells when a test says nothing of a source, because it meets what was made from that source beforehand: a
//! build, or what a generator computed with it. No fault reaches those, and a new case would not change that.

use std::cell::LazyCell;
use std::collections::BTreeSet;

use acm_base::prose::code;
use acm_base::text::{self, MIB};
use acm_base::{Cancel, paths};
use acm_forest::files_under;
use acm_runners::Aspect;
use acm_source::{Source, is_script};
use acm_survey::Workspace;

use crate::batch::Measured;
use crate::job::{EarlyRun, Setup};

const BUILD_FOLDERS: [&str; 6] = ["dist", "build", "out", "lib", "esm", "cjs"];
/// A bundle holds many sources, so it may be far larger than any one of them.
const MOST_BUNDLE_BYTES: u64 = 64 * MIB;

/// Whether `path` lies in a build folder beside the folders of `source`.
pub(crate) fn is_in_build(path: &str, source: &str) -> bool {
    paths::ancestors(path).any(|dir| {
        BUILD_FOLDERS.contains(&paths::file_name(dir))
            && !paths::contains(dir, source)
            && !paths::has_folder(dir, &["src"])
            && paths::contains(paths::parent(dir), source)
    })
}

/// Whether `path` is compiled from `source` in place, as `fee.js` lies beside `fee.ts`.
pub(crate) fn is_beside(path: &str, source: &str) -> bool {
    (paths::parent(path), paths::stem(path)) == (paths::parent(source), paths::stem(source))
        && is_plain(path)
        && !is_plain(source)
}

/// Whether Node runs the file as it is.
fn is_plain(path: &str) -> bool {
    ["js", "mjs", "cjs"].contains(&paths::extension(path))
}

/// The path that a relative import of `test` names, where that is in a build of `source`.
pub(crate) fn imported_build(test: &Source, source: &str) -> Option<String> {
    let relative = test.imports().iter().filter(|import| !import.is_package());
    relative
        .map(|import| paths::normalize(&paths::join(paths::parent(&test.path), &import.module)))
        .find(|path| is_in_build(path, source))
}

fn advice(copy: &str, source: &Source) -> String {
    format!(
        "The tests load the compiled {} in place of {}, so no fault in the source can reach them. Import the source in the tests, or delete the compiled file if it is a leftover.",
        code(copy),
        code(&source.path)
    )
}

/// The first of `files` that is compiled from `source`.
fn copy_among<'f>(
    workspace: &Workspace,
    source: &Source,
    files: impl IntoIterator<Item = &'f String>,
) -> Option<&'f String> {
    let root = &workspace.repo.root;
    let unignored = LazyCell::new(|| files_under(root, "", &Cancel::default(), |_| true));
    let text_of = |path: &str| {
        text::read(&paths::absolute(root, path), MOST_BUNDLE_BYTES).unwrap_or_default()
    };
    let names = || source.facts().regions.iter().filter_map(|region| region.name.as_ref());
    let loads = |from: &Source, path: &str| {
        let resolve = |module: &str| workspace.inventory.resolve(&from.path, module);
        from.imports().iter().any(|import| resolve(&import.module).as_deref() == Some(path))
    };
    // Git ignores most builds, and a bundle has another name. One that is committed may well be written by hand, so
    // it takes the source's name and a source that is made to be built.
    let is_built = |path: &String| {
        let is_to_be_built = !is_plain(&source.path) || paths::has_folder(&source.path, &["src"]);
        let has_its_name = paths::stem(path) == paths::stem(&source.path);
        let has_its_names = || {
            let text = text_of(path);
            names().next().is_none() || names().any(|name| text.contains(name))
        };
        is_script(path)
            && is_in_build(path, &source.path)
            && (has_its_name && is_to_be_built || !unignored.contains(path))
            && has_its_names()
    };
    let is_copy =
        |path: &&String| is_beside(path, &source.path) || is_built(path) && !loads(source, path);
    files.into_iter().find(is_copy)
}

/// A file that a run loaded in place of `source`.
pub(crate) fn loaded_copy<'l>(
    workspace: &Workspace,
    source: &Source,
    loaded: &'l BTreeSet<String>,
) -> Option<&'l String> {
    if loaded.contains(&source.path) { None } else { copy_among(workspace, source, loaded) }
}

fn is_made_by(setup: &Setup, workspace: &Workspace, path: &str) -> bool {
    let written = workspace.repo.absolute(path).metadata().and_then(|it| it.modified());
    setup.began.is_some_and(|began| written.is_ok_and(|time| time >= began))
}

/// What to do, where a test may fail only because its build of `source` is absent or out of date. With a `setup`,
/// a build that it has made is known to be current.
pub(crate) fn cause_of_failure(
    workspace: &Workspace,
    source: &Source,
    test: &str,
    loaded: &BTreeSet<String>,
    setup: Option<&Setup>,
) -> Option<String> {
    let imported =
        workspace.store.get(test).ok().and_then(|test| imported_build(&test, &source.path));
    let absent = imported.filter(|path| !workspace.repo.absolute(paths::parent(path)).exists());
    let may_be_old = |copy: &&String| setup.is_none_or(|setup| !is_made_by(setup, workspace, copy));
    let copy =
        absent.as_ref().or_else(|| loaded_copy(workspace, source, loaded).filter(may_be_old))?;
    Some(advice(copy, source))
}

/// What to do, where a test that passes says nothing of `source`.
pub(crate) fn why_no_evidence(
    workspace: &Workspace,
    source: &Source,
    test: &str,
    seen: &Measured,
    setup: &Setup,
) -> Option<String> {
    if seen.unserved.is_some() && !seen.loaded.contains(&source.path) {
        return seen.unserved.clone();
    }
    if let Some(copy) = loaded_copy(workspace, source, &seen.loaded) {
        return Some(advice(copy, source));
    }
    // A real edit would change what was made too, so a test that compares the two fails only under our faults.
    let is_made = |path: &&String| is_made_by(setup, workspace, path);
    let test = workspace.store.get(test).ok();
    let in_a_file = |run: &EarlyRun| {
        let mut met = seen.readings.iter().map(|reading| &reading.path).chain(&seen.loaded);
        Some(made_before(&code(&run.program), &code(met.find(is_made)?), source))
    };
    let in_a_variable = |run: &EarlyRun| {
        let read = seen.readings.iter().filter(|it| it.aspect == Aspect::Variable);
        let name = read.map(|it| &it.path).find(|name| run.later_variables.contains(name))?;
        Some(made_before(&code(&run.program), &format!("the variable {}", code(name)), source))
    };
    let in_a_server = |run: &EarlyRun| {
        seen.asks_a_server.then(|| format!(
            "{} runs {} before the tests, which then ask a server that may hold what it gave. No fault reaches that step, so a failure would prove nothing. Have the tests store that data themselves, or add a test that needs no server.",
            code(&run.program),
            code(&source.path)
        ))
    };
    let in_an_import = || {
        let test = test.as_ref()?;
        let resolve = |module: &str| workspace.inventory.resolve(&test.path, module);
        let imported: Vec<String> =
            test.imports().iter().filter_map(|import| resolve(&import.module)).collect();
        let copy = copy_among(workspace, source, imported.iter().filter(is_made))?;
        Some(made_before("The test command", &code(copy), source))
    };
    let mut early_runs = setup.ran.iter().filter(|run| run.source == source.path);
    early_runs
        .find_map(|run| in_a_file(run).or_else(|| in_a_variable(run)).or_else(|| in_a_server(run)))
        .or_else(in_an_import)
}

fn made_before(maker: &str, made: &str, source: &Source) -> String {
    format!(
        "{maker} makes {made} from {} before the tests, and they read it. No fault reaches that step, so a failure would prove nothing. Write the expected values into a test of their own.",
        code(&source.path)
    )
}
