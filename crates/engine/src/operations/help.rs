use acm_base::{Result, prose};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::enabled;
use crate::VERSION;
use crate::call::Call;
use crate::operation::Operation;

/// A word in a tool's name counts twice, because descriptions also mention other tools.
const FOR_A_WORD_IN_THE_NAME: usize = 2;

pub(super) struct Help;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Request {
    /// Words to look for in the tools' names, descriptions and arguments.
    query: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Answer {
    summary: String,
    version: &'static str,
    /// The best match first.
    tools: Vec<Entry>,
}

#[derive(Serialize, JsonSchema)]
struct Entry {
    name: String,
    description: String,
    arguments: Vec<String>,
    /// The arguments of a typical call, as JSON.
    example: String,
}

impl Operation for Help {
    const NAME: &'static str = "help";
    const TITLE: &'static str = "Help and version";
    const DESCRIPTION: &'static str = "This server's version, and which tool answers a question. Reads no \
        project. If nothing matches, leave query out.";

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "query": "uncovered lines" })
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        let query = request.query.unwrap_or_default().to_lowercase();
        let words: Vec<&str> = query.split_whitespace().collect();
        let mut scored: Vec<(usize, Entry)> = enabled(call.settings)
            .map(|tool| entry_of(&tool.describe()))
            .map(|entry| (score(&entry, &words), entry))
            .collect();
        scored.retain(|(score, _)| *score > 0 || words.is_empty());
        scored.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
        let matching = if words.is_empty() {
            String::new()
        } else {
            format!(", of which {} match the query", scored.len())
        };
        Ok(Answer {
            summary: format!(
                "automation-coverage-mcp {VERSION} has {}{matching}.",
                prose::count(enabled(call.settings).count(), "tool")
            ),
            version: VERSION,
            tools: scored.into_iter().map(|(_, entry)| entry).collect(),
        })
    }
}

fn entry_of(tool: &Value) -> Entry {
    let (schema, text) =
        (&tool["inputSchema"], |key: &str| tool[key].as_str().unwrap_or_default().to_owned());
    Entry {
        name: text("name"),
        description: text("description"),
        arguments: schema["properties"]
            .as_object()
            .into_iter()
            .flat_map(|properties| properties.keys().cloned())
            .collect(),
        example: schema["examples"][0].to_string(),
    }
}

fn score(entry: &Entry, words: &[&str]) -> usize {
    let rest = format!("{} {}", entry.description, entry.arguments.join(" ")).to_lowercase();
    words
        .iter()
        .map(|word| {
            FOR_A_WORD_IN_THE_NAME * usize::from(entry.name.contains(word))
                + usize::from(rest.contains(word))
        })
        .sum()
}
