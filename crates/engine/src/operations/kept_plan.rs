//! Keeps a ranked plan from its second page to its last, so that reading it all takes time in proportion to
//! its length. It is used only while no file in scope has been touched.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use acm_base::{Cancel, Result, Warning, digest, lock, paths};
use acm_changes::Include;
use acm_survey::{Inquiry, Survey};
use rayon::prelude::*;
use self_cell::self_cell;

use super::evidence::cache_of;
use super::planning::{GapArguments, Planned, planner_of, with_plan};
use crate::call::Call;

static KEPT: Mutex<Option<Arc<Kept>>> = Mutex::new(None);

struct Grounds {
    survey: Survey,
    /// The signal of the call that made the plan. Once it is set, what the planner remembers may be incomplete.
    cancel: Cancel,
    may_read: Box<dyn Fn(&Path) -> bool + Send + Sync>,
}

self_cell!(
    struct OwnedPlan {
        owner: Grounds,
        #[not_covariant]
        dependent: Planned,
    }
);

type Stamp = Option<(u64, SystemTime)>;

struct Kept {
    key: String,
    plan: OwnedPlan,
    warnings: Vec<Warning>,
    stamps: Vec<(PathBuf, Stamp)>,
}

fn stamp_of(path: &Path) -> Stamp {
    let metadata = path.symlink_metadata().ok()?;
    Some((metadata.len(), metadata.modified().ok()?))
}

/// The paths whose change makes a kept plan void. A new file changes the time of its folder, and a commit or a
/// fetch that of a folder of git's.
fn watched(call: &Call, survey: &Survey) -> Vec<PathBuf> {
    let project = &survey.project;
    let files = project.repo.files(&project.scope, call.cancel);
    let subjects = survey.subjects.iter().map(|subject| &subject.path);
    let all = files.iter().chain(subjects).chain(&survey.report_files);
    let paths: BTreeSet<&str> = all.flat_map(|path| paths::ancestors(path)).collect();
    let git_dir = acm_forest::git_dir(&project.repo.root);
    let of_git =
        git_dir.iter().flat_map(|dir| ["", "HEAD", "refs/heads"].map(|name| dir.join(name)));
    let others = project.config.path.clone().into_iter().chain(cache_of(call, project).dir());
    paths.into_iter().map(|path| project.repo.root.join(path)).chain(of_git).chain(others).collect()
}

impl Kept {
    /// Makes a plan, and says whether it may be kept. It may not where a file was written meanwhile.
    fn make(
        call: &Call,
        key: String,
        survey: impl FnOnce() -> Result<Survey>,
    ) -> Result<(Self, bool)> {
        let (started, survey) = (SystemTime::now(), survey()?);
        let stamped = |path: PathBuf| {
            let stamp = stamp_of(&path);
            (path, stamp)
        };
        let stamps: Vec<_> = watched(call, &survey).into_par_iter().map(stamped).collect();
        let making = started..=SystemTime::now();
        let is_steady =
            stamps.iter().filter_map(|(_, stamp)| *stamp).all(|(_, time)| !making.contains(&time));
        let settings = call.settings.clone();
        let may_read = Box::new(move |folder: &Path| settings.confine("cwd", folder).is_ok());
        let grounds = Grounds { survey, cancel: call.cancel.clone(), may_read };
        let plan = OwnedPlan::try_new(grounds, |it| {
            Planned::new(call, &it.survey, planner_of(&it.survey, &it.cancel, &*it.may_read))
        })?;
        Ok((Self { key, plan, warnings: call.all_warnings(), stamps }, is_steady))
    }

    fn holds(&self) -> bool {
        !self.plan.borrow_owner().cancel.is_cancelled()
            && self.stamps.par_iter().all(|(path, stamp)| stamp_of(path) == *stamp)
    }
}

pub(super) fn with_paged_plan<T>(
    call: &Call,
    arguments: &GapArguments,
    include: Include,
    answer: impl for<'a> FnOnce(&Planned<'a>) -> Result<T>,
) -> Result<T> {
    let survey = || arguments.survey(call, include);
    if arguments.paging.is_first_page() {
        drop(lock(&KEPT).take());
        return with_plan(call, &survey()?, answer);
    }
    let key = digest((&call.question, call.settings.default_dir(), &call.settings.root));
    let known = lock(&KEPT).take().filter(|kept| kept.key == key);
    let (kept, is_steady) = match known.filter(|kept| kept.holds()) {
        Some(kept) => (kept, true),
        None => {
            Kept::make(call, key, survey).map(|(kept, is_steady)| (Arc::new(kept), is_steady))?
        }
    };
    call.warn(kept.warnings.clone());
    let page = kept.plan.with_dependent(|_, planned| answer(planned))?;
    if is_steady && call.has_next_page() {
        *lock(&KEPT) = Some(kept);
    }
    Ok(page)
}
