use acm_base::prose::{code, count};
use acm_base::{Result, paths};
use acm_forest::Installed;
use acm_playwright::browsers::{self, Browser, Origin, Status};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Value, json};

use super::run_test::NativeReport;
use super::{Place, PlaywrightSetup};
use crate::call::Call;
use crate::operation::Operation;

pub(crate) struct CheckTestPrerequisites;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Answer {
    summary: String,
    /// Nothing is known to be missing.
    ready: bool,
    next_steps: Vec<String>,
    project_root: String,
    config_path: Option<String>,
    playwright: Package,
    browsers: Vec<Browser>,
    /// A Chromium on PATH, which `launchOptions.executablePath` can name.
    system_browser: Option<String>,
    /// Optional.
    allure: Allure,
    reports: Vec<NativeReport>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Package {
    installed: bool,
    version: Option<String>,
    /// `project`, or `workspace` where it is hoisted.
    resolved_from: Option<&'static str>,
    cli: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Allure {
    adapter: bool,
    cli: bool,
}

fn step_for(browser: &Browser, place: &str, system: Option<&str>) -> Option<String> {
    let name = &browser.name;
    let projects: Vec<String> = browser.projects.iter().map(|project| code(project)).collect();
    let users = match &projects[..] {
        [] => String::new(),
        [one] => format!(", for the project {one}"),
        several => format!(", for the projects {}", several.join(", ")),
    };
    let mut step = match (browser.status, browser.source) {
        (Status::Installed | Status::Unknown, _) => return None,
        (Status::Unsupported, _) => {
            return Some(format!(
                "Keep the channel {} out of the options{users}: Firefox and WebKit refuse it. Set it only in the `use` of Chromium's projects.",
                code(name)
            ));
        }
        (_, Origin::Executable) => {
            format!(
                "Point `executablePath` at a browser that exists{users}: {} does not.",
                code(name)
            )
        }
        _ => format!("Run `npx playwright install {name}` in {place}{users}."),
    };
    if let Some(path) = system
        && !matches!(&**name, "firefox" | "webkit")
    {
        // At the top of the config, the path would also be given to the other projects' engines.
        let scope = if projects.is_empty() { "" } else { " in each such project" };
        step += &format!(" Or set `use.launchOptions.executablePath`{scope} to {}.", code(path));
    }
    Some(step)
}

impl Operation for CheckTestPrerequisites {
    const NAME: &'static str = "check_test_prerequisites";
    const TITLE: &'static str = "Check that Playwright can run";
    const DESCRIPTION: &'static str = "Whether Playwright, its config, its browsers and Allure are there, and what \
        to run if not. Installs and starts nothing. If it fails, pass cwd.";

    type Request = Place;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "cwd": "/repo" })
    }

    fn run(call: &Call, request: Place) -> Result<Answer> {
        let setup = PlaywrightSetup::open(call, &request)?;
        let (repo, found) = (&setup.project.repo, setup.playwright());
        let cli = found.as_ref().and_then(|found| found.bin("playwright"));
        // pnpm keeps each dependency beside the real folder of the package that needs it.
        let beside = |from: &Installed, package| {
            Installed::find(&paths::canonical(&from.dir).ok()?, package)
        };
        let core = found
            .as_ref()
            .and_then(|found| beside(&beside(found, "playwright")?, "playwright-core"));
        let settings = setup.settings();
        let browsers = core
            .map(|core| browsers::needed(settings.as_ref(), &setup.absolute_dir(), &core.dir))
            .unwrap_or_default();
        let system_browser = browsers::on_path().map(|path| path.display().to_string());

        let place = code(paths::display(&setup.dir));
        let broken = setup
            .config
            .as_ref()
            .and_then(|config| Some(format!("Mend {}: {}.", config.path, config.script().err()?)));
        let mut next_steps =
            Vec::from_iter(cli.is_none().then(|| setup.how_to_add("@playwright/test")));
        next_steps.extend(broken);
        next_steps.extend(
            browsers
                .iter()
                .filter_map(|browser| step_for(browser, &place, system_browser.as_deref())),
        );
        let ready = next_steps.is_empty();
        let mut summary = if ready {
            "Ready to run Playwright".to_owned()
        } else {
            format!("Not ready: {} to take", count(next_steps.len(), "step"))
        };
        if browsers.iter().any(|browser| browser.status == Status::Unknown) {
            summary += "; the config picks a browser as it runs, which is not checked";
        } else if settings.is_some_and(|settings| !settings.limitations.is_empty()) {
            summary += "; part of the config cannot be followed, and a browser that it asks for is not checked";
        }
        next_steps.extend(setup.config.is_none().then(|| format!("Add a playwright.config.ts in {place} with `testDir` and `use.baseURL`. Without one, the defaults apply.")));
        let is_own = |found: &Installed| found.home.starts_with(repo.absolute(setup.package_dir()));
        Ok(Answer {
            summary: summary + ".",
            ready,
            next_steps,
            project_root: repo.root.display().to_string(),
            config_path: setup.config_path(),
            playwright: Package {
                installed: found.is_some(),
                version: found.as_ref().and_then(|found| found.version().map(str::to_owned)),
                resolved_from: found
                    .as_ref()
                    .map(|found| if is_own(found) { "project" } else { "workspace" }),
                cli: cli.map(|cli| paths::shown(&repo.root, &cli)),
            },
            browsers,
            system_browser,
            allure: Allure {
                adapter: setup.installed("allure-playwright").is_some(),
                cli: setup.allure().is_some(),
            },
            reports: NativeReport::all(&setup),
        })
    }
}
