//! Reads coverage reports, finds which file each entry means, and merges entries. This crate never looks
//! inside a source file.

mod merge;
mod model;
mod read;
mod resolve;
mod wanted;

pub use merge::{distinct_runs, sum};
pub use model::{Branch, Entry, Format, Function, Record, Report, Statement, Tally, percent};
pub use read::{parse, read};
pub use resolve::{Claim, Origin, Resolution, resolve};
pub use wanted::Wanted;
