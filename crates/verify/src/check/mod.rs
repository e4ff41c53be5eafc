//! From a whole change to what is left of it. A check is a series of small trials, each of a few test files,
//! whose records it keeps. So a failing file costs the others nothing, and nothing is tried twice.

mod status;
mod steps;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use acm_base::prose::{count, list};
use acm_base::{Result, Warning, paths};
use acm_plan::Planner;
use acm_runners::TestSetup;
use acm_survey::Survey;

pub use self::status::{Blocked, Status};
use self::steps::Schedule;
use crate::bench::Bench;
use crate::evidence::{related_tests, standing_of};
use crate::standing::Standing;
use crate::stored::{Cache, Present, Recorded, Recorder};
use crate::{Clock, Findings, InScope, Obstacle, Trial, Verdict};

/// A trial takes this many test files for each core, so that its workers stay busy.
const FILES_FOR_A_CORE: usize = 2;
/// Results are stored only at the end of a trial, so it takes no further source once it has this many faults.
const FAULTS_AT_FIRST: usize = 300;
/// A trial that is shorter than this spends too much of its time on starting, so the next takes twice as much.
const SHORT_TRIAL: Duration = Duration::from_secs(5);
/// After a trial that is longer than this, the next is as small as the first.
const LONG_TRIAL: Duration = Duration::from_secs(60);
/// A trial grows to at most this many times the first, since a call that is cut short loses its last trial.
const MOST_SCALE: usize = 8;
/// A source with more tests than this is settled late, so it lets those with fewer go first.
const FEW_TESTS: usize = 8;

/// Answers with what is known so far, and waits. It gives the time of the call that goes on, if one does.
type Pause<'p> = dyn Fn(Status) -> Option<Duration> + Sync + 'p;

pub struct Check<'c, 'p> {
    pub survey: &'c Survey,
    pub planner: &'c Planner<'p>,
    pub scope: &'c InScope<'c>,
    pub cache: &'c Cache,
    pub bench: &'c dyn Bench,
    pub clock: &'c Clock,
    /// The folder of our own scripts.
    pub adapters: &'c Path,
    /// When the first call of this check began, in milliseconds.
    pub began: u64,
    /// Only records of this very check count.
    pub is_anew: bool,
    /// It goes on from a cursor, so it must get further even where that takes more than its time.
    pub goes_on: bool,
}

/// A check under way.
pub struct Checking<'c, 'p> {
    check: &'c Check<'c, 'p>,
    standing: Standing<'c>,
    /// The targets, the most urgent first.
    order: Vec<usize>,
    /// For each test, the folder of the script that runs it.
    homes: BTreeMap<String, String>,
    /// Each obstacle comes with the tests that it keeps from counting.
    obstacles: Vec<(Obstacle, Vec<String>)>,
    /// These test files failed in one trial, and nothing said which of them was the cause.
    to_run_alone: BTreeSet<String>,
    /// For each package, how many times larger than its first trial the next may be.
    scales: BTreeMap<String, usize>,
    /// The test files that this call has run.
    ran: BTreeSet<String>,
    has_got_further: bool,
    is_outdated: bool,
    warnings: Vec<Warning>,
}

/// What one trial came to.
struct Step {
    recorded: Recorded,
    obstacle: Option<Obstacle>,
    warnings: Vec<Warning>,
    has_passed_any: bool,
    is_out_of_time: bool,
}

