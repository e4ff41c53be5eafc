#![expect(clippy::unwrap_used, reason = "test helpers")]

use std::fs;

use acm_forest::{RepoKind, Repository};
use acm_runners::TestSetup;
use serde_json::{Value, json};
use tempfile::TempDir;

/// The folder and the command that run `lib/src/a b.test.ts`.
fn command(root: Value, member: Value) -> Option<String> {
    let dir = TempDir::new().unwrap();
    fs::create_dir(dir.path().join("lib")).unwrap();
    fs::write(dir.path().join("package.json"), root.to_string()).unwrap();
    fs::write(dir.path().join("lib/package.json"), member.to_string()).unwrap();
    let command =
        TestSetup::find(&Repository::new("cwd", dir.path(), RepoKind::Generic), "lib/src")?
            .run_files(&["lib/src/a b.test.ts"]);
    Some(format!("{}$ {}", command.dir, command.text))
}

#[test]
fn the_command_follows_the_script_and_the_package_manager() {
    let cases = [
        (
            "yarn@4.0.0",
            "backstage-cli package test --passWithNoTests",
            "yarn test --watchAll=false --runTestsByPath",
        ),
        (
            "npm@11.0.0",
            "jest --config jest.config.js",
            "npm test -- --watchAll=false --runTestsByPath",
        ),
        (
            "pnpm@9.0.0",
            "tsc && jest -c unit.js",
            "pnpm exec jest -c unit.js --watchAll=false --runTestsByPath",
        ),
        ("npm@11.0.0", "jest src --watch", "npx jest --watchAll=false --runTestsByPath"),
        ("pnpm@9.0.0", "vitest", "pnpm exec vitest run"),
        ("npm@11.0.0", "mocha -r tsx 'test/**'", "npx mocha -r tsx"),
        ("npm@11.0.0", "node --import tsx --test src/*.test.ts", "node --import tsx --test"),
        ("npm@11.0.0", "TZ=UTC mocha --exit", "TZ=UTC npx mocha --exit"),
        ("npm@11.0.0", "eslint . && jasmine", "npx jasmine"),
        ("npm@11.0.0", "react-scripts test", "npm test -- --watchAll=false --runTestsByPath"),
        ("bun@1.2.0", "jest", "bun run test --watchAll=false --runTestsByPath"),
    ];
    for (manager, script, expected) in cases {
        let found =
            command(json!({ "packageManager": manager }), json!({ "scripts": { "test": script } }));
        assert_eq!(found.unwrap(), format!("lib$ {expected} 'src/a b.test.ts'"));
    }
}

#[test]
fn a_package_without_a_script_is_run_from_the_root() {
    let found = command(
        json!({ "scripts": { "test": "turbo test" }, "devDependencies": { "vitest": "3" } }),
        json!({}),
    );
    assert_eq!(found.unwrap(), "$ npx vitest run 'lib/src/a b.test.ts'");
}

#[test]
fn tests_that_are_compiled_first_run_through_their_script() {
    assert_eq!(
        command(
            json!({}),
            json!({ "scripts": { "test": "tsc && node --test \"dist/**/*.test.js\"" } })
        )
        .unwrap(),
        "lib$ npm run test"
    );
}

#[test]
fn a_script_that_only_names_another_is_followed() {
    let found = command(
        json!({}),
        json!({ "scripts": { "test": "npm run unit", "unit": "jest -c u.js" } }),
    );
    assert_eq!(
        found.unwrap(),
        "lib$ npx jest -c u.js --watchAll=false --runTestsByPath 'src/a b.test.ts'"
    );
}

#[test]
fn no_runner_is_invented() {
    assert_eq!(command(json!({}), json!({ "scripts": { "test": "echo none" } })), None);
}
