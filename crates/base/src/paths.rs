//! Repository-relative paths: `/`-separated, with `""` for the root.

use std::path::{Path, PathBuf};

pub fn join(dir: &str, name: &str) -> String {
    match (dir, name) {
        ("", only) | (only, "") => only.to_owned(),
        _ => format!("{dir}/{name}"),
    }
}

/// Works like `rsplit_once`, whose search takes longer to set up than a path takes to walk.
fn split_at_last(path: &str, mark: u8) -> Option<(&str, &str)> {
    let at = path.bytes().rposition(|byte| byte == mark)?;
    Some((&path[..at], &path[at + 1..]))
}

pub fn parent(path: &str) -> &str {
    split_at_last(path, b'/').map_or("", |(dir, _)| dir)
}

pub fn file_name(path: &str) -> &str {
    split_at_last(path, b'/').map_or(path, |(_, name)| name)
}

/// Gives the file name without its last extension.
pub fn stem(path: &str) -> &str {
    let name = file_name(path);
    split_at_last(name, b'.').map_or(name, |(stem, _)| stem)
}

pub fn extension(path: &str) -> &str {
    split_at_last(file_name(path), b'.').map_or("", |(_, extension)| extension)
}

/// Gives `dir`, then each folder above it, ending with the root.
pub fn ancestors(dir: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(dir), |dir| (!dir.is_empty()).then(|| parent(dir)))
}

/// Gives what follows `dir` in `path`, if `path` is `dir` or lies under it.
pub fn below<'a>(dir: &str, path: &'a str) -> Option<&'a str> {
    match path.strip_prefix(dir)? {
        rest if dir.is_empty() || rest.is_empty() => Some(rest),
        rest => rest.strip_prefix('/'),
    }
}

pub fn contains(dir: &str, path: &str) -> bool {
    below(dir, path).is_some()
}

/// Whether any folder on the way to `path` has one of `names`.
pub fn has_folder(path: &str, names: &[&str]) -> bool {
    parent(path).split('/').any(|folder| names.contains(&folder))
}

/// Gives the way from the folder `from` to `path`, with `..` where needed.
pub fn relative(from: &str, path: &str) -> String {
    let shared = ancestors(from).enumerate().find_map(|(up, dir)| Some((up, below(dir, path)?)));
    shared.map_or_else(|| path.to_owned(), |(up, rest)| format!("{}{rest}", "../".repeat(up)))
}

/// The root reads as `.`.
pub fn display(dir: &str) -> &str {
    if dir.is_empty() { "." } else { dir }
}

/// Turns `\` into `/` and resolves `.` and `..` without touching the disk.
pub fn normalize(path: &str) -> String {
    let mut parts: Vec<&str> = Vec::new();
    for part in path.split(['/', '\\']) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let root = if path.starts_with(['/', '\\']) { "/" } else { "" };
    format!("{root}{}", parts.join("/"))
}

/// Makes `path` relative to `root`, if it lies inside it.
pub fn inside(root: &Path, path: &Path) -> Option<String> {
    let parts: Vec<_> =
        path.strip_prefix(root).ok()?.iter().map(|part| part.to_string_lossy()).collect();
    Some(parts.join("/"))
}

/// Writes `path` as answers show it: relative if it lies inside `root`, and otherwise as it is.
pub fn shown(root: &Path, path: &Path) -> String {
    inside(root, path).unwrap_or_else(|| path.display().to_string())
}

pub fn absolute(root: &Path, path: &str) -> PathBuf {
    let mut whole = root.to_owned();
    whole.extend(path.split('/').filter(|part| !part.is_empty()));
    whole
}

/// Expands a leading `~`.
pub fn with_home(path: &str) -> PathBuf {
    match (Path::new(path).strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}

/// Resolves symbolic links, without the `\\?\` prefix that git and Node do not use on Windows.
pub fn canonical(path: &Path) -> std::io::Result<PathBuf> {
    let real = path.canonicalize()?;
    Ok(real.to_str().and_then(without_verbatim_prefix).map_or(real, PathBuf::from))
}

fn without_verbatim_prefix(path: &str) -> Option<String> {
    let rest = path.strip_prefix(r"\\?\")?;
    Some(rest.strip_prefix(r"UNC\").map_or_else(|| rest.to_owned(), |share| format!(r"\\{share}")))
}

/// The ending of the files that a check keeps in a results folder. They are no part of a change, or of what tests read.
pub const RESULT_ENDING: &str = "check-result";

pub fn is_carried_result(path: &str) -> bool {
    extension(path) == RESULT_ENDING
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_contains_only_whole_segments() {
        assert!(
            contains("a/cart", "a/cart/x.ts") && contains("a/cart", "a/cart") && contains("", "a")
        );
        assert!(!contains("a/cart", "a/cart-backend/x.ts"));
    }

    #[test]
    fn windows_paths_are_spelt_as_node_spells_them() {
        assert_eq!(without_verbatim_prefix(r"\\?\C:\a").as_deref(), Some(r"C:\a"));
        assert_eq!(without_verbatim_prefix(r"\\?\UNC\host\a").as_deref(), Some(r"\\host\a"));
        assert_eq!(without_verbatim_prefix("/a"), None);
    }

    #[test]
    fn relative_paths_climb() {
        assert_eq!(relative("a/b/c", "a/d/e.ts"), "../../d/e.ts");
        assert_eq!(relative("", "a.ts"), "a.ts");
    }

    #[test]
    fn normalizing_keeps_leading_dots() {
        assert_eq!(normalize(r"..\a\.\b\..\c.ts"), "../a/c.ts");
        assert_eq!(normalize("/ci//a/"), "/ci/a");
    }
}
