//! Tries faults in one loaded test file.
//!
//! A *rerun* runs tests again as they stand, which is quickest. It can show a catch, and never a miss: a
//! cached value or an old call of a spy would hide one. So a miss is decided on a *reload*, which evaluates the
//! test file and the project's modules anew. Whatever is doubtful is left to a fresh process.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use acm_faults::{Fault, served_alone};
use acm_runners::{Pass, Spent, Status};

use super::session::{Session, Silence};
use super::{Candidate, Fallback, Note};
use crate::attempt::{GRACE, PATIENCE, SLOWDOWN};
use crate::baseline::Baseline;
use crate::catch::{Judge, Sign};
use crate::results::{Results, TestName};
use crate::{InScope, Outcome, Trial};

/// A test is in a runaway loop when it passes this many points, and this many times what any test did on the
/// real code.
const RUNAWAY: (u64, u64) = (100_000, 50);
/// A catch needs the test to run away again under these wider limits, so that a long loop is not taken for one.
const PATIENT_RUNAWAY: (u64, u64) = (3_000_000, 500);
/// Running more tests than a fault needs is worth it, as long as they take no longer than this together.
const CHEAP_MS: f64 = 40.0;
/// A whole file is also cheap where it takes at most this many times as long as the tests that reach the fault.
const CHEAP_FACTOR: f64 = 2.0;
/// A test or a reload that fails this often with the fault off is not used again.
const MOST_STRIKES: u8 = 2;

pub(super) struct Loaded<'l, 's> {
    session: &'l mut Session<'s>,
    scope: &'l InScope<'l>,
    root: String,
    baseline: Baseline,
    /// What each test reached on the real code, in the order of the file.
    tests: Vec<Spent>,
    /// The points that a hook reached, or the file as it loaded.
    outside: BTreeSet<u32>,
    load_time: Duration,
    reload_strikes: u8,
    /// A reload has failed with no fault on, and it is not known that it would have at the start.
    is_spoilt: bool,
    strikes: HashMap<usize, u8>,
    /// What `stands_alone` has found.
    alone: HashMap<Vec<usize>, bool>,
    /// The modules that are loaded were evaluated with a fault on.
    is_tainted: bool,
    /// For a test, the line of the last fault that it caught.
    last_catches: HashMap<usize, u32>,
}

/// One fault in one file.
struct Attempt<'t> {
    fault: &'t Fault<'t>,
    switch: u32,
    /// A hook or the load of a module gets to it, so any test may show it.
    is_outside: bool,
    /// The files that it needs in place of the measuring text, where that has no switch for it.
    served: Vec<(String, String)>,
}

enum Interruption {
    /// The fault needs a fresh process.
    Doubt(Fallback),
    Silence(Silence),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    Rerun,
    Reload,
}

impl<'l, 's> Loaded<'l, 's> {
    pub fn new(session: &'l mut Session<'s>, trial: &'l Trial, baseline: Baseline) -> Self {
        let first = &baseline.runs[0];
        let (tests, outside): (Vec<Spent>, Vec<Spent>) =
            first.spent.iter().cloned().partition(|it| it.place.is_some());
        Self {
            session,
            scope: trial.scope,
            root: trial.root.to_string_lossy().replace('\\', "/"),
            tests,
            outside: outside.into_iter().flat_map(|it| it.points).collect(),
            load_time: first.duration,
            reload_strikes: if first.can_reload { 0 } else { MOST_STRIKES },
            is_spoilt: false,
            strikes: HashMap::new(),
            alone: HashMap::new(),
            is_tainted: false,
            last_catches: HashMap::new(),
            baseline,
        }
    }

    /// The points that the file's first run passed in its own thread.
    pub fn points(&self) -> BTreeSet<u32> {
        let regions = self.baseline.runs[0].hits.iter().map(|(point, _)| *point);
        regions.chain(self.outside.iter().copied()).collect()
    }

    pub fn reaches(&self, candidate: &Candidate) -> bool {
        match &candidate.own_load {
            Some(before) => self.points().iter().any(|point| before.contains(point)),
            None => {
                self.outside.contains(&candidate.switch)
                    || self.tests.iter().any(|test| test.points.contains(&candidate.switch))
            }
        }
    }

    pub fn load_time(&self) -> Duration {
        self.load_time
    }

