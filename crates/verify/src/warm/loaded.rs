//! Tries faults in one loaded test file.
//!
//! A *rerun* runs tests again as they stand, which is quickest. It can show a catch, and never a miss: a
//! cached value or an old call of a spy would hide one. So a miss is decided on a *reload*, which evaluates the
//! test file and the project's modules anew. Whatever is doubtful is left to a fresh process.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use acm_faults::{Fault, served_alone};
use acm_runners::{Pass, Status};

use super::choice::Tests;
use super::session::{Session, Silence};
use super::watching::Watch;
use crate::batch::{Baseline, Batch};
use crate::probing::Candidate;
use crate::protocol::{Finding, Off, Runner, patience, time_limit, try_fault};
use crate::results::Results;
use crate::sign::{Judge, Sign};
use crate::stored::Mark;
use crate::{Failure, Fallback};

/// A test is in a runaway loop when it passes this many points, and this many times what any test did on the
/// real code.
const RUNAWAY: (u64, u64) = (100_000, 50);
/// A catch needs the test to run away again under these wider limits, so that a long loop is not taken for one.
const PATIENT_RUNAWAY: (u64, u64) = (3_000_000, 500);
/// A test or a reload that fails this often with the fault off is not used again.
const MOST_STRIKES: u8 = 2;
/// The search for inputs ends itself in half of this time.
const LONGEST_SEARCH: Duration = Duration::from_secs(20);

pub(super) struct LoadedFile<'l, 's, 'c> {
    session: &'l mut Session<'s>,
    batch: &'l Batch<'l, 'c>,
    baseline: Baseline,
    tests: Tests,
    /// The points that the file's first run passed in its own thread.
    points: BTreeSet<u32>,
    reload_strikes: u8,
    /// A reload has failed with no fault on, and it is not known that it would have at the start.
    is_spoilt: bool,
    strikes: HashMap<usize, u8>,
    /// What `stands_alone` has found.
    alone: HashMap<Vec<usize>, bool>,
    /// The switches that the file does without, once a reload has been tried for that.
    unneeded: Option<BTreeSet<u32>>,
    /// The modules that are loaded were evaluated with a fault on.
    is_tainted: bool,
    /// See `Results::has_room`. It is as the last pass has told it.
    has_room: bool,
}

/// One fault in one loaded file.
struct Attempt<'a, 'l, 's, 'c> {
    file: &'a mut LoadedFile<'l, 's, 'c>,
    fault: &'a Fault<'a>,
    switch: u32,
    /// A hook or the load of a module gets to it, so any test may show it.
    is_outside: bool,
    /// The files that it needs in place of the measuring text, where that has no switch for it.
    served: Vec<(String, String)>,
}

enum Halt {
    /// The fault needs a fresh process.
    Doubt(Fallback),
    Silence(Silence),
}

/// Some tests, and how they are run.
struct Choice {
    tests: Vec<usize>,
    reloads: bool,
    /// With the fault off they must take the way that they took at first, or else what they catch would be of
    /// our making.
    must_match: bool,
}

impl Choice {
    fn rerun(tests: Vec<usize>) -> Self {
        Self { tests, reloads: false, must_match: false }
    }

    fn reload(tests: Vec<usize>) -> Self {
        Self { tests, reloads: true, must_match: false }
    }

    fn has_passed_in(&self, run: &Results) -> bool {
        // Under node:test, a test's subtests have results of their own.
        run.count(&[Status::Passed]) >= self.tests.len()
            && run.spent.iter().filter(|it| it.place.is_some()).count() == self.tests.len()
            && run.failures().is_empty()
            && run.stops.is_empty()
    }
}

impl<'l, 's, 'c> LoadedFile<'l, 's, 'c> {
    pub fn new(session: &'l mut Session<'s>, batch: &'l Batch<'l, 'c>, baseline: Baseline) -> Self {
        let tests = Tests::of(session.file, &baseline);
        let regions = baseline.run.hits.iter().map(|(point, _)| point);
        let switches = tests.spent.iter().flat_map(|test| &test.points);
        Self {
            session,
            batch,
            points: regions.chain(switches).chain(&tests.outside).copied().collect(),
            tests,
            reload_strikes: if baseline.run.can_reload { 0 } else { MOST_STRIKES },
            is_spoilt: false,
            strikes: HashMap::new(),
            alone: HashMap::new(),
            unneeded: None,
            is_tainted: false,
            has_room: baseline.run.has_room,
            baseline,
        }
    }

