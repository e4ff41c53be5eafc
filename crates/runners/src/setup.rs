//! Finds out how the tests in a folder are run: by a stated command, a script, or else a dependency.

use acm_base::paths;
use acm_forest::{Installed, Repository, add_command};

use crate::calls::test_scripts;
use crate::invocation::Doubts;
use crate::script::{Handover, Reader};
use crate::shell::Word;
use crate::{Invocation, Runner};

pub(crate) const IN_DEPENDENCIES: [Runner; 6] =
    [Runner::Vitest, Runner::Jest, Runner::Mocha, Runner::Ava, Runner::Tap, Runner::Tape];

#[derive(Clone, Debug)]
pub struct TestSetup {
    /// The script runs in this folder.
    pub dir: String,
    pub package_manager: &'static str,
    /// A package manager puts this name of the script into a variable.
    pub(crate) script: String,
    /// A script may start runners several times. There is at least one.
    pub(crate) invocations: Vec<Invocation>,
}

impl TestSetup {
    /// Finds the setup of the nearest folder at or above `dir` that names a runner.
    pub fn find(repo: &Repository, dir: &str) -> Option<Self> {
        let by_dependency = paths::ancestors(dir).find_map(|dir| {
            let is_there =
                |runner: &Runner| runner.package().is_some_and(|name| repo.depends_on(dir, name));
            Some(Invocation::bare(IN_DEPENDENCIES.into_iter().find(is_there)?, dir))
        });
        // A nearer script that is not understood may be what these tests need.
        let mut doubts = Doubts::default();
        let mut by_script = None;
        for dir in paths::ancestors(dir) {
            if let Some(command) = repo.stated_test_command(dir) {
                return Some(Self::stated(
                    repo,
                    dir,
                    command,
                    by_dependency.map(|found| found.runner),
                ));
            }
            by_script = Self::by_script(repo, dir, &mut doubts);
            if by_script.is_some() {
                break;
            }
        }
        let is_overruled = |script: &Self| {
            by_dependency.as_ref().is_some_and(|nearer| {
                nearer.dir.len() > script.dir.len()
                    && nearer.runner != script.runner()
                    && !script.is_backstage()
            })
        };
        let mut setup = match by_script {
            Some(script) if !is_overruled(&script) => script,
            _ => {
                by_dependency.map(|bare| Self::new(repo, &bare.dir.clone(), "test", vec![bare]))?
            }
        };
        if doubts.has_unknown {
            setup.invocations.iter_mut().for_each(|each| each.doubts = doubts.clone());
        }
        setup.inherit(repo);
        Some(setup)
    }

    /// In a monorepo, people start the tests from the root, whose script may set what they need.
    pub(crate) fn inherit(&mut self, repo: &Repository) {
        for dir in paths::ancestors(&self.dir) {
            let hands_over = |name: String| {
                Some((Reader::of_script(repo, dir, &name, &self.script).handover?, name))
            };
            let Some((handover, name)) = test_scripts(repo, dir).into_iter().find_map(hands_over)
            else {
                continue;
            };
            for invocation in &mut self.invocations {
                match &handover {
                    Handover::Variables(variables) => {
                        invocation.before.splice(..0, variables.iter().cloned());
                        invocation.is_whole_script &= variables.is_empty();
                    }
                    Handover::Other(wrappers) => {
                        let stands_alone = invocation.doubts.needs_script_in.is_none();
                        invocation.outer = match wrappers {
                            Some(words) if stands_alone => Some((words.clone(), dir.to_owned())),
                            _ => None,
                        };
                        invocation.doubts = Doubts {
                            has_unknown: true,
                            needs_script_in: Some(dir.to_owned()),
                            script: Some(name.clone()),
                        };
                    }
                }
            }
        }
    }

    /// Reads the `test` script. If that starts no runner, a script such as `test:unit` stands in.
    fn by_script(repo: &Repository, dir: &str, doubts: &mut Doubts) -> Option<Self> {
        let test = Reader::of_script(repo, dir, "test", "test");
        if !test.found.is_empty() {
            return Some(Self::new(repo, dir, "test", test.found));
        }
        if !doubts.has_unknown && test.doubts.has_unknown {
            *doubts = Doubts { needs_script_in: Some(dir.to_owned()), ..test.doubts };
        }
        let others = test_scripts(repo, dir).into_iter().filter(|name| name != "test");
        others.into_iter().find_map(|name| Self::from_other_script(repo, dir, &name))
    }

    /// No arguments are added to a script other than `test`, so its runner is started directly.
    pub(crate) fn from_other_script(repo: &Repository, dir: &str, name: &str) -> Option<Self> {
        let mut found = Reader::of_script(repo, dir, name, "test").found;
        for each in &mut found {
            each.is_whole_script = false;
            each.doubts.script = Some(name.to_owned());
        }
        (!found.is_empty()).then(|| Self::new(repo, dir, name, found))
    }

    /// A command in which no runner can be followed is run whole, with our arguments at its end.
    fn stated(repo: &Repository, dir: &str, command: &str, installed: Option<Runner>) -> Self {
        let found = Reader::of_stated(repo, dir, command).found;
        if !found.is_empty() && found.iter().all(|each| each.doubts.needs_script_in.is_none()) {
            return Self::new(repo, dir, "test", found);
        }
        // Only node:test needs no package.
        let runner = found.first().map(|each| each.runner).or(installed).unwrap_or(Runner::Node);
        let whole = Word { text: command.trim().to_owned(), raw: command.trim().to_owned() };
        let opaque =
            Invocation { is_opaque: true, ..Invocation::new(runner, dir, vec![whole], &[]) };
        Self::new(repo, dir, "test", vec![opaque])
    }

    pub(crate) fn new(
        repo: &Repository,
        dir: &str,
        script: &str,
        invocations: Vec<Invocation>,
    ) -> Self {
        Self {
            dir: dir.to_owned(),
            package_manager: invocations[0].package_manager(repo, dir),
            script: script.to_owned(),
            invocations,
        }
    }

    /// Gives the command that installs what a runner needs to write a coverage report, if that is missing.
    pub fn missing_for_reports(&self, repo: &Repository, runner: Runner) -> Option<String> {
        let (packages, dir) = (runner.profile().coverage_packages, repo.absolute(&self.dir));
        let is_there =
            |name: &&str| Installed::find(&dir, name).is_some() || repo.depends_on(&self.dir, name);
        if packages.iter().any(is_there) {
            return None;
        }
        Some(add_command(self.package_manager, packages.first()?))
    }

    pub fn invocations(&self) -> &[Invocation] {
        &self.invocations
    }

    /// Gives the runner that is started first.
    pub fn runner(&self) -> Runner {
        self.invocations[0].runner
    }

    pub fn is_backstage(&self) -> bool {
        self.invocations[0].is_backstage()
    }
}
