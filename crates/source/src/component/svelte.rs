//! What Svelte's blocks, tags and directives mean, as JavaScript.

use super::brackets::{is_function, keyword, outermost};
use super::markup::{Attribute, Clause, Element, Node, Tag};
use super::writer::Writer;
use super::{Freedom, Mistake, Purpose, Role, trimmed};
use crate::Span;

const STYLING: &[&str] = &["animate", "class", "in", "out", "style", "transition"];
/// As a component does, these decide for themselves whether their content is rendered.
const DEFERRING: &[&str] =
    &["slot", "svelte:component", "svelte:element", "svelte:fragment", "svelte:self"];

pub(super) fn nodes(writer: &mut Writer, nodes: &[Node]) -> Result<(), Mistake> {
    nodes.iter().try_for_each(|node| match node {
        Node::Element(it) => element(writer, it),
        Node::Block { clauses, .. } => block(writer, clauses),
        Node::Tag(it) => {
            tag(writer, *it);
            Ok(())
        }
        Node::Text(span) => {
            writer.written(*span, Role::Text);
            Ok(())
        }
    })
}

/// What follows `word` at the start of `code`.
fn after(writer: &Writer, code: Span, word: &str) -> Option<Span> {
    let rest = writer.slice(code).strip_prefix(word)?;
    let goes_on = rest.starts_with(|c: char| c.is_alphanumeric() || c == '_' || c == '$');
    (!goes_on).then(|| trimmed(writer.text, code.shrink_left(word.len() as u32)))
}

/// The code before and after a mark of this length at `at`.
fn split(writer: &Writer, code: Span, at: usize, length: usize) -> (Span, Span) {
    let mark = Span::sized(code.start + at as u32, length as u32);
    (
        trimmed(writer.text, Span::new(code.start, mark.start)),
        trimmed(writer.text, Span::new(mark.end, code.end)),
    )
}

fn tag(writer: &mut Writer, tag: Tag) {
    let declares =
        ["@const", "const", "let"].iter().any(|word| after(writer, tag.code, word).is_some());
    if declares {
        let mark = u32::from(writer.slice(tag.code).starts_with('@'));
        writer.expression(tag.code.shrink_left(mark), Freedom::Inner);
        writer.write(";", tag.code.end);
    } else if let Some(call) = after(writer, tag.code, "@render") {
        writer.part(tag.span, Role::Snippet(call), |it| it.expression(call, Freedom::Inner));
    } else if after(writer, tag.code, "@debug").is_none() {
        let code = after(writer, tag.code, "@html").unwrap_or(tag.code);
        writer.part(tag.span, Role::Output(code), |it| it.expression(code, Freedom::Eager));
    }
}

fn body(clause: &Clause) -> Span {
    Span::new(clause.head.span.end, clause.end)
}

fn deferred(writer: &mut Writer, clause: &Clause, parameter: Option<Span>) -> Result<(), Mistake> {
    let span = Span::new(parameter.map_or(clause.head.span.end, |it| it.start), clause.end);
    writer.deferred(span, parameter, |it| nodes(it, &clause.children))
}

fn block(writer: &mut Writer, clauses: &[Clause]) -> Result<(), Mistake> {
    let (first, head) = (&clauses[0], clauses[0].head);
    if let Some(test) = after(writer, head.code, "#if") {
        choice(writer, test, clauses)
    } else if let Some(code) = after(writer, head.code, "#each") {
        each(writer, code, first)?;
        clauses[1..].iter().try_for_each(|clause| deferred(writer, clause, None))
    } else if let Some(code) = after(writer, head.code, "#await") {
        waiting(writer, code, clauses)
    } else if let Some(key) = after(writer, head.code, "#key") {
        writer.call(head.span, |it| it.expression(key, Freedom::Eager));
        nodes(writer, &first.children)
    } else if let Some(signature) = after(writer, head.code, "#snippet") {
        // A snippet gets a block of its own, since two components may each be given a snippet of one name.
        writer.write("{async function ", head.span.start);
        writer.expression(signature, Freedom::Fixed);
        writer.block(body(first), |it| nodes(it, &first.children))?;
        writer.write("}", first.end);
        Ok(())
    } else {
        Err((head.span.start, "this is no block that Svelte has".to_owned()))
    }
}

fn choice(writer: &mut Writer, test: Span, clauses: &[Clause]) -> Result<(), Mistake> {
    writer.test(test, Freedom::Eager);
    for (index, clause) in clauses.iter().enumerate() {
        if index > 0 {
            let start = clause.head.span.start;
            let rest = after(writer, clause.head.code, ":else")
                .ok_or((start, "only `{:else}` can follow `{#if}`".to_owned()))?;
            writer.write("else ", start);
            if let Some(test) = after(writer, rest, "if") {
                writer.test(test, Freedom::Eager);
            }
        }
        writer.block(body(clause), |it| nodes(it, &clause.children))?;
    }
    Ok(())
}

