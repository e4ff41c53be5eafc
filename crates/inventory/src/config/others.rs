//! Reads the configs that are little more than a list of files.

use acm_base::paths;

use super::RunnerProject;
use super::reader::Reader;
use crate::evaluate::Value;

/// Adds one project, whose files the globs under `key` select.
fn project(
    reader: &mut Reader,
    owner: &Value,
    base: &str,
    key: &str,
    default: &[&str],
    ignore_keys: &[&str],
) {
    let (include, mut exclude) = reader.globs(owner, key, base, default);
    ignore_keys
        .iter()
        .for_each(|key| exclude.extend(reader.matchers(base, &Reader::certain(owner, key))));
    reader.config.projects.push(RunnerProject {
        roots: vec![String::new()],
        include,
        exclude,
        ..RunnerProject::default()
    });
}

fn listing(key: &str, texts: impl IntoIterator<Item = String>) -> Value {
    Value::object([(key, Value::list(texts.into_iter().map(|text| text.as_str().into())))])
}

/// `given` holds the options and files of the script that starts it.
pub(super) fn mocha(reader: &mut Reader, config: &Value, given: &Value) {
    let dir = reader.config.dir.clone();
    let both = |reader: &mut Reader, key: &str| {
        [reader.texts(config, key), reader.texts(given, key)].concat()
    };
    let mut endings = both(reader, "extension").join(",").replace('.', "");
    if endings.is_empty() {
        endings = "js,cjs,mjs".to_owned();
    }
    let depth = if [config, given].iter().any(|owner| owner.get("recursive").truth() == Some(true))
    {
        "**/*"
    } else {
        "*"
    };
    let mut specs = both(reader, "spec");
    if specs.is_empty() {
        specs.push("test".to_owned());
    }
    let is_folder = |spec: &str| reader.modules.repo.absolute(&reader.path(&dir, spec)).is_dir();
    let globs: Vec<String> = specs
        .into_iter()
        .map(|spec| if is_folder(&spec) { format!("{spec}/{depth}.{{{endings}}}") } else { spec })
        .collect();
    let whole = Value::overlaid([config, given, &listing("spec", globs)]);
    project(reader, &whole, &dir, "spec", &[], &["ignore", "exclude"]);
    reader.config.forbids_only =
        ["forbid-only", "forbidOnly"].iter().any(|key| matches!(whole.get(key), Value::Bool(true)));
    [config, given].iter().for_each(|owner| reader.add_setup(owner, &dir, &["require", "file"]));
}

pub(super) fn jasmine(reader: &mut Reader, config: &Value) {
    let dir = reader.config.dir.clone();
    let base = reader.path(&dir, config.get("spec_dir").as_text().unwrap_or(""));
    project(reader, config, &base, "spec_files", &["spec/**/*[sS]pec.{js,mjs}"], &[]);
    let helpers = reader.globs(config, "helpers", &base, &[]).0;
    let helpers =
        RunnerProject { roots: vec![String::new()], include: helpers, ..RunnerProject::default() };
    let found =
        acm_forest::files_under(&reader.modules.repo.root, &base, reader.modules.cancel, |path| {
            helpers.runs(path, "")
        });
    reader.config.setup.extend(
        found.iter().map(|path| reader.modules.repo.absolute(path).to_string_lossy().into_owned()),
    );
    reader.add_setup(config, &dir, &["requires"]);
}

pub(super) fn cypress(reader: &mut Reader, config: &Value) {
    let dir = reader.config.dir.clone();
    for (kind, default) in [("e2e", "cypress/e2e/**/*.cy.{ext}"), ("component", "**/*.cy.{ext}")] {
        let section = config.get(kind);
        if section.is_nullish() || kind == "component" && !section.is_known() {
            continue;
        }
        // Component testing leaves out the end-to-end specs.
        let taken: Vec<_> =
            reader.config.projects.iter().flat_map(|project| project.include.clone()).collect();
        project(reader, &section, &dir, "specPattern", &[default], &["excludeSpecPattern"]);
        if let Some(added) = reader.config.projects.last_mut() {
            added.name = Some(kind.to_owned());
            added.exclude.extend(taken);
        }
        let support = section
            .get("supportFile")
            .as_text()
            .map_or_else(|| format!("cypress/support/{kind}"), str::to_owned);
        reader.config.setup.push(reader.absolute(&dir, &support));
    }
}

