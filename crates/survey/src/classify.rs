use std::sync::Arc;

use acm_base::paths;
use acm_base::test_paths::{BROWSER_FOLDERS, SUPPORT_FOLDERS, TEST_FOLDERS, is_named_as_test};
use acm_forest::{FileKind, Package};
use acm_inventory::words_of;
use acm_source::{Facts, Region, RegionKind, Source, Store, is_code, is_hook_name, is_script};

use crate::Handler;
use crate::leaving::tool_config::configures_a_tool;

const WIRING_NAMES: &[&str] = &["plugin", "index", "alpha", "legacyExports"];
const PLATFORM_FOLDERS: &[&str] = &["helm", "charts", ".tekton", "operator", "deploy"];
const PLUGIN_MANIFESTS: &[&str] = &[
    "dynamic-plugins.yaml",
    "dynamic-plugins.default.yaml",
    "app-config.dynamic-plugins.yaml",
    "plugin-manifest.json",
    "plugins-list.yaml",
];

/// What a file is, by its code, with its path within its package as a hint.
pub fn classify(path: &str, package: &Package, store: &Store) -> FileKind {
    let file = File::new(path, package);
    file.test_or_docs()
        .or_else(|| file.is_test_by_a_loose_name(store).then_some(FileKind::UnitTest))
        .or_else(|| crate::components::is_one(path, store).then_some(FileKind::Component))
        .or_else(|| file.data_or_tooling(store))
        .unwrap_or_else(|| file.script(store))
}

/// Classifies a file that is known to be product code, although its name says test, docs or tooling.
pub(crate) fn classify_as_product(path: &str, package: &Package, store: &Store) -> FileKind {
    if crate::components::is_one(path, store) {
        return FileKind::Component;
    }
    if store.is_script(path) { File::new(path, package).script(store) } else { FileKind::Other }
}

struct File<'a> {
    path: &'a str,
    inner: &'a str,
    name: &'a str,
    stem: &'a str,
    package: &'a Package,
}

impl<'a> File<'a> {
    fn new(path: &'a str, package: &'a Package) -> Self {
        let (name, stem) = (paths::file_name(path), paths::stem(path));
        Self { path, inner: package.inner_path(path), name, stem, package }
    }

    fn is_under(&self, folders: &[&str]) -> bool {
        paths::has_folder(self.inner, folders)
    }

    fn is_outside_src_under(&self, folders: &[&str]) -> bool {
        !self.package.is_in_sources(self.path) && self.is_under(folders)
    }

    fn test_or_docs(&self) -> Option<FileKind> {
        let name_has = |marks: &[&str]| marks.iter().any(|mark| self.name.contains(mark));
        let is_prose = matches!(paths::extension(self.path), "md" | "mdx")
            || !is_code(self.path)
                && ["README", "LICENSE"].iter().any(|name| self.name.starts_with(name));
        let is_in_suite = paths::has_folder(self.path, &["e2e-tests"])
            || self.is_outside_src_under(BROWSER_FOLDERS)
            || paths::file_name(&self.package.dir) == "e2e";
        // Further down, a `docs` folder with code in it is a feature of the product.
        let is_in_docs = paths::contains("docs", self.inner)
            || !is_code(self.path) && self.is_outside_src_under(&["docs"]);
        if is_prose || is_in_docs {
            Some(FileKind::Docs)
        } else if is_in_suite
            || self.name.starts_with("playwright.config.")
            || name_has(&[".e2e.", ".cy."])
        {
            Some(FileKind::E2eTest)
        } else {
            let is_test = is_named_as_test(self.path)
                || name_has(&["_test.", "_spec.", ".test-d.", ".spec-d."])
                || self.name.starts_with("setupTests.");
            (is_test
                || self.is_under(SUPPORT_FOLDERS)
                || self.is_under(&["__tests__"])
                || self.is_outside_src_under(TEST_FOLDERS))
            .then_some(FileKind::UnitTest)
        }
    }

    /// `test.js`, `fee-test.js` and `feeSpec.js` may be product code too, so they must also declare a test.
    fn is_test_by_a_loose_name(&self, store: &Store) -> bool {
        let has_a_test = |source: Arc<Source>| {
            source.cases().is_some_and(|cases| cases.all.iter().any(|case| case.title.is_some()))
        };
        let ends_in_a_mark =
            words_of(self.stem).last().is_some_and(|word| word == "test" || word == "spec");
        (ends_in_a_mark || self.stem.starts_with("test-"))
            && is_script(self.path)
            && store.get(self.path).is_ok_and(has_a_test)
    }

    fn data_or_tooling(&self, store: &Store) -> Option<FileKind> {
        let is_yaml = matches!(paths::extension(self.path), "yaml" | "yml");
        let is_manifest = PLUGIN_MANIFESTS.contains(&self.name)
            || self.name == "source.json"
                && paths::parent(paths::parent(self.path)) == "workspaces";
        if !is_code(self.path) && !store.is_script(self.path) && self.deploys(store) {
            Some(FileKind::Platform)
        } else if is_yaml && self.is_under(&["metadata"]) || is_manifest {
            Some(FileKind::OverlayMetadata)
        } else if is_yaml
            || !is_code(self.path) && self.name.starts_with("app-config")
            || is_script(self.path) && !self.is_under(&["src"]) && configures_a_tool(self.path)
        {
            Some(FileKind::Config)
        } else {
            (!store.is_script(self.path)).then_some(FileKind::Other)
        }
    }

