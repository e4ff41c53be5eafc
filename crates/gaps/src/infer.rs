//! Extends what a report says about some regions to the rest, by the rules of control flow.

use std::collections::HashMap;

use acm_source::{Facts, Guard, RegionId, RegionKind};

/// Whether a region ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    NotRun,
    Unknown,
    Ran,
}

impl Reach {
    pub(crate) fn of(hits: u64) -> Self {
        if hits > 0 { Self::Ran } else { Self::NotRun }
    }

    /// Where two runs disagree about a region, the higher rank is what they show together.
    fn rank(self) -> u8 {
        match self {
            Self::NotRun => 0,
            Self::Unknown => 1,
            Self::Ran => 2,
        }
    }
}

acm_base::order_by_rank!(Reach);

pub(crate) fn infer(facts: &Facts, observed: Vec<Reach>) -> Vec<Reach> {
    let mut opposites = HashMap::new();
    for branch in &facts.branches {
        if let [first, second] = branch.arms[..]
            && matches!(facts.regions[first].guard, Some(Guard::Truthy(_)))
        {
            opposites.extend([(first, second), (second, first)]);
        }
    }
    let mut flow = Flow { facts, reach: observed, opposites };
    flow.outwards();
    for id in 1..facts.regions.len() {
        if flow.reach[id] == Reach::Unknown {
            flow.reach[id] = flow.inherited(id);
        }
    }
    flow.reach
}

struct Flow<'a> {
    facts: &'a Facts,
    reach: Vec<Reach>,
    /// The other arm of an `if` or a `?:`.
    opposites: HashMap<RegionId, RegionId>,
}

impl Flow<'_> {
    /// If a region ran, so did its parent and the statements before it. A block whose first statement
    /// did not run was not entered.
    fn outwards(&mut self) {
        for (id, region) in self.facts.regions.iter().enumerate().skip(1).rev() {
            let opens_block = region.is_statement()
                && region.previous.is_none()
                && !self.facts.regions[region.parent].is_statement();
            match self.reach[id] {
                Reach::Ran => region
                    .previous
                    .into_iter()
                    .chain([region.parent])
                    .for_each(|earlier| self.reach[earlier] = Reach::Ran),
                Reach::NotRun if opens_block && self.reach[region.parent] == Reach::Unknown => {
                    self.reach[region.parent] = Reach::NotRun
                }
                _ => {}
            }
        }
    }

    /// What the code around `id` says of it. Every region before `id` must be settled.
    fn inherited(&self, id: RegionId) -> Reach {
        let region = &self.facts.regions[id];
        let around = self.reach[region.parent];
        if around == Reach::NotRun {
            return Reach::NotRun;
        }
        let is_only_way =
            self.opposites.get(&id).is_some_and(|&other| self.reach[other] == Reach::NotRun);
        match region.previous {
            Some(previous) if self.has_caught(region.parent) => {
                self.completes(previous).min(Reach::Unknown)
            }
            Some(previous) => self.completes(previous),
            None if region.is_statement() || region.guard == Some(Guard::Always) || is_only_way => {
                around
            }
            None => Reach::Unknown,
        }
    }

    fn children(&self, id: RegionId) -> impl Iterator<Item = RegionId> {
        let regions = &self.facts.regions;
        let next = move |&child: &RegionId| regions.get(child).map(|region| region.end);
        std::iter::successors(Some(id + 1), next).take_while(move |&child| child < regions[id].end)
    }

    /// Whether `id` is a `try` whose `catch` ran, so that any statement in it may have been cut short.
    fn has_caught(&self, id: RegionId) -> bool {
        let is_run_catch = |child: RegionId| {
            matches!(self.facts.regions[child].guard, Some(Guard::Caught(_)))
                && self.reach[child] == Reach::Ran
        };
        self.facts.regions[id].is_statement() && self.children(id).any(is_run_catch)
    }

    /// Whether control ever came out of the bottom of `id`.
    fn completes(&self, id: RegionId) -> Reach {
        let region = &self.facts.regions[id];
        if self.reach[id] == Reach::NotRun || region.kind == RegionKind::Exit {
            return Reach::NotRun;
        }
        if !self.may_have_left(id) {
            return self.reach[id];
        }
        match region.kind {
            RegionKind::Arm => region.last.map_or(self.reach[id], |last| self.completes(last)),
            RegionKind::If => {
                // Its last two children are its arms; any others are in its condition.
                let children: Vec<RegionId> = self.children(id).collect();
                children
                    .iter()
                    .rev()
                    .take(2)
                    .map(|&arm| self.completes(arm))
                    .max()
                    .unwrap_or(Reach::Unknown)
            }
            _ => Reach::Unknown,
        }
    }

    /// Whether a `return`, `throw`, `break` or `continue` inside `id` may have run.
    fn may_have_left(&self, id: RegionId) -> bool {
        let mut may_have_run =
            self.children(id).filter(|&child| self.reach[child] != Reach::NotRun);
        may_have_run.any(|child| match self.facts.regions[child].kind {
            RegionKind::Function => false,
            RegionKind::Exit => true,
            _ => self.may_have_left(child),
        })
    }
}
