//! From gaps to work items: which layer, in which order, where the test goes and what it must catch.
//! No code here tests a layer's id, and the wording of briefs lives in `templates/`.

mod access;
mod brief;
mod browser;
mod command;
mod faults;
mod item;
mod layers;
mod naming;
mod placement;
mod planner;
mod rank;
mod removal;
mod settings;
mod suite;
mod template;
mod window;
mod wording;

pub use item::{Action, WorkItem};
pub use planner::{Choice, Plan, Planner, Sources};
pub use wording::principles;
