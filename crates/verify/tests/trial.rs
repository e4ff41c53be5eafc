//! The order of runs and the verdict, over a host that starts nothing.
#![expect(clippy::unwrap_used, reason = "test helpers")]

use std::fs;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use acm_base::process::{Ended, Host, Run, Scratch};
use acm_base::{Cancel, Result, lock};
use acm_forest::{RepoKind, Repository};
use acm_plan::suspects;
use acm_runners::TestSetup;
use acm_source::Source;
use acm_verify::{Launcher, Limits, Suite, Target, Trial, Verdict};
use serde_json::json;

/// Answers each run with the next status of the one test.
struct Scripted(Mutex<std::str::SplitWhitespace<'static>>);

impl Host for Scripted {
    fn run(&self, run: &Run) -> Result<Ended> {
        let status = lock(&self.0).next().unwrap();
        let tests = json!([{ "fullName": "works", "status": status }]);
        let report = json!({ "testResults": [{ "name": "a.test.js", "assertionResults": tests }] });
        fs::write(run.scratch.join("results.json"), report.to_string()).unwrap();
        fs::write(run.scratch.join("loaded"), "").unwrap();
        Ok(Ended { exit_code: Some(i32::from(status == "failed")), ..Ended::default() })
    }

    fn progress(&self, _: &str) {}
}

fn verdict(runs: &'static str) -> Verdict {
    let project = Scratch::new().unwrap();
    fs::create_dir_all(project.path().join("node_modules/jest")).unwrap();
    project.write("package.json", r#"{ "scripts": { "test": "jest" } }"#).unwrap();
    project.write("node_modules/jest/package.json", r#"{ "bin": "package.json" }"#).unwrap();
    let repo = Repository::new("cwd", project.path(), RepoKind::Generic);
    let launcher =
        Launcher::new(&repo, TestSetup::find(&repo, "").unwrap(), project.path()).unwrap();
    let source = Source::new("a.js", "export const a = (n) => n * 2;\n".to_owned());
    let tests = vec!["a.test.js".to_owned()];
    let faults = suspects(&source, &[1], None);
    let trial = Trial {
        root: project.path(),
        host: &Scripted(Mutex::new(runs.split_whitespace())),
        cancel: &Cancel::default(),
        targets: &[Target { source: &source, lines: vec![1], faults, tests: tests.clone() }],
        suites: &[Suite { launcher, tests }],
        limits: Limits { deadline: Instant::now() + Duration::from_secs(600), max_faults: 9 },
        subject: String::new(),
    };
    trial.run(None).unwrap().verdict()
}

#[test]
fn the_runs_decide_the_verdict() {
    let cases = [
        ("passed passed failed", Verdict::Proven),
        ("passed passed passed", Verdict::Weak),
        ("passed failed", Verdict::Flaky),
        ("failed passed", Verdict::Flaky),
        ("failed failed", Verdict::Failing),
        ("pending", Verdict::NoTests),
    ];
    for (runs, expected) in cases {
        assert_eq!(verdict(runs), expected, "{runs}");
    }
}