impl<'c, 'p> Check<'c, 'p> {
    /// Takes in what is stored, and runs nothing.
    pub fn begin(&'c self) -> Result<Checking<'c, 'p>> {
        let mut records = self.cache.all();
        let mut related = related_tests(self.planner, self.scope, &records)?;
        for (path, tests) in self.scope.paths().into_iter().zip(&mut related) {
            if tests.len() > FEW_TESTS {
                let likeliest = self.planner.likeliest_test(self.survey, path);
                tests.sort_by_key(|test| Some(test) != likeliest.as_ref());
            }
        }
        records.retain(|it| it.made >= self.began || !self.is_anew && it.obstacle.is_none());
        let mut by_dir = BTreeMap::new();
        let home_of = |test: &String| {
            let home = by_dir.entry(paths::parent(test).to_owned()).or_insert_with_key(|dir| {
                TestSetup::find(self.planner.repo, dir).map_or(dir.clone(), |setup| setup.dir)
            });
            (test.clone(), home.clone())
        };
        let homes = related.iter().flatten().map(home_of).collect();
        let mut order = self.planner.by_urgency(self.survey, &self.scope.paths());
        order.sort_by_key(|&target| related[target].len() > FEW_TESTS);
        let mut checking = Checking {
            check: self,
            standing: standing_of(self.survey, self.planner, self.scope, related, records),
            order,
            homes,
            obstacles: Vec::new(),
            to_run_alone: BTreeSet::new(),
            scales: BTreeMap::new(),
            ran: BTreeSet::new(),
            has_got_further: false,
            is_outdated: false,
            warnings: Vec::new(),
        };
        checking.block_failed_tests();
        checking.block_packages_that_cannot_start();
        Ok(checking)
    }
}

impl Checking<'_, '_> {
    /// Runs tests until nothing is left to try, or the time is up.
    pub fn conduct(&mut self, pause: Option<&Pause>) -> Result<()> {
        while !self.is_outdated && !self.check.clock.time_left().is_zero() {
            let tests = self.next_tests();
            if tests.is_empty() {
                break;
            }
            let started = Instant::now();
            let step = self.try_tests(&tests, pause)?;
            let scale = self.scales.entry(self.homes[&tests[0]].clone()).or_insert(1);
            if started.elapsed() < SHORT_TRIAL {
                *scale = MOST_SCALE.min(2 * *scale);
            } else if started.elapsed() > LONG_TRIAL {
                *scale = 1;
            }
            if !self.take_in(step, &tests) {
                break;
            }
        }
        Ok(())
    }

    fn scale_for(&self, test: &str) -> usize {
        self.scales.get(&self.homes[test]).copied().unwrap_or(1)
    }

    fn next_tests(&self) -> Vec<String> {
        let schedule = Schedule::new(&self.standing);
        let all = schedule.tests(&self.order);
        let Some(&first) = all.first() else { return Vec::new() };
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let most = if self.to_run_alone.contains(first) {
            1
        } else {
            self.scale_for(first) * FILES_FOR_A_CORE * cores
        };
        let is_far = schedule.is_far(first);
        let goes_along = |test: &&str| {
            *test == first
                || self.homes[*test] == self.homes[first]
                    && !self.to_run_alone.contains(*test)
                    && (is_far || !schedule.is_far(test))
        };
        let tests: Vec<&str> = all.iter().copied().filter(goes_along).take(most).collect();
        let names: Vec<&str> = tests.iter().map(|test| paths::file_name(test)).collect();
        let waiting = count(all.len(), "test file");
        self.check.bench.progress(&format!("{waiting} to go. Next: {}", list(&names, 4)));
        tests.into_iter().map(str::to_owned).collect()
    }

    fn try_tests(&self, tests: &[String], pause: Option<&Pause>) -> Result<Step> {
        let check = self.check;
        let names: Vec<&str> = tests.iter().map(String::as_str).collect();
        let mut scope = Schedule::new(&self.standing).scope_of(
            &names,
            check.scope,
            &self.order,
            self.scale_for(names[0]) * FAULTS_AT_FIRST,
        );
        scope.prepare(check.planner, check.adapters);
        let recorder = Recorder::new(check.planner, &scope)?;
        let answer_for_now = |_: Findings| pause?(self.status().ok()?);
        let findings = match &scope.obstacle {
            Some(obstacle) => Findings::blocked(&scope, obstacle.clone()),
            None => {
                let trial = Trial {
                    root: &check.planner.repo.root,
                    bench: check.bench,
                    scope: &scope,
                    clock: check.clock,
                    max_faults: usize::MAX,
                    pause: pause.is_some().then_some(&answer_for_now),
                    is_fresh: false,
                    must_get_further: check.goes_on && !self.has_got_further,
                };
                trial.run(None)?
            }
        };
        let since = if check.is_anew { check.began } else { 0 };
        Ok(Step {
            recorded: recorder.store(&findings, check.cache, since),
            has_passed_any: findings.tally.passed > 0,
            is_out_of_time: findings.next_cursor.is_some() || findings.is_cut_short,
            obstacle: findings.obstacle,
            warnings: findings.warnings,
        })
    }

