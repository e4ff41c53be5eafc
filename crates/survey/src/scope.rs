use acm_base::{Cancel, Result, paths, prose};
use acm_changes::{Base, ChangedFile, Git, Include, Status};
use acm_forest::{FileKind, Package};
use acm_source::is_code;
use rayon::iter::Either;
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::leaving::Judge;
use crate::{Cause, Diff, Inquiry, Project, Skip, classify};

/// Left to itself, rayon makes a few large tasks, and one core waits while the other ends the last.
const FILES_OF_A_TASK: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Mode {
    Diff,
    Workspace,
}

#[derive(Clone, Deserialize, JsonSchema)]
pub struct ScopeArguments {
    /// Repository, workspace or package folder.
    pub cwd: Option<String>,
    /// Ref to diff against. Default: the branch this one merges into.
    pub base: Option<String>,
    /// diff: changed lines. workspace: all source. Default diff, or workspace if nothing changed.
    pub mode: Option<Mode>,
    /// Only this workspace.
    pub workspace: Option<String>,
}

pub struct ScopedFile {
    pub path: String,
    pub kind: FileKind,
    pub package: Package,
    /// This is `None` in workspace mode.
    pub change: Option<ChangedFile>,
    /// Why the file is not examined, if it is not.
    pub(crate) skip: Option<Skip>,
}

/// The files that a call is about.
pub struct Scope {
    pub mode: Mode,
    pub base: Option<String>,
    pub files: Vec<ScopedFile>,
    /// This is `None` in workspace mode.
    pub(crate) diff: Option<Diff>,
    /// What is in scope and gets no row of its own: submodules, and all that a scan leaves out.
    pub(crate) passed_over: Vec<(Cause, String)>,
    /// The words with which a summary names these files, such as "3 changed files in the repository".
    pub description: String,
}

impl Scope {
    pub fn resolve(
        call: &impl Inquiry,
        project: &Project,
        git: Option<&Git>,
        arguments: &ScopeArguments,
        include: Include,
    ) -> Result<Self> {
        if arguments.mode == Some(Mode::Workspace) && arguments.base.is_none() {
            return Ok(Self::scan(call, project, None, ""));
        }
        let git = git.ok_or_else(|| project.not_a_repository())?;
        let base = git.base(arguments.base.as_deref())?;
        if arguments.mode == Some(Mode::Workspace) {
            return Ok(Self::scan(call, project, base.name, ""));
        }
        let judge = Judge::new(project, call.cancel());
        let judged = |changes: Vec<ChangedFile>| -> Result<Vec<ScopedFile>> {
            call.cancel().check()?;
            Ok(changes.into_par_iter().map(|it| ScopedFile::changed(project, &judge, it)).collect())
        };
        let changes = git.changes(&base, &project.scope, include)?;
        let files = judged(changes.clone())?;
        let submodules = git.changed_submodules(&base, &project.scope)?;
        let mut elsewhere = 0;
        if files.iter().all(ScopedFile::is_stray) && submodules.is_empty() {
            let others = judged(git.changes(&base, "", Include::EVERYTHING)?)?;
            elsewhere = others.iter().filter(|file| !file.is_stray()).count();
            if elsewhere == 0 && arguments.mode.is_none() {
                let why = format!(
                    ", scanned as a workspace because nothing has changed{}",
                    against(&base)
                );
                return Ok(Self::scan(call, project, base.name, &why));
            }
        }
        let mut description = format!(
            "{} in {}{}",
            prose::count(files.len(), "changed file"),
            project.scope_name(),
            against(&base)
        );
        if elsewhere > 0 {
            description += &format!(" ({elsewhere} outside this scope)");
        }
        let passed_over = submodules.into_iter().map(|path| (Cause::Submodule, path)).collect();
        let (name, diff) = (base.name.clone(), Some(Diff { base, files: changes }));
        Ok(Self { mode: Mode::Diff, base: name, files, diff, passed_over, description })
    }

