//! The state of each line under one measurement.

use acm_coverage::Record;
use acm_source::{Facts, LineKind, RegionId, RegionKind};
use std::borrow::Cow;

use crate::compiled::without_compiler_branches;
use crate::infer::{Reach, infer};
use crate::observe::{lacks_v8_range, observe, on_line};
use crate::template::{has_range_of_an_instance, is_of_an_instance};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum LineState {
    Uncovered,
    /// The report cannot tell whether it ran.
    Unsure,
    /// It ran, and the report's format is silent on a branch or function in it.
    RanUnexamined,
    Partial,
    Covered,
}

impl LineState {
    /// Where two measurements disagree about a line, the higher rank is what is known of it. A known miss
    /// outranks a format that is silent on branches, so that the poorer report cannot hide it.
    fn rank(self) -> u8 {
        match self {
            Self::Uncovered => 0,
            Self::Unsure => 1,
            Self::RanUnexamined => 2,
            Self::Partial => 3,
            Self::Covered => 4,
        }
    }
}

acm_base::order_by_rank!(LineState);

pub(crate) struct Measurement<'a> {
    facts: &'a Facts,
    record: Cow<'a, Record>,
    is_physical: bool,
    pub reach: Vec<Reach>,
}

impl<'a> Measurement<'a> {
    pub fn new(facts: &'a Facts, record: &'a Record, is_physical: bool) -> Self {
        let record = without_compiler_branches(facts, record, is_physical);
        let reach = if facts.is_parsed() {
            infer(facts, observe(facts, &record, is_physical))
        } else {
            Vec::new()
        };
        Self { facts, record, is_physical, reach }
    }

    /// Returns `None` where the line is not code that runs.
    pub fn state(&self, line: u32) -> Option<LineState> {
        let is_code = self.facts.line_kind(line) == LineKind::Code;
        // A report counts the lines of a template that it knows nothing of.
        if self.facts.unseen.contains_key(&line) || self.facts.is_markup && !self.facts.is_parsed()
        {
            return is_code.then_some(LineState::Uncovered);
        }
        if self.facts.is_parsed() {
            return is_code
                .then(|| self.template_state(line).unwrap_or_else(|| self.parsed_state(line)));
        }
        // In another language the report says which lines are code. In a broken script, any line that may be code
        // counts.
        let is_script = self.facts.parse_error.is_some();
        if is_script && !is_code {
            return None;
        }
        match self.record.lines.get(&line) {
            None => is_script.then_some(LineState::Unsure),
            Some(0) => Some(LineState::Uncovered),
            Some(_) if self.records_a_miss(line) => Some(LineState::Partial),
            Some(_) => Some(LineState::Covered),
        }
    }

    /// Returns `None` outside a template. The count of a template's line may be that of any compiled code, so its
    /// regions decide.
    fn template_state(&self, line: u32) -> Option<LineState> {
        let (facts, component) = (self.facts, self.facts.component.as_ref()?);
        if !facts.regions_on(line).any(|id| component.is_in_template(facts.regions[id].span)) {
            return None;
        }
        let own = Vec::from_iter(facts.regions_on(line).map(|id| self.reach[id]));
        let arms = facts.branches_on(line).iter().flat_map(|branch| &branch.arms);
        let least = arms.map(|&id| self.reach[id]).chain(own.iter().copied()).min()?;
        let has_no_count = self.is_physical && self.record.lines.get(&line) == Some(&0);
        Some(match (own.iter().max()?, least) {
            (Reach::NotRun, _) => LineState::Uncovered,
            (Reach::Unknown, _) if has_no_count => LineState::Uncovered,
            (Reach::Ran, Reach::NotRun) => LineState::Partial,
            (Reach::Ran, Reach::Ran) if !has_no_count => LineState::Covered,
            _ => LineState::Unsure,
        })
    }

