use std::collections::BTreeSet;
use std::sync::Arc;

use acm_forest::{FileKind, Package};
use acm_gaps::Gap;
use acm_source::Source;

use crate::{Proof, Skip};

/// A file in scope.
#[derive(Clone)]
pub struct Subject {
    pub path: String,
    pub kind: FileKind,
    pub package: Package,
    pub examination: Examination,
}

impl Subject {
    /// Whether its lines count towards the coverage of a change.
    pub fn is_code(&self) -> bool {
        acm_source::is_code(&self.path) || self.kind == FileKind::Component
    }
}

#[derive(Clone)]
pub enum Examination {
    Excluded(Skip),
    /// The file cannot be read, and may well hold code that needs a test.
    Unreadable(Skip),
    Examined(Examined),
}

#[derive(Clone)]
pub struct Examined {
    pub source: Arc<Source>,
    /// The changed lines, or in workspace mode all of them.
    pub lines: Vec<u32>,
    pub gap: Gap,
    /// The file was renamed, or declarations were moved into it, out of it or within it.
    pub is_moved: bool,
    /// Changed lines were left out because only their layout or their types differ.
    pub is_reformatted: bool,
    /// Whether the change takes code away and adds none.
    pub removes_code: bool,
    /// The file before the change. It is `None` for a new file, and in workspace mode.
    pub base: Option<Box<Base>>,
    /// How the file's tests did against its faults, where stored results say so.
    pub proof: Option<Arc<Proof>>,
}

impl Examined {
    /// Whether the file needs a test. Once all faults were tried, a branch that did not run counts only through a
    /// fault in it.
    pub fn needs_work(&self) -> bool {
        match &self.proof {
            Some(proof) if !proof.left.is_empty() => true,
            Some(proof) if proof.is_whole => !self.gap.uncovered.is_empty(),
            _ => self.gap.is_open(),
        }
    }

    /// The open lines and those of the faults that are left, ascending.
    pub fn work_lines(&self) -> Vec<u32> {
        let left = self.proof.iter().flat_map(|proof| &proof.left);
        let faulty = left.map(|left| left.fault.within(&self.source).line);
        Vec::from_iter(faulty.chain(self.gap.open_lines()).collect::<BTreeSet<u32>>())
    }
}

/// A changed file as it was at the base.
#[derive(Clone)]
pub struct Base {
    pub source: Arc<Source>,
    pub path: String,
    /// The lines that the change removes, without those that were only moved or reformatted.
    pub removed: Vec<u32>,
}