/// Writes the loop for `list as item, index (key)`, of which all but the list may be left out.
fn each(writer: &mut Writer, code: Span, clause: &Clause) -> Result<(), Mistake> {
    let text = writer.slice(code);
    let named = keyword(text, "as").last().map(|at| split(writer, code, at, "as".len()));
    let counted = || {
        outermost(text).find(|(_, byte)| *byte == b',').map(|(at, _)| split(writer, code, at, 1))
    };
    let (list, rest) = named.or_else(counted).unwrap_or((code, Span::empty(code.end)));
    let bracket = outermost(writer.slice(rest)).find(|(_, byte)| *byte == b'(');
    let (names, key) =
        bracket.map_or((rest, Span::empty(rest.end)), |(at, _)| split(writer, rest, at, 0));
    writer.each(clause.head.span.start, names, list, Freedom::Eager);
    writer.block(Span::new(key.start, clause.end), |it| {
        if !key.is_empty() {
            let (name, element) = ("key".to_owned(), clause.head.span);
            let role =
                Role::Attribute { name, element, purpose: Purpose::Bound, values: vec![key] };
            let span = Span::new(key.start, clause.head.span.end);
            it.part(span, role, |it| it.expression(key, Freedom::Fixed));
        }
        nodes(it, &clause.children)
    })
}

fn waiting(writer: &mut Writer, code: Span, clauses: &[Clause]) -> Result<(), Mistake> {
    let settled = ["then", "catch"].into_iter().find_map(|word| {
        keyword(writer.slice(code), word).next().map(|at| split(writer, code, at, word.len()))
    });
    let (promise, parameter) =
        settled.map_or((code, None), |(promise, name)| (promise, Some(name)));
    let span = Span::new(clauses[0].head.span.start, promise.end);
    writer.call(span, |it| it.expression(promise, Freedom::Eager));
    deferred(writer, &clauses[0], parameter)?;
    clauses[1..].iter().try_for_each(|clause| {
        let parameter =
            [":then", ":catch"].into_iter().find_map(|word| after(writer, clause.head.code, word));
        deferred(writer, clause, parameter)
    })
}

fn is_component(name: &str) -> bool {
    name.starts_with(char::is_uppercase) || name.contains('.')
}

fn element(writer: &mut Writer, element: &Element) -> Result<(), Mistake> {
    let name = writer.slice(element.name);
    if writer.component.blocks.contains(&element.span) {
        return Ok(());
    }
    let binding = name.split('.').next().filter(|root| root.starts_with(char::is_uppercase));
    writer.opening(element, binding, false);
    element.attributes.iter().for_each(|each| attribute(writer, element, each));
    let content = trimmed(writer.text, element.content);
    if matches!(name, "script" | "style") && !content.is_empty() {
        writer.written(content, Role::Text);
    }
    if !is_component(name) && !DEFERRING.contains(&name) {
        return nodes(writer, &element.children);
    }
    // A snippet or a named slot is rendered, or not, whatever becomes of the other children.
    let stands_alone = |node: &Node| match node {
        Node::Block { clauses, .. } => after(writer, clauses[0].head.code, "#snippet").is_some(),
        Node::Element(it) => it.attribute(writer.text, "slot").is_some(),
        _ => false,
    };
    let runs = element.children.chunk_by(|one, next| !stands_alone(one) && !stands_alone(next));
    Vec::from_iter(runs).into_iter().try_for_each(|run| {
        let span = run[0].span().merge(run[run.len() - 1].span());
        writer.deferred(span, None, |it| nodes(it, run))
    })
}

fn attribute(writer: &mut Writer, element: &Element, attribute: &Attribute) {
    let mut values: Vec<Span> = attribute.tags.iter().map(|tag| tag.code).collect();
    let written = writer.slice(attribute.name);
    let (prefix, _) = written.split_once(':').unwrap_or_default();
    // A component reads a prop only when it needs it, and a handler is looked up when its event comes.
    let is_plain_element =
        !is_component(writer.slice(element.name)) && !writer.slice(element.name).contains(':');
    let usual = if is_plain_element && writer.slice(element.name) != "slot" {
        Freedom::Eager
    } else {
        Freedom::Lazy
    };
    let (name, purpose, freedom) = if written.is_empty()
        && let [code] = &mut values[..]
    {
        if writer.slice(*code).starts_with("...") {
            *code = code.shrink_left("...".len() as u32);
            ("...", Purpose::Bound, Freedom::Lazy)
        } else if let Some(attachment) = after(writer, *code, "@attach") {
            *code = attachment;
            ("@attach", Purpose::Handler, Freedom::Inner)
        } else {
            (writer.slice(*code), Purpose::Bound, Freedom::Fixed)
        }
    } else if STYLING.contains(&prefix) {
        ("style", Purpose::Bound, Freedom::Fixed)
    } else if prefix == "bind" {
        (written, Purpose::Model, Freedom::Fixed)
    } else if prefix == "let" || written == "this" || writer.slice(element.name) == "svelte:options"
    {
        (written, Purpose::Written, Freedom::Fixed)
    } else if prefix == "on" || prefix == "use" || written.starts_with("on") && !values.is_empty() {
        let is_callback = values.first().is_some_and(|code| is_function(writer.slice(*code)));
        (written, if is_callback { Purpose::Callback } else { Purpose::Handler }, Freedom::Lazy)
    } else if values.is_empty() {
        (written, Purpose::Written, Freedom::Fixed)
    } else {
        (written, Purpose::Bound, usual)
    };
    let role = Role::Attribute {
        name: name.to_owned(),
        element: element.name,
        purpose,
        values: values.clone(),
    };
    if values.is_empty() {
        return writer.written(attribute.span, role);
    }
    writer.part(attribute.span, role, |it| {
        for code in values {
            it.expression(code, freedom);
            it.write(",", code.end);
        }
    });
}
