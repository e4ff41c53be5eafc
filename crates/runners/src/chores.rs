//! Knows the commands of a test script that are no test run, and what leaving them out would do.

use acm_base::paths;

use crate::calls::dispatches;
use crate::shell::{Step, Word, is_listed};

/// These programs read the code or run other tests, and leave nothing that the tests need.
pub(crate) const CHECKS: &str = "eslint oxlint biome prettier oxfmt dprint standard semistandard ts-standard xo \
    stylelint markdownlint markdownlint-cli2 remark cspell knip publint attw depcheck madge sherif tslint \
    jshint tsd tstyche flow svelte-check size-limit license-checker lockfile-lint playwright cypress \
    echo printf true exit clear pwd";
/// These programs write a build, or check types. A test that loads a build is reported when it runs.
const BUILDS: &str = "tsc tsgo vue-tsc tsup tsdown unbuild obuild rollup rolldown esbuild babel swc \
    webpack microbundle tshy";
const HARMLESS_TASKS: &str = "test lint build typecheck tsc";
const DISPOSABLE: [&str; 7] = ["coverage", ".nyc_output", "dist", "build", "lib", "out", "reports"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Chore {
    /// The command sets up the shell of its own script.
    Sets,
    /// The command makes a folder, and can be repeated.
    Prepares,
    /// The tests get the same variables and reach the same things without the command.
    Harmless,
}

/// `words` are those of `step` from its program on. The result is `None` for an unknown command.
pub(crate) fn chore_of(step: &Step, words: &[Word]) -> Option<Chore> {
    let Some((program, rest)) = words.split_first() else { return Some(Chore::Sets) };
    let has = |text: &str| rest.iter().any(|word| word.text == text);
    let name = program.program();
    let is_harmless = match name {
        "export" | "unset" | "set" | "source" | "." | "cd" | "ulimit" | "umask" => {
            return Some(Chore::Sets);
        }
        "mkdirp" => return Some(Chore::Prepares),
        "mkdir" if has("-p") => return Some(Chore::Prepares),
        "rm" | "rimraf" | "del" | "del-cli" | "premove" => rest.iter().all(is_disposable),
        "backstage-cli" | "next" | "ng" | "nest" | "vite" => {
            ["lint", "build", "clean"].into_iter().any(has)
        }
        // SvelteKit's Vite plugin writes the same files when it starts.
        "svelte-kit" => has("sync"),
        "jest" => has("--clearCache"),
        "vitest" => has("typecheck") || has("bench"),
        _ => {
            dispatches(&step.words, HARMLESS_TASKS)
                || dispatches(words, HARMLESS_TASKS)
                || is_listed(name, CHECKS)
                || is_listed(name, BUILDS)
        }
    };
    (is_harmless && !program.is_own_script() && !step.writes_a_file).then_some(Chore::Harmless)
}

fn is_disposable(word: &Word) -> bool {
    let path = paths::normalize(&word.text);
    word.text.starts_with('-') || DISPOSABLE.iter().any(|folder| paths::contains(folder, &path))
}