    pub fn reaches(&self, candidate: &Candidate) -> bool {
        candidate.points().iter().any(|point| self.points.contains(point))
    }

    /// The points that were passed for this file, or for all, where it cannot switch a fault on.
    pub fn points_elsewhere(&self) -> BTreeSet<u32> {
        let is_own = |file: &Option<String>| file.as_ref().is_none_or(|it| it == self.session.file);
        let run = self.session.run.results();
        run.elsewhere.iter().filter(|(_, file)| is_own(file)).map(|(point, _)| *point).collect()
    }

    /// Whether the same tests may run in another process at the same time.
    pub fn may_have_copies(&self) -> bool {
        let run = self.session.run.results();
        !run.is_exclusive && !run.shares_modules
    }

    pub fn is_run_stopped(&self) -> bool {
        self.session.run.is_stopped()
    }

    pub fn has_room_for_a_copy(&self) -> bool {
        self.has_room
    }

    pub fn load_time(&self) -> Duration {
        self.baseline.run.duration
    }

    pub fn is_spoilt(&self) -> bool {
        self.is_spoilt
    }

    pub fn can_reload(&self) -> bool {
        self.reload_strikes < MOST_STRIKES
    }

    pub fn is_in_browser(&self) -> bool {
        self.baseline.run.is_in_browser
    }

    /// Whether a rerun of the test is of use. In a browser one costs as much as a reload.
    fn is_steady(&self, test: usize) -> bool {
        !self.is_in_browser()
            && self.strikes.get(&test).is_none_or(|&strikes| strikes < MOST_STRIKES)
    }

    /// Tries a reload before any fault is on. If it fails, no reload is made again.
    pub fn try_reload(&mut self) -> Result<(), Silence> {
        if self.passes(&Choice::reload(self.tests.all()))?.is_none() {
            self.reload_strikes = MOST_STRIKES;
        }
        Ok(())
    }

    /// Whether all tests pass once the file is loaded anew with `texts`, which are those of the real code.
    pub fn passes_as_written(&mut self, texts: &[(String, String)]) -> Result<bool, Silence> {
        if !self.can_reload() || self.tests.spent.is_empty() {
            return Ok(false);
        }
        let choice = Choice::reload(self.tests.all());
        let run = self.pass(None, texts, &choice, true)?;
        // A loader that has kept the text with points says nothing of the real one.
        let is_as_written = !run.is_void && run.spent.iter().all(|it| it.steps == 0);
        Ok(choice.has_passed_in(&run) && is_as_written)
    }

    pub fn tests(&self) -> &Tests {
        &self.tests
    }

    /// The tests that may show a fault.
    pub fn tests_for(&self, candidate: &Candidate) -> Vec<usize> {
        if self.is_outside(candidate) {
            self.tests.all()
        } else {
            self.tests.reaching(candidate.switch)
        }
    }

    /// Whether a hook or the load of a module gets to it.
    pub fn is_outside(&self, candidate: &Candidate) -> bool {
        candidate.own_load.is_some() || self.tests.outside.contains(&candidate.switch)
    }

    /// Runs `tests` after a reload, only to see what they see.
    pub fn watch(
        &mut self,
        watch: &Watch,
        fault: Option<u32>,
        served: &[(String, String)],
        tests: &[usize],
    ) -> Result<Results, Silence> {
        let usual = self.plan(fault, served, &Choice::reload(tests.to_vec()), false)?;
        let pass = Pass { watch: Some(serde_json::json!(watch)), ..usual };
        self.session.make(&pass, time_limit(self.load_time(), LONGEST_SEARCH))
    }

