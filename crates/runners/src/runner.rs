use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
    /// The runner whose test functions `module` exports.
    pub fn of_module(module: &str) -> Option<Self> {
        match module {
            "@jest/globals" => Some(Self::Jest),
            "vitest" => Some(Self::Vitest),
            "@playwright/test" | "playwright/test" => Some(Self::Playwright),
            "mocha" => Some(Self::Mocha),
            "node:test" => Some(Self::Node),
            "bun:test" => Some(Self::Bun),
            _ => module.starts_with("@playwright/experimental-ct").then_some(Self::Playwright),
        }
    }

    /// The npm package whose version is the runner's.
    pub fn package(self) -> Option<&'static str> {
        match self {
            Self::Jest => Some("jest"),
            Self::Vitest => Some("vitest"),
            Self::Playwright => Some("@playwright/test"),
            Self::Mocha => Some("mocha"),
            Self::Jasmine => Some("jasmine"),
            Self::Cypress => Some("cypress"),
            Self::Webdriverio => Some("@wdio/cli"),
            Self::Node | Self::Bun => None,
        }
    }

    /// Whether `describe` and `it` can be used without an import.
    pub fn has_globals(self) -> bool {
        !matches!(self, Self::Playwright | Self::Node)
    }

    pub fn drives_a_browser(self) -> bool {
        matches!(self, Self::Playwright | Self::Cypress | Self::Webdriverio)
    }
}

impl fmt::Display for Runner {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}
