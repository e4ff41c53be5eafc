use acm_base::paths;
use acm_runners::Runner;

use super::members::Member;
use super::reader::{Reader, usual};
use super::{Matcher, RunnerProject};
use crate::Pattern;
use crate::evaluate::Value;
use crate::modules::{Alias, Modules};

const USUAL: [&str; 2] = ["**/__tests__/**/*.{ext}", "**/{*.,}{spec,test}.{ext}"];
const USUAL_BEFORE_30: [&str; 2] =
    ["**/__tests__/**/*.{js,jsx,ts,tsx}", "**/{*.,}{spec,test}.{js,jsx,ts,tsx}"];
const SETUP_KEYS: [&str; 7] = [
    "setupFiles",
    "setupFilesAfterEnv",
    "globalSetup",
    "globalTeardown",
    "testEnvironment",
    "snapshotSerializers",
    "resolver",
];
/// The options of a script that replace the config's choice of files.
pub(super) const OPTIONS: [&str; 6] =
    ["rootDir", "roots", "testMatch", "testRegex", "testPathIgnorePatterns", "projects"];

/// The config that Jest finds in a folder.
pub(super) fn config_in(files: &Modules, dir: &str) -> Option<String> {
    let is_config = |path: &String| Runner::of_config(path) == Some((Runner::Jest, true));
    let is_keyed = || {
        let folder = files.repo.folder(dir);
        folder.manifest.as_ref().is_some_and(|manifest| !manifest.key("jest").is_null())
    };
    let file = super::discover::names_in(files, dir).into_iter().find(is_config);
    file.or_else(|| is_keyed().then(|| paths::join(dir, "package.json")))
}

/// The options in a file. A `package.json` has them under `jest`.
pub(super) fn load(reader: &mut Reader, path: &str) -> Value {
    if paths::file_name(path) == "package.json" {
        return Value::from(&reader.files.repo.folder(paths::parent(path)).manifest_json()["jest"]);
    }
    reader.load(path, "default")
}

pub(super) fn add_setup_of_script(reader: &mut Reader, given: &Value) {
    reader.add_setup(given, &reader.config.dir.clone(), &SETUP_KEYS);
}

/// `given` holds the [`OPTIONS`] of the script that starts it.
pub(super) fn read(reader: &mut Reader, config: &Value, given: &Value) {
    let (cwd, mut home) =
        (reader.config.dir.clone(), paths::parent(&reader.config.path).to_owned());
    let mut config = config.clone();
    // Since Jest 30, the `jest` key may be the path of a config.
    if let Some(path) = config.as_text().map(|given| reader.path(&home, given)) {
        reader.config.setup.push(reader.absolute("", &path));
        (config, home) = (load(reader, &path), paths::parent(&path).to_owned());
    }
    let root = match given.get("rootDir").as_text() {
        Some(root) => reader.path(&cwd, root),
        None => root_of(reader, &config, &home),
    };
    let with_options = |config: &Value| match given {
        Value::Object(_) if config.is_known() => Value::overlaid([config, given]),
        _ => config.clone(),
    };
    let whole = with_options(&config);
    let listed = reader.possible(&whole, "projects");
    if listed.is_empty() {
        return project(reader, &whole, &root);
    }
    reader.add_setup(&config, &root, &["globalSetup", "globalTeardown"]);
    // `<rootDir>` is the root's, and any other path counts from where Jest starts.
    let from_cwd = |entry: &Value| match entry.as_text() {
        Some(text) if text.starts_with("<rootDir>") => reader.absolute(&root, text).as_str().into(),
        _ => entry.clone(),
    };
    let (entries, files): (Vec<Value>, _) = (listed.iter().map(from_cwd).collect(), reader.files);
    let members = reader.members_named(&entries, &cwd, |dir| config_in(files, dir));
    let inline: Vec<&Value> = listed.iter().filter(|entry| entry.as_text().is_none()).collect();
    if members.is_empty() && inline.is_empty() {
        reader.report_no_project();
        return project(reader, &whole, &root);
    }
    for entry in inline {
        let is_from_home = entry.get("rootDir").as_text().is_none_or(|it| it.starts_with('<'));
        let root = root_of(reader, entry, if is_from_home { &home } else { &cwd });
        project(reader, &with_options(entry), &root);
    }
    for member in members {
        match member {
            Member::Folder(dir) => project(reader, &with_options(&Value::object([])), &dir),
            Member::File(path) if path == reader.config.path => project(reader, &whole, &root),
            // The `projects` of a project are not read.
            Member::File(path) => reader.add_member(&path, |member| {
                let config = load(member, &path);
                let root = root_of(member, &config, paths::parent(&path));
                project(member, &with_options(&config), &root);
                root
            }),
        }
    }
}

fn root_of(reader: &mut Reader, config: &Value, home: &str) -> String {
    reader.texts(config, "rootDir").first().map_or(home.to_owned(), |root| reader.path(home, root))
}

