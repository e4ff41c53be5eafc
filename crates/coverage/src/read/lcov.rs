//! LCOV, line by line. The `lcov` crate reads the classic records; the dialects that it rejects or
//! misreads are read here.

use std::collections::{HashMap, VecDeque};

use lcov::Record as Classic;

use super::Unusable;
use super::numbers::{parse_hits, parse_line};
use crate::{Branch, Entry, Format, Function, Record, Report, Wanted};

/// Totals, which are recomputed, and records that say nothing about lines.
const UNUSED: &[&str] =
    &["TN", "VER", "LF", "LH", "FNH", "BRF", "BRH", "MCDC", "MCF", "MCH", "MRF", "MRH", "KF"];

pub(super) fn read(text: &str, wanted: &Wanted) -> Result<Report, Unusable> {
    let mut report = Report::default();
    let mut open: Option<Section> = None;
    let (mut is_cut, mut is_wanted) = (false, true);
    let (mut saw_totals, mut saw_lines) = (false, false);
    for line in text.lines().map(|line| line.trim_start_matches('\u{FEFF}').trim()) {
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let (kind, rest) = line.split_once(':').unwrap_or((line, ""));
        saw_totals |= kind == "LF" && rest != "0";
        saw_lines |= kind == "DA";
        is_cut = false;
        match kind {
            "end_of_record" => report.entries.extend(open.take().map(Section::finish)),
            // `cat` joins the lines of two files when the first has no final newline.
            "end_of_recordTN" => report.entries.extend(open.take().map(Section::finish)),
            "SF" | "end_of_recordSF" => {
                is_wanted = wanted.may_be(rest.trim());
                report.entries.extend(open.replace(Section::new(rest.trim())).map(Section::finish))
            }
            "FNF" => open.iter_mut().for_each(|it| it.record.function_count = rest.parse().ok()),
            _ if UNUSED.contains(&kind) => is_cut = kind == "TN" && !report.entries.is_empty(),
            _ if !is_wanted => {}
            _ => {
                if open.as_mut().and_then(|section| section.add(line, kind, rest)).is_none() {
                    report.skipped_records += 1;
                    open.iter_mut().for_each(|section| section.record.is_damaged |= kind == "DA");
                }
            }
        }
    }
    if open.is_some() || is_cut {
        Err(Unusable::Truncated)
    } else if report.entries.is_empty() {
        Err(if report.skipped_records == 0 { Unusable::Empty } else { Unusable::UnknownFormat })
    } else if saw_totals && !saw_lines {
        Err(Unusable::SummaryOnly)
    } else {
        Ok(report)
    }
}

struct Section<'a> {
    path: &'a str,
    record: Record,
    /// Counts for each function name. Names repeat, and their counts come in the order of their `FN`s.
    counts_by_name: HashMap<String, VecDeque<u64>>,
    /// `FNL` records: each index names a place in `record.functions`.
    indexed_functions: HashMap<&'a str, usize>,
    /// Each line and block names a place in `record.branches`.
    blocks: HashMap<(u32, &'a str), usize>,
}

impl<'a> Section<'a> {
    fn new(path: &'a str) -> Self {
        let record = Record::new(Format::Lcov);
        Self {
            path,
            record,
            counts_by_name: HashMap::new(),
            indexed_functions: HashMap::new(),
            blocks: HashMap::new(),
        }
    }

    /// `None` where the record is malformed.
    fn add(&mut self, line: &str, kind: &str, rest: &'a str) -> Option<()> {
        let (first, rest) = rest.split_once(',')?;
        match kind {
            "DA" => {
                let (number, hits) = match line.parse() {
                    Ok(Classic::LineData { line, count, .. }) if line > 0 => (line, count),
                    _ => (parse_line(first)?, parse_hits(rest.split(',').next()?)?),
                };
                self.record.add_hits(number, hits);
            }
            "FNDA" => {
                let (name, hits) = match line.parse() {
                    Ok(Classic::FunctionData { name, count }) => (name, count),
                    _ => (rest.to_owned(), parse_hits(first)?),
                };
                self.counts_by_name.entry(name).or_default().push_back(hits);
            }
            "FN" => {
                let after_end_line =
                    rest.split_once(',').filter(|(end, _)| parse_line(end).is_some());
                let name = after_end_line.map_or(rest, |(_, name)| name).to_owned();
                self.record.functions.push(Function { line: parse_line(first)?, name, hits: 0 });
            }
            "FNL" => {
                let line = parse_line(rest.split(',').next()?)?;
                self.indexed_functions.insert(first, self.record.functions.len());
                self.record.functions.push(Function { line, name: String::new(), hits: 0 });
            }
            "FNA" => {
                let (hits, name) = rest.split_once(',')?;
                let function = &mut self.record.functions[*self.indexed_functions.get(first)?];
                function.hits = function.hits.saturating_add(parse_hits(hits)?);
                name.clone_into(&mut function.name);
            }
            "BRDA" if first == "undefined" => self.record.has_unplaced_branch = true,
            "BRDA" => self.add_arm(parse_line(first)?, rest)?,
            _ => return None,
        }
        Some(())
    }

    /// `rest` is `block,branch,taken`, where the branch may be an expression with commas in it.
    fn add_arm(&mut self, line: u32, rest: &'a str) -> Option<()> {
        let (block, rest) = rest.split_once(',')?;
        let hits = match rest.rsplit_once(',')?.1.trim() {
            "-" => 0,
            taken => parse_hits(taken)?,
        };
        let branches = &mut self.record.branches;
        let place = *self.blocks.entry((line, block)).or_insert_with(|| {
            branches.push(Branch { line, arms: Vec::new() });
            branches.len() - 1
        });
        branches[place].arms.push(hits);
        Some(())
    }

    fn finish(mut self) -> Entry {
        for function in &mut self.record.functions {
            let hits = self.counts_by_name.get_mut(&function.name).and_then(VecDeque::pop_front);
            function.hits = function.hits.max(hits.unwrap_or(0));
        }
        Entry { path: self.path.to_owned(), record: self.record.sorted() }
    }
}