pub(super) fn webdriverio(reader: &mut Reader, config: &Value) {
    let dir = paths::parent(&reader.config.path).to_owned();
    project(reader, config, &dir, "specs", &["test/specs/**/*.{ext}"], &["exclude"]);
}

/// `given` holds the files of the script that starts it.
pub(super) fn node(reader: &mut Reader, given: &Value) {
    let dir = reader.config.dir.clone();
    let usual = ["**/{*.test,*-test,*_test,test-*,test}.{ext}", "**/test/**/*.{ext}"];
    let is_folder = |spec: &str| reader.modules.repo.absolute(&reader.path(&dir, spec)).is_dir();
    let specs = Reader::certain(given, "spec").into_iter().filter_map(|spec| spec.text());
    let globs: Vec<String> = specs
        .map(|spec| if is_folder(&spec) { format!("{spec}/**/*.{{js,cjs,mjs}}") } else { spec })
        .collect();
    // A script that runs compiled tests names none of their sources, so its globs cannot rule a file out.
    reader.config.is_certain = !globs.iter().any(|glob| {
        ["dist", "build/", "out/", "lib/"]
            .iter()
            .any(|output| glob.trim_start_matches("./").starts_with(output))
    });
    project(reader, &listing("spec", globs), &dir, "spec", &usual, &[]);
    reader.add_setup(given, &dir, &["require", "import"]);
}

/// borp takes the files of its script and of its config together, and else its `--pattern`.
pub(super) fn borp(reader: &mut Reader, config: &Value, given: &Value) {
    let dir = reader.config.dir.clone();
    let mut globs = [reader.texts(given, "spec"), reader.texts(config, "files")].concat();
    if globs.is_empty() {
        globs = reader.texts(given, "pattern");
    }
    let whole = Value::overlaid([given, &listing("spec", globs)]);
    project(reader, &whole, &dir, "spec", &["**/*.test.{js,mjs,cjs,ts,mts,cts}"], &["ignore"]);
}

pub(super) fn ava(reader: &mut Reader, config: &Value) {
    let dir = reader.config.dir.clone();
    let usual = [
        "{,src/,source/}test.{ext}",
        "**/{*.test,*.spec,test-*}.{ext}",
        "**/{test,tests,__tests__}/**/*.{ext}",
    ];
    let mut ignored = vec!["**/_*".to_owned()];
    // A list of its own takes the place of the usual exceptions too.
    if reader.texts(config, "files").iter().all(|glob| glob.starts_with('!')) {
        ignored.push("**/{test,tests}/**/{helper,helpers,fixture,fixtures}/**".to_owned());
        ignored.push("**/__tests__/**/__{helper,helpers,fixture,fixtures}__/**".to_owned());
    }
    let whole = Value::overlaid([config, &listing("ignored", ignored)]);
    project(reader, &whole, &dir, "files", &usual, &["ignored"]);
    reader.add_setup(config, &dir, &["require"]);
}

/// Reads tap and tape. Any of their tests also runs as a program of its own, so no file is ruled out.
pub(super) fn tap<'g>(reader: &mut Reader, given: impl Iterator<Item = &'g Value>) {
    let dir = reader.config.dir.clone();
    let named = given.flat_map(|it| Reader::certain(it, "spec")).filter_map(|spec| spec.text());
    let usual = ["**/{test,tests}.{ext}", "**/{test,tests,__tests__}/**/*.{ext}"];
    for owner in [listing("spec", named), Value::Undefined] {
        project(reader, &owner, &dir, "spec", &usual, &[]);
    }
    reader.config.is_certain = false;
}

/// Only `root` and `preload` of `bunfig.toml` matter, and both are on one line in practice.
pub(super) fn bun(reader: &mut Reader) {
    let dir = reader.config.dir.clone();
    let text = reader
        .modules
        .store
        .get(&paths::join(&dir, "bunfig.toml"))
        .map(|source| source.text.clone())
        .unwrap_or_default();
    let strings = |key: &str| -> Vec<String> {
        let values = text
            .lines()
            .filter_map(|line| line.split_once('=').filter(|(name, _)| name.trim() == key));
        values
            .flat_map(|(_, value)| value.split(['"', '\'']).skip(1).step_by(2).map(str::to_owned))
            .collect()
    };
    let base = reader.path(&dir, strings("root").first().map_or("", String::as_str));
    project(reader, &Value::Undefined, &base, "", &["**/*{.,_}{test,spec}.{ext}"], &[]);
    reader.add_setup(&listing("preload", strings("preload")), &dir, &["preload"]);
}
