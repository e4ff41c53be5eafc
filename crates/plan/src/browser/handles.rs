//! The roles, labels and translation keys on the changed lines, from which locators are made.

use acm_base::paths;
use acm_base::prose::{code, list, shorten};
use acm_source::script::{Expr, ExprKind, visit_expressions};
use acm_source::{Handle, Source, Span};
use serde::Serialize;

use crate::{Choice, Planner};

const MOST_OF_A_KIND: usize = 6;
const MOST_NAME_CHARS: usize = 50;

/// Each field is a list in Markdown, or empty.
#[derive(Default, Serialize)]
pub(super) struct Handles {
    roles: String,
    labels: String,
    test_ids: String,
    translations: String,
}

/// Follows a dotted key into an object, whether that is nested or flat.
fn lookup<'e>(value: &'e Expr, key: &str) -> Option<&'e str> {
    let ExprKind::Object(entries) = &value.kind else { return None };
    entries.iter().find_map(|(name, inner)| match key.strip_prefix(name.as_ref()?.as_text()?)? {
        "" => inner.as_text(),
        rest => lookup(inner, rest.strip_prefix('.')?),
    })
}

fn message(reference: &Source, key: &str) -> Option<String> {
    let mut found = None;
    visit_expressions(&reference.script().ok()?.body, &mut |value, _| {
        found = found.or_else(|| lookup(value, key))
    });
    found.map(|text| shorten(text, MOST_NAME_CHARS))
}

impl Planner<'_> {
    pub(super) fn handles(&self, choice: &Choice) -> Handles {
        let (source, lines) = (&choice.examined.source, &choice.examined.lines);
        let text = |span: Span| code(&shorten(&source.excerpt(span), MOST_NAME_CHARS));
        let files = self.inventory.files(&choice.subject.package.dir);
        let is_reference = |path: &&String| {
            paths::has_folder(path, &["translations"])
                && paths::stem(path).to_lowercase().ends_with("ref")
        };
        let references: Vec<_> = files
            .iter()
            .filter(is_reference)
            .filter_map(|path| self.store.get(path).ok())
            .collect();
        let mut kinds: [Vec<String>; 4] = Default::default();
        for (_, handle) in
            source.outline().handles.iter().filter(|(line, _)| lines.binary_search(line).is_ok())
        {
            let (kind, shown) = match handle {
                // The content of these roles is not their name, so `getByRole` would not find them by it.
                Handle::Role(role, Some(inner))
                    if matches!(
                        &**role,
                        "alert" | "status" | "dialog" | "table" | "list" | "listitem"
                    ) =>
                {
                    (0, format!("{} with {}", code(role), text(*inner)))
                }
                Handle::Role(role, Some(name)) => {
                    (0, format!("{} named {}", code(role), text(*name)))
                }
                Handle::Role(role, None) => (0, code(role)),
                Handle::Label(label) => (1, text(*label)),
                Handle::TestId(id) => (2, text(*id)),
                Handle::TranslationKey(key) => {
                    match references.iter().find_map(|each| message(each, key)) {
                        Some(english) => (3, format!("{} is {}", code(key), code(&english))),
                        None => (3, code(key)),
                    }
                }
            };
            if !kinds[kind].contains(&shown) {
                kinds[kind].push(shown);
            }
        }
        let [roles, labels, test_ids, translations] =
            kinds.map(|found| list(&found, MOST_OF_A_KIND));
        Handles { roles, labels, test_ids, translations }
    }
}
