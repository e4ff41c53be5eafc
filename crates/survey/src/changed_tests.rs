//! A report says what the tests ran when it was written, so it is stale for a file once a test of that file changes.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use acm_base::prose::code;
use acm_base::test_paths::TEST_FOLDERS;
use acm_base::{Cancel, Result, paths};
use acm_changes::LaterWrites;
use acm_gaps::{Dated, Freshness, Staleness, is_written_after};
use acm_inventory::{Inventory, is_own_test};
use acm_source::is_script;

use crate::{Project, classify};

/// Takes away the records that are older than a test of their file. `files` has each file's path and records.
pub(crate) fn outdate<'r>(
    project: &Project,
    files: &mut [(&str, &mut Freshness<'r>)],
    mut later_writes: Option<&mut LaterWrites>,
    cancel: &Cancel,
) -> Result<()> {
    let mut by_report: BTreeMap<&String, Vec<(usize, &'r Dated)>> = BTreeMap::new();
    for (place, (_, freshness)) in files.iter().enumerate() {
        for &dated in &freshness.current {
            by_report.entry(&dated.report).or_default().push((place, dated));
        }
    }
    let inventory = Inventory::new(&project.repo, &project.config, &project.store, cancel);
    for records in by_report.values() {
        let (report, later_writes) = (records[0].1, later_writes.as_deref_mut());
        let mut search = Search { project, inventory: &inventory, later_writes, cancel, report };
        let changes = search.changes()?;
        for &(place, dated) in records {
            let (source, freshness) = &mut files[place];
            if let Some(cause) = search.cause(source, dated, &changes)? {
                freshness.outdate(dated, Staleness::OtherTests(cause));
            }
        }
    }
    Ok(())
}

/// A test that was written or deleted after the report.
struct Change {
    test: String,
    /// It may have run any file through that import.
    has_lost_an_import: bool,
}

struct Search<'s, 'e, 'r> {
    project: &'s Project,
    inventory: &'s Inventory<'s>,
    later_writes: Option<&'e mut LaterWrites<'r>>,
    cancel: &'s Cancel,
    report: &'s Dated,
}

impl Search<'_, '_, '_> {
    fn changes(&mut self) -> Result<Vec<Change>> {
        let tests = [self.edited_tests()?, self.deleted_tests()?].concat().into_iter();
        tests
            .map(|test| Ok(Change { has_lost_an_import: self.has_lost_an_import(&test)?, test }))
            .collect()
    }

    /// Why the tests that ran `source` may be other ones now.
    fn cause(&self, source: &str, dated: &Dated, changes: &[Change]) -> Result<Option<String>> {
        let has_run = dated.record.lines_run() > 0;
        let may_have_lost_a_test = has_run && self.may_have_lost_a_test(source);
        if changes.is_empty() && !may_have_lost_a_test {
            return Ok(None);
        }
        let related = self.inventory.related(source, true)?;
        let bears_on_it = |change: &&Change| {
            related.contains(&change.test)
                || is_own_test(&change.test, source)
                || has_run && change.has_lost_an_import
        };
        Ok(match changes.iter().find(bears_on_it) {
            Some(Change { test, .. }) => {
                Some(format!("the test {} was changed or deleted after it was written", code(test)))
            }
            None => (may_have_lost_a_test && related.is_empty()).then(|| {
                "no test is known to load the file now, so one may have been deleted".to_owned()
            }),
        })
    }

    fn written(&self) -> SystemTime {
        self.report.written
    }

    /// The folder to search for tests. A report above the scope also holds what other folders' tests ran, and those
    /// are not searched.
    fn folder(&self) -> &str {
        let (home, scope) = (&self.report.home, &self.project.scope);
        if paths::contains(home, scope) { scope } else { home }
    }

    fn is_test(&self, path: &str) -> bool {
        let package = self.project.repo.package_of(path);
        is_script(path) && classify(path, &package, &self.project.store).is_test()
    }

    fn edited_tests(&mut self) -> Result<Vec<String>> {
        let (written, mut edited) = (self.written(), Vec::new());
        for test in self.inventory.paths_under(self.folder()).iter() {
            let file = self.project.repo.absolute(test);
            if is_written_after(&file, self.report)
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

    /// Git knows nothing of a test that was written, run and deleted without a commit. Only its folder shows that,
    /// and not in a clone, where every folder is later.
    fn may_have_lost_a_test(&self, source: &str) -> bool {
        let package = self.project.repo.package_of(source);
        let beside = paths::join(paths::parent(source), "__tests__");
        let mut folders =
            TEST_FOLDERS.iter().map(|top| paths::join(&package.dir, top)).chain([beside]);
        self.later_writes.as_ref().is_none_or(|it| it.is_older_than(self.written()))
            && (self.has_later_folder(source) || folders.any(|dir| self.is_later_folder(&dir)))
    }
}
