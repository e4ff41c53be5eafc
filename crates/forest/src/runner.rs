//! How a package's tests are run, learnt from its manifests. Commands are text for a person or an agent.

use std::fmt;

use acm_base::paths;
use acm_base::prose::{code, shell_word};

use crate::Repository;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runner {
    /// Jest behind `backstage-cli` or one of its wrappers. It runs only `src/**/*.test.*`.
    Backstage,
    Jest,
    Vitest,
    Mocha,
    Jasmine,
    Node,
    Bun,
}

/// What names a runner in a `test` script.
const IN_SCRIPTS: &[(&str, Runner)] = &[
    ("backstage-cli", Runner::Backstage),
    ("janus-cli", Runner::Backstage),
    ("rhdh-cli", Runner::Backstage),
    ("vitest", Runner::Vitest),
    ("jest", Runner::Jest),
    ("react-scripts", Runner::Jest),
    ("mocha", Runner::Mocha),
    ("jasmine", Runner::Jasmine),
    ("--test", Runner::Node),
];
const IN_DEPENDENCIES: &[(&str, Runner)] =
    &[("vitest", Runner::Vitest), ("jest", Runner::Jest), ("mocha", Runner::Mocha)];
/// Options whose value is a word of its own, and so is no file pattern.
const TAKE_A_VALUE: &[&str] = &[
    "--config",
    "-c",
    "--env",
    "--maxWorkers",
    "--project",
    "--require",
    "-r",
    "--import",
    "--loader",
    "--reporter",
    "--timeout",
];
const LOCK_FILES: &[(&str, &str)] = &[
    ("yarn.lock", "yarn"),
    ("pnpm-lock.yaml", "pnpm"),
    ("pnpm-workspace.yaml", "pnpm"),
    ("bun.lock", "bun"),
    ("bun.lockb", "bun"),
    ("package-lock.json", "npm"),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Command {
    pub text: String,
    /// Where to run it, relative to the repository's root.
    pub dir: String,
}

impl fmt::Display for Command {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} in {}", code(&self.text), code(paths::display(&self.dir)))
    }
}

#[derive(Clone, Debug)]
pub struct TestSetup {
    pub runner: Runner,
    dir: String,
    package_manager: &'static str,
    /// The `test` script does nothing but start the runner, so arguments can be added to it.
    has_plain_script: bool,
    /// The script compiles the tests and runs the output, so no source file can be named.
    runs_compiled: bool,
    /// The options that the script gives the runner.
    options: Vec<String>,
}

fn names_a_runner(script: &str) -> bool {
    script.split_whitespace().any(|word| IN_SCRIPTS.iter().any(|(name, _)| word == *name))
}

impl Repository {
    /// From the nearest manifest at or above `dir` that names a runner.
    pub fn test_setup(&self, dir: &str) -> Option<TestSetup> {
        let by_script = paths::ancestors(dir).find_map(|dir| self.setup_by_script(dir));
        let by_dependency = paths::ancestors(dir).find_map(|dir| {
            let folder = self.folder(dir);
            let &(_, runner) = IN_DEPENDENCIES.iter().find(|(name, _)| {
                folder.manifest.as_ref().is_some_and(|each| each.depends_on(name))
            })?;
            Some(TestSetup {
                runner,
                dir: dir.to_owned(),
                package_manager: self.package_manager(dir, runner),
                has_plain_script: false,
                runs_compiled: false,
                options: Vec::new(),
            })
        });
        match (by_script, by_dependency) {
            (Some(script), Some(nearer))
                if nearer.dir.len() > script.dir.len()
                    && nearer.runner != script.runner
                    && script.runner != Runner::Backstage =>
            {
                Some(nearer)
            }
            (script, dependency) => script.or(dependency),
        }
    }

