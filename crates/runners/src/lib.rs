//! What is known of each test runner, and how a package's scripts start one.

mod runner;
mod script;
mod setup;

pub use runner::Runner;
pub use script::commands_of;
pub use setup::{Command, TestSetup};
