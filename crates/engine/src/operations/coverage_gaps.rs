use acm_base::Result;
use acm_changes::Include;
use acm_forest::FileKind;
use acm_gaps::Evidence;
use acm_survey::{Examined, LeftOut, Mode, Patch, Subject};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::planning::GapArguments;
use crate::call::Call;
use crate::operation::Operation;
use crate::paging::{Page, pieces};

/// A line takes about this much room, for its number and its share of `symbols`.
const CHARS_PER_LINE: usize = 8;

pub(super) struct CoverageGaps;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Answer {
    summary: String,
    mode: Mode,
    coverage_source: Option<String>,
    /// In executable lines, over all pages.
    patch: Patch,
    /// Each file with executable lines in scope, those that need a test first.
    gaps: Vec<Gap>,
    /// The files that the patch does not count, by cause.
    left_out: Vec<LeftOut>,
    #[serde(flatten)]
    page: Page,
}

#[derive(Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Gap {
    file: String,
    file_kind: FileKind,
    package_id: String,
    evidence: Evidence,
    /// Null unless measured.
    file_pct: Option<f64>,
    uncovered_changed_lines: Vec<u32>,
    /// They ran in part, or the report cannot tell whether they ran.
    partial_changed_lines: Vec<u32>,
    covered_changed_lines: Vec<u32>,
    /// Those with an uncovered or partial line.
    symbols: Vec<String>,
}

impl Operation for CoverageGaps {
    const NAME: &'static str = "coverage_gaps";
    const TITLE: &'static str = "Changed lines that no test runs";
    const DESCRIPTION: &'static str = "For each changed source file, which changed lines ran, ran in part or never \
        ran, with the patch coverage. Lines without a current report count as uncovered. Runs no tests and plans \
        none. Paged. If it fails, call get_coverage.";

    type Request = GapArguments;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "reportPath": "coverage/lcov.info" })
    }

    fn run(call: &Call, request: GapArguments) -> Result<Answer> {
        let survey = request.survey(call, Include::EVERYTHING)?;
        let files = survey.code_files();
        let (patch, summary) = (Patch::of(&files), survey.patch_summary());
        let rows: Vec<Gap> =
            files.iter().flat_map(|(subject, examined)| rows_of(call, subject, examined)).collect();
        let left_out = call.left_out(survey.left_out());
        let pager = request.paging.over(call, rows.len(), survey.fingerprint())?;
        pager.fill_from(rows, |gaps, page| Answer {
            summary: summary.clone(),
            mode: survey.mode,
            coverage_source: survey.coverage_source.clone(),
            patch,
            gaps,
            left_out: left_out.clone(),
            page,
        })
    }
}

fn rows_of(call: &Call, subject: &Subject, examined: &Examined) -> Vec<Gap> {
    let gap = &examined.gap;
    let mut lines = [&gap.covered[..], &gap.open_lines()].concat();
    lines.sort_unstable();
    let row = |piece: std::ops::Range<usize>| {
        let range = lines[piece.start]..=lines[piece.end - 1];
        let within = |all: &[u32]| -> Vec<u32> {
            all.iter().copied().filter(|line| range.contains(line)).collect()
        };
        Gap {
            file: subject.path.clone(),
            file_kind: subject.kind,
            package_id: subject.package.id.clone(),
            evidence: gap.evidence,
            file_pct: gap.file_pct,
            uncovered_changed_lines: within(&gap.uncovered),
            partial_changed_lines: within(&gap.partial),
            covered_changed_lines: within(&gap.covered),
            symbols: examined.source.facts().symbols_on(&within(&gap.open_lines())),
        }
    };
    pieces(call, lines.len(), CHARS_PER_LINE).map(row).collect()
}
