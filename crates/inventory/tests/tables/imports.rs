use crate::{Files, check, scan, with_scanner};

/// Gives the files that a test loads when it imports `specifier`, apart from its runner's config.
fn loaded(specifier: &str, others: Files) -> String {
    let code = format!("import '{specifier}'; test('a', () => {{}});");
    with_scanner(&[&[("a.test.ts", code.as_str())], others].concat(), |scanner| {
        let graph = scanner.graph(&scan(scanner)).expect("the scan is not cancelled");
        let mut files = graph.dependencies("a.test.ts");
        files.retain(|path| !path.contains(".config."));
        files.join(" ")
    })
}

#[test]
fn a_path_or_a_package_name_leads_to_its_source() {
    let files = [
        (
            "package.json",
            r##"{ "workspaces": ["libs/*"], "imports": { "#fee": "./src/fee.ts" } }"##,
        ),
        ("src/fee.ts", ""),
        ("src/cart/index.tsx", ""),
        ("src/lib/store.ts", ""),
        (
            "libs/tax/package.json",
            r#"{ "name": "@shop/tax", "exports": { ".": "./dist/main.js", "./*": "./dist/esm/*.js" } }"#,
        ),
        ("libs/tax/src/main.ts", ""),
        ("libs/tax/src/rates.ts", ""),
        ("node_modules/installed/index.js", ""),
    ];
    let rows = [
        ("./src/fee.js", "src/fee.ts"),
        ("./src/fee?raw", "src/fee.ts"),
        ("./src/cart", "src/cart/index.tsx"),
        ("./dist/fee", "src/fee.ts"),
        ("#fee", "src/fee.ts"),
        ("@/fee", "src/fee.ts"),
        ("$lib/store", "src/lib/store.ts"),
        ("@shop/tax", "libs/tax/src/main.ts"),
        ("@shop/tax/rates", "libs/tax/src/rates.ts"),
        ("installed", ""),
        ("./node_modules/installed", ""),
    ];
    check(&rows, |specifier| loaded(specifier, &files));
}

#[test]
fn a_config_renames_an_import() {
    let base = ("base.json", r#"{ "compilerOptions": { "paths": { "app/*": ["one/*"] } }, }"#);
    let rows = [
        (("tsconfig.json", r#"{ "extends": ["not-installed", "./base"] }"#), "one/fee.ts"),
        (
            (
                "tsconfig.json",
                r#"{ "extends": "./base", "compilerOptions": { "paths": { "*": ["one/fee"], "app/*": ["two/*"] } } }"#,
            ),
            "two/fee.ts",
        ),
        (("tsconfig.json", r#"{ "references": [{ "path": "./base.json" }] }"#), "one/fee.ts"),
        (
            (
                "tsconfig.json",
                r#"{ "references": [{ "path": "./base.json" }], "compilerOptions": {} }"#,
            ),
            "",
        ),
        (("tsconfig.json", r#"{ "extends": "./tsconfig.json" }"#), ""),
        (
            (
                "jest.config.js",
                "export default { moduleNameMapper: { '^app/(.*)': '<rootDir>/two/$1' } }",
            ),
            "two/fee.ts",
        ),
        (
            ("vitest.config.ts", "export default { resolve: { alias: { app: '/two' } } }"),
            "two/fee.ts",
        ),
        (
            ("svelte.config.js", "export default { kit: { alias: { 'app/*': 'two/*' } } }"),
            "two/fee.ts",
        ),
    ];
    check(&rows, |&config| {
        loaded("app/fee", &[config, base, ("one/fee.ts", ""), ("two/fee.ts", "")])
    });
}

#[test]
fn a_change_leads_to_the_tests_that_load_it_the_nearest_first() {
    let files = [
        ("jest.config.js", "export default { setupFiles: ['./setup.ts'] }"),
        ("setup.ts", ""),
        ("cart.ts", "import './fee'; import './deleted';"),
        ("fee.ts", "import './tax';"),
        ("tax.ts", "import './fee';"),
        ("cart.test.ts", "import './cart'; test('a', () => {});"),
        ("fee.test.ts", "import './fee'; test('a', () => {});"),
        ("text.test.ts", "test('a', () => import(`./locales/${language}.ts`));"),
    ];
    let rows = [
        ("cart.ts", "cart"),
        ("tax.ts", "fee cart"),
        ("deleted.ts", "cart"),
        ("locales/fr.ts", "text"),
        ("locales.ts", ""),
        ("__snapshots__/fee.test.ts.snap", "fee"),
        ("setup.ts", "cart fee text"),
        ("yarn.lock", "cart fee text"),
        ("docs/package.json", ""),
    ];
    with_scanner(&files, |scanner| {
        let tests = scan(scanner);
        let graph = scanner.graph(&tests).unwrap();
        check(&rows, |&changed| {
            let related = graph.related(&tests, &[changed.to_owned()]);
            let names = related.iter().map(|(test, _)| test.path.trim_end_matches(".test.ts"));
            names.collect::<Vec<_>>().join(" ")
        });
    });
}
