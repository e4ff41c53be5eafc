use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::time::SystemTime;

use acm_base::prose::count;
use acm_base::{Cancel, Error, Result, Warning, WarningCode, paths};
use acm_coverage::{Origin, Record, Report, Resolution};
use rayon::prelude::*;

use crate::Search;
use crate::staleness::moved_at;
use crate::writers::ReportPlace;

/// A file's record in one report.
#[derive(Debug)]
pub struct Dated {
    pub record: Record,
    /// The report, as answers name it.
    pub report: String,
    /// The package or workspace that holds the report.
    pub home: String,
    pub written: SystemTime,
    /// Nothing has moved the report or changed its owner since it was written.
    pub is_untouched: bool,
}

/// Every usable report in scope, by the file that each entry describes.
#[derive(Debug, Default)]
pub struct Reports {
    pub names: Vec<String>,
    /// The caller named the reports, so they are meant for every file in scope.
    pub is_named: bool,
    pub by_file: BTreeMap<String, Vec<Dated>>,
    /// Entries that name no file, under their repository path or else as they are written.
    pub without_file: BTreeMap<String, Vec<Dated>>,
    pub warnings: Vec<Warning>,
}

struct Loaded {
    name: String,
    home: String,
    written: SystemTime,
    is_untouched: bool,
    report: Report,
    resolutions: Vec<Resolution>,
}

impl Reports {
    /// A report that cannot be used is a warning beside others that can, and an error where none can.
    pub fn load(search: &Search, cancel: &Cancel) -> Result<Self> {
        let (files, outside): (Vec<_>, Vec<_>) =
            search.files()?.into_iter().partition(|file| search.boundary.holds(file));
        if search.report_path.is_some()
            && let Some(file) = outside.first()
        {
            return Err(search.boundary.refusal("reportPath", file));
        }
        let is_empty = |file: &Path| {
            search.report_path.is_none()
                && file.metadata().is_ok_and(|metadata| metadata.len() == 0)
        };
        let results: Vec<_> = files
            .par_iter()
            .map(|file| (file, cancel.check().and_then(|()| load_one(file, search))))
            .collect();
        cancel.check()?;
        let mut reports = Self { is_named: search.report_path.is_some(), ..Self::default() };
        reports.warnings.extend(outside.iter().map(|file| {
            let message =
                "It lies outside the server's root, or a link leads there, so it was not read.";
            Warning::about(paths::shown(search.root, file), WarningCode::ReportUnusable, message)
        }));
        let mut first_error: Option<Error> = None;
        for (file, result) in results {
            match result {
                Ok(loaded) => reports.add(loaded),
                Err(error) => {
                    let message = format!("{} {}", error.message, error.hint);
                    reports.warnings.push(Warning::about(
                        paths::shown(search.root, file),
                        WarningCode::ReportUnusable,
                        message,
                    ));
                    // Jest leaves an empty lcov.info in a package without tests.
                    if first_error.is_none() && !is_empty(file) {
                        first_error = Some(error);
                    }
                }
            }
        }
        match first_error {
            Some(error) if reports.names.is_empty() => Err(error),
            _ => Ok(reports),
        }
    }

    fn add(&mut self, loaded: Loaded) {
        let Loaded { name, home, written, is_untouched, report, resolutions } = loaded;
        let total = count(report.entries.len(), "entry");
        let (mut ambiguous, mut unmatched) = (Vec::new(), Vec::new());
        for (entry, resolution) in report.entries.into_iter().zip(resolutions) {
            let (report, home) = (name.clone(), home.clone());
            let dated = Dated { record: entry.record, report, home, written, is_untouched };
            match resolution {
                Resolution::File(path) => self.by_file.entry(path).or_default().push(dated),
                Resolution::Ambiguous => ambiguous.push(entry.path),
                Resolution::Missing(path) => {
                    self.without_file.entry(path).or_default().push(dated);
                    unmatched.push(entry.path);
                }
                Resolution::Unmatched => {
                    self.without_file.entry(entry.path.clone()).or_default().push(dated);
                    unmatched.push(entry.path);
                }
            }
        }
        let mut warn = |code, message| self.warnings.push(Warning::about(&name, code, message));
        let mut warn_of = |code, entries: Vec<String>, problem: &str, remedy: &str| {
            if let Some(example) = entries.first() {
                warn(
                    code,
                    format!("{} of {total} {problem}, such as {example}. {remedy}", entries.len()),
                );
            }
        };
        let remedy = "They are not used. Keep each report in the folder whose tests wrote it.";
        warn_of(
            WarningCode::ReportPathsAmbiguous,
            ambiguous,
            "ambiguous, fitting several files",
            remedy,
        );
        let remedy =
            "They are deleted files, compiled output without source maps, or another project's.";
        warn_of(
            WarningCode::ReportPathsUnmatched,
            unmatched,
            "unmatched, fitting no file here",
            remedy,
        );
        if report.skipped_records > 0 {
            warn(
                WarningCode::ReportRecordsSkipped,
                format!("Skipped {}.", count(report.skipped_records, "malformed record")),
            );
        }
        self.names.push(name);
    }
}

fn load_one(file: &Path, search: &Search) -> Result<Loaded> {
    let name = paths::shown(search.root, file);
    // The time is taken before reading, so that a report rewritten meanwhile counts as the older one.
    let written =
        file.metadata().and_then(|metadata| metadata.modified()).unwrap_or(SystemTime::UNIX_EPOCH);
    let is_untouched = file.metadata().is_ok_and(|it| moved_at(&it) == Some(written));
    let report = acm_coverage::read(file, &name, search.wanted)?;

    let inside = paths::inside(search.root, file);
    let folder = inside.as_deref().map_or(search.cwd, paths::parent);
    let is_project = |dir: &&str| paths::absolute(search.root, dir).join("package.json").exists();
    let home = paths::ancestors(folder).find(is_project).unwrap_or("");
    let likely: Vec<&str> = paths::ancestors(folder).collect();
    let place = ReportPlace { root: search.root, boundary: search.boundary, folder, home };
    let mirrored = place.mirrored_folder();
    let projects = search.project_folders.iter().chain(&mirrored);
    let below_home: BTreeSet<&str> = projects.map(String::as_str).chain([search.cwd]).collect();
    let possible = below_home
        .into_iter()
        .filter(|dir| paths::contains(home, dir) && !likely.contains(dir))
        .collect();
    let origin = Origin {
        root: search.root,
        likely,
        possible,
        claim_of: &|project| place.claim_of(project),
        is_in_usual_place: place.is_usual(),
    };
    let resolutions = acm_coverage::resolve(&report, &origin);
    Ok(Loaded { home: home.to_owned(), name, written, is_untouched, report, resolutions })
}
