//! The names by which repositories mark their tests. Every crate takes them from here.

use crate::paths;

/// These folders hold tests that run in a process. The commonest comes first.
pub const TEST_FOLDERS: &[&str] = &["test", "tests", "spec", "__tests__"];
/// These folders hold tests that drive a browser.
pub const BROWSER_FOLDERS: &[&str] = &["e2e-tests", "e2e", "cypress"];
/// These folders hold what tests use, even when they lie among the sources.
pub const SUPPORT_FOLDERS: &[&str] =
    &["__fixtures__", "__mocks__", "__snapshots__", "__testUtils__", "test-utils", "testUtils"];

const TEST_MARKS: &[&str] = &["test", "spec", "e2e-spec", "cy"];

pub fn is_named_as_test(path: &str) -> bool {
    paths::stem(path).split('.').skip(1).any(|part| TEST_MARKS.contains(&part))
}
