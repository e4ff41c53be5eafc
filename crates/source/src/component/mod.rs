//! A Vue or Svelte file as one syntax tree, whose spans are those of the file itself. The scripts come first.
//! The template is a function after them, in which a branch is an `if`, a list is a loop, a slot is a function
//! and all else is a call. So regions, bindings and operators need not know that it was markup.

mod brackets;
mod markup;
mod svelte;
mod tree;
mod vue;
mod writer;

use acm_base::paths;

pub(crate) use self::tree::parse;
use crate::{Span, Unseen};

/// What answers call the template. No script can declare this name.
pub const TEMPLATE_NAME: &str = "<template>";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    Vue,
    Svelte,
}

impl Dialect {
    pub fn of(path: &str) -> Option<Self> {
        match paths::extension(path) {
            "vue" => Some(Self::Vue),
            "svelte" => Some(Self::Svelte),
            _ => None,
        }
    }
}

/// A `.vue` or `.svelte` file.
pub fn is_component(path: &str) -> bool {
    Dialect::of(path).is_some()
}

/// Why a file cannot be read, and the offset at which that shows.
type Mistake = (u32, String);

#[derive(Clone, Copy, Debug)]
pub struct ScriptBlock {
    /// What stands between its tags.
    pub span: Span,
    /// It runs for each instance, and not when the module loads.
    pub is_instance: bool,
}

/// How far the template's syntax lets other code stand in place of an expression.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Freedom {
    /// Any expression may stand here, and it is worked out whenever the markup around it is rendered.
    Eager,
    /// Any expression may stand here, and it may never be worked out.
    Lazy,
    /// The compiler goes by its outermost form, so only its parts may be replaced.
    Inner,
    /// A pattern, a shorthand, or the target of a two-way binding.
    Fixed,
}

/// JavaScript in a template.
#[derive(Clone, Copy, Debug)]
pub struct Expression {
    pub span: Span,
    pub line: u32,
    pub freedom: Freedom,
}

/// A piece of markup that is one statement of the tree.
#[derive(Clone, Debug)]
pub struct Part {
    pub span: Span,
    pub role: Role,
}

#[derive(Clone, Debug)]
pub enum Role {
    /// The start of an opening tag.
    Element {
        name: Span,
        whole: Span,
        /// Where that tag ends.
        tag_end: u32,
        is_empty: bool,
        /// It has a directive that other markup depends on, such as `v-if`.
        is_structural: bool,
    },
    Text,
    /// An expression whose value is shown.
    Output(Span),
    /// Svelte's `{@render …}`, with its call.
    Snippet(Span),
    Attribute {
        /// The name has no `:` or `v-bind:`. An attribute that only styles is named `class` or `style`.
        name: String,
        element: Span,
        purpose: Purpose,
        /// Its expressions.
        values: Vec<Span>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    Written,
    Bound,
    /// It names a function, or in Vue holds a statement.
    Handler,
    /// A handler that is written out as a function.
    Callback,
    /// `v-model` or `bind:`.
    Model,
    /// `v-show`.
    Visibility,
}

#[derive(Clone, Debug)]
pub struct Component {
    pub dialect: Dialect,
    /// The module's script comes before the instance's.
    pub scripts: Vec<ScriptBlock>,
    /// A file name whose extension says what language its code is in.
    pub language: &'static str,
    /// The span is empty where the file has no template.
    pub template: Span,
    /// Expressions, parts and comments are each in source order.
    pub expressions: Vec<Expression>,
    pub parts: Vec<Part>,
    pub comments: Vec<Span>,
    /// Svelte's scripts and styles, which may stand in the middle of its template.
    pub(crate) blocks: Vec<Span>,
    /// Vue's attribute values that hold code, without their quotes.
    quoted: Vec<Span>,
    /// A block that is in another language, or in another file.
    pub(crate) unseen: Vec<(Span, Unseen)>,
}

impl Component {
    fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            scripts: Vec::new(),
            language: "script.js",
            template: Span::default(),
            expressions: Vec::new(),
            parts: Vec::new(),
            comments: Vec::new(),
            blocks: Vec::new(),
            quoted: Vec::new(),
            unseen: Vec::new(),
        }
    }

    pub fn is_in_template(&self, span: Span) -> bool {
        !self.template.is_empty()
            && self.template.contains_inclusive(span)
            && !self.scripts.iter().any(|script| script.span.contains_inclusive(span))
    }

    /// The expression of the template that holds `span`.
    pub fn expression_around(&self, span: Span) -> Option<Expression> {
        let after = self.expressions.partition_point(|it| it.span.start <= span.start);
        self.expressions[..after].last().copied().filter(|it| it.span.contains_inclusive(span))
    }

    /// Whether a node of the tree stands for markup, so that its text is no JavaScript.
    pub fn is_markup(&self, span: Span) -> bool {
        self.is_in_template(span) && (span.is_empty() || self.expression_around(span).is_none())
    }

    /// Whether other JavaScript may stand in place of `span`.
    pub fn can_replace(&self, span: Span) -> bool {
        if !self.is_in_template(span) {
            return true;
        }
        let is_allowed = |around: Expression| match around.freedom {
            Freedom::Eager | Freedom::Lazy => true,
            Freedom::Inner => span.start > around.span.start,
            Freedom::Fixed => false,
        };
        !span.is_empty() && self.expression_around(span).is_some_and(is_allowed)
    }

    pub fn part_at(&self, span: Span) -> Option<&Part> {
        let found = self.parts.binary_search_by_key(&span, |part| part.span);
        found.ok().map(|index| &self.parts[index])
    }

    /// `code` as it must be written at `offset` of `text`, so that it ends no attribute or interpolation.
    pub fn escaped(&self, text: &str, offset: u32, code: &str) -> String {
        let place = Span::empty(offset);
        if self.dialect != Dialect::Vue || self.expression_around(place).is_none() {
            return code.to_owned();
        }
        let Some(value) = self.quoted.iter().find(|value| value.contains_inclusive(place)) else {
            let apart = code.replace("}}", "} }").replace("}}", "} }");
            let before = if apart.starts_with('}') { " " } else { "" };
            let after = if apart.ends_with('}') { " " } else { "" };
            return format!("{before}{apart}{after}");
        };
        match text.as_bytes().get(value.end as usize) {
            Some(b'\'') => code.replace('\'', "&#39;"),
            _ => code.replace('"', "&quot;"),
        }
    }
}

fn trimmed(text: &str, span: Span) -> Span {
    let inner = span.source_text(text);
    let start = span.end - inner.trim_ascii_start().len() as u32;
    Span::sized(start, inner.trim_ascii().len() as u32)
}
