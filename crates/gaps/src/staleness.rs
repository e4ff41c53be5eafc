//! Whether a record describes the file as it is now.

use std::path::Path;

use acm_base::{Result, paths};
use acm_changes::Edits;
use acm_coverage::Record;
use acm_source::{Facts, LineKind, RegionKind};

use crate::observe::counts_physical_lines;
use crate::{Dated, Reports};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Staleness {
    /// The file was edited after the report was written.
    Newer,
    /// The records cannot belong to this text, for the reason given.
    Mismatch(String),
}

/// A file's records, split into those that are current and those that are not.
#[derive(Debug, Default)]
pub struct Freshness<'a> {
    pub current: Vec<&'a Dated>,
    pub stale: Vec<(&'a Dated, Staleness)>,
}

impl<'a> Freshness<'a> {
    /// The half of the check that needs git, which one thread must do. Without a repository, a later
    /// modification time is enough.
    pub fn by_time(
        reports: &'a Reports,
        root: &Path,
        path: &str,
        mut edits: Option<&mut Edits>,
    ) -> Result<Self> {
        let mut freshness = Self::default();
        let Some(records) = reports.by_file.get(path) else { return Ok(freshness) };
        let modified =
            paths::absolute(root, path).metadata().and_then(|metadata| metadata.modified()).ok();
        for dated in records {
            let is_later = modified.is_none_or(|modified| modified > dated.written);
            if is_later
                && edits
                    .as_mut()
                    .map_or(Ok(true), |edits| edits.may_postdate(path, dated.written))?
            {
                freshness.stale.push((dated, Staleness::Newer));
            } else {
                freshness.current.push(dated);
            }
        }
        Ok(freshness)
    }

    /// The other half, which needs the file's text.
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
