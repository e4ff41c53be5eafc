//! Turns the tree of a file into its records of suites and tests.

use std::collections::HashMap;

use acm_base::paths;
use acm_runners::Runner;
use acm_source::Source;
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::collect::{Mark, Mode, Node};
use crate::{Diagnostic, Level, ScannedFile, State, Suite, Test};

/// Folds the nodes that one call made in a table or a loop into one, and counts them.
fn collapsed(nodes: Vec<Node>) -> Vec<(Node, usize)> {
    let mut folded: Vec<(Node, usize)> = Vec::new();
    let mut places: HashMap<String, usize> = HashMap::new();
    for node in nodes {
        match places.get(&node.site) {
            Some(&place) => {
                let (first, count) = &mut folded[place];
                first.title = first.title.take().filter(|title| node.title.as_ref() == Some(title));
                first.is_uncounted |= node.is_uncounted;
                first.children.extend(node.children);
                *count += 1;
            }
            None => {
                places.insert(node.site.clone(), folded.len());
                // A table's title is its pattern, even where it has one row.
                let title = node
                    .title
                    .clone()
                    .filter(|title| !node.is_parameterized || *title == node.written_title);
                folded.push((Node { title, ..node }, 1));
            }
        }
    }
    folded
}

pub(crate) fn flatten(root: Node, source: &Source, expands: bool, file: &mut ScannedFile) {
    let mut flattener = Flattener {
        source,
        expands,
        file,
        above: Vec::new(),
        ordinals: HashMap::new(),
        cases: HashMap::new(),
    };
    flattener.children(root, None);
}

/// The file, a suite or a parent test.
struct Ancestor {
    node: Node,
    id: Option<String>,
}

struct Flattener<'a> {
    source: &'a Source,
    expands: bool,
    file: &'a mut ScannedFile,
    above: Vec<Ancestor>,
    /// This counts how often each identity has been seen.
    ordinals: HashMap<String, usize>,
    /// This counts the records that each call has made.
    cases: HashMap<String, usize>,
}

fn shown_title(node: &Node) -> &str {
    node.title.as_deref().unwrap_or(&node.written_title)
}

