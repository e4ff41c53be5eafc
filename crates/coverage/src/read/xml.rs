//! Cobertura and Clover. Both have a `<coverage>` root, and their other elements do not clash, so one
//! pass reads either. Entities that a DOCTYPE declares are never expanded.

use std::collections::HashMap;

use quick_xml::Reader;
use quick_xml::errors::Error as XmlError;
use quick_xml::events::{BytesStart, Event};

use super::Unusable;
use super::numbers::{parse_hits, parse_line};
use crate::{Entry, Format, Function, Record, Report, Tally};

pub(super) fn read(text: &str) -> Result<Report, Unusable> {
    let mut reader = Reader::from_str(text);
    let mut document = Document::default();
    let mut depth = 0_usize;
    loop {
        let event = reader.read_event().map_err(flaw_of)?;
        match &event {
            Event::Start(element) | Event::Empty(element)
                if depth == 0 && element.name().as_ref() != b"coverage" =>
            {
                return Err(Unusable::UnknownFormat);
            }
            Event::Start(element) if element.name().as_ref() == b"source" => {
                let root = reader.read_text(element.name()).map_err(|_| Unusable::Truncated)?;
                let root = quick_xml::escape::unescape(root.trim())
                    .map_err(|error| Unusable::Malformed(error.to_string()))?;
                document.report.source_roots.push(root.into_owned());
            }
            Event::Start(element) => {
                depth += 1;
                document.open(element);
            }
            Event::Empty(element) => {
                document.open(element);
                document.close(element.name().as_ref());
            }
            Event::End(element) => {
                depth = depth.saturating_sub(1);
                document.close(element.name().as_ref());
            }
            Event::Eof if depth > 0 || !document.has_root => return Err(Unusable::Truncated),
            Event::Eof if document.claims_lines && !document.has_lines => {
                return Err(Unusable::SummaryOnly);
            }
            Event::Eof => break,
            _ => {}
        }
    }
    let mut report = document.report;
    report
        .entries
        .iter_mut()
        .for_each(|entry| entry.record = std::mem::take(&mut entry.record).sorted());
    Ok(report)
}

fn flaw_of(error: XmlError) -> Unusable {
    match error {
        XmlError::Syntax(_) => Unusable::Truncated,
        other => Unusable::Malformed(other.to_string()),
    }
}

fn attribute(element: &BytesStart, name: &str) -> Option<String> {
    Some(element.try_get_attribute(name).ok()??.unescape_value().ok()?.into_owned())
}

fn count(element: &BytesStart, name: &str) -> Option<u64> {
    parse_hits(&attribute(element, name)?)
}

#[derive(Default)]
struct Document {
    report: Report,
    /// Cobertura lists a file once for each class in it.
    places: HashMap<String, usize>,
    file: Option<usize>,
    in_method: bool,
    /// The open method's name and hits, until its first line says where it is.
    method: Option<(String, Option<u64>)>,
    has_root: bool,
    claims_lines: bool,
    has_lines: bool,
}

impl Document {
    fn open(&mut self, element: &BytesStart) {
        let claims = |name| count(element, name).is_some_and(|lines| lines > 0);
        match element.name().as_ref() {
            b"coverage" => (self.has_root, self.claims_lines) = (true, claims("lines-valid")),
            b"metrics" => self.claims_lines |= claims("statements"),
            b"class" => attribute(element, "filename")
                .into_iter()
                .for_each(|path| self.open_file(path, Format::Cobertura)),
            b"file" => {
                let path = attribute(element, "path").or_else(|| attribute(element, "name"));
                path.into_iter().for_each(|path| self.open_file(path, Format::Clover));
            }
            b"method" => {
                self.in_method = true;
                self.method =
                    Some((attribute(element, "name").unwrap_or_default(), count(element, "hits")));
            }
            b"line" => {
                self.has_lines = true;
                if self.add_line(element).is_none() {
                    self.report.skipped_records += 1;
                    self.file
                        .into_iter()
                        .for_each(|file| self.report.entries[file].record.is_damaged = true);
                }
            }
            _ => {}
        }
    }

    fn close(&mut self, name: &[u8]) {
        let is_cobertura = self
            .file
            .is_some_and(|file| self.report.entries[file].record.format == Format::Cobertura);
        match name {
            b"method" => self.in_method = false,
            b"class" if is_cobertura => self.file = None,
            b"file" => self.file = None,
            _ => {}
        }
    }

    fn open_file(&mut self, path: String, format: Format) {
        let entries = &mut self.report.entries;
        self.file = Some(*self.places.entry(path).or_insert_with_key(|path| {
            entries.push(Entry { path: path.clone(), record: Record::new(format) });
            entries.len() - 1
        }));
    }

    /// `None` where the line is malformed.
    fn add_line(&mut self, element: &BytesStart) -> Option<()> {
        let record = &mut self.report.entries[self.file?].record;
        if record.format == Format::Clover {
            return add_clover_line(record, element);
        }
        let (line, hits) = (parse_line(&attribute(element, "number")?)?, count(element, "hits")?);
        if self.in_method {
            let function = self.method.take().map(|(name, own)| Function {
                line,
                name,
                hits: own.unwrap_or(hits),
            });
            record.functions.extend(function);
            return Some(());
        }
        keep_most_hits(record, line, hits);
        record.tallies.extend(
            attribute(element, "condition-coverage")
                .and_then(|text| tally_in(&text))
                .map(|tally| (line, tally)),
        );
        Some(())
    }
}

fn keep_most_hits(record: &mut Record, line: u32, hits: u64) {
    let known = record.lines.entry(line).or_default();
    *known = hits.max(*known);
}

/// Reads `50% (1/2)`.
fn tally_in(text: &str) -> Option<Tally> {
    let (taken, total) = text.split_once('(')?.1.trim_end_matches(')').split_once('/')?;
    Some(Tally { taken: taken.trim().parse().ok()?, total: total.trim().parse().ok()? })
}

fn add_clover_line(record: &mut Record, element: &BytesStart) -> Option<()> {
    let line = parse_line(&attribute(element, "num")?)?;
    let sides = count(element, "truecount").zip(count(element, "falsecount"));
    let arms = |count: u64| u32::try_from(count).ok();
    match (attribute(element, "type").as_deref(), count(element, "count"), sides) {
        (Some("method"), hits, _) => {
            let name = attribute(element, "name").unwrap_or_default();
            record.functions.push(Function { line, name, hits: hits? });
        }
        // Istanbul's dialect: the numbers of arms that were and were not taken.
        (_, Some(hits), Some((taken, untaken))) => {
            keep_most_hits(record, line, hits);
            record.tallies.insert(
                line,
                Tally { taken: arms(taken)?, total: arms(taken.checked_add(untaken)?)? },
            );
        }
        // Clover's own: how often the condition was true and false.
        (_, None, Some((when_true, when_false))) => {
            keep_most_hits(record, line, when_true.saturating_add(when_false));
            record.branches.push(crate::Branch { line, arms: vec![when_true, when_false] });
        }
        (_, hits, None) => keep_most_hits(record, line, hits?),
    }
    Some(())
}
