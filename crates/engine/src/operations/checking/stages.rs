//! The two stages of a call: first the base's tests are tried, and then the branch's.

use std::collections::BTreeSet;

use acm_base::{Result, digest};
use acm_source::is_script;
use acm_survey::{Inquiry, Survey};
use acm_verify::{Clock, Protection, Trying, Unfinished};

use super::pause_with;
use crate::call::Call;
use crate::operation::Operation;
use crate::operations::cursor::Cursor;
use crate::operations::evidence::cache_of;
use crate::operations::planning::with_planner;

/// What the start of a call gives both stages.
pub(in crate::operations) struct Start<'s> {
    pub call: &'s Call<'s>,
    pub clock: Clock,
    pub cursor: Cursor,
    /// The cursor as it was given.
    pub given: Option<&'s str>,
    pub uses_cache: bool,
    pub is_fresh: bool,
}

/// A survey with the faults that the branch's tests must go on catching.
pub(in crate::operations) struct Protected {
    pub survey: Survey,
    /// The test files that tests were moved to.
    pub heirs: BTreeSet<String>,
    /// The keys under which the catches of the base's tests are stored.
    pub keys: Vec<String>,
    /// This is set where the time ran out before those faults were known.
    pub unfinished: Option<Unfinished>,
}

/// What a cursor of the first stage is about.
pub(in crate::operations) fn first_stage_of(survey: &Survey) -> String {
    let files = survey.diff.iter().flat_map(|diff| &diff.files);
    let scripts = files
        .filter(|file| is_script(&file.path))
        .filter_map(|it| survey.project.store.get(&it.path).ok());
    scripts.map(|source| digest((&source.path, &source.text))).collect()
}

impl Start<'_> {
    fn with_protection<T>(
        &self,
        survey: &Survey,
        is_wanted: &dyn Fn(&str) -> bool,
        work: impl FnOnce(Protection, &Trying) -> Result<T>,
    ) -> Result<T> {
        let call = self.call;
        with_planner(call, survey, |survey, planner| {
            let trying = Trying {
                host: call.host,
                adapters: &call.settings.helpers,
                cache: &cache_of(call, &survey.project),
                clock: &self.clock,
                began: self.cursor.began,
                goes_on: self.given.is_some(),
                uses_cache: self.uses_cache,
                is_fresh: self.is_fresh,
            };
            let stored = Protection::of(survey, &planner, trying.cache, is_wanted)?;
            work(stored.renewed_for(&trying), &trying)
        })
    }

    /// `before` is told how many test files of the base are to be tried, and says if it has used up the time for
    /// them. `answer` makes the answer for now, while they are being tried.
    pub fn protect<O: Operation>(
        &self,
        survey: Survey,
        is_wanted: &dyn Fn(&str) -> bool,
        before: impl FnOnce(&Survey, usize) -> Result<Option<Unfinished>>,
        answer: impl Fn(&Survey, Unfinished) -> Result<O::Answer> + Sync,
    ) -> Result<Protected> {
        let call = self.call;
        let pause = |unfinished| pause_with::<O>(call, answer(&survey, unfinished).ok()?);
        let (protected, heirs, keys, unfinished) =
            self.with_protection(&survey, is_wanted, |mut protection, trying| {
                let unfinished = match before(&survey, protection.count_due()?)? {
                    None => {
                        protection.find_out(trying, call.settings.may_linger.then_some(&pause))?
                    }
                    unfinished => unfinished,
                };
                call.warn(protection.warnings());
                let protected = if unfinished.is_none() { protection.survey()? } else { None };
                Ok((protected, protection.heirs().clone(), protection.keys(), unfinished))
            })?;
        Ok(Protected { survey: protected.unwrap_or(survey), heirs, keys, unfinished })
    }

    /// `subject` is what a cursor of the second stage is about.
    pub fn confirm_cursor(&self, survey: &Survey, subject: &str) -> Result<()> {
        let Some(text) = self.given else { return Ok(()) };
        self.cursor
            .confirm(text, subject)
            .or_else(|_| self.cursor.confirm(text, &first_stage_of(survey)))
    }
}
