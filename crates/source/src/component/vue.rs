//! What Vue's directives mean, as JavaScript.

use super::brackets::{is_function, is_path, keyword};
use super::markup::{Attribute, Element, Node};
use super::writer::Writer;
use super::{Freedom, Mistake, Purpose, Role, trimmed};
use crate::Span;

const CHOICES: [&str; 3] = ["v-if", "v-else-if", "v-else"];
/// These render their content whenever they are rendered themselves.
const TRANSPARENT: &[&str] = &["KeepAlive", "Teleport", "Transition", "TransitionGroup"];

pub(super) fn nodes(writer: &mut Writer, mut rest: &[Node]) -> Result<(), Mistake> {
    while let Some(node) = rest.first() {
        let mut taken = 1;
        match node {
            Node::Element(first) => match choice_of(writer, first) {
                Some("v-if") => {
                    let chain = chain(writer, rest);
                    taken = chain.len();
                    choice(writer, &chain)?;
                }
                Some(name) => {
                    return Err((first.span.start, format!("`{name}` follows no `v-if`")));
                }
                None => repeated(writer, first)?,
            },
            Node::Tag(tag) => {
                writer.part(tag.span, Role::Output(tag.code), |it| {
                    it.expression(tag.code, Freedom::Eager)
                });
            }
            other => writer.written(other.span(), Role::Text),
        }
        rest = &rest[taken..];
    }
    Ok(())
}

fn choice_of(writer: &Writer, element: &Element) -> Option<&'static str> {
    CHOICES.into_iter().find(|name| element.attribute(writer.text, name).is_some())
}

/// The element with `v-if` that `nodes` start with, and the other arms after it.
fn chain<'n>(writer: &Writer, nodes: &'n [Node]) -> Vec<&'n Element> {
    let mut arms: Vec<&Element> = Vec::new();
    for node in nodes {
        let Node::Element(element) = node else { break };
        if !arms.is_empty() && matches!(choice_of(writer, element), None | Some("v-if")) {
            break;
        }
        arms.push(element);
        if choice_of(writer, element) == Some("v-else") {
            break;
        }
    }
    arms
}

fn choice(writer: &mut Writer, arms: &[&Element]) -> Result<(), Mistake> {
    for (index, element) in arms.iter().enumerate() {
        if index > 0 {
            writer.write("else ", element.span.start);
        }
        let name = choice_of(writer, element).filter(|name| *name != "v-else");
        let mut body = element.span;
        if let Some(directive) = name.and_then(|name| element.attribute(writer.text, name)) {
            let (test, freedom) = required_code(writer, directive)?;
            writer.test(test, freedom);
            // The test stands inside the element, and must not count as part of its own arm.
            body.start = directive.span.end;
        }
        writer.block(body, |it| repeated(it, element))?;
    }
    Ok(())
}

/// The value of a directive. A value without quotes has no room for other code.
fn code_of(writer: &mut Writer, directive: &Attribute) -> Option<(Span, Freedom)> {
    let value = directive.value?;
    let code = trimmed(writer.text, value);
    if code.is_empty() {
        return None;
    }
    writer.component.quoted.push(value);
    Some((code, if value.end < directive.span.end { Freedom::Eager } else { Freedom::Fixed }))
}

fn required_code(writer: &mut Writer, directive: &Attribute) -> Result<(Span, Freedom), Mistake> {
    let name = writer.slice(directive.name);
    code_of(writer, directive)
        .ok_or_else(|| (directive.span.start, format!("`{name}` has no value")))
}

fn repeated(writer: &mut Writer, element: &Element) -> Result<(), Mistake> {
    let Some(directive) = element.attribute(writer.text, "v-for") else {
        return slotted(writer, element);
    };
    let (code, freedom) = required_code(writer, directive)?;
    let words =
        ["in", "of"].into_iter().filter_map(|word| keyword(writer.slice(code), word).next());
    let at = code.start
        + words.min().ok_or((code.start, "`v-for` lacks `in` or `of`".to_owned()))? as u32;
    let mut names = trimmed(writer.text, Span::new(code.start, at));
    if writer.slice(names).starts_with('(') && writer.slice(names).ends_with(')') {
        names = names.shrink(1);
    }
    let list = trimmed(writer.text, Span::new(at + "in".len() as u32, code.end));
    writer.each(directive.span.start, names, list, freedom);
    writer.block(Span::new(directive.span.end, element.span.end), |it| slotted(it, element))
}

fn is_slot_directive(name: &str) -> bool {
    name.starts_with('#') || name.starts_with("v-slot")
}

fn slot_directive<'e>(writer: &Writer, element: &'e Element) -> Option<&'e Attribute> {
    element.attributes.iter().find(|it| is_slot_directive(writer.slice(it.name)))
}

