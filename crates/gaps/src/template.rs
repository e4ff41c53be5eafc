//! What a record says about a component's template. The runner measured compiled code, and the source map puts
//! some of it on the wrong line and loses some. So a record counts only where it can belong to nothing else.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use acm_coverage::Record;
use acm_source::{Branch, Component, Dialect, Facts, Guard, RegionId, RegionKind};

use crate::Reach;
use crate::observe::on_line;

/// The names that Vue gives a compiled template.
const RENDER_FUNCTIONS: &[&str] = &["_sfc_render", "_sfc_ssrRender", "render"];

/// Replaces what `reach` says of the template's regions.
pub(crate) fn observe(facts: &Facts, record: &Record, is_physical: bool, reach: &mut [Reach]) {
    let Some(component) = &facts.component else { return };
    let Some(root) = facts.regions.iter().skip(1).position(|it| component.is_in_template(it.span))
    else {
        return;
    };
    let root = root + 1;
    reach[root..].fill(Reach::Unknown);
    let mut template = Template { facts, component, record, root, reach };
    if is_physical {
        template.unrun_lines();
    } else {
        template.choices();
        if component.dialect == Dialect::Vue {
            template.functions();
        } else {
            template.svelte_choices();
        }
        template.own_lines();
    }
    if template.reach[root] == Reach::Unknown {
        template.reach[root] = template.of_root(is_physical);
    }
}

/// V8 counts every line of a component that was only imported. It has ranges only inside code that did run.
pub(crate) fn has_range_of_an_instance(facts: &Facts, record: &Record) -> bool {
    record.branches.iter().any(|range| is_of_an_instance(facts, range.line))
}

/// Whether the line's code runs for each instance, and not when the module loads.
pub(crate) fn is_of_an_instance(facts: &Facts, line: u32) -> bool {
    let Some(component) = &facts.component else { return false };
    facts.regions_on(line).map(|id| facts.regions[id].span).any(|span| {
        component.is_in_template(span)
            || component
                .scripts
                .iter()
                .any(|script| script.is_instance && script.span.contains_inclusive(span))
    })
}

/// Code of the template that is sure to have a record.
struct Expected {
    /// Where its record may be. The start of compiled code takes the place of the last token before it.
    lines: RangeInclusive<u32>,
    /// There is one region for each count of its record.
    regions: Vec<RegionId>,
}

/// What all of `hits` agree on.
fn unanimous(hits: impl Iterator<Item = u64>) -> Reach {
    let agreed =
        hits.map(Reach::of).reduce(|one, next| if one == next { one } else { Reach::Unknown });
    agreed.unwrap_or(Reach::Unknown)
}

struct Template<'t> {
    facts: &'t Facts,
    component: &'t Component,
    record: &'t Record,
    /// The template's regions are this and all after it.
    root: RegionId,
    reach: &'t mut [Reach],
}

