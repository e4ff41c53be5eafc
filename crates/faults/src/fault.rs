use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use acm_base::{digest, lasting_digest};
use acm_source::{RegionId, Source, Span};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Circumstances;
use crate::undo::Undoing;
use crate::words::without_comments;

/// Which operator made a fault. docs/faults.md has an example of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    ChangeUndone,
    Boundary,
    Comparison,
    Arithmetic,
    Number,
    Condition,
    Operand,
    Fallback,
    OptionalChain,
    Value,
    Member,
    Element,
    Argument,
    Text,
    Regex,
    Statement,
    Wrapper,
    ChainLink,
    Twin,
    Await,
    Throw,
    Response,
    Middleware,
    Markup,
    FirstOnly,
    Dependency,
    Recursion,
    Proposed,
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.serialize(formatter)
    }
}

/// Other text in place of a span.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

impl Edit {
    pub fn new(span: Span, text: impl Into<String>) -> Self {
        Self { span, text: text.into() }
    }

    /// The part of `text` within `around`, with edits that do not overlap.
    pub fn apply_all(edits: &[Self], text: &str, around: Span) -> String {
        let mut ordered: Vec<&Self> = edits.iter().collect();
        ordered.sort_by_key(|edit| edit.span);
        let (mut edited, mut copied) = (String::new(), around.start as usize);
        for edit in ordered {
            edited += &text[copied..copied.max(edit.span.start as usize)];
            edited += &edit.text;
            copied = copied.max(edit.span.end as usize);
        }
        edited + &text[copied..copied.max(around.end as usize)]
    }

    pub fn apply_to_whole(edits: &[Self], text: &str) -> String {
        Self::apply_all(edits, text, Span::new(0, text.len() as u32))
    }
}

/// What the real code does at a fault. The spans are the words that describe it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Behaviour {
    Throws(Span),
    /// The code sends a response with a status, or with a body.
    Responds {
        status: Option<Span>,
        body: Option<Span>,
    },
    /// Hands an error to the next middleware.
    Forwards(Span),
    Returns(Span),
    /// A bare `return`, a `continue` or a `break`.
    Stops,
    Renders(Span),
    Shows(Span),
    /// An element that `v-show` keeps out of sight.
    Hides(Span),
    /// An attribute, and the element that gets it.
    Passes(Span, Span),
    Calls(Span),
    /// An argument, and the function that gets it.
    Gives(Span, Span),
    /// A target, and its value.
    Sets(Span, Span),
    /// `n++`, `n += 1`, `delete` or `yield`.
    Does(Span),
    /// One arm of `?:`, a fallback, a default or an element of a list.
    Uses(Span),
    /// An operand settles a condition.
    Decides(Span),
    /// The two sides of a comparison.
    Compares(Span, Span),
    Computes(Span),
    /// A regular expression.
    Matches(Span),
    /// What `?.` allows to be absent.
    Tolerates(Span),
    Waits(Span),
    /// The body of an `if` or a loop runs.
    Enters,
    /// The body of an `if` is passed over.
    Skips,
    /// The code differs from the base.
    Changed,
}

/// What an edit does to the code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Slip {
    GuardRemoved,
    Removed,
    /// The value may be of another type, so a crash shows nothing of what a test asserts.
    AnyValue,
    /// As `AnyValue`: the argument of a call stands in place of its result.
    Unwrapped,
    WrongStatus,
    OtherBranch,
    /// No word describes the change, so an answer shows the edit itself.
    Replaced,
}

/// Faults of one file with the same group would fall to one assertion.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Group {
    /// These faults spoil the outcome of one statement or arm.
    Outcome(RegionId),
    /// These faults need one case of their own, at this code.
    Case(Span),
}

/// A fault, without the file that it is in.
#[derive(Debug)]
pub struct Detail {
    pub kind: Kind,
    /// The code that it is about.
    pub span: Span,
    pub line: u32,
    pub last_line: u32,
    pub behaviour: Behaviour,
    pub edit: Edit,
    pub circumstances: Circumstances,
    /// The code that a test must run to meet it.
    pub region: RegionId,
    pub group: Group,
    /// A fault with a larger weight says more about the tests, and is listed earlier.
    pub weight: i32,
    pub(crate) slip: Slip,
    /// An input that tells it from the real code, where that needs more than an exact assertion.
    pub(crate) case: Option<String>,
    /// How many faults of the same code and edit come before it in its declaration.
    pub(crate) repeat: usize,
    pub(crate) undoing: Option<Undoing>,
}

impl Detail {
    /// The real and the faulty code, without white space and lines of comment.
    pub(crate) fn identity(&self, source: &Source) -> (String, String) {
        let words = |code: &str| without_comments(code).split_whitespace().collect::<String>();
        match &self.undoing {
            Some(undoing) => (words(&undoing.code), String::new()),
            None => (words(self.edit.span.source_text(&source.text)), words(&self.edit.text)),
        }
    }
}

#[derive(Clone)]
pub struct Fault<'a> {
    pub source: &'a Source,
    pub(crate) detail: Arc<Detail>,
}

impl Deref for Fault<'_> {
    type Target = Detail;

    fn deref(&self) -> &Detail {
        &self.detail
    }
}

/// A fault that outlives the borrow of its file.
#[derive(Clone)]
pub struct Detached(Arc<Detail>);