    pub fn try_fault(&mut self, fault: &Fault, candidate: &Candidate) -> Result<Mark, Silence> {
        let Candidate { switch, own_load, .. } = candidate;
        if self.does_without(*switch)? {
            return Ok(Mark::of(Finding::Unreached));
        }
        let served = match own_load.as_ref().map(|_| served_alone(fault, *switch)) {
            Some(Some((on, _))) => on,
            Some(None) => return Ok(Mark::of(Finding::Unviable)),
            None => Vec::new(),
        };
        let is_outside = self.is_outside(candidate);
        match (Attempt { file: self, fault, switch: *switch, is_outside, served }).settle() {
            Ok(finding) => Ok(Mark::of(finding)),
            Err(Halt::Doubt(why)) => Ok(Mark::left_to_fresh(why)),
            Err(Halt::Silence(silence)) => Err(silence),
        }
    }

    /// Whether only the load of other test files got to a switch, and the tests pass where that has not come before.
    fn does_without(&mut self, switch: u32) -> Result<bool, Silence> {
        if !self.baseline.run.of_others.contains(&switch) || !self.tests.reaching(switch).is_empty()
        {
            return Ok(false);
        }
        if self.unneeded.is_none() && self.can_reload() {
            let run = self.passes(&Choice::reload(self.tests.all()))?;
            let unreached_in = |run: Results| {
                let reached = BTreeSet::from_iter(run.spent.into_iter().flat_map(|it| it.points));
                &self.baseline.run.of_others - &reached
            };
            self.unneeded = Some(run.map(unreached_in).unwrap_or_default());
        }
        Ok(self.unneeded.as_ref().is_some_and(|it| it.contains(&switch)))
    }

    /// Whether these tests do just what they did at first when no other has run before them.
    fn stands_alone(&mut self, tests: &[usize]) -> Result<bool, Silence> {
        if self.can_reload() && !self.alone.contains_key(tests) {
            let run = self.passes(&Choice::reload(tests.to_vec()))?;
            self.alone.insert(tests.to_vec(), run.is_some_and(|run| self.tests.go_as_before(&run)));
        }
        Ok(self.alone.get(tests) == Some(&true))
    }

    /// Runs the tests with no fault on. Returns `None` unless every test passes.
    fn passes(&mut self, choice: &Choice) -> Result<Option<Results>, Silence> {
        Ok(Some(self.pass(None, &[], choice, true)?).filter(|run| choice.has_passed_in(run)))
    }

    fn pass(
        &mut self,
        fault: Option<u32>,
        served: &[(String, String)],
        choice: &Choice,
        is_patient: bool,
    ) -> Result<Results, Silence> {
        if !choice.reloads && self.is_tainted && self.baseline.run.can_reload {
            self.pass(None, &[], &Choice::reload(Vec::new()), false)?;
        }
        self.is_tainted &= !choice.reloads;
        let pass = self.plan(fault, served, choice, is_patient)?;
        let patience = Duration::from_millis(pass.patience_ms);
        let run = self.session.make(&pass, time_limit(self.load_time(), patience))?;
        self.has_room = run.has_room;
        Ok(run)
    }

    fn plan(
        &mut self,
        fault: Option<u32>,
        served: &[(String, String)],
        choice: &Choice,
        is_patient: bool,
    ) -> Result<Pass, Silence> {
        let (floor, factor) = if is_patient { PATIENT_RUNAWAY } else { RUNAWAY };
        let usual_steps =
            self.baseline.run.spent.iter().map(|it| it.steps).max().unwrap_or_default();
        Ok(Pass {
            fault,
            served: self.session.serve(served)?,
            tests: choice.tests.iter().filter_map(|&test| self.tests.spent[test].place).collect(),
            reloads: choice.reloads,
            patience_ms: patience(is_patient && fault.is_some()).as_millis() as u64,
            most_steps: floor + factor * usual_steps,
            watch: None,
        })
    }
}

impl From<Silence> for Halt {
    fn from(silence: Silence) -> Self {
        Self::Silence(silence)
    }
}

