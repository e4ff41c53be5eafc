//! Which files in scope are left out. Other evidence can overrule a file's name, and in doubt a file counts as
//! code.

mod banner;
mod generated;
mod product;
#[cfg(test)]
mod tests;
pub(crate) mod tool_config;

use std::collections::HashSet;

use acm_base::{Cancel, Memo, paths};
use acm_forest::{Config, FileKind, IgnoreList, Package, RepoKind};
use acm_inventory::Inventory;
use acm_source::{is_code, is_script};

pub(crate) use self::banner::has_marker;
use crate::classify::classify_as_product;
use crate::{Cause, Project, Skip, classify};

/// Decides for the files of one call, and remembers what it read of their packages.
pub(crate) struct Judge<'p> {
    project: &'p Project,
    inventory: Inventory<'p>,
    /// The texts that may name a generator's output. The key is a package's folder.
    recipes: Memo<Vec<String>>,
    /// The key is a package's folder.
    named_in_imports: Memo<HashSet<String>>,
    /// For a package's folder, each file with a computed import, and the start of the paths that it may load.
    computed_imports: Memo<Vec<(String, String)>>,
}

impl<'p> Judge<'p> {
    pub fn new(project: &'p Project, cancel: &'p Cancel) -> Self {
        let inventory = Inventory::new(&project.repo, &project.config, &project.store, cancel);
        Self {
            project,
            inventory,
            recipes: Memo::default(),
            named_in_imports: Memo::default(),
            computed_imports: Memo::default(),
        }
    }

    /// The kind of a file, and why it is not examined, if it is not.
    pub fn judge(&self, path: &str, package: &Package) -> (FileKind, Option<Skip>) {
        self.judge_as(path, classify(path, package, &self.project.store), package)
    }

    /// As [`Self::judge`], for a file whose kind by its name and code is known already.
    pub fn judge_as(
        &self,
        path: &str,
        mut kind: FileKind,
        package: &Package,
    ) -> (FileKind, Option<Skip>) {
        let store = &self.project.store;
        let mut skip = self.by_name(path, kind, package);
        if skip.as_ref().is_some_and(|skip| self.is_product_after_all(skip, package)) {
            kind = classify_as_product(path, package, store);
            skip = self.by_name(path, kind, package).filter(|skip| !skip.cause.rests_on_a_name());
        }
        let generated = || {
            let cause = self.generated(path, package)?;
            Some(Skip::new(path, cause, "generated code"))
        };
        (kind, skip.or_else(generated))
    }

    /// Whether this is the app that a workspace develops its plugins in, and the call is not about that app.
    pub fn is_host_app(&self, package: &Package) -> bool {
        let Project { repo, scope, .. } = self.project;
        repo.kind == RepoKind::BackstageWorkspaces && package.is_app() && package.dir != *scope
    }

    /// Whether the file is the output of a build, or installed.
    pub fn is_built(&self, path: &str, package: &Package) -> bool {
        self.project.config.list_that_ignores(path, package) == Some(IgnoreList::BuiltOrInstalled)
    }

    /// Why a file is left out, as far as its path and its kind say.
    fn by_name(&self, path: &str, kind: FileKind, package: &Package) -> Option<Skip> {
        let config = &self.project.config;
        let skip = |cause| {
            let reason = format!("ignored or non-source kind ({kind})");
            Some(Skip::new(path, cause, reason))
        };
        let is_wanted = kind.is_source()
            || kind == FileKind::Other && is_code(path)
            || is_asked_for(config, path, kind);
        if !is_wanted {
            return skip(cause_of_kind(path, kind));
        }
        let is_named_setup = paths::stem(path).to_lowercase().contains("setup");
        if is_named_setup && self.inventory.is_setup(path) {
            return Some(Skip::new(
                path,
                Cause::Test,
                "a runner's config loads it before the tests",
            ));
        }
        if let Some(cause) = self.ignored(path, kind, package) {
            return skip(cause);
        }
        if self.is_host_app(package) {
            let reason = "the app that its workspace only develops plugins in";
            return Some(Skip::new(path, Cause::HostApp, reason));
        }
        None
    }

    fn ignored(&self, path: &str, kind: FileKind, package: &Package) -> Option<Cause> {
        match self.project.config.list_that_ignores(path, package)? {
            IgnoreList::User => Some(Cause::IgnoredByConfig),
            IgnoreList::BuiltOrInstalled => Some(Cause::Built),
            IgnoreList::Stories => Some(Cause::Story),
            IgnoreList::Tooling => Some(Cause::Tooling),
            IgnoreList::DevApp => Some(Cause::DevApp),
            IgnoreList::Wiring => {
                // A backend's `plugin.ts` is where its routes and services meet: the integration layer's subject.
                let serves = matches!(kind, FileKind::BackendPlugin | FileKind::BackendRouter);
                let source = self.project.store.get(path);
                let only_wires = source.is_ok_and(|source| !source.holds_logic());
                (!serves && (only_wires || !is_script(path))).then_some(Cause::Wiring)
            }
        }
    }
}

fn cause_of_kind(path: &str, kind: FileKind) -> Cause {
    if kind.is_test() {
        Cause::Test
    } else if !is_code(path) {
        Cause::NotCode
    } else if kind == FileKind::Config {
        Cause::ToolConfig
    } else {
        Cause::Tooling
    }
}

/// Whether the user's config sends a file to a layer although it is no source.
fn is_asked_for(config: &Config, path: &str, kind: FileKind) -> bool {
    let mut matches = config.layers.iter().filter_map(|layer| layer.matching(path, kind));
    matches.any(|found| found.by_kind || found.layer.is_custom)
}
