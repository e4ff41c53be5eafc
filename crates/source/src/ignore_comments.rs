//! `istanbul ignore`, `c8 ignore`, `v8 ignore` and `node:coverage` comments. They are honoured here
//! because some producers, SWC among them, do not honour them in their reports.

use std::ops::RangeInclusive;

use oxc_ast::ast::Program;

use crate::lines::LineIndex;
use crate::{Facts, LineKind, RegionId, RegionKind};

enum Hint {
    File,
    NextNode,
    NextLines(u32),
    /// The first or second arm of the next `if`.
    Arm(usize),
    Start,
    Stop,
}

fn hint_in(comment: &str) -> Option<Hint> {
    let mut words = comment.trim_start_matches(['*', '!']).split_whitespace();
    let tool =
        words.next().filter(|tool| ["istanbul", "c8", "v8", "node:coverage"].contains(tool))?;
    let what = match words.next()? {
        "ignore" => words.next()?.trim_end_matches(':'),
        "disable" => "start",
        "enable" => "stop",
        _ => return None,
    };
    match (what, words.next().and_then(|count| count.parse().ok())) {
        ("next", Some(count)) if tool != "istanbul" => Some(Hint::NextLines(count)),
        ("next", _) if tool == "istanbul" || tool == "v8" => Some(Hint::NextNode),
        ("next", _) => Some(Hint::NextLines(1)),
        ("file", _) => Some(Hint::File),
        ("if", _) => Some(Hint::Arm(0)),
        ("else", _) => Some(Hint::Arm(1)),
        ("start", _) => Some(Hint::Start),
        ("stop" | "end", _) => Some(Hint::Stop),
        _ => None,
    }
}

pub(crate) fn apply(program: &Program, index: &LineIndex, facts: &mut Facts) {
    let text = program.source_text;
    let mut open = None;
    let mut found_any = false;
    for comment in &program.comments {
        let Some(hint) = hint_in(comment.content_span().source_text(text)) else { continue };
        found_any = true;
        let line = index.line_of(comment.span.start);
        let next = region_after(facts, text, comment.span.end);
        match hint {
            Hint::File => exclude_region(facts, Some(Facts::MODULE)),
            Hint::NextNode => exclude_region(facts, next),
            Hint::Arm(arm) => exclude_region(facts, next.and_then(|id| arm_of(facts, id, arm))),
            // A comment that stands beside code applies to its own line.
            Hint::NextLines(1) if facts.line_kind(line) == LineKind::Code => {
                exclude_lines(facts, line..=line)
            }
            Hint::NextLines(count) => exclude_lines(facts, line + 1..=line.saturating_add(count)),
            Hint::Start => open = open.or(Some(line)),
            Hint::Stop => {
                open.take().into_iter().for_each(|start| exclude_lines(facts, start..=line))
            }
        }
    }
    if let Some(start) = open {
        exclude_lines(facts, start..=u32::MAX);
    }
    if found_any {
        for line in 1..=facts.line_count() {
            let is_live = facts.regions_on(line).any(|id| !facts.regions[id].is_excluded);
            if !is_live {
                exclude_lines(facts, line..=line);
            }
        }
    }
}

/// The region that the comment stands right before. One further down is not what its author meant.
fn region_after(facts: &Facts, text: &str, offset: u32) -> Option<RegionId> {
    let candidates =
        facts.regions.iter().enumerate().skip(1).filter(|(_, region)| region.span.start >= offset);
    let (id, region) = candidates.min_by_key(|(_, region)| region.span.start)?;
    let between = &text[offset as usize..region.span.start as usize];
    let is_comment =
        |line: &str| line.is_empty() || ["//", "/*", "*"].iter().any(|it| line.starts_with(it));
    let lines: Vec<&str> = between.split('\n').map(str::trim).collect();
    let passes_code = lines.iter().skip(1).rev().skip(1).any(|line| !is_comment(line));
    let leaves_block =
        [lines[0], lines[lines.len() - 1]].iter().any(|line| line.contains(['}', ')']));
    (!passes_code && !leaves_block).then_some(id)
}

fn arm_of(facts: &Facts, id: RegionId, arm: usize) -> Option<RegionId> {
    let id =
        (id..facts.regions[id].end).take(2).find(|&id| facts.regions[id].kind == RegionKind::If)?;
    let is_own =
        |arms: &[RegionId]| arms.first().is_some_and(|&first| facts.regions[first].parent == id);
    facts.branches.iter().find(|branch| is_own(&branch.arms))?.arms.get(arm).copied()
}

fn exclude_region(facts: &mut Facts, id: Option<RegionId>) {
    let Some(id) = id else { return };
    let end = facts.regions[id].end;
    facts.regions[id..end].iter_mut().for_each(|region| region.is_excluded = true);
}

fn exclude_lines(facts: &mut Facts, lines: RangeInclusive<u32>) {
    let last = facts.line_count().min(*lines.end());
    for line in *lines.start()..=last {
        let kind = &mut facts.lines[line as usize - 1];
        if *kind == LineKind::Code {
            *kind = LineKind::Excluded;
        }
    }
}
