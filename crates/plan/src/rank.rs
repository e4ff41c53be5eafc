use acm_forest::FileKind;
use acm_gaps::Reach;
use acm_source::Deed;

use crate::{Examined, Subject};

/// Larger comes first. Lines that surely never ran outrank half-taken branches, which outrank lines that
/// the report cannot judge. Within each, what users meet directly and error paths weigh most.
pub(crate) fn urgency(subject: &Subject, examined: &Examined) -> (u8, u32) {
    let gap = &examined.gap;
    let certainty = u8::from(!gap.uncovered.is_empty())
        + u8::from(!gap.uncovered.is_empty() || gap.partial.len() > gap.unsure.len());
    let mut regions = examined.source.facts().regions.iter().zip(&gap.reach);
    let misses_a_throw = regions.any(|(region, reach)| {
        matches!(region.deed, Some(Deed::Throws(_)))
            && *reach == Reach::NotRun
            && gap.uncovered.binary_search(&region.line).is_ok()
    });
    let weights = [
        (
            100,
            matches!(
                subject.kind,
                FileKind::ReactPage | FileKind::BackendPlugin | FileKind::BackendRouter
            ),
        ),
        (50, matches!(subject.package.role, "frontend-plugin" | "backend-plugin")),
        (50, misses_a_throw),
    ];
    let fixed: u32 = weights.iter().filter(|(_, applies)| *applies).map(|(weight, _)| weight).sum();
    let untested = 100.0 - gap.file_pct.unwrap_or(0.0);
    let size = 20 * (gap.uncovered.len() + gap.partial.len()).max(1).ilog2();
    (certainty, fixed + untested as u32 + size)
}
