//! How a package's tests are run, learnt from its manifests. Commands are text for a person or an agent.

use std::fmt;

use acm_base::paths;
use acm_base::prose::{code, shell_word};

use acm_forest::Repository;

use crate::Runner;
use crate::script::{assignment, commands_of};

/// What names a runner in a `test` script.
const IN_SCRIPTS: &[(&str, Runner)] = &[
    ("backstage-cli", Runner::Jest),
    ("janus-cli", Runner::Jest),
    ("rhdh-cli", Runner::Jest),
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
    pub dir: String,
    pub package_manager: &'static str,
    pub script: TestScript,
}

/// How the `test` script starts the runner.
#[derive(Clone, Debug, Default)]
pub struct TestScript {
    /// It does nothing but start the runner, so arguments can be added to it.
    is_plain: bool,
    /// It compiles the tests and runs the output, so no source file can be named.
    pub runs_compiled: bool,
    pub env: Vec<(String, String)>,
    /// What it gives Node, where it starts the runner as `node … jest.js`.
    pub node_options: Vec<String>,
    /// The word that names the runner, such as `react-scripts`.
    pub program: &'static str,
    /// It is `backstage-cli repo test`.
    pub is_for_repo: bool,
    pub options: Vec<String>,
}

/// The place of the word that names a runner.
fn runner_in(words: &[String]) -> Option<(usize, &'static str, Runner)> {
    words.iter().enumerate().find_map(|(index, word)| {
        let name = paths::file_name(word).trim_end_matches(".js").trim_end_matches(".mjs");
        let is_bun = word == "test" && index > 0 && words[index - 1] == "bun";
        let named = IN_SCRIPTS.iter().copied().find(|(known, _)| name == *known);
        let (program, runner) = named.or(is_bun.then_some(("bun", Runner::Bun)))?;
        Some((index, program, runner))
    })
}

fn read_script(script: &str) -> Option<(Runner, TestScript)> {
    let commands = commands_of(script);
    let (words, (start, program, runner)) =
        commands.iter().find_map(|words| Some((words, runner_in(words)?)))?;
    let node = words[..start].iter().rposition(|word| word == "node");
    let start = node.filter(|_| runner == Runner::Node).unwrap_or(start);
    let (before, arguments) = (&words[..start], &words[start + 1..]);
    let is_kept = |&(index, word): &(usize, &String)| {
        let is_value = index > 0 && TAKE_A_VALUE.contains(&arguments[index - 1].as_str());
        (word.starts_with('-') || is_value) && !word.starts_with("--watch") && word != "--test"
    };
    let options: Vec<String> =
        arguments.iter().enumerate().filter(is_kept).map(|(_, word)| word.clone()).collect();
    let is_subcommand =
        |word: &&String| ["package", "repo", "test", "run"].contains(&word.as_str());
    let is_output = |word: &String| {
        let path = word.trim_start_matches(['.', '/']);
        ["dist", "build/", "out/"].iter().any(|folder| path.starts_with(folder))
    };
    let after_node = before.iter().skip(node.unwrap_or(start));
    let script = TestScript {
        is_plain: commands.len() == 1
            && options.len() + arguments.iter().filter(is_subcommand).count() == arguments.len(),
        runs_compiled: arguments.iter().any(is_output),
        env: before.iter().filter_map(|word| assignment(word)).collect(),
        node_options: after_node.filter(|word| word.starts_with("--")).cloned().collect(),
        program,
        is_for_repo: arguments.first().is_some_and(|word| word == "repo"),
        options,
    };
    Some((runner, script))
}

impl TestSetup {
    /// From the nearest manifest at or above `dir` that names a runner.
    pub fn find(repo: &Repository, dir: &str) -> Option<TestSetup> {
        let by_script = paths::ancestors(dir).find_map(|dir| Self::by_script(repo, dir));
        let by_dependency = paths::ancestors(dir).find_map(|dir| {
            let folder = repo.folder(dir);
            let &(_, runner) = IN_DEPENDENCIES.iter().find(|(name, _)| {
                folder.manifest.as_ref().is_some_and(|each| each.depends_on(name))
            })?;
            Some(Self::new(repo, dir, runner, TestScript::default()))
        });
        match (by_script, by_dependency) {
            (Some(script), Some(nearer))
                if nearer.dir.len() > script.dir.len()
                    && nearer.runner != script.runner
                    && !script.is_backstage() =>
            {
                Some(nearer)
            }
            (script, dependency) => script.or(dependency),
        }
    }

    fn by_script(repo: &Repository, dir: &str) -> Option<TestSetup> {
        let folder = repo.folder(dir);
        let manifest = folder.manifest.as_ref()?;
        let own = manifest.script("test")?;
        // `"test": "npm run unit"`
        let named = || {
            let (runner, script) =
                own.split_whitespace().find_map(|name| read_script(manifest.script(name)?))?;
            Some((runner, TestScript { is_plain: false, ..script }))
        };
        let (runner, script) = read_script(own).or_else(named)?;
        Some(Self::new(repo, dir, runner, script))
    }

    fn new(repo: &Repository, dir: &str, runner: Runner, script: TestScript) -> TestSetup {
        let usual = if script.program.ends_with("-cli") { "yarn" } else { "npm" };
        let package_manager = repo.package_manager(dir).unwrap_or(usual);
        TestSetup { runner, dir: dir.to_owned(), package_manager, script }
    }
}

impl TestSetup {
    pub fn is_backstage(&self) -> bool {
        self.script.program.ends_with("-cli")
    }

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
            _ if self.script.runs_compiled => format!("{} run test", self.package_manager),
            Runner::Jest => self.jest(&format!("--runTestsByPath {files}")),
            Runner::Vitest => self.local("vitest run", &files),
            Runner::Mocha => self.local("mocha", &files),
            Runner::Jasmine => self.local("jasmine", &files),
            Runner::Node => self.with_options("node", &format!("--test {files}")),
            Runner::Bun => format!("bun test {files}"),
            other => self.local(&other.to_string(), &files),
        })
    }

    /// Runs all tests once, and writes a report where it is looked for.
    pub fn write_report(&self) -> Command {
        self.command(match self.runner {
            Runner::Jest => self.jest("--coverage"),
            Runner::Vitest => self.local("vitest run", "--coverage"),
            Runner::Bun => "bun test --coverage --coverage-reporter=lcov".to_owned(),
            _ => format!("npx c8 --reporter=json {} test", self.package_manager),
        })
    }

    fn command(&self, text: String) -> Command {
        Command { text, dir: self.dir.clone() }
    }

    fn jest(&self, arguments: &str) -> String {
        // `backstage-cli` and `react-scripts` watch by default. `CI=true` would stop that too, but it also
        // sends `TestDatabases` looking for Docker.
        let arguments = format!("--watchAll=false {arguments}");
        match (self.script.is_plain, self.package_manager) {
            (true, "npm") => format!("npm test -- {arguments}"),
            (true, "bun") => format!("bun run test {arguments}"),
            (true, manager) => format!("{manager} test {arguments}"),
            (false, _) if self.is_backstage() => {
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
        // A variable of the script's is left for the shell to expand.
        let word =
            |text: &str| if text.contains('$') { format!("\"{text}\"") } else { shell_word(text) };
        let env: String = self
            .script
            .env
            .iter()
            .map(|(name, value)| format!("{name}={} ", word(value)))
            .collect();
        let options: String =
            self.script.options.iter().map(|option| format!(" {}", word(option))).collect();
        format!("{env}{program}{options} {arguments}")
    }
}
