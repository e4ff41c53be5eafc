use super::{Profile, config_named};
use crate::arguments::Syntax;

pub(crate) static PROFILE: Profile = Profile {
    title: "WebdriverIO",
    package: Some("@wdio/cli"),
    drives_a_browser: true,
    config: |path| config_named(path, "wdio", ".conf"),
    program: "wdio run",
    // WebdriverIO takes its config as a word of its own, and not as an option.
    syntax: Syntax { choosers: "config", ..Syntax::PLAIN },
    run_files: |writer, selection| {
        let config = selection.config.map(|config| writer.each("", &[config]));
        writer.around_options(
            config.as_deref().unwrap_or("wdio.conf.js"),
            &writer.each("--spec ", selection.files),
        )
    },
    ..Profile::USUAL
};
