use std::collections::{BTreeSet, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::sync::Arc;

use acm_base::{Cancel, Result, Warning, WarningCode, digest};
use acm_changes::{ChangedFile, Git, Include, LaterWrites, Status};
use acm_coverage::Wanted;
use acm_gaps::{Freshness, Gap, Reports};
use acm_source::{Source, is_script};
use rayon::iter::Either;
use rayon::prelude::*;

use crate::file_change::{FileChange, drop_moves};
use crate::inquiry::Silent;
use crate::scope::ScopedFile;
use crate::{
    Cause, Diff, Examination, Examined, Exemption, Inquiry, Mode, Project, Scope, ScopeArguments,
    Skip, Subject, changed_tests, exemptions, warnings,
};

/// A monorepo can have a report for each package, and their names must not crowd out the answer.
const MOST_NAMED_REPORTS: usize = 12;

/// Every file in scope, each either excluded or with the state of its lines.
#[derive(Clone)]
pub struct Survey {
    pub project: Arc<Project>,
    pub mode: Mode,
    pub description: String,
    pub subjects: Vec<Subject>,
    /// The reports that were read, joined by commas.
    pub coverage_source: Option<String>,
    /// The files of those reports.
    pub report_files: Vec<String>,
    /// The files in scope that get no `Subject`, each with the cause.
    pub passed_over: Vec<(Cause, String)>,
    /// This is `None` in workspace mode.
    pub diff: Option<Arc<Diff>>,
    /// The scripts and JSON files that the change deletes or moves, as they were.
    pub gone: Vec<Arc<Source>>,
    pub exemptions: Vec<Exemption>,
    /// The folders in which reports were looked for.
    pub(crate) report_folders: BTreeSet<String>,
    /// A warning for each file that has only stale reports.
    pub(crate) stale: Vec<Warning>,
}

/// Which coverage reports count.
#[derive(Clone, Copy)]
pub enum Using<'a> {
    Found,
    Named(&'a str),
    Nothing,
}

impl<'a> Using<'a> {
    pub fn of(report_path: Option<&'a str>) -> Self {
        report_path.map_or(Self::Found, Self::Named)
    }

    fn load(
        self,
        call: &impl Inquiry,
        project: &Project,
        folders: &BTreeSet<String>,
        files: &[ScopedFile],
    ) -> Result<Reports> {
        let wanted = Wanted::named(files.iter().map(|file| file.path.as_str()));
        match self {
            Self::Named(path) => project.reports(call, Some(path), folders, &wanted),
            Self::Found if !files.is_empty() => project.reports(call, None, folders, &wanted),
            _ => Ok(Reports::default()),
        }
    }
}

/// Which of a file's reports are older than the file or its tests. Only one thread may ask git, so this is gathered first.
struct Dating<'a> {
    freshness: Freshness<'a>,
    has_report: bool,
}

impl Survey {
    pub fn run(
        call: &impl Inquiry,
        arguments: &ScopeArguments,
        using: Using,
        include: Include,
    ) -> Result<Self> {
        let project =
            Project::open(call, arguments.cwd.as_deref(), arguments.workspace.as_deref())?;
        let project = Arc::new(project);
        let git = project.git()?;
        let scope = Scope::resolve(call, &project, git.as_ref(), arguments, include)?;
        let mut survey = Self::of_scope(call, project, git, scope, using)?;
        if let Some(diff) = &survey.diff {
            survey.exemptions = exemptions::of(&survey, diff, call.cancel())?;
            call.warn(survey.exemptions.iter().map(Exemption::warning));
        }
        Ok(survey)
    }

    /// Examines all lines of these files, apart from the files that are left out.
    pub fn of_files(project: &Arc<Project>, cancel: &Cancel, paths: &[String]) -> Result<Self> {
        let scope = Scope::of_files(project, cancel, paths);
        Self::of_scope(&Silent(cancel), Arc::clone(project), None, scope, Using::Nothing)
    }

