//! Works out which of some files import which. This is far cheaper than the [`Graph`](crate::Graph), and
//! knows nothing of runner configs or other packages, so it informs a brief and never selects tests.

use std::collections::{HashMap, HashSet, VecDeque};

use acm_base::{Memo, paths};
use rayon::prelude::*;

use crate::modules::{Modules, without_extension};

pub struct Importers {
    files: Vec<String>,
    /// Each entry lists the files that import the file at that index and do not mock it.
    importers: Vec<Vec<usize>>,
}

impl Importers {
    /// `files` are in path order.
    pub(crate) fn among(modules: &Modules, files: Vec<String>) -> Self {
        let mut by_specifier: HashMap<&str, usize> = HashMap::new();
        for (index, file) in files.iter().enumerate() {
            let bare = without_extension(file);
            by_specifier.insert(bare, index);
            if let Some(dir) = bare.strip_suffix("/index") {
                by_specifier.entry(dir).or_insert(index);
            }
        }
        let by_name: Memo<Option<usize>> = Memo::default();
        let find = |from: &str, module: &str| {
            if module.starts_with('.') {
                let path = paths::normalize(&paths::join(paths::parent(from), module));
                by_specifier.get(without_extension(&path)).copied()
            } else {
                *by_name.get(module, || {
                    // Resolving is slow, and needless for a package that has no file among these.
                    let is_elsewhere = match modules.package_named(paths::parent(from), module) {
                        Some((dir, _)) => !files.iter().any(|file| paths::contains(&dir, file)),
                        None => modules.repo.is_dependency(from, module),
                    };
                    if is_elsewhere {
                        return None;
                    }
                    let resolved = modules.resolve(from, module).files;
                    resolved.iter().find_map(|file| files.binary_search(file).ok())
                })
            }
        };
        let imported: Vec<HashSet<usize>> = files
            .par_iter()
            .map(|file| {
                let Ok(source) = modules.store.get(file) else { return HashSet::new() };
                let targets = |is_mocked: bool| -> HashSet<usize> {
                    let imports =
                        source.imports().iter().filter(|import| import.is_mocked == is_mocked);
                    imports.filter_map(|import| find(file, &import.module)).collect()
                };
                &targets(false) - &targets(true)
            })
            .collect();
        let mut importers = vec![Vec::new(); files.len()];
        for (importer, targets) in imported.iter().enumerate() {
            targets.iter().for_each(|&target| importers[target].push(importer));
        }
        Self { files, importers }
    }

    /// Gives the files that load `path`, directly or not, with their distances. The nearest comes first.
    pub fn of(&self, path: &str) -> Vec<(&str, usize)> {
        let start = self.files.binary_search_by(|file| file.as_str().cmp(path)).ok();
        let mut seen: HashSet<usize> = start.into_iter().collect();
        let mut queue: VecDeque<(usize, usize)> =
            start.map(|start| (start, 0)).into_iter().collect();
        let mut found = Vec::new();
        while let Some((file, distance)) = queue.pop_front() {
            for &importer in self.importers[file].iter().filter(|&&importer| seen.insert(importer))
            {
                found.push((self.files[importer].as_str(), distance + 1));
                queue.push_back((importer, distance + 1));
            }
        }
        found
    }
}
