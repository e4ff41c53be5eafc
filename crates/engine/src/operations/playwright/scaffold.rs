use acm_base::prose::{code, count};
use acm_base::{Result, Warning, WarningCode, paths};
use acm_playwright::scaffold::{Feature, SHARED_FIXTURE};
use acm_survey::Inquiry;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Place, PlaywrightSetup};
use crate::call::Call;
use crate::operation::Operation;
use crate::output;

const USUAL_DIR: &str = "tests/e2e";

pub(crate) struct ScaffoldTestDomain;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Request {
    /// Such as user-profile.
    feature: String,
    /// Replace the feature's files. Default false.
    overwrite: Option<bool>,
    #[serde(flatten)]
    place: Place,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Answer {
    summary: String,
    /// Absolute. Other paths count from it.
    project_root: String,
    spec_path: String,
    created: Vec<String>,
    overwritten: Vec<String>,
    /// They exist, and are untouched.
    skipped: Vec<String>,
    next_steps: Vec<&'static str>,
}

/// The folder of the skeleton and the path of its spec, and whether the config runs that.
fn place(call: &Call, setup: &PlaywrightSetup, feature: &str) -> (String, String, bool) {
    let (inventory, config_path) = (setup.inventory(call), setup.config_path());
    let configs = inventory.configs(&setup.dir);
    let config = configs.iter().find(|config| Some(&config.path) == config_path.as_ref());
    let usual = paths::join(&setup.dir, USUAL_DIR);
    let listed = config.into_iter().flat_map(|config| config.test_dirs());
    let mut dirs: Vec<String> =
        listed.map(|dir| if dir == setup.dir { usual.clone() } else { dir.to_owned() }).collect();
    dirs.extend([usual, paths::join(&setup.dir, "e2e"), setup.dir.clone()]);
    let candidates = dirs.iter().flat_map(|dir| {
        let folders = [if paths::file_name(dir) == "specs" { "" } else { "specs" }, ""];
        let names = ["spec", "test", "e2e", "e2e.spec", "e2e-spec", "pw"]
            .map(|mark| format!("{feature}.{mark}.ts"));
        folders.into_iter().flat_map(move |folder| {
            names.clone().map(|name| (dir.clone(), paths::join(&paths::join(dir, folder), &name)))
        })
    });
    let candidates: Vec<(String, String)> = candidates.collect();
    let runs = |spec: &str| {
        config_path.is_none()
            || inventory.would_run(&setup.dir, spec, config_path.as_deref()) != Some(false)
    };
    let found = candidates.iter().find(|(_, spec)| runs(spec));
    let (dir, spec) = found.unwrap_or(&candidates[0]).clone();
    (dir, spec, found.is_some())
}

impl Operation for ScaffoldTestDomain {
    const NAME: &'static str = "scaffold_test_domain";
    const TITLE: &'static str = "Scaffold a Playwright feature";
    const DESCRIPTION: &'static str = "Writes a feature's page object, mock, API helper, fixture, factory and \
        `test.fixme` spec in the config's test folder. Only for a project without an e2e layout of its own. If it \
        fails, call check_playwright_config.";
    const READ_ONLY: bool = false;

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "feature": "checkout" })
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        let feature = Feature::new(&request.feature)?;
        let setup = PlaywrightSetup::open(call, &request.place)?;
        let (project, (dir, spec_path, is_run)) =
            (&setup.project, place(call, &setup, &request.feature));
        let files = feature.files(&dir, &spec_path, project.repo.is_module(&dir))?;
        for (path, _) in &files {
            output::writable(call, project, path)?;
        }
        let (mut created, mut overwritten, mut skipped) = (Vec::new(), Vec::new(), Vec::new());
        for (path, text) in files {
            let exists = project.repo.absolute(&path).exists();
            if exists && (request.overwrite != Some(true) || path.ends_with(SHARED_FIXTURE)) {
                skipped.push(path);
                continue;
            }
            output::write(call, project, &path, &text)?;
            if exists { &mut overwritten } else { &mut created }.push(path);
        }
        call.warn((!is_run).then(|| {
            Warning::about(
                &spec_path,
                WarningCode::SpecNotMatched,
                "The config does not run this spec yet. Add it to `testMatch`.",
            )
        }));
        Ok(Answer {
            summary: format!(
                "Wrote {} and kept {}. {} is a skeleton that tests nothing yet.",
                count(created.len() + overwritten.len(), "file"),
                skipped.len(),
                code(&spec_path)
            ),
            project_root: project.repo.root.display().to_string(),
            spec_path,
            created,
            overwritten,
            skipped,
            next_steps: vec![
                "Explore the running page with Playwright MCP, and fill in each TODO(scaffold).",
                "Turn `test.fixme` into `test`, and remove the @mcp-skeleton line.",
                "Call run_playwright_test and score_test_quality with `specPath`.",
            ],
        })
    }
}
