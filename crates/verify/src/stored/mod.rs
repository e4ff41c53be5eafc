//! Results that outlast a call. A test file's record holds for as long as all of its inputs are the same.

mod cache;
mod carried;
mod inputs;
mod record;
mod recorder;
mod sealed;

pub use cache::Cache;
pub use carried::Carried;
pub(crate) use inputs::{Installed, Present, hash};
pub use record::now_in_millis;
pub(crate) use record::{Entry, Mark, Record, Records, Turn, today, version_of};
pub(crate) use recorder::Recorder;
