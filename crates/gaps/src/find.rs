//! Where report files are.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use acm_base::{Boundary, Error, ErrorCode, Globs, Result, paths};
use acm_coverage::Wanted;

/// A folder is searched this deep, which reaches a report such as `coverage/libs/group/name/lcov.info`.
const MAX_DEPTH: usize = 5;
/// A `**` in a glob adds this many folders, so that `**/lcov.info` looks as deep as the search of a folder.
const GLOBSTAR_DEPTH: usize = MAX_DEPTH - 2;
/// These folders hold installed packages, Istanbul's HTML pages, and raw V8 dumps.
const SKIPPED_FOLDERS: &[&str] = &["node_modules", ".git", "lcov-report", "tmp", ".tmp"];
const REPORT_EXTENSIONS: &[&str] = &["json", "info", "lcov", "dat", "xml"];
const SUMMARY_NAMES: &[&str] = &["coverage-summary.json", ".last_run.json"];

/// Folders are relative to `root`.
pub struct Search<'a> {
    pub root: &'a Path,
    pub boundary: &'a Boundary,
    pub cwd: &'a str,
    /// A file, a folder or a glob, relative to `cwd`. It replaces the search.
    pub report_path: Option<&'a str>,
    /// Paths or globs to try in each of `folders`.
    pub names: &'a [String],
    pub folders: &'a BTreeSet<String>,
    /// Every package and workspace nearby: a report's paths may start in any of them.
    pub project_folders: &'a BTreeSet<String>,
    /// Any other file's record may be left empty.
    pub wanted: &'a Wanted,
}

impl Search<'_> {
    pub(crate) fn files(&self) -> Result<BTreeSet<PathBuf>> {
        if let Some(given) = self.report_path {
            return self.named(given);
        }
        let refuse = |cause| {
            Error::new(
                ErrorCode::ConfigInvalid,
                format!("`coverage.reportNames`: {cause}."),
                "Mend the pattern.",
            )
        };
        let patterns = self
            .names
            .iter()
            .map(|name| Pattern::new(name).map_err(refuse))
            .collect::<Result<Vec<_>>>()?;
        let dirs = self.folders.iter().map(|folder| paths::absolute(self.root, folder));
        Ok(dirs
            .flat_map(|dir| patterns.iter().flat_map(move |pattern| pattern.files_in(&dir)))
            .collect())
    }

    fn named(&self, given: &str) -> Result<BTreeSet<PathBuf>> {
        let cwd = paths::absolute(self.root, self.cwd);
        let literal = cwd.join(given);
        let files: Vec<PathBuf> = if literal.is_dir() {
            let is_report = |path: &str| REPORT_EXTENSIONS.contains(&paths::extension(path));
            let found = files_below(&literal, MAX_DEPTH).into_iter().filter(|path| is_report(path));
            // A summary alone is kept, so that the error can say what is wrong with it.
            let (summaries, reports): (Vec<_>, Vec<_>) =
                found.partition(|path| SUMMARY_NAMES.contains(&paths::file_name(path)));
            (if reports.is_empty() { summaries } else { reports })
                .iter()
                .map(|path| literal.join(path))
                .collect()
        } else if literal.exists() {
            vec![literal]
        } else {
            let refuse = |cause| {
                Error::invalid_input(
                    format!("`reportPath`: {cause}."),
                    "Pass a file, a folder or a glob.",
                )
            };
            Pattern::new(given).map_err(refuse)?.files_in(&cwd)
        };
        if files.is_empty() {
            return Err(Error::new(
                ErrorCode::ReportNotFound,
                format!(
                    "There is no coverage report at `reportPath` {given}, counted from {}.",
                    cwd.display()
                ),
                "Run the tests with coverage, or leave `reportPath` out to search the usual places.",
            ));
        }
        Ok(files.into_iter().map(|file| with_real_folder(&file).unwrap_or(file)).collect())
    }
}

fn with_real_folder(file: &Path) -> Option<PathBuf> {
    Some(paths::canonical(file.parent()?).ok()?.join(file.file_name()?))
}

/// A literal start, and a glob for whatever follows it.
struct Pattern {
    start: String,
    rest: Option<(Globs, usize)>,
}

impl Pattern {
    fn new(pattern: &str) -> std::result::Result<Self, String> {
        let pattern = paths::normalize(pattern);
        let Some(wildcard) = pattern.find(['*', '?', '[', '{']) else {
            return Ok(Self { start: pattern, rest: None });
        };
        let (start, rest) =
            pattern.split_at(pattern[..wildcard].rfind('/').map_or(0, |slash| slash + 1));
        let depth = rest.split('/').count() + if rest.contains("**") { GLOBSTAR_DEPTH } else { 0 };
        Ok(Self {
            start: start.to_owned(),
            rest: Some((Globs::new(vec![rest.to_owned()])?, depth)),
        })
    }

    fn files_in(&self, dir: &Path) -> Vec<PathBuf> {
        let start = dir.join(&self.start);
        match &self.rest {
            None => Some(start).into_iter().filter(|file| file.is_file()).collect(),
            Some((glob, depth)) => files_below(&start, *depth)
                .iter()
                .filter(|path| glob.matches(path))
                .map(|path| start.join(path))
                .collect(),
        }
    }
}

/// The paths are relative to `dir`. Reports are ignored by git, so this walk does not ask it.
fn files_below(dir: &Path, depth: usize) -> Vec<String> {
    let mut files = Vec::new();
    for entry in dir.read_dir().into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if !entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            files.push(name);
        } else if depth > 1 && !SKIPPED_FOLDERS.contains(&name.as_str()) {
            files.extend(
                files_below(&entry.path(), depth - 1).iter().map(|inner| paths::join(&name, inner)),
            );
        }
    }
    files
}
