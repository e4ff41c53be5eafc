//! The stages that the planning tools share: which files are in scope, and the state of their lines.

mod edits;
mod examine;
mod patch;
mod scope;
mod warnings;

pub(crate) use examine::{Survey, Using};
pub(crate) use patch::Patch;
pub(crate) use scope::{Mode, Scope, ScopeArguments};
pub(crate) use warnings::why_stale;
