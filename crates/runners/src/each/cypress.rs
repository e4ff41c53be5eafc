use acm_base::paths;
use acm_base::prose::shell_word;

use super::{Profile, is_code};

pub(crate) static PROFILE: Profile = Profile {
    title: "Cypress",
    package: Some("cypress"),
    drives_a_browser: true,
    config: |path| (paths::stem(path) == "cypress.config" && is_code(path)).then_some(true),
    program: "cypress run",
    run_files: |writer, selection| {
        let specs: Vec<String> = selection.files.iter().map(|file| writer.relative(file)).collect();
        let kind = if selection.project == Some("component") { "--component" } else { "" };
        writer.around_options(kind, &format!("--spec {}", shell_word(&specs.join(","))))
    },
    ..Profile::USUAL
};
