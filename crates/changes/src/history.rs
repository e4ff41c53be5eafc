//! Which files were committed together.

use acm_base::Result;

use crate::Git;

impl Git {
    /// The commit that is checked out.
    pub fn head(&self) -> Option<&str> {
        self.head.as_deref()
    }

    /// The paths under `dir` that each of the latest `most` commits changed, the newest first. Merges are passed
    /// over, and so is the oldest commit of a shallow clone.
    pub fn recent_changes(&self, dir: &str, most: usize) -> Result<Vec<Vec<String>>> {
        let Some(head) = &self.head else { return Ok(Vec::new()) };
        self.ask(|git| git.recent_changes(head, dir, most))
    }
}
