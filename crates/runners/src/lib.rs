//! This crate knows each test runner: how to spot it, how a package's scripts start it, which command runs
//! a file, and how to drive it. `each/` has one file for a runner. The crate reads no source code.

mod angular;
mod arguments;
mod calls;
mod chores;
mod command;
mod each;
mod events;
mod invocation;
mod orders;
mod outline;
mod parallel;
mod readiness;
mod runner;
mod script;
mod setup;
mod shell;
mod spec_start;
mod start;
mod target;
mod test_command;
mod watch;
mod wrappers;

pub use arguments::Argument;
pub use command::{Command, Selection};
pub use each::playwright::{exact_spec_pattern, literal_pattern};
pub use events::{
    Affected, Aspect, Effect, Event, Place, Reading, Spent, Status, Stop, TestResult, Thrown,
};
pub use invocation::Invocation;
pub use orders::{Orders, Pass, Warm};
pub use runner::{Runner, major_version};
pub use setup::TestSetup;
pub use spec_start::{SpecStart, backstage_apps_of};
pub use start::Start;
pub use target::Target;
pub use test_command::TestCommand;
pub use watch::{Comparison, Find, Witness};
