use std::collections::HashSet;

use acm_base::{Error, Result, digest, prose};
use acm_inventory::{Graph, RunCommand, ScannedFile, Test};
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::filters::{Filters, Found, allows};
use super::{Scan, ScanArguments, Scanned};
use crate::call::Call;
use crate::fit;
use crate::operation::Operation;
use crate::paging::{Page, Paging};

const USUAL_FIELDS: [&str; 7] =
    ["fullName", "relativeFilePath", "lineStart", "state", "reason", "condition", "tags"];

pub(crate) struct FindTests;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Request {
    #[serde(flatten)]
    scan: ScanArguments,
    #[serde(flatten)]
    filters: Filters,
    /// In any of these projects.
    projects: Option<Vec<String>>,
    /// Marked .only, or not.
    only: Option<bool>,
    /// Not active, with no reason given.
    without_reason: Option<bool>,
    /// Keys to return beside id.
    #[serde(default)]
    #[schemars(schema_with = "field_names")]
    fields: Vec<String>,
    #[serde(flatten)]
    paging: Paging,
}

/// A test with the keys that only the import graph has.
#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Record<'a> {
    #[serde(flatten)]
    test: &'a Test,
    /// With `related`, the files from this test's to the changed one.
    import_chain: &'a [String],
    /// Every repository file that its file loads.
    dependencies: Vec<String>,
}

fn field_names(generator: &mut SchemaGenerator) -> Schema {
    let record = Record::json_schema(generator).to_value();
    let names: Vec<&String> =
        record["properties"].as_object().into_iter().flat_map(Map::keys).collect();
    json_schema!({ "type": "array", "items": { "type": "string", "enum": names } })
}

fn picked_records(generator: &mut SchemaGenerator) -> Schema {
    let mut record = Record::json_schema(generator);
    record.insert("required".to_owned(), json!(["id"]));
    json_schema!({ "type": "array", "items": record })
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Answer {
    summary: String,
    #[schemars(schema_with = "picked_records")]
    tests: Vec<Map<String, Value>>,
    /// With `related`. The first page has them for all pages, unless `hint` says that each has its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    commands: Option<Vec<RunCommand>>,
    #[serde(flatten)]
    page: Page,
    #[serde(flatten)]
    scanned: Scanned,
}

#[derive(Serialize)]
struct Row {
    record: Map<String, Value>,
    /// Room for this test's file in a command of the page.
    reserved: String,
}

impl Operation for FindTests {
    const NAME: &'static str = "find_tests";
    const TITLE: &'static str = "Find tests";
    const DESCRIPTION: &'static str = "Existing tests by state, tag, name or project. With related: those that a change \
        reaches, across packages, nearest first, and the commands that run them. Runs nothing. Paged. If tests are \
        missing, call scan_diagnostics.";

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "related": ["src/price.ts"] })
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        request.scan.with_scan(call, |scan| {
            let needs_graph = request.filters.has_related()
                || request.fields.iter().any(|field| field == "dependencies");
            let graph = needs_graph.then(|| scan.scanner.graph(&scan.files)).transpose()?;
            let mut found = request.filters.apply(scan, graph.as_ref())?;
            let advice = request.filters.advice(scan, &found);
            found.retain(|Found { test, .. }| {
                allows(&request.projects, |project| test.projects.contains(project))
                    && request.only.is_none_or(|only| only == test.is_only)
                    && (request.without_reason != Some(true)
                        || !test.is_active && test.reason.is_none())
            });
            page(call, &request, scan, graph.as_ref(), &found, advice)
        })
    }
}

fn commands(scan: &Scan, found: &[Found], all: &[Found]) -> Vec<RunCommand> {
    let mut seen = HashSet::new();
    let files: Vec<&ScannedFile> =
        found.iter().map(|found| found.file).filter(|file| seen.insert(&file.path)).collect();
    let has_others = |path: &String| {
        let mut of_file = all.iter().filter(|found| found.file.path == *path).peekable();
        of_file.peek().map_or(0, |first| first.file.tests.len()) > of_file.count()
    };
    let mut commands = scan.scanner.commands(&files);
    for command in commands.iter_mut().filter(|command| command.files.iter().any(has_others)) {
        command.caveat = command
            .caveat
            .or(Some("It runs whole files, so also tests that the other filters leave out."));
    }
    commands
}

fn page(
    call: &Call,
    request: &Request,
    scan: &Scan,
    graph: Option<&Graph>,
    found: &[Found],
    advice: Option<String>,
) -> Result<Answer> {
    let pager = request.paging.over(
        call,
        found.len(),
        found.iter().map(|found| digest(found.test)).collect::<Vec<_>>(),
    )?;
    let whole = request.filters.has_related().then(|| commands(scan, found, found));
    let is_split = fit::size(&whole) > call.settings.max_answer_chars / 2;
    let split_advice =
        is_split.then(|| "Each page has the commands for its own tests only.".to_owned());
    let scanned =
        scan.scanned(advice.into_iter().chain(split_advice).reduce(|a, b| format!("{a} {b}")));
    let files = found.iter().map(|found| &found.file.path).collect::<HashSet<_>>().len();

    let wanted: Vec<&str> = if request.fields.is_empty() {
        USUAL_FIELDS.to_vec()
    } else {
        request.fields.iter().map(String::as_str).collect()
    };
    let row = |index: usize| {
        let Found { test, file, chain } = &found[index];
        let dependencies = match graph {
            Some(graph) if wanted.contains(&"dependencies") => graph.dependencies(&file.path),
            _ => Vec::new(),
        };
        let whole = serde_json::to_value(Record { test, import_chain: chain, dependencies })
            .map_err(Error::internal)?;
        let opens_file =
            is_split && (index == pager.start() || found[index - 1].file.path != file.path);
        Ok(Row {
            record: ["id"]
                .iter()
                .chain(&wanted)
                .map(|&key| (key.to_owned(), whole[key].clone()))
                .collect(),
            reserved: if opens_file {
                " ".repeat(fit::size(&commands(scan, &found[index..=index], &[])))
            } else {
                String::new()
            },
        })
    };
    pager.fill(row, |rows, page| Answer {
        summary: format!(
            "{} in {}.",
            prose::count(found.len(), "test"),
            prose::count(files, "file")
        ),
        commands: if is_split {
            Some(commands(scan, &found[pager.start()..][..rows.len()], found))
        } else if pager.start() == 0 {
            whole.clone()
        } else {
            None
        },
        tests: rows.into_iter().map(|row| row.record).collect(),
        page,
        scanned: scanned.clone(),
    })
}
