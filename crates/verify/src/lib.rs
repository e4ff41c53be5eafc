//! Whether tests fail when the code is wrong. This crate decides what is in scope, which run comes next and
//! what it shows. It starts no process itself, and writes only to a scratch folder.

mod attempt;
mod baseline;
mod bench;
mod catch;
mod clock;
mod compiled;
mod cursor;
mod probing;
mod results;
mod running;
mod scope;
mod targets;
mod trial;
mod verdict;
mod warm;

pub use bench::{Batch, Processes};
pub use clock::Clock;
pub use results::{Failure, Tally};
pub use scope::InScope;
pub use targets::{SetAside, Target};
pub use trial::Trial;
pub use verdict::{Findings, Obstacle, Outcome, Remark, Tried, Verdict};
pub use warm::Fallback;
