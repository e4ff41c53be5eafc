//! Which input would tell two versions of some code apart, as far as the code shows it.

use acm_source::Span;
use oxc_ast::AstKind;
use oxc_ast::ast::*;
use oxc_span::GetSpan;

use super::hunks::Hunk;
use super::version::Version;
use crate::words::{quoted, without_comments};

/// Code that says something about inputs.
pub(super) struct Piece {
    span: Span,
    form: Form,
}

enum Form {
    Comparison(Span, BinaryOperator, Span),
    Logic(Span, LogicalOperator, Span),
    /// An `if` or a `?:`, with its test.
    Choice(Span),
    Call(Span, Vec<Span>),
    Regex,
    Other,
}

impl Piece {
    pub fn of(node: AstKind) -> Option<Self> {
        let form = match node {
            AstKind::BinaryExpression(it)
                if it.operator.is_compare() || it.operator.is_equality() =>
            {
                Form::Comparison(it.left.span(), it.operator, it.right.span())
            }
            AstKind::LogicalExpression(it) => {
                Form::Logic(it.left.span(), it.operator, it.right.span())
            }
            AstKind::IfStatement(it) => Form::Choice(it.test.span()),
            AstKind::ConditionalExpression(it) => Form::Choice(it.test.span()),
            AstKind::CallExpression(it) => {
                Form::Call(it.callee.span(), it.arguments.iter().map(GetSpan::span).collect())
            }
            AstKind::RegExpLiteral(_) => Form::Regex,
            AstKind::BinaryExpression(_)
            | AstKind::AssignmentExpression(_)
            | AstKind::ChainExpression(_)
            | AstKind::ComputedMemberExpression(_)
            | AstKind::IdentifierReference(_)
            | AstKind::NewExpression(_)
            | AstKind::ObjectProperty(_)
            | AstKind::StaticMemberExpression(_)
            | AstKind::UnaryExpression(_)
            | AstKind::VariableDeclarator(_) => Form::Other,
            _ => return None,
        };
        Some(Self { span: node.span(), form })
    }
}

/// The part of `one` that is not in `other`, and how much longer `other` is.
pub(super) fn difference(one: &str, other: &str) -> (Span, i32) {
    let start =
        one.floor_char_boundary(one.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count());
    let ends = one[start..].bytes().rev().zip(other[start..].bytes().rev());
    let end = one.ceil_char_boundary(one.len() - ends.take_while(|(a, b)| a == b).count());
    (Span::new(start as u32, end as u32), other.len() as i32 - one.len() as i32)
}

/// The new code, the old code and the case.
pub(super) fn contrast(
    new: &Version,
    undone: &Version,
    hunk: &Hunk,
) -> Option<(String, String, String)> {
    let edit = hunk.edits.first()?;
    let (differing, growth) = difference(&new.text, &undone.text);
    let is_inside = |piece: &&Piece| {
        piece.span.contains_inclusive(differing)
            && !matches!(piece.form, Form::Choice(_) if new.slice(piece.span).starts_with("if"))
    };
    let counterpart = |now: &Piece| {
        let there = Span::new(now.span.start, now.span.end.checked_add_signed(growth)?);
        undone.pieces.iter().find(|piece| piece.span == there)
    };
    // A callee that changed says less than its whole call.
    let is_callee = |piece: &Piece| new.text[piece.span.end as usize..].starts_with('(');
    let within_hunk = new
        .pieces
        .iter()
        .rev()
        .filter(is_inside)
        .filter(|it| !is_callee(it) && edit.span.contains_inclusive(it.span));
    if let Some((now, before)) =
        within_hunk.into_iter().find_map(|now| Some((now, counterpart(now)?)))
    {
        let (is, was) = (new.slice(now.span), undone.slice(before.span));
        let case = case_of(new, now, undone, before).unwrap_or_else(|| general_case(is, was));
        return Some((is.to_owned(), was.to_owned(), case));
    }

    // Where whole statements differ, the case is a condition that only one version has.
    let old_span = Span::sized(edit.span.start, edit.text.len() as u32);
    let tests = |version: &Version, span: Span| -> Vec<String> {
        let tests = version.pieces.iter().filter_map(|piece| match piece.form {
            Form::Choice(test) if span.contains_inclusive(test) => {
                Some(version.slice(test).to_owned())
            }
            _ => None,
        });
        tests.collect()
    };
    let (now, before) = (tests(new, edit.span), tests(undone, old_span));
    let added = now.iter().find(|test| !before.contains(test));
    let removed = before.iter().find(|test| !now.contains(test));
    let case = match (added, removed) {
        (Some(added), Some(removed)) => conditions_differ(added, removed),
        (Some(added), None) => lone_condition(new, edit.span, added, &edit.text),
        (None, Some(removed)) => lone_condition(undone, old_span, removed, new.slice(edit.span)),
        (None, None) => return None,
    };
    Some((without_comments(new.slice(hunk.span)), hunk.before.clone(), case))
}

/// The case for a condition that only `version` has. Where it only wraps the other's code, they agree while it holds.
fn lone_condition(version: &Version, hunk: Span, test: &str, other_code: &str) -> String {
    let bare = |code: &str| code.replace(|c: char| c.is_whitespace() || "{}".contains(c), "");
    let wraps = bare(version.slice(hunk)) == bare(&format!("if ({test}) {other_code}"));
    let outcome = if wraps && !bare(other_code).is_empty() { "does not hold" } else { "holds" };
    format!("{} {outcome}", quoted(test))
}

