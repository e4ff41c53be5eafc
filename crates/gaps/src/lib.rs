//! Whether each line ran. Whatever a current report does not prove to have run is never called covered.
//! This crate knows nothing of packages or layers.

mod compiled;
mod find;
mod gap;
mod infer;
mod observe;
mod reports;
mod staleness;
mod states;
mod template;
mod writers;

pub use find::Search;
pub use gap::{Evidence, Gap};
pub use infer::Reach;
pub use reports::{Dated, Reports};
pub use staleness::{Freshness, Staleness, is_written_after};
