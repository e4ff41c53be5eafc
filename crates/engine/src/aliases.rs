//! The one registry of names that are accepted and not listed. An alias maps a name and its arguments;
//! the answer is the target's.

use serde_json::Value;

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

/// A tool, another spelling of an argument, and our name for it. `None` has no effect here.
const ARGUMENTS: &[(&str, &str, Option<&str>)] = &[
    ("get_coverage", "root", Some("cwd")),
    ("get_coverage", "resultset", Some("reportPath")),
    ("get_coverage", "sort_order", Some("sortOrder")),
    ("get_coverage", "tracked_globs", Some("trackedGlobs")),
    ("get_coverage", "error_mode", None),
    ("help", "error_mode", None),
];

pub(crate) fn resolve(name: &str, arguments: Value) -> (&str, Value) {
    let alias = TOOLS.iter().find(|alias| alias.name == name);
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
    (target, arguments)
}
