//! Describes `node --test`, also as `tsx --test` and behind `borp`.

use acm_base::paths;

use super::{Driver, Profile, borp};
use crate::arguments::{Syntax, Values};
use crate::command::Writer;
use crate::shell::Word;
use crate::{Invocation, Selection};

pub(crate) static PROFILE: Profile = Profile {
    title: "node:test",
    has_globals: false,
    exports_tests: |module| module == "node:test",
    config: |path| [".borp.yaml", ".borp.yml"].contains(&paths::file_name(path)).then_some(true),
    program: "node",
    program_length,
    syntax: Syntax {
        short: "r=require C=conditions",
        values: Values::Only(
            "require import loader experimental-loader conditions env-file env-file-if-exists tsconfig \
            disable-warning test-reporter test-reporter-destination test-name-pattern test-skip-pattern \
            test-concurrency test-timeout test-shard test-isolation experimental-test-isolation \
            test-global-setup test-coverage-include test-coverage-exclude test-coverage-lines \
            test-coverage-branches test-coverage-functions test-rerun-failures watch-path",
        ),
        lists: "",
        choosers: "test watch watch-path test-shard test-rerun-failures",
    },
    run_files,
    driver: Some(Driver {
        oldest_major: 0,
        versions: "node:test on Node 20 to 24",
        overruled: "test watch watch-path test-shard test-rerun-failures test-reporter \
            test-reporter-destination test-update-snapshots test-isolation experimental-test-isolation \
            experimental-test-coverage test-coverage-include test-coverage-exclude test-coverage-lines \
            test-coverage-branches test-coverage-functions",
        is_given_files: true,
        arguments: |start| {
            // Node reads the drive of a Windows path as the scheme of a URL.
            let path =
                start.adapters.join("node-reporter.mjs").display().to_string().replace('\\', "/");
            let escaped = path.replace('%', "%25").replace('#', "%23").replace('?', "%3F");
            let url = format!("file:///{}", escaped.trim_start_matches('/'));
            vec![format!("--test-reporter={url}"), "--test".to_owned()]
        },
    }),
    ..Profile::USUAL
};

fn program_length(words: &[Word]) -> Option<usize> {
    let is_node = ["node", "tsx"].contains(&words.first()?.program());
    (is_node && words.iter().any(|word| word.text == "--test")).then_some(1)
}

/// Node 20 reads a path as it is, and later versions read it as a glob. Without `--test`, all of them run
/// one file as it is.
fn run_files(writer: &Writer, selection: &Selection) -> String {
    let files = writer.each("", selection.files);
    if borp::is_needed_for(writer.invocation, selection.files) {
        let invocation =
            Invocation { program: vec![Word::literal("borp")], ..writer.invocation.clone() };
        return Writer { invocation: &invocation, ..*writer }.around_options("", &files);
    }
    if selection.files.len() == 1 && files.contains(['[', '{']) {
        return writer.around_options("", &files);
    }
    writer.around_options("", &format!("--test {}", files.replace('[', "[[]")))
}
