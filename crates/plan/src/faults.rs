//! Concrete wrong versions of the code that no test runs.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use acm_base::prose::{code, shorten};
use acm_base::{Result, digest};
use acm_gaps::Reach;
use acm_source::{Deed, Facts, Guard, RegionId, RegionKind, Source, Span};
use minijinja::context;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Examined, wording};

const MOST_FAULTS: usize = 5;
const MOST_CONDITIONS: usize = 3;
const EXCERPT_CHARS: usize = 70;
const LOGGERS: &[&str] = &["console", "logger", "log", "analytics"];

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
}

/// The most telling first, and at most one for a line.
pub(crate) fn faults(path: &str, examined: &Examined) -> Result<Vec<Fault>> {
    let finder = Finder {
        source: &examined.source,
        facts: examined.source.facts(),
        reach: &examined.gap.reach,
    };
    let mut seen = HashSet::new();
    let found = examined
        .gap
        .open_lines()
        .into_iter()
        .filter_map(|line| Some((line, finder.suspect_on(line)?)));
    let mut suspects: Vec<(u32, RegionId)> = found.filter(|&(_, id)| seen.insert(id)).collect();
    suspects.sort_by_cached_key(|&(_, id)| Reverse(finder.weight(id)));

    let mut repeats: HashMap<String, u32> = HashMap::new();
    let describe = |&(line, id): &(u32, RegionId)| {
        let (symbol, when) = (finder.facts.symbol(id).unwrap_or_default(), finder.conditions(id)?);
        let (deed, what) = finder.deed(id);
        let identity = digest((path, symbol, &when, deed, &what));
        let repeat = repeats.entry(identity.clone()).and_modify(|count| *count += 1).or_default();
        let description =
            wording::render("fault.txt", context! { symbol, line, when, deed, what })?;
        Ok(Fault {
            id: digest((identity, *repeat)),
            line,
            symbol: symbol.to_owned(),
            when,
            description,
        })
    };
    suspects.iter().take(MOST_FAULTS).map(describe).collect()
}

struct Finder<'a> {
    source: &'a Source,
    facts: &'a Facts,
    reach: &'a [Reach],
}

impl Finder<'_> {
    fn excerpt(&self, span: Span) -> String {
        shorten(&self.source.excerpt(span), EXCERPT_CHARS)
    }

    fn is_open(&self, id: RegionId) -> bool {
        self.reach[id] != Reach::Ran && !self.facts.regions[id].is_excluded
    }

    /// What `line` does and no test sees, or else an arm of a branch on it that no test takes.
    fn suspect_on(&self, line: u32) -> Option<RegionId> {
        let regions = &self.facts.regions;
        let doers = self.facts.regions_on(line).filter_map(|id| {
            let mut outwards = self
                .facts
                .enclosing(id)
                .take_while(|&id| self.is_open(id) && regions[id].kind != RegionKind::Function);
            outwards.find(|&id| regions[id].deed.is_some())
        });
        let arms = self.facts.branches_on(line).iter().flat_map(|branch| &branch.arms);
        let is_empty_arm = |id: RegionId| {
            regions[id].span.is_empty() && self.reach[regions[id].parent] == Reach::Ran
        };
        let skipped_ways = arms
            .copied()
            .filter(|&id| self.is_open(id) && (is_empty_arm(id) || regions[id].deed.is_some()));
        doers
            .chain(skipped_ways)
            .filter(|&id| !self.is_logging(id))
            .min_by_key(|&id| Reverse(self.weight(id)))
    }

    fn is_logging(&self, id: RegionId) -> bool {
        let is_logger_call = |id: RegionId| match self.facts.regions[id].deed {
            Some(Deed::Calls(call)) => {
                let callee =
                    call.source_text(&self.source.text).split('(').next().unwrap_or_default();
                callee
                    .rsplit('.')
                    .skip(1)
                    .any(|name| LOGGERS.contains(&name.trim().trim_matches(['?', '#', '_'])))
            }
            _ => false,
        };
        self.facts.enclosing(id).any(is_logger_call)
    }

    fn weight(&self, id: RegionId) -> (bool, u8) {
        let region = &self.facts.regions[id];
        let by_deed = match region.deed {
            Some(Deed::Throws(_)) => 8,
            Some(Deed::Returns(Some(_)) | Deed::Renders(_)) => 5,
            Some(Deed::Calls(_)) => 4,
            Some(Deed::Returns(None)) => 3,
            Some(Deed::Yields(_)) | None => 2,
            Some(Deed::Assigns(_)) => 1,
        };
        let is_guarded = self.guards(id).next().is_some();
        let callbacks = self
            .facts
            .enclosing(id)
            .filter(|&id| self.facts.regions[id].kind == RegionKind::Function)
            .count();
        (
            self.reach[id] == Reach::NotRun,
            by_deed + 2 * u8::from(is_guarded) + 2 * u8::from(callbacks == 1),
        )
    }

    /// Innermost first.
    fn guards(&self, id: RegionId) -> impl Iterator<Item = Guard> {
        self.facts
            .enclosing(id)
            .filter_map(|id| self.facts.regions[id].guard)
            .filter(|guard| *guard != Guard::Always)
    }

    fn conditions(&self, id: RegionId) -> Result<String> {
        let describe = |guard: Guard| {
            let (kind, subject, value) = match guard {
                Guard::Truthy(test) => ("truthy", Some(test), None),
                Guard::Falsy(test) => ("falsy", Some(test), None),
                Guard::Nullish(test) => ("nullish", Some(test), None),
                Guard::Omitted(name) => ("omitted", Some(name), None),
                Guard::Case { subject, value } => ("case", Some(subject), value),
                Guard::Caught | Guard::Always => ("caught", None, None),
            };
            let shown = |span: Option<Span>| span.map(|span| code(&self.excerpt(span)));
            context! { kind, subject => shown(subject), value => shown(value) }
        };
        let mut guards: Vec<_> = self.guards(id).take(MOST_CONDITIONS).map(describe).collect();
        guards.reverse();
        let is_in_function =
            self.facts.enclosing(id).any(|id| self.facts.regions[id].kind == RegionKind::Function);
        wording::render("conditions.txt", context! { guards, is_in_function })
    }

    fn deed(&self, id: RegionId) -> (&'static str, String) {
        let (deed, span) = match self.facts.regions[id].deed {
            Some(Deed::Throws(error)) => ("throws", Some(error)),
            Some(Deed::Returns(value)) => ("returns", value),
            Some(Deed::Renders(element)) => ("renders", Some(element)),
            Some(Deed::Calls(call)) => ("calls", Some(call)),
            Some(Deed::Assigns(target)) => ("assigns", Some(target)),
            Some(Deed::Yields(value)) => ("yields", Some(value)),
            None => ("skips", None),
        };
        (deed, span.map(|span| self.excerpt(span)).unwrap_or_default())
    }
}
