//! Each file's merged record and its status.

use acm_base::{Error, Globs, Result, Warning, WarningCode, paths};
use acm_changes::LaterWrites;
use acm_coverage::{Record, distinct_runs, sum};
use acm_forest::files_under;
use acm_gaps::{Dated, Freshness, Reports, Staleness};
use acm_source::LineKind;
use acm_survey::{Inquiry, Project, why_stale};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use crate::call::Call;

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Status {
    Ok,
    Missing,
    Newer,
    LengthMismatch,
}

impl std::fmt::Display for Status {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.serialize(formatter)
    }
}

pub(super) struct Measured {
    pub path: String,
    pub status: Status,
    pub record: Record,
    pub line_count: u32,
    /// The folder whose tests measure it.
    pub home: String,
}

pub(super) struct Query {
    /// The scope is one that the caller named, so entries that fit no file are not of interest.
    pub is_narrowed: bool,
    pub tracked_globs: Vec<String>,
}

fn merged<'a>(records: impl IntoIterator<Item = &'a Dated>) -> Record {
    sum(&distinct_runs(records.into_iter().map(|dated| &dated.record)))
}

/// Measures each file in scope, in the order of their paths.
pub(super) fn measure(
    call: &Call,
    project: &Project,
    reports: &Reports,
    query: Query,
) -> Result<Vec<Measured>> {
    let git = project.git()?;
    let mut later_writes = git.as_ref().map(|git| LaterWrites::new(git, &project.scope));
    let in_scope = reports.by_file.keys().filter(|path| paths::contains(&project.scope, path));
    let by_time = in_scope.map(|path| {
        Ok((path, Freshness::by_time(reports, &project.repo.root, path, later_writes.as_mut())?))
    });
    let by_time = by_time.collect::<Result<Vec<_>>>()?;
    let mut files: Vec<Measured> = by_time
        .into_par_iter()
        .map(|(path, freshness)| reported(call, project, path, freshness))
        .collect();

    let is_wanted = |path: &str| {
        paths::contains(&project.scope, path)
            || !query.is_narrowed && !project.repo.absolute(paths::parent(path)).is_dir()
    };
    files.extend(reports.without_file.iter().filter(|(path, _)| is_wanted(path)).map(
        |(path, records)| Measured {
            path: path.clone(),
            status: Status::Missing,
            record: merged(records),
            line_count: 0,
            home: records.first().map(|dated| dated.home.clone()).unwrap_or_default(),
        },
    ));

    let tracked = tracked_files(call, project, query.tracked_globs)?;
    files.extend(
        tracked
            .into_iter()
            .filter(|path| !reports.by_file.contains_key(path))
            .filter_map(|path| unreported(project, path)),
    );
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(files)
}

/// Where every report is stale, their numbers are still given, beside the status that says so.
fn reported(call: &Call, project: &Project, path: &str, freshness: Freshness) -> Measured {
    let source = project.store.get(path).ok();
    let freshness = match &source {
        Some(source) => freshness.by_content(source.facts()),
        None => freshness,
    };
    let (status, records) = if freshness.current.is_empty()
        && let Some((dated, staleness)) = freshness.stale.first()
    {
        call.warn([Warning::about(
            path,
            WarningCode::ReportStale,
            why_stale(project, dated, staleness),
        )]);
        let status =
            if *staleness == Staleness::Newer { Status::Newer } else { Status::LengthMismatch };
        (status, freshness.stale.iter().map(|(dated, _)| *dated).collect())
    } else {
        (Status::Ok, freshness.current.clone())
    };
    Measured {
        path: path.to_owned(),
        status,
        line_count: source.map_or(0, |source| source.facts().line_count()),
        home: records.first().map(|dated| dated.home.clone()).unwrap_or_default(),
        record: merged(records),
    }
}

/// The files that match the globs, from `cwd` or from the root, or else the one file that is the scope.
fn tracked_files(call: &Call, project: &Project, globs: Vec<String>) -> Result<Vec<String>> {
    if project.repo.absolute(&project.scope).is_file() {
        return Ok(vec![project.scope.clone()]);
    }
    if globs.is_empty() {
        return Ok(Vec::new());
    }
    let globs = Globs::new(globs).map_err(|cause| {
        Error::invalid_input(format!("`trackedGlobs`: {cause}."), "Mend the pattern.")
    })?;
    let matches = |path: &str| {
        paths::below(&project.cwd, path).is_some_and(|inner| globs.matches(inner))
            || globs.matches(path)
    };
    Ok(files_under(&project.repo.root, &project.scope, call.cancel, matches))
}

/// Measures a file that no test loads, so that none of its lines ran. A file without executable lines gets no row.
fn unreported(project: &Project, path: String) -> Option<Measured> {
    let source = project.store.get(&path).ok()?;
    let facts = source.facts();
    let record = Record {
        lines: facts.lines_of_kind(LineKind::Code).map(|line| (line, 0)).collect(),
        ..Record::default()
    };
    let home = paths::parent(&path).to_owned();
    (!record.lines.is_empty()).then(|| Measured {
        path,
        status: Status::Missing,
        record,
        line_count: facts.line_count(),
        home,
    })
}
