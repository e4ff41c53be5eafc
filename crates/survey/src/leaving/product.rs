//! What shows that a file is product code, although its name says test, docs or tooling.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use acm_base::paths;
use acm_base::test_paths::{BROWSER_FOLDERS, TEST_FOLDERS, is_named_as_test};
use acm_forest::Package;
use acm_source::{Source, is_code, is_script_or_component};
use rayon::prelude::*;

use super::Judge;
use crate::{Cause, Project, Skip, classify};

/// A framework makes a route of each file under these, so a folder below is a part of a URL.
const ROUTE_FOLDERS: &[&str] = &["routes", "pages", "api"];
/// Under `app` or `routes`, a file with one of these names is a route of Next or SvelteKit.
const ROUTE_FILES: &[&str] = &["page", "route", "layout", "+page", "+server", "+layout"];
/// The keys of a manifest that name what a package runs or offers.
const ENTRY_KEYS: &[&str] = &["main", "module", "browser", "bin", "exports"];
/// Files at the top of a package that start code by its path.
const STARTERS: &[&str] = &["index.html", "manifest.json", "action.yml", "action.yaml", "Procfile"];
const TEST_CALLS: &[&str] = &["describe", "it", "test", "suite", "expect", "expectTypeOf"];

impl Judge<'_> {
    pub(super) fn is_product_after_all(&self, skip: &Skip, package: &Package) -> bool {
        let path = skip.file.as_str();
        if !skip.cause.rests_on_a_name()
            || !is_code(path) && !self.project.store.is_script(path)
            || paths::file_name(path).starts_with('.')
        {
            return false;
        }
        if skip.cause == Cause::Test {
            let source = self.project.store.get(path);
            if source.is_ok_and(|source| calls_a_test_function(&source.text)) {
                return false;
            }
        } else if self.is_entry(path, package) {
            return true;
        }
        skip.cause == Cause::Test && is_routed(package.inner_path(path))
            || self.is_imported_by_product(path, package)
            || self.may_be_loaded_by_product(path, package)
    }

    fn is_entry(&self, path: &str, package: &Package) -> bool {
        let (inner, folder) = (package.inner_path(path), self.project.repo.folder(&package.dir));
        let declared = folder.manifest.iter().flat_map(|manifest| {
            let keys = ENTRY_KEYS.iter().map(|key| manifest.key(key).to_string());
            keys.chain(manifest.script("start").map(str::to_owned))
        });
        let starters = STARTERS.iter().filter_map(|name| {
            Some(self.project.store.get(&paths::join(&package.dir, name)).ok()?.text.clone())
        });
        declared.chain(starters).any(|text| text.contains(inner))
    }

    /// The scripts of a package that may be product code.
    fn sources_of(&self, package: &Package) -> Vec<Arc<Source>> {
        let Project { repo, store, packages, .. } = self.project;
        let is_inner_host_app =
            |other: &&Package| paths::contains(&package.dir, &other.dir) && self.is_host_app(other);
        let host_apps: Vec<&Package> = packages.iter().filter(is_inner_host_app).collect();
        let is_near = |path: &&String| {
            repo.workspace_dir(path) == repo.workspace_dir(&package.dir)
                && is_script_or_component(path)
                && !is_named_as_test(path)
                && !host_apps.iter().any(|app| paths::contains(&app.dir, path))
                && !self.is_built(path, package)
        };
        let files = self.inventory.files(&package.dir);
        files.par_iter().filter(is_near).filter_map(|path| store.get(path).ok()).collect()
    }

    /// The folders and files that the imports of a package name, without their extensions.
    fn names_in_imports(&self, package: &Package) -> HashSet<String> {
        let (repo, sources) = (&self.project.repo, self.sources_of(package));
        let importer_by_module: HashMap<&str, &str> = sources
            .par_iter()
            .flat_map_iter(|source| {
                source.imports().iter().map(|import| (import.module.as_str(), source.path.as_str()))
            })
            .collect();
        // An alias such as `#fee` says nothing of the path that it stands for.
        let aliased: Vec<String> = importer_by_module
            .iter()
            .filter(|(module, importer)| {
                !module.starts_with('.') && !repo.is_dependency(importer, module)
            })
            .filter_map(|(module, importer)| self.inventory.resolve(importer, module))
            .collect();
        let named = importer_by_module.into_keys().chain(aliased.iter().map(String::as_str));
        let parts: HashSet<&str> = named.flat_map(|path| path.split('/')).collect();
        parts.into_iter().map(|part| first_name(part).to_owned()).collect()
    }

    fn is_imported_by_product(&self, path: &str, package: &Package) -> bool {
        let named = self.named_in_imports.get(&package.dir, || self.names_in_imports(package));
        let is_named = match first_name(paths::file_name(path)) {
            // An import may name an index by its folder, or reach it from another file of that folder.
            "index" => {
                let mut folders = paths::parent(package.inner_path(path)).split('/');
                folders.any(|name| !name.is_empty() && named.contains(name))
            }
            name => named.contains(name),
        };
        // Resolving a package's imports is slow, and most such files are named in none of them.
        if !is_named {
            return false;
        }
        let importers = self.inventory.importers_besides_tests(&package.dir, path);
        importers.of(path).into_iter().any(|(importer, _)| self.is_product(importer))
    }

    /// Product code may load a file by a computed name, as in `import('../scripts/' + name)`.
    fn may_be_loaded_by_product(&self, path: &str, package: &Package) -> bool {
        let computed = self.computed_imports.get(&package.dir, || {
            let of_source = |source: &Arc<Source>| {
                let relative =
                    source.imports().iter().filter(|it| it.is_computed && !it.is_package());
                Vec::from_iter(
                    relative.map(|it| (source.path.clone(), it.known_start(&source.path))),
                )
            };
            self.sources_of(package).iter().flat_map(of_source).collect()
        });
        // A start that takes in the importer itself, such as `./`, names no folder of tooling or tests.
        computed.iter().any(|(importer, start)| {
            path.starts_with(start) && !importer.starts_with(start) && self.is_product(importer)
        })
    }

    fn is_product(&self, path: &str) -> bool {
        let package = self.project.repo.package_of(path);
        let kind = classify(path, &package, &self.project.store);
        self.by_name(path, kind, &package).is_none_or(|skip| skip.cause == Cause::Wiring)
    }
}

