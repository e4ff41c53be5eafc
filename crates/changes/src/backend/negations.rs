use std::collections::HashMap;
use std::path::Path;

use acm_base::paths;
use acm_base::text::{self, MIB};
use ignore::gitignore::{Gitignore, GitignoreBuilder};

/// The `.gitignore` files that hold a `!` rule. libgit2 drops such a rule when it overrides another
/// file's, and so misses new files.
pub(super) struct Negations<'a> {
    root: &'a Path,
    by_dir: HashMap<String, Option<Gitignore>>,
}

impl<'a> Negations<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, by_dir: HashMap::new() }
    }

    /// `path` ends in `/` where it is a folder.
    pub fn bring_back(&mut self, path: &str) -> bool {
        let (is_dir, path) = (path.ends_with('/'), path.trim_end_matches('/'));
        paths::ancestors(paths::parent(path)).any(|dir| {
            let rules = self
                .by_dir
                .entry(dir.to_owned())
                .or_insert_with(|| load(&paths::absolute(self.root, dir)));
            rules.as_ref().is_some_and(|rules| {
                rules.matched(paths::absolute(self.root, path), is_dir).is_whitelist()
            })
        })
    }
}

fn load(dir: &Path) -> Option<Gitignore> {
    let text = text::read(&dir.join(".gitignore"), MIB).ok()?;
    text.lines().find(|line| line.starts_with('!'))?;
    let mut rules = GitignoreBuilder::new(dir);
    for line in text.lines() {
        // Git passes over a malformed rule too.
        rules.add_line(None, line).ok();
    }
    rules.build().ok()
}
