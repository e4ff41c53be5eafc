//! Whether tests fail when the code is wrong.
//!
//! A `Check` reads the records of the test files, and does what is missing: it asks a `Launcher` for a runner,
//! runs a batch of files under it, and notes what they show. Its answer comes from the records alone. This crate
//! starts no process itself, and writes only to scratch folders and to its cache.

mod batch;
mod breakable;
mod check;
mod clock;
mod compiled;
mod dangling;
mod evidence;
mod job;
mod launch;
mod listing;
mod probing;
mod protection;
mod protocol;
mod related;
mod results;
mod share;
mod sight;
mod sign;
mod specs;
mod standing;
mod stored;
mod targets;
mod test_code;
mod verdict;
mod warm;

pub use breakable::breakable_tests;
pub use check::{Blocked, Check, Settings, Status};
pub use clock::Clock;
pub use evidence::with_stored_results;
pub use listing::{Row, listed};
pub use protection::{Protection, Trying, Unfinished};
pub use related::{related_tests, tests_that_mattered};
pub use results::{Failure, Tally};
pub use share::{Shard, Share};
pub use sight::Sight;
pub use specs::{relate_specs, specs_to_run};
pub use stored::{Cache, Carried, now_in_millis};
pub use targets::{COMPONENT_LIMIT, SetAside, Target, Targets};
pub use verdict::{Fallback, FaultState, Findings, Obstacle, Outcome, Remark, StoppedAct, Verdict};
