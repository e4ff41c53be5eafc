use acm_base::paths;
use acm_forest::{FileKind, Package};
use acm_source::{Store, is_script};

const WIRING_NAMES: &[&str] = &["plugin", "index", "alpha", "legacyExports"];
const TEST_FOLDERS: &[&str] = &[
    "__tests__",
    "__fixtures__",
    "__mocks__",
    "__testUtils__",
    "__snapshots__",
    "test-utils",
    "testUtils",
];

/// What a file is, by its path within its package and by what it imports.
pub fn classify(path: &str, package: &Package, store: &Store) -> FileKind {
    let file = File {
        path,
        inner: package.inner_path(path),
        name: paths::file_name(path),
        stem: paths::stem(path),
        package,
    };
    file.test_or_docs().or_else(|| file.data_or_tooling()).unwrap_or_else(|| file.script(store))
}

struct File<'a> {
    path: &'a str,
    inner: &'a str,
    name: &'a str,
    stem: &'a str,
    package: &'a Package,
}

impl File<'_> {
    fn is_under(&self, folders: &[&str]) -> bool {
        paths::has_folder(self.inner, folders)
    }

    fn is_outside_src_under(&self, folders: &[&str]) -> bool {
        !self.package.is_in_sources(self.path) && self.is_under(folders)
    }

    fn test_or_docs(&self) -> Option<FileKind> {
        let name_has = |marks: &[&str]| marks.iter().any(|mark| self.name.contains(mark));
        let is_prose = matches!(paths::extension(self.path), "md" | "mdx")
            || ["README", "LICENSE"].iter().any(|name| self.name.starts_with(name));
        let is_in_suite = paths::has_folder(self.path, &["e2e-tests"])
            || self.is_outside_src_under(&["e2e", "cypress"])
            || paths::file_name(&self.package.dir) == "e2e";
        if is_prose || self.is_outside_src_under(&["docs"]) {
            Some(FileKind::Docs)
        } else if is_in_suite
            || self.name.starts_with("playwright.config.")
            || name_has(&[".e2e.", ".cy."])
        {
            Some(FileKind::E2eTest)
        } else {
            let is_test = name_has(&[".test.", ".spec.", "_test.", "_spec."])
                || self.name.starts_with("setupTests.");
            (is_test
                || self.is_under(TEST_FOLDERS)
                || self.is_outside_src_under(&["test", "tests", "spec"]))
            .then_some(FileKind::UnitTest)
        }
    }

    fn data_or_tooling(&self) -> Option<FileKind> {
        let is_yaml = matches!(paths::extension(self.path), "yaml" | "yml");
        let is_manifest =
            ["dynamic-plugins.yaml", "dynamic-plugins.default.yaml", "plugin-manifest.json"]
                .contains(&self.name);
        let configures_a_tool = !self.is_under(&["src"])
            && (self.stem.ends_with(".config") || self.name.starts_with('.'));
        if self.is_outside_src_under(&["helm", ".tekton", "operator", "deploy"]) {
            Some(FileKind::Platform)
        } else if is_yaml && self.is_under(&["metadata"]) || is_manifest {
            Some(FileKind::OverlayMetadata)
        } else if is_yaml
            || !is_script(self.path) && self.name.starts_with("app-config")
            || is_script(self.path) && configures_a_tool
        {
            Some(FileKind::Config)
        } else {
            (!is_script(self.path)).then_some(FileKind::Other)
        }
    }

    fn script(&self, store: &Store) -> FileKind {
        let source = store.get(self.path).ok();
        let imports = |names: &[&str]| {
            source.as_ref().is_some_and(|source| names.iter().any(|name| source.imports_name(name)))
        };
        let has_markup = matches!(paths::extension(self.path), "tsx" | "jsx")
            || paths::extension(self.path) == "js"
                && source.as_ref().is_some_and(|source| {
                    source.facts().regions.iter().any(|region| region.is_jsx)
                });
        let role = self.package.role;
        let is_frontend = has_markup
            || role.starts_with("frontend")
            || role == "web-library"
            || imports(&["react"]);
        let is_backend =
            role.starts_with("backend") || paths::file_name(&self.package.dir).contains("-backend");
        let lower = self.stem.to_lowercase();
        let is_entry = WIRING_NAMES.contains(&self.stem)
            && ["src", "src/alpha"].contains(&paths::parent(self.inner));
        let is_hook = self
            .stem
            .strip_prefix("use")
            .is_some_and(|rest| rest.starts_with(|c: char| c.is_uppercase() || c == '-'));
        let is_router = lower.ends_with("router")
            || self.is_under(&["middlewares"])
            || self.inner.contains("service/router");

        if imports(&["createBackendPlugin", "createBackendModule"])
            || is_backend && self.stem == "plugin"
        {
            FileKind::BackendPlugin
        } else if is_entry && self.package.is_backstage
            || self.is_under(&["translations", "generated"])
        {
            FileKind::PluginWiring
        } else if !is_frontend
            && (is_router
                || imports(&["express-promise-router"])
                || imports(&["express"]) && imports(&["Router"]))
        {
            FileKind::BackendRouter
        } else if !is_frontend
            && (is_backend
                || lower.ends_with("service")
                || self.is_under(&["providers", "database", "scheduler"]))
        {
            FileKind::BackendService
        } else if is_hook || self.is_under(&["hooks"]) {
            FileKind::FrontendHook
        } else if self.is_under(&["api"]) {
            FileKind::FrontendApi
        } else if !has_markup {
            FileKind::UnitLogic
        } else if self.names_a_page()
            || paths::file_name(paths::parent(self.inner)) == "pages"
            || self.stem == "index" && self.is_under(&["pages"])
        {
            FileKind::ReactPage
        } else {
            FileKind::ReactComponent
        }
    }

    /// By the last word of the name: `HomePage` is a page, and `PageSizeSelect` is not.
    fn names_a_page(&self) -> bool {
        let name = if self.stem == "index" {
            paths::file_name(paths::parent(self.path))
        } else {
            self.stem
        }
        .to_lowercase();
        ["page", "route", "routes", "router", "layout", "entitycontent"]
            .iter()
            .any(|ending| name.ends_with(ending))
    }
}