    /// The part of its tests' time in which they do not wait.
    pub fn busy_share(&self) -> f64 {
        let busy: f64 = self.tests.iter().map(|test| test.busy_millis).sum();
        busy / self.millis(0..self.tests.len()).max(f64::EPSILON)
    }

    pub fn is_spoilt(&self) -> bool {
        self.is_spoilt
    }

    /// Tries a reload before any fault is on. If it fails, no reload is made again.
    pub fn try_reload(&mut self) -> Result<(), Silence> {
        match self.off(Way::Reload, &Vec::from_iter(0..self.tests.len())) {
            Err(Interruption::Silence(silence)) => return Err(silence),
            Ok(Some(_)) => {}
            _ => self.reload_strikes = MOST_STRIKES,
        }
        Ok(())
    }

    pub fn try_fault(&mut self, candidate: &Candidate) -> Result<Note, Silence> {
        let Candidate { fault, switch, own_load, .. } = candidate;
        let served = if own_load.is_some() {
            let Some((on, _)) = served_alone(fault, *switch) else { return Ok(Note::Unviable) };
            on
        } else {
            Vec::new()
        };
        let is_outside = own_load.is_some() || self.outside.contains(switch);
        match self.settle(Attempt { fault, switch: *switch, is_outside, served }) {
            Ok(note) => Ok(note),
            Err(Interruption::Doubt(why)) => Ok(Note::Fresh(why)),
            Err(Interruption::Silence(silence)) => Err(silence),
        }
    }

    fn settle(&mut self, attempt: Attempt) -> Result<Note, Interruption> {
        if !attempt.is_outside
            && let Some(note) = self.on_reruns(&attempt)?
        {
            return Ok(note);
        }
        if self.reload_strikes >= MOST_STRIKES {
            return Ok(Note::Fresh(Fallback::NoReload));
        }
        self.on_a_reload(&attempt)
    }

    fn on_reruns(&mut self, attempt: &Attempt) -> Result<Option<Note>, Interruption> {
        for tests in self.likeliest(attempt) {
            let sign = self.on(attempt, Way::Rerun, &tests, false)?;
            if !matches!(sign, Sign::Failed(_) | Sign::Hung(_)) {
                continue;
            }
            // A test may compare its result with one that an earlier test has kept. That one must then have
            // the fault too.
            let mut catcher = self.catcher(&sign, &tests);
            let mut with_earlier = self.reaching(attempt.switch);
            with_earlier.retain(|test| catcher.last().is_some_and(|last| test <= last));
            if with_earlier != catcher && !self.stands_alone(&catcher)? {
                catcher = with_earlier;
            }
            return self.confirm(attempt, Way::Rerun, &catcher, true);
        }
        Ok(None)
    }

    /// Whether these tests do just what they did at first when no other has run before them.
    fn stands_alone(&mut self, tests: &[usize]) -> Result<bool, Interruption> {
        if self.reload_strikes < MOST_STRIKES && !self.alone.contains_key(tests) {
            let is_alike =
                self.off(Way::Reload, tests)?.is_some_and(|run| self.goes_as_before(&run));
            self.alone.insert(tests.to_vec(), is_alike);
        }
        Ok(self.alone.get(tests) == Some(&true))
    }

    fn on_a_reload(&mut self, attempt: &Attempt) -> Result<Note, Interruption> {
        let tests = self.affected(attempt);
        let sign = self.on(attempt, Way::Reload, &tests, false)?;
        let catcher = match &sign {
            Sign::Unnoticed(remark) => return Ok(Note::Missed(remark.clone())),
            Sign::Broke | Sign::Stopped(_) | Sign::Unreached | Sign::Unexplained => {
                return Ok(match (self.off(Way::Reload, &tests)?, sign) {
                    (None, _) => self.strike_reload(),
                    (Some(_), Sign::Broke) => Note::Unviable,
                    (Some(_), _) => Note::Fresh(Fallback::Unsteady),
                });
            }
            Sign::Failed(_) | Sign::Hung(_) => self.catcher(&sign, &tests),
        };
        // The failure came after a reload, so any of these ways confirms it. The cheapest is tried first.
        let before: Vec<usize> = (0..=catcher.last().copied().unwrap_or_default()).collect();
        let may_rerun = !attempt.is_outside && catcher.iter().all(|test| self.is_steady(*test));
        let ways = [
            may_rerun.then_some((Way::Rerun, &catcher)),
            Some((Way::Reload, &catcher)),
            (before != catcher).then_some((Way::Reload, &before)),
        ];
        for (way, tests) in ways.into_iter().flatten() {
            if let Some(note) = self.confirm(attempt, way, tests, false)? {
                return Ok(note);
            }
            if matches!(sign, Sign::Hung(_)) {
                break;
            }
        }
        let is_reloads_fault = self.off(Way::Reload, &before)?.is_none();
        Ok(if is_reloads_fault { self.strike_reload() } else { Note::Fresh(Fallback::Unsteady) })
    }

