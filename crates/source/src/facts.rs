use std::collections::BTreeMap;
use std::sync::OnceLock;

use oxc_ast::ast::{LogicalExpression, LogicalOperator};
use oxc_span::GetSpan;

use crate::{Component, Import, Traits, Unseen};

/// An index into [`Facts::regions`]. A region always comes after its parent.
pub type RegionId = usize;

/// Byte offsets into the source text.
pub type Span = oxc_span::Span;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LineKind {
    Blank,
    /// Nothing but brackets, commas and the like.
    Punctuation,
    /// A comment, a type, an import, or a word such as `else`.
    Inert,
    /// Code that a coverage comment excludes.
    Excluded,
    Code,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionKind {
    Module,
    Function,
    /// Code that may not run when its parent does: a branch arm, a loop body, a `catch`, a field.
    Arm,
    /// A statement that is neither an `if` nor an exit.
    Statement,
    /// An `if`, whose arms are among its children.
    If,
    /// `return`, `throw`, `break` or `continue`.
    Exit,
}

/// The condition under which an arm runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    /// The first operand of a chain.
    Always,
    Truthy(Span),
    Falsy(Span),
    Nullish(Span),
    Case {
        subject: Span,
        value: Option<Span>,
    },
    /// A `catch`, with the call that is likeliest to have failed.
    Caught(Option<Span>),
    Omitted(Span),
}

impl Guard {
    /// The code that the condition tests.
    pub fn subject(self) -> Option<Span> {
        match self {
            Self::Truthy(span) | Self::Falsy(span) | Self::Nullish(span) | Self::Omitted(span) => {
                Some(span)
            }
            Self::Case { subject, .. } => Some(subject),
            Self::Caught(call) => call,
            Self::Always => None,
        }
    }

    pub fn of_right_operand(logical: &LogicalExpression) -> Self {
        let left = logical.left.span();
        match logical.operator {
            LogicalOperator::And => Self::Truthy(left),
            LogicalOperator::Or => Self::Falsy(left),
            LogicalOperator::Coalesce => Self::Nullish(left),
        }
    }
}

/// A piece of code that starts to run as one.
#[derive(Clone, Debug)]
pub struct Region {
    pub kind: RegionKind,
    pub parent: RegionId,
    /// The statement before this one in its block.
    pub previous: Option<RegionId>,
    /// The last statement directly inside.
    pub last: Option<RegionId>,
    /// Regions up to this id, exclusive, lie inside.
    pub end: RegionId,
    pub span: Span,
    pub line: u32,
    /// The line on which Istanbul counts the region, if it does. A declaration is counted at its initialiser.
    pub record_line: Option<u32>,
    /// Some producers write no record for it: SWC loses JSX, and older Istanbul an implicit else.
    pub may_lack_record: bool,
    pub is_jsx: bool,
    pub is_excluded: bool,
    pub name: Option<String>,
    /// The `f` of `exports.f = …` at the top of a module.
    pub exported_as: Option<String>,
    /// Whether it is an arm of an expression, other than the first operand.
    pub is_value: bool,
    pub guard: Option<Guard>,
}

impl Region {
    pub fn is_statement(&self) -> bool {
        matches!(self.kind, RegionKind::Statement | RegionKind::If | RegionKind::Exit)
    }
}

/// A choice as Istanbul counts it: an `if`, a `switch`, a `?:`, a chain of `&&`, `||` and `??`, or a
/// default value.
#[derive(Clone, Debug)]
pub struct Branch {
    pub line: u32,
    pub arms: Vec<RegionId>,
}

#[derive(Debug, Default)]
pub struct Facts {
    pub(crate) lines: Vec<LineKind>,
    /// Sorted pairs of a line and a region that has a token on it.
    pub(crate) tokens: Vec<(u32, RegionId)>,
    /// The list is empty where the file was not parsed.
    pub regions: Vec<Region>,
    /// Where each region starts, ascending.
    pub(crate) starts: OnceLock<Vec<(u32, RegionId)>>,
    /// Branches are sorted by line, and within a line an outer one comes first.
    pub branches: Vec<Branch>,
    /// Lines on which an exported declaration starts, ascending.
    pub export_lines: Vec<u32>,
    pub(crate) imports: Vec<Import>,
    pub traits: Traits,
    /// Why a script was read as plain lines.
    pub parse_error: Option<String>,
    /// Whether the file is a component or HTML, even one that was not parsed.
    pub is_markup: bool,
    /// This is set for a Vue or Svelte file that was parsed.
    pub component: Option<Component>,
    /// The lines of code that were not read, each with the reason.
    pub unseen: BTreeMap<u32, Unseen>,
    /// The lines of decorators and of the signatures that they decorate, ascending. A compiler tests their types.
    pub decorated_lines: Vec<u32>,
    /// The lines at or just before a `?.` or a `||=`, ascending. Only a compiler makes branches of those.
    pub optional_lines: Vec<u32>,
}

