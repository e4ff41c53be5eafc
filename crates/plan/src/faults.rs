//! The faults that a plan speaks of: those of the code that no test runs.

use acm_faults::{Dismissals, Fault, Listed};
use acm_gaps::Reach;
use acm_source::Source;
use acm_survey::Examined;

use crate::{Choice, Planner};

const MOST_IN_A_BRIEF: usize = 5;

impl Planner<'_> {
    pub fn dismissals<'s>(&self, source: &'s Source) -> Dismissals<'s> {
        let own = self.config.dismissed_faults.iter().filter(|entry| entry.file == source.path);
        Dismissals::of(source, own.map(|entry| Listed { id: &entry.id, reason: &entry.reason }))
    }

    pub(crate) fn open_faults<'s>(&self, examined: &'s Examined) -> Vec<Fault<'s>> {
        let (gap, dismissals) = (&examined.gap, self.dismissals(&examined.source));
        let mut faults = acm_faults::on_lines(&examined.source, &gap.open_lines());
        faults.retain(|fault| {
            gap.reach[fault.region] != Reach::Ran && dismissals.reason(fault).is_none()
        });
        faults
    }

    /// The most telling first. A browser spec has none: it is for failures that no edit of one line shows.
    /// Nor has an item beside a cheaper one, which asserts them.
    pub(crate) fn faults_of<'s>(&self, choice: &Choice<'s>) -> Vec<Fault<'s>> {
        if choice.beside.is_some() || choice.layer.needs_browser() {
            return Vec::new();
        }
        let mut faults = acm_faults::shortlist(self.open_faults(choice.examined));
        faults.sort_by_key(|fault| choice.examined.gap.reach[fault.region] == Reach::Unknown);
        faults.truncate(MOST_IN_A_BRIEF);
        faults
    }
}
