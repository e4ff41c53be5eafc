//! Where the version is not known, the rules are those of Vitest 4, and workspace files count too.

use acm_base::paths;

use super::RunnerProject;
use super::members::Member;
use super::reader::Reader;
use crate::Pattern;
use crate::evaluate::{Value, merged};
use crate::modules::{Alias, Modules};

const USUAL: &str = "**/*.{test,spec}.{ext}";
const LEFT_OUT_BEFORE_4: [&str; 2] = [
    "**/{dist,cypress,.idea,.cache,.output,.temp}/**",
    "**/{karma,rollup,webpack,vite,vitest,jest,ava,babel,nyc,cypress,tsup,build,eslint,prettier}.config.*",
];
/// Bounds the work on configs that list many others, which list many more.
const MOST_NESTED_LISTS: usize = 3;
/// In the order in which Vitest looks for them.
const CONFIG_STEMS: [&str; 2] = ["vitest.config", "vite.config"];
pub(super) const WORKSPACE_STEMS: [&str; 2] = ["vitest.workspace", "vitest.projects"];
/// The options of a script that replace the config's choice of files.
pub(super) const OPTIONS: [&str; 2] = ["root", "dir"];

fn first_named(files: &Modules, dir: &str, stems: &[&str]) -> Option<String> {
    let mut names = super::discover::names_in(files, dir);
    names.retain(|path| acm_runners::Runner::of_config(path).is_some());
    stems.iter().find_map(|stem| names.iter().find(|path| paths::stem(path) == *stem).cloned())
}

/// The config that Vitest finds in a folder.
pub(super) fn config_in(files: &Modules, dir: &str) -> Option<String> {
    first_named(files, dir, &CONFIG_STEMS)
}

fn is_at_least(reader: &Reader, major: u32) -> bool {
    reader.config.major.is_some_and(|own| own >= major)
}

fn is_before(reader: &Reader, major: u32) -> bool {
    reader.config.major.is_some_and(|own| own < major)
}

/// For a folder without a config. Before version 5, Vitest takes the nearest one above it.
pub(super) fn config_from_above(reader: &mut Reader) -> Value {
    let found = paths::ancestors(&reader.config.dir).find_map(|dir| config_in(reader.files, dir));
    match found {
        Some(path) if !is_at_least(reader, 5) => {
            reader.config.setup.push(reader.absolute("", &path));
            reader.load(&path, "default")
        }
        _ => Value::Undefined,
    }
}

/// `given` holds the [`OPTIONS`] of the script that starts it.
pub(super) fn read(reader: &mut Reader, config: &Value, given: &Value) {
    let cwd = reader.config.dir.clone();
    let config = match given {
        Value::Object(_) => merged(config, &Value::object([("test", given.clone())])),
        _ => config.clone(),
    };
    let root = own_root(reader, &config, &cwd);
    read_from(reader, &config, &root, None);
}

/// `name` is that of a config which another one lists.
fn read_from(reader: &mut Reader, config: &Value, root: &str, name: Option<String>) {
    let listed = listed_projects(reader, config, root);
    if listed.is_empty() {
        return project(reader, config, root, name);
    }
    let files = reader.files;
    let members = reader.members_named(&listed, root, |dir| config_in(files, dir));
    let inline: Vec<&Value> = listed.iter().filter(|entry| entry.as_text().is_none()).collect();
    if members.is_empty() && inline.is_empty() {
        reader.report_no_project();
        return project(reader, config, root, name);
    }
    let leads_back =
        |it: &Member| matches!(it, Member::File(path) if reader.listers.contains(path));
    if members.iter().any(leads_back) || reader.listers.len() > MOST_NESTED_LISTS {
        reader.note_unknown("projects");
        return project(reader, config, root, name);
    }
    reader.add_setup(&config.get("test"), root, &["globalSetup"]);
    for member in members {
        match member {
            Member::Folder(dir) => {
                project(reader, &Value::Undefined, &dir, Some(name_of(files, &dir)));
            }
            Member::File(path) if path == reader.config.path => project(reader, config, root, None),
            Member::File(path) => reader.add_member(&path, |member| read_member(member, &path)),
        }
    }
    for entry in inline {
        let whole = merged(&inherited(reader, config, entry, root), entry);
        let root = own_root(reader, &whole, root);
        project(reader, &whole, &root, None);
    }
}

/// Gives the member's root.
fn read_member(reader: &mut Reader, path: &str) -> String {
    let (config, folder) = (reader.load(path, "default"), paths::parent(path));
    let name = Some(name_of(reader.files, folder));
    if is_at_least(reader, 5) {
        let root = own_root(reader, &config, folder);
        read_from(reader, &config, &root, name);
        return root;
    }
    // Earlier versions ignore a project's own `projects`, and its `root` outside `test`.
    let start = if is_before(reader, 2) { folder } else { &reader.config.dir };
    let given = config.get("test").get("root");
    let root = given.as_text().map_or(folder.to_owned(), |given| reader.path(start, given));
    project(reader, &config, &root, name);
    root
}

fn name_of(files: &Modules, dir: &str) -> String {
    let folder = files.repo.folder(dir);
    let name = folder.manifest.as_ref().and_then(|manifest| manifest.name());
    name.unwrap_or(paths::file_name(dir)).to_owned()
}

/// From `projects` since version 3, and from `workspace` or a workspace file until then.
fn listed_projects(reader: &mut Reader, config: &Value, root: &str) -> Vec<Value> {
    let test = config.get("test");
    let listed = if is_before(reader, 3) { Vec::new() } else { reader.possible(&test, "projects") };
    if !listed.is_empty() || is_at_least(reader, 4) {
        return listed;
    }
    let path = match test.get("workspace") {
        Value::List(_) => return reader.possible(&test, "workspace"),
        Value::Text(given) => Some(reader.path(root, &given)),
        _ => first_named(reader.files, paths::parent(&reader.config.path), &WORKSPACE_STEMS),
    };
    let Some(path) = path else { return listed };
    reader.config.setup.push(reader.absolute("", &path));
    let workspace = Value::object([("workspace", reader.load(&path, "default"))]);
    reader.possible(&workspace, "workspace")
}

