//! Tables of small repositories, and what the inventory says of them. No runner is started.

mod configs;
mod diffs;
mod evaluator;
mod imports;
mod titles_and_states;

use acm_base::{Boundary, Cancel};
use acm_forest::{RepoKind, Repository};
use acm_inventory::{ScanOptions, ScannedFile, Scanner};
use acm_source::{Cache, Store};

/// Each entry is a path and its text.
type Files<'a> = &'a [(&'a str, &'a str)];

/// Writes `files` into a temporary repository, and gives `ask` its scanner.
fn with_scanner<T>(files: Files, ask: impl FnOnce(&Scanner) -> T) -> T {
    let folder = tempfile::tempdir().expect("there is a temporary folder");
    let root = acm_base::paths::canonical(folder.path()).expect("the folder exists");
    let repo = Repository::new("cwd", &root, RepoKind::Generic);
    for (path, text) in files {
        std::fs::create_dir_all(repo.absolute(acm_base::paths::parent(path)))
            .and_then(|()| std::fs::write(repo.absolute(path), text))
            .expect("the file is written");
    }
    let cache = Cache::default();
    let store = Store::new(&root, Boundary::default(), &cache);
    ask(&Scanner::new(&repo, &store, &Cancel::default(), ""))
}

fn scan(scanner: &Scanner) -> Vec<ScannedFile> {
    let options = ScanOptions { expands_cases: true, ..ScanOptions::default() };
    scanner.scan(&options).expect("the scan is not cancelled")
}

/// Scans one test file that holds `code`, beside `others`.
fn scanned(code: &str, others: Files) -> ScannedFile {
    let files = [&[("a.test.ts", code)], others].concat();
    with_scanner(&files, scan).pop().expect("the file is listed")
}

/// Fails once, with every row whose answer is not the expected one.
#[track_caller]
fn check<Input: std::fmt::Debug>(rows: &[(Input, &str)], answer: impl Fn(&Input) -> String) {
    let mut wrong = Vec::new();
    for (input, expected) in rows {
        let actual = answer(input);
        if actual != *expected {
            wrong.push(format!("{input:?}\n  expected: {expected}\n    actual: {actual}"));
        }
    }
    assert!(wrong.is_empty(), "\n{}", wrong.join("\n"));
}
