//! The command line of one test run. The preload in `src-ts/run` is the other half.

use std::path::{Path, PathBuf};

use acm_base::process::{Run, Scratch};
use acm_base::prose::code;
use acm_base::{Result, paths};
use acm_forest::{Installed, Repository, add_command};
use acm_runners::{Runner, TestSetup};
use serde_json::json;

pub(crate) const RESULTS: &str = "results.json";
pub(crate) const COVERAGE: &str = "coverage";
/// The preload makes this file when it serves the faulty source.
pub(crate) const LOADED: &str = "loaded";

/// Options of a test script that write files, or choose how the run reports and ends.
const OVERRULED: &[&str] = &[
    "--coverage",
    "--collectCoverage",
    "--reporter",
    "--output",
    "--json",
    "--update",
    "-u",
    "--bail",
    "--since",
    "--successCache",
    "--changed",
    "--onlyChanged",
    "--ui",
    "--cache",
    "--no-cache",
    "--run",
];

/// What a run is for.
#[derive(Clone, Copy)]
pub(crate) enum Purpose<'a> {
    /// Measures the coverage of these files.
    Measure(&'a [&'a str]),
    Repeat,
    /// A file, and the text that stands in for it.
    Fault(&'a str, &'a str),
}

/// A runner that is installed, and how the project starts it.
pub struct Launcher {
    setup: TestSetup,
    root: PathBuf,
    script: PathBuf,
    helpers: PathBuf,
    /// Vitest measures only with one of these packages.
    coverage_provider: Option<&'static str>,
}

impl Launcher {
    /// The error says what to do.
    pub fn new(
        repo: &Repository,
        setup: TestSetup,
        helpers: &Path,
    ) -> std::result::Result<Self, String> {
        let (dir, place) = (repo.absolute(&setup.dir), code(paths::display(&setup.dir)));
        let (package, bin) = match setup.runner {
            _ if setup.script.runs_compiled => {
                return Err(format!(
                    "The test script in {place} runs compiled output, which a fault in a source file never reaches. Let Jest or Vitest run the sources."
                ));
            }
            Runner::Jest if setup.is_backstage() => ("@backstage/cli", "backstage-cli"),
            Runner::Jest if setup.script.program == "react-scripts" => {
                ("react-scripts", "react-scripts")
            }
            Runner::Jest => ("jest", "jest"),
            Runner::Vitest => ("vitest", "vitest"),
            other => {
                return Err(format!(
                    "The tests in {place} run under {other:?}, and only Jest, backstage-cli and Vitest can be verified. Make each fault's `edit` yourself, see the test fail, and undo it."
                ));
            }
        };
        let Some(script) = Installed::find(&dir, package).and_then(|found| found.bin(bin)) else {
            let manager = setup.package_manager;
            let has_pnp = dir.ancestors().any(|dir| dir.join(".pnp.cjs").exists());
            let linker =
                if has_pnp { "Set `nodeLinker: node-modules` in .yarnrc.yml. " } else { "" };
            return Err(format!(
                "`{package}` is not installed for {place}. {linker}Run `{manager} install` there, or `{}` if it is no dependency yet.",
                add_command(manager, package)
            ));
        };
        let has_provider =
            |name: &&str| Installed::find(&dir, &format!("@vitest/coverage-{name}")).is_some();
        let coverage_provider = ["istanbul", "v8"].into_iter().find(has_provider);
        Ok(Self {
            setup,
            root: repo.root.clone(),
            script,
            helpers: helpers.to_owned(),
            coverage_provider,
        })
    }

    /// What to install, where it cannot measure coverage.
    pub fn missing_for_coverage(&self) -> Option<String> {
        let is_missing = self.setup.runner == Runner::Vitest && self.coverage_provider.is_none();
        is_missing.then(|| add_command(self.setup.package_manager, "@vitest/coverage-v8"))
    }

    fn absolute(&self, path: &str) -> String {
        paths::absolute(&self.root, path).display().to_string()
    }