impl Detached {
    pub fn is(&self, fault: &Fault) -> bool {
        Arc::ptr_eq(&self.0, &fault.detail)
    }

    /// `source` is the one that it was found in.
    pub fn within<'a>(&self, source: &'a Source) -> Fault<'a> {
        Fault { source, detail: Arc::clone(&self.0) }
    }
}

impl<'a> Fault<'a> {
    pub fn detach(&self) -> Detached {
        Detached(Arc::clone(&self.detail))
    }

    /// Unlike the id, the signature differs wherever the text that the tests get does.
    pub fn signature(&self) -> String {
        let files = self.undoing.iter().flat_map(|undoing| &undoing.files);
        let files: Vec<_> = files.map(|(source, edits)| (&source.path, edits)).collect();
        digest((self.kind.to_string(), &self.edit, files))
    }

    /// The other files that it edits.
    pub fn other_files(&self) -> impl Iterator<Item = &str> {
        let files = self.undoing.iter().flat_map(|undoing| &undoing.files);
        files.map(|(source, _)| source.path.as_str()).filter(|path| *path != self.source.path)
    }

    /// The declaration that holds it; empty at the top of a module. Stored ids rest on this.
    pub fn declared_name(&self) -> &'a str {
        self.source.facts().declared_name(self.region).unwrap_or_default()
    }

    /// What a reader calls the code that holds it; empty where that has no name.
    pub fn symbol(&self) -> &'a str {
        self.source.facts().symbol(self.region).unwrap_or_default()
    }

    /// The id holds no line number, no white space and nothing of the code around, so it outlives other edits.
    pub fn id(&self) -> String {
        let (original, replacement) = self.identity(self.source);
        // No text holds this byte.
        let ended = |text: &str| [text.as_bytes(), &[0xFF]].concat();
        let digits = lasting_digest(
            &[
                ended(&self.source.path),
                ended(self.declared_name()),
                (self.repeat as u64).to_le_bytes().to_vec(),
                ended(&self.kind.to_string()),
                ended(&original),
                ended(&replacement),
            ]
            .concat(),
        );
        // It starts with a letter, so that YAML never reads it as a number.
        format!("f{}", &digits[1..])
    }

    /// Like the id, and the same in whichever file the code stands.
    pub fn lineage(&self) -> String {
        digest((
            self.declared_name(),
            self.repeat,
            self.kind.to_string(),
            self.identity(self.source),
        ))
    }

    /// Whether a crash of the code that uses its value says nothing of what a test asserts.
    pub fn may_only_crash(&self) -> bool {
        matches!(self.slip, Slip::AnyValue | Slip::Unwrapped)
    }

    /// Whether it gets a row of its own, whatever else is missed.
    pub fn stands_alone(&self) -> bool {
        matches!(self.kind, Kind::ChangeUndone | Kind::Proposed)
    }

    /// Whether it makes a condition, or an operand of one, always or never hold.
    pub(crate) fn forces_a_condition(&self) -> bool {
        matches!(self.edit.text.as_str(), "true" | "false")
            && (matches!(self.kind, Kind::Condition | Kind::Operand)
                || self.slip == Slip::GuardRemoved)
    }

    /// Whether tests that miss it cannot catch `other` either, or need the same case to do so.
    pub fn swallows(&self, other: &Fault) -> bool {
        let (own, theirs) = (self.edit.span, other.edit.span);
        let is_inside = own.contains_inclusive(theirs);
        let takes_it_away = matches!(self.slip, Slip::AnyValue | Slip::Removed)
            && self.kind != Kind::Operand
            && is_inside
            && own != theirs;
        // While no test needs a condition at all, each fault in it waits for the one input that does.
        let is_part_of_the_test = self.forces_a_condition() && is_inside;
        let is_swap = other.kind == Kind::Comparison
            || other.kind == Kind::Operand && !other.forces_a_condition();
        let swaps_its_operator = self.forces_a_condition()
            && self.kind == Kind::Operand
            && is_swap
            && theirs.contains_inclusive(own);
        std::ptr::eq(self.source, other.source)
            && !other.stands_alone()
            && (takes_it_away || is_part_of_the_test || swaps_its_operator)
    }

    /// Why it cannot be tried, where that is known without a run.
    pub fn obstacle(&self) -> Option<&str> {
        self.undoing.as_ref()?.obstacle.as_deref()
    }

    /// Whether it undoes several hunks that also have faults of their own.
    pub fn is_joint(&self) -> bool {
        self.undoing.as_ref().is_some_and(Undoing::is_joint)
    }

    pub fn spans_files(&self) -> bool {
        self.undoing.as_ref().is_some_and(|undoing| undoing.files.len() > 1)
    }

    /// Whether `part` undoes one of the hunks that this joint fault does.
    pub fn joins(&self, part: &Fault) -> bool {
        self.spans_files()
            || self.source.path == part.source.path && self.span.contains_inclusive(part.span)
    }

    /// Whether its edit is all there is to it, and can stand beside the real code.
    pub fn can_switch(&self) -> bool {
        // A caller's text may bind to the code around it in another way than a switch would.
        self.kind != Kind::Proposed
            && self.undoing.as_ref().is_none_or(|undoing| undoing.files.is_empty())
    }
}
