//! Some test files, with the test code that they bring along. Only that code can assert, or throw on purpose.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use acm_source::{RegionId, Source, is_script};
use acm_survey::{Workspace, classify};

use crate::job::real_path;

/// A file that imports one of these is written for tests, wherever it lies.
const TEST_PACKAGES: [&str; 6] =
    ["@jest/globals", "@testing-library/", "chai", "node:test", "supertest", "vitest"];

pub(crate) struct TestCode {
    pub files: Vec<String>,
    pub sources: Vec<Arc<Source>>,
    /// For each of `sources`, the regions that hold an assertion.
    pub assertions: Vec<HashSet<RegionId>>,
    /// The whole path of each of `sources`, as a stack may spell it.
    spellings: HashSet<String>,
}

impl TestCode {
    pub fn of(workspace: &Workspace, files: Vec<String>) -> Self {
        let mut sources: Vec<_> =
            files.iter().filter_map(|test| workspace.store.get(test).ok()).collect();
        sources.extend(helpers_of(workspace, &sources));
        let is_product = |from: &Source, module: &str| {
            let path = workspace.inventory.resolve(&from.path, module);
            path.is_some_and(|path| sources.iter().all(|it| it.path != path))
        };
        let assertions =
            sources.iter().map(|it| it.assertions(&|module| is_product(it, module))).collect();
        let root = &workspace.repo.root;
        let spellings =
            sources.iter().flat_map(|it| [root.join(&it.path), real_path(root, &it.path)]);
        let spellings = spellings.map(|path| path.to_string_lossy().replace('\\', "/")).collect();
        Self { files, sources, assertions, spellings }
    }

    /// `file` is the whole path in a frame of a stack.
    pub fn has_file(&self, file: &str) -> bool {
        self.spellings.contains(file)
    }
}

/// Whether a file outside the folders of tests is written for them.
fn uses_a_test_library(source: &Source) -> bool {
    let is_for_tests = |module: &str| {
        TEST_PACKAGES.iter().any(|it| module == *it || it.ends_with('/') && module.starts_with(it))
    };
    source.imports().iter().any(|import| is_for_tests(&import.module))
        || source.text.contains("expect(") && acm_faults::uses_global(source, "expect")
}

fn helpers_of(workspace: &Workspace, tests: &[Arc<Source>]) -> Vec<Arc<Source>> {
    let mut seen: BTreeSet<String> = tests.iter().map(|test| test.path.clone()).collect();
    let (mut helpers, mut waiting) = (Vec::new(), tests.to_vec());
    while let Some(source) = waiting.pop() {
        let imported = source
            .imports()
            .iter()
            .filter_map(|import| workspace.inventory.resolve(&source.path, &import.module));
        for path in imported.filter(|path| is_script(path) && seen.insert(path.clone())) {
            let Ok(helper) = workspace.store.get(&path) else { continue };
            let kind = classify(&path, &workspace.repo.package_of(&path), workspace.store);
            if kind.is_test() || uses_a_test_library(&helper) {
                helpers.push(Arc::clone(&helper));
                waiting.push(helper);
            }
        }
    }
    helpers
}
