use super::Profile;
use crate::arguments::{Syntax, Values};

pub(crate) static PROFILE: Profile = Profile {
    title: "tape",
    package: Some("tape"),
    has_globals: false,
    exports_tests: |module| module == "tape",
    program: "tape",
    program_length: |words| (words.first()?.program() == "tape").then_some(1),
    syntax: Syntax {
        short: "r=require i=ignore",
        values: Values::Only("require import ignore ignore-pattern"),
        ..Syntax::PLAIN
    },
    ..Profile::USUAL
};
