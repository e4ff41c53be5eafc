//! What changed in a git repository. This crate knows nothing of languages, coverage or packages.
//!
//! A backend only lists differing paths and reads blobs. Renames and changed lines are worked out once,
//! above the backends and on decoded text, so that libgit2 and the `git` executable cannot disagree.

mod backend;
mod base;
mod ci;
mod default_base;
mod edits;
mod history;
mod lines;
mod listing;
mod renames;
mod repo;
mod submodules;

pub use base::Base;
pub use ci::Ci;
pub use edits::Edits;
pub use lines::{LineChanges, changed_lines};
pub use listing::{ChangedFile, Include, Status};
pub use repo::{Repo, find_root};
