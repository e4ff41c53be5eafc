//! Where a check stands.

use std::collections::BTreeMap;

use acm_base::prose::{code, list};
use acm_base::{Result, Warning, WarningCode, digest};
use acm_survey::Survey;

use super::Checking;
use super::steps::Schedule;
use crate::stored::Present;
use crate::{Failure, Findings, Verdict};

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
    pub blocked: Vec<Blocked>,
    /// Sources of which not all is known, because their tests are blocked or have yet to run.
    pub unsettled: Vec<&'s str>,
    pub waiting_tests: usize,
    /// Test files whose records were there already, and those that this call ran.
    pub reused_tests: usize,
    pub run_tests: usize,
    pub has_got_further: bool,
    /// A file was edited while the check went on, so it says nothing.
    pub is_outdated: bool,
    pub warnings: Vec<Warning>,
}

/// Where a check meets several obstacles, the one that is listed first here is its verdict.
const OBSTACLES: [Verdict; 4] =
    [Verdict::SetupRequired, Verdict::NoTests, Verdict::Failing, Verdict::Flaky];

impl<'c> Checking<'c, '_> {
    /// This digest changes whenever the code, the tests or the faults do.
    pub fn fingerprint(&self) -> String {
        let text_of = |test: &String| self.check.planner.store.get(test).ok();
        let tests: Vec<_> = self.homes.keys().filter_map(text_of).collect();
        digest((self.check.scope.fingerprint(), Vec::from_iter(tests.iter().map(|it| &it.text))))
    }

    pub fn status(&self) -> Result<Status<'c>> {
        let (standing, schedule) = (&self.standing, Schedule::new(&self.standing));
        let is_outdated = self.is_outdated || !self.holds();
        let is_settled = |target: &usize| {
            !is_outdated && schedule.is_settled(*target) && !standing.lacks_its_tests(*target)
        };
        let (settled, unsettled): (Vec<usize>, Vec<usize>) =
            (0..standing.rows.len()).partition(is_settled);
        let waiting_tests = schedule.tests(&self.order).len();
        let mut findings = standing.findings();
        findings.is_cut_short = waiting_tests > 0 || !unsettled.is_empty();
        let blocked = self.blocked();
        let is_met = |verdict: &Verdict| blocked.iter().any(|it| it.verdict == *verdict);
        let has_run_nothing = findings.tally.passed == 0 && waiting_tests == 0;
        let verdict = if is_outdated {
            Verdict::Incomplete
        } else if let Some(obstacle) = OBSTACLES.into_iter().find(is_met) {
            obstacle
        } else if has_run_nothing && findings.verdict() == Verdict::Weak {
            Verdict::NoTests
        } else {
            findings.verdict()
        };
        Ok(Status {
            verdict,
            survey: standing.amend(self.check.survey, &findings, &settled)?,
            findings,
            blocked,
            unsettled: unsettled.into_iter().map(|target| standing.path(target)).collect(),
            waiting_tests,
            reused_tests: standing.records.keys().filter(|it| !self.ran.contains(*it)).count(),
            run_tests: self.ran.len(),
            has_got_further: self.has_got_further,
            is_outdated,
            warnings: self.warnings.iter().cloned().chain(self.idle_warning()).collect(),
        })
    }

    /// Whether all that the records rest on is still as it was. A call may have waited for minutes.
    fn holds(&self) -> bool {
        let present = Present::new(self.check.planner.repo);
        let sources = self.check.scope.targets.iter().map(|target| target.source);
        self.standing.records.values().all(|record| record.holds(&present))
            && sources
                .into_iter()
                .all(|it| crate::running::is_as_read(&self.check.planner.repo.root, it))
    }

    fn idle_warning(&self) -> Option<Warning> {
        let idle = self.standing.records.keys().filter(|test| self.standing.is_idle(test));
        let names: Vec<String> = idle.map(|test| code(test)).collect();
        let message = format!(
            "These count for nothing, since their tests are all skipped or the test script leaves them out: {}.",
            list(&names, 3)
        );
        (!names.is_empty()).then(|| Warning::new(WarningCode::NotVerified, message))
    }

    /// There is one entry for each package and cause.
    fn blocked(&self) -> Vec<Blocked> {
        let mut by_cause: BTreeMap<_, Blocked> = BTreeMap::new();
        for (obstacle, tests) in &self.obstacles {
            let dir = &self.homes[&tests[0]];
            let place = OBSTACLES.iter().position(|it| *it == obstacle.verdict);
            let blocked =
                by_cause.entry((place, dir, &obstacle.advice)).or_insert_with(|| Blocked {
                    dir: dir.clone(),
                    verdict: obstacle.verdict,
                    tests: Vec::new(),
                    advice: obstacle.advice.clone(),
                    failures: Vec::new(),
                });
            blocked.tests.extend(tests.iter().cloned());
            blocked.failures.extend(obstacle.failures.iter().cloned());
        }
        by_cause.into_values().collect()
    }
}
