use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    #[default]
    Istanbul,
    SimpleCov,
    Lcov,
    Cobertura,
    Clover,
}

acm_base::order_by_rank!(Format);

impl Format {
    /// A format with more detail has a lower rank, and is kept where one run was written in several.
    fn rank(self) -> u8 {
        match self {
            Self::Istanbul => 0,
            Self::SimpleCov => 1,
            Self::Lcov => 2,
            Self::Cobertura => 3,
            Self::Clover => 4,
        }
    }
}

#[derive(Debug, Default)]
pub struct Report {
    pub entries: Vec<Entry>,
    /// This many malformed records were passed over.
    pub skipped_records: usize,
    /// The report says that its relative paths start from these folders.
    pub source_roots: Vec<String>,
}

#[derive(Debug)]
pub struct Entry {
    /// This is the path as the report writes it.
    pub path: String,
    pub record: Record,
}

/// What one run measured of one file. Within a line, each list is in source order.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Record {
    pub format: Format,
    /// This maps a line to its hits, as the runner counts them.
    pub lines: BTreeMap<u32, u64>,
    pub statements: Vec<Statement>,
    pub functions: Vec<Function>,
    pub branches: Vec<Branch>,
    /// V8 reports a range of text that never ran as a branch with one arm. Each pair is its first and last
    /// line.
    pub unrun_ranges: Vec<(u32, u32)>,
    /// These come from the formats that do not say which arm was taken. The key is a line.
    pub tallies: BTreeMap<u32, Tally>,
    /// This is the length of the measured file, if the format gives it.
    pub line_count: Option<u32>,
    /// This is the report's total of functions, if it states one apart from its list.
    pub function_count: Option<u32>,
    /// The report has a branch on no line of the file, as node:test writes for the text of a mock.
    pub has_unplaced_branch: bool,
    /// A malformed record was skipped, so a line without one may have had a zero.
    pub is_damaged: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Statement {
    pub line: u32,
    pub hits: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Function {
    pub line: u32,
    pub name: String,
    pub hits: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Branch {
    pub line: u32,
    /// Each entry is the hits of one arm.
    pub arms: Vec<u64>,
}

/// How many of the arms on a line were taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Tally {
    pub taken: u32,
    pub total: u32,
}

impl Record {
    pub(crate) fn new(format: Format) -> Self {
        Self { format, ..Self::default() }
    }

    pub(crate) fn add_hits(&mut self, line: u32, hits: u64) {
        let total = self.lines.entry(line).or_default();
        *total = total.saturating_add(hits);
    }

    /// Orders each list by line, keeping the order within a line.
    pub(crate) fn sorted(mut self) -> Self {
        self.statements.sort_by_key(|statement| statement.line);
        self.functions.sort_by_key(|function| function.line);
        self.branches.sort_by_key(|branch| branch.line);
        self
    }

    pub fn has_branch_data(&self) -> bool {
        !self.branches.is_empty() || !self.tallies.is_empty()
    }

    pub fn lines_run(&self) -> usize {
        self.lines.values().filter(|&&hits| hits > 0).count()
    }

    /// Gives the percentage of the recorded lines that ran.
    pub fn pct(&self) -> f64 {
        percent(self.lines_run(), self.lines.len()).unwrap_or(100.0)
    }

    /// Gives the last line that any record names.
    pub fn last_line(&self) -> u32 {
        let lasts = [
            self.lines.keys().next_back().copied(),
            self.functions.last().map(|function| function.line),
            self.branches.last().map(|branch| branch.line),
        ];
        lasts.into_iter().flatten().max().unwrap_or(0)
    }
}

/// Gives a percentage that is cut to two decimals, as Istanbul prints it, or `None` if `whole` is zero.
pub fn percent(part: usize, whole: usize) -> Option<f64> {
    (10_000 * part).checked_div(whole).map(|hundredths| hundredths as f64 / 100.0)
}
