//! Adds this server and Playwright MCP to a client's config in the project.

mod client;
mod config;
mod launch;

use std::path::Path;

use acm_base::{Error, ErrorCode, Result, paths};
use acm_survey::Project;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::client::{Client, OPEN_FOLDER};
use self::config::Config;
use self::launch::{Install, PACKAGE};
use crate::call::Call;
use crate::operation::Operation;
use crate::output;

const OUR_NAME: &str = "automation-coverage";
const PLAYWRIGHT_NAME: &str = "playwright";
const PLAYWRIGHT_WORDS: [&str; 4] = ["npx", "-y", "@playwright/mcp@latest", "--caps=testing"];

pub(crate) struct Init;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Request {
    /// Default: each that has left its folder here.
    client: Option<Client>,
    /// The folder that the client opens.
    cwd: Option<String>,
    /// Print the new config, and write nothing.
    dry_run: Option<bool>,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Answer {
    summary: String,
    files: Vec<Edited>,
}

#[derive(Default, Serialize, JsonSchema)]
struct Edited {
    path: String,
    added: Vec<&'static str>,
    /// Servers whose command an earlier `init` wrote, and which now have today's.
    repaired: Vec<String>,
    /// What the user should know about our entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    /// Only in a dry run, because it may hold secrets.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

impl Edited {
    fn is_changed(&self) -> bool {
        !self.added.is_empty() || !self.repaired.is_empty()
    }
}

/// Works out the client's new config, and writes nothing.
fn edit(call: &Call, project: &Project, client: Client, install: &Install) -> Result<Edited> {
    let path = paths::join(&project.cwd, client.config_file());
    let file = output::writable(call, project, &path)?;
    let mut config = Config::read(&file, client.servers_key()).map_err(|cause| {
        Error::new(
            ErrorCode::ConfigInvalid,
            format!("{path} cannot be read, and is unchanged: {cause}."),
            "Mend it or move it away, and run init again.",
        )
    })?;
    let dir = project.repo.absolute(&project.cwd);
    let wanted = install.words(client, &dir);
    let mut edited = Edited { path, note: caveat(&wanted), ..Edited::default() };
    if let Some(entry) = config.find(OUR_NAME, PACKAGE) {
        let words = entry.words();
        if let Some(repair) = launch::repair(&words, &wanted, &dir) {
            edited.repaired.extend(entry.apply(&repair).map(|()| entry.name()));
        } else if !wanted[1..].iter().all(|arg| words.contains(arg)) {
            edited.note = Some(format!(
                "`{}` starts the server in another way, which is kept. To replace it, remove it and run init again.",
                entry.name()
            ));
        }
    } else {
        // Cursor does not start a server in the project.
        let env = (client == Client::Cursor).then_some(("CLAUDE_PROJECT_DIR", OPEN_FOLDER));
        config.add(OUR_NAME, &wanted, env);
        edited.added.push(OUR_NAME);
    }
    if config.find(PLAYWRIGHT_NAME, "@playwright/mcp").is_none() {
        config.add(PLAYWRIGHT_NAME, &launch::through_shim(&PLAYWRIGHT_WORDS), None);
        edited.added.push(PLAYWRIGHT_NAME);
    }
    edited.text = Some(config.text());
    Ok(edited)
}

/// Says so where the entry cannot be shared, or will not follow an upgrade.
fn caveat(words: &[String]) -> Option<String> {
    let path = words.get(1)?;
    let shortfall = if launch::is_pinned(path) {
        "names one version, so it will not follow an upgrade"
    } else if Path::new(path).is_absolute() {
        "holds a path of this machine"
    } else {
        return None;
    };
    Some(format!(
        "The entry {shortfall}. For one that lasts and can be shared, install {PACKAGE} in this folder, remove the entry and run init again."
    ))
}

impl Operation for Init {
    const NAME: &'static str = "init";
    const TITLE: &'static str = "Set up an MCP client";
    const DESCRIPTION: &'static str =
        "Adds this server and Playwright MCP to a client's config, and keeps the rest.";
    const READ_ONLY: bool = false;

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "client": "cursor" })
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        let project = Project::open(call, request.cwd.as_deref(), None)?;
        let dir = project.repo.absolute(&project.cwd);
        let is_wanted = |client: &Client| match request.client {
            Some(named) => named == *client,
            None => client.signs().iter().any(|sign| dir.join(sign).exists()),
        };
        let install = Install::find(&project, &call.settings.helpers.join("bin.js"));
        let clients = Client::ALL.into_iter().filter(is_wanted);
        let mut files = clients
            .map(|client| edit(call, &project, client, &install))
            .collect::<Result<Vec<_>>>()?;
        if files.is_empty() {
            return Err(Error::invalid_input(
                format!("No client has left its folder in {}.", dir.display()),
                "Pass --client claude, cursor or vscode.",
            ));
        }
        let is_dry = request.dry_run == Some(true);
        if !is_dry {
            for file in &mut files {
                let text = file.text.take().unwrap_or_default();
                if file.is_changed() {
                    output::write(call, &project, &file.path, &text)?;
                }
            }
        }
        let summary = if !files.iter().any(Edited::is_changed) {
            "Both servers were there already."
        } else if is_dry {
            "Nothing was written."
        } else {
            "Restart the client, and ask it for the tests that your branch needs."
        };
        Ok(Answer { summary: summary.to_owned(), files })
    }
}
