use acm_base::prose::count;
use acm_base::{Error, ErrorCode, Result};
use acm_playwright::config::{Config, Kind, Setting};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Place, PlaywrightSetup};
use crate::call::Call;
use crate::operation::Operation;

pub(crate) struct CheckPlaywrightConfig;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Answer {
    summary: String,
    config_path: String,
    settings: Settings,
    reporters: Reporters,
    recommendations: Vec<&'static str>,
    /// What may set or change a value unseen.
    limitations: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Settings {
    retries: Setting,
    workers: Setting,
    trace: Setting,
    screenshot: Setting,
    video: Setting,
    forbid_only: Setting,
    fully_parallel: Setting,
    reporter: Setting,
}

#[derive(Serialize, JsonSchema)]
struct Reporters {
    /// Also those that only one arm of a condition has.
    names: Vec<String>,
    html: bool,
    json: bool,
    allure: bool,
}

fn recommendations(config: &Config, settings: &Settings) -> Vec<&'static str> {
    let is = |setting: &Setting, value: &str| {
        setting.kind == Kind::Literal && setting.value.as_deref() == Some(value)
    };
    // What is missing may come from code that is not followed, or be set for each project.
    let lacks = |key: &str, setting: &Setting, off: &str| {
        is(setting, off) || config.limitations.is_empty() && config.everywhere(key).is_empty()
    };
    let never_retries = lacks("retries", &settings.retries, "0");
    let advice = [
        (
            lacks("trace", &settings.trace, "off"),
            "Set `use.trace` to 'retain-on-failure', so that a failure comes with console errors and failed requests.",
        ),
        (
            is(&settings.trace, "on-first-retry") && never_retries,
            "'on-first-retry' records no trace without `retries`. Use 'retain-on-failure'.",
        ),
        (
            lacks("screenshot", &settings.screenshot, "off"),
            "Set `use.screenshot` to 'only-on-failure'.",
        ),
        (
            lacks("forbidOnly", &settings.forbid_only, "false"),
            "Set `forbidOnly: !!process.env.CI`, so that a forgotten `.only` fails in CI.",
        ),
        (
            never_retries,
            "Set `retries: process.env.CI ? 2 : 0`, which tells a flaky test from a failing one.",
        ),
    ];
    advice.into_iter().filter(|(applies, _)| *applies).map(|(_, text)| text).collect()
}

impl Operation for CheckPlaywrightConfig {
    const NAME: &'static str = "check_playwright_config";
    const TITLE: &'static str = "Check the Playwright config";
    const DESCRIPTION: &'static str = "Retries, workers, trace, reporters and more from the Playwright config, \
        with advice. Never executes it, so computed values are shown as code. If it fails, call check_test_prerequisites.";

    type Request = Place;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "cwd": "/repo" })
    }

    fn run(call: &Call, request: Place) -> Result<Answer> {
        let setup = PlaywrightSetup::open(call, &request)?;
        let source = setup.config.as_ref().ok_or_else(|| {
            let message = format!(
                "There is no playwright.config.* at or above {}.",
                setup.project.repo.absolute(&setup.project.cwd).display()
            );
            Error::new(
                ErrorCode::NotFound,
                message,
                "Pass its folder as `cwd`, or the file as `configPath`.",
            )
        })?;
        let config = Config::read(source)?;
        let settings = Settings {
            retries: config.setting(&["retries"]),
            workers: config.setting(&["workers"]),
            trace: config.setting(&["use", "trace"]),
            screenshot: config.setting(&["use", "screenshot"]),
            video: config.setting(&["use", "video"]),
            forbid_only: config.setting(&["forbidOnly"]),
            fully_parallel: config.setting(&["fullyParallel"]),
            reporter: config.setting(&["reporter"]),
        };
        let (names, recommendations) = (config.reporters(), recommendations(&config, &settings));
        let has = |wanted: &str| names.iter().any(|name| name == wanted);
        Ok(Answer {
            summary: format!(
                "{} has {} and {}.",
                source.path,
                count(recommendations.len(), "recommendation"),
                count(config.limitations.len(), "limitation")
            ),
            config_path: source.path.clone(),
            settings,
            reporters: Reporters {
                html: has("html"),
                json: has("json"),
                allure: has("allure-playwright"),
                names,
            },
            recommendations,
            limitations: config.limitations,
        })
    }
}
