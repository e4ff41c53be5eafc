//! The faults of an answer: their order, which of them stand for others, and their hints.

use std::cmp::Reverse;
use std::collections::HashMap;

use acm_base::Result;
use acm_base::prose::code;
use acm_faults::{Group, Kind};

use crate::{FaultState, Outcome, Remark, Sight, StoppedAct};

/// Faults that need the same thing.
pub struct Row<'f, 'a> {
    /// The one that stands for all.
    pub head: &'f FaultState<'a>,
    pub others: Vec<&'f FaultState<'a>>,
}

impl<'f, 'a> Row<'f, 'a> {
    pub fn all(&self) -> impl Iterator<Item = &'f FaultState<'a>> {
        [self.head].into_iter().chain(self.others.iter().copied())
    }

    pub fn ids(&self) -> Vec<String> {
        self.all().map(|it| it.fault.id()).collect()
    }

    /// A fault with a witness stands for those without, so that no real one is dismissed along with them.
    fn with_the_best_head(self) -> Self {
        let has_witness = |it: &&FaultState| it.sight().is_some_and(|it| it.witness.is_some());
        let head = self.all().find(has_witness).unwrap_or(self.head);
        Self { head, others: self.all().filter(|it| it.key() != head.key()).collect() }
    }

    pub(crate) fn is_fruitless(&self) -> bool {
        self.head.sight().is_some_and(Sight::is_fruitless)
    }
}

/// The missed fault that `state` waits for, which may be itself.
fn outermost<'f, 'a>(
    state: &'f FaultState<'a>,
    beside: &[&'f FaultState<'a>],
) -> &'f FaultState<'a> {
    let around = |inner: &'f FaultState<'a>| {
        let all = beside.iter().copied().filter(|outer| outer.fault.swallows(&inner.fault));
        // Of two with the same code, the more telling one comes first.
        all.min_by_key(|outer| Reverse(outer.fault.edit.span.size())).unwrap_or(inner)
    };
    around(around(state))
}

/// Joins the rows whose faults show in just the same way.
fn by_witness<'f, 'a>(all: impl Iterator<Item = Row<'f, 'a>>) -> Vec<Row<'f, 'a>> {
    let (mut rows, mut places) = (Vec::<Row>::new(), HashMap::new());
    for row in all {
        let FaultState { fault, target, .. } = row.head;
        let sight = row.head.sight().filter(|_| !fault.stands_alone());
        let key = sight.and_then(Sight::sighting).map(|it| (*target, it));
        match key
            .map(|key| *places.entry(key).or_insert(rows.len()))
            .and_then(|at| rows.get_mut(at))
        {
            Some(first) => first.others.extend(row.all()),
            None => rows.push(row),
        }
    }
    rows
}

/// Faults that need work are listed first.
pub fn listed<'f, 'a>(
    faults: impl Iterator<Item = &'f FaultState<'a>> + Clone,
) -> Vec<Row<'f, 'a>> {
    let mut missed: HashMap<&str, Vec<&FaultState>> = HashMap::new();
    for state in faults.clone().filter(|state| state.outcome == Outcome::Missed) {
        missed.entry(&state.fault.source.path).or_default().push(state);
    }
    let mut rows: Vec<Row> = Vec::new();
    let mut places: HashMap<(&str, Outcome, Group), usize> = HashMap::new();
    // The faults are sorted by weight, so a group's most telling one comes first, and a joint one last.
    for state in faults {
        let fault = &state.fault;
        let (head, group) = match (state.outcome, missed.get(fault.source.path.as_str())) {
            (Outcome::Missed, Some(beside)) => {
                let head = outermost(state, beside);
                (head, head.fault.group)
            }
            // Code that does not run needs one case that gets there, before anything finer.
            _ => (state, Group::Outcome(state.unrun.unwrap_or(fault.region))),
        };
        let is_its_part = |Row { head, .. }: &Row| {
            head.asks_for_work()
                && head.fault.kind == Kind::ChangeUndone
                && fault.joins(&head.fault)
        };
        let place = if !state.asks_for_work() {
            None
        } else if fault.is_joint() {
            rows.iter().position(is_its_part)
        } else if fault.stands_alone() {
            None
        } else {
            Some(*places.entry((&fault.source.path, state.outcome, group)).or_insert(rows.len()))
        };
        match place.and_then(|place| rows.get_mut(place)) {
            Some(row) => row.others.push(state),
            None => rows.push(Row { head, others: vec![state] }),
        }
    }
    let mut rows = by_witness(rows.into_iter().map(Row::with_the_best_head));
    let needs_a_look =
        |state: &FaultState| state.asks_for_work() || state.is_stopped() || state.is_not_undone();
    rows.sort_by_key(|row| {
        let place = if row.is_fruitless() { Outcome::Stopped } else { row.head.outcome };
        let has_no_witness = row.head.sight().is_none_or(|it| it.witness.is_none());
        (
            row.head.fault.kind != Kind::Proposed,
            !needs_a_look(row.head),
            place_in_answer(place),
            row.is_fruitless(),
            has_no_witness,
        )
    });
    rows
}

