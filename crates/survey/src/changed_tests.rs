//! A report still credits what a test ran before that test was edited or deleted.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use acm_base::test_paths::TEST_FOLDERS;
use acm_base::{Cancel, Result, Warning, WarningCode, paths};
use acm_changes::LaterWrites;
use acm_gaps::{Dated, Evidence, Reports, is_written_after};
use acm_inventory::{Inventory, is_own_test};
use acm_source::is_script;

use crate::{Project, Survey, classify};

/// The files in scope that the reports of one folder show to have run.
struct Credit<'s> {
    /// The oldest report of the folder.
    report: &'s Dated,
    sources: Vec<&'s str>,
}

/// Names each test that changed after a report, where it bears on a file that the report shows to have run.
pub(crate) fn warnings(
    survey: &Survey,
    reports: &Reports,
    mut later_writes: Option<&mut LaterWrites>,
    cancel: &Cancel,
) -> Result<Vec<Warning>> {
    let project = &*survey.project;
    let inventory = Inventory::new(&project.repo, &project.config, &project.store, cancel);
    let mut warnings = Vec::new();
    for (home, credit) in credits(survey, reports) {
        let mut search = Search {
            project,
            inventory: &inventory,
            later_writes: later_writes.as_deref_mut(),
            cancel,
            home,
            credit,
        };
        warnings.extend(search.warnings()?);
    }
    Ok(warnings)
}

fn credits<'s>(survey: &'s Survey, reports: &'s Reports) -> BTreeMap<&'s str, Credit<'s>> {
    let mut credits: BTreeMap<&str, Credit> = BTreeMap::new();
    let credited = survey.examined().filter(|(_, examined)| {
        let gap = &examined.gap;
        gap.evidence == Evidence::Measured && gap.covered.len() + gap.partial.len() > 0
    });
    for (subject, _) in credited {
        let records = reports.by_file.get(&subject.path).into_iter().flatten();
        for report in records {
            let credit =
                credits.entry(&report.home).or_insert(Credit { report, sources: Vec::new() });
            if report.written < credit.report.written {
                credit.report = report;
            }
            if credit.sources.last() != Some(&subject.path.as_str()) {
                credit.sources.push(&subject.path);
            }
        }
    }
    credits
}

struct Search<'s, 'e, 'r> {
    project: &'s Project,
    inventory: &'s Inventory<'s>,
    later_writes: Option<&'e mut LaterWrites<'r>>,
    cancel: &'s Cancel,
    home: &'s str,
    credit: Credit<'s>,
}

