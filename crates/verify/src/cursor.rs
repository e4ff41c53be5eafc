//! What earlier calls found, as text. Nothing is kept between calls, so a new process can go on from it.

use acm_base::{Error, Result, digest};

use crate::{Outcome, Tried};

const LETTERS: [(char, Outcome); 6] = [
    ('c', Outcome::Caught),
    ('t', Outcome::Timeout),
    ('m', Outcome::Missed),
    ('r', Outcome::NotReached),
    ('u', Outcome::Unviable),
    ('n', Outcome::NotTried),
];

#[derive(Default)]
pub(crate) struct Cursor {
    /// The tests have passed on the real code.
    pub has_passed: bool,
    /// For each fault in order, with the place of its catcher among the tests.
    pub outcomes: Vec<(Outcome, Option<usize>)>,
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
        let outcome = |(at, letter): (usize, char)| {
            let &(_, outcome) = LETTERS.iter().find(|(known, _)| *known == letter)?;
            Some((outcome, outcomes[at + 1..].split(char::is_alphabetic).next()?.parse().ok()))
        };
        Ok(Self {
            has_passed: has_passed == "1",
            outcomes: outcomes.char_indices().filter_map(outcome).collect(),
        })
    }

    pub fn write(has_passed: bool, faults: &[Tried], tests: &[String], subject: &str) -> String {
        let mut body = u8::from(has_passed).to_string();
        // What coverage or the parser settled is settled again without a run.
        let end = faults.iter().rposition(|fault| fault.has_run).map_or(0, |last| last + 1);
        for fault in &faults[..end] {
            body.extend(
                LETTERS.iter().find(|(_, outcome)| *outcome == fault.outcome).map(|found| found.0),
            );
            let catcher = tests.iter().position(|test| Some(test) == fault.caught_by.as_ref());
            body.extend(catcher.map(|place| place.to_string()));
        }
        format!("{body}-{}", digest((subject, &body)))
    }
}
