use std::collections::BTreeSet;
use std::sync::Arc;

use acm_base::prose::shorten;
use acm_faults::{Detached, Fault};
use acm_forest::{FileKind, Package};
use acm_gaps::Gap;
use acm_source::Source;

use crate::{Proof, Skip};

const TITLE_CHARS: usize = 200;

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
        acm_source::is_code(&self.path)
            || self.kind == FileKind::Component
            || matches!(&self.examination, Examination::Examined(it) if it.source.is_script())
    }
}

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "most files are examined")]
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
    /// The lines of the declarations that have come here unchanged, ascending.
    pub moved_lines: Vec<u32>,
    /// Changed lines were left out because only their layout or their types differ.
    pub is_reformatted: bool,
    /// Whether the change takes code away and adds none.
    pub removes_code: bool,
    /// The file before the change. It is `None` for a new file, and in workspace mode.
    pub base: Option<Box<Base>>,
    /// The faults of its unchanged code that the base's tests caught, where this branch alters those tests.
    pub protected: Vec<Protected>,
    /// The file is no part of the change, and is here only for `protected`.
    pub is_unchanged: bool,
    /// How the file's tests did against its faults, where stored results say so.
    pub proof: Option<Arc<Proof>>,
}

/// A fault that some test must go on catching.
#[derive(Clone)]
pub struct Protected {
    pub fault: Detached,
    /// The test file of the base that caught it.
    pub file: String,
    /// Without a title, that file could not be tried, and so may have caught it.
    pub title: Option<String>,
}

impl Protected {
    pub fn test(&self) -> String {
        let title =
            self.title.as_deref().map(|title| format!(" › {}", shorten(title, TITLE_CHARS)));
        format!("{}{}", self.file, title.unwrap_or_default())
    }
}

impl Examined {
    pub fn protection_of(&self, fault: &Fault) -> Option<&Protected> {
        self.protected.iter().find(|it| it.fault.is(fault))
    }

    /// Whether the file needs a test. Once all faults were tried, a branch that did not run counts only through a
    /// fault in it.
    pub fn needs_work(&self) -> bool {
        match &self.proof {
            Some(proof) if !proof.left.is_empty() => true,
            Some(proof) if proof.is_whole => !self.lines_to_run().is_empty(),
            _ => self.gap.is_open(),
        }
    }

    /// The lines that no test runs, and that one must.
    pub fn lines_to_run(&self) -> Vec<u32> {
        let is_excused =
            |line: &u32| self.proof.as_ref().is_some_and(|it| it.excused.contains(line));
        self.gap.uncovered.iter().copied().filter(|line| !is_excused(line)).collect()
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
