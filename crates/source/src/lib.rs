//! What a source file holds: which lines are code that runs, how that code nests and branches, and what
//! it imports. This crate knows nothing of git, coverage reports or layers.

mod facts;
mod ignore_comments;
mod imports;
mod lines;
mod nesting;
mod parse;
mod regions;
pub mod script;
mod store;
mod unparsed;

pub use facts::{Branch, Deed, Facts, Guard, LineKind, Region, RegionId, RegionKind, Span};
pub use imports::Import;
pub use parse::{PARSER_STACK_BYTES, is_code, is_script};
pub use store::{Cache, Source, Store};
