//! What is made of a package's scripts: the command to paste, and the one that a check starts.
#![expect(clippy::unwrap_used, reason = "test helpers")]

use std::fs;
use std::path::Path;

use acm_forest::{Config, Repository, repository_at};
use acm_runners::{Command, Runner, Selection, TestCommand, TestSetup};
use serde_json::{Value, json};
use tempfile::TempDir;

const TEST: &str = "lib/src/a b.test.ts";

struct Project {
    dir: TempDir,
    repo: Repository,
}

impl Project {
    /// A root, and a member in `lib`.
    fn new(root: Value, member: Value, config: &str) -> Self {
        let dir = TempDir::new().unwrap();
        let config = Config::parse(config, Path::new("config.yaml")).unwrap();
        let project = Self { repo: repository_at(dir.path(), &config), dir };
        project.write("package.json", &root.to_string());
        project.write("lib/package.json", &member.to_string());
        for program in ["jest", "vitest", "mocha", "tsx", "backstage-cli"] {
            project.write(&format!("node_modules/.bin/{program}"), "");
        }
        project
    }

    fn with_scripts(scripts: Value) -> Self {
        Self::new(json!({}), json!({ "scripts": scripts }), "")
    }

    fn write(&self, name: &str, text: &str) {
        let file = self.dir.path().join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }

    fn setup(&self) -> Option<TestSetup> {
        TestSetup::find(&self.repo, "lib/src")
    }

    /// The folder and the command that run the test, which reads as `FILE`.
    fn pasted(&self) -> String {
        let selection = Selection { files: &[TEST], ..Selection::default() };
        let command = self.setup().unwrap().run_files(&self.repo, &selection);
        format!("{}$ {}", command.dir, command.text.replace("'src/a b.test.ts'", "FILE"))
    }

    /// The commands that a check tries in turn, or what it says instead.
    fn tried(&self) -> String {
        let shown = |command: &TestCommand| {
            let Command { text, dir } = command.pasted(&self.repo);
            format!("{dir}$ {text}")
        };
        match TestCommand::all_for(&self.repo, "lib/src") {
            Ok(commands) => commands.iter().map(shown).collect::<Vec<_>>().join(", "),
            Err(advice) => advice,
        }
    }

    fn first_command(&self) -> TestCommand {
        TestCommand::all_for(&self.repo, "lib/src").unwrap().remove(0)
    }
}

