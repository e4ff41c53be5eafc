//! What there is to know about Playwright specs, their config and their runs. This crate starts no process
//! and writes no file, and knows nothing of changes or coverage.

pub mod browsers;
pub mod config;
pub mod quality;
pub mod report;
pub mod scaffold;
