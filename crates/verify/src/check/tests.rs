//! The order of runs and the verdict, under a runner that starts nothing and tells what a table says.

use std::path::PathBuf;
use std::str::SplitWhitespace;

use acm_base::process::{Ended, Scratch};
use acm_base::{Boundary, Cancel};
use acm_changes::Include;
use acm_runners::Event;
use acm_survey::{Inquiry, Mode, ScopeArguments, Using};
use serde_json::{Value, json};

use super::*;
use crate::job::{Job, Setup, Spawner};
use crate::results::Results;
use crate::{Outcome, Verdict};

const SOURCE: &str = "export const a = (n) => n.size;\n";
const TEST: &str = "it('works', () => expect(a(1)).toBe(2));\n";

struct Request {
    folder: Scratch,
    cancel: Cancel,
}

impl Inquiry for Request {
    fn cancel(&self) -> &Cancel {
        &self.cancel
    }

    fn warn(&self, _: impl IntoIterator<Item = Warning>) {}

    fn cwd(&self, _: Option<&str>) -> Result<PathBuf> {
        Ok(self.folder.path().to_owned())
    }

    fn boundary(&self) -> Boundary {
        Boundary::default()
    }

    fn confine(&self, _: &str, _: &Path) -> Result<()> {
        Ok(())
    }
}

/// Each word is one run, as `kind:what`. The kind must be the one that the check asks for, and `what` says how
/// each of its files does. A word such as `real@bc` also names the files that must be in the run.
struct Fake<'f> {
    runs: Mutex<SplitWhitespace<'static>>,
    project: &'f Scratch,
    /// How many runners the command starts.
    starts: usize,
}

fn events_of(file: &str, what: &str, points: u32) -> Vec<Value> {
    let title = (what != "break" && what != "stuck").then_some("works");
    let result = |status: &str, error: Value| json!({ "event": "result", "file": file, "title": title, "status": status, "error": error });
    let hit = |point| json!({ "event": "hit", "point": point, "file": file, "title": title });
    let acts = json!({ "event": "effect", "on": "server", "subject": "", "file": file });
    let mut events: Vec<Value> = (0..points).map(hit).collect();
    events.extend(match what {
        "fail" => vec![result("failed", json!({ "name": "RangeError" }))],
        "slow" => vec![result("failed", json!({ "isTimeout": true }))],
        "hang" => vec![json!({ "event": "hung" }), result("failed", json!({ "isTimeout": true }))],
        "stop" => vec![
            json!({ "event": "stopped", "act": "delete uploads", "file": file, "title": title }),
            result("failed", json!({})),
        ],
        "late-stop" => vec![
            json!({ "event": "stopped", "act": "run rm", "file": file, "failed": [title] }),
            result("failed", json!({ "name": "RangeError" })),
        ],
        "post" => vec![acts.clone(), result("passed", Value::Null)],
        "post-fail" => vec![acts.clone(), result("failed", json!({ "name": "RangeError" }))],
        "leak" => vec![result("passed", Value::Null), json!({ "event": "broke", "error": {} })],
        "retry" => vec![result("retried", Value::Null)],
        "skip" => vec![result("skipped", Value::Null)],
        "break" | "early" => vec![json!({ "event": "broke", "file": file, "error": {} })],
        "loop" | "late" | "stuck" | "absent" => Vec::new(),
        _ => vec![result("passed", Value::Null)],
    });
    events
}

impl Spawner for &Fake<'_> {
    fn run(&self, job: &Job) -> Result<Results> {
        let asked = match (job.fault, job.served.len()) {
            (Some(_), _) => "on",
            (None, 0) => "real",
            (None, 1) if job.is_guarded => "off",
            (None, 1) => "unguarded",
            (None, _) => "measure",
        };
        let letters: String = job.tests.iter().map(|test| &test[..1]).collect();
        let word =
            lock(&self.runs).next().unwrap_or_else(|| panic!("one more run: {asked}@{letters}"));
        let (kind, whats) = word.split_once(':').unwrap();
        assert!(
            [asked, &format!("{asked}@{letters}")].contains(&kind),
            "{asked}@{letters} for {word}"
        );

        let mut events = vec![json!({ "event": "started", "sharesModules": false })];
        for (file, what) in job.tests.iter().zip(whats.split(',').cycle()) {
            let passes_the_last = !["silent", "early"].contains(&what) && asked != "real";
            let points = if what == "far" {
                0
            } else {
                job.first_point_by_test + u32::from(passes_the_last)
            };
            events.extend(events_of(file, what, points));
        }
        let is_timed_out = ["loop", "late", "stuck"].contains(&whats);
        events.extend((!is_timed_out).then(|| json!({ "event": "finished" })));
        if whats == "edit" {
            self.project.write("a.test.js", "").unwrap();
        }
        let events =
            events.iter().map(|it| Event::read(it.to_string().as_bytes()).unwrap()).collect();
        let ended = Ended { exit_code: Some(0), is_timed_out, ..Ended::default() };
        Ok(Results::read(self.project.path(), events, &ended))
    }

    fn advice(&self) -> String {
        String::new()
    }
}