impl Flattener<'_> {
    fn children(&mut self, mut node: Node, id: Option<String>) {
        let children = std::mem::take(&mut node.children);
        self.above.push(Ancestor { node, id });
        let children = if self.expands {
            children.into_iter().map(|child| (child, 1)).collect()
        } else {
            collapsed(children)
        };
        for (child, count) in children {
            let id = self.id(&child);
            if child.is_test {
                self.test(&child, &id, count);
            } else {
                let (relative_file_path, line_start) =
                    (self.file.path.clone(), self.source.line_of(child.span.start));
                let suite = Suite {
                    id: id.clone(),
                    parent_id: self.nearest_id(false),
                    relative_file_path,
                    line_start,
                    title: shown_title(&child).to_owned(),
                };
                self.file.suites.push(suite);
            }
            self.children(child, Some(id));
        }
        self.above.pop();
    }

    fn nearest_id(&self, of_test: bool) -> Option<String> {
        self.above.iter().rev().find(|ancestor| ancestor.node.is_test == of_test)?.id.clone()
    }

    /// An anonymous `describe` is no part of a name.
    fn titles(&self) -> impl Iterator<Item = &str> {
        self.above
            .iter()
            .map(|ancestor| shown_title(&ancestor.node))
            .filter(|title| !title.is_empty())
    }

    /// Only Playwright has tags in titles; elsewhere `@scope/name` is just a word.
    fn is_tag(&self, word: &str) -> bool {
        self.file.framework == Runner::Playwright && word.len() > 1 && word.starts_with('@')
    }

    fn without_tags(&self, title: &str) -> String {
        if !title.split_whitespace().any(|word| self.is_tag(word)) {
            return title.to_owned();
        }
        let words: Vec<&str> = title.split_whitespace().filter(|word| !self.is_tag(word)).collect();
        words.join(" ")
    }

    /// An id is the first 16 digits of SHA-256 over the compact JSON of the node's identity and its ordinal
    /// among nodes with that identity.
    fn id(&mut self, node: &Node) -> String {
        let (path, title) = (&self.file.path, self.without_tags(shown_title(node)));
        let parents: Vec<String> = self.titles().map(|title| self.without_tags(title)).collect();
        let identity = if node.is_test {
            json!([path, parents, title])
        } else {
            json!([path, "describe", parents, title])
        }
        .to_string();
        let ordinal =
            self.ordinals.entry(identity.clone()).and_modify(|seen| *seen += 1).or_default();
        let hash = Sha256::digest(format!("{},{ordinal}]", &identity[..identity.len() - 1]));
        hash[..8].iter().map(|byte| format!("{byte:02x}")).collect()
    }

    /// Picks the mark that gives a test its state. An unconditional mark beats a conditional one, and a
    /// skip beats an expected failure. Among equals, the nearest wins.
    fn deciding_mark<'n>(chain: &[&'n Node]) -> Option<(&'n Mark, &'static str)> {
        let source = |depth: usize| {
            if depth == 0 {
                "test"
            } else if depth == chain.len() - 1 {
                "file"
            } else {
                "suite"
            }
        };
        let marks = chain
            .iter()
            .enumerate()
            .flat_map(|(depth, node)| node.marks.iter().map(move |mark| (mark, source(depth))));
        marks
            .min_by_key(|(mark, _)| (mark.condition.is_some(), mark.state == State::ExpectedToFail))
    }

    fn test(&mut self, node: &Node, id: &str, count: usize) {
        let is_repeated = node.is_parameterized
            || node.is_in_loop
            || self.above.iter().any(|ancestor| ancestor.node.is_parameterized);
        let case_index =
            *self.cases.entry(node.site.clone()).and_modify(|seen| *seen += 1).or_default();
        let chain: Vec<&Node> = std::iter::once(node)
            .chain(self.above.iter().rev().map(|ancestor| &ancestor.node))
            .collect();
        let outside_in = || chain.iter().rev();
        let mark = Self::deciding_mark(&chain);
        let state = mark.map_or(State::Active, |(mark, _)| mark.state);
        let mode = chain.iter().find_map(|node| node.mode);
        let (title, suite_path) =
            (shown_title(node), self.titles().map(str::to_owned).collect::<Vec<_>>());
        let mut tags: Vec<String> = Vec::new();
        for node in outside_in() {
            let in_title = shown_title(node).split_whitespace().filter(|word| self.is_tag(word));
            in_title
                .chain(node.tags.iter().map(String::as_str))
                .for_each(|tag| push_new(&mut tags, tag.to_owned()));
        }
        let mut hooks = Vec::new();
        outside_in().flat_map(|node| &node.hooks).for_each(|&hook| push_new(&mut hooks, hook));
        let ((line_start, column_start), (line_end, column_end)) =
            (self.source.position(node.span.start), self.source.position(node.span.end));
        let mut test = Test {
            id: id.to_owned(),
            body_hash: node.body_hash.clone(),
            suite_id: self.nearest_id(false),
            parent_test_id: self.nearest_id(true),
            framework: self.file.framework,
            relative_file_path: self.file.path.clone(),
            file_name: paths::file_name(&self.file.path).to_owned(),
            line_start,
            line_end,
            column_start,
            column_end,
            declared_at: node.declared_at.clone(),
            title: title.to_owned(),
            title_without_tags: self.without_tags(title),
            has_dynamic_title: chain[..chain.len() - 1].iter().any(|node| node.title.is_none()),
            full_name: suite_path
                .iter()
                .map(String::as_str)
                .chain([title])
                .collect::<Vec<_>>()
                .join(" > "),
            suite_path,
            state,
            is_active: false,
            is_skipped: false,
            is_fixme: false,
            is_todo: false,
            is_expected_to_fail: false,
            is_not_loaded: false,
            is_only: chain.iter().any(|node| node.is_only),
            is_conditional: mark.is_some_and(|(mark, _)| mark.condition.is_some()),
            condition: mark.and_then(|(mark, _)| mark.condition.clone()),
            reason: mark.and_then(|(mark, _)| mark.reason.clone()),
            has_dynamic_reason: mark.is_some_and(|(mark, _)| mark.has_dynamic_reason),
            state_source: mark.map(|(_, source)| source),
            state_line: mark.and_then(|(mark, _)| mark.line),
            tags,
            annotations: outside_in().flat_map(|node| node.annotations.clone()).collect(),
            projects: Vec::new(),
            is_parallel: mode == Some(Mode::Parallel),
            is_serial: mode == Some(Mode::Serial),
            hooks,
            timeout: chain
                .iter()
                .find_map(|node| node.timeout)
                .map(|milliseconds| milliseconds as u64),
            retries: chain.iter().find_map(|node| node.retries).map(|times| times as u64),
            is_slow: chain.iter().any(|node| node.is_slow),
            fixtures: node.fixtures.clone(),
            expect_count: node.expect_count,
            has_empty_body: node.has_empty_body,
            steps: node.steps.clone(),
            is_parameterized: chain.iter().any(|node| node.is_parameterized),
            case_count: (!node.is_uncounted).then_some(count),
            case_index: (self.expands && is_repeated && !node.is_uncounted).then_some(case_index),
            is_in_loop: node.is_in_loop,
            is_in_condition: node.is_in_condition,
            is_in_function: node.is_in_function,
        };
        test.set_state(state);
        let is_unexpanded = !self.expands && is_repeated;
        if case_index == 0 {
            self.file.diagnostics.extend(doubt_about(&test, is_unexpanded));
        }
        self.file.tests.push(test);
    }
}

fn push_new<T: PartialEq>(list: &mut Vec<T>, item: T) {
    if !list.contains(&item) {
        list.push(item);
    }
}

/// A title that is a pattern only because cases were not expanded is no cause for a diagnostic.
fn doubt_about(test: &Test, is_unexpanded: bool) -> Option<Diagnostic> {
    let (code, message) = if test.case_count.is_none() {
        (
            "unresolved-cases",
            "Its table or loop is not known without running, or has over 1,000 rows. One record stands for all cases.",
        )
    } else if test.has_dynamic_title && !is_unexpanded {
        ("dynamic-title", "Its name is not known without running, and is given as written.")
    } else {
        return None;
    };
    Some(test.diagnostic(Level::Warning, code, message))
}

impl Test {
    pub(crate) fn set_state(&mut self, state: State) {
        self.state = state;
        self.is_active = state == State::Active;
        self.is_skipped = state == State::Skip;
        self.is_fixme = state == State::Fixme;
        self.is_todo = state == State::Todo;
        self.is_expected_to_fail = state == State::ExpectedToFail;
        self.is_not_loaded = state == State::NotLoaded;
    }

    pub(crate) fn diagnostic(&self, level: Level, code: &'static str, message: &str) -> Diagnostic {
        Diagnostic {
            level,
            test_id: Some(self.id.clone()),
            ..Diagnostic::error(code, &self.relative_file_path, message).at(self.line_start)
        }
    }
}
