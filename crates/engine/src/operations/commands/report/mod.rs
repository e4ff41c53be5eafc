//! The gaps and the plan, for a person: as Markdown, as GitHub annotations or as a page.

mod check;
mod mutation_report;
mod review;
mod sarif;
mod view;

use acm_base::Result;
use acm_changes::Include;
use acm_survey::{LeftOut, Mode, ScopeArguments};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub(crate) use self::check::RenderCheck;
use crate::call::Call;
use crate::operation::Operation;
use crate::operations::evidence::survey_with_evidence;
use crate::operations::planning::with_plan;
use crate::pages;

/// GitHub refuses a comment of more than 65,536 characters.
const MOST_MARKDOWN_CHARS: usize = 60_000;
/// A reviewer should see each changed file that is left out, so their names get much room.
const LEFT_OUT_CHARS_OF_A_DIFF: usize = MOST_MARKDOWN_CHARS / 3;
/// A scan leaves out every test of the repository, so a sample of the names is enough.
const LEFT_OUT_CHARS_OF_A_SCAN: usize = MOST_MARKDOWN_CHARS / 20;

pub(crate) struct RenderReport;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Format {
    Markdown,
    Github,
    Html,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Request {
    #[serde(flatten)]
    scope: ScopeArguments,
    /// Report file, folder or glob, relative to cwd. Default: search.
    report_path: Option<String>,
    /// Default true.
    include_untracked: Option<bool>,
    /// Without it, nothing is rendered.
    format: Option<Format>,
    /// Show the plan too. A page always does.
    with_plan: Option<bool>,
    /// In hundredths of a percent.
    fail_under: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Answer {
    summary: String,
    text: String,
    /// Why `failUnder` is not met.
    shortfall: Option<String>,
    left_out: Vec<LeftOut>,
}

fn within_a_comment(mut text: String) -> String {
    if text.len() > MOST_MARKDOWN_CHARS {
        let end = text[..text.floor_char_boundary(MOST_MARKDOWN_CHARS)].rfind('\n').unwrap_or(0);
        let rest = text.split_off(end).lines().count();
        text +=
            &format!("\n\nThe last {rest} lines do not fit a comment. The HTML report has them.");
    }
    text
}

impl Format {
    /// Keeps as many names of left-out files as the format has room for. Only a page has room for all.
    fn naming(self, left_out: Vec<LeftOut>, mode: Mode) -> Vec<LeftOut> {
        match (self, mode) {
            (Self::Html, _) => left_out,
            (_, Mode::Diff) => LeftOut::within(left_out, LEFT_OUT_CHARS_OF_A_DIFF),
            (_, Mode::Workspace) => LeftOut::within(left_out, LEFT_OUT_CHARS_OF_A_SCAN),
        }
    }

    fn render(self, view: minijinja::Value) -> Result<String> {
        let text = match self {
            Self::Markdown => within_a_comment(pages::render("report.md", view)?),
            Self::Github => pages::render("annotations.txt", view)?,
            Self::Html => pages::render("report.html", view)?,
        };
        Ok(text.trim_end().to_owned())
    }
}

impl Operation for RenderReport {
    const NAME: &'static str = "render_report";
    const TITLE: &'static str = "Render the gaps and the plan";
    const DESCRIPTION: &'static str =
        "The gaps and the plan as Markdown, GitHub annotations or HTML.";

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "format": "html" })
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        let include =
            Include { uncommitted: true, untracked: request.include_untracked.unwrap_or(true) };
        let survey =
            survey_with_evidence(call, &request.scope, request.report_path.as_deref(), include)?;
        let shortfall =
            request.fail_under.and_then(|least| survey.shortfall(f64::from(least) / 100.0));
        let left_out = LeftOut::by_cause(survey.left_out());
        let mut text = String::new();
        if let Some(format) = request.format {
            let is_page = format == Format::Html;
            let view = if is_page || request.with_plan == Some(true) {
                with_plan(call, &survey, |planned| view::of(call, &survey, Some(planned), is_page))?
            } else {
                view::of(call, &survey, None, false)?
            };
            let left_out = format.naming(left_out.clone(), survey.mode);
            text = format.render(
                minijinja::context! { shortfall, left_out, ..minijinja::Value::from_serialize(view) },
            )?;
        }
        Ok(Answer { summary: survey.patch_summary(), text, shortfall, left_out })
    }
}
