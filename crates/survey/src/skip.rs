use acm_base::paths;
use acm_forest::{Config, FileKind, Package};
use acm_source::is_code;
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum SkipCode {
    NoLayer,
    DeletionOnly,
    Ignored,
    HasTest,
    Covered,
    NoCodeChange,
    Moved,
    Deleted,
    Generated,
    NonSource,
}

impl std::fmt::Display for SkipCode {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

/// Why a file gets no work item.
#[derive(Clone, Debug, Hash, Serialize, JsonSchema)]
pub struct Skip {
    pub file: String,
    pub code: SkipCode,
    pub reason: String,
}

impl Skip {
    pub fn new(file: &str, code: SkipCode, reason: impl Into<String>) -> Self {
        Self { file: file.to_owned(), code, reason: reason.into() }
    }
}

/// Whether the user's config sends a file to a layer although it is no source.
fn is_asked_for(config: &Config, path: &str, kind: FileKind) -> bool {
    let mut matches = config.layers.iter().filter_map(|layer| layer.matching(path, kind));
    matches.any(|found| found.by_kind || found.layer.is_custom)
}

/// Why a file is not even examined, as far as its path and kind say.
pub(crate) fn exclusion(
    config: &Config,
    path: &str,
    kind: FileKind,
    package: &Package,
) -> Option<Skip> {
    let is_wanted = kind.is_source()
        || kind == FileKind::Other && is_code(path)
        || is_asked_for(config, path, kind);
    let is_generated = paths::has_folder(package.inner_path(path), &["generated", "__generated__"])
        || [".generated.", ".gen."].iter().any(|mark| paths::file_name(path).contains(mark));
    let by_kind =
        |code| Some(Skip::new(path, code, format!("ignored or non-source kind ({kind})")));
    if !is_wanted {
        by_kind(SkipCode::NonSource)
    } else if config.ignores(path, kind, package) {
        by_kind(SkipCode::Ignored)
    } else {
        is_generated.then(|| Skip::new(path, SkipCode::Generated, "generated code"))
    }
}
