//! Runners whose configs are not read and whose runs are not verified, but which can be given one file.

use acm_base::paths;
use acm_base::prose::shell_word;
use acm_forest::Repository;

use crate::{Command, major_version};

/// The package that a project depends on, and the words that come before the file.
const COMMANDS: [(&str, &str); 4] = [
    ("ava", "ava"),
    ("tap", "tap"),
    ("tape", "tape"),
    ("@angular/cli", "ng test --watch=false --include"),
];

impl Command {
    /// From the nearest package above `file` that depends on such a runner.
    pub fn under_another_runner(repo: &Repository, file: &str) -> Option<Self> {
        paths::ancestors(paths::parent(file)).find_map(|dir| {
            let (package, start) = COMMANDS.iter().find(|(name, _)| repo.depends_on(dir, name))?;
            let launcher = if repo.plug_n_play_root(dir).is_some() { "yarn" } else { "npx" };
            let option = if *package == "tap" { tap_option(repo, dir) } else { "" };
            let file = shell_word(&paths::relative(dir, file));
            Some(Self { text: format!("{launcher} {start}{option} {file}"), dir: dir.to_owned() })
        })
    }
}

/// tap fails a run that leaves a line untested. Version 18 renamed the option that stops this.
fn tap_option(repo: &Repository, dir: &str) -> &'static str {
    let folder = repo.folder(dir);
    let range = folder.manifest.as_ref().and_then(|it| it.key("devDependencies")["tap"].as_str());
    if range.and_then(major_version).is_some_and(|major| major < 18) {
        " --no-check-coverage"
    } else {
        " --allow-incomplete-coverage"
    }
}
