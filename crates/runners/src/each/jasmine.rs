use acm_base::paths;

use super::Profile;
use crate::arguments::{Syntax, Values};

pub(crate) static PROFILE: Profile = Profile {
    title: "Jasmine",
    package: Some("jasmine"),
    config: |path| {
        (paths::stem(path) == "jasmine" && paths::parent(path).ends_with("spec/support"))
            .then_some(true)
    },
    program: "jasmine",
    program_length: |words| (words.first()?.program() == "jasmine").then_some(1),
    syntax: Syntax { values: Values::Only("config require helper"), ..Syntax::PLAIN },
    ..Profile::USUAL
};