    fn strike_reload(&mut self) -> Note {
        self.reload_strikes += 1;
        self.is_spoilt = true;
        Note::Fresh(Fallback::NoReload)
    }

    fn is_steady(&self, test: usize) -> bool {
        self.strikes.get(&test).is_none_or(|&strikes| strikes < MOST_STRIKES)
    }

    /// Confirms a catch: the tests pass with the fault off, and fail with it on again. With `must_match` they
    /// must also take the way that they took at first, or else what they catch would be of our making.
    fn confirm(
        &mut self,
        attempt: &Attempt,
        way: Way,
        tests: &[usize],
        must_match: bool,
    ) -> Result<Option<Note>, Interruption> {
        let off = self.off(way, tests)?;
        if !off.is_some_and(|run| !must_match || self.goes_as_before(&run)) {
            if way == Way::Rerun {
                tests.iter().for_each(|&test| *self.strikes.entry(test).or_default() += 1);
                self.is_tainted = true;
            }
            return Ok(None);
        }
        let (outcome, name) = match self.on(attempt, way, tests, true)? {
            Sign::Failed(name) => (Outcome::Caught, name),
            Sign::Hung(name) => (Outcome::Timeout, name),
            _ => return Ok(None),
        };
        self.last_catches.extend(tests.last().map(|&test| (test, attempt.fault.line)));
        Ok(Some(Note::Caught(outcome, name)))
    }

    fn goes_as_before(&self, run: &Results) -> bool {
        let set = |spent: &Spent| spent.points.iter().copied().collect::<BTreeSet<u32>>();
        let mut tests = run.spent.iter().filter(|now| now.place.is_some());
        tests.all(|now| {
            self.tests.iter().any(|first| {
                first.place == now.place && first.steps == now.steps && set(first) == set(now)
            })
        })
    }

    /// The tests that have the title which failed, or all of `tests` where a hook failed.
    fn catcher(&self, sign: &Sign, tests: &[usize]) -> Vec<usize> {
        let (Sign::Failed(name) | Sign::Hung(name)) = sign else { return tests.to_vec() };
        let is_it = |test: &usize| self.tests[*test].title.as_ref() == Some(&name.title);
        let named: Vec<usize> = tests.iter().copied().filter(is_it).collect();
        if named.is_empty() { tests.to_vec() } else { named }
    }

    fn asserts(&self, test: usize) -> bool {
        let title = self.tests[test].title.clone().unwrap_or_default();
        self.baseline
            .asserting
            .binary_search(&TestName { file: self.session.file.to_owned(), title })
            .is_ok()
    }

    fn millis(&self, tests: impl IntoIterator<Item = usize>) -> f64 {
        tests.into_iter().map(|test| self.tests[test].millis).sum()
    }

    fn reaching(&self, switch: u32) -> Vec<usize> {
        (0..self.tests.len()).filter(|&test| self.tests[test].points.contains(&switch)).collect()
    }

    /// The reruns to make: the best test alone, then others. Where a reload will run them all anyway, only as
    /// many as cost little.
    fn likeliest(&self, attempt: &Attempt) -> Vec<Vec<usize>> {
        let mut tests = self.reaching(attempt.switch);
        tests.retain(|&test| self.is_steady(test) && self.asserts(test));
        // A test that caught a fault nearby is the best guess, and then one that runs little else.
        tests.sort_by_key(|test| {
            let distance = self
                .last_catches
                .get(test)
                .map_or(u32::MAX, |line| line.abs_diff(attempt.fault.line));
            (distance, self.tests[*test].points.len(), self.tests[*test].millis as u64)
        });
        let Some((&best, others)) = tests.split_first() else { return Vec::new() };
        let room = if self.reload_strikes < MOST_STRIKES { CHEAP_MS } else { f64::INFINITY };
        let mut spent = 0.0;
        let fits = |test: &usize| {
            spent += self.tests[*test].millis;
            spent <= room
        };
        let mut others: Vec<usize> = others.iter().copied().take_while(fits).collect();
        others.sort_unstable();
        [vec![best], others].into_iter().filter(|tests| !tests.is_empty()).collect()
    }

