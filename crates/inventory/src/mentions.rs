//! Finds the code that names a file in a text, as it does to read that file or to start it.

use std::collections::HashSet;

use acm_base::paths;
use acm_forest::Repository;
use acm_source::{Source, is_script};

use crate::Graph;

/// Code without any of these words neither opens a file nor starts a program.
const SIGNS_OF_A_PATH: [&str; 11] = [
    "fs'",
    "fs\"",
    "fs/",
    "fs-",
    "path",
    "Path",
    "dirname",
    "import.meta",
    "exec",
    "spawn",
    "fork",
];

pub(crate) struct Names {
    files: HashSet<String>,
    /// A test may list the folder of a file that nothing imports.
    folders: HashSet<String>,
}

impl Names {
    pub fn of(changed: &[String], repo: &Repository, graph: &Graph) -> Self {
        let mut names = Self { files: HashSet::new(), folders: HashSet::new() };
        for path in changed {
            names.files.insert(paths::file_name(path).to_owned());
            let folder = paths::parent(path);
            let is_plain = folder == repo.package_of(path).dir || paths::file_name(folder) == "src";
            if !graph.has(path) && !is_plain && !is_script(path) {
                names.folders.insert(paths::file_name(folder).to_owned());
            }
        }
        names
    }

    pub fn are_in(&self, source: &Source) -> bool {
        let is_import = |text: &&str| source.imports().iter().any(|import| import.module == *text);
        let names_one = |text: &&str| {
            text.split(['/', ' ']).any(|part| self.files.contains(part))
                || !text.contains(' ') && text.split('/').any(|part| self.folders.contains(part))
        };
        let texts = source.text.split(['\'', '"', '`']).filter(|text| !text.contains('\n'));
        SIGNS_OF_A_PATH.iter().any(|sign| source.text.contains(sign))
            && texts.filter(names_one).any(|text| !is_import(&text))
    }
}