    fn setup_by_script(&self, dir: &str) -> Option<TestSetup> {
        let folder = self.folder(dir);
        let manifest = folder.manifest.as_ref()?;
        let own = manifest.script("test")?;
        // `"test": "npm run unit"`
        let named = || {
            own.split_whitespace()
                .find_map(|name| manifest.script(name).filter(|script| names_a_runner(script)))
        };
        let script = Some(own).filter(|own| names_a_runner(own)).or_else(named).unwrap_or(own);
        let words: Vec<&str> = script.split_whitespace().collect();
        let (start, runner) = words.iter().enumerate().find_map(|(index, word)| {
            let named = IN_SCRIPTS
                .iter()
                .find(|(name, _)| paths::file_name(word).trim_end_matches(".js") == *name);
            let is_bun = *word == "test" && index > 0 && words[index - 1] == "bun";
            named
                .map(|&(_, runner)| runner)
                .or(is_bun.then_some(Runner::Bun))
                .map(|runner| (index, runner))
        })?;
        let start = if runner == Runner::Node {
            words[..start].iter().rposition(|word| *word == "node").unwrap_or(start)
        } else {
            start
        };
        let arguments: Vec<&str> = words[start + 1..]
            .iter()
            .copied()
            .take_while(|word| !word.starts_with(['&', '|', ';']))
            .collect();
        let is_option = |index: usize| {
            arguments[index].starts_with('-')
                || index > 0 && TAKE_A_VALUE.contains(&arguments[index - 1])
        };
        let is_kept = |&index: &usize| {
            is_option(index)
                && !arguments[index].starts_with("--watch")
                && arguments[index] != "--test"
        };
        let options: Vec<String> =
            (0..arguments.len()).filter(is_kept).map(|index| arguments[index].to_owned()).collect();
        let subcommands = arguments
            .iter()
            .filter(|word| ["package", "repo", "test", "run"].contains(word))
            .count();
        let is_output = |word: &&str| {
            ["dist", "build/", "out/"]
                .iter()
                .any(|folder| word.trim_start_matches(['"', '\'', '.', '/']).starts_with(folder))
        };
        let runs_compiled = arguments.iter().any(is_output);
        let has_plain_script = script == own
            && !script.contains(['&', '|', ';'])
            && options.len() + subcommands == arguments.len();
        Some(TestSetup {
            runner,
            dir: dir.to_owned(),
            package_manager: self.package_manager(dir, runner),
            has_plain_script,
            runs_compiled,
            options,
        })
    }

    fn package_manager(&self, dir: &str, runner: Runner) -> &'static str {
        let found = paths::ancestors(dir).find_map(|dir| {
            let folder = self.folder(dir);
            let named = folder.manifest.as_ref().and_then(|manifest| manifest.package_manager());
            let by_name = LOCK_FILES.iter().find(|(_, manager)| Some(*manager) == named);
            by_name.or_else(|| {
                LOCK_FILES.iter().find(|(lock, _)| self.absolute(dir).join(lock).exists())
            })
        });
        found.map_or(if runner == Runner::Backstage { "yarn" } else { "npm" }, |&(_, manager)| {
            manager
        })
    }
}

impl TestSetup {
    /// Runs just these test files where the runner allows it, once, and exits.
    pub fn run_files(&self, paths: &[&str]) -> Command {
        let word = |path: &&str| {
            let inner = paths::relative(&self.dir, path);
            // Bun takes a bare name for a filter, and any runner takes a leading dash for an option.
            shell_word(&if inner.starts_with('-') || self.runner == Runner::Bun {
                format!("./{inner}")
            } else {
                inner
            })
        };
        let files = paths.iter().map(word).collect::<Vec<_>>().join(" ");
        self.command(match self.runner {
            _ if self.runs_compiled => format!("{} run test", self.package_manager),
            Runner::Backstage | Runner::Jest => self.jest(&format!("--runTestsByPath {files}")),
            Runner::Vitest => self.local("vitest run", &files),
            Runner::Mocha => self.local("mocha", &files),
            Runner::Jasmine => self.local("jasmine", &files),
            Runner::Node => self.with_options("node", &format!("--test {files}")),
            Runner::Bun => format!("bun test {files}"),
        })
    }

    /// Runs all tests once, and writes a report where it is looked for.
    pub fn write_report(&self) -> Command {
        self.command(match self.runner {
            Runner::Backstage | Runner::Jest => self.jest("--coverage"),
            Runner::Vitest => self.local("vitest run", "--coverage"),
            Runner::Mocha | Runner::Jasmine | Runner::Node => {
                format!("npx c8 --reporter=json {} test", self.package_manager)
            }
            Runner::Bun => "bun test --coverage --coverage-reporter=lcov".to_owned(),
        })
    }

    fn command(&self, text: String) -> Command {
        Command { text, dir: self.dir.clone() }
    }

    fn jest(&self, arguments: &str) -> String {
        // `backstage-cli` and `react-scripts` watch by default. `CI=true` would stop that too, but it also
        // sends `TestDatabases` looking for Docker.
        let arguments = format!("--watchAll=false {arguments}");
        match (self.has_plain_script, self.package_manager) {
            (true, "npm") => format!("npm test -- {arguments}"),
            (true, "bun") => format!("bun run test {arguments}"),
            (true, manager) => format!("{manager} test {arguments}"),
            (false, _) if self.runner == Runner::Backstage => {
                self.local("backstage-cli package test", &arguments)
            }
            (false, _) => self.local("jest", &arguments),
        }
    }

    fn local(&self, program: &str, arguments: &str) -> String {
        let launcher = match self.package_manager {
            "pnpm" => "pnpm exec",
            "bun" => "bunx",
            // `yarn <bin>` finds only what this very package depends on; npx also finds what is hoisted.
            _ => "npx",
        };
        self.with_options(&format!("{launcher} {program}"), arguments)
    }

    fn with_options(&self, program: &str, arguments: &str) -> String {
        let options: String = self.options.iter().map(|option| format!(" {option}")).collect();
        format!("{program}{options} {arguments}")
    }
}
