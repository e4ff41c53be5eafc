//! Adds this server and Playwright MCP to a client's config in the project.

mod jsonc;

use std::path::Path;

use acm_base::text::{self, MIB};
use acm_base::{Error, ErrorCode, Result, paths};
use acm_survey::Project;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::call::Call;
use crate::operation::Operation;
use crate::output;

pub(crate) struct Init;

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Client {
    Claude,
    Cursor,
    Vscode,
}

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

#[derive(Serialize, JsonSchema)]
struct Edited {
    path: String,
    added: Vec<&'static str>,
    /// Only in a dry run, because it may hold secrets.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

impl Client {
    /// Its config, the key of the servers in that, and what shows that it is in use.
    fn facts(self) -> (&'static str, &'static str, &'static [&'static str]) {
        match self {
            Self::Claude => (".mcp.json", "mcpServers", &[".mcp.json", ".claude", "CLAUDE.md"]),
            Self::Cursor => (".cursor/mcp.json", "mcpServers", &[".cursor"]),
            Self::Vscode => (".vscode/mcp.json", "servers", &[".vscode"]),
        }
    }

    /// Each with its name, and the package by which an entry of another name is known to be it.
    fn servers(self, bin: &Path, dir: &Path) -> [(&'static str, &'static str, Value); 2] {
        // The copy that is running, so that no other package of this name is ever fetched.
        let bin = match (paths::inside(dir, bin), self) {
            (Some(inner), Self::Claude) => inner,
            (Some(inner), _) => format!("${{workspaceFolder}}/{inner}"),
            (None, _) => bin.display().to_string(),
        };
        let mut ours = json!({ "type": "stdio", "command": "node", "args": [bin] });
        if self == Self::Cursor {
            // Cursor does not start a server in the project.
            ours["env"] = json!({ "CLAUDE_PROJECT_DIR": "${workspaceFolder}" });
        }
        let words = ["cmd", "/c", "npx", "-y", "@playwright/mcp@latest", "--caps=testing"];
        let words = if cfg!(windows) { &words[..] } else { &words[2..] };
        let playwright = json!({ "type": "stdio", "command": words[0], "args": words[1..] });
        [
            ("automation-coverage", "automation-coverage-mcp", ours),
            ("playwright", "@playwright/mcp", playwright),
        ]
    }
}

/// The file's path, its new text as it is to be saved, and the servers that were added.
fn edit(
    call: &Call,
    project: &Project,
    client: Client,
) -> Result<(String, String, Vec<&'static str>)> {
    let (name, key, _) = client.facts();
    let path = paths::join(&project.cwd, name);
    let file = output::writable(call, project, &path)?;
    let refuse = |cause: String| {
        Error::new(
            ErrorCode::ConfigInvalid,
            format!("{path} cannot be read, and is unchanged: {cause}."),
            "Mend it or move it away, and run init again.",
        )
    };
    let mut text = if file.exists() {
        text::read(&file, 8 * MIB).map_err(|error| refuse(error.to_string()))?
    } else {
        String::new()
    };
    let mut added = Vec::new();
    for (server, package, entry) in
        client.servers(&call.settings.helpers.join("bin.js"), &project.repo.absolute(&project.cwd))
    {
        let known = jsonc::parse(&text).map_err(refuse)?;
        let is_there = known[key]
            .as_object()
            .into_iter()
            .flatten()
            .any(|(name, entry)| name == server || entry["args"].to_string().contains(package));
        if !is_there {
            text = jsonc::insert(&text, key, server, &entry).map_err(refuse)?;
            added.push(server);
        }
    }
    let saved = std::fs::read(&file).unwrap_or_default();
    let mark = if saved.starts_with("\u{FEFF}".as_bytes()) { "\u{FEFF}" } else { "" };
    let text = if saved.contains(&b'\r') { text.replace('\n', "\r\n") } else { text };
    Ok((path, format!("{mark}{text}"), added))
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
        let is_wanted = |client: &Client| {
            request.client.map_or_else(
                || client.facts().2.iter().any(|sign| dir.join(sign).exists()),
                |named| named == *client,
            )
        };
        let clients =
            [Client::Claude, Client::Cursor, Client::Vscode].into_iter().filter(is_wanted);
        let edits =
            clients.map(|client| edit(call, &project, client)).collect::<Result<Vec<_>>>()?;
        if edits.is_empty() {
            return Err(Error::invalid_input(
                format!("No client has left its folder in {}.", dir.display()),
                "Pass --client claude, cursor or vscode.",
            ));
        }
        let is_dry = request.dry_run == Some(true);
        let mut files = Vec::new();
        for (path, text, added) in edits {
            if !is_dry && !added.is_empty() {
                output::write(call, &project, &path, &text)?;
            }
            files.push(Edited { path, added, text: is_dry.then_some(text) });
        }
        let summary = match (is_dry, files.iter().all(|file| file.added.is_empty())) {
            (_, true) => "Both servers were there already.",
            (true, _) => "Nothing was written.",
            _ => "Restart the client, and ask it for the tests that your branch needs.",
        };
        Ok(Answer { summary: summary.to_owned(), files })
    }
}
