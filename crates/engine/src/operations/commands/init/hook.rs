//! Adds the stop hook to a client's own.

use serde_json::{Value, json};

use super::client::Client;
use super::config::{Saved, input_of, member_or};
use super::launch::{PACKAGE, line_of};
use crate::operations::commands::stop_hook::TIME_LIMIT_SECONDS;

pub(super) struct Hook {
    pub file: &'static str,
    /// What `hook` calls the client.
    name: &'static str,
    event: &'static str,
    /// The file states the version of its format, and lists commands without groups around them.
    is_flat: bool,
}

impl Hook {
    pub fn of(client: Client) -> Option<Self> {
        let (file, name, event, is_flat) = match client {
            Client::Claude => (".claude/settings.json", "claude", "Stop", false),
            Client::Codex => (".codex/hooks.json", "codex", "Stop", false),
            Client::Cursor => (".cursor/hooks.json", "cursor", "stop", true),
            // Copilot's command line and VS Code both know the event by this name.
            Client::Vscode => (".github/hooks/automation-coverage.json", "copilot", "Stop", true),
            Client::Gemini => return None,
        };
        Some(Self { file, name, event, is_flat })
    }

    /// `words` start the package. Gives `None` where the hook is there already.
    pub fn added_to(&self, saved: &Saved, words: &[String]) -> Result<Option<String>, String> {
        let (root, top) = saved.as_json()?;
        let hooks =
            member_or(&top, "hooks", &json!({})).object_value().ok_or("`hooks` is no object")?;
        let list = member_or(&hooks, self.event, &json!([])).array_value();
        let list = list.ok_or_else(|| format!("`hooks.{}` is no list", self.event))?;
        let (command, ending) = (line_of(words), format!(" hook {}", self.name));
        let spelt = Value::from(command.as_str()).to_string();
        let is_ours = |text: String| {
            text.contains(&ending)
                && (text.contains(PACKAGE) || text.contains(spelt.trim_matches('"')))
        };
        if list.elements().iter().any(|it| is_ours(it.to_string())) {
            return Ok(None);
        }
        let entry = json!({ "type": "command", "command": command + &ending, "timeout": TIME_LIMIT_SECONDS });
        if self.is_flat {
            member_or(&top, "version", &json!(1));
        }
        list.append(input_of(&if self.is_flat { entry } else { json!({ "hooks": [entry] }) }));
        Ok(Some(saved.with_text(root)))
    }
}