impl Launcher for Fake<'_> {
    fn launch(&mut self, wishes: &[Wish], _: &dyn Fn() -> bool) -> Result<Launched<'_>> {
        for place in 0..self.starts {
            let name = StartName { dir: String::new(), digest: place.to_string() };
            let fitting = wishes
                .iter()
                .filter(|it| !it.run_by.contains(&name) && !it.left_by.contains(&name));
            let files: Vec<_> =
                fitting.map(|wish| (wish.file.clone(), place + 1 < self.starts)).collect();
            if !files.is_empty() {
                return Ok(Launched::Runner(Offer {
                    spawner: Box::new(&*self),
                    name,
                    files,
                    setup: Setup::default(),
                }));
            }
        }
        Ok(Launched::Nothing(wishes.iter().map(|wish| wish.file.clone()).collect(), None))
    }
}

/// One source with one fault, and a test file for each letter. `a` is its own.
#[derive(Clone, Copy)]
struct Case {
    files: &'static str,
    starts: usize,
    is_verifying: bool,
    /// Each call goes on from the one before, in a new process.
    seconds: &'static [u64],
}

const ONE_FILE: Case = Case { files: "a", starts: 1, is_verifying: false, seconds: &[600] };

/// Every run of the table must be made.
fn check(case: Case, runs: &'static str) -> (Verdict, Outcome) {
    let request = Request { folder: Scratch::new().unwrap(), cancel: Cancel::default() };
    let tests: Vec<String> = case.files.chars().map(|letter| format!("{letter}.test.js")).collect();
    let files = tests
        .iter()
        .map(|test| (test.as_str(), TEST))
        .chain([("package.json", "{}"), ("a.js", SOURCE)]);
    files.for_each(|(name, text)| drop(request.folder.write(name, text).unwrap()));
    let scope =
        ScopeArguments { cwd: None, base: None, mode: Some(Mode::Workspace), workspace: None };
    let survey = Survey::run(&request, &scope, Using::Nothing, Include::EVERYTHING).unwrap();
    let workspace = Workspace::of(&survey, &request.cancel, &|_| true);
    let targets = Targets::of_sources(&survey, &workspace, &|_| true, false);
    let store = Scratch::new().unwrap();
    let cache = Cache::within(Some(store.path().to_owned()));
    let mut fake = Fake {
        runs: Mutex::new(runs.split_whitespace()),
        project: &request.folder,
        starts: case.starts,
    };
    let (began, mut last) = (now_in_millis(), None);
    for &seconds in case.seconds {
        let clock = &Clock::new(Duration::from_secs(seconds));
        let settings = Settings {
            workspace: &workspace,
            survey: &survey,
            targets: &targets,
            cache: &cache,
            clock,
            progress: &|_| (),
            began,
            goes_on: last.is_some(),
            uses_cache: true,
            is_verifying: case.is_verifying,
            is_fresh: true,
            most_faults: usize::MAX,
            most_watched: 0,
        };
        let check = Check::new(settings, vec![tests.clone()], &[], vec![0]);
        check.run_with(&mut fake, Time { clock, answer_and_wait: None }).unwrap();
        let status = check.status().unwrap();
        last = Some((status.verdict, status.findings.faults[0].outcome));
    }
    assert_eq!(lock(&fake.runs).next(), None, "{runs}");
    last.unwrap()
}