#[test]
fn the_command_to_paste_follows_the_script_and_the_package_manager() {
    let cases = [
        ("yarn", "backstage-cli package test --passWithNoTests", "yarn test JEST"),
        ("npm", "jest --config jest.config.js", "npm test -- JEST"),
        ("npm", "jest --testEnvironment node", "npm test -- JEST"),
        ("npm", "dotenv -e .env.test -- jest", "npm test -- JEST"),
        ("npm", "react-scripts test", "npm test -- JEST"),
        ("bun", "jest", "bun run test JEST"),
        ("pnpm", "tsc && jest -c unit.js", "pnpm exec jest -c unit.js JEST"),
        ("npm", "jest src --watch", "npx jest JEST"),
        ("npm", "jest --roots a b --silent src", "npx jest --roots a b --silent JEST"),
        ("npm", "jest > out.txt 2>&1", "npx jest JEST"),
        ("npm", "node server.js & jest", "npm run test"),
        (
            "npm",
            "tsc && node --no-warnings node_modules/.bin/jest",
            "node --no-warnings node_modules/.bin/jest JEST",
        ),
        ("pnpm", "vitest", "pnpm exec vitest run FILE"),
        (
            "npm",
            "node --expose-gc node_modules/vitest/dist/cli.js --run && vitest --typecheck.only",
            "node --expose-gc node_modules/vitest/dist/cli.js run FILE",
        ),
        ("npm", "vitest run --silent", "npx vitest run FILE --silent"),
        ("npm", "vitest watch --mode test", "npx vitest watch --run FILE --mode test"),
        (
            "npm",
            "TZ=UTC cross-env A=\"b c\" vitest src",
            "TZ=UTC npx cross-env A=\"b c\" vitest run FILE",
        ),
        ("npm", "doppler run -- vitest", "doppler run -- npx vitest run FILE"),
        ("npm", "mocha -r tsx 'test/**'", "npx mocha -r tsx FILE"),
        ("npm", "nyc --reporter lcov mocha --recursive test", "npx mocha --recursive FILE"),
        ("npm", "eslint . && jasmine", "npx jasmine FILE"),
        ("npm", "node --import tsx --test src/*.test.ts", "node --import tsx --test FILE"),
        (
            "npm",
            "node --env-file .env --test-concurrency 1 --test",
            "node --env-file .env --test-concurrency 1 --test FILE",
        ),
        ("npm", "node -C dev test/index.js", "node -C dev --test FILE"),
        ("npm", "tsx --test src/*.test.ts", "npx tsx --test FILE"),
        ("npm", "borp --coverage -r gh --expose-gc 'src/**'", "npx borp --expose-gc FILE"),
        ("npm", "svelte-kit sync && vitest", "npx vitest run FILE"),
        ("npm", "conc -c red,blue 'tsc' 'vitest run'", "npx vitest run FILE"),
        ("npm", "concurrently -k 'node server.js' jest", "npm run test"),
        ("npm", "A=1 mocha other && A=2 mocha src", "A=2 npx mocha FILE"),
        ("npm", "tsc && node --test \"dist/**/*.test.js\"", "npm run test"),
    ];
    for (manager, script, expected) in cases {
        let root = json!({ "packageManager": format!("{manager}@1.0.0") });
        let project = Project::new(root, json!({ "scripts": { "test": script } }), "");
        let expected = expected.replace("JEST", "--watchAll=false --runTestsByPath FILE");
        assert_eq!(project.pasted(), format!("lib$ {expected}"), "{script}");
    }
}

#[test]
fn the_command_to_paste_keeps_the_commands_before_the_runner() {
    let project = Project::with_scripts(
        json!({ "test": "eslint . && export DB=test && node seed.js && mocha" }),
    );
    let selection = Selection { files: &["lib/a.js"], ..Selection::default() };
    assert_eq!(
        project.setup().unwrap().run_files(&project.repo, &selection).text,
        "npx -c '(export DB=test && node seed.js) && export DB=test && mocha a.js'"
    );
}

#[test]
fn under_plug_n_play_yarn_starts_the_runner() {
    let cases = [
        ("vitest", json!({ "vitest": "4" }), "yarn vitest run FILE"),
        ("vitest", json!({}), "yarn run -T vitest run FILE"),
        ("node --test", json!({}), "yarn node --test FILE"),
    ];
    for (script, own, expected) in cases {
        let member = json!({ "scripts": { "test": script }, "devDependencies": own });
        let project = Project::new(json!({ "packageManager": "yarn@4.0.0" }), member, "");
        project.write(".pnp.cjs", "");
        assert_eq!(project.pasted(), format!("lib$ {expected}"));
    }
}

#[test]
fn the_command_to_paste_keeps_each_joint() {
    let cases = [
        ("rm test.db; mocha", "rm test.db; mocha a.js"),
        ("node seed.js && eslint .; mocha", "node seed.js; mocha a.js"),
        ("node seed.js && mocha; rm test.db", "node seed.js && mocha a.js"),
        ("set DB=test&& mocha", "set DB=test&& mocha a.js"),
    ];
    for (script, expected) in cases {
        let project = Project::with_scripts(json!({ "test": script }));
        let selection = Selection { files: &["lib/a.js"], ..Selection::default() };
        let command = project.setup().unwrap().run_files(&project.repo, &selection);
        assert_eq!(command.text, format!("npx -c '{expected}'"));
    }
}

