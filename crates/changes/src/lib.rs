//! What changed in a git repository. This crate knows nothing of languages, coverage or packages.
//!
//! A backend only lists differing paths and reads blobs. Renames and changed lines are worked out once,
//! above the backends and on decoded text, so that libgit2 and the `git` executable cannot disagree.

mod backend;
mod base;
mod ci;
mod default_base;
mod git;
mod history;
mod later_writes;
mod lines;
mod listing;
mod renames;
mod submodules;

pub use base::Base;
pub use ci::Ci;
pub use git::{Git, find_root};
pub use later_writes::LaterWrites;
pub use lines::{LineChanges, changed_lines};
pub use listing::{ChangedFile, Include, Status};
