//! Any `.automation-coverage.yaml`.
#![no_main]

use std::path::Path;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(config) = acm_forest::Config::parse(text, Path::new("/absent/config.yaml")) else { return };
    for layer in &config.layers {
        assert!(!layer.id.is_empty());
        layer.test_globs.specificity("src/a.test.ts");
    }
});
