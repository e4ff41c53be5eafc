//! Whether a record describes the file as it is now.

use std::fs::Metadata;
use std::path::Path;
use std::time::SystemTime;

use acm_base::{Result, paths};
use acm_changes::LaterWrites;
use acm_coverage::Record;
use acm_source::{Facts, LineKind, RegionKind};

use crate::observe::counts_physical_lines;
use crate::{Dated, Reports};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Staleness {
    /// The file was edited, restored or replaced after the report was written.
    Newer,
    /// The records cannot belong to this text, for the reason given.
    Mismatch(String),
    /// The tests that ran the file may be other ones now, for the reason given.
    OtherTests(String),
}

/// A file's records, split into those that are current and those that are not.
#[derive(Debug, Default)]
pub struct Freshness<'a> {
    pub current: Vec<&'a Dated>,
    pub stale: Vec<(&'a Dated, Staleness)>,
}

impl<'a> Freshness<'a> {
    /// Checks the times. This needs git, so one thread must do it. Without a repository, a later
    /// modification time is enough.
    pub fn by_time(
        reports: &'a Reports,
        root: &Path,
        path: &str,
        mut later_writes: Option<&mut LaterWrites>,
    ) -> Result<Self> {
        let mut freshness = Self::default();
        let Some(records) = reports.by_file.get(path) else { return Ok(freshness) };
        let file = paths::absolute(root, path);
        for dated in records {
            if is_written_after(&file, dated)
                && later_writes
                    .as_mut()
                    .map_or(Ok(true), |writes| writes.may_postdate(path, dated.written))?
            {
                freshness.stale.push((dated, Staleness::Newer));
            } else {
                freshness.current.push(dated);
            }
        }
        Ok(freshness)
    }

    pub fn outdate(&mut self, dated: &'a Dated, why: Staleness) {
        self.current.retain(|other| !std::ptr::eq(*other, dated));
        self.stale.push((dated, why));
    }

    /// Checks the records that are left against the file's text.
    pub fn by_content(mut self, facts: &Facts) -> Self {
        let misfits: Vec<_> = self
            .current
            .iter()
            .filter_map(|&dated| Some((dated, misfit(&dated.record, facts)?)))
            .collect();
        // A poorer format of the same run hides the signs, and is just as stale.
        for dated in std::mem::take(&mut self.current) {
            match misfits.iter().find(|(misfit, _)| misfit.record.lines == dated.record.lines) {
                Some((_, reason)) => self.stale.push((dated, Staleness::Mismatch(reason.clone()))),
                None => self.current.push(dated),
            }
        }
        self
    }
}

/// A file that was moved into place, or copied with its times, keeps an earlier time of modification. Its time
/// of change tells, unless the report has a later one too, as after a `chown` of the whole folder.
pub fn is_written_after(file: &Path, report: &Dated) -> bool {
    let Ok(metadata) = file.metadata() else { return true };
    let is_later = |time: SystemTime| time > report.written;
    metadata.modified().ok().is_none_or(is_later)
        || report.is_untouched && moved_at(&metadata).is_some_and(is_later)
}

/// When the file was last written, renamed or given other rights.
#[cfg(unix)]
pub(crate) fn moved_at(metadata: &Metadata) -> Option<SystemTime> {
    use std::os::unix::fs::MetadataExt;
    let (seconds, nanos) =
        (metadata.ctime().try_into().ok()?, metadata.ctime_nsec().try_into().ok()?);
    SystemTime::UNIX_EPOCH.checked_add(std::time::Duration::new(seconds, nanos))
}

#[cfg(not(unix))]
pub(crate) fn moved_at(_: &Metadata) -> Option<SystemTime> {
    None
}

/// Why `record` describes none of the functions and branches that the file has.
fn lacks_the_code(record: &Record, facts: &Facts) -> Option<String> {
    let live = || facts.regions.iter().filter(|region| !region.is_excluded);
    let mut functions = live().filter(|region| region.kind == RegionKind::Function);
    let has_logic = live().any(|it| matches!(it.kind, RegionKind::Function | RegionKind::Arm));
    let has_code = facts.lines_of_kind(LineKind::Code).next().is_some();
    if !record.functions.is_empty() || !has_logic || !has_code {
        return None;
    }
    if record.lines.is_empty() {
        return Some("it has the file's name and none of its lines".to_owned());
    }
    // V8 tools leave nameless functions out, so only a named one is sure to be listed.
    let is_another_text = record.has_unplaced_branch || functions.any(|it| it.name.is_some());
    let has_all_run = record.lines_run() == record.lines.len();
    (record.function_count == Some(0) && has_all_run && is_another_text).then(|| {
        "it has every line as run and none of the file's functions, as node:test reports a mocked module"
            .to_owned()
    })
}

/// Why `record` cannot have been measured on this text.
fn misfit(record: &Record, facts: &Facts) -> Option<String> {
    let (length, last) = (facts.line_count(), record.last_line());
    if let Some(measured) = record.line_count.filter(|&measured| measured != length) {
        return Some(format!("it measured {measured} lines and the file has {length}"));
    }
    let is_contiguous = record.lines.len() == last as usize;
    // Some V8 tools count the empty line after the last newline.
    if last > length + u32::from(is_contiguous) {
        return Some(format!("it names line {last} and the file has {length}"));
    }
    if let Some(reason) = lacks_the_code(record, facts) {
        return Some(reason);
    }
    if counts_physical_lines(record, facts) {
        let unmeasured =
            facts.lines_of_kind(LineKind::Code).find(|&line| is_contiguous && line > last);
        return unmeasured
            .map(|line| format!("it ends at line {last} and the file has code on line {line}"));
    }
    // What follows holds for Istanbul, which records functions and counts only where a statement starts.
    if !facts.is_parsed() || record.functions.is_empty() {
        return None;
    }
    if let Some(line) = record.lines.keys().find(|&&line| facts.line_kind(line) == LineKind::Blank)
    {
        return Some(format!("it has a statement on line {line}, which is blank"));
    }
    let functions = facts.regions.iter().filter(|region| region.kind == RegionKind::Function);
    record.functions.iter().find_map(|recorded| {
        let declared =
            functions.clone().find(|region| region.name.as_ref() == Some(&recorded.name))?;
        let has_any_there = functions.clone().any(|region| {
            (region.line..=region.record_line.unwrap_or(region.line)).contains(&recorded.line)
        });
        (!has_any_there).then(|| {
            format!(
                "it has `{}` on line {} and the file has it on line {}",
                recorded.name, recorded.line, declared.line
            )
        })
    })
}
