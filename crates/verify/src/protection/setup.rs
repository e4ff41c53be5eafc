//! Which tests may catch less because the branch changes a file that the runner loads before them.

use std::collections::BTreeSet;

use acm_base::Result;
use acm_inventory::names_in;
use acm_source::{Source, is_script};
use acm_survey::{Diff, Survey, Workspace, classify};

use super::variables::steered;

/// A set-up file can take a test's protection in three ways. It asserts less, as when it no longer fails on a logged
/// error, or skips tests. It takes hold of a source, to mock it or to spy on it. Or it sets a variable.
pub(super) fn hampered(survey: &Survey, workspace: &Workspace, diff: &Diff) -> Result<Vec<String>> {
    let Workspace { inventory, store, .. } = workspace;
    let is_setup = |path: &str| is_script(path) && inventory.is_setup(path);
    let old_files = diff.old_files(&survey.project, is_setup)?;
    let mut tests = Vec::new();
    for path in diff.paths().filter(|path| is_setup(path)) {
        let old = old_files.iter().find(|it| it.path == *path);
        let old = store.earlier(path, old.map(|it| it.text.clone()).unwrap_or_default());
        let now = store.get(path).unwrap_or_default();
        if asserts_less(&old, &now) {
            tests.extend(inventory.loading(std::slice::from_ref(path))?);
        }
        tests.extend(steered((survey, workspace, diff), path, (&old.text, &now.text))?);
        for (source, _) in sources_in(workspace, &now).difference(&sources_in(workspace, &old)) {
            tests.extend(inventory.importing(source)?);
        }
    }
    Ok(tests)
}

fn asserts_less(old: &Source, now: &Source) -> bool {
    let assertions = |source: &Source| {
        let settings = source.cases().into_iter().map(|cases| cases.setting_of(None));
        let code = settings.flat_map(|it| it.context.into_iter().chain(it.declarations));
        BTreeSet::from_iter(code.filter(|it| it.asserts()))
    };
    let skips = |source: &Source| names_in(&source.text).filter(|it| *it == "skip").count();
    !assertions(old).is_subset(&assertions(now)) || skips(now) > skips(old)
}

/// The project's sources that `setup` imports, each with whether it mocks that one.
fn sources_in(workspace: &Workspace, setup: &Source) -> BTreeSet<(String, bool)> {
    let Workspace { repo, inventory, store, .. } = workspace;
    let imports = setup.imports().iter();
    let files =
        imports.filter_map(|it| Some((inventory.resolve(&setup.path, &it.module)?, it.is_mocked)));
    files.filter(|(path, _)| !classify(path, &repo.package_of(path), store).is_test()).collect()
}
