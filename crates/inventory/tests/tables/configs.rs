use crate::{check, with_scanner};

const CANDIDATES: [&str; 6] = [
    "dist/a.test.js",
    "e2e/b.spec.ts",
    "src/__tests__/c.js",
    "src/d.test.ts",
    "test/e.js",
    "test/deep/f.js",
];

/// Gives the first letter of each candidate that a config runs, and then the configs' diagnostics.
fn selection(&(path, text): &(&str, &str)) -> String {
    let mut files = CANDIDATES.map(|path| (path, "")).to_vec();
    files.push((path, text));
    with_scanner(&files, |scanner| {
        let mut found = String::new();
        for path in CANDIDATES {
            let mut configs = scanner.configs.iter();
            if configs.any(|config| !config.projects_running(path, &format!("/{path}")).is_empty())
            {
                found += &acm_base::paths::file_name(path)[..1];
            }
        }
        for diagnostic in scanner.diagnostics_of_configs(None) {
            found += &format!(" {}", diagnostic.code);
        }
        found
    })
}

fn check_exports(path: &str, rows: &[(&str, &str)]) {
    check(rows, |config| selection(&(path, &format!("export default {config}"))));
}

#[test]
fn jest_selects_files() {
    let rows = [
        ("{}", "abcd"),
        ("{ roots: ['<rootDir>/src'] }", "cd"),
        ("async () => ({ rootDir: 'e2e' })", "b"),
        ("{ testMatch: ['**/*.ts', '!**/e2e/**'] }", "d"),
        ("{ testMatch: ['!**/e2e/**', '**/*.ts'] }", "bd"),
        ("{ testMatch: ['src/*.ts'] }", ""),
        ("{ testRegex: '/test/.*js$', testPathIgnorePatterns: ['deep'] }", "e"),
        ("{ moduleFileExtensions: ['js'] }", "ac"),
        ("{ projects: [{ rootDir: 'e2e' }, '<rootDir>/dist'] }", "ab"),
        ("{ testMatch: [process.env.CI ? '**/e.js' : '**/f.js'] }", "ef"),
        ("{ testPathIgnorePatterns: [process.env.CI ? 'src' : 'e2e'] }", "abcd"),
        ("{ testMatch: [load(), '**/e.js'] }", "e config-value-unknown"),
        ("{ testMatch: load() }", "abcd config-value-unknown"),
        ("{", "abcd parse-error config-value-unknown"),
    ];
    check_exports("jest.config.js", &rows);
}

#[test]
fn vitest_selects_files() {
    let rows = [
        ("{}", "abd"),
        ("{ test: { include: ['test/**/*.js'], exclude: ['test/deep'] } }", "e"),
        ("{ test: { include: [] } }", ""),
        ("{ test: { dir: 'src' } }", "d"),
        ("{ test: { include: ['**/*.(spec|test).ts'] } }", "bd"),
        ("mergeConfig({ test: { include: ['e2e/*'] } }, { test: { include: ['dist/*'] } })", "ab"),
        ("{ test: { exclude: ['e2e'], projects: [{ extends: true }] } }", "ad"),
        ("{ test: { exclude: ['e2e'], projects: [{}] } }", "abd"),
        ("{ test: { projects: ['absent/*'] } }", "abd config-value-unknown"),
    ];
    check_exports("vitest.config.ts", &rows);
}

#[test]
fn playwright_selects_files() {
    let rows = [
        ("{ testDir: './e2e' }", "b"),
        ("{ testMatch: '*.SPEC.ts' }", "b"),
        ("{ testIgnore: /dist/ }", "bd"),
        ("{ testDir: 'e2e', projects: [{}, { testDir: 'src' }] }", "bd"),
    ];
    check_exports("playwright.config.ts", &rows);
}

#[test]
fn other_configs_and_scripts_select_files() {
    let rows = [
        ((".mocharc.yml", "recursive: true"), "ef"),
        ((".mocharc.json", r#"{ "spec": "**/*.ts", "ignore": "e2e/**" }"#), "d"),
        (("package.json", r#"{ "scripts": { "test": "mocha" } }"#), "e"),
        (("package.json", r#"{ "scripts": { "test": "mocha --recursive src" } }"#), "c"),
        (("package.json", r#"{ "scripts": { "test": "node --test" } }"#), "adef"),
        (("package.json", r#"{ "scripts": { "test": "jest --roots e2e" } }"#), "b"),
        (("package.json", r#"{ "scripts": { "test": "backstage-cli package test" } }"#), "d"),
        (("package.json", r#"{ "scripts": { "test": "react-scripts test" } }"#), "cd"),
        (("package.json", r#"{ "jest": { "rootDir": "dist" } }"#), "a"),
        (
            (
                "package.json",
                r#"{ "scripts": { "test": "vitest" }, "devDependencies": { "vitest": "^3" } }"#,
            ),
            "bd",
        ),
        (("spec/support/jasmine.json", r#"{ "spec_dir": "test", "spec_files": ["*.js"] }"#), "e"),
        (("cypress.config.ts", "export default { e2e: { specPattern: 'e2e/*' } }"), "b"),
        (("wdio.conf.js", "exports.config = { specs: ['test/**'], exclude: ['**/e.js'] }"), "f"),
        (("bunfig.toml", "[test]\nroot = 'src'"), "d"),
        (("vite.config.ts", "export default { build: {} }"), ""),
    ];
    check(&rows, selection);
}

#[test]
fn a_file_is_left_out_only_where_its_config_is_known() {
    let rows = [("['**/b.js']", "0 tests, file-not-run"), ("['**/b.js', load()]", "1 tests, ")];
    check(&rows, |globs| {
        let config = format!("export default {{ testMatch: {globs} }}");
        let file = crate::scanned("test('a', () => {})", &[("jest.config.js", &config)]);
        let codes: String = file.diagnostics.iter().map(|diagnostic| diagnostic.code).collect();
        format!("{} tests, {codes}", file.tests.len())
    });
}
