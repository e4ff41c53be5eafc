use std::collections::{BTreeSet, HashSet};

use acm_base::{Result, Warning, WarningCode, digest};
use acm_changes::{ChangedFile, Edits, Include, Repo, Status, changed_lines};
use acm_gaps::{Freshness, Gap, Reports};
use acm_plan::{Examined, Finding, Skip, SkipCode, Subject, exclusion};
use acm_source::Source;
use rayon::iter::Either;
use rayon::prelude::*;

use super::scope::ScopedFile;
use super::{Mode, Scope, ScopeArguments, hidden_edits, warnings};
use crate::call::Call;
use crate::project::Project;

/// Every file in scope, each either excluded or with the state of its lines.
pub(crate) struct Survey {
    pub project: Project,
    pub mode: Mode,
    pub description: String,
    pub subjects: Vec<Subject>,
    /// The reports that were read, joined by commas.
    pub coverage_source: Option<String>,
}

/// What git and the reports say of a file. Only one thread may ask git, so this is gathered first.
struct Lead<'a> {
    old_text: Option<String>,
    freshness: Freshness<'a>,
    has_report: bool,
}

impl Survey {
    pub fn run(
        call: &Call,
        arguments: &ScopeArguments,
        report_path: Option<&str>,
        include: Include,
    ) -> Result<Self> {
        let project =
            Project::open(call, arguments.cwd.as_deref(), arguments.workspace.as_deref())?;
        let git = project.git()?;
        let scope = Scope::resolve(call, &project, git.as_ref(), arguments, include)?;
        let (wanted, mut subjects): (Vec<ScopedFile>, Vec<Subject>) =
            scope.files.into_par_iter().partition_map(|file| match excluded(&project, &file) {
                None => Either::Left(file),
                Some(skip) => Either::Right(subject(file, Finding::Excluded(skip))),
            });

        let folders = report_folders(&project, &wanted);
        let reports = match wanted.is_empty() && report_path.is_none() {
            true => Reports::default(),
            false => project.reports(call, report_path, &folders)?,
        };
        let leads = leads(call, &project, git.as_ref(), &reports, &wanted)?;
        let examined = wanted.into_par_iter().zip(leads).map(|(file, lead)| {
            call.cancel.check()?;
            examine(call, &project, &file, lead).map(|finding| subject(file, finding))
        });
        subjects.extend(examined.collect::<Result<Vec<_>>>()?);
        subjects.sort_by(|a, b| a.path.cmp(&b.path));

        let coverage_source =
            (!reports.names.is_empty()).then(|| acm_base::prose::list(&reports.names, 12));
        let survey = Self {
            project,
            mode: scope.mode,
            description: scope.description,
            subjects,
            coverage_source,
        };
        call.warn(warnings::about_evidence(&survey, &folders));
        call.warn(warnings::about_deleted_tests(&survey, &reports));
        call.warn(survey.project.repo.warnings());
        Ok(survey)
    }

    pub fn examined(&self) -> impl Iterator<Item = (&Subject, &Examined)> {
        self.subjects.iter().filter_map(|subject| match &subject.finding {
            Finding::Examined(examined) => Some((subject, examined)),
            Finding::Excluded(_) => None,
        })
    }

    /// Changes whenever a file in scope, or what is known of its lines, does.
    pub fn fingerprint(&self) -> String {
        let paths: Vec<&str> = self.subjects.iter().map(|subject| subject.path.as_str()).collect();
        let examined: Vec<&Examined> = self.examined().map(|(_, examined)| examined).collect();
        let states = examined.par_iter().map(|each| {
            digest((&each.source.text, each.gap.evidence, &each.gap.uncovered, &each.gap.partial))
        });
        digest((self.mode, paths, states.collect::<Vec<_>>()))
    }
}

fn subject(file: ScopedFile, finding: Finding) -> Subject {
    Subject { path: file.path, kind: file.kind, package: file.package, finding }
}

fn excluded(project: &Project, file: &ScopedFile) -> Option<Skip> {
    if file.change.as_ref().is_some_and(|change| change.status == Status::Deleted) {
        return Some(Skip::new(&file.path, SkipCode::Deleted, "the file was deleted"));
    }
    exclusion(&project.config, &file.path, file.kind, &file.package).or_else(|| {
        let is_link = file.change.is_some() && project.repo.absolute(&file.path).is_symlink();
        is_link.then(|| Skip::new(&file.path, SkipCode::NonSource, "a symbolic link"))
    })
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

fn leads<'a>(
    call: &Call,
    project: &Project,
    git: Option<&Repo>,
    reports: &'a Reports,
    files: &[ScopedFile],
) -> Result<Vec<Lead<'a>>> {
    let changes: Vec<&ChangedFile> = files.iter().filter_map(|file| file.change.as_ref()).collect();
    let mut old_texts = git.map_or(Ok(Vec::new()), |git| git.old_texts(&changes))?.into_iter();
    let mut edits = git.map(|git| Edits::new(git, &project.scope));
    let reported: HashSet<_> =
        reports.names.iter().map(|name| project.repo.workspace_dir(name)).collect();
    let lead = |file: &ScopedFile| {
        call.cancel.check()?;
        let freshness =
            Freshness::by_time(reports, &project.repo.root, &file.path, edits.as_mut())?;
        // One workspace's report says nothing of another.
        let workspace = project.repo.workspace_dir(&file.path);
        let has_report =
            reports.is_named || reported.contains(&None) || reported.contains(&workspace);
        Ok(Lead { old_text: old_texts.next().flatten(), freshness, has_report })
    };
    files.iter().map(lead).collect()
}

fn examine(call: &Call, project: &Project, file: &ScopedFile, lead: Lead) -> Result<Finding> {
    let source = match project.store.get(&file.path) {
        Ok(source) => source,
        Err(error) => {
            call.warn([Warning::about(
                &file.path,
                WarningCode::SourceUnreadable,
                format!("It was not examined: {error}."),
            )]);
            return Ok(Finding::Excluded(Skip::new(
                &file.path,
                SkipCode::Ignored,
                format!("cannot be read: {error}"),
            )));
        }
    };
    let facts = source.facts();
    if facts.is_generated {
        return Ok(Finding::Excluded(Skip::new(&file.path, SkipCode::Generated, "generated code")));
    }
    if let Some(error) = &facts.parse_error {
        let message = format!(
            "It could not be parsed ({error}), so every line that may be code counts as code."
        );
        call.warn([Warning::about(&file.path, WarningCode::SourceNotParsed, message)]);
    }
    if lead.old_text.is_none()
        && file.change.as_ref().is_some_and(|change| change.status == Status::Modified)
    {
        let message =
            "Its version at the base cannot be read, so all of its lines count as changed.";
        call.warn([Warning::about(&file.path, WarningCode::SourceUnreadable, message)]);
    }
    let mut changes = changed_lines(lead.old_text.as_deref(), &source.text)?;
    let old = lead.old_text.map(|text| Source::new(&file.path, text));
    old.iter().for_each(|old| hidden_edits::add_uncommented(old, &source, &mut changes));
    let freshness = lead.freshness.by_content(facts);
    let gap = Gap::measure(facts, &changes.added, &freshness, lead.has_report);
    if gap.has_code() {
        call.warn(warnings::stale(project, &file.path, &freshness));
    }
    let removes_code = !gap.has_code()
        && old.is_some_and(|old| hidden_edits::removes_code(&old, &source, &changes));
    let is_renamed = file.change.as_ref().is_some_and(|change| change.renamed_from.is_some());
    Ok(Finding::Examined(Examined { source, lines: changes.added, gap, is_renamed, removes_code }))
}