/// Where one condition took the place of another, both may hold together, so only their difference is a case.
fn conditions_differ(one: &str, other: &str) -> String {
    let (short, long) = if one.len() < other.len() { (one, other) } else { (other, one) };
    let rest = long.strip_prefix(short).unwrap_or_default().trim_start();
    if let Some(extra) = rest.strip_prefix("||") {
        return format!("{} holds and {} does not", quoted(extra.trim()), quoted(short));
    }
    match rest.strip_prefix("&&") {
        Some(extra) if !long.contains("||") => {
            format!("{} holds and {} does not", quoted(short), quoted(extra.trim()))
        }
        _ => format!("only one of {} and {} holds", quoted(one), quoted(other)),
    }
}

pub(super) fn general_case(now: &str, before: &str) -> String {
    if now.is_empty() {
        format!("{} would make a difference", quoted(before))
    } else if before.is_empty() {
        format!("{} makes a difference", quoted(now))
    } else {
        let shown = crate::FaultEdit::new(0, now, before);
        format!("{} and {} differ", quoted(&shown.original), quoted(&shown.replacement))
    }
}

fn case_of(new: &Version, now: &Piece, old: &Version, before: &Piece) -> Option<String> {
    let (is, was) = (|span| new.slice(span), |span| old.slice(span));
    match (&now.form, &before.form) {
        (
            &Form::Comparison(left, operator, right),
            &Form::Comparison(old_left, old_operator, old_right),
        ) if is(left) == was(old_left) => {
            let direction = |it: BinaryOperator| it.as_str().chars().next();
            if is(right) != was(old_right) {
                let (subject, one, other) =
                    (quoted(is(left)), quoted(was(old_right)), quoted(is(right)));
                let way = if operator.is_compare() {
                    format!("lies between {one} and {other}")
                } else {
                    format!("is {one} or {other}")
                };
                Some(format!("{subject} {way}"))
            } else if operator.is_compare() && direction(operator) == direction(old_operator) {
                Some(format!("{} is exactly {}", quoted(is(left)), quoted(is(right))))
            } else if direction(operator) == direction(old_operator) {
                Some(format!("{} equals {} only loosely", quoted(is(left)), quoted(is(right))))
            } else {
                None
            }
        }
        (&Form::Logic(left, operator, right), &Form::Logic(old_left, old_operator, old_right))
            if is(left) == was(old_left) && is(right) == was(old_right) =>
        {
            Some(if operator.is_and() || old_operator.is_and() {
                format!("only one of {} and {} holds", quoted(is(left)), quoted(is(right)))
            } else {
                format!("{} is `0`, `''` or `false`", quoted(is(left)))
            })
        }
        (Form::Regex, Form::Regex) => {
            let ignores_case =
                |text: &str| text.rsplit('/').next().is_some_and(|flags| flags.contains('i'));
            Some(if ignores_case(is(now.span)) == ignores_case(was(before.span)) {
                format!(
                    "{} and {} match a text differently",
                    quoted(is(now.span)),
                    quoted(was(before.span))
                )
            } else {
                "the text has letters of the other case".to_owned()
            })
        }
        (Form::Call(callee, arguments), Form::Call(old_callee, old_arguments))
            if is(*callee) == was(*old_callee) && arguments.len() != old_arguments.len() =>
        {
            let added = arguments.get(old_arguments.len()).map(|span| is(*span));
            let extra =
                added.or_else(|| old_arguments.get(arguments.len()).map(|span| was(*span)))?;
            Some(format!(
                "the argument {} changes what {} does",
                quoted(extra),
                quoted(is(*callee))
            ))
        }
        _ => extension(new, now, was(before.span)).or_else(|| extension(old, before, is(now.span))),
    }
}

/// The case where `larger` holds all of the other version's code as one of its parts.
fn extension(version: &Version, larger: &Piece, smaller: &str) -> Option<String> {
    let text = |span| version.slice(span);
    match &larger.form {
        &Form::Logic(left, operator, right) if text(left) == smaller || text(right) == smaller => {
            let (kept, extra) =
                (quoted(smaller), quoted(text(if text(left) == smaller { right } else { left })));
            Some(match operator {
                LogicalOperator::And => format!("{kept} holds and {extra} does not"),
                LogicalOperator::Or => format!("{extra} holds and {kept} does not"),
                LogicalOperator::Coalesce => format!("{} is null or undefined", quoted(text(left))),
            })
        }
        &Form::Choice(test) if text(larger.span).ends_with(smaller) => {
            Some(format!("{} holds", quoted(text(test))))
        }
        &Form::Choice(test) if text(larger.span).contains(smaller) => {
            Some(format!("{} does not hold", quoted(text(test))))
        }
        Form::Call(callee, arguments)
            if arguments.first().is_some_and(|it| text(*it) == smaller) =>
        {
            Some(format!("{} changes {}", quoted(text(*callee)), quoted(smaller)))
        }
        Form::Other if text(larger.span).replace("?.", ".") == smaller => {
            Some(format!("{} is undefined", quoted(text(larger.span).split("?.").next()?)))
        }
        _ => None,
    }
}
