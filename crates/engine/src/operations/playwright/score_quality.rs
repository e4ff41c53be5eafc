use acm_base::Result;
use acm_base::prose::count;
use acm_inventory::Inventory;
use acm_playwright::quality::{self, Finding, Measures, Quality};
use acm_survey::Inquiry;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{PlaywrightSetup, spec_argument};
use crate::call::Call;
use crate::operation::Operation;
use crate::paging::{Page, Paging};

pub(crate) struct ScoreTestQuality;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Request {
    /// Relative to cwd.
    spec_path: String,
    /// A folder of the project.
    cwd: Option<String>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Answer {
    summary: String,
    #[serde(flatten)]
    measures: Measures,
    /// The spec, and what it imports.
    files: Vec<String>,
    /// The gravest first.
    anti_patterns: Vec<Finding>,
    #[serde(flatten)]
    page: Page,
}

fn summary(Quality { measures, idle_tests, findings, files, .. }: &Quality) -> String {
    if measures.scaffold.skeleton {
        return "Score 0: it is still a skeleton. Fill in each TODO(scaffold), turn `test.fixme` into `test`, and remove the marker.".to_owned();
    }
    let locators = measures
        .locators
        .semantic_pct
        .map_or("no locators".to_owned(), |pct| format!("{pct}% semantic locators"));
    let idle = match idle_tests {
        0 => String::new(),
        tests => format!(" In {}, no assertion can be relied on to fail.", count(*tests, "test")),
    };
    format!(
        "Score {} of 100 over {}: {locators}, {} in {}, and {}.{idle}",
        measures.score,
        count(files.len(), "file"),
        count(measures.assertions.total, "assertion"),
        count(measures.assertions.tests, "test"),
        count(findings.len(), "anti-pattern"),
    )
}

impl Operation for ScoreTestQuality {
    const NAME: &'static str = "score_test_quality";
    const TITLE: &'static str = "Score a Playwright spec";
    const DESCRIPTION: &'static str = "Scores a Playwright spec with the page objects and fixtures that it imports: \
        semantic locators, assertions, and each anti-pattern with its remedy. Runs nothing. Paged. If it fails, \
        call find_tests.";

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "specPath": "e2e/cart.spec.ts" })
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        let project = PlaywrightSetup::project(call, request.cwd.as_deref())?;
        let spec = spec_argument(call, &project, &request.spec_path)?;
        let inventory = Inventory::new(&project.repo, &project.config, &project.store, call.cancel);
        let quality = quality::score(&spec, &project.store, &inventory)?;
        let summary = summary(&quality);
        let Quality { measures, files, findings, warnings, .. } = quality;
        call.warn(warnings);
        let places: Vec<_> = findings.iter().map(|it| (&it.file, it.line, &it.code)).collect();
        let pager = request.paging.over(call, findings.len(), places)?;
        pager.fill_from(findings, |anti_patterns, page| Answer {
            summary: summary.clone(),
            measures: measures.clone(),
            files: files.clone(),
            anti_patterns,
            page,
        })
    }
}
