//! Adds servers to a client's config.

use serde_json::json;
use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::client::{Client, OPEN_FOLDER};
use super::config::{Saved, input_of, member, member_or};

pub(super) struct Server {
    pub name: &'static str,
    /// An entry that names this package starts the server, whatever it is called.
    pub package: &'static str,
    /// The command, and then its arguments.
    pub words: Vec<String>,
}

/// An entry of a config: its name, and the words of its command.
pub(super) type Entry = (String, Vec<String>);

impl Server {
    pub fn among<'e>(&self, entries: &'e [Entry]) -> Option<&'e Entry> {
        let starts_it = |entry: &&Entry| entry.1.iter().any(|word| word.contains(self.package));
        entries
            .iter()
            .rfind(|entry| entry.0 == self.name)
            .or_else(|| entries.iter().find(starts_it))
    }
}

/// Gives the entries that were there, and the text with each of `servers` that was not.
pub(super) fn add(
    saved: &Saved,
    client: Client,
    servers: &[Server],
) -> Result<(Vec<Entry>, String), String> {
    if client == Client::Codex {
        to_toml(saved, client, servers)
    } else {
        to_json(saved, client, servers)
    }
}

fn to_json(
    saved: &Saved,
    client: Client,
    servers: &[Server],
) -> Result<(Vec<Entry>, String), String> {
    let ((root, top), key) = (saved.as_json()?, client.servers_key());
    let list = member_or(&top, key, &json!({}))
        .object_value()
        .ok_or_else(|| format!("`{key}` is no object"))?;
    let entry_of = |entry: jsonc_parser::cst::CstObjectProp| {
        let part = |name: &str| member(&entry.object_value()?, name);
        let args = part("args").and_then(|it| it.array_value()).map(|it| it.elements());
        let nodes =
            part("command").and_then(|it| it.value()).into_iter().chain(args.unwrap_or_default());
        let words = nodes.filter_map(|node| node.as_string_lit()?.decoded_value().ok());
        (entry.decoded_name().unwrap_or_default(), words.collect())
    };
    let entries: Vec<Entry> = list.properties().into_iter().map(entry_of).collect();
    for (place, server) in servers.iter().filter(|it| it.among(&entries).is_none()).enumerate() {
        let mut entry =
            json!({ "type": "stdio", "command": server.words[0], "args": server.words[1..] });
        // Cursor does not start a server in the project.
        if client == Client::Cursor && server.package == super::PACKAGE {
            entry["env"] = json!({ "CLAUDE_PROJECT_DIR": OPEN_FOLDER });
        }
        list.insert(place, server.name, input_of(&entry));
    }
    Ok((entries, saved.with_text(root)))
}

fn to_toml(
    saved: &Saved,
    client: Client,
    servers: &[Server],
) -> Result<(Vec<Entry>, String), String> {
    let key = client.servers_key();
    let mut config: DocumentMut = saved.text.parse().map_err(|error| format!("{error}"))?;
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let list = config.entry(key).or_insert(Item::Table(implicit));
    let list = list.as_table_like_mut().ok_or_else(|| format!("`{key}` is no table"))?;
    let entry_of = |(name, entry): (&str, &Item)| {
        let args = entry.get("args").and_then(Item::as_array).into_iter().flatten();
        let words = entry
            .get("command")
            .and_then(Item::as_str)
            .into_iter()
            .chain(args.filter_map(|it| it.as_str()));
        (name.to_owned(), words.map(str::to_owned).collect())
    };
    let entries: Vec<Entry> = list.iter().map(entry_of).collect();
    for server in servers.iter().filter(|it| it.among(&entries).is_none()) {
        let (command, args) =
            (value(&server.words[0]), value(Array::from_iter(&server.words[1..])));
        list.insert(
            server.name,
            Item::Table(Table::from_iter([("command", command), ("args", args)])),
        );
    }
    // The library ends each line in its own way.
    let text = config.to_string();
    let text = if saved.text.contains("\r\n") {
        text.replace("\r\n", "\n").replace('\n', "\r\n")
    } else {
        text
    };
    Ok((entries, saved.with_text(text)))
}
