//! Which tests may catch less because the branch changes a file that the runner loads before them.

use std::collections::BTreeSet;
use std::sync::Arc;

use acm_base::Result;
use acm_inventory::{is_named_as_test, names_in};
use acm_source::{Code, Source, is_script};
use acm_survey::{Diff, Survey, Workspace, classify};

use super::variables::steered;

/// The two versions of a set-up file, or of a helper that one loads.
struct Edit<'e> {
    workspace: &'e Workspace<'e>,
    path: &'e str,
    old: Arc<Source>,
    now: Arc<Source>,
    is_helper: bool,
    /// It calls `expect.extend`, or a set-up file that loads it does.
    extends: bool,
}

/// A set-up file can take a test's protection in four ways. It asserts less, as when it no longer fails on a logged
/// error, or skips tests. It changes what an assertion means. It takes hold of a source, to mock it or to spy on it. Or
/// it sets a variable.
pub(super) fn hampered(survey: &Survey, workspace: &Workspace, diff: &Diff) -> Result<Vec<String>> {
    let mut tests = Vec::new();
    for path in diff.paths().filter(|path| is_script(path)) {
        let Some(edit) = Edit::of((survey, workspace, diff), path)? else { continue };
        tests.extend(edit.weakened()?);
        tests.extend(steered((survey, workspace, diff), path, (&edit.old.text, &edit.now.text))?);
        for (source, _) in edit.sources_in(&edit.now).difference(&edit.sources_in(&edit.old)) {
            tests.extend(workspace.inventory.importing(source)?);
        }
    }
    Ok(tests)
}

fn is_test_code(Workspace { repo, store, .. }: &Workspace, path: &str) -> bool {
    classify(path, &repo.package_of(path), store).is_test()
}

/// With `only_loading`, that is the code which runs as the file loads.
fn code_of(source: &Source, only_loading: bool) -> BTreeSet<Arc<Code>> {
    let setting = source.cases().map(|cases| cases.setting_of(only_loading.then_some("")));
    setting.into_iter().flat_map(|it| it.context.into_iter().chain(it.declarations)).collect()
}

/// The names under which `source` imports `assert` or `expect`.
fn names_that_assert(source: &Source) -> Vec<String> {
    let is_one = |name: &str| names_in(name).any(|it| it == "assert" || it == "expect");
    let imports = source.cases().into_iter().flat_map(|cases| cases.setting_of(None).imports);
    let wanted = imports.filter(|it| is_one(&it.module) || it.name.as_deref().is_some_and(is_one));
    wanted.map(|it| it.local).collect()
}

impl<'e> Edit<'e> {
    fn of(
        (survey, workspace, diff): (&Survey, &'e Workspace<'e>, &Diff),
        path: &'e str,
    ) -> Result<Option<Self>> {
        let Workspace { inventory, store, .. } = workspace;
        let is_helper = !inventory.is_setup(path);
        if is_helper && (is_named_as_test(path) || !is_test_code(workspace, path)) {
            return Ok(None);
        }
        let setups = if is_helper { inventory.setups_loading(path)? } else { Vec::new() };
        if is_helper && setups.is_empty() {
            return Ok(None);
        }
        let old = diff.old_files(&survey.project, |it| it == path)?.pop();
        let text_of = |path: &str| store.get(path).unwrap_or_default();
        let mut files = setups.iter().map(String::as_str).chain([path]);
        Ok(Some(Self {
            workspace,
            path,
            old: store.earlier(path, old.map(|it| it.text).unwrap_or_default()),
            now: text_of(path),
            is_helper,
            extends: files.any(|it| text_of(it).text.contains("expect.extend")),
        }))
    }

    /// All the tests under it, or those that use a matcher which it defines anew.
    fn weakened(&self) -> Result<Vec<String>> {
        let Workspace { inventory, store, .. } = self.workspace;
        let (was, is) = (code_of(&self.old, false), code_of(&self.now, false));
        let aliases = names_that_assert(&self.now);
        let gained = || is.difference(&was);
        let weakens_all =
            self.asserts_less() || gained().any(|it| it.tampers_with_the_runner(&aliases));
        let matchers =
            BTreeSet::from_iter(gained().filter(|_| self.extends).flat_map(|it| it.matchers()));
        if !weakens_all && matchers.is_empty() {
            return Ok(Vec::new());
        }
        let uses_one = |test: &str| {
            store.get(test).is_ok_and(|it| names_in(&it.text).any(|word| matchers.contains(word)))
        };
        let tests = inventory.loading(&[self.path.to_owned()])?.into_iter();
        Ok(tests.filter(|test| weakens_all || uses_one(test)).collect())
    }

    fn asserts_less(&self) -> bool {
        let (was, is) = (code_of(&self.old, self.is_helper), code_of(&self.now, self.is_helper));
        let skips = |source: &Source| names_in(&source.text).filter(|it| *it == "skip").count();
        was.difference(&is).any(|it| it.asserts()) || skips(&self.now) > skips(&self.old)
    }

    /// The project's sources that a version may take hold of, each with whether it mocks that one.
    fn sources_in(&self, version: &Source) -> BTreeSet<(String, bool)> {
        let resolve = |module: &str| self.workspace.inventory.resolve(self.path, module);
        // A helper imports names for the tests that call it.
        let imports = version
            .imports()
            .iter()
            .filter(|it| !self.is_helper || it.is_mocked || it.names.is_empty());
        let files = imports.filter_map(|it| Some((resolve(&it.module)?, it.is_mocked)));
        files.filter(|(path, _)| !is_test_code(self.workspace, path)).collect()
    }
}
