use acm_base::Globs;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Cost, FileKind, Ladder, LayerKind, RepoKind};

/// One rung of the test ladder. Built-in layers and users' are the same data.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(deny_unknown_fields, extend("required" = ["id"]))]
pub struct Layer {
    pub id: String,
    pub title: String,
    pub description: String,
    pub kind: LayerKind,
    pub ladder: Ladder,
    pub cost: Cost,
    pub cluster: bool,
    pub docker: bool,
    pub playwright_mcp: bool,
    pub file_kinds: Vec<FileKind>,
    /// The kinds for which it is planned beside a cheaper layer, because it sees other failures.
    pub also_for: Vec<FileKind>,
    #[schemars(with = "Vec<String>")]
    pub file_globs: Globs,
    #[schemars(with = "Vec<String>")]
    pub exclude_globs: Globs,
    /// Empty means all.
    pub repo_kinds: Vec<RepoKind>,
    #[schemars(with = "Vec<String>")]
    pub test_globs: Globs,
    /// Modules or names whose import marks a test as this layer's.
    pub test_imports: Vec<String>,
    /// Fragments of the paths of tests that make good templates.
    pub template_hints: Vec<String>,
    pub locate: Option<Locate>,
    /// The config that runs its specs, where that is not the nearest `playwright.config.*`.
    pub playwright_config: Option<String>,
    /// Text for briefs. It is never executed.
    pub run_command: Option<String>,
    pub generator: Option<String>,
    /// Added by the user, as opposed to built in or patched.
    #[serde(skip)]
    pub is_custom: bool,
    /// The user said where its tests go, so the repository's habits do not.
    #[serde(skip)]
    pub is_placed_by_user: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
#[schemars(deny_unknown_fields)]
pub struct Locate {
    pub neighbor: bool,
    pub directory: Option<String>,
    pub naming: Option<String>,
}

/// A layer that suits a file, and the reasons why.
#[derive(Clone, Copy)]
pub struct LayerMatch<'a> {
    pub layer: &'a Layer,
    pub by_kind: bool,
    pub by_glob: bool,
}

impl Layer {
    pub fn matching(&self, path: &str, kind: FileKind) -> Option<LayerMatch<'_>> {
        let by_kind = self.file_kinds.contains(&kind);
        // A glob that covers a whole folder is not meant for the tests in it.
        let by_glob = !kind.is_test() && self.file_globs.matches(path);
        let is_match = (by_kind || by_glob) && !self.exclude_globs.matches(path);
        is_match.then_some(LayerMatch { layer: self, by_kind, by_glob })
    }

    pub fn applies_in(&self, repo: RepoKind) -> bool {
        self.repo_kinds.is_empty() || self.repo_kinds.contains(&repo)
    }

    /// Whether the layer's tests lie near their source, and not in a folder of their own.
    pub fn is_neighbor(&self) -> bool {
        self.locate.as_ref().is_none_or(|locate| locate.neighbor)
    }

    pub fn needs_browser(&self) -> bool {
        self.kind == LayerKind::Ui || self.playwright_mcp
    }
}
