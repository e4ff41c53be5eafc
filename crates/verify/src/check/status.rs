//! Where a check stands. All of it comes from the records.

use std::collections::{BTreeMap, HashSet};
use std::time::Duration;

use acm_base::prose::{code, list};
use acm_base::{Memo, Result, Warning, WarningCode, digest, lock};
use acm_survey::Survey;

use super::schedule::Schedule;
use super::{Check, Settings, amount_known};
use crate::specs::{commands_for, key_of_commands};
use crate::standing::Standing;
use crate::stored::Present;
use crate::targets::is_as_read;
use crate::{Failure, Findings, Obstacle, Unfinished, Verdict};

/// Tests of one package that give no results.
pub struct Blocked {
    /// The folder in which its test script runs.
    pub dir: String,
    pub verdict: Verdict,
    pub tests: Vec<String>,
    pub advice: Option<String>,
    pub failures: Vec<Failure>,
}

pub struct Status<'s> {
    pub verdict: Verdict,
    pub findings: Findings<'s>,
    /// In this survey, each file of which all is known has its proof.
    pub survey: Survey,
    /// The entry that decides the verdict comes first.
    pub blocked: Vec<Blocked>,
    /// Sources of which not all is known, because their tests are blocked or have yet to run.
    pub unsettled: Vec<&'s str>,
    /// For each target, whether a run has measured it.
    pub is_measured: Vec<bool>,
    pub waiting_tests: usize,
    /// The first of those, the most urgent first.
    pub next_tests: Vec<String>,
    /// An estimate of the time that they need.
    pub time_left: Option<Duration>,
    /// Test files whose records were there already, and those that this call ran.
    pub reused_tests: usize,
    pub run_tests: usize,
    /// A call in a new process could go on from here.
    pub can_go_on: bool,
    /// A file was edited while the check went on, so it says nothing.
    pub is_outdated: bool,
    /// Those files, as far as they are known.
    pub edited: Vec<String>,
    /// The test files in which no test ran, since all are skipped or the test command leaves them out.
    pub idle: Vec<String>,
    pub warnings: Vec<Warning>,
}

impl Status<'_> {
    /// For a caller that tries nothing of the branch until the base's tests have been tried.
    pub fn before_any_run(survey: &Survey, Unfinished { tests, can_go_on }: Unfinished) -> Self {
        Self {
            verdict: Verdict::Incomplete,
            findings: Findings::cut_short(),
            survey: survey.clone(),
            blocked: Vec::new(),
            unsettled: Vec::new(),
            is_measured: Vec::new(),
            waiting_tests: tests,
            next_tests: Vec::new(),
            time_left: None,
            reused_tests: 0,
            run_tests: 0,
            can_go_on,
            is_outdated: false,
            edited: Vec::new(),
            idle: Vec::new(),
            warnings: Vec::new(),
        }
    }

    /// What the change's own faults have shown, while some tests of the base have yet to be tried.
    pub fn before_the_base(mut self, tests: usize) -> Self {
        self.findings.is_cut_short = true;
        let is_pass = matches!(self.verdict, Verdict::Proven | Verdict::NoFaults);
        Self {
            verdict: if is_pass { Verdict::Incomplete } else { self.verdict },
            waiting_tests: self.waiting_tests + tests,
            time_left: None,
            ..self
        }
    }
}

const MOST_NAMED: usize = 5;
/// Where a check meets several obstacles, the one that is listed first here is its verdict.
const OBSTACLES: [Verdict; 3] = [Verdict::SetupRequired, Verdict::Failing, Verdict::Flaky];

fn unrun_warning(Blocked { tests, advice, .. }: Blocked) -> Warning {
    let names = list(&Vec::from_iter(tests.iter().map(|test| code(test))), 3);
    let message = format!(
        "These specs were not run, and no fault needs them: {names}. {}",
        advice.unwrap_or_default()
    );
    Warning::new(WarningCode::NotVerified, message)
}

impl<'c> Check<'c> {
    /// This digest changes whenever the code, the tests or the faults do.
    pub fn fingerprint(&self) -> String {
        let tests: Vec<_> =
            self.tests.iter().filter_map(|it| self.settings.workspace.store.get(it).ok()).collect();
        digest((
            self.settings.targets.fingerprint(),
            Vec::from_iter(tests.iter().map(|it| (&it.path, &it.text))),
        ))
    }

