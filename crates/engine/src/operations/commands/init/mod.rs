//! Sets a client up in the project: this server and Playwright MCP, the skill, and the stop hook on request.

mod client;
mod config;
mod hook;
mod launch;
mod servers;

use std::path::Path;

use acm_base::{Error, ErrorCode, Result, paths};
use acm_survey::Project;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use self::client::Client;
use self::config::Saved;
use self::hook::Hook;
use self::launch::{Install, PACKAGE};
use self::servers::Server;
use crate::call::Call;
use crate::operation::Operation;
use crate::output;

const OUR_NAME: &str = "automation-coverage";
const PLAYWRIGHT_NAME: &str = "playwright";
const PLAYWRIGHT_WORDS: [&str; 4] = ["npx", "-y", "@playwright/mcp@latest", "--caps=testing"];

const SKILL: &str = include_str!("../../../../../../skills/automation-coverage/SKILL.md");

pub(crate) struct Init;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Request {
    /// Default: each that has left its folder here.
    client: Option<Client>,
    /// The folder that the client opens.
    cwd: Option<String>,
    /// Also add a hook that holds the agent back while the branch is weak.
    hook: Option<bool>,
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
    /// What the user should know about our entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    note: Option<String>,
    /// Only in a dry run, because it may hold secrets.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

/// Works out new texts, and writes nothing.
struct Editor<'e> {
    call: &'e Call<'e>,
    project: &'e Project,
    install: Install,
}

impl Editor<'_> {
    fn edit(
        &self,
        file: &str,
        change: impl FnOnce(&Saved) -> std::result::Result<Edited, String>,
    ) -> Result<Edited> {
        let path = paths::join(&self.project.cwd, file);
        let saved = Saved::read(&output::writable(self.call, self.project, &path)?);
        let edited = saved.and_then(|saved| change(&saved)).map_err(|cause| {
            Error::new(
                ErrorCode::ConfigInvalid,
                format!("{path} cannot be read, and is unchanged: {cause}."),
                "Mend it or move it away, and run init again.",
            )
        })?;
        Ok(Edited { path, ..edited })
    }

    fn words(&self, client: Client) -> Vec<String> {
        self.install.words(client, &self.project.repo.absolute(&self.project.cwd))
    }

    fn servers(&self, client: Client) -> Result<Edited> {
        let playwright = launch::through_shim(&PLAYWRIGHT_WORDS);
        let wanted = [
            Server { name: OUR_NAME, package: PACKAGE, words: self.words(client) },
            Server { name: PLAYWRIGHT_NAME, package: "@playwright/mcp", words: playwright },
        ];
        self.edit(client.config_file(), |saved| {
            let (entries, text) = servers::add(saved, client, &wanted)?;
            let ours = &wanted[0];
            let note = match ours.among(&entries) {
                Some((name, words)) if !ours.words[1..].iter().all(|arg| words.contains(arg)) => Some(format!(
                    "`{name}` starts the server in another way, which is kept. To replace it, remove it and run init again."
                )),
                _ => caveat(&ours.words),
            };
            let added = wanted.iter().filter(|it| it.among(&entries).is_none()).map(|it| it.name).collect();
            Ok(Edited { added, note, text: Some(text), ..Edited::default() })
        })
    }

    /// The user may have edited a skill that is there.
    fn skill(&self, client: Client) -> Result<Edited> {
        self.edit(&format!("{}/{OUR_NAME}/SKILL.md", client.skills_folder()), |saved| {
            if saved.text.is_empty() {
                return Ok(Edited { added: vec!["the skill"], text: Some(SKILL.to_owned()), ..Edited::default() });
            }
            let note = "The skill differs from this version's, and is kept. To replace it, remove it and run init again.";
            let differs = !saved.text.lines().eq(SKILL.lines());
            Ok(Edited { note: differs.then(|| note.to_owned()), ..Edited::default() })
        })
    }

    /// No client puts the open folder into the command of a hook.
    fn hook(&self, hook: &Hook) -> Result<Edited> {
        self.edit(hook.file, |saved| {
            let text = hook.added_to(saved, &self.words(Client::Claude))?;
            let added = text.iter().map(|_| "the stop hook").collect();
            Ok(Edited { added, text, ..Edited::default() })
        })
    }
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
        "Adds this server, Playwright MCP and the skill to a client, and keeps the rest.";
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
        let editor = Editor { call, project: &project, install };
        let mut files: Vec<Edited> = Vec::new();
        for client in Client::ALL.into_iter().filter(is_wanted) {
            let (mut servers, skill) = (editor.servers(client)?, editor.skill(client)?);
            let hook = Hook::of(client).filter(|_| request.hook == Some(true));
            if request.hook == Some(true) && hook.is_none() {
                let notes = servers
                    .note
                    .iter()
                    .map(String::as_str)
                    .chain(["There is no stop hook for this client."]);
                servers.note = Some(Vec::from_iter(notes).join(" "));
            }
            files.push(servers);
            files.extend(files.iter().all(|it| it.path != skill.path).then_some(skill));
            files.extend(hook.map(|it| editor.hook(&it)).transpose()?);
        }
        if files.is_empty() {
            return Err(Error::invalid_input(
                format!("No client has left its folder in {}.", dir.display()),
                "Pass --client claude, codex, cursor, gemini or vscode.",
            ));
        }
        let is_dry = request.dry_run == Some(true);
        if !is_dry {
            for file in &mut files {
                let text = file.text.take().unwrap_or_default();
                if !file.added.is_empty() {
                    output::write(call, &project, &file.path, &text)?;
                }
            }
        }
        let summary = if files.iter().all(|it| it.added.is_empty()) {
            "All was there already."
        } else if is_dry {
            "Nothing was written."
        } else {
            "Restart the client, and ask it for the tests that your branch needs."
        };
        Ok(Answer { summary: summary.to_owned(), files })
    }
}
