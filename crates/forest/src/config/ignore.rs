//! Tells which list, the user's or a default one, says that a file needs no test.

use acm_base::Globs;
use serde::Deserialize;

use crate::{Config, Package};

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DefaultIgnore {
    installed: Globs,
    stories: Globs,
    built: Globs,
    tooling: Globs,
    dev_app: Globs,
    wiring: Globs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IgnoreList {
    /// The user's `coverage.ignore` matches the file.
    User,
    BuiltOrInstalled,
    Stories,
    Tooling,
    DevApp,
    Wiring,
}

impl Config {
    pub fn list_that_ignores(&self, path: &str, package: &Package) -> Option<IgnoreList> {
        if let Some(ignore) = &self.ignore {
            return ignore.matches(path).then_some(IgnoreList::User);
        }
        let (lists, inner) = (self.default_ignore, package.inner_path(path));
        let is_outside_sources = !package.is_in_sources(path);
        let is_in_plugin = package.is_backstage && !package.is_app();
        if lists.installed.matches(path) || is_outside_sources && lists.built.matches(inner) {
            Some(IgnoreList::BuiltOrInstalled)
        } else if lists.stories.matches(path) {
            Some(IgnoreList::Stories)
        } else if lists.tooling.matches(inner) {
            Some(IgnoreList::Tooling)
        } else if is_in_plugin && lists.dev_app.matches(inner) {
            Some(IgnoreList::DevApp)
        } else if is_in_plugin && lists.wiring.matches(inner) {
            Some(IgnoreList::Wiring)
        } else {
            None
        }
    }
}
