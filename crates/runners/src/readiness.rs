//! Why a runner cannot be driven, and what the user can do.

use acm_base::paths;
use acm_base::prose::code;
use acm_forest::{Installed, Repository, add_command, has_bin};
use serde_json::json;

use crate::setup::IN_DEPENDENCIES;
use crate::{Invocation, Runner, major_version};

impl Invocation {
    /// What keeps this start of a runner from working, where that shows without a run.
    pub fn problem(&self, repo: &Repository) -> Option<String> {
        if self.runner.profile().driver.is_none() {
            return Some(undriven(self.title(), &self.dir));
        }
        let (dir, program) = (repo.absolute(&self.dir), self.program.first()?);
        let is_found = has_bin(&dir, &program.text) || program.is_path() || program.text == "node";
        if !is_found && !self.is_opaque && repo.plug_n_play_root(&self.dir).is_none() {
            let package = if self.is_backstage() { "@backstage/cli" } else { &program.text };
            let manager = self.package_manager(repo, &self.dir);
            return Some(format!(
                "`{package}` is not installed for {}. Run `{manager} install` there, or `{}` if it is no dependency yet.",
                code(paths::display(&self.dir)),
                add_command(manager, package)
            ));
        }
        too_old(self.runner, Installed::find(&dir, self.runner.package()?)?.version()?)
    }
}

pub(crate) fn too_old(runner: Runner, version: &str) -> Option<String> {
    let driver = runner.profile().driver.as_ref()?;
    (major_version(version)? < driver.oldest_major).then(|| {
        format!(
            "{} {version} cannot be driven. Upgrade it: {} work.",
            runner.title(),
            driver.versions
        )
    })
}

pub(crate) fn undriven(name: &str, dir: &str) -> String {
    let drivers = Runner::ALL.into_iter().filter_map(|runner| runner.profile().driver.as_ref());
    format!(
        "The tests in {} run under {name}, and only {} can be verified. `verify --json` and verify_tests list the faults. Make each one's `edit` yourself, see the test fail, and undo it.",
        code(paths::display(dir)),
        drivers.map(|driver| driver.versions).collect::<Vec<_>>().join(", ")
    )
}

/// Advises a setting for the tests in `dir`, with the runner that is known or installed there.
pub(crate) fn how_to_state(repo: &Repository, dir: &str, known: Option<Runner>) -> String {
    let is_installed = |runner: &Runner| {
        runner
            .package()
            .is_some_and(|name| paths::ancestors(dir).any(|it| repo.depends_on(it, name)))
    };
    let installed = known
        .or(IN_DEPENDENCIES.into_iter().find(is_installed))
        .filter(|it| *it != Runner::Node && it.profile().driver.is_some());
    let line = installed.map_or("node --test", |runner| runner.profile().program);
    let setting = format!("testCommands: {{ {}: {} }}", json!(paths::display(dir)), json!(line));
    format!(
        "To run them in another way, put {} into .automation-coverage.yaml, with any variables that they need.",
        code(&setting)
    )
}
