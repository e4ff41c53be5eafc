use std::collections::{BTreeMap, HashSet};

use acm_base::{Result, Warning, WarningCode};
use acm_inventory::{Summary, Test};
use acm_survey::Inquiry;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::filters::Filters;
use super::{ConfigRow, ScanArguments, Scanned};
use crate::call::Call;
use crate::operation::Operation;
use crate::paging::{Page, Paging};

const MOST_CONFIGS: usize = 25;
const MOST_NAMES: usize = 60;

pub(crate) struct TestSummary;

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum GroupBy {
    File,
    Tag,
    Project,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Request {
    #[serde(flatten)]
    scan: ScanArguments,
    #[serde(flatten)]
    filters: Filters,
    /// Also count for each of these.
    group_by: Option<GroupBy>,
    #[serde(flatten)]
    paging: Paging,
}

#[derive(Serialize, JsonSchema)]
pub(crate) struct Answer {
    summary: Summary,
    configs: Vec<ConfigRow>,
    groups: Vec<Group>,
    #[serde(flatten)]
    page: Page,
    #[serde(flatten)]
    scanned: Scanned,
}

#[derive(Clone, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Group {
    /// Null for the tests without a tag or project.
    key: Option<String>,
    test_count: usize,
    active_count: usize,
    skip_count: usize,
    fixme_count: usize,
    todo_count: usize,
    expected_to_fail_count: usize,
    not_loaded_count: usize,
}

impl Operation for TestSummary {
    const NAME: &'static str = "test_summary";
    const TITLE: &'static str = "Count tests";
    const DESCRIPTION: &'static str = "Counts of existing tests by state, tag and annotation, with the runner configs. \
        Lists no tests; find_tests does. Groups are paged. If scanErrors is not 0, call scan_diagnostics.";

    type Request = Request;
    type Answer = Answer;

    fn example() -> Value {
        json!({ "groupBy": "file" })
    }

    fn run(call: &Call, request: Request) -> Result<Answer> {
        request.scan.with_scan(call, |scan| {
            let graph = request
                .filters
                .has_related()
                .then(|| scan.scanner.graph(&scan.files))
                .transpose()?;
            let found = request.filters.apply(scan, graph.as_ref())?;
            let tests: Vec<&Test> = found.iter().map(|found| found.test).collect();
            // A suite counts where it holds a test that is counted. Children come after their parents.
            let mut suites: HashSet<&String> =
                tests.iter().filter_map(|test| test.suite_id.as_ref()).collect();
            for suite in scan.files.iter().flat_map(|file| file.suites.iter().rev()) {
                if suites.contains(&suite.id) {
                    suites.extend(&suite.parent_id);
                }
            }
            let mut summary = Summary::of(&tests, suites.len(), scan.diagnostics.len());
            let mut configs = scan.config_rows();
            let left_out = [
                ("configs", configs.split_off(configs.len().min(MOST_CONFIGS)).len()),
                ("rarest tags", keep_commonest(&mut summary.tag_counts)),
                ("rarest annotations", keep_commonest(&mut summary.annotation_counts)),
            ];
            let warn = |(what, count): &(&str, usize)| {
                Warning::new(
                    WarningCode::AnswerCut,
                    format!("Left out {count} {what}. A narrower `directory` shows them."),
                )
            };
            call.warn(left_out.iter().filter(|(_, count)| *count > 0).map(warn));

            let groups = request.group_by.map(|by| groups(&tests, by)).unwrap_or_default();
            let scanned = scan.scanned(request.filters.advice(scan, &found));
            let pager = request.paging.over(call, groups.len(), &groups)?;
            pager.fill_from(groups, |groups, page| Answer {
                summary: summary.clone(),
                configs: configs.clone(),
                groups,
                page,
                scanned: scanned.clone(),
            })
        })
    }
}

/// Keeps the most common names, and says how many it dropped.
fn keep_commonest(counts: &mut BTreeMap<String, usize>) -> usize {
    let mut ranked = Vec::from_iter(std::mem::take(counts));
    ranked.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    let dropped = ranked.split_off(ranked.len().min(MOST_NAMES)).len();
    counts.extend(ranked);
    dropped
}

fn groups(tests: &[&Test], by: GroupBy) -> Vec<Group> {
    let mut members: BTreeMap<Option<&String>, Vec<&Test>> = BTreeMap::new();
    for &test in tests {
        let keys = match by {
            GroupBy::File => std::slice::from_ref(&test.relative_file_path),
            GroupBy::Tag => &test.tags,
            GroupBy::Project => &test.projects,
        };
        keys.iter()
            .map(Some)
            .chain(keys.is_empty().then_some(None))
            .for_each(|key| members.entry(key).or_default().push(test));
    }
    let group = |(key, tests): (Option<&String>, Vec<&Test>)| {
        let Summary {
            test_count,
            active_count,
            skip_count,
            fixme_count,
            todo_count,
            expected_to_fail_count,
            not_loaded_count,
            ..
        } = Summary::of(&tests, 0, 0);
        Group {
            key: key.cloned(),
            test_count,
            active_count,
            skip_count,
            fixme_count,
            todo_count,
            expected_to_fail_count,
            not_loaded_count,
        }
    };
    members.into_iter().map(group).collect()
}
