use std::sync::Arc;

use acm_forest::{FileKind, Package};
use acm_gaps::Gap;
use acm_source::Source;

use crate::{Skip, SkipCode};

/// A file in scope.
pub struct Subject {
    pub path: String,
    pub kind: FileKind,
    pub package: Package,
    pub finding: Finding,
}

impl Subject {
    pub fn is_excluded_as(&self, code: SkipCode) -> bool {
        matches!(&self.finding, Finding::Excluded(skip) | Finding::Unreadable(skip) if skip.code == code)
    }
}

pub enum Finding {
    Excluded(Skip),
    /// It may well hold code that needs a test.
    Unreadable(Skip),
    Examined(Examined),
}

pub struct Examined {
    pub source: Arc<Source>,
    /// The changed lines, or in workspace mode all of them.
    pub lines: Vec<u32>,
    pub gap: Gap,
    /// The file was renamed, or declarations were moved into it, out of it or within it.
    pub is_moved: bool,
    /// Changed lines were left out because only their layout or their types differ.
    pub is_reformatted: bool,
    /// Set only where no code was added.
    pub removes_code: bool,
    /// `None` for a new file, and in workspace mode.
    pub base: Option<Box<Base>>,
}

/// A changed file as it was at the base.
pub struct Base {
    pub source: Arc<Source>,
    pub path: String,
    /// Its lines that are gone, without those that were only moved or laid out anew.
    pub removed: Vec<u32>,
}
