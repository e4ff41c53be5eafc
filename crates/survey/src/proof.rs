//! How the tests of a file did against its faults, as far as stored results say.

use acm_faults::Detached;
use acm_runners::Witness;
use acm_source::Source;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub struct Proof {
    /// The faults that a test must still catch. The most telling come first.
    pub left: Vec<Left>,
    /// Every fault that no test reaches, and every one that is missed. One of `left` stands for several.
    pub unreached: Vec<Detached>,
    pub missed: Vec<Detached>,
    pub caught: usize,
    /// The lines that need not run, since all of their faults are dismissed.
    pub excused: Vec<u32>,
    /// Whether each fault on its lines was tried. The change undone may not have been, as in a refactor.
    pub is_whole: bool,
    /// Whether nothing at all is left to try or to write.
    pub is_proven: bool,
    /// The tests that run the file's functions. Tests that run more of them come first.
    pub tests: Vec<String>,
    /// The tests among `tests` that run a function with a line in scope.
    pub tests_of_the_change: Vec<String>,
    /// How many more tests load the file, and have yet to run.
    pub waiting_tests: usize,
    pub hunks: Vec<Hunk>,
}

pub struct Left {
    pub fault: Detached,
    pub is_reached: bool,
    /// It is a fault of unchanged code, which a test of the base caught.
    pub is_lost: bool,
    /// The faults that share its row.
    pub others: Vec<Detached>,
    /// What the tests lack.
    pub hint: String,
    pub seen: Seen,
    /// A search has found no input for it.
    pub is_fruitless: bool,
}

impl Left {
    /// The ids of all faults of its row, unless it is the only one. `source` is the one that it lies in.
    pub fn shared_ids(&self, source: &Source) -> Vec<String> {
        let own = (!self.others.is_empty()).then_some(&self.fault);
        own.into_iter().chain(&self.others).map(|it| it.within(source).id()).collect()
    }
}

/// One piece of the change, which was tried undone.
pub struct Hunk {
    pub line: u32,
    pub last_line: u32,
    pub is_noticed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Needs {
    Assertion,
    Input,
}

/// The part of a row that says what was seen of a missed fault.
#[derive(Clone, Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Seen {
    /// `assertion`: a test already gets the difference. `input`: none does.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub needs: Option<Needs>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub witness: Option<Witness>,
    /// A test in which it differs to no effect.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub absorbed_in: Option<String>,
}
