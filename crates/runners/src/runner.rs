use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::each::{self, Profile};

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub enum Runner {
    Jest,
    Vitest,
    Playwright,
    Mocha,
    Jasmine,
    Cypress,
    Webdriverio,
    Node,
    Bun,
}

impl Runner {
    pub(crate) const ALL: [Self; 9] = [
        Self::Jest,
        Self::Vitest,
        Self::Playwright,
        Self::Mocha,
        Self::Jasmine,
        Self::Cypress,
        Self::Webdriverio,
        Self::Node,
        Self::Bun,
    ];

    pub(crate) fn profile(self) -> &'static Profile {
        match self {
            Self::Jest => &each::jest::PROFILE,
            Self::Vitest => &each::vitest::PROFILE,
            Self::Playwright => &each::playwright::PROFILE,
            Self::Mocha => &each::mocha::PROFILE,
            Self::Jasmine => &each::jasmine::PROFILE,
            Self::Cypress => &each::cypress::PROFILE,
            Self::Webdriverio => &each::webdriverio::PROFILE,
            Self::Node => &each::node::PROFILE,
            Self::Bun => &each::bun::PROFILE,
        }
    }

    /// The runner whose test functions `module` exports.
    pub fn of_module(module: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|runner| (runner.profile().exports_tests)(module))
    }

    /// The runner whose config a file is by its name, and whether the runner finds it unasked.
    pub fn of_config(path: &str) -> Option<(Self, bool)> {
        Self::ALL.into_iter().find_map(|runner| Some((runner, (runner.profile().config)(path)?)))
    }

    pub fn title(self) -> &'static str {
        self.profile().title
    }

    /// The npm package whose version is the runner's.
    pub fn package(self) -> Option<&'static str> {
        self.profile().package
    }

    /// Whether `describe` and `it` can be used without an import.
    pub fn has_globals(self) -> bool {
        self.profile().has_globals
    }

    pub fn drives_a_browser(self) -> bool {
        self.profile().drives_a_browser
    }
}

impl fmt::Display for Runner {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// Of a version, or of the lowest version in a range such as `^3.2.0`.
pub fn major_version(range: &str) -> Option<u32> {
    range.trim_start_matches(['^', '~', '>', '=']).split('.').next()?.parse().ok()
}