    fn of_scope(
        call: &impl Inquiry,
        project: Arc<Project>,
        git: Option<Git>,
        scope: Scope,
        using: Using,
    ) -> Result<Self> {
        let gone = scope.diff.as_ref().map_or(Ok(Vec::new()), |diff| gone_files(&project, diff))?;
        let mut deleted = emptied(&gone, &scope.files)?;
        let (wanted, mut subjects): (Vec<ScopedFile>, Vec<Subject>) =
            scope.files.into_par_iter().partition_map(|file| match excluded(&project, &file) {
                None => Either::Left(file),
                Some(skip) => Either::Right(subject(file, Examination::Excluded(skip))),
            });

        let folders = report_folders(&project, &wanted);
        let changes: Vec<&ChangedFile> =
            wanted.iter().filter_map(|file| file.change.as_ref()).collect();
        let mut reports = Ok(Reports::default());
        // Git stays on this thread, while another reads the reports.
        let mut old_texts = rayon::in_place_scope(|scope| {
            scope.spawn(|_| reports = using.load(call, &project, &folders, &wanted));
            git.as_ref().map_or(Ok(Vec::new()), |git| git.old_texts(&changes))
        })?;
        old_texts.resize(wanted.len(), None);
        let reports = reports?;
        let mut later_writes = git.as_ref().map(|git| LaterWrites::new(git, &project.scope));
        let datings = date_reports(call, &project, later_writes.as_mut(), &reports, &wanted)?;
        let file_changes = wanted.par_iter().zip(old_texts).map(|(file, old_text)| {
            call.cancel().check()?;
            read(call, &project, file, old_text)
        });
        let mut file_changes = file_changes.collect::<Result<Vec<_>>>()?;
        drop_moves(&mut file_changes.iter_mut().flatten().chain(&mut deleted).collect::<Vec<_>>());
        let examined = wanted.into_par_iter().zip(file_changes).zip(datings).map(
            |((file, file_change), dating)| {
                let (examination, stale) = file_change.map_or_else(
                    |examination| (*examination, None),
                    |file_change| examine(&project, &file, &file_change, dating),
                );
                (subject(file, examination), stale)
            },
        );
        let (examined, stale): (Vec<Subject>, Vec<Option<Warning>>) = examined.unzip();
        subjects.extend(examined);
        subjects.sort_by(|a, b| a.path.cmp(&b.path));

        let coverage_source = (!reports.names.is_empty())
            .then(|| acm_base::prose::list(&reports.names, MOST_NAMED_REPORTS));
        let survey = Self {
            project: Arc::clone(&project),
            mode: scope.mode,
            description: scope.description,
            subjects,
            coverage_source,
            report_files: reports.names.clone(),
            passed_over: scope.passed_over,
            diff: scope.diff.map(Arc::new),
            gone,
            exemptions: Vec::new(),
            report_folders: folders,
            stale: stale.into_iter().flatten().collect(),
        };
        call.warn(crate::components::warnings(&survey));
        call.warn(survey.project.repo.warnings());
        Ok(survey)
    }

    pub fn examined(&self) -> impl Iterator<Item = (&Subject, &Examined)> {
        self.subjects.iter().filter_map(|subject| match &subject.examination {
            Examination::Examined(examined) => Some((subject, examined)),
            _ => None,
        })
    }

    /// Says where lines are not measured, and how to measure them.
    pub fn evidence_warnings(&self) -> Vec<Warning> {
        warnings::about_evidence(self)
    }

    /// A digest that changes whenever a file in scope changes, or what is known of its lines.
    pub fn fingerprint(&self) -> String {
        let paths: Vec<&str> = self.subjects.iter().map(|subject| subject.path.as_str()).collect();
        let examined: Vec<&Examined> = self.examined().map(|(_, examined)| examined).collect();
        let states = examined.par_iter().map(|each| {
            // `DefaultHasher` is several times as fast as `digest`, and a cursor need not outlive a release.
            let left = each.proof.as_ref().map(|proof| (proof.left.len(), proof.caught));
            let state = (
                &each.source.text,
                each.gap.evidence,
                &each.gap.uncovered,
                &each.gap.partial,
                left,
            );
            BuildHasherDefault::<DefaultHasher>::default().hash_one(state)
        });
        digest((self.mode, paths, states.collect::<Vec<_>>()))
    }
}

fn subject(file: ScopedFile, examination: Examination) -> Subject {
    Subject { path: file.path, kind: file.kind, package: file.package, examination }
}

fn excluded(project: &Project, file: &ScopedFile) -> Option<Skip> {
    if file.change.as_ref().is_some_and(|change| change.status == Status::Deleted) {
        return Some(Skip::new(&file.path, Cause::Deleted, "the file was deleted"));
    }
    if file.change.is_some() && project.repo.absolute(&file.path).is_symlink() {
        return Some(Skip::new(&file.path, Cause::Link, "a symbolic link"));
    }
    file.skip.clone()
}

/// Workspaces in which nothing is examined are not searched.
fn report_folders(project: &Project, wanted: &[ScopedFile]) -> BTreeSet<String> {
    let workspaces: HashSet<_> =
        wanted.iter().map(|file| file.package.workspace.as_deref()).collect();
    let mut folders =
        project.report_folders(|package| workspaces.contains(&package.workspace.as_deref()));
    folders.extend(wanted.iter().map(|file| file.package.dir.clone()));
    folders
}

