use acm_base::{Error, Result, Templates, prose};
use serde_json::{Map, Value, json};

use crate::{Settings, arguments};

struct Prompt {
    name: &'static str,
    toolset: &'static str,
    description: &'static str,
    arguments: &'static [(&'static str, &'static str)],
    template: &'static str,
}

const CWD: (&str, &str) = ("cwd", "Repository, workspace or package folder.");

const PROMPTS: &[Prompt] = &[
    Prompt {
        name: "fill_automation_gaps",
        toolset: "plan",
        description: "Plan the tests that this branch needs, and write them all.",
        arguments: &[
            CWD,
            ("base", "Ref to diff against. Default: the branch this one merges into."),
        ],
        template: include_str!("../templates/fill_automation_gaps.md"),
    },
    Prompt {
        name: "playwright_from_coverage",
        toolset: "plan",
        description: "Write the browser specs that this branch needs, exploring with Playwright MCP first.",
        arguments: &[CWD],
        template: include_str!("../templates/playwright_from_coverage.md"),
    },
    Prompt {
        name: "unit_from_coverage",
        toolset: "plan",
        description: "Write the tests that this branch needs at one layer.",
        arguments: &[CWD, ("layerId", "A layer from list_layers. Default unit.")],
        template: include_str!("../templates/unit_from_coverage.md"),
    },
    Prompt {
        name: "playwright_write_test",
        toolset: "playwright",
        description: "Write a Playwright test with page objects, run it and score it.",
        arguments: &[
            ("feature", "The feature's name."),
            ("scenario", "What the user does and sees."),
            CWD,
        ],
        template: include_str!("../templates/playwright_write_test.md"),
    },
    Prompt {
        name: "playwright_run_and_heal",
        toolset: "playwright",
        description: "Run a spec and mend its locators and waits, asking before any change to what it expects.",
        arguments: &[("specPath", "The spec, relative to cwd."), CWD],
        template: include_str!("../templates/playwright_run_and_heal.md"),
    },
];

pub(crate) fn instructions() -> String {
    let principles: Vec<String> =
        acm_plan::principles().iter().map(|principle| format!("- {principle}")).collect();
    format!("{}\n{}", include_str!("../templates/instructions.md"), principles.join("\n"))
}

pub(crate) fn describe(settings: &Settings) -> Vec<Value> {
    let describe = |prompt: &Prompt| {
        let arguments = prompt
            .arguments
            .iter()
            .map(|(name, description)| json!({ "name": name, "description": description }));
        json!({ "name": prompt.name, "description": prompt.description, "arguments": arguments.collect::<Vec<_>>() })
    };
    PROMPTS.iter().filter(|prompt| settings.has_toolset(prompt.toolset)).map(describe).collect()
}

/// The text of a prompt's one message.
pub fn prompt(name: &str, given: Value) -> Result<String> {
    let Some(prompt) = PROMPTS.iter().find(|prompt| prompt.name == name) else {
        return Err(Error::unknown_name(
            "prompt",
            name,
            &PROMPTS.iter().map(|prompt| prompt.name).collect::<Vec<_>>(),
        ));
    };
    let properties: Map<String, Value> = prompt
        .arguments
        .iter()
        .map(|&(name, _)| (name.to_owned(), json!({ "type": "string" })))
        .collect();
    let given = arguments::check(given, &json!({ "properties": properties }))?;
    Templates::new(&[(prompt.name, prompt.template)])
        .with_filter("as_arguments", |values: minijinja::Value| {
            prose::code(&json!(values).to_string())
        })
        .render(prompt.name, json!({ "given": given }))
}
