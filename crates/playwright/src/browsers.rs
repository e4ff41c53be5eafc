//! Whether the browsers that a config asks for are on this machine.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use acm_base::text::{self, MIB};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::config::{Config, Kind};

const ON_PATH: &[&str] =
    &["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge"];
/// Where Playwright looks for a channel: on Linux, on macOS, and below a program folder on Windows.
const CHANNELS: &[(&str, [&str; 3])] = &[
    (
        "chrome",
        [
            "/opt/google/chrome/chrome",
            "/Applications/Google Chrome.app",
            "Google/Chrome/Application/chrome.exe",
        ],
    ),
    (
        "chrome-beta",
        [
            "/opt/google/chrome-beta/chrome",
            "/Applications/Google Chrome Beta.app",
            "Google/Chrome Beta/Application/chrome.exe",
        ],
    ),
    (
        "msedge",
        [
            "/opt/microsoft/msedge/msedge",
            "/Applications/Microsoft Edge.app",
            "Microsoft/Edge/Application/msedge.exe",
        ],
    ),
    (
        "msedge-beta",
        [
            "/opt/microsoft/msedge-beta/msedge",
            "/Applications/Microsoft Edge Beta.app",
            "Microsoft/Edge Beta/Application/msedge.exe",
        ],
    ),
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Installed,
    // Only the build of another Playwright version is there.
    Outdated,
    Missing,
    // The config works it out when it runs.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Cache,
    Channel,
    Executable,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Browser {
    pub name: String,
    pub source: Origin,
    pub status: Status,
}

pub fn on_path() -> Option<PathBuf> {
    let dirs: Vec<PathBuf> = env::split_paths(&env::var_os("PATH")?).collect();
    ON_PATH
        .iter()
        .flat_map(|name| dirs.iter().map(move |dir| dir.join(name)))
        .find(|file| file.is_file())
}

fn cache_dir(core: &Path) -> PathBuf {
    let (home, variable) = (env::home_dir().unwrap_or_default(), |name| {
        env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from)
    });
    let usual = match env::consts::OS {
        "macos" => home.join("Library/Caches"),
        "windows" => variable("LOCALAPPDATA").unwrap_or_else(|| home.join("AppData/Local")),
        _ => variable("XDG_CACHE_HOME").unwrap_or_else(|| home.join(".cache")),
    };
    match variable("PLAYWRIGHT_BROWSERS_PATH") {
        Some(dir) if dir == Path::new("0") => core.join(".local-browsers"),
        given => given.unwrap_or_else(|| usual.join("ms-playwright")),
    }
}

/// `core` is the folder of `playwright-core`. A headless Chromium is a build of its own.
fn in_cache(core: &Path, name: &str, is_headless: bool) -> Status {
    let list = text::read(&core.join("browsers.json"), MIB)
        .ok()
        .and_then(|text| serde_json::from_str::<Value>(&text).ok());
    let builds = list.as_ref().and_then(|list| list["browsers"].as_array());
    let build = |name: &str| builds?.iter().find(|build| build["name"] == name);
    let shell = build(&format!("{name}-headless-shell")).filter(|_| is_headless);
    let Some(build) = shell.or_else(|| build(name)) else { return Status::Unknown };
    let overrides = build["revisionOverrides"].as_object().into_iter().flat_map(|all| all.values());
    let revisions: Vec<&str> =
        overrides.chain([&build["revision"]]).filter_map(Value::as_str).collect();
    let folder = build["name"].as_str().unwrap_or(name).replace('-', "_");

    let entries = cache_dir(core).read_dir().into_iter().flatten().flatten();
    let complete = entries.filter(|entry| entry.path().join("INSTALLATION_COMPLETE").exists());
    let names: Vec<String> =
        complete.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    let is_expected = |found: &String| {
        found.rsplit_once('-').is_some_and(|(start, revision)| {
            (start == folder || start.ends_with("_special") && start.starts_with(&folder))
                && revisions.contains(&revision)
        })
    };
    match () {
        _ if names.iter().any(is_expected) => Status::Installed,
        _ if names
            .iter()
            .filter_map(|found| found.rsplit_once('-'))
            .any(|(start, revision)| start.starts_with(name) && !revisions.contains(&revision)) =>
        {
            Status::Outdated
        }
        _ => Status::Missing,
    }
}

fn presence(is_there: bool) -> Status {
    if is_there { Status::Installed } else { Status::Missing }
}

fn channel_status(name: &str) -> Status {
    let Some((_, [linux, mac, windows])) = CHANNELS.iter().find(|(known, _)| *known == name) else {
        return Status::Unknown;
    };
    let folders =
        ["LOCALAPPDATA", "PROGRAMFILES", "PROGRAMFILES(X86)"].into_iter().filter_map(env::var_os);
    let mut places =
        folders.map(|dir| Path::new(&dir).join(windows)).chain([linux.into(), mac.into()]);
    presence(places.any(|place: PathBuf| place.exists()))
}

/// `dir` is the config's folder.
pub fn needed(config: Option<&Config>, dir: &Path, core: &Path) -> Vec<Browser> {
    let values = |key| config.map(|config| config.everywhere(key)).unwrap_or_default();
    let mut browsers = Vec::new();
    for (key, source) in [("executablePath", Origin::Executable), ("channel", Origin::Channel)] {
        for setting in values(key) {
            let name = setting.value.unwrap_or_default();
            let status = match source {
                _ if setting.kind != Kind::Literal => Status::Unknown,
                Origin::Executable => presence(dir.join(&name).is_file()),
                _ if name == "chromium" => in_cache(core, "chromium", false),
                _ => channel_status(&name),
            };
            if browsers.iter().all(|known: &Browser| known.name != name) {
                browsers.push(Browser { name, source, status });
            }
        }
    }
    let of_device = |device: &String| match () {
        _ if device.contains("Firefox") => "firefox",
        _ if ["Safari", "iPhone", "iPad"].iter().any(|sign| device.contains(sign)) => "webkit",
        _ => "chromium",
    };
    let mut engines: BTreeSet<&str> =
        config.map(Config::devices).iter().flatten().map(of_device).collect();
    let named = values("browserName");
    engines.extend(
        ["chromium", "firefox", "webkit"]
            .into_iter()
            .filter(|name| named.iter().any(|it| it.value.as_deref() == Some(name))),
    );
    engines.extend(engines.is_empty().then_some("chromium"));
    if !browsers.is_empty() {
        engines.remove("chromium");
    }
    let is_headless = values("headless").iter().all(|it| it.value.as_deref() != Some("false"));
    let cached = |name: &str| Browser {
        name: name.to_owned(),
        source: Origin::Cache,
        status: in_cache(core, name, is_headless),
    };
    browsers.extend(engines.into_iter().map(cached));
    browsers
}
