//! Parses the scripts and the template of a component, and joins them into one tree.

use oxc_allocator::Allocator;
use oxc_ast::ast::{Program, Statement};
use oxc_ast_visit::VisitMut;

use super::markup::{self, Element, Node};
use super::writer::{Mapped, Writer};
use super::{Component, Dialect, Mistake, ScriptBlock, TEMPLATE_NAME, svelte, vue};
use crate::lines::LineIndex;
use crate::parse::parse_script;
use crate::{Span, Unseen};

/// Returns the tree, the component, and how many errors the parser got past.
pub(crate) fn parse<'a>(
    allocator: &'a Allocator,
    dialect: Dialect,
    text: &'a str,
) -> Result<(Program<'a>, usize, Component), Mistake> {
    let (nodes, comments) = markup::read(text, dialect)?;
    let component = Component { comments, ..Component::new(dialect) };
    let mut writer =
        Writer { text, lines: LineIndex::new(text), component, mapped: Mapped::default() };
    let elements = nodes.iter().filter_map(|node| match node {
        Node::Element(element) => Some(element),
        _ => None,
    });
    elements.clone().for_each(|element| note_block(&mut writer, element));
    match dialect {
        Dialect::Vue => {
            let mut templates = elements.filter(|it| it.name.source_text(text) == "template");
            templates.next().map_or(Ok(()), |template| vue_template(&mut writer, template))?;
        }
        Dialect::Svelte => svelte_template(&mut writer, &nodes)?,
    }
    let Writer { mut component, mapped, .. } = writer;
    component.scripts.sort_by_key(|script| script.is_instance);
    component.expressions.retain(|expression| !expression.span.is_empty());
    component.expressions.sort_by_key(|expression| expression.span);
    component.parts.sort_by_key(|part| part.span);

    let (mut program, mut errors) = parse_script(allocator, component.language, "")?;
    let scripts = component.scripts.iter().map(|script| Mapped::copy_of(text, script.span));
    for block in scripts.chain((!component.template.is_empty()).then_some(mapped)) {
        let parsed = parse_script(allocator, component.language, allocator.alloc_str(&block.code));
        let (mut own, own_errors) =
            parsed.map_err(|(at, cause)| (block.origin(Span::empty(at)).start, cause))?;
        Relocator(&block).visit_statements(&mut own.body);
        own.comments.iter_mut().for_each(|comment| comment.span = block.origin(comment.span));
        program.body.extend(own.body);
        program.comments.extend(own.comments);
        errors += own_errors;
    }
    if !component.template.is_empty()
        && let Some(Statement::FunctionDeclaration(template)) = program.body.last_mut()
        && let Some(id) = &mut template.id
    {
        id.name = TEMPLATE_NAME.into();
    }
    program.comments.sort_by_key(|comment| comment.span);
    (program.source_text, program.span) = (text, Span::new(0, text.len() as u32));
    Ok((program, errors, component))
}

struct Relocator<'m>(&'m Mapped);

impl VisitMut<'_> for Relocator<'_> {
    fn visit_span(&mut self, span: &mut Span) {
        *span = self.0.origin(*span);
    }
}

fn note_block(writer: &mut Writer, element: &Element) {
    let (text, component) = (writer.text, &mut writer.component);
    let name = element.name.source_text(text);
    if matches!(name, "script" | "style") {
        component.blocks.push(element.span);
    }
    if name != "script" {
        return;
    }
    if element.attribute(text, "src").is_some() {
        return component.unseen.push((element.span, Unseen::Elsewhere));
    }
    match (element.value_of(text, "lang").unwrap_or("js"), component.language) {
        ("tsx", _) => component.language = "script.tsx",
        ("ts" | "typescript", "script.js") => component.language = "script.ts",
        ("js" | "jsx" | "ts" | "typescript", _) => {}
        (other, _) => {
            return component.unseen.push((element.content, Unseen::Language(other.to_owned())));
        }
    }
    let has = |name| element.attribute(text, name).is_some();
    let is_instance = match component.dialect {
        Dialect::Vue => has("setup"),
        Dialect::Svelte => !has("module") && !has("context"),
    };
    component.scripts.push(ScriptBlock { span: element.content, is_instance });
}

fn vue_template(writer: &mut Writer, template: &Element) -> Result<(), Mistake> {
    if let Some(language) = template.foreign_language(writer.text) {
        writer.component.unseen.push((template.content, Unseen::Language(language.to_owned())));
    } else if template.attribute(writer.text, "src").is_some() {
        writer.component.unseen.push((template.span, Unseen::Elsewhere));
    }
    match template.children.iter().map(Node::span).reduce(Span::merge) {
        Some(span) => function(writer, span, |it| vue::nodes(it, &template.children)),
        None => Ok(()),
    }
}

fn svelte_template(writer: &mut Writer, nodes: &[Node]) -> Result<(), Mistake> {
    let spans = nodes.iter().map(Node::span).filter(|span| !writer.component.blocks.contains(span));
    match spans.reduce(Span::merge) {
        Some(span) => function(writer, span, |it| svelte::nodes(it, nodes)),
        None => Ok(()),
    }
}

fn function(
    writer: &mut Writer,
    span: Span,
    fill: impl FnOnce(&mut Writer) -> Result<(), Mistake>,
) -> Result<(), Mistake> {
    writer.component.template = span;
    writer.write("async function $$template()", span.start);
    writer.block(span, fill)
}
