//! The one registry of names that are accepted and not listed. An alias maps a name and its arguments;
//! the answer is the target's.

use acm_base::{Error, Result};
use serde_json::{Value, json};

use crate::Settings;

struct Alias {
    name: &'static str,
    target: &'static str,
    /// The `view` that the name stands for.
    view: Option<&'static str>,
}

/// The tools of simplecov-mcp.
const TOOLS: &[Alias] = &[
    Alias { name: "coverage_summary_tool", target: "get_coverage", view: Some("summary") },
    Alias { name: "uncovered_lines_tool", target: "get_coverage", view: Some("uncovered") },
    Alias { name: "coverage_detailed_tool", target: "get_coverage", view: Some("detailed") },
    Alias { name: "coverage_raw_tool", target: "get_coverage", view: Some("raw") },
    Alias { name: "all_files_coverage_tool", target: "get_coverage", view: Some("summary") },
    Alias { name: "coverage_table_tool", target: "get_coverage", view: Some("table") },
    Alias { name: "help_tool", target: "help", view: None },
    Alias { name: "version_tool", target: "help", view: None },
];

/// Each row is a tool, another spelling of an argument, and our name for it. With `None`, the argument is accepted
/// and ignored.
const ARGUMENTS: &[(&str, &str, Option<&str>)] = &[
    ("get_coverage", "root", Some("cwd")),
    ("get_coverage", "resultset", Some("reportPath")),
    ("get_coverage", "sort_order", Some("sortOrder")),
    ("get_coverage", "tracked_globs", Some("trackedGlobs")),
    ("get_coverage", "error_mode", None),
    ("help", "error_mode", None),
];

/// Lists the aliases for the tool reference. None is planned for removal.
pub(crate) fn describe() -> Value {
    TOOLS
        .iter()
        .map(|alias| json!({ "name": alias.name, "target": alias.target, "view": alias.view }))
        .collect()
}

pub(crate) fn resolve<'a>(
    name: &'a str,
    arguments: Value,
    settings: &Settings,
) -> Result<(&'a str, Value)> {
    let alias = TOOLS.iter().find(|alias| alias.name == name);
    if let Some(alias) = alias
        && settings.refuses_aliases
    {
        return Err(Error::invalid_input(
            format!("`{name}` is an alias, and MCP_DISABLE_TOOL_ALIASES turns those off."),
            format!("Call `{}`.", alias.target),
        ));
    }
    let target = alias.map_or(name, |alias| alias.target);
    let mut arguments =
        if arguments.is_null() { Value::Object(Default::default()) } else { arguments };
    if let Some(given) = arguments.as_object_mut() {
        for &(_, spelling, ours) in ARGUMENTS.iter().filter(|(tool, ..)| *tool == target) {
            if let (Some(value), Some(ours)) = (given.shift_remove(spelling), ours) {
                given.entry(ours).or_insert(value);
            }
        }
        if let Some(view) = alias.and_then(|alias| alias.view) {
            given.entry("view").or_insert(view.into());
        }
    }
    Ok((target, arguments))
}
