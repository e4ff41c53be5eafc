//! A check, for a person: its answer, and the same on the changed source.

use acm_base::{Error, Result};
use acm_survey::Exemption;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::review::Review;
use super::{Format, mutation_report, sarif, view, within_a_comment};
use crate::call::Call;
use crate::operation::Operation;
use crate::operations::check_changes::{self, Wording};
use crate::pages;

pub(crate) struct RenderCheck;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum CheckFormat {
    Markdown,
    Github,
    Html,
    MutationReport,
    Sarif,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Request {
    #[serde(flatten)]
    check: check_changes::Request,
    /// What to render it as.
    formats: Vec<CheckFormat>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Answer {
    #[serde(flatten)]
    check: check_changes::Answer,
    /// One for each format.
    texts: Vec<String>,
}

impl Operation for RenderCheck {
    const NAME: &'static str = "render_check";
    const TITLE: &'static str = "Render a check";
    const DESCRIPTION: &'static str =
        "A check as Markdown, GitHub annotations, HTML or a standard report.";
    const READ_ONLY: bool = false;

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "formats": ["html"] })
    }

    fn run(call: &Call, Request { check, formats }: Request) -> Result<Answer> {
        check_changes::conduct(call, &check, |check, wording| {
            let review = Review::of(wording)?;
            let page = |name: &str, format: Format| {
                pages::render(name, facts_of(call, (&check, wording, &review), format)?)
            };
            let render = |format: &CheckFormat| match format {
                CheckFormat::Markdown => page("check.md", Format::Markdown).map(within_a_comment),
                CheckFormat::Github => page("check-annotations.txt", Format::Github),
                CheckFormat::Html => page("report.html", Format::Html),
                CheckFormat::MutationReport => {
                    Ok(mutation_report::of(wording, &review)?.to_string())
                }
                CheckFormat::Sarif => {
                    Ok(sarif::of(wording, &review, &call.warnings())?.to_string())
                }
            };
            let texts = formats.iter().map(render).collect::<Result<_>>()?;
            Ok(Answer { check, texts })
        })
    }
}

fn facts_of(
    call: &Call,
    (answer, wording, review): (&check_changes::Answer, &Wording, &Review),
    format: Format,
) -> Result<minijinja::Value> {
    let survey = wording.planned.survey;
    let view = view::of(call, survey, Some(wording.planned), format == Format::Html)?;
    // The check's own summary starts with the exemptions.
    let summary = survey.patch_summary().replacen(&Exemption::lead(&survey.exemptions), "", 1);
    let check = serde_json::to_value(answer).map_err(Error::internal)?;
    let left_out = format.naming(answer.left_out.clone(), survey.mode);
    Ok(
        minijinja::context! { check, review, left_out, summary, ..minijinja::Value::from_serialize(view) },
    )
}
