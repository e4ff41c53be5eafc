//! Whether tests fail when the code is wrong. This crate decides which run comes next and what it shows.
//! It starts no process itself, and writes only to a scratch folder.

mod cursor;
mod launch;
mod results;
mod trial;
mod verdict;

pub use launch::Launcher;
pub use results::{Failure, Tally};
pub use trial::{Limits, Suite, Target, Trial};
pub use verdict::{Findings, Outcome, Tried, Verdict};
