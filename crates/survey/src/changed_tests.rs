//! A report says what the tests ran when it was written, so it is stale for a file once its tests change, or their
//! helpers, or the code between them and it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::SystemTime;

use acm_base::prose::code;
use acm_base::test_paths::TEST_FOLDERS;
use acm_base::{Cancel, Result, paths};
use acm_changes::LaterWrites;
use acm_gaps::{Dated, Freshness, Staleness, is_written_after};
use acm_inventory::{Inventory, is_folder_wide, is_own_test};
use acm_runners::Runner;
use acm_source::{is_script, is_script_or_component};
use rayon::prelude::*;

use crate::{Project, classify};

/// Takes away the records that are older than such a change. `files` has each file's path and records.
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

/// A file that was written or deleted after the report.
struct Change {
    path: String,
    bearing: Bearing,
}

/// Which sources a change may have made run otherwise.
enum Bearing {
    /// It is test code, data or a runner's config, and bears on all that these tests load.
    Through(Vec<String>),
    /// It is a source, and bears on the files that it loads.
    On(Vec<String>),
    /// It is a test that has lost an import, and may have run any file through that.
    OnAllThatRan,
}

fn is_data(path: &str) -> bool {
    ["json", "yaml", "yml", "csv", "txt"].contains(&paths::extension(path))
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
        let paths = [self.edited_files()?, self.deleted_tests()?].concat().into_iter();
        paths.map(|path| Ok(Change { bearing: self.bearing_of(&path)?, path })).collect()
    }

    fn bearing_of(&self, path: &str) -> Result<Bearing> {
        let is_test = self.is_test(path);
        Ok(if is_test && self.has_lost_an_import(path)? {
            Bearing::OnAllThatRan
        } else if is_test || !is_script_or_component(path) || Runner::of_config(path).is_some() {
            Bearing::Through(self.inventory.related(path, true)?)
        } else {
            Bearing::On(self.inventory.dependencies(path)?)
        })
    }

    /// Why the tests that ran `source` may be other ones now.
    fn cause(&self, source: &str, dated: &Dated, changes: &[Change]) -> Result<Option<String>> {
        let has_run = dated.record.lines_run() > 0;
        let may_have_lost_a_test = has_run && self.may_have_lost_a_test(source);
        if changes.is_empty() && !may_have_lost_a_test {
            return Ok(None);
        }
        let related = self.inventory.related(source, true)?;
        let bears_on_it = |Change { path, bearing }: &&Change| match bearing {
            _ if related.contains(path) || self.is_test(path) && is_own_test(path, source) => true,
            Bearing::Through(tests) => tests.iter().any(|test| related.contains(test)),
            Bearing::On(files) => files.iter().any(|file| file == source),
            Bearing::OnAllThatRan => has_run,
        };
        Ok(match changes.iter().find(bears_on_it) {
            Some(Change { path, .. }) => Some(format!(
                "its tests may run otherwise now, since {} was changed or deleted after it was written",
                code(path)
            )),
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

    /// A manifest or a lock file is rewritten by any install, and seldom changes what runs.
    fn edited_files(&mut self) -> Result<Vec<String>> {
        let (files, written) = (self.inventory.files(self.folder()), self.written());
        let (repo, report) = (&self.project.repo, self.report);
        let is_later = |path: &&String| {
            (is_script_or_component(path) || is_data(path))
                && (!is_folder_wide(path) || Runner::of_config(path).is_some())
                && is_written_after(&repo.absolute(path), report)
        };
        let mut edited = Vec::new();
        for path in files.par_iter().filter(is_later).collect::<Vec<_>>() {
            if self.later_writes.as_mut().map_or(Ok(true), |it| it.may_postdate(path, written))? {
                edited.push(path.clone());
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
