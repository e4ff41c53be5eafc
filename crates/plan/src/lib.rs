//! From gaps to work items: which layer, in which order, where the test goes and what it must catch.
//! No code here tests a layer's id, and the wording of briefs lives in `templates/`.

mod brief;
mod classify;
mod faults;
mod item;
mod layers;
mod placement;
mod planner;
mod rank;
mod removal;
mod skip;
mod template;
mod wording;

pub use classify::classify;
pub use faults::Fault;
pub use item::{Action, WorkItem};
pub use planner::{Choice, Examined, Finding, Plan, Planner, Subject};
pub use skip::{Skip, SkipCode, exclusion};
pub use wording::principles;
