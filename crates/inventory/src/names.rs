//! Tells from a test's path which source file it is about.

use acm_base::paths;
use acm_base::test_paths::TEST_FOLDERS;

/// Whether an import looks like a helper for tests, and not like the code under test.
pub fn is_test_support(specifier: &str) -> bool {
    let specifier = specifier.to_lowercase();
    ["test", "fixture", "helper", "harness", "setup"].iter().any(|word| specifier.contains(word))
}

/// Gives the names that a test's source may have, the longest first. For `price.integration.test.ts` they
/// are `price.integration` and `price`.
fn subject_names(test: &str) -> impl Iterator<Item = &str> {
    let name = paths::stem(test);
    let name = name.strip_suffix(".test").or_else(|| name.strip_suffix(".spec")).unwrap_or(name);
    let unqualified = name
        .rsplit_once('.')
        .filter(|(_, last)| ["integration", "api", "unit", "contract", "e2e"].contains(last));
    std::iter::once(name).chain(unqualified.map(|(name, _)| name))
}

/// Gives `router` for `Routers.ts` and for `router.api.test.ts`.
pub(crate) fn loose_name(path: &str) -> String {
    let first = paths::file_name(path).split('.').next().unwrap_or_default();
    first.trim_start_matches('+').trim_end_matches('s').to_lowercase()
}

/// Gives the parts of a folder's path without `src` and any test folder.
fn mirrored(dir: &str) -> Vec<&str> {
    dir.split('/')
        .filter(|folder| !folder.is_empty() && *folder != "src" && !TEST_FOLDERS.contains(folder))
        .collect()
}

/// Whether `test` is named for `source`, and lies beside it or in a test folder that mirrors its own.
pub fn is_own_test(test: &str, source: &str) -> bool {
    subject_names(test).any(|name| name == paths::stem(source).trim_start_matches('+'))
        && mirrored(paths::parent(test)) == mirrored(paths::parent(source))
}

/// Whether `test` has the name of `source`, wherever it lies.
pub fn is_namesake(test: &str, source: &str) -> bool {
    loose_name(source) != "index" && subject_names(test).any(|name| name == paths::stem(source))
}

/// Whether `test` is the one spec of a folder that holds `source`, as `cart/index.test.ts` and `test/cart.test.ts`
/// are for `src/cart/fee.ts`.
pub fn is_test_of_its_module(test: &str, source: &str) -> bool {
    let (home, folders) = (mirrored(paths::parent(test)), mirrored(paths::parent(source)));
    let Some(below) = folders.strip_prefix(&home[..]) else { return false };
    let is_module =
        |name: &str| name == "index" || home.last() == Some(&name) || below.first() == Some(&name);
    subject_names(test).any(is_module)
}

/// Gives the paths that the source of `test` may have, the likeliest first.
pub fn subject_of(test: &str) -> impl Iterator<Item = String> {
    let dir = paths::parent(test);
    let dir = if TEST_FOLDERS.contains(&paths::file_name(dir)) { paths::parent(dir) } else { dir };
    let endings = [paths::extension(test), "ts", "tsx"];
    subject_names(test)
        .flat_map(move |name| endings.map(|ending| paths::join(dir, &format!("{name}.{ending}"))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_module_has_its_spec_inside_it_or_under_its_name() {
        for (test, expected) in [
            ("src/cart/index.test.ts", true),
            ("src/cart/__tests__/cart.spec.ts", true),
            ("test/cart.test.ts", true),
            ("src/cart/tax.test.ts", false),
            ("src/user/index.test.ts", false),
            ("test/user.test.ts", false),
        ] {
            assert_eq!(is_test_of_its_module(test, "src/cart/fee.ts"), expected, "{test}");
        }
    }

    #[test]
    fn a_test_belongs_to_one_source() {
        for test in [
            "p/src/a/cart.test.tsx",
            "p/src/a/__tests__/cart.spec.ts",
            "p/test/a/cart.integration.test.ts",
        ] {
            assert!(is_own_test(test, "p/src/a/cart.ts"), "{test}");
        }
        for test in
            ["p/src/a/cartItem.test.ts", "p/src/b/cart.test.ts", "p/src/a/cart.service.test.ts"]
        {
            assert!(!is_own_test(test, "p/src/a/cart.ts"), "{test}");
        }
    }
}
