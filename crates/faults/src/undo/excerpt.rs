//! A piece of a file that can be read by itself. Undoing a hunk reads its file again, so in a large file with many
//! hunks only the code around each is read.

use acm_source::{RegionKind, Source, Span};

use super::hunks::Hunk;
use super::version::Version;
use crate::Edit;

/// A function of this size is read whole, so that the names of its inner functions are known.
const SMALL_BYTES: u32 = 4096;
/// A function, or a method from its name or its parameters on, parses between one of these pairs.
const FRAMES: [(&str, &str); 5] =
    [("(", ")"), ("({", "})"), ("(class{", "})"), ("(function", ")"), ("(async function", ")")];

pub(super) struct Excerpt {
    pub new: Version,
    /// The part of the file that it holds.
    window: Span,
    /// The length of what stands before that part.
    lead: u32,
}

impl Excerpt {
    /// `whole` is the version of `source`. Returns `None` where no smaller piece around `span` parses.
    pub fn around(source: &Source, whole: &Version, span: Span) -> Option<Self> {
        let read = |window: Span, (open, close): (&str, &str)| {
            let new =
                Version::read(&source.path, &format!("{open}{}{close}", whole.slice(window)))?;
            (new.errors == 0).then_some(Self { new, window, lead: open.len() as u32 })
        };
        let facts = source.facts();
        let around = facts.enclosing(facts.region_around(span)).map(|id| &facts.regions[id]);
        let functions = around.filter(|it| it.kind == RegionKind::Function).map(|it| it.span);
        let functions = Vec::from_iter(functions.filter(|it| it.contains_inclusive(span)));
        let small = functions.iter().rfind(|it| it.size() <= SMALL_BYTES);
        if let Some(&function) = small.or(functions.first()) {
            return FRAMES.into_iter().find_map(|frame| read(function, frame));
        }
        let unit = whole.units.iter().find(|unit| unit.span.contains_inclusive(span))?;
        read(Span::new(unit.statement_start, unit.span.end), ("", ""))
    }

    fn inward(&self, span: Span) -> Span {
        Span::sized(span.start - self.window.start + self.lead, span.size())
    }

    pub fn edits_within(&self, edits: &[Edit]) -> Vec<Edit> {
        edits.iter().map(|edit| Edit::new(self.inward(edit.span), &edit.text)).collect()
    }

    pub fn hunk_within(&self, hunk: &Hunk) -> Hunk {
        Hunk { span: self.inward(hunk.span), edits: self.edits_within(&hunk.edits), ..hunk.clone() }
    }

    /// Returns `None` unless the edit lies well inside, where the frame has no bearing on it.
    pub fn outward(&self, edit: Edit) -> Option<Edit> {
        let start = (edit.span.start + self.window.start).checked_sub(self.lead)?;
        let span = Span::sized(start, edit.span.size());
        (self.window.start < span.start && span.end <= self.window.end)
            .then_some(Edit { span, ..edit })
    }

    /// Whether the code around the excerpt surely takes `undone` as it takes the new code.
    pub fn fits(&self, undone: &Version, whole: &Version) -> bool {
        let is_declared = |name: &String| {
            let mut namesakes = whole.symbols.iter().filter(|symbol| symbol.name == *name);
            whole.globals.contains(name)
                || namesakes.any(|it| {
                    it.scope.contains_inclusive(self.window)
                        && !self.window.contains_inclusive(it.uses[0].span)
                })
        };
        let declared = |version: &Version| {
            Vec::from_iter(
                version.symbols.iter().filter(|it| it.is_at_top).map(|it| it.name.clone()),
            )
        };
        undone.errors == 0
            && undone.globals.difference(&self.new.globals).all(is_declared)
            && undone.written_globals.is_subset(&self.new.written_globals)
            && declared(undone) == declared(&self.new)
            // The rest of the file may assign to a variable that becomes a constant.
            && undone.text.split_whitespace().next() == self.new.text.split_whitespace().next()
    }
}
