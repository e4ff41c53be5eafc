//! The faults of an answer: their order, which of them stand for others, and their hints.

use std::collections::HashMap;

use acm_base::Result;
use acm_base::prose::code;
use acm_faults::{Description, Fault, Group, Kind};
use acm_verify::{Fallback, Findings, Outcome, Remark, Tried};
use schemars::JsonSchema;
use serde::Serialize;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Row {
    file: String,
    #[serde(flatten)]
    fault: Description,
    outcome: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    caught_by: Option<String>,
    /// What the tests lack, or why it could not be tried.
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<String>,
    /// Why it took a process of its own, which is slow.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    fresh: Option<Fallback>,
    /// How many more faults the same test would catch. They have no row.
    #[serde(skip_serializing_if = "Option::is_none")]
    alike: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Dismissed {
    file: String,
    #[serde(flatten)]
    fault: Description,
    reason: String,
}

impl Dismissed {
    pub fn new((fault, reason): &(Fault, String)) -> Result<Self> {
        Ok(Self {
            file: fault.source.path.clone(),
            fault: fault.describe()?,
            reason: reason.clone(),
        })
    }
}

impl Row {
    pub fn new((tried, alike): (&Tried, usize)) -> Result<Self> {
        let fault = tried.fault.describe()?;
        Ok(Self {
            file: tried.fault.source.path.clone(),
            hint: hint(tried, &fault)?,
            fault,
            outcome: tried.outcome,
            caught_by: tried.caught_by(),
            fresh: tried.fallback,
            alike: (alike > 0).then_some(alike),
        })
    }
}

pub(super) fn is_stopped(tried: &Tried) -> bool {
    matches!(tried.remark, Some(Remark::Stopped(_)))
}

/// The base's code could not be tried, so the verdict does not speak of it.
pub(super) fn is_not_undone(tried: &Tried) -> bool {
    tried.fault.kind == Kind::ChangeUndone
        && tried.outcome == Outcome::Unviable
        && !is_stopped(tried)
}

fn asks_for_work(tried: &Tried) -> bool {
    matches!(tried.outcome, Outcome::Missed | Outcome::NotReached)
}

/// Each fault that gets a row, and how many others it stands for. Those that ask for work come first.
pub(super) fn listed<'f, 'a>(findings: &'f Findings<'a>) -> Vec<(&'f Tried<'a>, usize)> {
    let mut missed: HashMap<&str, Vec<&Tried>> = HashMap::new();
    for tried in findings.faults.iter().filter(|tried| tried.outcome == Outcome::Missed) {
        missed.entry(&tried.fault.source.path).or_default().push(tried);
    }
    let mut rows: Vec<(&Tried, usize)> = Vec::new();
    let mut places: HashMap<(&str, Outcome, Group), usize> = HashMap::new();
    // The faults are sorted by weight, so a group's most telling one comes first, and a joint one last.
    for tried in &findings.faults {
        let fault = &tried.fault;
        let beside = match (tried.outcome, missed.get(fault.source.path.as_str())) {
            (Outcome::Missed, Some(beside)) => &beside[..],
            _ => &[],
        };
        let around = beside.iter().filter(|outer| outer.fault.swallows(fault));
        let outermost =
            around.max_by_key(|outer| outer.fault.edit.span.size()).map_or(tried, |outer| outer);
        let is_its_part = |(row, _): &(&Tried, usize)| {
            asks_for_work(row) && row.fault.kind == Kind::ChangeUndone && fault.joins(&row.fault)
        };
        let group = match tried.outcome {
            Outcome::Missed => outermost.fault.group,
            // Code that does not run needs one case that gets there, before anything finer.
            _ => Group::Outcome(tried.unrun.unwrap_or(fault.region)),
        };
        let place = if !asks_for_work(tried) {
            None
        } else if fault.is_joint() {
            rows.iter().position(is_its_part)
        } else if fault.kind == Kind::ChangeUndone {
            None
        } else {
            Some(*places.entry((&fault.source.path, tried.outcome, group)).or_insert(rows.len()))
        };
        match place.and_then(|place| rows.get_mut(place)) {
            Some((_, alike)) => *alike += 1,
            None => rows.push((outermost, 0)),
        }
    }
    let needs_a_look =
        |tried: &Tried| asks_for_work(tried) || is_stopped(tried) || is_not_undone(tried);
    rows.sort_by_key(|(tried, _)| (!needs_a_look(tried), tried.outcome));
    rows
}

fn hint(tried: &Tried, fault: &Description) -> Result<Option<String>> {
    let lead = match &tried.remark {
        Some(Remark::Stopped(act)) => {
            let act = act.as_deref().map_or("touch something".to_owned(), code);
            return Ok(Some(format!(
                "The guard stopped it: it would {act}, which the real code does not. To have it tried, point the code at a temporary folder or a mock."
            )));
        }
        Some(Remark::AssertsNothing(test)) => {
            format!(
                "It only breaks {}, which asserts nothing. ",
                test.as_deref().map_or("a test".to_owned(), code)
            )
        }
        Some(Remark::OnlySlow) => "It only makes a test slow, which is no catch. ".to_owned(),
        None => String::new(),
    };
    Ok(match tried.outcome {
        Outcome::Missed => Some(lead + &tried.fault.hint()?),
        Outcome::NotReached if fault.kind == Kind::ChangeUndone => {
            Some(format!("No test gets here. {}", tried.fault.hint()?))
        }
        Outcome::NotReached => Some(format!(
            "No test gets here. Add a case for when {}, and do not mock this file.",
            fault.when
        )),
        _ if is_not_undone(tried) => Some(format!(
            "The base's code cannot be tried here: {}. Make sure yourself that a test fails without this change, and then dismiss this fault.",
            tried.fault.obstacle().unwrap_or("the tests do not load with it")
        )),
        _ => None,
    })
}
