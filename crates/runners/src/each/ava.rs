use super::{Profile, config_named};
use crate::arguments::{Syntax, Values};

pub(crate) static PROFILE: Profile = Profile {
    title: "AVA",
    package: Some("ava"),
    has_globals: false,
    exports_tests: |module| module == "ava",
    config: |path| config_named(path, "ava", ".config"),
    program: "ava",
    program_length: |words| (words.first()?.program() == "ava").then_some(1),
    syntax: Syntax {
        short: "c=concurrency m=match T=timeout w=watch",
        values: Values::Only("config concurrency match timeout node-arguments"),
        choosers: "watch",
        ..Syntax::PLAIN
    },
    ..Profile::USUAL
};
