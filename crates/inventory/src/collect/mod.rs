//! Works out what each runner's `describe`, `test` and their modifiers do when a file is loaded.

mod api;
mod body;
mod declare;
mod display;
mod options;
mod table;
mod tree;

pub(crate) use api::{Api, Site, api_of, module_api, named_api};
pub(crate) use body::declares_tests;
pub(crate) use declare::call;
pub(crate) use display::json_text;
pub(crate) use tree::{Mark, Mode, Node, Tree};