/// `fee.test.js` gives `fee`.
fn first_name(name: &str) -> &str {
    name.split('.').next().unwrap_or(name)
}

fn says_test(name: &str) -> bool {
    TEST_FOLDERS.contains(&name) || BROWSER_FOLDERS.contains(&name)
}

/// Whether a test folder in the path is only a part of a URL. `inner` is the path from the package.
fn is_routed(inner: &str) -> bool {
    let (name, folders) = (paths::file_name(inner), paths::parent(inner).split('/'));
    let mut below_routes = folders.skip_while(|folder| !ROUTE_FOLDERS.contains(folder));
    let is_named_as_test = name.split('.').skip(1).any(says_test);
    let is_route_file =
        ROUTE_FILES.contains(&first_name(name)) && paths::has_folder(inner, &["app", "routes"]);
    let is_in_suite = inner.split('/').next().is_some_and(says_test);
    !is_named_as_test
        && !is_in_suite
        && !inner.contains("__")
        && (is_route_file || below_routes.any(says_test))
}

/// Only a line's first word is looked at, so that `pattern.test(text)` is no test.
fn calls_a_test_function(text: &str) -> bool {
    text.lines().any(|line| {
        let line = line.trim_start().trim_start_matches("await ");
        let mut rests = TEST_CALLS.iter().filter_map(|name| line.strip_prefix(name));
        rests.any(|rest| {
            rest.starts_with('(') || rest.starts_with(".each") || rest.starts_with(".describe")
        })
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_test_folder_below_routes_is_a_part_of_a_url() {
        for (path, expected) in [
            ("server/routes/test/start.js", true),
            ("api/spec/index.ts", true),
            ("src/app/test-utils/page.tsx", true),
            ("server/routes/__tests__/helper.js", false),
            ("server/routes/test/start.test.js", false),
            ("test/api/test/helper.js", false),
            ("e2e-tests/pages/e2e/login.ts", false),
            ("server/test/helper.js", false),
        ] {
            assert_eq!(is_routed(path), expected, "{path}");
        }
    }
}
