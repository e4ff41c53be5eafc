//! What operators share: the node's surroundings, and the step from a draft to a fault.

use std::cmp::Reverse;
use std::collections::HashSet;

use acm_source::{Guard, Source, Span};
use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_semantic::NodeId;
use oxc_span::GetSpan;

use crate::bindings::Bindings;
use crate::circumstances::MOST_LOOKED_AT;
use crate::fault::{Detail, Slip};
use crate::quiet::Quiet;
use crate::{Behaviour, Circumstances, Edit, Group, Kind, Trigger, is_about_access, macros};

/// A fault under a condition is easier to forget, and one that decides access costs more.
const CONDITION_BONUS: i32 = 2;
const ACCESS_BONUS: i32 = 3;
/// This outweighs both bonuses together, so a minor fault follows every other fault of the same behaviour.
const MINOR_PENALTY: i32 = 6;

/// A caller sees an error or a response first, and acts on it.
const ANSWER_WEIGHT: i32 = 9;
/// A returned value is what most tests assert.
const RETURN_WEIGHT: i32 = 7;
/// A call or a rendered element is seen only through a spy or a query.
const EFFECT_WEIGHT: i32 = 5;
/// An early exit, a text or an attribute is one detail of such an effect.
const DETAIL_WEIGHT: i32 = 4;
/// A value that is stored, chosen or compared shows only through the code that uses it.
const STEP_WEIGHT: i32 = 3;
/// An operand, a pattern or a calculation is only a part of such a value.
const PART_WEIGHT: i32 = 2;
/// Any other behaviour has no result of its own to describe, so a brief names it last.
const LEAST_WEIGHT: i32 = 1;

/// A fault as an operator gives it.
pub(super) struct Draft {
    kind: Kind,
    span: Span,
    behaviour: Behaviour,
    edit: Edit,
    slip: Slip,
    case: Option<String>,
    group: Option<Group>,
    pub guard: Option<Guard>,
    pub trigger: Option<Trigger>,
    is_minor: bool,
    is_spare: bool,
}

impl Draft {
    pub fn new(kind: Kind, span: Span, behaviour: Behaviour, edit: Edit, slip: Slip) -> Self {
        let (case, group, guard, trigger) = (None, None, None, None);
        Self {
            kind,
            span,
            behaviour,
            edit,
            slip,
            case,
            group,
            guard,
            trigger,
            is_minor: false,
            is_spare: false,
        }
    }

    /// All of `span` becomes `text`.
    pub fn replacing(
        kind: Kind,
        span: Span,
        behaviour: Behaviour,
        text: impl Into<String>,
    ) -> Self {
        Self::new(kind, span, behaviour, Edit::new(span, text), Slip::Replaced)
    }

    /// The fault needs an input of its own. `case` completes the sentence "Add a case in which …".
    pub fn needing(self, case: String) -> Self {
        Self { case: Some(case), group: self.group.or(Some(Group::Case(self.edit.span))), ..self }
    }

    pub fn in_group(self, group: Group) -> Self {
        Self { group: Some(group), ..self }
    }

    /// A minor fault only feeds other code, so a brief names it last.
    pub fn minor_if(self, is_minor: bool) -> Self {
        Self { is_minor, ..self }
    }

    /// A spare fault is kept only where no other fault lies in its code, since any of those says more.
    pub fn spare_if(self, is_spare: bool) -> Self {
        Self { is_spare, is_minor: self.is_minor || is_spare, ..self }
    }
}

struct Found {
    detail: Detail,
    is_spare: bool,
}

pub(super) struct Finder<'f, 'a> {
    source: &'f Source,
    pub bindings: &'f Bindings<'a>,
    pub quiet: &'f Quiet,
    /// The node being looked at.
    pub id: NodeId,
    found: Vec<Found>,
    /// The code that an operator has dealt with as a whole, so that no other spoils its value.
    pub claimed: HashSet<Span>,
    /// Calls that a template makes for what they do, so that no value stands in for them.
    pub effects: HashSet<Span>,
    /// Code that only tunes or identifies. It has no fault of its own, though a change to it can be undone. A list
    /// of dependencies is among it, and has only the faults of its own kind.
    pub passed_over: Vec<Span>,
    /// The names of calls that a compiler reads. No fault replaces such a call.
    pub kept: Vec<Span>,
    /// Edits that are known to change nothing.
    forbidden: HashSet<Edit>,
    /// For each function, what a `?.` in it has already been taken from.
    pub tolerated: HashSet<(Span, &'a str)>,
}

impl<'f, 'a> Finder<'f, 'a> {
    pub fn new(source: &'f Source, bindings: &'f Bindings<'a>, quiet: &'f Quiet) -> Self {
        Self {
            source,
            bindings,
            quiet,
            id: NodeId::ROOT,
            found: Vec::new(),
            claimed: HashSet::new(),
            passed_over: Vec::new(),
            kept: Vec::new(),
            effects: HashSet::new(),
            forbidden: HashSet::new(),
            tolerated: HashSet::new(),
        }
    }

