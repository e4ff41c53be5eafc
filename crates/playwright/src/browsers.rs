//! Whether the browsers that a config asks for are on this machine.

use std::env;
use std::path::{Path, PathBuf};

use acm_base::text::{self, MIB};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;

use crate::config::{Config, Launch, Setting};

const ON_PATH: &[&str] =
    &["chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge"];
/// Playwright runs a device in WebKit when its name holds one of these.
const WEBKIT_DEVICES: &[&str] = &[
    "Safari",
    "iPhone",
    "iPad",
    "Blackberry",
    "BlackBerry",
    "Kindle",
    "Galaxy Note",
    "Galaxy S III",
    "Nokia N9",
];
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
    // The project has a channel of Chromium, and runs in Firefox or WebKit.
    Unsupported,
    // The config works it out when it runs.
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    Cache,
    Channel,
    Executable,
    Remote,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Browser {
    pub name: String,
    pub source: Origin,
    pub status: Status,
    /// Those that launch it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub projects: Vec<String>,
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
    let shell = if is_headless { build(&format!("{name}-headless-shell")) } else { None };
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
    let is_other_revision = |found: &String| {
        found.rsplit_once('-').is_some_and(|(start, revision)| {
            start.starts_with(name) && !revisions.contains(&revision)
        })
    };
    if names.iter().any(is_expected) {
        Status::Installed
    } else if names.iter().any(is_other_revision) {
        Status::Outdated
    } else {
        Status::Missing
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

/// The engine that a project runs in, or the setting that keeps it from being known.
fn engine_of(launch: &Launch) -> Result<&str, &Setting> {
    if let Some(named) = &launch.browser_name {
        return named.literal().ok_or(named);
    }
    let Some(device) = &launch.device else { return Ok("chromium") };
    let device = device.literal().ok_or(device)?;
    if device.contains("Firefox") {
        Ok("firefox")
    } else if WEBKIT_DEVICES.iter().any(|sign| device.contains(sign)) {
        Ok("webkit")
    } else {
        Ok("chromium")
    }
}

fn browser(name: &str, source: Origin, status: Status) -> Browser {
    Browser { name: name.to_owned(), source, status, projects: Vec::new() }
}

fn unknown(setting: &Setting, source: Origin) -> Browser {
    browser(setting.value.as_deref().unwrap_or_default(), source, Status::Unknown)
}

/// The browser that a project launches. As in Playwright, a server decides first, then a path, a channel, and last
/// its own build.
fn launched_by(launch: &Launch, dir: &Path, core: &Path) -> Browser {
    if let Some(server) = &launch.connect_options {
        return unknown(server, Origin::Remote);
    }
    if let Some(setting) = &launch.executable_path {
        let Some(path) = setting.literal() else { return unknown(setting, Origin::Executable) };
        return browser(path, Origin::Executable, presence(dir.join(path).is_file()));
    }
    let engine = match engine_of(launch) {
        Ok(engine) => engine,
        Err(setting) => return unknown(setting, Origin::Cache),
    };
    if let Some(setting) = &launch.channel {
        let Some(channel) = setting.literal() else { return unknown(setting, Origin::Channel) };
        let is_chromium = channel.starts_with("chrom") || channel.starts_with("msedge");
        let status = if is_chromium && engine != "chromium" {
            Status::Unsupported
        } else if matches!(channel, "chromium" | "chrome-for-testing") {
            in_cache(core, "chromium", false)
        } else {
            channel_status(channel)
        };
        return browser(channel, Origin::Channel, status);
    }
    let is_headless = launch.headless.as_ref().and_then(Setting::literal) != Some("false");
    browser(engine, Origin::Cache, in_cache(core, engine, is_headless))
}

/// Each browser once, with the projects that launch it. `dir` is the config's folder.
pub fn needed(config: Option<&Config>, dir: &Path, core: &Path) -> Vec<Browser> {
    let mut browsers: Vec<Browser> = Vec::new();
    for launch in config.map_or_else(|| vec![Launch::default()], Config::launches) {
        let unread = launch.unread.as_ref().map(|code| unknown(code, Origin::Cache));
        for found in [launched_by(&launch, dir, core)].into_iter().chain(unread) {
            let is_same = |known: &Browser| {
                (&known.name, known.source, known.status)
                    == (&found.name, found.source, found.status)
            };
            let at = browsers.iter().position(is_same).unwrap_or_else(|| {
                browsers.push(found);
                browsers.len() - 1
            });
            browsers[at].projects.extend(launch.project.clone());
        }
    }
    browsers
}
