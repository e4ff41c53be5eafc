//! Concrete wrong versions of a file: few and telling ones, and at most one for a line.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

use acm_base::{Result, digest};
use acm_gaps::Reach;
use acm_source::{Behaviour, Deed, Facts, LineKind, RegionId, Source, Span};
use schemars::JsonSchema;
use serde::Serialize;

use crate::fault_text::{self, FaultEdit};
use crate::rank::is_about_access;

pub(crate) const MOST_FAULTS: usize = 5;
/// A fault loses this much weight for each better one in its function.
const CROWDING: i32 = 2;

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Fault {
    /// Stays the same while the code at fault does.
    pub id: String,
    pub line: u32,
    /// The declaration that holds it; empty at the top of a module.
    pub symbol: String,
    /// The conditions that lead there.
    pub when: String,
    pub description: String,
    pub edit: FaultEdit,
}

/// A fault before it is put into words.
#[derive(Clone, Copy)]
pub struct Suspect<'a> {
    pub source: &'a Source,
    pub behaviour: &'a Behaviour,
    /// The code that a test must run to meet it.
    pub region: RegionId,
    /// Larger is more telling.
    pub weight: i32,
}

/// The faults on `lines`, the most telling first. With `reach`, only those in code that did not run.
pub fn suspects<'a>(
    source: &'a Source,
    lines: &[u32],
    reach: Option<&[Reach]>,
) -> Vec<Suspect<'a>> {
    let facts = source.facts();
    let is_wanted = |line: u32| lines.binary_search(&line).is_ok();
    let touching = source.behaviours().iter().filter(|behaviour| {
        let next = lines.get(lines.partition_point(|&line| line < behaviour.line));
        next.is_some_and(|&line| line <= behaviour.last_line)
    });
    let candidates: Vec<Suspect> = touching
        .map(|behaviour| Suspect::new(source, behaviour))
        .filter(|suspect| {
            !facts.regions[suspect.region].is_excluded
                && reach.is_none_or(|reach| reach[suspect.region] != Reach::Ran)
        })
        .collect();

    // A line's own piece comes before a longer one that it is only a part of.
    let mut by_line: BTreeMap<u32, Suspect> = BTreeMap::new();
    let merit = |suspect: &Suspect| (!suspect.behaviour.is_minor, suspect.weight);
    for &suspect in candidates.iter().filter(|suspect| is_wanted(suspect.behaviour.line)) {
        let best = by_line.entry(suspect.behaviour.line).or_insert(suspect);
        *best = if merit(&suspect) > merit(best) { suspect } else { *best };
    }
    for &line in lines.iter().filter(|&&line| facts.line_kind(line) == LineKind::Code) {
        let before =
            &candidates[..candidates.partition_point(|suspect| suspect.behaviour.line < line)];
        let around = before.iter().rev().take(200).find(|suspect| {
            suspect.behaviour.last_line >= line
                && facts.regions_on(line).any(|id| id == suspect.region)
        });
        if let Some(&around) = around.filter(|_| !by_line.contains_key(&line)) {
            by_line.entry(around.behaviour.line).or_insert(around);
        }
    }

    let mut chosen: Vec<Suspect> = by_line.into_values().collect();
    let is_major =
        |suspect: &&Suspect| !suspect.behaviour.is_minor && suspect.behaviour.deed != Deed::Skips;
    let told: BTreeSet<Span> =
        chosen.iter().filter(is_major).map(|each| each.behaviour.function).collect();
    // A test of a handler also shows that it is registered.
    let is_told = |minor: &Behaviour| {
        told.contains(&minor.function)
            || told
                .range(minor.span..)
                .next()
                .is_some_and(|&inner| minor.span.contains_inclusive(inner))
    };
    chosen.retain(|each| !each.behaviour.is_minor || !is_told(each.behaviour));
    chosen.sort_by_key(|suspect| Reverse(suspect.weight));
    let mut edited = HashSet::new();
    chosen.retain(|each| edited.insert((each.behaviour.edit.span, &each.behaviour.edit.text)));
    let mut better: HashMap<Span, i32> = HashMap::new();
    for suspect in &mut chosen {
        let count = better.entry(suspect.behaviour.function).or_default();
        suspect.weight -= (CROWDING * *count).min(4);
        *count += 1;
    }
    let is_unsure =
        |suspect: &Suspect| reach.is_some_and(|reach| reach[suspect.region] == Reach::Unknown);
    chosen.sort_by_key(|suspect| (is_unsure(suspect), Reverse(suspect.weight)));
    chosen
}

