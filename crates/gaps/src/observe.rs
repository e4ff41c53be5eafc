//! What a record says outright about the regions of a file.

use std::collections::BTreeMap;

use acm_coverage::{Record, Tally};
use acm_source::{Branch, Facts, LineKind, RegionId, RegionKind};

use crate::{Reach, template};

/// V8 gives a count to every line, closing brackets too. Istanbul counts only where a statement starts.
pub(crate) fn counts_physical_lines(record: &Record, facts: &Facts) -> bool {
    let last = record.last_line();
    let mostly_recorded = |kind| {
        let lines = facts.lines_of_kind(kind).filter(|&line| line <= last + 1);
        let (recorded, all) = lines.fold((0, 0), |(recorded, all), line| {
            (recorded + usize::from(record.lines.contains_key(&line)), all + 1)
        });
        (all > 0).then_some(2 * recorded > all)
    };
    let is_contiguous = record.lines.len() == last as usize;
    let has_closing_lines =
        || mostly_recorded(LineKind::Punctuation).or_else(|| mostly_recorded(LineKind::Blank));
    let has_idle_lines = || {
        record
            .lines
            .keys()
            .any(|&line| matches!(facts.line_kind(line), LineKind::Blank | LineKind::Punctuation))
    };
    if facts.component.is_some() {
        // A component may have no blank or closing lines, so its record counts as V8's unless something shows that
        // it is not.
        let is_istanbuls = record.branches.iter().any(|branch| branch.arms.len() > 1)
            || record.statements.len() > record.lines.len()
            || record.functions.iter().any(|function| function.name.starts_with("(anonymous"));
        let has_inert_lines =
            record.lines.keys().any(|&line| facts.line_kind(line) != LineKind::Code);
        return !is_istanbuls && (has_inert_lines || mostly_recorded(LineKind::Code) == Some(true));
    }
    facts.is_parsed() && (is_contiguous && has_idle_lines() || has_closing_lines().unwrap_or(false))
}

/// V8 leaves out a nameless function that never ran, and through a source map its lines may count as run.
/// One that did run has a range of its own, which starts on its line or in the gap above it.
pub(crate) fn lacks_v8_range(facts: &Facts, record: &Record, function: RegionId) -> bool {
    let region = &facts.regions[function];
    let gap_start = (1..region.line)
        .rev()
        .find(|&line| facts.line_kind(line) == LineKind::Code)
        .map_or(1, |line| line + 1);
    let has_range = (gap_start..=region.record_line.unwrap_or(region.line)).any(|line| {
        record.tallies.contains_key(&line)
            || !on_line(&record.branches, line, |branch| branch.line).is_empty()
            || !on_line(&record.functions, line, |function| function.line).is_empty()
    });
    let is_named =
        || record.functions.iter().any(|recorded| region.name.as_ref() == Some(&recorded.name));
    record.has_branch_data() && !has_range && !is_named()
}

/// The items on `line` in a list that is sorted by line.
pub(crate) fn on_line<T>(items: &[T], line: u32, line_of: impl Fn(&T) -> u32) -> &[T] {
    let first = items.partition_point(|item| line_of(item) < line);
    &items[first..first + items[first..].partition_point(|item| line_of(item) == line)]
}

pub(crate) fn observe(facts: &Facts, record: &Record, is_physical: bool) -> Vec<Reach> {
    let mut observer =
        Observer { facts, record, is_physical, reach: vec![Reach::Unknown; facts.regions.len()] };
    if !record.lines.is_empty() {
        observer.reach[Facts::MODULE] = Reach::of(record.lines_run() as u64);
    }
    observer.functions();
    observer.statements();
    // V8's "branches" are ranges of text, not the arms of a choice.
    if !is_physical {
        observer.branches();
    }
    template::observe(facts, record, is_physical, &mut observer.reach);
    observer.reach
}

struct Observer<'a> {
    facts: &'a Facts,
    record: &'a Record,
    is_physical: bool,
    reach: Vec<Reach>,
}