    pub fn text(&self, of: &impl GetSpan) -> &'a str {
        of.span().source_text(self.bindings.text)
    }

    /// The node's text, cut short and marked as code.
    pub fn quote(&self, of: &impl GetSpan) -> String {
        crate::words::quoted(&self.source.excerpt(of.span()))
    }

    /// Whether a template lets other code stand in place of `span`.
    pub fn can_replace(&self, span: Span) -> bool {
        self.source.facts().component.as_ref().is_none_or(|it| it.can_replace(span))
    }

    pub fn is_typescript(&self) -> bool {
        self.bindings.semantic.source_type().is_typescript()
    }

    /// The nodes around the one being looked at, innermost first, without those that only state a type.
    pub fn outwards(&self) -> impl Iterator<Item = AstKind<'a>> + use<'f, 'a> {
        let only_types = |node: &AstKind| {
            matches!(
                node,
                AstKind::TSAsExpression(_)
                    | AstKind::TSSatisfiesExpression(_)
                    | AstKind::TSNonNullExpression(_)
                    | AstKind::TSTypeAssertion(_)
            )
        };
        self.bindings.outwards(self.id).take(MOST_LOOKED_AT).filter(move |node| !only_types(node))
    }

    pub fn parent(&self) -> Option<AstKind<'a>> {
        self.outwards().next()
    }

    /// The node being looked at and those around it, outermost first.
    pub fn ancestors(&self) -> Vec<AstKind<'a>> {
        let own = self.bindings.semantic.nodes().kind(self.id);
        let mut all: Vec<AstKind> =
            [own].into_iter().chain(self.bindings.outwards(self.id)).take(MOST_LOOKED_AT).collect();
        all.reverse();
        all
    }

    /// The call that is given the innermost function around the node, or the node itself if it is one.
    pub fn caller_of_callback(&self) -> Option<&'a CallExpression<'a>> {
        let ancestors = self.ancestors();
        let mut around = ancestors.iter().rev().skip_while(|node| !node.is_function_like());
        around.nth(1)?.as_call_expression()
    }

    /// Of a comparator's result only the sign counts.
    pub fn is_in_comparator(&self) -> bool {
        let name = self.caller_of_callback().and_then(CallExpression::callee_name);
        matches!(name, Some("sort" | "toSorted"))
    }

    /// The whole condition that the node is, or is an operand of.
    pub fn condition_around(&self, node: Span) -> Option<Span> {
        let mut inner = node;
        for outer in self.outwards() {
            let test = match outer {
                AstKind::UnaryExpression(it) if it.operator.is_not() => None,
                AstKind::LogicalExpression(it) if it.right.is_jsx() => Some(it.left.span()),
                AstKind::LogicalExpression(it) if !it.operator.is_coalesce() => None,
                AstKind::IfStatement(it) => Some(it.test.span()),
                AstKind::ConditionalExpression(it) => Some(it.test.span()),
                AstKind::WhileStatement(it) => Some(it.test.span()),
                AstKind::DoWhileStatement(it) => Some(it.test.span()),
                AstKind::ForStatement(it) => Some(it.test.as_ref()?.span()),
                _ => return None,
            };
            match test {
                Some(test) => return test.contains_inclusive(inner).then_some(test),
                None => inner = outer.span(),
            }
        }
        None
    }

    pub fn outcome_of(&self, span: Span) -> Group {
        Group::Outcome(self.source.facts().region_around(span))
    }

    pub fn forbid(&mut self, edit: Edit) {
        self.forbidden.insert(edit);
    }

    pub fn add(&mut self, draft: Draft) {
        let Draft { kind, span, behaviour, edit, slip, .. } = draft;
        let facts = self.source.facts();
        let region = match behaviour {
            Behaviour::Skips => self.implicit_else(span),
            _ => None,
        };
        let region = region.unwrap_or_else(|| facts.region_around(span));
        let is_wanted = !self.quiet.holds(span)
            && !self.quiet.holds(edit.span)
            && !facts.regions[region].is_excluded
            && self.text(&edit.span) != edit.text;
        if !is_wanted {
            return;
        }
        let ancestors = self.ancestors();
        let mut circumstances = Circumstances::of(&ancestors, span, self.quiet);
        if facts.component.is_some() {
            circumstances.conditions.extend(macros::omitted_prop(&ancestors, span));
        }
        circumstances.conditions.extend(draft.guard);
        circumstances.trigger = draft.trigger.or(circumstances.trigger);
        // All of a component's markup is one statement, and each piece of it needs an assertion of its own.
        let in_markup = ancestors
            .iter()
            .rev()
            .take_while(|node| facts.regions[region].span.contains_inclusive(node.span()))
            .find(|node| matches!(node, AstKind::JSXExpressionContainer(_)));
        let group = draft.group.or(in_markup.map(|container| Group::Case(container.span())));
        let weight =
            self.weight(behaviour, &circumstances) - MINOR_PENALTY * i32::from(draft.is_minor);
        let detail = Detail {
            kind,
            span,
            line: self.source.line_of(span.start),
            last_line: self.source.line_of(span.end),
            behaviour,
            edit,
            circumstances,
            region,
            group: group.unwrap_or(Group::Outcome(region)),
            weight,
            slip,
            case: draft.case,
            repeat: 0,
            undoing: None,
        };
        self.found.push(Found { detail, is_spare: draft.is_spare });
    }

    /// The region of the `else` that an `if` lacks. It has no text, so it is found by the start of the `if`.
    fn implicit_else(&self, head: Span) -> Option<usize> {
        let facts = self.source.facts();
        let branches = facts.branches_on(self.source.line_of(head.start));
        let mut arms = branches.iter().flat_map(|branch| &branch.arms).copied();
        arms.find(|&arm| facts.regions[arm].span == Span::empty(head.start))
    }

    /// What a caller sees weighs more than what leads to it.
    fn weight(&self, behaviour: Behaviour, circumstances: &Circumstances) -> i32 {
        let of_effect = match behaviour {
            Behaviour::Throws(_) | Behaviour::Forwards(_) | Behaviour::Responds { .. } => {
                ANSWER_WEIGHT
            }
            Behaviour::Returns(_) => RETURN_WEIGHT,
            Behaviour::Renders(_) | Behaviour::Calls(_) => EFFECT_WEIGHT,
            Behaviour::Stops | Behaviour::Shows(_) | Behaviour::Passes(..) => DETAIL_WEIGHT,
            Behaviour::Sets(..) | Behaviour::Does(_) => STEP_WEIGHT,
            Behaviour::Uses(_) | Behaviour::Compares(..) => return STEP_WEIGHT,
            Behaviour::Decides(_) | Behaviour::Matches(_) | Behaviour::Computes(_) => {
                return PART_WEIGHT;
            }
            _ => return LEAST_WEIGHT,
        };
        let mut tests = circumstances.conditions.iter().filter_map(|guard| guard.subject());
        let name = match behaviour {
            Behaviour::Throws(span) | Behaviour::Calls(span) => self.text(&span).split('(').next(),
            _ => None,
        };
        let is_access = tests.any(|test| is_about_access(self.text(&test)))
            || name.is_some_and(is_about_access);
        of_effect
            + CONDITION_BONUS * i32::from(!circumstances.conditions.is_empty())
            + ACCESS_BONUS * i32::from(is_access)
    }

    pub fn finish(mut self) -> Vec<Detail> {
        self.passed_over.sort_by_key(|span| span.start);
        let is_passed_over = |span: Span| {
            let before =
                &self.passed_over[..self.passed_over.partition_point(|it| it.start <= span.start)];
            before.last().is_some_and(|it| it.contains_inclusive(span))
        };
        let loses_a_name = |edit: &Edit| {
            self.kept.iter().any(|name| edit.span.start == name.start && edit.span.end >= name.end)
        };
        // Of two faults with the same edit, the more telling one stays.
        self.found.sort_by_key(|found| Reverse(found.detail.weight));
        let mut edits = self.forbidden;
        self.found.retain(|Found { detail, .. }| {
            (detail.kind == Kind::Dependency || !is_passed_over(detail.edit.span))
                && !loses_a_name(&detail.edit)
                && edits.insert(detail.edit.clone())
        });

        self.found.sort_by_key(|found| found.detail.span.start);
        let others = self.found.iter().filter(|found| !found.is_spare);
        let starts: Vec<u32> = others.map(|found| found.detail.span.start).collect();
        let holds_another = |span: Span| {
            let next = starts.get(starts.partition_point(|&start| start < span.start));
            next.is_some_and(|&start| start < span.end)
        };
        self.found.retain(|found| !found.is_spare || !holds_another(found.detail.span));
        self.found.into_iter().map(|found| found.detail).collect()
    }
}
