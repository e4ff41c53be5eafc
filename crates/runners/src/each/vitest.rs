use std::path::Path;
use std::{fs, io};

use acm_base::paths;
use acm_base::prose::shell_word;
use serde_json::json;

use super::{Driver, Profile, is_code, text_at};
use crate::Selection;
use crate::arguments::{Syntax, Values};
use crate::command::Writer;
use crate::shell::Word;

/// Vite may refuse a file from outside the project, and leaves one under `node_modules` to Node.
const REPORTER: &str = "node_modules/.automation-coverage/reporter.mjs";

pub(crate) static PROFILE: Profile = Profile {
    title: "Vitest",
    package: Some("vitest"),
    exports_tests: |module| module == "vitest",
    config: |path| {
        let stems = ["vitest.config", "vite.config", "vitest.workspace", "vitest.projects"];
        let is_named = stems.contains(&paths::stem(path));
        (is_named && (is_code(path) || path.ends_with(".json"))).then_some(true)
    },
    program: "vitest run",
    program_length,
    syntax: Syntax {
        short: "c=config r=root t=testNamePattern w=watch u=update",
        values: Values::AllBut(
            "allowOnly cache color coverage dangerouslyIgnoreUnhandledErrors disableConsoleIntercept dom \
            expandSnapshotDiff fileParallelism globals hideSkippedTests isolate logHeapUsage open \
            passWithNoTests printConsoleTrace run sinceLastRun threads typecheck ui update watch",
        ),
        lists: "",
        choosers: "watch run ui open changed lastFailed sinceLastRun shard",
    },
    run_files,
    write_report: |writer| writer.around_options(mode(writer), coverage(writer)),
    coverage_packages: &["@vitest/coverage-v8", "@vitest/coverage-istanbul"],
    driver: Some(Driver {
        oldest_major: 1,
        versions: "Vitest 1 to 5",
        overruled: "watch run ui open api changed lastFailed sinceLastRun shard coverage reporter outputFile update bail \
            cache fsModuleCache experimental.fsModuleCache allowOnly typecheck",
        arguments: |start, additions| {
            let fixed = "--run --allowOnly --no-coverage.enabled";
            let reporter = format!("--reporter={}", additions.folder.join(REPORTER).display());
            // Vitest's cache of modules on disk is keyed by the real text, and would keep the served text
            // under that key.
            let cache = match start.version() {
                Some(version) if version >= (5, 0) => Some("--fsModuleCache=false"),
                Some((4, _)) => Some("--experimental.fsModuleCache=false"),
                _ => None,
            };
            // An older Vitest refuses an option that it does not know.
            let newer = [((1, 6), "--no-cache"), ((5, 1), "--sinceLastRun=false")].into_iter();
            let known = newer.filter(|(since, _)| start.version().is_some_and(|it| it >= *since));
            start.again_with(
                fixed
                    .split(' ')
                    .chain(cache)
                    .chain(known.map(|it| it.1))
                    .chain([reporter.as_str()]),
            )
        },
    }),
    ..Profile::USUAL
};

pub(crate) fn write_reporter(folder: &Path, adapters: &Path) -> io::Result<()> {
    let (file, preload) =
        (folder.join(REPORTER), json!(adapters.join("preload.cjs").to_string_lossy()));
    fs::create_dir_all(file.parent().unwrap_or(folder))?;
    let text = format!(
        "import {{ createRequire }} from 'node:module';\nexport default createRequire(import.meta.url)({preload}).VitestReporter;\n"
    );
    fs::write(file, text)
}

fn program_length(words: &[Word]) -> Option<usize> {
    let has_mode = ["run", "watch", "dev"].contains(&text_at(words, 1));
    let first = words.first()?;
    let is_vitest = first.program() == "vitest" || first.text.contains("node_modules/vitest/");
    is_vitest.then_some(1 + usize::from(has_mode))
}

/// Gives the word that makes Vitest run once and exit.
fn mode(writer: &Writer) -> &'static str {
    let invocation = writer.invocation;
    match text_at(&invocation.program, 1) {
        "run" => "",
        "" if !invocation.is_opaque => "run",
        _ => "--run",
    }
}

/// Vitest refuses an option that is given twice.
fn coverage(writer: &Writer) -> &'static str {
    let is_given = writer.invocation.arguments.iter().any(|argument| {
        argument
            .name
            .as_deref()
            .is_some_and(|name| ["coverage", "coverage.enabled"].contains(&name))
    });
    if is_given { "" } else { "--coverage" }
}

/// The files come first, because an option such as `--silent` would take one for its value. Vitest runs
/// every test whose path contains one of them.
fn run_files(writer: &Writer, selection: &Selection) -> String {
    let first = format!("{} {}", mode(writer), writer.each("", selection.files));
    let exclude = |other: &String| format!("--exclude {}", shell_word(&writer.relative(other)));
    let excluded: Vec<String> = selection.look_alikes.iter().map(exclude).collect();
    writer.around_options(first.trim_start(), &excluded.join(" "))
}