    /// Returns false where there is no point in another trial.
    fn take_in(&mut self, step: Step, tests: &[String]) -> bool {
        let Step { recorded, obstacle, .. } = step;
        self.ran.extend(tests.iter().cloned());
        self.warnings.extend(step.warnings.into_iter().chain(recorded.warnings));
        self.is_outdated = recorded.is_outdated
            || obstacle.as_ref().is_some_and(|it| it.verdict == Verdict::Incomplete);
        let (known_before, has_records) = (self.known_of(tests), !recorded.records.is_empty());
        let present = Present::new(self.check.planner.repo);
        for mut record in recorded.records {
            if let Some(earlier) = self.standing.records.remove(&record.test) {
                record.take_over(earlier, &present);
            }
            self.standing.records.insert(record.test.clone(), record);
        }
        let is_further = self.known_of(tests) != known_before;
        self.has_got_further |= is_further;
        self.block_failed_tests();
        match obstacle {
            Some(obstacle) if !has_records && !self.is_outdated => {
                self.look_into(obstacle, tests, step.has_passed_any);
                true
            }
            _ => is_further && !step.is_out_of_time,
        }
    }

    /// The result changes with each thing that is learnt of these tests.
    fn known_of(&self, tests: &[String]) -> Vec<Option<(bool, String)>> {
        let of_test = |test: &String| {
            let record = self.standing.records.get(test)?;
            let entries =
                record.entries.iter().map(|(path, it)| (path, &it.version, it.marks.len()));
            Some((record.obstacle.is_some(), acm_base::digest(Vec::from_iter(entries))))
        };
        tests.iter().map(of_test).collect()
    }

    /// An obstacle that names no test file is that of one source, of the whole package, or of a file that must
    /// be found by running each alone.
    fn look_into(&mut self, obstacle: Obstacle, tests: &[String], has_passed_any: bool) {
        let paths = self.check.scope.paths();
        if let Some(target) =
            paths.iter().position(|path| Some(*path) == obstacle.source.as_deref())
            && self.standing.rows[target].tests.iter().any(|test| tests.contains(test))
        {
            self.standing.leave_out(target, |test| tests.contains(test));
            self.obstacles.push((obstacle, tests.to_vec()));
        } else if obstacle.verdict == Verdict::SetupRequired && !has_passed_any {
            self.block(obstacle, self.tests_in(&self.homes[&tests[0]]));
        } else if tests.len() > 1 {
            self.to_run_alone.extend(tests.iter().cloned());
        } else {
            self.block(obstacle, tests.to_vec());
        }
    }

    fn tests_in(&self, home: &str) -> Vec<String> {
        self.homes.iter().filter(|(_, it)| *it == home).map(|(test, _)| test.clone()).collect()
    }

    fn block(&mut self, obstacle: Obstacle, tests: Vec<String>) {
        for target in 0..self.standing.rows.len() {
            self.standing.leave_out(target, |test| tests.contains(test));
        }
        self.obstacles.push((obstacle, tests));
    }

    fn block_failed_tests(&mut self) {
        let failed = self.standing.records.extract_if(.., |_, record| record.obstacle.is_some());
        for (test, record) in failed.collect::<Vec<_>>() {
            record
                .obstacle
                .into_iter()
                .for_each(|obstacle| self.block(obstacle, vec![test.clone()]));
        }
    }

    /// This comes before any run, so that the first answer names them all.
    fn block_packages_that_cannot_start(&mut self) {
        let homes: BTreeSet<String> = self.homes.values().cloned().collect();
        for tests in homes.iter().map(|home| self.tests_in(home)).collect::<Vec<_>>() {
            let mut scope = InScope { tests: tests.clone(), ..InScope::default() };
            scope.find_runs(self.check.planner, self.check.adapters);
            if let Some(obstacle) = scope.obstacle {
                self.block(obstacle, tests);
            }
        }
    }
}
