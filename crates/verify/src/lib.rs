//! Whether tests fail when the code is wrong. This crate decides what is in scope, which run comes next and
//! what it shows. It starts no process itself, and writes only to a scratch folder and to its cache.

mod attempt;
mod baseline;
mod bench;
mod catch;
mod check;
mod clock;
mod compiled;
mod cursor;
mod evidence;
mod listing;
mod measured;
mod probing;
mod results;
mod running;
mod scope;
mod standing;
mod stored;
mod targets;
mod trial;
mod verdict;
mod warm;

pub use bench::{Batch, Processes};
pub use check::{Blocked, Check, Checking, Status};
pub use clock::Clock;
pub use evidence::with_stored_results;
pub use listing::listed;
pub use results::{Failure, Tally};
pub use scope::InScope;
pub use stored::{Cache, Recorder, now_in_millis};
pub use targets::{SetAside, Target};
pub use trial::Trial;
pub use verdict::{FaultState, Findings, Obstacle, Outcome, Remark, Verdict};
pub use warm::Fallback;