fn date_reports<'a>(
    call: &impl Inquiry,
    project: &Project,
    mut later_writes: Option<&mut LaterWrites>,
    reports: &'a Reports,
    files: &[ScopedFile],
) -> Result<Vec<Dating<'a>>> {
    let reported: HashSet<_> =
        reports.names.iter().map(|name| project.repo.workspace_dir(name)).collect();
    let dating = |file: &ScopedFile| {
        call.cancel().check()?;
        let freshness = Freshness::by_time(
            reports,
            &project.repo.root,
            &file.path,
            later_writes.as_deref_mut(),
        )?;
        // One workspace's report says nothing of another.
        let workspace = project.repo.workspace_dir(&file.path);
        let has_report =
            reports.is_named || reported.contains(&None) || reported.contains(&workspace);
        Ok(Dating { freshness, has_report })
    };
    let mut datings = files.iter().map(dating).collect::<Result<Vec<_>>>()?;
    let dated = files.iter().zip(&mut datings);
    let mut dated = Vec::from_iter(dated.map(|(file, it)| (file.path.as_str(), &mut it.freshness)));
    changed_tests::outdate(project, &mut dated, later_writes, call.cancel())?;
    Ok(datings)
}

fn gone_files(project: &Project, diff: &Diff) -> Result<Vec<Arc<Source>>> {
    let is_gone = |path: &str| {
        (is_script(path) || path.ends_with(".json")) && !project.repo.absolute(path).exists()
    };
    let files = diff.old_files(project, is_gone)?.into_iter();
    Ok(files.map(|old| project.store.earlier(&old.path, old.text)).collect())
}

/// The changes of the sources that are deleted. Code may have moved out of them into other files.
fn emptied(gone: &[Arc<Source>], files: &[ScopedFile]) -> Result<Vec<FileChange>> {
    let sources: HashSet<&String> =
        files.iter().filter(|it| it.kind.is_source()).map(|it| &it.path).collect();
    let deleted = gone.iter().filter(|old| is_script(&old.path) && sources.contains(&old.path));
    let empty = |old: &Source| Arc::new(Source::new(&old.path, String::new()));
    deleted.map(|old| FileChange::new(Some(Arc::clone(old)), empty(old))).collect()
}

fn read(
    call: &impl Inquiry,
    project: &Project,
    file: &ScopedFile,
    old_text: Option<String>,
) -> Result<std::result::Result<FileChange, Box<Examination>>> {
    let warn = |code, message: &str| call.warn([Warning::about(&file.path, code, message)]);
    let source = match project.store.get(&file.path) {
        Ok(source) => source,
        Err(error) => {
            warn(WarningCode::SourceUnreadable, &format!("It was not examined: {error}."));
            let skip = Skip::new(&file.path, Cause::Unreadable, format!("cannot be read: {error}"));
            return Ok(Err(Examination::Unreadable(skip).into()));
        }
    };
    if let Some(error) = &source.facts().parse_error {
        let message = format!(
            "It could not be parsed ({error}), so every line that may be code counts as code."
        );
        warn(WarningCode::SourceNotParsed, &message);
    }
    if old_text.is_none()
        && file.change.as_ref().is_some_and(|change| change.status == Status::Modified)
    {
        let message =
            "Its version at the base cannot be read, so all of its lines count as changed.";
        warn(WarningCode::SourceUnreadable, message);
    }
    FileChange::new(old_text.map(|text| project.store.earlier(&file.path, text)), source).map(Ok)
}

/// Gives the state of the file's lines, and a warning where the file has only stale reports.
fn examine(
    project: &Project,
    file: &ScopedFile,
    file_change: &FileChange,
    dating: Dating,
) -> (Examination, Option<Warning>) {
    let facts = file_change.source().facts();
    let freshness = dating.freshness.by_content(facts);
    let gap = Gap::measure(facts, file_change.lines(), &freshness, dating.has_report);
    let stale =
        if gap.has_code() { warnings::stale(project, &file.path, &freshness) } else { None };
    let renamed_from = file.change.as_ref().and_then(|change| change.renamed_from.as_deref());
    let examined = Examined {
        source: Arc::clone(file_change.source()),
        lines: file_change.lines().to_vec(),
        is_moved: renamed_from.is_some() || file_change.is_moved,
        moved_lines: file_change.moved_lines.clone(),
        is_reformatted: file_change.is_reformatted,
        removes_code: !gap.has_code() && file_change.removes_code(),
        gap,
        base: file_change.base(renamed_from.unwrap_or(&file.path)).map(Box::new),
        protected: Vec::new(),
        is_unchanged: false,
        proof: None,
    };
    (Examination::Examined(examined), stale)
}
