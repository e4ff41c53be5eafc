//! The faults that a plan speaks of: those that stored results have left, or else those of the code that no
//! test runs.

use std::collections::HashSet;

use acm_faults::{Detached, Fault, Kind};
use acm_gaps::Reach;
use acm_survey::{Examined, Left};

use crate::{Choice, Planner};

pub(crate) const MOST_IN_A_BRIEF: usize = 5;

/// A fault that a test is to catch.
pub struct Task<'s> {
    pub fault: Fault<'s>,
    /// What `check` found, where the fault was tried.
    pub left: Option<&'s Left>,
}

fn is_undoing(fault: &Fault) -> bool {
    fault.kind == Kind::ChangeUndone
}

/// Attaches stored faults to their source. Faults that undo the change are dropped, since `Proof::left` has each of
/// them.
fn attached<'s>(examined: &'s Examined, faults: &[Detached]) -> Vec<Fault<'s>> {
    let faults = faults.iter().map(|fault| fault.within(&examined.source));
    faults.filter(|fault| !is_undoing(fault)).collect()
}

impl Planner<'_> {
    pub(crate) fn open_faults<'s>(&self, examined: &'s Examined) -> Vec<Fault<'s>> {
        let (gap, dismissals) = (&examined.gap, self.dismissals(&examined.source));
        let mut faults = acm_faults::on_lines(&examined.source, &gap.open_lines());
        faults.retain(|fault| {
            gap.reach[fault.region] != Reach::Ran && dismissals.reason(fault).is_none()
        });
        faults
    }

    /// The faults that the item's test must catch, the most telling first. There are none unless
    /// `Choice::has_faults`.
    pub fn tasks_of<'s>(&self, choice: &Choice<'s>) -> Vec<Task<'s>> {
        let examined = choice.examined;
        if !choice.has_faults() {
            return Vec::new();
        }
        if let Some(proof) = examined.proof.as_ref().filter(|proof| !proof.left.is_empty()) {
            let task = |left: &'s Left| Task {
                fault: left.fault.within(&examined.source),
                left: Some(left),
            };
            // The row of such a fault names the test that used to catch it.
            let is_lost = |fault: &Fault| examined.protection_of(fault).is_some();
            let rows = proof.left.iter().map(task);
            let mut tasks: Vec<Task> = rows
                .filter(|it| {
                    is_undoing(&it.fault)
                        || it.left.is_some_and(|left| left.is_reached)
                        || is_lost(&it.fault)
                })
                .collect();
            let mut unreached = attached(examined, &proof.unreached);
            unreached.retain(|fault| !is_lost(fault));
            let unreached = acm_faults::shortlist(unreached);
            tasks.extend(unreached.into_iter().map(|fault| Task { fault, left: None }));
            // A row that was watched and has no witness is less often worth a test.
            let doubt = |Task { fault, left }: &Task| {
                let has_none = |it: &Left| it.seen.needs.is_some() && it.seen.witness.is_none();
                left.filter(|_| !is_undoing(fault))
                    .map_or((false, false), |it| (it.is_fruitless, has_none(it)))
            };
            tasks.sort_by_key(|task| (doubt(task), std::cmp::Reverse(task.fault.weight)));
            return tasks;
        }
        let mut faults = acm_faults::shortlist(self.open_faults(examined));
        faults.sort_by_key(|fault| examined.gap.reach[fault.region] == Reach::Unknown);
        faults.into_iter().map(|fault| Task { fault, left: None }).collect()
    }

    /// Every fault on its lines that no test is known to catch.
    pub(crate) fn uncaught<'s>(&self, choice: &Choice<'s>) -> Vec<Fault<'s>> {
        let examined = choice.examined;
        if !choice.has_faults() {
            return Vec::new();
        }
        match &examined.proof {
            Some(proof) if !proof.left.is_empty() => {
                attached(examined, &[&proof.missed[..], &proof.unreached].concat())
            }
            _ => self.open_faults(examined),
        }
    }

    /// How many faults need a case or an assertion of their own.
    pub fn count_tasks(&self, choice: &Choice) -> usize {
        self.tasks_of(choice).len().min(MOST_IN_A_BRIEF) + self.further_tasks(choice).len()
    }

    /// The tasks that a brief has no room for, in source order. There is one task for each case and each assertion,
    /// so that no fault stays hidden until a coarser one is caught.
    pub(crate) fn further_tasks<'s>(&self, choice: &Choice<'s>) -> Vec<Task<'s>> {
        let mut tasks = self.tasks_of(choice);
        let mut finer = self.uncaught(choice);
        finer.sort_by_key(|fault| std::cmp::Reverse(fault.weight));
        let mut groups: HashSet<_> = tasks.iter().map(|task| task.fault.group).collect();
        finer.retain(|fault| groups.insert(fault.group));
        tasks.drain(..tasks.len().min(MOST_IN_A_BRIEF));
        tasks.extend(finer.into_iter().map(|fault| Task { fault, left: None }));
        tasks.sort_by_key(|task| task.fault.span.start);
        tasks
    }
}
