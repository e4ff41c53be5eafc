//! The names by which repositories mark their tests. Every crate takes them from here.

use crate::paths;

/// These hold tests that run in a process. The commonest comes first.
pub const TEST_FOLDERS: &[&str] = &["test", "tests", "spec", "__tests__"];
/// These hold tests that drive a browser.
pub const BROWSER_FOLDERS: &[&str] = &["e2e-tests", "e2e", "cypress"];
/// These hold what tests use, and say so even among the sources.
pub const SUPPORT_FOLDERS: &[&str] =
    &["__fixtures__", "__mocks__", "__snapshots__", "__testUtils__", "test-utils", "testUtils"];

const TEST_MARKS: &[&str] = &[".test.", ".spec.", ".e2e-spec.", ".cy."];

pub fn is_named_as_test(path: &str) -> bool {
    TEST_MARKS.iter().any(|mark| paths::file_name(path).contains(mark))
}
