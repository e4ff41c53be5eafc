//! Writes the JavaScript that stands for a template, and keeps where in the file each piece of it comes from.

use super::markup::Element;
use super::{Component, Dialect, Expression, Freedom, Part, Role};
use crate::Span;
use crate::lines::LineIndex;

/// Vue decodes these in the code of a template.
const ENTITIES: &[(&str, &str)] = &[
    ("&amp;", "&"),
    ("&lt;", "<"),
    ("&gt;", ">"),
    ("&quot;", "\""),
    ("&#39;", "'"),
    ("&apos;", "'"),
];

struct Segment {
    start: u32,
    origin: Span,
    /// Its text is the file's own, byte for byte.
    is_copy: bool,
}

/// JavaScript whose offsets lead back to a file.
#[derive(Default)]
pub(super) struct Mapped {
    pub code: String,
    segments: Vec<Segment>,
}

impl Mapped {
    pub fn copy_of(text: &str, span: Span) -> Self {
        let mut mapped = Self::default();
        mapped.push(span.source_text(text), span, true);
        mapped
    }

    fn push(&mut self, code: &str, origin: Span, is_copy: bool) {
        self.segments.push(Segment { start: self.code.len() as u32, origin, is_copy });
        self.code += code;
    }

    /// A node that starts or ends in code of our own does so where that code's origin does.
    pub fn origin(&self, span: Span) -> Span {
        let locate = |offset: u32, byte: u32, edge: fn(Span) -> u32| {
            let segment = &self.segments
                [self.segments.partition_point(|it| it.start <= byte).saturating_sub(1)];
            if segment.is_copy {
                (segment.origin.start + (offset - segment.start)).min(segment.origin.end)
            } else {
                edge(segment.origin)
            }
        };
        let start = locate(span.start, span.start, |origin| origin.start);
        if span.is_empty() {
            return Span::empty(start);
        }
        Span::new(start, locate(span.end, span.end - 1, |origin| origin.end).max(start))
    }
}

pub(super) struct Writer<'t> {
    pub text: &'t str,
    pub lines: LineIndex,
    pub component: Component,
    pub mapped: Mapped,
}

impl<'t> Writer<'t> {
    pub fn slice(&self, span: Span) -> &'t str {
        span.source_text(self.text)
    }

    /// Writes code of our own, which counts as standing at `offset`.
    pub fn write(&mut self, code: &str, offset: u32) {
        self.mapped.push(code, Span::empty(offset), false);
    }

    /// Copies code from the template.
    pub fn expression(&mut self, span: Span, freedom: Freedom) {
        let (mut copied, code) = (span.start, self.slice(span));
        let entities = if self.component.dialect == Dialect::Vue { ENTITIES } else { &[] };
        for (at, _) in code.match_indices('&') {
            if let Some((entity, sign)) =
                entities.iter().find(|(entity, _)| code[at..].starts_with(entity))
            {
                let place = Span::sized(span.start + at as u32, entity.len() as u32);
                self.copy(Span::new(copied, place.start));
                self.mapped.push(sign, place, false);
                copied = place.end;
            }
        }
        self.copy(Span::new(copied, span.end));
        // The line break ends any comment that the expression ends in.
        self.write("\n", span.end);
        self.component.expressions.push(Expression {
            span,
            line: self.lines.line_of(span.start),
            freedom,
        });
    }

    fn copy(&mut self, span: Span) {
        self.mapped.push(self.slice(span), span, true);
    }

    /// Writes one statement, whose arguments `fill` writes.
    pub fn part(&mut self, span: Span, role: Role, fill: impl FnOnce(&mut Self)) {
        self.component.parts.push(Part { span, role });
        self.call(span, fill);
    }

    pub fn call(&mut self, span: Span, fill: impl FnOnce(&mut Self)) {
        self.write("$$(", span.start);
        fill(self);
        self.write(");", span.end);
    }

    /// Writes markup that has no code. Each of its lines counts, as those of a string do.
    pub fn written(&mut self, span: Span, role: Role) {
        self.part(span, role, |this| this.mapped.push("''", span, false));
    }

    /// Writes an opening tag. `binding` is the name that a script must declare for the element.
    pub fn opening(&mut self, element: &Element, binding: Option<&str>, is_structural: bool) {
        let (name, whole, is_empty) = (element.name, element.span, element.children.is_empty());
        let is_name = |it: &&str| it.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '$');
        let role =
            Role::Element { name, whole, tag_end: element.content.start, is_empty, is_structural };
        self.part(Span::new(whole.start, name.end), role, |this| {
            this.mapped.push(binding.filter(is_name).unwrap_or("''"), name, false);
        });
    }

    /// Starts an `if`, at its test. A block must follow.
    pub fn test(&mut self, test: Span, freedom: Freedom) {
        self.write("if(", test.start);
        self.expression(test, freedom);
        self.write(")", test.end);
    }

    /// Starts a loop. A block must follow.
    pub fn each(&mut self, start: u32, names: Span, list: Span, freedom: Freedom) {
        self.write("for(const[", start);
        self.expression(names, Freedom::Fixed);
        self.write("]of(", names.end);
        self.expression(list, freedom);
        self.write("))", list.end);
    }

    pub fn block<T>(&mut self, span: Span, fill: impl FnOnce(&mut Self) -> T) -> T {
        self.write("{", span.start);
        let filled = fill(self);
        self.write("}", span.end);
        filled
    }

    /// Writes markup as a function, since other code decides whether it is rendered.
    pub fn deferred<T>(
        &mut self,
        span: Span,
        parameters: Option<Span>,
        fill: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.write("(async(", span.start);
        if let Some(parameters) = parameters {
            self.expression(parameters, Freedom::Fixed);
        }
        self.write(")=>", span.start);
        let filled = self.block(span, fill);
        self.write(");", span.end);
        filled
    }
}
