use acm_base::{Cancel, paths};
use acm_forest::RepoKind;

use crate::{Files, defaults, with_repository};

#[test]
fn the_content_tells_the_kind_of_a_repository() {
    let rows: [(Files, RepoKind); 7] = [
        (&["workspaces/a/plugins-list.yaml"], RepoKind::OverlayWorkspaces),
        (&["workspaces/a/metadata/b.yaml"], RepoKind::OverlayWorkspaces),
        (&["workspaces/a/plugins/b/package.json"], RepoKind::BackstageWorkspaces),
        (
            &["workspaces/a/plugins/b.js", r#"package.json { "workspaces": ["workspaces/*"] }"#],
            RepoKind::Generic,
        ),
        (&["e2e-tests/a.ts", "plugins/b.ts", "backstage.json"], RepoKind::RhdhMonorepo),
        (&["backstage.json"], RepoKind::BackstageMonorepo),
        (&["package.json", "src/a.ts"], RepoKind::Generic),
    ];
    for (files, kind) in rows {
        assert_eq!(with_repository(files, |repo| repo.kind), kind, "{files:?}");
    }
}

#[test]
fn packages_are_the_declared_members_or_else_the_projects_near_the_root() {
    let members = ["libs/a/package.json", "libs/b/package.json", "libs/c/deep/package.json"];
    let rows: [(Files, &str); 7] = [
        (&[r#"package.json { "workspaces": ["libs/*"] }"#], "libs/a libs/b"),
        (&[r#"package.json { "workspaces": { "packages": ["libs/a"] } }"#, "src/a.ts"], ". libs/a"),
        (&["pnpm-workspace.yaml packages: ['libs/**', '!libs/b']"], "libs/a libs/c/deep"),
        (&[r#"lerna.json { "packages": ["./libs/b/"] }"#], "libs/b"),
        (&["package.json", "src/a.ts"], "."),
        (&["web/package.json"], "libs/a libs/b web"),
        (&["backstage.json", "plugins/a/package.json"], "plugins/a"),
    ];
    for (files, expected) in rows {
        let packages = with_repository(&[files, &members].concat(), |repo| {
            repo.packages_near("", &Cancel::default())
        });
        let dirs: Vec<&str> = packages.iter().map(|package| paths::display(&package.dir)).collect();
        assert_eq!(dirs.join(" "), expected, "{files:?}");
    }
}

#[test]
fn a_file_belongs_to_one_package() {
    let plain: Files =
        &[r#"a/package.json { "name": "named" }"#, "a/src/esm/package.json", "b/package.json {"];
    let overlay: Files = &[
        "workspaces/a/metadata/x.yaml",
        "workspaces/a/e2e-tests/x.ts",
        "workspaces/b/x",
        "smoke-tests-native/package.json",
    ];
    for (files, path, id, name) in [
        (plain, "a/src/esm/x.ts", "cwd:a", "named"),
        (plain, "b/x.ts", "cwd:b", "b"),
        (plain, "c/x.ts", "cwd:.", "shop"),
        (overlay, "workspaces/a/metadata/x.yaml", "cwd:a/e2e-tests", "a-overlay-e2e"),
        (overlay, "workspaces/b/x", "cwd:b", "b"),
        (overlay, "smoke-tests-native/x.ts", "cwd:smoke-tests-native", "overlay-native-smoke"),
    ] {
        let package = with_repository(files, |repo| repo.package_of(path));
        assert_eq!((package.id.as_str(), package.name.as_str()), (id, name), "{path}");
    }
}

#[test]
fn the_nearest_manifest_or_lock_file_names_the_package_manager() {
    let rows: [(Files, Option<&str>); 4] = [
        (&["yarn.lock"], Some("yarn")),
        (&["yarn.lock", "a/bun.lock"], Some("bun")),
        (&["yarn.lock", r#"package.json { "packageManager": "pnpm@9.0.0" }"#], Some("pnpm")),
        (&["package.json"], None),
    ];
    for (files, manager) in rows {
        assert_eq!(with_repository(files, |repo| repo.package_manager("a")), manager, "{files:?}");
    }
}

#[test]
fn files_are_listed_as_git_sees_them() {
    let sources = ["a/one.js", "a/two.js", "a/node_modules/three.js"];
    let rows: [(Files, &str); 5] = [
        (&[".gitignore one.js"], "a/one.js a/two.js"),
        (&[".git/HEAD", ".gitignore one.js"], "a/two.js"),
        (&[".git/HEAD", ".gitignore *.js", "a/.gitignore !one.js"], "a/one.js"),
        (&[".git/info/exclude two.js"], "a/one.js"),
        (&[".git/HEAD", "a/nested/.git/HEAD", "a/nested/four.js"], "a/one.js a/two.js"),
    ];
    for (files, expected) in rows {
        let mut listed = with_repository(&[files, &sources].concat(), |repo| {
            repo.files("a", &Cancel::default()).to_vec()
        });
        listed.retain(|path| path.ends_with(".js"));
        assert_eq!(listed.join(" "), expected, "{files:?}");
    }
}

#[test]
fn a_layer_has_its_tests_in_one_folder() {
    let files = ["app/package.json", "app/e2e/playwright.config.ts"];
    for (keys, expected) in [
        ("kind: ui", "app"),
        ("kind: ui, locate: { directory: checks }", "app/e2e"),
        ("locate: { directory: checks }", "checks"),
        ("locate: { directory: e2e-tests/api }", "app/e2e-tests/api"),
    ] {
        let config = crate::config(&format!("layers: [{{ id: own, {keys} }}]")).unwrap();
        let layer = config.layer("own").unwrap();
        let dir = with_repository(&files, |repo| repo.tests_dir(&repo.package_at("app"), layer));
        assert_eq!(dir, expected, "{keys}");
    }
}

#[test]
fn sibling_clones_join_the_forest() {
    with_repository(&["own/package.json", "rhdh/package.json", "backstage/notes.md"], |above| {
        let own = above.absolute("own");
        let forest = acm_forest::forest(&own, Some(&own), &defaults());
        assert_eq!(forest.iter().map(|repo| &repo.key).collect::<Vec<_>>(), ["cwd", "rhdh"]);
    });
}
