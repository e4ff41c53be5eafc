//! What a reviewer is told of a check. Every figure counts faults, so that all of them add up to the summary's.

use std::collections::BTreeMap;

use acm_base::Result;
use acm_base::prose::count;
use acm_faults::Kind;
use acm_survey::Protected;
use acm_verify::{FaultState, Outcome, Row, listed};
use serde::Serialize;

use crate::operations::check_changes::{Wording, title_of};

#[derive(Serialize)]
pub(super) struct Review {
    pub title: &'static str,
    /// Says whether the tests would notice the change undone.
    pub undone: Option<String>,
    /// The files with the most left to do come first.
    files: Vec<(String, Figures)>,
    total: Figures,
    /// Lost protection comes first. Then the files take turns, since a reader may see only the first few rows.
    pub rows: Vec<Open>,
    pub dismissals: Vec<Dismissal>,
}

#[derive(Default, Serialize)]
struct Figures {
    caught: usize,
    missed: usize,
    not_reached: usize,
    /// These were stopped by the guard, or not tried.
    undecided: usize,
}

/// Faults that need the same thing of a test.
#[derive(Serialize)]
pub(super) struct Open {
    /// The least of their ids, which does not depend on their order.
    pub id: String,
    pub file: String,
    pub line: u32,
    code: String,
    pub is_reached: bool,
    pub description: String,
    /// It holds the witness, where there is one.
    pub hint: String,
    faults: usize,
    pub was_caught_by: Option<String>,
}

/// The faults on one line that are dismissed for one reason.
#[derive(Serialize)]
pub(super) struct Dismissal {
    pub id: String,
    pub file: String,
    pub line: u32,
    pub reason: String,
    faults: usize,
}

impl Figures {
    fn add(&mut self, outcome: Outcome) {
        match outcome {
            Outcome::Caught | Outcome::Timeout => self.caught += 1,
            Outcome::Missed => self.missed += 1,
            Outcome::NotReached => self.not_reached += 1,
            Outcome::Stopped | Outcome::NotTried => self.undecided += 1,
            Outcome::Unviable => {}
        }
    }
}

impl Open {
    fn of(row: &Row) -> Result<Self> {
        let FaultState { fault, outcome, protector, .. } = row.head;
        Ok(Self {
            id: row.ids().into_iter().min().unwrap_or_default(),
            file: fault.source.path.clone(),
            line: fault.line,
            code: super::view::code_at(fault.source, fault.line),
            is_reached: *outcome == Outcome::Missed,
            description: fault.describe()?.description,
            hint: row.head.hint()?.unwrap_or_default(),
            faults: row.all().count(),
            was_caught_by: protector.map(Protected::test),
        })
    }
}

fn undone(Wording { status, targets, planned, .. }: &Wording) -> Option<String> {
    let parts = status.findings.faults.iter().filter(|it| it.fault.kind == Kind::ChangeUndone);
    let parts = Vec::from_iter(parts.filter(|it| !it.fault.is_joint()));
    let noticed = parts.iter().filter(|it| it.is_caught()).count();
    let unnoticed = parts.iter().filter(|it| it.asks_for_work()).count();
    let (all, unknown) = (count(parts.len(), "hunk"), parts.len() - noticed - unnoticed);
    Some(match (noticed, unnoticed, unknown) {
        _ if targets.set_aside.undoing.is_some() => {
            "The change was not tried undone, since it is said to be a refactor.".to_owned()
        }
        (0, 0, 0) if planned.planner.is_scan || targets.list.is_empty() => return None,
        (0, 0, 0) => {
            "No part of the change was tried undone. New code is judged by its faults alone."
                .to_owned()
        }
        (_, 0, 0) => format!("The tests would notice the change undone: {noticed} of {all}."),
        (0, _, 0) => format!("The tests would not notice the change undone: 0 of {all}."),
        (_, _, 0) => {
            format!("The tests would notice only a part of the change undone: {noticed} of {all}.")
        }
        _ => format!(
            "With the change undone, the tests notice {noticed} of {all} and miss {unnoticed}. Of {unknown} it is not known."
        ),
    })
}

fn dismissals(wording: &Wording) -> Vec<Dismissal> {
    let mut ids: BTreeMap<(&String, u32, &String), Vec<String>> = BTreeMap::new();
    for (fault, reason) in &wording.targets.set_aside.dismissed {
        ids.entry((&fault.source.path, fault.line, reason)).or_default().push(fault.id());
    }
    let row = |((file, line, reason), ids): ((&String, u32, &String), Vec<String>)| Dismissal {
        file: file.clone(),
        line,
        reason: reason.clone(),
        faults: ids.len(),
        id: ids.into_iter().min().unwrap_or_default(),
    };
    ids.into_iter().map(row).collect()
}

impl Review {
    pub fn of(wording: &Wording) -> Result<Self> {
        let faults = &wording.status.findings.faults;
        let (mut by_file, mut total) = (BTreeMap::<String, Figures>::new(), Figures::default());
        for state in faults.iter().filter(|it| it.outcome != Outcome::Unviable) {
            by_file.entry(state.fault.source.path.clone()).or_default().add(state.outcome);
            total.add(state.outcome);
        }
        let mut files = Vec::from_iter(by_file);
        files.sort_by_key(|(_, it)| std::cmp::Reverse(it.missed + it.not_reached));
        let rows = listed(faults.iter().filter(|it| it.asks_for_work()));
        let mut rows = rows.iter().map(Open::of).collect::<Result<Vec<_>>>()?;
        let mut turns: BTreeMap<String, usize> = BTreeMap::new();
        rows.sort_by_cached_key(|row| {
            let turn = turns.entry(row.file.clone()).or_default();
            *turn += 1;
            (row.was_caught_by.is_none(), *turn)
        });
        Ok(Self {
            title: title_of(wording.verdict),
            undone: undone(wording),
            files,
            total,
            rows,
            dismissals: dismissals(wording),
        })
    }
}