#[test]
fn the_outermost_script_that_may_start_the_tests_is_tried_first() {
    const BOTH: &str = "$ npm test, lib$ npm test";
    const OWN: &str = "lib$ npm test";
    let cases = [
        ("DB=test npm test --workspace=lib", "jest", BOTH),
        ("pnpm -r test", "jest", BOTH),
        ("nx run-many --target=test", "jest", BOTH),
        ("cd lib && npm test", "jest", BOTH),
        ("sh all.sh", "jest", BOTH),
        ("vitest", "vitest", BOTH),
        ("DB=test backstage-cli repo test", "backstage-cli package test", BOTH),
        ("backstage-cli repo test", "backstage-cli package test", OWN),
        ("vitest", "DB=test vitest", OWN),
        ("turbo run lint", "jest", OWN),
        ("echo none", "node run.js", OWN),
        ("jest", "echo none", "$ npm test"),
    ];
    for (outer, own, expected) in cases {
        let root = json!({ "workspaces": ["lib"], "scripts": { "test": outer } });
        let project = Project::new(root, json!({ "scripts": { "test": own } }), "");
        assert_eq!(project.tried(), expected, "{outer}, {own}");
    }
    let scripts = |unit: &str| json!({ "scripts": { "test": "echo none", "test:unit": unit } });
    let project = Project::new(scripts("turbo test:unit"), scripts("jest"), "");
    assert_eq!(project.tried(), "$ npm run test:unit, lib$ npm run test:unit");
}

#[test]
fn a_runner_returns_only_where_the_script_shows_a_later_one_for_the_file() {
    let cases = [
        (json!({ "test": "jest && deploy" }), false),
        (json!({ "test": "mocha other && mocha src" }), true),
        (json!({ "test": "mocha src && mocha other" }), false),
        (json!({ "test": "jest || jest --onlyFailures" }), false),
        (json!({ "test": "if [ $CI ]; then jest --ci; else jest; fi" }), false),
        (json!({ "test": "for zone in a b; do TZ=$zone jest; done" }), true),
        (json!({ "test": "jest", "posttest": "jest -c other.js" }), true),
        (json!({ "test": "pnpm run '/^test:/'", "test:a": "jest", "test:b": "vitest" }), true),
        (json!({ "test": "run-s test:*", "test:a": "jest", "test:b": "eslint jest" }), false),
        (json!({ "test": "sh twice.sh" }), true),
        (json!({ "test": "make test" }), true),
        (json!({ "test": "make unit" }), false),
    ];
    for (scripts, expected) in cases {
        let project = Project::with_scripts(scripts.clone());
        project.write("lib/twice.sh", "set -e\r\njest\r\njest -c other.js\r\n");
        project.write("lib/Makefile", "test: unit\n\t@mocha\nunit:\n\tjest\n");
        assert_eq!(project.first_command().may_run_later(1, TEST), expected, "{scripts}");
    }
}

#[test]
fn what_follows_the_last_runner_is_cut_off_and_named() {
    let scripts = json!({ "test": "mocha a && seed && npm run b && deploy now", "b": "mocha b; tidy", "posttest": "tell" });
    let project = Project::with_scripts(scripts);
    let command = project.first_command();
    assert_eq!(Vec::from_iter(command.steps_after(2)), ["tidy", "deploy now", "tell"]);
    let orders = command.orders(&project.repo, &["lib"].into());
    let kept = orders["cuts"].as_array().unwrap().iter().map(|cut| cut["kept"].as_str().unwrap());
    assert_eq!(Vec::from_iter(kept), ["mocha b", "mocha a && seed && npm run b ", ""]);
}

