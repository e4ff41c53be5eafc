use acm_base::{Result, lock, paths};
use acm_survey::Project;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::PlaywrightSetup;
use crate::call::{Call, PROJECT_ROOT};
use crate::operation::Operation;

pub(crate) struct SetProjectRoot;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Request {
    /// The project's folder.
    path: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Answer {
    summary: String,
    project_root: String,
    /// The Playwright config that applies there, relative to it.
    config_path: Option<String>,
}

impl Operation for SetProjectRoot {
    const NAME: &'static str = "set_project_root";
    const TITLE: &'static str = "Set the default folder";
    const DESCRIPTION: &'static str = "Sets the default cwd of every tool until the server ends. Writes nothing, \
        and cannot leave --root. If it fails, pass an absolute path.";

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "path": "/repo" })
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        // The folder is checked here first, so that an error names `path` and not `cwd`.
        call.folder("path", Some(&request.path))?;
        let project = Project::open(call, Some(&request.path), None)?;
        let project = PlaywrightSetup::if_a_project("path", project)?;
        let dir = project.repo.absolute(&project.cwd);
        *lock(&PROJECT_ROOT) = Some(dir.clone());
        Ok(Answer {
            summary: format!("The default `cwd` is now {}.", dir.display()),
            project_root: dir.display().to_string(),
            config_path: project
                .repo
                .nearest_playwright_config(&project.cwd)
                .map(|path| paths::relative(&project.cwd, &path)),
        })
    }
}
