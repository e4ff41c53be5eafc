//! Cuts a file into elements, text and tags. It does not look into the code of a tag, beyond finding its end.

use super::brackets::outermost;
use super::{Dialect, Mistake, trimmed};
use crate::Span;

const VOID_ELEMENTS: &[&str] = &[
    "area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source",
    "track", "wbr",
];
/// Reading markup recurses, so deeper nesting could overflow the stack.
const MOST_DEPTH: usize = 400;

pub(super) enum Node {
    Element(Element),
    /// Text, without the white space around it.
    Text(Span),
    Tag(Tag),
    /// A Svelte block, from `{#…}` to `{/…}`.
    Block {
        clauses: Vec<Clause>,
        end: u32,
    },
}

/// `{…}` or `{{…}}`.
#[derive(Clone, Copy)]
pub(super) struct Tag {
    pub span: Span,
    pub code: Span,
}

pub(super) struct Clause {
    pub head: Tag,
    pub children: Vec<Node>,
    pub end: u32,
}

pub(super) struct Element {
    pub span: Span,
    pub name: Span,
    pub attributes: Vec<Attribute>,
    pub content: Span,
    /// The list is empty for a script, a style and any other block that holds no markup.
    pub children: Vec<Node>,
}

pub(super) struct Attribute {
    pub span: Span,
    /// The name is empty for Svelte's `{name}` and `{...rest}`.
    pub name: Span,
    /// The span leaves out the quotes.
    pub value: Option<Span>,
    pub tags: Vec<Tag>,
}

impl Node {
    pub fn span(&self) -> Span {
        match self {
            Self::Element(element) => element.span,
            Self::Text(span) => *span,
            Self::Tag(tag) => tag.span,
            Self::Block { clauses, end } => Span::new(clauses[0].head.span.start, *end),
        }
    }
}

impl Element {
    pub fn attribute(&self, text: &str, name: &str) -> Option<&Attribute> {
        self.attributes.iter().find(|it| it.name.source_text(text) == name)
    }

    pub fn value_of<'t>(&self, text: &'t str, name: &str) -> Option<&'t str> {
        Some(self.attribute(text, name)?.value?.source_text(text))
    }

    /// The language of a Vue template, where that is not HTML.
    pub fn foreign_language<'t>(&self, text: &'t str) -> Option<&'t str> {
        self.value_of(text, "lang").filter(|language| !matches!(*language, "" | "html"))
    }
}

/// The nodes at the top of the file, and all of its comments.
pub(super) fn read(text: &str, dialect: Dialect) -> Result<(Vec<Node>, Vec<Span>), Mistake> {
    let mut reader =
        Reader { text, dialect, at: 0, depth: 0, is_verbatim: false, comments: Vec::new() };
    let nodes = reader.nodes()?;
    if !reader.rest().is_empty() {
        return Err((reader.at, "this closes nothing that is open".to_owned()));
    }
    Ok((nodes, reader.comments))
}

struct Reader<'t> {
    text: &'t str,
    dialect: Dialect,
    at: u32,
    depth: usize,
    /// Whether the reader is inside `v-pre`, where `{{` is only text.
    is_verbatim: bool,
    comments: Vec<Span>,
}