#[test]
fn only_the_packages_that_the_tests_need_run_their_scripts() {
    let root = json!({ "workspaces": ["*"], "scripts": { "test": "npm test --workspaces" } });
    let member =
        json!({ "name": "lib", "dependencies": { "core": "*" }, "scripts": { "test": "jest" } });
    let project = Project::new(root, member, "");
    project.write("core/package.json", r#"{ "name": "core" }"#);
    project.write("docs/package.json", r#"{ "name": "docs" }"#);
    assert_eq!(
        project.first_command().orders(&project.repo, &["lib"].into())["idlePackages"],
        json!(["docs"])
    );
}

#[test]
fn a_record_rests_on_every_file_only_where_the_command_may_have_read_them() {
    let cases = [
        ("eslint . && tsc --noEmit && dotenv -e .env.test -- jest && node tell.js", false),
        ("node generate.js && jest", true),
        ("tsc && jest", true),
        ("./with-db.sh jest", true),
    ];
    for (script, expected) in cases {
        let command = Project::with_scripts(json!({ "test": script })).first_command();
        assert_eq!(command.prepares(), expected, "{script}");
    }
}

#[test]
fn the_command_to_paste_keeps_what_the_root_does_for_its_packages() {
    let cases = [
        ("dotenv -- turbo test", "$ npx dotenv -- sh -c 'cd lib && npx mocha a.js'"),
        ("DB=test npm test --workspace=lib", "lib$ DB=test npx mocha a.js"),
        ("docker compose up -d && dotenv -- turbo test", "$ npm run test"),
    ];
    for (script, expected) in cases {
        let member = json!({ "scripts": { "test": "mocha" } });
        let project = Project::new(json!({ "scripts": { "test": script } }), member, "");
        let selection = Selection { files: &["lib/a.js"], ..Selection::default() };
        let command = project.setup().unwrap().run_files(&project.repo, &selection);
        assert_eq!(format!("{}$ {}", command.dir, command.text), expected);
    }
}

#[test]
fn a_runner_that_is_not_driven_is_still_given_its_file() {
    let cases = [
        (json!({ "ava": "^6" }), "npx ava"),
        (json!({ "tap": "^16.3.0" }), "npx tap --no-check-coverage"),
        (json!({ "tap": "^21.0.0" }), "npx tap --allow-incomplete-coverage"),
    ];
    for (dependencies, expected) in cases {
        let project = Project::new(json!({}), json!({ "devDependencies": dependencies }), "");
        let selection = Selection { files: &["lib/a.js"], ..Selection::default() };
        let command = project.setup().unwrap().run_files(&project.repo, &selection);
        assert_eq!((command.dir.as_str(), command.text), ("lib", format!("{expected} a.js")));
    }
}

#[test]
fn a_stated_command_stands_in_place_of_every_script() {
    let root = json!({ "scripts": { "test": "turbo test" } });
    let config = json!({ "testCommands": { "./lib": "rm test.db; jest && deploy" } }).to_string();
    let project = Project::new(root, json!({ "scripts": { "test": "mocha" } }), &config);
    assert_eq!(project.tried(), "lib$ npm exec --call 'rm test.db; jest '");
}

#[test]
fn a_package_without_a_script_is_run_from_the_root() {
    let root = json!({ "scripts": { "test": "turbo test" }, "devDependencies": { "vitest": "3" } });
    let project = Project::new(root, json!({}), "");
    assert_eq!(project.pasted(), "$ npx vitest run 'lib/src/a b.test.ts'");
    assert_eq!(project.tried(), "$ npm test, $ npm exec --call 'vitest run'");
}

#[test]
fn a_version_that_cannot_be_driven_is_told_which_can() {
    let project = Project::with_scripts(json!({ "test": "jest" }));
    project.write("node_modules/jest/package.json", r#"{ "version": "24.9.0" }"#);
    assert_eq!(
        project.first_command().problem(&project.repo).unwrap(),
        "Jest 24.9.0 cannot be driven. Upgrade it: Jest 27 to 30 work."
    );
}

#[test]
fn no_runner_is_invented() {
    assert!(Project::with_scripts(json!({ "test": "echo jest" })).setup().is_none());
}

#[test]
fn a_config_is_known_by_its_name() {
    assert_eq!(Runner::of_config("a/playwright.ci.config.ts"), Some((Runner::Playwright, false)));
    assert_eq!(Runner::of_config("vitest.config.d.ts"), None);
}
