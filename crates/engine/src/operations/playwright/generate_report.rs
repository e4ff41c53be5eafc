use std::path::PathBuf;

use acm_base::process::{Program, Run, Scratch};
use acm_base::prose::count;
use acm_base::text::{self, MIB};
use acm_base::{Result, paths};
use acm_inventory::is_named_as_test;
use acm_playwright::quality;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Place, PlaywrightSetup};
use crate::call::Call;
use crate::operation::Operation;
use crate::output;
use crate::pages;

const ALLURE_TIMEOUT_MS: u64 = 120_000;

pub(crate) struct GenerateTestReport;

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Kind {
    Quality,
    Html,
    Allure,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Request {
    /// Default quality.
    #[serde(rename = "type")]
    kind: Option<Kind>,
    #[serde(flatten)]
    place: Place,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Status {
    Located,
    Generated,
    NotFound,
    SetupRequired,
    GenerationFailed,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Answer {
    /// Where there is no report, it says what to do.
    summary: String,
    #[serde(rename = "type")]
    kind: Kind,
    status: Status,
    /// The page to open. Absolute.
    path: Option<String>,
}

type Outcome = (Status, String, Option<String>);

impl PlaywrightSetup {
    /// The script of the local Allure, and whether that is Allure 2.
    pub(super) fn allure(&self) -> Option<(PathBuf, bool)> {
        let mut found = ["allure", "allure-commandline"]
            .into_iter()
            .filter_map(|name| Some((self.installed(name)?.bin("allure")?, name != "allure")));
        found.next()
    }

    /// Finds the newest HTML report by its content, for a config that computes the folder's name.
    fn latest_html_report(&self) -> Option<String> {
        let pages = self
            .absolute_dir()
            .read_dir()
            .ok()?
            .flatten()
            .map(|entry| entry.path().join("index.html"));
        let is_report = |page: &PathBuf| {
            text::read(page, 64 * MIB).is_ok_and(|html| html.contains("playwrightReportBase64"))
        };
        let latest = pages
            .filter(is_report)
            .max_by_key(|page| page.metadata().and_then(|it| it.modified()).ok());
        paths::inside(&self.project.repo.root, &latest?)
    }

    fn report(&self, wanted: &str) -> Option<String> {
        self.native_reports().into_iter().find(|(kind, _)| *kind == wanted).map(|(_, path)| path)
    }
}

fn dashboard(call: &Call, setup: &PlaywrightSetup) -> Result<Outcome> {
    let (inventory, config) = (setup.inventory(call), setup.config_path());
    let mut rows = Vec::new();
    for path in inventory.files(&setup.dir).iter().filter(|path| acm_source::is_script(path)) {
        call.cancel.check()?;
        let is_run = config
            .as_deref()
            .and_then(|config| inventory.would_run(&setup.dir, path, Some(config)));
        let uses_playwright = || {
            setup.project.store.get(path).is_ok_and(|source| {
                source.text.contains("playwright") || source.text.contains("fixture")
            })
        };
        if is_run.unwrap_or_else(|| is_named_as_test(path) && uses_playwright()) {
            let scored = quality::score(path, &setup.project.store, &inventory)
                .map_err(|error| error.message);
            let row = |it: quality::Quality| json!({ "file": path, "measures": it.measures, "findings": it.findings });
            rows.push(scored.map_or_else(|error| json!({ "file": path, "error": error }), row));
        }
    }
    if rows.is_empty() {
        return Ok((
            Status::NotFound,
            "There is no spec to score. Write one first.".to_owned(),
            None,
        ));
    }
    rows.sort_by_key(|row| row["measures"]["score"].as_u64());
    // Projects ignore this folder in git.
    let path = paths::join(setup.package_dir(), "test-results/quality.html");
    output::write(
        call,
        &setup.project,
        &path,
        &pages::render("quality.html", json!({ "specs": rows }))?,
    )?;
    Ok((
        Status::Generated,
        format!(
            "Scored {}. The next run of Playwright deletes the page.",
            count(rows.len(), "spec")
        ),
        Some(path),
    ))
}

fn allure(call: &Call, setup: &PlaywrightSetup) -> Result<Outcome> {
    let Some((cli, is_old)) = setup.allure() else {
        return Ok((
            Status::SetupRequired,
            format!("Allure is not installed. {}", setup.how_to_add("allure allure-playwright")),
            None,
        ));
    };
    let Some(results) = setup.report("allure-results") else {
        let advice = "There are no Allure results. Add `allure-playwright` to the config's reporters, and run a spec.";
        return Ok((Status::NotFound, advice.to_owned(), None));
    };
    let (repo, page) = (&setup.project.repo, paths::join(&setup.dir, "allure-report/index.html"));
    let file = output::writable(call, &setup.project, &page)?;
    let written = || file.metadata().and_then(|it| it.modified()).ok();
    let (before, scratch) = (written(), Scratch::new()?);
    let mut args = vec![
        cli.display().to_string(),
        "generate".to_owned(),
        paths::relative(&setup.dir, &results),
    ];
    args.extend(
        ["--output", "allure-report"]
            .into_iter()
            .chain(is_old.then_some("--clean"))
            .map(str::to_owned),
    );
    call.host.progress("Generating the Allure report");
    let ended = call.host.run(&Run {
        program: Program::Node(args),
        cwd: repo.absolute(&setup.dir),
        timeout_ms: ALLURE_TIMEOUT_MS,
        scratch: scratch.path().to_owned(),
        ..Run::default()
    })?;
    if ended.exit_code == Some(0) && written() > before {
        return Ok((
            Status::Generated,
            "Generated the Allure report. `npx allure open` serves it.".to_owned(),
            Some(page),
        ));
    }
    let cause =
        if ended.is_timed_out { "it ran out of time".to_owned() } else { ended.complaint(1_000) };
    Ok((Status::GenerationFailed, format!("Allure wrote no report: {cause}"), None))
}

impl Operation for GenerateTestReport {
    const NAME: &'static str = "generate_test_report";
    const TITLE: &'static str = "Playwright reports";
    const DESCRIPTION: &'static str = "quality writes a page of every spec's score, html finds Playwright's own \
        report, and allure makes one with the local Allure. Runs no test. If it fails, call run_playwright_test.";
    const READ_ONLY: bool = false;

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "type": "html" })
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        let (setup, kind) =
            (PlaywrightSetup::open(call, &request.place)?, request.kind.unwrap_or(Kind::Quality));
        let (status, summary, path) = match (
            kind,
            setup.report("html").or_else(|| setup.latest_html_report()),
        ) {
            (Kind::Quality, _) => dashboard(call, &setup)?,
            (Kind::Allure, _) => allure(call, &setup)?,
            (Kind::Html, None) => (
                Status::NotFound,
                "There is no HTML report. Add `html` to the config's reporters, and run a spec."
                    .to_owned(),
                None,
            ),
            (Kind::Html, found) => (
                Status::Located,
                "Found the HTML report. `npx playwright show-report` serves it.".to_owned(),
                found,
            ),
        };
        Ok(Answer {
            summary,
            kind,
            status,
            path: path.map(|path| setup.project.repo.root.join(path).display().to_string()),
        })
    }
}
