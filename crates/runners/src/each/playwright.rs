use acm_base::prose::shell_word;

use super::{Driver, Profile, config_named, text_at};
use crate::arguments::{Syntax, Values};
use crate::command::Writer;
use crate::shell::{Word, words_of};
use crate::{Invocation, Runner, Selection};

pub(crate) static PROFILE: Profile = Profile {
    title: "Playwright",
    package: Some("@playwright/test"),
    has_globals: false,
    drives_a_browser: true,
    exports_tests: |module| {
        ["@playwright/test", "playwright/test"].contains(&module)
            || module.starts_with("@playwright/experimental-ct")
    },
    config: |path| config_named(path, "playwright", ".config"),
    program: "playwright test",
    syntax: Syntax {
        short: "c=config g=grep j=workers u=update-snapshots",
        values: Values::Only(
            "browser config global-timeout grep grep-invert max-failures output project repeat-each reporter \
             retries shard timeout trace tsconfig workers",
        ),
        lists: "project",
        choosers: "config",
    },
    run_files,
    driver: Some(Driver {
        oldest_major: 1,
        versions: "Playwright 1.49 and later",
        overruled: "config reporter output retries repeat-each workers shard max-failures x trace headed \
                    forbid-only global-timeout last-failed only-changed update-snapshots fail-on-flaky-tests",
        // The adapter puts a config of its own around the one that it finds under this spelling.
        arguments: |start, _| {
            let given = PROFILE.syntax.read(&words_of(&start.arguments));
            let config =
                given.iter().find(|it| it.is_one_of("config")).and_then(|it| it.values.first());
            start.again_with(config.into_iter().flat_map(|path| ["--config", path]))
        },
    }),
    ..Profile::USUAL
};

/// Reads a start that runs specs to their end. Only a command for specs looks for one, so that a `test` script which
/// ends in Playwright is still taken for that of the unit tests.
pub(crate) fn invocation_at(words: &[Word], dir: &str) -> Option<Invocation> {
    let is_start = words.first()?.program() == "playwright" && text_at(words, 1) == "test";
    let (program, rest) = words.split_at_checked(2).filter(|_| is_start)?;
    let invocation = Invocation::new(Runner::Playwright, dir, program.to_vec(), rest);
    let has_other_aim =
        invocation.arguments.iter().any(|it| it.is_one_of("ui debug list update-snapshots"));
    (!has_other_aim).then_some(invocation)
}

/// Playwright runs every test whose path matches an argument, so beside a look-alike the whole path is given.
fn run_files(writer: &Writer, selection: &Selection) -> String {
    let pattern = |file: &&str| {
        if selection.look_alikes.is_empty() {
            escaped(&writer.relative(file))
        } else {
            exact_spec_pattern(&writer.repo.absolute_text(file))
        }
    };
    let config = selection.config.map(|config| writer.each("--config ", &[config]));
    let project = selection.project.map(|name| format!("--project={name}"));
    let words = selection.files.iter().map(pattern).chain(project).map(|word| shell_word(&word));
    writer.around_options(&config.unwrap_or_default(), &words.collect::<Vec<_>>().join(" "))
}

/// Playwright reads each argument as a regular expression.
fn escaped(path: &str) -> String {
    let escape = |c: char| "\\^$*+?()[]{}|".contains(c).then_some('\\').into_iter().chain([c]);
    path.chars().flat_map(escape).collect()
}

/// Writes a regular expression that matches `text` literally.
pub fn literal_pattern(text: &str) -> String {
    escaped(text).replace('.', "\\.")
}

/// Writes the argument that makes Playwright run this one file.
pub fn exact_spec_pattern(absolute: &str) -> String {
    format!("^{}$", literal_pattern(absolute))
}