impl Template<'_> {
    fn is_markup(&self, id: RegionId) -> bool {
        self.component.is_markup(self.facts.regions[id].span)
    }

    /// The lines on which a record may be, which start at the line of the last expression before `offset`.
    fn window(&self, offset: u32, line: u32) -> RangeInclusive<u32> {
        let expressions = &self.component.expressions;
        let before = expressions[..expressions.partition_point(|it| it.span.start < offset)].last();
        before.map_or(self.facts.regions[self.root].line, |it| it.line).min(line)..=line
    }

    /// Both lists are in source order, and `recorded` also has the compiler's own. Each region gets what all the
    /// records that could be its own agree on.
    fn align(&mut self, expected: &[Expected], recorded: &[(u32, Vec<u64>)]) {
        let fits = |each: &Expected, at: usize| {
            each.lines.contains(&recorded[at].0) && each.regions.len() >= recorded[at].1.len()
        };
        let (mut forwards, mut backwards) = (0..recorded.len(), (0..recorded.len()).rev());
        let earliest: Option<Vec<usize>> =
            expected.iter().map(|each| forwards.find(|&at| fits(each, at))).collect();
        let latest: Option<Vec<usize>> =
            expected.iter().rev().map(|each| backwards.find(|&at| fits(each, at))).collect();
        let Some((earliest, latest)) = earliest.zip(latest) else { return };
        for ((each, first), last) in expected.iter().zip(earliest).zip(latest.into_iter().rev()) {
            for (arm, &id) in each.regions.iter().enumerate() {
                let candidates = (first..=last).filter(|&at| fits(each, at));
                // A record that has lost an arm does not say which.
                let is_whole = |at: usize| recorded[at].1.len() == each.regions.len();
                if candidates.clone().all(is_whole) {
                    self.reach[id] = unanimous(candidates.map(|at| recorded[at].1[arm]));
                }
            }
        }
    }

    fn choices(&mut self) {
        let start = |branch: &Branch| {
            let first = &self.facts.regions[branch.arms[0]];
            first.guard.and_then(Guard::subject).unwrap_or(first.span).start
        };
        // Svelte's `{#if}` may have no record, and a default value becomes a call.
        let is_recorded = |id: RegionId| {
            let is_default = matches!(self.facts.regions[id].guard, Some(Guard::Omitted(_)));
            self.component.dialect == Dialect::Vue || !self.is_markup(id) && !is_default
        };
        let is_wanted = |branch: &&Branch| {
            branch.arms.first().is_some_and(|&id| id > self.root && is_recorded(id))
        };
        let mut branches = Vec::from_iter(self.facts.branches.iter().filter(is_wanted));
        branches.sort_by_key(|branch| start(branch));
        let expected = branches.into_iter().map(|branch| Expected {
            lines: self.window(start(branch), branch.line),
            regions: branch.arms.clone(),
        });
        let recorded = self.record.branches.iter().map(|branch| (branch.line, branch.arms.clone()));
        self.align(&Vec::from_iter(expected), &Vec::from_iter(recorded));
    }

    /// Vue makes a function of each loop, handler and slot. That of a slot without parameters has no place.
    fn functions(&mut self) {
        let (regions, expressions) = (&self.facts.regions, &self.component.expressions);
        let head = |id: RegionId| {
            let region = &regions[id];
            if self.is_loop_body(id) || region.kind == RegionKind::Function && !self.is_markup(id) {
                return Some((region.span.start, region.line, id));
            }
            let first = expressions
                .get(expressions.partition_point(|it| it.span.start < region.span.start))?;
            let is_slot_content = regions[id + 1..region.end].iter().any(|inner| {
                inner.span.start <= first.span.start && self.component.is_markup(inner.span)
            });
            let has_code = region.span.contains_inclusive(first.span) && !is_slot_content;
            (region.kind == RegionKind::Function && has_code).then_some((
                region.span.start,
                first.line,
                id,
            ))
        };
        let mut heads = Vec::from_iter((self.root + 1..regions.len()).filter_map(head));
        heads.sort_unstable();
        let expected = heads.into_iter().map(|(start, line, id)| Expected {
            lines: self.window(start, line),
            regions: vec![id],
        });
        let recorded =
            self.record.functions.iter().map(|function| (function.line, vec![function.hits]));
        self.align(&Vec::from_iter(expected), &Vec::from_iter(recorded));
    }

    fn is_loop_body(&self, id: RegionId) -> bool {
        let region = &self.facts.regions[id];
        region.kind == RegionKind::Arm && region.guard.is_none() && self.is_markup(id)
    }

    /// The record of an `{:else if}` lands on the line of the test before it, so only a lone `{#if}` is taken.
    fn svelte_choices(&mut self) {
        let regions = &self.facts.regions;
        let is_chained = |arm: RegionId| {
            regions
                .get(arm + 1)
                .is_some_and(|next| next.kind == RegionKind::If && next.span == regions[arm].span)
        };
        for branches in self.facts.branches.chunk_by(|one, next| one.line == next.line) {
            let recorded = on_line(&self.record.branches, branches[0].line, |branch| branch.line);
            if let [then, otherwise] = branches[0].arms[..]
                && self.is_markup(then)
                && !is_chained(otherwise)
                && !is_chained(regions[regions[then].parent].parent)
                && recorded.len() == branches.len()
                && let [taken, passed] = recorded[0].arms[..]
            {
                (self.reach[then], self.reach[otherwise]) = (Reach::of(taken), Reach::of(passed));
            }
        }
    }

    /// The innermost region around `id` that may not run when its parent does.
    fn conditional_around(&self, id: RegionId) -> RegionId {
        let is_conditional = |&id: &RegionId| {
            let region = &self.facts.regions[id];
            !region.is_statement() && region.guard != Some(Guard::Always)
        };
        self.facts.enclosing(id).find(is_conditional).unwrap_or(self.root)
    }

    /// Where one region has a line to itself, that line's statements say whether it ran. Vue's markup is left out,
    /// since its constant parts are worked out when the module loads.
    fn own_lines(&mut self) {
        let regions = &self.facts.regions;
        let mut by_owner: BTreeMap<RegionId, Vec<Reach>> = BTreeMap::new();
        for (&line, &hits) in &self.record.lines {
            let statements = on_line(&self.record.statements, line, |statement| statement.line);
            let agreed = unanimous(statements.iter().map(|statement| statement.hits).chain([hits]));
            // Svelte may declare a handler at the top of the module, and a block beside the tag that opens it.
            let starts_a_function =
                self.facts.regions_on(line).flat_map(|id| self.facts.enclosing(id)).any(|id| {
                    regions[id].kind == RegionKind::Function
                        && regions[id].line == line
                        && !self.is_markup(id)
                });
            let is_telling = |&id: &RegionId| {
                let is_head = regions[id].line == line && self.starts_in_a_tag(id);
                self.component.dialect == Dialect::Svelte
                    && self.is_markup(id)
                    && !is_head
                    && !starts_a_function
            };
            if let Some(owner) = self.owner_of(line).filter(is_telling) {
                by_owner.entry(owner).or_default().push(if hits == 0 {
                    Reach::NotRun
                } else {
                    agreed
                });
            }
            // A statement that is written as JavaScript is among those of its line.
            for id in self.facts.regions_on(line).filter(|&id| id > self.root) {
                let has_record =
                    regions[id].record_line == Some(line) && regions[id].is_statement();
                if has_record && !self.is_markup(id) && (!statements.is_empty() || hits == 0) {
                    self.reach[id] = agreed;
                }
            }
        }
        for (id, lines) in by_owner {
            if self.reach[id] == Reach::Unknown {
                self.reach[id] = lines.into_iter().max().unwrap_or(Reach::Unknown);
            }
        }
    }

    /// V8 leaves a line at the count of the code around it wherever a range is lost, so only a zero says something.
    fn unrun_lines(&mut self) {
        let mut by_owner: BTreeMap<RegionId, Vec<u64>> = BTreeMap::new();
        for (&line, &hits) in &self.record.lines {
            let owner = self.owner_of(line).filter(|&id| self.facts.regions[id].line < line);
            owner.into_iter().for_each(|id| by_owner.entry(id).or_default().push(hits));
        }
        for (id, hits) in by_owner {
            if unanimous(hits.into_iter()) == Reach::NotRun {
                self.reach[id] = Reach::NotRun;
            }
        }
    }

    /// The one region of the template that must run for any code on the line to.
    fn owner_of(&self, line: u32) -> Option<RegionId> {
        let around = self.facts.regions_on(line).map(|id| self.conditional_around(id));
        let outer = around.clone().min().filter(|&id| id >= self.root)?;
        (around.max()? < self.facts.regions[outer].end).then_some(outer)
    }

    /// Whether it is the body of a block, whose line it shares with the tag that opens it.
    fn starts_in_a_tag(&self, id: RegionId) -> bool {
        let regions = &self.facts.regions;
        id != self.root
            && regions.get(id + 1).is_none_or(|first| {
                first.span.start != regions[id].span.start || first.kind == RegionKind::If
            })
    }

    /// Whether the template was rendered at all, where nothing inside it says so.
    fn of_root(&self, is_physical: bool) -> Reach {
        let (regions, record) = (&self.facts.regions, self.record);
        let is_declared =
            |name: &str| regions.iter().any(|region| region.name.as_deref() == Some(name));
        let is_render = |name: &str| RENDER_FUNCTIONS.contains(&name) && !is_declared(name);
        if let Some(render) = record.functions.iter().find(|function| is_render(&function.name)) {
            return Reach::of(render.hits);
        }
        if is_physical {
            return if has_range_of_an_instance(self.facts, record) {
                Reach::Ran
            } else {
                Reach::Unknown
            };
        }
        let is_of_its_script = |id: &RegionId| {
            let mut scripts = self.component.scripts.iter().filter(|script| script.is_instance);
            regions[*id].parent == Facts::MODULE
                && regions[*id].is_statement()
                && scripts.any(|script| script.span.contains_inclusive(regions[*id].span))
        };
        // The last statement of an instance's script is followed by its first rendering.
        let by_script = (1..self.root)
            .rev()
            .filter(is_of_its_script)
            .map(|id| self.reach[id])
            .find(|it| *it != Reach::Unknown);
        by_script.unwrap_or_else(|| self.of_root_by_its_lines())
    }

    /// Vue's constant parts run as the module loads, and have no branch. Its `return` is on the first line.
    fn of_root_by_its_lines(&self) -> Reach {
        let (inside, record) = (&self.facts.regions[self.root..], self.record);
        let lines = inside[0].line..=inside.iter().map(|region| region.line).max().unwrap_or(0);
        let mut branches = record.branches.iter().filter(|branch| lines.contains(&branch.line));
        let first_line =
            on_line(&record.statements, inside.get(1).map_or(0, |it| it.line), |it| it.line);
        if branches.any(|branch| branch.arms.iter().any(|hits| *hits > 0))
            || unanimous(first_line.iter().map(|statement| statement.hits)) == Reach::Ran
        {
            Reach::Ran
        } else if record.lines_run() == 0 {
            Reach::NotRun
        } else {
            Reach::Unknown
        }
    }
}
