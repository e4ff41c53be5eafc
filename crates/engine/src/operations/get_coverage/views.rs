use std::ops::Range;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::files::{Measured, Status};
use crate::call::Call;
use crate::paging::pieces;

/// A raw array has an entry for every line, so a wild line number in a report must not set its length.
const MOST_RAW_LINES: u32 = 1_000_000;
/// A number in a list takes up to six digits and a comma.
const CHARS_OF_A_NUMBER: usize = 7;
/// A `Line` takes about this much room as JSON.
const CHARS_OF_A_DETAILED_LINE: usize = 45;

#[derive(Clone, Copy, Default, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum View {
    #[default]
    Summary,
    Uncovered,
    Detailed,
    Raw,
    Table,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct File {
    rel_path: String,
    pct: f64,
    /// How many of the report's lines ran.
    covered: usize,
    uncovered: usize,
    /// `missing`: the file is not on disk, or not in a report. `newer`: edited since the report.
    /// `length-mismatch`: the report's lines do not fit it.
    status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    uncovered_lines: Option<Vec<u32>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lines: Option<Vec<Line>>,
    /// Hits for every line in turn, and null where the report has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    raw: Option<Vec<Option<u64>>>,
}

#[derive(Clone, Serialize, JsonSchema)]
struct Line {
    line: u32,
    hits: u64,
    covered: bool,
}

pub(super) fn rows(call: &Call, file: &Measured, view: View) -> Vec<File> {
    let record = &file.record;
    let row = File {
        rel_path: file.path.clone(),
        pct: record.pct(),
        covered: record.lines_run(),
        uncovered: record.lines.len() - record.lines_run(),
        status: file.status,
        uncovered_lines: None,
        lines: None,
        raw: None,
    };
    let lines = || record.lines.iter().map(|(&line, &hits)| Line { line, hits, covered: hits > 0 });
    match view {
        View::Summary | View::Table => vec![row],
        View::Uncovered => {
            let all: Vec<u32> =
                lines().filter(|line| !line.covered).map(|line| line.line).collect();
            pieces(call, all.len(), CHARS_OF_A_NUMBER)
                .map(|piece| File { uncovered_lines: Some(all[piece].to_vec()), ..row.clone() })
                .collect()
        }
        View::Detailed => {
            let all: Vec<Line> = lines().collect();
            pieces(call, all.len(), CHARS_OF_A_DETAILED_LINE)
                .map(|piece| File { lines: Some(all[piece].to_vec()), ..row.clone() })
                .collect()
        }
        View::Raw => {
            let length = record
                .line_count
                .unwrap_or(file.line_count)
                .max(record.last_line())
                .min(MOST_RAW_LINES);
            let hits = |piece: Range<usize>| {
                piece.map(|index| record.lines.get(&(index as u32 + 1)).copied()).collect()
            };
            pieces(call, length as usize, CHARS_OF_A_NUMBER)
                .map(|piece| File { raw: Some(hits(piece)), ..row.clone() })
                .collect()
        }
    }
}

/// The path comes last and unpadded, so that one long name does not widen every row.
pub(super) fn table(files: &Value) -> String {
    let row = |cells: [&str; 5]| {
        format!("{:>7}  {:>7}  {:>9}  {:<15}  {}", cells[0], cells[1], cells[2], cells[3], cells[4])
    };
    let rows = files.as_array().into_iter().flatten().map(|file| {
        let text =
            |key: &str| file[key].as_str().unwrap_or_default().replace(char::is_control, " ");
        let pct = format!("{:.2}", file["pct"].as_f64().unwrap_or_default());
        row([
            &pct,
            &file["covered"].to_string(),
            &file["uncovered"].to_string(),
            &text("status"),
            &text("relPath"),
        ])
    });
    std::iter::once(row(["%", "Covered", "Uncovered", "Status", "File"]))
        .chain(rows)
        .collect::<Vec<_>>()
        .join("\n")
}
