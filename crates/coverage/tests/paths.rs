#![expect(clippy::unwrap_used, reason = "test helpers")]

use std::fs;

use acm_base::paths;
use acm_coverage::{Origin, Resolution, parse, resolve};
use tempfile::TempDir;

const FILES: [&str; 8] = [
    "src/price.ts",
    "workspaces/shop/plugins/cart/src/price.ts",
    "workspaces/shop/plugins/cart/src/é t.ts",
    "workspaces/shop/plugins/tax/src/price.ts",
    "workspaces/shop/plugins/tax/src/rate.ts",
    "workspaces/other/plugins/cart/src/price.ts",
    "workspaces/shop/plugins/cart/src/util.ts",
    "workspaces/shop/plugins/tax/src/util.ts",
];
const SHOP: &str = "workspaces/shop";
const CART: &str = "workspaces/shop/plugins/cart";
const TAX: &str = "workspaces/shop/plugins/tax";

/// Resolves the entries of a report that lies in `home`. `$ROOT` is the repository.
fn resolved(home: &str, entries: &[&str]) -> Vec<String> {
    let root = TempDir::new().unwrap();
    for file in FILES {
        fs::create_dir_all(root.path().join(paths::parent(file))).unwrap();
        fs::write(root.path().join(file), "").unwrap();
    }
    let text: String =
        entries.iter().map(|path| format!("SF:{path}\nDA:1,1\nend_of_record\n")).collect();
    let report = parse(&text.replace("$ROOT", root.path().to_str().unwrap()), "report").unwrap();
    let possible =
        [CART, TAX].into_iter().filter(|dir| *dir != home && paths::contains(home, dir)).collect();
    let likely = paths::ancestors(home).collect();
    let origin = Origin {
        root: root.path(),
        likely,
        possible,
        claim_of: &|_| None,
        is_in_usual_place: true,
    };
    let name = |resolution| match resolution {
        Resolution::File(path) => path,
        Resolution::Missing(path) => format!("missing {path}"),
        other => format!("{other:?}"),
    };
    resolve(&report, &origin).into_iter().map(name).collect()
}

#[test]
fn every_spelling_finds_the_file() {
    let spellings = [
        "plugins/cart/src/é t.ts",
        "./plugins/tax/../cart/src/é t.ts",
        r"plugins\cart\src\é t.ts",
        "workspaces/shop/plugins/cart/src/é t.ts",
        "src/é t.ts",
        "plugins/cart/src/e\u{301} t.ts",
        "$ROOT/workspaces/shop/plugins/cart/src/é t.ts",
        "/builds/acme/checkout/workspaces/shop/plugins/cart/src/é t.ts",
        "/app/plugins/cart/src/é t.ts",
        "/app/src/é t.ts",
        "checkout/plugins/cart/src/é t.ts",
        r"d:\a\repo\workspaces\shop\plugins\cart\src\é t.ts",
        "file:///C:/repo/workspaces/shop/plugins/cart/src/%C3%A9%20t.ts",
    ];
    for spelling in spellings {
        assert_eq!(resolved(SHOP, &[spelling]), [FILES[2]], "{spelling}");
    }
}

#[test]
fn a_package_report_means_its_own_files_before_the_roots() {
    assert_eq!(resolved(CART, &["src/price.ts"]), [FILES[1]]);
    assert_eq!(resolved(TAX, &["/app/src/price.ts"]), [FILES[3]]);
}

#[test]
fn a_deleted_file_is_not_taken_for_its_namesake() {
    let missing = |path: &str| format!("missing {SHOP}/{path}");
    assert_eq!(
        resolved(SHOP, &["/ci/plugins/tax/src/rate.ts", "/ci/plugins/gone/src/price.ts"]),
        [FILES[4], &missing("plugins/gone/src/price.ts")]
    );
    assert_eq!(
        resolved(SHOP, &["$ROOT/workspaces/shop/plugins/gone/src/price.ts"]),
        [missing("plugins/gone/src/price.ts")]
    );
}

#[test]
fn another_packages_file_is_never_ours() {
    assert_eq!(resolved(SHOP, &["/ci/workspaces/other/plugins/cart/src/price.ts"]), [FILES[5]]);
    for foreign in [
        "/ci/workspaces/gone/plugins/cart/src/é t.ts",
        "/ci/plugins/gone/src/é t.ts",
        "/ci/node_modules/x/src/é t.ts",
        "dist/src/é t.ts",
    ] {
        assert_eq!(resolved(SHOP, &[foreign]), ["Unmatched"], "{foreign}");
    }
}

#[test]
fn a_path_that_fits_two_packages_is_settled_by_the_others_or_not_at_all() {
    assert_eq!(resolved(SHOP, &["src/price.ts", "src/rate.ts"]), [FILES[3], FILES[4]]);
    assert_eq!(resolved(SHOP, &["/app/src/price.ts", "/app/src/rate.ts"]), [FILES[3], FILES[4]]);
    assert_eq!(resolved(SHOP, &["src/util.ts"]), ["Ambiguous"]);
    assert_eq!(resolved(SHOP, &["/app/src/util.ts"]), ["Ambiguous"]);
    assert_eq!(
        resolved(SHOP, &["src/util.ts", "src/rate.ts", "src/util.ts"]),
        ["Ambiguous", FILES[4], "Ambiguous"]
    );
}