#[test]
fn the_real_code_decides_whether_faults_are_tried() {
    use {Outcome::*, Verdict::*};
    let cases = [
        ("real:fail real:fail", Failing, NotTried),
        ("real:break real:break", Failing, NotTried),
        ("real:fail real:pass", Flaky, NotTried),
        ("real:pass measure:fail measure:pass", Flaky, NotTried),
        ("real:pass measure:fail measure:fail real:fail", Flaky, NotTried),
        ("real:pass measure:break measure:break real:pass", SetupRequired, NotTried),
        ("real:retry", Flaky, NotTried),
        ("real:skip", NoTests, NotReached),
        ("real:absent", NoTests, NotReached),
        ("real:late", Incomplete, NotTried),
        ("real:pass measure:edit", Incomplete, NotTried),
    ];
    for (runs, verdict, outcome) in cases {
        assert_eq!(check(ONE_FILE, runs), (verdict, outcome), "{runs}");
    }
}

#[test]
fn a_fault_gets_its_outcome_from_runs_that_agree() {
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
        // A stop is no pass, and only a failure before it counts.
        ("real:pass measure:pass on:stop off:pass", Incomplete, Stopped),
        ("real:pass measure:pass on:stop off:stop on:pass", Weak, Missed),
        ("real:pass measure:pass on:stop off:stop on:stop off:stop", Incomplete, Stopped),
        ("real:pass measure:pass on:fail off:stop on:fail off:stop", Incomplete, Stopped),
        ("real:pass measure:pass on:late-stop off:pass on:late-stop", Proven, Caught),
        // Tests that act are rehearsed first, and the real code clears up after each run that is cut short.
        ("real:post measure:post off:post on:post", Weak, Missed),
        (
            "real:post measure:post off:post on:post-fail unguarded:fail unguarded:fail",
            Flaky,
            NotTried,
        ),
        ("real:post measure:post off:stop unguarded:post off:stop", Incomplete, Stopped),
        (
            "real:post measure:post off:post on:post-fail unguarded:fail unguarded:post off:post on:post-fail unguarded:post",
            Proven,
            Caught,
        ),
    ];
    for (runs, verdict, outcome) in cases {
        assert_eq!(check(ONE_FILE, runs), (verdict, outcome), "{runs}");
    }
}

#[test]
fn a_file_runs_no_more_than_the_verdict_needs() {
    use {Outcome::*, Verdict::*};
    const CATCH: &str = "real@a:pass measure@a:pass on:fail off:pass on:fail";
    const MISS: &str = "real@a:pass measure@a:pass on:pass";
    let three = Case { files: "abc", ..ONE_FILE };
    let twice = Case { starts: 2, ..ONE_FILE };
    let cases = [
        (three, CATCH, "real@bc:pass", Proven, Caught),
        (three, CATCH, "real@bc:pass,fail real@c:fail", Failing, Caught),
        (
            Case { is_verifying: true, ..three },
            CATCH,
            "real@bc:pass measure@bc:pass",
            Proven,
            Caught,
        ),
        (three, MISS, "real@bc:pass measure@bc:far,pass on@c:pass", Weak, Missed),
        (
            three,
            MISS,
            "real@bc:pass measure@bc:pass on@bc:pass,fail off@c:pass on@c:fail",
            Proven,
            Caught,
        ),
        // A failure that names no file is looked for in halves.
        (three, CATCH, "real@bc:leak real@b:pass real@c:leak real@c:leak", Failing, Caught),
        // A later runner is needed only for what is left.
        (twice, CATCH, "", Proven, Caught),
        (twice, MISS, CATCH, Proven, Caught),
        (twice, MISS, "real:absent", Weak, Missed),
        (twice, "real:absent", CATCH, Proven, Caught),
    ];
    for (case, first, then, verdict, outcome) in cases {
        let runs = format!("{first} {then}").leak();
        assert_eq!(check(case, runs), (verdict, outcome), "{runs}");
    }
}

#[test]
fn a_later_call_does_only_what_the_records_lack() {
    let cases: [(&str, &[u64]); 4] = [
        ("real:late  real:pass measure:pass on:fail off:pass on:fail", &[5, 600]),
        ("real:pass measure:late  measure:pass on:fail off:pass on:fail", &[5, 600]),
        ("real:pass measure:pass on:fail off:late  measure:pass on:fail off:pass on:fail", &[5, 5]),
        ("real:pass measure:pass on:fail off:pass on:fail", &[600, 600]),
    ];
    for (runs, seconds) in cases {
        let case = Case { seconds, ..ONE_FILE };
        assert_eq!(check(case, runs), (Verdict::Proven, Outcome::Caught), "{runs}");
    }
}
