//! What is made of a package's scripts: the command to paste, and the one that verify runs.
#![expect(clippy::unwrap_used, reason = "test helpers")]

use std::fs;
use std::path::Path;

use acm_forest::{Config, Repository, repository_at};
use acm_runners::{Command, Runner, Selection, TestSetup};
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

    /// What verify runs before its own arguments, or what it says instead.
    fn driven(&self) -> Vec<String> {
        let describe = |launcher: Result<acm_runners::Launcher, String>| match launcher {
            Ok(launcher) => {
                let script = launcher
                    .script(&[], Path::new("/run"))
                    .replace("$AUTOMATION_COVERAGE_PRELOAD", "$GUARD");
                let ours = [" --run ", " --exit ", " --test-reporter=file"];
                let end = ours.iter().filter_map(|start| script.find(start)).min();
                let script = &script[..end.unwrap_or(script.len())];
                script.replace(" && export NODE_OPTIONS=\"$NODE_OPTIONS $GUARD\"", "")
            }
            Err(advice) => advice,
        };
        self.setup()
            .unwrap()
            .launchers(&self.repo, Path::new("/dist"))
            .into_iter()
            .map(describe)
            .collect()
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
fn verify_keeps_what_the_tests_depend_on() {
    let cases = [
        ("dotenv -e .env.test -- jest", "dotenv -e .env.test -- jest"),
        ("npx dotenvx run -f .env.test -- npx jest", "dotenvx run -f .env.test -- jest"),
        ("DB=\"${DB:-test}\" jest -c $(ls *.js)", "DB=\"${DB:-test}\" jest -c $(ls *.js)"),
        ("set -a; . ./.env.test; cd src && jest", "set -a && . ./.env.test && cd src && jest"),
        ("NODE_OPTIONS=--no-warnings jest", "NODE_OPTIONS=--no-warnings\" $GUARD\" jest"),
        ("rimraf coverage && mkdir -p tmp && jest --watchAll", "mkdir -p tmp && jest"),
        ("eslint jest || true && jest | tee log && codecov", "jest"),
        ("jest || jest --onlyFailures # twice", "jest"),
        (
            "vitest run --coverage --reporter json --outputFile.json=a --mode test -u",
            "vitest run --mode test",
        ),
        ("c8 --all mocha -R dot --require env test/", "mocha --require env test/"),
        (
            "nyc -i ts-node/register mocha",
            "nyc --temp-dir=/run/nyc -i ts-node/register --silent --instrument=false --check-coverage=false --cache=false mocha",
        ),
        ("node --env-file=.env --test --test-reporter junit test/", "node --env-file=.env"),
        ("c8 borp -t 100 --expose-gc -p '*.js'", "node --expose-gc"),
        ("DB=test concurrently -n a,b 'eslint .' 'jest -i'", "DB=test jest -i"),
        (
            "backstage-cli package test --coverage",
            "backstage-cli package test --coverage --watchAll=false",
        ),
    ];
    for (script, expected) in cases {
        assert_eq!(
            Project::with_scripts(json!({ "test": script })).driven(),
            [expected],
            "{script}"
        );
    }
}

#[test]
fn scripts_are_followed_into_those_that_they_call() {
    let cases: [(Value, &[&str]); 8] = [
        (
            json!({ "test": "npm run unit -- --silent", "unit": "jest -c u.js" }),
            &["jest -c u.js --silent"],
        ),
        (
            json!({ "test": "pnpm lint && pnpm test:types && pnpm vitest run", "lint": "oxlint src", "test:types": "tsgo --noEmit" }),
            &["vitest run"],
        ),
        (
            json!({ "test": "dotenv -e t -- yarn unit", "unit": "A=1 jest" }),
            &["dotenv -e t -- env A=1 jest"],
        ),
        (
            json!({ "test": "cross-env A=1 npm run -s jest", "jest": "jest --ci" }),
            &["cross-env A=1 jest --ci"],
        ),
        (
            json!({ "test": "run-s test:*", "test:a": "A=1 mocha a", "test:b": "mocha b" }),
            &["A=1 mocha a", "mocha b"],
        ),
        (json!({ "test": "npm run env && jest", "env": "export A=1" }), &["jest"]),
        (json!({ "pretest": "tsc", "test": "jest", "posttest": "docker stop db" }), &["jest"]),
        (json!({ "test:unit": "DB=test jest" }), &["DB=test jest"]),
    ];
    for (scripts, expected) in cases {
        assert_eq!(Project::with_scripts(scripts.clone()).driven(), expected, "{scripts}");
    }
}

#[test]
fn a_part_that_is_not_understood_is_named() {
    let cases = [
        (json!({ "test": "node seed.js && jest" }), "node seed.js"),
        (json!({ "test": "cp .env.test .env && jest" }), "cp .env.test .env"),
        (json!({ "test": "echo DB=test > .env && jest" }), "echo DB=test > .env"),
        (json!({ "test": "turbo run db:seed && jest" }), "turbo run db:seed"),
        (json!({ "test": "rm -rf data && jest" }), "rm -rf data"),
        (json!({ "test": "./bin/eslint && jest" }), "./bin/eslint"),
        (json!({ "test": "node server.js & jest" }), "node server.js"),
        (json!({ "test": "[ -f .env ] && . ./.env; jest" }), "[ -f .env ]"),
        (json!({ "test": "docker compose run app -- jest" }), "docker compose run app -- jest"),
        (json!({ "test": "./with-db.sh jest" }), "./with-db.sh jest"),
        (json!({ "test": "jest", "pretest": "prisma migrate reset" }), "prisma migrate reset"),
        (
            json!({ "test": "dotenv -- npm run unit", "unit": "DB=$TEST_DB jest" }),
            "DB=$TEST_DB jest",
        ),
        (json!({ "test": "./scripts/test.sh", "test:unit": "jest" }), "./scripts/test.sh"),
        (json!({ "test": "npm test && jest" }), "npm test"),
        (json!({ "test": "conc jest npm:db", "db": "mongod" }), "conc jest npm:db"),
    ];
    for (scripts, part) in cases {
        let [advice] = &Project::with_scripts(scripts.clone()).driven()[..] else {
            panic!("{scripts}")
        };
        assert!(advice.contains(&format!("harmless: `{part}`.")), "{scripts}: {advice}");
        assert!(advice.contains("testCommands: { \"lib\": "), "{advice}");
    }
}

#[test]
fn a_script_that_hides_its_runner_is_not_passed_over() {
    let root = json!({ "scripts": { "test": "jest" }, "devDependencies": { "jest": "30" } });
    let project = Project::new(root, json!({ "scripts": { "test": "node run.js" } }), "");
    assert!(project.driven()[0].contains("`node run.js`"));
}

#[test]
fn a_package_gets_what_the_root_gives_its_tests() {
    let cases = [
        ("pnpm -r test", "A=1 jest"),
        ("cross-env DB=test npx turbo run test", "DB=test A=1 jest"),
        ("dotenv -e .env.test -- turbo test", "harmless: `dotenv -e .env.test -- turbo test`"),
        (
            ". ./.env.test && npm test --workspaces",
            "harmless: `. ./.env.test && npm test --workspaces`",
        ),
    ];
    for (script, expected) in cases {
        let member = json!({ "scripts": { "test": "A=1 jest" } });
        let driven = Project::new(json!({ "scripts": { "test": script } }), member, "").driven();
        assert!(
            driven[0] == expected
                || expected.starts_with("harmless") && driven[0].contains(expected),
            "{driven:?}"
        );
    }
}

#[test]
fn the_command_to_paste_keeps_what_the_root_does_for_its_packages() {
    let cases = [
        ("dotenv -- turbo test", "$ npx dotenv -- sh -c 'cd lib && npx mocha a.js'"),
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
        let command = Command::under_another_runner(&project.repo, "lib/a.js").unwrap();
        assert_eq!((command.dir.as_str(), command.text), ("lib", format!("{expected} a.js")));
    }
}

#[test]
fn a_stated_command_is_kept_whole() {
    let cases = [
        ("node seed.js && tsc && ./with-db.sh jest", "node seed.js && tsc && ./with-db.sh jest"),
        ("npm test", "node seed.js && jest"),
        ("./scripts/test.sh", "./scripts/test.sh"),
        ("node server.js & jest", "node server.js & jest"),
    ];
    for (command, expected) in cases {
        let member = json!({ "scripts": { "test": "node seed.js && jest" }, "devDependencies": { "jest": "30" } });
        let config = json!({ "testCommands": { "./lib": command } }).to_string();
        assert_eq!(Project::new(json!({}), member, &config).driven(), [expected]);
    }
}

#[test]
fn a_package_without_a_script_is_run_from_the_root() {
    let root = json!({ "scripts": { "test": "turbo test" }, "devDependencies": { "vitest": "3" } });
    let project = Project::new(root, json!({}), "");
    assert_eq!(project.pasted(), "$ npx vitest run 'lib/src/a b.test.ts'");
    assert_eq!(project.driven(), ["vitest run"]);
}

#[test]
fn a_version_that_cannot_be_driven_is_told_which_can() {
    let project = Project::with_scripts(json!({ "test": "jest" }));
    project.write("node_modules/jest/package.json", r#"{ "version": "24.9.0" }"#);
    assert_eq!(project.driven(), ["Jest 24.9 cannot be driven. Upgrade it: Jest 27 to 30 work."]);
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
