//! The order of runs and the verdict, over a host that starts nothing and tells what a table says.
#![expect(clippy::unwrap_used, reason = "test helpers")]

use std::fs;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use acm_base::process::{Ended, Host, Run, Scratch};
use acm_base::{Cancel, Result, lock};
use acm_faults::on_lines;
use acm_forest::{RepoKind, Repository};
use acm_runners::TestSetup;
use acm_source::Source;
use acm_verify::{Batch, Clock, InScope, Outcome, Processes, Target, Trial, Verdict};
use serde_json::{Value, json};

const SOURCE: &str = "export const a = (n) => n.size;\n";
const TEST: &str = "it('works', () => expect(a(1)).toBe(2));\n";

/// Each word is one run, as `kind:what`. The kind must be the one that the trial asks for.
struct Scripted {
    runs: Mutex<std::str::SplitWhitespace<'static>>,
    project: Scratch,
}

impl Host for Scripted {
    fn run(&self, run: &Run) -> Result<Ended> {
        let (kind, what) = lock(&self.runs).next().unwrap().split_once(':').unwrap();
        let orders = run.env.iter().find(|(name, _)| name == "AUTOMATION_COVERAGE_ORDERS").unwrap();
        let orders: Value = serde_json::from_str(&fs::read_to_string(&orders.1).unwrap()).unwrap();
        let orders = &orders["orders"];
        let (served, last_point) = (
            orders["served"].as_object().unwrap().len(),
            orders["firstPointByTest"].as_u64().unwrap(),
        );
        let asked = match (orders["fault"].is_null(), served) {
            (false, _) => "on",
            (true, 0) => "real",
            (true, 1) => "off",
            (true, _) => "measure",
        };
        assert_eq!(asked, kind);
        assert_eq!(run.watch.as_ref().unwrap().is_always_undone, kind == "on");

        let (file, title) =
            (&orders["tests"][0], (what != "break" && what != "stuck").then_some("works"));
        let result = |status: &str, error: Value| json!({ "event": "result", "file": file, "title": title, "status": status, "error": error });
        let mut events = vec![json!({ "event": "started", "sharesModules": false })];
        let points =
            0..last_point + u64::from(!["silent", "early"].contains(&what) && kind != "real");
        events.extend(
            points.map(
                |point| json!({ "event": "hit", "point": point, "file": file, "title": title }),
            ),
        );
        let stop =
            json!({ "event": "stopped", "act": "delete uploads", "file": file, "title": title });
        events.extend(match what {
            "fail" => vec![result("failed", json!({ "name": "RangeError" }))],
            "slow" => vec![result("failed", json!({ "isTimeout": true }))],
            "hang" => {
                vec![json!({ "event": "hung" }), result("failed", json!({ "isTimeout": true }))]
            }
            "stop" => vec![stop, result("failed", json!({}))],
            "stray" => vec![
                json!({ "event": "strayed", "act": "run date" }),
                result("passed", Value::Null),
            ],
            "retry" => vec![result("retried", Value::Null)],
            "skip" => vec![result("skipped", Value::Null)],
            "break" | "early" => vec![json!({ "event": "broke", "file": file, "error": {} })],
            "loop" | "late" | "stuck" => Vec::new(),
            _ => vec![result("passed", Value::Null)],
        });
        let is_timed_out = ["loop", "late", "stuck"].contains(&what);
        events.extend((!is_timed_out).then(|| json!({ "event": "finished" })));
        if what == "edit" {
            self.project.write("a.test.js", "").unwrap();
        }
        let lines: Vec<String> = events.iter().map(Value::to_string).collect();
        fs::write(orders["events"].as_str().unwrap(), lines.join("\n")).unwrap();
        Ok(Ended { exit_code: Some(0), is_timed_out, ..Ended::default() })
    }

    fn progress(&self, _: &str) {}
}

/// Each call of `seconds` goes on from the cursor of the one before. Every run of the table must be made.
fn verify(runs: &'static str, seconds: &[u64]) -> (Verdict, Outcome) {
    let host =
        Scripted { runs: Mutex::new(runs.split_whitespace()), project: Scratch::new().unwrap() };
    let root = host.project.path();
    let manifest = r#"{ "scripts": { "test": "node --test" } }"#;
    for (name, text) in [("package.json", manifest), ("a.js", SOURCE), ("a.test.js", TEST)] {
        host.project.write(name, text).unwrap();
    }
    let repo = Repository::new("cwd", root, RepoKind::Generic);
    let launcher = TestSetup::find(&repo, "").unwrap().launchers(&repo, root).remove(0).unwrap();
    let source = Source::new("a.js", SOURCE.to_owned());
    let tests = vec!["a.test.js".to_owned()];
    let scope = InScope {
        targets: vec![Target { source: &source, lines: vec![1], faults: on_lines(&source, &[1]) }],
        test_sources: vec![Arc::new(Source::new("a.test.js", TEST.to_owned()))],
        batches: vec![Batch { launcher, tests: tests.clone() }],
        tests,
        ..InScope::default()
    };
    let (cancel, mut cursor, mut last) = (Cancel::default(), None, None);
    for &seconds in seconds {
        let bench = Processes::new(root, &host, &cancel).unwrap();
        let clock = &Clock::new(Duration::from_secs(seconds));
        let trial = Trial {
            root,
            bench: &bench,
            scope: &scope,
            clock,
            max_faults: 9,
            is_fresh: true,
            must_get_further: false,
            pause: None,
        };
        let findings = trial.run(cursor.as_deref()).unwrap();
        last = Some((findings.verdict(), findings.faults[0].outcome));
        cursor = findings.next_cursor;
    }
    assert_eq!(lock(&host.runs).next(), None, "{runs}");
    last.unwrap()
}

