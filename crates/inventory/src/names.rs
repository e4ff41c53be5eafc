//! What a test's path says about its subject.

use acm_base::paths;
use acm_base::test_paths::TEST_FOLDERS;

/// Whether an import looks like a helper for tests, and not like the code under test.
pub fn is_test_support(specifier: &str) -> bool {
    let specifier = specifier.to_lowercase();
    ["test", "fixture", "helper", "harness", "setup"].iter().any(|word| specifier.contains(word))
}

/// `price` for `price.integration.test.ts`, and `user.service` for `user.service.spec.ts`, as candidates
/// from the longest to the shortest.
fn subject_names(test: &str) -> impl Iterator<Item = &str> {
    let name = paths::stem(test);
    let name = name.strip_suffix(".test").or_else(|| name.strip_suffix(".spec")).unwrap_or(name);
    let unqualified = name
        .rsplit_once('.')
        .filter(|(_, last)| ["integration", "api", "unit", "contract", "e2e"].contains(last));
    std::iter::once(name).chain(unqualified.map(|(name, _)| name))
}

/// `router` for `Routers.ts` and for `router.api.test.ts`.
pub(crate) fn loose_name(path: &str) -> String {
    let first = paths::file_name(path).split('.').next().unwrap_or_default();
    first.trim_start_matches('+').trim_end_matches('s').to_lowercase()
}

/// The folder that a test's folder stands for, with `src` and any test folder left out.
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

/// The paths that the source of `test` may have, likeliest first.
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
