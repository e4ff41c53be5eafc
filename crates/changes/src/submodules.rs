//! A submodule is a repository of its own, and the outer one knows only which commit it is at.

use acm_base::text::{self, MIB};
use acm_base::{Result, paths};

use crate::{Base, Git};

impl Git {
    /// The submodules under `dir` that HEAD has at another commit than the base has.
    pub fn changed_submodules(&self, base: &Base, dir: &str) -> Result<Vec<String>> {
        let (Some(from), Some(head)) = (&base.merge_base, &self.head) else {
            return Ok(Vec::new());
        };
        let listing = text::read(&self.root.join(".gitmodules"), MIB).unwrap_or_default();
        let settings = listing.lines().filter_map(|line| line.split_once('='));
        let mut changed = Vec::new();
        for (_, value) in settings.filter(|(key, _)| key.trim() == "path") {
            let path = paths::normalize(value.trim().trim_matches('"'));
            if paths::contains(dir, &path)
                && !path.starts_with("..")
                && !path.starts_with('/')
                && self.ask(|git| Ok(git.entry(from, &path)? != git.entry(head, &path)?))?
            {
                changed.push(path);
            }
        }
        Ok(changed)
    }
}
