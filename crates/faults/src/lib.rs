//! The wrong versions of a script that its tests should notice: where they are, what they are called in
//! words, and the text that switches them on. This crate runs nothing, and knows nothing of layers.

mod bindings;
mod catalog;
mod circumstances;
mod dismissal;
mod fault;
mod filters;
mod heads;
mod macros;
mod operators;
mod proposed;
mod quiet;
mod switch;
mod undo;
mod uses;
mod watch;
mod words;

pub use bindings::uses_global;
pub use catalog::{in_all_of, is_about_access, on_lines, quiet_lines, shortlist};
pub use circumstances::{Circumstances, Trigger};
pub use dismissal::{Dismissals, Listed, is_only_a_dismissal};
pub use fault::{Behaviour, Detached, Edit, Fault, Group, Kind};
pub use filters::Filter;
pub use proposed::proposed;
pub use switch::{Instrumented, Points, instrument, served_alone, served_as_edited};
pub use undo::{Before, Modules, undone};
pub use uses::{Name, Provider, names_in};
pub use watch::{Site, Vocabulary, offering, watched_source, watched_test};
pub use words::{Description, FaultEdit};