/// The implicit `else` of an `if` has no text of its own to be found by.
fn region_of(facts: &Facts, behaviour: &Behaviour) -> RegionId {
    let is_its_else =
        |&arm: &RegionId| facts.regions[arm].span == Span::empty(behaviour.span.start);
    let mut arms =
        facts.branches_on(behaviour.line).iter().flat_map(|branch| &branch.arms).copied();
    let otherwise = arms.find(is_its_else).filter(|_| behaviour.deed == Deed::Skips);
    otherwise.unwrap_or_else(|| facts.region_around(behaviour.span))
}

impl<'a> Suspect<'a> {
    fn new(source: &'a Source, behaviour: &'a Behaviour) -> Self {
        let text = |span: Span| span.source_text(&source.text);
        let by_deed = match behaviour.deed {
            Deed::Throws(_) | Deed::Forwards(_) | Deed::Responds { .. } => 9,
            Deed::Returns(_) => 7,
            Deed::Renders(_) | Deed::Calls(_) => 5,
            Deed::Stops | Deed::Shows(_) | Deed::Passes(..) => 4,
            Deed::Uses(_) | Deed::Sets(..) => 3,
            Deed::Decides(_) => 2,
            Deed::Skips => 1,
        };
        let mut words = behaviour.conditions.iter().filter_map(|guard| guard.subject());
        let is_access = words.any(|span| is_about_access(text(span)))
            || matches!(behaviour.deed, Deed::Throws(span) | Deed::Calls(span) if is_about_access(text(span).split('(').next().unwrap_or_default()));
        let is_branch = matches!(behaviour.deed, Deed::Uses(_) | Deed::Decides(_) | Deed::Skips);
        let weight = by_deed
            + 2 * i32::from(!behaviour.conditions.is_empty() && !is_branch)
            + 3 * i32::from(is_access && !is_branch)
            - 6 * i32::from(behaviour.is_minor);
        Self { source, behaviour, region: region_of(source.facts(), behaviour), weight }
    }

    pub fn symbol(&self) -> &'a str {
        self.source.facts().symbol(self.region).unwrap_or_default()
    }

    /// Holds no line number, so that it outlives edits elsewhere in the file.
    pub fn id(&self) -> String {
        let (source, facts) = (self.source, self.source.facts());
        let identity = |each: &'a Behaviour| {
            (
                each.span.source_text(&source.text),
                each.edit.span.source_text(&source.text),
                &each.edit.text,
            )
        };
        let earlier =
            source.behaviours().iter().take_while(|each| !std::ptr::eq(*each, self.behaviour));
        let twins = earlier.filter(|each| {
            identity(each) == identity(self.behaviour)
                && facts.symbol(region_of(facts, each)).unwrap_or_default() == self.symbol()
        });
        let Behaviour { span, edit, .. } = self.behaviour;
        digest((
            &source.path,
            self.symbol(),
            source.excerpt(*span),
            source.excerpt(edit.span),
            edit.flaw as u8,
            twins.count(),
        ))
    }

    pub fn fault(&self) -> Result<Fault> {
        let (when, description) = fault_text::describe(self)?;
        Ok(Fault {
            id: self.id(),
            line: self.behaviour.line,
            symbol: self.symbol().to_owned(),
            when,
            description,
            edit: FaultEdit::of(self),
        })
    }
}
