//! Any text as a Playwright JSON report, and as a Playwright config.
#![no_main]

use std::path::Path;

use acm_playwright::config::Config;
use acm_playwright::report::{Failure, Reading, Report};
use acm_source::Source;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for entry in Report::parse(text, Path::new("/absent")).iter().flat_map(|report| &report.entries) {
        Failure::of(entry, &Reading { may_open: &|_| false, warn: &drop });
    }
    if let Ok(config) = Config::read(&Source::new("playwright.config.ts", text.to_owned())) {
        config.setting(&["use", "trace"]);
        config.reporters();
        config.launches();
    }
});