impl Search<'_, '_, '_> {
    fn warnings(&mut self) -> Result<Vec<Warning>> {
        let (edited, deleted) = (self.edited_tests()?, self.deleted_tests()?);
        let mut warnings = Vec::new();
        for (tests, fate) in [(&edited, "changed"), (&deleted, "was deleted")] {
            for test in self.tests_that_matter(tests)? {
                let message = format!(
                    "This test {fate} after {} was written, which may still count what it ran before. {} to be sure.",
                    self.credit.report.report,
                    self.project.how_to_measure(self.home)
                );
                warnings.push(Warning::about(test, WarningCode::ReportStale, message));
            }
        }
        if warnings.is_empty() {
            warnings.extend(self.warnings_of_untested_sources()?);
        }
        Ok(warnings)
    }

    fn written(&self) -> SystemTime {
        self.credit.report.written
    }

    /// The folder to search for tests. A report above the scope also holds what other folders' tests ran, and those
    /// are not searched.
    fn folder(&self) -> &str {
        if paths::contains(self.home, &self.project.scope) {
            &self.project.scope
        } else {
            self.home
        }
    }

    fn is_test(&self, path: &str) -> bool {
        let package = self.project.repo.package_of(path);
        is_script(path) && classify(path, &package, &self.project.store).is_test()
    }

    fn edited_tests(&mut self) -> Result<Vec<String>> {
        let (written, mut edited) = (self.written(), Vec::new());
        for test in self.inventory.paths_under(self.folder()).iter() {
            let file = self.project.repo.absolute(test);
            if is_written_after(&file, self.credit.report)
                && self
                    .later_writes
                    .as_mut()
                    .map_or(Ok(true), |later_writes| later_writes.may_postdate(test, written))?
            {
                edited.push(test.clone());
            }
        }
        Ok(edited)
    }

    fn deleted_tests(&mut self) -> Result<Vec<String>> {
        // Asking git costs as much as the rest of a call, and a deletion always dates some folder.
        let folders = self.project.repo.folders_under(self.folder(), self.cancel);
        if !folders.iter().any(|dir| self.is_later_folder(dir)) {
            return Ok(Vec::new());
        }
        let written = self.written();
        let Some(later_writes) = &mut self.later_writes else { return Ok(Vec::new()) };
        let changed = later_writes.known_since(written)?;
        let changed: BTreeSet<String> = changed.iter().flat_map(|it| it.paths()).cloned().collect();
        let is_deleted_later = |path: &String| {
            paths::contains(self.folder(), path)
                && !self.project.repo.absolute(path).exists()
                && self.has_later_folder(path)
                && self.is_test(path)
        };
        Ok(changed.into_iter().filter(is_deleted_later).collect())
    }

    /// Whether this folder changed after the report, as it does when a file in it is added or deleted.
    fn is_later_folder(&self, dir: &str) -> bool {
        let Ok(folder) = self.project.repo.absolute(dir).metadata() else { return false };
        folder.is_dir() && folder.modified().is_ok_and(|changed| changed > self.written())
    }

    /// A file may have been deleted with its folder, so this asks the nearest folder that is left.
    fn has_later_folder(&self, path: &str) -> bool {
        let mut folders = paths::ancestors(paths::parent(path));
        let nearest = folders.find(|dir| self.project.repo.absolute(dir).is_dir());
        nearest.is_some_and(|dir| self.is_later_folder(dir))
    }

    /// Keeps the tests that load a credited file, or may have done so before they changed.
    fn tests_that_matter<'t>(&self, tests: &'t [String]) -> Result<Vec<&'t String>> {
        if tests.is_empty() {
            return Ok(Vec::new());
        }
        let mut related = BTreeSet::new();
        for source in &self.credit.sources {
            related.extend(self.inventory.related(source, true)?);
        }
        let mut mattering = Vec::new();
        for test in tests {
            let is_own = self.credit.sources.iter().any(|source| is_own_test(test, source));
            if is_own || related.contains(test) || self.has_lost_an_import(test)? {
                mattering.push(test);
            }
        }
        Ok(mattering)
    }

    /// Whether the test's committed text loads a file of the repository that the test does not load now.
    fn has_lost_an_import(&self, test: &str) -> Result<bool> {
        let Some(later_writes) = &self.later_writes else { return Ok(false) };
        let Some(text) = later_writes.text_at(test, self.written())? else { return Ok(false) };
        let (then, now) =
            (self.project.store.earlier(test, text), self.project.store.get(test).ok());
        let mut lost = then
            .imports()
            .iter()
            .filter(|import| now.as_ref().is_none_or(|now| !now.imports().contains(import)));
        Ok(lost.any(|import| self.inventory.resolve(test, &import.module).is_some()))
    }

    /// Git knows nothing of a test that was written, run and deleted without a commit.
    fn warnings_of_untested_sources(&self) -> Result<Vec<Warning>> {
        let mut warnings = Vec::new();
        for source in &self.credit.sources {
            let package = self.project.repo.package_of(source);
            let usual =
                Vec::from_iter(TEST_FOLDERS.iter().map(|top| paths::join(&package.dir, top)));
            let beside = paths::join(paths::parent(source), "__tests__");
            let mut folders = usual.iter().chain([&beside]);
            let may_have_lost_one =
                self.has_later_folder(source) || folders.any(|dir| self.is_later_folder(dir));
            if may_have_lost_one && self.inventory.related(source, true)?.is_empty() {
                let message = format!(
                    "{} shows that this file ran, but no test is known to load it now, and a test may have been deleted since. {} to be sure.",
                    self.credit.report.report,
                    self.project.how_to_measure(self.home)
                );
                warnings.push(Warning::about(*source, WarningCode::ReportStale, message));
            }
        }
        Ok(warnings)
    }
}
