#![expect(clippy::unwrap_used, reason = "test helpers")]

use acm_base::ErrorCode;
use acm_coverage::{Record, distinct_runs, parse, sum};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const ISTANBUL: &str = r#"{"/ci/a.ts": {"path": "/ci/a.ts",
  "statementMap": {"0": {"start": {"line": 3, "column": 4}, "end": {"line": 3, "column": null}},
                   "1": {"start": {"line": 2, "column": 2}, "end": {"line": 4, "column": null}}},
  "fnMap": {"0": {"name": "f", "decl": {"start": {"line": 1, "column": 9}}, "loc": {"start": {"line": 1, "column": 13}}}},
  "branchMap": {"0": {"loc": {"start": {"line": 2, "column": 2}}, "locations": [{"start": {"line": 2}}, {"start": {}, "end": {}}]}},
  "s": {"0": 0, "1": 5}, "f": {"0": 5}, "b": {"0": [0, 5]}}}"#;
const LCOV: &str = "TN:\nSF:a.ts\nFN:1,f\nFNDA:5,f\nDA:2,5\nDA:3,0\nLF:2\nLH:1\nBRDA:2,0,0,0\nBRDA:2,0,1,5\nend_of_record\n";
const COBERTURA: &str = r#"<?xml version="1.0" ?><!DOCTYPE coverage SYSTEM "coverage-04.dtd"><coverage lines-valid="2">
  <sources><source>/ci/R&amp;D</source></sources><packages><package><classes><class filename="a.ts">
  <methods><method name="f" hits="5"><lines><line number="1" hits="5"/></lines></method></methods>
  <lines><line number="2" hits="5" branch="true" condition-coverage="50% (1/2)"/><line number="3" hits="0"/></lines>
  </class></classes></package></packages></coverage>"#;
const CLOVER: &str = r#"<coverage clover="3.2.0"><project><file name="a.ts" path="/ci/a.ts"><class name="A"></class>
  <line num="1" count="5" type="method" name="f"/>
  <line num="2" count="5" type="cond" truecount="1" falsecount="1"/><line num="3" count="0" type="stmt"/></file></project></coverage>"#;
const SIMPLECOV: &str = r#"{"RSpec": {"timestamp": 1, "coverage": {"/ci/a.rb": {"lines": [null, 5, 0],
  "branches": {"[:if, 0, 2, 4, 4, 7]": {"[:then, 1, 3, 6, 3, 9]": 0, "[:else, 2, 2, 4, 4, 7]": 5}}}}}}"#;
const SAMPLES: [&str; 5] = [ISTANBUL, LCOV, COBERTURA, CLOVER, SIMPLECOV];

fn record(text: &str) -> Record {
    parse(text, "report").unwrap().entries.remove(0).record
}

fn lines(record: &Record) -> Vec<(u32, u64)> {
    record.lines.clone().into_iter().collect()
}

fn functions(record: &Record) -> Vec<(u32, &str, u64)> {
    record
        .functions
        .iter()
        .map(|function| (function.line, function.name.as_str(), function.hits))
        .collect()
}

#[test]
fn every_format_keeps_lines_branches_and_functions() {
    for sample in SAMPLES {
        let record = record(sample);
        assert_eq!(lines(&record), [(2, 5), (3, 0)], "{sample}");
        let by_arms =
            record.branches.iter().any(|branch| branch.line == 2 && branch.arms == [0, 5]);
        let by_tally =
            record.tallies.get(&2).is_some_and(|tally| (tally.taken, tally.total) == (1, 2));
        assert!(by_arms || by_tally, "{sample}");
        assert!(sample == SIMPLECOV || functions(&record) == [(1, "f", 5)], "{sample}");
    }
    assert_eq!(parse(COBERTURA, "report").unwrap().source_roots, ["/ci/R&D"]);
}

