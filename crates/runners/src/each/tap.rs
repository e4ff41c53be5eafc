use super::Profile;
use crate::arguments::{Syntax, Values};
use crate::command::Writer;
use crate::major_version;

pub(crate) static PROFILE: Profile = Profile {
    title: "tap",
    package: Some("tap"),
    has_globals: false,
    exports_tests: |module| module == "tap",
    program: "tap",
    program_length: |words| (words.first()?.program() == "tap").then_some(1),
    syntax: Syntax {
        short: "R=reporter t=timeout j=jobs g=grep w=watch",
        values: Values::Only(
            "reporter timeout jobs grep node-arg rcfile coverage-report before after",
        ),
        choosers: "watch 100 check-coverage",
        ..Syntax::PLAIN
    },
    run_files: |writer, selection| {
        let files = writer.each("", selection.files);
        writer.around_options("", &format!("{} {files}", leniency(writer)))
    },
    ..Profile::USUAL
};

/// tap fails a run that leaves a line untested. Version 18 renamed the option that stops this.
fn leniency(writer: &Writer) -> &'static str {
    let folder = writer.repo.folder(&writer.setup.dir);
    let range = folder.manifest_json()["devDependencies"]["tap"].as_str();
    if range.and_then(major_version).is_some_and(|major| major < 18) {
        "--no-check-coverage"
    } else {
        "--allow-incomplete-coverage"
    }
}
