//! A check, for a person: its answer, and the same on the changed source.

use acm_base::{Error, Result};
use acm_survey::Exemption;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Format, view};
use crate::call::Call;
use crate::operation::Operation;
use crate::operations::check_changes;

pub(crate) struct RenderCheck;

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Request {
    #[serde(flatten)]
    check: check_changes::Request,
    /// What to render it as.
    format: Format,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Answer {
    #[serde(flatten)]
    check: check_changes::Answer,
    text: String,
}

impl Operation for RenderCheck {
    const NAME: &'static str = "render_check";
    const TITLE: &'static str = "Render a check";
    const DESCRIPTION: &'static str = "A check as Markdown, GitHub annotations or HTML.";
    const READ_ONLY: bool = false;

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "format": "html" })
    }

    fn run(call: &Call, Request { check, format }: Request) -> Result<Answer> {
        check_changes::conduct(call, &check, |check, planned| {
            let view = view::of(call, planned.survey, Some(planned), format == Format::Html)?;
            // The check's own summary starts with the exemptions.
            let lead = Exemption::lead(&planned.survey.exemptions);
            let summary = planned.survey.patch_summary().replacen(&lead, "", 1);
            let facts = serde_json::to_value(&check).map_err(Error::internal)?;
            let left_out = format.naming(check.left_out.clone(), planned.survey.mode);
            let text = format.render(
                minijinja::context! { check => facts, left_out, summary, ..minijinja::Value::from_serialize(view) },
            )?;
            Ok(Answer { check, text })
        })
    }
}