impl Observer<'_> {
    fn by_record_line(&self, wanted: impl Fn(RegionKind) -> bool) -> BTreeMap<u32, Vec<RegionId>> {
        let mut groups: BTreeMap<u32, Vec<RegionId>> = BTreeMap::new();
        for (id, region) in
            self.facts.regions.iter().enumerate().filter(|(_, region)| wanted(region.kind))
        {
            region
                .record_line
                .into_iter()
                .for_each(|line| groups.entry(line).or_default().push(id));
        }
        groups
    }

    /// Pairs regions with counts in order. Where there are more counts than regions, they count only if all agree.
    fn pair(&mut self, ids: &[RegionId], hits: &[u64]) {
        if ids.len() == hits.len() {
            ids.iter().zip(hits).for_each(|(&id, &hits)| self.reach[id] = Reach::of(hits));
        } else if hits.len() > ids.len()
            && hits.iter().all(|&each| Reach::of(each) == Reach::of(hits[0]))
        {
            ids.iter().for_each(|&id| self.reach[id] = Reach::of(hits[0]));
        }
    }

    fn functions(&mut self) {
        for (line, ids) in self.by_record_line(|kind| kind == RegionKind::Function) {
            let recorded = on_line(&self.record.functions, line, |function| function.line);
            self.pair(&ids, &recorded.iter().map(|function| function.hits).collect::<Vec<_>>());
        }
    }

    fn statements(&mut self) {
        let (facts, record) = (self.facts, self.record);
        for (line, ids) in self.by_record_line(|kind| kind != RegionKind::Function) {
            let Some(&hits) = record.lines.get(&line) else { continue };
            // A compiler adds a statement of its own to an export.
            let is_export = facts.export_lines.binary_search(&line).is_ok();
            let recorded = on_line(&record.statements, line, |statement| statement.line);
            if hits == 0 {
                let is_shared = is_export || ids.len() > 1;
                let counted = ids.iter().filter(|&&id| {
                    self.is_physical || !(is_shared && facts.regions[id].may_lack_record)
                });
                counted.for_each(|&id| self.reach[id] = Reach::NotRun);
            } else if recorded.len() == ids.len() && !is_export && !self.is_physical {
                self.pair(
                    &ids,
                    &recorded.iter().map(|statement| statement.hits).collect::<Vec<_>>(),
                );
            } else {
                // The count belongs to one of them, so only what holds them all is known to have run.
                let own = ids.iter().copied();
                let holder = if self.is_physical || is_export {
                    self.holder(own.chain(facts.regions_on(line)), line)
                } else {
                    self.holder(own, line)
                };
                self.reach[holder] = Reach::Ran;
            }
        }
    }

    /// The innermost region around all of `ids`, outside any function that starts on `line` and is not
    /// known to have run.
    fn holder(&self, ids: impl Iterator<Item = RegionId> + Clone, line: u32) -> RegionId {
        let regions = &self.facts.regions;
        let (first, last) =
            (ids.clone().min().unwrap_or(Facts::MODULE), ids.max().unwrap_or(Facts::MODULE));
        let shared =
            self.facts.enclosing(first).find(|&id| last < regions[id].end).unwrap_or(Facts::MODULE);
        let is_doubtful = |&id: &RegionId| {
            let is_unproven =
                self.reach[id] == Reach::NotRun || self.reach[id] == Reach::Unknown && id == shared;
            // V8 counts a line that an unrun function only shares with other code.
            let is_shared =
                regions[id].line == line || self.is_physical && self.reach[id] == Reach::NotRun;
            regions[id].kind == RegionKind::Function && is_shared && is_unproven
        };
        self.facts
            .enclosing(shared)
            .filter(is_doubtful)
            .last()
            .map_or(shared, |id| regions[id].parent)
    }

    fn branches(&mut self) {
        for branches in self.facts.branches.chunk_by(|a, b| a.line == b.line) {
            let line = branches[0].line;
            let recorded = on_line(&self.record.branches, line, |branch| branch.line);
            if let Some(pairs) = self.align(branches, recorded) {
                for &(id, hits) in &pairs {
                    self.reach[id] = Reach::of(hits);
                }
                if let Some(&(_, body_hits)) =
                    pairs.first().filter(|(id, _)| branches[0].arms.first() == Some(id))
                {
                    self.unrecorded_else(&branches[0], body_hits);
                }
                continue;
            }
            let arms = recorded.iter().flat_map(|branch| &branch.arms);
            let counted = Tally {
                taken: arms.clone().filter(|&&hits| hits > 0).count() as u32,
                total: arms.count() as u32,
            };
            let tally = self.record.tallies.get(&line).map_or(counted, |&tally| tally);
            self.apply_tally(branches, tally);
        }
    }

    /// nyc loses the implicit else. It ran if the `if` ran more often than its body.
    fn unrecorded_else(&mut self, branch: &Branch, body_hits: u64) {
        let (regions, [body, otherwise]) = (&self.facts.regions, &branch.arms[..]) else { return };
        let choice = regions[*body].parent;
        // A callback in the condition would add its own count to the line's.
        let has_callback = (choice..*body).any(|id| regions[id].kind == RegionKind::Function);
        let is_lost =
            regions[*otherwise].span.is_empty() && self.reach[*otherwise] == Reach::Unknown;
        if is_lost
            && !has_callback
            && let Some(hits) = self.record.lines.get(&branch.line)
        {
            self.reach[*otherwise] = Reach::of(hits.saturating_sub(body_hits));
        }
    }

    fn surely_recorded(&self, branch: &Branch) -> Vec<RegionId> {
        let is_sure = |&id: &RegionId| {
            !self.facts.regions[id].may_lack_record && !self.facts.regions[id].is_excluded
        };
        branch.arms.iter().copied().filter(is_sure).collect()
    }

    /// Pairs the branches on a line with the recorded ones, where their shapes agree.
    fn align(
        &self,
        branches: &[Branch],
        recorded: &[acm_coverage::Branch],
    ) -> Option<Vec<(RegionId, u64)>> {
        let mut expected: Vec<&Branch> = branches.iter().collect();
        if expected.len() != recorded.len() {
            expected.retain(|branch| !self.surely_recorded(branch).is_empty());
        }
        if expected.len() != recorded.len() || recorded.is_empty() {
            return None;
        }
        let mut pairs = Vec::new();
        for (branch, recorded) in expected.iter().zip(recorded) {
            let arms = [branch.arms.clone(), self.surely_recorded(branch)]
                .into_iter()
                .find(|arms| arms.len() == recorded.arms.len())?;
            pairs.extend(arms.into_iter().zip(recorded.arms.iter().copied()));
        }
        Some(pairs)
    }

    /// A tally names no arm, so it settles them only when all or none were taken.
    fn apply_tally(&mut self, branches: &[Branch], tally: Tally) {
        if tally.total == 0 || tally.taken != 0 && tally.taken != tally.total {
            return;
        }
        let all: Vec<RegionId> = branches.iter().flat_map(|branch| branch.arms.clone()).collect();
        let sure: Vec<RegionId> =
            branches.iter().flat_map(|branch| self.surely_recorded(branch)).collect();
        // Extra arms may be a compiler's own, so they say nothing of an arm whose record it may have dropped.
        let counted = if tally.total as usize == all.len() { all } else { sure };
        if counted.len() <= tally.total as usize {
            counted.into_iter().for_each(|id| self.reach[id] = Reach::of(tally.taken.into()));
        }
    }
}