/// Turns `my-button` into `MyButton`.
fn pascal_case(name: &str) -> String {
    let capitalised = |word: &str| {
        let mut letters = word.chars();
        letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect::<String>()
    };
    name.split('-').map(capitalised).collect()
}

fn slotted(writer: &mut Writer, element: &Element) -> Result<(), Mistake> {
    let name = writer.slice(element.name);
    let is_component = name.starts_with(char::is_uppercase) || name.contains('-');
    let binding = is_component.then(|| pascal_case(name.split('.').next().unwrap_or(name)));
    let slot = slot_directive(writer, element);
    let is_structure =
        |name: &str| CHOICES.contains(&name) || name == "v-for" || is_slot_directive(name);
    let (structure, others): (Vec<&Attribute>, Vec<&Attribute>) =
        element.attributes.iter().partition(|it| is_structure(writer.slice(it.name)));
    writer.opening(element, binding.as_deref(), !structure.is_empty());
    if element.attribute(writer.text, "v-pre").is_some() {
        writer.written(
            trimmed(writer.text, Span::new(element.name.end, element.content.end)),
            Role::Text,
        );
        return Ok(());
    }
    others.into_iter().for_each(|each| attribute(writer, element, each));

    let is_deferred = slot.is_some()
        || matches!(name, "slot" | "component")
        || binding.is_some_and(|name| !TRANSPARENT.contains(&name.as_str()));
    if !is_deferred || element.children.is_empty() {
        return nodes(writer, &element.children);
    }
    // A named slot is rendered, or not, whatever becomes of the default one.
    let is_named = |writer: &Writer, node: &Node| matches!(node, Node::Element(it) if writer.slice(it.name) == "template" && slot_directive(writer, it).is_some());
    let runs =
        element.children.chunk_by(|one, next| is_named(writer, one) == is_named(writer, next));
    for run in Vec::from_iter(runs) {
        if is_named(writer, &run[0]) {
            nodes(writer, run)?;
            continue;
        }
        let parameters = slot.and_then(|slot| code_of(writer, slot)).map(|(code, _)| code);
        let start = slot.map_or(run[0].span().start, |slot| slot.span.start);
        writer.deferred(
            Span::new(start, element.content.end.min(end_of(run) + 1)),
            parameters,
            |it| nodes(it, run),
        )?;
    }
    Ok(())
}

fn end_of(nodes: &[Node]) -> u32 {
    nodes.last().map_or(0, |last| last.span().end)
}

fn attribute(writer: &mut Writer, element: &Element, attribute: &Attribute) {
    let written = writer.slice(attribute.name);
    let after = |marks: &[&str]| marks.iter().find_map(|mark| written.strip_prefix(mark));
    let (name, purpose) = if let Some(event) = after(&["@", "v-on:"]) {
        (event, Purpose::Handler)
    } else if let Some(name) = after(&[":", ".", "v-bind:"]) {
        (name.split('.').next().unwrap_or(name), Purpose::Bound)
    } else if written.starts_with("v-model") {
        (written, Purpose::Model)
    } else if written == "v-show" {
        (written, Purpose::Visibility)
    } else if written.starts_with("v-") && attribute.value.is_some() {
        (written, Purpose::Bound)
    } else {
        (written, Purpose::Written)
    };
    let code = if purpose == Purpose::Written { None } else { code_of(writer, attribute) };
    let role = |purpose| Role::Attribute {
        name: name.to_owned(),
        element: element.name,
        purpose,
        values: Vec::from_iter(code.map(|(code, _)| code)),
    };
    let Some((code, freedom)) = code else { return writer.written(attribute.span, role(purpose)) };
    let text = writer.slice(code);
    let within = |wanted| if freedom == Freedom::Fixed { freedom } else { wanted };
    let (purpose, freedom) = match purpose {
        Purpose::Model => (purpose, Freedom::Fixed),
        Purpose::Handler if is_function(text) => (Purpose::Callback, within(Freedom::Inner)),
        // In brackets it would be a statement, and the function would never be called.
        Purpose::Handler if is_path(text) => (purpose, Freedom::Fixed),
        Purpose::Handler => {
            let freedom = within(Freedom::Lazy);
            return writer.part(attribute.span, role(purpose), |it| {
                statements(it, attribute.span, code, freedom)
            });
        }
        _ => (purpose, freedom),
    };
    writer.part(attribute.span, role(purpose), |it| it.expression(code, freedom));
}

/// Writes a handler's statements as the function that Vue makes of them.
fn statements(writer: &mut Writer, attribute: Span, code: Span, freedom: Freedom) {
    let (opening, closing) = if writer.slice(code).contains(';') { ("{", "}") } else { ("(", ")") };
    writer.write("()=>", attribute.start);
    writer.write(opening, code.start - 1);
    writer.expression(code, freedom);
    writer.write(closing, attribute.end.min(code.end + 1));
}
