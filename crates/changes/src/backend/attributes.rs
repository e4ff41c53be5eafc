//! Whether git would turn a file into other bytes than its blob has, which libgit2 does not do.

use std::path::{Path, PathBuf};

use acm_base::text::{self, MIB};
use acm_base::{Memo, paths};
use git2::{AttrCheckFlags, AttrValue, Repository};

use super::Answer;

const CONVERSIONS: [&str; 2] = ["filter", "working-tree-encoding"];

/// libgit2 reads every attributes file above a path for each question. Few name a conversion at all.
pub(super) struct Attributes {
    root: PathBuf,
    applies_everywhere: bool,
    by_dir: Memo<bool>,
}

fn names_one(file: &Path) -> bool {
    text::read(file, 8 * MIB).is_ok_and(|text| CONVERSIONS.iter().any(|name| text.contains(name)))
}

impl Attributes {
    pub fn new(repo: &Repository, root: &Path) -> Self {
        let settings = std::env::var_os("XDG_CONFIG_HOME")
            .map_or_else(|| paths::with_home("~/.config"), PathBuf::from);
        let named = repo.config().and_then(|config| config.get_path("core.attributesFile")).ok();
        let files = [
            repo.commondir().join("info/attributes"),
            named.unwrap_or(settings.join("git/attributes")),
            "/etc/gitattributes".into(),
        ];
        Self {
            root: root.to_owned(),
            applies_everywhere: files.iter().any(|file| names_one(file)),
            by_dir: Memo::default(),
        }
    }

    pub fn refuse_converted(&self, repo: &Repository, path: &str) -> Answer<()> {
        let may_apply = |dir| {
            *self
                .by_dir
                .get(dir, || names_one(&paths::absolute(&self.root, dir).join(".gitattributes")))
        };
        if !self.applies_everywhere && !paths::ancestors(paths::parent(path)).any(may_apply) {
            return Ok(());
        }
        for name in CONVERSIONS {
            let value = repo.get_attr_bytes(Path::new(path), name, AttrCheckFlags::default());
            if matches!(
                AttrValue::from_bytes(value.map_err(|error| error.message().to_owned())?),
                AttrValue::String(_)
            ) {
                return Err(format!("libgit2 does not apply the {name} of {path}"));
            }
        }
        Ok(())
    }
}
