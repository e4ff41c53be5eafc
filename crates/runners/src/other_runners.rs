//! Runners whose configs are not read and whose runs are not verified, but which can be given one file.

use acm_base::paths;
use acm_base::prose::shell_word;
use acm_forest::Repository;

use crate::Command;

/// The package that a project depends on, and the words that come before the file.
const COMMANDS: [(&str, &str); 7] = [
    ("ava", "ava"),
    // Without this option, tap fails a run that leaves any line of a loaded file untested.
    ("tap", "tap --no-check-coverage"),
    ("tape", "tape"),
    ("@hapi/lab", "lab"),
    ("@vue/cli-plugin-unit-jest", "vue-cli-service test:unit"),
    ("@vue/cli-plugin-unit-mocha", "vue-cli-service test:unit"),
    ("@angular/cli", "ng test --watch=false --include"),
];

impl Command {
    /// From the nearest package above `file` that depends on such a runner.
    pub fn under_another_runner(repo: &Repository, file: &str) -> Option<Self> {
        paths::ancestors(paths::parent(file)).find_map(|dir| {
            let (_, start) = COMMANDS.iter().find(|(package, _)| repo.depends_on(dir, package))?;
            let launcher = if repo.plug_n_play_root(dir).is_some() { "yarn" } else { "npx" };
            let text = format!("{launcher} {start} {}", shell_word(&paths::relative(dir, file)));
            Some(Self { text, dir: dir.to_owned() })
        })
    }
}
