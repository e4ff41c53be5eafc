//! Where a command may save its output. The command line asks before it does the work.

use acm_base::{Error, ErrorCode, Result, paths};
use acm_survey::{Inquiry, root_of};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::call::Call;
use crate::operation::Operation;

pub(crate) struct OutputFile;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Request {
    /// Repository, workspace or package folder.
    cwd: Option<String>,
    /// Relative to the folder that the command was started in.
    output: String,
    /// The user did not choose it.
    is_default: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Answer {
    file: String,
}

impl Operation for OutputFile {
    const NAME: &'static str = "output_file";
    const TITLE: &'static str = "The file to save in";
    const DESCRIPTION: &'static str = "The absolute path of `--output`, unless it leads outside.";

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "output": "report.html" })
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        let mut start = std::env::current_dir().map_err(Error::internal)?;
        if request.is_default != Some(true) {
            let file = start.join(&request.output);
            call.confine("--output", &file)?;
            return Ok(Answer { file: file.display().to_string() });
        }
        if call.confine("cwd", &start).is_err() {
            start = call.cwd(request.cwd.as_deref())?;
        }
        let file = paths::absolute(&start, &request.output);
        // A link in a fresh clone is not the user's choice, so it may not lead out even without `--root`.
        let repository = acm_base::Boundary::around(Some(root_of(&start).unwrap_or(&start)));
        if repository.holds(&file) && call.boundary().holds(&file) {
            return Ok(Answer { file: file.display().to_string() });
        }
        Err(Error::new(
            ErrorCode::InvalidPath,
            format!(
                "A link leads from {} out of the project, so nothing was written.",
                request.output
            ),
            "Remove the link, or pass another file as --output.",
        ))
    }
}
