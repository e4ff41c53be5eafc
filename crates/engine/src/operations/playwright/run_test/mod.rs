mod answer;

use acm_base::process::{Ended, Program, Run, Scratch};
use acm_base::{ErrorCode, Result, paths};
use acm_playwright::report::Report;
use acm_runners::{exact_spec_pattern, literal_pattern};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use self::answer::Answer;
pub(super) use self::answer::NativeReport;
use super::{Place, PlaywrightSetup, history, spec_argument};
use crate::call::Call;
use crate::operation::Operation;

const DEFAULT_TIMEOUT_MS: u32 = 120_000;
/// Playwright gets this long to close its browsers and servers, and to report.
const GRACE_MS: u64 = 5_000;
const RESULTS: &str = "results.json";

pub(crate) struct RunPlaywrightTest;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Detail {
    Summary,
    Full,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Request {
    /// A spec or a folder, relative to cwd.
    spec_path: String,
    #[serde(flatten)]
    place: Place,
    /// Only this project of the config.
    project: Option<String>,
    /// Only tests whose title has this text.
    grep: Option<String>,
    /// Record a trace, for browser events.
    trace: Option<bool>,
    /// full adds every test, and the output.
    detail: Option<Detail>,
    /// Default 120000.
    #[schemars(range(min = 100, max = 900_000))]
    timeout_ms: Option<u32>,
}

impl Request {
    fn arguments(&self, setup: &PlaywrightSetup, spec: &str) -> Vec<String> {
        let repo = &setup.project.repo;
        let pattern = if repo.absolute(spec).is_dir() {
            format!("^{}/", literal_pattern(&repo.absolute_text(spec)))
        } else {
            exact_spec_pattern(&repo.absolute_text(spec))
        };
        let pattern = pattern.replace('/', r"[\\/]");
        let options = [
            setup.config_path().map(|path| format!("--config={}", repo.absolute_text(&path))),
            self.project.as_ref().map(|name| format!("--project={name}")),
            self.grep.as_ref().map(|text| format!("--grep=(?:{})", literal_pattern(text))),
            (self.trace == Some(true)).then(|| "--trace=retain-on-failure".to_owned()),
        ];
        // Without slashes, Playwright would ignore the case of the path.
        ["test".to_owned(), format!("/{pattern}/")]
            .into_iter()
            .chain(options.into_iter().flatten())
            .collect()
    }
}

impl Operation for RunPlaywrightTest {
    const NAME: &'static str = "run_playwright_test";
    const TITLE: &'static str = "Run a Playwright spec";
    const DESCRIPTION: &'static str = "Runs a spec with the project's own Playwright and reporters. A failure comes \
        with its location, last steps, browser errors and artifacts, in 6,000 characters. Installs nothing. If it \
        fails, call check_test_prerequisites.";
    const READ_ONLY: bool = false;

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "specPath": "e2e/cart.spec.ts" })
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        let project = PlaywrightSetup::project(call, request.place.cwd.as_deref())?;
        let spec = spec_argument(call, &project, &request.spec_path)?;
        let near = if project.repo.absolute(&spec).is_dir() { &spec } else { paths::parent(&spec) };
        let setup = PlaywrightSetup::around(call, project, &request.place, near)?;
        let Some(cli) = setup.playwright().and_then(|found| found.bin("playwright")) else {
            return Ok(Answer::without_playwright(&setup, &spec));
        };
        let scratch = Scratch::new()?;
        let reporter = call.settings.helpers.join("playwright-reporter.cjs").display().to_string();
        let env = [
            ("PW_TEST_REPORTER", reporter.as_str()),
            ("AUTOMATION_COVERAGE_RESULTS", &scratch.file(RESULTS)),
            ("PLAYWRIGHT_HTML_OPEN", "never"),
            ("PW_TEST_HTML_REPORT_OPEN", "never"),
        ];
        call.host.progress(&format!("Running {}", paths::file_name(&spec)));
        let ended: Ended = call.host.run(&Run {
            program: Program::Node(
                [vec![cli.display().to_string()], request.arguments(&setup, &spec)].concat(),
            ),
            cwd: setup.absolute_dir(),
            env: env.map(|(name, value)| (name.to_owned(), value.to_owned())).to_vec(),
            timeout_ms: request.timeout_ms.unwrap_or(DEFAULT_TIMEOUT_MS).into(),
            grace_ms: GRACE_MS,
            scratch: scratch.path().to_owned(),
            ..Run::default()
        })?;
        call.cancel.check()?;
        let root = &setup.project.repo.root;
        let report = match Report::read(&scratch.path().join(RESULTS), root) {
            Err(error) if error.code == ErrorCode::ReportTooLarge => return Err(error),
            read => read.unwrap_or_default(),
        };
        let run = history::remember(call, root, report);
        Ok(Answer::new(call, &setup, &spec, &run, &ended, request.detail == Some(Detail::Full)))
    }
}
