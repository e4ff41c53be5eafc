//! The join of forest, changes, coverage and source: which files are in scope, what kind each is, and the
//! state of its lines. This crate knows nothing of work items or answers.

mod changed_tests;
mod classify;
mod components;
mod diff;
mod examine;
mod exemptions;
mod file_change;
mod handlers;
mod inquiry;
pub mod layers;
mod leaving;
mod left_out;
mod missing_report;
mod patch;
mod project;
mod proof;
mod scope;
mod skip;
mod subject;
mod warnings;
mod workspace;

pub use classify::classify;
pub use diff::{Diff, OldFile};
pub use examine::{Survey, Using};
pub use exemptions::Exemption;
pub use handlers::Handler;
pub use inquiry::Inquiry;
pub use left_out::{Cause, LeftOut};
pub use patch::Patch;
pub use project::{Project, load_config, root_of};
pub use proof::{Hunk, Left, Needs, Proof, Seen};
pub use scope::{Mode, Scope, ScopeArguments, ScopedFile};
pub use skip::Skip;
pub use subject::{Base, Examination, Examined, Protected, Subject};
pub use warnings::why_stale;
pub use workspace::Workspace;
