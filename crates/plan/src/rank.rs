//! How much is at risk in a file's open lines, and why.

use acm_base::prose::count;
use acm_faults::{Kind, is_about_access};
use acm_forest::FileKind;
use acm_gaps::{Evidence, Reach};
use acm_source::{Guard, RegionKind};
use acm_survey::{Examined, Subject};

use crate::Planner;

/// From the least urgent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Certainty {
    NothingToAssert,
    Unsure,
    Assumed,
    HalfRun,
    /// It ran, and no test noticed it wrong.
    Missed,
    NeverRan,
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
            let test = region.guard.and_then(Guard::subject).filter(|_| !region.is_value);
            error_paths += usize::from(throws || matches!(region.guard, Some(Guard::Caught(_))));
            branches += usize::from(region.guard.is_some_and(|guard| guard != Guard::Always));
            let words = test.or(Some(region.span).filter(|_| throws));
            decides_access |=
                words.is_some_and(|span| is_about_access(span.source_text(&source.text)));
        }
        // A scan's files are whole, and so nearly always have something to assert.
        let is_idle =
            || !self.is_scan && facts.is_parsed() && self.open_faults(examined).is_empty();
        let certainty = match () {
            _ if left.is_empty() && is_idle() => Certainty::NothingToAssert,
            _ if gap.evidence != Evidence::Measured && examined.proof.is_none() => {
                Certainty::Assumed
            }
            _ if !gap.uncovered.is_empty() => Certainty::NeverRan,
            _ if left.iter().any(|it| it.is_reached) => Certainty::Missed,
            _ if gap.partial.len() > gap.unsure.len() => Certainty::HalfRun,
            _ => Certainty::Unsure,
        };
        let dependents = match facts.is_parsed() {
            true => self.inventory.importers(&subject.package.dir, false).of(&subject.path).len(),
            false => 0,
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
    /// Larger comes first. Counts weigh by their logarithm, so that size alone does not win.
    pub fn urgency(&self) -> impl Ord + use<> {
        let scaled = |count: usize| (count + 1).ilog2();
        let score = 60 * u32::from(self.decides_access)
            + 40 * u32::from(self.is_entry)
            + 40 * u32::from(self.is_undone_unnoticed)
            + 30 * scaled(self.error_paths)
            + 15 * scaled(self.branches)
            + 10 * scaled(self.dependents)
            + 10 * scaled(self.lines);
        (self.certainty, score)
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
