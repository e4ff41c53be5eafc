//! Which test files exist, which layer each belongs to, and which source each is about. Nothing is run.

mod names;
mod scan;

pub use names::{is_own_test, subject_of};
pub use scan::{Inventory, TestFile};
