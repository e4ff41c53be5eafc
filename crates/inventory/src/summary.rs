use std::collections::{BTreeMap, HashSet};

use schemars::JsonSchema;
use serde::Serialize;

use crate::Test;

#[derive(Clone, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub file_count: usize,
    pub suite_count: usize,
    pub test_count: usize,
    pub active_count: usize,
    pub skip_count: usize,
    pub fixme_count: usize,
    pub todo_count: usize,
    pub expected_to_fail_count: usize,
    pub not_loaded_count: usize,
    pub only_count: usize,
    pub conditional_count: usize,
    pub parallel_count: usize,
    pub serial_count: usize,
    pub parameterized_count: usize,
    pub in_loop_count: usize,
    pub in_condition_count: usize,
    pub in_function_count: usize,
    pub diagnostic_count: usize,
    pub tag_counts: BTreeMap<String, usize>,
    /// By type.
    pub annotation_counts: BTreeMap<String, usize>,
}

impl Summary {
    pub fn of(tests: &[&Test], suite_count: usize, diagnostic_count: usize) -> Self {
        let count = |holds: fn(&Test) -> bool| tests.iter().filter(|test| holds(test)).count();
        let tally = |names: fn(&Test) -> HashSet<&String>| {
            let mut counts = BTreeMap::new();
            tests
                .iter()
                .flat_map(|test| names(test))
                .for_each(|name| *counts.entry(name.clone()).or_default() += 1);
            counts
        };
        Self {
            file_count: tests
                .iter()
                .map(|test| &test.relative_file_path)
                .collect::<HashSet<_>>()
                .len(),
            suite_count,
            test_count: tests.len(),
            active_count: count(|test| test.is_active),
            skip_count: count(|test| test.is_skipped),
            fixme_count: count(|test| test.is_fixme),
            todo_count: count(|test| test.is_todo),
            expected_to_fail_count: count(|test| test.is_expected_to_fail),
            not_loaded_count: count(|test| test.is_not_loaded),
            only_count: count(|test| test.is_only),
            conditional_count: count(|test| test.is_conditional),
            parallel_count: count(|test| test.is_parallel),
            serial_count: count(|test| test.is_serial),
            parameterized_count: count(|test| test.is_parameterized),
            in_loop_count: count(|test| test.is_in_loop),
            in_condition_count: count(|test| test.is_in_condition),
            in_function_count: count(|test| test.is_in_function),
            diagnostic_count,
            tag_counts: tally(|test| test.tags.iter().collect()),
            annotation_counts: tally(|test| {
                test.annotations.iter().map(|annotation| &annotation.kind).collect()
            }),
        }
    }
}