impl Facts {
    pub const MODULE: RegionId = 0;

    pub fn is_parsed(&self) -> bool {
        !self.regions.is_empty()
    }

    pub fn line_count(&self) -> u32 {
        self.lines.len() as u32
    }

    /// Lines count from 1. One that does not exist is blank.
    pub fn line_kind(&self, line: u32) -> LineKind {
        self.lines.get((line as usize).wrapping_sub(1)).copied().unwrap_or(LineKind::Blank)
    }

    pub fn lines_of_kind(&self, kind: LineKind) -> impl Iterator<Item = u32> {
        (1..).zip(&self.lines).filter(move |(_, found)| **found == kind).map(|(line, _)| line)
    }

    /// The regions that have a token on `line`, outermost first.
    pub fn regions_on(&self, line: u32) -> impl Iterator<Item = RegionId> + Clone {
        let first = self.tokens.partition_point(|token| token.0 < line);
        self.tokens[first..].iter().take_while(move |token| token.0 == line).map(|token| token.1)
    }

    pub fn branches_on(&self, line: u32) -> &[Branch] {
        let first = self.branches.partition_point(|branch| branch.line < line);
        &self.branches[first..self.branches.partition_point(|branch| branch.line <= line)]
    }

    /// The innermost region that holds all of `span`.
    pub fn region_around(&self, span: Span) -> RegionId {
        let starts = self.starts.get_or_init(|| {
            let with_text =
                self.regions.iter().zip(0..).filter(|(region, _)| !region.span.is_empty());
            let mut starts: Vec<(u32, RegionId)> =
                with_text.map(|(region, id)| (region.span.start, id)).collect();
            starts.sort_unstable();
            starts
        });
        let nearest = starts[..starts.partition_point(|&(start, _)| start <= span.start)].last();
        let mut around = nearest.into_iter().flat_map(|&(_, id)| self.enclosing(id));
        around.find(|&id| self.regions[id].span.contains_inclusive(span)).unwrap_or(Self::MODULE)
    }

    /// `id`, then each region around it.
    pub fn enclosing(&self, id: RegionId) -> impl Iterator<Item = RegionId> {
        std::iter::successors(Some(id), |&id| (id != Self::MODULE).then(|| self.regions[id].parent))
    }

    /// What a reader calls the code at `id`.
    pub fn symbol(&self, id: RegionId) -> Option<&str> {
        let exported = || self.enclosing(id).find_map(|id| self.regions[id].exported_as.as_deref());
        let declared = self.declared_name(id);
        declared.filter(|name| name.contains('.')).or_else(exported).or(declared)
    }

    /// The name of the outermost named declaration around `id`; a method reads `Class.method`.
    pub fn declared_name(&self, id: RegionId) -> Option<&str> {
        let named =
            self.enclosing(id).map(|id| &self.regions[id]).filter(|region| region.name.is_some());
        let outermost = named.reduce(|inner, outer| {
            let is_member = |inner: &str, outer: &str| {
                inner.strip_prefix(outer).is_some_and(|rest| rest.starts_with('.'))
            };
            match (&inner.name, &outer.name) {
                (Some(member), Some(owner)) if is_member(member, owner) => inner,
                _ => outer,
            }
        });
        outermost?.name.as_deref()
    }

    /// The symbols that have code on `lines`, in source order.
    pub fn symbols_on(&self, lines: &[u32]) -> Vec<String> {
        let mut seen = std::collections::HashSet::new();
        let symbols = lines.iter().filter_map(|&line| self.symbol(self.regions_on(line).last()?));
        symbols.filter(|symbol| seen.insert(*symbol)).map(str::to_owned).collect()
    }
}