    /// Whether the file is a chart, a script under `.ci` that deploys with Helm or the operator, or an input of
    /// such a script.
    fn deploys(&self, store: &Store) -> bool {
        let is_chart = self.name == "Chart.yaml" || self.is_outside_src_under(PLATFORM_FOLDERS);
        let is_input =
            || self.is_under(&["value_files", "resources", "manifest", "install-methods"]);
        let runs_helm = || {
            if !self.name.ends_with(".sh") {
                return false;
            }
            let is_named = self.name.contains("helm") || self.name.contains("operator");
            store.get(self.path).is_ok_and(|source| {
                is_named
                    || ["helm upgrade", "helm install", "helm::"]
                        .iter()
                        .any(|sign| source.text.contains(sign))
            })
        };
        is_chart || paths::has_folder(self.path, &[".ci"]) && (is_input() || runs_helm())
    }

    /// Classifies a script by what its code does, and by its path where the code does not decide.
    fn script(&self, store: &Store) -> FileKind {
        let Ok(source) = store.get(self.path) else { return FileKind::UnitLogic };
        let (facts, role) = (source.facts(), self.package.role);
        let traits = facts.traits;
        let named = |holds: fn(&str) -> bool| {
            let top = facts.regions.iter().filter(|region| region.parent == Facts::MODULE);
            top.filter(|region| has_function(facts, region))
                .filter_map(|region| region.name.as_deref())
                .any(holds)
        };
        let may_have_jsx =
            !facts.is_parsed() && matches!(paths::extension(self.path), "tsx" | "jsx");
        let calls_hooks = traits.calls_hooks && !role.starts_with("backend");
        let is_component =
            traits.has_jsx || may_have_jsx || calls_hooks && named(is_component_name);
        let is_frontend = is_component
            || role.starts_with("frontend")
            || role == "web-library"
            || source.imports_name("react");
        let is_backend = !is_frontend
            && (role.starts_with("backend")
                || paths::file_name(&self.package.dir).contains("-backend"));
        let is_entry = self.package.is_backstage
            && WIRING_NAMES.contains(&self.stem)
            && ["src", "src/alpha"].contains(&paths::parent(self.inner));
        let is_named_as_wiring = is_entry || self.is_under(&["translations", "generated"]);
        let is_hook = named(is_hook_name) && (is_hook_name(self.stem) || !named(is_component_name))
            || is_frontend && is_hook_name(self.stem)
            || is_frontend && self.stem.starts_with("use-");
        let has_logic = !facts.is_parsed()
            || traits.computes
            || traits.has_jsx
            || facts
                .regions
                .iter()
                .any(|region| !matches!(region.kind, RegionKind::Module | RegionKind::Statement));
        let is_testable_extension =
            traits.makes_extension && traits.has_jsx && self.package.can_test_extensions;
        let lower = self.stem.to_lowercase();
        let is_named_router = lower.ends_with("router") && source.imports_name("express")
            || is_backend && lower == "router";

        let is_backend_plugin = traits.makes_backend_plugin
            || is_entry && is_backend && has_logic && self.stem == "plugin";
        let is_router = !is_frontend && (traits.serves_http || is_named_router);

        if is_backend_plugin {
            FileKind::BackendPlugin
        } else if is_named_as_wiring && !source.holds_logic() {
            FileKind::PluginWiring
        } else if !has_logic && facts.regions.len() == 1 {
            FileKind::Types
        } else if !has_logic {
            FileKind::Constants
        } else if is_testable_extension {
            FileKind::ReactComponent
        } else if traits.wires && (self.package.is_backstage || !source.holds_logic()) {
            FileKind::PluginWiring
        } else if is_router || Handler::of(self.inner, &source).is_some() {
            FileKind::BackendRouter
        } else if is_hook {
            FileKind::FrontendHook
        } else if is_component && (traits.has_page || self.names_a_page()) {
            FileKind::ReactPage
        } else if is_component {
            FileKind::ReactComponent
        } else if is_backend || !is_frontend && lower.ends_with("service") {
            FileKind::BackendService
        } else if traits.calls_fetch || self.is_under(&["api"]) {
            FileKind::FrontendApi
        } else {
            FileKind::UnitLogic
        }
    }

    /// The last word of the name decides: `HomePage` is a page, and `PageSizeSelect` is not.
    fn names_a_page(&self) -> bool {
        let name = if self.stem == "index" {
            paths::file_name(paths::parent(self.path))
        } else {
            self.stem
        }
        .to_lowercase();
        let endings = ["page", "route", "routes", "router", "entitycontent"];
        endings.iter().any(|ending| name.ends_with(ending))
            || paths::file_name(paths::parent(self.inner)) == "pages"
            || self.stem == "index" && self.is_under(&["pages"])
    }
}

fn is_component_name(name: &str) -> bool {
    name.starts_with(char::is_uppercase) && name.contains(char::is_lowercase)
}

fn has_function(facts: &Facts, declaration: &Region) -> bool {
    let inside = facts.regions[..declaration.end].iter().rev();
    inside
        .take_while(|region| declaration.span.contains_inclusive(region.span))
        .any(|region| region.kind == RegionKind::Function)
}
