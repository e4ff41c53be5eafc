//! Which project wrote a report that does not lie in its folder, as under Nx.

use std::path::Path;

use acm_base::text::MIB;
use acm_base::{Boundary, paths};
use acm_coverage::Claim;

/// The starts of the names of files that may say where a project's reports go.
const CONFIGS: &[&str] =
    &["jest.", "vitest.", "vite.", "project.json", "package.json", ".nycrc", ".c8rc"];

pub(crate) struct ReportPlace<'a> {
    pub root: &'a Path,
    pub boundary: &'a Boundary,
    /// The folder that holds the report.
    pub folder: &'a str,
    /// The nearest project at or above `folder`.
    pub home: &'a str,
}

impl<'a> ReportPlace<'a> {
    /// The folder below `home`, and the path inside that: `coverage` and `libs/a`.
    fn inner(&self) -> Option<&'a str> {
        Some(paths::below(self.home, self.folder)?.split_once('/')?.1)
    }

    /// Whether the report lies right in a folder such as `coverage`, where a runner puts its own project's.
    pub fn is_usual(&self) -> bool {
        self.inner().is_none()
    }

    /// Returns `libs/a` for `coverage/libs/a`, where that folder exists.
    pub fn mirrored_folder(&self) -> Option<String> {
        let folder = paths::join(self.home, self.inner()?);
        paths::absolute(self.root, &folder).is_dir().then_some(folder)
    }

    pub fn claim_of(&self, project: &str) -> Option<Claim> {
        if self.is_named_in_config(project) {
            return Some(Claim::ByConfig);
        }
        let is_mirrored =
            project == self.inner()? || project.ends_with(&format!("/{}", self.inner()?));
        is_mirrored.then_some(Claim::ByPlace)
    }

    /// Looks for the report's folder among the words of the configs, whichever key holds it.
    fn is_named_in_config(&self, project: &str) -> bool {
        let entries =
            paths::absolute(self.root, project).read_dir().into_iter().flatten().flatten();
        let configs = entries.filter(|entry| {
            CONFIGS.iter().any(|start| entry.file_name().to_string_lossy().starts_with(start))
        });
        let names_it = |word: &str| {
            let word = word.replace("<rootDir>", ".").replace("{projectRoot}", project);
            let path = match word.strip_prefix("{workspaceRoot}/") {
                Some(from_root) => paths::join(self.home, from_root),
                None => paths::join(project, &word),
            };
            paths::normalize(&path) == self.folder
        };
        configs
            .filter_map(|entry| self.boundary.read(&entry.path(), MIB).ok())
            .any(|text| text.split(['"', '\'', '`', '=', ' ', '\n']).any(names_it))
    }
}
