use acm_base::{Result, Warning, WarningCode, prose};
use acm_survey::{Cause, Skip};

use crate::Planner;

impl Planner<'_> {
    /// Removed code leaves no line to cover, yet it changes behaviour: the tests around it must be run.
    pub fn removal_warnings(&self, skipped: &[Skip]) -> Result<Vec<Warning>> {
        let removals = skipped.iter().filter(|skip| skip.cause == Cause::OnlyRemoves);
        let warn = |skip: &Skip| {
            let related = self.inventory.related(&skip.file, true)?;
            let advice = match related[..] {
                [] => "No test loads it, so nothing checks what is left.".to_owned(),
                _ => format!(
                    "Run its related tests: {}. To find out whether one notices the change, call check_changes or run `check`.",
                    prose::list(&related, 5)
                ),
            };
            let message = format!("The change only removes or regroups code. {advice}");
            Ok(Warning::about(&skip.file, WarningCode::CodeRemoved, message))
        };
        removals.map(warn).collect()
    }
}
