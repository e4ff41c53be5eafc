use acm_base::paths;
use acm_base::prose::shell_word;

use super::{Profile, text_at};
use crate::arguments::{Syntax, Values};

pub(crate) static PROFILE: Profile = Profile {
    title: "Bun",
    exports_tests: |module| module == "bun:test",
    config: |path| (paths::stem(path) == "bunfig").then_some(true),
    program: "bun test",
    program_length: |words| {
        (text_at(words, 0) == "bun" && text_at(words, 1) == "test").then_some(2)
    },
    syntax: Syntax {
        values: Values::Only("preload timeout env-file t test-name-pattern rerun-each"),
        choosers: "watch",
        ..Syntax::PLAIN
    },
    // Bun takes a bare name for a filter.
    run_files: |writer, selection| {
        let word = |file: &&str| shell_word(&format!("./{}", writer.relative(file)));
        writer.around_options("", &selection.files.iter().map(word).collect::<Vec<_>>().join(" "))
    },
    write_report: |writer| writer.around_options("", "--coverage --coverage-reporter=lcov"),
    ..Profile::USUAL
};