    /// The tests that a fault can make fail. One that does not reach it can only through what another has
    /// left, so it is taken along where that is cheap, or where it looks as if it lives on that.
    fn affected(&self, attempt: &Attempt) -> Vec<usize> {
        let (all, reaching) = (0..self.tests.len(), self.reaching(attempt.switch));
        let is_cheap = self.millis(all.clone())
            <= CHEAP_MS + CHEAP_FACTOR * self.millis(reaching.iter().copied());
        if is_cheap || attempt.is_outside {
            return all.collect();
        }
        let is_later = |test: usize| reaching.first().is_some_and(|&first| test > first);
        let follows_a_set_up =
            |test: usize| reaching.contains(&(test - 1)) && !self.asserts(test - 1);
        all.filter(|&test| {
            reaching.contains(&test)
                || is_later(test) && (self.tests[test].points.is_empty() || follows_a_set_up(test))
        })
        .collect()
    }

    fn on(
        &mut self,
        attempt: &Attempt,
        way: Way,
        tests: &[usize],
        is_patient: bool,
    ) -> Result<Sign, Interruption> {
        let run = self.pass(Some(attempt), way, tests, is_patient)?;
        let is_hit_at_load =
            run.spent.iter().any(|it| it.place.is_none() && it.points.contains(&attempt.switch));
        let has_left_a_mark = is_hit_at_load || attempt.is_outside || !run.breakages.is_empty();
        self.is_tainted |= way == Way::Reload && has_left_a_mark;
        if run.is_void {
            return Ok(Sign::Unexplained);
        }
        let judge = Judge {
            scope: self.scope,
            root: &self.root,
            baseline: &self.baseline,
            tests: &[self.session.file.to_owned()],
            is_wrong_value: attempt.fault.may_only_crash(),
            is_patient,
        };
        // A test that the clock has ended goes on in the background, and may fail a later pass.
        let has_timed_out = run.tests.iter().any(|test| test.error.is_timeout) && !run.has_hung;
        if has_timed_out {
            return Err(Interruption::Doubt(Fallback::Unsteady));
        }
        match judge.sign(&run) {
            Sign::Stopped(_) => Err(Interruption::Doubt(Fallback::Acts)),
            sign => Ok(sign),
        }
    }

    /// Runs the tests with no fault on. Returns `None` unless every test passes.
    fn off(&mut self, way: Way, tests: &[usize]) -> Result<Option<Results>, Interruption> {
        let run = self.pass(None, way, tests, true)?;
        // Under node:test, a test's subtests have results of their own.
        let has_all_passed = run.count(&[Status::Passed]) >= tests.len()
            && run.spent.iter().filter(|it| it.place.is_some()).count() == tests.len();
        Ok((has_all_passed && run.failures().is_empty() && run.stops.is_empty()).then_some(run))
    }

    fn pass(
        &mut self,
        attempt: Option<&Attempt>,
        way: Way,
        tests: &[usize],
        is_patient: bool,
    ) -> Result<Results, Interruption> {
        if way == Way::Rerun && self.is_tainted && self.baseline.runs[0].can_reload {
            self.pass(None, Way::Reload, &[], false)?;
        }
        self.is_tainted &= way == Way::Rerun;
        let (floor, factor) = if is_patient { PATIENT_RUNAWAY } else { RUNAWAY };
        let usual_steps =
            self.baseline.runs[0].spent.iter().map(|it| it.steps).max().unwrap_or_default();
        let patience = if is_patient && attempt.is_some() { PATIENCE } else { Duration::ZERO };
        let pass = Pass {
            fault: attempt.map(|it| it.switch),
            served: self
                .session
                .serve(attempt.map_or(&[], |it| &it.served))
                .map_err(Interruption::Silence)?,
            tests: tests.iter().filter_map(|&test| self.tests[test].place).collect(),
            reloads: way == Way::Reload,
            patience_ms: patience.as_millis() as u64,
            most_steps: floor + factor * usual_steps,
        };
        self.session
            .make(&pass, self.load_time * SLOWDOWN + GRACE + patience)
            .map_err(Interruption::Silence)
    }
}
