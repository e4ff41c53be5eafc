//! Tables of small repositories and configs, and what the forest says of them.

mod config;
mod repositories;

use std::path::Path;

use acm_base::paths;
use acm_forest::{Config, Repository, repository_at};

/// Each entry is a path, then a space and its text if it has any.
type Files<'a> = &'a [&'a str];

fn config(text: &str) -> acm_base::Result<Config> {
    Config::parse(text, Path::new("config.yaml"))
}

fn defaults() -> Config {
    config("").expect("the defaults are valid")
}

/// Writes `files` into a temporary folder, and gives `ask` the repository that is found there.
fn with_repository<T>(files: Files, ask: impl FnOnce(&Repository) -> T) -> T {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let root = folder.path().join("shop");
    for file in files {
        let (path, text) = file.split_once(' ').unwrap_or((file, "{}"));
        std::fs::create_dir_all(root.join(paths::parent(path))).expect("the folder is made");
        std::fs::write(root.join(path), text).expect("the file is written");
    }
    ask(&repository_at(&root, &defaults()))
}
