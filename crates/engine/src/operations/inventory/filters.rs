use acm_base::{Error, ErrorCode, Result, paths, prose};
use acm_inventory::{Graph, Pattern, ScannedFile, State, Test, Vocabularies};
use schemars::JsonSchema;
use serde::Deserialize;

use super::Scan;

const NONE_RELATED: &str = "No test that the filters keep imports these files. One that reads \
    them at run time, or drives them through a browser, is not seen.";

/// Filters intersect, and the values of a list are alternatives.
#[derive(Deserialize, JsonSchema)]
pub(crate) struct Filters {
    /// Any of these states.
    states: Option<Vec<State>>,
    /// Any of these tags.
    tags: Option<Vec<String>>,
    /// Regex on fullName, any case.
    grep: Option<String>,
    /// Changed files, from the repository root: keeps the tests that load them.
    related: Option<Vec<String>>,
}

pub(super) struct Found<'a> {
    pub test: &'a Test,
    pub file: &'a ScannedFile,
    /// The imports that lead from the test file to the changed one. Without `related` there are none.
    pub chain: Vec<String>,
}

/// An empty list, like an absent one, filters nothing.
pub(super) fn allows<T>(wanted: &Option<Vec<T>>, holds: impl FnMut(&T) -> bool) -> bool {
    wanted.as_ref().is_none_or(|wanted| wanted.is_empty() || wanted.iter().any(holds))
}

impl Filters {
    pub(super) fn has_related(&self) -> bool {
        self.related.as_ref().is_some_and(|files| !files.is_empty())
    }

    fn changed_files(&self, scan: &Scan) -> Result<Vec<String>> {
        let (repo, cwd) = (&scan.project.repo, &scan.project.cwd);
        let resolve = |given: &String| {
            let path = paths::inside(&repo.root, given.as_ref())
                .unwrap_or_else(|| paths::normalize(given));
            if path.starts_with('/') || paths::contains("..", &path) {
                return Err(Error::new(
                    ErrorCode::InvalidPath,
                    format!("`related` names a file outside the repository: {given}"),
                    "Pass paths as `git diff --name-only` prints them.",
                ));
            }
            // A path from `cwd` would otherwise pass for a deleted file, and select nothing.
            let from_cwd = paths::join(cwd, &path);
            let is_from_cwd = repo.absolute(&from_cwd).exists() && !repo.absolute(&path).exists();
            Ok(if is_from_cwd { from_cwd } else { path })
        };
        self.related.iter().flatten().map(resolve).collect()
    }

    /// The tests that pass the filters, in the order of their files. With `related` the nearest come first, and
    /// only then is `graph` needed.
    pub(super) fn apply<'a>(
        &self,
        scan: &'a Scan,
        graph: Option<&Graph>,
    ) -> Result<Vec<Found<'a>>> {
        let refuse = |error| {
            Error::invalid_input(
                format!("`grep` is not a valid regular expression: {error}"),
                "Escape brackets and other signs with a backslash.",
            )
        };
        let grep = self
            .grep
            .as_ref()
            .map(|source| Pattern::new(source, "i").map_err(refuse))
            .transpose()?;
        let files = if self.has_related()
            && let Some(graph) = graph
        {
            let changed = self.changed_files(scan)?;
            let mut related = graph.related(&scan.files, &changed);
            Vocabularies::default().rank_behind_an_entry(
                &mut related,
                &changed,
                &scan.project.store,
            );
            related
        } else {
            scan.files.iter().map(|file| (file, Vec::new())).collect()
        };
        let keeps = |test: &&Test| {
            allows(&self.states, |state| *state == test.state)
                && allows(&self.tags, |wanted| {
                    test.tags
                        .iter()
                        .any(|tag| tag.trim_start_matches('@') == wanted.trim_start_matches('@'))
                })
                && grep.as_ref().is_none_or(|grep| grep.is_match(&test.full_name))
        };
        Ok(files
            .iter()
            .flat_map(|(file, chain)| {
                file.tests.iter().filter(keeps).map(|test| Found {
                    test,
                    file,
                    chain: chain.clone(),
                })
            })
            .collect())
    }

    /// Advice for a `related` file that no test was found for: its path may be mistyped, or it may be loaded
    /// unseen.
    pub(super) fn advice(&self, scan: &Scan, found: &[Found]) -> Option<String> {
        if !self.has_related() {
            return None;
        }
        let changed = self.changed_files(scan).ok()?;
        let absent: Vec<&String> =
            changed.iter().filter(|path| !scan.project.repo.absolute(path).exists()).collect();
        let is_imported =
            |path: &&String| found.iter().any(|found| found.chain.last() == Some(*path));
        if absent.iter().all(is_imported) {
            return found.is_empty().then(|| NONE_RELATED.to_owned());
        }
        let absent = prose::list(&absent, 5);
        Some(format!("These `related` files do not exist, so they count as deleted: {absent}."))
    }
}