    fn parsed_state(&self, line: u32) -> LineState {
        let regions = self.facts.regions_on(line).filter(|&id| !self.facts.regions[id].is_excluded);
        let any = |reach: Reach| regions.clone().any(|id| self.reach[id] == reach);
        let first = regions.clone().next().unwrap_or(Facts::MODULE);
        // The count on an export is often the compiler's, and V8 starts a function after its first word.
        let is_header =
            self.is_export(line) || self.facts.regions[first].kind == RegionKind::Function;
        let is_count_its_own = !is_header || self.reach[first] == Reach::Unknown;
        let own = if is_count_its_own { self.record.lines.get(&line) } else { None };
        let is_in_doubt = any(Reach::Unknown) || self.record.is_damaged;
        if own != Some(&0) && self.may_be_only_imported(line) {
            return LineState::Unsure;
        }
        if own == Some(&0) {
            return LineState::Uncovered;
        }
        if own.is_none() && !any(Reach::Ran) {
            return if any(Reach::Unknown) { LineState::Unsure } else { LineState::Uncovered };
        }
        if any(Reach::NotRun) || self.has_miss(line) {
            return LineState::Partial;
        }
        if is_in_doubt && !self.record.lines.contains_key(&line) {
            return LineState::Unsure;
        }
        if self.is_physical && regions.clone().any(|id| self.is_overcounted(id)) {
            return LineState::Unsure;
        }
        regions.map(|id| self.state_on_run_line(id)).min().unwrap_or(LineState::Covered)
    }

    /// Whether V8 counts the line of `id` as run although its ranges say otherwise.
    fn is_overcounted(&self, id: RegionId) -> bool {
        self.facts.enclosing(id).any(|id| {
            let region = &self.facts.regions[id];
            let starts_inside =
                |&(first, last): &(u32, u32)| first < region.line && region.line <= last;
            match region.kind {
                RegionKind::Function => lacks_v8_range(self.facts, &self.record, id),
                RegionKind::Arm => {
                    region.is_value && self.record.unrun_ranges.iter().any(starts_inside)
                }
                _ => false,
            }
        })
    }

    fn may_be_only_imported(&self, line: u32) -> bool {
        self.is_physical
            && is_of_an_instance(self.facts, line)
            && !has_range_of_an_instance(self.facts, &self.record)
    }

    fn is_export(&self, line: u32) -> bool {
        self.facts.export_lines.binary_search(&line).is_ok()
    }

    /// What a region adds to a line that has a count of its own.
    fn state_on_run_line(&self, id: RegionId) -> LineState {
        let region = &self.facts.regions[id];
        let has_detail = self.record.has_branch_data() || !self.record.functions.is_empty();
        let is_istanbul = has_detail && !self.is_physical;
        if self.reach[id] != Reach::Unknown {
            return LineState::Covered;
        }
        if region.is_jsx && is_istanbul {
            return LineState::Unsure;
        }
        match region.kind {
            RegionKind::Arm if region.guard.is_some() && !self.record.has_branch_data() => {
                LineState::RanUnexamined
            }
            RegionKind::Function if self.record.functions.is_empty() => LineState::RanUnexamined,
            _ => LineState::Covered,
        }
    }

    fn has_miss(&self, line: u32) -> bool {
        let is_excluded = |id: RegionId| self.facts.regions[id].is_excluded;
        let arms =
            self.facts.branches_on(line).iter().flat_map(|branch| branch.arms.iter().copied());
        let records_branch = self.record.tallies.contains_key(&line)
            || !self.is_physical
                && !on_line(&self.record.branches, line, |branch| branch.line).is_empty();
        let lacks_arm = records_branch
            && arms.clone().any(|id| !is_excluded(id) && self.reach[id] == Reach::NotRun);
        // The report's own miss may be the very thing that a comment excludes.
        lacks_arm
            || self.records_a_miss(line)
                && !arms.chain(self.facts.regions_on(line)).any(is_excluded)
    }

    /// Whether the report has a branch, function or statement on `line` that did not run.
    fn records_a_miss(&self, line: u32) -> bool {
        let record = &self.record;
        let branches = on_line(&record.branches, line, |branch| branch.line);
        let lacks_arm =
            (!branches.is_empty()).then(|| branches.iter().any(|branch| branch.arms.contains(&0)));
        let lacks_by_tally = record.tallies.get(&line).map(|tally| tally.taken < tally.total);
        // Where runs in both forms were merged, one that took every arm settles it.
        lacks_arm.into_iter().chain(lacks_by_tally).min().unwrap_or(false)
            || on_line(&record.functions, line, |function| function.line)
                .iter()
                .any(|function| function.hits == 0)
            || !self.is_export(line)
                && on_line(&record.statements, line, |each| each.line)
                    .iter()
                    .any(|each| each.hits == 0)
    }
}