    fn scan(call: &impl Inquiry, project: &Project, base: Option<String>, why: &str) -> Self {
        let judge = Judge::new(project, call.cancel());
        let all = project.repo.files(&project.scope, call.cancel());
        let files = all.par_iter().with_max_len(FILES_OF_A_TASK);
        let found = files.filter(|path| {
            (is_code(path) || project.store.is_script(path)) && !call.cancel().is_cancelled()
        });
        // Every source is parsed before any is asked for its imports, which would else parse it a second time.
        let classified: Vec<ScopedFile> =
            found.map(|path| ScopedFile::classified(project, &judge, path)).collect();
        // One task takes a whole package, so that its imports are indexed once.
        let packages: Vec<&[ScopedFile]> =
            classified.chunk_by(|one, next| one.package.dir == next.package.dir).collect();
        let tasks = packages.par_iter().with_max_len(1);
        let judged =
            tasks.flat_map_iter(|files| files.iter().map(|file| file.judged_in_a_scan(&judge)));
        let (files, passed_over): (Vec<ScopedFile>, Vec<(Cause, String)>) =
            judged.partition_map(|it| it);
        let description = format!(
            "{} in {}{why}",
            prose::count(files.len(), "source file"),
            project.scope_name()
        );
        Self { mode: Mode::Workspace, base, files, diff: None, passed_over, description }
    }

    /// All of these files, apart from those that are left out.
    pub(crate) fn of_files(project: &Project, cancel: &Cancel, paths: &[String]) -> Self {
        let judge = Judge::new(project, cancel);
        let judged =
            |path: &String| ScopedFile::classified(project, &judge, path).judged_in_a_scan(&judge);
        let (files, passed_over) = paths.par_iter().partition_map(judged);
        Self {
            mode: Mode::Workspace,
            base: None,
            files,
            diff: None,
            passed_over,
            description: String::new(),
        }
    }
}

fn against(base: &Base) -> String {
    base.described().map_or_else(String::new, |base| format!(" against {base}"))
}

impl ScopedFile {
    fn classified(project: &Project, judge: &Judge, path: &str) -> Self {
        let package = project.repo.package_of(path);
        // These are left out whatever they hold, so they are not read. A bundle may have megabytes.
        let kind = if judge.is_host_app(&package) || judge.is_built(path, &package) {
            FileKind::Other
        } else {
            classify(path, &package, &project.store)
        };
        Self { path: path.to_owned(), kind, package, change: None, skip: None }
    }

    /// Gives the file, or why it is left out. A scan trusts the name `*.test.*`, or it would read every test.
    fn judged_in_a_scan(&self, judge: &Judge) -> Either<Self, (Cause, String)> {
        let path = self.path.clone();
        if judge.is_host_app(&self.package) {
            return Either::Right((Cause::HostApp, path));
        }
        if self.kind.is_test() && paths::stem(&path).ends_with(".test") {
            return Either::Right((Cause::Test, path));
        }
        match judge.judge_as(&path, self.kind, &self.package) {
            (_, Some(skip)) => Either::Right((skip.cause, path)),
            (kind, None) => Either::Left(Self {
                path,
                kind,
                package: self.package.clone(),
                change: None,
                skip: None,
            }),
        }
    }

    fn changed(project: &Project, judge: &Judge, mut change: ChangedFile) -> Self {
        let path = change.path.clone();
        let package = project.repo.package_of(&path);
        let (kind, skip) = judge.judge(&path, &package);
        // Code that moves in from among the tests or the tooling is new to the product.
        let was_left_out =
            |old: &String| judge.judge(old, &project.repo.package_of(old)).1.is_some();
        if skip.is_none() && change.renamed_from.as_ref().is_some_and(was_left_out) {
            change = change.without_its_past();
        }
        Self { path, kind, package, change: Some(change), skip }
    }

    /// Whether this is an untracked file that is neither source nor a test, such as a note or a report.
    fn is_stray(&self) -> bool {
        let is_untracked = self.change.as_ref().is_some_and(|it| it.status == Status::Untracked);
        let is_test = self.kind.is_test() && is_code(&self.path);
        is_untracked && self.skip.is_some() && !is_test
    }
}
