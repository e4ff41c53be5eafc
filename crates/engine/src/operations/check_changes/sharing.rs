//! A check on several machines: the share of one, and the folder that carries results between them.

use std::fs;

use acm_base::{Error, ErrorCode, Result};
use acm_survey::{Inquiry, Project, Survey, Workspace};
use acm_verify::{
    Cache, Carried, Shard, Share, Targets, breakable_tests, related_tests, specs_to_run,
};

use crate::call::Call;
use crate::operations::checking::{Narrowing, Start};
use crate::operations::planning::with_planner;

pub(super) fn share_of(
    call: &Call,
    survey: &Survey,
    narrowing: &Narrowing,
    shard: Shard,
    is_refactor: bool,
    browser: Option<bool>,
) -> Result<Share> {
    with_planner(call, survey, |survey, planner| {
        let is_covered = |path: &str| narrowing.covers(path);
        let targets = Targets::of_sources(survey, &planner, &is_covered, is_refactor);
        let mut more = breakable_tests(survey, &planner, &Cache::within(None), &is_covered)?;
        more.extend(specs_to_run(survey, &planner, &targets, browser)?);
        Share::new(shard, &planner, &targets, &more)
    })
}

/// Of all the tests that must pass for the whole of `targets`, those that one shard sees to.
pub(super) fn tests_of_share(
    share: &Share,
    workspace: &Workspace,
    cache: &Cache,
    targets: &Targets,
    breakable: Vec<String>,
) -> Result<Vec<String>> {
    let related = targets.list.iter().zip(related_tests(workspace, targets, cache)?);
    let of_changed = related
        .filter(|it| it.0.has_changed)
        .flat_map(|it| it.1)
        .filter(|test| !workspace.inventory.is_spec(test));
    Ok(of_changed.chain(breakable).filter(|test| share.owns(test)).collect())
}

pub(super) struct Results<'r> {
    carried: Carried<'r>,
    given: &'r str,
    began: u64,
}

fn unwritable(given: &str, cause: &std::io::Error) -> Error {
    Error::new(
        ErrorCode::InvalidPath,
        format!("`results` is {given}, which cannot be written: {cause}."),
        "Pass a folder that this user may write to. It need not exist.",
    )
}

impl<'r> Results<'r> {
    /// Takes in what the folder holds. A wrong one is refused now, and not after the tests have run.
    pub fn open(
        start: &Start,
        project: &'r Project,
        cache: &'r Cache,
        given: &'r str,
        is_shard: bool,
    ) -> Result<Self> {
        let folder = project.repo.absolute(&project.cwd).join(given);
        start.call.confine("results", &folder)?;
        fs::create_dir_all(&folder).map_err(|cause| unwritable(given, &cause))?;
        let commit = project.git()?.and_then(|git| git.head().map(str::to_owned));
        let mut carried = Carried::new(folder, &project.repo, cache, commit, is_shard);
        if start.uses_cache {
            carried.take_in();
        }
        Ok(Self { carried, given, began: start.cursor.began })
    }

    pub fn put_back(self, keys: &[String]) -> Result<()> {
        self.carried.put_back(self.began, keys).map_err(|cause| unwritable(self.given, &cause))
    }
}
