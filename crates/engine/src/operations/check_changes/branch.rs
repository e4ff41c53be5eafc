//! The stage of a check in which the branch's own tests run.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use acm_base::Result;
use acm_survey::{Inquiry, Survey};
use acm_verify::{
    Cache, Check, Settings, Status, Targets, Unfinished, breakable_tests, relate_specs,
    related_tests, specs_to_run,
};

use super::answer::{Answer, FAULTS_OF_AN_ITEM, Page};
use super::sharing::tests_of_share;
use super::{CheckChanges, Wording};
use crate::operations::checking::{Narrowing, Start, first_stage_of, pause_with, put_in_order};
use crate::operations::cursor::Cursor;
use crate::operations::planning::with_planner;

/// Up to this many test files of the base are tried first, so that the branch's are loaded only once. More would
/// keep every work item waiting.
const FEW_OF_THE_BASE: usize = 4;

pub(super) struct Branch<'b> {
    pub start: &'b Start<'b>,
    pub narrowing: &'b Narrowing,
    pub cache: &'b Cache,
    pub is_refactor: bool,
    pub browser: Option<bool>,
    pub cursor: Mutex<Cursor>,
    /// Whether this call has tried the change's own faults before the base.
    pub has_run: AtomicBool,
}

impl Branch<'_> {
    /// `heirs` are known once the base's tests have been tried.
    fn with_check<T>(
        &self,
        survey: &Survey,
        heirs: Option<&BTreeSet<String>>,
        work: impl FnOnce(&Check, &Page) -> Result<T>,
    ) -> Result<T> {
        let Self { start, narrowing, cache, .. } = *self;
        let call = start.call;
        with_planner(call, survey, |survey, planner| {
            let is_covered = |path: &str| narrowing.covers(path);
            let mut targets = Targets::of_sources(survey, &planner, &is_covered, self.is_refactor);
            let mut must_pass = breakable_tests(survey, &planner, cache, &is_covered)?;
            let specs = specs_to_run(survey, &planner, &targets, self.browser)?;
            must_pass.extend(specs.iter().cloned());
            if let Some(share) = &narrowing.share {
                must_pass = tests_of_share(share, &planner, cache, &targets, must_pass)?;
                share.narrow(&mut targets);
            }
            call.warn(targets.warnings.clone());
            let mut related = related_tests(&planner, &targets, cache)?;
            let order = put_in_order(&planner, survey, &targets, &mut related);
            relate_specs(&planner, &targets, &mut related, &specs);
            let settings = Settings {
                workspace: &planner,
                survey,
                targets: &targets,
                cache,
                clock: &start.clock,
                progress: &|message| call.host.progress(message),
                began: start.cursor.began,
                goes_on: start.given.is_some() || self.has_run.load(Ordering::Relaxed),
                uses_cache: start.uses_cache,
                is_verifying: false,
                is_fresh: false,
                most_faults: usize::MAX,
                most_watched: FAULTS_OF_AN_ITEM.1,
            };
            let check = Check::new(settings, related, &must_pass, order)
                .answering_for(|test| narrowing.owns(test));
            let subject = heirs.map_or_else(|| first_stage_of(survey), |_| check.fingerprint());
            start.confirm_cursor(survey, &subject)?;
            let page = Page {
                call,
                targets: &targets,
                narrowing,
                subject: &subject,
                heirs: &heirs.cloned().unwrap_or_default(),
                cursor: &self.cursor,
            };
            work(&check, &page)
        })
    }

    /// `of_the_base` is the number of test files that will still be waiting afterwards.
    fn run(&self, check: &Check, page: &Page, of_the_base: usize) -> Result<()> {
        let call = self.start.call;
        let pause = |status: Status| {
            let status = if of_the_base > 0 { status.before_the_base(of_the_base) } else { status };
            pause_with::<CheckChanges>(call, page.answer(status, true, |it, _| Ok(it)).ok()?)
        };
        check.run(call.host, &call.settings.helpers, call.settings.may_linger.then_some(&pause))
    }

    /// Tries the change's own faults, if many test files of the base are to come. Says if the time ran out in that.
    pub fn go_ahead_of(&self, survey: &Survey, tests: usize) -> Result<Option<Unfinished>> {
        if tests <= FEW_OF_THE_BASE {
            return Ok(None);
        }
        self.with_check(survey, None, |check, page| {
            self.run(check, page, tests)?;
            self.has_run.store(true, Ordering::Relaxed);
            let Status { waiting_tests, is_outdated, can_go_on, .. } = check.status()?;
            Ok((waiting_tests > 0 || is_outdated).then_some(Unfinished { tests, can_go_on }))
        })
    }

    /// Answers from the records, and runs nothing.
    pub fn answer_for_now<T>(
        &self,
        survey: &Survey,
        Unfinished { tests, can_go_on }: Unfinished,
        finish: impl FnOnce(Answer, &Wording) -> Result<T>,
    ) -> Result<T> {
        self.with_check(survey, None, |check, page| {
            page.answer(check.status()?.before_the_base(tests), can_go_on, finish)
        })
    }

    /// `survey` has the faults that the base's tests caught. `put_back` is called once the tests have run.
    pub fn run_to_the_end<T>(
        &self,
        survey: &Survey,
        heirs: &BTreeSet<String>,
        put_back: impl FnOnce() -> Result<()>,
        finish: impl FnOnce(Answer, &Wording) -> Result<T>,
    ) -> Result<T> {
        self.with_check(survey, Some(heirs), |check, page| {
            self.run(check, page, 0)?;
            put_back()?;
            let status = check.status()?;
            let can_go_on = status.can_go_on;
            page.answer(status, can_go_on, finish)
        })
    }
}
