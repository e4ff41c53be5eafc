//! Writes the command for Angular's CLI, whose config is not read and whose runs are not verified.

use acm_base::paths;
use acm_base::prose::shell_word;
use acm_forest::Repository;

use crate::Command;

impl Command {
    /// Writes the command for `file` in the nearest package above it that depends on that CLI.
    pub fn under_angular(repo: &Repository, file: &str) -> Option<Self> {
        let dir = paths::ancestors(paths::parent(file))
            .find(|dir| repo.depends_on(dir, "@angular/cli"))?;
        let launcher = if repo.plug_n_play_root(dir).is_some() { "yarn" } else { "npx" };
        let file = shell_word(&paths::relative(dir, file));
        Some(Self {
            text: format!("{launcher} ng test --watch=false --include {file}"),
            dir: dir.to_owned(),
        })
    }
}
