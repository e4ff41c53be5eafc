//! The coverage of a change as a whole.

use acm_base::prose::{code, count, list};
use acm_gaps::Evidence;
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Examination, Examined, Exemption, Subject, Survey};

#[derive(Clone, Copy, Default, Serialize, JsonSchema)]
pub struct Patch {
    pub covered: usize,
    pub partial: usize,
    pub uncovered: usize,
    /// In files that no current report has.
    pub unmeasured: usize,
    /// Covered plus partial, over all four.
    pub pct: Option<f64>,
}

impl Patch {
    pub fn of(files: &[(&Subject, &Examined)]) -> Self {
        let mut patch = Self::default();
        for (_, Examined { gap, proof, .. }) in files {
            patch.covered += gap.covered.len();
            patch.partial += gap.partial.len();
            let unrun = if gap.evidence == Evidence::Measured || proof.is_some() {
                &mut patch.uncovered
            } else {
                &mut patch.unmeasured
            };
            *unrun += gap.uncovered.len();
        }
        let run = patch.covered + patch.partial;
        patch.pct = acm_coverage::percent(run, run + patch.uncovered + patch.unmeasured);
        patch
    }
}

impl Survey {
    /// The files with executable lines in scope. Files that need a test come first.
    pub fn code_files(&self) -> Vec<(&Subject, &Examined)> {
        let mut files: Vec<_> = self
            .examined()
            .filter(|(subject, examined)| subject.is_code() && examined.gap.has_code())
            .collect();
        files.sort_by_key(|(_, examined)| !examined.gap.is_open());
        files
    }

    /// Why the patch does not reach `least` percent. Any unmeasured code fails it, whatever the percentage.
    pub fn shortfall(&self, least: f64) -> Option<String> {
        let files = self.code_files();
        let unmeasured =
            files.iter().filter(|(_, examined)| examined.gap.evidence != Evidence::Measured);
        let unread = self
            .subjects
            .iter()
            .filter(|subject| matches!(subject.examination, Examination::Unreadable(_)));
        let unmeasured: Vec<String> = unmeasured
            .map(|(subject, _)| *subject)
            .chain(unread)
            .map(|subject| code(&subject.path))
            .collect();
        if !unmeasured.is_empty() {
            let files = list(&unmeasured, 3);
            return Some(format!(
                "Unmeasured code cannot pass --fail-under. Measure it, or add it to `coverage.ignore`: {files}."
            ));
        }
        let pct = Patch::of(&files).pct.filter(|&pct| pct < least)?;
        Some(format!("The patch coverage of {pct}% is under {least}%."))
    }

    pub fn patch_summary(&self) -> String {
        let Patch { covered, partial, uncovered, unmeasured, pct } = Patch::of(&self.code_files());
        let lines = count(covered + partial + uncovered + unmeasured, "executable line");
        let states = pct.map_or_else(String::new, |pct| {
            let measured = format!("{covered} covered, {partial} partial, {uncovered} uncovered");
            format!(": {measured} and {unmeasured} unmeasured ({pct}%)")
        });
        let ignored = match self.left_out().filter(|(cause, _)| cause.hides_code()).count() {
            0 => String::new(),
            files => format!(", not counting code in {} left out", count(files, "file")),
        };
        format!(
            "{}{lines} in {}{states}{ignored}.",
            Exemption::lead(&self.exemptions),
            self.description
        )
    }
}
