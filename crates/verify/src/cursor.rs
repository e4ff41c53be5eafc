//! What earlier calls found, as text. Nothing is kept between calls, so a new process can go on from it.

use acm_base::{Error, Result, digest};

use crate::results::TestName;
use crate::{Outcome, Remark, Tried};

const LETTERS: [(char, Outcome, Option<Remark>); 9] = [
    ('c', Outcome::Caught, None),
    ('t', Outcome::Timeout, None),
    ('m', Outcome::Missed, None),
    ('a', Outcome::Missed, Some(Remark::AssertsNothing(None))),
    ('w', Outcome::Missed, Some(Remark::OnlySlow)),
    ('r', Outcome::NotReached, None),
    ('u', Outcome::Unviable, None),
    ('s', Outcome::Unviable, Some(Remark::Stopped(None))),
    ('n', Outcome::NotTried, None),
];

#[derive(Default)]
pub(crate) struct Cursor {
    /// The tests have passed on the real code.
    pub has_passed: bool,
    /// A letter for each fault in order. A number after it is the place of a test: the one that caught it,
    /// or for an untried fault, one that has failed with it once.
    outcomes: String,
}

impl Cursor {
    /// `subject` must change whenever the code, the tests or the faults do.
    pub fn read(text: &str, subject: &str) -> Result<Self> {
        let checked =
            text.rsplit_once('-').filter(|(body, check)| *check == digest((subject, body)));
        let Some((has_passed, outcomes)) = checked.and_then(|(body, _)| body.split_at_checked(1))
        else {
            return Err(Error::invalid_input(
                "The `cursor` is from a call with other arguments, or the code or its tests have changed since.",
                "Call again without `cursor`.",
            ));
        };
        Ok(Self { has_passed: has_passed == "1", outcomes: outcomes.to_owned() })
    }

    pub fn restore(&self, faults: &mut [Tried], tests: &[TestName]) {
        let known = self.outcomes.char_indices().filter_map(|(at, letter)| {
            let (_, outcome, remark) = LETTERS.into_iter().find(|(known, ..)| *known == letter)?;
            let place = self.outcomes[at + 1..].split(char::is_alphabetic).next()?.parse().ok();
            Some((outcome, remark, place.and_then(|place: usize| tests.get(place))))
        });
        for (fault, (outcome, remark, test)) in faults.iter_mut().zip(known) {
            (fault.outcome, fault.remark) = (outcome, remark);
            if outcome == Outcome::NotTried {
                fault.lead = test.cloned();
            } else {
                fault.catcher = test.cloned();
            }
        }
    }

    /// What the measuring run settles needs no place in it, since the next call measures again.
    pub fn write(has_passed: bool, faults: &[Tried], tests: &[TestName], subject: &str) -> String {
        let mut body = u8::from(has_passed).to_string();
        let is_news = |fault: &Tried| {
            fault.lead.is_some() || fault.outcome != Outcome::NotTried && !fault.is_unrun
        };
        let end = faults.iter().rposition(is_news).map_or(0, |last| last + 1);
        for fault in &faults[..end] {
            let remark = fault.remark.as_ref().map(Remark::without_detail);
            let letter = LETTERS
                .into_iter()
                .find(|(_, outcome, kind)| *outcome == fault.outcome && *kind == remark);
            body.push(letter.map_or('n', |(letter, ..)| letter));
            let test = fault.catcher.as_ref().or(fault.lead.as_ref());
            body.extend(
                tests.iter().position(|each| Some(each) == test).map(|place| place.to_string()),
            );
        }
        format!("{body}-{}", digest((subject, &body)))
    }
}