/// Missed faults are listed before caught ones, since an answer may be cut short.
fn place_in_answer(outcome: Outcome) -> u8 {
    match outcome {
        Outcome::Missed => 0,
        Outcome::NotReached => 1,
        Outcome::Stopped => 2,
        Outcome::Caught => 3,
        Outcome::Timeout => 4,
        Outcome::Unviable => 5,
        Outcome::NotTried => 6,
    }
}

impl FaultState<'_> {
    pub fn is_stopped(&self) -> bool {
        self.outcome == Outcome::Stopped
    }

    /// Whether the base's code could not be tried, so that the verdict leaves this change out.
    pub fn is_not_undone(&self) -> bool {
        self.fault.kind == Kind::ChangeUndone && self.outcome == Outcome::Unviable
    }

    pub fn asks_for_work(&self) -> bool {
        matches!(self.outcome, Outcome::Missed | Outcome::NotReached)
    }

    pub fn is_caught(&self) -> bool {
        matches!(self.outcome, Outcome::Caught | Outcome::Timeout)
    }

    fn hint_of_stop(&self, StoppedAct { act, server, is_the_tests_own }: &StoppedAct) -> String {
        let (who, test) = if *is_the_tests_own {
            ("its tests would", "of this code in a file that does not do that")
        } else {
            ("it would", "that asserts on a mock of that call")
        };
        let opening = server.as_ref().map_or(String::new(), |server| {
            // A port that changes with each run is known only as such.
            let entry = serde_json::json!(server.replace("<own-port>", "*"));
            format!(
                " If the user agrees that the data there may be lost, add {} to `.automation-coverage.yaml`.",
                code(&format!("disposable: [{entry}]"))
            )
        });
        let dismissal = format!("// dismiss-fault {}: <reason>", self.fault.kind);
        format!(
            "The guard stopped it, since {who} {}.{opening} To have it tried, add a test {test}. To leave it untried, put {} above its line.",
            code(act),
            code(&dismissal)
        )
    }

    /// What the tests lack, or why the fault could not be tried.
    pub fn hint(&self) -> Result<Option<String>> {
        let Some(protector) = self.protector.filter(|_| self.asks_for_work()) else {
            return self.advice();
        };
        let past = match protector.title {
            Some(_) => "caught this at the base",
            None => "could not be tried at the base, and may have caught this",
        };
        Ok(self.advice()?.map(|advice| {
            format!(
                "{} {past}. Restore what it asserted, or write a new test. {advice}",
                code(&protector.test())
            )
        }))
    }

    fn advice(&self) -> Result<Option<String>> {
        let lead = match &self.remark {
            Some(Remark::Stopped(act)) => return Ok(Some(self.hint_of_stop(act))),
            Some(Remark::AssertsNothing(test)) => {
                format!(
                    "It only breaks {}, which asserts nothing. ",
                    test.as_deref().map_or("a test".to_owned(), code)
                )
            }
            Some(Remark::OnlySlow) => "It only makes a test slow, which is no catch. ".to_owned(),
            None => String::new(),
        };
        Ok(match self.outcome {
            Outcome::Missed => match self.sight() {
                Some(sight) => Some(lead + &sight.hint(&self.fault)?),
                None => Some(lead + &self.fault.hint()?),
            },
            Outcome::NotReached if self.fault.kind == Kind::ChangeUndone => {
                Some(format!("No test gets here. {}", self.fault.hint()?))
            }
            Outcome::NotReached => Some(format!(
                "No test gets here. Add a case for when {}, and do not mock this file.",
                self.fault.when()?
            )),
            Outcome::Unviable if self.is_not_undone() => Some(format!(
                "The base's code cannot be tried here: {}. Make sure yourself that a test fails without this change, and then dismiss this fault.",
                self.fault.obstacle().unwrap_or("the tests do not load with it")
            )),
            _ => None,
        })
    }
}
