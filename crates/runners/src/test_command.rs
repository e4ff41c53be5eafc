//! Chooses the command that the user runs for the tests of a folder.

use std::collections::BTreeSet;
use std::env;

use acm_base::prose::{code, shell_word};
use acm_base::{Cancel, paths};
use acm_forest::{Repository, declares_members};
use serde_json::{Value, json};

use crate::calls::{scripts_where, test_scripts};
use crate::outline::{Expected, Outline};
use crate::readiness::{how_to_state, undriven};
use crate::setup::IN_DEPENDENCIES;
use crate::{Command, Invocation, Runner, SpecStart};

#[derive(Clone)]
enum Entry {
    Script(String),
    /// The config states this line, or it starts a runner that no script does.
    Line(String),
}

/// A command that may start the runner of one package's tests.
#[derive(Clone)]
pub struct TestCommand {
    /// The command runs in this folder.
    pub dir: String,
    entry: Entry,
    /// The folder of the script that is nearest to the tests, and that script's name.
    home: (String, String),
    outline: Outline,
    /// The starts of runners that the tests of `home` meet, in order.
    expected: Vec<Expected>,
}

impl TestCommand {
    /// The commands that may run the tests in `dir`, in the order in which to try them. The outermost comes first,
    /// since it may set what they need. An error says what the user can do.
    pub fn all_for(repo: &Repository, dir: &str) -> Result<Vec<Self>, String> {
        Self::all_among(repo, dir, false)
    }

    /// `has_company` says that tests of other packages are to run too, which one runner at the root can take
    /// side by side.
    pub fn all_among(repo: &Repository, dir: &str, has_company: bool) -> Result<Vec<Self>, String> {
        let own = Self::nearest(repo, dir)?;
        if repo.stated_test_command(&own.dir).is_some() {
            return Ok(vec![own]);
        }
        // A root without a script for its own runner may still hand the tests to its projects.
        let is_bare = matches!(own.entry, Entry::Line(_));
        let above = paths::ancestors(&own.dir).skip(usize::from(!is_bare));
        let mut all: Vec<Self> =
            above.filter_map(|outer| own.started_from(repo, outer, has_company)).collect();
        all.reverse();
        all.push(own);
        Ok(all)
    }

    /// The command that runs `spec` under the Playwright config at `config`: a stated one, or the plainest script.
    pub fn for_spec(repo: &Repository, config: &str, spec: &str) -> Self {
        let (home, is_default) =
            (paths::parent(config), Runner::of_config(config).is_some_and(|it| it.1));
        let runs_it = |command: &Self| {
            command.outline.invocations().any(|it| {
                let has_config = it.config().map_or(is_default && it.dir == home, |path| {
                    path == config || is_default && path == home
                });
                has_config && it.may_run(spec)
            })
        };
        let of_line = |dir: &str, line: &str| {
            Self::new(
                dir,
                Entry::Line(line.to_owned()),
                Outline::of_line_for_specs(repo, dir, line),
            )
        };
        let stated = paths::ancestors(paths::parent(spec))
            .filter_map(|dir| Some(of_line(dir, repo.stated_test_command(dir)?)));
        let scripts = paths::ancestors(home).flat_map(|dir| {
            let mut names = scripts_where(repo, dir, |_| true);
            // `test` may do much else before it comes to the specs.
            let is_for_tests = |name: &str| name.contains("test") || name.contains("e2e");
            names.sort_by_key(|name| (!is_for_tests(name), name == "test", name.len()));
            names.into_iter().map(move |name| {
                let outline = Outline::of_script_for_specs(repo, dir, &name);
                Self::new(dir, Entry::Script(name), outline)
            })
        });
        stated.chain(scripts).find(runs_it).unwrap_or_else(|| {
            of_line(home, &format!("playwright test --config {}", quoted(paths::file_name(config))))
        })
    }

    /// The starts of Playwright that may run `spec`.
    pub fn starts_of(&self, repo: &Repository, spec: &str) -> Vec<SpecStart> {
        let starts = self.outline.invocations().filter(|it| it.may_run(spec));
        starts.map(|it| SpecStart::new(repo, it)).collect()
    }

    pub fn is_for_specs(&self) -> bool {
        self.outline.invocations().any(|it| it.runner == Runner::Playwright)
    }

    fn new(dir: &str, entry: Entry, outline: Outline) -> Self {
        let script = match &entry {
            Entry::Script(name) => name.clone(),
            Entry::Line(_) => "test".to_owned(),
        };
        let (home, expected) = ((dir.to_owned(), script), outline.expected.clone());
        Self { dir: dir.to_owned(), entry, home, outline, expected }
    }

    fn of_line(repo: &Repository, dir: &str, line: &str) -> Self {
        Self::new(dir, Entry::Line(line.to_owned()), Outline::of_line(repo, dir, line))
    }

