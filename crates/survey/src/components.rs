//! Which files are components, and what cannot be measured of them.

use std::collections::BTreeMap;

use acm_base::prose::line_ranges;
use acm_base::{Warning, WarningCode, paths};
use acm_forest::FileKind;
use acm_source::{Store, Unseen, is_component};

use crate::Survey;

const MOST_RANGES: usize = 6;

/// Whether this is a Vue or Svelte file, an Angular component, or the template of one.
pub(crate) fn is_one(path: &str, store: &Store) -> bool {
    let is_of_angular = || {
        store.get(path).is_ok_and(|source| {
            source.text.contains("@angular/core")
                && (!source.facts().unseen.is_empty() || source.template_files().next().is_some())
        })
    };
    is_component(path)
        || paths::extension(path) == "ts" && is_of_angular()
        || store.owner_of_template(path).is_some()
}

/// Warns of the lines in scope that count as uncovered whatever the tests do.
pub(crate) fn warnings(survey: &Survey) -> Vec<Warning> {
    let mut warnings = Vec::new();
    for (subject, examined) in survey.examined() {
        let facts = examined.source.facts();
        let is_template_file = subject.kind == FileKind::Component
            && !facts.is_parsed()
            && facts.parse_error.is_none();
        let mut by_cause: BTreeMap<String, Vec<u32>> = BTreeMap::new();
        for &line in &examined.gap.uncovered {
            if let Some(cause) =
                facts.unseen.get(&line).or(is_template_file.then_some(&Unseen::Angular))
            {
                by_cause.entry(cause.to_string()).or_default().push(line);
            }
        }
        warnings.extend(by_cause.into_iter().map(|(cause, lines)| {
            let message = format!(
                "It has {cause}, so these lines count as uncovered: {}. Check for yourself that a test renders them, or add the file to `coverage.ignore`.",
                line_ranges(&lines, MOST_RANGES)
            );
            Warning::about(&subject.path, WarningCode::TemplateNotMeasured, message)
        }));
    }
    warnings
}