    pub fn status(&self) -> Result<Status<'c>> {
        let standing = &*lock(&self.standing);
        let schedule = Schedule::new(self, standing, &|_| true);
        let is_outdated = self.edited.get().is_some() || !self.holds(standing);
        let is_settled = |target: &usize| {
            !is_outdated && schedule.is_settled(*target) && !standing.lacks_its_tests(*target)
        };
        let (settled, unsettled): (Vec<usize>, Vec<usize>) =
            (0..standing.rows.len()).partition(is_settled);
        // A file's run may still fail as it ends.
        let waiting = schedule.waiting().into_iter().map(|(turn, _)| turn.file);
        let mut seen = HashSet::new();
        let waiting = waiting.chain(lock(&self.running).clone());
        let waiting: Vec<String> = waiting.filter(|file| seen.insert(file.clone())).collect();
        let waiting_tests = waiting.len();
        let mut findings = standing.findings();
        findings.is_cut_short = waiting_tests > 0 || !unsettled.is_empty();
        let mut blocked = self.blocked(standing);
        // Specs for a deployed app must not keep a branch from passing that has no need of them.
        let is_pass = matches!(findings.verdict(), Verdict::Proven | Verdict::NoFaults);
        let is_needless = |it: &mut Blocked| {
            it.verdict == Verdict::SetupRequired && it.tests.iter().all(|test| self.is_spec(test))
        };
        let may_do_without = is_pass && !self.settings.is_verifying;
        let unrun = Vec::from_iter(
            blocked.extract_if(.., |it| may_do_without && is_needless(it)).map(unrun_warning),
        );
        let has_run_nothing = findings.tally.passed == 0 && waiting_tests == 0;
        let verdict = match blocked.first() {
            _ if is_outdated => Verdict::Incomplete,
            Some(first) => first.verdict,
            None if has_run_nothing
                && (self.settings.is_verifying || findings.verdict() == Verdict::Weak) =>
            {
                Verdict::NoTests
            }
            None => findings.verdict(),
        };
        let ran = lock(&self.ran);
        let recorded = self
            .tests
            .iter()
            .filter(|test| !standing.records.of(test).is_empty() && !standing.is_blocked(test));
        let is_measured = |target: usize| {
            standing.tests(target).any(|test| standing.entries(target, test).next().is_some())
        };
        // A cold cache may be why a first call gets nowhere. If a later one does too, only more time helps.
        let has_got_further =
            !self.settings.goes_on || amount_known(standing) > self.known_at_first;
        let is_idle = |test: &&String| {
            let records = standing.records.of(test);
            !records.is_empty() && records.iter().all(|record| record.is_idle())
        };
        let idle: Vec<String> = self.tests.iter().filter(is_idle).cloned().collect();
        Ok(Status {
            verdict,
            survey: standing.amend(self.settings.survey, &findings, &settled)?,
            findings,
            blocked,
            is_measured: (0..standing.rows.len())
                .map(|it| is_measured(it) || settled.contains(&it))
                .collect(),
            unsettled: unsettled.into_iter().map(|target| standing.path(target)).collect(),
            waiting_tests,
            time_left: self.progress.time_left(standing, &waiting),
            next_tests: waiting.into_iter().take(MOST_NAMED).collect(),
            reused_tests: recorded.filter(|test| !ran.contains(*test)).count(),
            run_tests: ran.len(),
            can_go_on: has_got_further && !self.settings.cache.has_failed(),
            is_outdated,
            edited: self.edited.get().cloned().unwrap_or_default(),
            warnings: lock(&self.warnings)
                .iter()
                .cloned()
                .chain(self.idle_warning(standing, &idle))
                .chain(unrun)
                .collect(),
            idle,
        })
    }

    /// Whether all that the records rest on is still as it was. A call may have waited for minutes, and a file
    /// that is running may be writing what it reads.
    fn holds(&self, standing: &Standing) -> bool {
        let (repo, running) = (self.settings.workspace.repo, lock(&self.running));
        let present = Present::new(repo);
        let mut records = standing
            .records
            .iter()
            .filter(|it| it.obstacle.is_none() && !running.contains(&it.turn.file));
        records.all(|record| record.holds_within_a_check(&present))
            && self.settings.targets.list.iter().all(|target| is_as_read(repo, target.source))
    }

    /// A test that only had to pass is worth a word where the branch touches it.
    fn idle_warning(&self, standing: &Standing, idle: &[String]) -> Option<Warning> {
        let Settings { survey, is_verifying, .. } = self.settings;
        let was_to_count = |test: &&String| {
            is_verifying
                || standing.rows.iter().any(|row| row.tests.contains(test))
                || survey.subjects.iter().any(|subject| subject.path == **test)
        };
        let names: Vec<String> = idle.iter().filter(was_to_count).map(|test| code(test)).collect();
        let message = format!(
            "These count for nothing, since their tests are all skipped or the test script leaves them out: {}. `testCommands` in the config can state another command.",
            list(&names, 3)
        );
        (!names.is_empty()).then(|| Warning::new(WarningCode::NotVerified, message))
    }

    /// There is one entry for each package and cause.
    fn blocked(&self, standing: &Standing) -> Vec<Blocked> {
        let of_files = standing
            .records
            .iter()
            .filter_map(|it| Some((it.obstacle.clone()?, it.turn.file.as_str())));
        let refusals = (0..standing.rows.len()).filter_map(|target| standing.refusal(target));
        let of_sources = refusals.flat_map(|(advice, tests)| {
            tests.into_iter().map(move |test| (Obstacle::new(Verdict::SetupRequired, advice), test))
        });
        let (mut by_cause, homes) = (BTreeMap::new(), Memo::default());
        for (Obstacle { verdict, advice, failures }, test) in of_files.chain(of_sources) {
            let dir = homes
                .get(key_of_commands(self.settings.workspace, test), || self.home_of(test))
                .to_string();
            let cause =
                (OBSTACLES.iter().position(|it| *it == verdict), dir.clone(), advice.clone());
            let empty = Blocked { dir, verdict, tests: Vec::new(), advice, failures: Vec::new() };
            let blocked = by_cause.entry(cause).or_insert(empty);
            blocked.tests.push(test.to_owned());
            // A failure outside any file is noted for each that it blocks.
            let new: Vec<Failure> = failures
                .into_iter()
                .filter(|it| it.file.is_some() || !blocked.failures.contains(it))
                .collect();
            blocked.failures.extend(new);
        }
        by_cause.into_values().collect()
    }

    fn home_of(&self, test: &str) -> String {
        let commands = commands_for(self.settings.workspace, test, false).unwrap_or_default();
        commands
            .last()
            .map_or_else(|| self.packages[test].clone(), |command| command.home().to_owned())
    }
}