    fn nearest(repo: &Repository, dir: &str) -> Result<Self, String> {
        let mut installed: Option<(Runner, &str)> = None;
        for dir in paths::ancestors(dir) {
            if let Some(line) = repo.stated_test_command(dir) {
                return Ok(Self::of_line(repo, dir, line));
            }
            // A nearer package with another runner is not what this script is for.
            let fits = |command: &Self| {
                let mut starts = command.outline.invocations().peekable();
                starts.peek().is_none()
                    || starts.any(|it| {
                        it.is_backstage() || installed.is_none_or(|(runner, _)| runner == it.runner)
                    })
            };
            if let Some(command) = Self::by_script(repo, dir)?.filter(fits) {
                return Ok(command);
            }
            let is_there =
                |runner: &Runner| runner.package().is_some_and(|it| repo.depends_on(dir, it));
            installed =
                installed.or(IN_DEPENDENCIES.into_iter().find(is_there).map(|it| (it, dir)));
        }
        match installed {
            Some((runner, dir)) => Ok(Self::of_line(repo, dir, runner.profile().program)),
            None => Err(format!(
                "No package.json names a runner for the tests in {}. Add a `test` script that starts Jest, Vitest, Mocha or `node --test`. {}",
                code(paths::display(dir)),
                how_to_state(repo, &repo.package_around(dir).dir, None)
            )),
        }
    }

    /// Takes `test`, unless it surely starts no runner here. A script such as `test:unit` then stands in.
    fn by_script(repo: &Repository, dir: &str) -> Result<Option<Self>, String> {
        let mut refusal = None;
        for name in test_scripts(repo, dir) {
            let outline = Outline::of_script(repo, dir, &name, &name);
            let starts: Vec<&Invocation> = outline.invocations().collect();
            if !starts.is_empty() && starts.iter().all(|it| it.runs_compiled()) {
                refusal.get_or_insert(format!(
                    "The test script in {} runs compiled output, which a fault in a source file never reaches. {}",
                    code(paths::display(dir)),
                    how_to_state(repo, dir, Some(starts[0].runner))
                ));
            } else if let (Some(runner), true) = (outline.undriven, starts.is_empty()) {
                refusal.get_or_insert(undriven(runner.title(), dir));
            } else if !starts.is_empty()
                || name == "test" && outline.has_unknown && !outline.hands_over
            {
                return Ok(Some(Self::new(dir, Entry::Script(name), outline)));
            }
        }
        refusal.map_or(Ok(None), Err)
    }

    /// The script in `outer` that may start the same tests.
    fn started_from(&self, repo: &Repository, outer: &str, has_company: bool) -> Option<Self> {
        let (home, task) = &self.home;
        let (name, outline) = test_scripts(repo, outer).into_iter().find_map(|name| {
            let outline = Outline::of_script(repo, outer, &name, task);
            let is_member = declares_members(&repo.absolute(outer));
            let is_named =
                outline.folders.iter().any(|it| it != outer && paths::contains(it, home));
            // Such a script gives each package just what its own does, and starts more slowly.
            let adds_nothing = |it: &Invocation| {
                !outline.gives && (it.is_backstage() && !has_company || self.outline.gives)
            };
            let may_reach = |it: &Invocation| {
                paths::contains(home, &it.dir) || is_member && name == "test" && !adds_nothing(it)
            };
            let is_opaque = outline.has_unknown && outline.expected.is_empty() && name == "test";
            let is_runner_above = outer != home && outline.invocations().any(may_reach);
            let fits =
                outline.hands_over || is_runner_above || is_opaque && (is_member || is_named);
            fits.then_some((name, outline))
        })?;
        let meets = |expected: &Expected| match expected {
            Expected::Many if outline.hands_over && outer != home && !self.expected.is_empty() => {
                self.expected.clone()
            }
            Expected::Runner(it) if !paths::contains(&repo.package_around(&it.dir).dir, home) => {
                Vec::new()
            }
            other => vec![other.clone()],
        };
        let expected = outline.expected.iter().flat_map(meets).collect();
        Some(Self {
            home: self.home.clone(),
            expected,
            ..Self::new(outer, Entry::Script(name), outline)
        })
    }

    /// The folder of the script that is nearest to the tests.
    pub fn home(&self) -> &str {
        &self.home.0
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.dir == other.dir
            && self.is_for_specs() == other.is_for_specs()
            && self.line_for("npm") == other.line_for("npm")
    }

    /// Whether a runner that may run `test` is still to come, once `started` of those for its package have.
    pub fn may_run_later(&self, started: usize, test: &str) -> bool {
        self.expected.iter().enumerate().any(|(place, expected)| match expected {
            Expected::Runner(it) => place >= started && it.may_run(test),
            Expected::Many => true,
        })
    }

    /// Whether a further runner is known to come that may run `test` once more.
    pub fn runs_again(&self, started: usize, test: &str) -> bool {
        let may_run =
            |expected: &Expected| matches!(expected, Expected::Runner(it) if it.may_run(test));
        self.expected.iter().skip(started).any(may_run)
    }

