//! One small project, measured by thirteen real set-ups. See `producers/README.md`.

#![expect(clippy::unwrap_used, reason = "test helpers")]

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use acm_base::{Cancel, WarningCode};
use acm_gaps::{Evidence, Freshness, Gap, Reports, Search};
use acm_source::Source;

/// For each file, the executable lines that never ran, and those that ran only in part.
const TRUTH: [(&str, &[u32], &[u32]); 5] = [
    ("src/Badge.tsx", &[14, 15, 20], &[13, 19]),
    ("src/café menü.ts", &[3], &[2]),
    ("src/calc.ts", &[10, 20, 29, 30, 36, 42, 43, 45], &[8, 19, 26, 49]),
    ("src/orphan.ts", &[2, 4, 5, 6, 8], &[]),
    ("src/parse.ts", &[15, 30], &[23]),
];

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/producers")
}

fn load(project: &str, report: &Path) -> Reports {
    let none = BTreeSet::new();
    let search = Search {
        boundary: &acm_base::Boundary::default(),
        root: &fixtures().join(project),
        cwd: "",
        report_path: report.to_str(),
        names: &[],
        folders: &none,
        wanted: &acm_coverage::Wanted::All,
        project_folders: &none,
    };
    Reports::load(&search, &Cancel::default()).unwrap()
}

/// A checkout gives these files arbitrary times, so only their content decides staleness.
fn gap(project: &str, reports: &Reports, file: &str) -> Gap {
    let source =
        Source::new(file, fs::read_to_string(fixtures().join(project).join(file)).unwrap());
    let current = reports.by_file.get(file).into_iter().flatten().collect();
    let freshness = Freshness { current, stale: Vec::new() }.by_content(source.facts());
    Gap::measure(source.facts(), &Vec::from_iter(1..=source.facts().line_count()), &freshness, true)
}

fn reports() -> Vec<(String, PathBuf)> {
    let folders = fs::read_dir(fixtures())
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.join("lcov.info").exists());
    let files = folders
        .filter(|folder| !folder.ends_with("node-test-no-source-maps"))
        .flat_map(|folder| fs::read_dir(folder).unwrap());
    files
        .map(|file| file.unwrap().path())
        .map(|path| (path.strip_prefix(fixtures()).unwrap().display().to_string(), path))
        .collect()
}

#[test]
fn no_producer_hides_an_unrun_line_or_accuses_a_run_one() {
    assert_eq!(reports().len(), 42);
    for (name, path) in reports() {
        let reports = load("project", &path);
        for (file, never_ran, ran_in_part) in TRUTH {
            let gap = gap("project", &reports, file);
            assert!(
                gap.evidence == Evidence::Measured
                    || file == "src/orphan.ts" && gap.evidence == Evidence::NotInReport,
                "{name} {file}: {:?}",
                gap.evidence
            );
            // V8 and Bun count the line after a call that throws as run, and nothing in their data shows it.
            let is_hidden_by_v8 = |line: u32| {
                (file, line) == ("src/parse.ts", 30)
                    && ["v8", "c8", "node-test", "bun"].iter().any(|tool| name.contains(tool))
            };
            let hidden: Vec<_> = never_ran
                .iter()
                .filter(|&&line| gap.covered.contains(&line) && !is_hidden_by_v8(line))
                .collect();
            assert!(hidden.is_empty(), "{name} calls {file} {hidden:?} covered");
            let accused: Vec<_> = gap
                .uncovered
                .iter()
                .filter(|line| !never_ran.contains(line) && !ran_in_part.contains(line))
                .collect();
            assert!(accused.is_empty(), "{name} calls {file} {accused:?} uncovered");
        }
    }
}

#[test]
fn full_istanbul_data_gives_exactly_the_truth() {
    for producer in ["jest-babel", "nyc", "vitest-istanbul", "jest-backstage", "jest-swc-babel"] {
        for format in ["coverage-final.json", "lcov.info"] {
            let reports = load("project", &fixtures().join(producer).join(format));
            // SWC writes nothing for JSX; the next test has that file.
            for (file, never_ran, ran_in_part) in TRUTH
                .into_iter()
                .skip(usize::from(producer.contains("swc") || producer.contains("backstage")))
            {
                let gap = gap("project", &reports, file);
                assert_eq!(
                    (&gap.uncovered[..], &gap.partial[..]),
                    (never_ran, ran_in_part),
                    "{producer}/{format} {file}"
                );
            }
        }
    }
}

#[test]
fn jsx_that_swc_does_not_record_is_partial_and_never_covered() {
    let gap = gap("project", &load("project", &fixtures().join("jest-backstage")), "src/Badge.tsx");
    assert_eq!(gap.covered, [9, 10, 11, 12, 13, 18, 23]);
    assert_eq!(
        (gap.unsure, gap.partial, gap.uncovered),
        (vec![14, 15], vec![14, 15, 19], vec![20])
    );
}

#[test]
fn compiled_output_without_source_maps_measures_nothing() {
    let reports = load("project", &fixtures().join("node-test-no-source-maps"));
    assert!(reports.by_file.is_empty());
    assert_eq!(reports.warnings[0].code, WarningCode::ReportPathsUnmatched);
    assert!(reports.warnings[0].message.starts_with("6 of 6 entries"));
}

#[test]
fn another_language_has_the_reports_own_lines() {
    let reports = load("simplecov", &fixtures().join("simplecov/.resultset.json"));
    let calc = gap("simplecov", &reports, "lib/calc.rb");
    assert_eq!((calc.uncovered, calc.partial), (vec![13, 28, 33], vec![4, 10]));
    assert_eq!(gap("simplecov", &reports, "lib/café menü.rb").file_pct, Some(100.0));
}

#[test]
fn a_shifted_file_is_stale_whatever_its_times_say() {
    for producer in ["jest-backstage", "jest-babel", "c8"] {
        let reports = load("project", &fixtures().join(producer));
        let text = fs::read_to_string(fixtures().join("project/src/calc.ts")).unwrap();
        let source =
            Source::new("src/calc.ts", format!("export const A = 1;\nexport const B = 2;\n{text}"));
        let freshness = Freshness {
            current: reports.by_file["src/calc.ts"].iter().collect(),
            stale: Vec::new(),
        }
        .by_content(source.facts());
        assert_eq!((freshness.current.len(), freshness.stale.len()), (0, 4), "{producer}");
    }
}