    pub(crate) fn run(&self, tests: &[&str], purpose: Purpose, scratch: &Scratch) -> Result<Run> {
        let script = &self.setup.script;
        let measured: Option<Vec<String>> = match purpose {
            Purpose::Measure(files) => Some(files.iter().map(|file| by_name(file)).collect()),
            _ => None,
        };
        let fault = match purpose {
            Purpose::Fault(file, text) => {
                json!({ "file": self.absolute(file), "text": text, "loaded": scratch.file(LOADED), "failed": scratch.file("failed") })
            }
            _ => json!(null),
        };
        let orders = json!({ "fault": fault, "measured": measured, "coverage": scratch.file(COVERAGE), "results": scratch.file(RESULTS) });
        let mut env = script.env.clone();
        env.push((
            "AUTOMATION_COVERAGE_ORDERS".to_owned(),
            scratch.write("orders.json", &orders.to_string())?,
        ));

        let mut args = script.node_options.clone();
        args.push(self.script.display().to_string());
        let subcommand: &[&str] = match self.setup.runner {
            _ if self.setup.is_backstage() => {
                &[if script.is_for_repo { "repo" } else { "package" }, "test"]
            }
            Runner::Vitest => &["run"],
            _ if script.program == "react-scripts" => &["test"],
            _ => &[],
        };
        args.extend(subcommand.iter().map(|&word| word.to_owned()));
        args.extend(kept_options(&script.options));
        if self.setup.runner == Runner::Vitest {
            // Outside CI, Vitest writes the snapshots that are missing.
            env.extend(
                [("CI", "true"), ("UPDATE_SNAPSHOT", "")]
                    .map(|(name, value)| (name.to_owned(), value.to_owned())),
            );
            args.extend(self.vitest_options(tests, purpose, measured, scratch));
        } else {
            // The preload sets the rest. As options, they would void the user's transform cache.
            args.extend(["--ci", "--watchAll=false", "--runTestsByPath"].map(str::to_owned));
        }
        args.extend(tests.iter().map(|test| self.absolute(test)));
        Ok(Run {
            args,
            cwd: paths::absolute(&self.root, &self.setup.dir),
            env,
            preload: Some(self.helpers.join("preload.cjs")),
            scratch: scratch.path().to_owned(),
            ..Run::default()
        })
    }

    fn vitest_options(
        &self,
        tests: &[&str],
        purpose: Purpose,
        measured: Option<Vec<String>>,
        scratch: &Scratch,
    ) -> Vec<String> {
        let mut options =
            ["--no-cache", "--no-update", "--allowOnly", "--passWithNoTests", "--reporter=json"]
                .map(str::to_owned)
                .to_vec();
        options.push(format!("--outputFile={}", scratch.file(RESULTS)));
        options.extend(matches!(purpose, Purpose::Fault(..)).then(|| "--bail=1".to_owned()));
        // Vitest takes a path for the start of one, so `a.test.ts` also means `a.test.tsx`.
        let longer = tests
            .iter()
            .map(|test| format!("{test}x"))
            .filter(|other| !tests.contains(&other.as_str()));
        let longer = longer.filter(|other| paths::absolute(&self.root, other).exists());
        options.extend(longer.map(|other| format!("--exclude={}", by_name(&other))));
        match measured.zip(self.coverage_provider) {
            Some((globs, provider)) => options.extend(
                [
                    "enabled=true".to_owned(),
                    "reporter=json".to_owned(),
                    format!("provider={provider}"),
                    format!("reportsDirectory={}", scratch.file(COVERAGE)),
                    // It would write the new figures into the config.
                    "thresholds.autoUpdate=false".to_owned(),
                ]
                .into_iter()
                .chain(globs.iter().map(|glob| format!("include={glob}")))
                .map(|option| format!("--coverage.{option}")),
            ),
            None => options.push("--coverage.enabled=false".to_owned()),
        }
        options
    }
}

/// A glob for a file that holds whichever folder the runner counts from.
fn by_name(path: &str) -> String {
    let is_special = |c: char| c.is_ascii_punctuation() && !"._-".contains(c);
    format!("**/{}", paths::file_name(path).replace(is_special, "?"))
}

fn kept_options(options: &[String]) -> impl Iterator<Item = String> {
    let with_values = options.chunk_by(|_, next| !next.starts_with('-'));
    let is_overruled = |option: &str| {
        option != "--runInBand" && OVERRULED.iter().any(|name| option.starts_with(name))
    };
    with_values.filter(move |option| !is_overruled(&option[0])).flatten().cloned()
}
