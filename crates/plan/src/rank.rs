//! How much is at risk in a file's open lines, and why.

use acm_base::prose::count;
use acm_faults::{Kind, is_about_access};
use acm_forest::FileKind;
use acm_gaps::{Evidence, Reach};
use acm_source::{Guard, RegionKind};
use acm_survey::{Examined, Subject};

use crate::Planner;

/// A wrong decision about access does the most harm, so it weighs as much as 63 plain lines.
const FOR_DECIDING_ACCESS: u32 = 60;
/// A user meets a fault in a page, a router or a plugin directly.
const FOR_AN_ENTRY: u32 = 40;
/// A change that can be undone unnoticed has no test of its purpose, which is as grave as an untested entry.
const FOR_AN_UNNOTICED_CHANGE: u32 = 40;
/// The weights below count once for each doubling. Nobody tries an error path by hand, so it weighs most.
const FOR_ERROR_PATHS: u32 = 30;
/// A branch is a decision that can be wrong, so it weighs more than a line.
const FOR_BRANCHES: u32 = 15;
/// Importers and lines show only how large the gap is, so they weigh least.
const FOR_DEPENDENTS: u32 = 10;
const FOR_LINES: u32 = 10;

/// How sure it is that a file's open lines lack a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Certainty {
    NothingToAssert,
    Unsure,
    Assumed,
    HalfRun,
    /// The code ran, and no test noticed a fault in it.
    Missed,
    NeverRan,
}

impl Certainty {
    /// A larger rank is more urgent, and outweighs any score.
    fn rank(self) -> u8 {
        match self {
            Self::NothingToAssert => 0,
            Self::Unsure => 1,
            Self::Assumed => 2,
            Self::HalfRun => 3,
            Self::Missed => 4,
            Self::NeverRan => 5,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Risk {
    certainty: Certainty,
    lines: usize,
    error_paths: usize,
    decides_access: bool,
    branches: usize,
    dependents: usize,
    is_entry: bool,
    /// No test notices when the change is undone.
    is_undone_unnoticed: bool,
}

impl Planner<'_> {
    pub(crate) fn risk(&self, subject: &Subject, examined: &Examined) -> Risk {
        let (gap, source) = (&examined.gap, &examined.source);
        let (facts, open) = (source.facts(), examined.work_lines());
        let left = examined.proof.as_ref().map_or(&[][..], |proof| &proof.left);
        let unrun =
            facts.regions.iter().zip(&gap.reach).filter(|(_, reach)| **reach == Reach::NotRun);
        let unrun = unrun.map(|(region, _)| region).filter(|region| {
            let first = open.get(open.partition_point(|&line| line < region.line));
            // A `catch` starts on a line that holds no code.
            first.is_some_and(|&line| {
                line <= region.line + u32::from(matches!(region.guard, Some(Guard::Caught(_))))
            })
        });
        let (mut error_paths, mut branches, mut decides_access) = (0, 0, false);
        for region in unrun {
            let throws = region.kind == RegionKind::Exit
                && region.span.source_text(&source.text).starts_with("throw");
            let test = if region.is_value { None } else { region.guard.and_then(Guard::subject) };
            error_paths += usize::from(throws || matches!(region.guard, Some(Guard::Caught(_))));
            branches += usize::from(region.guard.is_some_and(|guard| guard != Guard::Always));
            let words = if throws && test.is_none() { Some(region.span) } else { test };
            decides_access |=
                words.is_some_and(|span| is_about_access(span.source_text(&source.text)));
        }
        // A scan's files are whole, and so nearly always have something to assert.
        let has_nothing_to_assert =
            || !self.is_scan && facts.is_parsed() && self.open_faults(examined).is_empty();
        let certainty = if left.is_empty() && has_nothing_to_assert() {
            Certainty::NothingToAssert
        } else if gap.evidence != Evidence::Measured && examined.proof.is_none() {
            Certainty::Assumed
        } else if !gap.uncovered.is_empty() {
            Certainty::NeverRan
        } else if left.iter().any(|it| it.is_reached) {
            Certainty::Missed
        } else if gap.partial.len() > gap.unsure.len() {
            Certainty::HalfRun
        } else {
            Certainty::Unsure
        };
        let dependents = if facts.is_parsed() {
            self.inventory.importers(&subject.package.dir, false).of(&subject.path).len()
        } else {
            0
        };
        let is_entry = matches!(
            subject.kind,
            FileKind::ReactPage | FileKind::BackendPlugin | FileKind::BackendRouter
        );
        Risk {
            certainty,
            lines: open.len(),
            error_paths,
            decides_access,
            branches,
            dependents,
            is_entry,
            is_undone_unnoticed: left
                .iter()
                .any(|it| it.is_reached && it.fault.within(source).kind == Kind::ChangeUndone),
        }
    }
}

impl Risk {
    /// A file with a larger value is planned first. Counts weigh by their logarithm, so that size alone does not
    /// win.
    pub fn urgency(&self) -> impl Ord + use<> {
        let scaled = |count: usize| (count + 1).ilog2();
        let score = FOR_DECIDING_ACCESS * u32::from(self.decides_access)
            + FOR_AN_ENTRY * u32::from(self.is_entry)
            + FOR_AN_UNNOTICED_CHANGE * u32::from(self.is_undone_unnoticed)
            + FOR_ERROR_PATHS * scaled(self.error_paths)
            + FOR_BRANCHES * scaled(self.branches)
            + FOR_DEPENDENTS * scaled(self.dependents)
            + FOR_LINES * scaled(self.lines);
        (self.certainty.rank(), score)
    }

    pub fn reasons(&self) -> Vec<String> {
        let lines = count(self.lines, "line");
        let evidence = match self.certainty {
            Certainty::NeverRan => format!("measured: {lines} did not run, or not in full"),
            Certainty::Missed => format!("measured: the tests miss a fault in {lines}"),
            Certainty::HalfRun => format!("measured: {lines} ran only in part"),
            Certainty::Assumed => format!("assumed: no current report has these {lines}"),
            Certainty::Unsure => format!("the report cannot judge {lines}"),
            Certainty::NothingToAssert => format!("nothing to assert in {lines}"),
        };
        let counted = |n: usize, text: String| (n > 0).then_some(text);
        let signs = [
            Some(evidence),
            self.is_undone_unnoticed.then(|| "no test notices the change undone".to_owned()),
            self.decides_access.then(|| "it decides access".to_owned()),
            counted(self.error_paths, count(self.error_paths, "untested error path")),
            counted(self.branches, count(self.branches, "untested branch arm")),
            counted(
                self.dependents,
                format!("loaded by {} of its package", count(self.dependents, "file")),
            ),
            self.is_entry.then(|| "users reach it directly".to_owned()),
        ];
        signs.into_iter().flatten().collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn certainty_outweighs_any_size() {
        let risk = |certainty, lines| Risk {
            certainty,
            lines,
            error_paths: 0,
            decides_access: false,
            branches: 0,
            dependents: 0,
            is_entry: false,
            is_undone_unnoticed: false,
        };
        let from_the_most_urgent = [
            Certainty::NeverRan,
            Certainty::Missed,
            Certainty::HalfRun,
            Certainty::Assumed,
            Certainty::Unsure,
            Certainty::NothingToAssert,
        ];
        for pair in from_the_most_urgent.windows(2) {
            assert!(risk(pair[0], 1).urgency() > risk(pair[1], 10_000).urgency(), "{pair:?}");
        }
    }
}