impl Attempt<'_, '_, '_, '_> {
    fn settle(&mut self) -> Result<Finding, Halt> {
        let mut steady =
            if self.is_outside { Vec::new() } else { self.file.tests.reaching(self.switch) };
        steady.retain(|&test| self.file.is_steady(test));
        for tests in self.file.tests.likeliest(steady, self.fault.line, self.file.can_reload()) {
            match try_fault(self, &Choice::rerun(tests), false)? {
                caught @ Finding::Caught(..) => return Ok(caught),
                Finding::Doubt(sign, _) if sign.test().is_some() => break,
                _ => {}
            }
        }
        if !self.file.can_reload() {
            return Err(Halt::Doubt(Fallback::NoReload));
        }
        let tests = &self.file.tests;
        let choice =
            Choice::reload(if self.is_outside { tests.all() } else { tests.affected(self.switch) });
        let finding = try_fault(self, &choice, false)?;
        if !matches!(finding, Finding::Doubt(..) | Finding::Unreached) {
            return Ok(finding);
        }
        if self.file.passes(&choice)?.is_some() {
            return Err(Halt::Doubt(Fallback::Unsteady));
        }
        self.file.reload_strikes += 1;
        self.file.is_spoilt = true;
        Err(Halt::Doubt(Fallback::NoReload))
    }
}

impl Runner for Attempt<'_, '_, '_, '_> {
    type Tests = Choice;
    type Halt = Halt;

    fn on(&mut self, choice: &Choice, is_patient: bool) -> Result<(Sign, Vec<Failure>), Halt> {
        let file = &mut *self.file;
        let run = file.pass(Some(self.switch), &self.served, choice, is_patient)?;
        let is_hit_at_load =
            run.spent.iter().any(|it| it.place.is_none() && it.points.contains(&self.switch));
        file.is_tainted |=
            choice.reloads && (is_hit_at_load || self.is_outside || !run.breakages.is_empty());
        if run.is_void {
            return Ok((Sign::Unexplained, Vec::new()));
        }
        // A test that the clock has ended goes on in the background, and may fail a later pass.
        if run.tests.iter().any(|test| test.error.is_timeout) && !run.has_hung {
            return Err(Halt::Doubt(Fallback::Unsteady));
        }
        let files = [file.session.file.to_owned()];
        let sign =
            Judge::new(file.batch, &file.baseline, self.fault, &files, is_patient).sign(&run);
        if matches!(sign, Sign::Stopped(_)) {
            return Err(Halt::Doubt(Fallback::Acts));
        }
        if is_patient && sign.test().is_some() {
            file.tests
                .last_catches
                .extend(choice.tests.last().map(|&test| (test, self.fault.line)));
        }
        Ok((sign, Vec::new()))
    }

    fn off(&mut self, choice: &Choice) -> Result<Off, Halt> {
        let file = &mut *self.file;
        if file
            .passes(choice)?
            .is_some_and(|run| !choice.must_match || file.tests.go_as_before(&run))
        {
            return Ok(Off::Passed);
        }
        if !choice.reloads {
            choice.tests.iter().for_each(|&test| *file.strikes.entry(test).or_default() += 1);
            file.is_tainted = true;
        }
        Ok(Off::Failed(Vec::new()))
    }

    fn to_confirm(&mut self, choice: &Choice, sign: &Sign) -> Result<Vec<Choice>, Halt> {
        let file = &mut *self.file;
        let catchers = file.tests.catchers(sign, &choice.tests);
        let last = catchers.last().copied().unwrap_or_default();
        Ok(match sign {
            Sign::Broke if choice.reloads => vec![Choice::reload(catchers)],
            Sign::Failed(_) | Sign::Hung(_) if !choice.reloads => {
                // A test may compare its result with one that an earlier test has kept. That one must then have
                // the fault too.
                let mut with_earlier = file.tests.reaching(self.switch);
                with_earlier.retain(|&test| test <= last);
                let is_alone = with_earlier == catchers || file.stands_alone(&catchers)?;
                let tests = if is_alone { catchers } else { with_earlier };
                vec![Choice { must_match: true, ..Choice::rerun(tests) }]
            }
            // The failure came after a reload, so any of these ways confirms it. A hang costs too much to try all.
            Sign::Failed(_) | Sign::Hung(_) => {
                let may_rerun =
                    !self.is_outside && catchers.iter().all(|&test| file.is_steady(test));
                let before = Vec::from_iter(0..=last);
                let ways = [
                    may_rerun.then(|| Choice::rerun(catchers.clone())),
                    Some(Choice::reload(catchers.clone())),
                    (before != catchers && !catchers.is_empty()).then(|| Choice::reload(before)),
                ];
                let most = if matches!(sign, Sign::Hung(_)) { 1 } else { ways.len() };
                ways.into_iter().flatten().take(most).collect()
            }
            _ => Vec::new(),
        })
    }
}
