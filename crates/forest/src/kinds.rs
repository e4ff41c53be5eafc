//! The fixed sets of names that the config file and the answers use.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum RepoKind {
    BackstageWorkspaces,
    BackstageMonorepo,
    RhdhMonorepo,
    OverlayWorkspaces,
    SharedPlaywright,
    Generic,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum FileKind {
    UnitLogic,
    FrontendApi,
    FrontendHook,
    ReactComponent,
    ReactPage,
    Component,
    BackendService,
    BackendRouter,
    BackendPlugin,
    PluginWiring,
    Constants,
    Types,
    OverlayMetadata,
    Platform,
    Config,
    Docs,
    UnitTest,
    E2eTest,
    Other,
}

impl FileKind {
    pub fn is_test(self) -> bool {
        matches!(self, Self::UnitTest | Self::E2eTest)
    }

    pub fn is_source(self) -> bool {
        !self.is_test() && !matches!(self, Self::Config | Self::Docs | Self::Other)
    }
}

impl fmt::Display for FileKind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum LayerKind {
    Unit,
    Integration,
    Component,
    Ui,
    Smoke,
    #[default]
    Custom,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Ladder {
    L1,
    L2,
    L3,
    L4a,
    L4b,
    #[serde(rename = "smoke")]
    Smoke,
    #[default]
    #[serde(rename = "custom")]
    Custom,
}

/// From cheap to dear.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Cost {
    Ms,
    #[default]
    S,
    Min,
    Cluster,
}

acm_base::order_by_rank!(Cost);

impl Cost {
    /// A cheaper layer has a lower rank.
    fn rank(self) -> u8 {
        match self {
            Self::Ms => 0,
            Self::S => 1,
            Self::Min => 2,
            Self::Cluster => 3,
        }
    }
}