    /// Whether the tests could lose something under a nearer command, once this one has not come to them.
    pub fn is_needed(&self, has_failed: bool) -> bool {
        self.outline.gives && (self.outline.hands_over || has_failed)
    }

    /// Whether it may write files for the tests, from any file below its folder.
    pub fn prepares(&self) -> bool {
        self.outline.prepares
    }

    /// The files that it names, such as a config or a file of variables.
    pub fn files(&self) -> &[String] {
        &self.outline.files
    }

    /// The commands that are left when it is interrupted at its `started`th runner.
    pub fn steps_after(&self, started: usize) -> impl Iterator<Item = &str> {
        let last = started.min(self.outline.expected.len());
        self.outline.later.iter().filter(move |it| it.0 >= last).map(|it| it.1.as_str())
    }

    /// What keeps its first runner from working, where that shows without a run.
    pub fn problem(&self, repo: &Repository) -> Option<String> {
        self.outline.invocations().next()?.problem(repo)
    }

    /// Advises a setting that runs its tests in another way.
    pub fn other_way(&self, repo: &Repository) -> String {
        let known = self.expected.iter().find_map(|expected| match expected {
            Expected::Runner(it) => Some(it.runner),
            Expected::Many => None,
        });
        how_to_state(repo, self.home(), known)
    }

    /// Yarn sets up the shell in its own way where it has Plug'n'Play or a file of variables.
    fn needs_yarn(&self, repo: &Repository) -> bool {
        let has_variables = |dir: &str| repo.absolute(dir).join(".env.yarn").is_file();
        repo.plug_n_play_root(&self.dir).is_some()
            || repo.package_manager(&self.dir) == Some("yarn")
                && paths::ancestors(&self.dir).any(has_variables)
    }

    /// The lines that start it: under the project's package manager, and then under npm where that does as well.
    pub fn lines(&self, repo: &Repository) -> Vec<String> {
        if self.needs_yarn(repo) {
            return vec![self.line_for("yarn")];
        }
        match (&self.entry, repo.package_manager(&self.dir)) {
            (Entry::Script(_), Some(manager @ ("yarn" | "pnpm" | "bun")))
                if is_on_path(manager) =>
            {
                vec![self.line_for(manager), self.line_for("npm")]
            }
            _ => vec![self.line_for("npm")],
        }
    }

    fn line_for(&self, manager: &str) -> String {
        match &self.entry {
            Entry::Script(name) if name == "test" && manager != "bun" => format!("{manager} test"),
            Entry::Script(name) => format!("{manager} run {}", quoted(name)),
            Entry::Line(line) => {
                let cut = self.outline.cuts.iter().find(|cut| cut.script.is_empty());
                let line = quoted(cut.map_or(line, |cut| &cut.kept));
                if manager == "yarn" {
                    format!("yarn exec {line}")
                } else {
                    format!("npm exec --call {line}")
                }
            }
        }
    }

    /// The command as a person types it.
    pub fn pasted(&self, repo: &Repository) -> Command {
        Command { text: self.lines(repo).swap_remove(0), dir: self.dir.clone() }
    }

    /// What the preload does to the scripts, so that they start the runners of `homes` and little else.
    /// `src-ts/launch/orders.ts` explains each key.
    pub fn orders(&self, repo: &Repository, homes: &BTreeSet<&str>) -> Value {
        let (task, mut cuts, mut idle) = (&self.home.1, self.outline.cuts.clone(), Vec::new());
        let members = if self.outline.hands_over {
            repo.packages_near(&self.dir, &Cancel::default())
        } else {
            Vec::new()
        };
        // A package's test script may also build it for those that depend on it.
        let is_home = |dir: &str| homes.iter().any(|home| paths::contains(dir, home));
        let (mut needed, mut others): (Vec<_>, Vec<_>) =
            members.iter().partition(|it| is_home(&it.dir));
        while let Some(package) = needed.pop() {
            cuts.extend(Outline::of_script(repo, &package.dir, task, task).cuts);
            let folder = repo.folder(&package.dir);
            let is_peer = |name: &str| !folder.manifest_json()["peerDependencies"][name].is_null();
            needed.extend(
                others.extract_if(.., |it| {
                    repo.depends_on(&package.dir, &it.name) || is_peer(&it.name)
                }),
            );
        }
        idle.extend(others.iter().map(|package| &package.name));
        json!({ "cuts": cuts, "task": task, "idlePackages": idle, "wantsSpecs": self.is_for_specs() })
    }
}

/// Quotes a word for the shell that runs scripts on this system.
fn quoted(text: &str) -> String {
    if cfg!(windows) { format!("\"{}\"", text.replace('"', "\"\"")) } else { shell_word(text) }
}

fn is_on_path(program: &str) -> bool {
    let folders = env::var_os("PATH").unwrap_or_default();
    let names = ["", ".cmd", ".exe"].map(|ending| format!("{program}{ending}"));
    env::split_paths(&folders).any(|folder| names.iter().any(|name| folder.join(name).is_file()))
}
