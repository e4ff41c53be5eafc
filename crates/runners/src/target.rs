//! Finds the script that starts a runner with the config that a test needs, which may not be `test`.

use acm_base::{Globs, paths};
use acm_forest::Repository;

use crate::{Argument, Invocation, Runner, TestSetup};

/// How a runner has to start for some test files to run. Paths count from the repository's root.
pub struct Target<'t> {
    pub runner: Runner,
    pub dir: &'t str,
    pub config: &'t str,
    /// The runner finds the config without `--config`.
    pub is_default: bool,
    /// For each file, the names of the projects that run it.
    pub projects: Vec<Vec<String>>,
}

impl Target<'_> {
    fn is_met_by(&self, invocation: &Invocation) -> bool {
        let has_config = invocation.config().map_or(self.is_default, |path| path == self.config);
        invocation.runner == self.runner
            && invocation.dir == self.dir
            && has_config
            && self.projects.iter().all(|names| selects_any(invocation, names))
    }
}

/// Whether the invocation's choice of projects, if it makes one, keeps one of `names`.
fn selects_any(invocation: &Invocation, names: &[String]) -> bool {
    // Mocha has a `--project` too, which names a tsconfig. Its projects have no names.
    let options = invocation.arguments.iter().filter(|it| it.is_one_of("project selectProjects"));
    let flattened = |name: &String| name.replace('/', ":");
    let mut patterns: Vec<String> = options.flat_map(|it| &it.values).map(flattened).collect();
    if names.is_empty() || patterns.is_empty() {
        return true;
    }
    if patterns.iter().all(|pattern| pattern.starts_with('!')) {
        patterns.push("*".to_owned());
    }
    Globs::new(patterns).is_ok_and(|globs| names.iter().any(|it| globs.matches(&flattened(it))))
}

impl TestSetup {
    /// Whether one of its starts of a runner meets `target`.
    pub fn meets(&self, target: &Target) -> bool {
        self.invocations.iter().any(|each| target.is_met_by(each))
    }

    /// How to meet `target`, where `usual` is what runs the tests of that folder as a rule. `None` where no
    /// script has anything to give the run.
    pub fn meeting(repo: &Repository, usual: Option<&Self>, target: &Target) -> Option<Self> {
        let Some(usual) = usual.filter(|usual| usual.starts(target.runner, None)) else {
            return Self::by_any_script(repo, target);
        };
        if let Some(narrowed) = usual.narrowed_to(target) {
            return Some(narrowed);
        }
        if repo.stated_test_command(&usual.dir).is_some() {
            return Some(usual.clone());
        }
        Self::by_any_script(repo, target).or_else(|| usual.aimed_at(target))
    }

    /// Only those of its starts that meet `target`.
    fn narrowed_to(&self, target: &Target) -> Option<Self> {
        let mut narrowed = self.clone();
        narrowed.invocations.retain(|each| target.is_met_by(each));
        self.meets(target).then_some(narrowed)
    }

    /// The shortest name is the plainest run: `test:e2e`, and not `test:e2e:ci`.
    fn by_any_script(repo: &Repository, target: &Target) -> Option<Self> {
        let folder = repo.folder(target.dir);
        let mut names: Vec<&str> = folder.manifest.as_ref()?.scripts().map(|it| it.0).collect();
        names.sort_by_key(|name| (!name.contains("test"), name.len()));
        let mut setup = names.into_iter().find_map(|name| {
            Self::from_other_script(repo, target.dir, name)?.narrowed_to(target)
        })?;
        setup.inherit(repo);
        Some(setup)
    }

    /// Its start of the runner with the target's config, so that its variables and wrappers are not lost.
    fn aimed_at(&self, target: &Target) -> Option<Self> {
        let mut aimed = self.invocations.iter().find(|it| it.runner == target.runner)?.clone();
        if aimed.is_backstage() || aimed.is_react_scripts() {
            return None;
        }
        if aimed.dir != target.dir {
            // A plain start is of no use from another folder, but one that prepares the run must stay.
            let is_plain = aimed.before.is_empty()
                && aimed.prelude.is_empty()
                && aimed.doubts.needs_script_in.is_none();
            return (!is_plain).then(|| self.clone());
        }
        aimed.arguments.retain(|it| !it.is_one_of("config project selectProjects"));
        if !target.is_default {
            let config = paths::relative(target.dir, target.config);
            aimed.arguments.push(Argument::option("config", &config));
        }
        aimed.is_whole_script = false;
        Some(Self { invocations: vec![aimed], ..self.clone() })
    }
}