#[test]
fn istanbul_is_found_inside_jest_results_and_a_data_wrapper() {
    let wrapped = ISTANBUL.replacen(r#"{"path""#, r#"{"data": {"path""#, 1) + "}";
    for text in
        [format!(r#"{{"success": true, "testResults": [], "coverageMap": {ISTANBUL}}}"#), wrapped]
    {
        assert_eq!(record(&text), record(ISTANBUL));
    }
}

#[test]
fn lcov_dialects_are_read() {
    let text = "# note\nVER:2\nSF:a,b.ts\nFN:1,9,ranged\nFN:4,twin\nFN:7,twin\nFNDA:1,ranged\nFNDA:2,twin\nFNDA:0,twin\n\
        FNL:0,8,9\nFNA:0,3,indexed\n\nDA:1,1e+21,Zm9v\nDA:2,1.0 \nDA:3,-1\nDA:4,NaN\nDA:x,1\nMCDC:2,2,t,1,0,a\n\
        BRDA:2,e0,a(b, c),-\nBRDA:2,e0,!a,4\nend_of_record";
    let mut report = parse(text, "report").unwrap();
    let entry = report.entries.remove(0);
    assert_eq!((entry.path.as_str(), report.skipped_records), ("a,b.ts", 2));
    assert_eq!(lines(&entry.record), [(1, u64::MAX), (2, 1), (3, 0)]);
    assert_eq!(
        functions(&entry.record),
        [(1, "ranged", 1), (4, "twin", 2), (7, "twin", 0), (8, "indexed", 3)]
    );
    assert_eq!(entry.record.branches[0].arms, [0, 4]);
}

#[test]
fn concatenated_lcov_keeps_every_section() {
    for joint in ["end_of_record\n", "end_of_record", ""] {
        let text = LCOV.replace("end_of_record\n", joint) + LCOV;
        assert_eq!(parse(&text, "report").unwrap().entries.len(), 2, "{joint:?}");
    }
}

#[test]
fn simplecov_suites_merge_and_one_that_never_loaded_a_file_is_overruled() {
    let suites = r#"{"A": {"coverage": {"a.rb": [0, 0, 0, 0]}}, "B": {"coverage": {"a.rb": [1, 0, 2, null]}}, "C": {"coverage": {"a.rb": [1, 0, 0, null]}}}"#;
    assert_eq!(lines(&record(suites)), [(1, 2), (2, 0), (3, 2)]);
    let formatted = r#"{"meta": {}, "coverage": {"a.rb": {"lines": [1, "ignored", 0], "branches": [{"start_line": 1, "coverage": 0}]}}}"#;
    let record = record(formatted);
    assert_eq!(
        (lines(&record), record.line_count, record.branches.len()),
        (vec![(1, 1), (3, 0)], Some(3), 1)
    );
}

#[test]
fn a_bad_record_is_skipped_and_counted() {
    for text in [
        ISTANBUL.replace(r#""0": 0"#, r#""0": "x""#),
        COBERTURA.replace(r#"hits="0""#, r#"hits="x""#),
        CLOVER.replace(r#"num="3""#, ""),
    ] {
        let report = parse(&text, "report").unwrap();
        assert_eq!(
            (report.skipped_records, lines(&report.entries[0].record)),
            (1, vec![(2, 5)]),
            "{text}"
        );
    }
}

#[test]
fn a_summary_names_the_reporter_to_turn_on() {
    let summaries = [
        r#"{"total": {"lines": {"total": 6, "covered": 4}}}"#,
        r#"{"success": true, "testResults": []}"#,
        r#"{"result": {"line": 80.0}}"#,
        "SF:a.ts\nLF:3\nLH:2\nend_of_record\n",
        r#"<coverage lines-valid="9"><packages/></coverage>"#,
    ];
    for text in summaries {
        let error = parse(text, "out/report").unwrap_err();
        assert!(
            error.message.contains("out/report is only a summary")
                && error.hint.contains("--coverageReporters"),
            "{text}"
        );
    }
}

#[test]
fn no_cut_of_a_report_passes_for_whole() {
    for sample in SAMPLES {
        for length in 0..sample.trim_end().len() {
            let error = parse(&sample[..length], "report").err();
            assert_eq!(
                error.map(|error| error.code),
                Some(ErrorCode::ReportMalformed),
                "{}",
                &sample[..length]
            );
        }
    }
}

#[test]
fn percentages_are_cut_as_istanbul_cuts_them() {
    assert_eq!(record("SF:a\nDA:1,1\nDA:2,1\nDA:3,0\nend_of_record").pct(), 66.66);
}

#[test]
fn formats_of_one_run_count_once_and_shards_add_up() {
    let total = |texts: &[&str]| {
        let records: Vec<Record> = texts.iter().map(|text| record(text)).collect();
        sum(&distinct_runs(&records))
    };
    assert_eq!(total(&[CLOVER, LCOV, ISTANBUL, COBERTURA]), record(ISTANBUL));
    assert_eq!(total(&[LCOV, ISTANBUL, LCOV, ISTANBUL]).lines[&2], 10);
    let other_way =
        LCOV.replace("DA:3,0", "DA:3,5").replace("0,0,0", "0,0,5").replace("0,1,5", "0,1,0");
    assert_eq!(total(&[LCOV, &other_way]).branches[0].arms, [5, 5]);
}

fn any_record() -> impl Strategy<Value = Record> {
    let lines = prop::collection::vec(
        (1..4, 0..2).prop_map(|(line, hits)| format!("DA:{line},{hits}\n")),
        1..4,
    );
    let arms = prop::collection::vec(
        (1..3, 0..2, 0..2)
            .prop_map(|(line, block, hits)| format!("BRDA:{line},{block},0,{hits}\n")),
        0..5,
    );
    let functions = prop::collection::vec(
        (1..3, "[ab]", 0..2)
            .prop_map(|(line, name, hits)| format!("FN:{line},{name}\nFNDA:{hits},{name}\n")),
        0..3,
    );
    let generated = (lines, arms, functions).prop_map(|(a, b, c)| {
        record(&format!("SF:a\n{}end_of_record", [a, b, c].concat().concat()))
    });
    prop_oneof![3 => generated, 1 => prop::sample::select(&SAMPLES[..]).prop_map(record)]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_damaged_report_is_read_or_refused(
        sample in prop::sample::select(&SAMPLES[..]),
        damage in prop::collection::vec((any::<prop::sample::Index>(), 0..6_usize, r#"[-0-9e.,:"<>/{}\[\]\né]{0,3}|null|99999999999999999999"#), 1..5),
    ) {
        let mut text: Vec<char> = sample.chars().collect();
        for (place, length, replacement) in damage {
            let start = place.index(text.len());
            text.splice(start..text.len().min(start + length), replacement.chars());
        }
        match parse(&String::from_iter(text), "report") {
            Ok(report) => prop_assert!(report.entries.iter().all(|entry| (0.0..=100.0).contains(&entry.record.pct()) && !entry.record.lines.contains_key(&0))),
            Err(error) => prop_assert_eq!(error.code, ErrorCode::ReportMalformed),
        }
    }

    #[test]
    fn merging_ignores_order_and_invents_no_hit(
        (records, shuffled) in prop::collection::vec(any_record(), 1..6).prop_flat_map(|records| (Just(records.clone()), Just(records).prop_shuffle())),
    ) {
        let total = sum(&distinct_runs(&records));
        prop_assert_eq!(&total, &sum(&distinct_runs(&shuffled)));
        for (line, hits) in &total.lines {
            prop_assert_eq!(*hits > 0, records.iter().any(|record| record.lines.get(line).is_some_and(|hits| *hits > 0)));
        }
    }
}
