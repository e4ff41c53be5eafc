//! What a source file holds: which lines are code that runs, how that code nests and branches, and what
//! it imports. This crate knows nothing of git, coverage reports or layers.

mod assertions;
mod calls;
mod cases;
mod component;
mod facts;
mod ignore_comments;
mod imports;
mod lines;
mod logic;
mod nesting;
mod outline;
mod parse;
mod regions;
pub mod script;
mod shape;
mod store;
mod traits;
mod unparsed;
mod unseen;
mod usages;

pub use calls::{CallSite, Calls, Fate, Given};
pub use cases::{Case, Cases, Code, Growth, Setting, Taken, is_a_route};
pub use component::{
    Component, Dialect, Expression, Freedom, Part, Purpose, Role, ScriptBlock, TEMPLATE_NAME,
    is_component,
};
pub use facts::{Branch, Facts, Guard, LineKind, Region, RegionId, RegionKind, Span};
pub use imports::Import;
pub use lines::LineIndex;
pub use outline::{Handle, Mentions, Outline};
pub use parse::{
    PARSER_STACK_BYTES, ParseError, is_code, is_script, is_script_or_component, with_component,
    with_tree,
};
pub use shape::{Declaration, Shape, jsx_text};
pub use store::{Cache, MAX_SOURCE_BYTES, Source, Store};
pub use traits::{Traits, is_hook_name, route_of};
pub use unseen::Unseen;
pub use usages::{Holder, Usages, Visibility};
