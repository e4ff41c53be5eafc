use acm_runners::Runner;
use acm_source::Span;

use crate::{Annotation, Diagnostic, State};

/// A modifier that gives a test another state, such as `skip`, `todo` or `fail`.
#[derive(Clone, Debug)]
pub(crate) struct Mark {
    pub state: State,
    pub condition: Option<String>,
    pub reason: Option<String>,
    pub has_dynamic_reason: bool,
    pub line: Option<u32>,
}

impl Mark {
    pub fn new(state: State) -> Self {
        Self { state, condition: None, reason: None, has_dynamic_reason: false, line: None }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Parallel,
    Serial,
}

/// A file, a suite or a test. There is one for each row of a table and each pass of a loop.
#[derive(Clone, Debug, Default)]
pub(crate) struct Node {
    pub is_test: bool,
    /// This is `None` where the title is not known without running the file.
    pub title: Option<String>,
    /// This is the title before any value is put in.
    pub written_title: String,
    /// This id is the same for all the nodes that one call makes in a table or a loop.
    pub site: String,
    /// This spans the call in the test file that leads to the declaration.
    pub span: Span,
    /// This is `path:line` where a helper in another file declares the node.
    pub declared_at: Option<String>,
    pub marks: Vec<Mark>,
    pub is_only: bool,
    pub mode: Option<Mode>,
    pub tags: Vec<String>,
    pub annotations: Vec<Annotation>,
    pub hooks: Vec<&'static str>,
    pub timeout: Option<f64>,
    pub retries: Option<f64>,
    pub is_slow: bool,
    pub body_hash: Option<String>,
    pub has_empty_body: bool,
    pub expect_count: u32,
    pub fixtures: Vec<String>,
    pub steps: Vec<String>,
    pub is_parameterized: bool,
    pub is_in_loop: bool,
    pub is_in_condition: bool,
    pub is_in_function: bool,
    /// The node stands for an unknown number of cases.
    pub is_uncounted: bool,
    /// The machine had this many doubts when the node was opened.
    pub doubts: usize,
    pub children: Vec<Node>,
}

pub(crate) struct Tree {
    pub framework: Option<Runner>,
    /// The file imports `test` from a place that could not be traced to a runner.
    pub is_test_imported: bool,
    /// The runner's major version matters because Vitest 5 no longer quotes the strings in titles.
    pub framework_major: Option<u32>,
    /// This stack holds the file, and then each suite that is being declared.
    open: Vec<Node>,
    pub nodes: usize,
    pub loops: usize,
    /// This stack holds the calls of helper functions that are being followed, with their scopes.
    pub helpers: Vec<(Span, usize)>,
    pub diagnostics: Vec<Diagnostic>,
    /// The runner refuses the whole file.
    pub is_rejected: bool,
}

impl Tree {
    pub fn new(framework: Option<Runner>) -> Self {
        Self {
            framework,
            is_test_imported: false,
            framework_major: None,
            open: vec![Node::default()],
            nodes: 0,
            loops: 0,
            helpers: Vec::new(),
            diagnostics: Vec::new(),
            is_rejected: false,
        }
    }

    pub fn is(&self, framework: Runner) -> bool {
        self.framework == Some(framework)
    }

    pub fn current(&mut self) -> &mut Node {
        let last = self.open.len() - 1;
        &mut self.open[last]
    }

    pub fn open(&mut self, node: Node) {
        self.nodes += 1;
        self.open.push(node);
    }

    pub fn close(&mut self) {
        let closed = self.open.pop();
        self.current().children.extend(closed);
    }
}
