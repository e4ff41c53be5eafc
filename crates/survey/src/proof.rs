//! How the tests of a file did against its faults, as far as stored results say.

use acm_faults::Detached;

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
    /// How many more faults the same test would catch.
    pub alike: usize,
    /// What the tests lack.
    pub hint: String,
}

/// One piece of the change, which was tried undone.
pub struct Hunk {
    pub line: u32,
    pub last_line: u32,
    pub is_noticed: bool,
}
