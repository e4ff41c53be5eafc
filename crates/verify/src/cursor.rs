//! What earlier calls found, as text, so that a new process can go on from it.
//!
//! It has four parts between dots: whether the tests have passed, a letter for each fault, a key for each test
//! that the letters name, and how far each warm test file has got. A number after a letter is the place of a
//! key: of the test that caught the fault, or for an untried one, of a test that has failed with it once.

use std::collections::HashMap;

use acm_base::{Error, Result, digest};

use crate::catch::HOOK;
use crate::results::{Results, TestName};
use crate::warm::{Note, Progress};
use crate::{Fallback, FaultState, InScope, Outcome, Remark};

/// Six hex digits tell the tests of one trial apart, and keep the cursor short.
const KEY_CHARS: usize = 6;
/// An answer has no room for more rows, so later faults keep their outcome and not the test that caught them.
const MOST_NAMED: usize = 300;
/// Capitals are faults that some warm files have tried, and others have yet to.
const LETTERS: [(char, Outcome, Option<Remark>, Option<Note>); 14] = [
    ('c', Outcome::Caught, None, None),
    ('t', Outcome::Timeout, None, None),
    ('m', Outcome::Missed, None, None),
    ('a', Outcome::Missed, Some(Remark::AssertsNothing(None)), None),
    ('w', Outcome::Missed, Some(Remark::OnlySlow), None),
    ('r', Outcome::NotReached, None, None),
    ('u', Outcome::Unviable, None, None),
    ('s', Outcome::Unviable, Some(Remark::Stopped(None)), None),
    ('n', Outcome::NotTried, None, None),
    ('M', Outcome::NotTried, None, Some(Note::Missed(None))),
    ('A', Outcome::NotTried, None, Some(Note::Missed(Some(Remark::AssertsNothing(None))))),
    ('W', Outcome::NotTried, None, Some(Note::Missed(Some(Remark::OnlySlow)))),
    ('U', Outcome::NotTried, None, Some(Note::Unviable)),
    ('F', Outcome::NotTried, None, Some(Note::Fresh(Fallback::Unsteady))),
];

pub(crate) struct Cursor {
    /// The tests have passed on the real code.
    pub has_passed: bool,
    pub progress: Progress,
}

fn key_of(name: &TestName) -> String {
    digest((&name.file, &name.title))[..KEY_CHARS].to_owned()
}

impl Cursor {
    /// Gives `faults` their outcomes back. `subject` must change whenever the code, the tests or the faults do.
    pub fn read(
        text: &str,
        subject: &str,
        scope: &InScope,
        faults: &mut [FaultState],
    ) -> Result<Self> {
        let checked =
            text.rsplit_once('-').filter(|(body, check)| *check == digest((subject, body)));
        let parts: Vec<&str> = checked.into_iter().flat_map(|(body, _)| body.split('.')).collect();
        let [has_passed, letters, keys, files] = parts[..] else {
            return Err(Error::invalid_input(
                "The `cursor` is from a call with other arguments, or the code or its tests have changed since.",
                "Call again without `cursor`.",
            ));
        };
        let mut progress = Progress::default();
        let known = letters.char_indices().filter_map(|(at, letter)| {
            let (_, outcome, remark, note) =
                LETTERS.into_iter().find(|(known, ..)| *known == letter)?;
            let place = letters[at + 1..].split(char::is_alphabetic).next()?.parse().ok();
            let key =
                place.and_then(|place: usize| keys.get(place * KEY_CHARS..(place + 1) * KEY_CHARS));
            Some((outcome, remark, note, key))
        });
        for (index, (state, (outcome, remark, note, key))) in
            faults.iter_mut().zip(known).enumerate()
        {
            (state.outcome, state.remark, state.catcher_key) =
                (outcome, remark, key.map(str::to_owned));
            state.is_from_cursor = outcome != Outcome::NotTried;
            progress.notes.extend(note.map(|note| (index, note)));
        }
        let counts = scope.tests.iter().zip(files.split('_'));
        progress
            .files
            .extend(counts.filter_map(|(test, count)| Some((test.clone(), count.parse().ok()?))));
        Ok(Self { has_passed: has_passed == "1", progress })
    }

    /// Puts the tests of the measuring run in place of their keys.
    pub fn name_catchers(faults: &mut [FaultState], runs: &[Results]) {
        let tests = runs.iter().flat_map(|run| &run.tests).map(|test| &test.name);
        let names = tests
            .flat_map(|name| [name.clone(), TestName { title: HOOK.to_owned(), ..name.clone() }]);
        let by_key: HashMap<String, TestName> = names.map(|name| (key_of(&name), name)).collect();
        for state in faults {
            let Some(name) = state.catcher_key.take().map(|key| by_key.get(&key).cloned()) else {
                continue;
            };
            if state.outcome == Outcome::NotTried {
                state.lead = name;
            } else {
                state.catcher = name;
            }
        }
    }

    pub fn write(&self, faults: &[FaultState], scope: &InScope, subject: &str) -> String {
        let (mut letters, mut keys) = (String::new(), Vec::new());
        for (index, state) in faults.iter().enumerate() {
            let remark = state.remark.as_ref().map(Remark::without_detail);
            let is_untried = state.outcome == Outcome::NotTried;
            let note = if is_untried {
                self.progress.notes.get(&index).map(Note::without_detail)
            } else {
                None
            };
            let letter = LETTERS
                .into_iter()
                .find(|it| (it.1, &it.2, &it.3) == (state.outcome, &remark, &note));
            letters.push(letter.map_or('n', |(letter, ..)| letter));
            let name = state.catcher.as_ref().or(state.lead.as_ref());
            let has_room = index < MOST_NAMED || is_untried;
            if has_room && let Some(key) = name.map(key_of).or_else(|| state.catcher_key.clone()) {
                let place = keys.iter().position(|each| *each == key).unwrap_or(keys.len());
                if place == keys.len() {
                    keys.push(key);
                }
                letters += &place.to_string();
            }
        }
        let count = |test| self.progress.files.get(test).map(usize::to_string).unwrap_or_default();
        let files = scope.tests.iter().map(count).collect::<Vec<_>>().join("_");
        let (letters, files) = (letters.trim_end_matches('n'), files.trim_end_matches('_'));
        let body = format!("{}.{letters}.{}.{files}", u8::from(self.has_passed), keys.concat());
        format!("{body}-{}", digest((subject, &body)))
    }
}
