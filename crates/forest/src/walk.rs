use std::path::Path;
use std::sync::mpsc;

use acm_base::{Cancel, paths};
use ignore::{WalkBuilder, WalkState};

const NEVER_SOURCE: &[&str] = &["node_modules", ".git", ".yarn"];

/// The regular files under `dir` that git would not ignore and that `wanted` accepts, in path order.
/// Symbolic links and nested repositories are not entered.
pub fn files_under(
    root: &Path,
    dir: &str,
    cancel: &Cancel,
    wanted: impl Fn(&str) -> bool + Sync,
) -> Vec<String> {
    let mut walk = WalkBuilder::new(paths::absolute(root, dir));
    walk.hidden(false).ignore(false).threads(rayon::current_num_threads()).filter_entry(|entry| {
        let is_dir = entry.file_type().is_some_and(|kind| kind.is_dir());
        !is_dir
            || !(NEVER_SOURCE.iter().any(|name| entry.file_name() == *name)
                || entry.path().join(".git").exists())
    });
    let (sender, found) = mpsc::channel();
    walk.build_parallel().run(|| {
        Box::new(|entry| {
            let file =
                entry.ok().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
            let path =
                file.and_then(|file| paths::inside(root, file.path())).filter(|path| wanted(path));
            let is_sent = path.is_none_or(|path| sender.send(path).is_ok());
            if is_sent && !cancel.is_cancelled() { WalkState::Continue } else { WalkState::Quit }
        })
    });
    let mut files: Vec<String> = found.try_iter().collect();
    files.sort();
    files
}

/// The names of the folders in `dir`, sorted, without hidden ones and installed packages.
pub(crate) fn folders_in(dir: &Path) -> Vec<String> {
    let entries = dir.read_dir().into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    let mut names: Vec<String> =
        folders.filter_map(|entry| entry.file_name().into_string().ok()).collect();
    names.retain(|name| !name.starts_with('.') && name != "node_modules");
    names.sort();
    names
}