#[test]
fn the_real_code_decides_whether_faults_are_tried() {
    let cases = [
        ("real:fail measure:fail", Verdict::Failing),
        ("real:fail measure:pass", Verdict::Flaky),
        ("real:pass measure:fail measure:pass", Verdict::Flaky),
        ("real:pass measure:fail measure:fail real:fail", Verdict::Flaky),
        ("real:pass measure:break measure:break real:pass", Verdict::SetupRequired),
        ("real:retry", Verdict::Flaky),
        ("real:skip", Verdict::NoTests),
        ("real:break", Verdict::NoTests),
        ("real:late", Verdict::Incomplete),
        ("real:pass measure:edit", Verdict::Incomplete),
    ];
    for (runs, verdict) in cases {
        assert_eq!(verify(runs, &[600]), (verdict, Outcome::NotTried), "{runs}");
    }
}

#[test]
fn a_catch_fails_passes_and_fails_again() {
    use {Outcome::*, Verdict::*};
    let cases = [
        ("real:pass measure:pass on:fail off:pass on:fail", Proven, Caught),
        ("real:pass measure:pass on:pass", Weak, Missed),
        ("real:pass measure:pass on:silent", Weak, NotReached),
        // The machine was busy, or an earlier run had left something.
        ("real:pass measure:pass on:fail off:pass on:pass on:pass", Weak, Missed),
        ("real:pass measure:pass on:fail off:fail on:fail off:pass on:fail", Proven, Caught),
        ("real:pass measure:pass on:fail off:fail on:fail off:fail", Flaky, NotTried),
        (
            "real:pass measure:pass on:fail off:pass on:pass on:fail off:pass on:pass",
            Flaky,
            NotTried,
        ),
        ("real:pass measure:pass on:fail off:pass on:edit", Incomplete, NotTried),
        // Slowness alone is no catch.
        ("real:pass measure:pass on:slow off:pass on:hang", Proven, Timeout),
        ("real:pass measure:pass on:loop off:pass on:loop", Proven, Timeout),
        ("real:pass measure:pass on:slow off:pass on:slow on:slow", Weak, Missed),
        ("real:pass measure:pass on:loop off:pass on:pass on:pass", Weak, Missed),
        // The test asserts nothing, or fails on any other text.
        ("real:pass measure:silent on:fail", Weak, Missed),
        ("real:pass measure:silent on:loop", Weak, Missed),
        ("real:pass measure:fail measure:fail real:pass on:fail", Weak, Missed),
        ("real:pass measure:silent on:break", Weak, Missed),
        ("real:pass measure:silent on:stuck", Weak, Missed),
        ("real:pass measure:pass on:stuck off:pass on:stuck", Proven, Timeout),
        // A run that never came to the fault says nothing of it.
        (
            "real:pass measure:pass on:early off:pass on:early on:early off:pass on:early",
            Flaky,
            NotTried,
        ),
        ("real:pass measure:pass on:break off:pass on:break", NoFaults, Unviable),
        ("real:pass measure:pass on:break off:break on:break off:break", SetupRequired, NotTried),
        // A stop counts against the fault only where the real code gives no cause for one.
        ("real:pass measure:pass on:stop off:pass", NoFaults, Unviable),
        ("real:pass measure:pass on:stop off:stray on:pass", Weak, Missed),
        ("real:pass measure:pass on:stop off:stray on:stop off:stray", SetupRequired, NotTried),
    ];
    for (runs, verdict, outcome) in cases {
        assert_eq!(verify(runs, &[600]), (verdict, outcome), "{runs}");
    }
}

#[test]
fn a_cursor_goes_on_even_from_the_middle_of_a_fault() {
    let cases: [(&str, &[u64]); 4] = [
        ("real:late  real:pass measure:pass on:fail off:pass on:fail", &[1, 600]),
        (
            "real:pass measure:late  measure:pass on:fail off:late  measure:pass off:pass on:fail",
            &[1, 1, 1],
        ),
        ("real:pass measure:late  measure:pass on:fail off:pass on:fail", &[1, 600]),
        ("real:pass measure:pass on:fail off:late  measure:pass off:pass on:fail", &[1, 1]),
    ];
    for (runs, seconds) in cases {
        assert_eq!(verify(runs, seconds), (Verdict::Proven, Outcome::Caught), "{runs}");
    }
}
