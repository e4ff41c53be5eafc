//! Any coverage report, as far as the state of each line.
#![no_main]

use std::sync::LazyLock;

use acm_gaps::{Evidence, Gap};
use acm_source::Source;

static SOURCE: LazyLock<Source> = LazyLock::new(|| {
    Source::new("calc.ts", include_str!("../../crates/gaps/tests/producers/project/src/calc.ts").to_owned())
});

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(report) = acm_coverage::parse(text, "report") else { return };
    let lines: Vec<u32> = (1..=SOURCE.facts().line_count()).collect();
    let records = report.entries.iter().map(|entry| &entry.record);
    let gap = Gap::from_records(SOURCE.facts(), &lines, Evidence::Measured, records);
    assert!(gap.covered.iter().all(|line| !gap.open_lines().contains(line)));
    assert!(gap.file_pct.is_none_or(|pct| (0.0..=100.0).contains(&pct)));
});
