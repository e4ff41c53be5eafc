//! Finds the config file, and expands the paths in it.

use std::env;
use std::path::{Path, PathBuf};

use acm_base::paths;

/// A config file or a forest is looked for this many folders up, which reaches above any real package.
pub(crate) const MAX_FOLDERS_UP: usize = 12;
pub(super) const VARIABLE: &str = "AUTOMATION_COVERAGE_CONFIG";
const NAMES: [&str; 2] = [".automation-coverage.yaml", "automation-coverage.yaml"];

/// The first file that exists wins. A file that the variable names counts even if it is missing, so that it
/// is reported.
pub(super) fn find(cwd: &Path) -> Option<PathBuf> {
    if let Some(named) = env::var(VARIABLE).ok().filter(|named| !named.is_empty()) {
        return Some(cwd.join(expand(&named).unwrap_or_else(|_| PathBuf::from(&named))));
    }
    let nearby =
        cwd.ancestors().take(MAX_FOLDERS_UP).flat_map(|dir| NAMES.map(|name| dir.join(name)));
    let personal = env::home_dir().map(|home| home.join(".config/automation-coverage/config.yaml"));
    nearby.chain(personal).find(|file| file.is_file())
}

/// Expands `~` and `${VAR}`, or says why it cannot.
pub(super) fn expand(path: &str) -> Result<PathBuf, String> {
    if path.contains('<') && path.contains('>') {
        return Err("it still holds a <placeholder>".to_owned());
    }
    let mut expanded = String::new();
    let mut rest = path;
    while let Some((before, (name, after))) =
        rest.split_once("${").and_then(|(before, open)| Some((before, open.split_once('}')?)))
    {
        let value = env::var(name)
            .ok()
            .filter(|value| !value.is_empty())
            .ok_or_else(|| format!("{name} is not set"))?;
        expanded += before;
        expanded += &value;
        rest = after;
    }
    expanded += rest;
    Ok(paths::with_home(&expanded))
}
