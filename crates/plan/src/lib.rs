//! From gaps to work items: which layer, in which order, where the test goes and what it must catch.
//! No code here tests a layer's id, and the wording of briefs lives in `templates/`.

mod access;
mod approach;
mod brief;
mod browser;
mod command;
mod components;
mod examples;
mod faults;
mod habit;
mod harness;
mod history;
mod item;
mod layer_folder;
mod libraries;
mod naming;
mod parts;
mod placement;
mod planner;
mod rank;
mod reaching;
mod removal;
mod settings;
mod snippet;
mod template;
#[cfg(test)]
mod tests;
mod window;
mod wording;

pub use faults::Task;
pub use item::{Action, ListedItem, WorkItem};
pub use placement::Placement;
pub use planner::{Choice, Plan, Planner};
pub use wording::principles;