impl<'t> Reader<'t> {
    fn rest(&self) -> &'t str {
        &self.text[self.at as usize..]
    }

    fn take(&mut self, length: usize) -> Span {
        let span = Span::sized(self.at, length as u32);
        self.at = span.end;
        span
    }

    fn take_until(&mut self, ends: impl Fn(char) -> bool) -> Span {
        self.take(self.rest().find(ends).unwrap_or(self.rest().len()))
    }

    fn skip_space(&mut self) {
        self.take_until(|c| !c.is_ascii_whitespace());
    }

    fn eat(&mut self, mark: &str) -> bool {
        let is_there = self.rest().starts_with(mark);
        if is_there {
            self.take(mark.len());
        }
        is_there
    }

    fn distance_to(&self, mark: &str) -> Result<usize, Mistake> {
        self.rest().find(mark).ok_or_else(|| (self.at, format!("`{mark}` is missing")))
    }

    fn is_at_tag(&self) -> bool {
        match self.dialect {
            Dialect::Vue => self.depth > 1 && !self.is_verbatim && self.rest().starts_with("{{"),
            Dialect::Svelte => self.rest().starts_with('{'),
        }
    }

    /// `#`, `:` or `/`, at a tag that opens, goes on with or ends a Svelte block.
    fn block_mark(&self) -> Option<char> {
        let code = self.rest().strip_prefix('{')?.trim_ascii_start();
        let is_comment = code.starts_with("//") || code.starts_with("/*");
        code.chars()
            .next()
            .filter(|mark| self.dialect == Dialect::Svelte && "#:/".contains(*mark) && !is_comment)
    }

    fn is_at_markup(&self) -> bool {
        let after = self.rest().strip_prefix('<');
        after.is_some_and(|it| it.starts_with(|c: char| c.is_alphabetic() || c == '/' || c == '!'))
    }

    /// Reads nodes up to whatever closes the node around them.
    fn nodes(&mut self) -> Result<Vec<Node>, Mistake> {
        self.depth += 1;
        if self.depth > MOST_DEPTH {
            return Err((self.at, "it nests too deeply".to_owned()));
        }
        let mut nodes = Vec::new();
        loop {
            self.skip_space();
            let rest = self.rest();
            if rest.is_empty()
                || rest.starts_with("</")
                || matches!(self.block_mark(), Some(':' | '/'))
            {
                break;
            }
            if rest.starts_with("<!") {
                let end = if rest.starts_with("<!--") { "-->" } else { ">" };
                let comment = self.take(self.distance_to(end)? + end.len());
                self.comments.push(comment);
            } else if self.is_at_markup() {
                nodes.push(Node::Element(self.element()?));
            } else if self.block_mark().is_some() {
                nodes.push(self.block()?);
            } else if self.is_at_tag() {
                nodes.push(Node::Tag(self.tag()?));
            } else {
                nodes.push(Node::Text(self.words()));
            }
        }
        self.depth -= 1;
        Ok(nodes)
    }

    fn words(&mut self) -> Span {
        let start = self.at;
        loop {
            self.take_until(|c| c == '<' || c == '{');
            if self.rest().is_empty() || self.is_at_markup() || self.is_at_tag() {
                return trimmed(self.text, Span::new(start, self.at));
            }
            self.take(1);
        }
    }

    fn tag(&mut self) -> Result<Tag, Mistake> {
        let start = self.at;
        let is_end = self.block_mark() == Some('/');
        let (opening, closing) =
            if self.dialect == Dialect::Vue { ("{{", "}}") } else { ("{", "}") };
        self.eat(opening);
        let length = if self.dialect == Dialect::Vue || is_end {
            self.distance_to(closing)?
        } else {
            let end = outermost(self.rest()).find(|(_, byte)| *byte == b'}');
            end.ok_or((start, "`}` is missing".to_owned()))?.0
        };
        let code = trimmed(self.text, self.take(length));
        self.eat(closing);
        Ok(Tag { span: Span::new(start, self.at), code })
    }

    fn block(&mut self) -> Result<Node, Mistake> {
        let (start, mut clauses) = (self.at, Vec::new());
        loop {
            let (head, children) = (self.tag()?, self.nodes()?);
            clauses.push(Clause { head, children, end: self.at });
            match self.block_mark() {
                Some(':') => {}
                Some('/') => return Ok(Node::Block { clauses, end: self.tag()?.span.end }),
                _ => return Err((start, "this block is not closed".to_owned())),
            }
        }
    }

    fn element(&mut self) -> Result<Element, Mistake> {
        let start = self.take(1).start;
        let name = self.take_until(|c| c.is_ascii_whitespace() || c == '/' || c == '>');
        let (attributes, closes_itself) = self.attributes(start)?;
        let (span, content) = (Span::new(start, self.at), Span::empty(self.at));
        let mut element = Element { span, name, attributes, content, children: Vec::new() };
        let name = name.source_text(self.text);
        if closes_itself || VOID_ELEMENTS.contains(&name) {
            return Ok(element);
        }
        let closing = format!("</{name}");
        let is_vue_block = self.dialect == Dialect::Vue && self.depth == 1;
        let holds_markup = name == "template" && element.foreign_language(self.text).is_none();
        if matches!(name, "script" | "style") || is_vue_block && !holds_markup {
            self.take(self.distance_to(&closing)?);
        } else {
            let was_verbatim = self.is_verbatim;
            self.is_verbatim |= element.attribute(self.text, "v-pre").is_some();
            element.children = self.nodes()?;
            self.is_verbatim = was_verbatim;
        }
        element.content.end = self.at;
        let (own, after) = self.rest().split_at_checked(closing.len()).unwrap_or_default();
        if own.eq_ignore_ascii_case(&closing) && after.trim_ascii_start().starts_with('>') {
            self.take(self.distance_to(">")? + 1);
        } else if self.dialect == Dialect::Vue || self.rest().is_empty() {
            // Svelte lets the end of a parent close its children, as HTML does.
            return Err((start, format!("`<{name}>` is not closed")));
        }
        element.span.end = self.at;
        Ok(element)
    }

    /// Reads a tag's attributes, and says whether the tag ends in `/>`.
    fn attributes(&mut self, start: u32) -> Result<(Vec<Attribute>, bool), Mistake> {
        let mut attributes = Vec::new();
        loop {
            self.skip_space();
            let rest = self.rest();
            if self.eat("/>") || self.eat(">") {
                return Ok((attributes, rest.starts_with('/')));
            }
            if rest.is_empty() {
                return Err((start, "`>` is missing".to_owned()));
            }
            if self.dialect == Dialect::Svelte && (rest.starts_with("//") || rest.starts_with("/*"))
            {
                let end = if rest.starts_with("//") { "\n" } else { "*/" };
                let comment = self.take(self.distance_to(end)? + end.len());
                self.comments.push(trimmed(self.text, comment));
            } else if !self.eat("/") {
                attributes.push(self.attribute()?);
            }
        }
    }

    fn attribute(&mut self) -> Result<Attribute, Mistake> {
        if self.dialect == Dialect::Svelte && self.is_at_tag() {
            let tag = self.tag()?;
            return Ok(Attribute {
                span: tag.span,
                name: Span::empty(tag.span.start),
                value: None,
                tags: vec![tag],
            });
        }
        let name = self.take_until(|c| c.is_ascii_whitespace() || "=/>".contains(c));
        let mut attribute = Attribute { span: name, name, value: None, tags: Vec::new() };
        self.skip_space();
        if !self.eat("=") {
            return Ok(attribute);
        }
        self.skip_space();
        let quote = ["\"", "'"].into_iter().find(|quote| self.eat(quote));
        let start = self.at;
        while let Some(next) = self.rest().chars().next() {
            let is_over = match quote {
                Some(quote) => self.rest().starts_with(quote),
                None => next.is_ascii_whitespace() || next == '>' || self.rest().starts_with("/>"),
            };
            if is_over {
                break;
            }
            if self.dialect == Dialect::Svelte && next == '{' {
                attribute.tags.push(self.tag()?);
            } else {
                self.take(next.len_utf8());
            }
        }
        attribute.value = Some(Span::new(start, self.at));
        self.eat(quote.unwrap_or_default());
        attribute.span.end = self.at;
        Ok(attribute)
    }
}
