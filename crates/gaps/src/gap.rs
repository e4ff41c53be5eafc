use std::collections::BTreeMap;

use acm_coverage::{Record, distinct_runs, sum};
use acm_source::{Facts, LineKind, RegionId};
use schemars::JsonSchema;
use serde::Serialize;

use crate::infer::infer;
use crate::observe::counts_physical_lines;
use crate::states::{LineState, Measurement};
use crate::{Freshness, Reach};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Evidence {
    Measured,
    Stale,
    NotInReport,
    NoReport,
}

/// The executable lines among some lines of a file, by state. Every list is ascending.
#[derive(Clone, Debug)]
pub struct Gap {
    pub evidence: Evidence,
    pub file_pct: Option<f64>,
    pub covered: Vec<u32>,
    pub partial: Vec<u32>,
    /// Holds every executable line unless the evidence is measured.
    pub uncovered: Vec<u32>,
    /// The partial lines of which the report cannot tell whether all of them ran.
    pub unsure: Vec<u32>,
    /// The lines among `unsure` that ran, and hold a branch or function on which the report's format is silent.
    pub unexamined: Vec<u32>,
    /// The list has one entry for each region of the file.
    pub reach: Vec<Reach>,
}

impl Gap {
    /// `has_report` says whether there is one in which the file could be expected.
    pub fn measure(facts: &Facts, lines: &[u32], freshness: &Freshness, has_report: bool) -> Self {
        let evidence = if !freshness.current.is_empty() {
            Evidence::Measured
        } else if !freshness.stale.is_empty() {
            Evidence::Stale
        } else if has_report {
            Evidence::NotInReport
        } else {
            Evidence::NoReport
        };
        Self::from_records(
            facts,
            lines,
            evidence,
            freshness.current.iter().map(|dated| &dated.record),
        )
    }

    pub fn from_records<'a>(
        facts: &Facts,
        lines: &[u32],
        evidence: Evidence,
        records: impl IntoIterator<Item = &'a Record>,
    ) -> Self {
        let runs = distinct_runs(records);
        // Istanbul's runs share one map of the file and add up. V8's each cut it differently.
        let (physical, by_statement): (Vec<&Record>, Vec<&Record>) =
            runs.iter().partition(|run| counts_physical_lines(run, facts));
        let summed = (!by_statement.is_empty()).then(|| sum(&by_statement));
        let all =
            physical.iter().map(|&run| (run, true)).chain(summed.iter().map(|run| (run, false)));
        let measurements: Vec<Measurement> =
            all.map(|(run, is_physical)| Measurement::new(facts, run, is_physical)).collect();

        let best_reach = |id: usize| {
            measurements.iter().map(|each| each.reach[id]).max().unwrap_or(Reach::NotRun)
        };
        let mut gap =
            Self::without_lines(evidence, (0..facts.regions.len()).map(best_reach).collect());
        gap.file_pct = (!runs.is_empty()).then(|| sum(&runs).pct());
        for &line in lines {
            let unmeasured = (runs.is_empty() && facts.line_kind(line) == LineKind::Code)
                .then_some(LineState::Uncovered);
            if let Some(state) =
                measurements.iter().filter_map(|each| each.state(line)).max().or(unmeasured)
            {
                gap.add(line, state);
            }
        }
        gap
    }

    /// Builds the gap from a run that watched the regions themselves. `observed` has an entry for each region.
    pub fn from_reach(facts: &Facts, lines: &[u32], observed: Vec<Reach>) -> Self {
        let mut gap = Self::without_lines(Evidence::Measured, infer(facts, observed));
        for &line in lines.iter().filter(|&&line| facts.line_kind(line) == LineKind::Code) {
            let reach = |id: &RegionId| (!facts.regions[*id].is_excluded).then(|| gap.reach[*id]);
            let own: Vec<Reach> = facts.regions_on(line).filter_map(|id| reach(&id)).collect();
            let mut arms =
                facts.branches_on(line).iter().flat_map(|branch| &branch.arms).filter_map(reach);
            let is_unseen = facts.unseen.contains_key(&line);
            let state = if is_unseen || own.iter().all(|reach| *reach == Reach::NotRun) {
                LineState::Uncovered
            } else if !own.contains(&Reach::Ran) {
                LineState::Unsure
            } else if own.contains(&Reach::NotRun) || arms.any(|reach| reach == Reach::NotRun) {
                LineState::Partial
            } else {
                LineState::Covered
            };
            gap.add(line, state);
        }
        gap
    }

    /// What two measurements of the same lines show together.
    pub fn merged(&self, other: &Self) -> Self {
        let reach = self.reach.iter().zip(&other.reach).map(|(one, other)| *one.max(other));
        let mut gap = Self::without_lines(Evidence::Measured, reach.collect());
        gap.file_pct = self.file_pct.or(other.file_pct);
        let mut states: BTreeMap<u32, LineState> = self.states().collect();
        for (line, state) in other.states() {
            let known = states.entry(line).or_insert(state);
            *known = state.max(*known);
        }
        states.into_iter().for_each(|(line, state)| gap.add(line, state));
        gap
    }

    /// `unsure` and `unexamined` repeat lines of the other lists. They come last, so that their finer state wins.
    fn states(&self) -> impl Iterator<Item = (u32, LineState)> {
        let lists = [
            (&self.uncovered, LineState::Uncovered),
            (&self.partial, LineState::Partial),
            (&self.covered, LineState::Covered),
            (&self.unsure, LineState::Unsure),
            (&self.unexamined, LineState::RanUnexamined),
        ];
        let all = lists
            .into_iter()
            .flat_map(|(lines, state)| lines.iter().map(move |&line| (line, state)));
        all.collect::<BTreeMap<_, _>>().into_iter()
    }

    fn without_lines(evidence: Evidence, reach: Vec<Reach>) -> Self {
        Self {
            evidence,
            file_pct: None,
            covered: Vec::new(),
            partial: Vec::new(),
            uncovered: Vec::new(),
            unsure: Vec::new(),
            unexamined: Vec::new(),
            reach,
        }
    }

    fn add(&mut self, line: u32, state: LineState) {
        match state {
            LineState::Uncovered => self.uncovered.push(line),
            LineState::Covered => self.covered.push(line),
            _ => self.partial.push(line),
        }
        if matches!(state, LineState::Unsure | LineState::RanUnexamined) {
            self.unsure.push(line);
        }
        if state == LineState::RanUnexamined {
            self.unexamined.push(line);
        }
    }

    pub fn has_code(&self) -> bool {
        self.is_open() || !self.covered.is_empty()
    }

    /// Whether any line still needs a test.
    pub fn is_open(&self) -> bool {
        !self.uncovered.is_empty() || !self.partial.is_empty()
    }

    /// The uncovered and the partial lines, ascending.
    pub fn open_lines(&self) -> Vec<u32> {
        let mut lines = [&self.uncovered[..], &self.partial].concat();
        lines.sort_unstable();
        lines
    }
}
