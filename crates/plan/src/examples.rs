//! The existing tests that a new one learns from: those of its package, or where these are few, those of its
//! workspace, and then some of other workspaces.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;

use acm_base::paths;
use acm_forest::{FileKind, Layer};
use acm_inventory::{TestFile, is_named_as_test, is_test_support, subject_of};
use acm_source::{Source, is_script};
use acm_survey::classify;
use rayon::prelude::*;

use crate::layer_folder::words;
use crate::{Choice, Planner};

/// This many tests of the source's kind show the habits of a package.
const ENOUGH_IN_A_PACKAGE: usize = 12;
/// A workspace has enough with this many tests of the source's kind, or with one among `ENOUGH_IN_A_PACKAGE` of its
/// layer. The bar is low because looking further takes a walk of the repository.
const ENOUGH_IN_A_WORKSPACE: usize = 6;
/// This many tests are taken from other workspaces. Twice as many are picked by their paths and read, since some
/// are of another layer.
const MOST_FROM_AFAR: usize = 120;
/// These words in a package's name say what kind of code it holds.
const ROLES: [&str; 5] = ["backend", "module", "common", "node", "react"];
/// An overlap is sorted as a whole number of thousandths, because a float is no sort key.
const OVERLAP_STEPS: f64 = 1000.0;

pub(crate) type Names = BTreeSet<String>;

/// An existing test, and the code that it is for.
pub(crate) struct Example {
    pub path: String,
    pub kind: Option<FileKind>,
    pub package_dir: String,
    /// Which of its layer's `testImports` it has.
    pub harness: Vec<bool>,
    /// The packages that it imports or mocks.
    pub setup: Names,
    pub subject: Imports,
}

#[derive(Default)]
pub(crate) struct Imports {
    pub packages: Names,
    /// The packages, and every name that the file imports.
    pub names: Names,
}

impl Imports {
    pub fn of(source: &Source) -> Self {
        let imports = source.imports().iter();
        let packages = imports.clone().filter(|each| each.is_package());
        let packages: Names = packages.map(|each| each.module.clone()).collect();
        let names = imports.flat_map(|each| &each.names).chain(&packages).cloned().collect();
        Self { packages, names }
    }
}

impl Planner<'_> {
    /// The source that a test is for: its namesake, or else the first module of the project that it imports.
    fn subject_of_test(&self, test: &TestFile) -> Option<Arc<Source>> {
        let imported = test.source.imports().iter();
        let own =
            imported.filter(|it| !it.is_package() && !it.is_mocked && !is_test_support(&it.module));
        let resolved = own.filter_map(|it| self.inventory.resolve(&test.path, &it.module));
        subject_of(&test.path).chain(resolved).find_map(|path| self.store.get(&path).ok())
    }

    fn example(&self, test: &TestFile) -> Example {
        let (subject, package) = (self.subject_of_test(test), self.repo.package_of(&test.path));
        let names = test.layer.test_imports.iter();
        Example {
            path: test.path.clone(),
            kind: subject.as_ref().map(|source| classify(&source.path, &package, self.store)),
            package_dir: package.dir,
            harness: names.map(|name| test.source.imports_name(name)).collect(),
            setup: Imports::of(&test.source).packages,
            subject: subject.as_deref().map(Imports::of).unwrap_or_default(),
        }
    }

    fn examples_under(&self, dir: &str, layer: &Layer) -> Arc<Vec<Arc<Example>>> {
        self.examples.get(&format!("{} {dir}", layer.id), || {
            let tests = self.inventory.tests_under(dir).into_par_iter();
            tests
                .filter(|test| test.layer.id == layer.id && is_script(&test.path))
                .map(|test| Arc::new(self.example(&test)))
                .collect()
        })
    }

    /// The words of a path within its package, its ending, and the role of that package.
    fn signs_of(&self, path: &str) -> Names {
        let (package, inner) =
            path.split_once("/src/").unwrap_or((paths::parent(path), paths::file_name(path)));
        let roles = ROLES.iter().filter(|role| paths::file_name(package).contains(*role));
        let mut signs = words(paths::join(paths::parent(inner), paths::stem(inner)).as_str());
        signs.extend(
            roles.map(|role| format!("@{role}")).chain([paths::extension(path).to_owned()]),
        );
        signs
    }

    fn examples_from_afar(&self, choice: &Choice, workspace: &str) -> Vec<Arc<Example>> {
        let all = self.signs.get("", || {
            let tests = self.inventory.paths_under("");
            let scripts = tests.par_iter().filter(|test| is_named_as_test(test));
            scripts.map(|test| (test.clone(), self.signs_of(test))).collect()
        });
        let ours = self.signs_of(&choice.subject.path);
        let mut others: Vec<_> =
            all.iter().filter(|(test, _)| !paths::contains(workspace, test)).collect();
        others.sort_by_cached_key(|(_, signs)| {
            Reverse((OVERLAP_STEPS * overlap(&ours, signs)) as u32)
        });
        others.truncate(2 * MOST_FROM_AFAR);
        let tests = others.par_iter().filter_map(|(test, _)| self.inventory.test_at(test));
        let mut tests: Vec<TestFile> =
            tests.filter(|test| test.layer.id == choice.layer.id).collect();
        tests.truncate(MOST_FROM_AFAR);
        tests
            .par_iter()
            .map(|test| self.far_examples.get(&test.path, || self.example(test)))
            .collect()
    }

    /// The tests to learn from, which are all of the choice's layer.
    pub(crate) fn examples(&self, choice: &Choice) -> Arc<Vec<Arc<Example>>> {
        let (subject, layer) = (choice.subject, choice.layer);
        let alike =
            |all: &[Arc<Example>]| all.iter().filter(|it| it.kind == Some(subject.kind)).count();
        let may_read = |dir: &&str| (self.may_read)(&self.repo.absolute(dir));
        let own = self.examples_under(&subject.package.dir, layer);
        let workspace = self.repo.workspace_dir(&subject.package.dir);
        let around = workspace.or(self.repo.workspaces().is_empty().then_some("")).filter(may_read);
        let Some(around) = around else { return own };
        if alike(&own) >= ENOUGH_IN_A_PACKAGE {
            return own;
        }
        let near = self.examples_under(around, layer);
        let is_enough = alike(&near) >= ENOUGH_IN_A_WORKSPACE
            || alike(&near) > 0 && near.len() >= ENOUGH_IN_A_PACKAGE;
        if is_enough || workspace.is_none() || !may_read(&"") {
            return near;
        }
        Arc::new(near.iter().cloned().chain(self.examples_from_afar(choice, around)).collect())
    }
}

pub(crate) fn overlap(one: &Names, other: &Names) -> f64 {
    let shared = one.intersection(other).count();
    match one.len() + other.len() - shared {
        0 => 1.0,
        all => shared as f64 / all as f64,
    }
}
