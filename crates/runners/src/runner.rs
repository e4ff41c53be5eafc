use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::each::{self, Profile};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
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
    Ava,
    Tap,
    Tape,
}

acm_base::order_by_rank!(Runner);

impl Runner {
    /// The configs of one folder are listed, and tried for a file, from the lowest rank up.
    fn rank(self) -> u8 {
        match self {
            Self::Jest => 0,
            Self::Vitest => 1,
            Self::Playwright => 2,
            Self::Mocha => 3,
            Self::Jasmine => 4,
            Self::Cypress => 5,
            Self::Webdriverio => 6,
            Self::Node => 7,
            Self::Bun => 8,
            Self::Ava => 9,
            Self::Tap => 10,
            Self::Tape => 11,
        }
    }

    pub(crate) const ALL: [Self; 12] = [
        Self::Jest,
        Self::Vitest,
        Self::Playwright,
        Self::Mocha,
        Self::Jasmine,
        Self::Cypress,
        Self::Webdriverio,
        Self::Node,
        Self::Bun,
        Self::Ava,
        Self::Tap,
        Self::Tape,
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
            Self::Ava => &each::ava::PROFILE,
            Self::Tap => &each::tap::PROFILE,
            Self::Tape => &each::tape::PROFILE,
        }
    }

    /// Gives the runner whose test functions `module` exports.
    pub fn of_module(module: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|runner| (runner.profile().exports_tests)(module))
    }

    /// Tells by a file's name whose config it is, and whether that runner finds it without `--config`.
    pub fn of_config(path: &str) -> Option<(Self, bool)> {
        Self::ALL.into_iter().find_map(|runner| Some((runner, (runner.profile().config)(path)?)))
    }

    pub fn title(self) -> &'static str {
        self.profile().title
    }

    /// Gives the npm package whose version is the runner's.
    pub fn package(self) -> Option<&'static str> {
        self.profile().package
    }

    /// Whether `describe` and `it` can be used without an import.
    pub fn has_globals(self) -> bool {
        self.profile().has_globals
    }

    /// Whether a test declares further ones through its parameter, as in `t.test(…)`.
    pub fn has_subtests(self) -> bool {
        matches!(self, Self::Node | Self::Tap | Self::Tape)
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

/// Gives the major number of a version, or of the lowest version in a range such as `^3.2.0`.
pub fn major_version(range: &str) -> Option<u32> {
    range.trim_start_matches(['^', '~', '>', '=']).split('.').next()?.parse().ok()
}