/// The config over its preset, where that is a file of the repository.
fn with_preset(reader: &mut Reader, config: &Value, root: &str) -> Value {
    let preset = config.get("preset");
    let Some(name) = preset.as_text() else { return config.clone() };
    let is_path = name.starts_with(['.', '<', '/']);
    let name = if is_path { reader.absolute(root, name) } else { name.to_owned() };
    let from = paths::join(root, "package.json");
    let find = |specifier: &str| reader.files.resolve(&from, specifier).files.into_iter().next();
    let Some(path) = find(&format!("{name}/jest-preset")).or_else(|| find(&name)) else {
        return config.clone();
    };
    reader.config.setup.push(reader.absolute("", &path));
    // What a preset takes from an installed package is read no more than that package's own preset is.
    let preset = reader.load(&path, "default").known_part();
    let joined = ["setupFiles", "setupFilesAfterEnv", "modulePathIgnorePatterns"];
    let both = |key: &str| crate::evaluate::merged(&preset.get(key), &config.known_part().get(key));
    let keys = joined.into_iter().chain(["moduleNameMapper", "transform"]);
    Value::overlaid([&preset, config, &Value::object(keys.map(|key| (key, both(key))))])
}

/// Jest matches a glob against the absolute path, and the last glob that matches decides.
fn by_globs(reader: &mut Reader, config: &Value, root: &str) -> Vec<Matcher> {
    let globs = reader.texts(config, "testMatch");
    let mut include = Vec::new();
    if globs.is_empty() || config.get("testMatch").may_be_unset() {
        let is_older = reader.major().is_some_and(|major| major < 30);
        include.extend(if is_older { USUAL_BEFORE_30 } else { USUAL }.map(|glob| usual("", glob)));
    }
    let mut rules = Vec::new();
    if !globs.is_empty() && globs.iter().all(|glob| glob.starts_with('!')) {
        rules.push((usual("", "**/*.{ext}"), true));
    }
    for glob in &globs {
        let bare = glob.strip_prefix('!').unwrap_or(glob);
        let is_kept = bare.len() == glob.len();
        // `<rootDir>` is only filled in at the very start, and a relative glob matches nothing.
        let is_rooted = glob.starts_with("<rootDir>") || std::path::Path::new(bare).is_absolute();
        if is_rooted || bare.starts_with(['*', '(', '{']) {
            let matcher = reader.matcher(if is_rooted { root } else { "" }, &bare.into());
            rules.extend(matcher.map(|matcher| (matcher, is_kept)));
        }
    }
    include.push(Matcher::LastOf(rules));
    include
}

fn by_patterns(reader: &mut Reader, patterns: &[Value], root: &str) -> Vec<Matcher> {
    let filled = |value: &Value| match value.as_text() {
        Some(text) => {
            let source =
                text.replace("<rootDir>", &fancy_regex::escape(&reader.absolute(root, "")));
            Value::Regex((source, String::new()).into())
        }
        None => value.clone(),
    };
    let patterns: Vec<Value> = patterns.iter().map(filled).collect();
    reader.matchers("", &patterns)
}

fn project(reader: &mut Reader, config: &Value, root: &str) {
    let config = &with_preset(reader, config, root);
    let patterns = reader.possible(config, "testRegex");
    let mut include = by_patterns(reader, &patterns, root);
    if include.is_empty() {
        include = by_globs(reader, config, root);
    }
    let ignored = ["testPathIgnorePatterns", "modulePathIgnorePatterns"];
    let ignored = ignored.map(|key| Reader::certain(config, key)).concat();
    let exclude = by_patterns(reader, &ignored, root);
    let mut roots: Vec<String> =
        reader.texts(config, "roots").iter().map(|given| reader.path(root, given)).collect();
    roots.extend(roots.is_empty().then(|| root.to_owned()));
    let name = [config.get("displayName"), config.get("displayName").get("name")]
        .iter()
        .find_map(|name| name.as_text().map(str::to_owned));
    let endings = config.get("moduleFileExtensions").items().and_then(|endings| {
        endings.iter().map(|ending| Some(format!(".{}", ending.as_text()?))).collect()
    });
    let project =
        RunnerProject { name, roots, include, exclude, endings, ..RunnerProject::default() };
    reader.config.projects.push(project);
    reader.add_setup(config, root, &SETUP_KEYS);
    add_loading(reader, config, root);
}

/// How the tests' imports are found and compiled.
fn add_loading(reader: &mut Reader, config: &Value, root: &str) {
    let absolute_root = reader.absolute(root, "");
    if let Value::Object(mappings) = config.get("moduleNameMapper") {
        for (from, to) in &mappings.borrow().entries {
            for target in to.one_or_many().iter().filter_map(Value::as_text) {
                let target = target.replace("<rootDir>", &absolute_root);
                reader
                    .config
                    .aliases
                    .extend(Pattern::new(from, "").ok().map(|from| Alias::Whole(from, target)));
            }
        }
    }
    let transforms =
        config.get("transform").entries().into_iter().flatten().map(|(_, transform)| transform);
    reader.add_setup(
        &Value::object([("transform", Value::list(transforms))]),
        root,
        &["transform"],
    );
    let folders =
        ["modulePaths", "moduleDirectories"].iter().flat_map(|key| Reader::certain(config, key));
    for folder in folders
        .filter(|folder| folder.as_text() != Some("node_modules"))
        .filter_map(|folder| Some(reader.absolute(root, folder.as_text()?)))
        .collect::<Vec<_>>()
    {
        reader.config.aliases.extend(
            Pattern::new("^([^./].*)$", "")
                .ok()
                .map(|bare| Alias::Whole(bare, paths::join(&folder, "$1"))),
        );
    }
}
