//! Whether verify can drive each start of a runner in a script, and if not, what the user can do.

use std::path::Path;

use acm_base::paths;
use acm_base::prose::{code, shorten};
use acm_base::text::MIB;
use acm_forest::{Installed, Repository, add_command, has_bin};
use serde_json::json;

use crate::launch::quoted;
use crate::shell::Word;
use crate::{Invocation, Launcher, Runner, TestSetup};

impl TestSetup {
    /// One for each start of a runner. An error says what to do.
    pub fn launchers(&self, repo: &Repository, adapters: &Path) -> Vec<Result<Launcher, String>> {
        self.invocations
            .iter()
            .map(|invocation| self.launcher(repo, invocation, adapters))
            .collect()
    }

    fn launcher(
        &self,
        repo: &Repository,
        invocation: &Invocation,
        adapters: &Path,
    ) -> Result<Launcher, String> {
        let place = code(paths::display(&self.dir));
        let Some(driver) = &invocation.runner.profile().driver else {
            return Err(format!(
                "The tests in {place} run under {}, and only {} can be verified. Make each fault's `edit` yourself, see the test fail, and undo it.",
                invocation.title(),
                supported()
            ));
        };
        if invocation.runs_compiled() {
            return Err(format!(
                "The test script in {place} runs compiled output, which a fault in a source file never reaches. {}",
                self.how_to_state("a command that runs the sources")
            ));
        }
        if let Some(part) =
            invocation.doubts.unknown.clone().or_else(|| shadowed_env_file(repo, invocation))
        {
            return Err(format!(
                "The script that runs the tests in {place} has a part that is neither kept nor known to be harmless: {}. Without it the tests could reach the wrong data, so nothing was run. {}",
                code(&shorten(&part, 200)),
                self.how_to_state("the command that runs the tests")
            ));
        }
        let has_env_file =
            paths::ancestors(&self.dir).any(|dir| repo.absolute(dir).join(".env.yarn").is_file());
        let is_plug_n_play = repo.plug_n_play_root(&self.dir).is_some();
        let mut invocation = invocation.clone();
        if !is_plug_n_play {
            self.find_program(repo, &mut invocation)?;
        }
        let version = installed_version(repo, &invocation);
        if let Some((major, minor)) = version
            && major < driver.oldest_major
        {
            let title = invocation.runner.title();
            return Err(format!(
                "{title} {major}.{minor} cannot be driven. Upgrade it: {} work.",
                driver.versions
            ));
        }
        Ok(Launcher {
            invocation,
            driver,
            version,
            cwd: repo.absolute(&self.dir),
            env: self.variables(repo),
            adapters: adapters.to_owned(),
            needs_yarn: is_plug_n_play || has_env_file && self.package_manager == "yarn",
        })
    }

    fn how_to_state(&self, what: &str) -> String {
        let setting =
            format!("testCommands: {{ {}: \"<command>\" }}", json!(paths::display(&self.dir)));
        format!("State {what} in .automation-coverage.yaml, as {}.", code(&setting))
    }

    /// A package that has no link in `node_modules/.bin` is started by its path.
    fn find_program(&self, repo: &Repository, invocation: &mut Invocation) -> Result<(), String> {
        let (dir, program) = (repo.absolute(&invocation.dir), &invocation.program[0]);
        let is_linked = has_bin(&dir, &program.text);
        if is_linked || invocation.is_opaque || program.is_path() || program.text == "node" {
            return Ok(());
        }
        let package =
            if program.text == "backstage-cli" { "@backstage/cli" } else { &program.text };
        let Some(script) =
            Installed::find(&dir, package).and_then(|found| found.bin(&program.text))
        else {
            let manager = self.package_manager;
            return Err(format!(
                "`{package}` is not installed for {}. Run `{manager} install` there, or `{}` if it is no dependency yet.",
                code(paths::display(&self.dir)),
                add_command(manager, package)
            ));
        };
        invocation.before.push(Word::literal("node"));
        invocation.program[0].raw = quoted(&script.display().to_string());
        Ok(())
    }
}

fn supported() -> String {
    let drivers = Runner::ALL.into_iter().filter_map(|runner| runner.profile().driver.as_ref());
    drivers.map(|driver| driver.versions).collect::<Vec<_>>().join(", ")
}

/// The major and the minor version of the runner's package.
fn installed_version(repo: &Repository, invocation: &Invocation) -> Option<(u32, u32)> {
    let package = invocation.runner.package()?;
    let major_and_minor = |version: &str| {
        let mut numbers = version.split('.').map(str::parse);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    };
    match Installed::find(&repo.absolute(&invocation.dir), package) {
        Some(installed) => major_and_minor(installed.version()?),
        // Under Plug'n'Play only the lock file tells.
        None => {
            let lock = repo.absolute(repo.plug_n_play_root(&invocation.dir)?).join("yarn.lock");
            let lock = repo.boundary.read(&lock, 64 * MIB).ok()?;
            major_and_minor(lock.split_once(&format!("resolution: \"{package}@npm:"))?.1)
        }
    }
}

/// Node ignores the `NODE_OPTIONS` of an `--env-file` where that variable is set, as it is here.
fn shadowed_env_file(repo: &Repository, invocation: &Invocation) -> Option<String> {
    let arguments = invocation.arguments.iter().flat_map(|argument| &argument.words);
    let words: Vec<&Word> = invocation.before.iter().chain(arguments).collect();
    words.iter().enumerate().find_map(|(at, word)| {
        let rest = word.text.strip_prefix("--env-file")?;
        let file = rest
            .split_once('=')
            .map(|(_, file)| file)
            .or(words.get(at + 1).map(|next| next.text.as_str()))?;
        let text = repo.boundary.read(&repo.absolute(&invocation.dir).join(file), MIB).ok()?;
        text.lines()
            .any(|line| line.starts_with("NODE_OPTIONS"))
            .then(|| format!("NODE_OPTIONS in {file}"))
    })
}
