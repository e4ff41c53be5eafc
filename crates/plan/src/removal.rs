use acm_base::{Warning, WarningCode, paths, prose};
use acm_inventory::{TestFile, is_own_test};

use crate::{Planner, Subject};

impl Planner<'_> {
    /// Removed code leaves no line to cover, yet it changes behaviour: the tests around it must be run.
    pub(crate) fn removal_warning(&self, subject: &Subject) -> Warning {
        let tests = self.inventory.tests_under(&subject.package.dir);
        let related = tests
            .iter()
            .filter(|test| is_own_test(&test.path, &subject.path) || imports(test, &subject.path));
        let related: Vec<&str> = related.map(|test| test.path.as_str()).collect();
        let advice = match related[..] {
            [] => "No test in its package imports it, so nothing checks what is left.".to_owned(),
            _ => format!("Run its related tests: {}.", prose::list(&related, 5)),
        };
        Warning::about(
            &subject.path,
            WarningCode::CodeRemoved,
            format!("The change only removes code. {advice}"),
        )
    }
}

fn imports(test: &TestFile, source: &str) -> bool {
    let module = paths::join(paths::parent(source), paths::stem(source));
    test.source.facts().imports.iter().filter(|import| !import.is_package()).any(|import| {
        let target = paths::normalize(&paths::join(paths::parent(&test.path), &import.module));
        [target.as_str(), target.trim_end_matches(".js"), &paths::join(&target, "index")]
            .contains(&module.as_str())
            || target == source
    })
}
