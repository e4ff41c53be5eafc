use acm_runners::Runner;
use acm_source::Span;

use crate::{Annotation, Diagnostic, State};

/// A skip, or the like.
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
    /// `None` where it is not known.
    pub title: Option<String>,
    /// The title before any value is put in.
    pub written_title: String,
    /// The same for all the nodes that one call makes in a table or a loop.
    pub site: String,
    /// The call in the test file that leads here.
    pub span: Span,
    /// `path:line`, where it is declared in another file.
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
    /// It stands for a number of cases that is not known.
    pub is_uncounted: bool,
    /// How many doubts there were when it opened.
    pub doubts: usize,
    pub children: Vec<Node>,
}

pub(crate) struct Tree {
    pub framework: Option<Runner>,
    /// Whether `test` came from an import.
    pub is_test_imported: bool,
    /// Vitest 5 no longer quotes the strings that it puts in titles.
    pub framework_major: Option<u32>,
    /// The file, then each suite that is being declared.
    open: Vec<Node>,
    pub nodes: usize,
    pub loops: usize,
    /// The calls of helper functions that are being followed, with their scopes.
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
