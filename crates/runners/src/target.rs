//! Finds the script that starts a runner with the config that a test needs, which may not be `test`.

use acm_base::Globs;
use acm_forest::Repository;

use crate::{Invocation, Runner, TestSetup};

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
    /// Only those of its starts of a runner that meet `target`. `None` where there is none.
    pub fn narrowed_to(&self, target: &Target) -> Option<Self> {
        // Nothing is known of the config behind a stated command that hides its runner.
        let fits = |each: &&Invocation| each.is_opaque || target.is_met_by(each);
        let invocations: Vec<Invocation> = self.invocations.iter().filter(fits).cloned().collect();
        (!invocations.is_empty()).then(|| Self { invocations, ..self.clone() })
    }

    /// From any script in the target's folder. The shortest name is the plainest run: `test:e2e`, and not
    /// `test:e2e:ci`.
    pub fn meeting(repo: &Repository, target: &Target) -> Option<Self> {
        let folder = repo.folder(target.dir);
        let mut names: Vec<&str> = folder.manifest.as_ref()?.scripts().map(|it| it.0).collect();
        names.sort_by_key(|name| (!name.contains("test"), name.len()));
        let mut setup = names.into_iter().find_map(|name| {
            Self::from_other_script(repo, target.dir, name)?.narrowed_to(target)
        })?;
        setup.inherit(repo);
        Some(setup)
    }
}