/// What an inline project starts from. Since version 5 that is its config, unless it says otherwise.
fn inherited(reader: &mut Reader, config: &Value, entry: &Value, root: &str) -> Value {
    let base = match entry.get("extends") {
        Value::Text(given) => {
            let path = reader.path(root, &given);
            reader.config.setup.push(reader.absolute("", &path));
            reader.load(&path, "default")
        }
        Value::Bool(true) => config.clone(),
        Value::Undefined if is_at_least(reader, 5) => config.clone(),
        _ => return Value::Undefined,
    };
    let unset = |keys: &[&str]| Value::object(keys.iter().map(|key| (*key, Value::Undefined)));
    let test = Value::overlaid([&base.get("test"), &unset(&["name", "root"])]);
    Value::overlaid([&base, &unset(&["root"]), &Value::object([("test", test)])])
}

fn own_root(reader: &mut Reader, config: &Value, from: &str) -> String {
    let given = [reader.texts(&config.get("test"), "root"), reader.texts(config, "root")].concat();
    given.first().map_or(from.to_owned(), |given| reader.path(from, given))
}

/// `test` with the lists that it imports from `vitest/config` written out.
fn with_defaults_spelt_out(reader: &Reader, test: &Value) -> Value {
    let left_out: &[&str] = if is_before(reader, 4) { &LEFT_OUT_BEFORE_4 } else { &[] };
    let spelt_out = |item: &Value| match item {
        Value::Foreign(name) => match name.strip_prefix("vitest/config.") {
            Some("configDefaults.include" | "defaultInclude") => {
                vec!["**/*.{test,spec}.?(c|m)[jt]s?(x)".into()]
            }
            Some("configDefaults.exclude" | "defaultExclude") => {
                left_out.iter().map(|&glob| glob.into()).collect()
            }
            _ => vec![item.clone()],
        },
        _ => vec![item.clone()],
    };
    let list = |key: &str| match test.get(key) {
        Value::List(list) => Value::list(list.borrow().items.iter().flat_map(spelt_out)),
        whole @ Value::Foreign(_) => Value::list(spelt_out(&whole)),
        Value::Undefined if key == "exclude" => Value::texts(left_out),
        other => other,
    };
    Value::overlaid([test, &Value::object(["include", "exclude"].map(|key| (key, list(key))))])
}

fn project(reader: &mut Reader, config: &Value, root: &str, usual_name: Option<String>) {
    let test = with_defaults_spelt_out(reader, &config.get("test"));
    let dirs = reader.texts(&test, "dir");
    let base = dirs.first().map_or(root.to_owned(), |given| reader.path(root, given));
    let (mut include, mut exclude) = reader.globs(&test, "include", &base, &[USUAL]);
    if test.get("include").items().is_some_and(|globs| globs.is_empty()) {
        include.clear();
    }
    for glob in Reader::certain(&test, "exclude").iter().filter_map(Value::as_text) {
        // Excluding a folder excludes what is in it.
        exclude
            .extend(reader.matchers(&base, &[glob.into(), format!("{glob}/**").as_str().into()]));
    }
    // Most configs that are not known in full have no such key, so it is only read where it is written.
    let sources = if test.has_own("includeSource") {
        let (sources, left_out) = reader.globs(&test, "includeSource", &base, &[]);
        Some(Box::new(RunnerProject {
            roots: vec![String::new()],
            include: sources,
            exclude: [&exclude[..], &left_out].concat(),
            ..RunnerProject::default()
        }))
    } else {
        None
    };
    let name = [test.get("name"), test.get("name").get("label")]
        .iter()
        .find_map(|name| name.as_text().map(str::to_owned));
    reader.config.projects.push(RunnerProject {
        name: name.or(usual_name),
        roots: vec![String::new()],
        include,
        exclude,
        sources,
        ..RunnerProject::default()
    });
    reader.config.forbids_only |= matches!(test.get("allowOnly"), Value::Bool(false));
    reader.add_setup(&test, root, &["setupFiles", "globalSetup"]);
    aliases(reader, config, root);
}

fn aliases(reader: &mut Reader, config: &Value, root: &str) {
    for given in [config.get("test").get("alias"), config.get("resolve").get("alias")] {
        let pairs: Vec<(Value, Value)> = match &given {
            Value::Object(object) => object
                .borrow()
                .entries
                .iter()
                .map(|(from, to)| (Value::Text(from.clone()), to.clone()))
                .collect(),
            Value::List(list) => list
                .borrow()
                .items
                .iter()
                .map(|alias| (alias.get("find"), alias.get("replacement")))
                .collect(),
            _ => Vec::new(),
        };
        for (from, to) in pairs {
            let Some(to) = to.as_text() else { continue };
            // Vite reads `/src` from the project's root.
            let is_local = to.starts_with("./")
                || to.starts_with('/')
                    && !std::path::Path::new(to).starts_with(&reader.files.repo.root);
            let to = if is_local {
                reader.absolute(root, to.trim_start_matches('/'))
            } else {
                to.to_owned()
            };
            reader.config.aliases.extend(match &from {
                Value::Regex(regex) => {
                    Pattern::new(&regex.0, &regex.1).ok().map(|pattern| Alias::Part(pattern, to))
                }
                _ => from.as_text().map(|from| Alias::Prefix(from.to_owned(), to)),
            });
        }
    }
}
